"""The ways of host_adaptive_sort, each on the data that choose it and on data that only seem to."""

import numpy as np
import oracle
import patterns
import pytest
from support import LIBRARIES, Check, needs_host

from array_select._check.cases import DEALT, SHARED
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

pytestmark = needs_host
LENGTH = 6007


@pytest.fixture(params=[1, 2, 5], ids="{} threads".format)
def threads(request):
    with override("host_adaptive_sort", DeviceFacts(True, request.param), **SHARED, **DEALT):
        yield


def check_orders(x):
    """Both ways, as it is and with a stride."""
    for view, descending, index_dtype in (
        (x, False, "int64"),
        (x, True, "int32"),
        (np.repeat(x, 2)[::2], True, "int64"),
    ):
        check = Check(LIBRARIES[0], view, view)
        check.sort(descending=descending)
        check.argsort(descending=descending, index_dtype=index_dtype)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "int32", "float64", "m8[s]"])
@pytest.mark.parametrize("pattern", ["random", "special", "equal"])
def test_presorted_rows(dtype, pattern):
    x = np.sort(patterns.make(pattern, (LENGTH,), dtype), kind="stable")
    check_orders(x)
    check_orders(x[::-1].copy())


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("place", [0, 500, 1023, 1024, 2047, 3071, LENGTH - 2])
def test_one_step_out_of_order(place):
    x = np.arange(LENGTH, dtype=np.float32)
    x[[place, place + 1]] = x[[place + 1, place]]
    check_orders(x)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("odd", [-0.0, -np.nan])
def test_one_late_element_of_a_strided_row_whose_key_loses_its_bits(odd):
    x = patterns.make("some_nan", (2 * LENGTH,))
    x[-4] = odd
    Check(LIBRARIES[0], x[::2], x[::2]).sort()


def test_a_presorted_bool_of_any_byte_comes_back_as_one():
    x = np.repeat(np.uint8([0, 7, 1, 200]), 2000).view(bool)
    Check(LIBRARIES[0], x.view(np.uint8) != 0, x).sort()


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("dtype", ["int16", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("span", [1, 255, 256, 550])
def test_small_ranges_at_each_end_of_a_type(dtype, span):
    limits, rng = np.iinfo(dtype), np.random.default_rng(span)
    offsets = rng.integers(0, span + 1, LENGTH).astype(dtype)
    check_orders(offsets + limits.min)
    check_orders(limits.max - offsets)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("outlier", [-1, 700, 2**32 + 5, -(2**63)])
def test_a_small_range_but_for_one_element(outlier):
    x = np.random.default_rng(0).integers(0, 300, LENGTH)
    x[1234] = outlier
    check_orders(x)
    check_orders(x.view("M8[s]"))


@pytest.mark.parametrize("dtype", ["int16", "float16"])
def test_every_16_bit_key_is_counted(dtype):
    x = patterns.make("bits", (270_001,), dtype)
    with override(device=DeviceFacts(True, 2)):
        Check(LIBRARIES[0], x).sort(nan_position="first")
        Check(LIBRARIES[0], x).argsort(descending=True)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize(("dtype", "span"), [("int16", 4097), ("uint32", 8191), ("int64", 11_000)])
def test_a_wider_range_is_counted_in_two_steps(dtype, span):
    check_orders(np.random.default_rng(span).integers(7, 7 + span, 10 * LENGTH).astype(dtype))


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64"])
@pytest.mark.parametrize("q", [[0.4], np.linspace(0, 1, 301)], ids=["one", "many"])
def test_quantiles_of_presorted_rows(dtype, q):
    x = np.sort(patterns.make("special", (2, LENGTH), dtype), kind="stable")
    for rows in (x, x[:, ::-1]):
        check = Check(LIBRARIES[0], rows, strategy="host_quickselect")
        for nodata in (None, *oracle.sort(x[0])[[0, LENGTH // 2]].tolist()):
            check.nanquantile(q, axis=1, method="lower", nodata=nodata)


@pytest.mark.usefixtures("threads", "instruction_set")
@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize("pattern", ["random", "skewed", "periodic", "some_nan", "bits"])
def test_dealing(dtype, pattern):
    check_orders(patterns.make(pattern, (LENGTH,), dtype))


@pytest.mark.usefixtures("threads", "instruction_set")
@pytest.mark.parametrize("clusters", [2, 60, 2000])
def test_clusters_that_share_their_slots_and_their_coarse_keys(clusters):
    rng = np.random.default_rng(clusters)
    centres = rng.integers(-(2**62), 2**62, clusters)
    check_orders(rng.choice(centres, LENGTH) + rng.integers(0, 100, LENGTH))


@pytest.mark.parametrize("cores", [1, 5])
@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64"])
@pytest.mark.parametrize("pattern", ["special", "sorted"])
def test_top_k_of_a_large_part(cores, dtype, pattern):
    x = patterns.make(pattern, (LENGTH,), dtype)
    check = Check(LIBRARIES[0], np.repeat(x, 7)[3::5])  # with ties across every k
    with override(device=DeviceFacts(True, cores), **SHARED):
        for k in (check.x.size // part for part in (20, 7, 2, 1)):
            check.top_k(k)
            check.top_k(k, mode="smallest", index_dtype="int32")
            check.top_k(k, sorted=False)


@pytest.mark.usefixtures("instruction_set")
def test_long_rows_as_they_are_planned():
    rng = np.random.default_rng(0)
    shape = (2**17 + 3,)
    for x in (rng.standard_normal(shape), rng.integers(0, 50_000, shape)):
        Check(LIBRARIES[0], x).sort()
        Check(LIBRARIES[0], x).argsort()

"""The host's selections in presorted rows and in small ranges, and in rows that only seem so."""

import numpy as np
import patterns
import pytest
from support import LIBRARIES, Check, needs_host

from array_select._check.cases import SHARED
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

pytestmark = needs_host
LENGTH = 3007
Q = [0, 0.1, 0.5, 0.97, 1]


@pytest.fixture(
    params=[("host_quickselect", 1), ("host_buckets", 1), ("host_bracket", 1), ("host_bracket", 3)],
    ids=str,
)
def strategy(request):
    name, threads = request.param
    with override(name, DeviceFacts(True, threads), **SHARED):
        yield name


def check_selections(x, strategy):
    check = Check(LIBRARIES[0], x, x, strategy)
    for k in (1, LENGTH // 3, LENGTH):
        check.kthvalue(k, axis=-1)
    for method in ("linear", "lower"):
        check.quantile(Q, axis=-1, method=method)
        check.nanquantile(Q, axis=-1, method=method)
    if x.dtype.kind in "iu":
        for nodata in (x.min(), x.max()):
            check.nanquantile(Q, axis=-1, nodata=int(nodata))


@pytest.mark.parametrize("dtype", ["int8", "float16", "int32", "float64", "m8[s]"])
@pytest.mark.parametrize("pattern", ["random", "special", "equal"])
def test_presorted_rows(strategy, dtype, pattern):
    x = np.sort(patterns.make(pattern, (LENGTH,), dtype), kind="stable")
    for view in (x, x[::-1], x[::-1].copy()):
        check_selections(view, strategy)


@pytest.mark.parametrize("place", [0, LENGTH // 3 - 1, 1023, LENGTH - 2])
def test_one_step_out_of_order_in_a_later_row(strategy, place):
    x = np.tile(np.arange(LENGTH, dtype=np.float32), (3, 1))
    x[1, [place, place + 1]] = x[1, [place + 1, place]]
    check_selections(x, strategy)


@pytest.mark.parametrize("kind", ["rising", "falling", "narrow"])
def test_columns_of_which_one_has_no_shortcut(kind):
    """They make three tiles, and it lies in the middle of the second."""
    x = np.random.default_rng(0).integers(0, 100 if kind == "narrow" else 9000, (LENGTH, 70), "i4")
    if kind != "narrow":
        x = np.sort(x, axis=0)[:: 1 if kind == "rising" else -1].copy()
    x[5, 40], x[6, 40] = 10**6, -(10**6)
    with override("host_buckets", DeviceFacts(True, 1)):
        check = Check(LIBRARIES[0], x, x, "host_buckets")
        check.kthvalue(LENGTH // 3, axis=0)
        check.quantile(Q, axis=0)


@pytest.mark.parametrize("dtype", ["int16", "uint32", "int64"])
@pytest.mark.parametrize("span", [1, 100, 255, 256])
def test_small_ranges_at_each_end_of_a_type(strategy, dtype, span):
    limits = np.iinfo(dtype)
    offsets = np.random.default_rng(span).integers(0, span + 1, LENGTH).astype(dtype)
    for x in (offsets + limits.min, limits.max - offsets, offsets + 1000):
        check_selections(x, strategy)


@pytest.mark.parametrize("outlier", [-1, 256, 2**32 + 5])
def test_an_outlier_that_the_probe_misses(strategy, outlier):
    x = np.random.default_rng(0).integers(0, 100, LENGTH)
    x[-2] = outlier * 3
    check_selections(x, strategy)


@pytest.mark.parametrize("pattern", ["random", "two_valued"])
@pytest.mark.parametrize("index_dtype", ["int32", "int64"])
def test_an_unsorted_top_k_of_a_presorted_row(pattern, index_dtype):
    x = np.sort(patterns.make(pattern, (LENGTH,)))
    for view in (x, x[::-1], np.round(x)):
        Check(LIBRARIES[0], view, view).top_k(LENGTH // 8, sorted=False, index_dtype=index_dtype)

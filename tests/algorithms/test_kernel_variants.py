"""The variants of kernels that the tests of the strategies draw only by chance, or never.

With these, `make test-intel` launches every kernel. A CPU would compile them too slowly.
"""

import itertools

import libraries
import numpy as np
import oracle
import patterns
import pytest
from sampling_oracle import check_top_k
from stack_support import StackCheck
from support import GPU, Check, assert_same, held_by
from window_oracle import WindowCheck, fits

import array_select as sel
from array_select._check.cases import DIGESTS, SHARED_SLICES
from array_select._engine.overrides import override

INTEGERS = ["uint8", "int16", "int32", "int64"]
integers = pytest.mark.parametrize("dtype", INTEGERS)


@pytest.fixture
def gpu(device):
    if not device.is_gpu:
        pytest.skip("too slow for kernels on a CPU")
    return device


@pytest.fixture(params=["float32", "float64"])
def facts(request, gpu):
    """Results of arithmetic on integers have this dtype, and each has kernels of its own."""
    if not gpu.holds(request.param):
        pytest.skip("the device lacks this dtype")
    return GPU._replace(has_float64=request.param == "float64")


@integers
@pytest.mark.parametrize("length", [50, 700])
def test_summaries(gpu, facts, dtype, length):
    """Sorted on chip, and read in passes by several groups."""
    rng = np.random.default_rng(length)
    x, weights = patterns.make("random", (2, length), dtype), rng.integers(0, 4, (2, length))
    with override(None, facts, **SHARED_SLICES):
        check = StackCheck(gpu, x, 1, where=rng.random(x.shape) < 0.8)
        check.quantile(None, "linear")
        check.quantile(None, "linear", weights, weights)
        check.median_abs_deviation()


@integers
def test_rolling_medians(gpu, facts, dtype):
    slides = [("slide", window) for window in (6, 12, 20, 32, 48)]
    for strategy, window in (*slides, ("ranked", 9), ("wavelet", 9), ("ranked", 1700)):
        x = patterns.make("random", (3, 100) if window < 100 else (window,), dtype)
        if fits(strategy, 8 * x.itemsize, window):
            with override(strategy, facts):
                WindowCheck(gpu, x, strategy=strategy).rolling(window)


@integers
def test_medians_of_short_columns(gpu, facts, dtype):
    for length, item_rows in itertools.product((1, 8, 16, 32, 100), (0, 10**9)):
        with override(None, facts, item_rows=item_rows):
            check = Check(gpu, patterns.make("random", (length, 40), dtype))
            check.median(axis=0)
            check.sort(axis=0)


@integers
def test_quantiles_from_a_sorted_row(gpu, facts, dtype):
    with override(None, facts, select_targets=1, team_targets=1, serial_targets=1):
        Check(gpu, patterns.make("random", (5000,), dtype)).quantile(np.linspace(0, 1, 40))


@integers
def test_distinct_values_by_counting(gpu, dtype):
    x = patterns.make("small_range", (2**16,), dtype)
    Check(gpu, x).compare(sel.unique_counts, (), {}, np.unique_counts(x))


@integers
def test_offsets_and_labels_of_each_width(gpu, dtype):
    x, labels = patterns.make("random", (200,), "int32"), np.arange(200, dtype=dtype) // 50
    rows = np.sort(x.reshape(4, 50))
    with override(seated_groups=0):
        ordered = sel.ragged.sort(gpu.put(x), gpu.put(np.arange(0, 201, 50, dtype)))
        least = sel.group_top_k(gpu.put(x), gpu.put(labels), 2, groups=4, mode="smallest")
    assert_same(gpu.get(ordered), rows.ravel())
    assert_same(gpu.get(least.values), rows[:, :2])


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_members_with_digests(gpu, dtype):
    x = patterns.make("random", (5000,), dtype)
    with override(guide_needles=1, needles_per_bucket=1, **DIGESTS):
        Check(gpu, x).compare(sel.isin, (gpu.put(x[:700]),), {}, np.isin(x, x[:700]))


@pytest.mark.parametrize("dtype", [*INTEGERS, "complex64"])
def test_a_search_through_a_sorter(gpu, dtype):
    x = patterns.make("random", (2, 500), dtype)
    places = np.array([np.searchsorted(np.sort(row), row[:3]) for row in x])
    with override(sorter_length=0):
        options = {"sorter": gpu.put(np.argsort(x, kind="stable"))}
        Check(gpu, x).compare(sel.searchsorted, (gpu.put(x[:, :3]),), options, places)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_the_top_of_complex_rows_with_lengths(gpu, dtype):
    for held in held_by(gpu, [dtype]):
        check_top_k(gpu, patterns.make("random", (3, 50), held), 4, np.array([2, 50, 17]))


@integers
def test_a_search_in_a_row_of_over_2_to_the_31_elements(gpu, dtype):
    library = libraries.dpctl_tensor() if gpu.family == "usm" else __import__(gpu.family)
    row = library.broadcast_to(gpu.put(np.array([5], dtype)), (2**31 + 3,))
    places = sel.searchsorted(row, gpu.put(np.array([4, 5, 6], dtype)), "right")
    assert_same(gpu.get(places), np.array([0, 2**31 + 3, 2**31 + 3]))


@pytest.mark.parametrize("dtype", [*INTEGERS, "complex64", "complex128"])
@pytest.mark.parametrize("dimensions", [2, 6])
def test_a_copy_of_an_array_whose_dimensions_do_not_join(gpu, dtype, dimensions):
    for held in held_by(gpu, [dtype]):
        x, part = patterns.make("random", (4,) * dimensions, held), (np.s_[:3],) * dimensions
        check = Check(gpu, x[part], gpu.put(x)[part])
        check.sort(axis=0)
        check.compare(sel.unique_all, (), {}, oracle.unique_all(check.x))
        check.compare(sel.isin, (check.array,), {}, np.ones(check.x.shape, bool))

"""rankdata against SciPy, and lexsort against NumPy."""

import numpy as np
import patterns
import pytest
from support import GPU, assert_same, needs_host

import array_select as sel
from array_select._engine.overrides import override

METHODS = ["average", "min", "max", "dense", "ordinal"]


@pytest.mark.parametrize("method", METHODS)
def test_ranks_are_scipys(device, method):
    stats = pytest.importorskip("scipy.stats")
    for shape, axis, pattern, policy in (
        ((300, 1001), None, "small_range", "raise"),
        ((100_003,), 0, "some_nan", "omit"),
        ((20, 3, 70), 0, "mostly_-inf", "propagate"),
        ((3, 200, 5), -2, "some_nan", "omit"),
        ((40, 4), 1, "some_nan", "propagate"),
    ):
        x = patterns.make(pattern, shape)
        got = sel.rankdata(device.put(x), method, axis=axis, nan_policy=policy)
        expected = stats.rankdata(x, method, axis=axis, nan_policy=policy)
        np.testing.assert_array_equal(device.get(got), expected)


def test_ranks_in_every_library(library):
    x = library.put(np.int32([[5, 1], [5, 9]])).T
    assert_same(library.get(sel.rankdata(x, "min")), np.int64([2, 2, 1, 4]))
    assert library.get(sel.rankdata(x, axis=1)).tolist() == [[1.5, 1.5], [1, 2]]
    assert sel.rankdata(x[:0], axis=0).shape == (0, 2)
    with pytest.raises(ValueError, match="rankdata: x has a NaN"):
        sel.rankdata(library.put(np.float32([1, np.nan])), nan_policy="raise")


@needs_host
def test_ranks_of_strided_views():
    x = patterns.make("small_range", (6, 7, 8, 9, 4))
    for view in (x[::-1, :, ::2], x.T, x[1:, 1:, 1:, 1:, 1:], x[0, :2, :3, :2]):
        for axis in (None, 1):
            assert_same(sel.rankdata(view, axis=axis), sel.rankdata(view.copy(), axis=axis))


@needs_host
def test_ranks_are_refused_where_float32_would_round_them():
    x = np.broadcast_to(np.float32(0), 2**23 + 1)
    with override(device=GPU._replace(has_float64=False)):
        with pytest.raises(ValueError, match="float32 cannot hold the ranks"):
            sel.explain(sel.rankdata, x)
        assert sel.explain(sel.rankdata, x, "min", nan_policy="raise").strategy == "sample_sort"


@pytest.mark.parametrize(
    "dtypes", [("float32", "int64"), ("int32", "int32"), ("uint8", "int16", "bool")]
)
def test_lexsort_is_numpys(library, dtypes):
    for shape, axis in (((400_003,), -1), ((50, 70), 0)):
        keys = [
            patterns.make("small_range", shape, dtype, seed) for seed, dtype in enumerate(dtypes)
        ]
        got = sel.lexsort(tuple(map(library.put, keys)), axis)
        assert_same(library.get(got), np.lexsort(keys, axis))


def test_keys_of_one_width_keep_their_own_types_directions_and_strides(library):
    floats = patterns.make("two_valued", (70, 50), "float16")
    signed = patterns.make("small_range", (50, 140), "int16") - 50
    unsigned = patterns.make("two_valued", (50, 70), "uint16", 1)
    keys = (library.put(floats).T, library.put(signed)[:, ::2], library.put(unsigned))
    got = sel.lexsort((*keys, keys[0]), descending=(False, True, False, True))
    expected = np.lexsort((floats.T, -signed[:, ::2], unsigned, -floats.T))
    assert_same(library.get(got), expected)


def test_keys_as_the_rows_of_one_array(library):
    keys = patterns.make("special", (3, 90, 4))
    for axis in (0, -1):
        assert_same(library.get(sel.lexsort(library.put(keys), axis)), np.lexsort(keys, axis))
    got = sel.lexsort(library.put(keys)[:, :, 1], descending=True)
    assert_same(library.get(got), np.lexsort(-keys[:, :, 1]))


@needs_host
def test_small_keys():
    assert sel.lexsort([[2, 1, 2], [0, 1, 0]], descending=np.array([True, False])).tolist() == [
        0,
        2,
        1,
    ]
    assert sel.lexsort([1, 2, 3]) == 0
    assert sel.lexsort(np.zeros((2, 0))).shape == (0,)


@needs_host
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sel.rankdata([1], "first"), ValueError, "method must be one of"),
        (lambda: sel.rankdata([1], nan_policy="keep"), ValueError, "nan_policy must be one of"),
        (lambda: sel.rankdata([1j]), TypeError, "x must be real"),
        (lambda: sel.lexsort(()), TypeError, "at least one key"),
        (lambda: sel.lexsort(np.zeros((0, 3))), TypeError, "at least one key"),
        (
            lambda: sel.lexsort([[1, 2], [1]]),
            ValueError,
            r"keys\[1\] must have the shape of keys\[0\]",
        ),
        (
            lambda: sel.lexsort([[1], [1]], descending=[True]),
            ValueError,
            "a flag for each of the 2",
        ),
        (lambda: sel.lexsort([[1]], 1), np.exceptions.AxisError, "axis 1"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("pattern", ["random", "sorted", "small_range"])
@pytest.mark.parametrize("bits", [1, 2, 8])
def test_results_that_go_back_by_windows(device, pattern, bits):
    stats = pytest.importorskip("scipy.stats")
    x = patterns.make(pattern, (2, 20_001), "int32")
    distinct = [np.unique(row, return_inverse=True)[1] for row in x]
    with override(device=GPU, unsort_length=512, unsort_digit_bits=bits, count_values_length=10**9):
        ranks = sel.rankdata(device.put(x), "dense", axis=1)
        averages = sel.rankdata(device.put(x), axis=1)
        inverse = sel.unique_inverse(device.put(x[0])).inverse_indices
    assert np.array_equal(device.get(ranks), np.stack(distinct) + 1)
    assert np.array_equal(device.get(averages), stats.rankdata(x, axis=1))
    assert np.array_equal(device.get(inverse), distinct[0])

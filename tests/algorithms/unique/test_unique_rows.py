"""unique along an axis, against a sort of the rows as Python's tuples."""

import numpy as np
import oracle
import patterns
import pytest
from support import GPU, REALS, TIMES, assert_same, held_by, needs_host

import array_select as sel
from array_select._engine.overrides import override


def expected_of(x, axis, equal_nan=True):
    rows = np.moveaxis(x, axis, 0)
    keys = []
    for number, row in enumerate(rows):
        parts = np.stack([row.real, row.imag], -1) if x.dtype.kind == "c" else np.asarray(row)
        key = tuple((True, 0) if v != v else (False, v) for v in oracle.numbers(parts))
        keys.append((key, -1 if equal_nan or not oracle.is_nan(parts).any() else number))
    distinct = {key: place for place, key in enumerate(sorted(set(keys)))}
    inverse = np.array([distinct[key] for key in keys], np.int64)
    firsts = np.unique(inverse, return_index=True)[1]
    return np.take(x, firsts, axis), firsts, inverse, np.bincount(inverse)


def check(library, x, axis, array=None, **options):
    array = library.put(x) if array is None else array
    expected = expected_of(x, axis, **options)
    for got, wanted in zip(
        sel.unique(array, True, True, True, axis, **options), expected, strict=True
    ):
        assert_same(library.get(got), wanted, f"{x.dtype}{x.shape}, axis={axis}")
    assert_same(library.get(sel.unique(array, axis=axis, **options)), expected[0])


def with_repeats(dtype, count, width, seed=0):
    """Many rows are equal, and others differ only in their last element."""
    rng = np.random.default_rng(seed)
    x = patterns.make("special", (12, width), dtype, seed)[rng.integers(0, 12, count)]
    x[::3, -1:] = patterns.make("special", x[::3, -1:].shape, dtype, seed + 1)
    return x


@pytest.mark.parametrize("dtype", [*REALS, TIMES[0], "complex64"])
def test_each_dtype_and_width(device, dtype):
    for held in held_by(device, [dtype]):
        for width in (1, 2, 3, 9, 70):
            x = with_repeats(held, 90, width)
            check(device, x, 0)
            check(device, x.T, -1, device.put(x).T, equal_nan=False)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
def test_the_kernels(device, dtype):
    with override("elementwise", None if device.is_gpu else GPU._replace(is_cpu=True)):
        check(device, with_repeats(dtype, 300, 5), 0, equal_nan=False)


def test_slices_of_several_dimensions(library):
    x = with_repeats("int16", 40, 12).reshape(40, 3, 4).transpose(1, 0, 2)
    check(library, x, 1)
    check(library, x[:, :, ::2], 1, library.put(x)[:, :, ::2])
    check(library, x[0, :, 0], 0)


@pytest.mark.parametrize(("low", "high"), [(7, 8), (-3, 40), (2**40, 2**40 + 5), (-(2**62), 2**62)])
def test_many_integers_are_packed_by_their_range(device, low, high):
    rng = np.random.default_rng(0)
    x = rng.integers(low, high, (9000, 3))[rng.integers(0, 9000, 100_000)]
    got = sel.unique(device.put(x), True, True, True, 0)
    for ours, wanted in zip(got, np.unique(x, True, True, True, 0), strict=True):
        assert_same(device.get(ours), wanted)


@pytest.mark.parametrize("shape", [(0, 3), (4, 0), (0, 0), (1, 1)])
def test_no_rows_or_no_columns(device, shape):
    check(device, np.zeros(shape, np.float32), 0)


@needs_host
def test_masked_entries_are_equal_to_each_other():
    x = np.ma.masked_less([[2, -1], [1, 5], [2, -2], [2, 0]], 0)
    values, counts = sel.unique(x.T, return_counts=True, axis=1)
    assert (values.T.tolist(), counts.tolist()) == ([[1, 5], [2, 0], [2, None]], [1, 1, 2])


@needs_host
def test_what_is_refused():
    for x, axis in ((np.zeros((2, 2)), 2), (np.zeros(()), 0)):
        with pytest.raises(np.exceptions.AxisError, match="unique"):
            sel.unique(x, axis=axis)
    with pytest.raises(TypeError, match="no lazy form"):
        sel.unique(pytest.importorskip("dask.array").zeros((2, 2)), axis=0)

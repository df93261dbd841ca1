"""The median absolute deviation and sigma clipping, against SciPy and astropy."""

import warnings

import numpy as np
import patterns
import pytest
from stack_support import StackCheck
from support import assert_same, needs_host

import array_select as sel

LAYOUTS = [
    ((25, 30, 70), 0),
    ((9, 1500), 1),
    ((3000, 20), 0),
    ((6, 5, 7), (0, 2)),
    ((700, 1001), None),
]


def frames(shape, dtype):
    """A high level with little noise, and outliers."""
    rng = np.random.default_rng(len(shape))
    x = rng.normal(30000, 2, shape) + (rng.random(shape) < 0.05) * rng.exponential(300, shape)
    return x.astype(dtype)


@pytest.mark.parametrize(("shape", "axis"), LAYOUTS)
@pytest.mark.parametrize("dtype", ["float32", "uint16"])
def test_the_deviation_is_scipys(library, shape, axis, dtype):
    stats = pytest.importorskip("scipy.stats")
    x = frames(shape, dtype)
    got = library.get(sel.median_abs_deviation(library.put(x), axis))
    assert_same(got, np.asarray(stats.median_abs_deviation(x, axis), got.dtype))
    got = sel.median_abs_deviation(library.put(x), axis, scale="normal", keepdims=True)
    expected = stats.median_abs_deviation(x, axis, scale="normal", keepdims=True)
    np.testing.assert_allclose(library.get(got), expected, 3e-7)


@pytest.mark.parametrize(("shape", "axis"), LAYOUTS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sigma": 2, "maxiters": None},
        {"sigma_lower": 4.1, "sigma_upper": 1.9, "cenfunc": "mean", "maxiters": 2},
        {"stdfunc": "mad_std", "sigma": 2.5},
    ],
    ids=str,
)
def test_clipping_is_astropys(device, shape, axis, options):
    """Float32 data of 30000 +- 2 must get float64's answer."""
    stats = pytest.importorskip("astropy.stats")
    x = frames(shape, "float32")
    x.flat[::97], x.flat[5::1001] = np.nan, np.inf
    got = sel.ClippedStats(
        *map(device.get, sel.sigma_clipped_stats(device.put(x), axis, **options))
    )
    # Without an axis, astropy never takes back an element.
    wide, axes = (
        x.astype(np.float64)[None],
        tuple(1 + np.atleast_1d(range(x.ndim) if axis is None else axis)),
    )
    with warnings.catch_warnings(action="ignore"):
        kept = stats.sigma_clip(wide, axis=axes, **options)
        mean, median, std = (a[0] for a in stats.sigma_clipped_stats(wide, axis=axes, **options))
    assert_same(got.count, kept.count(axes)[0])
    assert_same(got.median, median.astype(np.float32))
    np.testing.assert_allclose(got.mean, mean, 1e-7)
    np.testing.assert_allclose(got.std, std, 2e-6)


@pytest.mark.parametrize("size", [1e-30, 1e30])
@pytest.mark.parametrize("shape", [(70, 20), (1, 40_000)])
def test_squares_neither_overflow_nor_vanish(device, size, shape):
    x = (np.rint(1 + patterns.make("skewed", shape)) * size).astype(np.float32)
    assert StackCheck(device, x, 1).sigma_clipped_stats() > 0


def test_every_run_gives_the_same_sums(device):
    x = device.put(patterns.make("random", (3_000_001,)))
    runs = {tuple(device.get(a).item() for a in sel.sigma_clipped_stats(x)) for _ in range(3)}
    assert len(runs) == 1


def test_constant_and_empty_slices(library):
    nan, inf = np.nan, np.inf
    x = library.put(
        np.float32([[7, 7, 7, 7], [nan, inf, -9, nan], [0, 0, 8, 8], [nan, 3, nan, nan]])
    )
    stats = sel.sigma_clipped_stats(x, 1, sigma=0.5, nodata=-9)
    expected = [[7, nan, nan, 3]] * 2 + [
        [0, nan, nan, 0],
        [4, 0, 0, 1],
        [7, nan, 2, 3],
        [7, nan, 6, 3],
    ]
    np.testing.assert_array_equal([library.get(a) for a in stats], expected)
    deviations = sel.median_abs_deviation(x, 1, nodata=-9)
    np.testing.assert_array_equal(library.get(deviations), [0, nan, 4, 0])
    assert library.get(sel.sigma_clipped_stats(x, 1, sigma=inf).count).tolist() == [4, 1, 4, 1]

    stats = sel.sigma_clipped_stats(x[:, :0], 1, keepdims=True)
    np.testing.assert_array_equal(
        [library.get(a)[0, 0] for a in stats], [nan, nan, nan, 0, nan, nan]
    )
    assert np.isnan(library.get(sel.median_abs_deviation(x[:0])))


@needs_host
def test_a_float16_deviation_may_overflow():
    assert_same(
        sel.median_abs_deviation(np.float16([-60000, 60000]), scale=0.5), np.float16(np.inf)
    )


@needs_host
@pytest.mark.parametrize(
    ("function", "options", "error", "message"),
    [
        (sel.median_abs_deviation, {"scale": "wide"}, ValueError, "scale must be one of 'normal'"),
        (sel.median_abs_deviation, {"scale": 0}, ValueError, "scale must be positive"),
        (sel.median_abs_deviation, {"scale": 1e-99}, ValueError, "scale must be between"),
        (sel.sigma_clipped_stats, {"sigma": np.nan}, ValueError, "sigma must be positive"),
        (sel.sigma_clipped_stats, {"sigma_upper": "3"}, TypeError, "sigma_upper must be a real"),
        (sel.sigma_clipped_stats, {"maxiters": 0}, ValueError, "maxiters must be at least 1"),
        (sel.sigma_clipped_stats, {"cenfunc": np.median}, ValueError, "cenfunc must be one of"),
        (sel.sigma_clipped_stats, {"stdfunc": "var"}, ValueError, "stdfunc must be one of"),
    ],
)
def test_errors(function, options, error, message):
    with pytest.raises(error, match=message):
        function(np.zeros(3), **options)
    for dtype, problem in ((complex, "must be real"), ("m8[s]", "must hold numbers")):
        with pytest.raises(TypeError, match=problem):
            function(np.zeros(3, dtype))

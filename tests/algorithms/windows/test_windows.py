"""Rolling quantiles and the median filter as users call them, beside other libraries."""

import numpy as np
import patterns
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import GPU, IS_SIMULATED, REALS, TIMES, assert_same, needs_host
from window_oracle import MODES, WindowCheck, disk

import array_select as sel
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("window", [1, 2, 5, 32, 101, 700, 5000])
def test_rolling_equals_pandas(device, window, center):
    pandas = pytest.importorskip("pandas")
    x = patterns.make("some_nan", (3000, 2), "float32").round(2)
    x[:1500, 1] = np.arange(1500)
    for least in (None, 0, (window + 1) // 2):
        theirs = pandas.DataFrame(x).rolling(window, least, center)
        options = {"axis": 0, "min_count": least, "center": center}
        got = device.get(sel.rolling_median(device.put(x), window, **options))
        np.testing.assert_array_equal(got, theirs.median().to_numpy(np.float32))
        got = device.get(sel.rolling_quantile(device.put(x), window, 0.3, **options))
        np.testing.assert_allclose(got, theirs.quantile(0.3), rtol=1e-6, atol=1e-6)


@needs_host
@pytest.mark.parametrize("window", [4, 31, 1001, 5000, 140_001])
@pytest.mark.parametrize("data", ["noise", "two trends", "steps"])
def test_a_long_series_equals_bottleneck(window, data):
    """Between two trends, the median leaps over most of its tile at every step."""
    bottleneck, length = pytest.importorskip("bottleneck"), 300_000 if window > 5000 else 100_000
    x = patterns.make("random", (length,), "float64")
    if data == "two trends":
        x = np.arange(length) * (-1.0) ** np.arange(length)
        x[length // 3 : length // 2] = np.arange(length // 2 - length // 3) - length / 12
    elif data == "steps":
        x = np.repeat(x, 777)[:length].copy()
        x[::97] = np.nan
    expected = bottleneck.move_median(x, window, min_count=2)
    np.testing.assert_array_equal(sel.rolling_median(x, window, min_count=2), expected)


@pytest.mark.parametrize("window", [11, 1001, 2500, 70_001])
def test_a_long_series_equals_nanquantile_of_its_windows(device, window):
    length = 2**22 if device.is_gpu and not IS_SIMULATED else 200_000
    x = patterns.make("some_nan", (length,), "float32")
    got = device.get(sel.rolling_quantile(device.put(x), window, [0.1, 0.5], min_count=1))
    windows = sliding_window_view(np.append(np.full(window - 1, np.nan, np.float32), x), window)
    some = slice(None, None, x.size // 97)
    expected = sel.nanquantile(device.put(windows[some].copy()), [0.1, 0.5], axis=1)
    assert_same(got[:, some], device.get(expected))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("shape", "size", "axes", "dtype"),
    [
        ((300, 1100), 3, None, "float32"),
        ((70, 600), 5, None, "uint16"),
        ((70, 90, 3), 7, (0, 1), "uint8"),
        ((70, 90), (4, 15), None, "float32"),
        ((70, 90), (2, 9), (1, 0), "int64"),
        ((50, 60), 31, None, "int8"),
        ((50, 48), 47, None, "int32"),
        ((12, 20, 21), (3, 2, 5), None, "int16"),
        ((2, 9, 10, 11), 3, (1, 2, 3), "float32"),
        ((5, 400), 150, (1,), "float32"),
        ((400,), 6, None, "uint8"),
        ((4, 5), 1, None, "float32"),
    ],
)
def test_the_filter_equals_scipy(device, mode, shape, size, axes, dtype):
    ndimage = pytest.importorskip("scipy.ndimage")
    x = patterns.make("ids" if dtype == "int64" else "random", shape, dtype)
    options = {"mode": mode, "cval": 3, "axes": axes}
    got = sel.median_filter(device.put(x), size, **options)
    if axes == (1, 0):  # SciPy's rank filters take the sizes in the order of the array's axes
        size, options["axes"] = size[::-1], (0, 1)
    assert_same(device.get(got), ndimage.median_filter(x, size, **options))


@pytest.mark.parametrize("dtype", REALS + TIMES)
def test_every_library_and_dtype(library, dtype):
    if not library.holds(dtype):
        pytest.skip("the library lacks this dtype")
    check = WindowCheck(library, patterns.make("special", (9, 14), dtype))
    check.rolling(4, axis=0)
    check.filter((3, 3))
    check.filter(disk(2), None if check.x.dtype.kind in "biu" else 25)


def test_the_filter_fills_holes(device):
    image = np.full((9, 9), 7, np.uint16)
    image[2:7, 2:7] = 0
    expected = np.full((9, 9), 7, np.uint16)
    expected[3:6, 3:6] = 0
    assert_same(device.get(sel.median_filter(device.put(image), 3, nodata=0)), expected)


def test_nodata_does_not_count_towards_min_count(device):
    x = device.put(np.array([5, 0, 7, 9, 0, 0], np.uint8))
    got = sel.rolling_median(x, 3, min_count=2, method="lower", nodata=0)
    assert device.get(got).tolist() == [0, 0, 5, 7, 7, 0]


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (0, 3)])
def test_empty_and_0d_arrays(device, shape):
    x = np.full(shape, 2, np.float32)
    assert_same(device.get(sel.median_filter(device.put(x), 3)), x)
    got = sel.rolling_quantile(device.put(x), 10**30, [[0.2, 1]], min_count=1)
    assert_same(device.get(got), np.full((1, 2, *shape), 2, np.float32))


@needs_host
@pytest.mark.parametrize("dtype", ["bool", "uint8", ">i2", "int64", "uint64", "float32", "m8[s]"])
def test_masked_elements_are_skipped(dtype):
    """The integers span their whole range, so no value is free to stand for the masked ones."""
    rng = np.random.default_rng(0)
    data = patterns.make("special", (20, 30), np.dtype(dtype).newbyteorder("=")).astype(dtype)
    x = np.ma.array(data, mask=rng.random(data.shape) < 0.6)
    windows = np.ma.array(
        *[sliding_window_view(a, (2, 2)) for a in (x.data,)],
        mask=sliding_window_view(x.mask, (2, 2)),
    )
    pairs = [
        (sel.median_filter(x, 2)[1:, 1:], sel.nanmedian(windows, (2, 3), method="higher")),
        *(
            (
                sel.rolling_median(x, 2, min_count=1, method=method)[:-1, 1:],
                sel.nanmedian(windows[..., 0, :], 2, method=method),
            )
            for method in ("linear", "lower")
        ),
    ]
    for got, expected in pairs:
        assert expected.mask.any()
        assert_same(got.mask, expected.mask)
        assert_same(got.compressed(), expected.compressed())
    assert sel.rolling_median(x, 3, method="lower").mask[:, :2].all()


@pytest.mark.parametrize(
    ("function", "args", "options", "error", "message"),
    [
        (sel.rolling_median, (0,), {}, ValueError, "window must be at least 1, but is 0"),
        (sel.rolling_median, (2.0,), {}, TypeError, "window must be an integer"),
        (sel.rolling_median, (3, None), {}, TypeError, "axis must be an integer, but is None"),
        (sel.rolling_median, (3, 4), {}, np.exceptions.AxisError, "axis 4 is out of bounds"),
        (sel.rolling_median, (3,), {"min_count": 4}, ValueError, "from 0 to the window, 3"),
        (sel.rolling_median, (3,), {"method": "lower"}, ValueError, "has 1 of the 3 .* no NaN"),
        (sel.rolling_median, (3,), {"nodata": -1}, ValueError, "nodata must fit in uint8"),
        (sel.rolling_quantile, (3, 2), {}, ValueError, "q must be from 0 to 1"),
        (sel.median_filter, (3,), {}, ValueError, "at most 3 axes, but spans 4; pass axes"),
        (sel.median_filter, ((3, 3),), {}, ValueError, "one for each of the 4 axes"),
        (sel.median_filter, ((3, 0),), {}, ValueError, "size must be at least 1"),
        (sel.median_filter, (3,), {"axes": (0, -4)}, ValueError, "must not repeat"),
        (sel.median_filter, (2**16,), {"axes": (0, 1)}, ValueError, "at most 1073741824"),
        (sel.median_filter, (1,), {"mode": "edge"}, ValueError, "mode must be one of 'reflect'"),
        (sel.median_filter, (1,), {"mode": "constant", "cval": 0.5}, ValueError, "cval must fit"),
    ],
)
def test_bad_arguments(device, function, args, options, error, message):
    with pytest.raises(error, match=message):
        function(device.put(np.zeros((2, 2, 2, 4), np.uint8)), *args, **options)


@needs_host
@pytest.mark.parametrize("facts", [GPU, DeviceFacts(is_cpu=True, compute_units=8)])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_memory(facts, dtype):
    image = np.broadcast_to(np.zeros((), dtype), (8192, 8192))
    with override(device=facts):
        plans = [sel.explain(sel.median_filter, image, size) for size in (3, 7, 15, 31, 101)]
        for window in (5, 101, 1001, 10_001):
            plans += [sel.explain(sel.rolling_median, x, window) for x in (image, image.ravel())]
    assert max(plan.workspace_bytes for plan in plans) <= 0.2 * image.nbytes + 9 * 2**20

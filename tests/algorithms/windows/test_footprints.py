"""Footprints, percentiles and modes as users call them, beside SciPy and scikit-image."""

import numpy as np
import patterns
import pytest
from layouts import pick
from support import GPU, IS_SIMULATED, assert_same, needs_host
from window_oracle import MODES, disk, drawn_footprint, filtered

import array_select as sel
from array_select._devices.base import DeviceFacts
from array_select._engine.overrides import override

RING = disk(6) & ~np.pad(disk(4), 2)


@pytest.mark.parametrize("mode", MODES)
def test_drawn_filters_equal_scipys(device, mode):
    ndimage, rng = pytest.importorskip("scipy.ndimage"), np.random.default_rng(len(mode))
    for _ in range(6 if IS_SIMULATED else 40):
        dimensions = pick(rng, 1, 2, 2, 2, 3)
        sizes = rng.integers(1, [40, 16, 6][dimensions - 1], dimensions).tolist()
        # SciPy's own "reflect" goes wrong once a window reaches beyond four times the array.
        shape = [
            int(rng.integers(size // 2 + 1, [300, 60, 14][dimensions - 1] + size)) for size in sizes
        ]
        x = patterns.make("random", shape, pick(rng, "uint8", "int16", "float32"))
        footprint = drawn_footprint(rng, sizes, rng.integers(1, np.prod(sizes) + 1))
        origin = [int(rng.integers(size)) - size // 2 for size in sizes]
        percentile = pick(rng, 50, 0, 100, -10, rng.uniform(-100, 100))
        options = {"mode": mode, "cval": 3}
        got = sel.percentile_filter(
            device.put(x), percentile, footprint=footprint, origin=origin, **options
        )
        if dimensions == 1:  # there SciPy would take the footprint for a box
            x, footprint, origin, got = x[None], footprint[None], [0, *origin], got[None]
        expected = ndimage.percentile_filter(
            x, percentile, footprint=footprint, origin=origin, **options
        )
        assert_same(device.get(got), expected, f"{shape} {sizes} {origin} {percentile}")


@pytest.mark.parametrize("footprint", [disk(1), disk(3), disk(12), RING], ids=np.sum)
def test_bytes_equal_scikit_images(device, footprint):
    """It leaves out what lies beyond the edges."""
    rank = pytest.importorskip("skimage.filters.rank")
    side = 40 if IS_SIMULATED else 300
    image = pytest.importorskip("skimage.data").camera()[:side, :side] // 2
    options = {"footprint": footprint, "mode": "constant", "cval": 255, "nodata": 255}
    got = sel.median_filter(device.put(image), **options)
    assert_same(device.get(got), rank.median(image, footprint))
    got = sel.percentile_filter(device.put(image), 25, **options)
    assert_same(device.get(got), rank.percentile(image, footprint, p0=0.25))
    classes = image // 11
    got = sel.mode_filter(device.put(classes), **options)
    assert_same(device.get(got), rank.majority(classes, footprint))


@pytest.mark.parametrize(("dtype", "percentile"), [("float32", 10), ("uint16", 50), ("int8", None)])
def test_a_large_disk_on_a_large_image(device, dtype, percentile):
    """A grid of the results is checked."""
    side, radius, kept = (140, 15, 9) if IS_SIMULATED else (1100, 60, 12)
    slope = np.add.outer(np.arange(side), np.sin(np.arange(side) / 40) * 90)
    x = (slope / 12 + patterns.make("random", (side, side))).astype(dtype)
    function = sel.mode_filter if percentile is None else sel.percentile_filter
    args = () if percentile is None else (percentile,)
    got = device.get(function(device.put(x), *args, footprint=disk(radius), mode="nearest"))
    padded = np.pad(x, radius, "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, disk(radius).shape)
    some = slice(None, None, side // kept)
    members = windows[some, some][..., disk(radius)]
    if percentile is None:
        expected = pytest.importorskip("scipy.stats").mode(members, -1).mode
    else:
        expected = np.sort(members)[..., members.shape[-1] * percentile // 100]
    assert_same(got[some, some], expected)


def test_a_percentile_takes_scipys_rank_of_any_count(device):
    """In float64, 29 % of 100 is exact, while 0.29 * 100 falls short of 29."""
    x = np.arange(200, dtype=np.float32)
    for percentile in (29, 57, 100 / 3, 1e-300, 99.99999999999999):
        got = sel.percentile_filter(
            device.put(x), percentile, 200, origin=99, mode="constant", cval=np.nan
        )
        assert device.get(got).tolist() == [
            min(int(n * percentile / 100), n - 1) for n in range(1, 201)
        ]


def test_a_footprint_follows_the_order_of_axes(device):
    x, footprint = patterns.make("random", (9, 3, 11)), [[1, 0, 0], [1, 1, 2.5]]
    got = sel.median_filter(device.put(x), footprint=footprint, axes=(-1, 0), origin=(0, 1))
    assert_same(device.get(got), filtered(x, np.transpose(footprint)[:, None] != 0, 50, (1, 0, 0)))


def test_a_footprint_that_changes_is_read_again(device):
    x, footprint = patterns.make("random", (9, 11)), disk(1)
    array = device.put(x)
    for corner in (False, False, False, True):
        footprint[0, 0] = corner
        got = sel.median_filter(array, footprint=footprint)
        assert_same(device.get(got), filtered(x, footprint, 50))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (4,)])
def test_a_window_of_one_element(device, shape):
    x = np.arange(np.prod(shape, dtype=int), dtype=np.int16).reshape(shape)
    assert_same(device.get(sel.mode_filter(device.put(x), 1)), x)
    assert_same(device.get(sel.median_filter(device.put(x), footprint=np.ones((1,) * x.ndim))), x)


def test_out_gets_the_result_and_may_not_be_x(device):
    x = patterns.make("small_range", (9, 11), "uint8")
    array, out = device.put(x), device.put(np.zeros((11, 9), np.uint8)).T
    assert sel.mode_filter(array, 3, out=out) is out
    assert_same(device.get(out), filtered(x, np.ones((3, 3), bool), None))
    with pytest.raises(ValueError, match="overlap"):
        sel.median_filter(array, 3, out=array)
    assert_same(device.get(array), x)


@needs_host
@pytest.mark.parametrize("percentile", [20, None])
def test_a_masked_image(percentile):
    data = patterns.make("two_valued", (20, 30), "int16")
    x = np.ma.array(data, mask=np.random.default_rng(0).random(data.shape) < 0.7)
    out = np.ma.zeros(x.shape, x.dtype)
    function, args = (sel.percentile_filter, [percentile]) if percentile else (sel.mode_filter, [])
    assert function(x, *args, footprint=disk(1), out=out) is out
    expected = filtered(x.filled(7), disk(1), percentile, nodata=7)
    assert out.mask.any()
    assert_same(out.filled(7), expected)


@needs_host
@pytest.mark.parametrize("dtype", ["float32", "uint16"])
@pytest.mark.parametrize("size", [(3, 3, 1), (1, 4, 2), (15, 15, 1), (1, 9, 1), (1, 300, 1)])
def test_a_mask_is_read_in_place(dtype, size):
    data = patterns.make("small_range", (20, 400, 3), dtype)
    x = np.ma.array(data, mask=np.random.default_rng(0).random(data.shape) < 0.5)
    plan = sel.explain(sel.median_filter, x, size)
    assert len(plan.steps) == 1
    assert plan.workspace_bytes == sel.explain(sel.median_filter, data, size).workspace_bytes
    expected = filtered(x.filled(200), np.ones(size, bool), 50, nodata=200)
    holes = np.ma.array(np.asfortranarray(data), mask=x.mask)  # whose mask has other strides
    for given in (x, holes):
        got = sel.median_filter(given, size)
        assert_same(got.filled(200), np.nan_to_num(expected, nan=200))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, TypeError, "either size or footprint, but got neither"),
        ({"size": 3, "footprint": disk(1)}, TypeError, "but got both"),
        ({"size": disk(1)}, TypeError, r"array of shape \(3, 3\); pass it as footprint"),
        ({"footprint": np.zeros((3, 3))}, ValueError, "must have a true element"),
        ({"footprint": np.ones((0, 3))}, ValueError, r"none in its shape \(0, 3\)"),
        ({"footprint": disk(1, 3)}, ValueError, r"each of the 2 filtered axes, .* \(3, 3, 3\)"),
        ({"footprint": [["a"]]}, TypeError, "footprint"),
        ({"footprint": np.broadcast_to(True, (10**6, 10**6))}, ValueError, "at most 16777216"),
        ({"size": 4, "origin": 2}, ValueError, "origin must be from -2 to 1, but is 2"),
        ({"size": 3, "origin": (0, 0, 0)}, ValueError, "origin must be one integer, or one for"),
        ({"size": 3, "origin": 0.5}, TypeError, "origin must be an integer"),
        ({"size": 3, "output": None}, TypeError, "output is SciPy's keyword; pass an array as out"),
    ],
)
@pytest.mark.parametrize("function", [sel.median_filter, sel.mode_filter])
def test_bad_windows(device, function, options, error, message):
    with pytest.raises(error, match=message):
        function(device.put(np.zeros((4, 4), np.uint8)), **options)


def test_bad_percentiles_and_dtypes(device):
    x = device.put(np.zeros((4, 4), np.float32))
    for percentile in (100.5, -101, np.nan):
        with pytest.raises(ValueError, match="percentile must be from -100 to 100"):
            sel.percentile_filter(x, percentile, 3)
    with pytest.raises(TypeError, match="percentile must be a real number"):
        sel.percentile_filter(x, [10, 90], 3)
    with pytest.raises(TypeError, match="x must hold integers or bools, but has dtype float32"):
        sel.mode_filter(x, 3)


@needs_host
@pytest.mark.parametrize("facts", [GPU, DeviceFacts(is_cpu=True, compute_units=8)])
@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64"])
def test_memory(facts, dtype):
    image = np.broadcast_to(np.zeros((), dtype), (8192, 8192))
    with override(device=facts):
        plans = [
            sel.explain(function, image, footprint=disk(radius))
            for function in (sel.median_filter, sel.mode_filter)
            for radius in (1, 3, 15, 50)
        ]
        tall = drawn_footprint(np.random.default_rng(0), (2000, 2), 9)
        plans.append(sel.explain(sel.median_filter, image, footprint=tall))
    assert max(plan.workspace_bytes for plan in plans) <= 0.2 * image.nbytes

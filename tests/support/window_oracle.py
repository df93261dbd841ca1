"""Moving windows the slow way: pad, list every window, and sort each with NumPy."""

import math

import numpy as np
import oracle
from layouts import pick
from numpy.lib.stride_tricks import sliding_window_view
from patterns import is_float, is_time
from support import NATIVE, assert_same, without_zero_signs

import array_select as sel
from array_select._engine import overrides

MODES = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
    "nearest": "edge",
    "constant": "constant",
}


def _windows(array, reaches, mode, constant):
    """`reaches` has the elements before and after, for each axis. A window's own are last."""
    numbers = np.arange(array.size).reshape(array.shape)
    options = {"constant_values": -1} if mode == "constant" else {}
    padded = np.pad(numbers, reaches, MODES[mode], **options)
    windows = sliding_window_view(padded, [before + 1 + after for before, after in reaches])
    elements = np.append(array, np.array(constant, array.dtype))
    return elements[windows.reshape(*array.shape, -1)]


def _sorted(windows, nodata, present=True):
    """The valid elements first, and how many they are."""
    valid = ~oracle.is_nan(windows) & present
    if nodata is not None:
        valid &= oracle.plain(windows) != nodata
    order = np.lexsort([oracle.plain(windows), ~valid], axis=-1)
    return np.take_along_axis(windows, order, -1), valid.sum(-1)


def _at(ordered, ranks):
    return np.take_along_axis(ordered, ranks.astype(np.int64)[..., None], -1)[..., 0]


def _nothing(dtype, nodata):
    return "NaT" if is_time(dtype) else np.nan if is_float(dtype) else nodata or 0


def _between(low, high, weights, dtype):
    """Windows share their pairs, so each is worked out once."""
    triples = zip(oracle.numbers(low), oracle.numbers(high), weights.ravel().tolist(), strict=True)
    real, known, values = np.float64 if dtype.itemsize == 8 else np.float32, {}, []
    for a, b, weight in triples:
        if a == b and not isinstance(a, int):
            values.append(a)
            continue
        if (a, b, weight) not in known:
            is_ticks = is_time(dtype)
            known[a, b, weight] = (
                oracle.interpolate_ticks(a, b, weight)
                if is_ticks
                else oracle.interpolate(a, b, weight, real)
            )
        values.append(known[a, b, weight])
    return np.array(values, np.int64 if is_time(dtype) else real).astype(dtype)


def rolling(x, window, q, axis, min_count, center, method, nodata, wide=np.float64):
    reaches = [(0, 0)] * x.ndim
    sides = (window // 2, (window - 1) // 2) if center else (window - 1, 0)
    reaches[axis] = tuple(min(side, x.shape[axis]) for side in sides)
    present = _windows(np.ones(x.shape, bool), reaches, "constant", False)
    ordered, valid = _sorted(_windows(x, reaches, "constant", 0), nodata, present)
    enough = valid >= max(window if min_count is None else min_count, 1)
    ordered, counts = ordered[enough], valid[enough].tolist()
    places = np.array([oracle.position(count, q, method) for count in counts], np.float64)

    keeps_dtype = method in oracle.PICKING or is_float(x.dtype) or is_time(x.dtype)
    dtype = x.dtype if keeps_dtype else np.dtype(wide)
    values = np.full(x.shape, _nothing(dtype, nodata), dtype)
    low, high = _at(ordered, np.floor(places)), _at(ordered, np.ceil(places))
    values[enough] = low if method in oracle.PICKING else _between(low, high, places % 1, dtype)
    return values


def disk(radius, dimensions=2):
    offsets = np.indices((2 * radius + 1,) * dimensions) - radius
    return (offsets**2).sum(0) <= radius**2


def drawn_footprint(rng, shape, cells):
    flags = np.arange(math.prod(shape)) < cells
    return rng.permutation(flags).reshape(shape)


def filtered(x, footprint, percentile, origin=0, mode="reflect", cval=0, nodata=None):
    """The footprint has the rank of `x`. Without a percentile it is the mode filter."""
    shifts = np.broadcast_to(origin, x.ndim).tolist()
    reaches = [(n // 2 + s, (n - 1) // 2 - s) for n, s in zip(footprint.shape, shifts, strict=True)]
    windows = _windows(x, reaches, mode, cval)[..., footprint.ravel()]
    if percentile is None:
        return modes(windows, nodata)[0]
    ordered, valid = _sorted(windows, nodata)
    values = _at(ordered, np.minimum(valid * percentile / 100, np.maximum(valid - 1, 0)))
    values[valid == 0] = _nothing(x.dtype, nodata)
    return values


def modes(rows, nodata=None, present=True):
    """Along the last axis: the values, and their counts."""
    ordered, valid = _sorted(rows, nodata, present)
    plain, places = oracle.plain(ordered), np.arange(rows.shape[-1])
    starts = np.ones(rows.shape, bool)
    starts[..., 1:] = plain[..., 1:] != plain[..., :-1]
    lengths = places + 1 - np.maximum.accumulate(np.where(starts, places, 0), -1)
    lengths = np.where(places < valid[..., None], lengths, 0)
    values = np.array(without_zero_signs(_at(ordered, lengths.argmax(-1))))
    values[valid == 0] = _nothing(rows.dtype, nodata)
    return values, lengths.max(-1)


def check_mode(library, x, axis, nodata=None, where=None, array=None):
    """`array` is `x` in the library, if it has a layout of its own."""
    axes = sorted(
        np.lib.array_utils.normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    )

    def rows(a):
        moved = np.moveaxis(np.broadcast_to(a, x.shape), axes, range(-len(axes), 0))
        return moved.reshape(*moved.shape[: x.ndim - len(axes)], -1)

    flags = None if where is None else library.put(where)
    got = sel.mode(library.put(x) if array is None else array, axis, nodata=nodata, where=flags)
    expected = modes(rows(x), nodata, True if where is None else rows(where))
    for found, wanted in zip(got, expected, strict=True):
        assert_same(library.get(found), wanted, f"mode({x.dtype}{x.shape}, {axis}, {nodata})")


def fits(strategy, width, size):
    """For a rolling window's length or a footprint's cells. Intel's policy has fewer registers."""
    limits = {"slide": (20, 12), "filter_network": (22, 10)}
    if NATIVE.policy == "nvidia":
        limits = {"slide": (48, 32), "filter_network": (50, 50)}
    return strategy not in limits or size <= limits[strategy][width == 64]


class WindowCheck:
    """Compares calls on `array` with these functions on `x`, its NumPy twin."""

    def __init__(self, library, x, array=None, strategy=None):
        self.library, self.x, self.strategy = library, x, strategy
        self.array = library.put(x) if array is None else array

    def _call(self, function, *args, **options):
        context = f"{function.__name__}({self.x.dtype}{self.x.shape}, {args}, {options})"
        if self.strategy:
            steps = sel.explain(function, self.array, *args, **options).steps
            assert self.strategy in [strategy for _, strategy in steps], f"{context}: {steps}"
        return self.library.get(function(self.array, *args, **options)), context

    def rolling(
        self, window, q=0.5, axis=-1, min_count=1, center=False, method="linear", nodata=None
    ):
        options = {"min_count": min_count, "center": center, "method": method, "nodata": nodata}
        got, context = self._call(sel.rolling_quantile, window, q, axis, **options)
        device = overrides.current.get().device
        narrow = "float64" in self.library.lacks or (device and not device.has_float64)
        wide = np.float32 if narrow else np.float64
        each = [rolling(self.x, window, own, axis, *options.values(), wide) for own in np.ravel(q)]
        expected = np.stack(each).reshape(np.shape(q) + self.x.shape)
        plain = np.asarray if method in oracle.PICKING else without_zero_signs
        assert_same(plain(got), plain(expected), context)

    def filter(self, window, percentile=50, **options):
        """`window` is a footprint, or a tuple of sizes. No percentile means the mode."""
        is_box = isinstance(window, tuple)
        function, args = sel.percentile_filter, (percentile,)
        if percentile in (50, None):
            function, args = sel.median_filter if percentile else sel.mode_filter, ()
        given = {"size" if is_box else "footprint": window}
        got, context = self._call(function, *args, **given, **options)
        footprint = np.ones(window, bool) if is_box else window
        assert_same(got, filtered(self.x, footprint, percentile, **options), context)

    def any_rolling(self, rng, window, axis):
        """With options drawn at random."""
        nodata = pick(rng, None, oracle.first_as_nodata(self.x))
        method = pick(rng, "linear", "lower", pick(rng, *oracle.METHODS))
        needs_all = self.x.dtype.kind in "biu" and method in oracle.PICKING and nodata is None
        min_count = 1 if needs_all else pick(rng, None, 0, 1, math.ceil(window / 2))
        q = pick(rng, 0.5, 0.5, 0.3, 0.0, 1.0, [0.9, 0.2, 0.5])
        self.rolling(window, q, axis, min_count, pick(rng, False, True), method, nodata)

    def any_filter(self, rng, window, percentiles=(50, 50, 0, 10, 33.3, 80, 100, None, None)):
        nodata, mode = pick(rng, None, None, oracle.first_as_nodata(self.x)), pick(rng, *MODES)
        cval = pick(rng, 0, np.nan if is_float(self.x.dtype) else 0, nodata or 0)
        sizes = window if isinstance(window, tuple) else window.shape
        origin = pick(rng, 0, [int(rng.integers(size)) - size // 2 for size in sizes])
        has_modes = self.x.dtype.kind in "biu"
        percentile = pick(rng, *[p for p in percentiles if has_modes or p is not None])
        self.filter(window, percentile, origin=origin, mode=mode, cval=cval, nodata=nodata)

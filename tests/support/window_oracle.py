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


def median_filter(x, sizes, mode="reflect", cval=0, nodata=None):
    """With a size for every axis."""
    reaches = [(size // 2, (size - 1) // 2) for size in sizes]
    ordered, valid = _sorted(_windows(x, reaches, mode, cval), nodata)
    values = _at(ordered, valid // 2)
    values[valid == 0] = _nothing(x.dtype, nodata)
    return values


def fits(strategy, width, size):
    """Intel's policy has fewer registers."""
    largest = {"slide": (20, 12), "square": (5, 3)}.get(strategy)
    return NATIVE.policy == "nvidia" or largest is None or size <= largest[width == 64]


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
        expected = rolling(
            self.x, window, q, axis, *options.values(), np.float32 if narrow else np.float64
        )
        plain = np.asarray if method in oracle.PICKING else without_zero_signs
        assert_same(plain(got), plain(expected), context)

    def median_filter(self, sizes, **options):
        got, context = self._call(sel.median_filter, sizes, **options)
        assert_same(got, median_filter(self.x, sizes, **options), context)

    def any_rolling(self, rng, window, axis):
        """With options drawn at random."""
        nodata = pick(rng, None, oracle.first_as_nodata(self.x))
        method = pick(rng, "linear", "lower", pick(rng, *oracle.METHODS))
        needs_all = self.x.dtype.kind in "biu" and method in oracle.PICKING and nodata is None
        min_count = 1 if needs_all else pick(rng, None, 0, 1, math.ceil(window / 2))
        q = pick(rng, 0.5, 0.5, 0.3, 0.0, 1.0)
        self.rolling(window, q, axis, min_count, pick(rng, False, True), method, nodata)

    def any_median_filter(self, rng, sizes):
        nodata, mode = pick(rng, None, None, oracle.first_as_nodata(self.x)), pick(rng, *MODES)
        cval = pick(rng, 0, np.nan if is_float(self.x.dtype) else 0, nodata or 0)
        self.median_filter(sizes, mode=mode, cval=cval, nodata=nodata)

"""Slow, obvious answers. They use NumPy's stable sort and exact arithmetic, not our code."""

import functools
import math
from fractions import Fraction

import numpy as np
from patterns import is_float, is_time

PICKING = ("inverted_cdf", "closest_observation", "lower", "higher", "nearest")
METHODS = (
    *PICKING,
    "linear",
    "midpoint",
    "averaged_inverted_cdf",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
)


def plain(x):
    """In a dtype that NumPy compares natively."""
    with np.errstate(invalid="ignore"):
        return x.astype(np.float32) if x.dtype.name in ("bfloat16", "float16") else x


def is_nan(x):
    with np.errstate(invalid="ignore"):
        return plain(x) != plain(x)


def numbers(x):
    """A flat list of Python's numbers. Times are counts of ticks, and NaT is NaN."""
    if not is_time(x.dtype):
        return plain(x).ravel().tolist()
    return [math.nan if np.isnat(time) else int(time.astype(np.int64)) for time in x.ravel()]


def first_as_nodata(x):
    """None if it is NaN."""
    first = plain(x).flat[0]
    return None if is_nan(first) else first if is_time(x.dtype) else first.item()


def as_rows(x, axis):
    """The reduced axes, flattened in C order and moved last."""
    if axis is None or x.ndim == 0:
        return x.reshape(-1)
    axes = sorted(a % x.ndim for a in (axis if isinstance(axis, tuple) else (axis,)))
    moved = np.moveaxis(x, axes, range(x.ndim - len(axes), x.ndim))
    return moved.reshape(*moved.shape[: x.ndim - len(axes)], math.prod(x.shape[a] for a in axes))


def _dense_ranks(part, descending):
    valid = np.where(is_nan(part), np.zeros((), part.dtype), part)
    ranks = np.unique(valid, return_inverse=True)[1].reshape(part.shape)
    return np.where(is_nan(part), 0, -ranks if descending else ranks)


def _order(rows, descending=False, nan_position="last"):
    parts = [rows.real, rows.imag] if rows.dtype.kind == "c" else [plain(rows)]
    nans = 2 * is_nan(parts[0]) + is_nan(parts[-1])
    keys = [_dense_ranks(part, descending) for part in reversed(parts)]
    return np.lexsort([*keys, nans if nan_position == "last" else -nans], axis=-1)


def _back(rows, x, axis):
    return rows if axis is None else np.moveaxis(rows, -1, axis) if x.ndim else rows.reshape(())


def top_k(x, k, axis=-1, mode="largest", sorted=True, nan_position="last"):
    rows = as_rows(x, axis)
    order = _order(rows, mode == "largest", nan_position)[..., :k]
    order = order if sorted else np.sort(order, axis=-1)
    return _back(np.take_along_axis(rows, order, -1), x, axis), _back(order, x, axis)


def sort(x, axis=-1, descending=False, nan_position="last"):
    return top_k(x, None, axis, "largest" if descending else "smallest", True, nan_position)[0]


def argsort(x, axis=-1, descending=False, nan_position="last"):
    return top_k(x, None, axis, "largest" if descending else "smallest", True, nan_position)[1]


def _at(rows, indices):
    return np.take_along_axis(rows, indices[..., None], -1)[..., 0], indices


def kthvalue(x, k, axis=-1):
    rows = as_rows(x, axis)
    return _at(rows, _order(rows)[..., k - 1])


def extreme(x, axis, largest, skip_nans=False):
    rows = as_rows(x, axis)
    indices = _order(rows, largest)[..., 0]
    if not skip_nans:
        indices = np.where(is_nan(rows).any(-1), is_nan(rows).argmax(-1), indices)
    return _at(rows, indices)


def rounded(exact, real):
    """A fraction to the nearest value of `real`, ties to even."""
    with np.errstate(over="ignore"):
        guess = real(float(exact))
        nearby = [guess, np.nextafter(guess, real(np.inf)), np.nextafter(guess, real(-np.inf))]
    return min(
        (v for v in nearby if np.isfinite(v)),
        key=lambda v: (abs(Fraction(float(v)) - exact), int(v.view(f"u{v.itemsize}")) & 1),
    )


def interpolate(a, b, weight, real):
    """The formula of docs/semantics.md, for Python numbers a <= b."""
    if math.isinf(a) or math.isinf(b):
        return real(a + b) if a != -b else real(np.nan)
    middle = rounded((Fraction(a) + Fraction(b)) / 2, real)
    a, b, t = rounded(Fraction(a), real), rounded(Fraction(b), real), real(weight)
    if t == 0.5:
        return middle
    if t < 0.5:
        return min(a + (middle - a) * (2 * t), middle)
    return max(b - (b - middle) * (2 * (1 - t)), middle)


def interpolate_ticks(a, b, weight):
    """The same for times."""
    share = (b - a) * (weight if b - a < 2**53 else Fraction(weight))
    return a + math.floor(share)


@functools.cache
def position(count, q, method):
    """NumPy's own virtual index: the quantile of 0, 1, 2, ..."""
    return float(np.quantile(np.arange(count, dtype=np.float64), q, method=method))


def quantile(x, q, axis=None, method="linear", skip_nans=False, nodata=None, wide=np.float64):
    """Values and indices. The indices mean something only for the methods that pick."""
    rows, q = as_rows(x, axis), np.asarray(q, np.float64)
    has_nans = is_float(x.dtype) or is_time(x.dtype)
    dtype = x.dtype if has_nans or method in PICKING else np.dtype(wide)
    real = np.float64 if dtype.itemsize == 8 else np.float32
    values = np.empty(q.shape + rows.shape[:-1], dtype)
    indices = np.zeros(values.shape, np.int64)
    nothing = "NaT" if is_time(dtype) else np.nan if is_float(dtype) else nodata
    orders = _order(rows)
    for at in np.ndindex(rows.shape[:-1]):
        row, order = rows[at], orders[at]
        missing = is_nan(row) if nodata is None else is_nan(row) | (plain(row) == nodata)
        order = order[~missing[order]]
        for which in np.ndindex(q.shape):
            out = which + at
            if order.size == 0 or (missing.any() and not skip_nans):
                indices[out] = missing.argmax() if row.size else 0
                keeps_bits = method in PICKING and row.size and (nodata is None or not has_nans)
                values[out] = row[indices[out]] if keeps_bits else nothing
                continue
            place = position(order.size, float(q[which]), method)
            low, high = order[math.floor(place)], order[math.ceil(place)]
            indices[out] = low
            a, b = numbers(row[[low, high]])
            if method in PICKING:
                values[out] = row[low]
            elif is_time(dtype):
                values.view(np.int64)[out] = interpolate_ticks(a, b, place % 1)
            else:
                values[out] = interpolate(a, b, place % 1, real)
    return values, indices


def exact(value):
    """A sort key that compares any two dtypes without rounding."""
    parts = (value.real, value.imag)
    return (tuple(p != p for p in parts), tuple(0 if p != p else p for p in parts))


def searchsorted(haystack, needles, side):
    if haystack.ndim > 1:
        rows = [searchsorted(*pair, side) for pair in zip(haystack, needles, strict=True)]
        return np.array(rows, np.int64).reshape(needles.shape)
    keys = [exact(v) for v in numbers(haystack)]
    before = (lambda a, b: a < b) if side == "left" else (lambda a, b: a <= b)
    places = [sum(before(key, exact(n)) for key in keys) for n in numbers(needles)]
    return np.array(places, np.int64).reshape(needles.shape)


def isin(x1, x2):
    members = set(numbers(x2))
    found = [v == v and v in members for v in numbers(x1)]
    return np.array(found, bool).reshape(x1.shape)


def unique_all(x, equal_nan=False):
    flat = x.reshape(-1)
    order = _order(flat)
    starts = np.ones(flat.size, bool)
    with np.errstate(invalid="ignore"):
        starts[1:] = plain(flat)[order[1:]] != plain(flat)[order[:-1]]
    if equal_nan:
        starts[1:] &= ~is_nan(flat)[order[:-1]]
    inverse = np.empty(flat.size, np.int64)
    inverse[order] = np.cumsum(starts) - 1
    return flat[order[starts]], order[starts], inverse.reshape(x.shape), np.bincount(inverse)

"""Slow, obvious answers for masks, weights, groups, ranks and the robust statistics.

Each takes one slice at a time, drops or repeats its elements, and asks oracle.py.
"""

import numpy as np
import oracle
from patterns import is_float, is_time

NORMAL = 1.482602218505602


def _slices(x, axis, *beside):
    """The batch's shape; and each slice's place in it, with its elements and those beside them."""
    rows = [oracle.as_rows(np.broadcast_to(a, x.shape), axis) for a in (x, *beside)]
    batch = rows[0].shape[:-1]
    return batch, [(at, *(a[at] for a in rows)) for at in np.ndindex(batch)]


def is_missing(row, nodata):
    return oracle.is_nan(row) | (False if nodata is None else oracle.plain(row) == nodata)


def quantile(x, q, axis, method, skip_nans, nodata=None, where=True, repeats=1, wide=np.float64):
    """Values, indices, and which slices have nothing valid. A negative repeat empties its slice."""
    q = np.asarray(q, np.float64)
    batch, slices = _slices(x, axis, where, repeats)
    keeps_dtype = is_float(x.dtype) or is_time(x.dtype) or method in oracle.PICKING
    values = np.zeros(q.shape + batch, x.dtype if keeps_dtype else wide)
    indices, empty = np.zeros(values.shape, np.int64), np.zeros(batch, bool)
    for at, row, kept, counts in slices:
        counts = np.where(kept & ~(is_missing(row, nodata) & skip_nans), counts, 0)
        places = np.repeat(np.arange(row.size), counts if (counts >= 0).all() else 0)
        empty[at] = places.size == 0
        if places.size or nodata is not None or values.dtype.kind not in "biu":
            found, index = oracle.quantile(row[places], q, None, method, skip_nans, nodata, wide)
            values[(..., *at)], indices[(..., *at)] = found, places[index] if places.size else 0
    return values, indices, empty


def group_quantile(
    x, labels, q, axis, groups, method, nodata=None, where=True, wide=np.float64, repeats=1
):
    """For labels with the rank of x."""
    found = [
        quantile(x, q, axis, method, True, nodata, where & (labels == group), repeats, wide)
        for group in range(groups)
    ]
    first = 0 if axis is None else min(a % x.ndim for a in np.atleast_1d(axis))
    values = np.stack([values for values, _, _ in found], np.ndim(q) + first)
    return values, any(empty.any() for _, _, empty in found)


def extreme(x, axis, largest, nodata, where, default):
    batch, slices = _slices(x, axis, where)
    indices = np.full(batch, default, np.int64)
    for at, row, kept in slices:
        places = np.flatnonzero(kept & ~is_missing(row, nodata))
        if places.size:
            indices[at] = places[oracle.extreme(row[places], None, largest)[1]]
    return indices


def _real(dtype, wide):
    return np.dtype(wide if not is_float(dtype) else "f8" if dtype.itemsize == 8 else "f4")


def _valid(row, kept, nodata, real):
    return oracle.plain(row[kept & ~is_missing(row, nodata)]).astype(real)


def median_abs_deviation(x, axis, nodata=None, where=True, wide=np.float64):
    batch, slices = _slices(x, axis, where)
    real = _real(x.dtype, wide)
    result = np.full(batch, np.nan, real)
    with np.errstate(over="ignore", invalid="ignore"):
        for at, row, kept in slices:
            valid = _valid(row, kept, nodata, real)
            median = oracle.quantile(valid, 0.5)[0]
            if np.isfinite(median):
                result[at] = oracle.quantile(np.abs(valid - median), 0.5)[0]
        return result.astype(x.dtype) if is_float(x.dtype) else result


def _count_kept(finite, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc, slack, tightens):
    """In long double. None if rounding could decide whether an element stays."""
    is_left = np.ones(finite.size, bool)
    for _ in range(maxiters or finite.size):
        offsets = finite.astype(np.longdouble) - np.sort(finite[is_left])[is_left.sum() // 2]
        left = offsets[is_left]
        median = np.median(left)
        centre = median if cenfunc == "median" else np.mean(left)
        spread = np.std(left) if stdfunc == "std" else NORMAL * np.median(np.abs(left - median))
        lower, upper = centre - sigma_lower * spread, centre + sigma_upper * spread
        margin = np.minimum(np.abs(offsets - lower), np.abs(offsets - upper)).min()
        if spread > 0 and margin < slack * spread:
            return None
        is_within = (offsets >= lower) & (offsets <= upper)
        is_left &= is_within
        if is_left.sum() in (0, left.size):
            break
    return (is_left if tightens else is_within).sum()


def check_clipped(stats, x, axis, options, nodata=None, where=True, wide=np.float64):
    """Sums may round either way, so this compares. It returns the slices whose bounds it knew."""
    real = _real(x.dtype, wide)
    batch, slices = _slices(x, axis, where)
    assert [(a.shape, a.dtype) for a in stats] == [
        (batch, np.dtype(np.int64) if name == "count" else real) for name in stats._fields
    ]
    slack, known = 100 * np.finfo(real).eps, 0
    for at, row, kept in slices:
        mean, median, std, count, lower, upper = (field[at] for field in stats)
        valid = _valid(row, kept, nodata, real)
        finite = valid[np.isfinite(valid)]
        left = finite[(finite >= lower) & (finite <= upper)]
        assert count == left.size
        if left.size:
            assert median == oracle.quantile(left, 0.5)[0]
            # Around an element, since long double has few bits more than float64.
            offsets = left.astype(np.longdouble) - left[0]
            exact = left[0] + offsets.mean(), offsets.std()
            tiny = np.finfo(real).smallest_subnormal
            assert abs(std - exact[1]) <= slack * exact[1] + tiny
            assert (
                abs(mean - exact[0]) <= slack * exact[1] + abs(exact[0]) * np.finfo(real).eps + tiny
            )
        else:
            assert np.isnan([mean, median, std]).all()
        if not finite.size:
            assert np.isnan([lower, upper]).all()
            continue
        # Near either end of the dtype's range, the bounds themselves overflow or lose bits.
        sizes = np.abs(finite[finite != 0])
        if (sizes > np.finfo(real).max / 16).any() or (sizes < np.finfo(real).tiny / slack).any():
            continue
        expected = _count_kept(finite, **options, slack=slack, tightens=axis is None)
        if expected is not None:
            assert count == expected
            known += 1
    return known


def rankdata(x, method, axis, nan_policy):
    """As float64."""
    rows = oracle.as_rows(x, axis)
    ranks = np.empty(rows.shape)
    for at in np.ndindex(rows.shape[:-1]):
        _, _, run, counts = oracle.unique_all(rows[at])
        last = np.cumsum(counts)[run]
        first = last - counts[run] + 1
        ordinal = np.argsort(oracle.argsort(rows[at])) + 1
        by_method = {"min": first, "max": last, "dense": run + 1, "ordinal": ordinal}
        nans = oracle.is_nan(rows[at])
        spoilt = nans.any() if nan_policy == "propagate" else nans
        ranks[at] = np.where(spoilt, np.nan, by_method.get(method, (first + last) / 2))
    return ranks if axis is None else np.moveaxis(ranks, -1, axis)


def lexsort(keys, axis, descending):
    order = oracle.argsort(np.zeros(keys[0].shape), axis)
    for key, flag in zip(keys, descending, strict=True):
        by_key = oracle.argsort(np.take_along_axis(key, order, axis), axis, flag)
        order = np.take_along_axis(order, by_key, axis)
    return order

"""keep_top and top_k with lengths, a row at a time and by sorting."""

import math

import numpy as np
import oracle
from support import assert_same

import array_select as sel

POLYNOMIAL = np.float32([-0.0009449033, 0.009205798, -0.055297356, 0.24018015, -0.6931437, 1])


def masses(ordered, length):
    """As docs/sampling.md defines them, for a descending row without -inf and NaN."""
    with np.errstate(over="ignore", invalid="ignore"):
        depth = (ordered[0] - ordered).astype(np.float32) * np.float32(math.log2(math.e))
    fraction, whole = np.modf(np.where(ordered == ordered[0], 0, np.minimum(depth, 64)))
    bits = min(40, 62 - (length - 1).bit_length())
    scaled = np.ldexp(np.polyval(POLYNOMIAL, fraction), bits - whole.astype(int))
    return np.maximum(scaled, 1).astype(np.int64)


def kept_count(ordered, k, p):
    count = len(ordered) if k is None or k <= 0 else min(int(k), len(ordered))
    if p is None:
        return count
    weighed = ordered[:count][ordered[:count] > -np.inf]
    if not weighed.size or not p < 1:
        return max(weighed.size, 1)
    sums = np.cumsum(masses(weighed, len(ordered)))
    return 1 + int(np.searchsorted(sums, int(max(float(p), 0) * float(sums[-1]))))


def _for_each_row(value, shape):
    if value is None:
        return np.full(shape, None)
    return np.broadcast_to(oracle.plain(np.asarray(value)), shape)


def kept(x, k=None, p=None, axis=-1):
    """Which elements stay. An array `k` or `p` lacks the axis."""
    rows = oracle.plain(oracle.as_rows(x, axis))
    order, stays = oracle.argsort(rows, descending=True), np.zeros(rows.shape, bool)
    ks, ps = (_for_each_row(value, rows.shape[:-1]) for value in (k, p))
    for row in np.ndindex(rows.shape[:-1]):
        stays[row][order[row][: kept_count(rows[row][order[row]], ks[row], ps[row])]] = True
    return stays.reshape(x.shape) if axis is None or not x.ndim else np.moveaxis(stays, -1, axis)


def keep_top(x, k=None, p=None, axis=-1, fill=-np.inf):
    return np.where(kept(x, k, p, axis), x, np.array(fill, x.dtype))


def top_k(x, k, lengths, axis=-1, **options):
    rows = oracle.as_rows(x, axis)
    values = np.zeros((*rows.shape[:-1], k), x.dtype)
    indices = np.full(values.shape, -1)
    for row, length in np.ndenumerate(np.broadcast_to(lengths, rows.shape[:-1])):
        found = oracle.top_k(rows[row][: max(int(length), 0)], k, **options)
        values[row][: len(found[0])], indices[row][: len(found[0])] = found
    return [a if axis is None else np.moveaxis(a, -1, axis) for a in (values, indices)]


def _put(library, value):
    return library.put(value) if isinstance(value, np.ndarray) else value


def check_keep_top(library, x, k=None, p=None, axis=-1, fill=-np.inf, array=None, strategy=None):
    array = library.put(x) if array is None else array
    options = {"k": _put(library, k), "p": _put(library, p), "axis": axis, "fill": fill}
    if strategy:
        assert sel.explain(sel.keep_top, array, **options).strategy == strategy
    got = library.get(sel.keep_top(array, **options))
    if isinstance(p, np.ndarray):
        p = library.get(options["p"])  # a device without float64 has rounded it
    assert_same(got, keep_top(x, k, p, axis, fill), f"{x.dtype}{x.shape}, {k=}, {p=}, {axis=}")


def check_top_k(library, x, k, lengths, array=None, **options):
    array = library.put(x) if array is None else array
    found = sel.top_k(array, k, lengths=library.put(lengths), **options)
    for got, wanted in zip(found, top_k(x, k, lengths, **options), strict=True):
        assert_same(library.get(got), wanted, f"{x.dtype}{x.shape}, {k=}, {options}")

"""Ragged rows by a loop over the rows, and comparisons of our results with that."""

import itertools

import numpy as np
import oracle
import pytest
from stack_support import StackCheck
from support import assert_same, without_zero_signs

import array_select as sel


def offsets_of(lengths, first=0, dtype="int64"):
    return (first + np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])).astype(dtype)


def rows_of(offsets):
    return [np.arange(begin, end) for begin, end in itertools.pairwise(offsets.tolist())]


def argsort(x, offsets, **options):
    order = np.arange(x.size)
    for row in rows_of(offsets):
        if row.size > 1:
            order[row] = row[oracle.argsort(x[row], **options)]
    return order


def top_k(x, rows, k, **options):
    """`rows` has the indices of each row's elements."""
    values, indices = np.zeros((len(rows), k), x.dtype), np.full((len(rows), k), -1)
    for number, row in enumerate(rows):
        if count := min(k, row.size):
            values[number, :count], found = oracle.top_k(x[row], count, **options)
            indices[number, :count] = row[found]
    return values, indices


def quantile(x, offsets, q, method, nodata=None, wide=np.float64):
    """None if some row has no result."""
    results = []
    for row in rows_of(offsets):
        valid = row[~oracle.is_nan(x[row]) & (nodata is None or oracle.plain(x[row]) != nodata)]
        if not valid.size and nodata is None and x.dtype.kind in "biu" and method in oracle.PICKING:
            return None
        results.append(oracle.quantile(x[valid], q, None, method, True, nodata, wide)[0])
    return np.stack(results, -1)


class RaggedCheck:
    """Compares calls on `array` with the loops above on `x`, its NumPy twin."""

    def __init__(self, library, x, offsets, array=None):
        self.library, self.x, self.offsets = library, x, offsets
        self.arrays = library.put(x) if array is None else array, library.put(offsets)
        self.context = f"{x.dtype}, {x.size} elements in {offsets.size - 1} rows"

    def _same(self, got, expected, what):
        assert_same(self.library.get(got), expected, f"{what} of {self.context}")

    def sorts(self, index_dtype="int64", **options):
        order = argsort(self.x, self.offsets, **options)
        self._same(sel.ragged.sort(*self.arrays, **options), self.x[order], "sort")
        got = sel.ragged.argsort(*self.arrays, index_dtype=index_dtype, **options)
        self._same(got, order.astype(index_dtype), "argsort")
        values, indices = sel.ragged.sort(*self.arrays, return_indices=True, **options)
        self._same(values, self.x[order], "values beside indices")
        self._same(indices, order, "indices beside values")

    def top_k(self, k, index_dtype="int64", **options):
        values, indices = top_k(self.x, rows_of(self.offsets), k, **options)
        got = sel.ragged.top_k(*self.arrays, k, index_dtype=index_dtype, **options)
        self._same(got.indices, indices.astype(index_dtype), f"indices of top {k}, {options}")
        self._same(got.values, values, f"top {k}, {options}")

    def quantile(self, q, method, nodata=None):
        wide = StackCheck(self.library, self.x[:0], 0).wide
        expected = quantile(self.x, self.offsets, q, method, nodata, wide)
        if expected is None:
            with pytest.raises(ValueError, match="an empty slice has no"):
                sel.ragged.quantile(*self.arrays, q, method=method)
            return
        got = self.library.get(sel.ragged.quantile(*self.arrays, q, method=method, nodata=nodata))
        plain = np.asarray if method in oracle.PICKING else without_zero_signs
        assert_same(plain(got), plain(expected), f"{method} {q} of {self.context}")

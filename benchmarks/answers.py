"""Checks a benchmarked answer against a sort by NumPy or, for tensors, by torch.

Indices are checked by what defines them: they lead to the right values, and of equal elements the
earlier comes first. That is much faster than a stable argsort.
"""

import functools
import importlib
from typing import Any

import numpy as np
from cases import Case
from patterns import RANGES


def _same(a: Any, b: Any) -> Any:
    return (a == b) | ((a != a) & (b != b))


def equal(a: Any, b: Any) -> bool:
    return bool(a.shape == b.shape and _same(a, b).all())


def _before(a: Any, b: Any) -> Any:
    return (a < b) | ((a == a) & (b != b))


class Reference:
    """The right answers for one input, along one axis."""

    def __init__(self, x: Any, axis: int) -> None:
        self.xp: Any = np if isinstance(x, np.ndarray) else importlib.import_module("torch")
        self.axis = axis
        rows = self.xp.moveaxis(x, axis, -1)
        self.rows = np.ascontiguousarray(rows) if self.xp is np else rows.contiguous()
        self.length = self.rows.shape[-1]

    def check(self, case: Case, result: Any) -> None:
        results = result if isinstance(result, tuple) else (result,)
        name = case.function.removeprefix("nan")
        name = "unique" if name.startswith("unique") else name
        name = "quantile" if name == "median" else name
        if not getattr(self, f"_{name}")(case, *(self.xp.asarray(r) for r in results)):
            raise AssertionError(f"wrong answer for {case.title}")

    def _sorted(self, rows: Any) -> Any:
        if self.xp is not np:
            return self.xp.sort(rows).values
        return np.sort(rows, kind="stable" if rows.itemsize == 1 else None)

    def _at(self, rows: Any, indices: Any) -> Any:
        # On a GPU, an index out of range would be the end of the process.
        if not ((indices >= 0) & (indices < self.length)).all():
            raise AssertionError("an index is out of range")
        return np.take_along_axis(rows, indices, -1) if self.xp is np else rows.gather(-1, indices)

    def _cast(self, x: Any, dtype: str) -> Any:
        return x.astype(dtype) if self.xp is np else x.to(getattr(self.xp, dtype))

    def _array(self, values: Any, dtype: str) -> Any:
        return self.xp.asarray(np.array(values, dtype), device=self.rows.device)

    def _commonest(self, case: Case, rows: Any) -> tuple[Any, Any]:
        """Of each row of a pattern with few values: the first that is commonest, and its count."""
        counts = self.xp.stack([(rows == value).sum(-1) for value in range(RANGES[case.pattern])])
        return counts.argmax(0), self.xp.amax(counts, 0)

    def _mode(self, case: Case, values: Any, counts: Any) -> bool:
        expected, most = self._commonest(case, self.rows)
        return equal(self._cast(values, "int64"), expected) and equal(counts, most)

    def _last(self, result: Any) -> Any:
        return self.xp.moveaxis(result, self.axis, -1)

    @functools.cached_property
    def ordered(self) -> Any:
        return self._sorted(self.rows)

    @functools.cached_property
    def places(self) -> Any:
        return self.xp.arange(self.length, device=self.rows.device)

    @functools.cached_property
    def valid(self) -> Any:
        """How many of each row are not NaN."""
        return (self.rows == self.rows).sum(-1)[..., None]

    def _earlier_equals(self, value: Any, index: Any) -> Any:
        return (_same(self.rows, value) & (self.places < index)).sum(-1)

    def _is_stable(self, values: Any, indices: Any) -> bool:
        ties = _same(values[..., 1:], values[..., :-1])
        earlier_first = (~ties | (indices[..., 1:] > indices[..., :-1])).all()
        return bool(earlier_first) and equal(self._at(self.rows, indices), values)

    def _sort(self, case: Case, values: Any, *indices: Any) -> bool:
        are_right = all(self._argsort(case, own) for own in indices)
        return are_right and equal(self._last(values), self.ordered)

    def _argsort(self, case: Case, indices: Any) -> bool:
        return self._is_stable(self.ordered, self._last(indices))

    def _quantile(self, case: Case, values: Any) -> bool:
        """Only these may differ, by rounding."""
        last = self._cast((self.valid - 1).clip(0), "float64")
        place = last * self._array(case.q, "float64")
        low, high = (
            self._cast(self._at(self.ordered, self._cast(rounded(place), "int64")), "float64")
            for rounded in (self.xp.floor, self.xp.ceil)
        )
        with np.errstate(invalid="ignore"):
            wanted = self.xp.where(self.xp.isinf(low), low, low + (high - low) * (place % 1))
            if not case.function.startswith("nan"):
                wanted = self.xp.where(self.valid < self.length, np.nan, wanted)
            found = self.xp.moveaxis(values, 0, -1) if "quantile" in case.function else values
            found = self._cast(found, "float64").reshape(wanted.shape)
            rounding = 2 * self.xp.finfo(values.dtype).eps * (abs(low) + abs(high))
            return bool((_same(found, wanted) | (abs(found - wanted) <= rounding)).all())

    def _kthvalue(self, case: Case, value: Any, index: Any) -> bool:
        value, index = value[..., None], index[..., None]
        rank = _before(self.rows, value).sum(-1) + self._earlier_equals(value, index)
        return bool((rank == case.k - 1).all()) and equal(self._at(self.rows, index), value)

    def _top_k(self, case: Case, values: Any, indices: Any) -> bool:
        values, indices = self._last(values), self._last(indices)
        down = self.valid - 1 - self.places[: case.k]  # and then the NaNs
        wanted = self._at(self.ordered, self.xp.where(down < 0, self.length - 1, down))
        least = wanted[..., -1:]
        chosen = _same(values, least)
        latest = self.xp.amax(self.xp.where(chosen, indices, -1), -1)[..., None]
        if not equal(self._earlier_equals(least, latest) + 1, chosen.sum(-1)):
            return False
        if case.ordered:
            return equal(values, wanted) and self._is_stable(values, indices)
        return (
            equal(self._sorted(values), self._sorted(wanted))
            and equal(self._at(self.rows, indices), values)
            and bool((indices[..., 1:] > indices[..., :-1]).all())
        )

    def _argmax(self, case: Case, index: Any) -> bool:
        return equal(index, self.xp.asarray(self.xp.argmax(self.rows, -1)))

    def _partition(self, case: Case, values: Any) -> bool:
        """Each element lies between the pivots on either side of its place."""
        values, kth = self._last(values), self._array(case.kth, "int64")
        pivots = self.ordered[..., kth]
        gap = self.xp.searchsorted(kth, self.places)
        below, above = pivots[..., (gap - 1).clip(0)], pivots[..., gap.clip(0, len(kth) - 1)]
        astray = (_before(values, below) & (gap > 0)) | (_before(above, values) & (gap < len(kth)))
        return (
            not astray.any()
            and equal(values[..., kth], pivots)
            and equal(self._sorted(values), self.ordered)
        )

    def _argpartition(self, case: Case, indices: Any) -> bool:
        indices = self._last(indices)
        values = self.xp.moveaxis(self._at(self.rows, indices), -1, self.axis)
        return bool((self._sorted(indices) == self.places).all()) and self._partition(case, values)

    def _searchsorted(self, case: Case, found: Any) -> bool:
        """The rows are sorted, and are their own needles."""
        first = (found == 0) | (self._at(self.rows, (found - 1).clip(0)) < self.rows)
        return bool(first.all()) and equal(self._at(self.rows, found), self.rows)

    def _isin(self, case: Case, found: Any) -> bool:
        members = self._sorted(self.rows[: case.k])
        nearest = members[self.xp.searchsorted(members, self.rows).clip(0, case.k - 1)]
        return equal(found, nearest == self.rows)

    def _take_along_axis(self, case: Case, taken: Any) -> bool:
        return equal(taken, self._at(self.rows, self.rows))

    def _unique(self, case: Case, values: Any, more: Any = None) -> bool:
        changes = self.ordered[1:] != self.ordered[:-1]
        starts = self.xp.concatenate([self.places[:1], self.places[1:][changes]])
        if not equal(values, self.ordered[starts]):
            return False
        if case.function == "unique_counts":
            ends = self.xp.concatenate([starts[1:], self.places[-1:] + 1])
            return equal(more, ends - starts)
        if case.function == "unique_inverse":
            in_range = bool(((more >= 0) & (more < len(values))).all())
            return in_range and equal(values[more], self.rows)
        return True

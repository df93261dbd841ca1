"""As answers.py, for masks, weights, groups, ranks and the robust statistics."""

from typing import Any

import numpy as np
from answers import Reference, equal
from cases import Case


class StackReference(Reference):
    def __init__(self, x: Any, axis: int) -> None:
        super().__init__(x, axis)
        self.x = x

    def _beside(self, case: Case) -> Any:
        return self._last(case.second(self.x))

    def _median(self, rows: Any) -> Any:
        """Of what is not NaN, with the axis kept."""
        ordered, valid = self._sorted(rows), (rows == rows).sum(-1)[..., None]
        return (self._at(ordered, (valid - 1).clip(0) // 2) + self._at(ordered, valid // 2)) / 2

    def _quantile(self, case: Case, values: Any) -> bool:
        if not case.beside:
            return super()._quantile(case, values)
        if case.beside == "weights":
            return self._halves_the_weight(
                self._cast(self._beside(case), "float64"), values[..., None]
            )
        kept = self._beside(case) == (case.beside == "where")
        rows = self.xp.where(kept, self._cast(self.rows, "float32"), np.nan)
        return equal(self._cast(values, "float32"), self._median(rows)[..., 0])

    def _halves_the_weight(self, weights: Any, median: Any) -> bool:
        """These weights have 24 bits, so their sums are exact."""
        half = weights.sum(-1) / 2
        sides = [(weights * side).sum(-1) for side in (self.rows < median, self.rows > median)]
        return bool(((sides[0] <= half) & (sides[1] <= half)).all())

    def _median_abs_deviation(self, case: Case, values: Any) -> bool:
        return equal(values, self._median(abs(self.rows - self._median(self.rows)))[..., 0])

    def _sigma_clipped_stats(self, case: Case, *stats: Any) -> bool:
        """Where an element all but lies on a bound, rounding may keep it or not."""
        xp, rows = self.xp, self._cast(self.rows, "float64")

        def measured(left: Any) -> tuple[Any, Any, Any, Any]:
            count = (left == left).sum(-1)[..., None]
            mean = xp.nansum(left, -1)[..., None] / count
            std = xp.sqrt(xp.nansum((left - mean) ** 2, -1)[..., None] / count)
            return mean, self._median(left), std, count

        left, is_close = rows, False
        for _ in range(5):
            _, median, std, _ = measured(left)
            beyond = abs(rows - median) / std - 3
            is_close = is_close | (abs(beyond) < 1e-5).any(-1)
            left = xp.where(beyond <= 0, left, np.nan)
        wanted = *measured(xp.where(beyond <= 0, rows, np.nan)), median - 3 * std, median + 3 * std
        scale = (abs(median) + std)[..., 0]
        return all(
            bool((is_close | (abs(found - own[..., 0]) <= 1e-5 * scale)).all())
            for found, own in zip(stats, wanted, strict=True)
        )

    def _group_median(self, case: Case, values: Any) -> bool:
        labels, order = self._beside(case), self.xp.argsort(self.rows)
        ordered = self.rows[order[self.xp.argsort(labels[order], stable=True)]]
        counts = self.xp.bincount(labels)
        starts = self.xp.cumsum(counts, 0) - counts
        return equal(
            values, (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
        )

    def _rankdata(self, case: Case, ranks: Any) -> bool:
        """A rank leads to its element's value, and to the middle of the run of that value."""
        ranks, xp = self._last(ranks), self.xp
        if self.rows.ndim == 1:
            ends = [
                xp.searchsorted(self.ordered, self.rows, side=side) for side in ("left", "right")
            ]
            return equal(2 * ranks, self._cast(ends[0] + ends[1] + 1, "float64"))
        doubled = xp.ones_like(ranks)
        for place in range(self.length):
            other = self.rows[..., place : place + 1]
            doubled += other < self.rows
            doubled += other <= self.rows
        return equal(2 * ranks, doubled)

    def _lexsort(self, case: Case, order: Any) -> bool:
        leading, other = self._at(self._beside(case), order), self._at(self.rows, order)
        rises = order[1:] > order[:-1]
        for key in (other, leading):
            rises = (key[1:] > key[:-1]) | ((key[1:] == key[:-1]) & rises)
        return bool(rises.all())

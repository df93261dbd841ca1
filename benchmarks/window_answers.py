"""As answers.py, for moving windows. Sorting them all would take hours, so it sorts a sample."""

from functools import partial
from typing import Any

import numpy as np
from answers import Reference, equal
from cases import Case

SORTED = 2**23  # elements, in all the windows of a sample


class WindowReference(Reference):
    def _sample(self, values: Any, area: int) -> tuple[Any, Any, Any]:
        """Rows, places in them, and the results there. The first and the last are among them."""
        flat = values.reshape(-1)
        some = np.linspace(0, len(flat) - 1, min(SORTED // area, len(flat))).round().tolist()
        places = self._array(some, "int64")
        return places // self.length, places % self.length, flat[places]

    def _rolling_median(self, case: Case, values: Any, q: float = 0.5) -> bool:
        """For no NaN."""
        rows, ends, found = self._sample(self._last(values), case.window)
        places = ends[:, None] - self._array(list(range(case.window)), "int64")
        windows = self._sorted(self.rows.reshape(-1, self.length)[rows[:, None], places.clip(0)])
        rank, share = divmod(q * (case.window - 1), 1)
        low, high = windows[:, int(rank)], windows[:, int(rank) + (share > 0)]
        is_near = abs(found - low - (high - low) * share) <= 1e-6 * share * (abs(low) + abs(high))
        return bool(self.xp.where(ends >= case.window - 1, is_near, found != found).all())

    def _rolling_quantile(self, case: Case, values: Any) -> bool:
        return all(map(partial(self._rolling_median, case), values, case.q))

    def _windows(self, case: Case, values: Any) -> tuple[Any, Any]:
        """The sorted windows of a sample of a filter's results, and those results."""
        footprint = case.footprint
        rows, columns, found = self._sample(values, int(footprint.sum()))
        rest, places, stride = (rows * self.length + columns)[:, None], 0, 1
        along = zip(case.shape, footprint.shape, footprint.nonzero(), strict=True)
        for length, size, cells in reversed(list(along)):
            turn = (rest % length + self._array(cells - size // 2, "int64")) % (2 * length)
            places = places + stride * self.xp.minimum(turn, 2 * length - 1 - turn)
            rest, stride = rest // length, stride * length
        return self._sorted(self.rows.reshape(-1)[places]), found

    def _percentile_filter(self, case: Case, values: Any) -> bool:
        windows, found = self._windows(case, values)
        ranks = (windows == windows).sum(-1) * case.percentile // 100
        return equal(found, windows[self._array(list(range(len(found))), "int64"), ranks])

    _median_filter = _percentile_filter

    def _mode_filter(self, case: Case, values: Any) -> bool:
        windows, found = self._windows(case, values)
        return equal(self._cast(found, "int64"), self._commonest(case, windows)[0])

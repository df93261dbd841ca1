"""As answers.py, for moving windows. Sorting them all would take hours, so it sorts a sample."""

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

    def _rolling_median(self, case: Case, values: Any) -> bool:
        """For an odd window, and no NaN."""
        rows, ends, found = self._sample(self._last(values), case.window)
        places = ends[:, None] - self._array(list(range(case.window)), "int64")
        windows = self.rows.reshape(-1, self.length)[rows[:, None], places.clip(0)]
        medians = self._sorted(windows)[:, case.window // 2]
        return equal(found, self.xp.where(ends >= case.window - 1, medians, np.nan))

    def _median_filter(self, case: Case, values: Any) -> bool:
        y, x, found = self._sample(values, case.window**2)
        offsets = self._array(list(range(case.window)), "int64") - case.window // 2

        def reflected(middles: Any, length: int) -> Any:
            places = (middles[:, None] + offsets) % (2 * length)
            return self.xp.minimum(places, 2 * length - 1 - places)

        ys, xs = reflected(y, len(self.rows)), reflected(x, self.length)
        windows = self.rows[ys[:, :, None], xs[:, None, :]].reshape(len(found), -1)
        middles = (windows == windows).sum(-1)[:, None] // 2
        return equal(
            found,
            self._sorted(windows)[self._array(list(range(len(found))), "int64"), middles[:, 0]],
        )

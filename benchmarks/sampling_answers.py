"""As answers.py, for keep_top and for top_k with lengths."""

from dataclasses import replace
from typing import Any

import numpy as np
from answers import Reference, equal
from cases import Case

TOLERANCE = 1e-6  # of the probability that stays, against a softmax in float64


class SamplingReference(Reference):
    def _keep_top(self, case: Case, values: Any) -> bool:
        """For finite logits."""
        xp, values = self.xp, self._last(values)
        stays = values > -np.inf
        counts = stays.sum(-1)[..., None]
        descending = -self._sorted(-self.rows)
        last = self._at(descending, counts - 1)
        above, ties = self.rows > last, self.rows == last
        earliest = ties & (ties.cumsum(-1) <= counts - above.sum(-1)[..., None])
        if not equal(values, xp.where(above | earliest, self.rows, -np.inf)):
            return False
        if not case.p:
            return bool((counts == case.k).all())
        logits = self._cast(descending[..., : case.k or None], "float64")
        masses = xp.exp(logits - logits[..., :1])
        before = (masses.cumsum(-1) - masses) / masses.sum(-1)[..., None]
        fewest, most = ((before < case.p + slack).sum(-1) for slack in (-TOLERANCE, TOLERANCE))
        return bool(((fewest <= counts[..., 0]) & (counts[..., 0] <= most)).all())

    def _top_k(self, case: Case, *results: Any) -> bool:  # type: ignore[override]
        """For lengths of at least k."""
        competes = self.places < case.second(self.rows)[..., None]
        padded = Reference(self.xp.where(competes, self.rows, -np.inf), -1)
        return padded._top_k(replace(case, beside=""), *results)

"""The right answers for keep_top, on a 2-d array of floats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .reference import Answer


def clear_cut(x: NDArray[Any], counts: NDArray[Any], axis: int) -> tuple[NDArray[Any], Answer]:
    """A p for each row that is far from any rounding, and what stays with it and these counts.

    That p lies halfway through the probability of an element, a third of the way down the order.
    """
    rows = np.moveaxis(x, axis, 1)
    shares, kept = np.ones(len(rows), np.float32), np.full_like(rows, -np.inf)
    for number, (row, count) in enumerate(zip(rows, counts, strict=True)):
        order = np.argsort(-row, kind="stable")[:count]
        masses, last = np.nan_to_num(np.exp(row[order].astype(np.float64))), count // 3
        if masses[last]:
            shares[number] = (masses[:last].sum() + masses[last] / 2) / masses.sum()
        stays = order[: max(min(last + 1, np.count_nonzero(masses)), 1)]
        kept[number, stays] = row[stays]
    return shares, Answer(np.moveaxis(kept, 1, axis))

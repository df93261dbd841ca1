"""The right answers for masks, weights, groups and the robust statistics, a slice at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .reference import Answer

Statistic = Callable[[NDArray[Any]], Any]


def of_repeated(statistic: Statistic, x: NDArray[Any], repeats: NDArray[Any], axis: int) -> Answer:
    """Of each slice of a 2-d array, with every valid element repeated so often."""
    rows, counts = (np.moveaxis(np.broadcast_to(a, x.shape), axis, 1) for a in (x, repeats))
    values, scales = np.full(len(rows), np.nan), np.zeros(len(rows))
    for number, (row, own) in enumerate(zip(rows.astype(np.float64), counts, strict=True)):
        if (valid := np.repeat(row, own * ~np.isnan(row))).size:
            values[number], scales[number] = statistic(valid), 4 * np.abs(valid).max()
    return Answer(values, scales)


def group_medians(x: NDArray[Any], labels: NDArray[Any], groups: int, axis: int) -> Answer:
    """`labels` has the rank of `x`."""
    each = [of_repeated(np.median, x, labels == group, axis) for group in range(groups)]
    values, scales = (np.stack(part, axis) for part in zip(*each, strict=True))
    return Answer(values, scales)


def deviation(valid: NDArray[Any]) -> Any:
    return np.median(np.abs(valid - np.median(valid)))


def mean_clipped_once(sigma: float, valid: NDArray[Any]) -> Any:
    kept = valid[np.abs(valid - np.median(valid)) <= sigma * valid.std()]
    return kept.mean() if kept.size else np.nan

"""The right answers, from NumPy's stable sort, and what is wrong with another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Answer(NamedTuple):
    """An array that must come back bit for bit, unless it has a scale."""

    values: NDArray[Any]
    scale: NDArray[Any] | None = None  # of the two elements that each value lies between

    def mismatch(self, got: NDArray[Any]) -> str | None:
        values = self.values
        if got.shape != values.shape or (self.scale is None and got.dtype != values.dtype):
            return f"gave {got.dtype}{got.shape}, not {values.dtype}{values.shape}"
        if self.scale is None:
            bits = f"u{got.itemsize}"
            wrong = got.view(bits) != values.view(bits)
        else:
            rounding = np.finfo(got.dtype).eps if got.dtype.kind == "f" else 0
            close = abs(got - values) <= 4 * rounding * self.scale
            wrong = ~(close | (np.isnan(got) & np.isnan(values)))
        if not wrong.any():
            return None
        at = wrong.argmax()
        return f"element {at} is {got.flat[at]}, not {values.flat[at]} (wrong: {wrong.sum()})"


class Reference:
    """For one array along one axis. None is the flattened array."""

    def __init__(self, x: NDArray[Any], axis: int | None) -> None:
        self._axis = axis or 0
        x = x.reshape(-1) if axis is None else x
        self.order = np.argsort(x, self._axis, kind="stable")
        self.sorted = np.take_along_axis(x, self.order, self._axis)

    def at(self, ranks: int | range) -> tuple[Answer, Answer]:
        """The values and the indices."""
        values, indices = (np.take(a, ranks, self._axis) for a in (self.sorted, self.order))
        return Answer(np.asarray(values)), Answer(np.asarray(indices))

    def higher_median(self) -> Answer:
        """Of what is not NaN."""
        valid = np.count_nonzero(~np.isnan(self.sorted), self._axis, keepdims=True)
        return Answer(np.take_along_axis(self.sorted, valid // 2, self._axis).squeeze(self._axis))

    def mode(self) -> tuple[Answer, Answer]:
        """The values and their counts. A NaN is a run of its own, so it wins only where all are."""
        rows = np.moveaxis(self.sorted, self._axis, -1)
        places, starts = np.arange(rows.shape[-1]), rows != np.roll(rows, 1, -1)
        lengths = places + 1 - np.maximum.accumulate(np.where(starts, places, 0), -1)
        values = np.take_along_axis(rows, lengths.argmax(-1)[..., None], -1)[..., 0]
        return Answer(values + 0), Answer(np.where(np.isnan(values), 0, lengths.max(-1)))

    def nanquantile(self, q: float | Sequence[float]) -> Answer:
        """By the method "linear"."""
        rows = np.moveaxis(self.sorted, self._axis, 0).astype(np.float64)
        last = np.maximum(np.count_nonzero(~np.isnan(rows), axis=0) - 1, 0)
        places = np.multiply.outer(np.atleast_1d(q), last)
        low, high = (
            np.take_along_axis(rows, whole(places).astype(np.intp), 0)
            for whole in (np.floor, np.ceil)
        )
        shape = np.shape(q) + rows.shape[1:]
        values = low + (high - low) * (places % 1)
        return Answer(values.reshape(shape), (abs(low) + abs(high)).reshape(shape))

"""The scale of a slice's weights, found from its pieces. The native code turns them into masses."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._devices import runtime


class Heaviest(NamedTuple):
    """The largest weight of some pieces of a slice."""

    weight: float  # an int for integers
    is_float: bool

    @classmethod
    def of(cls, function: str, weights: NDArray[Any]) -> "Heaviest":
        is_float = weights.dtype.kind not in "biu"
        numbers = weights.astype(np.float64) if is_float else weights
        bad = numbers[~((numbers >= 0) & (numbers < math.inf))]
        if bad.size:
            raise ValueError(
                f"{function}: weights must be finite and not negative, but has {bad[0]:g}"
            )
        return cls(numbers.max(initial=0).item(), is_float)

    @classmethod
    def merged(cls, parts: Sequence["Heaviest"]) -> "Heaviest":
        return cls(max(part.weight for part in parts), any(part.is_float for part in parts))

    def scale(self, length: int) -> "Scale":
        """The first one, for a slice of so many elements."""
        scale = Scale(self.is_float, length, 0)
        return scale._replace(shift=scale.codec.shift_for(scale.bits(np.array([self.weight]))[0]))


class Scale(NamedTuple):
    """src_cpp/algorithms/statistics/weights.hpp says what a shift is."""

    of_floats: bool
    length: int
    shift: int

    @property
    def codec(self) -> Any:
        return runtime.host().WeightCodec(self.of_floats, self.length)

    def bits(self, weights: NDArray[Any]) -> NDArray[np.uint64]:
        return weights.astype(np.float64 if self.of_floats else np.uint64).view(np.uint64)

    def refined(self, total: int) -> "Scale":
        """Given the total of the slice's masses. It is the same scale if that is fine enough."""
        return self._replace(shift=self.codec.refined(self.shift, total))

    def masses(self, weights: NDArray[Any]) -> NDArray[np.int64]:
        return np.reshape(self.codec.masses(self.bits(weights), self.shift), weights.shape)


def most_refinements(length: int) -> int:
    """How often `refined` can change the scale of a slice of so many elements.

    Masses that were rounded up can make the total too large by `length`. That is the worst case.
    """
    total, count = 2 ** (62 - length.bit_length()), 0  # at least that of the largest weight
    while total < 2**53:
        total <<= 60 - min(total + length, 2**53 - 1).bit_length()
        count += 1
    return count

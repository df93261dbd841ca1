"""Weights as integer masses, exactly as src_cpp/algorithms/statistics/weights.hpp makes them of a whole slice."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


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
        bits = 63 - length.bit_length()
        if self.is_float:
            return Scale(min(bits, 61) - math.frexp(self.weight)[1], True)
        return Scale(min(bits - int(self.weight).bit_length(), 0), False)


class Scale(NamedTuple):
    """A mass is its weight times 2**power, rounded."""

    power: int
    of_floats: bool

    def refined(self, total: int) -> "Scale":
        """Given the total of the slice's masses. It is the same scale if that is fine enough."""
        if not 0 < total < 2**53:
            return self
        power = self.power + 60 - total.bit_length()
        return self._replace(power=power if self.of_floats else min(power, 0))

    def masses(self, weights: NDArray[Any]) -> NDArray[np.int64]:
        if self.of_floats:
            doubled = np.ldexp(weights.astype(np.float64), self.power + 1)
        elif self.power == 0:
            return weights.astype(np.int64)
        else:
            doubled = weights.astype(np.uint64) >> (-self.power - 1)
        rounded = (doubled.astype(np.uint64) + 1) >> 1
        masses: NDArray[np.int64] = np.maximum(rounded.astype(np.int64), weights != 0)
        return masses


def most_refinements(length: int) -> int:
    """How often `refined` can change the scale of a slice of so many elements.

    Masses that were rounded up can make the total too large by `length`. That is the worst case.
    """
    total, count = 2 ** (62 - length.bit_length()), 0  # at least that of the largest weight
    while total < 2**53:
        total <<= 60 - min(total + length, 2**53 - 1).bit_length()
        count += 1
    return count

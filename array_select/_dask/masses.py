"""Weights as integer masses, exactly as src_cpp/core/weights.hpp makes them of a whole slice."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_GREATEST = 2**63 - 1


class Scale(NamedTuple):
    """What the masses depend on. The pieces of a slice each have one, and those merge."""

    largest: float  # an int for integers. It is infinite if a weight is negative or not finite
    of_floats: bool

    @classmethod
    def of(cls, weights: NDArray[Any]) -> "Scale":
        of_floats = weights.dtype.kind not in "biu"
        numbers = weights.astype(np.float64) if of_floats else weights
        is_good = (numbers >= 0).all()
        return cls(numbers.max(initial=0).item() if is_good else math.inf, of_floats)

    @classmethod
    def merged(cls, scales: Sequence["Scale"]) -> "Scale":
        return cls(max(s.largest for s in scales), any(s.of_floats for s in scales))

    def masses(self, weights: NDArray[Any], length: int) -> NDArray[np.int64]:
        """For weights that this scale has seen, in a slice of so many elements."""
        if self.largest == math.inf:
            return np.zeros(weights.shape, np.int64)
        if self.of_floats:
            bits = max(53 - length.bit_length(), 25)
            doubled = np.ldexp(weights.astype(np.float64), bits + 1 - math.frexp(self.largest)[1])
        else:
            excess = min(int(self.largest), _GREATEST).bit_length() - (63 - length.bit_length())
            if excess <= 0:
                return weights.astype(np.int64)
            doubled = np.minimum(weights.astype(np.uint64), _GREATEST) >> (excess - 1)
        rounded = (doubled.astype(np.uint64) + 1) >> 1
        masses: NDArray[np.int64] = np.maximum(rounded.astype(np.int64), weights != 0)
        return masses

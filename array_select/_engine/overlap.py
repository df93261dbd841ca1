"""Whether arrays share memory. The answers are exact, unless one takes too long; then it is yes."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._libraries.base import Description


class Footprint:
    """The bytes that an array covers, wherever its first element lies."""

    def __init__(self, description: Description) -> None:
        self._description = description
        shape, strides = description.shape, description.byte_strides
        reaches = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
        self._is_empty = 0 in shape
        self._begin = sum(reach for reach in reaches if reach < 0)
        self._end = sum(reach for reach in reaches if reach > 0) + description.dtype.size

    @property
    def extent(self) -> tuple[int, int]:
        """Where its bytes begin and end, from its first element."""
        return self._begin, self._end

    def overlaps(self, address: int, other: "Footprint", other_address: int) -> bool:
        if self._is_empty or other._is_empty:
            return False
        distance = other_address - address
        if distance + other._begin >= self._end or distance + other._end <= self._begin:
            return False
        return _share_memory(self._array_at(address), other._array_at(other_address))

    def lies_as(self, other: "Footprint") -> bool:
        """For two of one shape: whether each element has the same offset in both."""
        own, theirs = self._description, other._description
        steps = zip(own.shape, own.byte_strides, theirs.byte_strides, strict=True)
        return all(size == 1 or step == their_step for size, step, their_step in steps)

    def overlaps_itself(self, address: int) -> bool:
        """Two indices that meet differ first along some axis, so each axis is tried in turn."""
        if self._is_empty:
            return False
        rest = self._array_at(address)
        while rest.ndim:
            if _share_memory(rest[:1], rest[1:]):
                return True
            rest = rest[0, ...]
        return False

    def _array_at(self, address: int) -> NDArray[Any]:
        """A NumPy array over the same addresses. Its elements must not be touched."""
        interface = {
            "version": 3,
            "data": (address, True),
            "typestr": f"|V{self._description.dtype.size}",
            "shape": self._description.shape,
            "strides": self._description.byte_strides,
        }
        return np.asarray(SimpleNamespace(__array_interface__=interface))


def _share_memory(a: NDArray[Any], b: NDArray[Any]) -> bool:
    try:
        return np.shares_memory(a, b, max_work=100_000)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True

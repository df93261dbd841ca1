"""Memory as the kernels see it, whichever library owns it."""

import functools
import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._dtypes import DType

Shape = tuple[int, ...]


@functools.lru_cache(maxsize=1024)
def dense_strides(shape: Shape) -> Shape:
    strides, step = [], 1
    for size in reversed(shape):
        strides.append(step)
        step *= size
    return tuple(strides[::-1])


class View:
    """Strides count elements. `owner` is the library's array, and keeps the memory alive.

    If the kernels cannot address the user's array, the view is of a copy, and `original` is that
    array.
    """

    __slots__ = ("address", "dtype", "original", "owner", "shape", "size", "strides", "writable")

    def __init__(
        self,
        address: int,
        shape: Shape,
        strides: Shape,
        dtype: DType,
        owner: Any,
        writable: bool = True,
    ) -> None:
        self.address = address
        self.shape = shape
        self.strides = strides
        self.dtype = dtype
        self.owner = owner
        self.writable = writable
        self.size = math.prod(shape)
        self.original: Any = None

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.size

    @property
    def axes(self) -> Shape:
        return tuple(range(len(self.shape)))

    def is_dense(self) -> bool:
        """Whether it is C-contiguous."""
        return self.size == 0 or all(
            size == 1 or stride == dense
            for size, stride, dense in zip(
                self.shape, self.strides, dense_strides(self.shape), strict=True
            )
        )

    def reshaped(self, shape: Shape) -> "View":
        """For a dense view."""
        if shape == self.shape:
            return self
        return View(self.address, shape, dense_strides(shape), self.dtype, self.owner)

    def permuted(self, order: Sequence[int]) -> "View":
        shape, strides = tuple(self.shape[a] for a in order), tuple(self.strides[a] for a in order)
        return View(self.address, shape, strides, self.dtype, self.owner)

    def sliced(self, axis: int, start: int, count: int) -> "View":
        address = self.address + start * self.strides[axis] * self.dtype.size
        shape = (*self.shape[:axis], count, *self.shape[axis + 1 :])
        return View(address, shape, self.strides, self.dtype, self.owner)

    def with_last_axis(self) -> "View":
        return View(self.address, (*self.shape, 1), (*self.strides, 1), self.dtype, self.owner)

    def overlaps(self, other: "View") -> bool:
        """Exact, unless deciding takes too long; then true."""
        try:
            return np.shares_memory(self._footprint(), other._footprint(), max_work=100_000)  # type: ignore[arg-type]
        except np.exceptions.TooHardError:
            return True

    def overlaps_itself(self) -> bool:
        """Two indices that meet differ first along some axis, so each axis is tried in turn."""
        rest = self._footprint()
        while rest.ndim and rest.size:
            try:
                if np.shares_memory(rest[:1], rest[1:], max_work=100_000):  # type: ignore[arg-type]
                    return True
            except np.exceptions.TooHardError:
                return True
            rest = rest[0, ...]
        return False

    def _footprint(self) -> NDArray[Any]:
        """A NumPy array over the same addresses. Its elements must not be touched."""
        if isinstance(self.original, np.ndarray):
            return self.original
        if self.size == 0:
            return np.empty(0)
        interface = {
            "version": 3,
            "data": (self.address, True),
            "typestr": f"|V{self.dtype.size}",
            "shape": self.shape,
            "strides": tuple(stride * self.dtype.size for stride in self.strides),
        }
        return np.asarray(SimpleNamespace(__array_interface__=interface))

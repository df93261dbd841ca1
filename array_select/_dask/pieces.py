"""The part of a slice that lies in one block, and questions about its elements."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dtypes import DType, numpy_dtype
from .._engine import calls
from .._libraries.contents import Flags
from .._ops import arguments
from .._ops.kthvalue import KthValue
from .._ops.statistic import Statistic
from .._shapes import Shape
from .slices import flat_indices


@dataclasses.dataclass(frozen=True)
class Piece:
    data: NDArray[Any]  # in the machine's byte order
    dtype: DType
    mask: Flags | None
    offsets: Shape
    whole: Shape  # the slice's shape

    @classmethod
    def all_of(
        cls, function: str, block: NDArray[Any], offsets: Shape, whole: Shape
    ) -> Iterator["Piece"]:
        data = np.ma.getdata(block, subok=False)
        dtype = calls.shaped(function, "x", data).dtype
        arguments.check_real(function, dtype)
        if dtype.kind == "b":
            data = data.view(np.uint8) != 0
        data = data.astype(numpy_dtype(dtype), copy=False)
        mask = np.ma.getmaskarray(block) if isinstance(block, np.ma.MaskedArray) else None
        for index in np.ndindex(block.shape[: -len(whole)]):
            yield cls(data[index], dtype, None if mask is None else mask[index], offsets, whole)

    def missing(self, operation: Statistic | KthValue) -> Flags:
        """Where it has a NaN, a NaT or the operation's `nodata` that is not masked."""
        flags = np.zeros(self.data.shape, bool)
        if self.dtype.has_nans:
            with np.errstate(invalid="ignore"):
                np.not_equal(self.data, self.data, out=flags)
        bits = None
        if isinstance(operation, Statistic):
            with contextlib.suppress(ValueError):  # it may fit only the dtype of other blocks
                bits = operation.nodata_bits(self.dtype)
        if bits is not None:
            value = np.array(bits, f"u{self.dtype.size}").view(self.data.dtype)
            flags |= equal(self.data, value)
        return flags if self.mask is None else flags & ~self.mask

    def without(self, missing: Flags) -> NDArray[Any]:
        """The elements that are neither missing nor masked."""
        skipped = missing if self.mask is None else missing | self.mask
        return self.data[~skipped] if skipped.any() else self.data

    def indices(self, local: Any) -> Any:
        """From flat indices in the piece to those in the slice."""
        return flat_indices(local, self.data.shape, self.offsets, self.whole)

    def elements(self, indices: NDArray[Any]) -> dict[int, Any]:
        """Those that it has, of the slice's elements at these flat indices."""
        places = np.stack(np.unravel_index(indices, self.whole), -1) - self.offsets
        has = ((places >= 0) & (places < self.data.shape)).all(-1)
        return dict(zip(indices[has].tolist(), self.data[*places[has].T], strict=True))


# These look at bits, since a processor may be set to compare tiny floats as zeros.


def is_float(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "fV"  # bfloat16 has the second


def _bits(array: NDArray[Any]) -> NDArray[Any]:
    return array.view(f"u{array.itemsize}")


def are_float_zeros(array: NDArray[Any]) -> Any:
    return are_negative_zeros(array) | (_bits(array) == 0) & is_float(array)


def are_negative_zeros(array: NDArray[Any]) -> Any:
    return (_bits(array) == 1 << 8 * array.itemsize - 1) & is_float(array)


def equal(array: NDArray[Any], value: NDArray[Any]) -> Any:
    """`value` is one number of the same dtype."""
    return are_float_zeros(array) if are_float_zeros(value) else _bits(array) == _bits(value)

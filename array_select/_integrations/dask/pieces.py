"""The part of a slice that lies in one block, and questions about its elements."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._dtypes import DType, numpy_dtype
from ..._engine import calls
from ..._libraries import to_host
from ..._libraries.contents import Flags
from ..._ops import arguments
from ..._ops.kthvalue import KthValue
from ..._ops.statistic import Statistic
from ..._shapes import Shape
from .blocks import Bundle
from .masses import Heaviest, Scale
from .slices import flat_indices


@dataclasses.dataclass(frozen=True)
class Piece:
    data: NDArray[Any]  # in the machine's byte order
    dtype: DType
    mask: Flags | None  # the elements that are dropped: masked, or by `where`, or without mass
    offsets: Shape
    whole: Shape  # the slice's shape
    is_masked: bool = False  # the block itself
    weights: NDArray[Any] | None = None  # after `weighed`, their masses

    @classmethod
    def all_of(
        cls, operation: Statistic | KthValue, bundle: Bundle, offsets: Shape, whole: Shape
    ) -> Iterator["Piece"]:
        function, block = operation.function, bundle.x
        data = np.ma.getdata(block, subok=False)
        dtype = calls.shaped(function, "x", data).dtype
        arguments.check_real(function, dtype)
        if dtype.kind == "b":
            data = data.view(np.uint8) != 0
        data = data.astype(numpy_dtype(dtype), copy=False)
        is_masked = isinstance(block, np.ma.MaskedArray)
        mask = np.ma.getmaskarray(block) if is_masked else None

        beside = {}
        if isinstance(operation, Statistic):
            for name, array in zip(operation.beside, bundle.beside, strict=True):
                beside[name] = np.broadcast_to(to_host(function, name, array), data.shape)
        if "where" in beside:
            mask = ~beside["where"] if mask is None else mask | ~beside["where"]
        weights = beside.get("weights")
        for index in np.ndindex(block.shape[: -len(whole)]):
            own_mask, own_weights = (None if a is None else a[index] for a in (mask, weights))
            yield cls(data[index], dtype, own_mask, offsets, whole, is_masked, own_weights)

    def _counted(self, statistic: Statistic) -> Flags:
        """The elements whose weights are looked at."""
        skipped = self.missing(statistic) & statistic.skip_nans
        return np.asarray(~skipped if self.mask is None else ~(skipped | self.mask))

    def heaviest(self, statistic: Statistic) -> Heaviest:
        assert self.weights is not None
        return Heaviest.of(statistic.function, self.weights[self._counted(statistic)])

    def weighed(self, statistic: Statistic, scale: Scale) -> "Piece":
        assert self.weights is not None
        weights = np.where(self._counted(statistic), self.weights, np.zeros((), self.weights.dtype))
        masses = scale.masses(weights)
        return dataclasses.replace(self, mask=masses == 0, weights=masses)

    def missing(self, operation: Statistic | KthValue) -> Flags:
        """Where it has a NaN, a NaT or the operation's `nodata` that is not dropped."""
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

    def without(self, missing: Flags) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """The elements that are neither missing nor dropped, and their masses."""
        skipped = missing if self.mask is None else missing | self.mask
        if self.weights is not None:
            return self.data[~skipped], self.weights[~skipped]
        return self.data[~skipped] if skipped.any() else self.data, None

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

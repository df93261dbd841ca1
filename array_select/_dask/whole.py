"""The eager call on blocks of whole slices. Slices that are split are rechunked first."""

import ctypes
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from dask._task_spec import TaskRef
from dask.array import chunk
from dask.array.dispatch import concatenate_lookup
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from .. import _masked
from .._ops.lexsort import LexSort
from .._ops.rank import Rank
from .._ops.top_k import TopK
from .._results import Array
from .._shapes import Shape
from . import blocks
from .slices import Layer, Reduction, Slices


def reduce(slices: Slices) -> list[Array]:
    if slices.are_split:
        parts = slices.x.map_blocks(_Part.of, slices.function, meta=slices.x._meta)
        slices.x = parts.rechunk({a: -1 if a in slices.axes else "auto" for a in range(parts.ndim)})
    slices.bundle()
    name, layer = slices.name(), Layer()
    for index in slices.batch_blocks():
        block = TaskRef((slices.x.name, *index, *(0 for _ in slices.axes)))
        layer.add((name, *index), _reduce_block, slices.operation, slices.shape, block)
    return slices.arrays(HighLevelGraph.from_collections(name, layer, [slices.x]), name)


def _reduce_block(operation: Reduction, shape: Shape, block: Any) -> tuple[Any, ...]:
    block, beside = blocks.Bundle.of(block)
    block = block.array if isinstance(block, _Part) else blocks.read(operation.function, block)
    if block.size == 0:  # an empty array is not rechunked, so this may be one of several blocks
        block = block.reshape(block.shape[: -len(shape)] + shape)
        beside = tuple([np.zeros(block.shape if a.size == 0 else a.shape, a.dtype) for a in beside])
    axis: Any = -1 if len(shape) == 1 else tuple(range(-len(shape), 0))
    axis = None if block.ndim == len(shape) else axis
    operation = dataclasses.replace(operation, axis=axis)
    # A scalar would lose its mask, or else its dtype.
    if not isinstance(operation, TopK | Rank | LexSort):
        operation = dataclasses.replace(operation, keepdims=True)
    result = _masked.run(operation, (block, *beside))
    return result if isinstance(result, tuple) else (result,)


@dataclasses.dataclass
class _Part(ctypes.Structure):
    """A block on its way through a rechunk, with all that dask asks of one there.

    dask would cast plain blocks to the dtype of the first. These, it leaves to `_join`. A cluster's
    shuffle takes only objects that have a buffer, and the base class gives it an empty one.
    """

    array: NDArray[Any]
    function: str

    @classmethod
    def of(cls, block: Any, function: str) -> "_Part":
        return cls(blocks.read(function, block), function)

    def __getitem__(self, index: Any) -> "_Part":
        return _Part(chunk.getitem(self.array, index), self.function)

    def copy(self) -> "_Part":
        return _Part(self.array.copy(), self.function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Part, (self.array, self.function)

    def __sizeof__(self) -> int:
        return self.array.nbytes

    nbytes = property(__sizeof__)
    ndim = property(lambda self: self.array.ndim)
    base = property(lambda self: self.array.base)


def _join(parts: Sequence[_Part], axis: int) -> _Part:
    # An empty block is often a placeholder, whose dtype means nothing.
    arrays = [part.array for part in parts if part.array.shape[axis]] or [parts[0].array]
    return _Part(blocks.join(parts[0].function, arrays, axis), parts[0].function)


concatenate_lookup.register(_Part, _join)

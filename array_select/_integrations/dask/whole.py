"""The eager call on blocks of whole slices. Slices that are split are rechunked first."""

import dataclasses
from typing import Any

import numpy as np
from dask._task_spec import TaskRef
from dask.highlevelgraph import HighLevelGraph

from ... import _masked
from ..._ops.lexsort import LexSort
from ..._ops.top_k import TopK
from ..._results import Array
from ..._shapes import Shape
from . import blocks
from .graphs import Layer
from .rechunking import rechunked
from .slices import Ordering, Reduction, Slices


def reduce(slices: Slices) -> list[Array]:
    if slices.are_split:
        chunks = {a: -1 if a in slices.axes else "auto" for a in range(slices.x.ndim)}
        slices.x = rechunked(slices.function, slices.x, chunks)
    slices.bundle()
    name, layer = slices.name(), Layer()
    for index in slices.batch_blocks():
        block = TaskRef((slices.x.name, *index, *(0 for _ in slices.axes)))
        layer.add((name, *index), _reduce_block, slices.operation, slices.shape, block)
    return slices.arrays(HighLevelGraph.from_collections(name, layer, [slices.x]), name)


def _reduce_block(operation: Reduction, shape: Shape, block: Any) -> tuple[Any, ...]:
    block, beside = blocks.Bundle.of(block)
    block = blocks.read(operation.function, block)
    if block.size == 0:  # an empty array is not rechunked, so this may be one of several blocks
        block = block.reshape(block.shape[: -len(shape)] + shape)
        beside = tuple([np.zeros(block.shape if a.size == 0 else a.shape, a.dtype) for a in beside])
    axis: Any = -1 if len(shape) == 1 else tuple(range(-len(shape), 0))
    axis = None if block.ndim == len(shape) else axis
    operation = dataclasses.replace(operation, axis=axis)
    # A scalar would lose its mask, or else its dtype.
    if not isinstance(operation, TopK | Ordering):
        operation = dataclasses.replace(operation, keepdims=True)
    if isinstance(operation, LexSort):
        beside = tuple([blocks.read(operation.function, key) for key in beside])
    result = _masked.run(operation, (block, *beside))
    return result if isinstance(result, tuple) else (result,)

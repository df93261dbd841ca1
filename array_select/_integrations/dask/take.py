"""take_along_axis. Where a slice of `x` is too long to join, each block of indices asks the blocks
of `x` for its elements, and they answer.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask._task_spec import TaskRef
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from ... import _masked
from ..._dtypes import numpy_dtype
from ..._libraries import to_host
from ..._ops.take import TakeAlongAxis
from ..._results import Array
from ..._shapes import Shape
from . import blocks
from .eager import order_of, search, taken
from .graphs import Layer, as_lazy, declares_mask, meta_of, shaped, with_step
from .rechunking import block_bytes, flattened, rechunked


def run(operation: TakeAlongAxis, x: Array, indices: Array) -> Array:
    function = operation.function
    described = [shaped(function, "x", x), shaped(function, "indices", indices)]
    (result,) = operation.infer(described, has_float64=True)
    shape, dtype = result.shape or (), numpy_dtype(result.dtype)
    if 0 in shape:
        return da.from_array(np.empty(shape, dtype))
    x, indices = as_lazy(function, "x", x), as_lazy(function, "indices", indices)
    if operation.axis is None or x.ndim == 0:
        values = _along_last(function, flattened(function, x), indices.reshape(-1), dtype)
        return values.reshape(shape)
    x, indices = (da.moveaxis(array, operation.axis, -1) for array in (x, indices))
    return da.moveaxis(_along_last(function, x, indices, dtype), -1, operation.axis)


def _lined_up(function: str, x: Array, indices: Array) -> tuple[Array, Array, list[Shape]]:
    """Both, and the chunks that they now share on all axes but the last.

    Along an axis where one of them is broadcast, its only block serves all of the other's.
    """
    if x.numblocks[-1] > 1 and x.shape[-1] * x.dtype.itemsize <= block_bytes():
        x = rechunked(function, x, (*["auto"] * (x.ndim - 1), -1))
    pairs = zip(x.chunks[:-1], indices.chunks[:-1], strict=True)
    chunks = [next((own for own in pair if sum(own) != 1), (1,)) for pair in pairs]

    def following(array: Array) -> Array:
        shared = [-1 if size == 1 else c for size, c in zip(array.shape, chunks, strict=False)]
        return rechunked(function, array, (*shared, array.chunks[-1]))

    return following(x), following(indices), chunks


def _along_last(function: str, x: Array, indices: Array, dtype: np.dtype[Any]) -> Array:
    x, indices, chunks = _lined_up(function, x, indices)
    name, layer = f"{function}-{tokenize(function, x, indices)}", Layer()
    edges = np.array([0, *itertools.accumulate(x.chunks[-1])])
    for index in np.ndindex(*map(len, chunks)):
        sources, wanted = (_blocks_along(array, index) for array in (x, indices))
        if len(sources) == 1:
            for number, own in enumerate(wanted):
                layer.add((name, *index, number), _take, function, dtype, sources[0], own)
            continue
        rows = tuple(1 if n == 1 else c[i] for n, c, i in zip(x.shape, chunks, index, strict=False))
        route = _Route(function, rows, edges, dtype)
        asking = [
            layer.add((with_step(name, "ask"), *index, number), route.ask, own)
            for number, own in enumerate(wanted)
        ]
        questions = layer.exchange(with_step(name, "question"), asking, len(sources))
        answering = [
            layer.add((with_step(name, "read"), *index, number), route.read, *pair)
            for number, pair in enumerate(zip(sources, questions, strict=True))
        ]
        answers = layer.exchange(with_step(name, "answer"), answering, len(wanted))
        for number, pair in enumerate(zip(wanted, answers, strict=True)):
            layer.add((name, *index, number), route.collect, *pair)
    graph = HighLevelGraph.from_collections(name, layer, [x, indices])
    meta = meta_of(indices.ndim, dtype, declares_mask(function, x))
    return da.Array(graph, name, (*chunks, indices.chunks[-1]), meta=meta)


def _blocks_along(array: Array, index: Shape) -> list[TaskRef]:
    own = [min(i, count - 1) for i, count in zip(index, array.numblocks, strict=False)]
    return [TaskRef((array.name, *own, number)) for number in range(array.numblocks[-1])]


def _take(function: str, dtype: np.dtype[Any], x: Any, indices: Any) -> NDArray[Any]:
    inputs = blocks.read(function, x), indices
    return blocks.widened(_masked.run(TakeAlongAxis(function, -1), inputs), dtype)


@dataclass(frozen=True)
class _Route:
    """The way from a block of indices to the blocks of `x` along the last axis, and back."""

    function: str
    rows: Shape  # the other sizes of those blocks
    edges: NDArray[Any]  # of their chunks
    dtype: np.dtype[Any]

    def ask(self, indices: Any) -> list[NDArray[Any]]:
        owners, flat = self._located(indices)
        ends = np.cumsum(np.bincount(owners.ravel(), minlength=self.edges.size - 1))
        return blocks.parcels(taken(flat, order_of(owners)), ends)

    def read(self, block: Any, questions: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        x = blocks.read(self.function, block).reshape(-1)
        return [taken(x, flat) for flat in questions]

    def collect(self, indices: Any, answers: Sequence[NDArray[Any]]) -> NDArray[Any]:
        owners, _ = self._located(indices)
        found = blocks.join(self.function, answers)
        values = np.empty_like(found)
        values[order_of(owners)] = found
        return blocks.widened(values.reshape(owners.shape), self.dtype)

    def _located(self, block: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each result: the block of `x` that has its element, and the flat index there."""
        indices, edges = to_host(self.function, "indices", block), self.edges
        length = int(edges[-1])
        strays = indices[(indices < -length) | (indices >= length)]
        if strays.size:
            raise IndexError(
                f"{self.function}: indices must lie on an axis of length {length}, "
                f"but has {strays[0]}"
            )
        places = indices.astype(np.int64) % length
        owners = search(edges, places, "right") - 1
        row = np.arange(math.prod(self.rows)).reshape(*self.rows, 1)
        flat = row * np.diff(edges)[owners] + places - edges[owners]
        return np.broadcast_to(owners, flat.shape), flat

"""take_along_axis. Where a slice of `x` is too long to join, each block of indices asks the blocks
of `x` for its elements, and they answer.
"""

import itertools
from typing import Any

import dask.array as da
import numpy as np
from dask._task_spec import TaskRef
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from .. import _masked
from .._dtypes import numpy_dtype
from .._ops.take import TakeAlongAxis
from .._results import Array
from .._shapes import Shape
from . import blocks
from .eager import order_of, search, taken
from .graphs import Layer, as_lazy, plain_shaped
from .rechunking import block_bytes, flattened, rechunked


def run(operation: TakeAlongAxis, x: Array, indices: Array) -> Array:
    function = operation.function
    described = [plain_shaped(function, "x", x), plain_shaped(function, "indices", indices)]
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


def _along_last(function: str, x: Array, indices: Array, dtype: np.dtype[Any]) -> Array:
    batch = np.broadcast_shapes(x.shape[:-1], indices.shape[:-1])
    if x.numblocks[-1] > 1 and x.shape[-1] * x.dtype.itemsize <= block_bytes():
        x = rechunked(function, x, (*["auto"] * len(batch), -1))
    # Along an axis where one of the two is broadcast, its only block serves all of the other's.
    pairs = zip(x.chunks, indices.chunks, batch, strict=False)
    chunks = [own if sum(own) == size else other for own, other, size in pairs]
    x, indices = (
        rechunked(
            function,
            a,
            (*(-1 if n == 1 else c for n, c in zip(a.shape, chunks, strict=False)), a.chunks[-1]),
        )
        for a in (x, indices)
    )

    token, layer = tokenize(function, x, indices), Layer()
    name, edges = f"{function}-{token}", np.array([0, *itertools.accumulate(x.chunks[-1])])
    for index in np.ndindex(*map(len, chunks)):
        sources, wanted = (_blocks_along(array, index) for array in (x, indices))
        if len(sources) == 1:
            for number, own in enumerate(wanted):
                layer.add((name, *index, number), _take, function, dtype, sources[0], own)
            continue
        rows = tuple(1 if n == 1 else c[i] for n, c, i in zip(x.shape, chunks, index, strict=False))
        asking = [
            layer.add((f"{function}-ask-{token}", *index, number), _ask, function, rows, edges, own)
            for number, own in enumerate(wanted)
        ]
        questions = layer.exchange(f"{function}-question-{token}", asking, len(sources))
        answering = [
            layer.add((f"{function}-read-{token}", *index, number), _read, function, own, *asked)
            for number, (own, asked) in enumerate(zip(sources, questions, strict=True))
        ]
        answers = layer.exchange(f"{function}-answer-{token}", answering, len(wanted))
        for number, own in enumerate(wanted):
            layer.add(
                (name, *index, number),
                _collect,
                function,
                dtype,
                rows,
                edges,
                own,
                *answers[number],
            )
    graph = HighLevelGraph.from_collections(name, layer, [x, indices])
    return da.Array(graph, name, (*chunks, indices.chunks[-1]), dtype)


def _blocks_along(array: Array, index: Shape) -> list[TaskRef]:
    own = [min(i, count - 1) for i, count in zip(index, array.numblocks, strict=False)]
    return [TaskRef((array.name, *own, number)) for number in range(array.numblocks[-1])]


def _take(function: str, dtype: np.dtype[Any], x: Any, indices: Any) -> NDArray[Any]:
    operation = TakeAlongAxis(function, -1, checks_range=True)
    return blocks.widened(_masked.run(operation, (x, indices)), dtype)


def _routed(
    function: str, rows: Shape, edges: NDArray[Any], indices: Any
) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each result: the block of `x` that has its element, and the flat index there."""
    indices, length = blocks.plain(function, "indices", indices), int(edges[-1])
    TakeAlongAxis.check_indices(
        function, indices[(indices < -length) | (indices >= length)][:1], length
    )
    places = indices.astype(np.int64) % length
    owners = search(edges, places, "right") - 1
    row = np.arange(np.prod(rows, dtype=int)).reshape(*rows, 1)
    flat = row * np.diff(edges)[owners] + places - edges[owners]
    return np.broadcast_to(owners, flat.shape), flat


def _ask(function: str, rows: Shape, edges: NDArray[Any], indices: Any) -> list[NDArray[Any]]:
    owners, flat = _routed(function, rows, edges, indices)
    ends = np.cumsum(np.bincount(owners.ravel(), minlength=edges.size - 1))
    return blocks.parcels(taken(flat, order_of(owners)), ends)


def _read(function: str, block: Any, *questions: NDArray[Any]) -> list[NDArray[Any]]:
    x = blocks.plain(function, "x", block).reshape(-1)
    return [taken(x, flat) for flat in questions]


def _collect(
    function: str,
    dtype: np.dtype[Any],
    rows: Shape,
    edges: NDArray[Any],
    indices: Any,
    *answers: NDArray[Any],
) -> NDArray[Any]:
    owners, _ = _routed(function, rows, edges, indices)
    found = blocks.join(function, answers)
    values = np.empty_like(found)
    values[order_of(owners)] = found
    return blocks.widened(values.reshape(owners.shape), dtype)

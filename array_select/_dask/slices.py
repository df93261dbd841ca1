"""A dask array as slices to reduce, and the graphs that all reductions are built from."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import dask.array as da
import numpy as np
from dask._task_spec import Task, TaskRef
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from .._dtypes import numpy_dtype
from .._engine import calls
from .._libraries.contents import masks_refused
from .._ops.extreme import Extreme
from .._ops.kthvalue import KthValue
from .._ops.rows import Axes
from .._ops.statistic import Statistic
from .._ops.top_k import TopK
from .._results import Array
from .._shapes import Shape, Shaped
from . import blocks

Reduction = Statistic | KthValue | TopK | Extreme
Key = tuple[Any, ...] | str
FAN_IN = 4  # of a merge, whose inputs are all in memory at once


class Layer(dict[Key, Any]):
    def add(self, key: Key, function: Callable[..., Any], *arguments: Any) -> TaskRef:
        self[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def add_tree(
        self, name: str, index: Shape, parts: list[TaskRef], merge: Callable[..., Any]
    ) -> TaskRef:
        """Add tasks that merge the parts in order, a few at a time."""
        level = 0
        while len(parts) > 1:
            parts = [
                self.add((name, *index, level, first), merge, *parts[first : first + FAN_IN])
                for first in range(0, len(parts), FAN_IN)
            ]
            level += 1
        return parts[0]


class Slices:
    """`x` has the reduced axes last. They are `axes`; the others are the batch.

    A *piece* is the part of a slice that lies in one block.
    """

    def __init__(self, operation: Reduction, x: Array, out: Any) -> None:
        self.operation, self.function = operation, operation.function
        _check(self.function, x, out)
        meta = blocks.read(self.function, x._meta)
        self._declares_mask = isinstance(meta, np.ma.MaskedArray)
        if self._declares_mask and not isinstance(operation, Statistic | Extreme):
            raise masks_refused(self.function, "x")
        dtype = calls.shaped(self.function, "x", meta).dtype
        self._results = operation.infer([Shaped(x.shape, dtype)], has_float64=True)

        self._rows = rows = Axes.of(self.function, x.shape, operation.axis)
        x = x[..., None] if rows.adds_axis else x
        self.x = x.transpose([a for a in range(x.ndim) if a not in rows.axes] + list(rows.axes))
        self.batch = x.ndim - len(rows.axes)
        self.axes = tuple(range(self.batch, x.ndim))
        self.shape: Shape = self.x.shape[self.batch :]  # of a slice
        self.length = rows.length
        self.count = math.prod(self.x.shape[: self.batch])
        self.are_split = x.size > 0 and math.prod(self.x.numblocks[self.batch :]) > 1

    def name(self, *ingredients: Any) -> str:
        return f"{self.function}-{tokenize(self.x, self.operation, self._rows, *ingredients)}"

    def batch_blocks(self) -> Iterator[Shape]:
        return np.ndindex(self.x.numblocks[: self.batch])

    def pieces(self) -> list[tuple[Shape, Shape]]:
        """The block index and the offsets, along `axes`, of each block that is not empty there."""
        chunks = self.x.chunks[self.batch :]
        starts = [np.cumsum((0, *sizes)).tolist() for sizes in chunks]
        return [
            (index, tuple(start[i] for start, i in zip(starts, index, strict=True)))
            for index in np.ndindex(self.x.numblocks[self.batch :])
            if all(sizes[i] for sizes, i in zip(chunks, index, strict=True))
        ]

    def arrays(self, graph: HighLevelGraph, name: str) -> list[Array]:
        """The results, from tasks (name, *batch block) that each give a block of them all.

        A task's blocks need only have the right elements in C order.
        """
        layout = self._layout()
        batch_chunks = iter(self.x.chunks)
        chunks = tuple(next(batch_chunks) if size is None else (size,) for size in layout)
        arrays = []
        for part, result in enumerate(self._results):
            own, dtype, layer = f"{name}-{part}", numpy_dtype(result.dtype), Layer()
            for index in np.ndindex(*map(len, chunks)):
                batch = [i for i, size in zip(index, layout, strict=True) if size is None]
                shape = tuple(sizes[i] for sizes, i in zip(chunks, index, strict=True))
                results = TaskRef((name, *batch))
                layer.add((own, *index), _result_block, results, part, shape, dtype)
            is_masked = self._declares_mask and result.name == "values"
            meta = np.empty((0,) * len(chunks), dtype)
            whole = HighLevelGraph(
                {**graph.layers, own: layer}, {**graph.dependencies, own: {name}}
            )
            arrays.append(
                da.Array(whole, own, chunks, meta=np.ma.array(meta) if is_masked else meta)
            )
        return arrays

    def _layout(self) -> list[int | None]:
        """The sizes of a result's axes, with None for those of the batch. top_k's is last."""
        operation, rows = self.operation, self._rows
        batch: list[int | None] = [None] * self.batch
        if isinstance(operation, TopK):
            return [*batch, operation.k]
        if operation.keepdims:
            batch = [1 if a in rows.axes else None for a in range(len(rows.shape))]
        return [*operation.q_shape, *batch] if isinstance(operation, Statistic) else batch


def _check(function: str, x: Array, out: Any) -> None:
    if da.Array is not da.core.Array:
        raise TypeError(
            f"{function}: x is a dask array, and has no lazy form while array.query-planning is "
            "on; turn that setting off before dask.array is imported, or pass x.compute()"
        )
    if out is not None:
        raise ValueError(
            f"{function}: out must be None, since x is a dask array; use dask.array.store"
        )
    if any(math.isnan(size) for size in x.shape):
        raise ValueError(
            f"{function}: x has unknown chunk sizes, shape {x.shape}; call x.compute_chunk_sizes()"
        )
    if not isinstance(x._meta, np.ndarray):
        raise TypeError(
            f"{function}: x must have NumPy blocks, but has {type(x._meta)}; "
            "convert them with x.map_blocks"
        )


def _result_block(results: Any, part: int, shape: Shape, dtype: np.dtype[Any]) -> Any:
    block = blocks.widened(results[part].reshape(shape), dtype)
    return block if shape else block[()]


def flat_indices(local: Any, piece: Shape, offsets: Shape, whole: Shape) -> Any:
    """From flat indices within a piece of a slice to those within the whole slice."""
    if len(whole) == 1:
        return local + offsets[0]
    places = np.unravel_index(local, piece)
    return np.ravel_multi_index([p + o for p, o in zip(places, offsets, strict=True)], whole)

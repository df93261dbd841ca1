"""A dask array as slices to reduce, and the graphs that all reductions are built from."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from .._dtypes import numpy_dtype
from .._engine import calls
from .._engine.operation import Operation
from .._ops.rows import Axes
from .._ops.statistic import Statistic
from .._results import Array
from .._shapes import Shape, Shaped

Key = tuple[Any, ...]
Layer = dict[Key, Any]
FAN_IN = 8


class Slices:
    """`x` has the reduced axes last. They are `axes`; the others are the batch."""

    def __init__(self, operation: Operation, axis: int | Shape | None, x: Array, out: Any) -> None:
        function = operation.function
        if out is not None:
            raise ValueError(
                f"{function}: out must be None, since x is a dask array; use dask.array.store"
            )
        if any(math.isnan(size) for size in x.shape):
            raise ValueError(
                f"{function}: x has unknown chunk sizes, shape {x.shape}; "
                "call x.compute_chunk_sizes()"
            )
        if not isinstance(x._meta, np.ndarray):
            raise TypeError(
                f"{function}: x must have NumPy blocks, but has {type(x._meta)}; "
                "convert them with x.map_blocks"
            )
        self.function = function
        self.are_masked = isinstance(x._meta, np.ma.MaskedArray)
        takes_mask = self.are_masked and isinstance(operation, Statistic)
        self.dtype = calls.shaped(function, "x", x._meta.data if takes_mask else x._meta).dtype
        results = operation.infer([Shaped(x.shape, self.dtype)], has_float64=True)
        self.dtypes = [numpy_dtype(result.dtype) for result in results]
        self.index_dtype = self.dtypes[-1]

        rows = Axes.of(function, x.shape, axis)
        self._ndim, self._reduced = x.ndim, rows.axes
        x = x[..., None] if rows.adds_axis else x
        self.x = x.transpose([a for a in range(x.ndim) if a not in rows.axes] + list(rows.axes))
        self.batch = x.ndim - len(rows.axes)
        self.axes = tuple(range(self.batch, x.ndim))
        self.shape: Shape = self.x.shape[self.batch :]  # of a slice
        self.length = rows.length
        self.count = math.prod(self.x.shape[: self.batch])
        self.are_split = math.prod(self.x.numblocks[self.batch :]) > 1

    def name(self, *ingredients: Any) -> str:
        return f"{self.function}-{tokenize(self.x, self.batch, self.dtypes, *ingredients)}"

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

    def map_whole(self, function: Callable[[Array], Any], lead: Shape = ()) -> list[Array]:
        """Apply a function that returns a tuple to blocks of whole slices."""
        if self.are_split:
            self.x = self.x.rechunk(
                {a: -1 if a in self.axes else "auto" for a in range(self.x.ndim)}
            )
        name, zeros = self.name(function), (0,) * len(self.axes)
        layer = {
            (name, *index): (function, (self.x.name, *index, *zeros))
            for index in self.batch_blocks()
        }
        return self.arrays(
            HighLevelGraph.from_collections(name, layer, [self.x]), name, self.dtypes, lead
        )

    def arrays(
        self, graph: Any, name: str, dtypes: list[Any], lead: Shape = (), trail: Shape = ()
    ) -> list[Array]:
        """Dask arrays from tasks (name, *batch block), each of which gives a block of them all."""
        chunks = (
            *((size,) for size in lead),
            *self.x.chunks[: self.batch],
            *((size,) for size in trail),
        )
        arrays = []
        for part, dtype in enumerate(dtypes):
            own, pick = f"{name}-{part}", functools.partial(_part, part, dtype)
            layer = {
                (own, *(0 for _ in lead), *index, *(0 for _ in trail)): (pick, (name, *index))
                for index in self.batch_blocks()
            }
            whole = HighLevelGraph(
                {**graph.layers, own: layer}, {**graph.dependencies, own: {name}}
            )
            make = np.ma.empty if self.are_masked and part == 0 else np.empty
            arrays.append(da.Array(whole, own, chunks, meta=make((0,) * len(chunks), dtype)))
        return arrays

    def restored(self, array: Array, keepdims: Any) -> Array:
        if not keepdims:
            return array
        lead = (slice(None),) * (array.ndim - self.batch)
        return array[
            (*lead, *(None if a in self._reduced else slice(None) for a in range(self._ndim)))
        ]


def flat_indices(local: Any, piece: Shape, offsets: Shape, whole: Shape) -> Any:
    """From flat indices within a piece of a slice to those within the whole slice."""
    if len(whole) == 1:
        return local + offsets[0]
    places = np.unravel_index(local, piece)
    return np.ravel_multi_index([p + o for p, o in zip(places, offsets, strict=True)], whole)


def _part(part: int, dtype: Any, results: Any) -> Any:
    return np.asanyarray(results[part]).astype(dtype, copy=False)


def add_tree(layer: Layer, root: Key, leaves: list[Key], merge: Callable[..., Any]) -> None:
    """Add tasks that merge the leaves, a few at a time, into `root`."""
    level = 0
    while len(leaves) > FAN_IN:
        groups = [leaves[first : first + FAN_IN] for first in range(0, len(leaves), FAN_IN)]
        leaves = [(f"merge-{root[0]}", *root[1:], level, number) for number in range(len(groups))]
        layer.update({key: (merge, *group) for key, group in zip(leaves, groups, strict=True)})
        level += 1
    layer[root] = (merge, *leaves)

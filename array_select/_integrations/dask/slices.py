"""A dask array as slices to reduce, and the graphs that all reductions are built from."""

import math
from collections.abc import Iterator
from typing import Any

import dask.array as da
import numpy as np
from dask._task_spec import TaskRef
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from ..._dtypes import FLOAT64, numpy_dtype
from ..._libraries import kinds
from ..._ops import per_row
from ..._ops.extreme import Extreme
from ..._ops.filtered import Filtered
from ..._ops.groups import GroupStatistic
from ..._ops.keep_top import KeepTop
from ..._ops.kthvalue import KthValue
from ..._ops.lexsort import LexSort
from ..._ops.mode import Mode
from ..._ops.rank import Rank
from ..._ops.rows import Axes
from ..._ops.sort import Sort
from ..._ops.spread import Spread
from ..._ops.statistic import Statistic
from ..._ops.top_k import TopK
from ..._results import Array
from ..._shapes import Shape, Shaped
from . import blocks
from .graphs import Layer, declares_mask, in_memory, meta_of, shaped

Ordering = Sort | Rank | LexSort | KeepTop  # these have a result for each element
Reduction = Statistic | KthValue | TopK | Extreme | Spread | Mode | Ordering


class Slices:
    """`x` has the reduced axes last. They are `axes`; the others are the batch.

    A *piece* is the part of a slice that lies in one block.
    """

    def __init__(self, operation: Reduction, inputs: tuple[Any, ...]) -> None:
        self.operation, self.function, x = operation, operation.function, inputs[0]
        names = operation.input_names
        self.declares_mask = declares_mask(self.function, x)
        described = [shaped(self.function, *named) for named in zip(names, inputs, strict=True)]
        if self.declares_mask and isinstance(operation, Rank):  # a masked entry's rank is NaN
            shape, dtype = described[0]
            described[0] = Shaped(shape, dtype if dtype.has_nans else FLOAT64)
        self.results = operation.infer(described, has_float64=True)

        self._rows = rows = Axes.of(self.function, x.shape, operation.axis)
        self._beside = [self._lined_up(*named) for named in zip(names[1:], inputs[1:], strict=True)]
        self.x = x = self._transposed(x)
        self.batch = x.ndim - len(rows.axes)
        self.axes = tuple(range(self.batch, x.ndim))
        self.shape: Shape = self.x.shape[self.batch :]  # of a slice
        self.length = rows.length
        self.count = math.prod(self.x.shape[: self.batch])
        self.are_split = x.size > 0 and math.prod(self.x.numblocks[self.batch :]) > 1

    def _transposed(self, array: Array) -> Array:
        """From the rank and the order of the user's `x`."""
        axes = self._rows.axes
        array = array[..., None] if self._rows.adds_axis else array
        return array.transpose([a for a in range(array.ndim) if a not in axes] + list(axes))

    def _lined_up(self, name: str, array: Array) -> Array:
        """An input beside `x`, with the same axes. Those that it lacks have length one."""
        if not kinds.is_dask(type(array)):
            array = in_memory(self.function, name, array)
        shape = self._rows.shape
        if 0 in shape:  # no element of it is read, and empty blocks cannot be rechunked
            array = np.zeros(
                shape if isinstance(self.operation, LexSort) else (1,) * len(shape), array.dtype
            )
        elif isinstance(self.operation, TopK | KeepTop):
            array = array.reshape(per_row.at_rank_of_x(array.shape, self._rows))
        elif isinstance(self.operation, Filtered):
            axes = self.operation.axes_of(name, array.shape, shape)
            array = array.transpose(np.argsort(axes).tolist())
            array = array[(*(slice(None) if a in axes else None for a in range(len(shape))), ...)]
        return self._transposed(array)

    def bundle(self) -> None:
        """Make each block of `x` a `blocks.Bundle`. Its chunks are final from then on."""
        if not self._beside:
            return
        x, others = self.x, []
        for array in self._beside:
            sizes = zip(array.shape, x.chunks, strict=True)
            chunks = tuple([(size,) if size == 1 or not x.size else own for size, own in sizes])
            is_lazy = kinds.is_dask(type(array))
            others.append(array.rechunk(chunks) if is_lazy else da.from_array(array, chunks))
        name, layer = f"bundle-{tokenize(x, *others)}", Layer()
        for index in np.ndindex(x.numblocks):
            refs = [
                TaskRef((a.name, *(min(i, n - 1) for i, n in zip(index, a.numblocks, strict=True))))
                for a in (x, *others)
            ]
            layer.add((name, *index), _bundled, *refs)
        graph = HighLevelGraph.from_collections(name, layer, [x, *others])
        self.x = da.Array(graph, name, x.chunks, meta=x._meta)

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
        for part, result in enumerate(self.results):
            own, dtype, layer = f"{name}-{part}", numpy_dtype(result.dtype), Layer()
            for index in np.ndindex(*map(len, chunks)):
                batch = [i for i, size in zip(index, layout, strict=True) if size is None]
                shape = tuple(sizes[i] for sizes, i in zip(chunks, index, strict=True))
                results = TaskRef((name, *batch))
                layer.add((own, *index), _result_block, results, part, shape, dtype)
            is_masked = self.declares_mask and result.name in ("values", "ranks")
            whole = HighLevelGraph(
                {**graph.layers, own: layer}, {**graph.dependencies, own: {name}}
            )
            arrays.append(da.Array(whole, own, chunks, meta=meta_of(len(chunks), dtype, is_masked)))
        return arrays

    @property
    def _per_slice(self) -> int | None:
        """The length of the axis that takes the place of the reduced ones, if there is one."""
        operation = self.operation
        if isinstance(operation, GroupStatistic):
            return operation.groups
        if isinstance(operation, TopK):
            return operation.k
        return self.length if isinstance(operation, Ordering) else None

    def _layout(self) -> list[int | None]:
        """The sizes of a result's axes, with None for those of the batch. A slice's own is last."""
        operation, rows = self.operation, self._rows
        batch: list[int | None] = [None] * self.batch
        if self._per_slice is not None:
            batch.append(self._per_slice)
        elif getattr(operation, "keepdims", False):
            batch = [1 if a in rows.axes else None for a in range(len(rows.shape))]
        return [*operation.q_shape, *batch] if isinstance(operation, Statistic) else batch

    def in_place(self, result: Array) -> Array:
        """One of `arrays`, with a slice's own axis where the eager call has it."""
        if self._per_slice is None:
            return result
        if self.results[0].shape == ():
            return result[0]
        return da.moveaxis(result, -1, result.ndim - 1 - self.batch + self._rows.axes[0])


def _bundled(x: Any, *beside: Any) -> blocks.Bundle:
    return blocks.Bundle(x, beside)


def _result_block(results: Any, part: int, shape: Shape, dtype: np.dtype[Any]) -> Any:
    block = blocks.widened(results[part].reshape(shape), dtype)
    return block if shape else block[()]


def flat_indices(local: Any, piece: Shape, offsets: Shape, whole: Shape) -> Any:
    """From flat indices within a piece of a slice to those within the whole slice."""
    if len(whole) == 1:
        return local + offsets[0]
    places = np.unravel_index(local, piece)
    return np.ravel_multi_index([p + o for p, o in zip(places, offsets, strict=True)], whole)

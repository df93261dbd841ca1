"""top_k and argmax: each block's best, with indices into the whole slice, merged in a tree."""

import dataclasses
import functools
from typing import Any

import numpy as np
from dask._task_spec import TaskRef
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from ... import _masked
from ..._dtypes import INT64, numpy_dtype
from ..._engine import calls
from ..._ops.extreme import Extreme
from ..._ops.sort import Sort
from ..._ops.top_k import TopK
from ..._results import Array
from ..._shapes import Shape
from . import blocks
from .graphs import Layer
from .slices import Slices, flat_indices

Best = TopK | Extreme
Pair = tuple[NDArray[Any], NDArray[Any]]  # values and indices, along a last axis


def reduce(slices: Slices, best: Best) -> list[Array]:
    slices.bundle()
    name, pieces, layer = slices.name(), slices.pieces(), Layer()
    for index in slices.batch_blocks():
        leaves = [
            layer.add(
                (f"block-{name}", *index, *piece),
                functools.partial(_of_block, best, slices.shape, offsets),
                TaskRef((slices.x.name, *index, *piece)),
            )
            for piece, offsets in pieces
        ]
        merge = functools.partial(_merge, best, len(slices.shape) > 1)
        root = layer.add_tree(f"merge-{name}", index, leaves, merge)
        layer.add((name, *index), _results, best, root)
    return slices.arrays(HighLevelGraph.from_collections(name, layer, [slices.x]), name)


def _of_block(best: Best, shape: Shape, offsets: Shape, block: Any) -> Pair:
    block, beside = blocks.Bundle.of(block)
    block = blocks.read(best.function, block)
    batch, piece = block.shape[: -len(shape)], block.shape[-len(shape) :]
    rows = block.reshape(*batch, np.prod(piece))
    if isinstance(best, Extreme) and best.filters:  # from here on, a mask says what is missing
        found = _found(best, (block, *beside), tuple(range(-len(shape), 0))).reshape(*batch, 1)
        local = np.maximum(found, 0)
        values: NDArray[Any] = np.ma.array(np.take_along_axis(rows, local, -1), mask=found < 0)
    else:
        local = _choose(best, rows)
        values = np.take_along_axis(rows, local, -1)
    return values, flat_indices(local, piece, offsets, shape)


def _found(extreme: Extreme, inputs: tuple[Any, ...], axes: Shape) -> Any:
    """The index in each slice, or -1 if it has nothing valid."""
    local = dataclasses.replace(extreme, axis=axes, keepdims=True, index_dtype=INT64, default=-1)
    return _masked.run(local, inputs)


def _merge(best: Best, interleaved: bool, *parts: Pair) -> Pair:
    """Ties go to the earliest. Along one axis, they arrive in that order."""
    values, indices = (blocks.join(best.function, arrays) for arrays in zip(*parts, strict=True))
    pair = values, indices
    if interleaved:
        pair = _take(pair, calls.run(Sort(best.function, -1, index_dtype=INT64), (indices,)))
    return _take(pair, _choose(best, pair[0]))


def _take(pair: Pair, places: NDArray[Any]) -> Pair:
    return np.take_along_axis(pair[0], places, -1), np.take_along_axis(pair[1], places, -1)


def _choose(best: Best, rows: NDArray[Any]) -> Any:
    """The places of the best in each row, which may have fewer than k, or be all NaN."""
    if isinstance(best, TopK):
        top = dataclasses.replace(best, k=min(best.k, rows.shape[-1]), axis=-1, index_dtype=INT64)
        return _masked.run(top, (rows,)).indices
    if best.skip_nans and isinstance(rows, np.ma.MaskedArray):
        with np.errstate(invalid="ignore"):
            rows = np.ma.masked_where(rows.data != rows.data, rows)
    elif best.skip_nans:
        return calls.run(TopK(best.function, 1, -1, best.largest), (rows,)).indices
    return _masked.run(Extreme(best.function, True, INT64, best.largest, axis=-1), (rows,))


def _results(best: Best, pair: Pair) -> tuple[NDArray[Any], ...]:
    values, indices = pair
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    indices = indices.astype(numpy_dtype(best.index_dtype), copy=False)
    if isinstance(best, Extreme) and best.default is not None:
        indices = np.where(np.ma.getmaskarray(values), best.default, indices)
    elif isinstance(best, Extreme) and best.skip_nans:  # the eager call refuses an empty slice
        _masked.run(dataclasses.replace(best, axis=-1, beside=(), nodata=None), (values,))
    return (values, indices) if best.returns_values else (indices,)

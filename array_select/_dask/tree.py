"""top_k and argmax: each block's best, with indices into the whole slice, merged in a tree."""

import dataclasses
import functools
from typing import Any

import numpy as np
from dask.highlevelgraph import HighLevelGraph

from .._dtypes import INT64
from .._engine import calls
from .._ops.extreme import Extreme
from .._ops.sort import Sort
from .._ops.top_k import TopK
from .._results import Array
from .._shapes import Shape
from .slices import Layer, Slices, add_tree, flat_indices

Best = TopK | Extreme


def _choose(best: Best, block: Array, axis: int | None) -> Any:
    """Values and int64 indices, along a last axis. The block may have fewer than k."""
    best = dataclasses.replace(best, axis=axis, index_dtype=INT64)
    if isinstance(best, TopK):
        length = block.size if axis is None else block.shape[axis]
        return calls.run(dataclasses.replace(best, k=min(best.k, length)), (block,))
    pair = calls.run(dataclasses.replace(best, keepdims=False, with_values=True), (block,))
    return [np.asarray(part)[..., None] for part in pair]


def _of_block(best: Best, shape: Shape, offsets: Shape, block: Array) -> Any:
    values, local = _choose(best, block, -1 if len(shape) == 1 else None)
    return values, flat_indices(local, block.shape[-len(shape) :], offsets, shape)


def _merge(best: Best, *parts: Any) -> Any:
    if len(parts) == 1:
        return parts[0]
    values, indices = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    # In index order, so that ties go to the earliest.
    order = calls.run(Sort("argsort", -1, index_dtype=INT64), (indices,))
    values, chosen = _choose(best, np.take_along_axis(values, order, -1), -1)
    return values, np.take_along_axis(indices, np.take_along_axis(order, chosen, -1), -1)


def best(slices: Slices, choose: Best) -> list[Array]:
    k = choose.k if isinstance(choose, TopK) else 1
    name, pieces = slices.name(choose), slices.pieces()
    layer: Layer = {}
    for index in slices.batch_blocks():
        leaves = {
            (f"block-{name}", *index, *piece): (
                functools.partial(_of_block, choose, slices.shape, offsets),
                (slices.x.name, *index, *piece),
            )
            for piece, offsets in pieces
        }
        layer.update(leaves)
        add_tree(layer, (name, *index), list(leaves), functools.partial(_merge, choose))
    graph = HighLevelGraph.from_collections(name, layer, [slices.x])
    return slices.arrays(
        graph, name, [slices.x.dtype.newbyteorder("="), slices.index_dtype], trail=(k,)
    )

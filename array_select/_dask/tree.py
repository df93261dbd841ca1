"""top_k and argmax: each block's best, with indices into the whole slice, merged in a tree."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from dask.highlevelgraph import HighLevelGraph

from .._ordering import argsort
from .._results import Array
from .._view import Shape
from .slices import Layer, Slices, add_tree, flat_indices

Best = Callable[
    [Array, int | None], Any
]  # (block, axis) -> values and indices, along the last axis


def _of_block(best: Best, shape: Shape, offsets: Shape, block: Array) -> Any:
    values, local = best(block, -1 if len(shape) == 1 else None)
    return values, flat_indices(local, block.shape[-len(shape) :], offsets, shape)


def _merge(best: Best, *parts: Any) -> Any:
    if len(parts) == 1:
        return parts[0]
    values, indices = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    order = argsort(indices)  # so that ties go to the earliest index
    values, chosen = best(np.take_along_axis(values, order, -1), -1)
    return values, np.take_along_axis(indices, np.take_along_axis(order, chosen, -1), -1)


def best(slices: Slices, choose: Best, k: int) -> list[Array]:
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

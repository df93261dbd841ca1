"""The distinct values and their counts: those of each block, merged in a tree."""

import dataclasses
import functools
import math
import operator
from typing import Any

import dask.array as da
import numpy as np
from dask._task_spec import TaskRef
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from ... import _masked
from ..._dtypes import numpy_dtype
from ..._ops.unique import Unique
from ..._results import Array
from . import blocks
from .graphs import Layer, declares_mask, has_unknown_sizes, meta_of, shaped, with_chunks_of
from .rechunking import flattened

Parts = tuple[NDArray[Any], ...]  # the values, and then any counts


def run(operation: Unique, x: Array) -> Any:
    """Each result is one block, of unknown size."""
    function = operation.function
    if has_unknown_sizes(x) and all(count == 1 for count in x.numblocks[1:]):
        x = with_chunks_of(x, 1)  # its blocks are in C order, and no task asks for their sizes
    results = operation.infer([shaped(function, "x", x)], has_float64=True)
    if any(count > 1 for count in x.numblocks[1:]):
        x = flattened(function, x)  # the first of two zeros is kept

    token, layer = tokenize(x, operation), Layer()
    name = f"{function}-{token}"
    leaves = [
        layer.add((name, number), _of_block, operation, TaskRef((x.name, *index)))
        for number, index in enumerate(np.ndindex(x.numblocks))
    ]
    root = layer.add_tree(
        f"{function}-merge-{token}", (), leaves, functools.partial(_merged, operation)
    )
    graph, arrays = HighLevelGraph.from_collections(name, layer, [x]), []
    for part, result in enumerate(results):
        own, last = f"{function}-{result.name}-{token}", Layer()
        last.add((own, 0), operator.getitem, root, part)
        whole = HighLevelGraph({**graph.layers, own: last}, {**graph.dependencies, own: {name}})
        meta = meta_of(1, numpy_dtype(result.dtype), part == 0 and declares_mask(function, x))
        arrays.append(da.Array(whole, own, ((math.nan,),), meta=meta))
    return operation.pack(arrays)


def _unique(operation: Unique, fields: tuple[str, ...], x: NDArray[Any]) -> Parts:
    found = _masked.run(dataclasses.replace(operation, fields=fields, result_type=None), (x,))
    return found if isinstance(found, tuple) else (found,)


def _of_block(operation: Unique, block: Any) -> Parts:
    return _unique(operation, operation.fields, blocks.read(operation.function, block))


def _merged(operation: Unique, *parts: Parts) -> Parts:
    values = blocks.join(operation.function, [part[0] for part in parts])
    if "counts" not in operation.fields:
        return _unique(operation, ("values",), values)
    values, places = _unique(operation, ("values", "inverse_indices"), values)
    counts = np.zeros(values.size, np.int64)
    np.add.at(counts, places, np.concatenate([part[1] for part in parts]))
    return values, counts

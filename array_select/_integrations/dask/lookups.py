"""isin and searchsorted. Each block of needles is looked up in each block of the table, and the
answers are combined in a tree: places add up, and a needle is a member if any block has it.
"""

import dataclasses
import functools
from typing import Any

import dask.array as da
import numpy as np
from dask._task_spec import DataNode, TaskRef
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

from ... import _masked, _wrapped
from ..._dtypes import numpy_dtype
from ..._engine import calls
from ..._libraries import kinds, to_host
from ..._libraries.contents import is_masked_data
from ..._ops.search import Comparison, IsIn, SearchSorted
from ..._ops.take import TakeAlongAxis
from ..._results import Array
from ..._shapes import Shape, Shaped
from . import take
from .graphs import Layer, as_lazy, declares_mask, meta_of, shaped
from .rechunking import flattened, rechunked


def run(operation: Comparison, inputs: tuple[Any, ...]) -> Array:
    function, (x1, x2) = operation.function, inputs[:2]
    sorter = inputs[2] if len(inputs) > 2 else None
    # The errors of the eager call. Its checks see one element of each lazy array.
    given = dict(zip(operation.input_names, inputs, strict=True))
    lazy = {n: shaped(function, n, a) for n, a in given.items() if kinds.is_dask(type(a))}
    given |= {n: np.asarray(a) for n, a in given.items() if is_masked_data(n, a)}
    given |= {name: np.zeros(1, numpy_dtype(own.dtype)) for name, own in lazy.items()}
    checked, arrays = operation.on(tuple(given.values()))
    described = {}
    for name, array in zip(checked.input_names, arrays, strict=True):
        shape, dtype = calls.shaped(function, name, array)
        described[name] = Shaped(lazy[name].shape if name in lazy else shape, dtype)
    (result,) = checked.infer(list(described.values()), has_float64=True)

    if isinstance(operation, SearchSorted) and sorter is not None:
        order = as_lazy(function, "sorter", sorter)
        order = order.map_blocks(_in_range, function, order.shape[-1], meta=order._meta)
        x1 = take.run(TakeAlongAxis(function, -1, checks_range=False), x1, order)
        operation = dataclasses.replace(operation, has_sorter=False)
    needles, table = (x1, x2) if isinstance(operation, IsIn) else (x2, x1)
    has_rows = isinstance(operation, SearchSorted) and len(described["x1"].shape) > 1
    if has_rows:
        needles, table = as_lazy(function, "x2", needles), as_lazy(function, "x1", table)
        chunks = (table if table.npartitions > needles.npartitions else needles).chunks[:-1]
        needles, table = (rechunked(function, a, (*chunks, a.chunks[-1])) for a in (needles, table))
    elif kinds.is_dask(type(table)):
        table = flattened(function, table)
    assert result.shape is not None
    return _looked_up(operation, needles, table, has_rows, result.shape, numpy_dtype(result.dtype))


def _in_range(block: Any, function: str, length: int) -> NDArray[Any]:
    sorter = to_host(function, "sorter", block)
    SearchSorted.check_sorter(function, sorter[(sorter < 0) | (sorter >= length)][:1], length)
    return sorter


def _looked_up(
    operation: Comparison,
    needles: Any,
    table: Any,
    has_rows: bool,
    shape: Shape,
    dtype: np.dtype[Any],
) -> Array:
    """One of `needles` and `table` may be in memory. That goes to the tasks whole."""
    function, token, layer = operation.function, tokenize(operation, needles, table), Layer()
    name = f"{function}-{token}"
    lazy = [array for array in (needles, table) if kinds.is_dask(type(array))]
    given = f"{function}-input-{token}"
    if len(lazy) == 1:
        layer[given] = DataNode(given, table if lazy[0] is needles else needles)

    def block(array: Any, *index: int) -> Any:
        return TaskRef((array.name, *index) if kinds.is_dask(type(array)) else given)

    chunks = needles.chunks if lazy[0] is needles else tuple((size,) for size in shape)
    tables = table.numblocks[-1] if lazy[-1] is table else 1
    for index in np.ndindex(*map(len, chunks)):
        rows = index[:-1] if has_rows else ()
        answers = [
            layer.add(
                (f"{function}-search-{token}", *index, part),
                _answer,
                operation,
                block(needles, *index),
                block(table, *rows, part),
            )
            for part in range(tables)
        ]
        combine = functools.partial(_combined, operation)
        layer.add(
            (name, *index),
            combine,
            layer.add_tree(f"{function}-merge-{token}", index, answers, combine),
        )
    meta = meta_of(len(chunks), dtype, declares_mask(function, needles))
    return da.Array(HighLevelGraph.from_collections(name, layer, lazy), name, chunks, meta=meta)


def _answer(operation: Comparison, needles: Any, table: Any) -> Any:
    pair = (needles, table) if isinstance(operation, IsIn) else (table, needles)
    return _masked.run(operation, _wrapped.unwrap(operation, pair, None, {}).inputs)


def _combined(operation: Comparison, *answers: Any) -> Any:
    if isinstance(operation, IsIn):
        return functools.reduce(np.logical_and if operation.invert else np.logical_or, answers)
    return functools.reduce(np.add, answers)

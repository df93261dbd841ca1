"""Sorts, selections and searches, in which a masked entry acts as NaN does, and stays masked.

Each runs on *stand-ins*: copies that order as the data do, with NaN for each masked entry. That
gives indices, and the values are then taken from the data and from their mask.
"""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dtypes import INT64
from .._engine import calls
from .._engine.operation import Operation, Result
from .._engine.program import Program
from .._libraries import kinds, to_host
from .._libraries.contents import is_masked_data, survives
from .._ops.keep_top import KeepTop
from .._ops.kthvalue import KthValue
from .._ops.partition import Partition
from .._ops.rank import Rank
from .._ops.rows import Axes
from .._ops.search import Comparison, IsIn, SearchSorted
from .._ops.sort import Sort
from .._ops.take import TakeAlongAxis
from .._ops.top_k import TopK
from .._ops.unique import Unique
from .._results import UniqueAllResult
from . import delivery

Inputs = tuple[Any, ...]
MaskedArray = Any  # naming the class would import numpy.ma, which NumPy puts off


def run(operation: Operation, inputs: Inputs, out: Any) -> Any:
    if isinstance(operation, Comparison):
        return _compare(operation, inputs)
    x = inputs[0]
    if _masks_nothing(inputs):
        result = calls.run(operation, _bare(operation, inputs), out)
        return _as_masked(operation, x, result) if out is None else result
    _inferred(operation, inputs)  # the errors for the data's own dtypes
    if isinstance(operation, TakeAlongAxis):
        return _taken(operation, x, inputs[1])
    found = calls.run(*_on_stand_ins(operation, inputs))
    return delivery.deliver(operation, np.asarray(x), _results(operation, x, found), out)


def plan(operation: Operation, inputs: Inputs, out: Any) -> tuple[Program, int]:
    if isinstance(operation, Comparison | TakeAlongAxis) or _masks_nothing(inputs):
        return calls.program_of(*operation.on(_bare(operation, inputs)), out), 0
    delivery.check(operation, np.asarray(inputs[0]), _inferred(operation, inputs), out)
    indexing, stand_ins = _on_stand_ins(operation, inputs)
    copies = [own for own, given in zip(stand_ins, inputs, strict=True) if own is not given]
    return calls.program_of(indexing, stand_ins), sum(copy.nbytes for copy in copies)


def _masks_nothing(inputs: Inputs) -> bool:
    return not any(kinds.is_masked(type(array)) and np.ma.is_masked(array) for array in inputs)


def _bare(operation: Operation, inputs: Inputs) -> Inputs:
    named = zip(operation.input_names, inputs, strict=True)
    return tuple([np.asarray(a) if is_masked_data(name, a) else a for name, a in named])


def _inferred(operation: Operation, inputs: Inputs) -> list[Result]:
    named = zip(operation.input_names, _bare(operation, inputs), strict=True)
    described = [calls.shaped(operation.function, name, array) for name, array in named]
    return operation.infer(described, has_float64=True)


def _as_masked(operation: Operation, x: Any, result: Any) -> Any:
    """For data in which nothing is masked: the kind of result does not depend on that."""
    if isinstance(operation, Rank):
        return np.ma.MaskedArray(result)
    first, *rest = result if isinstance(result, tuple) else (result,)
    if not operation.returns_values or np.isscalar(first) or not kinds.is_masked(type(x)):
        return result
    return operation.pack([_like(x, first), *rest])


def _with_nans(function: str, x: MaskedArray) -> NDArray[Any]:
    """Integers become floats. Where that would round them, their places in the order do."""
    data, dtype = np.asarray(x), calls.shaped(function, "x", np.asarray(x)).dtype
    if not dtype.has_nans:
        real = np.dtype(np.float32 if dtype.size <= 2 else np.float64)
        if not survives(data, real):
            _, data = calls.run(Unique(function, ("values", "inverse_indices")), (data,))
        data = data.astype(real)
    nan = "NaT" if dtype.is_time else complex(np.nan, np.nan) if dtype.kind == "c" else np.nan
    return np.where(np.ma.getmask(x), np.array(nan, data.dtype), data)


def _on_stand_ins(operation: Operation, inputs: Inputs) -> tuple[Operation, Inputs]:
    """The call that says where the operation's values are."""
    function, named = operation.function, zip(operation.input_names, inputs, strict=True)
    stand_ins = [_with_nans(function, a) if is_masked_data(name, a) else a for name, a in named]
    if isinstance(operation, Sort) and operation.returns_values:
        operation = dataclasses.replace(operation, index_dtype=INT64, with_values=False)
    elif isinstance(operation, Partition):
        operation = dataclasses.replace(operation, gives_indices=True)
    elif isinstance(operation, Unique):
        operation = dataclasses.replace(operation, fields=_and_indices(operation), result_type=None)
    return operation, tuple(stand_ins)


def _and_indices(unique: Unique) -> tuple[str, ...]:
    return tuple([name for name in UniqueAllResult._fields if name in (*unique.fields, "indices")])


def _results(operation: Operation, x: MaskedArray, found: Any) -> list[Any]:
    """From what the call on the stand-ins has found."""
    function = operation.function

    def at(axis: int | None, indices: NDArray[Any]) -> MaskedArray:
        return _taken(TakeAlongAxis(function, axis, checks_range=False), x, indices)

    if isinstance(operation, Rank | KeepTop):
        mask = np.ma.getmaskarray(x).reshape(found.shape).copy()
        return [_like(x if operation.returns_values else None, found, mask)]
    if isinstance(operation, Sort) and operation.with_values:
        return [at(operation.axis, found), found]
    if isinstance(operation, Sort | Partition) and operation.returns_values:
        return [at(operation.axis, found)]
    if isinstance(operation, KthValue):
        indices = np.asarray(found.indices)
        along = Axes.of(function, x.shape, operation.axis).ordered_shape(1)
        return [at(operation.axis, indices.reshape(along)).reshape(indices.shape), indices]
    if isinstance(operation, TopK):
        is_flat = x.ndim <= 1
        values = at(None, found.indices.ravel()) if is_flat else at(operation.axis, found.indices)
        values = values.reshape(found.indices.shape)
        values[found.indices < 0] = np.zeros((), values.dtype)  # beyond a row's length
        return [values, found.indices]
    if isinstance(operation, Unique):
        parts = dict(zip(_and_indices(operation), found, strict=True))
        axis, firsts = getattr(operation, "axis", None), parts["indices"]
        if axis is not None:
            firsts = np.moveaxis(firsts.reshape(-1, *[1] * (x.ndim - 1)), 0, axis)
        parts["values"] = at(axis, firsts)
        return [parts[name] for name in operation.fields]
    return [found]


def _taken(take: TakeAlongAxis, x: Any, indices: Any) -> MaskedArray:
    parts = np.asarray(x), np.ma.getmaskarray(x)
    data, mask = (calls.run(take, (part, indices)) for part in parts)
    return _like(x, data, mask)


def _like(x: Any, data: NDArray[Any], mask: Any = np.ma.nomask) -> MaskedArray:
    """Values of `x`, with the `fill_value` that it was given. NumPy's default may not fit."""
    return np.ma.MaskedArray(data, mask, fill_value=getattr(x, "_fill_value", None))


def _compare(operation: Comparison, inputs: Inputs) -> Any:
    """The answer for a masked element is masked."""
    x1, x2, *sorter = inputs
    elements, table = (x1, x2) if isinstance(operation, IsIn) else (x2, x1)
    is_masked = kinds.is_masked(type(elements))
    bare = _filled(elements, np.zeros((), elements.dtype)) if is_masked else elements
    if isinstance(operation, SearchSorted):
        answers = _places(operation, table, bare, *sorter)
    else:
        members = table.compressed() if kinds.is_masked(type(table)) else table
        answers = calls.run(*operation.on((bare, members)))
    if not is_masked:
        return answers
    mask = np.ma.getmaskarray(elements)
    if isinstance(operation, IsIn):
        answers[mask] = operation.invert  # a masked array of bools indexes by its data alone
    masked = np.ma.MaskedArray(answers, mask.copy(), fill_value=getattr(operation, "invert", None))
    return masked[()] if operation.gives_scalars else masked


def _filled(x: MaskedArray, value: NDArray[Any]) -> NDArray[Any]:
    return np.where(np.ma.getmask(x), value, np.asarray(x))


def _places(search: SearchSorted, table: Any, elements: Any, *sorter: Any) -> Any:
    """Integers keep their dtype, so that they are compared exactly."""
    function = search.function
    if not kinds.is_masked(type(table)):
        return calls.run(*search.on((table, elements, *sorter)))
    if table.dtype.kind not in "biu":
        return calls.run(*search.on((_with_nans(function, table), elements, *sorter)))
    greatest = np.array(True if table.dtype.kind == "b" else np.iinfo(table.dtype).max, table.dtype)
    places = calls.run(*search.on((_filled(table, greatest), elements, *sorter)))
    # Only a NaN can come after the masked entries.
    host = np.asarray(to_host(function, "x2", elements))
    passes_masked = (host != host) & (search.side == "right")
    valid = table.count(-1, keepdims=table.ndim > 1)
    return np.where(passes_masked, places, np.minimum(places, valid))[()]

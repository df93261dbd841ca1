"""The lazy forms of the functions. This package is imported only when a dask array turns up.

`cost` picks one of three methods for a selection: `whole`, `tree` or `passes`. A sort takes `whole`
or `exchange`, and the other functions have a module each.
"""

import dataclasses
from typing import Any

import numpy as np

from ..._engine import calls
from ..._engine.operation import Operation
from ..._libraries import kinds, to_host
from ..._ops.extreme import Extreme
from ..._ops.groups import GroupStatistic
from ..._ops.keep_top import KeepTop
from ..._ops.kthvalue import KthValue
from ..._ops.lexsort import LexSort
from ..._ops.mode import Mode
from ..._ops.ragged import Ragged
from ..._ops.rank import Rank
from ..._ops.search import Comparison
from ..._ops.sort import Sort
from ..._ops.spread import Spread
from ..._ops.statistic import Statistic
from ..._ops.take import TakeAlongAxis
from ..._ops.top_k import TopK
from ..._ops.unique import Unique
from ..._ops.windows import Windowed
from ..._results import Array
from . import (
    cohorts,
    cost,
    distinct,
    exchange,
    lookups,
    overlapping,
    passes,
    take,
    tree,
    unsized,
    whole,
)
from .graphs import check_call, shaped
from .slices import Ordering, Reduction, Slices


def run(operation: Operation, inputs: tuple[Any, ...], out: Any) -> Any:
    """As `calls.run`, which refuses a dask array, for an `x` that is one."""
    if type(operation) is Unique and set(operation.fields) <= {"values", "counts"}:
        check_call(operation.function, out)
        return distinct.run(operation, inputs[0])
    if isinstance(operation, Ragged) or not isinstance(
        operation, Reduction | Windowed | Comparison | TakeAlongAxis
    ):
        return calls.run(operation, inputs, out)
    check_call(operation.function, out)
    if isinstance(operation, Windowed):
        return overlapping.run(operation, inputs[0])
    if isinstance(operation, Comparison):
        return lookups.run(operation, inputs)
    if isinstance(operation, TakeAlongAxis):
        return take.run(operation, *inputs)
    if isinstance(operation, Statistic) and unsized.applies(operation, inputs[0]):
        return unsized.run(operation, inputs[0])
    if isinstance(operation, LexSort) and operation.count is None:
        operation.infer([shaped(operation.function, "keys", inputs[0])], has_float64=True)
        inputs = tuple(inputs[0])
        operation = dataclasses.replace(operation, count=len(inputs))
    if isinstance(operation, GroupStatistic) and operation.groups is None:
        operation = dataclasses.replace(operation, groups=_count_groups(operation, inputs))
    if isinstance(operation, GroupStatistic) and (parts := cohorts.split(operation, inputs)):
        return cohorts.joined(operation, inputs[0], [_run_on_slices(*part) for part in parts])
    return _run_on_slices(operation, inputs)


def _run_on_slices(operation: Reduction, inputs: tuple[Any, ...]) -> Any:
    slices = Slices(operation, inputs)
    if isinstance(operation, Sort | Rank) and exchange.is_needed(slices):
        if isinstance(operation, Sort) and operation.with_values:  # an exchange gives one result
            argsort = dataclasses.replace(operation, with_values=False)
            halves = dataclasses.replace(argsort, index_dtype=None), argsort
            return operation.pack([_run_on_slices(half, inputs) for half in halves])
        return slices.in_place(exchange.run(slices, operation))
    if isinstance(operation, KeepTop) and operation.axis is None:
        return slices.in_place(*_reduce(slices)).reshape(inputs[0].shape)
    return operation.pack([slices.in_place(array) for array in _reduce(slices)])


def _count_groups(operation: GroupStatistic, inputs: tuple[Any, ...]) -> int:
    """The result's shape depends on it, so lazy labels are computed for it."""
    function, labels = operation.function, operation.named(inputs)["labels"]
    named = zip(operation.input_names, inputs, strict=True)
    operation.check_beside([shaped(function, name, value) for name, value in named])
    if not kinds.is_dask(type(labels)):
        labels = to_host(function, "labels", labels)
    return operation.groups_up_to(int(np.max(labels)), inputs[0].shape) if labels.size else 0


def _reduce(slices: Slices) -> list[Array]:
    operation = slices.operation
    if not slices.are_split or isinstance(operation, GroupStatistic | Spread | Mode | Ordering):
        return whole.reduce(slices)
    if isinstance(operation, TopK) and operation.has_lengths:
        return whole.reduce(slices)
    if isinstance(operation, KthValue) and slices.declares_mask:
        return whole.reduce(slices)
    if isinstance(operation, TopK | Extreme):
        return tree.reduce(slices, operation)
    schedule = cost.schedule(slices, len(operation.q) if isinstance(operation, Statistic) else 1)
    return whole.reduce(slices) if schedule is None else passes.reduce(slices, operation, schedule)

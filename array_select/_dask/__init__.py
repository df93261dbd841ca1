"""The lazy forms of the functions. This package is imported only when a dask array turns up.

`cost` picks one of three methods for a call: `whole`, `tree` or `passes`.
"""

import dataclasses
from typing import Any

import numpy as np

from .._engine import calls
from .._engine.operation import Operation
from .._libraries import kinds, to_host
from .._ops.extreme import Extreme
from .._ops.groups import GroupStatistic
from .._ops.lexsort import LexSort
from .._ops.rank import Rank
from .._ops.spread import Spread
from .._ops.statistic import Statistic
from .._ops.top_k import TopK
from .._results import Array
from . import cost, passes, tree, whole
from .slices import Reduction, Slices, shaped


def run(operation: Operation, inputs: tuple[Any, ...], out: Any) -> Any:
    """As `calls.run`, which refuses a dask array, for an `x` that is one."""
    if not isinstance(operation, Reduction):
        return calls.run(operation, inputs, out)
    if isinstance(operation, LexSort) and operation.count is None:
        operation.infer([shaped(operation.function, "keys", inputs[0])], has_float64=True)
        inputs = tuple(inputs[0])
        operation = dataclasses.replace(operation, count=len(inputs))
    if isinstance(operation, GroupStatistic) and operation.groups is None:
        operation = dataclasses.replace(operation, groups=_count_groups(operation, inputs))
    slices = Slices(operation, inputs, out)
    return operation.pack([slices.in_place(array) for array in _reduce(slices)])


def _count_groups(operation: GroupStatistic, inputs: tuple[Any, ...]) -> int:
    """The result's shape depends on it, so lazy labels are computed for it."""
    function, labels = operation.function, operation.named(inputs)["labels"]
    named = zip(operation.input_names, inputs, strict=True)
    operation.check_beside([shaped(function, name, value) for name, value in named])
    if not kinds.is_dask(type(labels)):
        labels = to_host(function, "labels", labels)
    return operation.groups_up_to(int(np.max(labels))) if labels.size else 0


def _reduce(slices: Slices) -> list[Array]:
    operation = slices.operation
    if not slices.are_split or isinstance(operation, GroupStatistic | Spread | Rank | LexSort):
        return whole.reduce(slices)
    if isinstance(operation, TopK | Extreme):
        return tree.reduce(slices, operation)
    schedule = cost.schedule(slices, len(operation.q) if isinstance(operation, Statistic) else 1)
    return whole.reduce(slices) if schedule is None else passes.reduce(slices, operation, schedule)

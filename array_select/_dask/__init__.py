"""The lazy forms of the functions. This package is imported only when a dask array turns up.

`cost` picks one of three methods for a call: `whole`, `tree` or `passes`.
"""

from typing import Any

import dask.array as da

from .._engine import calls
from .._engine.operation import Operation
from .._ops.extreme import Extreme
from .._ops.kthvalue import KthValue
from .._ops.statistic import Statistic
from .._ops.top_k import TopK
from .._results import Array
from . import cost, passes, tree, whole
from .slices import Slices


def run(operation: Operation, inputs: tuple[Any, ...], out: Any) -> Any:
    """As `calls.run`, which refuses a dask array, for an `x` that is one."""
    if not isinstance(operation, Statistic | KthValue | TopK | Extreme):
        return calls.run(operation, inputs, out)
    arrays = _reduce(Slices(operation, inputs[0], out))
    if isinstance(operation, TopK) and operation.axis is not None:
        if inputs[0].ndim:
            arrays = [da.moveaxis(array, -1, operation.axis) for array in arrays]
        elif operation.k:
            arrays = [array[0] for array in arrays]
    return operation.pack(arrays)


def _reduce(slices: Slices) -> list[Array]:
    operation = slices.operation
    if not slices.are_split:
        return whole.reduce(slices)
    if isinstance(operation, TopK | Extreme):
        return tree.reduce(slices, operation)
    schedule = cost.schedule(slices, len(operation.q) if isinstance(operation, Statistic) else 1)
    return whole.reduce(slices) if schedule is None else passes.reduce(slices, operation, schedule)

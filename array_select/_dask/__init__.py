"""The lazy forms of the functions. This package is imported only when a dask array turns up."""

import dataclasses
import functools
from typing import Any

import dask.array as da
import numpy as np

from .. import _masked
from .._devices import runtime
from .._engine import calls
from .._engine.operation import Operation
from .._ops.extreme import Extreme
from .._ops.kthvalue import KthValue
from .._ops.statistic import Statistic
from .._ops.top_k import TopK
from .._results import Array
from . import radix, tree
from .slices import Slices


def run(operation: Operation, inputs: tuple[Any, ...], out: Any) -> Any:
    """As `calls.run`, which refuses a dask array, for an `x` that is one."""
    match operation:
        case Statistic():
            arrays = _statistic(operation, Slices(operation, operation.axis, inputs[0], out))
        case KthValue():
            arrays = _kthvalue(operation, Slices(operation, operation.axis, inputs[0], out))
        case TopK():
            arrays = _top_k(operation, inputs[0], Slices(operation, operation.axis, inputs[0], out))
        case Extreme():
            arrays = _extreme(operation, Slices(operation, operation.axis, inputs[0], out))
        case _:
            return calls.run(operation, inputs, out)
    return operation.pack(arrays)


def _are_long(slices: Slices) -> bool:
    """Whether to select by histograms, and not to rechunk."""
    if not slices.are_split or slices.are_masked or slices.x.size == 0:
        return False
    tuning = runtime.host().tuning
    few = slices.count == 1 or (
        slices.count <= tuning["dask_slices"] and slices.length >= tuning["dask_slice_elements"]
    )
    return bool(few or slices.length * slices.x.dtype.itemsize > tuning["dask_slice_bytes"])


def _of_block(operation: Operation, block: Array) -> Any:
    result = _masked.run(operation, (block,))
    return result if isinstance(result, tuple) else (result,)


def _statistic(statistic: Statistic, slices: Slices) -> list[Array]:
    trailing = dataclasses.replace(statistic, axis=slices.axes, keepdims=False)
    if _are_long(slices):
        arrays = radix.select(slices, trailing)
    else:
        arrays = slices.map_whole(functools.partial(_of_block, trailing), statistic.q_shape)
    return [slices.restored(array, statistic.keepdims) for array in arrays]


def _kthvalue(kthvalue: KthValue, slices: Slices) -> list[Array]:
    if _are_long(slices):
        one_pick = Statistic(slices.function, (0.0,), method="lower", return_indices=True)
        arrays = radix.select(slices, one_pick, kthvalue.k - 1)
    else:
        axis = -1 if len(slices.axes) == 1 else None
        trailing = dataclasses.replace(kthvalue, axis=axis, keepdims=False)
        arrays = slices.map_whole(functools.partial(_of_block, trailing))
    return [slices.restored(array, kthvalue.keepdims) for array in arrays]


def _top_k(top: TopK, x: Array, slices: Slices) -> list[Array]:
    if x.size == 0:
        return [da.from_array(part) for part in calls.run(top, (np.empty(x.shape, x.dtype),))]
    arrays = tree.best(slices, top)
    if top.axis is None:
        return arrays
    if x.ndim:
        return [da.moveaxis(array, -1, top.axis) for array in arrays]
    return [array[0] if top.k else array for array in arrays]


def _unless_nan(extreme: Extreme, values: Array, indices: Array) -> Array:
    extreme.refuse_nans(values)
    return indices


def _extreme(extreme: Extreme, slices: Slices) -> list[Array]:
    if extreme.skip_nans:  # one block's share of a slice may well be all NaN
        values, indices = tree.best(slices, TopK(extreme.function, 1, -1, extreme.largest))
        check = functools.partial(_unless_nan, extreme)
        indices = da.map_blocks(check, values, indices, meta=indices._meta)
    else:
        values, indices = tree.best(slices, extreme)
    wanted = [values, indices] if extreme.with_values else [indices]
    return [slices.restored(array[..., 0], extreme.keepdims) for array in wanted]

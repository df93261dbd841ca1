"""From a public function's arguments to an operator's, in the form that rules.py describes."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..._engine.calls import split_out
from ..._engine.operation import Operation
from ..._libraries import to_host, torch_guards
from ..._libraries.base import misplaced
from ..._libraries.torch import TORCH, TORCH_DTYPES
from ..._ops import per_row
from ..._ops.extreme import Extreme
from ..._ops.filtered import Filtered
from ..._ops.keep_top import KeepTop
from ..._ops.kthvalue import KthValue
from ..._ops.rows import Axes
from ..._ops.sort import Sort
from ..._ops.statistic import Statistic
from ..._ops.take import TakeAlongAxis
from ..._ops.top_k import TopK
from . import Traceable, operators
from .rules import Tensor, inferred

Inputs = Sequence[Tensor]


def run(traceable: Traceable, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    q_tensor = None

    def described(name: str, value: Any) -> Any:
        """Only `k` stays symbolic, and a tensor of quantiles is read when the operator runs."""
        nonlocal q_tensor
        if name == "q" and isinstance(value, torch.Tensor):
            q_tensor = value
            return np.zeros([int(size) for size in value.shape])
        return value if name == "k" else _concrete(value)

    call = traceable.describe(
        *map(described, traceable.positional, args),
        *args[len(traceable.positional) :],
        **{name: described(name, value) for name, value in kwargs.items()},
    )
    operation, function = call.operation, call.operation.function
    named = zip(operation.input_names, call.inputs, strict=True)
    inputs = [_as_tensor(function, name, value) for name, value in named]
    wanted = inferred(operation, inputs)
    if q_tensor is None:
        found = _through_operator(operation, inputs)
    else:
        torch_guards.check_no_gradient(function, "q", q_tensor)
        found = _statistic(operation, inputs, q_tensor.reshape(-1))

    found = found if isinstance(found, tuple) else (found,)
    results = [result.reshape(shape) for result, (shape, _) in zip(found, wanted, strict=True)]
    if call.out is None:
        return operation.pack(results)
    outs = split_out(operation, call.out)
    for name, out, result in zip(operation.out_names, outs, results, strict=True):
        _check_out(function, name, out, result)
    return operation.pack([out.copy_(result) for out, result in zip(outs, results, strict=True)])


def _concrete(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_concrete(item) for item in value]
    if isinstance(value, torch.SymInt):
        return int(value)
    return float(value) if isinstance(value, torch.SymFloat) else value


def _as_tensor(function: str, name: str, value: Any) -> Tensor:
    if isinstance(value, torch.Tensor):
        TORCH.check_kind(function, name, value)
        return value
    array = to_host(function, name, value)
    return torch.tensor(array.astype(array.dtype.newbyteorder("=")), device="cpu")


def _check_out(function: str, name: str, out: Any, result: Tensor) -> None:
    if not isinstance(out, torch.Tensor) or out.device != result.device:
        raise misplaced(function, name, out, f"a torch tensor on {result.device}")
    if out.shape != result.shape:
        problem = f"shape {tuple(result.shape)}, but has {tuple(out.shape)}"
    elif out.dtype != result.dtype:
        problem = f"dtype {result.dtype}, but has {out.dtype}"
    else:
        return
    raise ValueError(f"{function}: {name} must have {problem}")


def _along_one_axis(operation: Any, inputs: Inputs) -> tuple[Any, ...]:
    """`x`, its axis, and then the inputs that have a value for each row."""
    x, *others = inputs
    axes = Axes.of(operation.function, tuple(x.shape), operation.axis)
    if axes.flattened or axes.adds_axis:
        return x.reshape(-1), 0, *[other.reshape(1) for other in others]
    shaped = [other.reshape(per_row.at_rank_of_x(tuple(other.shape), axes)) for other in others]
    return x, axes.axes[0], *shaped


def _along_axes(operation: Filtered, inputs: Inputs) -> tuple[Tensor, list[int], dict[str, Tensor]]:
    """`x`, its axes, and the inputs beside it."""
    shape = tuple(inputs[0].shape)
    axes = Axes.of(operation.function, shape, operation.axis)
    x, beside = inputs[0][..., None] if axes.adds_axis else inputs[0], {}
    for name, tensor in operation.named(inputs).items():
        along = operation.axes_of(name, tuple(tensor.shape), shape)
        ordered = tensor.permute([along.index(axis) for axis in sorted(along)])
        beside[name] = ordered[tuple(slice(None) if a in along else None for a in range(x.ndim))]
    return x, list(axes.axes), beside


@functools.singledispatch
def _through_operator(operation: Operation, inputs: Inputs) -> Any:
    raise NotImplementedError(type(operation))


@_through_operator.register
def _sort(sort: Sort, inputs: Inputs) -> Any:
    arguments = *_along_one_axis(sort, inputs), sort.descending, sort.nan_first
    if sort.index_dtype is None:
        return operators.SORT.default(*arguments)
    return operators.ARGSORT.default(*arguments, TORCH_DTYPES[sort.index_dtype])


@_through_operator.register
def _top_k(top: TopK, inputs: Inputs) -> Any:
    x, axis, *lengths = _along_one_axis(top, inputs)
    ordering = top.largest, top.by_index, top.nan_first, TORCH_DTYPES[top.index_dtype]
    return operators.TOP_K.default(x, axis, top.k, lengths[0] if lengths else None, *ordering)


@_through_operator.register
def _kthvalue(kth: KthValue, inputs: Inputs) -> Any:
    x, axis = _along_one_axis(kth, inputs)
    return operators.KTHVALUE.default(x, axis, kth.k, TORCH_DTYPES[kth.index_dtype])


@_through_operator.register
def _take_along_axis(take: TakeAlongAxis, inputs: Inputs) -> Any:
    x, axis = _along_one_axis(take, inputs[:1])
    indices = inputs[1] if inputs[1].ndim else inputs[1][None]
    return operators.TAKE_ALONG_AXIS.default(x, axis, indices)


@_through_operator.register
def _keep_top(keep: KeepTop, inputs: Inputs) -> Any:
    x, axis, *others = _along_one_axis(keep, inputs)
    given = dict(zip(keep.per_row, others, strict=True))
    cuts = keep.count, given.get("k"), keep.share, given.get("p")
    return operators.KEEP_TOP.default(x, axis, *cuts, float(keep.fill))


@_through_operator.register
def _extreme(extreme: Extreme, inputs: Inputs) -> Any:
    x, axes, beside = _along_axes(extreme, inputs)
    dtype = TORCH_DTYPES[extreme.index_dtype]
    if extreme.with_values:
        return operators.EXTREME.default(x, axes, extreme.largest, dtype)
    waits = extreme.skip_nans and extreme.default is None
    op = operators.ARG_EXTREME.waiting if waits else operators.ARG_EXTREME.default
    missing = extreme.skip_nans, extreme.nodata, extreme.default
    return op(x, axes, beside.get("where"), extreme.largest, *missing, dtype)


@_through_operator.register
def _statistic(statistic: Statistic, inputs: Inputs, q_tensor: Tensor | None = None) -> Any:
    x, axes, beside = _along_axes(statistic, inputs)
    operator = operators.QUANTILE_WITH_INDEX if statistic.return_indices else operators.QUANTILE
    may_lack_result = statistic.picks and not x.is_floating_point() and statistic.nodata is None
    waits = q_tensor is not None or (bool(beside) and may_lack_result)
    return (operator.waiting if waits else operator.default)(
        x,
        axes,
        statistic.q,
        q_tensor,
        statistic.scale,
        statistic.method,
        beside.get("where"),
        beside.get("weights"),
        statistic.skip_nans,
        statistic.nodata,
        statistic.dtype and TORCH_DTYPES[statistic.dtype],
    )

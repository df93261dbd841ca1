"""From an operation in canonical form to its torch operator, which operators.py has registered."""

import functools
from dataclasses import dataclass
from typing import Any

import torch

from ..._engine.operation import Operation
from ..._libraries.torch import TORCH_DTYPES
from ..._ops.extreme import Extreme
from ..._ops.groups import GroupTopK
from ..._ops.keep_top import KeepTop
from ..._ops.kthvalue import KthValue
from ..._ops.ragged import RaggedSort, RaggedStatistic, RaggedTopK
from ..._ops.sort import Sort
from ..._ops.statistic import Statistic
from ..._ops.take import TakeAlongAxis
from ..._ops.top_k import TopK
from ..tracing.canonical import Inputs
from ..tracing.gradients import Autodiff, Results

Tensor = Any
OPS = torch.ops.array_select


def through_operator(operation: Any, inputs: Inputs, q_tensor: Tensor | None = None) -> Results:
    """`q_tensor` takes the place of a statistic's `q`."""
    if isinstance(operation, Statistic):
        name = "quantile_with_index" if operation.return_indices else "quantile"
        found = _statistic(name, operation, inputs, q_tensor)
    else:
        found = _call(operation, *inputs)
    return found if isinstance(found, tuple) else (found,)


@functools.singledispatch
def _call(operation: Operation, *inputs: Tensor) -> Any:
    raise NotImplementedError(type(operation))


@_call.register
def _sort(sort: Sort, x: Tensor) -> Any:
    arguments = x, sort.axis, sort.descending, sort.nan_first
    if sort.with_values:
        return OPS.sort_with_indices.default(*arguments)
    if sort.index_dtype is None:
        return OPS.sort.default(*arguments)
    return OPS.argsort.default(*arguments, TORCH_DTYPES[sort.index_dtype])


@_call.register
def _top_k(top: TopK, x: Tensor, lengths: Tensor | None = None) -> Any:
    ordering = top.largest, top.by_index, top.nan_first, TORCH_DTYPES[top.index_dtype]
    return OPS.top_k.default(x, top.axis, top.k, lengths, *ordering)


@_call.register
def _ragged_sort(sort: RaggedSort, x: Tensor, offsets: Tensor) -> Any:
    arguments = x, offsets, sort.descending, sort.nan_first
    if sort.with_values:
        return OPS.ragged_sort_with_indices.default(*arguments)
    if sort.index_dtype is None:
        return OPS.ragged_sort.default(*arguments)
    return OPS.ragged_argsort.default(*arguments, TORCH_DTYPES[sort.index_dtype])


@_call.register
def _ragged_top_k(top: RaggedTopK, x: Tensor, offsets: Tensor) -> Any:
    ordering = top.largest, top.by_index, top.nan_first, TORCH_DTYPES[top.index_dtype]
    return OPS.ragged_top_k.default(x, offsets, top.k, *ordering)


@_call.register
def _group_top_k(top: GroupTopK, x: Tensor, labels: Tensor) -> Any:
    dtype = TORCH_DTYPES[top.index_dtype]
    return OPS.group_top_k.default(x, labels, top.k, top.groups, top.largest, dtype)


@_call.register
def _kthvalue(kth: KthValue, x: Tensor) -> Any:
    return OPS.kthvalue.default(x, kth.axis, kth.k, TORCH_DTYPES[kth.index_dtype])


@_call.register
def _take_along_axis(take: TakeAlongAxis, x: Tensor, indices: Tensor) -> Any:
    return OPS.take_along_axis.default(x, take.axis, indices)


@_call.register
def _keep_top(keep: KeepTop, x: Tensor, *others: Tensor) -> Any:
    given = dict(zip(keep.per_row, others, strict=True))
    cuts = keep.count, given.get("k"), keep.share, given.get("p")
    return OPS.keep_top.default(x, keep.axis, *cuts, float(keep.fill))


@_call.register
def _extreme(extreme: Extreme, x: Tensor, where: Tensor | None = None) -> Any:
    dtype = TORCH_DTYPES[extreme.index_dtype]
    if extreme.with_values:
        return OPS.extreme.default(x, extreme.axis, extreme.largest, dtype)
    waits = extreme.skip_nans and extreme.default is None
    op = OPS.arg_extreme.waiting if waits else OPS.arg_extreme.default
    missing = extreme.skip_nans, extreme.nodata, extreme.default
    return op(x, extreme.axis, where, extreme.largest, *missing, dtype)


def _statistic(name: str, statistic: Statistic, inputs: Inputs, q_tensor: Tensor | None) -> Any:
    x, beside = inputs[0], statistic.named(inputs)
    may_lack_result = statistic.picks and not x.is_floating_point() and statistic.nodata is None
    waits = q_tensor is not None or (bool(beside) and may_lack_result)
    is_ragged = isinstance(statistic, RaggedStatistic)
    operator = getattr(OPS, f"ragged_{name}" if is_ragged else name)
    op = operator.waiting if waits else operator.default
    if is_ragged:
        return op(*inputs, statistic.q, q_tensor, statistic.method, statistic.nodata)
    return op(
        x,
        statistic.axis,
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


@dataclass
class Autograd(Autodiff):
    """The same for a detached `x`, as the gradient rules need it."""

    q_tensor: Tensor | None
    xp = torch

    def run(self, operation: Any, inputs: Inputs) -> Results:
        return through_operator(operation, [inputs[0].detach(), *inputs[1:]], self.q_tensor)

    def sources(self, statistic: Statistic, inputs: Inputs) -> Results:
        detached = [inputs[0].detach(), *inputs[1:]]
        return tuple(_statistic("quantile_sources", statistic, detached, self.q_tensor))

    def as_indices(self, integers: Tensor) -> Tensor:
        return integers.long()

    def gather(self, x: Tensor, axis: int, indices: Tensor) -> Tensor:
        return x.gather(axis, indices.long())

    def with_values(self, exact: Tensor, differentiable: Tensor) -> Tensor:
        """The bits go into a copy, since selective checkpointing may have saved the other."""
        result = differentiable.to(exact.dtype, memory_format=torch.contiguous_format, copy=True)
        result.detach().copy_(exact)
        return result

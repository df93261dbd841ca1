"""The autograd rules.

Each runs its operator on a detached `x` to learn which elements are selected, and then takes those
from `x` with torch's own functions. So backward and forward mode, higher derivatives and torch.func
all come from torch. A rule gets the operator, and then its arguments.
"""

import math
from typing import Any

import torch

from .rules import Tensor


def gathered(x: Tensor, axis: int, indices: Tensor) -> Tensor:
    return x.gather(axis, indices.long())


def picked(x: Tensor, axes: list[int], indices: Tensor) -> Tensor:
    """`indices` are flat over the axes. They have one dimension more than `x`, at their start."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    rows = x.permute(*kept, *axes).flatten(len(kept))
    if rows.shape[-1] == 0:
        rows = rows.sum(-1, keepdim=True)
    along_last = indices.reshape(indices.shape[0], *rows.shape[:-1]).movedim(0, -1)
    return gathered(rows, -1, along_last).movedim(-1, 0).reshape(indices.shape)


def with_values(exact: Tensor, differentiable: Tensor) -> Tensor:
    """The bits of the one, and the gradient of the other.

    torch's own arithmetic would round differently, and even its `gather` may change a NaN. The
    bits go into a copy, since selective checkpointing may have saved the other.
    """
    result = differentiable.to(exact.dtype, memory_format=torch.contiguous_format, copy=True)
    result.detach().copy_(exact)
    return result


def blended(
    exact: Tensor,
    x: Tensor,
    axes: list[int],
    lower: Tensor,
    upper: Tensor,
    lower_weight: Tensor,
    upper_weight: Tensor,
) -> Tensor:
    count = lower.shape[0]
    ends = picked(x, axes, torch.cat([lower, upper]))
    return with_values(exact, ends[:count] * lower_weight + ends[count:] * upper_weight)


def top_k(op: Any, x: Tensor, axis: int, k: int, lengths: Tensor | None, *args: Any) -> Any:
    values, indices = op(x.detach(), axis, k, lengths, *args)
    if lengths is None:
        return with_values(values, gathered(x, axis, indices)), indices
    found = gathered(x, axis, indices.clamp(min=0))
    return with_values(values, found.masked_fill(indices < 0, 0)), indices


def kthvalue(op: Any, x: Tensor, axis: int, *args: Any) -> Any:
    values, indices = op(x.detach(), axis, *args)
    return with_values(values, gathered(x, axis, indices)), indices


def extreme(op: Any, x: Tensor, axes: list[int], *args: Any) -> Any:
    values, indices = op(x.detach(), axes, *args)
    return with_values(values, picked(x, axes, indices[None]).sum(0)), indices


def take_along_axis(op: Any, x: Tensor, axis: int, indices: Tensor) -> Tensor:
    values = op(x.detach(), axis, indices)
    length, places = x.shape[axis], indices.long().expand(values.shape)
    places = torch.where(places < 0, places + length, places).clamp(0, length - 1)
    rows = x.expand(*values.shape[:axis], length, *values.shape[axis + 1 :])
    return with_values(values, gathered(rows, axis, places))


def keep_top(op: Any, x: Tensor, *args: Any) -> Tensor:
    """An element may equal `fill`, so a second call marks those that go."""
    marked = op(x.detach(), *args[:-1], math.nan)
    return torch.where(marked.isnan(), op(x.detach(), *args), x)

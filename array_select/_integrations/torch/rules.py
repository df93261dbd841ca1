"""What torch needs of every operator. All of it follows from the operation that it stands for.

An operator takes a call in canonical form. Its first two arguments are `x` and its axis or axes,
or for ragged rows `x` and its offsets or labels.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ..._engine import calls
from ..._engine.operation import Operation
from ..._libraries import torch_guards
from ..._libraries.base import checked_dtype
from ..._libraries.torch import TORCH_DTYPES
from ..._ops.statistic import Statistic
from ..._shapes import Shaped
from ..tracing import gradients
from ..tracing.canonical import past_a_batch
from . import has_operators
from .dispatch import Autograd, Tensor

Described = tuple[Operation, tuple[Tensor, ...]]  # with its inputs

if not has_operators(torch):
    raise ImportError(
        "array_select needs torch 2.8 or later for gradients, torch.func and traces, but this is "
        f"{torch.__version__}; upgrade it, or pass x.detach() for a plain call"
    )

LIBRARY = torch.library.Library("array_select", "DEF")
PAIR = "(Tensor values, Tensor indices)"
SOURCES = "(Tensor lower, Tensor upper, Tensor lower_weight, Tensor upper_weight)"
_TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)


def inferred(operation: Operation, inputs: Sequence[Tensor]) -> list[tuple[Any, Any]]:
    """The shape and the torch dtype of each result. Sizes may be symbolic."""
    described = [
        Shaped(tuple(tensor.shape), checked_dtype(operation.function, name, tensor.dtype))
        for name, tensor in zip(operation.input_names, inputs, strict=True)
    ]
    results = operation.infer(described, has_float64=True)
    return [(result.shape, TORCH_DTYPES[result.dtype]) for result in results]


def _packed(results: Sequence[Tensor]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


@dataclass
class Operator:
    """It is registered as `torch.ops.array_select.<name>`.

    If it `may_wait`, it also has the overload `waiting`, for the calls that do. torch.compile keeps
    that one out of CUDA graphs.
    """

    name: str
    schema: str
    describe: Callable[..., Described]
    has_gradient: bool = True
    may_wait: bool = False
    leading: int = 0  # the dimensions of a result before those of `x`

    def __post_init__(self) -> None:
        self.default = self._register("default", _TAGS)
        if self.may_wait:
            self.waiting = self._register("waiting", (*_TAGS, torch.Tag.cudagraph_unsafe))

    def _register(self, overload: str, tags: tuple[Any, ...]) -> Any:
        name = self.name if overload == "default" else f"{self.name}.{overload}"
        LIBRARY.define(name + self.schema, tags=tags)
        op = getattr(getattr(torch.ops.array_select, self.name), overload)
        LIBRARY.impl(name, self.kernel, "CompositeExplicitAutograd")
        LIBRARY.impl(name, functools.partial(self._autograd, op), "Autograd", with_keyset=True)
        torch.library.register_fake(op, self._fake, lib=LIBRARY)
        torch.library.register_vmap(op, functools.partial(self._batched, op), lib=LIBRARY)
        return op

    def kernel(self, *args: Any) -> Any:
        result = calls.run(*self.describe(*args))
        return tuple(result) if isinstance(result, tuple) else result

    def results(self, *args: Any) -> list[tuple[Any, Any]]:
        return inferred(*self.describe(*args))

    def _fake(self, x: Tensor, *args: Any) -> Any:
        return _packed([x.new_empty(shape, dtype=dtype) for shape, dtype in self.results(x, *args)])

    def _autograd(self, op: Any, keys: Any, x: Tensor, *args: Any) -> Any:
        if self.has_gradient and torch_guards.tracks_gradient(x, may_be_compiled=True):
            named = dict(zip([own.name for own in op._schema.arguments], (x, *args), strict=True))
            autograd = Autograd(named.get("q_tensor"))
            unread = [None if name == "q_tensor" else value for name, value in named.items()]
            operation, inputs = self.describe(*unread)
            return _packed(gradients.RULES[type(operation)](autograd, operation, inputs))
        with torch._C._AutoDispatchBelowAutograd():
            return op.redispatch(keys & torch._C._after_autograd_keyset, x, *args)

    def _batched(self, op: Any, info: Any, dimensions: Sequence[Any], *args: Any) -> Any:
        moved = []
        for parameter, value, dimension in zip(op._schema.arguments, args, dimensions, strict=True):
            if parameter.name == "q_tensor" and dimension is not None:
                raise TypeError(f"{self.name}: q must not be batched; pass all of it at once")
            if isinstance(value, torch.Tensor) and parameter.name != "q_tensor":
                value = value[None] if dimension is None else value.movedim(dimension, 0)
            moved.append(value)
        x, axes, *rest = moved
        if isinstance(axes, torch.Tensor):  # ragged rows, which take no batch
            members = zip(*[a.expand(info.batch_size, -1) for a in (x, axes)], strict=True)
            each = [op(*member, *rest) for member in members]
            parts = zip(*each, strict=True) if len(op._schema.returns) > 1 else [each]
            stacked = [torch.stack(list(part)) for part in parts]
            return _packed(stacked), _packed([0] * len(stacked))
        x = x.expand(info.batch_size, *x.shape[1:])
        result = op(x, past_a_batch(axes), *rest)
        return result, _packed([self.leading] * len(op._schema.returns))


class QuantileSources(Operator):
    """For each quantile of floats: the two elements that it lies between, and each one's weight."""

    def results(self, *args: Any) -> list[tuple[Any, Any]]:
        ((shape, _),) = inferred(*self.describe(*args))
        return [(shape, dtype) for dtype in (torch.int64, torch.float64) for _ in range(2)]

    def kernel(self, *args: Any) -> Any:
        statistic, inputs = self.describe(args[0].detach(), *args[1:])
        assert isinstance(statistic, Statistic)
        value, lower, upper = gradients.quantile_ends(calls.run, statistic, inputs)
        return lower, upper, *gradients.quantile_weights(torch, statistic, inputs, value)

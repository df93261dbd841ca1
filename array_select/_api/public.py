"""Makes a public function, which picks the eager, masked, lazy or traced way for its arrays."""

import functools
import inspect
import typing
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

from .. import _masked, _wrapped
from .._devices import float_mode, runtime
from .._engine import calls, overrides
from .._engine.operation import Operation
from .._integrations.torch import TRACEABLE, Traceable
from .._libraries import is_wrapper, kinds
from .._libraries.base import Unseen
from .._wrapped import units
from . import dynamo

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# The parameters at which a NumPy array is a list of numbers, which become part of the operation.
_LISTS = ("q", "kth", "footprint")

# For each of torch's keywords: one of ours that takes its place, and how to spell that.
_TORCH_KEYWORDS = (
    ("dim", "axis", "axis"),
    ("keepdim", "keepdims", "keepdims"),
    ("largest", "mode", 'mode="largest" or mode="smallest"'),
    ("largest", "descending", "descending"),
    ("interpolation", "method", "method"),
)


@dataclass(slots=True)
class Call(Generic[Returned]):
    """What a public function was asked."""

    operation: Operation
    inputs: tuple[Any, ...]
    out: Any = None


def _run_wrapped(call: Call[Any], keywords: dict[str, Any], reports: calls.Reports | None) -> Any:
    """For a call with a wrapped, lazy or JAX input. Only lists ever come with `reports`."""
    operation, inputs, unit, is_lazy, is_for_jax = _wrapped.unwrap(
        call.operation, call.inputs, call.out, keywords
    )
    if is_for_jax:
        from .._integrations.jax import run as run_in_jax

        return units.attached(operation, run_in_jax(operation, inputs, call.out), unit)
    if is_lazy:
        from .._integrations.dask import run as run_lazily

        return units.attached(operation, run_lazily(operation, inputs, call.out), unit)
    return units.attached(operation, _masked.run(operation, inputs, call.out, reports), unit)


_is_wrapper = functools.cache(is_wrapper)


def _name_of(describe: Callable[..., Any]) -> str:
    """As users write it after `array_select.`."""
    return ("ragged." if describe.__module__.endswith(".ragged") else "") + describe.__name__


def _refuse_foreign_keywords(
    describe: Callable[..., Any], args: tuple[Any, ...], given: Collection[str]
) -> None:
    function = _name_of(describe)
    if "dim" in given and args and hasattr(type(args[0]), "dims"):
        raise TypeError(
            f"{function}: dim is for the accessor: import array_select.xarray, and see x.order. "
            "Here, pass axis=x.get_axis_num(dim)"
        ) from None
    if "output" in given and "footprint" in inspect.signature(describe).parameters:
        raise TypeError(f"{function}: output is SciPy's keyword; pass an array as out") from None
    for theirs, ours, spelling in _TORCH_KEYWORDS:
        if theirs in given and ours in inspect.signature(describe).parameters:
            raise TypeError(f"{function}: {theirs} is torch's keyword; pass {spelling}") from None


def public(describe: Callable[Arguments, Call[Returned]]) -> Callable[Arguments, Returned]:
    """A function that runs the call which `describe` returns. `explain` stops at that call.

    Native code sees the arguments first, and calls `run` unless it has answered them before.
    """
    as_operator = TRACEABLE.get(_name_of(describe))

    def run(args: tuple[Any, ...], kwargs: dict[str, Any], reports: calls.Reports | None) -> Any:
        if not float_mode.is_default():
            return float_mode.call_in_default(run, args, kwargs, reports)
        try:
            call = describe(*args, **kwargs)
            for value in call.inputs:
                kind: type = type(value)
                if _is_wrapper(kind):
                    return _run_wrapped(call, kwargs, reports)
            operation, inputs = call.operation.on(call.inputs)
            return calls.run(operation, inputs, call.out, None, reports)
        except Unseen:
            if not (as_operator and kinds.is_torch(type(args[0]))):
                raise
        except TypeError:
            _refuse_foreign_keywords(describe, args, kwargs)
            raise
        from .._integrations.torch import calls as operator_calls

        return operator_calls.run(as_operator, args, kwargs)

    signature = inspect.signature(describe)
    lists = sum(1 << i for i, name in enumerate(signature.parameters) if name in _LISTS)
    replay_or_run = runtime.replay().entry(run, overrides.current, lists, _LISTS)
    entry = dynamo.entry(replay_or_run, _name_of(describe), as_operator is not None)
    function = functools.update_wrapper(entry, describe)
    (returned,) = typing.get_args(signature.return_annotation)
    function.__annotations__ = {**describe.__annotations__, "return": returned}
    vars(function).update(
        describe=describe, __signature__=signature.replace(return_annotation=returned)
    )
    return function


def traceable(
    *operands: str,
) -> Callable[[Callable[Arguments, Call[Returned]]], Callable[Arguments, Returned]]:
    """`public`, for a function that has a torch operator. Beside `x` and `out`, it takes these
    parameters as tensors.
    """

    def make(describe: Callable[Arguments, Call[Returned]]) -> Callable[Arguments, Returned]:
        parameters = inspect.signature(describe).parameters.values()
        positional = tuple([p.name for p in parameters if p.kind is not p.KEYWORD_ONLY])
        found = Traceable(describe, positional, ("x", "out", *operands))
        TRACEABLE[_name_of(describe)] = found
        return public(describe)

    return make

"""Makes a public function, which picks the eager, masked, lazy or traced way for its arrays."""

import functools
import inspect
import typing
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

from .. import _masked, _torch
from .._devices import float_mode
from .._engine import calls
from .._engine.operation import Operation
from .._libraries import is_wrapper, kinds
from .._libraries.base import Unseen
from . import dynamo

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Axes = int | Sequence[int] | None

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
    lead: int = 0  # the input whose kind picks the way


def first_lazy(*arrays: Any) -> int | None:
    """For a function that is lazy if any of these is."""
    for number, array in enumerate(arrays):
        kind: type = type(array)
        if _is_lazy(kind):
            return number
    return None


_is_lazy = functools.cache(kinds.is_dask)


@functools.cache
def _runner(kind: type) -> Callable[[Operation, tuple[Any, ...], Any], Any]:
    if kinds.is_dask(kind):
        from .. import _dask

        return _dask.run
    return _masked.run if is_wrapper(kind) else calls.run


def _refuse_torch_keywords(describe: Callable[..., Any], given: Collection[str]) -> None:
    for theirs, ours, spelling in _TORCH_KEYWORDS:
        if theirs in given and ours in inspect.signature(describe).parameters:
            message = f"{describe.__name__}: {theirs} is torch's keyword; pass {spelling}"
            raise TypeError(message) from None


def public(describe: Callable[Arguments, Call[Returned]]) -> Callable[Arguments, Returned]:
    """A function that runs the call which `describe` returns. `explain` stops at that call."""
    as_operator = _torch.TRACEABLE.get(describe.__name__)

    def run(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not float_mode.is_default():
            return float_mode.call_in_default(run, args, kwargs)
        try:
            call = describe(*args, **kwargs)
            kind: type = type(call.inputs[call.lead])
            return _runner(kind)(call.operation, call.inputs, call.out)
        except Unseen:
            if not (as_operator and kinds.is_torch(type(args[0]))):
                raise
        except TypeError:
            _refuse_torch_keywords(describe, kwargs)
            raise
        from .._torch import calls as operator_calls

        return operator_calls.run(as_operator, args, kwargs)

    entry = dynamo.entry(run, describe.__name__, as_operator is not None)
    function = functools.update_wrapper(entry, describe)
    signature = inspect.signature(describe)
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
        found = _torch.Traceable(describe, positional, ("x", "out", *operands))
        _torch.TRACEABLE[describe.__name__] = found
        return public(describe)

    return make

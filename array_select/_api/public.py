"""Makes a public function, which picks the eager, masked or lazy way for its arrays."""

import functools
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

from .. import _masked
from .._engine import calls
from .._engine.operation import Operation
from .._libraries import kinds

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


@dataclass(slots=True)
class Call(Generic[Returned]):
    """What a public function was asked."""

    operation: Operation
    inputs: tuple[Any, ...]
    out: Any = None


@functools.cache
def _runner(kind: type) -> Callable[[Operation, tuple[Any, ...], Any], Any]:
    if kinds.is_dask(kind):
        from .. import _dask

        return _dask.run
    return _masked.run if kinds.is_masked(kind) else calls.run


def public(describe: Callable[Arguments, Call[Returned]]) -> Callable[Arguments, Returned]:
    """A function that runs the call which `describe` returns. `explain` stops at that call."""

    @functools.wraps(describe)
    def function(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        call = describe(*args, **kwargs)
        kind: type = type(call.inputs[0])
        return _runner(kind)(call.operation, call.inputs, call.out)

    signature = inspect.signature(describe)
    (returned,) = typing.get_args(signature.return_annotation)
    function.__annotations__ = {**describe.__annotations__, "return": returned}
    vars(function).update(
        describe=describe, __signature__=signature.replace(return_annotation=returned)
    )
    return function

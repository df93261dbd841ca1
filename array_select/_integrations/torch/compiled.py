"""The way in from torch.compile. Dynamo traces `takes` and `call`, and no more of our code.

It puts `_in_graph` in its graph as it is. The next stage, AOTAutograd, traces through that, and
finds the operators.

The Dynamo of torch 2.8 can trace neither a union of types nor a `zip` of unequal lengths.
"""

from typing import Any

import torch

from ..._results import ValuesIndices
from . import TRACEABLE, calls


def _is_plain(value: Any, may_be_tensor: bool) -> bool:
    if isinstance(value, (list, tuple)):
        return all([_is_plain(item, False) for item in value])  # noqa: C419
    if isinstance(value, torch.Tensor):
        return may_be_tensor
    return value is None or isinstance(value, (bool, int, float, str, torch.dtype))


def takes(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether a graph can hold these arguments, and none has to be read on the host first."""
    if not (args and isinstance(args[0], torch.Tensor)):
        return False
    if name == "group_top_k" and kwargs.get("groups") is None:
        return False
    traceable = TRACEABLE[name]
    count = min(len(args), len(traceable.positional))
    positional = [(traceable.positional[i], args[i]) for i in range(count)]
    for parameter, value in [*positional, *kwargs.items()]:
        is_pair = parameter == "out" and isinstance(value, (list, tuple))
        for item in value if is_pair else [value]:
            if not _is_plain(item, parameter in traceable.operands):
                return False
    return True


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _in_graph(name: str, *args: Any, **kwargs: Any) -> Any:
    result = calls.run(TRACEABLE[name], args, kwargs)
    return tuple(result) if isinstance(result, tuple) else result


def call(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    result = _in_graph(name, *args, **kwargs)
    return ValuesIndices(*result) if isinstance(result, tuple) else result

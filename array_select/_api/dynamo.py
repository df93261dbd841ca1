"""A public function as torch.compile sees it, on any library's arrays. It does not import torch.

torch.compile's tracer, Dynamo, hooks into every Python frame, and would put fake arrays in ours.
So a call either enters its graph whole, or runs eagerly between two graphs.
"""

import sys
from collections.abc import Callable
from typing import Any


def entry(
    run: Callable[[tuple[Any, ...], dict[str, Any]], Any], name: str, is_traceable: bool
) -> Callable[..., Any]:
    """A function that hands its arguments to `run`, unless they can go into a graph."""
    reason = f"array_select.{name} " + (
        "is compiled only for tensors with plain numbers, strings and torch dtypes beside them"
        if is_traceable
        else "is not a torch operator; call it outside the compiled code, or allow graph breaks"
    )

    def function(*args: Any, **kwargs: Any) -> Any:
        dynamo: Any = sys.modules.get("torch._dynamo")
        if dynamo is None or not hasattr(dynamo, "graph_break"):  # a thread may be importing it
            return run(args, kwargs)
        torch = sys.modules["torch"]
        if is_traceable and torch.compiler.is_dynamo_compiling():
            from .._torch import compiled

            if compiled.takes(name, args, kwargs):
                return compiled.call(name, args, kwargs)
        set_hook, hook = torch._C._dynamo.eval_frame.set_eval_frame, None
        try:
            dynamo.graph_break(reason)  # in a `try`, it also makes Dynamo give up this frame
            hook = set_hook(None)
            return run(args, kwargs)
        finally:
            set_hook(hook)

    return function

"""A public function as torch.compile sees it, on any library's arrays. It does not import torch.

torch.compile's tracer, Dynamo, hooks into every Python frame, and would put fake arrays in ours.
So a call either enters its graph whole, or runs eagerly between two graphs.
"""

import sys
from collections.abc import Callable
from typing import Any

from .._integrations.torch import has_operators

_DYNAMO = "torch._dynamo"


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
        # Another thread may be half way through importing it.
        if _DYNAMO not in sys.modules or not hasattr(sys.modules[_DYNAMO], "graph_break"):
            return run(args, kwargs)
        torch, dynamo = sys.modules["torch"], sys.modules[_DYNAMO]
        is_compiling = torch.compiler.is_dynamo_compiling()
        if is_traceable and is_compiling and has_operators(torch):
            from .._integrations.torch import compiled

            if compiled.takes(name, args, kwargs):
                return compiled.call(name, args, kwargs)
        set_hook, hook = torch._C._dynamo.eval_frame.set_eval_frame, None
        try:
            # In a `try`, a break also makes Dynamo give up this frame.
            if is_compiling and has_operators(torch):
                dynamo.graph_break(reason)
            elif is_compiling:  # this one takes no reason, but its error quotes the line
                dynamo.graph_break()  # array_select needs torch 2.8 or later for a full graph
            hook = set_hook(None)
            return run(args, kwargs)
        finally:
            set_hook(hook)

    return function

"""Keeps torch.compile out of our calls, on any library's arrays. It does not import torch.

Its tracer, Dynamo, hooks into every Python frame, and would put fake arrays in ours.
"""

import sys
from collections.abc import Callable
from typing import Any


def untraced(run: Callable[[tuple[Any, ...], dict[str, Any]], Any]) -> Callable[..., Any]:
    """A function that hands its arguments to `run`, eagerly, between two compiled graphs."""

    def function(*args: Any, **kwargs: Any) -> Any:
        dynamo: Any = sys.modules.get("torch._dynamo")
        if dynamo is None or not hasattr(dynamo, "graph_break"):  # a thread may be importing it
            return run(args, kwargs)
        set_hook, hook = sys.modules["torch"]._C._dynamo.eval_frame.set_eval_frame, None
        try:
            dynamo.graph_break()  # in a `try`, it also makes Dynamo give up this frame
            hook = set_hook(None)
            return run(args, kwargs)
        finally:
            set_hook(hook)

    return function

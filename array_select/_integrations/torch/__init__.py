"""Our operations as torch operators. Only this file of the package is imported without torch.

The kernels use raw addresses, unseen by torch. That is the quickest way for a plain call, and it is
always tried first. It raises `Unseen` if torch has to know about the call: for a gradient, a trace
or a transform. The call then comes here.

    calls.py       from a public function's arguments to an operation on tensors
    dispatch.py    from an operation to its operator, also for the gradient rules of ../tracing
    operators.py   each operator's schema, and the operation that it stands for; ragged_operators.py
                   has those for ragged rows and groups
    rules.py       what torch needs of every operator: a kernel, and fake, autograd and vmap rules
    compiled.py    the way in from torch.compile
"""

from collections.abc import Callable
from typing import Any, NamedTuple


class Traceable(NamedTuple):
    """A public function that has an operator."""

    describe: Callable[..., Any]
    positional: tuple[str, ...]  # the names of its parameters, in order
    operands: tuple[str, ...]  # those that may be tensors in a graph


TRACEABLE: dict[str, Traceable] = {}


def has_operators(torch: Any) -> bool:
    """Whether this is torch 2.8 or later, which has all that the operators need."""
    return hasattr(torch.Tag, "cudagraph_unsafe")

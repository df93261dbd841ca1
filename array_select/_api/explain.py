"""explain: a call's plan, without running it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import _masked, _wrapped
from .._results import Array

_MINOR = ("elementwise", "host_elementwise", "wait")  # the small steps around a main one


@dataclass(frozen=True)
class Explanation:
    """How a call would run.

    Attributes
    ----------
    strategy : str
        The algorithm of the main step. These names may change between releases.
    device : object
        A `dpctl.SyclDevice`, `torch.device`, `cupy.cuda.Device` or `jax.Device`. Without dpctl's
        CPU device, host arrays give "cpu". An array that JAX traces gives None.
    workspace_bytes : int
        The memory that it takes beyond its input and results, copies included.
    steps : tuple of (str, str)
        The operation and the strategy of every step. ``("download", "wait")`` is where the call
        waits for a value from the device.
    """

    strategy: str
    device: Any
    workspace_bytes: int
    steps: tuple[tuple[str, str], ...]


def explain(function: Callable[..., Any], x: Array, *args: Any, **kwargs: Any) -> Explanation:
    """Return the plan of ``function(x, *args, **kwargs)``, without running it.

    Bad arguments raise the errors that the call would. No element is read, so an error that
    depends on the elements, such as a slice of NaNs in `nanargmax`, is not raised.

    Examples
    --------
    >>> plan = sel.explain(sel.median, np.zeros(10**7, np.float32))
    >>> plan.strategy, plan.workspace_bytes < 4 * 10**6
    ('host_bracket', True)
    """
    asked = functools.partial(function, x, *args, **kwargs) if callable(function) else None
    if asked is None or not hasattr(asked.func, "describe"):  # a partial of a partial is flat
        raise TypeError(f"explain: function must be one of array_select's, but is {function!r}")
    call = asked.func.describe(*asked.args, **asked.keywords)
    operation, inputs, _, is_lazy, is_for_jax = _wrapped.unwrap(
        call.operation, call.inputs, call.out, asked.keywords
    )
    if is_lazy:
        raise TypeError(
            "explain: an input is a dask array, whose blocks each have a plan; pass one block"
        )
    if is_for_jax:
        from .._integrations.jax import plan

        (first, device), copied_bytes = plan(call.operation, inputs, call.out), 0
    else:
        program, copied_bytes = _masked.plan(operation, inputs, call.out)
        first, device = program.first, program.place.handle
        copied_bytes += program.copied_bytes()
    steps = tuple(first.steps())
    strategies = [strategy for _, strategy in steps]
    main = [strategy for strategy in strategies if strategy not in _MINOR]
    return Explanation(
        (main or strategies or ["none"])[0],
        device,
        first.extra_bytes() + copied_bytes,
        steps,
    )

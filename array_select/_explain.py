"""explain: a call's plan, without running it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _places
from ._call import rehearse
from ._results import Array


@dataclass(frozen=True)
class Explanation:
    """How a call would run.

    Attributes
    ----------
    strategy : str
        That of the main step. The names are no promise.
    device : object
        A `dpctl.SyclDevice`, `torch.device` or `cupy.cuda.Device`. Without dpctl's CPU device, host
        arrays give "cpu".
    workspace_bytes : int
        The memory that it takes beyond its input and results, copies included.
    steps : tuple of (str, str)
        The operation and the strategy of every step.
    """

    strategy: str
    device: Any
    workspace_bytes: int
    steps: tuple[tuple[str, str], ...]


def explain(function: Callable[..., Any], x: Array, *args: Any, **kwargs: Any) -> Explanation:
    """Return the plan of ``function(x, *args, **kwargs)``, without running it.

    Bad arguments raise the errors that the call would.

    Examples
    --------
    >>> plan = sel.explain(sel.median, np.zeros(10**7, np.float32))
    >>> plan.strategy, plan.workspace_bytes < 4 * 10**6
    ('host_bracket', True)
    """
    target = getattr(function, "func", function)  # through functools.partial
    module = getattr(target, "__module__", None) or ""
    if not callable(function) or not module.startswith(f"{__package__}._"):
        raise TypeError(f"explain: function must be one of array_select's, but is {function!r}")
    if _places.is_dask(x):
        raise TypeError("explain: x is a dask array, whose blocks each have a plan; pass one block")
    record = rehearse(function, x, *args, **kwargs)
    assert record.place is not None
    plans = [plan for plan, _ in record.launches]
    strategies = [plan.strategy for plan in plans]
    main = [strategy for strategy in strategies if not strategy.endswith("items")]
    return Explanation(
        (main or strategies or ["none"])[0],
        record.place.device,
        record.temporary_bytes + max((plan.workspace_bytes for plan in plans), default=0),
        tuple((plan.operation, plan.strategy) for plan in plans),
    )

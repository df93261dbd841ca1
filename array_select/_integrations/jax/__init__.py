"""JAX arrays. A call becomes a custom call in XLA's program, also outside `jit`.

XLA allocates the results and the workspace, and runs the launches through native code, without
Python: see src_cpp/replay/xla_handler.hpp.

    __init__.py     takes the arguments, and picks the traced way or the one that waits
    stages.py       plans a call, and makes a custom call of each stage
    transforms.py   vmap and gradients
    sharding.py     runs a call shard by shard
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..._dtypes import numpy_dtype
from ..._engine import overrides
from ..._engine.operation import Operation
from ..._engine.program import Stage
from ..._libraries import kinds, to_host
from ..._libraries.base import checked_dtype, misplaced
from ..._libraries.host import is_on_device
from ..._results import Array
from . import stages, transforms
from .stages import CallType

OLDEST = (0, 8, 2)

if jax.__version_info__ < OLDEST:
    raise ImportError(
        f"array_select needs JAX {'.'.join(map(str, OLDEST))} or later, but this is "
        f"{jax.__version__}; upgrade it, or pass np.asarray(x)"
    )


def run(operation: Operation, inputs: tuple[Any, ...], out: Any) -> Any:
    call_type, arrays = _asked(operation, inputs, out)
    results = _way(call_type, _platform(call_type.operation, arrays), overrides.current.get())
    return call_type.operation.pack(results(*arrays))


def plan(operation: Operation, inputs: tuple[Any, ...], out: Any) -> tuple[Stage, Any]:
    """The first stage of `run` on one device, and that device. It is None for a traced call."""
    call_type, arrays = _asked(operation, inputs, out)
    first = stages.first_stage(call_type, _platform(call_type.operation, arrays))
    return first, None if _is_traced(arrays) else stages.device_of(arrays)


def _asked(operation: Operation, inputs: tuple[Any, ...], out: Any) -> tuple[CallType, list[Array]]:
    function = operation.function
    if out is not None:
        raise TypeError(
            f"{function}: JAX arrays cannot be written to; use the result in place of out"
        )
    operation, inputs = operation.on(inputs)
    arrays = [_as_jax(function, *pair) for pair in zip(operation.input_names, inputs, strict=True)]
    return CallType.about(operation, arrays), arrays


def _as_jax(function: str, name: str, value: Any) -> Array:
    """Without its 64-bit mode, JAX would silently round or wrap a host array's values."""
    if kinds.is_jax(type(value)):
        return value
    if is_on_device(value):
        raise misplaced(function, name, value, "a JAX array")
    given = to_host(function, name, value)
    dtype = checked_dtype(function, name, given.dtype)
    if dtype.is_time:
        raise TypeError(f"{function}: {name} has dtype {dtype.name}, which JAX does not have")
    with np.errstate(over="ignore"):
        held = given.astype(jax.dtypes.canonicalize_dtype(numpy_dtype(dtype)))
    if not np.array_equal(held, given, equal_nan=True):
        raise TypeError(
            f"{function}: {name} has {dtype.name} values that JAX's {held.dtype} would change; "
            f"turn on jax_enable_x64, or pass jnp.asarray({name}) if that does no harm"
        )
    return jnp.asarray(held)


def _is_traced(arrays: Sequence[Array]) -> bool:
    return any(kinds.is_traced(type(array)) for array in arrays)


def _platform(operation: Operation, arrays: Sequence[Array]) -> str:
    """Where the call runs. A trace does not say, so that gets any platform where it could."""
    if _is_traced(arrays):
        return stages.usable_platforms(operation.function)[0]
    return stages.platform_of(operation.function, stages.device_of(arrays))


@functools.lru_cache(maxsize=1024)
def _way(call_type: CallType, platform: str, _: overrides.Overrides) -> Callable[..., list[Array]]:
    first, function = stages.first_stage(call_type, platform), call_type.operation.function
    if not (wait := first.wait):
        return transforms.compiled(call_type)

    def run_waiting(*arrays: Array) -> list[Array]:
        if _is_traced(arrays):
            raise TypeError(
                f"{function}: this call has to wait for a value from the device, which it cannot "
                f"do under jit, vmap or grad; {wait.way_round}"
            )
        return stages.run_with_waits(call_type, platform, first, arrays)

    return run_waiting

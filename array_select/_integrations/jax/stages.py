"""Plans a call on JAX arrays, and makes a custom call of each of its stages.

XLA's program has only a *digest* of the stage: a hash of all that decides its results and its
buffers. Native code keeps the launches by that digest. So a program that comes from another process
finds the same plan or none.
"""

import dataclasses
import functools
import hashlib
import io
import pickle
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ..._devices import runtime
from ..._devices.base import Stream
from ..._devices.cuda import CudaDevice
from ..._devices.host import HostDevice
from ..._dtypes import INT32, INT64, numbers, numpy_dtype
from ..._engine import overrides
from ..._engine.compiler import lowered
from ..._engine.operation import Operation, Result
from ..._engine.program import Buffer, Stage
from ..._engine.target import target_for
from ..._engine.view import View
from ..._libraries.base import checked_dtype
from ..._results import Array
from ..._shapes import Shaped, dense_strides

TARGET = "array_select"
# For each of JAX's platforms that we serve: our back end, and the name that XLA has for it.
PLATFORMS = {"cuda": ("cuda", "CUDA"), "cpu": ("host", "cpu")}


@dataclasses.dataclass(frozen=True)
class CallType:
    """A call, apart from its arrays' elements and devices."""

    operation: Any = dataclasses.field(compare=False)
    fields: tuple[Any, ...]  # the operation's type and fields, since it is not hashable itself
    inputs: tuple[Shaped, ...]
    has_64_bits: bool

    @classmethod
    def about(cls, operation: Operation, arrays: Sequence[Array]) -> "CallType":
        has_64_bits, function, inputs = jax.config.jax_enable_x64, operation.function, []
        if not has_64_bits and getattr(operation, "index_dtype", None) is INT64:
            operation = dataclasses.replace(operation, index_dtype=INT32)  # type: ignore[call-arg]
        for name, array in zip(operation.input_names, arrays, strict=True):
            if not all(type(size) is int for size in array.shape):
                raise TypeError(
                    f"{function}: {name} has the symbolic shape {array.shape}, but a call is "
                    "planned for its sizes; export it for fixed ones"
                )
            inputs.append(Shaped(array.shape, checked_dtype(function, name, array.dtype)))
        fields = (type(operation), *vars(operation).values())
        return cls(operation, fields, tuple(inputs), has_64_bits)

    @property
    def results(self) -> list[Result]:
        return list(self.operation.infer(self.inputs, self.has_64_bits))


def device_of(arrays: Sequence[Array]) -> Any:
    """That of a call on arrays that are not traced. If they are sharded, it is the first one."""
    placed = next((array for array in arrays if array.committed), arrays[0])
    return min(placed.devices(), key=lambda device: device.id)


@functools.cache
def _devices(platform: str) -> list[Any]:
    try:
        return list(jax.local_devices(backend=platform))
    except RuntimeError:  # JAX has no such back end here
        return []


def platform_of(function: str, device: Any) -> str:
    for platform in PLATFORMS:
        if device in _devices(platform):
            return platform
    raise TypeError(
        f"{function}: x is a JAX array on {device.device_kind}, but only CPUs and NVIDIA GPUs are "
        "supported; pass np.asarray(x)"
    )


def usable_platforms(function: str) -> list[str]:
    """Those that both JAX and this build have. Without any, planning names the missing back end."""
    usable = [p for p, (ours, _) in PLATFORMS.items() if _devices(p) and runtime.is_built(ours)]
    return usable or [platform_of(function, jax.local_devices()[0])]


def first_stage(call_type: CallType, platform: str) -> Stage:
    if platform == "cuda":
        device: Any = CudaDevice(Stream(_devices(platform)[0].local_hardware_id, lambda: 0))
    else:
        device = HostDevice()
    device.is_synchronous = False  # so bad values have their defined results, and raise nothing
    device.facts = device.facts._replace(has_float64=call_type.has_64_bits)
    views = [
        View(number, shape, dense_strides(shape), dtype)
        for number, (shape, dtype) in enumerate(call_type.inputs)
    ]
    try:
        _check_32_bits_suffice(call_type)
        return lowered(call_type.operation, views, target_for(device))
    except ValueError as error:
        if "float64" in str(error) and not call_type.has_64_bits:
            error.add_note("JAX has float64 only if jax_enable_x64 is on.")
        raise


def _check_32_bits_suffice(call_type: CallType) -> None:
    """An index, a rank or a count is at most the size of an input."""
    is_narrowed = not call_type.has_64_bits and INT64 in [r.dtype for r in call_type.results]
    if is_narrowed and max(np.prod(shape, dtype=float) for shape, _ in call_type.inputs) >= 2**31:
        raise ValueError(
            f"{call_type.operation.function}: the results for 2**31 elements or more may not fit "
            "in int32; turn on jax_enable_x64"
        )


class _CustomCall(NamedTuple):
    digest: str | None  # None if the stage has no launch
    buffers: tuple[jax.ShapeDtypeStruct, ...]
    workspace: tuple[jax.ShapeDtypeStruct, ...]

    def run(self, inputs: Sequence[Array], earlier: Sequence[Array]) -> list[Array]:
        """The buffers of the earlier stages, which it may write to, and then its own."""
        # Inside shard_map, a type says which devices' values differ, and zeros_like passes that on.
        own = [
            jnp.zeros_like(inputs[0], t.dtype, t.shape) for t in (*self.buffers, *self.workspace)
        ]
        if self.digest is None:
            return [*earlier, *own]
        aliases = {len(inputs) + number: number for number in range(len(earlier))}
        types = [jax.typeof(array) for array in (*earlier, *own)]
        call = jax.ffi.ffi_call(TARGET, types, input_output_aliases=aliases)
        return list(call(*inputs, *earlier, plan=self.digest)[: len(earlier) + len(self.buffers)])


_run_compiled = jax.jit(_CustomCall.run, static_argnums=0, donate_argnums=2, keep_unused=True)


@functools.cache
def _register_handler(platform: str) -> None:
    jax.ffi.register_ffi_target(TARGET, runtime.replay().xla_handler, PLATFORMS[platform][1])


def _custom_call(
    call_type: CallType, platform: str, stage: Stage, outcomes: tuple[Hashable, ...] = ()
) -> _CustomCall:
    """`outcomes` are those of the waits before this stage."""
    buffers = tuple([_carrier(call_type, buffer) for buffer in stage.buffers])
    if stage.bundle is None:
        return _CustomCall(None, buffers, ())
    blocks = stage.workspace_blocks[::-1]
    asked = call_type.fields, call_type.inputs, call_type.has_64_bits, outcomes
    digest = _digest((asked, platform, overrides.current.get(), stage.buffers, blocks))
    _register_handler(platform)
    sizes = [buffer.nbytes for buffer in stage.buffers] + blocks
    runtime.replay().keep_for_xla(digest, stage.bundle, len(call_type.inputs), sizes)
    workspace = tuple([jax.ShapeDtypeStruct((size,), np.uint8) for size in blocks])
    return _CustomCall(digest, buffers, workspace)


def _digest(value: Any) -> str:
    pickler = pickle.Pickler(data := io.BytesIO())
    pickler.fast = True  # or else the bytes depend on which equal objects are the same
    pickler.dump(value)
    return hashlib.sha256(data.getvalue()).hexdigest()


def _is_halved(call_type: CallType, dtype: Any) -> bool:
    """Without its 64-bit mode, JAX holds an int64 result as pairs of int32."""
    return dtype is INT64 and not call_type.has_64_bits


def _carrier(call_type: CallType, buffer: Buffer) -> jax.ShapeDtypeStruct:
    if not buffer.is_result:
        return jax.ShapeDtypeStruct((buffer.nbytes,), np.uint8)
    if _is_halved(call_type, buffer.dtype):
        return jax.ShapeDtypeStruct((*buffer.shape, 2), np.int32)
    return jax.ShapeDtypeStruct(buffer.shape, numpy_dtype(buffer.dtype))


def _results(call_type: CallType, last: Stage, buffers: Sequence[Array]) -> list[Array]:
    found = []
    for result in call_type.results:
        array = buffers[last.results[result.name].buffer - len(call_type.inputs)]
        found.append(array[..., 0] if _is_halved(call_type, result.dtype) else array)
    return found


def run_whole(operation: Operation, *inputs: Array) -> list[Array]:
    """Traces a call that does not wait, on arrays that lie on one device."""
    call_type = CallType.about(operation, inputs)

    def run_on(platform: str, *arrays: Array) -> list[Array]:
        stage = first_stage(call_type, platform)
        return _results(call_type, stage, _custom_call(call_type, platform, stage).run(arrays, ()))

    ways = {p: functools.partial(run_on, p) for p in usable_platforms(operation.function)}
    return list(jax.lax.platform_dependent(*inputs, **ways))


def run_with_waits(
    call_type: CallType, platform: str, stage: Stage, inputs: Sequence[Array]
) -> list[Array]:
    """On arrays that are not traced, even if a trace is going on. Shards are gathered first."""
    with jax.ensure_compile_time_eval():
        inputs = jax.device_put(list(inputs), device_of(inputs))
        buffers: list[Array] = []
        described: list[Buffer] = []
        outcomes: tuple[Hashable, ...] = ()
        while True:
            call = _custom_call(call_type, platform, stage, outcomes)
            buffers = _run_compiled(call, inputs, buffers)
            described += stage.buffers
            if stage.wait is None:
                return _results(call_type, stage, buffers)
            number = stage.wait.buffer - len(inputs)
            dtype = described[number].dtype
            values = numbers(np.array(buffers[number]).view(dtype.storage), dtype)
            outcomes += (stage.wait.decide(values),)
            stage = stage.wait.sequel(outcomes[-1])

"""The devices of this machine, each with an array library that reaches it."""

import functools
import importlib
import importlib.util
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._devices import runtime
from .._devices.base import DeviceFacts, Stream
from .._devices.cuda import LEAST_CAPABILITY, CudaDevice
from .._devices.host import HostDevice
from .._results import Array


class CheckedDevice(NamedTuple):
    description: str
    facts: DeviceFacts
    runs_host_code: bool
    runs_kernels: bool
    put: Callable[[NDArray[Any]], Array]
    wait: Callable[[], Any]
    library: str  # whose copy and sort these are
    copy: Callable[[Array], Array]
    sort: Callable[[Array, int], Array]
    lacks: tuple[str, ...] = ()  # dtypes


def _host() -> CheckedDevice:
    facts = HostDevice().facts
    return CheckedDevice(
        f"host: {facts.compute_units} threads",
        facts,
        runs_host_code=True,
        runs_kernels=False,
        put=np.asarray,
        wait=lambda: None,
        library="NumPy",
        copy=np.copy,
        sort=np.sort,
    )


def _sycl(device: Any) -> CheckedDevice:
    import dpctl

    from .._devices.sycl import facts_of, tensor

    facts, queue = facts_of(device), dpctl.SyclQueue(device)
    has = {"float16": device.has_aspect_fp16, "float64": device.has_aspect_fp64}
    lacks = tuple(dtype for dtype in has if not has[dtype])
    return CheckedDevice(
        f"{device.filter_string}: {device.name.strip()}, driver {device.driver_version}\n"
        f"  {facts.compute_units} cores, sub-groups of {device.sub_group_sizes}, "
        f"{facts.local_bytes >> 10} KB of local memory, "
        f"allocations up to {facts.max_allocation >> 20} MB"
        + "".join(f", no {dtype}" for dtype in lacks),
        facts,
        runs_host_code=device.is_cpu,
        runs_kernels=True,
        put=lambda x: tensor.asarray(x, sycl_queue=queue),
        wait=queue.wait,
        library=tensor.__name__,
        copy=tensor.copy,
        sort=lambda x, axis: tensor.sort(x, axis=axis),
        lacks=lacks,
    )


def _cuda(ordinal: int, library: str) -> CheckedDevice:
    module = importlib.import_module(library)
    if library == "torch":
        module.cuda.set_device(ordinal)
        put, copy = functools.partial(module.tensor, device="cuda"), module.clone
        wait = module.cuda.synchronize
    else:
        module.cuda.Device(ordinal).use()
        put, copy, wait = module.asarray, module.copy, module.cuda.runtime.deviceSynchronize
    return CheckedDevice(
        f"cuda:{ordinal}: {runtime.cuda().devices()[ordinal][0]}, "
        f"through {library} {module.__version__}",
        CudaDevice(Stream(ordinal, lambda: 0)).facts,
        runs_host_code=False,
        runs_kernels=True,
        put=put,
        wait=wait,
        library=library,
        copy=copy,
        sort=module.sort,
    )


def _sycl_devices() -> list[Any]:
    if not (runtime.is_built("sycl") and importlib.util.find_spec("dpctl")):
        return []
    return sorted(importlib.import_module("dpctl").get_devices(), key=lambda found: found.is_cpu)


def _cuda_ordinals() -> list[int]:
    """Those of the GPUs that the kernels run on."""
    devices = runtime.cuda().devices() if runtime.is_built("cuda") else []
    return [n for n, (*_, capability) in enumerate(devices) if capability >= LEAST_CAPABILITY]


def _cuda_library() -> str | None:
    if importlib.util.find_spec("cupy"):
        return "cupy"
    if importlib.util.find_spec("torch") and importlib.import_module("torch").cuda.is_available():
        return "torch"
    return None


def find() -> dict[str, Callable[[], CheckedDevice]]:
    """How to open each, by name. GPUs come first."""
    found: dict[str, Callable[[], CheckedDevice]] = {}
    ordinals = _cuda_ordinals()
    if ordinals and (library := _cuda_library()):
        for ordinal in ordinals:
            found[f"cuda:{ordinal}"] = functools.partial(_cuda, ordinal, library)
    for device in _sycl_devices():
        found[device.filter_string] = functools.partial(_sycl, device)
    if runtime.is_built("host"):
        found["host"] = _host
    return found

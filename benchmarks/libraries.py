"""Every array library and device on this machine, shared by the benchmarks and the tests."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from patterns import is_time

from array_select._devices import runtime


@dataclass(frozen=True)
class Library:
    name: str
    is_gpu: bool
    put: Callable[[NDArray[Any]], Any]  # a C-contiguous copy
    get: Callable[[Any], NDArray[Any]]
    wait: Callable[[], Any] = lambda: None
    lacks: tuple[str, ...] = ()  # dtypes

    def __str__(self) -> str:
        return self.name

    def holds(self, dtype: str) -> bool:
        return dtype not in self.lacks and (self.family == "numpy" or not is_time(np.dtype(dtype)))

    @property
    def family(self) -> str:
        return self.name.partition(":")[0]


def _has(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def dpctl_tensor() -> Any:
    """dpctl.tensor, or dpnp.tensor from dpctl 0.22 on."""
    return importlib.import_module("array_select._devices.sycl").tensor


def _usm(device: Any, family: str) -> Library:
    import dpctl

    dpt = dpctl_tensor()
    module = dpt if family == "usm" else importlib.import_module("dpnp")
    queue = dpctl.get_device_cached_queue(device)
    lacks = ("bfloat16",) + (() if device.has_aspect_fp64 else ("float64", "complex128"))
    return Library(
        f"{family}:{device.filter_string}",
        device.is_gpu,
        lambda a: module.asarray(np.array(a, order="C"), sycl_queue=queue),
        module.asnumpy,
        queue.wait,
        lacks,
    )


def _torch(device: str) -> Library:
    import torch

    def put(a: NDArray[Any]) -> Any:
        a = np.array(a, order="C")
        if a.dtype.name == "bfloat16":
            return torch.from_numpy(a.view(np.int16)).view(torch.bfloat16).to(device)
        return torch.from_numpy(a).to(device)

    def get(t: Any) -> NDArray[Any]:
        if t.dtype == torch.bfloat16:
            return np.asarray(t.view(torch.int16).cpu().numpy().view(ml_dtypes.bfloat16))
        return np.asarray(t.cpu().numpy())

    gpu = device == "cuda"
    return Library(
        f"torch:{device}", gpu, put, get, torch.cuda.synchronize if gpu else lambda: None
    )


def _cupy() -> Library:
    import cupy

    def put(a: NDArray[Any]) -> Any:
        return cupy.asarray(np.ravel(a)).reshape(a.shape)  # a 0-d upload loses the sign of zero

    return Library("cupy", True, put, cupy.asnumpy, cupy.cuda.runtime.deviceSynchronize)


def find() -> list[Library]:
    found = []
    if runtime.is_built("host"):
        found.append(Library("numpy", False, lambda a: np.array(a, order="C"), np.asarray))
    if runtime.is_built("sycl"):
        import dpctl

        families = ["usm", "dpnp"] if _has("dpnp") else ["usm"]
        found += [_usm(device, family) for device in dpctl.get_devices() for family in families]
    if runtime.is_built("host") and _has("torch"):
        found.append(_torch("cpu"))
    if runtime.is_built("cuda") and runtime.cuda().devices():
        if _has("torch") and importlib.import_module("torch").cuda.is_available():
            found.append(_torch("cuda"))
        if _has("cupy"):
            found.append(_cupy())
    return found

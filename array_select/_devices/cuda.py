"""A stream on an NVIDIA GPU."""

import functools
from collections.abc import Sequence
from typing import Any

from . import runtime
from .base import Device, DeviceFacts, Launches, Stream

LEAST_CAPABILITY = (8, 0)  # the kernels' reductions within a warp came with Ampere


def why_no_device() -> str:
    native = runtime.cuda()
    driver, needed = native.driver_release(), native.runtime_release
    if 0 < driver < needed:
        return (
            f"The NVIDIA driver supports CUDA {driver}, but this build needs CUDA {needed}. "
            f"Update the driver, or build array_select from source with the nvcc of CUDA {driver}."
        )
    return "No CUDA device was found. Check the NVIDIA driver with nvidia-smi."


@functools.cache
def _facts(ordinal: int) -> DeviceFacts:
    devices = runtime.cuda().devices()
    if not devices:
        raise RuntimeError(f"array_select cannot take CUDA arrays. {why_no_device()}")
    name, multiprocessors, capability = devices[ordinal]
    if capability < LEAST_CAPABILITY:
        has, needed = (".".join(map(str, version)) for version in (capability, LEAST_CAPABILITY))
        raise RuntimeError(
            f"array_select needs an NVIDIA GPU of compute capability {needed} (Ampere) or later, "
            f"but cuda:{ordinal}, {name}, has {has}. Copy the array to the CPU."
        )
    return DeviceFacts(False, multiprocessors, groups_progress=True)


class CudaDevice(Device):
    is_direct = True
    stream: Stream

    def __init__(self, stream: Stream) -> None:
        self.planner = runtime.cuda()
        self.facts = _facts(stream.ordinal)
        self.stream = stream

    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        # The library's allocator is ordered with this stream, so memory that is freed now is not
        # used again before these launches end.
        self.planner.submit(launches, addresses, self.stream.ordinal, self.stream.handle())


class PoolSharingDevice(CudaDevice):
    """For a library whose pool goes on handing out the memory that a captured graph uses.

    CuPy's does, while torch gives each graph a pool of its own.
    """

    is_direct = False

    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        ordinal, stream = self.stream.ordinal, self.stream.handle()
        self.planner.lend_to_graph(owners, ordinal, stream)
        self.planner.submit(launches, addresses, ordinal, stream)

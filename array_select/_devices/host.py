"""The calling thread and oneTBB's, for memory that no queue owns."""

import functools
from collections.abc import Sequence
from typing import Any

from . import runtime
from .base import Device, DeviceFacts, Launches


@functools.cache
def _cpu_queue() -> Any:
    import dpctl

    return dpctl.get_device_cached_queue(dpctl.select_cpu_device())


def _has_cpu_queue() -> bool:
    if runtime.has_lost_sycl() or not runtime.is_built("sycl"):
        return False
    try:
        import dpctl
    except ImportError:
        return False
    return bool(dpctl.has_cpu_devices())


class HostDevice(Device):
    is_synchronous = is_direct = True

    def __init__(self) -> None:
        self.planner = runtime.host()
        self.facts = DeviceFacts(True, runtime.host_threads())

    @property
    def handle(self) -> Any:
        """What `explain` reports: dpctl's CPU device where there is one, or else "cpu"."""
        return _cpu_queue().sycl_device if _has_cpu_queue() else "cpu"

    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        if not self.planner.submit(launches, addresses):
            # Only an override plans kernels here. The CPU queue can read any host memory.
            runtime.check_sycl_usable()
            runtime.launcher().run(launches, addresses, _cpu_queue())

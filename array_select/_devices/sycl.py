"""A dpctl queue, and the names that differ between dpctl's generations."""

import atexit
import functools
import importlib.util
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import dpctl
import dpctl.utils

from . import runtime
from .base import Device, DeviceFacts, Launches

__all__ = ["EventDevice", "ExecutionPlacementError", "QueueDevice", "facts_of", "tensor"]

# The module of `usm_ndarray`, which moved to dpnp with dpctl 0.22.
if importlib.util.find_spec("dpctl.tensor"):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "dpctl.tensor is deprecated", DeprecationWarning)
        tensor = importlib.import_module("dpctl.tensor")
    ExecutionPlacementError: type[Exception] = dpctl.utils.ExecutionPlacementError
else:
    tensor = importlib.import_module("dpnp.tensor")
    ExecutionPlacementError = tensor.ExecutionPlacementError


def _cores(device: dpctl.SyclDevice) -> int:
    """An Intel GPU reports its vector engines, but it is a core that runs a group.

    A core has sixteen engines of 8 lanes (Iris Xe, Arc A), or eight of 16 (Max, Arc B).
    """
    if not device.is_gpu:
        return int(device.max_compute_units)
    engines = 16 if 8 in device.sub_group_sizes else 8
    return max(1, int(device.max_compute_units) // engines)


def facts_of(device: dpctl.SyclDevice) -> DeviceFacts:
    facts = _own_facts(device)
    if not facts.is_cpu:
        return facts
    return facts._replace(compute_units=min(facts.compute_units, runtime.host_threads()))


@functools.cache
def _own_facts(device: dpctl.SyclDevice) -> DeviceFacts:
    return DeviceFacts(
        is_cpu=device.is_cpu and not runtime.cpu_runs_kernels(),
        compute_units=_cores(device),
        local_bytes=device.local_mem_size,
        max_group=device.max_work_group_size,
        has_float64=device.has_aspect_fp64,
        max_allocation=device.max_mem_alloc_size,
    )


class _SyclDevice(Device):
    """`owners` are usm_ndarrays. A workspace is dpctl's bare memory, or a NumPy array."""

    def __init__(self, queue: dpctl.SyclQueue) -> None:
        runtime.check_sycl_usable()
        self._launcher = runtime.launcher()
        self.planner = runtime.host()
        self.facts = facts_of(queue.sycl_device)
        self.queue = queue
        if self.facts.is_cpu and self.facts.compute_units > 1:
            self.planner.prepare_workers()  # once the work is queued, nobody could catch its error


# At exit, dpctl waits for the events in its order managers, and crashes if a daemon thread uses one
# meanwhile. Our hook runs before its own, and from then on a call waits for its work instead.
_managers_lock = threading.Lock()
_exiting = False


@atexit.register
def _leave_the_managers() -> None:
    global _exiting
    _exiting = True
    if _managers_lock.acquire(timeout=1):  # after a fork, its holder may be gone
        _managers_lock.release()


class QueueDevice(_SyclDevice):
    """Ordered with dpctl's own work, through its order manager."""

    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        with _managers_lock:
            manager = None if _exiting else dpctl.utils.SequentialOrderManager[self.queue]
            depends = manager.submitted_events if manager else []
        if not manager:
            self.queue.wait()
            self._launcher.run(launches, addresses, self.queue)
        elif events := self._launcher.submit(launches, addresses, self.queue, depends, owners):
            with _managers_lock:
                if not _exiting:
                    manager.add_event_pair(*events)
                    return
            dpctl.SyclEvent.wait_for(events)


class EventDevice(_SyclDevice):
    """Ordered by the caller's events alone, which must be dpctl's. It takes one submission."""

    def __init__(self, queue: dpctl.SyclQueue, depends: Sequence[dpctl.SyclEvent]) -> None:
        super().__init__(queue)
        self._depends = list(depends)
        self._events: tuple[dpctl.SyclEvent, dpctl.SyclEvent] | None = None

    @property
    def events(self) -> tuple[dpctl.SyclEvent, dpctl.SyclEvent]:
        """The keep-alive and compute events. They are finished ones if nothing was queued."""
        return self._events or (dpctl.SyclEvent(), dpctl.SyclEvent())

    def submit(self, launches: Launches, addresses: list[int], owners: Sequence[Any]) -> None:
        self._events = self._launcher.submit(launches, addresses, self.queue, self._depends, owners)

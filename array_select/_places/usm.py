"""dpctl's and dpnp's arrays. No other module names dpctl.tensor."""

import functools
import sys
import threading
import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import dpctl
import dpctl.memory
import dpctl.utils
from numpy.typing import NDArray

from .. import _runtime
from .._dtypes import DType, numpy_dtype
from .._request import DeviceFacts
from .._results import Array
from .._view import Shape, View, dense_strides
from .base import Place, checked_dtype, misplaced
from .kinds import is_dpnp

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "dpctl.tensor is deprecated", DeprecationWarning)
    import dpctl.tensor as dpt


def _unwrapped(function: str, name: str, array: Array) -> Array:
    inner = array.get_array() if is_dpnp(array) else array
    if not isinstance(inner, dpt.usm_ndarray):
        raise misplaced(function, name, array, "a usm_ndarray or a dpnp array")
    return inner


def to_numpy(array: Array) -> NDArray[Any]:
    result: NDArray[Any] = dpt.asnumpy(dpt.asarray(array))
    return result


@functools.cache
def _facts(device: dpctl.SyclDevice) -> DeviceFacts:
    units = device.max_compute_units
    return DeviceFacts(
        device.is_cpu,
        min(units, _runtime.host_threads()) if device.is_cpu else units,
        device.local_mem_size,
        device.max_work_group_size,
        device.has_aspect_fp64,
    )


class _QueuePlace(Place):
    mismatch: type[Exception]

    def __init__(self, function: str, queue: dpctl.SyclQueue, usm_type: str) -> None:
        _runtime.check_sycl_usable(function)
        self.native = _runtime.sycl()
        self.queue = queue
        self.usm_type = usm_type
        self.facts = _facts(queue.sycl_device)

    @property
    def device(self) -> Any:
        return self.queue.sycl_device

    def view(self, function: str, name: str, array: Array) -> View:
        array = _unwrapped(function, name, array)
        if array.sycl_queue != self.queue:
            raise self.mismatch(f"{function}: {name} is on {array.sycl_queue}, not on {self.queue}")
        dtype = checked_dtype(function, name, array.dtype)
        strides = array.__sycl_usm_array_interface__["strides"] or dense_strides(array.shape)
        return View(self.address(array), array.shape, strides, dtype, array, array.flags.writable)

    def allocator(self, shape: Shape, dtype: DType) -> Callable[[], Array]:
        def allocate() -> Array:
            try:
                array = dpt.usm_ndarray(
                    shape,
                    numpy_dtype(dtype),
                    buffer=self.usm_type,
                    buffer_ctor_kwargs={"queue": self.queue},
                )
            except dpctl.memory.USMAllocationError as error:
                raise MemoryError from error
            if self.facts.is_cpu:
                self.native.advise_huge_pages(self.address(array), array.nbytes)
            return array

        return allocate

    def address(self, array: Array) -> int:
        interface = array.__sycl_usm_array_interface__
        return int(interface["data"][0] + interface["offset"] * array.itemsize)

    def download(self, view: View) -> NDArray[Any]:
        return to_numpy(view.owner)

    def enqueue(
        self, plan: Any, addresses: list[int], owners: Sequence[Array], depends: Any
    ) -> tuple[Any, Any] | None:
        """The keep-alive and compute events, unless the work is done already."""
        owners = [owner for owner in owners if owner is not None]
        events: tuple[Any, Any] | None = self.native.submit(
            plan, addresses, self.queue, depends, owners
        )
        return events


class UsmPlace(_QueuePlace):
    """Ordered with dpctl's own work, through its order manager."""

    mismatch = dpctl.utils.ExecutionPlacementError

    def __init__(self, function: str, name: str, array: Array) -> None:
        inner = _unwrapped(function, name, array)
        super().__init__(function, inner.sycl_queue, inner.usm_type)
        self.is_dpnp = inner is not array

    def submit(self, plan: Any, addresses: list[int], owners: Sequence[Array]) -> None:
        manager = dpctl.utils.SequentialOrderManager[self.queue]
        if events := self.enqueue(plan, addresses, owners, manager.submitted_events):
            manager.add_event_pair(*events)
            # When two threads wait for one queue, as dpctl does before every read, DPC++ lets one
            # of them return while a host task still runs. So other threads must not find one.
            if plan.on_host and threading.active_count() > 1:
                events[1].wait()

    def wrap(self, array: Array, scalar: bool) -> Array:
        return sys.modules["dpnp"].asarray(array) if self.is_dpnp else array


class EventPlace(_QueuePlace):
    """Ordered by the caller's events alone."""

    mismatch = ValueError

    def __init__(self, function: str, queue: Any, depends: Any) -> None:
        if not isinstance(queue, dpctl.SyclQueue):
            raise TypeError(f"{function}: sycl_queue must be a dpctl.SyclQueue, but is {queue!r}")
        if not isinstance(depends, list | tuple) or not all(
            isinstance(e, dpctl.SyclEvent) for e in depends
        ):
            raise TypeError(
                f"{function}: depends must be a sequence of dpctl.SyclEvent, but is {depends!r}"
            )
        super().__init__(function, queue, "device")
        self.depends = list(depends)
        self.events: tuple[Any, Any] | None = None

    def submit(self, plan: Any, addresses: list[int], owners: Sequence[Array]) -> None:
        if events := self.enqueue(plan, addresses, owners, self.depends):
            self.events = events
            self.depends = [events[1]]

    def last_events(self) -> tuple[Any, Any]:
        return self.events or (dpctl.SyclEvent(), dpctl.SyclEvent())


place_of = UsmPlace


def signature(array: Array) -> Hashable:
    inner = array.get_array() if is_dpnp(array) else array
    if not isinstance(inner, dpt.usm_ndarray):
        return None  # no call succeeds
    return inner.sycl_queue, inner.usm_type, inner.shape, inner.strides, inner.dtype

"""dpctl's and dpnp's arrays."""

import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import dpctl
import dpctl.memory
from numpy.typing import NDArray

from .._devices import runtime
from .._devices.sycl import EventDevice, ExecutionPlacementError, QueueDevice
from .._devices.sycl import tensor as dpt
from .._dtypes import DType, numpy_dtype
from .._results import Array
from .._view import Shape, View
from .base import Place, checked_dtype, misplaced
from .kinds import is_dpnp


def _unwrapped(function: str, name: str, array: Array) -> Array:
    inner = array.get_array() if is_dpnp(array) else array
    if not isinstance(inner, dpt.usm_ndarray):
        raise misplaced(function, name, array, "a usm_ndarray or a dpnp array")
    return inner


def to_numpy(array: Array) -> NDArray[Any]:
    result: NDArray[Any] = dpt.asnumpy(dpt.asarray(array))
    return result


class _QueuePlace(Place):
    mismatch: type[Exception]

    def __init__(self, function: str, queue: dpctl.SyclQueue, usm_type: str) -> None:
        runtime.check_sycl_usable(function)
        self.queue = queue
        self.usm_type = usm_type

    @property
    def device(self) -> Any:
        return self.queue.sycl_device

    def view(self, function: str, name: str, array: Array) -> View:
        array = _unwrapped(function, name, array)
        if array.sycl_queue != self.queue:
            raise self.mismatch(f"{function}: {name} is on {array.sycl_queue}, not on {self.queue}")
        dtype = checked_dtype(function, name, array.dtype)
        return View(array._pointer, array.shape, array.strides, dtype, array, array.flags.writable)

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
        array = array if type(array) is dpt.usm_ndarray else _unwrapped("", "", array)
        return int(array._pointer)  # __sycl_usm_array_interface__ would wait for the queue

    def download(self, view: View) -> NDArray[Any]:
        return to_numpy(view.owner)

    def submit(self, plan: Any, addresses: list[int], owners: Sequence[Array]) -> None:
        held = [owner for owner in owners if owner is not None]
        if held and is_dpnp(held[0]):
            held[0] = held[0].get_array()
        self.runner.submit([(plan, addresses)], held)


class UsmPlace(_QueuePlace):
    """Ordered with dpctl's own work, through its order manager."""

    mismatch = ExecutionPlacementError

    def __init__(self, function: str, name: str, array: Array) -> None:
        inner = _unwrapped(function, name, array)
        super().__init__(function, inner.sycl_queue, inner.usm_type)
        self.run_on(QueueDevice(self.queue))
        self.is_dpnp = inner is not array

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
        self.ordered = EventDevice(queue, depends)
        self.run_on(self.ordered)

    def last_events(self) -> tuple[Any, Any]:
        return self.ordered.events


place_of = UsmPlace


def signature(array: Array) -> Hashable:
    inner = array.get_array() if is_dpnp(array) else array
    if not isinstance(inner, dpt.usm_ndarray):
        return None  # no call succeeds
    return inner.sycl_queue, inner.usm_type, inner.shape, inner.strides, inner.dtype

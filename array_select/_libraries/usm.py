"""dpctl's and dpnp's arrays.

Nothing here may read `__sycl_usm_array_interface__`, since that waits for the array's whole queue.
"""

import math
import sys
from collections.abc import Callable
from typing import Any

import dpctl.memory
import numpy as np
from numpy.typing import NDArray

from .._devices import runtime
from .._devices.sycl import ExecutionPlacementError, QueueDevice, tensor
from .._dtypes import DType, numpy_dtype
from .._results import Array
from .._shapes import Shape
from .base import Allocator, Description, Library, Place, Signature, checked_dtype, misplaced
from .kinds import is_dpnp

_SMALL_WORKSPACE = 64 << 10  # bytes
_MEMORY_TYPES = {
    "device": dpctl.memory.MemoryUSMDevice,
    "shared": dpctl.memory.MemoryUSMShared,
    "host": dpctl.memory.MemoryUSMHost,
}


def unwrapped(function: str, name: str, value: Any) -> Array:
    """The usm_ndarray that a value is or holds."""
    array = value.get_array() if is_dpnp(type(value)) else value
    if not isinstance(array, tensor.usm_ndarray):
        raise misplaced(function, name, value, "a usm_ndarray or a dpnp array")
    return array


class UsmPlace(Place):
    device: QueueDevice
    memory_errors = (MemoryError, dpctl.memory.USMAllocationError)

    def __init__(self, library: "Usm", array: Array) -> None:
        self.library = library
        self.device = QueueDevice(array.sycl_queue)
        self._usm_type = array.usm_type
        self._wrap = library.wrap
        on_cpu = self.handle.is_cpu
        self._huge_page_bytes = self.device.planner.huge_page_bytes if on_cpu else sys.maxsize

    @property
    def handle(self) -> Any:
        return self.device.queue.sycl_device

    def check_input(self, function: str, name: str, value: Any) -> None:
        queue = unwrapped(function, name, value).sycl_queue
        if queue != self.device.queue:
            raise ExecutionPlacementError(
                f"{function}: {name} is on {queue}, not on {self.device.queue}"
            )

    def allocator(self, shape: Shape, dtype: DType) -> Allocator:
        return self._allocator(shape, dtype, self._usm_type)

    def scratch_allocator(self, shape: Shape, dtype: DType) -> Allocator:
        return self._allocator(shape, dtype, "device")  # a GPU need not have atomics on any other

    def workspace_allocator(self) -> Callable[[int], Any]:
        return self._workspace

    def _workspace(self, size: int) -> Any:
        """Bare memory takes half as long as an array. NumPy's takes a tenth, and serves the host
        code, but is freed late.
        """
        if size <= _SMALL_WORKSPACE and self.device.facts.is_cpu:
            return np.empty(size, np.uint8)
        return self._memory(dpctl.memory.MemoryUSMDevice, size)

    def _allocator(self, shape: Shape, dtype: DType, usm_type: str) -> Allocator:
        element, kind = numpy_dtype(dtype), _MEMORY_TYPES[usm_type]
        size = max(math.prod(shape), 1) * dtype.size
        return lambda: tensor.usm_ndarray(shape, element, buffer=self._memory(kind, size))

    def _memory(self, kind: type, size: int) -> Any:
        memory = kind(size, queue=self.device.queue)
        if size >= self._huge_page_bytes:
            self.device.planner.advise_huge_pages(memory._pointer, size)
        return memory

    def wrapper(self, is_scalar: bool) -> Callable[[Array], Any] | None:
        return self._wrap


class Usm(Library):
    plain_type = tensor.usm_ndarray

    def __init__(self, wrap: Callable[[Array], Any] | None) -> None:
        self.wrap = wrap

    adopt = staticmethod(unwrapped)

    def signature(self, array: Array) -> Signature:
        # `usm_type` takes a lock of the runtime's, which a fork may have left locked for good.
        # No call is remembered with this shorter signature, so `place` refuses the array next.
        if runtime.has_lost_sycl():
            return array.shape, array.strides
        return (
            array.shape, array.strides, array.sycl_queue, array.usm_type, array.dtype,
            array.flags.writable,
        )  # fmt: skip

    def describe(self, function: str, name: str, array: Array) -> Description:
        dtype = checked_dtype(function, name, array.dtype)
        description = Description.in_place(array.shape, array.strides, dtype)
        return description._replace(writable=array.flags.writable)

    def place(self, function: str, array: Array) -> Place:
        runtime.check_sycl_usable(function)
        return UsmPlace(self, array)

    def address(self, array: Array) -> int:
        return int(array._pointer)

    def to_numpy(self, function: str, name: str, array: Array) -> NDArray[Any]:
        values: NDArray[Any] = tensor.asnumpy(array)
        return values


def library_for(kind: type) -> Library:
    return Usm(sys.modules["dpnp"].asarray if is_dpnp(kind) else None)

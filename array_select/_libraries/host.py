"""What NumPy and torch share on the CPU. Calls return when the result is ready."""

from typing import Any

from .._devices.host import HostDevice
from . import kinds
from .base import Library, Place, misplaced


def is_on_device(value: Any) -> bool:
    """JAX's arrays count so even on a CPU, since calls on them are queued."""
    kind = type(value)
    is_queued = kinds.is_cupy(kind) or kinds.is_usm(kind) or kinds.is_jax(kind)
    return is_queued or (kinds.is_torch(kind) and not value.is_cpu)


class HostPlace(Place):
    """Further inputs may be of either library."""

    device: HostDevice

    def __init__(self, library: Library) -> None:
        self.library = library
        self.device = HostDevice()

    @property
    def handle(self) -> Any:
        return self.device.handle

    def workspace_allocator(self) -> None:
        return None

    def check_input(self, function: str, name: str, value: Any) -> None:
        if is_on_device(value):
            raise misplaced(function, name, value, "on the host, as the first array is")

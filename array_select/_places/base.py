"""What a call needs from the library that owns its arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from .._devices.base import Device, DeviceFacts
from .._dtypes import DType, lookup
from .._results import Array
from .._view import Shape, View, dense_strides


class Place(ABC):
    """A library, and the queue or stream that one call runs on."""

    native: ModuleType
    facts: DeviceFacts

    def run_on(self, runner: Device) -> None:
        self.runner, self.native, self.facts = runner, runner.planner, runner.facts

    @property
    @abstractmethod
    def device(self) -> Any: ...

    @abstractmethod
    def view(self, function: str, name: str, array: Array) -> View:
        """Describe an argument, or refuse one that lives elsewhere."""

    @abstractmethod
    def allocator(self, shape: Shape, dtype: DType) -> Callable[[], Array]:
        """A function that allocates a dense array each time."""

    @abstractmethod
    def address(self, array: Array) -> int:
        """That of the first element."""

    def empty(self, shape: Shape, dtype: DType) -> View:
        """Allocate a dense array, or raise MemoryError."""
        array = self.allocator(shape, dtype)()
        return View(self.address(array), shape, dense_strides(shape), dtype, array)

    def submit(self, plan: Any, addresses: list[int], owners: Sequence[Array]) -> None:
        """`addresses` are the Buffers of src_cpp/core/plan.hpp. `owners` hold them, or are None."""
        self.runner.submit([(plan, addresses)], owners)

    @abstractmethod
    def download(self, view: View) -> NDArray[Any]:
        """Wait for the view's owner, and return it as `view.dtype.storage`."""

    def wrap(self, array: Array, scalar: bool) -> Array:
        """The user's form of an allocated array."""
        return array

    def check_out(self, function: str, name: str, out: Array) -> None:  # noqa: B027
        """Refuse what `view` takes as an input, but which cannot be written to."""

    def written(self, out: Array, view: View) -> None:  # noqa: B027
        """Finish an `out` argument, whose view has been written to."""

    def refuse_gradient(self, function: str, name: str, array: Array) -> None:  # noqa: B027
        """Raise if values taken from `array` would silently lose its gradient."""


def checked_dtype(function: str, name: str, dtype: Any) -> DType:
    found = lookup(dtype)
    if found is None:
        raise TypeError(
            f"{function}: {name} has dtype {dtype}, which is not supported; "
            "convert it to a bool, integer, float or complex dtype of up to 64 bits a part"
        )
    return found


def misplaced(function: str, name: str, array: Array, expected: str) -> TypeError:
    kind = f"{type(array).__module__.partition('.')[0]}.{type(array).__name__}"
    device = f" on {array.device}" if hasattr(array, "device") else ""
    return TypeError(
        f"{function}: {name} must be {expected}, but is a {kind}{device}; convert it first"
    )

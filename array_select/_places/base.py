"""What a call needs from the library that owns its arrays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from .._dtypes import DType, lookup
from .._request import DeviceFacts
from .._results import Array
from .._view import Shape, View

Buffers = Sequence[View | None]  # as in src_cpp/core/plan.hpp


class Place(ABC):
    """A library, and the queue or stream that one call runs on."""

    native: ModuleType
    facts: DeviceFacts

    @property
    @abstractmethod
    def device(self) -> Any: ...

    @abstractmethod
    def view(self, function: str, name: str, array: Array) -> View:
        """Describe an argument, or refuse one that lives elsewhere."""

    @abstractmethod
    def empty(self, shape: Shape, dtype: DType) -> View:
        """Allocate a dense array, or raise MemoryError."""

    @abstractmethod
    def submit(self, plan: Any, buffers: Buffers) -> None: ...

    @abstractmethod
    def download(self, view: View) -> NDArray[Any]:
        """Wait for the view's owner, and return it as `view.dtype.storage`."""

    def wrap(self, view: View, scalar: bool) -> Array:
        """The user's form of an array from `empty`."""
        return view.owner

    def check_out(self, function: str, name: str, out: Array) -> None:  # noqa: B027
        """Refuse what `view` takes as an input, but which cannot be written to."""

    def written(self, out: Array, view: View) -> None:  # noqa: B027
        """Finish an `out` argument, whose view has been written to."""

    def refuse_gradient(self, function: str, name: str, array: Array) -> None:  # noqa: B027
        """Raise if values taken from `array` would silently lose its gradient."""


def addresses(buffers: Buffers) -> list[int]:
    return [view.address if view else 0 for view in buffers]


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

"""What a call needs from the libraries that own its arrays.

Each argument is read by its own `Library`. The first one's `Place` then runs the call, and
allocates for it.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._devices.base import Device
from .._dtypes import DType, lookup
from .._results import Array
from .._shapes import Shape
from .readers import Form, TypeReader

# A function that allocates; or the shape and dtype of a NumPy array, which native code allocates.
Allocator = Callable[[], Array] | tuple[Shape, np.dtype[Any]]
Signature = tuple[Any, ...]


class Unseen(TypeError):
    """torch would have to know about this call. A function that has an operator then uses that."""


class Description(NamedTuple):
    """An array, apart from its address and its values."""

    shape: Shape
    strides: Shape  # in elements, of what the kernels read
    byte_strides: Shape  # of the array itself
    dtype: DType
    writable: bool = True
    needs_copy: bool = False  # the kernels cannot address it, so they get `Library.copy` of it
    tracks_gradient: bool = False

    @classmethod
    def in_place(cls, shape: Shape, strides: Shape, dtype: DType) -> "Description":
        return cls(shape, strides, tuple([stride * dtype.size for stride in strides]), dtype)


class Place(ABC):
    """A library, and the device that one call runs on."""

    library: "Library"
    device: Device
    # What its allocators raise when memory runs out.
    memory_errors: tuple[type[Exception], ...] = (MemoryError,)

    @property
    @abstractmethod
    def handle(self) -> Any:
        """The device, as the library names it."""

    @abstractmethod
    def check_input(self, function: str, name: str, value: Any) -> None:
        """Refuse an argument that lives elsewhere."""

    def check_out(self, function: str, name: str, value: Any) -> None:
        """Refuse one that cannot stand for a result."""
        self.check_input(function, name, value)

    @abstractmethod
    def allocator(self, shape: Shape, dtype: DType) -> Allocator:
        """What allocates a dense result, each time anew."""

    def scratch_allocator(self, shape: Shape, dtype: DType) -> Allocator:
        """The same for memory that the user never sees."""
        return self.allocator(shape, dtype)

    @abstractmethod
    def workspace_allocator(self) -> Callable[[int], Any] | None:
        """A function that allocates so many bytes on the device, or None for NumPy's memory."""

    def wrapper(self, is_scalar: bool) -> Callable[[Array], Any] | None:
        """What turns an allocated result into the user's form, if that differs."""
        return None


class Library(ABC):
    """Apart from `adopt`, its methods take what that returned, or what its places allocate."""

    plain_type: type | None = None  # one that `adopt` always returns as it is
    has_byte_strides = False  # in its signatures; or else they count elements
    counts_writes = False  # whether `written` has work to do for an out that was not copied

    @abstractmethod
    def adopt(self, function: str, name: str, value: Any) -> Array:
        """An argument as the library's plain array."""

    @abstractmethod
    def signature(self, array: Array) -> Signature:
        """Equal for two arrays only if they have one place and one description.

        The shape and the strides come first. If those strides are whole elements, the remainder
        decides the place, all else in the description, and whether `describe` raises.
        """

    @abstractmethod
    def describe(self, function: str, name: str, array: Array) -> Description: ...

    @abstractmethod
    def place(self, function: str, array: Array) -> Place: ...

    @abstractmethod
    def address(self, array: Array) -> int:
        """That of the first element."""

    @abstractmethod
    def to_numpy(self, function: str, name: str, array: Array) -> NDArray[Any]:
        """Wait for the array, and return its values."""

    def reader(self, kind: type) -> TypeReader:
        """For one of its types."""
        adopt = None if kind is self.plain_type else functools.partial(self.adopt, "", "")
        return TypeReader(Form.DESCRIBED, adopt, self.signature, self.address)

    def copy(self, array: Array) -> Array:
        """For a library whose descriptions can have `needs_copy`."""
        raise NotImplementedError

    def written(self, out: Array, target: Array) -> None:  # noqa: B027
        """Finish an `out` argument. `target` has the result, and is `out` or its copy."""


def checked_dtype(function: str, name: str, dtype: Any) -> DType:
    found = lookup(dtype)
    if found is None:
        raise TypeError(
            f"{function}: {name} has dtype {dtype}, which is not supported; "
            "convert it to a bool, integer, float, complex or time dtype of up to 64 bits a part"
        )
    return found


def misplaced(function: str, name: str, array: Array, expected: str) -> TypeError:
    kind = f"{type(array).__module__.partition('.')[0]}.{type(array).__name__}"
    device = f" on {array.device}" if hasattr(array, "device") else ""
    return TypeError(
        f"{function}: {name} must be {expected}, but is a {kind}{device}; convert it first"
    )


def on_rocm(function: str, on_host: str) -> TypeError:
    return TypeError(
        f"{function}: x is on an AMD GPU, and array_select has no ROCm back end; pass {on_host}"
    )


def check_ordinal(function: str, name: str, ordinal: int, expected: int) -> None:
    if ordinal != expected:
        raise ValueError(f"{function}: {name} must be on cuda:{expected}, but is on cuda:{ordinal}")

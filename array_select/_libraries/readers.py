"""Tells the native replay how to read the values of each type; see src_cpp/replay/key.hpp."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

from .._results import Array


class Form(enum.IntEnum):
    UNKNOWN = 0  # a call with such a value always runs its Python code
    CONSTANT = 1  # it never changes, and == tells whether it means the same, as for a dtype
    SCALAR = 2  # it never changes, and its bytes are its value
    NUMPY = 3  # a plain ndarray
    DLPACK = 4  # as DESCRIBED, but real arrays are read through `table`, which is quicker
    DESCRIBED = 5  # an array that has `signature` and `address`, and perhaps `adopt`


class TypeReader(NamedTuple):
    """`adopt`, `signature` and `address` are as those of a Library."""

    form: Form
    adopt: Callable[[Any], Array] | None = None
    signature: Callable[[Array], tuple[Any, ...]] | None = None
    address: Callable[[Array], int] | None = None
    table: Any = None  # the capsule of DLPack's C exchange API
    # The rest is what DLPack does not tell. This is asked once for each call.
    is_plain_call: Callable[[], bool] | None = None
    # The bytes of a real array's storage, its offset there in elements, and whether it tracks a
    # gradient. It gives None if the call must run its Python code.
    inspect: Callable[[Array], tuple[int, int, bool] | None] | None = None

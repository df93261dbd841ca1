"""One small adapter for each array library. It is imported when one of its arrays turns up."""

import functools
import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dtypes import BFLOAT16, lookup, numbers
from . import kinds
from .base import Library


def library_of(value: Any) -> Library:
    """NumPy's takes whatever the others do not."""
    kind: type = type(value)
    return _library_for(kind)


@functools.cache
def _library_for(kind: type) -> Library:
    adapters = {"torch": kinds.is_torch, "cupy": kinds.is_cupy, "usm": kinds.is_usm}
    name = next((name for name, has in adapters.items() if has(kind)), "numpy")
    library: Library = importlib.import_module(f"{__name__}.{name}").library_for(kind)
    return library


def to_host(function: str, name: str, value: Any) -> NDArray[Any]:
    """A small argument as a NumPy array. One on a device is copied, which waits."""
    library = library_of(value)
    array = library.to_numpy(function, name, library.adopt(function, name, value))
    return numbers(array.view(np.uint16), BFLOAT16) if lookup(array.dtype) is BFLOAT16 else array

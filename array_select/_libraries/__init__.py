"""One small adapter for each array library. It is imported when one of its arrays turns up."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._devices import runtime
from .._dtypes import BFLOAT16, lookup, numbers
from . import kinds
from .base import Library
from .numpy import NUMPY
from .readers import Form, TypeReader

_PLAIN = {np.ndarray, bool, int, float, complex}


class _ByType(dict[type, Library]):
    def __missing__(self, kind: type) -> Library:
        adapters = {"torch": kinds.is_torch, "cupy": kinds.is_cupy, "usm": kinds.is_usm}
        name = next((name for name, has in adapters.items() if has(kind)), "numpy")
        self[kind] = importlib.import_module(f"{__name__}.{name}").library_for(kind)
        return self[kind]


# The library of every type. NumPy's takes whatever the others do not.
LIBRARIES = _ByType()


def _reader_for(kind: type) -> TypeReader:
    if issubclass(kind, type | np.dtype) or kinds.is_torch_dtype(kind):
        return TypeReader(Form.CONSTANT)
    return LIBRARIES[kind].reader(kind)


runtime.replay().set_readers(_reader_for)


def is_wrapper(kind: type) -> bool:
    """Whether it is for NumPy to convert, and neither a plain array nor a number."""
    return kind not in _PLAIN and LIBRARIES[kind] is NUMPY and not issubclass(kind, np.generic)


def to_host(function: str, name: str, value: Any) -> NDArray[Any]:
    """A small argument as a NumPy array. One on a device is copied, which waits."""
    if kinds.is_jax(type(value)) and not kinds.is_traced(type(value)):
        value = np.asarray(value)
    library = LIBRARIES[type(value)]
    array = library.to_numpy(function, name, library.adopt(function, name, value))
    return numbers(array.view(np.uint16), BFLOAT16) if lookup(array.dtype) is BFLOAT16 else array

"""One small adapter for each array library."""

import importlib
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dtypes import lookup, numbers
from .._results import Array
from . import host
from .base import Place, checked_dtype
from .host import as_numpy
from .kinds import is_cupy, is_dask, is_masked, is_torch, is_usm

__all__ = ["is_dask", "is_masked", "place_of", "signers", "to_host"]


# By type of array. An adapter is imported only when one of its library's arrays turns up.
_finders: dict[type, Callable[[str, str, Array], Place]] = {}

# A signature is all that a call's checks and plans can tell about an array of that type.
signers: dict[type, Callable[[Array], Hashable]] = {np.ndarray: host.signature}


def place_of(function: str, name: str, array: Array) -> Place:
    finder = _finders.get(type(array))
    if finder is None:
        adapter = (
            "torch"
            if is_torch(array)
            else "cupy"
            if is_cupy(array)
            else "usm"
            if is_usm(array)
            else None
        )
        module = importlib.import_module(f"{__name__}.{adapter or 'host'}")
        finder = _finders[type(array)] = module.place_of
        if adapter:
            signers[type(array)] = module.signature
    return finder(function, name, array)


def to_host(function: str, name: str, value: Any) -> NDArray[Any]:
    """A small argument as a NumPy array. One on a device is copied, which waits."""
    if is_torch(value):
        from .torch import as_storage, check_tensor

        check_tensor(function, name, value)
        dtype = checked_dtype(function, name, value.dtype)
        return numbers(as_storage(value), dtype)
    if is_cupy(value):
        value = value.get()
    elif is_usm(value):
        from .usm import to_numpy

        value = to_numpy(value)
    array = as_numpy(function, name, value)
    known = lookup(array.dtype)
    return numbers(array.view(np.uint16), known) if known and known.name == "bfloat16" else array

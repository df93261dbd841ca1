"""One small adapter for each array library."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dtypes import lookup, numbers
from .._results import Array
from .base import Place, checked_dtype
from .host import HostPlace, as_numpy
from .kinds import is_cupy, is_dask, is_masked, is_torch, is_usm

__all__ = ["is_dask", "is_masked", "place_of", "to_host"]


def place_of(function: str, name: str, array: Array) -> Place:
    if type(array) is np.ndarray:
        return HostPlace()
    if is_torch(array):
        from .torch import torch_place

        return torch_place(function, name, array)
    if is_cupy(array):
        from .cupy import CupyPlace

        return CupyPlace(array)
    if is_usm(array):
        from .usm import UsmPlace

        return UsmPlace(function, name, array)
    return HostPlace()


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

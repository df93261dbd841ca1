"""Tells the libraries' arrays apart, without importing any: who has the array has done that."""

import sys
from typing import Any


def _is_instance(value: Any, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(value, kind)


def is_dask(value: Any) -> bool:
    return _is_instance(value, "dask.array", "Array")


def is_masked(value: Any) -> bool:
    return _is_instance(value, "numpy.ma", "MaskedArray")


def is_torch(value: Any) -> bool:
    return _is_instance(value, "torch", "Tensor")


def is_cupy(value: Any) -> bool:
    return _is_instance(value, "cupy", "ndarray")


def is_dpnp(value: Any) -> bool:
    return _is_instance(value, "dpnp", "ndarray")


def is_usm(value: Any) -> bool:
    return hasattr(type(value), "__sycl_usm_array_interface__")


def is_lazy(value: Any) -> bool:
    """A dask collection, or a wrapper of one."""
    return hasattr(type(value), "__dask_graph__") and value.__dask_graph__() is not None

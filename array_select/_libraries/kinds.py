"""Tells the libraries' types apart, without importing any: who has the array has done that."""

import sys


def _derives(kind: type, module: str, name: str) -> bool:
    base = getattr(sys.modules.get(module), name, None)
    return base is not None and issubclass(kind, base)


def is_dask(kind: type) -> bool:
    return _derives(kind, "dask.array", "Array")


def is_masked(kind: type) -> bool:
    return _derives(kind, "numpy.ma", "MaskedArray")


def is_torch(kind: type) -> bool:
    return _derives(kind, "torch", "Tensor")


def is_cupy(kind: type) -> bool:
    return _derives(kind, "cupy", "ndarray")


def is_dpnp(kind: type) -> bool:
    return _derives(kind, "dpnp", "ndarray")


def is_usm(kind: type) -> bool:
    return hasattr(kind, "__sycl_usm_array_interface__")

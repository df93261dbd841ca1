"""Tells the libraries' types apart, without importing any: who has the array has done that."""

import functools
import sys


@functools.cache
def _derives(kind: type, module: str, name: str) -> bool:
    base = getattr(sys.modules.get(module), name, None)
    return base is not None and issubclass(kind, base)


def is_dask(kind: type) -> bool:
    """The two classes differ under dask's array.query-planning."""
    return _derives(kind, "dask.array", "Array") or _derives(kind, "dask.array.core", "Array")


def is_masked(kind: type) -> bool:
    return _derives(kind, "numpy.ma", "MaskedArray")


def holds_mask(kind: type) -> bool:
    """Whether it is a NumPy array with a `mask`, as numpy.ma's and astropy's `Masked` are."""
    return _derives(kind, "numpy", "ndarray") and hasattr(kind, "mask")


def is_pint(kind: type) -> bool:
    return _derives(kind, "pint", "Quantity")


def is_xarray(kind: type) -> bool:
    return _derives(kind, "xarray", "DataArray") or _derives(kind, "xarray", "Variable")


def is_torch(kind: type) -> bool:
    return _derives(kind, "torch", "Tensor")


def is_torch_dtype(kind: type) -> bool:
    return _derives(kind, "torch", "dtype")


def is_symbolic(kind: type) -> bool:
    """Whether it stands for an integer while torch traces."""
    return _derives(kind, "torch", "SymInt")


def is_cupy(kind: type) -> bool:
    return _derives(kind, "cupy", "ndarray")


def is_traced(kind: type) -> bool:
    """Whether it stands for an array while JAX traces."""
    return _derives(kind, "jax.core", "Tracer")


def is_jax(kind: type) -> bool:
    return _derives(kind, "jax", "Array") or is_traced(kind)


def is_dpnp(kind: type) -> bool:
    return _derives(kind, "dpnp", "ndarray")


def is_usm(kind: type) -> bool:
    return hasattr(kind, "__sycl_usm_array_interface__")

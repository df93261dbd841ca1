"""Reads the `Contents` of anything on the host, through what its library offers, and imports none.

- Masks: what `np.asanyarray` returns has one (numpy.ma, astropy, netCDF4).
- Nulls, categories and time zones: a column's methods and declared type (pandas, Arrow, Polars).
- Units: an attribute `unit` or `units` that is no string (astropy, Pint, unyt).
- Labels: the `axes` of pandas, and the `dims` and `indexes` of xarray.
- Lists and tables are read part by part, since the parts may have any of those.
"""

import array
import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import columns, kinds
from .contents import EXACT_IN_FLOAT64, Contents, Dimension, Flags, stacked

_MOST_DIMENSIONS = 64
# The methods that mark and that drop a column's nulls, in pandas, Arrow and Polars.
_NULL_METHODS = (("isna", "dropna"), ("is_null", "drop_null"), ("is_null", "drop_nulls"))
_DLPACK_HOST_DEVICES = (1, 3, 11)  # plain memory, and that which CUDA or ROCm has pinned
_NULL_TYPES = ("NoneType", "NAType")  # of None and pandas.NA, in a list


def contents_of(function: str, name: str, value: Any) -> Contents:
    if type(value) is np.ndarray:
        return Contents(function, name, value)
    if kinds.is_dask(type(value)):
        raise TypeError(
            f"{function}: {name} is a dask array, which has no lazy form here; "
            f"pass {name}.compute()"
        )
    if _is_lazy(value):
        raise TypeError(
            f"{function}: {name} is a {type(value).__name__} that wraps a lazy array, and "
            f"would be loaded whole; pass its dask array, such as {name}.data, or use "
            f"{name}.reduce"
        )
    try:
        return _read(function, name, value)
    except (ValueError, OverflowError, RuntimeError) as error:
        raise TypeError(f"{function}: {name} is no array: {error}") from error


def unit_of(value: Any) -> Any:
    for name in ("unit", "units"):
        unit = _own(value, name)
        if unit is not None and not isinstance(unit, str):  # pandas' times call "ns" their unit
            return unit
    return None


def is_table(kind: type) -> bool:
    return hasattr(kind, "columns") and hasattr(kind, "__array__") and hasattr(kind, "shape")


def _own(value: Any, name: str) -> Any:
    """An attribute or None, but not a column or coordinate of that name."""
    try:
        return object.__getattribute__(value, name)
    except AttributeError:
        return None


def _is_lazy(value: Any) -> bool:
    return hasattr(type(value), "__dask_graph__") and value.__dask_graph__() is not None


@functools.cache
def _reader(kind: type) -> Any:
    """None if `np.asarray` loses nothing."""

    def offers(*names: str) -> bool:
        return all(hasattr(kind, name) for name in names)

    if kind is np.ndarray or issubclass(kind, np.generic | str | bytes | memoryview | array.array):
        return None
    if kinds.is_torch(kind):
        return _of_tensor
    if offers("dims", "data", "attrs"):
        return functools.partial(_of_shell, "data")  # xarray
    if kind.__name__ == "PandasExtensionArray":
        return functools.partial(_of_shell, "array")  # the `data` of some releases of xarray
    if offers("magnitude", "units") and not issubclass(kind, np.ndarray):
        return functools.partial(_of_shell, "magnitude")  # Pint
    if is_table(kind):
        return _of_table
    for marks, drops in _NULL_METHODS:
        if offers("__array__", marks, drops):
            return functools.partial(_of_column, marks, drops)
    if offers("__array__"):
        return _of_array
    return _of_sequence if issubclass(kind, Sequence) else None


def _read(function: str, name: str, value: Any, is_part: bool = False) -> Contents:
    if _is_lazy(value):  # in a list, where `np.asarray` would compute it too, but drop its mask
        value = value.compute()
    kind: type = type(value)
    _check_is_on_host(function, name, value)
    reader = _reader(kind)
    if kind.__name__ in _NULL_TYPES and is_part:
        return Contents(function, name, np.zeros((), bool), nulls=np.ones((), bool))
    if reader is None:
        return Contents(function, name, np.asarray(value))
    contents: Contents = reader(function, name, value)
    if kinds.is_xarray(kind):
        indexes = getattr(value, "indexes", {})  # a Variable has none
        contents.dimensions = tuple([Dimension(dim, indexes.get(dim)) for dim in value.dims])
    elif hasattr(kind, "axes") and hasattr(kind, "reindex"):
        contents.dimensions = tuple([Dimension(None, labels) for labels in value.axes])
    return contents


def _check_is_on_host(function: str, name: str, value: Any) -> None:
    """`np.asarray` would silently copy some libraries' arrays from their device."""
    kind = type(value)
    if kinds.is_traced(kind):
        raise TypeError(
            f"{function}: {name} is or holds an array that JAX traces, but its values are needed "
            "at once; pass numbers, as static arguments, or join traced arrays with jnp.stack"
        )
    if kinds.is_jax(kind):
        is_elsewhere = any(device.platform != "cpu" for device in value.devices())
    elif kinds.is_torch(kind) or issubclass(kind, np.ndarray) or hasattr(kind, "is_null"):
        is_elsewhere = False  # torch has guards of its own, and Arrow's DLPack refuses nulls
    elif hasattr(kind, "__dlpack_device__"):
        is_elsewhere = value.__dlpack_device__()[0] not in _DLPACK_HOST_DEVICES
    else:
        is_elsewhere = hasattr(kind, "__cuda_array_interface__")
    if is_elsewhere:
        raise TypeError(
            f"{function}: {name} is or holds a {kind.__module__}.{kind.__name__} on a device, "
            "which cannot be read in place here; pass a bare torch, CuPy, JAX or dpctl array, "
            "as their from_dlpack makes one, or copy it to the host yourself"
        )


def _of_array(function: str, name: str, value: Any) -> Contents:
    converted: Any = np.asanyarray(value)
    holder = converted.data if type(value) is np.ma.MaskedArray else value  # of a Quantity, say
    contents = Contents(function, name, np.asarray(converted), unit=unit_of(holder))
    has_mask = kinds.holds_mask(type(converted)) and not converted.dtype.names
    if has_mask and np.any(converted.mask):
        mask = np.asarray(converted.mask)
        contents.mask = (
            mask if mask.shape == converted.shape else np.broadcast_to(mask, converted.shape)
        )
    return contents


def _of_shell(attribute: str, function: str, name: str, value: Any) -> Contents:
    contents, unit = _read(function, name, getattr(value, attribute)), unit_of(value)
    return contents if unit is None else dataclasses.replace(contents, unit=unit)


def _of_tensor(function: str, name: str, value: Any) -> Contents:
    """One in a list. It passes the same guards as any other."""
    from .torch import TORCH

    tensor = TORCH.adopt(function, name, value)
    if not tensor.is_cpu:
        raise TypeError(f"{function}: {name} holds tensors on {tensor.device}; use torch.stack")
    return Contents(function, name, TORCH.to_numpy(function, name, tensor))


def _of_sequence(function: str, name: str, value: Any) -> Contents:
    leaves, types = value, set(map(type, value))
    for _ in range(_MOST_DIMENSIONS):
        if not (types and types <= {list, tuple}):
            break
        leaves = list(itertools.chain.from_iterable(leaves))
        types = set(map(type, leaves))
    if any(map(_reader, types)):
        return stacked([_read(function, name, item, is_part=True) for item in value])

    data = np.asarray(value)
    if null_types := {kind for kind in types if kind.__name__ in _NULL_TYPES}:
        nulls = np.array([type(leaf) in null_types for leaf in leaves]).reshape(data.shape)
        return _with_nulls(_of_sequence(function, name, data[~nulls].tolist()), nulls)
    if data.dtype.kind in "mM" or (types != {float} and _may_be_rounded(data)):
        for leaf in leaves:
            if type(leaf) is not float and getattr(leaf, "dtype", object) != data.dtype:
                Contents(function, name, np.asarray(leaf)).check_fits(data.dtype)
    return Contents(function, name, data)


def _with_nulls(valid: Contents, nulls: Flags) -> Contents:
    """From the contents of the other entries, which lie along one axis."""
    shape, dtype = nulls.shape + valid.data.shape[1:], valid.data.dtype
    data = np.full(shape, None) if dtype.kind == "O" else np.zeros(shape, dtype)
    data[~nulls] = valid.data
    flags = np.zeros(shape, bool)
    flags[nulls] = True
    return dataclasses.replace(valid, data=data, nulls=flags)


def _may_be_rounded(data: Any) -> bool:
    """If it was made from integers."""
    return data.dtype.kind in "fc" and (abs(data.real) >= np.float64(EXACT_IN_FLOAT64)).any()


def _of_table(function: str, name: str, value: Any) -> Contents:
    is_pandas = hasattr(type(value), "items")
    dtypes = set(value.dtypes) if is_pandas else ()
    if not value.shape[1] or (len(dtypes) == 1 and isinstance(value.dtypes.iloc[0], np.dtype)):
        return Contents(function, name, np.asarray(value))  # often without a copy
    if is_pandas:
        parts = [column for _, column in value.items()]
    else:  # Arrow lists the columns, and Polars their names
        parts = [value[column] if type(column) is str else column for column in value.columns]
    rows = stacked([_read(function, name, column) for column in parts])
    nulls = None if rows.nulls is None else rows.nulls.T
    return dataclasses.replace(rows, data=rows.data.T, nulls=nulls, dimensions=())


def _of_column(marks: str, drops: str, function: str, name: str, value: Any) -> Contents:
    declared = value.dtype if hasattr(type(value), "dtype") else value.type
    if isinstance(declared, np.dtype):
        return Contents(function, name, np.asarray(value))
    if hasattr(declared, "pyarrow_dtype"):  # pandas round an Arrow column
        return _read(function, name, getattr(value, "array", value).__arrow_array__())
    if getattr(declared, "tz", None) or getattr(declared, "time_zone", None):
        raise time_zone_refused(function, name)

    if _may_have_nulls(value) and (column := columns.in_place(value)) and column.nulls.any():
        return Contents(function, name, column.data, nulls=column.nulls)
    nulls = np.asarray(getattr(value, marks)())
    valid = np.asarray(getattr(value, drops)() if nulls.any() else value)
    contents = Contents(function, name, valid, unit=unit_of(declared))
    if valid.ndim > 1 and "Int64" in str(declared) and _may_be_rounded(valid):  # Polars can nest
        raise contents.refusal(f"has dtype {declared}, whose integers float64 may round; unnest it")
    if nulls.any():
        contents = _with_nulls(contents, nulls)
    if getattr(declared, "ordered", False):
        is_pandas = hasattr(declared, "categories")
        ranked = np.asarray(declared.categories if is_pandas else value.unique().dictionary)
        contents.has_own_order = ranked.dtype.kind != "O" and any(ranked[1:] < ranked[:-1])
    return contents


def _may_have_nulls(column: Any) -> bool:
    """Arrow and Polars keep a count of them."""
    count = getattr(type(column), "null_count", None) and column.null_count
    return (count() if callable(count) else count) != 0


def time_zone_refused(function: str, name: str) -> TypeError:
    return TypeError(
        f"{function}: {name} has a time zone, which datetime64 lacks; convert it to UTC, "
        "and drop the zone"
    )

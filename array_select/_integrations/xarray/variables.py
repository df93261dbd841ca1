"""One variable of an xarray object: its dimensions, its data, and the gaps that it declares."""

import contextlib
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import xarray as xr

from ... import _dtypes
from ..._libraries.wrappers import contents_of
from ..._ops import arguments
from ..._ops.filtered import nodata_bits
from ..._wrapped import units

NODATA_ATTRIBUTES = ("nodata", "_FillValue", "missing_value")
Names = tuple[Hashable, ...]


def dimensions(function: str, labelled: Any, dim: Any) -> Names:
    if dim is None or dim is ...:
        return tuple(labelled.dims)
    is_one = isinstance(dim, str) or not isinstance(dim, Iterable)
    names = (dim,) if is_one else tuple(dim)
    for name in names:
        if name not in labelled.dims:
            raise ValueError(
                f"{function}: dim must be among {tuple(labelled.dims)}, but has {name!r}"
            )
    return names


def aligned(function: str, labelled: Any, beside: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The data and the DataArrays beside them, on the labels that all have, as xarray aligns."""
    for name, array in beside.items():
        if not isinstance(array, xr.DataArray):
            raise TypeError(
                f"{function}: {name} must be a DataArray, but is a {type(array).__name__}"
            )
        if not set(array.dims) <= set(labelled.dims):
            raise ValueError(
                f"{function}: {name} has the dimensions {array.dims}, but the data have "
                f"{tuple(labelled.dims)}"
            )
    if not beside:
        return labelled, beside
    problem = f"{function}: {' or '.join(beside)} does not line up with the data"
    try:
        common, *others = xr.align(labelled, *beside.values(), join="inner", copy=False)
    except ValueError as error:
        raise ValueError(f"{problem}: {error}") from None
    for name, size in common.sizes.items():
        if size == 0 and labelled.sizes[name]:
            raise ValueError(f"{problem}: they share no label along {name!r}")
    return common, dict(zip(beside, others, strict=True))


def is_ordered(array: Any) -> bool:
    """Whether it holds real numbers, or times without a zone. Nullable dtypes count."""
    if getattr(array.dtype, "tz", None):
        return False
    return array.dtype.kind in "biufmM" or _dtypes.lookup(array.dtype) is _dtypes.BFLOAT16


def plain(function: str, name: str, variable: Any) -> Any:
    """The Variable with a NumPy dtype in place of one of pandas', which xarray cannot broadcast."""
    if isinstance(variable.dtype, np.dtype):
        return variable
    contents = contents_of(function, name, variable.data)
    if name == "x" and contents.nulls is not None and not contents.has_room_for_nans():
        return variable  # the function masks the nulls, and so keeps every digit
    return xr.Variable(variable.dims, contents.plain())


def with_nodata(function: str, array: Any, given: Any, is_one_of_many: bool) -> tuple[Any, Any]:
    """Its Variable, and the one `nodata` that marks all gaps in that.

    In a Dataset, `given` applies to the variables that can hold it. The rest keep their own.
    """
    variable = plain(function, "x", array.variable)
    if given is not None and (not is_one_of_many or _holds(function, variable, given)):
        return variable, given
    gaps = [gap for gap in _declared_gaps(array) if _holds(function, variable, gap)]
    for other in gaps[1:]:
        bare, unit = units.split(variable.data)
        marked = np.where(bare == other, np.asarray(gaps[0], variable.dtype), bare)
        variable = variable.copy(data=units.quantity(marked, unit))
    return variable, gaps[0] if gaps else None


def _holds(function: str, variable: Any, value: Any) -> bool:
    dtype, nodata = _dtypes.lookup(variable.dtype), arguments.element(function, "nodata", value)
    try:
        return dtype is not None and nodata_bits(function, nodata, dtype) is not None
    except ValueError:
        return False


def _declared_gaps(array: Any) -> list[Any]:
    """An attribute may list several, and some files have them as text."""
    gaps = []
    for name in NODATA_ATTRIBUTES if array.dtype.kind != "b" else ():
        for value in np.ravel(array.attrs.get(name, ())).tolist():
            with contextlib.suppress(TypeError, ValueError):
                gaps.append(value if isinstance(value, int) else float(value))
    return list(dict.fromkeys(gaps))


def attributes(array: Any, dtype: Any, are_values: bool = True) -> dict[Hashable, Any]:
    """Its attributes that are still true of a result. Ranks and counts are not values."""
    keeps_gaps = are_values and array.dtype == dtype and dtype.kind != "f"  # floats get NaN

    def is_stale(name: Hashable, value: Any) -> bool:
        if name in NODATA_ATTRIBUTES:
            return not keeps_gaps and not (dtype.kind == "f" and np.all(value != value))
        return name == "units" and not are_values

    return {name: value for name, value in array.attrs.items() if not is_stale(name, value)}

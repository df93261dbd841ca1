"""The one rule for wrapped data: no conversion changes what the data mean.

A *wrapper* adds a mask, nulls, a unit or labels to an array. `unwrap` takes every wrapper off a
call's arguments, by what each argument is for, and `units.attached` puts the unit on the results.

    argument                   a masked or null entry    a unit
    x, x1, x2, keys            is missing                goes to the results; x1's must be x2's
    where, weights, labels     drops its element         is ignored
    nodata, cval, fill, out    is refused                must be that of x
    any other                  is refused                is refused

Labels are never used to reorder an argument, so they must agree with those of the others.

`_libraries/wrappers.py` reads each library's wrappers, and `_libraries/contents.py` has the table
above as code. What remains is a plain array, or a NumPy masked array for `_masked`.
"""

import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._engine import calls
from .._engine.operation import Operation
from .._libraries import is_wrapper, kinds
from .._libraries.contents import NANS, Contents, Role, check_no_unit, check_same_unit, role_of
from .._libraries.host import is_on_device
from .._libraries.wrappers import contents_of
from .._ops.extreme import Extreme
from .._ops.filters import Filter
from .._ops.groups import GroupStatistic
from .._ops.search import Comparison, IsIn
from .._ops.statistic import Statistic
from .._ops.take import TakeAlongAxis
from . import labels, units

Inputs = tuple[Any, ...]


class Unwrapped(NamedTuple):
    operation: Operation  # for these inputs
    inputs: Inputs
    unit: Any  # that of the first input, or None
    is_lazy: bool
    is_for_jax: bool


def unwrap(
    operation: Operation, inputs: Inputs, out: Any, keywords: Mapping[str, Any]
) -> Unwrapped:
    """`keywords` are the caller's own, where a value such as `nodata` still has its unit."""
    function, names = operation.function, operation.input_names
    arrays, unit_of, read, nulls = [], {}, {}, None
    for name, value in zip(names, inputs, strict=True):
        array, unit_of[name] = _around_another_library(function, name, value)
        arrays.append(array)
    deciding = len(arrays) if isinstance(operation, Comparison | TakeAlongAxis) else 1
    is_for_jax = _is_for_jax(arrays, deciding)
    # Beside a device's array, a list is a constant or an error, and `calls.run` sees to that.
    if not (is_for_jax or any(is_on_device(a) and not kinds.is_jax(type(a)) for a in arrays)):
        for number, (name, array) in enumerate(zip(names, arrays, strict=True)):
            if _is_in_memory_wrapper(array):
                read[name] = contents = contents_of(function, name, array)
                if _skips_nulls_in_place(operation, contents):
                    nulls, contents.nulls = contents.nulls, None
                arrays[number], unit_of[name] = _bare(operation, contents, array), contents.unit
    labels.check(operation, arrays[0], read)

    unit = unit_of[names[0]]
    if unit is not None:
        alike = {name: value for name, value in keywords.items() if role_of(name) is Role.VALUE}
        if out is not None:
            alike["out"] = calls.split_out(operation, out)[0] if operation.returns_values else None
        if isinstance(operation, Comparison):
            check_same_unit(function, ("x1", unit), ("x2", unit_of["x2"]))
            alike["x2"] = arrays[1]  # beside a device's array, it is still wrapped
        for name, value in alike.items():
            if _is_in_memory_wrapper(value) and not is_on_device(value):
                other = contents_of(function, name, value).unit
                check_same_unit(function, (names[0], unit), (name, other))

    is_lazy = any(kinds.is_dask(type(array)) for array in arrays[:deciding])
    if nulls is not None and isinstance(operation, Statistic):
        operation = dataclasses.replace(operation, beside=(*operation.beside, "mask"))
        arrays.append(nulls)
    return Unwrapped(operation, tuple(arrays), unit, is_lazy, is_for_jax and not is_lazy)


def _skips_nulls_in_place(operation: Operation, x: Contents) -> bool:
    """Whether the nulls as a mask give the results of a copy that has NaN in their places."""
    if x.name != "x" or x.nulls is None or x.mask is not None:
        return False
    if not isinstance(operation, Statistic) or type(operation) not in (Statistic, GroupStatistic):
        return False
    if not operation.skip_nans or "where" in operation.beside:
        return False
    if x.data.dtype.kind in NANS:
        return True
    if operation.picks or operation.dtype is not None or operation.nodata is not None:
        return False
    # Integers that float64 would round give a masked array, unless the result is one number.
    is_one_number = x.data.ndim == 1 and not (
        operation.q_shape or operation.keepdims or operation.beside
    )
    return is_one_number or x.has_room_for_nans()


def _is_for_jax(arrays: list[Any], deciding: int) -> bool:
    """If not, a JAX array on the CPU that is only beside `x` is read as NumPy's would be."""
    first, *others = map(type, arrays)
    if first in (np.ndarray, list, tuple) or issubclass(first, numbers.Number):
        return any(map(kinds.is_jax, others[: deciding - 1])) or any(map(kinds.is_traced, others))
    return kinds.is_jax(first)


def _is_in_memory_wrapper(value: Any) -> bool:
    return is_wrapper(type(value)) and not kinds.is_dask(type(value))


def _around_another_library(function: str, name: str, value: Any) -> tuple[Any, Any]:
    """A lazy array or a device's, and its unit. Any other value is returned as it is."""
    inner = value.magnitude if kinds.is_pint(type(value)) else value
    is_elsewhere = kinds.is_dask(type(inner)) or (inner is not value and is_on_device(inner))
    if not is_elsewhere:
        return value, None
    bare, unit = units.split(value)
    if role_of(name) is Role.NUMBER:
        check_no_unit(function, name, unit)
    return bare, unit


def _bare(operation: Operation, contents: Contents, given: Any) -> Any:
    if role_of(contents.name) is not Role.DATA:
        return contents.plain()
    if type(given) is np.ma.MaskedArray and contents.unit is None:
        return given
    if contents.has_own_order and isinstance(operation, IsIn):
        contents.has_own_order = False
    takes_no_floats = isinstance(operation, Filter) and operation.percentile is None
    if contents.nulls is not None and (takes_no_floats or not contents.has_room_for_nans()):
        # A mask stands in for them, unless a NaN would spread to the result.
        spreads_nans = isinstance(operation, Statistic | Extreme) and not operation.skip_nans
        if not spreads_nans:
            contents.mask, contents.nulls = contents.missing(), None
    if contents.mask is None and not kinds.is_masked(type(given)):
        return contents.values()
    return np.ma.MaskedArray(
        contents.values(), np.ma.nomask if contents.mask is None else contents.mask
    )

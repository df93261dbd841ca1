"""Takes the unit off `x`, and puts it on the results that are values, spreads or bounds."""

from typing import Any

import numpy as np

from .._engine.operation import Operation
from .._libraries import kinds
from .._libraries.wrappers import unit_of
from .._ops.spread import Spread
from .._results import ClippedStats


def split(array: Any) -> tuple[Any, Any]:
    """A quantity's bare array, of whatever library, and its unit. That is None for a bare array."""
    if kinds.is_dask(type(array)):
        meta, unit = split(array._meta)
        return array if unit is None else array.map_blocks(_magnitude, meta=meta), unit
    unit = unit_of(array)
    return array if unit is None else _magnitude(array), unit


def _magnitude(quantity: Any) -> Any:
    return quantity.magnitude if kinds.is_pint(type(quantity)) else quantity.value


def attached(operation: Operation, result: Any, unit: Any) -> Any:
    """`result` is what the public function would return for a bare `x`."""
    if unit is None or not operation.returns_values:
        return result
    if isinstance(result, ClippedStats):
        units = ClippedStats(unit, unit, _of_differences(unit), None, unit, unit)
        return ClippedStats(*map(quantity, result, units))
    if isinstance(operation, Spread):
        return quantity(result, _of_differences(unit))
    if isinstance(result, tuple):
        return operation.pack([quantity(result[0], unit), *result[1:]])
    return quantity(result, unit)


def _of_differences(unit: Any) -> Any:
    """It is another one if the unit has an offset, as degrees Celsius and magnitudes have."""
    one = quantity(np.ones(()), unit)
    try:
        return unit_of(one - one)
    except (TypeError, ValueError):  # astropy does no arithmetic with a unit that it cannot parse
        return unit


def quantity(values: Any, unit: Any) -> Any:
    """The values in the kind of quantity that the unit's library has, with their own dtype."""
    if unit is None or getattr(values.dtype, "kind", None) in ("m", "M"):
        return values
    if hasattr(unit, "_REGISTRY"):  # Pint's quantities wrap an array of any library
        return unit._REGISTRY.Quantity(values, unit)
    if kinds.is_dask(type(values)):
        return values.map_blocks(quantity, unit, meta=quantity(values._meta, unit))
    if unit_of(values) is not None:  # an `out`, whose unit has been checked
        return values
    if not type(unit).__module__.startswith("astropy."):
        return values * unit
    from astropy.units import Quantity
    from astropy.utils.masked import Masked

    if kinds.is_masked(type(values)):
        return Masked(quantity(np.asarray(values), unit), np.ma.getmaskarray(values))
    return Quantity(values, unit, dtype=None, copy=None, subok=True)

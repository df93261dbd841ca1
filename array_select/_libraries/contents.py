"""All that a wrapped argument holds, and what that means for each kind of argument.

`np.asarray` keeps the numbers, and drops all that qualifies them. `Contents` keeps that too. A call
then honours it, or is refused with the way out: see `_wrapped/__init__.py`.
"""

import enum
import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import kinds

Flags = NDArray[np.bool_]
# What each kind of dtype has for a missing value. Integers and bools have nothing.
NANS = {"f": np.nan, "c": np.nan, "M": "NaT", "m": "NaT"}
NUMBER_THE_LABELS = (
    "pass the codes of a categorical, or number other labels with pandas.factorize or "
    "np.unique(labels, return_inverse=True)"
)
EXACT_IN_FLOAT64 = 2**53  # no integer up to this one is rounded
_NO_UNIT = ("", "dimensionless")  # as libraries of units print it


class Role(enum.Enum):
    """What an argument is for."""

    DATA = enum.auto()
    FILTER = enum.auto()  # says how each element of the data counts
    VALUE = enum.auto()  # stands for elements of the data
    NUMBER = enum.auto()  # counts, indices, probabilities and factors


_ROLES = {
    **dict.fromkeys(("x", "x1", "x2", "keys"), Role.DATA),
    **dict.fromkeys(("where", "weights", "labels"), Role.FILTER),
    **dict.fromkeys(("nodata", "cval", "fill", "out", "out.values"), Role.VALUE),
}


@functools.cache
def role_of(name: str) -> Role:
    return _ROLES.get(name.partition("[")[0], Role.NUMBER)  # lexsort's are keys[0] and so on


def is_masked_data(name: str, array: Any) -> bool:
    """Whether the call has to honour a mask. `Contents.plain` deals with that of any other role."""
    return kinds.is_masked(type(array)) and role_of(name) is Role.DATA


class Dimension(NamedTuple):
    """How one axis of an argument is labelled. Either part may be None."""

    name: Hashable
    labels: Any  # a pandas Index

    def clash_with(self, other: "Dimension") -> str | None:
        """Why the two cannot be paired by position, in words."""
        if self.name is not None and other.name is not None and self.name != other.name:
            return f"have the dimensions {self.name!r} and {other.name!r}"
        if self.labels is None or other.labels is None or self.labels.equals(other.labels):
            return None
        return "have different labels, or the same in another order"


@dataclass(slots=True)
class Contents:
    function: str
    name: str
    data: NDArray[Any]
    mask: Flags | None = None  # entries to skip; None if there is none
    nulls: Flags | None = None  # entries that act as NaN, whatever they hold; None if there is none
    unit: Any = None
    has_own_order: bool = False  # its categories are ranked otherwise than their values
    dimensions: tuple[Dimension, ...] = ()  # none, or one for each axis
    part_clash: str | None = None  # of a list whose parts are labelled differently

    def refusal(self, problem: str) -> TypeError:
        return TypeError(f"{self.function}: {self.name} {problem}")

    def missing(self) -> Flags | None:
        if self.mask is None or self.nulls is None:
            return self.nulls if self.mask is None else self.mask
        return self.mask | self.nulls

    def plain(self) -> NDArray[Any]:
        """An array without a mask that means the same, in this argument's role."""
        role = role_of(self.name)
        if role is Role.FILTER:
            return self._dropping_missing()
        if self.mask is not None:
            raise masks_refused(self.function, self.name)
        if role is Role.NUMBER:
            check_no_unit(self.function, self.name, self.unit)
            if self.nulls is not None:
                raise self.refusal("has nulls, which have no meaning there; drop or fill them")
        return self.values()

    def _dropping_missing(self) -> NDArray[Any]:
        """False, a weight of zero and a label of -1 each drop their element."""
        data, missing = self.data, self.missing()
        if missing is None or data.dtype.kind in "OSUT":
            return data
        if self.name != "labels" or data.dtype.kind not in "biu":
            return np.where(missing, np.zeros((), data.dtype), data)
        if data.dtype.kind == "u" and data.itemsize == 8:
            data = np.minimum(data, 2**63 - 1)
        return np.where(missing, -1, data if data.dtype.kind == "i" else data.astype(np.int64))

    def values(self) -> NDArray[Any]:
        """The data, with NaN for each null. Masked entries hold anything."""
        if self.has_own_order:
            raise self.refusal(
                "has ordered categories whose order is not that of their values; pass its codes "
                f"for that order, or np.asarray({self.name}) for the values'"
            )
        if self.nulls is None or self.data.dtype.kind in "OSUT":  # their dtype is refused later
            return self.data
        if not self.has_room_for_nans():
            raise self.refusal(
                "has nulls, and integers that float64 would round; drop or fill the nulls first"
            )
        dtype = self.data.dtype if self.data.dtype.kind in NANS else np.dtype(np.float64)
        return np.where(self.nulls, np.array(NANS[dtype.kind], dtype), self.data)

    def has_room_for_nans(self) -> bool:
        data, wide = self.data, np.dtype(np.float64)
        if data.dtype.kind in NANS or not may_change(data.dtype, wide):
            return True
        are_small = (
            data.min(initial=0) >= -EXACT_IN_FLOAT64 and data.max(initial=0) <= EXACT_IN_FLOAT64
        )
        return are_small or self._survives(wide)

    def _survives(self, dtype: np.dtype[Any]) -> bool:
        missing = self.missing() if may_change(self.data.dtype, dtype) else None
        return survives(self.data if missing is None else self.data[~missing], dtype)

    def check_fits(self, dtype: np.dtype[Any]) -> None:
        """Before it is converted to the common dtype of several parts."""
        if not self._survives(dtype):
            raise self.refusal(
                f"has parts of several dtypes, and their common one, {dtype}, would change values "
                f"of {self.data.dtype}; give them one dtype first"
            )


def check_no_unit(function: str, name: str, unit: Any) -> None:
    if unit is not None and str(unit) not in _NO_UNIT:
        raise TypeError(f"{function}: {name} is in '{unit}'; pass bare numbers")


def check_same_unit(function: str, first: tuple[str, Any], second: tuple[str, Any]) -> None:
    """Each is a name and a unit. Beside one with a unit, bare numbers count as in that unit."""
    (name, unit), (other_name, other) = first, second
    if unit is not None and other is not None and other != unit:
        raise TypeError(
            f"{function}: {other_name} is in '{other}', but {name} is in '{unit}', and no unit is "
            f"converted here; pass {other_name}.to('{unit}')"
        )


def masks_refused(function: str, name: str) -> TypeError:
    return TypeError(
        f"{function}: {name} is or holds a masked array, and a masked entry has no meaning there; "
        "drop or fill those entries, as with compressed() or filled(value)"
    )


def may_change(source: np.dtype[Any], target: np.dtype[Any]) -> bool:
    """Of the casts that NumPy counts as safe: a wide integer rounds, and a finer time overflows."""
    if source.kind in "mM":
        return source != target and np.datetime_data(source)[0] != "generic"  # that fits any unit
    return source.kind in "iu" and source.itemsize == 8 and target.kind in "fc"


def survives(array: NDArray[Any], dtype: np.dtype[Any]) -> bool:
    """Whether such a cast, or one to any other unit of time, keeps every value."""
    if not may_change(array.dtype, dtype):
        return True
    try:
        with np.errstate(invalid="ignore"):
            returned = array.astype(dtype).real.astype(array.dtype)
    except OverflowError:  # newer NumPy reports that of a time
        return False
    return np.array_equal(returned, array, equal_nan=True)


def stacked(parts: Sequence[Contents]) -> Contents:
    """The parts of one argument, along a new first axis."""
    first = next((part for part in parts if part.unit is not None), parts[0])
    for part in parts:
        if part.unit is not None and part.unit != first.unit:
            raise first.refusal(
                f"has parts in '{first.unit}' and in '{part.unit}'; convert them to one unit first"
            )
    # A part that is all masked, as `np.ma.masked` is, has no say in the dtype.
    typed = [part for part in parts if part.mask is None or not part.mask.all()] or parts
    dtypes = {part.data.dtype for part in typed}
    families = {dtype.kind if dtype.kind in "mMOSU" else "number" for dtype in dtypes}
    dtype = np.result_type(*dtypes) if len(families) == 1 else np.dtype(object)
    for part in typed:
        if dtype.kind != "O":
            part.check_fits(dtype)
    with np.errstate(invalid="ignore"):
        data = np.stack([part.data for part in parts], dtype=dtype, casting="unsafe")

    def stack(flags: list[Flags | None]) -> Flags | None:
        if all(own is None for own in flags):
            return None
        blank = np.zeros(data.shape[1:], bool)
        return np.stack([blank if own is None else own for own in flags])

    labelled = [part.dimensions for part in parts if part.dimensions]
    clashes = (a.clash_with(b) for own in labelled for a, b in zip(labelled[0], own, strict=True))
    clash = next(filter(None, clashes), None)
    return Contents(
        first.function,
        first.name,
        data,
        stack([part.mask for part in parts]),
        stack([part.nulls for part in parts]),
        first.unit,
        any(part.has_own_order for part in parts),
        (Dimension(None, None), *labelled[0]) if labelled and not clash else (),
        clash,
    )

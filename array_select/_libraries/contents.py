"""The one rule for wrapped data: a conversion never changes what the data mean.

`np.asarray` keeps the numbers, and drops all that qualifies them. `Contents` keeps that too. A call
then honours it, or is refused with the way out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
# What each kind of dtype has for a missing value. Integers and bools have nothing.
NANS = {"f": np.nan, "c": np.nan, "M": "NaT", "m": "NaT"}


@dataclass(slots=True)
class Contents:
    function: str
    name: str
    data: NDArray[Any]
    mask: Flags | None = None  # entries to skip; None if there is none
    nulls: Flags | None = None  # entries that act as NaN does; None if there is none
    unit: Any = None
    has_own_order: bool = False  # its categories are ranked otherwise than their values

    def refusal(self, problem: str) -> TypeError:
        return TypeError(f"{self.function}: {self.name} {problem}")

    def plain(self) -> NDArray[Any]:
        """For a function that knows no masks."""
        if self.mask is not None:
            raise masks_refused(self.function, self.name)
        return self.values()

    def values(self) -> NDArray[Any]:
        """The data, with NaN for each null. Masked entries hold anything."""
        if self.has_own_order:
            raise self.refusal(
                "has ordered categories whose order is not that of their values; pass its codes "
                f"for that order, or np.asarray({self.name}) for the values'"
            )
        if self.nulls is None:
            return self.data
        if not self.has_room_for_nans():
            raise self.refusal(
                "has nulls, and integers that float64 would round; drop or fill the nulls first"
            )
        filled = self.data.astype(self.data.dtype if self.data.dtype.kind in NANS else np.float64)
        filled[self.nulls] = NANS[filled.dtype.kind]
        return filled

    def has_room_for_nans(self) -> bool:
        return self.data.dtype.kind in NANS or survives(self.data, np.dtype(np.float64))

    def check_fits(self, dtype: np.dtype[Any]) -> None:
        """Before it is converted to the common dtype of several parts."""
        if not survives(self.data if self.mask is None else self.data[~self.mask], dtype):
            raise self.refusal(
                f"has parts of several dtypes, and their common one, {dtype}, would change values "
                f"of {self.data.dtype}; give them one dtype first"
            )

    def check_unit(self, other: "Contents") -> None:
        """Beside one with a unit, bare numbers count as in that unit."""
        if self.unit is not None and other.unit is not None and other.unit != self.unit:
            raise other.refusal(
                f"is in '{other.unit}', but {self.name} is in '{self.unit}', and no unit is "
                f"converted here; pass {other.name}.to('{self.unit}')"
            )


def masks_refused(function: str, name: str) -> TypeError:
    return TypeError(
        f"{function}: {name} is or holds a masked array, which only statistics and the "
        "argmax family take, as x; drop or fill the masked entries, as with compressed() or "
        "filled(value)"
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

    return Contents(
        first.function,
        first.name,
        data,
        stack([part.mask for part in parts]),
        stack([part.nulls for part in parts]),
        first.unit,
        any(part.has_own_order for part in parts),
    )

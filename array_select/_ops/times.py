"""Brings times to one unit. The kernels compare bare counts of ticks."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dtypes import DType, numpy_dtype
from .._libraries import to_host
from .._libraries.contents import survives
from .._libraries.wrappers import time_zone_refused

_PYTHON_TYPES = {"M": (datetime.date, str), "m": (datetime.timedelta,)}


def kind_of(value: Any) -> str | None:
    """ "M" for an array or scalar of dates, "m" for one of durations, and otherwise None."""
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    return kind if kind in ("m", "M") else None


def kind_of_python(value: Any) -> str | None:
    """The same for one of Python's or pandas' times."""
    if isinstance(value, datetime.date):
        return "M"
    return "m" if isinstance(value, datetime.timedelta) else None


def adopted(function: str, name: str, value: Any, kind: str) -> NDArray[Any]:
    """An argument that stands beside times of this kind. It may hold Python's or pandas' times."""
    array = to_host(function, name, value)
    if array.dtype.kind in "OU":
        scalars = [_scalar(function, name, item, kind) for item in array.ravel().tolist()]
        dtype = np.result_type(f"{kind}8", *{scalar.dtype for scalar in scalars})
        converted = [in_unit(function, name, np.asarray(scalar), dtype) for scalar in scalars]
        return np.array(converted, dtype).reshape(array.shape)
    if array.size == 0:  # an empty list has no dtype of its own
        return array if array.dtype.kind == kind else np.empty(array.shape, f"{kind}8")
    if array.dtype.kind != kind:
        raise _mismatch(function, name, kind, f"has dtype {array.dtype}")
    return array


def _scalar(function: str, name: str, item: Any, kind: str) -> Any:
    if getattr(item, "tzinfo", None) is not None:
        raise time_zone_refused(function, name)
    if kind_of(item) != kind and not isinstance(item, _PYTHON_TYPES[kind]):
        raise _mismatch(function, name, kind, f"has {item!r}")
    try:
        # pandas' `asm8` has the nanoseconds, which its Python base class lacks.
        return np.dtype(f"{kind}8").type(getattr(item, "asm8", item))
    except ValueError as error:
        raise ValueError(f"{function}: {name} has {item!r}, which is no time") from error


def _mismatch(function: str, name: str, kind: str, found: str) -> TypeError:
    wanted = "dates (datetime64)" if kind == "M" else "durations (timedelta64)"
    return TypeError(f"{function}: {name} must hold {wanted} too, but {found}; convert it first")


def in_unit(function: str, name: str, times: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """The same times in another unit. NumPy's own conversion may wrap round or round."""
    if not survives(times, dtype):
        changed = next(time for time in times.flat if not survives(np.asarray(time), dtype))
        raise ValueError(f"{function}: {name} must fit in {dtype}, but has {changed}")
    return times.astype(dtype, copy=False)


def bits_in(function: str, name: str, time: NDArray[Any], dtype: DType) -> int:
    """Those of one time, in an array's dtype."""
    if time.dtype.kind != dtype.kind:
        raise ValueError(f"{function}: {name} must fit in {dtype.name}, but is {time[()]!r}")
    return int(in_unit(function, name, time, numpy_dtype(dtype)).view(np.uint64))


def comparable(function: str, x1: Any, x2: Any, kind: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Both as NumPy arrays in the finer of their units."""
    first, second = adopted(function, "x1", x1, kind), adopted(function, "x2", x2, kind)
    try:
        dtype = np.result_type(first, second)
    except (TypeError, OverflowError):
        raise TypeError(
            f"{function}: x1 has dtype {first.dtype} and x2 has {second.dtype}, which have no "
            "common unit; convert one with astype"
        ) from None
    return in_unit(function, "x1", first, dtype), in_unit(function, "x2", second, dtype)

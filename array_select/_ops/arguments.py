"""Checks of arguments. Each error names the function, the argument and the value."""

import math
import operator
from collections.abc import Collection
from fractions import Fraction
from typing import Any

import numpy as np

from .. import _dtypes
from .._dtypes import FLOAT32, FLOAT64, INT32, INT64, DType
from .._libraries import is_wrapper, kinds, to_host
from .._libraries.wrappers import contents_of, unit_of
from .._shapes import Shape
from . import times
from .constants import Constant

_PLAIN = (float, int)
_PERCENT = ("%", "percent")  # as libraries of units print it


def is_array(value: Any) -> bool:
    """Of any library. Arrow's have no `shape`, and USM arrays no `__array__`."""
    return hasattr(value, "shape") or hasattr(value, "__array__")


def integer(function: str, name: str, value: Any) -> int:
    if type(value) is int:
        return value
    number = to_host(function, name, value) if hasattr(value, "shape") else value
    try:
        if not isinstance(number, bool):
            return operator.index(number)
    except TypeError:
        pass
    raise TypeError(f"{function}: {name} must be an integer, but is {value!r}")


def count(function: str, name: str, value: Any) -> int:
    """An integer that may stay symbolic, as a size may."""
    is_ready = type(value) is int or kinds.is_symbolic(type(value))
    return value if is_ready else integer(function, name, value)


def flag(function: str, name: str, value: Any) -> bool:
    if value is True or value is False:
        return value
    if value is None or isinstance(value, int | np.bool_ | np.integer):
        return bool(value)
    raise ValueError(f"{function}: {name} must be True or False, but is {value!r}")


def real(function: str, name: str, value: Any) -> float | Fraction:
    number = value
    if type(value) not in _PLAIN and hasattr(value, "shape"):
        array = to_host(function, name, value)
        number = array.item() if array.size == 1 else None
    if isinstance(number, bool) or not isinstance(number, int | float | Fraction):
        raise TypeError(f"{function}: {name} must be a real number, but is {value!r}")
    return number


def positive(function: str, name: str, value: Any) -> float:
    number = real(function, name, value)
    if not number > 0:
        raise ValueError(f"{function}: {name} must be positive, but is {value!r}")
    return float(number) if number < 2**1023 else math.inf


def choice(function: str, name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        listed = ", ".join(repr(option) for option in allowed)
        raise ValueError(f"{function}: {name} must be one of {listed}, but is {value!r}")
    return value


def sort_kind(function: str, kind: Any) -> None:
    """NumPy reads only the first letter, in either case. dpctl adds "radixsort"."""
    if not (kind is None or (isinstance(kind, str) and kind.lower().startswith(tuple("qmhs")))):
        kinds = ("stable", "quicksort", "mergesort", "heapsort", "radixsort")
        choice(function, "kind", kind, kinds)


def nan_first(function: str, nan_position: Any) -> bool:
    return choice(function, "nan_position", nan_position, ("last", "first")) == "first"


def axis(function: str, value: Any) -> int | None:
    return value if value is None or type(value) is int else integer(function, "axis", value)


def axes(function: str, value: Any, name: str = "axis") -> int | Shape | None:
    if value is None or type(value) is int:
        return value
    if isinstance(value, tuple | list):
        return tuple([integer(function, name, item) for item in value])
    return integer(function, name, value)


def _dtype_among(function: str, name: str, value: Any, first: DType, second: DType) -> DType:
    try:
        dtype = _dtypes.lookup(value if type(value).__module__ == "torch" else np.dtype(value))
    except (TypeError, ValueError, SyntaxError):
        dtype = None
    if dtype is not first and dtype is not second:
        raise ValueError(
            f"{function}: {name} must be {first.name} or {second.name}, but is {value!r}"
        )
    return dtype


def index_dtype(function: str, value: Any) -> DType:
    return INT64 if value is None else _dtype_among(function, "index_dtype", value, INT32, INT64)


def result_dtype(function: str, value: Any) -> DType:
    return _dtype_among(function, "dtype", value, FLOAT32, FLOAT64)


def probabilities(function: str, q: Any, scale: int) -> tuple[tuple[float, ...], Shape]:
    """`q`, which runs from 0 to `scale`, as flat floats; and its shape."""
    # NumPy would take longer over a few plain numbers than a small call does in all.
    is_list = type(q) in (list, tuple)
    listed, most = q if is_list else (q,), float(scale)
    # Adding zero makes a float of an int, and 0.0 of -0.0.
    plain = [p + 0.0 for p in listed if type(p) in _PLAIN and 0.0 <= p <= most]
    if len(plain) == len(listed):
        return tuple(plain), (len(q),) if is_list else ()
    bare = q
    if scale == 100 and is_wrapper(type(q)):
        contents = contents_of(function, "q", q)
        if str(contents.unit) in _PERCENT:
            contents.unit = None
        bare = contents.plain()
    given = to_host(function, "q", bare)
    if given.dtype.kind == "O" and all(isinstance(p, Fraction | int | float) for p in given.flat):
        # Clipped, since a float cannot hold every number that is out of range.
        given = np.clip(given, -(2**1023), 2**1023, out=np.empty_like(given)).astype(np.float64)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{function}: q must be real numbers, but is {q!r}")
    with np.errstate(invalid="ignore"):  # a signalling NaN gets the error below, not a warning
        values = given.astype(np.float64)
    outside = ~((values >= 0) & (values <= scale))
    if outside.any():
        raise ValueError(f"{function}: q must be from 0 to {scale}, but has {values[outside][0]}")
    return tuple(np.abs(values.ravel()).tolist()), values.shape


def nodata(function: str, value: Any) -> float | Constant | None:
    return None if value is None else element(function, "nodata", value)


def element(function: str, name: str, value: Any) -> float | Constant:
    """A value that an array may hold. The Constant is a time."""
    if type(value) not in (int, float) and (
        kind := times.kind_of(value) or times.kind_of_python(value)
    ):
        time = times.adopted(function, name, value, kind)
        if time.size == 1:
            is_nat = np.isnat(time).all()
            return math.nan if is_nat else Constant.of_array(function, name, time.reshape(()))
    number = value
    if hasattr(value, "shape") or unit_of(value) is not None:
        array = to_host(function, name, value)
        number = array.item() if array.size == 1 else None
    if not isinstance(number, int | float):
        raise TypeError(f"{function}: {name} must be a real number, but is {value!r}")
    return number if number == number else math.nan  # one object, so that keys with it are equal


def sign_of_zero(value: Any) -> float:
    """For an operation that writes `value`, since -0.0 equals 0.0 in the cache's key."""
    return math.copysign(1, value) if value == 0 else 0


# These checks need an input's shape or dtype, so they belong to `infer`.


def check_real(function: str, dtype: DType) -> None:
    if dtype.kind == "c":
        raise TypeError(f"{function}: x must be real, but has dtype {dtype.name}")


def check_k(function: str, k: int, lowest: int, length: int) -> None:
    if not lowest <= k <= length:
        raise ValueError(
            f"{function}: k must be from {lowest} to the axis length, {length}, but is {k}"
        )


def check_indexable(function: str, dtype: DType, length: int) -> None:
    if dtype is INT32 and length > 2**31:
        raise ValueError(f"{function}: index_dtype int32 cannot index an axis of length {length}")

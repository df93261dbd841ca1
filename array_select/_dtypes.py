"""Type ids, and Python numbers as the bits of a dtype."""

import functools
import math
import struct
import sys
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class DType:
    id: int
    name: str
    kind: str  # as in NumPy: b, i, u, f, c, m or M
    size: int

    @property
    def is_time(self) -> bool:
        """Whether it is a datetime64 or a timedelta64. Its name then has the unit."""
        return self.kind in "mM"

    @property
    def has_nans(self) -> bool:
        """A time's NaT counts as one."""
        return self.kind in "fcmM"

    @property
    def storage(self) -> np.dtype[Any]:
        """A NumPy dtype with the same bits, which needs no ml_dtypes."""
        return np.dtype("uint16" if self.name == "bfloat16" else self.name)


# In the order of src_cpp/core/types.hpp.
_TABLE = [
    ("bool", "b", 1),
    ("int8", "i", 1),
    ("uint8", "u", 1),
    ("int16", "i", 2),
    ("uint16", "u", 2),
    ("int32", "i", 4),
    ("uint32", "u", 4),
    ("int64", "i", 8),
    ("uint64", "u", 8),
    ("float16", "f", 2),
    ("bfloat16", "f", 2),
    ("float32", "f", 4),
    ("float64", "f", 8),
    ("complex64", "c", 8),
    ("complex128", "c", 16),
]
BY_NAME = {row[0]: DType(index, *row) for index, row in enumerate(_TABLE)}
BOOL, UINT8, INT32, UINT32, INT64, UINT64 = (
    BY_NAME[name] for name in ("bool", "uint8", "int32", "uint32", "int64", "uint64")
)
BFLOAT16, FLOAT32, FLOAT64, COMPLEX128 = (
    BY_NAME[name] for name in ("bfloat16", "float32", "float64", "complex128")
)


@functools.cache
def _time(name: str, kind: str) -> DType:
    """All share the type id after the table's last."""
    return DType(len(_TABLE), name, kind, 8)


@functools.lru_cache(maxsize=256)
def lookup(dtype: Any) -> DType | None:
    """Our dtype for one of NumPy's or torch's."""
    if not isinstance(dtype, np.dtype):
        return BY_NAME.get(str(dtype).removeprefix("torch."))
    return _time(dtype.name, dtype.kind) if dtype.kind in "mM" else BY_NAME.get(dtype.name)


@functools.cache
def numpy_dtype(dtype: DType) -> np.dtype[Any]:
    return np.dtype(dtype.name)  # whoever has a bfloat16 array has imported ml_dtypes


def numbers(stored: NDArray[Any], dtype: DType) -> NDArray[Any]:
    """An array of `dtype.storage`, in a dtype that NumPy can compute with."""
    return (stored.astype(np.uint32) << 16).view(np.float32) if dtype is BFLOAT16 else stored


def to_bits(value: complex, dtype: DType) -> int | None:
    """The bits of `value` in `dtype`, or None if it cannot hold the value.

    Floats are rounded, but not to zero or infinity. A time holds only NaN, as NaT.
    """
    if dtype.is_time:
        return None if value == value else 1 << 63
    if dtype.kind == "c":
        part = FLOAT32 if dtype.size == 8 else FLOAT64
        real, imaginary = to_bits(value.real, part), to_bits(value.imag, part)
        return None if real is None or imaginary is None else real | imaginary << 8 * part.size
    if value.imag != 0:
        return None
    if dtype.kind == "f":
        return _float_bits(value.real, dtype)
    bits = 1 if dtype is BOOL else 8 * dtype.size
    lowest = -(1 << bits - 1) if dtype.kind == "i" else 0
    if not lowest <= value.real < lowest + (1 << bits) or value.real % 1:
        return None
    return int(value.real) % (1 << bits)


def _float_bits(value: float, dtype: DType) -> int | None:
    fraction = {"float16": 10, "bfloat16": 7, "float32": 23, "float64": 52}[dtype.name]
    sign_bit = 1 << 8 * dtype.size - 1
    infinity = sign_bit - (1 << fraction)
    if value != value:
        return infinity | 1 << fraction - 1
    sign = sign_bit if value < 0 or (value == 0 and math.copysign(1, value) < 0) else 0
    if abs(value) == math.inf:
        return sign | infinity
    # In exact arithmetic, so that the value is rounded once.
    magnitude, bias = _exact(abs(value)), infinity >> fraction + 1
    if magnitude == 0:
        return sign
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    exponent = max(exponent, 1 - bias)
    bits = (exponent + bias - 1 << fraction) + round(
        magnitude / Fraction(2) ** (exponent - fraction)
    )
    return sign | bits if 0 < bits < infinity else None


def _exact(magnitude: float) -> Fraction:
    """A subnormal is read from its bits, since a thread may be set to take it for zero."""
    if magnitude >= sys.float_info.min:
        return Fraction(magnitude)
    return Fraction(int.from_bytes(struct.pack("<d", magnitude), "little"), 2**1074)

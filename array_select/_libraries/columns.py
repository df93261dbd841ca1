"""Reads a nullable column of numbers where it lies, with flags for its nulls.

A column's own conversion to NumPy copies it, and drops or fills its nulls. That takes several times
as long as a median. pandas keeps the values and the flags as two NumPy arrays. Arrow and Polars
hand their buffers out through Arrow's C interfaces, which need neither to be imported:
https://arrow.apache.org/docs/format/CStreamInterface.html
"""

import ctypes
import weakref
from collections.abc import Iterator
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .contents import Flags

# By Arrow's format strings.
_DTYPES = {
    **{"c": "i1", "s": "i2", "i": "i4", "l": "i8"},
    **{"C": "u1", "S": "u2", "I": "u4", "L": "u8"},
    **{"e": "f2", "f": "f4", "g": "f8"},
}
_Release = CFUNCTYPE(None, c_void_p)
_Getter = CFUNCTYPE(c_int, c_void_p, c_void_p)
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Column(NamedTuple):
    data: NDArray[Any]  # a null holds anything
    nulls: Flags


class _Schema(ctypes.Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("format", "name")),
        ("metadata", c_void_p),
        *((name, c_int64) for name in ("flags", "n_children")),
        *((name, c_void_p) for name in ("children", "dictionary")),
        ("release", _Release),
        ("private_data", c_void_p),
    )


class _Array(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("length", "null_count", "offset")),
        *((name, c_int64) for name in ("n_buffers", "n_children")),
        ("buffers", POINTER(c_void_p)),
        *((name, c_void_p) for name in ("children", "dictionary")),
        ("release", _Release),
        ("private_data", c_void_p),
    )


class _Stream(ctypes.Structure):
    _fields_ = (("get_schema", _Getter), ("get_next", _Getter))  # and more, which we never use


class _Buffer:
    """What NumPy takes for a read-only array. It keeps the memory's `owner` alive."""

    def __init__(self, owner: Any, address: int, count: int, dtype: str) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, True),
            "shape": (count,),
            "typestr": np.dtype(dtype).str,
        }


class _Owner:
    """Gives a chunk back to its library, once no array refers to it."""

    def __init__(self, chunk: _Array) -> None:
        weakref.finalize(self, lambda: chunk.release(ctypes.byref(chunk)))


def in_place(value: Any) -> Column | None:
    """None unless it has plain numbers. Several chunks are joined, which copies them."""
    if hasattr(type(value), "isna"):
        array = getattr(value, "array", value)
        return Column(array._data, array._mask) if hasattr(array, "_mask") else None
    if hasattr(value, "__arrow_c_array__"):
        schema, array = capsules = value.__arrow_c_array__()
        dtype = _dtype_of(_Schema.from_address(_capsule_pointer(schema, b"arrow_schema")))
        chunk = _Array.from_address(_capsule_pointer(array, b"arrow_array"))
        return _column_of(chunk, dtype, capsules) if dtype and chunk.length else None
    if hasattr(value, "__arrow_c_stream__"):
        parts = list(_chunks_of(value.__arrow_c_stream__()))
        if len(parts) > 1:
            return Column(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
        return parts[0] if parts else None
    return None


def _dtype_of(schema: _Schema) -> str | None:
    """The numbers of a dictionary or an extension type stand for something else."""
    is_plain = not schema.dictionary and not schema.metadata
    return _DTYPES.get(schema.format.decode()) if is_plain else None


def _chunks_of(capsule: Any) -> Iterator[Column]:
    address = _capsule_pointer(capsule, b"arrow_array_stream")
    stream = _Stream.from_address(address)

    def fetched(get: Any, into: Any) -> Any:
        if code := get(address, ctypes.byref(into)):
            raise RuntimeError(f"its Arrow stream failed with code {code}")
        return into

    schema = fetched(stream.get_schema, _Schema())
    dtype = _dtype_of(schema)
    schema.release(ctypes.byref(schema))
    while dtype and (chunk := fetched(stream.get_next, _Array())).release:
        owner = _Owner(chunk)
        if chunk.length:
            yield _column_of(chunk, dtype, owner)


def _column_of(chunk: _Array, dtype: str, owner: Any) -> Column:
    start, end = chunk.offset, chunk.offset + chunk.length
    validity, values = chunk.buffers[0], chunk.buffers[1]
    data = np.asarray(_Buffer(owner, values, end, dtype))[start:]
    if not validity:
        return Column(data, np.zeros(chunk.length, bool))
    valid = np.asarray(_Buffer(owner, validity, (end + 7) // 8, "u1"))[start // 8 :]
    nulls = np.unpackbits(~valid, bitorder="little").view(bool)
    return Column(data, nulls[start % 8 :][: chunk.length])

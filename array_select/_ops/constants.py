"""Values from the host that are part of an operation, and so reach any device without a wait."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._dtypes import COMPLEX128, FLOAT64, INT64, UINT64, DType, numpy_dtype, to_bits
from .._engine.builder import Builder
from .._engine.requests import ONE_ROW, Request
from .._engine.view import View
from .._libraries.base import checked_dtype
from .._shapes import Shape, dense_strides

Number = complex  # or any narrower Python number


def is_number(value: Any) -> bool:
    return type(value) in (bool, int, float, complex)


class Constant(NamedTuple):
    """A dense array, in a form that can be part of the cache's key."""

    shape: Shape
    dtype: DType
    data: bytes

    @classmethod
    def of_array(cls, function: str, name: str, array: NDArray[Any]) -> "Constant":
        dtype = checked_dtype(function, name, array.dtype)
        return cls(array.shape, dtype, array.astype(numpy_dtype(dtype), copy=False).tobytes())

    @classmethod
    def of_number(cls, function: str, name: str, number: Number, beside: DType) -> "Constant":
        """Beside floats, the standard gives a number their dtype."""
        wider = (INT64, UINT64) if isinstance(number, int) else ()
        for dtype in (beside, *wider, FLOAT64, COMPLEX128):
            bits = to_bits(number, dtype)
            if bits is not None:
                return cls((), dtype, bits.to_bytes(dtype.size, "little"))
        length = int(number.real).bit_length()
        raise ValueError(f"{function}: {name} must fit in float64, but has {length} bits")

    def array(self) -> NDArray[Any]:
        return np.frombuffer(self.data, numpy_dtype(self.dtype)).reshape(self.shape)

    def written(self, builder: Builder) -> View:
        words = builder.temporary("constant", (-(-len(self.data) // 8),), UINT64)
        if self.data:
            builder.launch(Request("write", words, words=self.data), ONE_ROW)
        return View(words.buffer, self.shape, dense_strides(self.shape), self.dtype)

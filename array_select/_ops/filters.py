"""The median, percentile and mode filters."""

import dataclasses
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._dtypes import DType, to_bits
from .._engine.builder import Builder
from .._engine.operation import Result
from .._engine.requests import ONE_ELEMENT, Placement, Query, Request, Window
from .._engine.view import View
from .._libraries import to_host
from .._shapes import Shape, Shaped
from . import arguments, times
from .constants import Constant
from .rows import Axes, Rows
from .windows import LARGEST_WINDOW, Windowed, checked_size

MOST_AXES = 3
LARGEST_FOOTPRINT = 2**24  # its array's size. Planning visits every element
# SciPy's modes, and its other names for three of them.
MODES = {mode: mode for mode in ("reflect", "constant", "nearest", "mirror", "wrap")} | {
    "grid-mirror": "reflect",
    "grid-constant": "constant",
    "grid-wrap": "wrap",
}


class Cells(NamedTuple):
    """The true elements of a footprint that has false ones too."""

    bits: bytes  # one for each element, in C order
    total: int

    @classmethod
    def of(cls, flags: NDArray[np.bool_]) -> "Cells | None":
        total = int(np.count_nonzero(flags))
        if total == flags.size:
            return None
        return cls(np.packbits(flags.ravel(), bitorder="little").tobytes(), total)

    def transposed(self, shape: Shape, order: Sequence[int]) -> "Cells | None":
        packed = np.frombuffer(self.bits, np.uint8)
        flags = np.unpackbits(packed, count=math.prod(shape), bitorder="little")
        return Cells.of(flags.reshape(shape).transpose(order).view(np.bool_))


def _footprint(function: str, value: Any) -> NDArray[np.bool_]:
    given = to_host(function, "footprint", value)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{function}: footprint must hold bools, but has dtype {given.dtype}")
    if given.size > LARGEST_FOOTPRINT:
        raise ValueError(
            f"{function}: footprint may have at most {LARGEST_FOOTPRINT} elements, but has shape "
            f"{given.shape}"
        )
    flags = np.asarray(given != 0)
    if not flags.any():
        raise ValueError(
            f"{function}: footprint must have a true element, but has none in its shape "
            f"{given.shape}"
        )
    return flags


def _one_or_each(function: str, name: str, value: Any, check: Any) -> int | Shape:
    if isinstance(value, tuple | list) or getattr(value, "ndim", 0) == 1:
        return tuple([check(function, name, own) for own in value])
    if getattr(value, "ndim", 0) > 1 and name == "size":
        raise TypeError(
            f"{function}: size must be integers, but is an array of shape {tuple(value.shape)}; "
            "pass it as footprint"
        )
    return int(check(function, name, value))


def checked_percentile(function: str, value: Any) -> float:
    """From 0 to 100. As in SciPy, a negative one counts from 100."""
    number = arguments.real(function, "percentile", value)
    if not -100 <= number <= 100:
        raise ValueError(f"{function}: percentile must be from -100 to 100, but is {value!r}")
    return float(number) + (100.0 if number < 0 else 0.0)


@dataclass
class Filter(Windowed):
    """Its `axis` is a tuple, or None for all axes. `size` and `origin` follow its order."""

    percentile: float | None  # None for the mode
    size: int | Shape  # of the box around the footprint
    origin: int | Shape
    cells: Cells | None  # None if the window is the whole box
    has_footprint: bool  # for messages alone
    mode: str
    cval: float | Constant | None  # None unless the mode is "constant"
    cval_sign: float = 0

    @classmethod
    def check(
        cls,
        function: str,
        percentile: float | None,
        window: tuple[Any, Any, Any],
        mode: Any,
        cval: Any,
        axes: Any,
        nodata: Any,
    ) -> Self:
        """`window` is the size, the footprint and the origin."""
        size, footprint, origin = window
        if (size is None) == (footprint is None):
            given = "neither" if size is None else "both"
            raise TypeError(f"{function}: pass either size or footprint, but got {given}")
        flags = None if footprint is None else _footprint(function, footprint)
        mode = MODES[arguments.choice(function, "mode", mode, MODES)]
        axes = arguments.axes(function, axes, "axes")
        constant = arguments.element(function, "cval", cval) if mode == "constant" else None
        return cls(
            function,
            percentile,
            _one_or_each(function, "size", size, checked_size) if flags is None else flags.shape,
            _one_or_each(function, "origin", origin, arguments.integer),
            None if flags is None else Cells.of(flags),
            flags is not None,
            mode,
            constant,
            arguments.sign_of_zero(constant),
            axis=(axes,) if isinstance(axes, int) else axes,
            nodata=arguments.nodata(function, nodata),
        )

    def _for_each_axis(self, name: str, value: int | Shape, count: int) -> Shape:
        values = (value,) * count if isinstance(value, int) else value
        if len(values) == count:
            return values
        if name == "size" and self.has_footprint:
            raise ValueError(
                f"{self.function}: footprint must have a dimension for each of the {count} "
                f"filtered axes, but has shape {value}; axes says which are filtered"
            )
        raise ValueError(
            f"{self.function}: {name} must be one integer, or one for each of the {count} axes, "
            f"but is {value}"
        )

    def _given_axes(self, shape: Shape) -> list[int]:
        Axes.of(self.function, shape, self.axis)
        axes = self.axis if isinstance(self.axis, tuple) and shape else range(len(shape))
        return [axis % len(shape) for axis in axes]

    def windows(self, shape: Shape) -> dict[int, Window]:
        """Those of more than one element."""
        axes = self._given_axes(shape)
        sizes = self._for_each_axis("size", self.size, len(axes))
        origins = self._for_each_axis("origin", self.origin, len(axes))
        found = {}
        for axis, size, origin in sorted(zip(axes, sizes, origins, strict=True)):
            if not 0 <= size // 2 + origin < size:
                raise ValueError(
                    f"{self.function}: along axis {axis}, whose window has the size {size}, origin "
                    f"must be from {-(size // 2)} to {(size - 1) // 2}, but is {origin}"
                )
            if size > 1:
                found[axis] = Window(size, size // 2 + origin, self.mode)
        return found

    def along_windows(self, shape: Shape) -> Self:
        """The same filter, whose axes are those of `windows`."""
        axes, windows, cells = self._given_axes(shape), self.windows(shape), self.cells
        if cells is not None and axes != sorted(axes):
            sizes = self._for_each_axis("size", self.size, len(axes))
            cells = cells.transposed(sizes, np.argsort(axes).tolist())
        return dataclasses.replace(
            self,
            axis=tuple(windows),
            size=tuple([own.size for own in windows.values()]),
            origin=tuple([own.before - own.size // 2 for own in windows.values()]),
            cells=cells,
        )

    def constant_bits(self, dtype: DType) -> int:
        cval = self.cval
        if isinstance(cval, Constant):
            return times.bits_in(self.function, "cval", cval.array(), dtype)
        bits = 0 if cval is None or (dtype.is_time and cval == 0) else to_bits(cval, dtype)
        if bits is None:
            raise ValueError(f"{self.function}: cval must fit in {dtype.name}, but is {cval!r}")
        return bits

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x = inputs[0]
        arguments.check_real(self.function, x.dtype)
        if self.percentile is None and (x.dtype.kind not in "biu" or x.dtype.is_time):
            raise TypeError(
                f"{self.function}: x must hold integers or bools, but has dtype {x.dtype.name}; "
                "convert its classes to integers, and mark missing ones with nodata"
            )
        sizes = [window.size for window in self.windows(x.shape).values()]
        if len(sizes) > MOST_AXES:
            raise ValueError(
                f"{self.function}: a window may span at most {MOST_AXES} axes, but spans "
                f"{len(sizes)}; pass axes"
            )
        if math.prod(sizes) > LARGEST_WINDOW:
            raise ValueError(
                f"{self.function}: a window may have at most {LARGEST_WINDOW} elements, but size "
                f"is {self.size}"
            )
        self.nodata_bits(x.dtype)
        self.constant_bits(x.dtype)
        return [Result("values", x.shape, x.dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        (values,) = results
        if not values.size:
            return
        x, mask = self.source(builder, inputs)
        windows, cells = self.windows(x.shape), self.along_windows(x.shape).cells
        if not windows:
            x, values = x.with_last_axis(), values.with_last_axis()
            windows = {len(x.shape) - 1: ONE_ELEMENT}
        fields = {
            "values": values,
            "mask": mask,
            "ordering": self.ordering(x.dtype),
            "constant": self.constant_bits(x.dtype),
            "percentile": None if self.percentile is None else _bits_of(self.percentile),
        }
        if len(windows) == 1 and cells is None and self.percentile is not None:
            ((axis, window),) = windows.items()
            query = Query("higher", (), (0.5,), True)  # of a pick, whose rank the percentile sets
            roll = Request("roll", x, query=query, axis=window, min_count=1, **fields)
            builder.launch(roll, Rows(x, (axis,)).placing(values))
            return
        if len(windows) == 1 and len(x.shape) > 1:  # a tile needs a second axis to fill its lanes
            other = next(a for a in reversed(x.axes) if a not in windows)
            windows = dict(sorted({**windows, other: ONE_ELEMENT}.items()))
        request = Request(
            "filter",
            x,
            window=tuple(windows.values()),
            footprint=cells and cells.bits,
            cells=cells.total if cells else math.prod([own.size for own in windows.values()]),
            **fields,
        )
        builder.launch(request, Placement(tuple(windows), values.strides))


def _bits_of(number: float) -> int:
    return int.from_bytes(struct.pack("<d", number), "little")

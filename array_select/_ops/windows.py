"""Rolling quantiles, and the median filter."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import DType, to_bits
from .._engine.builder import Builder
from .._engine.operation import Result
from .._engine.requests import ONE_ELEMENT, Ordering, Placement, Query, Request, Window
from .._engine.view import View
from .._shapes import Shape, Shaped
from . import arguments, times
from .constants import Constant
from .filtered import Filtered
from .rows import Axes, Rows
from .statistic import Statistic

LARGEST_WINDOW = 2**30  # a tile of such windows still has 32-bit ranks
MOST_AXES = 3
# SciPy's modes, and its other names for three of them.
MODES = {mode: mode for mode in ("reflect", "constant", "nearest", "mirror", "wrap")} | {
    "grid-mirror": "reflect",
    "grid-constant": "constant",
    "grid-wrap": "wrap",
}


class Windowed(Filtered):
    """An operation with a result for each element of `x`, from the window around that element."""

    @property
    def gives_scalars(self) -> bool:
        return False

    @abstractmethod
    def windows(self, shape: Shape) -> dict[int, Window]:
        """By their axes, which ascend."""


def _size(function: str, name: str, value: Any) -> int:
    size = arguments.integer(function, name, value)
    if size < 1:
        raise ValueError(f"{function}: {name} must be at least 1, but is {size}")
    return size


@dataclass
class Rolling(Windowed, Statistic):
    window: int = 1
    min_count: int = 1
    center: bool = False

    @classmethod
    def check(cls, statistic: Statistic, window: Any, min_count: Any, center: Any) -> Self:
        function = statistic.function
        if not isinstance(statistic.axis, int):
            raise TypeError(f"{function}: axis must be an integer, but is {statistic.axis!r}")
        window = _size(function, "window", window)
        least = window if min_count is None else arguments.integer(function, "min_count", min_count)
        if not 0 <= least <= window:
            raise ValueError(
                f"{function}: min_count must be from 0 to the window, {window}, but is {least}"
            )
        center = arguments.flag(function, "center", center)
        return cls(**vars(statistic), window=window, min_count=max(least, 1), center=center)

    def _reach(self) -> tuple[int, int]:
        """The elements before a result's own, and after it."""
        after = (self.window - 1) // 2 if self.center else 0
        return self.window - 1 - after, after

    def windows(self, shape: Shape) -> dict[int, Window]:
        before, after = (min(side, LARGEST_WINDOW) for side in self._reach())
        (axis,) = Axes.of(self.function, shape, self.axis).axes
        return {axis: Window(before + 1 + after, before, "missing")}

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        arguments.check_real(self.function, x.dtype)
        length = Axes.of(self.function, x.shape, self.axis).length
        if self.window > LARGEST_WINDOW and length > LARGEST_WINDOW // 2:
            raise ValueError(
                f"{self.function}: on so long an axis, window may be at most {LARGEST_WINDOW}, "
                f"but is {self.window}"
            )
        shape, dtype = self.q_shape + x.shape, self.result_dtype(x.dtype, has_float64)
        self.nodata_bits(x.dtype)
        if self.missing_bits(x.dtype, dtype) is None and 0 not in shape and not self.reports_empty:
            first = min(self._reach()[1] + 1, length)  # no window has fewer elements
            if first < self.min_count:
                raise ValueError(
                    f"{self.function}: the first window has {first} of the {self.min_count} "
                    f"elements that min_count asks for, and {dtype.name} has no NaN for its "
                    "result; lower min_count, pass nodata, or interpolate"
                )
        return [Result("values", shape, dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        (window,) = self.windows(inputs[0].shape).values()
        ordering = Ordering(nodata=self.nodata_bits(rows.x.dtype))
        min_count = min(self.min_count, window.size + 1)
        by_quantile = results[0].reshaped((len(self.q), *rows.x.shape))
        for number in range(len(self.q)):
            values = by_quantile.sliced(0, number, 1).reshaped(rows.x.shape)
            query = self.query(number, 1)
            request = Request(
                "roll",
                rows.x,
                values=values,
                query=query,
                ordering=ordering,
                axis=window,
                min_count=min_count,
            )
            builder.launch(request, rows.placing(values))


@dataclass
class MedianFilter(Windowed):
    """Its `axis` is a tuple, or None for all axes."""

    size: int | Shape
    mode: str
    cval: float | Constant | None  # None unless the mode is "constant"
    cval_sign: float = 0

    @classmethod
    def check(cls, function: str, size: Any, mode: Any, cval: Any, axes: Any, nodata: Any) -> Self:
        is_list = isinstance(size, tuple | list) or getattr(size, "ndim", 0) == 1
        sizes = tuple([_size(function, "size", own) for own in (size if is_list else [size])])
        mode = MODES[arguments.choice(function, "mode", mode, MODES)]
        axes = arguments.axes(function, axes, "axes")
        constant = arguments.element(function, "cval", cval) if mode == "constant" else None
        return cls(
            function,
            sizes if is_list else sizes[0],
            mode,
            constant,
            arguments.sign_of_zero(constant),
            axis=(axes,) if isinstance(axes, int) else axes,
            nodata=arguments.nodata(function, nodata),
        )

    def windows(self, shape: Shape) -> dict[int, Window]:
        """Those of more than one element."""
        Axes.of(self.function, shape, self.axis)
        axes = self.axis if isinstance(self.axis, tuple) and shape else range(len(shape))
        sizes = (self.size,) * len(axes) if isinstance(self.size, int) else self.size
        if len(sizes) != len(axes):
            raise ValueError(
                f"{self.function}: size must be one integer, or one for each of the {len(axes)} "
                f"axes, but is {self.size}"
            )
        by_axis = sorted((axis % len(shape), size) for axis, size in zip(axes, sizes, strict=True))
        return {axis: Window(size, size // 2, self.mode) for axis, size in by_axis if size > 1}

    def constant_bits(self, dtype: DType) -> int:
        cval = self.cval
        if isinstance(cval, Constant):
            return times.bits_in(self.function, "cval", cval.array(), dtype)
        bits = 0 if cval is None or (dtype.is_time and cval == 0) else to_bits(cval, dtype)
        if bits is None:
            raise ValueError(f"{self.function}: cval must fit in {dtype.name}, but is {cval!r}")
        return bits

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        arguments.check_real(self.function, x.dtype)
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
        (x,), (values,) = inputs, results
        if not values.size:
            return
        ordering, constant = Ordering(nodata=self.nodata_bits(x.dtype)), self.constant_bits(x.dtype)
        windows = self.windows(x.shape)
        if len(windows) > 1:
            request = Request(
                "filter",
                x,
                values=values,
                window=tuple(windows.values()),
                ordering=ordering,
                constant=constant,
            )
            builder.launch(request, Placement(tuple(windows), values.strides))
            return
        # Along one axis it is a rolling median, which takes the higher of two middle elements.
        ((axis, window),) = windows.items() or [(-1, ONE_ELEMENT)]
        rows, query = Rows.of(self.function, x, axis), Query("higher", (), (0.5,), True)
        values = values.reshaped(rows.x.shape)
        roll = Request(
            "roll",
            rows.x,
            values=values,
            query=query,
            ordering=ordering,
            axis=window,
            min_count=1,
            constant=constant,
        )
        builder.launch(roll, rows.placing(values))

"""Rolling quantiles, and what they share with the filters."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import DType
from .._engine.builder import Builder
from .._engine.operation import Result
from .._engine.requests import Ordering, Request, Window
from .._engine.view import View
from .._shapes import Shape, Shaped
from . import arguments
from .filtered import Filtered
from .rows import Axes, Rows
from .statistic import Statistic

LARGEST_WINDOW = 2**30  # a tile of such windows still has 32-bit ranks


class Windowed(Filtered):
    """An operation with a result for each element of `x`, from the window around that element."""

    @property
    def gives_scalars(self) -> bool:
        return False

    @abstractmethod
    def windows(self, shape: Shape) -> dict[int, Window]:
        """By their axes, which ascend."""

    def source(self, builder: Builder, inputs: Sequence[View]) -> tuple[View, View | None]:
        """`x` and its mask, if any. A mask that cannot be read in place goes into a copy of `x`."""
        x = inputs[0]
        mask = self.aligned(inputs, x.shape).get("mask")
        if mask is None:
            return x, None
        steps = zip(x.shape, x.strides, mask.strides, strict=True)
        lies_as_x = all(size == 1 or own == theirs for size, own, theirs in steps)
        # With more axes, `x` itself might have to be copied.
        if builder.is_cpu and lies_as_x and len(x.shape) <= 5:
            return x, mask
        copy, ordering = builder.temporary("masked copy", x.shape, x.dtype), self.ordering(x.dtype)
        request = Request(
            "drop_elements", x, values=copy, ordering=ordering, where=mask, where_is_mask=True
        )
        builder.launch(request, Rows(x, x.axes[-1:]).placing(copy))
        return copy, None

    def ordering(self, dtype: DType) -> Ordering:
        return Ordering(nodata=self.nodata_bits(dtype))


def checked_size(function: str, name: str, value: Any) -> int:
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
        window = checked_size(function, "window", window)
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
        x = inputs[0]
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
        x, mask = self.source(builder, inputs)
        rows = Rows.of(self.function, x, self.axis)
        (window,) = self.windows(inputs[0].shape).values()
        min_count = min(self.min_count, window.size + 1)
        by_quantile = results[0].reshaped((len(self.q), *rows.x.shape))
        values = by_quantile.sliced(0, 0, 1).reshaped(rows.x.shape)
        request = Request(
            "roll",
            rows.x,
            values=values,
            query=self.query(0, len(self.q)),
            mask=mask,
            ordering=self.ordering(x.dtype),
            axis=window,
            min_count=min_count,
            target_step=values.size if len(self.q) > 1 else 0,
        )
        builder.launch(request, rows.placing(values))

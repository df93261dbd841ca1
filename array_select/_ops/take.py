"""take_along_axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.view import View
from .._shapes import Shape, Shaped
from . import arguments, steps
from .rows import Axes, Rows


@dataclass
class TakeAlongAxis(Operation):
    axis: int | None
    checks_range: bool = True  # where that makes no device wait

    @classmethod
    def check(cls, function: str, axis: Any) -> Self:
        return cls(function, arguments.axis(function, axis))

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x", "indices")

    @property
    def gives_scalars(self) -> bool:
        return False

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Sequence[int | None]:
        taken = Axes.of(self.function, x_shape, self.axis).axes
        return [None if axis in taken else axis for axis in range(len(shape))]

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x, indices), function = inputs, self.function
        if indices.dtype.kind not in "iu":
            raise TypeError(
                f"{function}: indices must hold integers, but has dtype {indices.dtype.name}"
            )
        axes = Axes.of(function, x.shape, self.axis)
        one_each = axes.ordered_shape(1)
        pairs = list(zip(one_each, indices.shape, strict=False))
        shape = tuple([theirs if own == 1 else own for own, theirs in pairs])
        broadcasts = all(own == theirs or own == 1 or theirs == 1 for own, theirs in pairs)
        if not broadcasts or len(indices.shape) != len(one_each):
            raise ValueError(
                f"{function}: indices must have the rank of {one_each} and broadcast against it, "
                f"but has shape {indices.shape}"
            )
        if axes.length == 0 and 0 not in shape:
            raise IndexError(f"{function}: x has shape {x.shape}, so axis={self.axis} is empty")
        return [Result("values", shape, x.dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        (x, given), (values,) = inputs, results
        if not values.size:
            return
        indices = builder.dense(given.broadcast(values.shape))
        rows = Rows.of(self.function, x, self.axis)
        if self.axis is None or not x.shape:
            indices, values = rows.shaped(indices, values.size), rows.shaped(values, values.size)
        else:
            (axis,) = rows.axes
            shape = (*values.shape[:axis], rows.length, *values.shape[axis + 1 :])
            rows = rows.on(x.broadcast(shape))
        steps.take(builder, rows, indices, values, self.checks_range and builder.is_synchronous)

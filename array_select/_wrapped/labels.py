"""Checks that arguments which are paired by position have the same labels."""

from collections.abc import Mapping
from typing import Any

from .._engine.operation import Operation
from .._libraries.contents import Contents, Dimension
from .._ops.rows import Axes

_WAY_OUT = "align them first, or pass plain arrays to pair their elements by position"


def check(operation: Operation, x: Any, read: Mapping[str, Contents]) -> None:
    """`x` is the first input, and `read` has the contents of all inputs that were wrapped."""
    if len(read) < 2 and not any(contents.part_clash for contents in read.values()):
        return
    function, first = operation.function, operation.input_names[0]
    shape = tuple(getattr(x, "shape", ()))
    if first in read and read[first].part_clash and hasattr(operation, "axis"):
        axes = Axes.of(function, shape, operation.axis).axes
        if axes[0] == 0 and len(axes) < len(shape):  # each slice has elements of every part
            raise ValueError(
                f"{function}: the parts of {first} {read[first].part_clash}; {_WAY_OUT}"
            )

    earlier: dict[int, list[tuple[str, Dimension]]] = {}  # by the axes of `x`
    for name, contents in read.items():
        own = contents.data.shape
        if not contents.dimensions:
            continue
        along = range(len(own)) if name == first else operation.axes_of(name, own, shape)
        for axis, size, dimension in zip(along, own, contents.dimensions, strict=False):
            # What is broadcast pairs nothing, and a wrong shape has an error of its own.
            if axis is None or axis >= len(shape) or size != shape[axis]:
                continue
            for other_name, other in earlier.setdefault(axis, []):
                if clash := other.clash_with(dimension):
                    raise ValueError(
                        f"{function}: along axis {axis}, {other_name} and {name} {clash}; "
                        f"{_WAY_OUT}"
                    )
            earlier[axis].append((name, dimension))

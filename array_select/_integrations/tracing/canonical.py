"""The canonical form of a call along axes.

Its axes are counted from the start, and `x` has at least one dimension. Every input has the rank of
`x`. So do the results, after one dimension for `q`, but groups take the place of all their axes.
A batch is then one more dimension at the start of each input. The caller gives the results the
shapes of the original call.
"""

import dataclasses
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from ..._ops import per_row
from ..._ops.filtered import Filtered
from ..._ops.filters import Filter
from ..._ops.lexsort import LexSort
from ..._ops.ragged import Ragged
from ..._ops.rows import Axes
from ..._ops.statistic import Statistic
from ..._ops.take import TakeAlongAxis
from ..._ops.windows import Rolling
from ..._results import Array
from ..._shapes import Shape

Inputs = Sequence[Array]


def canonical(xp: ModuleType, operation: Any, inputs: Inputs) -> tuple[Any, Inputs]:
    """For any operation that has an `axis`. Its arguments must have passed `infer`."""
    changes: dict[str, Any] = {"keepdims": True} if hasattr(operation, "keepdims") else {}
    if isinstance(operation, Statistic):
        changes["q_shape"] = (len(operation.q),)
    if isinstance(operation, LexSort) and operation.count is None:
        inputs, changes["count"] = list(inputs[0]), len(inputs[0])

    if isinstance(operation, Ragged):  # it has one dimension already, and takes no batch
        changes["axis"] = (0,) if isinstance(operation, Statistic) else 0
    elif isinstance(operation, Filter):
        operation = operation.along_windows(tuple(inputs[0].shape))
    elif isinstance(operation, Filtered) and not isinstance(operation, Rolling):
        changes["axis"], inputs = _along_axes(xp, operation, inputs)
    else:
        changes["axis"], inputs = _along_one_axis(operation, inputs)
    return dataclasses.replace(operation, **changes), inputs


def _along_one_axis(operation: Any, inputs: Inputs) -> tuple[int, Inputs]:
    x, *others = inputs
    axes = Axes.of(operation.function, tuple(x.shape), operation.axis)
    if axes.flattened or axes.adds_axis:
        return 0, [array.reshape(-1) for array in inputs]
    if not isinstance(operation, TakeAlongAxis | LexSort):
        others = [other.reshape(per_row.at_rank_of_x(tuple(other.shape), axes)) for other in others]
    return axes.axes[0], [x, *others]


def _along_axes(xp: ModuleType, operation: Filtered, inputs: Inputs) -> tuple[Shape, Inputs]:
    shape = tuple(inputs[0].shape)
    axes = Axes.of(operation.function, shape, operation.axis)
    x, beside = inputs[0][..., None] if axes.adds_axis else inputs[0], []
    for name, array in operation.named(inputs).items():
        along = operation.axes_of(name, tuple(array.shape), shape)
        padded = array[(..., *[None] * (x.ndim - array.ndim))]
        beside.append(xp.moveaxis(padded, tuple(range(array.ndim)), along))
    return axes.axes, [x, *beside]


def past_a_batch(axis: int | Sequence[int]) -> Any:
    """The same axis or axes, once the inputs have one more dimension at their start."""
    return axis + 1 if isinstance(axis, int) else tuple([own + 1 for own in axis])

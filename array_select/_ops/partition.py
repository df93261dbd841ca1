"""partition and argpartition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import INT32, INT64, UINT8, DType
from .._engine import requests
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.view import View
from .._libraries import to_host
from .._shapes import Shaped
from . import arguments, steps
from .rows import Axes, Rows


@dataclass
class Partition(Operation):
    kth: tuple[int, ...]
    axis: int | None
    gives_indices: bool

    @classmethod
    def check(cls, function: str, kth: Any, axis: Any, kind: Any, *, gives_indices: bool) -> Self:
        arguments.choice(function, "kind", kind, ("introselect",))
        listed = to_host(function, "kth", kth).tolist() if hasattr(kth, "shape") else kth
        items = listed if isinstance(listed, list | tuple | range) else [listed]
        places = tuple([arguments.integer(function, "kth", item) for item in items])
        return cls(function, places, arguments.axis(function, axis), gives_indices)

    @property
    def returns_values(self) -> bool:
        return not self.gives_indices

    @property
    def gives_scalars(self) -> bool:
        return False

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        (x,) = inputs
        arguments.check_real(self.function, x.dtype)
        axes = Axes.of(self.function, x.shape, self.axis)
        length = axes.length
        for place in self.kth:
            # As in NumPy, any place lies on an empty axis.
            if length and not -length <= place < length:
                raise ValueError(
                    f"{self.function}: kth must lie on an axis of length {length}, but is {place}"
                )
        shape = axes.ordered_shape(length)
        if self.gives_indices:
            return [Result("indices", shape, INT64)]
        return [Result("values", shape, x.dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        length = rows.length
        result = rows.shaped(results[0], length)
        ranks = tuple(sorted({place % length for place in self.kth}))
        # The device has no say in this, so even the unspecified order is the same on all.
        is_short = length <= builder.tuning("partition_sort_length")
        if is_short or len(ranks) > builder.tuning("partition_pivots"):
            (steps.argsort if self.gives_indices else steps.sort)(builder, rows, result)
        elif self.gives_indices:
            _partition_order(builder, rows, ranks, result)
        else:
            order = builder.temporary("order", result.shape, INT32 if length <= 2**31 else INT64)
            _partition_order(builder, rows, ranks, order)
            steps.take(builder, rows, order, result)


def _partition_order(builder: Builder, rows: Rows, ranks: tuple[int, ...], order: View) -> None:
    """Select the pivots, label each element with its gap, and sort the labels."""

    def dense_rows(name: str, count: int, dtype: DType) -> View:
        shape, axis = rows.shape(count), rows.axes[-1]
        last = builder.temporary(name, (*shape[:axis], *shape[axis + 1 :], count), dtype)
        return last.permuted([*range(axis), len(shape) - 1, *range(axis, len(shape) - 1)])

    values = dense_rows("pivot values", len(ranks), rows.x.dtype)
    pivots = dense_rows("pivots", len(ranks), INT64)
    labels = dense_rows("labels", rows.length, UINT8)
    steps.select_ranks(builder, rows, ranks, values, pivots)
    builder.launch(requests.Label(rows.x, pivots, labels, len(ranks)), rows.placing(labels))
    steps.argsort(builder, rows.on(labels), order)

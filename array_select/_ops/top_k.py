"""top_k."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import INT64, DType, to_bits
from .._engine.builder import Builder
from .._engine.operation import PAIR, Operation, Result
from .._engine.requests import Ordering, Request
from .._engine.view import View
from .._results import Array
from .._shapes import Shape, Shaped
from . import arguments, per_row, steps
from .rows import Axes, Rows


@dataclass
class TopK(Operation):
    k: int
    axis: int | None
    largest: bool
    by_index: bool = False
    nan_first: bool = False
    index_dtype: DType = INT64
    has_lengths: bool = False

    @classmethod
    def check(
        cls,
        function: str,
        k: Any,
        axis: Any,
        mode: Any,
        sorted: Any,
        nan_position: Any,
        index_dtype: Any,
    ) -> Self:
        return cls(
            function,
            arguments.count(function, "k", k),
            arguments.axis(function, axis),
            arguments.choice(function, "mode", mode, ("largest", "smallest")) == "largest",
            not arguments.flag(function, "sorted", sorted),
            arguments.nan_first(function, nan_position),
            arguments.index_dtype(function, index_dtype),
        )

    def with_arrays(self, x: Any, lengths: Any) -> tuple[Any, ...]:
        """Note whether there are lengths, and return the inputs."""
        self.has_lengths = lengths is not None
        return (x, lengths) if self.has_lengths else (x,)

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x", "lengths") if self.has_lengths else ("x",)

    @property
    def out_names(self) -> tuple[str, ...]:
        return PAIR

    @property
    def gives_scalars(self) -> bool:
        return False

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Sequence[int | None]:
        return per_row.axes_of(shape, Axes.of(self.function, x_shape, self.axis))

    def check_values(self, others: Sequence[Array]) -> None:
        per_row.check_values(self.function, "lengths", *others)

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x = inputs[0]
        axes = Axes.of(self.function, x.shape, self.axis)
        if self.has_lengths:
            per_row.check(self.function, "lengths", inputs[1], axes)
        arguments.check_k(self.function, self.k, 0, axes.length)
        arguments.check_indexable(self.function, self.index_dtype, axes.length)
        shape = axes.ordered_shape(self.k)
        return [Result("values", shape, x.dtype), Result("indices", shape, self.index_dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        values, indices = (rows.shaped(result, self.k) for result in results)
        ordering = Ordering(self.largest, self.nan_first)
        if self.has_lengths:
            self._lower_with_lengths(builder, rows, inputs[1], values, indices, ordering)
        else:
            steps.top_k(builder, rows, values, indices, self.by_index, ordering)

    def _lower_with_lengths(
        self,
        builder: Builder,
        rows: Rows,
        lengths: View,
        values: View,
        indices: View,
        ordering: Ordering,
    ) -> None:
        """The elements beyond a row's length tie for last, and lose by their indices."""

        def truncate(source: View, places: View | None, target: View, fill: int) -> None:
            own = per_row.spread(lengths, rows.on(source))
            request = Request(
                "truncate", source, lengths=own, indices=places, values=target, fill=fill
            )
            builder.launch(request, rows.placing(target))

        last, placement = _last_bits(rows.x.dtype, ordering), rows.placing(values)
        request = Request("top_k", rows.x, values=values, indices=indices, ordering=ordering)
        request = request.replaced(k=self.k, by_index=self.by_index)
        in_place = request.replaced(lengths=per_row.spread(lengths, rows))
        if rows.x.dtype.kind == "c" or not builder.reads_lengths(in_place, placement):
            padded = builder.temporary("padded rows", rows.shape(rows.length), rows.x.dtype)
            truncate(rows.x, None, padded, last)
            steps.top_k(builder, rows.on(padded), values, indices, self.by_index, ordering)
        elif builder.launch(in_place, placement).unfinished == "order_top":
            truncate(values, indices, values, last)
            builder.launch(request.replaced(operation="order_top"), placement)
        truncate(values, indices, values, 0)
        truncate(indices, indices, indices, 2**64 - 1)


def _last_bits(dtype: DType, ordering: Ordering) -> int:
    """Of a value that no other comes after. For a complex one, those of each part."""
    if dtype.has_nans and not ordering.nan_first:
        last = math.nan
    elif dtype.kind in "fc":
        last = -math.inf if ordering.descending else math.inf
    elif dtype.kind in "bu":
        return 0 if ordering.descending else 2**64 - 1
    else:
        sign = 1 << 8 * dtype.size - 1
        return sign + dtype.is_time if ordering.descending else sign - 1
    return (to_bits(last, dtype) or 0) % 2**64

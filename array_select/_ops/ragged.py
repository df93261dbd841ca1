"""Sorts, top-k and quantiles of the rows that offsets make of one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._dtypes import INT32, INT64, UINT32, UINT64
from .._engine.builder import Builder
from .._engine.operation import Operation, Result
from .._engine.requests import ONE_ROW, Ordering, Placement, Request
from .._engine.view import View
from .._shapes import Shape, Shaped
from . import arguments, steps
from .filtered import check_kind, where_of
from .rows import Axes, Rows
from .sort import Sort
from .statistic import Statistic
from .top_k import TopK


class Ragged:
    """Marks an operation whose rows are not slices along an axis. Its `axis` is always 0."""


class RaggedOrdering(Ragged):
    """The inputs of a sort or a top-k. The offsets do not lie along an axis of `x`."""

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x", "offsets")

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Sequence[int | None]:
        return [None] * len(shape)


def check_one_dimension(function: str, x: Shaped) -> None:
    arguments.check_real(function, x.dtype)
    if len(x.shape) != 1:
        raise ValueError(f"{function}: x must have one dimension, but has shape {x.shape}")


def _count_rows(function: str, x: Shaped, offsets: Shaped) -> int:
    check_one_dimension(function, x)
    check_kind(function, "offsets", offsets.dtype)
    if len(offsets.shape) != 1 or offsets.shape[0] == 0:
        raise ValueError(
            f"{function}: offsets must have one dimension, with one element more than there are "
            f"rows, but has shape {offsets.shape}"
        )
    return offsets.shape[0] - 1


def checked_starts(builder: Builder, offsets: View, length: int, refuses_bad: bool) -> View:
    """The offsets as int64 that never fall, and that lie from 0 to `length`."""
    starts = builder.temporary("starts of the rows", offsets.shape, INT64)
    request = Request("check_offsets", offsets, starts=starts, length=length)
    builder.launch(request.replaced(refuses_bad=refuses_bad), ONE_ROW)
    return starts


def _starts(builder: Builder, x: View, offsets: View) -> View:
    return checked_starts(builder, offsets, x.size, builder.is_synchronous)


def sorted_if_quicker(builder: Builder, quantiles: Request, placement: Placement) -> Request:
    """Returns this request, or sorts its rows and returns one that reads the sorted copy."""
    if not builder.loses_to_sort(quantiles, placement):
        return quantiles
    ordered = builder.temporary("sorted rows", quantiles.x.shape, quantiles.x.dtype)
    rows = {"starts": quantiles.starts, "rows": quantiles.groups}
    sort = Request("ragged_sort", quantiles.x, values=ordered, ordering=quantiles.ordering, **rows)
    builder.launch(sort, placement)
    return quantiles.replaced(x=ordered, is_sorted=True)


@dataclass
class RaggedSort(RaggedOrdering, Sort):
    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        _count_rows(self.function, *inputs)
        return super().infer(inputs[:1], has_float64)

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        x, starts = inputs[0], _starts(builder, *inputs)
        if x.size:
            request = Request(
                "ragged_sort",
                x,
                starts=starts,
                rows=starts.size - 1,
                values=results[0] if self.returns_values else None,
                indices=None if self.index_dtype is None else results[-1],
                ordering=Ordering(self.descending, self.nan_first),
            )
            builder.launch(request, ONE_ROW)


@dataclass
class RaggedTopK(RaggedOrdering, TopK):
    check_values = Operation.check_values  # there are no lengths

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        return self.results_for(inputs[0], _count_rows(self.function, *inputs))

    def results_for(self, x: Shaped, rows: int | None) -> list[Result]:
        if self.k < 0:
            raise ValueError(f"{self.function}: k must not be negative, but is {self.k}")
        arguments.check_indexable(self.function, self.index_dtype, x.shape[0])
        shape = None if rows is None else (rows, self.k)
        return [Result("values", shape, x.dtype), Result("indices", shape, self.index_dtype)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        x, starts = inputs[0], _starts(builder, *inputs)
        if x.size and results[0].size:
            self.lower_rows(builder, x, starts, None, *results)
        else:
            self.lower_empty(builder, *results)

    def lower_empty(self, builder: Builder, values: View, indices: View) -> None:
        builder.fill(values, 0)
        builder.fill(indices, 2**64 - 1)

    def lower_rows(
        self,
        builder: Builder,
        x: View,
        starts: View,
        order: View | None,
        values: View,
        indices: View,
    ) -> None:
        """With an `order`, the rows are stretches of those indices into `x`."""
        request = Request(
            "ragged_sort",
            x,
            starts=starts,
            order=order,
            rows=starts.size - 1,
            k=self.k,
            ordering=Ordering(self.largest, self.nan_first),
        )
        if not self.by_index:
            builder.launch(request.replaced(values=values, indices=indices), ONE_ROW)
            return
        # As an unsigned integer, the index -1 stays last.
        unsigned = UINT32 if indices.dtype is INT32 else UINT64
        top_values = builder.temporary("values in order", values.shape, values.dtype)
        top_indices = builder.temporary("their indices", indices.shape, unsigned)
        builder.launch(request.replaced(values=top_values, indices=top_indices), ONE_ROW)
        rows = Rows(top_indices, (1,))
        places = builder.temporary("order", indices.shape, steps.narrow_indices(rows))
        steps.sort_into(builder, rows, indices._replace(dtype=unsigned), places)
        steps.take(builder, rows.on(top_values), places, values)


@dataclass
class RaggedStatistic(Ragged, Statistic):
    """`beside` names the offsets, and then the mask of a masked `x`."""

    def with_offsets(self, x: Any, offsets: Any) -> tuple[Any, ...]:
        self.beside = ("offsets",)
        return x, offsets

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Any:
        return [None] * len(shape) if name == "offsets" else super().axes_of(name, shape, x_shape)

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x, rows = inputs[0], _count_rows(self.function, *inputs[:2])
        shape, dtype = (*self.q_shape, rows), self.result_dtype(x.dtype, has_float64)
        self.check_has_results(x, Axes.of(self.function, x.shape, 0), shape, dtype)
        return self.results_of(shape, (rows,), dtype)

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        x, offsets, *mask = inputs
        values, indices = results[0], results[1] if self.return_indices else None
        empty = results[-1] if self.reports_empty else None
        starts, rows = _starts(builder, x, offsets), offsets.size - 1
        if not (x.size and values.size):
            self.lower_empty(builder, x.dtype, values, indices, empty)
            return
        request = Request(
            "quantiles",
            x,
            values=values,
            indices=indices,
            empty=empty,
            starts=starts,
            groups=rows,
            group_step=1,
            query=self.query(0, len(self.q)),
            ordering=Ordering(nodata=self.nodata_bits(x.dtype)),
        )
        if mask:
            flags = mask[0] if mask[0].shape else mask[0].with_last_axis()
            request = request.replaced(**where_of({"mask": flags.broadcast(x.shape)}))
        placement = Placement((0,), (0,), rows)
        self.launch(builder, sorted_if_quicker(builder, request, placement), placement)

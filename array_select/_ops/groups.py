"""The groups that labels make of each slice. Sorting the labels turns them into ragged rows."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .._dtypes import BOOL, INT64, UINT32
from .._engine.builder import Builder
from .._engine.operation import Result
from .._engine.requests import Ordering, Placement, Request
from .._engine.view import View
from .._shapes import Shape, Shaped, dense_strides
from . import arguments, steps
from .filtered import check_kind, where_of
from .ragged import RaggedTopK, check_one_dimension, checked_starts, sorted_if_quicker
from .rows import Axes, Rows
from .statistic import Statistic
from .top_k import TopK

MOST_GROUPS = 2**31 - 1
LONGEST_SLICE = 2**32 - 1  # group_by_label counts in 32 bits
# Without `groups`, labels are refused if groups > max(FEW_GROUPS, SPARSE_RATIO * slice length),
# and the result would have more than SMALL_RESULT elements.
FEW_GROUPS, SPARSE_RATIO, SMALL_RESULT = 2**12, 16, 2**22


def _checked_groups(function: str, groups: Any) -> int | None:
    if groups is None:
        return None
    count = arguments.integer(function, "groups", groups)
    if not 0 <= count <= MOST_GROUPS:
        raise ValueError(f"{function}: groups must be from 0 to {MOST_GROUPS}, but is {count}")
    return count


def _check_length(function: str, length: int) -> None:
    if length > LONGEST_SLICE:
        raise ValueError(f"{function}: a slice may have {LONGEST_SLICE} elements, but has {length}")


def _groups_up_to(function: str, greatest_label: int, length: int, results_each: int) -> int:
    """Labels such as dates or codes would make a huge result that is nearly all empty."""
    groups = max(greatest_label + 1, 0)
    is_sparse = groups > max(FEW_GROUPS, SPARSE_RATIO * length)
    if groups > MOST_GROUPS or (is_sparse and groups * results_each > SMALL_RESULT):
        raise ValueError(
            f"{function}: labels has {greatest_label}, which would make {groups} groups "
            f"of {length} elements; number them from 0 with unique_inverse, or pass groups"
        )
    return groups


def _lower_once_counted(
    operation: "GroupStatistic | GroupTopK", builder: Builder, inputs: Sequence[View], labels: View
) -> None:
    """Download the greatest label, and then lower the call for that many groups."""

    def lower_rest(rest: Builder, groups: int) -> None:
        known = dataclasses.replace(operation, groups=groups)
        inferred = known.infer([Shaped(v.shape, v.dtype) for v in inputs], rest.has_float64)
        made = [rest.result(name, shape or (), dtype) for name, shape, dtype in inferred]
        known.lower(rest, inputs, made)

    def count_groups(greatest: NDArray[Any]) -> int:
        return operation.groups_up_to(int(greatest[0]), inputs[0].shape)

    if labels.size:
        greatest = steps.extreme_of_all(builder, labels, Ordering(descending=True))
        builder.wait_for(greatest, count_groups, lower_rest, 1, "pass groups")
    else:
        lower_rest(builder, 0)


def _sort_labels(builder: Builder, labels: Rows, groups: int, **fields: Any) -> View:
    """Launch group_by_label with these further fields, and return the offsets of the groups."""
    offsets = builder.temporary("offsets of the groups", (groups + 2,), INT64)
    request = Request("group_by_label", labels.x, starts=offsets, groups=groups, **fields)
    builder.launch(request, Placement(labels.axes, (0,) * len(labels.x.shape)))
    # Labels that change under the call can leave bad offsets.
    return checked_starts(builder, offsets.sliced(0, 0, groups + 1), labels.length, False)


@dataclass
class GroupTopK(RaggedTopK):
    groups: int | None = None  # None for the greatest label plus one

    @classmethod
    def of(cls, top: TopK, groups: Any) -> "GroupTopK":
        return cls(**vars(top), groups=_checked_groups(top.function, groups))

    @property
    def input_names(self) -> tuple[str, ...]:
        return ("x", "labels")

    def axes_of(self, name: str, shape: Shape, x_shape: Shape) -> Sequence[int | None]:
        return range(len(shape))

    def groups_up_to(self, greatest_label: int, x_shape: Shape) -> int:
        return _groups_up_to(self.function, greatest_label, x_shape[0], self.k)

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x, labels = inputs
        check_one_dimension(self.function, x)
        check_kind(self.function, "labels", labels.dtype)
        if labels.shape != x.shape:
            raise ValueError(
                f"{self.function}: labels must have the shape of x, {x.shape}, "
                f"but has shape {labels.shape}"
            )
        _check_length(self.function, x.shape[0])
        return self.results_for(x, self.groups)

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        x, labels = inputs
        if self.groups is None:
            _lower_once_counted(self, builder, inputs, labels)
        elif x.size and results[0].size:
            order = builder.temporary("order of the groups", x.shape, UINT32)
            starts = _sort_labels(builder, Rows(labels, (0,)), self.groups, moved=order)
            self.lower_rows(builder, x, starts, order, *results)
        else:
            self.lower_empty(builder, *results)


@dataclass
class GroupStatistic(Statistic):
    groups: int | None = None  # None for the greatest label plus one

    @classmethod
    def check(cls, statistic: Statistic, groups: Any) -> "GroupStatistic":
        return cls(**vars(statistic), groups=_checked_groups(statistic.function, groups))

    def groups_up_to(self, greatest_label: int, x_shape: Shape) -> int:
        length = Axes.of(self.function, x_shape, self.axis).length
        results_each = math.prod(self.q_shape + self._shape(x_shape, 1))
        return _groups_up_to(self.function, greatest_label, length, results_each)

    def _shape(self, x_shape: Shape, groups: int) -> Shape:
        """That of one quantile's results."""
        axes = Axes.of(self.function, x_shape, self.axis)
        kept = axes.reduced_shape(keepdims=False)
        return (*kept[: axes.axes[0]], groups, *kept[axes.axes[0] :])

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x = inputs[0]
        arguments.check_real(self.function, x.dtype)
        self.check_beside(inputs)
        axes = Axes.of(self.function, x.shape, self.axis)
        _check_length(self.function, axes.length)
        shape = None if self.groups is None else self._shape(x.shape, self.groups)
        dtype = self.result_dtype(x.dtype, has_float64)
        self.check_has_results(x, axes, self.q_shape + (shape or (0,)), dtype)
        values = Result("values", None if shape is None else self.q_shape + shape, dtype)
        return [values, Result("empty", shape, BOOL)] if self.reports_empty else [values]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        groups = self.groups
        if groups is None:
            _lower_once_counted(self, builder, inputs, self.named(inputs)["labels"])
            return
        values, empty = results[0], results[1] if self.reports_empty else None
        if not values.size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        if not rows.length:
            self.lower_empty(builder, rows.x.dtype, values, None, empty)
            return

        request = self._grouped(builder, rows, self.aligned(inputs, rows.x.shape), groups).replaced(
            values=values,
            indices=None,
            empty=empty,
            groups=groups,
            refuses_bad_weights=builder.is_synchronous,
            query=self.query(0, len(self.q)),
            ordering=Ordering(nodata=self.nodata_bits(rows.x.dtype)),
        )
        sizes = list(rows.shape(1))
        sizes[rows.axes[0]] = groups
        strides = dense_strides(tuple(sizes))
        request.group_step = strides[rows.axes[0]]
        placement = Placement(rows.axes, strides, values.size // len(self.q))
        self.launch(builder, sorted_if_quicker(builder, request, placement), placement)

    def _grouped(
        self, builder: Builder, rows: Rows, views: dict[str, View], groups: int
    ) -> Request:
        """Sort the labels, and return a request that knows where each group's elements are."""
        where, labels, weights = where_of(views), views["labels"], views.get("weights")
        shape = rows.shape(rows.length)
        # The elements of a single slice are moved, since each pass over a gather would miss the
        # cache. But that loses their order, which decides the sign of a zero that is picked.
        if rows.x.size == rows.length and not (self.picks and rows.x.dtype.kind == "f"):
            x = builder.temporary("grouped", shape, rows.x.dtype)
            moved_weights = weights and builder.temporary("grouped weights", shape, weights.dtype)
            moves = {
                "elements": rows.x,
                "moved": x,
                "weights": weights,
                "moved_weights": moved_weights,
            }
            starts = _sort_labels(builder, rows.on(labels), groups, **moves, **where)
            return Request("quantiles", x, starts=starts, weights=moved_weights)

        order = builder.temporary("order of the groups", (rows.length,), UINT32)
        sizes = [size if a in rows.axes else 1 for a, size in enumerate(labels.shape)]
        of_one_slice = rows.on(labels._replace(shape=tuple(sizes)))
        starts = _sort_labels(builder, of_one_slice, groups, moved=order)
        return Request("quantiles", rows.x, starts=starts, order=order, weights=weights, **where)

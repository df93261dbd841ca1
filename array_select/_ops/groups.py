"""Medians and quantiles of the groups that labels make of each slice."""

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
from .filtered import where_of
from .rows import Axes, Rows
from .statistic import Statistic

MOST_GROUPS = 2**31 - 1
LONGEST_SLICE = 2**32 - 1  # group_by_label counts in 32 bits
# Without `groups`, labels are refused if groups > max(FEW_GROUPS, SPARSE_RATIO * slice length),
# and the result would have more than SMALL_RESULT elements.
FEW_GROUPS, SPARSE_RATIO, SMALL_RESULT = 2**12, 16, 2**22


@dataclass
class GroupStatistic(Statistic):
    groups: int | None = None  # None for the greatest label plus one

    @classmethod
    def check(cls, statistic: Statistic, groups: Any) -> "GroupStatistic":
        function = statistic.function
        if groups is not None:
            groups = arguments.integer(function, "groups", groups)
            if not 0 <= groups <= MOST_GROUPS:
                raise ValueError(
                    f"{function}: groups must be from 0 to {MOST_GROUPS}, but is {groups}"
                )
        return cls(**vars(statistic), groups=groups)

    def groups_up_to(self, greatest_label: int, x_shape: Shape) -> int:
        """Labels such as dates or codes would make a huge result that is nearly all empty."""
        groups, length = (
            max(greatest_label + 1, 0),
            Axes.of(self.function, x_shape, self.axis).length,
        )
        is_sparse = groups > max(FEW_GROUPS, SPARSE_RATIO * length)
        is_large = math.prod(self.q_shape + self._shape(x_shape, groups)) > SMALL_RESULT
        if groups > MOST_GROUPS or (is_sparse and is_large):
            raise ValueError(
                f"{self.function}: labels has {greatest_label}, which would make {groups} groups "
                f"of {length} elements; number them from 0 with unique_inverse, or pass groups"
            )
        return groups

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
        if axes.length > LONGEST_SLICE:
            raise ValueError(
                f"{self.function}: a slice may have {LONGEST_SLICE} elements, but has {axes.length}"
            )
        shape = None if self.groups is None else self._shape(x.shape, self.groups)
        dtype = self.result_dtype(x.dtype, has_float64)
        self.check_has_results(x, axes, self.q_shape + (shape or (0,)), dtype)
        values = Result("values", None if shape is None else self.q_shape + shape, dtype)
        return [values, Result("empty", shape, BOOL)] if self.reports_empty else [values]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if self.groups is not None:
            self._lower_groups(builder, inputs, results, self.groups)
            return

        def lower_rest(rest: Builder, groups: int) -> None:
            known = dataclasses.replace(self, groups=groups)
            inferred = known.infer([Shaped(v.shape, v.dtype) for v in inputs], rest.has_float64)
            made = [rest.result(name, shape or (), dtype) for name, shape, dtype in inferred]
            known.lower(rest, inputs, made)

        def count_groups(greatest: NDArray[Any]) -> int:
            return self.groups_up_to(int(greatest[0]), inputs[0].shape)

        labels = self.named(inputs)["labels"]
        if labels.size:
            greatest = steps.extreme_of_all(builder, labels, Ordering(descending=True))
            builder.wait_for(greatest, count_groups, lower_rest, 1, "pass groups")
        else:
            lower_rest(builder, 0)

    def _lower_groups(
        self, builder: Builder, inputs: Sequence[View], results: Sequence[View], groups: int
    ) -> None:
        values, empty = results[0], results[1] if self.reports_empty else None
        if not values.size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        if not rows.length:
            self.lower_empty(builder, rows.x.dtype, values, None, empty)
            return

        views = self.aligned(inputs, rows.x.shape)
        where, labels = where_of(views), views["labels"]
        starts = builder.temporary("starts of the groups", (groups + 2,), INT64)
        request = Request(
            "quantiles",
            rows.x,
            values=values,
            indices=None,
            empty=empty,
            starts=starts,
            groups=groups,
            query=self.query(0, len(self.q)),
            ordering=Ordering(nodata=self.nodata_bits(rows.x.dtype)),
        )
        grouping = Request("group_by_label", labels, starts=starts, groups=groups)
        # The elements of a single slice are moved, since a gather would miss the cache each time.
        # But that loses their order, which decides the sign of a zero that is picked.
        if rows.x.size == rows.length and not (self.picks and rows.x.dtype.kind == "f"):
            request.x = builder.temporary("grouped", rows.shape(rows.length), rows.x.dtype)
            grouping = grouping.replaced(elements=rows.x, moved=request.x, **where)
        else:
            order = builder.temporary("order of the groups", (rows.length,), UINT32)
            request = request.replaced(order=order, **where)
            sizes = [size if a in rows.axes else 1 for a, size in enumerate(labels.shape)]
            grouping = grouping.replaced(x=labels._replace(shape=tuple(sizes)), moved=order)
        builder.launch(grouping, Placement(rows.axes, (0,) * len(rows.x.shape)))

        sizes = list(rows.shape(1))
        sizes[rows.axes[0]] = groups
        strides = dense_strides(tuple(sizes))
        request.group_step = strides[rows.axes[0]]
        self.launch(builder, request, Placement(rows.axes, strides, values.size // len(self.q)))

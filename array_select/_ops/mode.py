"""The commonest value of each slice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from .._dtypes import INT64, to_bits
from .._engine.builder import Builder
from .._engine.operation import Result
from .._engine.requests import Ordering, Request
from .._engine.view import View
from .._results import Array, ValuesCounts
from .._shapes import Shaped, dense_strides
from . import arguments, steps
from .filtered import Filtered, where_of
from .rows import Axes, Rows

# Long rows are sorted in batches. A batch's copies, and as much again for its sort, take at most
# this share of the input, unless they are small anyway.
MEMORY_SHARE = 0.18


@dataclass
class Mode(Filtered):
    keepdims: bool

    @classmethod
    def check(cls, function: str, axis: Any, keepdims: Any, nodata: Any) -> Self:
        return cls(
            function,
            arguments.flag(function, "keepdims", keepdims),
            axis=arguments.axes(function, axis),
            nodata=arguments.nodata(function, nodata),
        )

    def pack(self, results: Sequence[Array]) -> Any:
        return ValuesCounts(*results)

    def infer(self, inputs: Sequence[Shaped], has_float64: bool) -> list[Result]:
        x = inputs[0]
        arguments.check_real(self.function, x.dtype)
        self.check_beside(inputs)
        self.nodata_bits(x.dtype)
        shape = Axes.of(self.function, x.shape, self.axis).reduced_shape(self.keepdims)
        return [Result("values", shape, x.dtype), Result("counts", shape, INT64)]

    def lower(self, builder: Builder, inputs: Sequence[View], results: Sequence[View]) -> None:
        if not results[0].size:
            return
        rows = Rows.of(self.function, inputs[0], self.axis)
        values, counts = (rows.shaped(result, 1) for result in results)
        nodata, dtype = self.nodata_bits(values.dtype), values.dtype
        if not rows.length:
            builder.fill(values, (to_bits(math.nan, dtype) if dtype.has_nans else nodata) or 0)
            builder.fill(counts, 0)
            return
        where = where_of(self.aligned(inputs, rows.x.shape))
        request = Request(
            "mode", rows.x, values=values, counts=counts, ordering=Ordering(nodata=nodata), **where
        )
        request, plan = builder.planned(request, rows.placing(values))
        if plan.loses_to_sort:
            _lower_by_sorting(builder, rows.on(request.x), request)
        else:
            builder.launch(request, rows.placing(values))


def _lower_by_sorting(builder: Builder, rows: Rows, request: Request) -> None:
    x, copies = rows.x, 2 if request.where is None else 3
    room = builder.tuning("workspace_floor") + int(x.size * x.dtype.size * MEMORY_SHARE)
    batches = -(-copies * x.size * x.dtype.size // room)
    # The batches lie along the first axis that is long enough, or else along the longest.
    sizes = rows.shape(1)
    axis = max(x.axes, key=lambda a: min(sizes[a], batches))
    each = max(sizes[axis] // batches, 1)

    def batch(view: View, first: int) -> View:
        return (
            view if sizes[axis] == 1 else view.sliced(axis, first, min(each, sizes[axis] - first))
        )

    shape = rows.on(batch(x, 0)).shape(rows.length)
    ordered = builder.temporary("sorted", shape, x.dtype)
    kept = request.where and builder.temporary("kept", shape, x.dtype)
    for first in range(0, sizes[axis], each):
        views = {n: batch(v, first) for n, v in vars(request).items() if isinstance(v, View)}
        own = request.replaced(**views)
        source, shape = own.x, rows.on(own.x).shape(rows.length)
        if kept is not None:
            source = kept.reshaped(shape)
            fields = {name: vars(own)[name] for name in ("where", "where_is_mask", "ordering")}
            dropping = Request("drop_elements", own.x, values=source, **fields)
            builder.launch(dropping, rows.placing(source))
        steps.sort(builder, rows.on(source), ordered.reshaped(shape), own.ordering)
        runs = own.replaced(x=_shaped_as(rows.on(own.x), ordered.reshaped(shape)), is_sorted=True)
        builder.launch(runs, rows.placing(own.values))


def _shaped_as(rows: Rows, ordered: View) -> View:
    """Rows that lie along the last of their axes, spread over all of them, as `where` is."""
    within = dense_strides(tuple([rows.x.shape[axis] for axis in rows.axes]))
    strides, step = list(ordered.strides), ordered.strides[rows.axes[-1]]
    for axis, stride in zip(rows.axes, within, strict=True):
        strides[axis] = stride * step
    return ordered._replace(shape=rows.x.shape, strides=tuple(strides))

"""The lowerings that several operations share. Results have the shapes that `Rows.shape` gives."""

from .._dtypes import INT64, UINT64
from .._engine import requests
from .._engine.builder import Builder
from .._engine.requests import ASCENDING, Ordering, Placement, Query
from .._engine.view import View
from .rows import Rows


def take(builder: Builder, rows: Rows, indices: View, values: View) -> None:
    length = indices.shape[rows.axes[-1]]
    builder.launch(requests.Take(rows.x, indices, values, length), rows.placing(values))


def sort(builder: Builder, rows: Rows, values: View, ordering: Ordering = ASCENDING) -> None:
    if rows.x.dtype.kind == "c":
        order = builder.temporary("order", values.shape, INT64)
        argsort(builder, rows, order, ordering)
        take(builder, rows, order, values)
    else:
        builder.launch(requests.Sort(rows.x, values, None, ordering), rows.placing(values))


def argsort(builder: Builder, rows: Rows, indices: View, ordering: Ordering = ASCENDING) -> None:
    if rows.x.dtype.kind != "c":
        builder.launch(requests.Sort(rows.x, None, indices, ordering), rows.placing(indices))
    else:
        _argsort_keys(builder, rows, *_complex_keys(builder, rows.x, ordering, False), indices)


def _complex_keys(
    builder: Builder, x: View, ordering: Ordering, lumps_nans: bool
) -> tuple[View, View | None]:
    major = builder.temporary("major keys", x.shape, UINT64)
    minor = builder.temporary("minor keys", x.shape, UINT64) if x.dtype.size == 16 else None
    request = requests.ComplexKeys(x, major, minor, ordering, lumps_nans)
    builder.launch(request, Placement(x.axes, major.strides))
    return major, minor


def _argsort_keys(
    builder: Builder, rows: Rows, major: View, minor: View | None, indices: View
) -> None:
    """By the minor key, and then stably by the major one."""
    if minor is None:
        argsort(builder, rows.on(major), indices)
        return
    by_minor = builder.temporary("order of minor keys", indices.shape, indices.dtype)
    by_major = builder.temporary("order of major keys", indices.shape, indices.dtype)
    moved = builder.temporary("moved major keys", indices.shape, UINT64)
    argsort(builder, rows.on(minor), by_minor)
    take(builder, rows.on(major), by_minor, moved)
    argsort(builder, rows.on(moved), by_major)
    take(builder, rows.on(by_minor), by_major, indices)


def top_k(
    builder: Builder, rows: Rows, values: View, indices: View, by_index: bool, ordering: Ordering
) -> None:
    if rows.x.dtype.kind == "c":
        keys = _complex_keys(builder, rows.x, ordering, False)
        _top_of_keys(builder, rows, *keys, indices, by_index)
        take(builder, rows, indices, values)
        return
    fields = rows.x, values, indices, indices.shape[rows.axes[-1]], by_index, ordering
    request, placement = requests.TopK(*fields), rows.placing(values)
    if not by_index and builder.loses_to_sort(request, placement):
        _top_by_sorting(builder, rows, values, indices, ordering)
        return
    unfinished = builder.launch(request, placement).unfinished
    if unfinished == "order_top":
        builder.launch(requests.OrderTop(*fields), placement)
    elif unfinished != "nothing":
        _sort_top(builder, rows, values, indices, by_index, ordering, unfinished == "sort_by_key")


def _top_by_sorting(
    builder: Builder, rows: Rows, values: View, indices: View, ordering: Ordering
) -> None:
    k = indices.shape[rows.axes[-1]]
    if k == rows.length:
        argsort(builder, rows, indices, ordering)
    else:
        order = builder.temporary("order", rows.shape(rows.length), indices.dtype)
        argsort(builder, rows, order, ordering)
        builder.copy(order.sliced(rows.axes[-1], 0, k), indices)
    take(builder, rows, indices, values)


def _top_of_keys(
    builder: Builder, rows: Rows, major: View, minor: View | None, indices: View, by_index: bool
) -> None:
    if minor is None:
        keys = builder.temporary("top keys", indices.shape, UINT64)
        top_k(builder, rows.on(major), keys, indices, by_index, ASCENDING)
        return
    # No key is wide enough to select on.
    order = builder.temporary("order", rows.shape(rows.length), indices.dtype)
    _argsort_keys(builder, rows, major, minor, order)
    first = order.sliced(rows.axes[-1], 0, indices.shape[rows.axes[-1]])
    if by_index:
        sort(builder, rows.on(first), indices)
    else:
        builder.copy(first, indices)


def _sort_top(
    builder: Builder,
    rows: Rows,
    values: View,
    indices: View,
    by_index: bool,
    ordering: Ordering,
    are_by_index: bool,
) -> None:
    """Order more results than fit on chip: by index, and then stably by value."""
    ascending = builder.temporary("ascending indices", indices.shape, indices.dtype)
    if are_by_index:
        builder.copy(indices, ascending)
    else:
        sort(builder, rows.on(indices), ascending)
        take(builder, rows, ascending, values)
    if by_index:
        builder.copy(ascending, indices)
        return
    order = builder.temporary("order", indices.shape, indices.dtype)
    argsort(builder, rows.on(values), order, ordering)
    take(builder, rows.on(ascending), order, indices)
    take(builder, rows, indices, values)


def extreme(
    builder: Builder, rows: Rows, values: View | None, indices: View, ordering: Ordering
) -> None:
    if rows.x.dtype.kind != "c":
        builder.launch(requests.Extreme(rows.x, values, indices, ordering), rows.placing(indices))
        return
    keys = _complex_keys(builder, rows.x, ordering, lumps_nans=True)
    _top_of_keys(builder, rows, *keys, indices, by_index=False)
    if values is not None:
        take(builder, rows, indices, values)


def least_and_greatest(builder: Builder, x: View) -> View:
    """Of all of an array of integers, as a temporary of two elements."""
    ends = builder.temporary("least and greatest", (2,), x.dtype)
    unused = builder.temporary("their index", (1,), INT64)
    rows = Rows(x, x.axes) if x.shape else Rows(x.with_last_axis(), (0,))
    for end, ordering in enumerate((ASCENDING, Ordering(descending=True))):
        value = rows.shaped(ends.sliced(0, end, 1), 1)
        extreme(builder, rows, value, rows.shaped(unused, 1), ordering)
    return ends


def select_ranks(
    builder: Builder, rows: Rows, ranks: tuple[int, ...], values: View, indices: View
) -> None:
    request = requests.Select(rows.x, values, indices, Query(ranks=ranks))
    builder.launch(request, rows.placing(values))

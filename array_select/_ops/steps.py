"""The lowerings that several operations share. Results have the shapes that `Rows.shape` gives."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from .._dtypes import BOOL, INT32, INT64, UINT64, DType
from .._engine.builder import Builder
from .._engine.requests import ASCENDING, Ordering, Placement, Query, Request
from .._engine.view import View
from .rows import Rows


def take(
    builder: Builder, rows: Rows, indices: View, values: View, refuses_strays: bool = False
) -> None:
    request = Request("take", rows.x, indices=indices, values=values, refuses_strays=refuses_strays)
    request.count = indices.shape[rows.axes[-1]]
    builder.launch(request, rows.placing(values))


def sort(builder: Builder, rows: Rows, values: View, ordering: Ordering = ASCENDING) -> None:
    order = builder.temporary("order", values.shape, INT64) if rows.x.dtype.kind == "c" else None
    sort_into(builder, rows, values, order, ordering)


def argsort(builder: Builder, rows: Rows, indices: View, ordering: Ordering = ASCENDING) -> None:
    sort_into(builder, rows, None, indices, ordering)


def sort_into(
    builder: Builder,
    rows: Rows,
    values: View | None,
    indices: View | None,
    ordering: Ordering = ASCENDING,
) -> None:
    """Either result may be left out, except for the indices of complex numbers."""
    if rows.x.dtype.kind != "c":
        result = values or indices
        assert result is not None
        request = Request("sort", rows.x, values=values, indices=indices, ordering=ordering)
        builder.launch(request, rows.placing(result))
        return
    assert indices is not None
    _argsort_keys(builder, rows, *_complex_keys(builder, rows.x, ordering, False), indices)
    if values is not None:
        take(builder, rows, indices, values)


def _complex_keys(
    builder: Builder, x: View, ordering: Ordering, lumps_nans: bool
) -> tuple[View, View | None]:
    major = builder.temporary("major keys", x.shape, UINT64)
    minor = builder.temporary("minor keys", x.shape, UINT64) if x.dtype.size == 16 else None
    request = Request(
        "complex_keys", x, major=major, minor=minor, ordering=ordering, lumps_nans=lumps_nans
    )
    builder.launch(request, Placement(x.axes, major.strides))
    return major, minor


def _argsort_keys(
    builder: Builder, rows: Rows, major: View, minor: View | None, indices: View
) -> None:
    keys = [(key, ASCENDING) for key in (minor, major) if key is not None]
    argsort_by_keys(builder, rows, keys, indices)


def narrow_indices(rows: Rows) -> DType:
    """The dtype for a temporary order."""
    return INT32 if rows.length <= 2**31 else INT64


def argsort_by_keys(
    builder: Builder, rows: Rows, keys: Sequence[tuple[View, Ordering]], indices: View
) -> None:
    """By the first key, and then stably by each of the others."""
    shape, (key, ordering), later = indices.shape, keys[0], keys[1:]
    if not later:
        argsort(builder, rows.on(key), indices, ordering)
        return
    # The orders so far take turns in two arrays, such that the last lands in `indices`.
    spare = builder.temporary("order of the earlier keys", shape, indices.dtype)
    order, joined = (spare, indices) if len(later) % 2 else (indices, spare)
    by_key = builder.temporary("order of a later key", shape, indices.dtype)
    moved: dict[DType, View] = {}
    argsort(builder, rows.on(key), order, ordering)
    for key, ordering in later:
        if key.dtype not in moved:
            moved[key.dtype] = builder.temporary("moved key", shape, key.dtype)
        take(builder, rows.on(key), order, moved[key.dtype])
        argsort(builder, rows.on(moved[key.dtype]), by_key, ordering)
        take(builder, rows.on(order), by_key, joined)
        order, joined = joined, order


def top_k(
    builder: Builder, rows: Rows, values: View, indices: View, by_index: bool, ordering: Ordering
) -> None:
    if rows.x.dtype.kind == "c":
        keys = _complex_keys(builder, rows.x, ordering, False)
        _top_of_keys(builder, rows, *keys, indices, by_index)
        take(builder, rows, indices, values)
        return
    k, placement = indices.shape[rows.axes[-1]], rows.placing(values)
    request = Request(
        "top_k", rows.x, values=values, indices=indices, k=k, by_index=by_index, ordering=ordering
    )
    if not by_index and builder.loses_to_sort(request, placement):
        _top_by_sorting(builder, rows, values, indices, ordering)
        return
    unfinished = builder.launch(request, placement).unfinished
    if unfinished == "order_top":
        builder.launch(request.replaced(operation="order_top"), placement)
    elif unfinished != "nothing":
        _sort_top(builder, rows, values, indices, by_index, ordering, unfinished == "sort_by_key")


def _top_by_sorting(
    builder: Builder, rows: Rows, values: View, indices: View, ordering: Ordering
) -> None:
    k = indices.shape[rows.axes[-1]]
    if k == rows.length:
        sort_into(builder, rows, values, indices, ordering)
        return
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
        builder.launch(
            Request("extreme", rows.x, values=values, indices=indices, ordering=ordering),
            rows.placing(indices),
        )
        return
    keys = _complex_keys(builder, rows.x, ordering, lumps_nans=True)
    _top_of_keys(builder, rows, *keys, indices, by_index=False)
    if values is not None:
        take(builder, rows, indices, values)


def extreme_of_all(builder: Builder, x: View, ordering: Ordering, to: View | None = None) -> View:
    """The first element of all of an array in some order, as a temporary or in `to`."""
    to = to or builder.temporary("extreme", (1,), x.dtype)
    unused = builder.temporary("its index", (1,), INT64)
    rows = Rows(x, x.axes) if x.shape else Rows(x.with_last_axis(), (0,))
    extreme(builder, rows, rows.shaped(to, 1), rows.shaped(unused, 1), ordering)
    return to


def least_and_greatest(builder: Builder, x: View) -> View:
    """Of all of an array of integers, as a temporary of two elements."""
    ends = builder.temporary("least and greatest", (2,), x.dtype)
    for end, ordering in enumerate((ASCENDING, Ordering(descending=True))):
        extreme_of_all(builder, x, ordering, ends.sliced(0, end, 1))
    return ends


def select_ranks(
    builder: Builder, rows: Rows, ranks: tuple[int, ...], values: View, indices: View
) -> None:
    request = Request("select", rows.x, values=values, indices=indices, query=Query(ranks=ranks))
    builder.launch(request, rows.placing(values))


def select_by_sorting(builder: Builder, rows: Rows, request: Request, placement: Placement) -> None:
    shape, values, indices = rows.shape(rows.length), request.values, request.indices
    ordered = builder.temporary("sorted", shape, rows.x.dtype)
    if indices is None:
        sort(builder, rows, ordered, request.ordering)
        ranks = None
    else:
        order = builder.temporary("order", shape, indices.dtype)
        sort_into(builder, rows, ordered, order, request.ordering)
        ranks = builder.temporary("ranks", indices.shape, indices.dtype)
    selection = Request(
        "select_sorted",
        ordered,
        values=values,
        indices=ranks,
        query=request.query,
        ordering=request.ordering,
    )
    builder.launch(selection, placement)
    if ranks is not None and indices is not None:
        count = len(request.query.quantiles)
        builder.launch(
            Request("take", order, indices=ranks, values=indices, count=count), placement
        )


def quantiles_unless_empty(
    builder: Builder, request: Request, placement: Placement, refusal: str, way_round: str
) -> None:
    """Wait, and raise a ValueError if a slice has nothing valid. No result is written before."""
    results = {"values": request.values, "indices": request.indices}
    found: dict[str, Any] = {
        name: builder.temporary(f"found {name}", result.shape, result.dtype)
        for name, result in results.items()
        if result is not None
    }
    slices = request.values.size // max(len(request.query.quantiles), 1)
    empty = request.empty or builder.temporary("empty slices", (slices,), BOOL)
    builder.launch(request.replaced(empty=empty, **found), placement)

    def refuse(any_empty: NDArray[Any]) -> None:
        if any_empty[0]:
            raise ValueError(refusal)

    def deliver(rest: Builder, _: None) -> None:
        for name, result in results.items():
            if result is not None:
                rest.copy(found[name], result)

    any_empty = extreme_of_all(builder, empty, Ordering(descending=True))
    builder.wait_for(any_empty, refuse, deliver, None, way_round)

"""Operations on views, which the public functions and the event level share.

Results are dense, and shaped as `Axes.row_shape` says. Nothing here checks an argument.
"""

from typing import Any

from ._arguments import Axes
from ._call import Call
from ._dtypes import INT64, UINT64
from ._view import View

MAX_TARGETS = 8  # ranks or quantiles in one launch: kMaxTargets


def take(call: Call, rows: Axes, indices: View, values: View) -> None:
    count = indices.shape[rows.axes[-1]]
    call.launch("take", rows.x, rows.axes, values, other=indices, count=count)


def sort(call: Call, rows: Axes, values: View, **ordering: Any) -> None:
    if rows.x.dtype.kind == "c":
        order = call.temporary(values.shape, INT64)
        argsort(call, rows, order, **ordering)
        take(call, rows, order, values)
    else:
        call.launch("sort", rows.x, rows.axes, values, count=rows.length, **ordering)


def argsort(call: Call, rows: Axes, indices: View, **ordering: Any) -> None:
    if rows.x.dtype.kind != "c":
        call.launch("sort", rows.x, rows.axes, None, indices, count=rows.length, **ordering)
        return
    major, minor = _complex_keys(call, rows.x, **ordering)
    if minor is None:
        argsort(call, rows.on(major), indices)
        return
    # By the minor key, then stably by the major one.
    by_minor = call.temporary(indices.shape, indices.dtype)
    by_major = call.temporary(indices.shape, indices.dtype)
    moved = call.temporary(indices.shape, UINT64)
    argsort(call, rows.on(minor), by_minor)
    take(call, rows.on(major), by_minor, moved)
    argsort(call, rows.on(moved), by_major)
    take(call, rows.on(by_minor), by_major, indices)


def _complex_keys(call: Call, x: View, **ordering: Any) -> tuple[View, View | None]:
    major = call.temporary(x.shape, UINT64)
    minor = call.temporary(x.shape, UINT64) if x.dtype.size == 16 else None
    call.launch("complex_keys", x, x.axes, major, minor, **ordering)
    return major, minor


def top_k(
    call: Call, rows: Axes, values: View, indices: View, by_index: bool, **ordering: Any
) -> None:
    axis = rows.axes[-1]
    k = indices.shape[axis]
    if rows.x.dtype.size == 16:  # no key is wide enough to select on
        order = call.temporary(rows.row_shape(rows.length), indices.dtype)
        argsort(call, rows, order, **ordering)
        if by_index:
            sort(call, rows.on(order.sliced(axis, 0, k)), indices)
        else:
            call.copy(order.sliced(axis, 0, k), indices)
        take(call, rows, indices, values)
    elif rows.x.dtype.kind == "c":
        keys, _ = _complex_keys(call, rows.x, **ordering)
        top_k(call, rows.on(keys), call.temporary(values.shape, UINT64), indices, by_index)
        take(call, rows, indices, values)
    else:
        options = {"count": k, "by_index": by_index, **ordering}
        if not call.launch("top_k", rows.x, rows.axes, values, indices, **options).ordered:
            _order_selected(call, rows, values, indices, by_index, ordering)


def _order_selected(
    call: Call, rows: Axes, values: View, indices: View, by_index: bool, ordering: dict[str, Any]
) -> None:
    """Order more results than fit on chip: by index, and then stably by value."""
    ascending = call.temporary(indices.shape, indices.dtype)
    sort(call, rows.on(indices), ascending)
    if by_index:
        call.copy(ascending, indices)
    else:
        order = call.temporary(indices.shape, indices.dtype)
        take(call, rows, ascending, values)
        argsort(call, rows.on(values), order, **ordering)
        take(call, rows.on(ascending), order, indices)
    take(call, rows, indices, values)


def extreme(call: Call, rows: Axes, values: View | None, indices: View, **ordering: Any) -> None:
    if rows.x.dtype.kind == "c":
        values = values or call.temporary(indices.shape, rows.x.dtype)
        top_k(call, rows, values, indices, False, constant=1, **ordering)  # all NaNs are alike
    else:
        call.launch("extreme", rows.x, rows.axes, values, indices, **ordering)


def select_ranks(
    call: Call, rows: Axes, ranks: tuple[int, ...], values: View, indices: View
) -> None:
    axis = rows.axes[-1]
    for first in range(0, len(ranks), MAX_TARGETS):
        batch = ranks[first : first + MAX_TARGETS]
        results = values.sliced(axis, first, len(batch)), indices.sliced(axis, first, len(batch))
        call.launch("select", rows.x, rows.axes, *results, ranks=batch)

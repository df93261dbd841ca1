"""Functions that take and return SYCL events, for callers who manage dpctl queues themselves.

Each function treats the trailing dimensions of a C-contiguous USM array as one row, and returns
``(keep_alive_event, compute_event)``. Only `depends` orders the work: dpctl's order manager is not
consulted. A mismatch of rank, shape, dtype or queue is a ValueError, as is an array that is not
C-contiguous, or a destination that is read-only or overlaps another argument.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._devices import runtime
from ._dtypes import INT32, INT64, DType, lookup
from ._engine import calls
from ._ops import arguments
from ._ops.trailing import Trailing, TrailingSelect, TrailingSort
from ._results import Array

if TYPE_CHECKING:
    from dpctl import SyclEvent, SyclQueue

__all__ = [
    "argsort_ascending",
    "argsort_descending",
    "kthvalue",
    "nanmedian",
    "sort_ascending",
    "sort_descending",
]

Events = tuple["SyclEvent", "SyclEvent"]


def _submit(operation: Trailing, arrays: tuple[Array, ...], queue: Any, depends: Any) -> Events:
    """`arrays` are the source and then the destinations."""
    runtime.sycl()  # says so if this build has no SYCL back end
    import dpctl

    from ._devices.sycl import EventDevice
    from ._libraries.usm import unwrapped

    function = operation.function
    runtime.check_sycl_usable(function)
    if not isinstance(queue, dpctl.SyclQueue):
        raise TypeError(f"{function}: sycl_queue must be a dpctl.SyclQueue, but is {queue!r}")
    if not isinstance(depends, list | tuple) or not all(
        isinstance(event, dpctl.SyclEvent) for event in depends
    ):
        raise TypeError(
            f"{function}: depends must be a sequence of dpctl.SyclEvent, but is {depends!r}"
        )
    for name, array in zip(operation.input_names + operation.out_names, arrays, strict=True):
        own = unwrapped(function, name, array).sycl_queue
        if own != queue:
            raise ValueError(f"{function}: {name} is on {own}, not on {queue}")
    src, *outs = arrays
    device = EventDevice(queue, depends)
    calls.run(operation, (src,), outs if len(outs) > 1 else outs[0], device)
    return device.events


def _index_dtype(indices: Array) -> DType:
    """int64 is asked of any destination that is not int32."""
    return INT32 if lookup(getattr(indices, "dtype", None)) is INT32 else INT64


def _sort(function: str, dims: Any, *, descending: bool, indices: Array = None) -> TrailingSort:
    name = "trailing_dims_to_sort"
    count = arguments.integer(function, name, dims)
    return TrailingSort(
        function, name, count, _index_dtype(indices), descending, indices is not None
    )


def _select(function: str, dims: Any, indices: Array, k: int | None) -> TrailingSelect:
    count = arguments.integer(function, "trailing_dims", dims)
    return TrailingSelect(function, "trailing_dims", count, _index_dtype(indices), k)


def sort_ascending(
    src: Array,
    trailing_dims_to_sort: int,
    dst: Array,
    sycl_queue: "SyclQueue",
    depends: Sequence["SyclEvent"] = (),
) -> Events:
    """Sort each row of `src` into `dst`, which has its shape and dtype.

    Examples
    --------
    >>> src, dst = dpt.asarray([3, 1, 2]), dpt.empty(3, dtype="int64")
    >>> keep_alive, done = sel.lowlevel.sort_ascending(src, 1, dst, src.sycl_queue)
    >>> keep_alive.wait()
    >>> dpt.asnumpy(dst)
    array([1, 2, 3])
    """
    operation = _sort("sort_ascending", trailing_dims_to_sort, descending=False)
    return _submit(operation, (src, dst), sycl_queue, depends)


def sort_descending(
    src: Array,
    trailing_dims_to_sort: int,
    dst: Array,
    sycl_queue: "SyclQueue",
    depends: Sequence["SyclEvent"] = (),
) -> Events:
    """As `sort_ascending`, with the greatest first. NaNs still go last."""
    operation = _sort("sort_descending", trailing_dims_to_sort, descending=True)
    return _submit(operation, (src, dst), sycl_queue, depends)


def argsort_ascending(
    src: Array,
    trailing_dims_to_sort: int,
    dst: Array,
    sycl_queue: "SyclQueue",
    depends: Sequence["SyclEvent"] = (),
) -> Events:
    """Write the indices that sort each row to `dst`, int32 or int64 in the shape of `src`."""
    operation = _sort("argsort_ascending", trailing_dims_to_sort, descending=False, indices=dst)
    return _submit(operation, (src, dst), sycl_queue, depends)


def argsort_descending(
    src: Array,
    trailing_dims_to_sort: int,
    dst: Array,
    sycl_queue: "SyclQueue",
    depends: Sequence["SyclEvent"] = (),
) -> Events:
    """As `argsort_ascending`, with the greatest first. NaNs still go last."""
    operation = _sort("argsort_descending", trailing_dims_to_sort, descending=True, indices=dst)
    return _submit(operation, (src, dst), sycl_queue, depends)


def kthvalue(
    src: Array,
    trailing_dims: int,
    k: int,
    values: Array,
    indices: Array,
    sycl_queue: "SyclQueue",
    depends: Sequence["SyclEvent"] = (),
) -> Events:
    """Write each row's k-th smallest element, counted from 1, and its index.

    `values` and `indices` have the leading shape of `src`, and `indices` is int32 or int64.
    """
    operation = _select("kthvalue", trailing_dims, indices, arguments.integer("kthvalue", "k", k))
    return _submit(operation, (src, values, indices), sycl_queue, depends)


def nanmedian(
    src: Array,
    trailing_dims: int,
    values: Array,
    indices: Array,
    sycl_queue: "SyclQueue",
    depends: Sequence["SyclEvent"] = (),
) -> Events:
    """Write the lower median of each row's elements that are not NaN, and its index.

    The destinations are as in `kthvalue`. A row of NaNs gives its first.
    """
    operation = _select("nanmedian", trailing_dims, indices, None)
    return _submit(operation, (src, values, indices), sycl_queue, depends)

"""The event level, for callers who manage dpctl queues themselves.

Each function treats the trailing dimensions of a C-contiguous USM array as one row, and returns
``(keep_alive_event, compute_event)``. Only `depends` orders the work: dpctl's order manager is not
consulted. A mismatch of rank, shape, dtype or queue is a ValueError, as is an array that is not
C-contiguous, or a destination that is read-only or overlaps another argument.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _arguments, _steps
from ._arguments import Axes
from ._call import Call
from ._devices import runtime
from ._dtypes import INT32, INT64, DType
from ._results import Array
from ._selection import checked_k
from ._view import Shape, View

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


class _EventCall(Call):
    def __init__(
        self, function: str, src: Array, dims_name: str, dims: Any, queue: Any, depends: Any
    ) -> None:
        runtime.sycl()  # a build without it may have no dpctl to import
        from ._places.usm import EventPlace

        self.events = EventPlace(function, queue, depends)
        super().__init__(function, src, self.events, "src")
        ndim, count = len(self.x.shape), _arguments.integer(function, dims_name, dims)
        if not 1 <= count <= ndim:
            raise ValueError(f"{function}: {dims_name} must be from 1 to {ndim}, but is {count}")
        self.rows: Axes = _arguments.axes_of(function, self.x, self.x.axes[-count:], several=True)

    def view(self, name: str, array: Array) -> View:
        view = super().view(name, array)
        if not view.is_dense():
            raise ValueError(
                f"{self.function}: {name} must be C-contiguous, but has strides {view.strides}"
            )
        return view

    def destination(self, name: str, array: Array, shape: Shape, dtype: DType, count: int) -> View:
        if array is None:
            raise TypeError(f"{self.function}: {name} must be a USM array, but is None")
        return self.result(shape, dtype, array, name).reshaped(self.rows.row_shape(count))

    def index_destination(self, name: str, array: Array, shape: Shape, count: int) -> View:
        narrow = self.view(name, array).dtype is INT32
        dtype = (
            _arguments.index_dtype(self.function, "int32", self.rows.length) if narrow else INT64
        )
        return self.destination(name, array, shape, dtype, count)

    def pair(self, values: Array, indices: Array) -> tuple[View, View]:
        if self.x.dtype.kind == "c":
            raise ValueError(
                f"{self.function}: src must be real, but has dtype {self.x.dtype.name}"
            )
        shape = self.rows.reduced_shape(keepdims=False)
        return (
            self.destination("values", values, shape, self.x.dtype, 1),
            self.index_destination("indices", indices, shape, 1),
        )


def _order(function: str, src: Array, dims: Any, dst: Array, queue: Any, depends: Any) -> Events:
    call = _EventCall(function, src, "trailing_dims_to_sort", dims, queue, depends)
    indices, shape, length = function.startswith("arg"), call.x.shape, call.rows.length
    if indices:
        target = call.index_destination("dst", dst, shape, length)
    else:
        target = call.destination("dst", dst, shape, call.x.dtype, length)
    if call.x.size:
        step = _steps.argsort if indices else _steps.sort
        step(call, call.rows, target, descending=function.endswith("descending"))
    return call.events.last_events()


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
    return _order("sort_ascending", src, trailing_dims_to_sort, dst, sycl_queue, depends)


def sort_descending(
    src: Array,
    trailing_dims_to_sort: int,
    dst: Array,
    sycl_queue: "SyclQueue",
    depends: Sequence["SyclEvent"] = (),
) -> Events:
    """As `sort_ascending`, with the greatest first. NaNs still go last."""
    return _order("sort_descending", src, trailing_dims_to_sort, dst, sycl_queue, depends)


def argsort_ascending(
    src: Array,
    trailing_dims_to_sort: int,
    dst: Array,
    sycl_queue: "SyclQueue",
    depends: Sequence["SyclEvent"] = (),
) -> Events:
    """Write the indices that sort each row to `dst`, int32 or int64 in the shape of `src`."""
    return _order("argsort_ascending", src, trailing_dims_to_sort, dst, sycl_queue, depends)


def argsort_descending(
    src: Array,
    trailing_dims_to_sort: int,
    dst: Array,
    sycl_queue: "SyclQueue",
    depends: Sequence["SyclEvent"] = (),
) -> Events:
    """As `argsort_ascending`, with the greatest first. NaNs still go last."""
    return _order("argsort_descending", src, trailing_dims_to_sort, dst, sycl_queue, depends)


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
    call = _EventCall("kthvalue", src, "trailing_dims", trailing_dims, sycl_queue, depends)
    results = call.pair(values, indices)
    k = _arguments.integer("kthvalue", "k", k)
    if call.rows.length:
        checked_k("kthvalue", k, 1, call.rows.length)
    if call.x.size:
        _steps.select_ranks(call, call.rows, (k - 1,), *results)
    return call.events.last_events()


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
    call = _EventCall("nanmedian", src, "trailing_dims", trailing_dims, sycl_queue, depends)
    results = call.pair(values, indices)
    if call.x.size:
        options: dict[str, Any] = {"method": "lower", "quantiles": (0.5,), "shifts": (0.0,)}
        call.launch("select", call.x, call.rows.axes, *results, skip_missing=True, **options)
    return call.events.last_events()

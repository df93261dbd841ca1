"""The functions of array_select.ragged."""

from typing import Any, Literal

from .._dtypes import INT64
from .._ops import arguments
from .._ops.ragged import RaggedSort, RaggedStatistic, RaggedTopK
from .._results import Array, ValuesIndices
from .annotations import MedianMethod, NanPosition, QuantileMethod
from .public import Call, traceable


@traceable("offsets")
def sort(
    x: Array,
    offsets: Array,
    /,
    *,
    descending: bool = False,
    nan_position: NanPosition = "last",
    return_indices: bool = False,
) -> Call[Any]:
    """Return a copy of `x` in which each row is stably sorted.

    Parameters
    ----------
    x : array
        Real numbers or times, in one dimension.
    offsets : array of int
        Row ``i`` is ``x[offsets[i]:offsets[i + 1]]``, and may be empty. Elements before the first
        offset and after the last belong to no row, and stay in place. Offsets that fall, or lie
        outside `x`, raise ValueError on the host. On a device, where a check would have to wait,
        they make every row empty.
    descending, nan_position
        As in `array_select.sort`.
    return_indices : bool
        Also return what `argsort` would.

    Returns
    -------
    array or ValuesIndices
        With the shape of `x`, so the same offsets still apply.

    Examples
    --------
    >>> sel.ragged.sort(np.array([5, 2, 9, 4, 1]), np.array([0, 2, 2, 5]))
    array([2, 5, 1, 4, 9])
    """
    both = arguments.flag("ragged.sort", "return_indices", return_indices)
    dtype = INT64 if both else None
    operation = RaggedSort.check(
        "ragged.sort", 0, descending, True, nan_position, None, dtype, both
    )
    return Call(operation, (x, offsets))


@traceable("offsets")
def argsort(
    x: Array,
    offsets: Array,
    /,
    *,
    descending: bool = False,
    nan_position: NanPosition = "last",
    index_dtype: Any = None,
) -> Call[Array]:
    """Return the indices that sort each row stably.

    Parameters
    ----------
    x, offsets, descending, nan_position
        As in `sort`.
    index_dtype : {int64, int32}, optional
        The result's dtype; int64 by default.

    Returns
    -------
    array
        The indices count in `x`, not in the row. So they also reorder any array that lies as `x`
        does, such as the column numbers of a CSR matrix.

    Examples
    --------
    >>> sel.ragged.argsort(np.array([5, 2, 9, 4, 1]), np.array([0, 2, 2, 5]))
    array([1, 0, 4, 3, 2])
    """
    dtype = arguments.index_dtype("ragged.argsort", index_dtype)
    operation = RaggedSort.check("ragged.argsort", 0, descending, True, nan_position, None, dtype)
    return Call(operation, (x, offsets))


@traceable("offsets")
def top_k(
    x: Array,
    offsets: Array,
    /,
    k: int,
    *,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
    nan_position: NanPosition = "last",
    index_dtype: Any = None,
) -> Call[ValuesIndices]:
    """Return the k largest or smallest elements of each row, and their indices in `x`.

    Parameters
    ----------
    x, offsets
        As in `sort`.
    k : int
        How many elements to take. It may be more than a row has.
    mode, sorted, nan_position, index_dtype
        As in `array_select.top_k`.

    Returns
    -------
    ValuesIndices
        Both have the shape ``(rows, k)``. A row with fewer than `k` elements ends with the value 0
        and the index -1.

    Examples
    --------
    >>> sel.ragged.top_k(np.array([5, 2, 9, 4, 1]), np.array([0, 1, 5]), 2).indices
    array([[ 0, -1],
           [ 2,  3]])
    """
    operation = RaggedTopK.check("ragged.top_k", k, 0, mode, sorted, nan_position, index_dtype)
    return Call(operation, (x, offsets))


@traceable("offsets")
def median(
    x: Array, offsets: Array, /, *, method: MedianMethod = "linear", nodata: Any = None
) -> Call[Array]:
    """Return the median of each row, skipping missing elements.

    Parameters
    ----------
    x, offsets
        As in `sort`.
    method, nodata
        As in `array_select.nanmedian`.

    Returns
    -------
    array
        One value for each row. A row with no valid element gives NaN, or `nodata` in an integer
        result. For an integer result without `nodata`, it raises ValueError, and so the call waits
        for the device.

    Examples
    --------
    >>> sel.ragged.median(np.array([5.0, 2.0, 9.0, np.nan, 1.0]), np.array([0, 2, 2, 5]))
    array([3.5, nan, 5. ])
    """
    operation = RaggedStatistic.check_median(
        "ragged.median", 0, False, method, False, skip_nans=True, nodata=nodata
    )
    return Call(operation, operation.with_offsets(x, offsets))


@traceable("offsets", "q")
def quantile(
    x: Array, offsets: Array, /, q: Any, *, method: QuantileMethod = "linear", nodata: Any = None
) -> Call[Array]:
    """Return quantiles of each row, skipping missing elements.

    `q` and `method` are as in `array_select.quantile`, and the rest as in `median`. The dimensions
    of `q` come first.

    Examples
    --------
    >>> sel.ragged.quantile(np.array([5, 2, 9, 4, 1]), np.array([0, 2, 5]), [0, 1])
    array([[2., 1.],
           [5., 9.]])
    """
    operation = RaggedStatistic.check_quantile(
        "ragged.quantile", q, 0, False, method, scale=1, skip_nans=True, nodata=nodata
    )
    return Call(operation, operation.with_offsets(x, offsets))

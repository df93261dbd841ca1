"""unique, and the unique_* functions of the Array API standard."""

from typing import Any

from .._ops import arguments
from .._ops.unique import Unique
from .._ops.unique_rows import UniqueRows
from .._results import Array, UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from .public import Call, public


@public
def unique(
    x: Array,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
) -> Call[Any]:
    """Return the distinct elements or rows of an array, ascending, as `numpy.unique` does.

    Parameters
    ----------
    x : array
        Of any dtype.
    return_index, return_inverse, return_counts : bool
        Also return the `indices`, `inverse_indices` and `counts` of `unique_all`.
    axis : int, optional
        Return the distinct slices along this axis, such as the rows of a table for 0. They are
        compared element by element, in C order, and a complex number counts as its two parts. The
        indices, inverse and counts then have one dimension. None flattens `x`.
    equal_nan : bool
        Count all NaNs as equal. Unlike in NumPy, that also holds with an `axis`.

    Returns
    -------
    array or tuple of array
        Their size depends on the data, so the call waits for the device.

    Examples
    --------
    >>> sel.unique(np.array([3.0, np.nan, 3.0, np.nan]), return_counts=True)
    (array([ 3., nan]), array([2, 2]))
    >>> sel.unique(np.array([[2, 0], [1, 5], [2, 0]]), axis=0)
    array([[1, 5],
           [2, 0]])
    """
    operation = Unique.check("unique", return_index, return_inverse, return_counts, equal_nan)
    if axis is not None:
        operation = UniqueRows(**vars(operation), axis=arguments.integer("unique", "axis", axis))
    return Call(operation, (x,))


@public
def unique_values(x: Array, /) -> Call[Array]:
    """Return the distinct elements of an array, ascending.

    Every NaN counts as distinct. If `x` has both 0.0 and -0.0, the one that comes first is
    returned. The result's size depends on the data, so the call waits for the device.

    Examples
    --------
    >>> sel.unique_values(np.array([[3, 1], [3, 2]]))
    array([1, 2, 3])
    """
    return Call(Unique("unique_values"), (x,))


@public
def unique_counts(x: Array, /) -> Call[UniqueCountsResult]:
    """Return `unique_values`, and how often each occurs.

    Examples
    --------
    >>> sel.unique_counts(np.array([3, 1, 3]))
    UniqueCountsResult(values=array([1, 3]), counts=array([1, 2]))
    """
    return Call(Unique.named("unique_counts", UniqueCountsResult), (x,))


@public
def unique_inverse(x: Array, /) -> Call[UniqueInverseResult]:
    """Return `unique_values`, and indices into them, in the shape of `x`, that rebuild `x`.

    Examples
    --------
    >>> sel.unique_inverse(np.array([3, 1, 3])).inverse_indices
    array([1, 0, 1])
    """
    return Call(Unique.named("unique_inverse", UniqueInverseResult), (x,))


@public
def unique_all(x: Array, /) -> Call[UniqueAllResult]:
    """Return `unique_values`, the flat index of each, the inverse indices, and the counts.

    Examples
    --------
    >>> sel.unique_all(np.array([3, 1, 3])).indices
    array([1, 0])
    """
    return Call(Unique.named("unique_all", UniqueAllResult), (x,))

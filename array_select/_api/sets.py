"""The unique_* functions of the Array API standard."""

from .._ops.unique import Unique
from .._results import Array, UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from .public import Call, public


@public
def unique_values(x: Array, /) -> Call[Array]:
    """Return the distinct elements of an array, ascending.

    Each is its first occurrence, which decides the sign of a zero. Every NaN is distinct. The
    result's size depends on the data, so the call waits for the device.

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
    return Call(Unique("unique_counts", UniqueCountsResult), (x,))


@public
def unique_inverse(x: Array, /) -> Call[UniqueInverseResult]:
    """Return `unique_values`, and indices into them, in the shape of `x`, that rebuild `x`.

    Examples
    --------
    >>> sel.unique_inverse(np.array([3, 1, 3])).inverse_indices
    array([1, 0, 1])
    """
    return Call(Unique("unique_inverse", UniqueInverseResult), (x,))


@public
def unique_all(x: Array, /) -> Call[UniqueAllResult]:
    """Return `unique_values`, the flat index of each, the inverse indices, and the counts.

    Examples
    --------
    >>> sel.unique_all(np.array([3, 1, 3])).indices
    array([1, 0])
    """
    return Call(Unique("unique_all", UniqueAllResult), (x,))

"""keep_top."""

import math
from typing import Any

from .._ops.keep_top import KeepTop
from .._results import Array
from .public import Call, traceable


@traceable("k", "p")
def keep_top(
    x: Array,
    /,
    *,
    k: Any = None,
    p: Any = None,
    axis: int | None = -1,
    fill: float = -math.inf,
    out: Array = None,
) -> Call[Array]:
    """Keep the top-k and top-p logits of each row, and put `fill` in place of the others.

    Of the stable descending order, the first `k` stay. Of those, the fewest stay whose share of
    their softmax reaches `p`. One always stays, and ties are cut by index.

    Parameters
    ----------
    x : array
        Floats. NaNs come last, and neither they nor -inf have any probability.
    k : int or array, optional
        0 and -1 mean no limit, as in samplers. An array has an integer for each row, on the device
        of `x`.
    p : float or array, optional
        From 0 to 1. A device is not waited for, so there an array is clamped to that range, and a
        NaN in it counts as 1.
    axis : int or None
        None takes all of `x` as one row, in C order.
    fill : float
        It must fit in the dtype of `x`.
    out : array, optional
        Receives the result. It may be `x` itself.

    Returns
    -------
    array
        With the shape and the dtype of `x`. Every device cuts a row at the same place, whatever
        the other rows are.

    Examples
    --------
    >>> logits = np.array([[1.0, 3.0, 2.0, 0.0], [5.0, 5.0, 5.0, 5.0]])
    >>> sel.keep_top(logits, k=np.array([3, 4]), p=0.75)
    array([[-inf,   3.,   2., -inf],
           [  5.,   5.,   5., -inf]])
    """
    return Call(*KeepTop.check("keep_top", x, k, p, axis, fill), out)

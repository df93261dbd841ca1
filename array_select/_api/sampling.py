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

    First the `k` greatest logits are kept. A softmax over those gives their probabilities, and
    the smallest leading set whose probabilities add up to `p` is kept. At least one logit is always
    kept, and a tie goes to the lower index.

    Parameters
    ----------
    x : array
        The logits, as floats. NaNs come last, and neither they nor -inf have any probability.
    k : int or array, optional
        How many logits to keep at most. 0 and -1 mean no limit, as in samplers. An array, on the
        device of `x`, gives each row its own `k`.
    p : float or array, optional
        The probability to keep, from 0 to 1. An array gives each row its own `p`. On a device,
        where a check would have to wait, it is clamped to that range, and NaN counts as 1.
    axis : int or None
        None takes all of `x` as one row, in C order.
    fill : float
        The value for the logits that are not kept. It must fit in the dtype of `x`.
    out : array, optional
        Receives the result. It may be `x` itself.

    Returns
    -------
    array
        It has the shape and dtype of `x`. A row keeps the same logits on every device, and in
        every batch.

    Examples
    --------
    >>> logits = np.array([[1.0, 3.0, 2.0, 0.0], [5.0, 5.0, 5.0, 5.0]])
    >>> sel.keep_top(logits, k=np.array([3, 4]), p=0.75)
    array([[-inf,   3.,   2., -inf],
           [  5.,   5.,   5., -inf]])
    """
    return Call(*KeepTop.check("keep_top", x, k, p, axis, fill), out)

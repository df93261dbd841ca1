"""What one launch computes for each row of its `x`, and the values that say so."""

from types import SimpleNamespace
from typing import Any, NamedTuple

from .._shapes import Shape
from .view import View


class Placement(NamedTuple):
    """Which axes of `x` make a row, and where a row's results go. All results share it."""

    axes: Shape
    strides: Shape  # from row to row, for each axis of `x`; only a Filter reads those of `axes`
    step: int = 1  # between the results of one row


ONE_ROW = Placement((0,), (0,))


class Ordering(NamedTuple):
    descending: bool = False
    nan_first: bool = False
    nodata: int | None = None  # its bits


ASCENDING = Ordering()


class Query(NamedTuple):
    method: str = "rank"
    ranks: Shape = ()
    quantiles: tuple[float, ...] = ()
    skip_missing: bool = False
    scale: int = 1  # the quantiles run from 0 to this
    alpha: float = 0  # Hyndman and Fan's, for the method "plotting"
    beta: float = 1


class Clipping(NamedTuple):
    sigmas_below: float
    sigmas_above: float
    rounds: int
    around_mean: bool
    by_mad: bool
    tightens: bool  # no round's bounds are wider than the earlier ones


class Window(NamedTuple):
    """Along one axis."""

    size: int
    before: int  # its elements that come before its result's own
    border: str  # one of SciPy's five modes, or "missing"


ONE_ELEMENT = Window(1, 0, "nearest")


class Request(SimpleNamespace):
    """An operation's name, and its fields. Those that are views are its operands.

    Each is declared and described once, in src_cpp/algorithms/<family>/requests.hpp. A field that
    is left out keeps its default there, and the planner refuses one that is not declared.
    """

    operation: str
    x: View

    def __init__(self, operation: str, x: View, **fields: Any) -> None:
        super().__init__(operation=operation, x=x, **fields)

    def replaced(self, **fields: Any) -> "Request":
        return Request(**vars(self) | fields)

"""What one launch computes for each row of its `x`. src_cpp/core/requests.hpp describes each."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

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


@dataclass
class Request:
    """Its fields that are views are its operands."""

    operation: ClassVar[str]
    beside: ClassVar[tuple[str, ...]] = ()  # the operands that have the shape of `x`
    x: View


@dataclass
class Sort(Request):
    operation = "sort"
    values: View | None = None
    indices: View | None = None
    ordering: Ordering = ASCENDING


@dataclass
class TopK(Request):
    operation = "top_k"
    values: View
    indices: View
    k: int
    by_index: bool
    ordering: Ordering


class OrderTop(TopK):
    operation = "order_top"


@dataclass
class Select(Request):
    operation = "select"
    values: View
    indices: View | None
    query: Query
    ordering: Ordering = ASCENDING


class SelectSorted(Select):
    operation = "select_sorted"


@dataclass
class Roll(Select):
    operation = "roll"
    window: Window = ONE_ELEMENT
    min_count: int = 1
    constant: int = 0


@dataclass
class Filter(Request):
    operation = "filter"
    values: View
    windows: tuple[Window, ...]
    ordering: Ordering
    constant: int


@dataclass
class Quantiles(Select):
    operation = "quantiles"
    beside = ("where", "weights")
    where: View | None = None
    where_is_mask: bool = False
    weights: View | None = None
    order: View | None = None
    starts: View | None = None
    group_step: int = 0
    empty: View | None = None
    empty_index: int = 0
    refuses_bad_weights: bool = False


@dataclass
class Spread(Request):
    operation = "spread"
    beside = ("where",)
    where: View | None
    where_is_mask: bool
    ordering: Ordering
    spread: View
    scale: float
    clipping: Clipping | None = None
    mean: View | None = None
    median: View | None = None
    count: View | None = None
    lower: View | None = None
    upper: View | None = None


@dataclass
class Regroup(Request):
    operation = "regroup"
    beside = ("elements", "where")
    moved: View
    starts: View
    elements: View | None = None
    where: View | None = None
    where_is_mask: bool = False


@dataclass
class KeepTop(Request):
    operation = "keep_top"
    beside = ("counts", "shares")
    values: View
    counts: View | None
    shares: View | None
    count: int | None
    share: float | None
    fill: int


@dataclass
class Truncate(Request):
    operation = "truncate"
    beside = ("lengths",)
    lengths: View
    indices: View | None
    values: View
    fill: int


@dataclass
class Rank(Request):
    operation = "rank"
    order: View | None
    ranks: View
    ties: str
    spreads_nan: bool


@dataclass
class PackKeys(Request):
    operation = "pack_keys"
    beside = ("next",)
    packed: View
    ordering: Ordering
    shift: int
    next: View | None = None
    next_ordering: Ordering = ASCENDING


@dataclass
class Extreme(Request):
    operation = "extreme"
    values: View | None
    indices: View
    ordering: Ordering


@dataclass
class Distribute(Request):
    operation = "distribute"
    values: View | None
    indices: View | None
    pivots: View
    pivot_count: int


@dataclass
class Search(Request):
    operation = "search"
    needles: View
    answers: View
    side: str  # left, right, contains or lacks
    has_greatest: View | None = None


@dataclass
class ConvertMembers(Request):
    operation = "convert_members"
    members: View
    has_greatest: View


@dataclass
class SearchRows(Request):
    operation = "search_rows"
    needles: View
    places: View
    sorter: View | None
    side: str  # left or right


@dataclass
class Take(Request):
    operation = "take"
    indices: View
    values: View
    length: int  # of a row of indices


@dataclass
class Copy(Request):
    operation = "copy"
    values: View


@dataclass
class Fill(Request):
    operation = "fill"
    bits: int


@dataclass
class Write(Request):
    operation = "write"
    data: bytes


@dataclass
class ComplexKeys(Request):
    operation = "complex_keys"
    major: View
    minor: View | None
    ordering: Ordering
    lumps_nans: bool


@dataclass
class CountRuns(Request):
    operation = "count_runs"
    offsets: View
    total: View
    joins_nans: bool


@dataclass
class WriteRuns(Request):
    operation = "write_runs"
    offsets: View
    order: View | None
    values: View
    indices: View | None
    inverse: View | None
    counts: View | None
    joins_nans: bool


@dataclass
class Census(Request):
    operation = "census"
    least: View | None
    values: View
    counts: View
    total: View

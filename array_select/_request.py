"""What the planner is told."""

from typing import NamedTuple

from ._devices.base import DeviceFacts
from ._view import Shape

__all__ = ["DeviceFacts", "Request"]


class Request(NamedTuple):
    """The fields are those of Request in src_cpp/core/plan.hpp."""

    operation: str
    type: int
    shape: Shape
    strides: Shape
    axes: Shape
    out_strides: Shape
    out_step: int
    values: bool
    indices: bool
    wide_indices: bool
    count: int = 1  # type: ignore[assignment]  # hides tuple.count
    descending: bool = False
    nan_first: bool = False
    nodata: int | None = None
    by_index: bool = False
    method: str = "rank"
    skip_missing: bool = False
    float64: bool = False
    ranks: Shape = ()
    quantiles: tuple[float, ...] = ()
    shifts: tuple[float, ...] = ()
    needle_type: int = 0
    side: str = "left"
    constant: int = 0

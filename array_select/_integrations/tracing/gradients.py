"""The gradient rules, for calls in canonical form.

Each runs the call without a gradient to learn which elements are selected, and then takes those
from `x` with the library's own functions. So reverse and forward mode, and higher derivatives, all
come from that library.
"""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from ..._dtypes import INT64
from ..._engine.operation import Operation
from ..._ops.extreme import Extreme
from ..._ops.groups import GroupTopK
from ..._ops.keep_top import KeepTop
from ..._ops.kthvalue import KthValue
from ..._ops.ragged import RaggedSort, RaggedStatistic, RaggedTopK
from ..._ops.sort import Sort
from ..._ops.statistic import PLOTTING, Statistic
from ..._ops.take import TakeAlongAxis
from ..._ops.top_k import TopK
from ..._results import Array
from .canonical import Inputs

Results = Sequence[Array]


class Autodiff(ABC):
    """What the rules need of a library."""

    xp: ModuleType

    @abstractmethod
    def run(self, operation: Any, inputs: Inputs) -> Results:
        """The results of a call, without a gradient."""

    @abstractmethod
    def sources(self, statistic: Statistic, inputs: Inputs) -> Results:
        """What `quantile_ends` and `quantile_weights` give, without a gradient."""

    @abstractmethod
    def as_indices(self, integers: Array) -> Array:
        """In the widest signed dtype that the library has."""

    @abstractmethod
    def gather(self, x: Array, axis: int, indices: Array) -> Array: ...

    @abstractmethod
    def with_values(self, exact: Array, differentiable: Array) -> Array:
        """The bits of the one, and the gradient of the other.

        The library's own arithmetic would round differently, and even a gather may change a NaN.
        """


def _picked(library: Autodiff, x: Array, axes: Sequence[int], indices: Array) -> Array:
    """`indices` are flat over the axes. They have one dimension more than `x`, at their start.

    If those are all the axes, the indices may have any shape.
    """
    xp, kept = library.xp, [size for axis, size in enumerate(x.shape) if axis not in axes]
    rows = xp.moveaxis(x, tuple(axes), tuple(range(len(kept), x.ndim)))
    rows = rows.reshape(*kept, math.prod([x.shape[axis] for axis in axes]))
    if rows.shape[-1] == 0:
        rows = rows.sum(-1)[..., None]
    count = indices.shape[0] if kept else math.prod(indices.shape)
    along_last = xp.moveaxis(indices.reshape(count, *kept), 0, -1)
    return xp.moveaxis(library.gather(rows, -1, along_last), -1, 0).reshape(indices.shape)


def _sort(library: Autodiff, sort: Sort, inputs: Inputs) -> Results:
    assert sort.axis is not None
    both = dataclasses.replace(sort, index_dtype=INT64, with_values=True)
    values, order = library.run(both, inputs)
    values = library.with_values(values, library.gather(inputs[0], sort.axis, order))
    return [values, order] if sort.with_values else [values]


def _selection(library: Autodiff, operation: Any, inputs: Inputs) -> Results:
    """Of top_k and kthvalue. Past a row's length, an index is -1."""
    values, indices = library.run(operation, inputs)
    if len(inputs) == 1:
        found = library.gather(inputs[0], operation.axis, indices)
    else:
        found = library.gather(inputs[0], operation.axis, library.xp.clip(indices, min=0))
        found = library.xp.where(indices < 0, 0, found)
    return library.with_values(values, found), indices


def _ragged_top_k(library: Autodiff, top: RaggedTopK, inputs: Inputs) -> Results:
    xp, (values, indices) = library.xp, library.run(top, inputs)
    found = _picked(library, inputs[0], (0,), xp.clip(indices, min=0))
    return library.with_values(values, xp.where(indices < 0, 0, found)), indices


def _extreme(library: Autodiff, extreme: Any, inputs: Inputs) -> Results:
    values, indices = library.run(extreme, inputs)
    found = _picked(library, inputs[0], extreme.axis, indices[None]).sum(0)
    return library.with_values(values, found), indices


def _take(library: Autodiff, take: Any, inputs: Inputs) -> Results:
    xp, (x, indices), axis = library.xp, inputs, take.axis
    (values,), length = library.run(take, inputs), x.shape[axis]
    places = xp.broadcast_to(library.as_indices(indices), values.shape)
    places = xp.clip(xp.where(places < 0, places + length, places), 0, length - 1)
    rows = xp.broadcast_to(x, (*values.shape[:axis], length, *values.shape[axis + 1 :]))
    return [library.with_values(values, library.gather(rows, axis, places))]


def _keep_top(library: Autodiff, keep: KeepTop, inputs: Inputs) -> Results:
    """An element may equal `fill`, so a second call marks those that go."""
    (marked,) = library.run(dataclasses.replace(keep, fill=math.nan), inputs)
    return [library.xp.where(library.xp.isnan(marked), *library.run(keep, inputs), inputs[0])]


def _quantiles(library: Autodiff, statistic: Any, inputs: Inputs) -> Results:
    xp, x = library.xp, inputs[0]
    values, *indices = library.run(statistic, inputs)
    if indices:
        found = _picked(library, x, statistic.axis, indices[0]) * _is_valid(xp, statistic, values)
    else:
        lower, upper, lower_weight, upper_weight = library.sources(statistic, inputs)
        ends = _picked(library, x, statistic.axis, xp.concatenate([lower, upper]))
        found = ends[: lower.shape[0]] * lower_weight + ends[lower.shape[0] :] * upper_weight
    return library.with_values(values, found), *indices


# By an operation's exact type, and only if it `returns_values`. Each gives the call's results.
RULES: dict[type[Operation], Callable[[Autodiff, Any, Inputs], Results]] = {
    Sort: _sort,
    TopK: _selection,
    KthValue: _selection,
    Extreme: _extreme,
    TakeAlongAxis: _take,
    KeepTop: _keep_top,
    Statistic: _quantiles,
    RaggedSort: _sort,
    RaggedTopK: _ragged_top_k,
    GroupTopK: _ragged_top_k,
    RaggedStatistic: _quantiles,
}


def quantile_ends(
    run: Callable[[Statistic, Any], Results], statistic: Statistic, inputs: Inputs
) -> Results:
    """The lower of the two elements that each quantile lies between, and the index of each."""
    value, lower = run(statistic.end(upper=False), inputs)
    return value, lower, lower + 0 if statistic.picks else run(statistic.end(upper=True), inputs)[1]


def quantile_weights(xp: ModuleType, statistic: Statistic, inputs: Inputs, lower: Array) -> Results:
    """Those of the two elements, in float64. `lower` is the lower one's value."""
    has_result = xp.ones_like(lower, dtype=xp.float64) * _is_valid(xp, statistic, lower)
    upper_weight = has_result * _fraction(xp, statistic, inputs)
    return has_result - upper_weight, upper_weight


def _is_valid(xp: ModuleType, statistic: Statistic, x: Array) -> Array:
    valid = ~xp.isnan(x)
    return valid if statistic.nodata is None else valid & (x != xp.full_like(x, statistic.nodata))


def _count_valid(xp: ModuleType, statistic: Statistic, inputs: Inputs) -> Array:
    """For each slice or ragged row, in float64."""
    beside = statistic.named(inputs)
    valid = _is_valid(xp, statistic, inputs[0]) & beside.get("where", True)
    if "offsets" not in beside:
        return valid.sum(statistic.axis, keepdims=True, dtype=xp.float64)
    up_to = valid.cumsum(0, dtype=xp.float64)
    before = xp.concatenate([up_to[:0].sum()[None], up_to])
    offsets = xp.clip(xp.asarray(beside["offsets"], dtype=xp.int64), 0, valid.shape[0])
    return xp.diff(before[offsets])


def _fraction(xp: ModuleType, statistic: Statistic, inputs: Inputs) -> Any:
    """Of the way from the lower element to the upper, as in src_cpp/core/query.hpp.

    It is written again here because each slice's count is an array, which may be on a device or
    only traced. So the arithmetic has to be the library's own.
    """
    if statistic.picks:
        return 0.0
    quantiles = [q / statistic.scale for q in statistic.q]
    if statistic.method not in PLOTTING and (
        statistic.method != "linear" or set(quantiles) <= {0.5}
    ):
        return 0.5  # or else both are one element
    count = _count_valid(xp, statistic, inputs)
    if statistic.method == "linear":
        return xp.stack([(count - 1) * q for q in quantiles]) % 1
    alpha, beta = PLOTTING[statistic.method]
    indices = [count * q + abs(alpha + q * (1 - alpha - beta)) - 1 for q in quantiles]
    return xp.clip(xp.stack(indices), min=0) % 1

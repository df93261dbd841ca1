"""Each operator's schema, and the operation that it stands for.

An exported program names these, so a schema may gain arguments with defaults but not change.
"""

import dataclasses
from typing import Any

import torch

from ..._dtypes import INT64, lookup
from ..._ops import arguments
from ..._ops.extreme import Extreme
from ..._ops.keep_top import KeepTop
from ..._ops.kthvalue import KthValue
from ..._ops.sort import Sort
from ..._ops.statistic import Statistic
from ..._ops.take import TakeAlongAxis
from ..._ops.top_k import TopK
from .dispatch import Tensor
from .rules import PAIR, SOURCES, Described, Operator, QuantileSources


def _sort(x: Tensor, axis: int, descending: bool, nan_first: bool) -> Described:
    return Sort("sort", axis, descending, nan_first), (x,)


def _sort_with_indices(x: Tensor, axis: int, descending: bool, nan_first: bool) -> Described:
    return Sort("sort", axis, descending, nan_first, INT64, with_values=True), (x,)


def _argsort(x: Tensor, axis: int, descending: bool, nan_first: bool, dtype: Any) -> Described:
    return Sort("argsort", axis, descending, nan_first, lookup(dtype)), (x,)


def _top_k(
    x: Tensor,
    axis: int,
    k: int,
    lengths: Tensor | None,
    largest: bool,
    by_index: bool,
    nan_first: bool,
    dtype: Any,
) -> Described:
    dtype = arguments.index_dtype("top_k", dtype)
    operation = TopK("top_k", k, axis, largest, by_index, nan_first, dtype)
    return operation, operation.with_arrays(x, lengths)


def _kthvalue(x: Tensor, axis: int, k: int, dtype: Any) -> Described:
    return KthValue.check("kthvalue", k, axis, True, dtype), (x,)


def _extreme(x: Tensor, axes: list[int], largest: bool, dtype: Any) -> Described:
    function = "max_with_index" if largest else "min_with_index"
    return Extreme.check(function, axes, True, dtype, largest=largest, with_values=True), (x,)


def _arg_extreme(
    x: Tensor,
    axes: list[int],
    where: Tensor | None,
    largest: bool,
    skip_nans: bool,
    nodata: float | None,
    default: int | None,
    dtype: Any,
) -> Described:
    operation = Extreme.check(
        ("nan" if skip_nans else "") + ("argmax" if largest else "argmin"),
        axes,
        True,
        dtype,
        largest=largest,
        skip_nans=skip_nans,
        nodata=nodata,
        default=default,
    )
    return operation, operation.with_arrays(x, where)


def _take_along_axis(x: Tensor, axis: int, indices: Tensor) -> Described:
    return TakeAlongAxis.check("take_along_axis", axis), (x, indices)


def _keep_top(
    x: Tensor,
    axis: int,
    k: int | None,
    k_tensor: Tensor | None,
    p: float | None,
    p_tensor: Tensor | None,
    fill: float,
) -> Described:
    k, p = (k if k_tensor is None else k_tensor), (p if p_tensor is None else p_tensor)
    return KeepTop.check("keep_top", x, k, p, axis, fill)


def _quantile(
    x: Tensor,
    axes: list[int],
    q: list[float],
    q_tensor: Tensor | None,
    scale: int,
    method: str,
    where: Tensor | None,
    weights: Tensor | None,
    skip_nans: bool,
    nodata: float | None,
    dtype: Any,
) -> tuple[Statistic, tuple[Tensor, ...]]:
    """`q_tensor` takes the place of `q`, which then says only how many there are."""
    is_readable = type(q_tensor) is torch.Tensor
    operation = Statistic.check_quantile(
        ("nan" if skip_nans else "") + ("percentile" if scale == 100 else "quantile"),
        q_tensor if is_readable else q,
        axes,
        True,
        method,
        scale=scale,
        skip_nans=skip_nans,
        nodata=nodata,
        dtype=dtype,
    )
    return operation, operation.with_arrays(x, where, weights)


def _quantile_with_index(*args: Any) -> tuple[Statistic, tuple[Tensor, ...]]:
    operation, inputs = _quantile(*args)
    return dataclasses.replace(operation, return_indices=True), inputs


_QUANTILE = (
    "(Tensor x, int[] axes, float[] q, Tensor? q_tensor, int scale, str method, Tensor? where, "
    "Tensor? weights, bool skip_nans, Scalar? nodata, ScalarType? dtype) -> "
)

Operator(
    "sort",
    "(Tensor x, int axis, bool descending, bool nan_first) -> Tensor",
    _sort,
)
Operator(
    "sort_with_indices",
    f"(Tensor x, int axis, bool descending, bool nan_first) -> {PAIR}",
    _sort_with_indices,
)
Operator(
    "argsort",
    "(Tensor x, int axis, bool descending, bool nan_first, ScalarType index_dtype) -> Tensor",
    _argsort,
    has_gradient=False,
)
Operator(
    "top_k",
    "(Tensor x, int axis, SymInt k, Tensor? lengths, bool largest, bool by_index, bool nan_first, "
    f"ScalarType index_dtype) -> {PAIR}",
    _top_k,
)
Operator(
    "kthvalue",
    f"(Tensor x, int axis, SymInt k, ScalarType index_dtype) -> {PAIR}",
    _kthvalue,
)
Operator(
    "extreme",
    f"(Tensor x, int[] axes, bool largest, ScalarType index_dtype) -> {PAIR}",
    _extreme,
)
Operator(
    "arg_extreme",
    "(Tensor x, int[] axes, Tensor? where, bool largest, bool skip_nans, Scalar? nodata, "
    "int? default, ScalarType index_dtype) -> Tensor",
    _arg_extreme,
    has_gradient=False,
    may_wait=True,
)
Operator(
    "take_along_axis",
    "(Tensor x, int axis, Tensor indices) -> Tensor",
    _take_along_axis,
)
Operator(
    "keep_top",
    "(Tensor x, int axis, SymInt? k, Tensor? k_tensor, float? p, Tensor? p_tensor, float fill) "
    "-> Tensor",
    _keep_top,
)
Operator("quantile", _QUANTILE + "Tensor", _quantile, may_wait=True, leading=1)


Operator(
    "quantile_with_index",
    _QUANTILE + PAIR,
    _quantile_with_index,
    may_wait=True,
    leading=1,
)
QuantileSources(
    "quantile_sources",
    _QUANTILE + SOURCES,
    _quantile,
    may_wait=True,
    leading=1,
    has_gradient=False,
)

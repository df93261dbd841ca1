"""The operators for ragged rows and groups. As in operators.py, a schema must not change."""

import functools
from typing import Any

import torch

from ..._dtypes import INT64, lookup
from ..._ops import arguments
from ..._ops.groups import GroupTopK
from ..._ops.ragged import RaggedSort, RaggedStatistic, RaggedTopK
from .dispatch import Tensor
from .rules import PAIR, SOURCES, Described, Operator, QuantileSources


def _sort(
    x: Tensor, offsets: Tensor, descending: bool, nan_first: bool, with_indices: bool = False
) -> Described:
    dtype = INT64 if with_indices else None
    return RaggedSort("ragged.sort", 0, descending, nan_first, dtype, with_indices), (x, offsets)


def _argsort(
    x: Tensor, offsets: Tensor, descending: bool, nan_first: bool, dtype: Any
) -> Described:
    return RaggedSort("ragged.argsort", 0, descending, nan_first, lookup(dtype)), (x, offsets)


def _top_k(
    x: Tensor, offsets: Tensor, k: int, largest: bool, by_index: bool, nan_first: bool, dtype: Any
) -> Described:
    dtype = arguments.index_dtype("ragged.top_k", dtype)
    return RaggedTopK("ragged.top_k", k, 0, largest, by_index, nan_first, dtype), (x, offsets)


def _group_top_k(
    x: Tensor, labels: Tensor, k: int, groups: int, largest: bool, dtype: Any
) -> Described:
    dtype = arguments.index_dtype("group_top_k", dtype)
    return GroupTopK("group_top_k", k, 0, largest, index_dtype=dtype, groups=groups), (x, labels)


def _quantile(
    x: Tensor,
    offsets: Tensor,
    q: list[float],
    q_tensor: Tensor | None,
    method: str,
    nodata: float | None,
) -> Described:
    """`q_tensor` takes the place of `q`, which then says only how many there are."""
    quantiles = q_tensor if type(q_tensor) is torch.Tensor else q
    operation = RaggedStatistic.check_quantile(
        "ragged.quantile", quantiles, (0,), False, method, scale=1, skip_nans=True, nodata=nodata
    )
    return operation, operation.with_offsets(x, offsets)


_SORT = "(Tensor x, Tensor offsets, bool descending, bool nan_first"
_QUANTILE = (
    "(Tensor x, Tensor offsets, float[] q, Tensor? q_tensor, str method, Scalar? nodata) -> "
)

Operator("ragged_sort", f"{_SORT}) -> Tensor", _sort)
Operator(
    "ragged_sort_with_indices", f"{_SORT}) -> {PAIR}", functools.partial(_sort, with_indices=True)
)
Operator(
    "ragged_argsort", f"{_SORT}, ScalarType index_dtype) -> Tensor", _argsort, has_gradient=False
)
Operator(
    "ragged_top_k",
    "(Tensor x, Tensor offsets, SymInt k, bool largest, bool by_index, bool nan_first, "
    f"ScalarType index_dtype) -> {PAIR}",
    _top_k,
)
Operator(
    "group_top_k",
    "(Tensor x, Tensor labels, SymInt k, int groups, bool largest, ScalarType index_dtype) -> "
    + PAIR,
    _group_top_k,
)
Operator("ragged_quantile", _QUANTILE + "Tensor", _quantile, may_wait=True)
QuantileSources(
    "ragged_quantile_sources", _QUANTILE + SOURCES, _quantile, may_wait=True, has_gradient=False
)

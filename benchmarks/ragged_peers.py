"""The peers of ragged_rows.py. Each function gives their runs by name, already compiled."""

import functools
from collections.abc import Callable
from functools import partial
from typing import Any

import cub
import numpy as np
from cases import Run


@functools.cache
def _numba_loops() -> dict[str, Callable[..., Any]]:
    """What users write by hand: a parallel loop over the rows."""
    from numba import njit, prange

    def sort(x: Any, offsets: Any) -> Any:
        result = x.copy()
        for row in prange(offsets.size - 1):
            result[offsets[row] : offsets[row + 1]].sort()
        return result

    def argsort(x: Any, offsets: Any) -> Any:
        result = np.empty(x.size, np.int64)
        for row in prange(offsets.size - 1):
            begin, end = offsets[row], offsets[row + 1]
            result[begin:end] = begin + np.argsort(x[begin:end], kind="mergesort")
        return result

    def top_5(x: Any, offsets: Any) -> Any:
        values = np.zeros((offsets.size - 1, 5), x.dtype)
        indices = np.full((offsets.size - 1, 5), -1)
        for row in prange(offsets.size - 1):
            for i in range(offsets[row], offsets[row + 1]):
                place = min(i - offsets[row], 5)
                while place > 0 and values[row, place - 1] < x[i]:
                    if place < 5:
                        values[row, place] = values[row, place - 1]
                        indices[row, place] = indices[row, place - 1]
                    place -= 1
                if place < 5:
                    values[row, place], indices[row, place] = x[i], i
        return values, indices

    def median(x: Any, offsets: Any) -> Any:
        result = np.full(offsets.size - 1, np.nan, x.dtype)
        for row in prange(offsets.size - 1):
            if offsets[row] < offsets[row + 1]:
                result[row] = np.median(x[offsets[row] : offsets[row + 1]])
        return result

    loops = {"sort": sort, "argsort": argsort, "top_k 5": top_5, "median": median}
    return {name: njit(parallel=True)(loop) for name, loop in loops.items()}


def on_cpu(function: str, x: Any, offsets: Any) -> dict[str, Run]:
    import polars as pl
    import pyarrow as pa

    runs: dict[str, Run] = {"numba": partial(_numba_loops()[function], x, offsets)}
    runs["numba"]()
    if function in ("sort", "median"):
        runs["polars"] = getattr(
            pl.Series(pa.LargeListArray.from_arrays(offsets, x)).list, function
        )
    return runs


def on_gpu(function: str, x: Any, offsets: Any) -> dict[str, Run]:
    """CUB has no ragged top-k or median, so its sort stands in, without the step that reads it."""
    with_indices = function in ("argsort", "top_k 5")
    entry = "argsort_rows_float32" if with_indices else "sort_rows_float32"
    suffix = "" if function.endswith("sort") else "'s sort"
    return {
        name + suffix: cub.prepare_ragged(getattr(library, entry), x, offsets, with_indices)
        for name, library in cub.libraries().items()
    }


def _two_sorts(x: Any, labels: Any, groups: int, descending: bool) -> tuple[Any, Any, Any]:
    """The indices in the order of label and value, and each group's start and count."""
    import torch

    by_value = torch.argsort(x, descending=descending, stable=True)
    order = by_value[torch.argsort(labels[by_value], stable=True)]
    counts = torch.bincount(labels, minlength=groups)
    return order, counts.cumsum(0) - counts, counts


def _torch_median(x: Any, labels: Any, groups: int) -> Any:
    order, starts, counts = _two_sorts(x, labels, groups, False)
    low, high = (x[order[(starts + (counts - n) // 2).clamp(0, len(x) - 1)]] for n in (1, 0))
    return (low + high) / 2


def _torch_top_5(x: Any, labels: Any, groups: int) -> Any:
    order, starts, counts = _two_sorts(x, labels, groups, True)
    ranks = starts.new_tensor(range(5))
    indices = order[(starts[:, None] + ranks).clamp(0, len(x) - 1)]
    return x[indices], indices.where(ranks < counts[:, None], -1)


def of_groups(function: str, x: Any, labels: Any, groups: int) -> dict[str, Run]:
    """No peer has a weighted median of groups."""
    if function.startswith("weighted"):
        return {}
    is_median = function == "group_median"
    if not isinstance(x, np.ndarray):
        call = _torch_median if is_median else _torch_top_5
        return {"torch two sorts": partial(call, x, labels, groups)}
    import polars as pl

    table, column = pl.DataFrame({"x": x, "label": labels}), pl.col("x")
    return {
        "polars": lambda: table.group_by("label").agg(
            column.median() if is_median else column.top_k(5)
        )
    }


def of_distinct_rows(x: Any) -> dict[str, Run]:
    if not isinstance(x, np.ndarray):
        return {"torch": partial(x.unique, dim=0)}
    import polars as pl

    table = pl.DataFrame(x)
    return {
        "polars": lambda: table.unique().sort(table.columns),
        "NumPy": partial(np.unique, x, axis=0),
    }

"""As peers.py, for masks, weights, groups, ranks and the robust statistics."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import beside
import numpy as np
from cases import Case, Run
from patterns import RANGES

Ways = dict[str, Run]


def _weighted_by_sorting(xp: Any, x: Any, weights: Any, axis: int) -> Any:
    take = xp.take_along_dim if xp.__name__ == "torch" else xp.take_along_axis
    order = xp.argsort(x, axis)
    up_to = xp.cumsum(take(weights, order, axis), axis, dtype=xp.float64)
    place = (2 * up_to < xp.amax(up_to, axis, keepdims=True)).sum(axis, keepdims=True)
    return take(x, take(order, place, axis), axis)


def _numpy(case: Case, x: Any) -> Ways:
    if case.function == "lexsort":
        return {"": partial(np.lexsort, (x, case.second(x)))}
    if case.function == "mode":
        classes = range(RANGES[case.pattern])
        return {"counting": lambda: np.argmax([(x == c).sum(case.axis, "u1") for c in classes], 0)}
    if case.beside == "weights":
        weights = case.second(x)
        return {
            "": partial(np.quantile, x, 0.5, case.axis, weights=weights, method="inverted_cdf"),
            "sort": partial(_weighted_by_sorting, np, x, weights, case.axis),
        }
    if case.beside == "mask":
        return {"ma": partial(np.ma.median, np.ma.array(x, mask=case.second(x)), case.axis)}
    return {}


def _bottleneck(case: Case, x: Any) -> Ways:
    import bottleneck

    if case.function == "rankdata":
        return {"": partial(bottleneck.rankdata, x, case.axis)}
    if case.function == "median_abs_deviation":
        median = partial(bottleneck.median, axis=case.axis)
        return {"twice": lambda: median(abs(x - median(x)))}
    if case.beside in ("where", "mask"):
        kept, nan = case.second(x) == (case.beside == "where"), np.float32("nan")
        return {"": lambda: bottleneck.nanmedian(np.where(kept, x, nan), case.axis)}
    return {}


def _scipy(case: Case, x: Any) -> Ways:
    function = getattr(importlib.import_module("scipy.stats"), case.function, None)
    return {"": partial(function, x, axis=case.axis)} if function else {}


def _astropy(case: Case, x: Any) -> Ways:
    if case.function != "sigma_clipped_stats":
        return {}
    stats = importlib.import_module("astropy.stats")
    return {"": partial(stats.sigma_clipped_stats, x, axis=case.axis)}


def _polars(case: Case, x: Any) -> Ways:
    import polars

    if case.function == "rankdata" and x.ndim == 1:
        return {"": polars.Series(x).rank}
    if case.beside == "nulls":
        return {"": beside.with_nulls(x, case.second(x)).median}
    if case.function not in ("group_median", "lexsort"):
        return {}
    frame = polars.DataFrame({"x": x, "by": case.second(x)})
    if case.function == "lexsort":
        return {"": partial(frame.select, polars.arg_sort_by("by", "x"))}
    return {"": lambda: frame.group_by("by").agg(polars.col("x").median())}


def _pandas(case: Case, x: Any) -> Ways:
    import pandas

    if case.beside == "nulls":
        return {"": pandas.Series(pandas.arrays.FloatingArray(x, case.second(x))).median}
    if case.function != "group_median":
        return {}
    series, labels = pandas.Series(x), case.second(x)
    return {"": lambda: series.groupby(labels).median()}


def _clipped(x: Any, axis: int) -> Any:
    """Three rounds, of the five that we allow."""
    for _ in range(3):
        centre = x.nanmedian(axis, keepdim=True).values
        std = (x - x.nanmean(axis, keepdim=True)).square().nanmean(axis, keepdim=True).sqrt()
        x = x.masked_fill((x - centre).abs() > 3 * std, np.nan)
    return x.nanmean(axis)


def _torch(case: Case, x: Any) -> Ways:
    """Its medians are the lower ones. On a CPU these ways take several times the fastest's time."""
    import torch

    axis = case.axis
    second: Any = case.second(x) if case.beside and x.is_cuda else None

    def by_two_sorts() -> Any:
        order = x.argsort(stable=True)
        return order[second[order].argsort(stable=True)]

    def ordinal_ranks() -> Any:
        places = torch.arange(1, len(x) + 1, dtype=torch.float64, device=x.device)
        return torch.empty_like(places).scatter_(0, x.argsort(), places)

    ways: dict[str, Ways] = {
        "median": {"sort": partial(_weighted_by_sorting, torch, x, second, axis)},
        "nanmedian": {"": lambda: torch.where(second, x, np.nan).nanmedian(axis)},
        "median_abs_deviation": {
            "twice": lambda: (x - x.median(axis, True).values).abs().median(axis)
        },
        "sigma_clipped_stats": {"three rounds": partial(_clipped, x, axis)},
        "group_median": {"two sorts": by_two_sorts},
        "lexsort": {"two sorts": by_two_sorts},
        "mode": {"": partial(x.mode, axis)},
        "rankdata": {"ordinal": ordinal_ranks},
    }
    return ways[case.function] if x.is_cuda else {}


def _cupy(case: Case, x: Any) -> Ways:
    cupy = importlib.import_module("cupy")
    if case.function == "lexsort":
        return {"": partial(cupy.lexsort, cupy.stack([x, case.second(x)]))}
    if case.function == "group_median":
        ndimage = importlib.import_module("cupyx.scipy.ndimage")
        return {"ndimage": partial(ndimage.median, x, case.second(x), cupy.arange(case.groups))}
    if case.beside == "weights" and x.ndim == 1:
        return {"sort": partial(_weighted_by_sorting, cupy, x, case.second(x), 0)}
    return {}


# For each peer: the family of arrays that it takes, and its ways.
STACK_PEERS: dict[str, tuple[str, Callable[[Case, Any], Ways]]] = {
    "NumPy": ("numpy", _numpy),
    "bottleneck": ("numpy", _bottleneck),
    "SciPy": ("numpy", _scipy),
    "astropy": ("numpy", _astropy),
    "polars": ("numpy", _polars),
    "pandas": ("numpy", _pandas),
    "torch": ("torch", _torch),
    "CuPy": ("cupy", _cupy),
}

"""How other libraries do a case's job: each in the strongest way that its users would pick.

Each function here takes the case and its input, and returns calls by the name of their way.
What it does before returning, such as converting the input or compiling, is not timed.
"""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import cub
import libraries
import numpy as np
from cases import Case, Run

Ways = dict[str, Run]


def _namesake(xp: Any, case: Case, x: Any) -> Ways:
    """A library that follows NumPy. Its default sort need not be stable."""
    name, axis = case.function, case.axis
    if name in ("kthvalue", "top_k"):
        place = case.k - 1 if name == "kthvalue" else case.length - case.k
        function = getattr(xp, "argpartition", None)
        return {"argpartition": partial(function, x, place, axis=axis)} if function else {}
    if case.return_indices or not hasattr(xp, name) or (name == "searchsorted" and x.ndim > 1):
        return {}
    return {"": partial(getattr(xp, name), x, *case.arguments(x), **case.ours(x).keywords)}


def _quantiles_by_sorting(case: Case, x: Any) -> Any:
    rows = np.sort(np.moveaxis(x, case.axis, -1), kind="stable" if x.itemsize == 1 else None)
    last = np.full((1,) * x.ndim, case.length - 1)
    if case.function.startswith("nan"):
        last = np.maximum(last - np.count_nonzero(rows != rows, axis=-1, keepdims=True), 0)
    place = last * np.array(case.q)
    low, high = (np.take_along_axis(rows, f(place).astype(int), -1) for f in (np.floor, np.ceil))
    return low + (high - low) * (place % 1)


def _counted(x: Any) -> Any:
    counts = np.bincount(x.view(f"u{x.itemsize}"))
    present = np.flatnonzero(counts)
    return present.astype(x.dtype), counts[present]


def _numpy(case: Case, x: Any) -> Ways:
    name = case.function
    # Its nanquantile loops over the rows in Python.
    ways = {} if name == "nanquantile" else _namesake(np, case, x)
    if name in ("sort", "argsort") and (x.itemsize <= 2 or case.pattern in ("sorted", "reversed")):
        ways["stable"] = partial(getattr(np, name), x, case.axis, kind="stable")
    if "quantile" in name or "median" in name:
        ways["sort"] = partial(_quantiles_by_sorting, case, x)
    if name == "unique_counts" and x.itemsize <= 2:
        ways["bincount"] = partial(_counted, x)
    return ways


def _bottleneck(case: Case, x: Any) -> Ways:
    return _namesake(importlib.import_module("bottleneck"), case, x)


def _numbagg(case: Case, x: Any) -> Ways:
    if case.function not in ("nanmedian", "nanquantile"):
        return {}
    import numbagg

    numbagg.nanquantile(x[(slice(2),) * x.ndim].copy(), case.q, axis=case.axis)  # compiles it
    return {"": partial(numbagg.nanquantile, x, case.q, axis=case.axis)}


def _polars(case: Case, x: Any) -> Ways:
    if x.ndim > 1:
        return {}
    import polars

    series = polars.Series(x)
    ways: Ways = {
        "sort": series.sort,
        "argsort": series.arg_sort,
        "median": series.median,
        "quantile": partial(series.quantile, case.q, "linear"),
        "top_k": partial(series.top_k, case.k),
        "searchsorted": partial(series.search_sorted, series, "left"),
        "isin": partial(series.is_in, series[: case.k].implode()),
        "unique": series.unique,
        "unique_counts": series.value_counts,
        "take_along_axis": partial(series.gather, series),
    }
    return {"": ways[case.function]} if case.function in ways else {}


def _pandas(case: Case, x: Any) -> Ways:
    import pandas

    if case.function == "unique_inverse":
        return {"factorize": partial(pandas.factorize, x, sort=True)}
    if case.function == "unique_counts":
        return {"": partial(pandas.Series(x).value_counts, sort=False)}
    return {"": partial(pandas.Series(x).isin, x[: case.k])} if case.function == "isin" else {}


def _torch(case: Case, x: Any) -> Ways:
    """Its medians are the lower ones, which is less work."""
    import torch

    name, axis = case.function.removeprefix("nan"), case.axis
    function: Any = getattr(torch, case.function, None)
    sort = {"sort": partial(torch.sort, x, dim=axis)} if x.is_cuda else {}
    if name == "quantile":  # its own is a sort too, and refuses more than 2^24 elements
        return {**sort}
    sorts = name in ("sort", "argsort", "isin") or name.startswith("unique")
    if sorts and not x.is_cuda and case.length > 10**6 and x.itemsize > 2:
        return {}  # it takes seconds, and at least twice as long as the fastest
    if name == "kthvalue":
        return {"": partial(function, x, case.k, dim=axis), **sort}
    if name == "top_k":
        return {"": partial(torch.topk, x, case.k, dim=axis, sorted=case.ordered)}
    if name.startswith("unique"):
        more = {"return_counts": "counts" in name, "return_inverse": "inverse" in name}
        return {"": partial(torch.unique, x, **more)}
    if name == "take_along_axis":
        return {"": partial(x.gather, axis, x)}
    if name in ("isin", "searchsorted") or (name in ("median", "argmax") and x.ndim == 1):
        return {"": partial(function, x, *case.arguments(x))}
    return {"": partial(function, x, dim=axis)} if function else {}


def _cupy(case: Case, x: Any) -> Ways:
    """It selects, and handles several rows, by sorts that take many times as long as torch's."""
    if case.function in ("kthvalue", "top_k", "nanmedian"):
        return {}
    if x.ndim > 1 and case.function != "argmax":
        return {}
    return _namesake(importlib.import_module("cupy"), case, x)


def _cub(case: Case, x: Any) -> Ways:
    name, way = case.function, ""
    if name in ("median", "quantile", "partition"):
        name, way = "sort", " sort"
    name = "argsort" if case.return_indices else name  # which sorts the keys too
    if case.axis != -1 or (name == "top_k" and x.ndim > 1 and case.length > cub.TOP_K_ROW_LENGTH):
        return {}
    entry = f"{name}{'_rows' if x.ndim > 1 else ''}_{case.dtype}"
    return {
        version + way: cub.prepare(getattr(library, entry), x, name != "sort", case.k)
        for version, library in cub.libraries().items()
        if hasattr(library, entry)
    }


def _flashinfer(case: Case, x: Any) -> Ways:
    if case.function != "top_k" or case.dtype != "float32" or case.axis != -1:
        return {}
    found = cub.flashinfer().items() if case.length <= cub.FLASHINFER_ROW_LENGTH else ()
    return {name: cub.prepare(peer.top_k_rows_float32, x, True, case.k) for name, peer in found}


def _dpctl(case: Case, x: Any) -> Ways:
    dpt = libraries.dpctl_tensor()
    if case.function == "top_k":
        return {"": partial(dpt.top_k, x, case.k, axis=case.axis)}
    return _namesake(dpt, case, x)


def _dpnp(case: Case, x: Any) -> Ways:
    """Its other functions are dpctl's."""
    return _namesake(importlib.import_module("dpnp"), case, x) if "median" in case.function else {}


# For each peer: the family of arrays that it takes, and its ways.
PEERS: dict[str, tuple[str, Callable[[Case, Any], Ways]]] = {
    "NumPy": ("numpy", _numpy),
    "bottleneck": ("numpy", _bottleneck),
    "numbagg": ("numpy", _numbagg),
    "polars": ("numpy", _polars),
    "pandas": ("numpy", _pandas),
    "torch": ("torch", _torch),
    "CuPy": ("cupy", _cupy),
    "CUB": ("torch", _cub),
    "FlashInfer": ("torch", _flashinfer),
    "dpctl": ("usm", _dpctl),
    "dpnp": ("dpnp", _dpnp),
}

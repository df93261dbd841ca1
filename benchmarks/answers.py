"""Checks a benchmarked answer against a stable sort by NumPy or, on CUDA, by CuPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from cases import SECOND, Case, Q


def _quantiles(xp: Any, ordered: Any, q: list[float]) -> Any:
    valid = (ordered == ordered).sum(-1, keepdims=True)
    results = []
    for p in q:
        place = xp.maximum(valid - 1, 0) * p
        low, high = (
            xp.take_along_axis(ordered, f(place).astype("int64"), -1).astype("float64")
            for f in (xp.floor, xp.ceil)
        )
        with np.errstate(invalid="ignore"):
            between = low + (high - low) * (place % 1)
        results.append(xp.where(xp.isinf(low), low, between)[..., 0])
    return xp.stack(results)


def _own_places(xp: Any, ordered: Any) -> Any:
    """Where each element of sorted rows would be inserted in its own row."""
    places = xp.zeros(ordered.shape, "int64")
    rows = zip(*(a.reshape(-1, a.shape[-1]) for a in (ordered, places)), strict=True)
    for row, found in rows:
        found[:] = xp.searchsorted(row, row)
    return places


def check(case: Case, xp: Any, x: Any, result: list[Any]) -> None:
    """`x` and the results are arrays of `xp`. Only interpolated values may differ, by rounding."""
    rows, name = xp.ascontiguousarray(xp.moveaxis(x, case.axis, -1)), case.function
    if name in ("sort", "argsort", "top_k", "partition"):
        result = [xp.moveaxis(r, case.axis, -1) for r in result]

    if "median" in name or "quantile" in name:
        expected = _quantiles(xp, xp.sort(rows), Q if "quantile" in name else [0.5])
        tolerance = 2e-3 if x.dtype == np.float16 else 1e-6
        right = xp.allclose(
            result[0].astype("float64"), expected, tolerance, tolerance, equal_nan=True
        )
    elif name in ("argsort", "kthvalue", "top_k"):
        keys = rows if name != "top_k" else -rows if rows.dtype.kind == "f" else ~rows
        order = xp.argsort(keys, kind="stable")
        order = (
            order[..., case.k - 1 : case.k] if name == "kthvalue" else order[..., : case.k or None]
        )
        wanted = [order] if name == "argsort" else [xp.take_along_axis(rows, order, -1), order]
        right = all(
            xp.array_equal(a.reshape(b.shape), b, equal_nan=True)
            for a, b in zip(result, wanted, strict=True)
        )
    elif name == "partition":
        sides = [xp.sort(side) for side in xp.split(result[0], [case.k, case.k + 1], -1)]
        right = xp.array_equal(xp.concatenate(sides, -1), xp.sort(rows))
    else:
        references: dict[str, Callable[[], Any]] = {
            "sort": lambda: [xp.sort(rows)],
            "argmax": lambda: [xp.argmax(rows, -1)],
            "searchsorted": lambda: [_own_places(xp, x)],
            "isin": lambda: [xp.isin(x, SECOND[name](x))],
            "take_along_axis": lambda: [x[x]],
            "unique": lambda: [xp.unique(x)],
            "unique_counts": lambda: xp.unique(x, return_counts=True),
        }
        wanted = references[name]()
        right = all(
            xp.array_equal(a, b, equal_nan=True) for a, b in zip(result, wanted, strict=True)
        )
    if not right:
        raise AssertionError(f"wrong answer for {case.title}")

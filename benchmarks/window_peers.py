"""As peers.py, for moving windows."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from cases import Case, Run

Ways = dict[str, Run]
# The elements of all windows that a peer gets, where its time grows with their number.
MOST_ON_CPU, MOST_ON_GPU = 2**26, 2**34
MOST_RESULTS = 2**20  # where it grows more slowly


@dataclass
class Part:
    """A call on a share of the input. Its time is scaled up to the whole."""

    run: Run
    share: float

    def __call__(self) -> Any:
        return self.run()


def _on_a_part(function: Callable[[Any], Any], x: Any, work: float, least: int) -> Ways:
    """On the whole of `x` if the work is at most 1. A part has at least so many lines."""
    if work <= 1:
        return {"": partial(function, x)}
    lines = int(len(x) / work)
    return {"scaled": Part(partial(function, x[:lines]), lines / len(x))} if lines >= least else {}


def _ndimage(module: str, case: Case, x: Any, most: float) -> Ways:
    """Its rolling windows are centred, and reflected at the ends, which is the same work."""
    if case.pattern == "some_nan" or case.function in ("mode_filter", "rolling_quantile"):
        return {}  # it skips no NaN, and has neither function
    sizes = [case.window if a == case.axis % x.ndim else 1 for a in range(x.ndim)]
    footprint = case.footprint if case.is_filter else np.ones(sizes, bool)
    window: dict[str, Any] = {"size": footprint.shape}
    if case.is_disk:
        window = {"footprint": importlib.import_module(type(x).__module__).asarray(footprint)}
    ndimage = importlib.import_module(module)
    function = partial(ndimage.percentile_filter, percentile=case.percentile, **window)
    return _on_a_part(function, x, x.size * footprint.sum() / most, len(footprint))


def _scipy(case: Case, x: Any) -> Ways:
    """It has a fast way for one dimension."""
    return _ndimage("scipy.ndimage", case, x, 2**62 if x.ndim == 1 else MOST_ON_CPU)


def _cupy(case: Case, x: Any) -> Ways:
    """Each item keeps its whole window, so a large one does not compile."""
    cells = case.footprint.sum() if case.is_filter else case.window
    return _ndimage("cupyx.scipy.ndimage", case, x, MOST_ON_GPU) if cells <= 1001 else {}


def _opencv(case: Case, x: Any) -> Ways:
    """It has odd squares, and beyond 5 x 5 it takes only bytes."""
    is_square = case.function == "median_filter" and case.window % 2 == 1 and not case.is_disk
    if not is_square or case.pattern == "some_nan" or (case.window > 5 and case.dtype != "uint8"):
        return {}
    return {"": partial(importlib.import_module("cv2").medianBlur, x, case.window)}


def _scikit_image(case: Case, x: Any) -> Ways:
    """Its rank filters keep a histogram, so they take only narrow integers."""
    if not case.is_disk or case.dtype != "uint8":
        return {}
    rank = importlib.import_module("skimage.filters.rank")
    function = partial(rank.percentile, p0=case.percentile / 100)
    function = partial(
        rank.majority if "mode" in case.function else function, footprint=case.footprint
    )
    return _on_a_part(function, x, x.size / MOST_RESULTS, case.window)


def _diplib(case: Case, x: Any) -> Ways:
    """It has threads, and a tree that shares the work of neighbouring windows."""
    if case.function not in ("median_filter", "percentile_filter") or case.pattern == "some_nan":
        return {}
    if x.ndim != 2 or not (case.is_disk or case.window > 5):
        return {}
    dip = importlib.import_module("diplib")
    kernel = dip.Kernel(dip.Image(case.footprint))
    function = partial(dip.PercentileFilter, percentile=case.percentile, kernel=kernel)
    return _on_a_part(function, x, x.size * case.window / (16 * MOST_RESULTS), 16)


def _bottleneck(case: Case, x: Any) -> Ways:
    if case.function != "rolling_median":
        return {}
    move_median = importlib.import_module("bottleneck").move_median
    return {"": partial(move_median, x, case.window, axis=case.axis)}


def _polars(case: Case, x: Any) -> Ways:
    import polars

    if x.ndim > 1:
        return {}
    series = polars.Series(x)
    if case.function == "rolling_median":
        return {"": partial(series.rolling_median, case.window)}
    return {"": lambda: [series.rolling_quantile(q, "linear", case.window) for q in case.q]}


# For each peer: the family of arrays that it takes, and its ways.
WINDOW_PEERS: dict[str, tuple[str, Callable[[Case, Any], Ways]]] = {
    "SciPy": ("numpy", _scipy),
    "OpenCV": ("numpy", _opencv),
    "scikit-image": ("numpy", _scikit_image),
    "DIPlib": ("numpy", _diplib),
    "bottleneck": ("numpy", _bottleneck),
    "polars": ("numpy", _polars),
    "CuPy": ("cupy", _cupy),
}

"""As peers.py, for moving windows."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from cases import Case, Run

Ways = dict[str, Run]
# The elements of all windows that a peer gets, where its time grows with their number.
MOST_ON_CPU, MOST_ON_GPU = 2**26, 2**34


@dataclass
class Part:
    """A call on a share of the input. Its time is scaled up to the whole."""

    run: Run
    share: float

    def __call__(self) -> Any:
        return self.run()


def _ndimage(module: str, case: Case, x: Any, most: float) -> Ways:
    """Its rolling windows are centred, and reflected at the ends, which is the same work."""
    if case.pattern == "some_nan":  # it does not skip them
        return {}
    is_filter = case.function == "median_filter"
    sizes = [case.window if is_filter or a == case.axis % x.ndim else 1 for a in range(x.ndim)]
    function = importlib.import_module(module).median_filter
    parts = int(-(-x.size * case.window ** (1 + is_filter) // most))
    if parts <= 1:
        return {"": partial(function, x, sizes)}
    lines = len(x) // parts
    if lines < case.window:
        return {}
    return {"scaled": Part(partial(function, x[:lines], sizes), lines / len(x))}


def _scipy(case: Case, x: Any) -> Ways:
    """It has a fast way for one dimension."""
    return _ndimage("scipy.ndimage", case, x, 2**62 if x.ndim == 1 else MOST_ON_CPU)


def _cupy(case: Case, x: Any) -> Ways:
    """Each item keeps its whole window, so a long one does not compile."""
    return _ndimage("cupyx.scipy.ndimage", case, x, MOST_ON_GPU) if case.window <= 1001 else {}


def _opencv(case: Case, x: Any) -> Ways:
    """Beyond 5 x 5 it takes only bytes."""
    if case.function != "median_filter" or case.pattern == "some_nan":
        return {}
    if case.window > 5 and case.dtype != "uint8":
        return {}
    return {"": partial(importlib.import_module("cv2").medianBlur, x, case.window)}


def _bottleneck(case: Case, x: Any) -> Ways:
    if case.function != "rolling_median":
        return {}
    move_median = importlib.import_module("bottleneck").move_median
    return {"": partial(move_median, x, case.window, axis=case.axis)}


def _polars(case: Case, x: Any) -> Ways:
    import polars

    return {"": partial(polars.Series(x).rolling_median, case.window)} if x.ndim == 1 else {}


# For each peer: the family of arrays that it takes, and its ways.
WINDOW_PEERS: dict[str, tuple[str, Callable[[Case, Any], Ways]]] = {
    "SciPy": ("numpy", _scipy),
    "OpenCV": ("numpy", _opencv),
    "bottleneck": ("numpy", _bottleneck),
    "polars": ("numpy", _polars),
    "CuPy": ("cupy", _cupy),
}

"""Sorting and order statistics on N-d arrays: exact, and the same on every device."""

import pkgutil

# Inside a checkout this folder hides the installed one, which has the compiled modules.
__path__ = pkgutil.extend_path(__path__, __name__)

from . import lowlevel, ragged
from ._api.explain import Explanation, explain
from ._api.extremes import argmax, argmin, max_with_index, min_with_index, nanargmax, nanargmin
from ._api.filters import median_filter, mode_filter, percentile_filter
from ._api.groups import group_median, group_quantile, group_top_k
from ._api.modes import mode
from ._api.ordering import argsort, lexsort, rankdata, sort, take_along_axis
from ._api.robust import median_abs_deviation, sigma_clipped_stats
from ._api.sampling import keep_top
from ._api.searching import isin, searchsorted
from ._api.selection import argpartition, kthvalue, partition, top_k
from ._api.sets import unique, unique_all, unique_counts, unique_inverse, unique_values
from ._api.statistics import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from ._api.threads import get_num_threads, set_num_threads
from ._api.windows import rolling_median, rolling_quantile
from ._devices import runtime as _runtime
from ._results import (
    ClippedStats,
    UniqueAllResult,
    UniqueCountsResult,
    UniqueInverseResult,
    ValuesCounts,
    ValuesIndices,
)

__version__ = "0.1.0"

__all__ = [
    "ClippedStats",
    "Explanation",
    "UniqueAllResult",
    "UniqueCountsResult",
    "UniqueInverseResult",
    "ValuesCounts",
    "ValuesIndices",
    "argmax",
    "argmin",
    "argpartition",
    "argsort",
    "explain",
    "get_num_threads",
    "group_median",
    "group_quantile",
    "group_top_k",
    "isin",
    "keep_top",
    "kthvalue",
    "lexsort",
    "lowlevel",
    "max_with_index",
    "median",
    "median_abs_deviation",
    "median_filter",
    "min_with_index",
    "mode",
    "mode_filter",
    "nanargmax",
    "nanargmin",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "partition",
    "percentile",
    "percentile_filter",
    "quantile",
    "ragged",
    "rankdata",
    "rolling_median",
    "rolling_quantile",
    "searchsorted",
    "set_num_threads",
    "sigma_clipped_stats",
    "sort",
    "take_along_axis",
    "top_k",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

_runtime.register_cpu_device()

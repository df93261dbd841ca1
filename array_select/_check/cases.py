"""Every strategy, with row lengths and changes to the tuning table that reach its variants."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SORTS = ("network", "merge", "sample_sort", "radix_sort", "host_lanes", "host_adaptive_sort")
TOP_KS = (
    *("network", "short_list", "merge", "team", "tournament", "threshold", "radix_select"),
    *("bracket", "host_lanes", "host_top_k"),
)
SELECTS = (
    *("network", "bitonic", "team", "buckets", "radix_select", "bracket"),
    *("host_lanes", "host_buckets", "host_quickselect", "host_bracket"),
)
QUANTILES = ("multi_select",)  # which finds no index
EXTREMES = ("reduce", "host_reduce")
STATISTICS = ("statistics", "host_statistics")
ROLLS = ("slide", "ranked", "wavelet", "host_slide", "host_ranked")
FILTERS = ("filter_network", "ranked_filter", "host_filter_network", "host_ranked_filter")
RAGGED = ("ragged", "host_ragged")
MODES = ("mode", "host_mode")
TOP_PS = ("top_p_bisect", "top_p_histogram", "host_top_p_histogram")  # of floats alone
# These serve a step of functions that take several launches. Each has a twin for the host.
STEPS = (
    "read_sorted",
    "binary_search",
    "count_values",
    "run_lengths",
    "partition",
    "group_by_label",
    "ranks",
    "elementwise",
)
HOST_STEPS = tuple(f"host_{step}" for step in STEPS)

MANY_GROUPS = {"select_part": 500, "groups_per_unit": 64}
FEW_DIGITS = {"few_digits_length": 0}  # sample_sort tries that way in a row of any length
LEVELS = {"sample_fan_out": 3, "fullest_percent": 20}  # it deals a short row several times
OVERFULL = {"sample_fan_out": 2, "fullest_percent": 10**6}  # its buckets do not fit on chip
UNSORTED = {"unsort_length": 512, "unsort_digit_bits": 1}  # ranks go back in several deals
SHARED_LISTS = {"threshold_lone_tiles": 1, "threshold_groups_per_unit": 64}  # groups share a row
SHARED = {"host_grain": 16, "host_split_length": 64}  # threads share a row
DEALT = {"host_deal_length": 0}  # host_adaptive_sort deals a row of any length
SHARED_SLICES = {
    "on_chip_slice_length": 64,
    "shared_slice_part": 256,
}  # work-groups share a slice
SHARED_TOP_P = {"top_p_part": 500, "top_p_groups_per_unit": 2}  # groups share a row
DIGESTS = {"cached_buckets": 0}  # isin makes them, however few its members
FEW_BINS = {"top_p_bins": 8, "top_p_list": 4}  # so a cut takes many passes
SMALL_TILES = {  # of the host's moving windows
    "host_slide_run": 16,
    "host_slide_ratio": 1,
    "host_network_lines": 6,
    "host_network_line_bytes": 128,
    "host_ranked_tile": 200,
    "host_filter_tile": 200,
    "host_filter_ratio": 3,
}


def serves(strategy: str, itemsize: int) -> bool:
    """Whether the strategy takes elements of this many bytes."""
    return strategy != "sample_sort" or itemsize >= 4


def roundest(cells: int) -> NDArray[np.bool_]:
    """A footprint with so many cells: a square if they make one, and otherwise close to a disk."""
    side = math.isqrt(cells)
    if side * side == cells:
        return np.ones((side, side), bool)
    side = math.ceil(side * 1.2) + 1
    distances = np.hypot(*(np.indices((side, side)) - side // 2)).ravel()
    return np.reshape(distances.argsort(kind="stable").argsort() < cells, (side, side))


class Case(NamedTuple):
    strategy: str
    length: (
        int  # of a row or a window, or a footprint's cells, unless fewer of its keys fit on chip
    )
    tuning: dict[str, int]


KERNEL_CASES = [
    *(Case("network", length, {}) for length in (1, 7, 14, 31)),
    Case("short_list", 70, {}),
    *(Case("bitonic", length, {}) for length in (37, 1000)),
    *(Case("team", length, {}) for length in (100, 3000)),
    Case("buckets", 3000, {}),
    Case("buckets", 3000, {"bucket_list": 2}),
    *(Case("merge", length, {}) for length in (100, 2000)),
    Case("tournament", 9000, {}),
    Case("tournament", 9001, {"finals_keys": 40, "groups_per_unit": 0}),
    Case("threshold", 9000, {"threshold_groups_per_unit": 0}),
    Case("threshold", 20_001, {**SHARED_LISTS, "bracket_decisigmas": 0}),
    Case("radix_select", 9000, {"select_part": 10**9}),
    Case("radix_select", 9000, MANY_GROUPS),
    Case("bracket", 9000, MANY_GROUPS),
    Case("bracket", 9000, {"bracket_decisigmas": 0}),
    Case("bracket", 9000, {"capacity_percent": 5}),
    Case("multi_select", 16_000, {"multi_select_part": 4096}),
    Case("sample_sort", 16_000, {**LEVELS, **FEW_DIGITS}),
    Case("sample_sort", 20_000, OVERFULL),
    Case("radix_sort", 2000, {}),
    Case("radix_sort", 16_000, {}),
    Case("radix_sort", 16_000, {"look_back_tiles": 1}),  # only where groups may wait
    Case("reduce", 9000, {"extreme_chunk": 512}),
    Case("reduce", 13, {"extreme_item_rows": 0}),
    Case("reduce", 21, {"extreme_neighbour_rows": 0}),
    *(Case("statistics", length, {}) for length in (13, 100, 500)),
    Case("statistics", 3000, {**SHARED_SLICES, "seated_groups": 0}),
    *(Case("slide", side, {}) for side in (5, 12, 20, 32, 48)),
    *(Case("filter_network", cells, {}) for cells in (9, 25, 49, 81, 5, 13, 21, 27, 37, 45)),
    *(Case("ranked", window, {}) for window in (10, 1700)),
    Case("wavelet", 10, {}),
    *(Case("ranked_filter", cells, {}) for cells in (37, 500)),
    *(Case("mode", length, {}) for length in (7, 14, 31, 3000)),
    *(Case("top_p_bisect", length, {}) for length in (37, 500)),
    Case("top_p_histogram", 5000, {"top_p_part": 10**9}),
    Case("top_p_histogram", 9000, {**SHARED_TOP_P, "top_p_bins": 64}),
    *(Case(step, 5000, DIGESTS) for step in STEPS),
    *(Case(step, 5000, UNSORTED) for step in ("ranks", "run_lengths")),
    Case("ragged", 20_000, {}),
    Case("group_by_label", 5000, {"seated_groups": 0, "summed_groups": 1}),
]
HOST_CASES = [
    *(Case("host_lanes", length, SHARED) for length in (1, 7, 33, 64)),
    *(Case("host_buckets", length, SHARED) for length in (100, 3000)),
    Case("host_quickselect", 3000, {}),
    Case("host_bracket", 9000, {}),
    Case("host_bracket", 9001, SHARED),
    Case("host_bracket", 9000, {**SHARED, "bracket_decisigmas": 0}),
    Case("host_bracket", 9000, {"capacity_percent": 5}),
    *(Case("host_top_k", length, {}) for length in (100, 9001)),
    Case("host_top_k", 40_001, SHARED),
    Case("host_adaptive_sort", 3001, {}),
    Case("host_adaptive_sort", 16_001, SHARED),
    Case("host_adaptive_sort", 16_001, {**SHARED, **DEALT}),
    *(Case("host_reduce", length, SHARED) for length in (13, 9001)),
    *(Case("host_statistics", length, SHARED) for length in (33, 500)),
    Case("host_statistics", 3000, {**SHARED, "host_slice_sort_length": 64, "host_open_groups": 0}),
    Case("host_ragged", 20_000, {}),
    Case("host_ragged", 20_000, SHARED),
    Case("host_slide", 12, {**SHARED, **SMALL_TILES}),
    *(
        Case("host_filter_network", cells, {**SHARED, **SMALL_TILES})
        for cells in (9, 25, 49, 81, 5, 13, 21, 27, 37)
    ),
    *(Case("host_ranked_filter", cells, {**SHARED, **SMALL_TILES}) for cells in (37, 121)),
    *(Case("host_mode", length, SHARED) for length in (31, 3000)),
    Case("host_ranked", 10, {**SHARED, **SMALL_TILES}),
    Case("host_top_p_histogram", 700, FEW_BINS),
    Case("host_top_p_histogram", 40_001, SHARED),
    *(Case(step, 5000, SHARED) for step in HOST_STEPS),
    Case("host_group_by_label", 5000, {**SHARED, "host_open_groups": 0}),
]

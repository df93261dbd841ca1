"""Every strategy, with row lengths and changes to the tuning table that reach its variants."""

from typing import NamedTuple

SORTS = ("copy", "network", "merge", "radix_sort", "host_lanes", "host_sort")
TOP_KS = (
    *("copy", "network", "short_list", "merge", "team", "tournament", "radix_select", "bracket"),
    *("host_lanes", "host_top_k"),
)
SELECTS = (
    *("copy", "network", "bitonic", "team", "buckets", "radix_select", "bracket"),
    *("host_lanes", "host_buckets", "host_select", "host_bracket"),
)
QUANTILES = ("sieve",)  # which finds no index
EXTREMES = ("reduce", "host_reduce")
SUMMARIES = ("summary", "host_summary")
ROLLS = ("slide", "ranked", "wavelet", "host_slide", "host_ranked")
FILTERS = ("square", "ranked", "bisect", "host_square", "host_ranked")
CUTS = ("cut_team", "cut", "host_cut")  # of floats alone
ITEMS = ("items", "host_items")

MANY_GROUPS = {"select_part": 500, "groups_per_unit": 64}
CHOSEN_DIGITS = {"chosen_digits_length": 0}  # of 64-bit keys, in a row of any length
SHARED = {"host_grain": 16, "host_split_length": 64}  # threads share a row
DEALT = {"host_deal_length": 0}  # host_sort deals a row of any length
GIANTS = {"summary_length": 64, "summary_part": 256, "summary_giants": 4}  # groups share a slice
SHARED_CUT = {"cut_part": 500, "cut_groups_per_unit": 2}  # groups share a row
DIGESTS = {"cached_buckets": 0}  # isin makes them, however few its members
FEW_BINS = {"cut_bins": 8, "cut_list": 4}  # so a cut takes many passes
SMALL_TILES = {  # of the host's moving windows
    "host_slide_run": 16,
    "host_slide_ratio": 1,
    "host_square_lines": 6,
    "host_square_bytes": 128,
    "host_ranked_tile": 200,
    "host_ranked_ratio": 3,
}


class Case(NamedTuple):
    strategy: str
    length: int  # of a row or a window's side, unless fewer of its keys fit on chip
    tuning: dict[str, int]


KERNEL_CASES = [
    Case("copy", 1, {}),
    *(Case("network", length, {}) for length in (7, 14, 31)),
    Case("short_list", 70, {}),
    *(Case("bitonic", length, {}) for length in (37, 1000)),
    *(Case("team", length, {}) for length in (100, 3000)),
    Case("buckets", 3000, {}),
    Case("buckets", 3000, {"bucket_list": 2}),
    *(Case("merge", length, {}) for length in (100, 2000)),
    Case("tournament", 9000, {}),
    Case("tournament", 9001, {"finals_keys": 40, "groups_per_unit": 0}),
    Case("radix_select", 9000, {"select_part": 10**9}),
    Case("radix_select", 9000, MANY_GROUPS),
    Case("bracket", 9000, MANY_GROUPS),
    Case("bracket", 9000, {"bracket_decisigmas": 0}),
    Case("bracket", 9000, {"capacity_percent": 5}),
    Case("sieve", 16_000, {"sieve_part": 4096}),
    Case("radix_sort", 2000, {}),
    Case("radix_sort", 16_000, {}),
    Case("radix_sort", 16_000, {"look_back_tiles": 1}),  # only where groups may wait
    Case("radix_sort", 16_000, CHOSEN_DIGITS),
    Case("reduce", 9000, {"extreme_chunk": 512}),
    Case("reduce", 21, {"extreme_neighbour_rows": 0}),
    *(Case("summary", length, {}) for length in (13, 100, 500)),
    Case("summary", 3000, {**GIANTS, "seated_groups": 0}),
    *(Case("slide", side, {}) for side in (5, 12, 20, 32)),
    *(Case("square", side, {}) for side in (3, 5, 7)),
    Case("ranked", 10, {}),
    Case("wavelet", 10, {}),
    Case("bisect", 2, {}),
    *(Case("cut_team", length, {}) for length in (37, 500)),
    Case("cut", 5000, {"cut_part": 10**9}),
    Case("cut", 9000, {**SHARED_CUT, "cut_bins": 64}),
    Case("items", 5000, DIGESTS),
]
HOST_CASES = [
    *(Case("host_lanes", length, SHARED) for length in (1, 7, 33, 64)),
    *(Case("host_buckets", length, SHARED) for length in (100, 3000)),
    Case("host_select", 3000, {}),
    Case("host_bracket", 9000, {}),
    Case("host_bracket", 9001, SHARED),
    Case("host_bracket", 9000, {**SHARED, "bracket_decisigmas": 0}),
    Case("host_bracket", 9000, {"capacity_percent": 5}),
    *(Case("host_top_k", length, {}) for length in (100, 9001)),
    Case("host_top_k", 40_001, SHARED),
    Case("host_sort", 3001, {}),
    Case("host_sort", 16_001, SHARED),
    Case("host_sort", 16_001, {**SHARED, **DEALT}),
    *(Case("host_reduce", length, SHARED) for length in (13, 9001)),
    *(Case("host_summary", length, SHARED) for length in (33, 500)),
    Case("host_summary", 3000, {**SHARED, "host_summary_sort_length": 64, "host_open_groups": 0}),
    Case("host_slide", 12, {**SHARED, **SMALL_TILES}),
    *(Case("host_square", side, {**SHARED, **SMALL_TILES}) for side in (3, 5, 7)),
    Case("host_ranked", 10, {**SHARED, **SMALL_TILES}),
    Case("host_cut", 700, FEW_BINS),
    Case("host_cut", 40_001, SHARED),
    Case("host_items", 5000, SHARED),
]

"""Every strategy and its variants: how to force each, and which operations it serves."""

import sys

from support import GPU, NATIVE

from array_select._check.cases import DEALT, FEW_DIGITS, LEVELS, OVERFULL, SHARED, SHARED_LISTS
from array_select._devices.base import DeviceFacts

THREADS = DeviceFacts(is_cpu=True, compute_units=3)
PROGRESS = GPU._replace(groups_progress=True)
SMALL = list(range(2, 41))
TILES = [255, 256, 257, 1023, 1024, 1025, 2047, 2048]
LONG = [32, 33, 100, 1000, 4095, 4096, 4097, 8193, 20011]
MANY_GROUPS = {"select_part": 200, "groups_per_unit": 64}

# The longest row that fits on chip under each policy, for keys of 8, 16, 32 and 64 bits.
CAPACITIES = {
    "nvidia": {
        "network": (32, 32, 32, 32),
        "bitonic": (1024, 1024, 1024, 512),
        "team": (8192, 8192, 8192, 4096),
        "merge": (4096, 4096, 4096, 4096),
        "top_p_bisect": (4096, 4096, 4096, 2048),
    },
    "intel": {
        "network": (32, 32, 16, 8),
        "bitonic": (256, 256, 256, 128),
        "team": (4096, 4096, 4096, 2048),
        "merge": (4096, 4096, 2048, 2048),
        "top_p_bisect": (2048, 2048, 1024, 1024),
    },
}


def longest(strategy, width):
    capacities = CAPACITIES[NATIVE.policy].get(strategy)
    return capacities[(8, 16, 32, 64).index(width)] if capacities else sys.maxsize


# name: strategy, device facts, tuning, lengths
CASES = {
    "network, one element": ("network", GPU, {}, [1] * 8),
    "network": ("network", GPU, {}, list(range(2, 33))),
    "short_list": ("short_list", GPU, {}, [*SMALL, 300]),
    "bitonic": (
        "bitonic",
        GPU,
        {},
        [2, 9, 17, 24, 25, 33, 47, 56, 57, 65, 128, 140, 256, 500, 1024],
    ),
    "team": ("team", GPU, {}, [*SMALL, 63, 64, 65, 140, *TILES, 2049, 4095, 4096, 8191, 8192]),
    "buckets": ("buckets", GPU, {}, [2, 3, 65, 140, 300, 1025, 4097, 20011]),
    "buckets, many rounds": ("buckets", GPU, {"bucket_list": 1}, [33, 140, 300, 4097]),
    "merge": ("merge", GPU, {}, [*SMALL, 63, 64, 65, 140, *TILES, 2049, 4095, 4096]),
    "tournament": ("tournament", GPU, {}, [2, 15, 16, 17, *TILES, *LONG, 70001, 300_000]),
    "tournament, many rounds": (
        "tournament",
        GPU,
        {"finals_keys": 9, "groups_per_unit": 0},
        [*LONG, 70001],
    ),
    "threshold": ("threshold", GPU, {"threshold_groups_per_unit": 0}, [2, 3, *LONG, 70001]),
    "threshold, many groups": ("threshold", GPU, SHARED_LISTS, [*LONG[4:], 70001]),
    "threshold, missed": ("threshold", GPU, {**SHARED_LISTS, "bracket_decisigmas": 0}, LONG[4:]),
    "radix_select": ("radix_select", GPU, {"select_part": 10**9}, [2, 3, *LONG]),
    "radix_select, many groups": ("radix_select", GPU, MANY_GROUPS, LONG),
    "bracket": ("bracket", GPU, {"groups_per_unit": 1, "sample_divisor": 4}, [*LONG, 70001]),
    "bracket, many groups": ("bracket", GPU, {**MANY_GROUPS, "sample_run_length": 0}, LONG),
    "bracket, missed": ("bracket", GPU, {**MANY_GROUPS, "bracket_decisigmas": 0}, LONG),
    "bracket, full": ("bracket", GPU, {"capacity_percent": 5}, LONG),
    "bracket, waves": ("bracket", GPU, {"workspace_floor": 1, "merge_length": 4}, LONG[:6]),
    "multi_select": ("multi_select", GPU, {"multi_select_part": 4096}, [2, 33, 4097, 20011]),
    "multi_select, looking back": (
        "multi_select",
        PROGRESS,
        {"look_back_tiles": 1},
        [20011, 70001],
    ),
    "sample_sort": ("sample_sort", GPU, {}, [2, 3, *TILES, *LONG, 65536]),
    "sample_sort, levels": ("sample_sort", GPU, {**LEVELS, **FEW_DIGITS}, [*LONG, 70001]),
    "sample_sort, overfull": ("sample_sort", GPU, OVERFULL, [*LONG[7:], 70001]),
    "radix_sort": ("radix_sort", GPU, {"groups_per_unit": 1}, [2, 3, *TILES, *LONG, 65536]),
    "radix_sort, looking back": (
        "radix_sort",
        PROGRESS,
        {"look_back_tiles": 1},
        [*LONG[7:], 70001],
    ),
    "reduce": ("reduce", GPU, {"extreme_chunk": 512}, [1, *SMALL[:20], *TILES, *LONG]),
    "reduce, items": ("reduce", GPU, {"extreme_item_rows": 0}, [1, *SMALL[:12], 255, 300]),
    "reduce, neighbours": ("reduce", GPU, {"extreme_neighbour_rows": 0}, [*SMALL[:12], 255, 300]),
    "host_lanes": ("host_lanes", THREADS, SHARED, [1, *SMALL, 63, 64, 65, 140, *TILES]),
    "host_buckets": ("host_buckets", THREADS, SHARED, [1, 2, 9, 33, 140, 255, 300, 4097, 20011]),
    "host_quickselect": ("host_quickselect", THREADS, SHARED, [1, *SMALL, *LONG]),
    "host_bracket": ("host_bracket", THREADS, {"sample_divisor": 4}, [*LONG, 70001]),
    "host_bracket, shared": ("host_bracket", THREADS, SHARED, LONG),
    "host_bracket, missed": ("host_bracket", THREADS, {**SHARED, "bracket_decisigmas": 0}, LONG),
    "host_bracket, full": ("host_bracket", THREADS, {"capacity_percent": 5}, LONG),
    "host_top_k": ("host_top_k", THREADS, {}, [1, *SMALL, *TILES, *LONG]),
    "host_top_k, shared": ("host_top_k", THREADS, SHARED, LONG),
    "host_adaptive_sort": ("host_adaptive_sort", THREADS, {}, [1, *SMALL, *TILES, *LONG]),
    "host_adaptive_sort, shared": ("host_adaptive_sort", THREADS, SHARED, [*LONG, 65536]),
    "host_adaptive_sort, dealt": ("host_adaptive_sort", THREADS, {**SHARED, **DEALT}, LONG[3:]),
    "host_reduce": ("host_reduce", THREADS, SHARED, [1, *SMALL[:20], 63, 64, 65, *TILES, *LONG]),
}


def cases_of(*strategies):
    return [name for name, (strategy, *_) in CASES.items() if strategy in strategies]

"""Runs every kernel once or twice, with checked answers, for a sanitizer to watch."""

import sys

import numpy as np
import oracle
import patterns
from support import GPU, LIBRARIES, Check

import array_select as sel
from array_select._engine.overrides import override

MANY_GROUPS = {"select_part": 500, "groups_per_unit": 64}
CASES = [
    ("copy", 1, {}),
    ("network", 7, {}),
    ("network", 13, {}),
    ("network", 31, {}),
    ("short_list", 20, {}),
    ("team", 100, {}),
    ("team", 3000, {}),
    ("merge", 100, {}),
    ("merge", 2000, {}),
    ("tournament", 9000, {}),
    ("tournament", 9001, {"finals_keys": 40, "groups_per_unit": 0}),
    ("radix_select", 9000, {"select_part": 10**9}),
    ("radix_select", 9000, MANY_GROUPS),
    ("bracket", 9000, MANY_GROUPS),
    ("bracket", 9000, {"bracket_decisigmas": 0}),
    ("bracket", 9000, {"capacity_percent": 5}),
    ("radix_sort", 3000, {}),
    ("radix_sort", 16000, {}),
    ("radix_sort", 16000, {"look_back_tiles": 1}),
    ("reduce", 9000, {"extreme_chunk": 512}),
]


def exercise(check, strategy, axis, length):
    if strategy in ("copy", "network", "merge", "radix_sort"):
        check.sort(axis=axis)
        check.argsort(axis=axis)
    if strategy == "reduce":
        check.extremes(axis)
    elif strategy != "radix_sort":
        check.top_k(min(length, 5), axis=axis, sorted=bool(axis))
    if strategy not in ("merge", "radix_sort", "reduce", "tournament"):
        check.kthvalue(length if strategy == "short_list" else (length + 1) // 2, axis=axis)
    if strategy not in ("merge", "radix_sort", "reduce", "tournament", "short_list"):
        check.nanquantile([0.1, 0.5], axis=axis)


def main():
    # A sanitizer knows the bounds of device allocations only.
    library = next(
        found for found in LIBRARIES if found.family == "usm" or found.name == "torch:cuda"
    )
    facts = GPU._replace(groups_progress=library.family != "usm" or not library.is_gpu)
    for dtype in sys.argv[1:]:
        for strategy, length, tuning in CASES:
            for axis, pattern in ((1, "random"), (0, "special")):
                x = patterns.make(pattern, (3, length) if axis else (length, 3), dtype)
                with override(strategy, facts, **tuning):
                    exercise(Check(library, x, strategy=strategy), strategy, axis, length)
        with override(device=GPU):
            check = Check(library, patterns.make("special", (5000,), dtype))
            check.partition([7, 4000])
            check.nanquantile(np.linspace(0, 1, 40))
            check.compare(sel.unique_all, (), {}, oracle.unique_all(check.x))
            check.compare(sel.isin, (check.array,), {}, ~oracle.is_nan(check.x))
            Check(library, patterns.make("special", (300,), "complex128")).sort()
        print(f"{dtype}: every strategy gave the right answer", flush=True)


if __name__ == "__main__":
    main()

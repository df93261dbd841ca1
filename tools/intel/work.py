"""Machine instructions for each element, in the main operations and in dpctl's and dpnp's.

This counts work, never time. An instruction counts once for a hardware thread, whether it is an
addition or a load, and whatever its lanes.
"""

import argparse
import functools
import math
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import install
import numpy as np
from gpus import GPUS
from kernels import events, shipped
from simulate import environment

import array_select as sel

ELEMENTS = 2**21


class Case(NamedTuple):
    title: str
    x: Any  # its elements are the ones counted
    ours: Callable[[Any], Any]
    peer: Callable[[Any], Any] | None = None


def cases() -> Iterator[Case]:
    import dpnp

    from array_select._devices.sycl import tensor as dpt

    rng, call = np.random.default_rng(0), functools.partial

    def normal(*shape: int, missing: float = 0) -> Any:
        """One length is -1, and brings the size close to ELEMENTS."""
        values = rng.standard_normal(ELEMENTS - ELEMENTS % -math.prod(shape), np.float32)
        values[rng.random(values.size) < missing] = np.nan
        return dpt.asarray(values.reshape(shape))

    def through_dpnp(function: Any, **options: Any) -> Callable[[Any], Any]:
        return lambda x: function(dpnp.asarray(x), **options)

    flat, rows, logits = normal(-1), normal(-1, 1000), normal(-1, 131072)
    stack, deep = normal(32, -1, missing=0.3), normal(365, -1, missing=0.3)
    scenes = dpt.asarray(rng.integers(0, 10_000, (140, ELEMENTS // 140), np.uint16))
    clear = dpt.asarray(rng.random(scenes.shape) < 0.5)
    labels = dpt.asarray(rng.integers(0, 1000, ELEMENTS, np.int32))
    haystack = dpt.asarray(np.sort(rng.standard_normal(2**16, np.float32)))

    yield Case("sort", flat, sel.sort, dpt.sort)
    yield Case("sort of 2^18", flat[: 2**18], sel.sort, dpt.sort)
    yield Case("argsort", flat, sel.argsort, dpt.argsort)
    yield Case("sort, rows of 1000", rows, sel.sort, dpt.sort)
    yield Case("unique_values", flat, sel.unique_values, dpt.unique_values)
    yield Case("median", flat, sel.median, through_dpnp(dpnp.median))
    median_of_rows = through_dpnp(dpnp.median, axis=1)
    yield Case("median, rows of 1000", rows, call(sel.median, axis=1), median_of_rows)
    for depth, x in ((32, stack), (365, deep)):
        peer = through_dpnp(dpnp.nanmedian, axis=0)
        yield Case(f"nanmedian, {depth} deep", x, call(sel.nanmedian, axis=0), peer)
    composite = call(sel.nanmedian, axis=0, where=clear, dtype="float32")
    yield Case("nanmedian with where, 140 deep, uint16", scenes, composite)
    yield Case("sigma_clipped_stats, 32 deep", stack, call(sel.sigma_clipped_stats, axis=0))
    yield Case(
        "group_median, 1000 groups", flat, lambda x: sel.group_median(x, labels, groups=1000)
    )
    top = (lambda x: sel.top_k(x, 50)), (lambda x: dpt.top_k(x, 50, axis=-1))
    yield Case("top_k 50, rows of 131072", logits, *top)
    top = (lambda x: sel.top_k(x, 1000)), (lambda x: dpt.top_k(x, 1000, axis=-1))
    yield Case("top_k 1000, rows of 131072", logits, *top)
    yield Case("keep_top p = 0.9, rows of 131072", 3 * logits, call(sel.keep_top, p=0.9))
    yield Case("argmax", flat, sel.argmax, dpt.argmax)
    yield Case("argmax, rows of 1000", rows, call(sel.argmax, axis=1), call(dpt.argmax, axis=1))
    yield Case("argmax, 32 deep", stack, call(sel.argmax, axis=0), call(dpt.argmax, axis=0))
    searches = call(sel.searchsorted, haystack), call(dpt.searchsorted, haystack)
    yield Case("searchsorted in 65536", flat, *searches)
    yield Case("median_filter 5 x 5", normal(-1, 2048), call(sel.median_filter, size=5))
    yield Case("median_filter 4 x 4", normal(-1, 2048), call(sel.median_filter, size=4))
    yield Case("median_filter 15 x 15", normal(-1, 2048), call(sel.median_filter, size=15))
    yield Case("rolling_median of 31", flat, call(sel.rolling_median, window=31))


def count(log: Path, wanted: list[str], with_peers: bool) -> None:
    """Runs on the simulated GPU. Prints a line for each case, whose cells are between tabs."""
    names = {kernel.symbol: kernel.name for kernel in shipped()}

    def by_kernel(function: Callable[[Any], Any], x: Any) -> Counter[str]:
        log.write_text("")
        function(x)
        x.sycl_queue.wait()
        work: Counter[str] = Counter()
        for event in events(log, "launch"):
            work[names.get(event["kernel"], "")] += event["instructions"] / x.size
        return work

    for title, x, ours, peer in cases():
        if any(part in title for part in wanted):
            work = by_kernel(ours, x)
            theirs = f"{by_kernel(peer, x).total():.3g}" if peer and with_peers else ""
            parts = ", ".join(f"{name} {share:.3g}" for name, share in work.most_common(4))
            print(title, f"{work.total():.3g}", theirs, parts, sep="\t", flush=True)


def count_on(gpu: str, profile: Path | None) -> list[list[str]]:
    with tempfile.NamedTemporaryFile() as log:
        command = [sys.executable, __file__, *sys.argv[1:], "--count-into", log.name]
        variables = environment(GPUS[gpu], Path(log.name), profile and profile / gpu)
        printed = subprocess.check_output(command, env=variables, text=True)
    return [line.split("\t") for line in printed.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", nargs="+", choices=GPUS, default=["a770", "b580"])
    parser.add_argument("--only", nargs="+", default=[""], help="cases with these in their titles")
    parser.add_argument("--no-peers", action="store_true", help="which take most of the time")
    parser.add_argument("--profile", type=Path, help="as for simulate.py, with a folder a GPU")
    parser.add_argument("--count-into", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.count_into:
        return count(options.count_into, options.only, not options.no_peers)

    install.install()
    with ThreadPoolExecutor() as pool:
        counted = pool.map(functools.partial(count_on, profile=options.profile), options.gpus)
        tables = dict(zip(options.gpus, counted, strict=True))
    for gpu, table in tables.items():
        print(f"\n{GPUS[gpu].name}, by kernel")
        for title, _, _, parts in table:
            print(f"  {title}: {parts}")
    print(f"\nInstructions for each of {ELEMENTS} elements, under {install.versions()}.\n")
    print("| call |" + "".join(f" {GPUS[gpu].name}: ours | peer |" for gpu in tables))
    print("| --- " * (1 + 2 * len(tables)) + "|")
    for row in zip(*tables.values(), strict=True):
        print(f"| {row[0][0]} |" + "".join(f" {ours} | {peer} |" for _, ours, peer, _ in row))


if __name__ == "__main__":
    main()

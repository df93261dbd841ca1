"""Sort 4 GB on two workers with 1 GB each, and again while one is killed."""

import json
import os
import signal
import threading
import time
from typing import Any

import dask
import dask.array as da
import numpy as np
from cluster import CHUNK, load, peak_bytes, spilled_bytes, two_small_workers
from measure import RESULTS, processor

import array_select as sel

BLOCKS = 100


def summary(block: Any) -> tuple[float, float, bool, int, int]:
    """Its ends, whether it ascends, its size, and a sum that does not depend on its order."""
    bits = block.view(np.uint32)
    mixed = int((bits * np.uint32(2654435761) ^ bits >> 7).sum(dtype=np.uint64))
    return block[0], block[-1], bool((block[:-1] <= block[1:]).all()), block.size, mixed


def summaries(x: Any) -> Any:
    return dask.compute(*map(dask.delayed(summary), x.to_delayed()))


def main() -> None:
    blocks = [da.from_delayed(dask.delayed(load)(n), (CHUNK,), np.float32) for n in range(BLOCKS)]
    x = da.concatenate(blocks)
    lazy = sel.sort(x)
    with two_small_workers() as client:
        start = time.perf_counter()
        answer = summaries(lazy)
        seconds = time.perf_counter() - start
        spilled = sum(client.run(spilled_bytes).values())
        peak = max(client.run(peak_bytes).values())

        victim = next(iter(client.run(os.getpid).values()))
        threading.Timer(seconds / 2, os.kill, (victim, signal.SIGKILL)).start()
        start = time.perf_counter()
        again = summaries(lazy)
        seconds_again = time.perf_counter() - start
        assert victim not in client.run(os.getpid).values(), "no worker was killed"
        given = summaries(x)
    firsts, lasts, ascend, sizes, sums = map(np.array, zip(*answer, strict=True))
    assert ascend.all() and (lasts[:-1] <= firsts[1:]).all(), "the answer is not sorted"
    assert (sizes == CHUNK).all(), "the blocks are not balanced"
    assert sums.sum() == sum(own[-1] for own in given), "the answer has other elements"
    assert again == answer, "the answer changed when a worker died"
    figures = {
        "hardware": processor(),
        "gigabytes": x.nbytes / 1e9,
        "blocks": BLOCKS,
        "seconds": seconds,
        "seconds_with_a_death": seconds_again,
        "spilled_bytes": spilled,
        "peak_bytes": peak,
        "dask": dask.__version__,
    }
    print(figures)
    (RESULTS / "dask_sort.json").write_text(json.dumps(figures) + "\n")


if __name__ == "__main__":
    main()

"""An exact quantile of 8 GB on two workers with 1 GB each, and again while one is killed."""

import contextlib
import json
import os
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from measure import RESULTS, processor

import array_select as sel

SIZE, CHUNK, Q = 2 * 10**9, 10**7, 0.99


def spilled_bytes(dask_worker: Any) -> float:
    metrics = dask_worker.data.cumulative_metrics
    return float(sum(value for key, value in metrics.items() if key == ("disk-write", "bytes")))


def peak_bytes() -> int:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def load(number: int) -> Any:
    return np.random.default_rng(number).standard_normal(CHUNK, np.float32)


def make_input() -> Any:
    """Loaded, sliced, rechunked and reshaped. No pass may keep the blocks of any step."""
    loaded = [
        da.from_delayed(dask.delayed(load)(number), (CHUNK,), np.float32)
        for number in range(SIZE // CHUNK + 1)
    ]
    return da.concatenate(loaded)[1 : SIZE + 1].rechunk(CHUNK).reshape(-1, 1000)


@contextlib.contextmanager
def two_small_workers() -> Iterator[Any]:
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="1GB",
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def main() -> None:
    x = make_input()
    lazy = sel.quantile(x, [Q])
    with two_small_workers() as client:
        start = time.perf_counter()
        answer = lazy.compute()[0]
        seconds = time.perf_counter() - start
        spilled, peak = (
            sum(client.run(spilled_bytes).values()),
            max(client.run(peak_bytes).values()),
        )

        victim = next(iter(client.run(os.getpid).values()))
        threading.Timer(seconds / 2, os.kill, (victim, signal.SIGKILL)).start()
        again = lazy.compute()[0]
        assert victim not in client.run(os.getpid).values(), "no worker was killed"

        below, up_to = dask.compute((x < answer).sum(), (x <= answer).sum())
    assert below - 1 <= Q * (SIZE - 1) <= up_to, "the answer has the wrong rank"
    assert again == answer, "the answer changed when a worker died"
    figures = {
        "hardware": processor(),
        "gigabytes": x.nbytes / 1e9,
        "seconds": seconds,
        "spilled_bytes": spilled,
        "peak_bytes": peak,
        "dask": dask.__version__,
    }
    print(figures)
    (RESULTS / "cluster.json").write_text(json.dumps(figures) + "\n")


if __name__ == "__main__":
    main()

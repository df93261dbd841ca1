"""An exact percentile of an array that is spread over a dask cluster."""

import dask.array as da
from distributed import Client, LocalCluster

import array_select as sel


def main() -> None:
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster),
    ):
        rain = da.random.default_rng(0).lognormal(size=(200, 200, 250), chunks=(10, -1, -1))
        p99 = sel.percentile(rain, 99).compute()
        print(f"99th percentile: {p99:.4f}")
        print(f"values above it: {(rain > p99).sum().compute()} of {rain.size}")


if __name__ == "__main__":
    main()

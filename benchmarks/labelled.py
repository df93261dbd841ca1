"""Monthly composites and zonal medians through xarray: the accessor, beside xarray's own ways."""

import importlib.metadata
import json
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import patterns
import xarray as xr
from measure import RESULTS, processor
from timing import Clock

import array_select.xarray  # noqa: F401

SHAPE, FIELD = (146, 340, 340), 10  # two years of scenes, and the side of a zone
# xarray takes bottleneck in all of them, where it can.
WAYS = {
    "xarray": {"use_flox": False, "use_numbagg": False},
    "with numbagg": {"use_flox": False, "use_numbagg": True},
    "with flox and numbagg": {"use_flox": True, "use_numbagg": True},
}


def make_cube() -> Any:
    days = np.datetime64("2024-01-01", "ns") + np.timedelta64(5, "D") * np.arange(SHAPE[0])
    y, x = np.indices(SHAPE[1:]) // FIELD
    coords = {"time": days, "zone": (("y", "x"), y * SHAPE[2] + x)}
    return xr.DataArray(patterns.make("some_nan", SHAPE), coords, ("time", "y", "x"))


def computed(call: Callable[[], Any], **options: bool) -> Any:
    with xr.set_options(**options):
        return call().compute()


def contest(title: str, cube: Any, by: str) -> dict[str, Any]:
    """Over dask, xarray's ways need whole groups in a block, so the chunks cut no group."""
    runs = {
        name: partial(computed, lambda: cube.groupby(by).median(), **options)
        for name, options in WAYS.items()
    }
    ours = partial(computed, lambda: cube.order.median(by=by))
    for name, run in list(runs.items()):
        try:
            theirs = run()
        except (ValueError, NotImplementedError) as error:
            print(f"  {name} is left out of {title}: {error!r:.120}")
            del runs[name]
        else:
            xr.testing.assert_allclose(ours(), theirs, atol=1e-6)
    times = Clock(lambda: None, 3, 0.02, compiles=False).take_turns({"ours": ours, **runs})
    print(title, times, flush=True)
    return {"title": title, "ours": times.pop("ours"), "peers": times}


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)
    cube = make_cube()
    zones = np.unique(cube.zone).size

    def lazy(**chunks: int) -> Any:
        return cube.chunk(chunks).assign_coords(cube.coords)

    rows = [
        contest("monthly medians", cube, "time.month"),
        contest("monthly medians, over dask", lazy(y=85), "time.month"),
        contest(f"medians of {zones:,} zones", cube, "zone"),
        contest(f"medians of {zones:,} zones, over dask", lazy(time=37), "zone"),
    ]
    names = ("xarray", "flox", "numbagg", "bottleneck", "dask")
    versions = {name: importlib.metadata.version(name) for name in names}
    figures = {"hardware": processor(), "shape": SHAPE, "versions": versions, "rows": rows}
    (RESULTS / "labelled.json").write_text(json.dumps(figures) + "\n")


if __name__ == "__main__":
    main()

"""Small calls in each array library, beside that library's own function, for report.py.

On a GPU the time is that of queueing a call, since a program goes on as soon as that is done.
"""

import importlib
import timeit
from typing import Any

import measure
import numpy as np
from libraries import Library, dpctl_tensor
from measure import Device, Options

import array_select as sel

REPEATS, ROUNDS = 100, 60

# Our call; NumPy's, which is also that of CuPy and dpnp; and torch's. `xp` is the library.
CALLS: dict[str, tuple[str, str | None, str | None]] = {
    "median": ("sel.median(x, axis=-1)", "xp.median(x, axis=-1)", "xp.median(x, -1)"),
    "nanmedian": ("sel.nanmedian(x, axis=-1)", "xp.nanmedian(x, axis=-1)", "xp.nanmedian(x, -1)"),
    "quantile at 3 places": (
        "sel.quantile(x, [0.1, 0.5, 0.9], axis=-1)",
        "xp.quantile(x, [0.1, 0.5, 0.9], axis=-1)",
        "xp.quantile(x, q, -1)",
    ),
    "sort": ("sel.sort(x)", "xp.sort(x)", "xp.sort(x)"),
    "sort into out": ("sel.sort(x, out=out)", None, "xp.sort(x, out=(out, order))"),
    "argsort": ("sel.argsort(x)", "xp.argsort(x)", "xp.argsort(x)"),
    "argmax": ("sel.argmax(x, axis=-1)", "xp.argmax(x, axis=-1)", "xp.argmax(x, -1)"),
    "max_with_index": ("sel.max_with_index(x, axis=-1)", None, "xp.max(x, -1)"),
    "top_k 8": ("sel.top_k(x, 8)", None, "xp.topk(x, 8)"),
    "kthvalue 30": ("sel.kthvalue(x, 30)", None, "xp.kthvalue(x, 30)"),
    "partition": ("sel.partition(x, 30)", "xp.partition(x, 30)", None),
    "argpartition": ("sel.argpartition(x, 30)", "xp.argpartition(x, 30)", None),
    "lexsort by 2 keys": ("sel.lexsort((row, whole))", "xp.lexsort((row, whole))", None),
    "searchsorted": (
        "sel.searchsorted(ordered, x)",
        "xp.searchsorted(ordered, x)",
        "xp.searchsorted(ordered, x)",
    ),
    "searchsorted of a number": (
        "sel.searchsorted(ordered, 0.5)",
        "xp.searchsorted(ordered, 0.5)",
        "xp.searchsorted(ordered, 0.5)",
    ),
    "isin among 3": ("sel.isin(whole, few)", "xp.isin(whole, few)", "xp.isin(whole, few)"),
    "take_along_axis": (
        "sel.take_along_axis(x, order)",
        "xp.take_along_axis(x, order, -1)",
        "xp.take_along_dim(x, order, -1)",
    ),
    "unique": ("sel.unique(x)", "xp.unique(x)", "xp.unique(x)"),
    "rankdata": ("sel.rankdata(x, axis=-1)", None, None),
    "keep_top": ("sel.keep_top(x, k=50, p=0.9)", None, None),
    "sigma_clipped_stats": ("sel.sigma_clipped_stats(x, axis=-1)", None, None),
    "group_median": ("sel.group_median(x, whole, -1, groups=10)", None, None),
    "rolling_median of 5": ("sel.rolling_median(x, 5)", None, None),
}


def arrays(shape: tuple[int, ...]) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    x, row = rng.standard_normal(shape, "f4"), rng.standard_normal(shape[-1], "f4")
    return {
        "x": x,
        "out": np.empty_like(x),
        "order": np.argsort(x),
        "row": row,
        "ordered": np.sort(row),
        "whole": rng.integers(0, 10, shape[-1], "i4"),
        "few": np.array([1, 4, 7], "i4"),
        "q": np.array([0.1, 0.5, 0.9], "f4"),
    }


def contest(library: Library, names: dict[str, Any], statements: list[str]) -> list[float]:
    """Each one's microseconds for a call, in its best round. They take turns."""
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    best = [float("inf")] * len(timers)
    for _ in range(ROUNDS):
        for number, timer in enumerate(timers):
            library.wait()
            best[number] = min(best[number], 1e6 * timer.timeit(REPEATS) / REPEATS)
        if max(best) > 200:  # that is no close contest
            timers = timers[:1]
    return best


def answer(library: Library, statement: str, names: dict[str, Any]) -> list[bytes]:
    result = eval(statement, names)
    return [library.get(a).tobytes() for a in (result if isinstance(result, tuple) else [result])]


def rows_of(library: Library, shape: tuple[int, ...], options: Options) -> list[dict[str, Any]]:
    xp = dpctl_tensor() if library.family == "usm" else importlib.import_module(library.family)
    names = {name: library.put(a) for name, a in arrays(shape).items()} | {"sel": sel, "xp": xp}
    rows = []
    for title, (ours, numpys, torchs) in CALLS.items():
        if not options.selects(title):
            continue
        first = answer(library, ours, names)
        peer = None if options.ours else torchs if library.family == "torch" else numpys
        try:
            eval(peer or "None", names)
        except (AttributeError, TypeError, NotImplementedError):  # this library lacks it
            peer = None
        times = contest(library, names, [ours, peer] if peer else [ours])
        if answer(library, ours, names) != first:
            raise AssertionError(f"{title} in {library}: a repeated call has another answer")
        print(f"{library!s:18}{title:28}", *(f"{time:8.2f}" for time in times), flush=True)
        rows.append({"title": title, "library": library.family, "times": times})
    return rows


def run_device(device: Device, options: Options) -> None:
    shape = (16, 256) if device.is_gpu else (100,)
    timed = [library for library in device.libraries if library.family != "dpnp"]
    rows = [row for library in timed for row in rows_of(library, shape, options)]
    if path := options.path(device, "small"):
        measure.save(path, {**device.describe(), "shape": shape, "rows": rows})


def main() -> None:
    options = Options.parser(__doc__).parse_args(namespace=Options())
    with options.steering():
        for device in options.devices():
            run_device(device, options)


if __name__ == "__main__":
    main()

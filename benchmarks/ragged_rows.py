"""Ragged rows, groups and distinct rows, beside the peers, for report.py."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import measure
import numpy as np
import ragged_peers
from cases import Run
from measure import Device, Options
from numpy.typing import NDArray

import array_select as sel

Lengths = Callable[[np.random.Generator, int], NDArray[Any]]  # at least so many elements in all


def uniform(longest: int) -> Lengths:
    return lambda rng, size: rng.integers(0, longest + 1, 3 * size // longest + 9)


def pareto(rng: np.random.Generator, size: int) -> NDArray[Any]:
    """With the index 1.1, and a mean of about 12."""
    return np.minimum(1.5 * (1 + rng.pareto(1.1, size // 6)), 10**6).astype(np.int64)


LENGTHS: dict[str, Lengths] = {
    "rows of 0 to 16": uniform(16),
    "rows of 0 to 200": uniform(200),
    "rows of 0 to 2,000": uniform(2000),
    "rows of 0 to 20,000": uniform(20_000),
    "Pareto lengths": pareto,
    "one row with half": lambda rng, size: np.append(size // 2, uniform(200)(rng, size)),
}


class Contest(NamedTuple):
    title: str
    ours: Run
    check: Callable[[Any], bool]  # of our result
    peers: Callable[[], dict[str, Run]]


def offsets_of(lengths: Lengths, size: int) -> NDArray[np.int64]:
    ends = np.cumsum(lengths(np.random.default_rng(1), size))
    return np.concatenate([[0], ends[ends < size], [size]])


def sampled(offsets: NDArray[np.int64]) -> list[int]:
    """The rows whose answers are checked: some at random, and the longest."""
    lengths = np.diff(offsets)
    return [*np.random.default_rng(2).choice(np.flatnonzero(lengths), 100), int(lengths.argmax())]


def ragged_contests(device: Device, x: NDArray[Any], name: str) -> Iterator[Contest]:
    get, offsets = device.first.get, offsets_of(LENGTHS[name], x.size)
    arrays = device.first.put(x), device.first.put(offsets)
    rows = {row: slice(offsets[row], offsets[row + 1]) for row in sampled(offsets)}
    checks: dict[str, Callable[[Any, int, slice], bool]] = {
        "sort": lambda got, _, own: np.array_equal(get(got[own]), np.sort(x[own])),
        "argsort": lambda got, _, own: np.array_equal(
            get(got[own]), own.start + np.argsort(x[own], kind="stable")
        ),
        "top_k 5": lambda got, row, own: np.array_equal(
            get(got.values[row])[: own.stop - own.start], np.sort(x[own])[::-1][:5]
        ),
        "median": lambda got, row, own: bool(np.isclose(get(got[row]), np.median(x[own]))),
    }
    calls: list[Callable[..., Any]] = [
        sel.ragged.sort,
        sel.ragged.argsort,
        partial(sel.ragged.top_k, k=5),
        sel.ragged.median,
    ]

    def holds_for_each_row(check: Callable[[Any, int, slice], bool], got: Any) -> bool:
        return all(check(got, *row) for row in rows.items())

    peers = ragged_peers.on_gpu if device.is_gpu else ragged_peers.on_cpu
    for (function, check), call in zip(checks.items(), calls, strict=True):
        yield Contest(
            f"ragged.{function}, {name}",
            partial(call, *arrays),
            partial(holds_for_each_row, check),
            partial(peers, function, *arrays),
        )


def group_contests(device: Device, x: NDArray[Any], groups: int) -> Iterator[Contest]:
    rng, put, get = np.random.default_rng(3), device.first.put, device.first.get
    labels = (groups * rng.random(x.size) ** 3).astype(np.int32)
    weights = rng.integers(1, 4, x.size).astype(np.float32)
    arrays, first = (put(x), put(labels)), labels == 0
    weighted = np.repeat(x[first], weights[first].astype(int))
    calls: dict[str, tuple[Callable[..., Any], Callable[[Any], Any]]] = {
        "group_median": (
            sel.group_median,
            lambda got: np.isclose(get(got)[0], np.median(x[first])),
        ),
        "weighted group_median": (
            partial(sel.group_median, weights=put(weights)),
            lambda got: np.isclose(get(got)[0], np.median(weighted)),
        ),
        "group_top_k 5": (
            partial(sel.group_top_k, k=5),
            lambda got: np.array_equal(get(got.values)[0], np.sort(x[first])[::-1][:5]),
        ),
    }
    for function, (call, check) in calls.items():
        peers = partial(ragged_peers.of_groups, function, *arrays, groups)
        title = f"{function}, {groups:,} skewed groups"
        yield Contest(title, partial(call, *arrays, groups=groups), check, peers)


def unique_contest(device: Device, greatest: int) -> Contest:
    x = np.random.default_rng(4).integers(0, greatest, (10**6, 3))
    array = device.first.put(x)
    return Contest(
        f"unique rows of (10^6, 3) int64 below {greatest:,}",
        partial(sel.unique, array, axis=0),
        lambda got: np.array_equal(device.first.get(got), np.unique(x, axis=0)),
        partial(ragged_peers.of_distinct_rows, array),
    )


def contests(device: Device, size: int) -> Iterator[Contest]:
    x = np.random.default_rng(0).standard_normal(size, np.float32)
    for name in LENGTHS:
        yield from ragged_contests(device, x, name)
    for groups in (300, size // 20):
        yield from group_contests(device, x, groups)
    for greatest in (100, 10**9):
        yield unique_contest(device, greatest)


def run_device(device: Device, options: Options) -> None:
    bits, rows = 26 if device.is_gpu else 23, []
    for title, ours, check, peers in contests(device, 2**bits):
        if not options.selects(title):
            continue
        if not check(ours()):
            raise AssertionError(f"{title}: our answer is wrong")
        times = device.clock(3, 0.02).take_turns(
            {"ours": ours, **({} if options.ours else peers())}
        )
        print(f"{title:56}", *(f"{name} {time:.3g}" for name, time in times.items()), flush=True)
        rows.append({"title": title, "ours": times.pop("ours"), "peers": times})
    if path := options.path(device, "ragged"):
        measure.save(
            path, {"hardware": device.describe()["hardware"], "size": f"2^{bits}", "rows": rows}
        )


if __name__ == "__main__":
    measure.run_on_cpu_and_cuda(__doc__, run_device)

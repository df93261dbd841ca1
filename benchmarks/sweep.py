"""Look for cliffs: no call should take longer than our own sort to the same answer, plus a tenth.

It draws inputs from a grid of totals, row lengths, axes and data, in a fixed order until its time
is up, and makes every call on each. At one total it also times the peers.
"""

import random
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import measure
import numpy as np
from cases import Case, Run
from measure import Device, Options, Sample

import array_select as sel
from array_select._devices import runtime

Row = dict[str, Any]
ALLOWED = 1.1
# For each total, its share of the time.
CPU_TOTALS = {10**4: 0.08, 10**5: 0.2, 10**6: 0.5, 8 * 10**6: 0.22}
GPU_TOTALS = {10**4: 0.1, 10**5: 0.1, 10**6: 0.15, 2**24: 0.45, 10**8: 0.2}
# For each dtype and pattern, how often it is drawn.
DATA = {
    ("float32", "random"): 3,
    ("float64", "random"): 2,
    ("int16", "random"): 1,
    ("uint8", "random"): 1,
    ("float32", "some_nan"): 1,
    ("int32", "small_range"): 1,
    ("int64", "small_range"): 1,
    ("float32", "sorted"): 1,
    ("float64", "reversed"): 1,
}


def lengths(device: Device) -> list[int]:
    """Odd lengths throughout, and both sides of the thresholds that this device's planner has."""
    tuning = (runtime.cuda() if device.name == "cuda" else runtime.host()).tuning
    limits = {8, 32, 64} if device.is_gpu else set()
    limits |= {
        value
        for name, value in tuning.items()
        if name.endswith("_length") and name.startswith("host_") != device.is_gpu
    }
    sides = {limit + offset for limit in limits for offset in (-1, 1)}
    return sorted(n for n in sides | {2, 5, 17, 100, 365, 3001, 10_957, 300_007} if n > 1)


def layouts(total: int, device: Device) -> list[tuple[tuple[int, ...], int]]:
    """Shapes of about `total` elements, each with its axis: the last, the first or a middle one."""
    found: list[tuple[tuple[int, ...], int]] = [((total,), -1)] * 3
    for n in [n for n in lengths(device) if n < total // 3] + [total // 3]:
        rows = total // n
        found += [((rows, n), -1), ((n, rows), 0)]
        if (outer := int(rows**0.5)) > 1:
            found.append(((outer, n, rows // outer), 1))
    return found


def draw(total: int, device: Device) -> list[Case]:
    """All inputs of one total, in an order of which every beginning is a fair sample."""
    weights: Counter[Case] = Counter()
    for (dtype, pattern), weight in DATA.items():
        for shape, axis in layouts(total, device):
            weights[Case("sort", shape, axis, dtype=dtype, pattern=pattern)] += weight
    # Seeded by the title, so that a change of one threshold leaves the other inputs in place.
    return sorted(weights, key=lambda case: random.Random(case.title).expovariate(weights[case]))


def draw_for(seconds: float, device: Device) -> Iterator[Case]:
    """What a total leaves of its share of the time goes to the next."""
    deadline = time.monotonic()
    for total, share in (GPU_TOTALS if device.name == "cuda" else CPU_TOTALS).items():
        deadline += share * seconds
        for case in draw(total, device):
            if time.monotonic() > deadline:
                break
            yield case


def calls(base: Case) -> list[Case]:
    n, nan = base.length, "nan" if base.pattern == "some_nan" else ""
    found = [base, *(replace(base, function=f) for f in ("argsort", "argmax", f"{nan}median"))]
    found += [replace(base, function="kthvalue", k=(n + 1) // 2)]
    found += [replace(base, function="argpartition")]
    for k in sorted({min(8, n), min(50, n), n // 64, n // 8, n // 3, n} - {0}):
        found.append(replace(base, function="top_k", k=k))
    found.append(replace(base, function="top_k", k=max(n // 8, 1), ordered=False))
    found += [replace(base, function=f"{nan}quantile", places=p) for p in (3, 9, 30, 99) if p <= n]
    found += [replace(base, function="partition", places=p) for p in (1, 4, 30) if p < n]
    return found


def sort_of(case: Case, function: str) -> Case:
    return Case(function, case.shape, case.axis, pattern=case.pattern, dtype=case.dtype)


def read_off(case: Case, x: Any) -> Run:
    """Quantiles from our sort, with the arithmetic of the array's own library."""
    axis, place = case.axis, np.multiply(case.q, case.length - 1)
    shape = [-1 if a == axis % x.ndim else 1 for a in range(x.ndim)]
    is_tensor = hasattr(x, "data_ptr")
    put = partial(sys.modules["torch"].tensor, device=x.device) if is_tensor else np.asarray
    low, high = (put(rounded(place).astype(np.int64)) for rounded in (np.floor, np.ceil))
    weight = put((place % 1).astype(np.float32).reshape(shape))

    def quantiles() -> Any:
        rows = sel.sort(x, axis)
        below, above = (
            rows.index_select(axis, at) if is_tensor else rows.take(at, axis) for at in (low, high)
        )
        return below + (above - below) * weight

    return quantiles


def by_sorting(case: Case, x: Any) -> Run:
    """The same answer from our sort. To err against us, it does not count a row's NaNs."""
    axis, name = case.axis, case.function.removeprefix("nan")

    def along(index: Any) -> Any:
        return (slice(None),) * (axis % x.ndim) + (index,)

    if name in ("median", "quantile") and (hasattr(x, "data_ptr") or isinstance(x, np.ndarray)):
        return read_off(case, x)
    if name in ("median", "quantile", "partition"):
        return lambda: sel.sort(x, axis)
    if name in ("argmax", "argpartition"):
        return lambda: sel.argsort(x, axis, descending=name == "argmax")
    kept = along(slice(case.k) if name == "top_k" else slice(case.k - 1, case.k))

    def values_and_indices() -> Any:
        indices = sel.argsort(x, axis, descending=name == "top_k")[kept]
        indices = indices if case.ordered else sel.sort(indices, axis)
        return sel.take_along_axis(x, indices, axis), indices

    return values_and_indices


def strategies(case: Case, x: Any) -> str:
    call = case.ours(x)
    steps = sel.explain(call.func, *call.args, **call.keywords).steps
    counts = Counter(strategy for _, strategy in steps)
    return " + ".join(name if count == 1 else f"{count} {name}" for name, count in counts.items())


def peers_for(device: Device, case: Case) -> tuple[str, ...]:
    """The usual calls, at one total, meet the peers that need not compile for each dtype."""
    total = 2**24 if device.name == "cuda" else 10**6
    usual = case.places == 1 and "partition" not in case.function and case.ordered
    if (
        not usual
        or not total / 2 < case.size <= total
        or (case.function == "top_k" and case.k != 8)
    ):
        return ()
    return tuple(name for name in device.peers if name not in ("numbagg", "CuPy"))


def sweep_input(device: Device, chosen: list[Case], options: Options) -> list[Row]:
    sample = Sample(device, chosen[0])
    quick, careful = device.clock(1, 0.0005), device.clock(2, 0.001)
    patient = device.clock(7, 0.001)
    sorts = {n: quick.round(sample.ours(sort_of(chosen[0], n))) for n in ("sort", "argsort")}
    rows = []
    for case in chosen:
        sample.check(case)
        run = sample.ours(case)
        row: Row = {"title": case.title, "function": case.function.removeprefix("nan")}
        row["ours"] = sorts.get(case.function) or quick.round(run)
        row["strategy"] = strategies(case, sample.x)
        if case.function not in sorts:
            with_indices = case.function in ("argmax", "argpartition", "kthvalue", "top_k")
            sort = "argsort" if with_indices else "sort"
            row["by_sorting"] = sorts[sort]
            # Most calls clearly beat the bare sort. The others take turns with the whole way round.
            if row["ours"] > 0.8 * row["by_sorting"]:
                ways = {"ours": run, "by_sorting": by_sorting(case, sample.x)}
                row |= careful.take_turns(ways)
                if excess(row) > ALLOWED:  # as noise alone often makes it
                    row |= patient.take_turns(ways)
            row["sort_strategy"] = strategies(sort_of(case, sort), sample.x)
        if not options.ours and (names := peers_for(device, case)):
            ours, peers = sample.contest(case, quick, names)
            if peers and min(peers.values()) < ours:
                ours, peers = sample.contest(case, careful, names)
            if peers:
                peer = min(peers, key=peers.__getitem__)
                row |= {"peer": peer, "lead": peers[peer] / ours}
        rows.append(row)
        if options.verbose:
            print(line(row), flush=True)
    return rows


def excess(row: Row) -> float:
    return float(row["ours"] / row["by_sorting"])


def line(row: Row) -> str:
    text = f"{row['title']}: {row['ours']:.3g} ms by {row['strategy']}"
    if "by_sorting" in row:
        text = f"{excess(row):5.2f}x {text}; {row['by_sorting']:.3g} by {row['sort_strategy']}"
    return text + (f"; {row['lead']:.2f}x {row['peer']}'s speed" if "peer" in row else "")


def summarise(rows: list[Row]) -> Row:
    """Counts for each function, and the calls that are too slow, worst first."""

    def rounded(row: Row) -> Row:
        return {key: float(f"{v:.4g}") if isinstance(v, float) else v for key, v in row.items()}

    held, raced = ([row for row in rows if key in row] for key in ("by_sorting", "peer"))
    breaches = sorted((row for row in held if excess(row) > ALLOWED), key=excess, reverse=True)
    losses = sorted((row for row in raced if row["lead"] < 1), key=lambda row: row["lead"])
    return {
        "held": Counter(row["function"] for row in held),
        "raced": Counter(row["function"] for row in raced),
        "breaches": [rounded(row) for row in breaches],
        "losses": [rounded(row) for row in losses],
    }


def show(summary: Row, shown: int) -> None:
    breaches, losses = summary["breaches"], summary["losses"]
    print(f"{len(breaches)} of {summary['held'].total()} calls take over {ALLOWED} times our sort:")
    print(*map(line, breaches[:shown]), sep="\n")
    print("The worst for each function and strategy, and how many there are:")
    kinds: dict[tuple[str, str], list[Row]] = {}
    for row in breaches:
        main = " ".join(dict.fromkeys(w for w in row["strategy"].split() if not w.isdigit()))
        kinds.setdefault((row["function"], main), []).append(row)
    print(*(f"{len(rows):4} {line(rows[0])}" for rows in kinds.values()), sep="\n")
    if summary["raced"]:
        print(f"A peer is faster at {len(losses)} of {summary['raced'].total()} calls:")
        print(*map(line, losses[:shown]), sep="\n")


def sweep_device(device: Device, options: Options) -> bool:
    """True if every answer was right."""
    seconds = options.seconds or (55 if device.name == "cuda" else 160)
    description = device.describe()
    rows: list[Row] = []
    errors: list[str] = []
    sizes: list[int] = []
    for base in draw_for(seconds, device):
        chosen = [case for case in calls(base) if options.selects(case.title)]
        if not chosen or not device.first.holds(base.dtype):
            continue
        try:
            device.make_room()
            rows += sweep_input(device, chosen, options)
            sizes.append(base.size)
        except Exception as error:
            errors.append(f"{base.data_title}: {error!r}")
            print(f"FAILED: {base.data_title}\n{traceback.format_exc(-2)}", flush=True)
            if not device.works():
                break
    summary = summarise(rows)
    print(f"{device.name}: {len(sizes)} inputs, and {len(errors)} that failed.")
    show(summary, options.show)
    if path := options.path(device, "sweep"):
        extent = {"inputs": len(sizes), "largest": max(sizes, default=0), "errors": errors}
        measure.save(path, {**description, **extent, **summary})
    return not errors


def main() -> None:
    parser = Options.parser(__doc__)
    parser.add_argument("--seconds", type=float, help="start no input after so long")
    parser.add_argument("--show", type=int, default=20, help="how many of the worst to print")
    parser.add_argument("--verbose", action="store_true", help="print every call")
    options = parser.parse_args(namespace=Options())
    with options.steering():
        passed = [sweep_device(device, options) for device in options.devices()]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

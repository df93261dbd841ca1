"""Write the saved figures into docs/performance.md and the README, between their markers."""

import argparse
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks/results"
IN_README = {"cpu": "CPU", "cuda": "GPU"}
Row = dict[str, Any]


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(
        "| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]
    )


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def ratio(lead: float) -> str:
    return f"{number(lead)}x" if lead >= 1 else f"**{min(lead, 0.99):.2f}x**"


def ranked_peers(row: Row) -> list[str]:
    ranked = sorted(row["peers"].items(), key=lambda peer: peer[1])
    return [f"{name} {number(time)}" for name, time in ranked]


def lead(row: Row) -> float:
    return float(min(row["peers"].values()) / row["ours"])


def comparison(row: Row) -> list[str]:
    against = [ranked_peers(row)[0], ratio(lead(row))] if row["peers"] else ["", ""]
    return [row["title"], number(row["ours"]), *against]


def rows_of(results: Row, kind: str) -> list[Row]:
    return [row for row in results["rows"] if row["kind"] == kind]


def cases_section(results: Row) -> list[str]:
    versions = ", ".join(f"{name} {version}" for name, version in results["versions"].items())
    (read,) = rows_of(results, "read")
    speed = read["bytes_per_ms"]
    facts = f"{versions}. The fastest plain read, {read['by']}, ran at {speed / 1e6:.0f} GB/s."
    if "threads" in results:
        facts = f"We use {results['threads']} threads. {facts}"
    for row in rows_of(results, "start"):
        facts += f" A new process imports us and takes a first median in {row['seconds']:.2f} s."

    def cells(row: Row) -> list[str]:
        reads = f"{row['ours'] * speed / row['bytes']:.1f}" if row["bytes"] > 2**20 else ""
        return [*comparison(row), reads, ", ".join(ranked_peers(row)[1:])]

    header = ["call", "ours, ms", "fastest peer, ms", "lead", "reads", "other peers, ms"]
    return [facts, table(header, map(cells, rows_of(results, "case")))]


def variants_section(results: Row) -> list[str]:
    variants = {row["title"]: row for row in rows_of(results, "variants")}
    rows = [case | variants.get(case["title"], {}) for case in rows_of(results, "case")]

    def one_thread(row: Row) -> str:
        kept = f" ({ratio(lead(row) * row['ours'] / row['one_thread'])})" if row["peers"] else ""
        return number(row["one_thread"]) + kept

    columns: dict[str, tuple[str, Callable[[Row], str]]] = {
        "ours": ("ours, ms", lambda row: number(row["ours"])),
        "one_thread": ("one thread (lead)", one_thread),
        "usm": ("as a usm_ndarray", lambda row: number(row["usm"])),
        "cupy": ("as a CuPy array", lambda row: number(row["cupy"])),
        "neighbour": ("odd shape", lambda row: number(row["neighbour"])),
        "skewed": ("skewed data", lambda row: number(row["skewed"])),
        "workspace": ("workspace / input", lambda row: f"{row['workspace']:.1%}"),
    }
    columns = {key: column for key, column in columns.items() if any(key in row for row in rows)}
    return [
        "### The same calls, varied",
        table(
            ["call", *(title for title, _ in columns.values())],
            (
                [row["title"], *(c[1](row) if key in row else "" for key, c in columns.items())]
                for row in rows
            ),
        ),
    ]


def hard_data_section(results: Row) -> list[str]:
    rows = rows_of(results, "hard")
    if not rows:
        return []
    return [
        "### Other data",
        "Our time, as a multiple of that on random data.",
        table(
            ["call", *rows[0]["ratios"]],
            ([row["title"], *(f"{r:.1f}" for r in row["ratios"].values())] for row in rows),
        ),
    ]


def sweep_section(sweep: Row) -> list[str]:
    def worst_of_each(rows: list[Row]) -> list[Row]:
        """The rows come worst first."""
        worst: dict[str, Row] = {}
        for row in rows:
            worst.setdefault(row["function"], row)
        return list(worst.values())

    def count(row: Row, rows: list[Row], totals: Row) -> str:
        function = row["function"]
        return f"{sum(other['function'] == function for other in rows)} of {totals[function]}"

    breaches, losses = sweep["breaches"], sweep["losses"]
    parts = [
        "### Other shapes",
        f"A sweep over many shapes, dtypes and kinds of data, on {sweep['hardware']}, made "
        f"{sum(sweep['held'].values()):,} selections on {sweep['inputs']:,} inputs "
        f"of up to {sweep['largest']:,} elements. Of those, {len(breaches):,} took over a tenth "
        "longer than getting the same answer from our own sort.",
    ]
    if breaches:
        header = ["function", "such calls", "the worst", "ours, ms", "by sorting, ms"]
        cells = (
            [
                *(row["function"], count(row, breaches, sweep["held"]), row["title"]),
                *(number(row["ours"]), number(row["by_sorting"])),
            ]
            for row in worst_of_each(breaches)
        )
        parts.append(table(header, cells))
    raced = sum(sweep["raced"].values())
    parts.append(f"It timed {raced:,} calls beside the peers, and lost {len(losses):,}.")
    if losses:
        cells = (
            [
                *(row["function"], count(row, losses, sweep["raced"]), row["title"]),
                *(row["peer"], ratio(row["lead"])),
            ]
            for row in worst_of_each(losses)
        )
        parts.append(table(["function", "losses", "the worst", "peer", "lead"], cells))
    return parts


def cliffs_section(figures: Row) -> list[str]:
    jumps, steps = figures["jumps"], sum(figures["steps"].values())
    kinds: dict[tuple[str, str], list[Row]] = {}
    for row in jumps:  # they come worst first
        kinds.setdefault((row["function"], row["varies"]), []).append(row)
    cells = (
        [
            *(row["title"], f"{row['varies']} {row['before']:,}", *map(number, row["times"])),
            *(f"{row['jump']:.1f}x", str(len(others))),
        ]
        for row, *others in kinds.values()
        if row["jump"] > 2
    )
    header = ["call", "the step before", "its time, ms", "this one's, ms", "jump", "other jumps"]
    return [
        "### Cliffs",
        f"On {figures['hardware']}, the size, the length of a slice, `k`, the window, and the "
        f"numbers of quantiles and of groups changed in {steps:,} small steps. At {len(jumps)} of "
        "those the time for an element jumped by over 1.6 times, and at "
        f"{sum(row['jump'] > 2 for row in jumps)} by over 2. These are the worst of each kind.",
        table(header, cells),
    ]


def cores_section(figures: Row) -> list[str]:
    def cells(row: Row) -> list[str]:
        few, some, many = row["models"].values()
        return [
            *(row["title"], number(few["work"])),
            *(f"{model['work'] / few['work']:.2f}" for model in (some, many)),
            *(f"{many[part] / many['work']:.1%}" for part in ("serial", "largest")),
            *(f"{few['work'] / model['span']:.0f}x" for model in (some, many)),
        ]

    header = ["call", "work for 2, ms", "for 16", "for 64", "serial part", "largest task"]
    return [
        "### A model of many cores",
        "**No machine with many cores was timed.** Each call was planned for 2, 16 and 64 threads, "
        "and one thread ran each plan and timed its tasks. The work for 16 and 64 is a multiple of "
        "that for 2. The serial part and the largest task are shares of the work for 64. The last "
        "columns give the speed-up over one core that those tasks would allow. Memory bandwidth "
        "will keep a real machine below that.",
        table([*header, "on 16", "on 64"], map(cells, figures["rows"])),
    ]


def cluster_section(figures: Row) -> list[str]:
    return [
        "## On a dask cluster",
        f"An exact 0.99 quantile of {figures['gigabytes']:.0f} GB of float32, on "
        f"{figures['hardware']}, "
        f"with two one-thread workers limited to 1 GB each (dask {figures['dask']}), took "
        f"{figures['seconds']:.0f} s. That includes generating, slicing, rechunking and reshaping "
        "the data once for each of two passes. "
        f"The larger worker peaked at {figures['peak_bytes'] / 1e6:.0f} MB, and "
        f"{figures['spilled_bytes']:.0f} bytes were spilled. "
        "A second run, in which one worker was killed half-way, gave the same answer.",
    ]


def dask_sort_section(figures: Row) -> list[str]:
    return [
        f"Sorting {figures['gigabytes']:.0f} GB of float32 in {figures['blocks']} blocks, on such "
        f"workers on {figures['hardware']} (dask {figures['dask']}), took "
        f"{figures['seconds']:.0f} s. That includes generating the data and checking each block of "
        f"the result. The larger worker peaked at {figures['peak_bytes'] / 1e6:.0f} MB, and "
        f"{figures['spilled_bytes'] / 1e9:.1f} GB were spilled to disk. With one worker killed "
        f"half-way it took {figures['seconds_with_a_death']:.0f} s, and gave the same answer.",
    ]


def small_section(figures: Row) -> list[str]:
    """A column for each library."""
    libraries = {"numpy": "NumPy", "torch": "torch", "cupy": "CuPy", "usm": "dpctl"}
    cells: dict[str, dict[str, str]] = {}
    for row in figures["rows"]:
        ours, *theirs = row["times"]
        peer = f" ({number(theirs[0])}, {ratio(theirs[0] / ours)})" if theirs else ""
        cells.setdefault(row["title"], {})[libraries[row["library"]]] = number(ours) + peer
    header = list(next(iter(cells.values())))
    return [
        "### Small calls",
        f"Microseconds for a repeated call on {tuple(figures['shape'])} float32, in each "
        "library. In brackets are the time of that library's own function, and our lead over it.",
        table(["call", *header], ([title, *row.values()] for title, row in cells.items())),
    ]


def graphs_section(figures: Row) -> list[str]:
    def cells(times: Row) -> list[str]:
        peers = {name: 1e3 * time for name, time in times["peers"].items()}
        return comparison({"title": "", "ours": 1e3 * times["ours"], "peers": peers})[1:]

    against = ["fastest peer", "lead"]
    return [
        "### In a CUDA graph",
        "Microseconds for one call: among 20 that a graph replays, and as a whole call.",
        table(
            ["call", "ours, in a graph", *against, "ours, whole", *against],
            ([row["title"], *cells(row["graph"]), *cells(row["whole"])] for row in figures["rows"]),
        ),
    ]


def jax_section(figures: Row) -> list[str]:
    plain = {"numpy": "NumPy", "torch": "torch"}[figures["plain"]]
    method = f"JAX {figures['jax']}, whose own functions run under `jit` too. Indices are int32."
    others = {"eager": "ours, eager", "plain": f"ours on {plain}"}
    if "queued jit" in figures["rows"][0]:
        method += " The last two columns give the time for each of 20 calls that share one wait."
        others |= {"queued jit": "queued under jit", "queued plain": f"queued on {plain}"}
    header = ["call", "ours under jit, ms", "JAX's own, ms", "lead", *others.values()]

    def cells(row: Row) -> list[str]:
        against = [number(row["jit"]), number(row["jax"]), ratio(row["jax"] / row["jit"])]
        return [row["title"], *against, *(number(row[way]) for way in others)]

    return [
        "### JAX arrays",
        method,
        table(header, map(cells, figures["rows"])),
    ]


def ragged_section(figures: Row) -> list[str]:
    cells = ([*comparison(row), ", ".join(ranked_peers(row)[1:])] for row in figures["rows"])
    return [
        "### Ragged rows, groups and distinct rows",
        f"On {figures['size']} float32 values and {figures['hardware']}. Lengths are uniform, or "
        "else Pareto's with the index 1.1, a mean of about 12, and at most 10^6. Skewed labels are "
        "`groups * u**3` for a uniform `u`.",
        table(["call", "ours, ms", "fastest peer, ms", "lead", "other peers, ms"], cells),
    ]


def labelled_section(figures: Row) -> list[str]:
    versions = ", ".join(f"{name} {version}" for name, version in figures["versions"].items())
    cells = ([*comparison(row), ", ".join(ranked_peers(row)[1:])] for row in figures["rows"])
    return [
        "## Through xarray",
        f"`order.median(by=...)` beside `groupby(...).median()`, on a {tuple(figures['shape'])} "
        f"float32 cube of time, y and x with 30% NaN. {figures['hardware']}; {versions}.",
        table(["call", "ours, ms", "fastest peer, ms", "lead", "other peers, ms"], cells),
    ]


def machine(label: str, results: Row) -> str:
    if "threads" not in results:
        return f"{label}: {results['hardware']}."
    return (
        f"{label}: {results['hardware']}. We use {results['threads']} threads, as torch, polars, "
        "numbagg, OpenCV and DIPlib may; the other peers use one."
    )


def load(path: Path) -> Row:
    """A run in which something failed is not published, since that could hide a loss."""
    results: Row = json.loads(path.read_text())
    failed = [f"{r['title']}: {r['error']}" for r in results.get("rows", []) if "error" in r]
    if failed := failed + results.get("errors", []):
        raise SystemExit("\n".join([f"{path} has failures:", *failed]))
    return results


def replace(path: Path, parts: list[str]) -> None:
    text = "\n\n".join(parts)
    marked = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)
    path.write_text(marked.sub(lambda _: f"\n{text}\n\n", path.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS)
    folder = parser.parse_args().results
    page, machines = [], []
    for path in sorted(folder.glob("*-cases.json")):
        device, results = path.name.removesuffix("-cases.json"), load(path)
        label = "CPU" if device == "cpu" else "GPU"
        page += [f"## {label}: {results['hardware']}", *cases_section(results)]
        of_a_device = {
            "ragged": ragged_section,
            "graphs": graphs_section,
            "small": small_section,
            "jax": jax_section,
        }
        for kind, section in of_a_device.items():
            if (figures := folder / f"{device}-{kind}.json").exists():
                page += section(load(figures))
        page += variants_section(results) + hard_data_section(results)
        if (sweep := folder / f"{device}-sweep.json").exists():
            page += sweep_section(load(sweep))
        if (cliffs := folder / f"{device}-cliffs.json").exists():
            page += cliffs_section(load(cliffs))
        if (cores := folder / f"{device}-cores.json").exists():
            page += cores_section(load(cores))
        if device in IN_README:
            machines.append(machine(label, results))
    if not page:
        raise SystemExit(f"{folder} has no figures. Run benchmarks/run.py.")
    sections = {
        "labelled": labelled_section,
        "cluster": cluster_section,
        "dask_sort": dask_sort_section,
    }
    for name, section in sections.items():
        if (path := folder / f"{name}.json").exists():
            page += section(load(path))
    replace(ROOT / "docs/performance.md", page)
    replace(ROOT / "README.md", [" ".join(machines)])


if __name__ == "__main__":
    main()

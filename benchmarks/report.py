"""Write the saved figures into docs/performance.md and the README, between their markers."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks/results"
HEADLINES = ("C1", "C4", "C8", "C10", "C11", "G1", "G2", "G7", "G12", "G13")
SMALL_CALL_TARGET = 0.040  # ms
KEPT = 0.7  # of a target's lead, by odd shapes and skewed data
Row = dict[str, Any]


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(
        "| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]
    )


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def best_peer(row: Row) -> tuple[str, float]:
    peers: dict[str, float] = row["peers"]
    return min(peers.items(), key=lambda peer: peer[1])


def lead(row: Row) -> float:
    return float(best_peer(row)[1] / row["ours"])


def target(row: Row, device: str) -> str:
    if row["name"].startswith("C14") and device == "cpu":
        goal, met = f"{SMALL_CALL_TARGET} ms", row["ours"] <= SMALL_CALL_TARGET
    elif row["target"] is None:
        return ""
    elif device == "cpu":
        goal, met = f"{row['target']}x", lead(row) >= row["target"]
    else:
        goal, met = f"{row['target']} ms", row["ours"] <= row["target"]
    return goal if met else f"**missed**: {goal}"


def variant(row: Row, key: str, device: str) -> str:
    goal = row["target"] if device == "cpu" else best_peer(row)[1] / row["target"]
    text = f"{number(lead(row[key]))}x ({lead(row[key]) / lead(row):.2f})"
    return text if lead(row[key]) >= KEPT * goal else f"**missed**: {text}"


def machine(results: Row) -> str:
    return f"{results['hardware']}; " + ", ".join(
        f"{name} {v}" for name, v in results["versions"].items()
    )


def cases_section(device: str, results: Row) -> list[str]:
    rows, speed = results["cases"], results["bandwidth"]
    second = {"cpu": "usm_ndarray", "cuda": "CuPy array"}.get(device, "dpnp array")
    main = table(
        [
            "",
            "case",
            "ours, ms",
            "fastest peer, ms",
            "lead",
            "target",
            "over the floor",
            "other peers, ms",
        ],
        (
            [
                row["name"],
                row["title"],
                number(row["ours"]),
                f"{best_peer(row)[0]} {number(best_peer(row)[1])}",
                f"{number(lead(row))}x" if lead(row) >= 1 else f"**{lead(row):.2f}x**",
                target(row, device),
                f"{number(row['ours'] * speed / row['bytes'])}x" if row["bytes"] > 2**20 else "",
                ", ".join(
                    f"{name} {number(t)}"
                    for name, t in row["peers"].items()
                    if name != best_peer(row)[0]
                ),
            ]
            for row in rows
        ),
    )
    columns: dict[str, tuple[str, Any]] = {
        "second": (f"as {second}, ms", lambda row: number(row["second"])),
        "one_thread": (
            "one thread, ms (lead)",
            lambda row: (
                f"{number(row['one_thread'])} ({number(best_peer(row)[1] / row['one_thread'])}x)"
            ),
        ),
        "sycl_kernel": ("SYCL kernel, ms", lambda row: number(row["sycl_kernel"])),
        "neighbour": ("lead, odd shape", lambda row: variant(row, "neighbour", device)),
        "skewed": ("lead, skewed data", lambda row: variant(row, "skewed", device)),
        "workspace": ("workspace / input", lambda row: f"{row['workspace']:.1%}"),
    }
    columns = {key: column for key, column in columns.items() if any(key in row for row in rows)}
    variants = table(
        ["case", *(title for title, _ in columns.values())],
        (
            [
                row["name"] or row["title"],
                *(show(row) if key in row else "" for key, (_, show) in columns.items()),
            ]
            for row in rows
        ),
    )
    hard = results["hard_data"]
    start = ""
    if seconds := results.get("start_up"):
        start = f" A new process imports us and takes a first `nanmedian` in {seconds:.2f} s."
    return [
        f"The fastest plain read ran at {speed / 1e6:.0f} GB/s.{start}",
        main,
        "### Variants",
        variants,
        "### Hard data\n\nTime over that of random data. The aim is at most 4.",
        table(
            ["case", *hard[0]["ratios"]],
            (
                [
                    row["title"],
                    *(f"{r:.1f}" if r <= 4 else f"**{r:.1f}**" for r in row["ratios"].values()),
                ]
                for row in hard
            ),
        ),
        "### Growth\n\nTime for ten times the input, over that for the size shown. "
        "The aim is at most 12, or 15 for a comparison sort.",
        table(
            ["case", "ratio"], ([row["title"], f"{row['ratio']:.1f}"] for row in results["growth"])
        ),
    ]


def series(points: list[Row]) -> dict[tuple[str, str, int], list[Row]]:
    grouped: dict[tuple[str, str, int], list[Row]] = {}
    for point in points:
        grouped.setdefault((point["function"], point["dtype"], point["axis"]), []).append(point)
    return grouped


def plot(results: Row, path: Path) -> None:
    grouped = series(results["points"])
    functions = list(dict.fromkeys(key[0] for key in grouped))
    figure, panels = plt.subplots(
        2, len(functions), figsize=(15, 6), sharex=True, sharey=True, layout="constrained"
    )
    for (function, dtype, axis), points in grouped.items():
        panel = panels[axis + 1, functions.index(function)]
        panel.loglog(
            [p["length"] for p in points],
            [p["theirs"] / p["ours"] for p in points],
            ".-",
            label=dtype,
        )
        panel.axhline(1, color="black", linewidth=0.8)
        panel.set_title(f"{function}, {'last' if axis else 'leading'} axis")
    panels[0, 0].legend()
    figure.suptitle(results["hardware"])
    figure.supxlabel("row length")
    figure.supylabel("fastest peer's time / ours")
    figure.savefig(path, dpi=80)


def sweep_section(device: str, results: Row) -> list[str]:
    plot(results, ROOT / f"docs/sweep-{device}.png")
    points = results["points"]
    losses = series([p for p in points if p["theirs"] < p["ours"]])
    heading = f"### Sweep\n\n![Our lead over row length](sweep-{device}.png)"
    if not losses:
        return [
            heading,
            f"With {results['size']} elements, no peer is faster at any of {len(points)} points.",
        ]
    return [
        heading,
        f"With {results['size']} elements, a peer is faster at "
        f"{sum(map(len, losses.values()))} of {len(points)} points:",
        table(
            ["function", "dtype", "axis", "row length (our time over theirs)", "peer"],
            (
                [
                    function,
                    dtype,
                    str(axis),
                    ", ".join(f"{p['length']} ({p['ours'] / p['theirs']:.2f})" for p in lost),
                    ", ".join(sorted({p["peer"] for p in lost})),
                ]
                for (function, dtype, axis), lost in sorted(losses.items())
            ),
        ),
    ]


def cluster_section(figures: Row) -> list[str]:
    return [
        "## On a dask cluster",
        f"An exact 0.99 quantile of {figures['gigabytes']:.0f} GB of float32, on the CPU above, "
        f"with two one-thread workers limited to 1 GB each (dask {figures['dask']}), took "
        f"{figures['seconds']:.0f} s. That includes generating, slicing, rechunking and reshaping "
        "the data once for each of two passes. "
        f"The larger worker peaked at {figures['peak_bytes'] / 1e6:.0f} MB, and "
        f"{figures['spilled_bytes']:.0f} bytes were spilled. "
        "A second run, in which one worker was killed half-way, gave the same answer.",
    ]


def replace(path: Path, parts: list[str]) -> None:
    text = "\n\n".join(parts)
    marked = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)
    path.write_text(marked.sub(lambda _: f"\n{text}\n\n", path.read_text()))


def main() -> None:
    page, headlines, machines = [], [], []
    for path in sorted(RESULTS.glob("*-cases.json")):
        device, results = path.name.removesuffix("-cases.json"), json.loads(path.read_text())
        label = "CPU" if device == "cpu" else "GPU"
        page += [
            f"## {label}: {results['hardware']}",
            machine(results) + ".",
            *cases_section(device, results),
        ]
        if (sweep := RESULTS / f"{device}-sweep.json").exists():
            page += sweep_section(device, json.loads(sweep.read_text()))
        if device in ("cpu", "cuda"):
            machines.append(f"{label}: {results['hardware']}.")
            headlines += [
                [
                    label,
                    row["title"],
                    number(row["ours"]),
                    f"{best_peer(row)[0]} {number(best_peer(row)[1])}",
                    f"{number(lead(row))}x",
                ]
                for row in results["cases"]
                if row["name"] in HEADLINES
            ]
    if (cluster := RESULTS / "cluster.json").exists():
        page += cluster_section(json.loads(cluster.read_text()))
    replace(ROOT / "docs/performance.md", page)
    replace(
        ROOT / "README.md",
        [
            table(["", "float32", "ours, ms", "fastest peer, ms", "lead"], headlines),
            " ".join(machines),
        ],
    )


if __name__ == "__main__":
    main()

"""Draw the README's chart of our lead over the peers, docs/lead.svg, from the saved figures."""

from typing import Any

import matplotlib.pyplot as plt
from report import IN_README, RESULTS, ROOT, Row, lead, load, number, ranked_peers, ratio, rows_of

WIN, LOSS = "#2a7ab0", "#d1495b"
TICKS = (1, 3, 10, 30)


def headlines(results: Row) -> list[Row]:
    """The chosen cases, the worst on an input above 1 MB, and the worst of all, best first."""
    rows = [row for row in rows_of(results, "case") if row["peers"]]
    worst = min(rows, key=lead)
    worst_large = min((row for row in rows if row["bytes"] > 2**20), key=lead)
    chosen = [row for row in rows if row["headline"] or row is worst or row is worst_large]
    return sorted(chosen, key=lead, reverse=True)


def draw(axes: Any, label: str, results: Row) -> None:
    rows = headlines(results)
    leads = [lead(row) for row in rows]
    colours = [WIN if value >= 1 else LOSS for value in leads]
    axes.barh([row["title"] for row in rows], [value - 1 for value in leads], left=1, color=colours)
    for place, (row, value) in enumerate(zip(rows, leads, strict=True)):
        times = f"ours {number(row['ours'])} ms, {ranked_peers(row)[0]} ms"
        axes.text(1.08 * max(value, 1), place, f"{ratio(value).strip('*')} ({times})", va="center")
    raced = [lead(row) for row in rows_of(results, "case") if row["peers"]]
    losses = sum(value < 1 for value in raced)
    title = f"{label}: we lose {losses} of the benchmark's {len(raced)} calls; the worst is last"
    axes.set_title(title, loc="left", fontweight="bold")
    axes.set_xscale("log")
    axes.set_xlim(0.4, 30_000)  # the right side is room for the text
    axes.set_xticks(TICKS, [f"{tick}x" for tick in TICKS])
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)


def main() -> None:
    # With a fixed salt and no date, the same figures give the same file.
    plt.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "lead"})
    figure, panels = plt.subplots(len(IN_README), figsize=(9.5, 6.5), layout="constrained")
    figure.get_layout_engine().set(hspace=0.06)
    for axes, (device, label) in zip(panels, IN_README.items(), strict=True):
        draw(axes, label, load(RESULTS / f"{device}-cases.json"))
    panels[-1].set_xlabel("The fastest peer's time, divided by ours", loc="left")
    figure.savefig(ROOT / "docs/lead.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

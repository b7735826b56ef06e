"""The figures of PETSc logs."""

import math
from typing import Dict, List

from matplotlib.figure import Figure

from .drawing import MOST_BARS, Named, count_axis, plain
from .tables import Row, Tables, grouped

MOST_LOGS = 12
MOST_SIDE_BY_SIDE = 4


def _label(row: Row) -> str:
    return str(row["name"]) + (" *" if row["overlaps"] else "")


def time_by_event(logs: Dict[str, List[Row]]) -> Named:
    """Each bar starts where its parent's does, or where the bar before it at its depth ends."""
    for number, (file, rows) in enumerate(list(logs.items())[:MOST_LOGS], 1):
        least = sorted((row["mean_s"] for row in rows), reverse=True)[:MOST_BARS][-1]
        rows = [row for row in rows if row["mean_s"] >= least]
        figure = Figure(figsize=(9, 0.24 * len(rows) + 1.4), constrained_layout=True)
        axes = figure.add_subplot()
        starts, parents = {0: 0.0}, {0: 0.0}
        for place, row in enumerate(rows):
            depth = row["depth"]
            start = (parents if row["overlaps"] else starts).get(depth, 0.0)
            colour = f"C{depth % 10}" if row["event"] else "#b0b0b0"
            axes.barh(place, row["mean_s"], left=start, color=colour, alpha=0.45 if row["overlaps"] else 1)
            axes.annotate(f" {row['time_percent']:.0f}%", (start + row["mean_s"], place), va="center", fontsize=8)
            starts[depth + 1] = parents[depth + 1] = start
            if not row["overlaps"]:
                starts[depth] = start + row["mean_s"]
        axes.set_yticks(range(len(rows)))
        axes.set_yticklabels([plain(_label(row)) for row in rows])
        axes.set(xlabel="seconds on an average rank (* partly inside the bars above)", ylim=(len(rows) - 0.5, -0.5))
        shown = f" (log {number} of {len(logs)}; the first {MOST_LOGS} are drawn)" if len(logs) > MOST_LOGS else ""
        figure.suptitle(plain(f"Where the time goes: {file}{shown}"))
        yield f"log-{number}", figure


def side_by_side(logs: Dict[str, List[Row]]) -> Named:
    if len(logs) < 2:
        return
    times: Dict[str, Dict[str, float]] = {}
    files = list(logs)[:MOST_SIDE_BY_SIDE]
    for file in files:
        has_stages = len({row["stage"] for row in logs[file]}) > 1
        for row in logs[file]:
            if row["event"] and row["time_s"]:
                own = times.setdefault(f"{row['stage']}: {row['event']}" if has_stages else row["event"], {})
                own[file] = own.get(file, 0) + row["time_s"]
    names = sorted(times, key=lambda name: -max(times[name].values()))[: MOST_BARS // 2]
    figure = Figure(figsize=(9, 0.14 * len(names) * len(files) + 1.8), constrained_layout=True)
    axes = figure.add_subplot()
    height = 0.8 / len(files)
    for number, file in enumerate(files):
        places = [place - 0.4 + height * (number + 0.5) for place in range(len(names))]
        axes.barh(places, [times[name].get(file, math.nan) for name in names], height, label=plain(f" {file}"))
    axes.set_yticks(range(len(names)))
    axes.set_yticklabels([plain(name) for name in names])
    axes.set(xlabel="seconds on the slowest rank, inner events included", ylim=(len(names) - 0.5, -0.5))
    axes.legend(frameon=False)
    figure.suptitle(
        "Logs side by side" + (f" (the first {len(files)} of {len(logs)})" if len(logs) > len(files) else "")
    )
    yield "logs", figure


def scaling(points: List[Row]) -> Named:
    if not points:
        return
    figure = Figure(figsize=(6, 4), constrained_layout=True)
    axes = figure.add_subplot()
    ranks = [point["ranks"] for point in points]
    spreads = [point["time_s"] * (point["spread"] or 0) for point in points]
    axes.errorbar(ranks, [point["time_s"] for point in points], spreads, fmt="o", capsize=3, label="logs")
    axes.plot(ranks, [point["ideal_s"] for point in points], "k:", label="ideal")
    for point in points:
        axes.annotate(f"  {point['efficiency_percent']:.0f}%", (point["ranks"], point["time_s"]), fontsize=8)
    count_axis(axes, ranks, "ranks")
    axes.set(ylabel="seconds", ylim=(0, None))
    axes.legend(frameon=False)
    figure.suptitle("Scaling of the logs, with its efficiency")
    yield "log-scaling", figure


def log_figures(tables: Tables) -> Named:
    logs = grouped(tables.get("profile", []), lambda row: row["file"])
    yield from time_by_event(logs)
    yield from side_by_side(logs)
    yield from scaling(tables.get("log_scaling", []))

"""PETSc's solvers side by side."""

import statistics
import textwrap
from typing import List

from matplotlib.figure import Figure

from .drawing import MOST_BARS, Named, medians, plain
from .tables import Row, Tables, grouped


def _draw(title: str, rows: List[Row]) -> Figure:
    solvers = list(grouped(rows, lambda row: f"{row['solver']} {row['mat_type']}").items())[:MOST_BARS]
    figure = Figure(figsize=(9, 0.45 * len(solvers) + 1.6), constrained_layout=True)
    axes = figure.add_subplot()
    for place, (_, launches) in enumerate(solvers):
        _, totals, ranges = medians([place] * len(launches), launches, "to_goal_ms")
        if totals:
            setup_ms = statistics.median(launch["setup_ms"] for launch in launches if launch["to_goal_ms"])
            axes.barh(place, setup_ms, color="C1", label="set-up")
            axes.barh(place, totals[0] - setup_ms, left=setup_ms, xerr=ranges, color="C0", label="solve")
        axes.annotate(f"  {launches[0]['verdict']}", (totals[0] + ranges[1][0] if totals else 0, place), va="center")
    axes.set_yticks(range(len(solvers)))
    axes.set_yticklabels([textwrap.fill(plain(name), 44, break_on_hyphens=False) for name, _ in solvers])
    axes.set(xlabel="ms to the same true residual", ylim=(len(solvers) - 0.5, -0.5))
    handles = {label: handle for handle, label in zip(*axes.get_legend_handles_labels())}
    axes.legend(list(handles.values()), list(handles), frameon=False)
    figure.suptitle(plain(title))
    return figure


def solver_figures(tables: Tables) -> Named:
    run_of = {launch["file"]: launch["run"] for launch in tables["launches"]}
    systems = grouped(tables.get("solvers", []), lambda row: f"Solvers on {row['problem']}: {run_of[row['file']]}")
    for number, (title, rows) in enumerate(systems.items(), 1):
        yield f"solvers-{number}", _draw(title, rows)

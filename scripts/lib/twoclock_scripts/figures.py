"""The figures. A point is the median of its launches, and its bar their range."""

import math
import re
import textwrap
from typing import Callable, Dict, List, Optional, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from .drawing import MOST_BARS, Named, count_axis, medians, plain
from .log_figures import log_figures
from .solver_figures import solver_figures
from .tables import Row, Tables, grouped

MOST_PANELS = 12
FIGURE_NAME = re.compile(r"(rates|phases|log|solvers)-\d+|transports|machines|scaling|logs|log-scaling")
PHASES = {
    "kernel": "#1f77b4",
    "off_diagonal": "#aec7e8",
    "pack": "#2ca02c",
    "unpack": "#98df8a",
    "device_to_host": "#9467bd",
    "host_to_device": "#c5b0d5",
    "mpi_post": "#ffbb78",
    "mpi_wait": "#ff7f0e",
    "allreduce_wait": "#d62728",
    "allreduce_transfer": "#ff9896",
    "fence": "#7f7f7f",
    "host": "#c7c7c7",
}
HOST_ONLY_PHASES = {"mpi_post", "mpi_wait", "allreduce_wait", "allreduce_transfer", "fence", "host"}


def _panels(title: str, groups: Dict[str, List[Row]], draw: Callable[[Axes, List[Row]], None]) -> Figure:
    """Where there are too many panels, the longest-running cases are kept."""
    longest = sorted(groups, key=lambda name: -max(case["host_us"] or 0 for case in groups[name]))[:MOST_PANELS]
    names = [name for name in groups if name in longest]
    columns = min(len(names), 3)
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(max(4.0 * columns, 7), 3.0 * rows + 1), constrained_layout=True)
    handles = {}
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(plain(textwrap.fill(name, 44)), fontsize=9)
        draw(axes, groups[name])
        handles.update({label: handle for handle, label in zip(*axes.get_legend_handles_labels())})
    if handles:
        figure.legend(
            list(handles.values()), list(handles), loc="upper center", bbox_to_anchor=(0.5, 0), ncol=4, frameon=False
        )
    figure.suptitle(
        plain(title + (f" (the {len(names)} longest of {len(groups)})" if len(groups) > len(names) else ""))
    )
    return figure


def _colours(names: Sequence[str]) -> Dict[str, str]:
    return {name: f"C{number % 10}" for number, name in enumerate(dict.fromkeys(names))}


def _measured_runs(cases: List[Row]) -> Dict[str, List[Row]]:
    return grouped((case for case in cases if case["phases"]), lambda case: case["run"])


def rates_by_size(cases: List[Row]) -> Named:
    for number, (run, own) in enumerate(_measured_runs(cases).items(), 1):
        rated = [case for case in own if case["effective_gflops"]]
        colours = _colours([case["variant"] for case in rated])

        def draw(axes: Axes, panel: List[Row], colours: Dict[str, str] = colours) -> None:
            panel = sorted(panel, key=lambda case: int(case["bytes"]))
            for series in grouped(panel, lambda case: f"{case['variant']} {case['halo']}").values():
                sizes, name = [case["bytes"] for case in series], series[0]["variant"]
                for clock, style in (("effective", "o-"), ("achieved", "x--")):
                    points = medians(sizes, series, f"{clock}_gflops")
                    label = plain(f"{name}, {clock}")
                    axes.errorbar(*points, fmt=style, color=colours[name], ms=4, capsize=2, label=label)
            limited = [case for case in panel if case["limit_gflops"] and case["file"] == panel[0]["file"]]
            axes.plot(
                [case["bytes"] for case in limited],
                [case["limit_gflops"] for case in limited],
                "k_:",
                ms=10,
                label="limit, for plain CSR's bytes",
            )
            decades = [math.log10(panel[end]["bytes"]) for end in (0, -1)]
            axes.set(xscale="log", xlim=(10 ** math.floor(decades[0]), 10 ** math.ceil(decades[1] + 0.01)))
            axes.set(xlabel="bytes a call", ylabel="Gflop/s", ylim=(0, None))
            axes.xaxis.set_minor_formatter(NullFormatter())

        if rated:
            yield (
                f"rates-{number}",
                _panels(f"Both rates against size: {run}", grouped(rated, lambda case: str(case["op"])), draw),
            )


def where_time_goes(cases: List[Row]) -> Named:
    for number, (run, own) in enumerate(_measured_runs(cases).items(), 1):
        bars = [case for case in own if case["file"] == own[0]["file"] or case["halo"] != own[0]["halo"]]
        by_name = grouped(bars, lambda case: f"{case['case']} {case['halo']}".strip())
        # Cases that are all kernel say least.
        kept = sorted(by_name, key=lambda name: len(by_name[name][0]["phases"]), reverse=True)[:MOST_BARS]
        names = [name for name in by_name if name in kept]
        figure = Figure(figsize=(10, 0.24 * len(names) + 1.6), constrained_layout=True)
        axes = figure.add_subplot()
        for row, name in enumerate(names):
            _draw_phases(axes, row, by_name[name][0])
        axes.set_yticks(range(len(names)))
        axes.set_yticklabels([plain(f"{name}  ({by_name[name][0]['phases']['call']:,.1f} µs)") for name in names])
        axes.set(
            xlabel="% of the call (on a GPU: the device above, the host below)",
            xlim=(0, 100),
            ylim=(len(names) - 0.5, -0.5),
        )
        handles = {label: handle for handle, label in zip(*axes.get_legend_handles_labels())}
        axes.legend(list(handles.values()), list(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        figure.suptitle(
            plain(
                f"Where each call's time goes: {run}"
                + (f" ({len(names)} of {len(by_name)} cases)" if len(by_name) > len(names) else "")
            )
        )
        yield f"phases-{number}", figure


def _draw_phases(axes: Axes, row: int, case: Row) -> None:
    """A GPU works beside its host, so each gets half of the bar."""
    on_gpu = bool(case["gpus"])
    filled = {False: 0.0, True: 0.0}
    for phase, colour in PHASES.items():
        if not case["phases"].get(phase):
            continue
        lower = on_gpu and phase in HOST_ONLY_PHASES
        width = 100 * case["phases"].get(phase) / case["phases"]["call"]
        offset = (0.2 if lower else -0.2) if on_gpu else 0
        axes.barh(
            row + offset, width, 0.4 if on_gpu else 0.8, left=filled[lower], color=colour, label=phase.replace("_", " ")
        )
        filled[lower] += width


def _times_against(
    count_of: Callable[[Row], int], series_of: Callable[[Row], str], label: str, cases: List[Row], shows_scaling: bool
) -> Callable[[Axes, List[Row]], None]:
    colours = _colours([series_of(case) for case in cases])

    def draw(axes: Axes, panel: List[Row]) -> None:
        for name, series in grouped(panel, series_of).items():
            series = sorted(series, key=count_of)
            counts = [count_of(case) for case in series]
            colour = colours[name]
            places, times, ranges = medians(counts, series, "host_us")
            axes.errorbar(places, times, ranges, fmt="o", alpha=0.7, label=plain(name), color=colour, capsize=3)
            if shows_scaling and times:
                kernels = medians(counts, series, "device_us")
                axes.errorbar(*kernels, fmt="x", label=plain(f"{name}: kernels alone"), color=colour, capsize=3)
                # Work that is given for each rank or GPU should keep its time.
                is_weak = series[0]["problem"] != series[-1]["problem"] or series[0]["problem"].startswith("message")
                axes.plot(
                    places, [times[0] * (1 if is_weak else places[0] / count) for count in places], "k:", label="ideal"
                )
        count_axis(axes, map(count_of, panel), label)
        axes.set(ylabel="µs a call", ylim=(0, None))

    return draw


def _varying(
    cases: List[Row], name_of: Callable[[Row], str], value_of: Callable[[Row], object]
) -> Dict[str, List[Row]]:
    return {
        name: group for name, group in grouped(cases, name_of).items() if len({value_of(case) for case in group}) > 1
    }


def ranks_by_transport(cases: List[Row]) -> Named:
    def ranks(case: Row) -> int:
        return int(case["ranks_per_gpu"] or case["ranks"])

    def series(case: Row) -> str:
        return f"{case['halo']}: {case['hardware']}"

    with_halo = [case for case in cases if case["halo"] and case["ranks"]]
    on_gpus = [case for case in with_halo if case["gpus"]]
    label = "ranks per GPU" if on_gpus else "ranks"
    groups = _varying(on_gpus or with_halo, lambda case: str(case["case"]), lambda case: (ranks(case), case["halo"]))
    if groups:
        yield (
            "transports",
            _panels(
                f"Time against {label}, by transport", groups, _times_against(ranks, series, label, with_halo, False)
            ),
        )


def scaling(cases: List[Row]) -> Named:
    def resources(case: Row) -> int:
        return int(case["gpus"] or case["ranks"])

    def series(case: Row) -> str:
        return f"{case['machine']} {case['backend']}" + (" staged" if case["halo"] == "staged" else "")

    def name(case: Row) -> str:
        part: Optional[str] = case["part"]
        return f"{case['op']} {part} {case['variant']}" if part else str(case["case"])

    measured = [case for case in cases if case["phases"] or case["solver"]]
    groups = _varying(measured, name, resources)
    if groups:
        yield (
            "scaling",
            _panels("Scaling", groups, _times_against(resources, series, "GPUs, or ranks on a CPU", measured, True)),
        )


def machines(cases: List[Row]) -> Named:
    def draw(axes: Axes, panel: List[Row]) -> None:
        rows = grouped(panel, lambda case: f"{case['run']}: {case['variant']}")
        if len(rows) > MOST_BARS:
            axes.set_title(f"{axes.get_title()} ({MOST_BARS} of {len(rows)})", fontsize=9)
        for row, launches in enumerate(list(rows.values())[:MOST_BARS]):
            for key, style in (("effective", "oC0"), ("achieved", "xC1")):
                places, rates, ranges = medians([row] * len(launches), launches, f"{key}_gflops")
                axes.errorbar(rates, places, xerr=ranges, fmt=style, capsize=2, label=key)
        labels = [plain(textwrap.fill(label, 42)) for label in rows][:MOST_BARS]
        axes.set_yticks(range(len(labels)))
        axes.set_yticklabels(labels, fontsize=7)
        axes.set(xscale="log", xlabel="Gflop/s", ylim=(len(labels) - 0.5, -0.5))

    rated = [case for case in cases if case["problem"] and (case["effective_gflops"] or case["achieved_gflops"])]
    groups = _varying(
        rated,
        lambda case: f"{case['op']} {case['matrix']}",
        lambda case: (case["machine"], case["backend"]),
    )
    if groups:
        figure = _panels("Machines side by side", groups, draw)
        width, height = figure.get_size_inches()
        figure.set_size_inches(1.4 * width, 1.6 * height)
        yield "machines", figure


def all_figures(tables: Tables) -> Named:
    cases = [case for case in tables["cases"] if case["status"] == "ok"]
    for kind in (rates_by_size, where_time_goes, ranks_by_transport, machines, scaling):
        yield from kind(cases)
    yield from solver_figures(tables)
    yield from log_figures(tables)

"""Draws result files as figures, and as one HTML page that needs no other file."""

import base64
import importlib.util
import io
import sys
from html import escape
from pathlib import Path
from typing import Dict, List, Optional, Tuple

from . import UsageError, files, new_parser
from .tables import Row, Tables, grouped, load

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 75em; margin: 2em auto; padding: 0 1em; color: #222; }
img { max-width: 100%; margin: 1em 0; display: block; }
table { border-collapse: collapse; font-size: 13px; }
th, td { padding: .15em .7em; border-bottom: 1px solid #ddd; text-align: right; }
th:first-child, td:first-child { text-align: left; }
summary { cursor: pointer; margin: .4em 0; }
"""
SIGNATURE = "twoclock report"
PAGE_START = f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{SIGNATURE}</title>'
FORMATS = {"png", "svg", "pdf"}
MOST_TABLES = 50
COLUMNS = {
    "host_us": "host µs",
    "device_us": "device µs",
    "effective_gflops": "effective Gflop/s",
    "achieved_gflops": "achieved Gflop/s",
    "bandwidth_percent": "% of limit",
}


def _figure(value: Optional[float]) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _case_row(case: Row) -> List[str]:
    name = f"{case['case']} {case['halo']}"
    if case["status"] != "ok":
        return [f"{name}: {case['status']}, {case['reason']}"]
    return [name, *(_figure(case[key]) for key in COLUMNS)]


def _launch_section(launch: Row, cases: List[Row]) -> str:
    rows = ["".join(f"<th>{title}</th>" for title in ["case", *COLUMNS.values()])]
    rows += ["".join(f"<td>{escape(cell)}</td>" for cell in _case_row(case)) for case in cases]
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    summary = escape(f"{launch['run']} · {launch['about']}")
    return f"<details><summary>{summary}</summary><table>{table}</table></details>"


def _findings(tables: Tables) -> str:
    """One of each kind for each run."""
    run_of = {launch["file"]: launch["file" if launch["log_time_s"] else "run"] for launch in tables["launches"]}
    sections = []
    for run, findings in grouped(tables["launch_findings"], lambda finding: run_of[finding["file"]]).items():
        texts = {finding["id"]: escape(finding["text"]) for finding in findings}
        sections.append(f"<h3>{escape(run)}</h3><ul>{''.join(f'<li>{words}</li>' for words in texts.values())}</ul>")
    return "<h2>Findings</h2>" + "".join(sections[:MOST_TABLES]) if sections else ""


def _is_our_figure(content: bytes) -> bool:
    return SIGNATURE.encode() in content


def _save(page: str, figures: Dict[str, bytes], out: Path, force: bool) -> None:
    """Changes nothing unless every file may be written."""
    from .figures import FIGURE_NAME

    files.claim(out / "index.html", lambda content: content.startswith(PAGE_START.encode()), force)
    for name in figures:
        files.claim(out / name, _is_our_figure, force)
    out.mkdir(parents=True, exist_ok=True)
    for path in out.iterdir():
        is_left_over = FIGURE_NAME.fullmatch(path.stem) and path.suffix[1:] in FORMATS and path.name not in figures
        if is_left_over and path.is_file() and _is_our_figure(path.read_bytes()):
            path.unlink()
    for name, content in {**figures, "index.html": page.encode(errors="replace")}.items():
        files.write(out / name, content)


def _draw(tables: Tables, formats: List[str]) -> Tuple[str, Dict[str, bytes]]:
    """The page, and the figures by their files' names."""
    if importlib.util.find_spec("matplotlib") is None:
        raise UsageError("this needs matplotlib: apt-get install python3-matplotlib, or pip install matplotlib")
    from .figures import all_figures

    images, figures = [], {}
    for name, figure in all_figures(tables):
        for ending in {"png", *formats}:
            picture = io.BytesIO()
            figure.savefig(picture, format=ending, dpi=110, bbox_inches="tight", metadata={"Creator": SIGNATURE})
            if ending in formats:
                figures[f"{name}.{ending}"] = picture.getvalue()
            if ending == "png":
                encoded = base64.b64encode(picture.getvalue()).decode()
                images.append(f'<img alt="{name}" src="data:image/png;base64,{encoded}">')
    launches, cases = tables["launches"], grouped(tables["cases"], lambda case: case["file"])
    shown = f" (the first {MOST_TABLES} of {len(launches)})" if len(launches) > MOST_TABLES else ""
    parts = [
        f"{PAGE_START}<style>{STYLE}</style>",
        "<h1>twoclock report</h1>",
        "<p>Effective rates are by the host clock, which encloses launch, kernels, MPI and fence. "
        "Achieved rates are by the device clock, which sees the kernels alone. "
        f"A launch is taken by its {launches[0]['statistic']}. "
        "A point is the median of its launches, and its bar their range.</p>",
        *images,
        _findings(tables),
        f"<h2>Launches{shown}</h2>",
        *(_launch_section(launch, cases[launch["file"]]) for launch in launches[:MOST_TABLES]),
    ]
    return "\n".join(parts) + "\n</html>\n", figures


def main(argv: List[str]) -> int:
    parser = new_parser("report", __doc__, "sweep/ run.json --out report --format png,pdf")
    parser.add_argument("paths", nargs="+", type=Path, help="result files, PETSc logs, or folders of either")
    parser.add_argument("--out", type=Path, default=Path("report"), metavar="DIR", help="the folder to write (report)")
    parser.add_argument("--format", default="png", metavar="LIST", help="of the figures: png, svg, pdf")
    parser.add_argument("--force", action="store_true", help="replace files that twoclock did not write")
    options = parser.parse_args(argv)
    formats = options.format.lower().split(",")
    if not set(formats) <= FORMATS:
        parser.error("--format takes png, svg and pdf")
    try:
        _save(*_draw(load(options.paths), formats), options.out, options.force)
        print(options.out / "index.html")
    except (UsageError, OSError) as error:
        print(f"report: {error}", file=sys.stderr)
        return 2
    return 0

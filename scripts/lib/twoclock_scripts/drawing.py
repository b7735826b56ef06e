"""What all figures share."""

import statistics
from typing import Iterable, Iterator, List, Sequence, Tuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from .tables import Row, grouped

matplotlib.rcParams.update(
    {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "grid.alpha": 0.25}
)

MOST_BARS = 40
Named = Iterator[Tuple[str, Figure]]


def plain(words: str) -> str:
    """A $ in a name would start a formula."""
    return "".join(letter if letter.isprintable() else " " for letter in words).replace("$", r"\$")


def count_axis(axes: Axes, counts: Iterable[int], label: str) -> None:
    ticks = sorted(set(counts))
    axes.set(xscale="log", xlabel=label, xlim=(ticks[0] / 1.3, ticks[-1] * 1.3))
    axes.set_xticks(ticks)
    axes.set_xticklabels([str(count) for count in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def medians(
    places: Sequence[float], launches: Sequence[Row], key: str
) -> Tuple[List[float], List[float], List[List[float]]]:
    """Each place with its launches' median, and how far the least and the most lie from it."""
    known = ({"place": place, "value": launch[key]} for place, launch in zip(places, launches) if launch[key])
    by_place = sorted(grouped(known, lambda point: point["place"]).items())
    values = [[point["value"] for point in points] for _, points in by_place]
    middles = [statistics.median(own) for own in values]
    below = [middle - min(own) for middle, own in zip(middles, values)]
    above = [max(own) - middle for middle, own in zip(middles, values)]
    return [place for place, _ in by_place], middles, [below, above]

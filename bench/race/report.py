"""The race's results as lines, a summary and a chart."""

import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from race.contestants import FOOTHILL, FRONTS, NUMPY

_COLUMNS = 4
# The least ratio that is printed as 1.00x.
_LEVEL = 0.995


class Times(NamedTuple):
    floor_seconds: float
    seconds: dict[str, float]
    graph_seconds: dict[str, float] | None


def _lead(seconds: dict[str, float], front: str = FOOTHILL) -> tuple[float, str] | None:
    """A front's speed over the fastest peer, and that peer."""
    peers = [name for name in seconds if name not in FRONTS]
    if not peers or front not in seconds:
        return None
    fastest = min(peers, key=seconds.__getitem__)
    return seconds[fastest] / seconds[front], fastest


def _standing(seconds: dict[str, float]) -> str:
    lead = _lead(seconds)
    return f"{seconds[FOOTHILL] * 1e6:>7.1f}us" + (f"{lead[0]:>6.2f}x {lead[1]:<7}" if lead else "")


@dataclass(frozen=True)
class Result:
    """On a GPU, `seconds` includes the host's time and `graph_seconds` does not."""

    name: str
    family: str
    bytes_moved: int
    floor_seconds: float
    seconds: dict[str, float]
    graph_seconds: dict[str, float] | None

    @property
    def ratio(self) -> float:
        lead = _lead(self.seconds)
        assert lead is not None
        return lead[0]

    def line(self) -> str:
        if self.graph_seconds is None:
            share = self.floor_seconds / self.seconds[FOOTHILL]
            line = f"{self.name:<60}{share:>5.0%} of floor {_standing(self.seconds)}"
            return (
                f"{line:<108}NumPy {lead[0]:.2f}x" if (lead := _lead(self.seconds, NUMPY)) else line
            )
        line = f"{self.name:<44}{_standing(self.seconds)}"
        if FOOTHILL not in self.graph_seconds:
            return line
        share = self.floor_seconds / self.graph_seconds[FOOTHILL]
        return f"{line}|{_standing(self.graph_seconds)}{share:>5.0%}"


def _families(results: list[Result]) -> dict[str, list[Result]]:
    return {r.family: [s for s in results if s.family == r.family] for r in results}


def _mean(results: list[Result]) -> float:
    return statistics.geometric_mean(result.ratio for result in results)


def summary(results: list[Result]) -> str:
    def standing(leads: list[float]) -> str:
        mean, slower = statistics.geometric_mean(leads), sum(lead < _LEVEL for lead in leads)
        return f"{len(leads):>5}{mean:>7.2f}x{min(leads):>7.2f}x{slower:>8}"

    lines = [f"{'':<16}{'rows':>5}{'mean':>8}{'worst':>8}{'slower':>8}"]
    for family, rows in (_families(results) | {"all": results}).items():
        lines.append(f"{family:<16}{standing([row.ratio for row in rows])}")
        for label, leads in (
            ("from NumPy", [_lead(row.seconds, NUMPY) for row in rows]),
            ("in graphs", [_lead(row.graph_seconds or {}) for row in rows]),
        ):
            if any(leads):
                lines[-1] += f"    {label}{standing([lead[0] for lead in leads if lead])}"
    return "\n".join(lines)


def draw_chart(results: list[Result], caption: str, path: Path) -> None:
    families = _families(results)
    lines = math.ceil(len(families) / _COLUMNS)
    figure = Figure(figsize=(10, 0.5 + 2.5 * lines), layout="constrained")
    panels: list[Axes] = []
    for number, (family, rows) in enumerate(families.items(), 1):
        first = panels[0] if panels else None
        panel = figure.add_subplot(lines, _COLUMNS, number, sharex=first, sharey=first)
        panels.append(panel)
        for direction, marker, colour in (("forward", "o", "#1f6fb2"), ("train", "^", "#d9822b")):
            some = [row for row in rows if row.name.endswith(direction)]
            label = "forward and backward" if direction == "train" else direction
            panel.scatter(
                [row.bytes_moved for row in some],
                [row.ratio for row in some],
                18,
                colour,
                marker=marker,
                label=label,
            )
        panel.axhline(1, color="0.3", linewidth=1)
        panel.set(xscale="log", yscale="log", title=f"{family}: {_mean(rows):.1f}x")
        panel.set_xticks([1e4, 1e6, 1e8], ["10 kB", "1 MB", "100 MB"])
        panel.set_yticks([1, 2, 4, 8, 16, 32], ["1x", "2x", "4x", "8x", "16x", "32x"])
        panel.minorticks_off()
        panel.grid(color="0.9")
        panel.set_axisbelow(True)
    figure.supylabel("speed over the fastest peer", fontsize="medium")
    panels[0].legend(loc="upper left", fontsize="small")
    figure.supxlabel(f"bytes moved. {caption}", fontsize="small")
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "foothill"}):
        figure.savefig(
            path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None
        )

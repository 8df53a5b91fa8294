"""The race's results as lines, a summary and a chart."""

import math
import statistics
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from race.contestants import FOOTHILL

_COLUMNS = 4


@dataclass(frozen=True)
class Result:
    name: str
    family: str
    bytes_moved: int
    floor_seconds: float
    seconds: dict[str, float]

    @property
    def fastest_peer(self) -> str:
        return min(
            (name for name in self.seconds if name != FOOTHILL), key=self.seconds.__getitem__
        )

    @property
    def ratio(self) -> float:
        return self.seconds[self.fastest_peer] / self.seconds[FOOTHILL]

    def line(self) -> str:
        ours = self.seconds[FOOTHILL]
        return (
            f"{self.name:<60}{ours * 1e6:>9.1f} us {self.floor_seconds / ours:>4.0%} of floor "
            f"{self.ratio:>6.2f}x {self.fastest_peer}"
        )


def _families(results: list[Result]) -> dict[str, list[Result]]:
    return {r.family: [s for s in results if s.family == r.family] for r in results}


def _mean(results: list[Result]) -> float:
    return statistics.geometric_mean(result.ratio for result in results)


def summary(results: list[Result]) -> str:
    lines = [f"{'':<16}{'rows':>5}{'geometric mean':>16}{'worst':>8}{'slower rows':>13}"]
    for family, rows in (_families(results) | {"all": results}).items():
        worst, slower = min(row.ratio for row in rows), sum(row.ratio < 1 for row in rows)
        lines.append(f"{family:<16}{len(rows):>5}{_mean(rows):>15.2f}x{worst:>7.2f}x{slower:>13}")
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

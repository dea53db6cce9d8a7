"""Small charts side by side, for lines that would tangle on one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import rollunder.output.charts.chart as chart
from rollunder.output.charts.chart import FAINT, GREY, INK, SMALLEST, Chart
from rollunder.output.charts.labels import LINE, distinct, extent, short, wrapped

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_PLOT = 0.95  # the height of one panel, in inches


@dataclass(frozen=True, kw_only=True)
class Panels(Chart):
    """A panel for each series, which is a frame indexed by x, with p, low and high.

    All have the same scales. They are drawn on one Axes, which is all that a caller may have.
    """

    series: Mapping[str, pd.DataFrame]
    captions: Mapping[str, str]  # under a panel's name
    marked: Mapping[str, Sequence[float]]  # where a line has markers
    mark: str  # what a marker means
    in_percent: bool = True  # or else they are plain numbers, such as means

    @property
    def _columns(self) -> int:
        count = len(self.series)
        return min(count, 2 if self.narrow or count == 4 else 3)

    @property
    def _headings(self) -> list[tuple[str, str]]:
        """Each panel's name and caption, wrapped."""
        room = 0.85 * (self.width - self.margin) / self._columns
        return [
            (wrapped(label, room, 0.08), wrapped(short(self.captions.get(name, "")), room, 0.063))
            for name, label in zip(self.series, distinct(self.series), strict=True)
        ]

    @property
    def _row(self) -> float:
        """The height of a row of panels, with its headings."""
        return _PLOT + 0.22 + extent("\n".join(both).strip() for both in self._headings)[1]

    @property
    def height(self) -> float:
        return 0.35 + self._row * -(-len(self.series) // self._columns)

    def _y_label(self, y: float) -> str:
        if not y:
            return "0"
        return f"{100 * y:+.3g}%" if self.in_percent else f"{y:+.3g}"

    def draw(self, ax: Axes) -> Mapping[str, Artist]:
        # The scales and ticks that all the panels share.
        every, entries = pd.concat(self.series.values()), dict[str, "Artist"]()
        left, right = every.index.min(), max(every.index.max(), every.index.min() + 1)
        low, high = min(every.low.min(), 0), max(every.high.max(), 0.01)
        xs = [x for x in chart.round_ticks(4, True).tick_values(left, right) if left <= x <= right]
        ys = [y for y in chart.round_ticks(4).tick_values(low, high) if low <= y <= high]
        x_ticks, y_ticks = dict[float, str](), dict[float, str]()

        # Each panel's line, mapped into its own part of the Axes.
        for n, (name, line) in enumerate(self.series.items()):
            row, column = divmod(n, self._columns)
            # Across is in panels, and up is in inches from the top.
            floor, line = 0.08 - (row + 1) * self._row, line.sort_index()
            across = (left, right), (column + 0.05, column + 0.89)
            up = (low, high), (floor, floor + _PLOT)
            x, grid = np.interp(line.index, *across), np.interp(ys, *up)
            ax.hlines(grid, *across[1], [FAINT if y else GREY for y in ys], linewidth=0.8)
            p, *ends = (np.interp(line[end], *up) for end in ("p", "low", "high"))
            ax.fill_between(x, ends[0], ends[1], color=self.stroke(), alpha=0.25, linewidth=0)
            ax.plot(x, p, color=self.stroke(), linewidth=1.6)
            if (at := line.index.isin(self.marked.get(name, ()))).any():
                [entries[self.mark]] = ax.plot(x[at], p[at], "o", color=self.stroke(), ms=3.5)
            heading, caption = self._headings[n]
            top = -row * self._row - 0.08
            ax.text(across[1][0], top, heading, va="top", size=9, weight="bold", color=INK)
            top -= LINE * len(heading.split("\n"))
            ax.text(across[1][0], top, caption, va="top", size=SMALLEST, color=INK)
            x_ticks |= {np.interp(x, *across): f"{x:+g}" if x else "0" for x in xs}
            y_ticks |= dict(zip(grid, map(self._y_label, ys), strict=True))

        ax.set_xticks(list(x_ticks), list(x_ticks.values()))
        ax.set_yticks(list(y_ticks), list(y_ticks.values()))
        ax.set(xlim=(0, self._columns), ylim=(floor - 0.08, 0))
        ax.tick_params(labelsize=SMALLEST)
        ax.tick_params(axis="y", length=0)
        ax.spines[:].set_visible(False)
        return entries

"""A chart of points that fall in named zones, such as verdicts."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import rollunder.output.charts.chart as chart
from rollunder.output.charts.chart import FAINT, INK, Rows
from rollunder.output.charts.labels import distinct

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MARKERS = "os^Dv<>P"
_HEADING = 0.36  # inches above the rows, for two lines of the zones' names


@dataclass(frozen=True, kw_only=True)
class Grades(Rows):
    """Each series is a frame of the same names, with p, low and high, which may be missing."""

    series: Mapping[str, pd.DataFrame]
    zones: Sequence[str]  # from left to right
    edges: Sequence[float]  # between them

    @property
    def names(self) -> Sequence[object]:
        return list(next(iter(self.series.values())).index)

    @property
    def row_height(self) -> float:
        return max(0.75 * super().row_height, 0.08 + 0.07 * len(self.series))

    @property
    def height(self) -> float:
        return super().height + _HEADING

    def draw(self, ax: Axes) -> Mapping[str, Artist]:
        count, entries = len(self.series), dict[str, "Artist"]()
        for n, (name, frame) in enumerate(
            zip(distinct(self.series), self.series.values(), strict=True)
        ):
            rows = np.arange(len(frame)) + 0.76 * ((n + 0.5) / count - 0.5)
            colour = INK if self.style == "print" else self.fill(n)
            face = "white" if self.style == "print" and n % 2 else colour
            ax.hlines(rows, frame.low, frame.high, color=colour, linewidth=1, zorder=2)
            [entries[name]] = ax.plot(
                frame.p, rows, MARKERS[n], color=colour, mfc=face, ms=6 if count == 1 else 4.5
            )
        self.name_rows(ax)
        ax.set_ylim(top=-0.5 - _HEADING / self.row_height)
        for row in range(len(self.names)):
            ax.axhline(row - 0.5, color=FAINT, linewidth=0.6, zorder=1)
        self._shade_zones(ax)
        ax.tick_params(axis="y", length=0)
        ax.xaxis.set_major_locator(self.x_ticks())
        ax.xaxis.set_major_formatter(chart.percent_axis(ax.get_xlim()))
        return entries if count > 1 else {}

    def _shade_zones(self, ax: Axes) -> None:
        """Every zone is in view, even one that nothing falls in."""
        every = pd.concat(self.series.values())
        low, high = min(every.low.min(), self.edges[0]), max(every.high.max(), self.edges[-1])
        span = max(high - low, 0.01)
        left, right = (
            min(low - 0.04 * span, self.edges[0] - 0.1 * span),
            max(high + 0.04 * span, self.edges[-1] + 0.2 * span),
        )
        ax.set_xlim(left, right)
        bounds = itertools.pairwise([left, *self.edges, right])
        inches = (self.width - self.margin) / (right - left)
        for n, (name, (start, end)) in enumerate(zip(self.zones, bounds, strict=True)):
            if n % 2:
                ax.axvspan(start, end, color="#ececec", linewidth=0, zorder=0)
            # The name of a narrow zone is written above its neighbours'.
            is_narrow = (end - start) * inches < 0.075 * len(name)
            above = _HEADING * (0.75 if is_narrow and n % 2 else 0.25) / self.row_height
            ax.text(
                (start + end) / 2, -0.5 - above, name, ha="center", va="center", size=9, color=INK
            )

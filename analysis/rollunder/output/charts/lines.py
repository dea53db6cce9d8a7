"""Charts along a number line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import rollunder.output.charts.chart as chart
from rollunder.output.charts.chart import FAINT, GREY, INK, Chart
from rollunder.output.charts.labels import distinct
from rollunder.output.charts.naming import name_beside, name_inside

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "os^Dv<>P"


@dataclass(frozen=True, kw_only=True)
class Lines(Chart):
    """Each series is a frame indexed by x, with p, low and high."""

    series: Mapping[str, pd.DataFrame]
    percents: bool = True
    from_zero: bool = True
    level: float | None = None  # a line to judge them by
    marked: Mapping[str, Sequence[float]] | None = None  # where each has a marker, if not evenly

    def draw(self, ax: Axes) -> Mapping[str, Artist]:
        handles = []
        for n, (name, line) in enumerate(self.series.items()):
            colour = self.stroke(n)
            dashes, marker = _DASHES[n % len(_DASHES)], _MARKERS[n % len(_MARKERS)]
            line, gap = line.sort_index(), max(len(line) // 10, 1)
            every: slice | list[bool] = slice(n * gap // len(self.series), None, gap)
            if self.marked is not None:
                every = line.index.isin(self.marked.get(name, ())).tolist()
            handles += ax.plot(
                line.index,
                line.p,
                color=colour,
                linestyle=dashes,
                linewidth=1.8,
                marker=marker,
                markersize=4.5,
                markevery=every,
            )
            if (line.high > line.low).any():
                _band(ax, line, colour)
        if self.level is not None:
            ax.axhline(self.level, color=GREY, linewidth=1, zorder=1)
        if self.from_zero:
            ax.set_ylim(bottom=0)
        whole = all((line.index % 1 == 0).all() for line in self.series.values())
        _number_axes(ax, self.narrow, self.percents, whole)
        lines = dict(zip(distinct(self.series), handles, strict=True))
        if len(lines) == 1 or name_inside(ax, lines, self.level):
            return {}
        return {} if not self.narrow and name_beside(ax, lines) else lines


@dataclass(frozen=True, kw_only=True)
class Histogram(Chart):
    """A distribution: a frame indexed by number, with p, low and high."""

    chances: pd.DataFrame

    def draw(self, ax: Axes) -> None:
        x, p = self.chances.index.to_numpy(float), self.chances.p.to_numpy()
        if len(x) > 150:
            ax.plot(x, p, color=self.stroke(), linewidth=1.5)
            _band(ax, self.chances, self.stroke())
        else:
            width = 0.85 * np.diff(x).min(initial=np.inf if len(x) > 1 else 1)
            ax.bar(x, p, width, color=self.fill(), yerr=chart.error_bars(self.chances), ecolor=INK)
        ax.set_ylim(bottom=0)
        _number_axes(ax, self.narrow, whole=bool((x % 1 == 0).all()))


def _band(ax: Axes, line: pd.DataFrame, colour: str) -> None:
    ax.fill_between(line.index, line.low, line.high, color=colour, alpha=0.25, linewidth=0)


def _number_axes(ax: Axes, narrow: bool, percents: bool = True, whole: bool = True) -> None:
    ax.xaxis.set_major_locator(chart.round_ticks(5 if narrow else 10, integer=whole, min_n_ticks=1))
    ax.yaxis.set_major_locator(chart.round_ticks(7))
    if percents:
        ax.yaxis.set_major_formatter(chart.percent_axis(ax.get_ylim()))
    ax.grid(axis="y", color=FAINT, linewidth=0.8)

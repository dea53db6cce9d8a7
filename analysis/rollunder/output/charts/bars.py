"""Charts with a row for each name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import rollunder.output.charts.chart as chart
from rollunder.output.charts.chart import COLOURS, FAINT, GREY, INK, SMALLEST, Rows
from rollunder.output.charts.labels import MOST_LABELS
from rollunder.words import percent

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation


@dataclass(frozen=True, kw_only=True)
class Bars(Rows):
    """Named chances: a frame indexed by name, with p, low and high."""

    chances: pd.DataFrame
    level: float | None = None
    in_percent: bool = True  # or else they are plain numbers, such as means

    @property
    def names(self) -> Sequence[object]:
        return list(self.chances.index)

    def draw(self, ax: Axes) -> None:
        p, high = self.chances.p.to_numpy(), self.chances.high.to_numpy()
        errors, labelled = chart.error_bars(self.chances), len(p) <= MOST_LABELS
        ax.barh(
            range(len(p)), p, 0.7 if labelled else 1, color=self.fill(), xerr=errors, ecolor=INK
        )
        for row in range(len(p) if labelled else 0):
            shown = percent(p[row]) if self.in_percent else f"{p[row]:.1f}"
            label = _beside(ax, shown, (high[row], row), gap=4, size=9)
            label.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 1})
        if self.level is not None:
            ax.axvline(self.level, color=GREY, linewidth=1, zorder=0)
        self.name_rows(ax)
        room = 1 + 0.6 / (self.width - self.margin - 0.6)  # for the longest bar's label
        ax.set_xlim(0, room * max(high.max(), self.level or 0) or 1)
        if not self.in_percent:
            ax.xaxis.set_major_locator(self.x_ticks())
            return
        ticks = self.x_ticks().tick_values(*ax.get_xlim())
        ax.set_xticks([tick for tick in ticks if tick <= min(ax.get_xlim()[1], 1.0001)])
        ax.xaxis.set_major_formatter(chart.percent_axis(ax.get_xlim()))


@dataclass(frozen=True, kw_only=True)
class Stacks(Rows):
    """For each name, chances that add up to 1. The columns run from the mildest to the worst."""

    cells: pd.DataFrame

    @property
    def names(self) -> Sequence[object]:
        return list(self.cells.index)

    def draw(self, ax: Axes) -> Mapping[str, Artist]:
        from matplotlib import colormaps

        widths = self.cells.to_numpy(float, na_value=0).T  # [part, row]
        starts, rows = widths.cumsum(axis=0) - widths, range(len(self.cells))
        labelled, entries = len(rows) <= MOST_LABELS, dict[str, "Artist"]()
        # Shades that darken steadily keep their order in greyscale.
        depths = np.linspace(0.08, 1, len(widths))
        shades = colormaps["Greys" if self.style == "print" else "OrRd"]
        edge = 0.5 if self.style == "print" and labelled else 0
        least = 0.33 / (self.width - self.margin)  # the narrowest part with room for its label
        for name, width, start, depth in zip(self.cells, widths, starts, depths, strict=True):
            if not width.any():
                continue
            shade, ink = shades(depth), "white" if depth > 0.6 else "black"
            bars = ax.barh(rows, width, 0.7 if labelled else 1, start, color=shade, ec=INK, lw=edge)
            entries[str(name)] = bars[0]
            for row in np.flatnonzero(width >= least).tolist() if labelled else ():
                middle, text = start[row] + width[row] / 2, percent(width[row], 0)
                ax.text(middle, row, text, ha="center", va="center", fontsize=SMALLEST, color=ink)
        self.name_rows(ax)
        ax.xaxis.set_major_locator(self.x_ticks())
        ax.set_xlim(0, 1)
        ax.xaxis.set_major_formatter(chart.percent_axis((0, 1)))
        return entries


@dataclass(frozen=True, kw_only=True)
class Spans(Rows):
    """For each name, a stretch and some points on it."""

    stretches: pd.DataFrame  # low and high
    points: Mapping[str, pd.Series] = field(default_factory=dict)
    stretch_label: str = ""
    band: tuple[float, float] | None = None
    percents: bool = True
    labels: Sequence[str] = ()  # beside each stretch of plain numbers, in place of its ends

    @property
    def names(self) -> Sequence[object]:
        return list(self.stretches.index)

    def draw(self, ax: Axes) -> Mapping[str, Artist]:
        rows, entries = range(len(self.stretches)), dict[str, "Artist"]()
        if self.band:
            entries["the aim"] = ax.axvspan(*self.band, color="#e8e8e8", zorder=0)
        low, high = self.stretches.low, self.stretches.high
        width = 6 if len(rows) <= MOST_LABELS else 1
        colour = self.fill() if self.style == "print" else COLOURS[6]
        stretch = ax.hlines(rows, low, high, color=colour, linewidth=width)
        if self.stretch_label:
            entries[self.stretch_label] = stretch
        # Points are filled and hollow by turns, from the last, and the filled ones lie on top.
        looks = cycle(product("o^sDv<>ph*", [(INK, 4), ("white", 3)]))
        for name, (shape, (face, layer)) in zip([*self.points][::-1], looks, strict=False):
            [entries[name]] = ax.plot(
                self.points[name], rows, shape, color=INK, mfc=face, markersize=6, zorder=layer
            )
        self.name_rows(ax)
        ax.xaxis.set_major_locator(self.x_ticks())
        ax.grid(axis="x", color=FAINT, linewidth=0.8)
        if self.percents:
            ax.xaxis.set_major_formatter(chart.percent_axis(ax.get_xlim()))
            return entries
        ax.margins(x=0.18)
        labels = self.labels or [f"{start} to {end}" for start, end in zip(low, high, strict=True)]
        # A label keeps to the side of its stretch that has no point beyond it.
        crowded = np.fmax.reduce([high, *self.points.values()]) > high
        for row, label, start, end, left in zip(rows, labels, low, high, crowded, strict=True):
            text = _beside(ax, label, (start if left else end, row), -7 if left else 7, SMALLEST)
            text.set_horizontalalignment("right" if left else "left")
        return entries


def _beside(ax: Axes, text: str, point: tuple[float, float], gap: int, size: int) -> Annotation:
    """Write to the right of a point."""
    return ax.annotate(
        text, point, (gap, 0), textcoords="offset points", va="center", fontsize=size, color=INK
    )

"""A chart of gains and losses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import rollunder.output.charts.chart as chart
from rollunder.output.charts.chart import GREY, INK, Rows
from rollunder.output.charts.labels import MOST_LABELS

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True)
class Gains(Rows):
    """Bars either side of 0. Each series is a frame of the same names, with p, low and high."""

    series: Mapping[str, pd.DataFrame]
    in_percent: bool = True  # or else they are plain numbers, such as means

    @property
    def names(self) -> Sequence[object]:
        return list(next(iter(self.series.values())).index)

    @property
    def row_height(self) -> float:
        return max(super().row_height, 0.22 * len(self.series))

    def draw(self, ax: Axes) -> Mapping[str, Artist]:
        height, entries = 0.76 / len(self.series), dict[str, "Artist"]()
        for n, (name, frame) in enumerate(self.series.items()):
            p, errors = frame.p.to_numpy(float), chart.error_bars(frame)
            rows = np.arange(len(p)) - 0.38 + (n + 0.5) * height
            bars = ax.barh(rows, p, height, color=self.fill(n), xerr=errors, ecolor=INK)
            for bar in bars if self.style == "print" else ():
                bar.set(hatch="///" if n % 2 else "", edgecolor=INK, linewidth=0.5)
            entries[name] = bars[0]
            if len(p) <= MOST_LABELS:
                style = "+.1%" if self.in_percent else "+.1f"
                labels = [format(gain, style) if gain else "0" for gain in p]
                ax.bar_label(bars, labels, padding=3, fontsize=9, color=INK)
        self.name_rows(ax)
        ax.axvline(0, color=GREY, linewidth=1)
        ax.margins(x=0.45 if self.narrow else 0.2)
        ax.xaxis.set_major_locator(self.x_ticks())
        if self.in_percent:
            ax.xaxis.set_major_formatter(chart.percent_axis(ax.get_xlim()))
        return entries if len(entries) > 1 else {}

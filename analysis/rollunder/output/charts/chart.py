"""What every kind of chart has, and their styles.

Colours are Okabe and Ito's colour-blind-safe set, and every line also has its own dashes and
marker. Nothing here reads or sets matplotlib's defaults.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
import pandas as pd

from rollunder.arrays import Floats
from rollunder.output.charts.labels import LINE, distinct, extent, thinned, wrapped

# Every command imports the kinds of chart, so matplotlib waits until one is drawn.
if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.ticker import MaxNLocator, PercentFormatter

Style: TypeAlias = Literal["screen", "print"]
STYLES: tuple[Style, ...] = ("screen", "print")
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
INK, GREY, FAINT = "#222222", "#777777", "#dddddd"
MOST_LINES = 12
SMALLEST = 8  # points, for any text
# In inches. At these widths the smallest text can be read on A4 paper, and on a phone.
_WIDE, _NARROW = 7.5, 3.95


@dataclass(frozen=True, kw_only=True)
class Chart:
    """A chart as plain data, which `drawing` turns into a picture. A kind of chart adds its own
    data and overrides `draw`. Lengths are in inches."""

    title: str  # the point that it makes
    conditions: str = ""  # what the question was asked with, which goes under the title
    x: str = ""
    y: str = ""
    left_out: str = ""  # what the result has and the chart does not show
    style: Style = "screen"
    narrow: bool = False  # laid out for a phone

    @property
    def width(self) -> float:
        return _NARROW if self.narrow else _WIDE

    @property
    def height(self) -> float:
        """Inches for the plot and its ticks. The title, legend and footer are extra."""
        return 2.9 if self.narrow else 3.7

    @property
    def margin(self) -> float:
        """Inches beside the plot that labels take."""
        return 0.8

    def draw(self, ax: Axes) -> Mapping[str, Artist] | None:
        """Draw the plot, and return what a legend must explain."""
        raise NotImplementedError

    def fill(self, n: int = 0) -> str:
        """The colour of the nth series of bars."""
        greys = ("#999999", "#e0e0e0", "#555555")
        return greys[n % len(greys)] if self.style == "print" else COLOURS[n % len(COLOURS)]

    def stroke(self, n: int = 0) -> str:
        """The colour of the nth line."""
        return ("black", "#666666")[n % 2] if self.style == "print" else self.fill(n)


@dataclass(frozen=True, kw_only=True)
class Rows(Chart):
    """A chart with a row for each name."""

    @property
    def names(self) -> Sequence[object]:
        raise NotImplementedError

    @property
    def room(self) -> float:
        """The most inches that a name may take before it wraps."""
        return 1.7 if self.narrow else 3.4

    @cached_property
    def row_labels(self) -> dict[int, str]:
        """By row number, the wrapped names that there is room to show."""
        names = distinct(self.names, 140)
        return {n: wrapped(names[n], self.room) for n in thinned(names)}

    @property
    def margin(self) -> float:
        axis_label = 0.2 if self.y else 0
        return 0.3 + extent(self.row_labels.values())[0] + axis_label

    @property
    def row_height(self) -> float:
        least = 0.34 if len(self.names) <= 12 else LINE
        return max(least, 0.87 * extent(self.row_labels.values())[1] + 0.055)

    @property
    def height(self) -> float:
        return 0.4 + self.row_height * max(len(self.row_labels), 2)

    def name_rows(self, ax: Axes) -> None:
        """Put the names down the left, the first at the top."""
        ax.set_yticks(list(self.row_labels), list(self.row_labels.values()), linespacing=1)
        ax.set_ylim(len(self.names) - 0.5, -0.5)

    def x_ticks(self) -> MaxNLocator:
        return round_ticks(max(int((self.width - self.margin) / 0.5), 3))


@dataclass(frozen=True)
class Vector:
    """A chart as SVG, for a report's page."""

    svg: bytes
    least_width: int  # the CSS width in px at which its smallest text can still be read


@dataclass(frozen=True)
class Picture:
    """A drawn chart: a file's bytes, its description, and for a page its two layouts as SVG."""

    data: bytes
    alt: str
    wide: Vector | None = None  # for a desktop and for paper
    narrow: Vector | None = None  # for a phone


def error_bars(chances: pd.DataFrame) -> Floats | None:
    """How far low and high are from p, or None if all are exact."""
    p, low, high = (chances[end].to_numpy(float) for end in ("p", "low", "high"))
    return np.abs([p - low, high - p]) if (high > low).any() else None


def percent_axis(limits: tuple[float, float]) -> PercentFormatter:
    """Writes chances as percentages, with decimals only if the axis is short."""
    from matplotlib.ticker import PercentFormatter

    return PercentFormatter(1, decimals=0 if limits[1] - limits[0] > 0.07 else None)


def round_ticks(most: int, integer: bool = False, min_n_ticks: int = 2) -> MaxNLocator:
    """About `most` ticks or fewer, in steps of 1, 2 or 5 times a power of ten."""
    from matplotlib.ticker import MaxNLocator

    return MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer, min_n_ticks=min_n_ticks)

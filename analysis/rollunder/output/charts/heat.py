"""A table of shaded cells."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import rollunder.output.charts.chart as chart
from rollunder.output.charts.chart import INK, SMALLEST, Rows
from rollunder.output.charts.labels import LINE, MOST_LABELS, distinct, extent, thinned, wrapped
from rollunder.words import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap

# The losing end is the darker. Greys cannot turn, so they take a step at 50%.
_TURNING = {
    "screen": [(0, "#7f2704"), (0.25, "#ee8a45"), (0.5, "#f7f5f0"), (1, "#4a9bd1")],
    "print": [(0, "#111111"), (0.499, "#707070"), (0.5, "#c4c4c4"), (1, "#fafafa")],
}
_KEY = 0.75  # the inches that the scale takes


@dataclass(frozen=True, kw_only=True)
class Heat(Rows):
    """A heat map. The index and columns of `cells` name its rows and columns, and `scale` says
    what the shades measure."""

    cells: pd.DataFrame
    scale: str
    write: Callable[[float], str] | None = None  # for numbers that are not chances
    turns: bool = False  # for win shares, which are even at 50%

    @property
    def _league(self) -> bool:
        """Whether the columns repeat the rows' names at such length that numbers do better."""
        rows, columns = self.cells.axes
        return rows.equals(columns) and self._named(0) and extent(map(str, rows))[0] > 1

    def _named(self, axis: int) -> bool:
        """Whether the rows (0) or columns (1) have names, rather than a long run of numbers."""
        labels = self.cells.axes[axis]
        return len(labels) <= 20 or labels.dtype.kind not in "iu"

    @property
    def names(self) -> Sequence[object]:
        names = list(self.cells.index)
        return [f"{n}. {name}" for n, name in enumerate(names, 1)] if self._league else names

    @property
    def room(self) -> float:
        return 1.4 if self.narrow else 1.9 if self.cells.shape[1] > 10 else 3.2

    @cached_property
    def row_labels(self) -> dict[int, str]:
        return super().row_labels if self._named(0) else _round_ones(list(self.cells.index), 12)

    @property
    def _numbered(self) -> bool:
        """Whether the columns are headed by numbers."""
        return self._league or self.cells.columns.dtype.kind in "iu"

    @property
    def width(self) -> float:
        """Wider than usual only if the columns' names cannot otherwise stand side by side."""
        named = 0 if self._numbered else len(thinned(self.cells.columns))
        return max(super().width, self.margin + 0.135 * named)

    @property
    def _cell(self) -> float:
        """The width of a cell."""
        return float((self.width - self.margin) / self.cells.shape[1])

    @cached_property
    def _headings(self) -> tuple[dict[int, str], int]:
        """The columns' labels, and their angle."""
        columns, cell = list(self.cells.columns), self._cell
        if self._numbered:
            numbers = list(range(1, len(columns) + 1)) if self._league else columns
            if extent(map(str, numbers))[0] + 0.04 <= cell:
                return dict(enumerate(map(str, numbers))), 0
            return _round_ones(numbers, 6 if self.narrow else 12), 0
        names = distinct(columns)
        level = extent(word for name in names for word in name.split())[0] + 0.05 <= cell
        room = cell - 0.04 if level else 1.9 if cell > 2.2 * LINE else 6
        angle = 0 if level else 45 if cell > 0.22 and extent(names)[0] < 1.2 else 90
        return {n: wrapped(names[n], room) for n in thinned(names)}, angle

    @property
    def height(self) -> float:
        headings, angle = self._headings
        length, depth = extent(headings.values())
        below = length * np.sin(np.radians(angle)) if angle else depth - LINE
        return float((super().height if self._named(0) else 0.6 * self.width) + below + _KEY)

    def _shades(self) -> Colormap:
        from matplotlib import colormaps
        from matplotlib.colors import LinearSegmentedColormap

        if self.turns:
            return LinearSegmentedColormap.from_list("turning", _TURNING[self.style])
        return colormaps["Greys" if self.style == "print" else "Blues"]

    def draw(self, ax: Axes) -> None:
        # The shaded cells.
        values = self.cells.to_numpy(float, na_value=np.nan)
        most = float(np.nanmax(values, initial=0)) or 1
        top = most if self.write or (most < 0.5 and not self.turns) else 1
        least = float(np.nanmin(values, initial=0)) if self.write else 0
        shades = self._shades().with_extremes(bad="white")
        # An exact half must not fall on the losing side through rounding.
        image = ax.imshow(
            values.round(6), shades, vmin=least, vmax=top, aspect="auto", interpolation="nearest"
        )

        # The scale, below them.
        plot = self.width - self.margin
        bar = ax.figure.colorbar(
            image,
            ax=ax,
            location="bottom",
            format=None if self.write else chart.percent_axis((0, top)),
            ticks=[0, 0.25, 0.5, 0.75, 1] if self.turns else chart.round_ticks(5),
            shrink=min(3 / plot, 0.9),
            aspect=min(3, 0.9 * plot) / 0.11,
            fraction=0.2,
            pad=0.08 / self.height,
        )
        bar.set_label(wrapped(self.scale, plot), fontsize=9, color=INK)
        bar.ax.tick_params(labelsize=SMALLEST)

        # The names of the rows and columns.
        self.name_rows(ax)
        headings, angle = self._headings
        ax.set_xticks(list(headings), list(headings.values()), rotation=angle)
        for label in ax.get_xticklabels() if angle == 45 else ():
            label.set(ha="right", rotation_mode="anchor")

        # A number in each cell, if it fits, in white where the shade's luminance is low.
        if self._cell >= 0.21 and self._named(0) and len(values) <= MOST_LABELS:
            for row, column in np.argwhere(~np.isnan(values)):
                value = values[row, column]
                text = self.write(value) if self.write else percent(value, 0).removesuffix("%")
                dark = np.dot(shades(image.norm(round(value, 6)))[:3], (0.3, 0.59, 0.11)) < 0.5
                ink = "white" if dark else "black"
                written = ax.text(column, row, text, ha="center", va="center", color=ink)
                written.set(fontsize=SMALLEST, in_layout=False)
        ax.spines[:].set_visible(False)


def _round_ones(numbers: Sequence[int], most: int) -> dict[int, str]:
    """By place, labels for about `most` of a long run of numbers, round ones if possible."""
    ticks = chart.round_ticks(most).tick_values(min(numbers), max(numbers))
    found = [n for n, number in enumerate(numbers) if number in ticks]
    return {n: str(numbers[n]) for n in (found if len(found) > 2 else thinned(numbers, most))}

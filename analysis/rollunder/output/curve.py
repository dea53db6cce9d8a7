"""A question's key figures at each value of --vary: as a grid and as a chart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from rollunder.errors import NothingToChartError
from rollunder.output.charts import Bars, Chart, Heat, Lines, short
from rollunder.output.charts.chart import MOST_LINES
from rollunder.output.key_figures import KeyFigures
from rollunder.output.shapes import plus_minus
from rollunder.output.tables import Percents, Table, grid, text

Setting: TypeAlias = int | float | str  # one value of a varied key

_MOST_ACROSS = 10  # values that a grid has as columns, when it has several lines
_MOST_IN_A_HEAT_MAP = 40  # rows


class Curve:
    """One or two varied keys, and the lines that they give.

    `points` has a row for each line at each value: x, other, line, p, low and high. `x` is the
    value of the key that runs along the chart, and `other` that of any second key.
    """

    def __init__(
        self, keys: Sequence[str], figures: Mapping[tuple[Setting, ...], KeyFigures]
    ) -> None:
        values = [[*dict.fromkeys(each)] for each in zip(*figures, strict=True)]
        # Words make no number line, so the second key goes along the chart if only it has numbers.
        along = 1 if _places(values[0]) is None and _places(values[-1]) else 0
        self.key, self.xs, self.places = keys[along], values[along], _places(values[along])
        self.other_key = keys[1 - along] if len(keys) > 1 else ""
        self.others: Sequence[Setting] = values[1 - along] if self.other_key else [""]
        # The one with most rows, since another may lack a row that is nothing there.
        self.about = max(figures.values(), key=lambda each: len(each.rows))
        if len({each.what for each in figures.values()}) > 1:
            self.about = replace(self.about, what=self.about.plainly, level=None)
        if len({each.unit for each in figures.values()}) > 1:
            self.about = replace(self.about, unit="number")
        rows = [
            (at[along], at[1 - along] if self.other_key else "", *row)
            for at, each in figures.items()
            for row in each.rows[["p", "low", "high"]].dropna().itertuples()
        ]
        points = pd.DataFrame(
            rows, columns=["x", "other", "line", "p", "low", "high"], dtype=object
        )
        points = points.astype(dict.fromkeys(["p", "low", "high"], float))
        self.points = _telling(points.drop_duplicates(["x", "other", "line"]), self.about)
        self.lines: list[str] = [*self.points.line.unique()]
        self.dropped = points.line.nunique() - len(self.lines)

    @property
    def percents(self) -> Percents:
        return Percents(self.points[:0] if self.about.unit == "number" else self.points)

    # The grid.

    def table(self, subject: str) -> Table:
        """The varied keys along the edges. The one that takes less room goes across."""
        keys = " and ".join(filter(None, [self.key, self.other_key]))
        title = f"{self.measured(self.lines)} by {keys}"
        title = f"{subject}: {title}" if subject else title[0].upper() + title[1:]
        orders = {"line": self.lines, "x": self.xs, "other": self.others}
        headings = {"line": "", "x": self.key, "other": self.other_key}
        if self.other_key:
            widths = {edge: len(orders[edge]) * max(len(headings[edge]), 6) for edge in orders}
            across, down = sorted(["other", "x"], key=widths.__getitem__)
            edges = ["line", down] if len(self.lines) > 1 else [down]
        elif len(self.lines) > 3 and len(self.xs) <= max(_MOST_ACROSS, len(self.lines)):
            edges, across = ["line"], "x"
        else:
            edges, across = ["x"], "line"
        written = self._cells()
        rows = pd.MultiIndex.from_product([pd.Index(orders[edge], object) for edge in edges])
        cells = []
        for row in rows:
            at = {"line": next(iter(self.lines), ""), "other": ""}
            at |= dict(zip(edges, row, strict=True))
            places = ({**at, across: column} for column in orders[across])
            cells.append([written.get((p["x"], p["other"], p["line"]), "") for p in places])
        header = [
            at_value(headings[across], column).strip() or self.about.what
            for column in orders[across]
        ]
        shown = grid(
            title, pd.DataFrame(cells, rows, header), str, map(headings.__getitem__, edges)
        )
        rest = "What does not change is left out." if self.dropped else ""
        return replace(shown, footnote=f"{self.percents.footnote} {rest}".strip())

    def _cells(self) -> dict[tuple[Setting, Setting, str], str]:
        """Each point as text, to the digits that its interval supports."""
        percents, unit, cells = self.percents, self.about.unit, {}
        whole = (self.points.p % 1 == 0).groupby(self.points.line).all()
        for x, other, line, p, low, high in self.points.itertuples(index=False):
            if unit != "number":
                cell = percents.signed(p) if unit == "gain" else percents(p)
            else:
                cell = (
                    f"{p:,.0f}" if whole[line] and low == high else plus_minus(p, (high - low) / 2)
                )
            cells[x, other, line] = cell
        return cells

    # The chart.

    @cached_property
    def main(self) -> list[str]:
        """The lines that the headline is about."""
        return [line for line in self.lines if line not in self.about.asides]

    def series(self, lines: Sequence[str]) -> dict[str, pd.DataFrame]:
        """Each of these lines at each value of any second key, indexed by x in rising order."""
        order = dict(zip(self.xs, self.places or range(len(self.xs)), strict=True))
        parts = dict(iter(self.points.groupby(["line", "other"], sort=False)))
        series = {}
        for line, other in ((line, other) for line in lines for other in self.others):
            if (line, other) in parts:
                words = [line] if len(lines) > 1 or not self.other_key else []
                words += [at_value(self.other_key, other)] if self.other_key else []
                rows = parts[line, other]
                series[", ".join(words)] = rows.set_axis([*map(order.get, rows.x)]).sort_index()
        return series

    def measured(self, lines: Sequence[str]) -> str:
        """What these lines are of. A lone line may say more than the axis does."""
        if len(lines) != 1 or not lines[0]:
            return self.about.what
        return lines[0] if self.about.asides else f"{self.about.what} ({short(lines[0])})"

    def chart(self, title: str) -> Chart:
        """Lines where they can be told apart, bars for one line of words, or else a heat map."""
        lines = self.main if self.other_key or self.places is None else self.lines
        if not (series := self.series(lines)):
            raise NothingToChartError("There is nothing to chart, since no value gives a figure.")
        about, y = self.about, self.measured(lines)
        left_out = "" if lines == self.lines else "The table has more."
        if self.places is None and len(series) == 1 and (self.points.p >= 0).all():
            [rows] = series.values()
            bars = rows.set_axis([*map(str, rows.x)])
            chart = Bars(title=title, x=y, y=self.key, chances=bars, left_out=left_out)
            return replace(chart, level=about.level, in_percent=about.unit != "number")
        tangled = len(series) > MOST_LINES or (len(lines) > 1 and len(self.others) > 1)
        if self.places is None or tangled:
            return self._heat(title, y, series, left_out)
        return Lines(
            title=title,
            x=f"{self.key}, in %" if isinstance(self.xs[0], str) else self.key,
            y=y,
            series=series,
            percents=about.unit != "number",
            from_zero=about.unit == "chance" and not about.peers,
            level=0 if about.unit == "gain" else about.level,
            left_out=left_out,
        )

    def _heat(self, title: str, y: str, series: Mapping[str, pd.DataFrame], left_out: str) -> Heat:
        by_x = {name: dict(zip(rows.x, rows.p, strict=True)) for name, rows in series.items()}
        rows = [[line.get(x, np.nan) for x in self.xs] for line in by_x.values()]
        whole = all(isinstance(x, int) for x in self.xs)
        cells = pd.DataFrame(rows, [*series], self.xs if whole else [*map(str, self.xs)])
        if len(cells) > _MOST_IN_A_HEAT_MAP:
            moving = (cells.max(axis=1) - cells.min(axis=1)).nlargest(_MOST_IN_A_HEAT_MAP)
            left_out += f" Shows the {len(moving)} of {len(cells):,} rows that move most."
            cells = cells[cells.index.isin(moving.index)]
        heat = Heat(title=title, x=self.key, cells=cells, scale=y, left_out=left_out)
        if self.about.unit == "chance":
            return replace(heat, scale=f"{y}, in %", turns=self.about.level == 0.5)
        if self.about.unit == "gain":
            return replace(heat, scale=f"{y}, in points", cells=100 * cells, write="{:.0f}".format)
        return replace(heat, write="{:.3g}".format)


def at_value(key: str, value: object) -> str:
    """Such as "level 3"."""
    return f"{key} {text(value)}"


def _places(values: Sequence[Setting]) -> list[float] | None:
    """Where values lie on a number line, if they are all numbers or all percentages."""
    if all(re.fullmatch(r"-?\d+(\.\d+)?%", str(value)) for value in values):
        return [float(str(value)[:-1]) for value in values]
    return None if any(isinstance(value, str) for value in values) else [*map(float, values)]


def _telling(points: pd.DataFrame, about: KeyFigures) -> pd.DataFrame:
    """Without the lines that say nothing, unless none says more.

    Those are numbers that never move or only repeat a varied value, and lesser chances that are
    always 0, such as a draw's. The line that a headline is about always stays.
    """
    of_line = points.p.groupby(points.line)
    if about.unit == "number":
        tells = of_line.transform("nunique") > 1
        for key in ("x", "other"):
            tells &= (points.p != points[key]).groupby(points.line).transform("any")
    elif about.unit == "chance" and (about.asides or about.level is None):
        tells = of_line.transform("max") != 0
    else:
        return points
    if about.asides:
        tells |= ~points.line.isin(about.asides)
    return points[tells] if tells.any() else points

"""Makes charts, and parts of their titles, from tidy tables."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import pandas as pd

from rollunder.errors import NothingToChartError, RollunderError
from rollunder.output import shapes
from rollunder.output.charts.bars import Bars
from rollunder.output.charts.chart import MOST_LINES, Chart
from rollunder.output.charts.labels import short
from rollunder.output.charts.lines import Histogram, Lines
from rollunder.output.shapes import mean_of, with_interval
from rollunder.words import listed, percent, spaced

_Line = TypeVar("_Line")
_ENDS = 15  # a chart of a long ranking shows so many from each end
# The views that any distribution has.
RUNNING: dict[str, Callable[[pd.Series], pd.Series]] = {
    "at_least": shapes.at_least,
    "at_most": pd.Series.cumsum,
}


def distribution(
    trials: int | None,
    parts: Mapping[str, pd.Series],
    what: str,
    view: str | None,
    unfinished: float = 0,
) -> Chart:
    """A histogram of one distribution, or lines for several.

    `parts` are series of chances by number, under their names, and `what` is what is counted.
    `view` is None or one of `RUNNING`. `unfinished` is the chance that is in no series.
    """
    parts = {name: p.sort_index() for name, p in parts.items()}
    if not parts or not all(p.sum() for p in parts.values()):
        raise NothingToChartError("There is nothing to chart, since it never finishes.")
    name, p = next(iter(parts.items()))
    title = _running_title(name, p, what, view) if view else _mean_title(parts, what)
    running = RUNNING.get(view or "", lambda p: p)
    shown, left_out = some_lines(parts)
    if unfinished > 1e-6:
        left_out += f" Leaves out the {percent(unfinished)} that do not finish."
    series = {name: with_interval(running(p), trials)[_body(p)] for name, p in shown.items()}
    y = f"chance of this or {'more' if view == 'at_least' else 'less'}" if view else "chance"
    if len(series) == 1:
        return Histogram(title=title, x=what, y=y, chances=series[name], left_out=left_out)
    return Lines(title=title, x=what, y=y, series=series, left_out=left_out)


def some_lines(lines: Mapping[str, _Line]) -> tuple[dict[str, _Line], str]:
    """As many lines as can be told apart, and a sentence if that is not all of them."""
    shown = dict(list(lines.items())[:: -(-len(lines) // MOST_LINES)])
    return shown, f"Shows {len(shown)} of {len(lines):,} lines." if len(shown) < len(lines) else ""


def both_ends(table: pd.DataFrame, by: str, ascending: bool = False) -> tuple[pd.DataFrame, str]:
    """A long ranking's first and last rows, and words for the axis. A short one stays as it is."""
    if len(table) <= 3 * _ENDS:
        return table, ""
    ranked = table.sort_values(by, ascending=ascending, kind="stable")
    ends = pd.concat([ranked[:_ENDS], ranked[-_ENDS:]])
    return ends, f": the first and last {_ENDS} of {len(table)}"


def _running_title(name: str, p: pd.Series, what: str, view: str) -> str:
    """A title that gives the running total at the median."""
    middle = shapes.quantile(p.index, p, 0.5)
    chance = percent(min(RUNNING[view](p)[middle], 1))
    amount = f"{spaced(view)} {middle:g}"
    units = what.removesuffix("s") if middle == 1 else what
    event = f"it takes {amount} {units}" if what.endswith("s") else f"the {what} is {amount}"
    return f"{name}: {event}, {chance} of the time"


def _mean_title(parts: Mapping[str, pd.Series], what: str) -> str:
    means = [round(mean_of(p.index, p, None)[0], 1) + 0.0 for p in parts.values()]
    mean = f"{min(means):,.1f}" + (f" to {max(means):,.1f}" if max(means) > min(means) else "")
    average = f"{mean} {what} on average" if what.endswith("s") else f"the average {what} is {mean}"
    return f"{next(iter(parts))}: {average}" if len(parts) == 1 else average.capitalize()


def leaders(scores: pd.Series, way: int = 1) -> str:
    """Whoever has the most, or with `way` -1 the least. All of them, if they tie."""
    ranked = (way * scores).round(9)
    return listed(map(short, ranked.index[ranked == ranked.max()]), 3)


def _body(p: pd.Series) -> pd.Series:
    """Which numbers to draw. A long distribution loses the tails that would show as nothing."""
    faint, zero = 1e-4 * p.sum(), -1e-18  # a chance of zero may be a little less, by rounding
    past_the_low_tail = p.cumsum() >= (faint if len(p) > 40 else zero)
    before_the_high_tail = shapes.at_least(p) >= (faint if len(p) > 20 else zero)
    return past_the_low_tail & before_the_high_tail


def refuse_view(view: str | None, needs: str) -> None:
    """For a chart that has no running totals."""
    if view:
        raise RollunderError(f"The view {view} needs {needs}.")


def named_bars(table: pd.DataFrame, labels: Iterable[str], title: str, x: str = "chance") -> Bars:
    """A bar for each row of a table that has p, low and high."""
    return Bars(title=title, x=x, chances=table.set_axis(list(labels)))

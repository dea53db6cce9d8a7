"""The few numbers of a result that --vary follows from one value to the next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from rollunder.output.shapes import mean_of

Unit = Literal["chance", "gain", "number"]  # a gain is a change in a chance


@dataclass(frozen=True)
class KeyFigures:
    """Each row is one line of the curve, so it must have the same name at every value."""

    rows: pd.DataFrame  # p, low and high, indexed by name. A lone row's name may be empty.
    what: str  # the y axis, in words that can follow "the"
    unit: Unit = "chance"
    level: float | None = None  # a line to judge them by, such as an even chance
    peers: bool = False  # whether the point is that they should stay level with one another
    asides: Sequence[str] = ()  # the names of rows that the headline is not about
    plainly: str = "figure"  # in place of `what`, if that is itself what changes with the value


def named(table: pd.DataFrame, names: Iterable[object], measure: str = "p") -> pd.DataFrame:
    """A table's rows, as `KeyFigures` takes them. Where it has no interval, they are exact."""
    p = table[measure]
    rows = pd.DataFrame({"p": p, "low": table.get("low", p), "high": table.get("high", p)})
    return rows.astype(float).set_axis([*map(str, names)])


def means(
    table: pd.DataFrame, column: str, names: Iterable[str], trials: int | None, what: str
) -> KeyFigures:
    """The mean of `column` in each of a table's distributions. `names` says whose each row is."""
    found = {}
    for name, rows in table.groupby(pd.Series([*names], table.index, object), sort=False):
        # The rows may leave out what never finished, and then fewer trials are behind them.
        if share := rows.p.sum():
            mean, half = mean_of(rows[column], rows.p, trials and max(round(trials * share), 1))
            found[name] = mean, mean - half, mean + half
    rows = pd.DataFrame([*found.values()], [*found], ["p", "low", "high"], float)
    return KeyFigures(rows, what, "number")

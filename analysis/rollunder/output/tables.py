"""A table as a person reads it: text in every cell."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rollunder.output.shapes import at_least, digits_for, mean_of, plus_minus
from rollunder.words import percent, spaced

Writer: TypeAlias = Callable[[Any], str]  # from a cell of a DataFrame to its text

_TAIL = 0.0005
_NUMBER = re.compile(r"|never|[-+<>]?[\d,]+(\.\d+)?%?( [(±].*)?")


@dataclass(frozen=True)
class Table:
    """A title, a header and rows of text, for the terminal, a page or Markdown to lay out."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # leading columns that name a row
    footnote: str = ""

    def under(self, conditions: str) -> "Table":
        """With any conditions in its title, so that they go wherever it is copied."""
        return replace(self, title=f"{self.title} ({conditions})") if conditions else self

    def cut(self, rows: int, columns: int) -> "Table":
        """No larger than this, with a note of what is left out."""
        if len(self.rows) <= rows and len(self.header) <= columns:
            return self
        shown = f"{min(rows, len(self.rows)):,} of {len(self.rows):,} rows"
        if len(self.header) > columns:
            shown += f" and {columns} of {len(self.header):,} columns"
        footnote = f"{self.footnote} Showing {shown}; the CSV has them all.".strip()
        kept = [row[:columns] for row in self.rows[:rows]]
        return replace(self, header=self.header[:columns], rows=kept, footnote=footnote)

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so line up on the right."""
        rows = self.rows[:200]
        return [all(_NUMBER.fullmatch(row[n]) for row in rows) for n in range(len(self.header))]


@dataclass(frozen=True)
class Printout:
    """All that is shown of a result, in a terminal, a notebook or Markdown."""

    tables: Sequence[Table]
    notes: Sequence[str]
    provenance: str
    house_rules: Sequence[str]
    assumptions: Sequence[str]
    in_full: bool = False  # whether the lists are part of the answer, and so never folded away
    notices: Sequence[str] = ()  # on how the roster was read

    @property
    def lists(self) -> list[tuple[str, Sequence[str]]]:
        """The lists at the foot that have anything in them, with their headings."""
        every = {
            "House rules:": self.house_rules,
            "Assumed:": self.assumptions,
            "In the roster:": self.notices,
        }
        return [(heading, lines) for heading, lines in every.items() if lines]


def text(value: object) -> str:
    """A cell as a person reads it, when nothing says how else to write it."""
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "never" if math.isinf(value) else f"{value:.10g}"
    return str(value)


class Percents:
    """Writes one result's chances with no more digits than its intervals support."""

    def __init__(self, table: pd.DataFrame, summed_trials: int | None = None) -> None:
        """`table` has low and high. Give `summed_trials` if sums of its rows will be written."""
        self.half = 100 * float((table.high - table.low).max()) / 2 if len(table) else 0.0
        if summed_trials:
            # A sum of rows can lie near 50%, where the interval is widest.
            self.half = max(self.half, 98 / math.sqrt(summed_trials))
        self.digits = digits_for(self.half)
        if not self.half and "p" in table:
            # Exact chances get as few decimals as lose nothing, and two at most.
            p = table.p.to_numpy()[:100_000]
            enough = (n for n in (0, 1) if np.allclose(p, p.round(n + 2), rtol=1e-12, atol=0))
            self.digits = next(enough, 2)

    def __call__(self, p: float) -> str:
        return "" if pd.isna(p) else percent(max(p, 0), self.digits)

    def signed(self, gain: float) -> str:
        """A gain in a chance, such as "+4.0%"."""
        return "0" if gain == 0 else f"{100 * gain:+z.{self.digits}f}%"

    @property
    def footnote(self) -> str:
        """A sentence on the widest interval. Empty if the chances are exact."""
        digits = self.digits + 1
        bound = math.ceil(self.half * 10**digits) / 10**digits
        return f"Each 95% interval is within ±{bound:.{digits}f} points." if self.half else ""


class Means(Percents):
    """The same for means, such as of damage, which are written as plain numbers."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.half = float((table.high - table.low).max()) / 2 if len(table) else 0.0
        self.digits = digits_for(self.half)

    def __call__(self, p: float) -> str:
        return "" if pd.isna(p) else f"{p:,.{self.digits}f}"

    def signed(self, gain: float) -> str:
        return "0" if gain == 0 else f"{gain:+z,.{self.digits}f}"

    @property
    def footnote(self) -> str:
        return super().footnote.replace(" points", "")


def percent_outside(p: float, band: tuple[float, float], digits: int = 0) -> str:
    """A chance outside a band, with as many digits as it takes not to round into it."""
    low, high = (round(100 * edge, 9) for edge in band)
    while digits < 4 and low <= round(100 * p, digits) <= high:
        digits += 1
    return percent(p, digits)


def grid(title: str, frame: pd.DataFrame, write: Writer, corner: Iterable[str] = ()) -> Table:
    """A frame whose index names the rows, and whose cells are all written the same way."""
    names = list(corner) or [spaced(str(name)) for name in frame.index.names]
    rows = [
        [*map(text, label if isinstance(label, tuple) else [label]), *map(write, cells)]
        for label, cells in zip(frame.index, frame.to_numpy().tolist(), strict=True)
    ]
    return Table(title, [*names, *map(text, frame.columns)], rows, len(names), _footnote(write))


def listing(title: str, frame: pd.DataFrame, labels: int = 1, **writers: Writer) -> Table:
    """A frame's columns as they are, except those given a way to be written."""
    columns = [list(map(writers.get(name, text), frame[name].tolist())) for name in frame.columns]
    footnote = _footnote(*writers.values())
    header = ["chance" if name == "p" else spaced(name) for name in frame.columns]
    return Table(title, header, list(zip(*columns, strict=True)), labels, footnote)


def _footnote(*writers: Writer) -> str:
    return next((write.footnote for write in writers if isinstance(write, Percents)), "")


def distribution_table(table: pd.DataFrame, column: str, title: str, trials: int | None) -> Table:
    """The chance of each number in `column`, with running totals both ways and the mean."""
    p = table.groupby(column).p.sum()
    chances = pd.DataFrame({"chance": p, "at least": at_least(p), "at most": p.cumsum()})
    mean = plus_minus(*mean_of(p.index, p, trials))
    return grid(f"{title}: mean {column} {mean}", chances, Percents(table, trials))


def until_the_tail(p: pd.DataFrame, percents: Percents, title: str, rest: float) -> Table:
    """Rows for tests or rounds, a running total, and one row for all the unlikely late ones."""
    done = p.sum(axis=1).cumsum()
    kept = int((done < done.max() - _TAIL).sum()) + 1
    table = p[:kept].assign(**{"over by then": done[:kept]}).rename(index=text)
    if kept < len(p):
        table.loc["later"] = [*p[kept:].sum(), done.max()]
    shown = grid(title, table, percents)
    unfinished = [["unfinished", percents(rest), *[""] * p.shape[1]]] if rest > 1e-12 else []
    return replace(shown, rows=[*shown.rows, *unfinished])

"""The figures that moved since an earlier report, shown so that no table crowds out another."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from rollunder.errors import NothingToChartError
from rollunder.output.charts import Chart, Spans
from rollunder.output.result import Basis, Result
from rollunder.output.tables import Table
from rollunder.words import percent

_SHOWN, _MOST_CHANGED, _TOLD = 5, 10, 2
# What our own tables hold. Any other goes by its name.
_TITLES = {
    "outcomes": "Outcomes of a test",
    "situations": "Passing in a situation",
    "opposed": "Opposed tests",
    "opposed-readings": "Opposed tests, by reading",
    "initiative-leads": "Acting first",
    "positions": "Places in initiative",
    "orders": "Whole orders of initiative",
    "actions": "Characters' actions",
    "tournament": "Win shares in duels",
    "ranking": "Mean win shares",
    "duel": "The duel",
    "fight-length": "The duel's length",
    "worth": "What a point is worth",
    "fates": "Fates in a fight",
    "losses": "Losses in a fight",
    "compare": "Rule sets compared",
}
# A designer asks first who wins, so these lead the headline where they moved.
_OF_THE_ROSTER = ("tournament", "ranking", "duel", "actions")


class Moves(Result):
    """Its table has table, row, before, after, change and unit, the largest change first."""

    groups: Mapping[str, pd.DataFrame]  # for each table, the few rows to show
    subjects: Mapping[str, str]

    measure = None

    @staticmethod
    def of(
        moved: pd.DataFrame, basis: Basis, subjects: Mapping[str, str], changed: Sequence[str]
    ) -> "Moves":
        """`changed` names the characters whose sheets changed."""
        groups = {name: _few(rows, changed) for name, rows in moved.groupby("table", sort=False)}
        # Points are not to be weighed against chances.
        order = sorted(groups, key=lambda name: groups[name].unit.iloc[0] != "chance")
        table = moved[["table", "row", "before", "after", "change", "unit"]]
        return Moves(table, basis, {name: groups[name] for name in order}, subjects)

    @property
    def provenance(self) -> str:
        return "Exact values are compared where both reports have them. Noise is left out."

    @property
    def headline(self) -> str:
        """The largest move of the characters' odds, and the largest of any other."""
        own = [name for name in _OF_THE_ROSTER if name in self.groups]
        others = [name for name in self.groups if name not in own]
        rolls = [name for name in others if name.startswith(("outcomes", "situations", "opposed"))]
        names = [*own[:1], *rolls[:1]] or others[:1]
        return f"The odds moved. {' '.join(self._sentence(name, 1) for name in names)}"

    def sentences(self) -> Iterator[str]:
        return (self._sentence(name, _TOLD) for name in self.groups)

    def _sentence(self, name: str, count: int) -> str:
        told = (f"{row} went from {a} to {b}" for row, a, b, _ in _cells(self.groups[name][:count]))
        return f"{self._title(name)}: {'; '.join(told)}."

    def _title(self, name: str) -> str:
        title = _TITLES.get(name, name.replace("-", " ").capitalize())
        return f"{title} ({self.subjects[name]})" if self.subjects[name] else title

    def tables(self) -> list[Table]:
        counts, tables = self.table.table.value_counts(), []
        for name, rows in self.groups.items():
            part = f"Shows {len(rows)} of {counts[name]:,} moves." * (len(rows) < int(counts[name]))
            header = ["what", "before", "after", "change, in points"]
            tables.append(Table(self._title(name), header, _cells(rows), footnote=part))
        return tables

    def chart(self, view: str | None) -> Chart:
        firsts = pd.concat([rows[rows.unit == "chance"][:1] for rows in self.groups.values()])
        if firsts.empty:
            raise NothingToChartError("No chance moved.")
        names = [f"{row.table}: {row.row}" for row in firsts.itertuples()]
        ends = firsts[["before", "after"]].set_axis(names)
        return Spans(
            title="The largest move in each table of chances",
            x="chance",
            stretches=pd.DataFrame({"low": ends.min(axis=1), "high": ends.max(axis=1)}),
            points={"before": ends.before, "after": ends.after},
        )


def _few(rows: pd.DataFrame, changed: Sequence[str]) -> pd.DataFrame:
    """The largest move of each situation or character before any one's second, and that of each
    character who changed, however small."""
    turn = rows.groupby("about").cumcount()
    picks = [*turn.sort_values(kind="stable").index[:_SHOWN]]
    for name in changed[:_MOST_CHANGED]:
        picks += [*rows.index[(rows.about == name) | rows.row.str.endswith(f" {name}")][:1]]
    return rows.loc[list(dict.fromkeys(picks))]


def _cells(rows: pd.DataFrame) -> list[list[str]]:
    cells = []
    for row in rows.itertuples():
        if row.unit == "points":
            digits = 0 if abs(row.change) >= 2 else 2
            ends = [f"{end:,.{digits}f} points" for end in (row.before, row.after)]
            cells.append([row.row, *ends, f"{row.change:+,.{digits}f}"])
        else:
            digits = 1 if abs(row.change) >= 0.001 else 3
            ends = [percent(end, digits) for end in (row.before, row.after)]
            cells.append([row.row, *ends, f"{100 * row.change:+.{digits}f}"])
    return cells

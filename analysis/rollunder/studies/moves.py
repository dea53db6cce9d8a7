"""The figures that moved since an earlier report, shown so that no table crowds out another."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from rollunder.errors import NothingToChartError
from rollunder.output.charts import Chart, Spans
from rollunder.output.result import Basis, Result
from rollunder.output.tables import Table
from rollunder.words import percent

_SHOWN = 5  # moves in each table
_MOST_CHANGED = 10  # characters whose own largest move is shown as well
_TOLD = 2  # moves in each table's sentence


class Moves(Result):
    """Its table has table, row, before, after, change and unit, the largest change first."""

    groups: Mapping[str, pd.DataFrame]  # by the name of a table, the few rows to show
    headings: Mapping[str, str]  # likewise, its heading
    leading: Sequence[str]  # the tables whose largest moves make the headline

    measure = None

    @staticmethod
    def of(
        moved: pd.DataFrame, basis: Basis, results: Mapping[str, Result], changed: Sequence[str]
    ) -> "Moves":
        """Choose what to show of the figures that `moved`.

        `results` are the new report's, by the names of their tables, and `changed` names the
        characters whose sheets changed.
        """
        groups = {name: _few(rows, changed) for name, rows in moved.groupby("table", sort=False)}
        # Points are not to be weighed against chances.
        order = sorted(groups, key=lambda name: groups[name].unit.iloc[0] != "chance")
        # A designer asks first about the characters, and then about the rules alone.
        of_characters = [
            name for name in order if results[name].characters or results[name].subject
        ]
        of_rules = [name for name in order if name not in of_characters]
        return Moves(
            moved[["table", "row", "before", "after", "change", "unit"]],
            basis,
            groups={name: groups[name] for name in order},
            headings=_headings({name: results[name] for name in order}),
            leading=[*of_characters[:1], *of_rules[:1]],
        )

    @property
    def provenance(self) -> str:
        return "Exact values are compared where both reports have them. Noise is left out."

    @property
    def headline(self) -> str:
        """The largest move of the characters' odds, and the largest of any other."""
        return ". ".join(["The odds moved", *(self._told(name, 1) for name in self.leading)])

    def sentences(self) -> Iterator[str]:
        """A sentence on the largest moves of each table."""
        return (f"{self._told(name, _TOLD)}." for name in self.groups)

    def _told(self, name: str, count: int) -> str:
        told = (f"{row} went from {a} to {b}" for row, a, b, _ in _cells(self.groups[name][:count]))
        return f"{self.headings[name]}: {'; '.join(told)}"

    def tables(self) -> list[Table]:
        counts, tables = self.table.table.value_counts(), []
        for name, rows in self.groups.items():
            part = ""
            if len(rows) < counts[name]:
                part = f"Shows {len(rows)} of {counts[name]:,} moves."
            header = ["what", "before", "after", "change, in points"]
            tables.append(Table(self.headings[name], header, _cells(rows), footnote=part))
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


def _headings(results: Mapping[str, Result]) -> dict[str, str]:
    """Each table's topic, or its name where it has no topic or the same heading as another."""

    def heading(result: Result, topic: str) -> str:
        about = [result.subject]
        if result.conditions not in result.subject:
            about.append(result.conditions)
        return f"{topic} ({'; '.join(filter(None, about))})" if any(about) else topic

    by_topic = {name: heading(each, each.topic) for name, each in results.items() if each.topic}
    uses = Counter(by_topic.values())
    return {
        name: by_topic[name]
        if name in by_topic and uses[by_topic[name]] == 1
        else heading(result, name.replace("-", " ").capitalize())
        for name, result in results.items()
    }


def _few(rows: pd.DataFrame, changed: Sequence[str]) -> pd.DataFrame:
    """The largest move of each situation or character before any one's second, and that of each
    character who changed, however small."""
    turn = rows.groupby("about").cumcount()
    picks = [*turn.sort_values(kind="stable").index[:_SHOWN]]
    for name in changed[:_MOST_CHANGED]:
        picks += [*rows.index[(rows.about == name) | rows.row.str.endswith(f" {name}")][:1]]
    return rows.loc[list(dict.fromkeys(picks))]


def _cells(rows: pd.DataFrame) -> list[list[str]]:
    """Each move as text: its label, before, after and the change."""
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

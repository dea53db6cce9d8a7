"""What really moved since an earlier report, leaving out sampling noise."""

import io
from collections.abc import Iterator
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from rollunder import files, limits, spreadsheets
from rollunder.errors import RollunderError
from rollunder.present.exports import rows_of
from rollunder.present.panels import Panel
from rollunder.reporting.agreement import key_columns
from rollunder.reporting.chapters import Chapter
from rollunder.reporting.exhibits import Exhibit
from rollunder.reporting.findings.claims import Finding
from rollunder.reporting.publishing import read_manifest
from rollunder.roster.cells import tidy
from rollunder.rulebook.layers import leaves
from rollunder.rulebook.rules import Rules, as_toml
from rollunder.sampling.intervals import Z95
from rollunder.words import counted, listed, percent, spaced

# Less than this would not show in a table.
_LEAST_MOVE = 0.00005
_FALSE_ALARMS = 0.001
_SHOWN = 40


class Earlier:
    """An earlier report's numbers, read before anything can overwrite them."""

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder)
        if not manifest.get("tables"):
            raise RollunderError(
                f"{folder} is not a report folder: it has no manifest.json that lists tables."
            )
        self.rules, self.subjects = manifest["rules"], manifest["tables"]
        paths = {
            name: folder / "tables" / f"{name}.csv"
            for name in self.subjects
            if f"tables/{name}.csv" in manifest["files"]
        }
        self.tables = {
            name: _parsed(files.read_bytes(path, 10 * limits.ROSTER_BYTES), path)
            for name, path in paths.items()
        }

    def chapter(self, exhibits: list[Exhibit], rules: Rules) -> Chapter:
        # Through the same CSV, so that both sides spell their keys alike.
        tables = {
            each.name: _parsed(spreadsheets.csv_file(rows_of(each.table)), Path(each.name))
            for each in exhibits
            if each.table is not None
            and each.name in self.tables
            and self.subjects[each.name] == each.subject
        }
        pairs = [_paired(name, self.tables[name], table) for name, table in tables.items()]
        both = pd.concat([_NO_PAIRS, *(pair for pair in pairs if len(pair))], ignore_index=True)
        sure = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / max(len(both), 1))
        both["change"] = both.after - both.before
        moved = both[both.change.abs() > np.maximum(sure * both.noise, _LEAST_MOVE)]
        moved = moved.drop(columns="noise").sort_values(
            "change", key=lambda change: -change.abs().round(12), kind="stable"
        )
        texts = [*self._rule_changes(rules), *self._roster_changes(tables)]
        if not len(moved):
            texts.append(
                f"No odds really moved: all {len(both):,} figures in both reports are the same, "
                "but for sampling noise."
            )
            return Chapter("What changed", [Finding(text) for text in texts])
        texts.append(f"{len(moved):,} of the {len(both):,} figures in both reports really moved.")
        for row in moved.drop_duplicates("table")[:6].itertuples():
            texts.append(
                f"The largest move in {row.table}: {row.row} went from {percent(row.before)} to "
                f"{percent(row.after)}."
            )
        rows = [
            [r.table, r.row, percent(r.before), percent(r.after), f"{100 * r.change:+.1f}"]
            for r in moved[:_SHOWN].itertuples()
        ]
        panel = Panel(
            f"The {counted(len(rows), 'largest move')}",
            ["table", "row", "before", "after", "points"],
            rows,
            2,
        )
        exhibit = Exhibit(
            "changes",
            None,
            moved,
            [panel],
            [],
            "Exact values are compared where both reports have them.",
            "",
            None,
        )
        return Chapter("What changed", [Finding(text) for text in texts], [exhibit])

    def _roster_changes(self, tables: dict[str, pd.DataFrame]) -> Iterator[str]:
        if "sheet" not in tables or "name" not in self.tables["sheet"]:
            return
        before, after = self.tables["sheet"].set_index("name"), tables["sheet"].set_index("name")
        worked_out = self.rules.get("derived", {})
        given = [
            key
            for key in after
            if key in before
            and key not in worked_out
            and not key.startswith(("days_to", "at_zero"))
        ]
        changed = [
            f"{tidy(name)}'s {key} from {before[key][name] or 'none'} to "
            f"{after[key][name] or 'none'}"
            for name in after.index.intersection(before.index)
            for key in given
            if before[key][name] != after[key][name]
        ]
        changed += [f"{tidy(name)} joined" for name in after.index.difference(before.index)]
        changed += [f"{tidy(name)} left" for name in before.index.difference(after.index)]
        if changed:
            yield f"The roster changed: {listed(changed, 10)}."

    def _rule_changes(self, rules: Rules) -> list[str]:
        if self.rules.get("statistics", {}).keys() != rules.settings.statistics.keys():
            return [
                f"The earlier report is of another game: {self.rules.get('title', 'untitled')}."
            ]
        before, after = dict(leaves(self.rules)), dict(leaves(rules.resolved))
        changed = [
            f"{key} is now {as_toml(after[key]) if key in after else 'removed'}"
            for key in {**before, **after}
            if before.get(key) != after.get(key)
            and not key.startswith(("assumptions", "title", "about"))
        ]
        return [f"The rules changed: {listed(changed, 5)}."] if changed else []


_NO_PAIRS = pd.DataFrame(
    {
        "table": pd.Series(dtype=str),
        "row": pd.Series(dtype=str),
        "before": np.zeros(0),
        "after": np.zeros(0),
        "noise": np.zeros(0),
    }
)


def _parsed(data: bytes, path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(io.BytesIO(data), dtype=str, keep_default_na=False, encoding="utf-8-sig")
    except ValueError as error:
        raise RollunderError(f"{path} is not as the report wrote it: {error}") from None


def _paired(name: str, before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    keys = key_columns(after)
    if not keys or not {*keys, "low", "high"} <= {*before} & {*after}:
        return _NO_PAIRS
    both = _figures(before, keys).merge(
        _figures(after, keys), on=keys, suffixes=("_before", "_after")
    )
    telling = [
        key
        for key in keys
        if both[key].nunique() > 1 and (key != "passed" or "outcome" not in keys)
    ] or keys
    if keys == ["a", "b"]:
        # A tournament lists each duel both ways round.
        both = both[both.a < both.b]
    rows = [
        _in_words(dict(zip(telling, map(tidy, row), strict=True)))
        for row in both[telling].to_numpy()
    ]
    noise = np.hypot(both.noise_before, both.noise_after)
    return pd.DataFrame(
        {
            "table": name,
            "row": rows,
            "before": both.figure_before,
            "after": both.figure_after,
            "noise": noise,
        }
    )


def _in_words(row: dict[str, str]) -> str:
    """A row's keys as a phrase, such as "50 against 50, a wins"."""
    parts = [f"{row.pop('a')} against {row.pop('b')}"] if {"a", "b"} <= row.keys() else []
    for key, cell in row.items():
        if cell in ("True", "False"):
            parts.append(key if cell == "True" else f"not {key}")
        elif cell.lstrip("-").isdigit() or (cell and key == "against"):
            parts.append(f"{key} {cell}")
        elif cell:
            parts.append(cell if key == "name" else spaced(cell))
    return ", ".join(parts)


def _figures(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    def numbers(column: str) -> Any:
        return pd.to_numeric(table[column], errors="coerce")

    if "exact" in table:
        return table[keys].assign(figure=numbers("exact"), noise=0.0)
    return table[keys].assign(
        figure=numbers("p" if "p" in table else "gain"),
        noise=(numbers("high") - numbers("low")) / 2 / Z95,
    )

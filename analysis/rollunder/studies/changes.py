"""What really moved since an earlier report, leaving out sampling noise.

The chapter gives the causes (rules, roster and other inputs that changed), then their effects
(figures that moved), and then whatever could not be compared. Each result says how its own rows
are paired and labelled, and in what units.
"""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from rollunder import files, limits, spreadsheets
from rollunder.errors import RollunderError
from rollunder.game.roster.cells import tidy
from rollunder.game.rules.differences import ChangedSetting, same_game, settings_apart
from rollunder.game.rules.layers import without_retired
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.intervals import Z95, beyond_noise
from rollunder.output.exports import rows_of
from rollunder.output.result import Basis, Result
from rollunder.output.tables import listing
from rollunder.studies.chapters import Chapter
from rollunder.studies.claims import Finding
from rollunder.studies.exhibits import Exhibit
from rollunder.studies.inputs import Inputs, edits
from rollunder.studies.moves import Moves
from rollunder.studies.publishing import read_manifest
from rollunder.words import counted, listed, spaced

# Less than this would not show in a table.
_LEAST_MOVE = 0.00005
_LEAST_IN_POINTS = 0.005  # of the figure itself
_WEIGHT = 90
_NOT_RECORDED = "The earlier report did not record its adventures, so an edit to one is not named."
_NAMED = 5  # rules in a sentence. The table has them all.
# This chapter's own tables. No notebook's table can have one of these names.
_OWN = _MOVES, _VALUES, _RULES = "changes", "changed_values", "changed_rules"
_VALUE_COLUMNS = ["name", "value", "before", "after"]
# A pair is one figure in both reports. `row` is its label, `about` whom or what it concerns, and
# `noise` the standard error of the difference.
_PAIR_TYPES = dict.fromkeys(["table", "row", "about", "unit"], str) | dict.fromkeys(
    ["before", "after", "noise"], float
)
_NO_PAIRS = pd.DataFrame(columns=list(_PAIR_TYPES)).astype(_PAIR_TYPES)


class Earlier:
    """An earlier report's numbers, read before anything can overwrite them."""

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder)
        if not manifest.get("tables"):
            raise RollunderError(
                f"{folder} is not a report folder: it has no manifest.json that lists tables."
            )
        self.rules, self.subjects = manifest["rules"], manifest["tables"]
        self.inputs: Inputs | None = manifest.get("inputs")  # not in a report from before 0.3.0
        paths = {
            name: folder / "tables" / f"{name}.csv"
            for name in self.subjects
            if f"tables/{name}.csv" in manifest["files"] and name not in _OWN
        }
        self.tables = {
            name: _parsed(files.read_bytes(path, 10 * limits.ROSTER_BYTES), path)
            for name, path in paths.items()
        }

    def chapter(self, exhibits: list[Exhibit], rules: Rules, inputs: Inputs) -> Chapter:
        """The chapter "What changed", given the new report's exhibits, rules and inputs."""
        now = {each.name: each.result for each in exhibits if each.result}
        # Through the same CSV, so that both sides spell their keys alike.
        tables = {
            name: _parsed(spreadsheets.csv_file(rows_of(each.table)), Path(name))
            for name, each in now.items()
        }

        # Pair the figures of each table that both reports have.
        pairs, values, gaps = [], pd.DataFrame(columns=_VALUE_COLUMNS), self._lone_tables(now)
        changes, told = self._rule_changes(rules)
        roster, derived, changed = "", "", list[str]()
        for name in (name for name in tables if name in self.tables):
            before, after = self.tables[name], tables[name]
            if self.subjects[name] != now[name].stored_subject:
                was, has = self.subjects[name] or "nobody", now[name].stored_subject or "nobody"
                gaps.append(f"{name} was about {was}, and is now about {has}")
            elif name == "sheet" and "name" in before and "name" in after:
                values, unpaired = _changed_values(before, after)
                given = _given(values, rules, changes)
                changed = values.name[given].unique().tolist()
                roster = _roster_changes(values[given], before, after)
                derived = _told("Derived values", _each_value(values[~given]))
                gaps += unpaired
            else:
                paired, unpaired = _paired(name, now[name], before, after)
                pairs += [paired] if len(paired) else []
                gaps += unpaired
        both = pd.concat(pairs or [_NO_PAIRS], ignore_index=True)
        moves = Moves.of(_moved(both), Basis(rules), now, changed)

        # Tell the causes together, and then their effects.
        chart = _RULES if changes else _VALUES if len(values) else _MOVES if moves.groups else ""
        edited = [
            _told(what, [*map(str, found)], _NAMED)
            for what, found in edits(self.inputs or {}, inputs)
        ]
        causes = filter(None, [" ".join(filter(None, [told, roster, *edited])), derived])
        findings = [
            *(
                Finding(text, chart=chart, weight=_WEIGHT if chart and not n else 0)
                for n, text in enumerate(causes)
            ),
            *_verdict(moves, len(both), whole=not gaps),
            *(Finding(f"Not compared: {gap}.") for gap in gaps),
        ]
        if self.inputs is None and any(name.startswith("adventure") for name in moves.groups):
            findings.append(Finding(_NOT_RECORDED))
        return Chapter("What changed", findings, [*_exhibits(changes, values, moves)])

    def _lone_tables(self, now: dict[str, Result]) -> list[str]:
        """Phrases on the tables that only one of the reports has."""
        # A ranking is only the means of a tournament's rows.
        spare = {"ranking"} if "tournament" in now and "tournament" in self.tables else set()
        gone = [name for name in self.tables if name not in now and name not in spare]
        come = [name for name in now if name not in self.tables and name not in spare]
        return [
            f"{listed(names, 50)} {'is' if len(names) == 1 else 'are'} only in {which} report"
            for which, names in (("the earlier", gone), ("this", come))
            if names
        ]

    def _rule_changes(self, rules: Rules) -> tuple[list[ChangedSetting], str]:
        """The settings that differ from the earlier report's, and a sentence on them."""
        before = without_retired(self.rules)
        if not same_game(before, rules.resolved):
            title = self.rules.get("title", "untitled")
            return [], f"The earlier report is of another game: {title}."
        changes = settings_apart(before, rules.resolved)
        return changes, _told("The rules", [*map(str, changes)], _NAMED)


def _told(what: str, changes: list[str], most: int = 10) -> str:
    return f"{what} changed: {listed(changes, most)}." if changes else ""


def _parsed(data: bytes, path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(io.BytesIO(data), dtype=str, keep_default_na=False, encoding="utf-8-sig")
    except ValueError as error:
        raise RollunderError(f"{path} is not as the report wrote it: {error}") from None


def _moved(both: pd.DataFrame) -> pd.DataFrame:
    """The figures that moved by more than noise, the largest move first."""
    # Only a simulated figure can raise a false alarm. Each table that has any gets an equal share
    # of the risk, so that a large one does not raise the bar for a small one (a Bonferroni
    # correction, first among tables and then among their rows).
    simulated = (both.noise > 0).groupby(both.table).sum()
    sure = both.table.map((simulated * np.count_nonzero(simulated)).map(beyond_noise)).astype(float)
    both = both.assign(change=both.after - both.before)
    least = np.where(both.unit == "chance", _LEAST_MOVE, _LEAST_IN_POINTS * both.before.abs())
    moved = both[both.change.abs() > np.maximum(sure * both.noise, least)]
    return moved.drop(columns="noise").sort_values(
        "change", key=lambda change: -change.abs().round(12), kind="stable"
    )


def _verdict(moves: Moves, figures: int, whole: bool) -> Iterator[Finding]:
    """What moved among so many `figures`. `whole` is whether everything could be compared."""
    if len(moves.table):
        yield Finding(f"{moves.headline}.", chart=_MOVES, weight=_WEIGHT)
        yield Finding(
            f"Of the {counted(figures, 'figure')} in both reports, {len(moves.table):,} moved."
        )
        yield from (Finding(text, chart=_MOVES) for text in moves.sentences())
    elif not figures:
        yield Finding("No odds could be compared.")
    elif whole:
        yield Finding(
            f"No odds really moved: in the {counted(figures, 'figure')} that both reports have, "
            "any difference is sampling noise."
        )
    else:
        yield Finding(
            f"Only part could be compared. Nothing moved in its {counted(figures, 'figure')}, but "
            "others may differ."
        )


def _exhibits(
    changes: list[ChangedSetting], values: pd.DataFrame, moves: Moves
) -> Iterator[Exhibit]:
    """The chapter's own tables: of rules, of characters' values, and of moves."""
    if changes:
        rows = [(each.key, each.old or "none", each.new or "none") for each in changes]
        table = pd.DataFrame(rows, columns=["rule", "before", "after"])
        yield Exhibit(_RULES, table=table, shown=[listing("Rules that changed", table)])
    if len(values):
        shown = listing("Statistics and derived values that changed", values, 2)
        yield Exhibit(_VALUES, table=values, shown=[shown])
    if len(moves.table):
        yield Exhibit.of(moves, _MOVES, None, True, True)


def _changed_values(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The cells of the characters' sheet that changed, and the columns that have no twin."""
    # These only restate other columns in words.
    old, new = (
        sheet.set_index("name").drop(columns=["attack", "not_read"], errors="ignore")
        for sheet in (before, after)
    )
    rows = [
        (tidy(name), key, old[key][name] or "none", new[key][name] or "none")
        for name in new.index.intersection(old.index)
        for key in new.columns.intersection(old.columns)
        if old[key][name] != new[key][name]
    ]
    gone, come = [key for key in old if key not in new], [key for key in new if key not in old]
    # Health that the rules work out moves only with what it rests on, which is compared.
    come = [key for key in come if key != "health"]
    return pd.DataFrame(rows, columns=_VALUE_COLUMNS), _lone("sheet", "column", gone, come)


def _given(values: pd.DataFrame, rules: Rules, changes: list[ChangedSetting]) -> pd.Series:
    """Which changed values were typed in the roster, and not worked out by the rules."""
    of_health = ("fight.health", "combat.health", "combat.states", "derived", "rounding")
    by_rule = any(change.key.startswith(of_health) for change in changes)
    follows = (values.value == "health") & (values.name.duplicated(keep=False) | by_rule)
    recovery = values.value.map(lambda key: key.startswith(("days_to", "at_zero"))).astype(bool)
    return ~(follows | recovery | values.value.isin(rules.settings.derived.keys()))


def _each_value(values: pd.DataFrame) -> list[str]:
    return [f"{name}'s {spaced(key)} from {a} to {b}" for name, key, a, b in values.to_numpy()]


def _roster_changes(given: pd.DataFrame, before: pd.DataFrame, after: pd.DataFrame) -> str:
    """A sentence on the `given` values that changed, and on who joined or left."""
    joined = [f"{tidy(name)} joined" for name in after.name[~after.name.isin(before.name)]]
    left = [f"{tidy(name)} left" for name in before.name[~before.name.isin(after.name)]]
    return _told("The roster", [*_each_value(given), *joined, *left])


def _lone(table: str, part: str, earlier: list[str], later: list[str]) -> list[str]:
    """Phrases on the rows or columns (`part`) of a table that only one of the reports has."""
    phrases = []
    for which, names in (("the earlier", earlier), ("this", later)):
        if names:
            some = "; ".join(names if len(names) <= 3 else [*names[:3], "..."])
            phrases.append(
                f"{counted(len(names), part)} of {table} only in {which} report ({some})"
            )
    return phrases


def _paired(
    name: str, result: Result, before: pd.DataFrame, after: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """The pairs of figures in the two saved tables of a result, and phrases on what has no pair."""
    keys = result.key_columns
    old, new = _figures(before, result), _figures(after, result)
    if old is None or new is None:
        same = before.equals(after)
        return _NO_PAIRS, [] if same else [f"{name} changed, but is not a table of odds"]
    if not keys or {*old} != {*new} or old.duplicated(keys).any() or new.duplicated(keys).any():
        return _NO_PAIRS, [f"the rows of {name} cannot be matched one to one"]
    both = old.merge(new, how="outer", on=keys, suffixes=("_before", "_after"))
    # An outer join sorts its rows as text, which would put 100 before 20.
    both = both.sort_values(["place_after", "place_before"])

    # A row is labelled by the keys that vary. It is about its name, or else its first word.
    varying = [key for key in keys if both[key].nunique() > 1] or keys
    labels = [
        result.row_label(dict(zip(varying, map(tidy, cells), strict=True)))
        for cells in both[varying].to_numpy()
    ]
    worded = [key for key in varying if not both[key].str.fullmatch(r"-?\d*|True|False").all()]
    about = both["name" if "name" in worded else worded[0]] if worded else ""
    pairs = pd.DataFrame(
        {
            "table": name,
            "row": labels,
            "about": about,
            "unit": both.unit_after.fillna(both.unit_before),
            "before": both.figure_before,
            "after": both.figure_after,
            "noise": np.hypot(both.noise_before, both.noise_after),
        }
    )
    gone, come = (pairs.row[pairs[side].isna()].tolist() for side in ("after", "before"))
    return pairs.dropna(subset=["before", "after"]), _lone(name, "row", gone, come)


def _figures(table: pd.DataFrame, result: Result) -> pd.DataFrame | None:
    """Each row's keys, figure, noise (standard error), place and unit. None if it has no odds."""
    figure = "exact" if "exact" in table else result.measure
    if not {figure, "low", "high"} <= {*table}:
        return None
    keys = [key for key in result.key_columns if key in table]
    numbers = table[[figure, "low", "high"]].apply(pd.to_numeric, errors="coerce")
    noise = 0.0 if figure == "exact" else (numbers.high - numbers.low) / 2 / Z95
    rows = table[keys].assign(
        figure=numbers[figure], noise=noise, place=range(len(table)), unit=result.units(table)
    )
    return result.comparable(rows)

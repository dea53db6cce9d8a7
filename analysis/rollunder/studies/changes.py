"""What really moved since an earlier report, leaving out sampling noise."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from rollunder import files, limits, spreadsheets
from rollunder.errors import RollunderError
from rollunder.game.roster.cells import tidy
from rollunder.game.rules.differences import Change, same_game, settings_apart
from rollunder.game.rules.layers import without_retired
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.intervals import Z95, beyond_noise
from rollunder.output.exports import rows_of
from rollunder.output.result import Basis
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
_NAMING = ("name", "a", "situation", "action", "weapon", "stat", "reading", "foe", "measure")
_WINNERS = {"a_wins": "the first wins", "b_wins": "the second wins"}
_PHRASES = {"rounds": "ending in round {}", "step": "a step of {}", "lead": "a lead of {}"}
_VALUE_COLUMNS = ["name", "value", "before", "after"]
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
        now = {each.name: each for each in exhibits if each.table is not None}
        # Through the same CSV, so that both sides spell their keys alike.
        tables = {
            name: _parsed(spreadsheets.csv_file(rows_of(each.table)), Path(name))
            for name, each in now.items()
        }
        pairs, values, gaps = [], pd.DataFrame(columns=_VALUE_COLUMNS), self._lone_tables(now)
        changes, told = self._rule_changes(rules)
        roster, derived, changed = "", "", list[str]()
        for name in (name for name in tables if name in self.tables):
            before, after = self.tables[name], tables[name]
            if self.subjects[name] != now[name].subject:
                was, has = self.subjects[name] or "nobody", now[name].subject or "nobody"
                gaps.append(f"{name} was about {was}, and is now about {has}")
            elif name == "sheet" and "name" in before and "name" in after:
                values, unpaired = _changed_values(before, after)
                given = _given(values, rules, changes)
                changed = values.name[given].unique().tolist()
                roster = _roster_changes(values[given], before, after)
                derived = _told("Derived values", _each_value(values[~given]))
                gaps += unpaired
            else:
                paired, unpaired = _paired(now[name], before, after)
                pairs += [paired] if len(paired) else []
                gaps += unpaired
        both = pd.concat(pairs or [_NO_PAIRS], ignore_index=True)
        subjects = {name: _about(each) for name, each in now.items()}
        moves = Moves.of(_moved(both), Basis(rules), subjects, changed)
        chart = _RULES if changes else _VALUES if len(values) else _MOVES if moves.groups else ""
        # The causes open the report together, and then their effects do.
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

    def _lone_tables(self, now: dict[str, Exhibit]) -> list[str]:
        # A ranking is only the means of a tournament's rows.
        spare = {"ranking"} if "tournament" in now and "tournament" in self.tables else set()
        gone = [name for name in self.tables if name not in now and name not in spare]
        come = [name for name in now if name not in self.tables and name not in spare]
        return [
            f"{listed(names, 50)} {'is' if len(names) == 1 else 'are'} only in {which} report"
            for which, names in (("the earlier", gone), ("this", come))
            if names
        ]

    def _rule_changes(self, rules: Rules) -> tuple[list[Change], str]:
        before = without_retired(self.rules)
        if not same_game(before, rules.resolved):
            title = self.rules.get("title", "untitled")
            return [], f"The earlier report is of another game: {title}."
        changes = settings_apart(before, rules.resolved)
        return changes, _told("The rules", [*map(str, changes)], _NAMED)


def _about(exhibit: Exhibit) -> str:
    if exhibit.conditions in exhibit.subject:
        return exhibit.subject
    return "; ".join(filter(None, [exhibit.subject, exhibit.conditions]))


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
    # of the risk, so that a large one does not raise the bar for a small one.
    simulated = (both.noise > 0).groupby(both.table).sum()
    sure = both.table.map((simulated * np.count_nonzero(simulated)).map(beyond_noise)).astype(float)
    both = both.assign(change=both.after - both.before)
    least = np.where(both.unit == "chance", _LEAST_MOVE, _LEAST_IN_POINTS * both.before.abs())
    moved = both[both.change.abs() > np.maximum(sure * both.noise, least)]
    return moved.drop(columns="noise").sort_values(
        "change", key=lambda change: -change.abs().round(12), kind="stable"
    )


def _verdict(moves: Moves, figures: int, whole: bool) -> Iterator[Finding]:
    if len(moves.table):
        yield Finding(moves.headline, chart=_MOVES, weight=_WEIGHT)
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


def _exhibits(changes: list[Change], values: pd.DataFrame, moves: Moves) -> Iterator[Exhibit]:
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


def _given(values: pd.DataFrame, rules: Rules, changes: list[Change]) -> pd.Series:
    """Which changed values were typed in the roster, and not worked out by the rules."""
    of_health = ("fight.health", "combat.health", "combat.states", "derived", "rounding")
    by_rule = any(change.key.startswith(of_health) for change in changes)
    follows = (values.value == "health") & (values.name.duplicated(keep=False) | by_rule)
    recovery = values.value.map(lambda key: key.startswith(("days_to", "at_zero"))).astype(bool)
    return ~(follows | recovery | values.value.isin(rules.settings.derived.keys()))


def _each_value(values: pd.DataFrame) -> list[str]:
    return [f"{name}'s {spaced(key)} from {a} to {b}" for name, key, a, b in values.to_numpy()]


def _roster_changes(given: pd.DataFrame, before: pd.DataFrame, after: pd.DataFrame) -> str:
    joined = [f"{tidy(name)} joined" for name in after.name[~after.name.isin(before.name)]]
    left = [f"{tidy(name)} left" for name in before.name[~before.name.isin(after.name)]]
    return _told("The roster", [*_each_value(given), *joined, *left])


def _lone(table: str, part: str, earlier: list[str], later: list[str]) -> list[str]:
    return [
        f"{counted(len(names), part)} of {table} only in {which} report "
        f"({'; '.join(names[:3])}{'; ...' * (len(names) > 3)})"
        for which, names in (("the earlier", earlier), ("this", later))
        if names
    ]


def _paired(
    exhibit: Exhibit, before: pd.DataFrame, after: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """The figures that both tables have, and what could not be paired."""
    name, keys = exhibit.name, list(exhibit.keys)
    old, new = _figures(before, exhibit), _figures(after, exhibit)
    if old is None or new is None:
        same = before.equals(after)
        return _NO_PAIRS, [] if same else [f"{name} changed, but is not a table of odds"]
    if not keys or {*old} != {*new} or old.duplicated(keys).any() or new.duplicated(keys).any():
        return _NO_PAIRS, [f"the rows of {name} cannot be matched one to one"]
    both = old.merge(new, how="outer", on=keys, suffixes=("_before", "_after"))
    # An outer join sorts its rows as text, which would put 100 before 20.
    both = both.sort_values(["place_after", "place_before"])
    # A row is named by the keys that vary. An outcome already says whether it passed.
    varying = [key for key in keys if both[key].nunique() > 1]
    telling = [key for key in varying if key != "passed" or "outcome" not in keys] or keys
    cells = both[telling].to_numpy()
    sides = exhibit.subject.split(" against ")
    rows = [_in_words(dict(zip(telling, map(tidy, row), strict=True)), sides) for row in cells]
    # Whom or what a row is about: its first key that is a name.
    named = [key for key in telling if key in _NAMING and not both[key].str.isdigit().all()]
    about = both[named[0]] if named else ""
    unit = both.unit_after.fillna(both.unit_before)
    figures = {"before": both.figure_before, "after": both.figure_after}
    noise = np.hypot(both.noise_before, both.noise_after)
    pairs = pd.DataFrame(
        {"table": name, "row": rows, "about": about, "unit": unit, **figures, "noise": noise}
    )
    gone, come = (pairs.row[pairs[side].isna()].tolist() for side in ("after", "before"))
    return pairs.dropna(subset=["before", "after"]), _lone(name, "row", gone, come)


def _in_words(row: dict[str, str], sides: list[str]) -> str:
    """A row's keys as a phrase, such as "50 against 50, the first wins"."""
    names = dict(zip("ab", sides if len(sides) == 2 else ("side A", "side B"), strict=True))
    if len(sides) == 2 and row.get("outcome") in ("a_wins", "b_wins"):
        return f"{names[row['outcome'][0]]} wins"
    if {"side", "measure", "count"} <= row.keys():
        return f"{row['count']} of {names.get(row['side'], row['side'])} {row['measure']}"
    if side := row.pop("side", ""):
        row["name"] = (
            f"{row['name']} (side {side.upper()})" if "name" in row else names.get(side, side)
        )
    parts = [f"{row.pop('a')} against {row.pop('b')}"] if {"a", "b"} <= row.keys() else []
    for key, cell in row.items():
        if cell in _WINNERS and key == "outcome":
            parts.append(_WINNERS[cell])
        elif cell and key in _PHRASES:
            parts.append(_PHRASES[key].format(cell))
        elif cell in ("True", "False"):
            parts.append(key if cell == "True" else f"not {key}")
        elif cell.lstrip("-").isdigit() or (cell and key == "against"):
            parts.append(f"{key} {cell}")
        elif cell:
            parts.append(cell if key == "name" else spaced(cell))
    return ", ".join(parts)


def _figures(table: pd.DataFrame, exhibit: Exhibit) -> pd.DataFrame | None:
    """Each row's keys, chance and standard error, unless the table holds no odds."""
    figure = "exact" if "exact" in table else exhibit.kind.measure
    if not {figure, "low", "high"} <= {*table}:
        return None
    keys = [key for key in exhibit.keys if key in table]
    numbers = table[[figure, "low", "high"]].apply(pd.to_numeric, errors="coerce")
    noise = 0.0 if figure == "exact" else (numbers.high - numbers.low) / 2 / Z95
    # An expectation of a price is in points, among others that are chances.
    in_points = (exhibit.kind.measure == "points") | (table.get("in_points", "") == "True")
    rows = table[keys].assign(figure=numbers[figure], noise=noise, place=range(len(table)))
    rows["unit"] = np.where(np.broadcast_to(in_points, len(table)), "points", "chance")
    return exhibit.kind.comparable(rows)

"""Recognises column headings, and finds the table and the rule set that they belong to."""

import itertools
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from rollunder import limits
from rollunder.errors import RollunderError
from rollunder.roster.sheets import Sheet
from rollunder.roster.workbooks import Grid
from rollunder.rulebook.layers import presets
from rollunder.rulebook.rules import Rules, load_rules
from rollunder.words import listed

WEAPONS = ("weapon", "ranged", "thrown")
_SPELLINGS = {
    "name": ("name", "character", "character name"),
    "weapon": ("weapon", "weapons", "melee weapon"),
    "ranged": ("ranged", "ranged weapon"),
    "thrown": ("thrown", "thrown weapon"),
    "armour": ("armour", "armor"),
    "health": ("health",),
    "skill": ("skill",),
}
# How far down or across the headings may start.
_LOOK = 200


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Text without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=4096)
def _parts(heading: str) -> tuple[str, ...]:
    """The two halves of `Weapon Skill (WS)`, `WS - Weapon Skill` and the like."""
    halves = re.fullmatch(r"(.+?)(?:[(\[/:\n]| [-\N{EN DASH}] )(.+)", heading, re.DOTALL)
    return tuple(map(plain, halves.groups())) if halves else ()


class Headings:
    """What each heading means under one rule set."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.statistics = rules, rules.settings.statistics
        spellings = {key: list(names) for key, names in _SPELLINGS.items()}
        for place in rules.settings.fight.locations if rules.settings.fight else ():
            pairs = itertools.product(_SPELLINGS["armour"], [place])
            spellings[f"armour_{place}"] = [name for a, b in pairs for name in (a + b, b + a)]
        spellings |= {key: [key] for key in rules.settings.columns}
        for key, statistic in self.statistics.items():
            long = [statistic.name, statistic.name + key, key + statistic.name]
            spellings[key] = [*long, *statistic.aliases] if statistic.name else statistic.aliases
        self._keys = {plain(name): key for key, names in spellings.items() for name in names}
        self._keys |= {plain(key): key for key in self.statistics}

    def meanings(self, heading: str) -> list[str]:
        """The columns that a heading could be: none, one, or two when it contradicts itself."""
        if len(heading) > 80:
            return []
        if heading in self.statistics:
            return [heading]
        if plain(heading) in self._keys:
            return [self._keys[plain(heading)]]
        parts = _parts(heading)
        keys = list(dict.fromkeys(self._keys[part] for part in parts if part in self._keys))
        # "Strength (bonus)" and "Bonus (S)" are not Strength, and "Armour (legs)" is not all armour.
        known = all(
            part in self._keys or part in ("", "ap", "d100", "points", "dice") for part in parts
        )
        return keys if known else []

    def named_in(self, row: list[str]) -> set[str]:
        """The columns that a row has headings for."""
        words = (cell.strip() for cell in row[: 5 * _LOOK] if cell and not cell.isdigit())
        return {key for word in words for key in self.meanings(word)}

    def count(self, row: list[str]) -> int:
        return len(self.named_in(row) & self.statistics.keys())


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    across: bool  # characters run across the sheet rather than down
    start: int
    headings: Headings
    found: int

    @property
    def rows(self) -> Grid:
        """One row for each character, whichever way they run."""
        rows = self.sheet.rows
        if not self.across:
            return rows
        cells = len(rows) * max(map(len, rows))
        limits.at_most(cells, limits.ROSTER_CELLS, f"cells in {self.sheet.label}")
        return [list(column) for column in itertools.zip_longest(*rows, fillvalue="")]


def _layout(sheet: Sheet, headings: Headings) -> Layout:
    top = [row[:_LOOK] for row in sheet.rows[:_LOOK]]
    turned = [list(column) for column in itertools.zip_longest(*top, fillvalue="")]
    best = Layout(sheet, False, 0, headings, 0)
    for across, rows in ((False, sheet.rows[:_LOOK]), (True, turned)):
        counts = [headings.count(row) for row in rows]
        if (found := max(counts, default=0)) > best.found:
            start = next(n for n, count in enumerate(counts) if count >= min(found, 2))
            best = Layout(sheet, across, start, headings, found)
    return best


def find_table(sheets: list[Sheet], rules: Rules | None) -> Layout:
    """The sheet, direction and rule set under which the most statistics are named."""
    candidates = [Headings(rules)] if rules else [Headings(load_rules(name)) for name in presets()]
    layouts = [_layout(sheet, headings) for headings in candidates for sheet in sheets]
    best = max(layouts, key=_fit, default=None)
    source = (sheets[0].path or sheets[0].label) if sheets else "The workbook"
    if best is None or best.found < (1 if rules else max(3, len(best.headings.statistics) / 3)):
        raise RollunderError(_no_fit(str(source), sheets, rules))
    rivals = [layout for layout in layouts if _fit(layout) == _fit(best)]
    if len(games := dict.fromkeys(layout.headings.rules.name for layout in rivals)) > 1:
        raise RollunderError(
            f"{source}: its columns fit {listed(games)} equally. Choose with --rules."
        )
    if len(names := dict.fromkeys(layout.sheet.name for layout in rivals)) > 1:
        raise RollunderError(
            f"{source}: the sheets {listed(names)} each hold a roster. "
            f'Choose one, as "{source}#{best.sheet.name}".'
        )
    return best


def _fit(layout: Layout) -> tuple[int, int, int, bool]:
    headings = layout.headings
    rows = layout.sheet.rows
    if not layout.found:
        return 0, 0, 0, False
    line = (
        [row[layout.start] for row in rows[:_LOOK] if len(row) > layout.start]
        if layout.across
        else rows[layout.start]
    )
    extras = headings.named_in(line) & headings.rules.settings.columns.keys()
    return (
        layout.found,
        layout.found - len(headings.statistics),
        len(extras),
        not layout.sheet.fault,
    )


def _no_fit(source: str, sheets: list[Sheet], rules: Rules | None) -> str:
    if not any(cell.strip() for sheet in sheets for row in sheet.rows for cell in row):
        return next((sheet.fault for sheet in sheets if sheet.fault), f"{source} is empty.")
    if rules:
        wanted = ", ".join(rules.settings.statistics) or "none, so add [statistics] to its file"
        return f"{source}: no heading names a statistic of {rules.name}, which has {wanted}."
    return (
        f"{source}: its headings fit none of the presets ({', '.join(presets())}). "
        "Name the statistics in a header row, or choose with --rules."
    )

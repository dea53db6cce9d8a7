"""The one reader of rosters. Whatever is unclear is refused, and all of it in one go."""

from collections import Counter
from dataclasses import replace
from typing import Any, TypeAlias

from rollunder import limits
from rollunder.errors import RollunderError, notice, quoted, refuse_all
from rollunder.roster import cells
from rollunder.roster.characters import Character, Origin, Roster
from rollunder.roster.headers import WEAPONS, Layout, find_table, plain
from rollunder.roster.sheets import sheets_of
from rollunder.roster.workbooks import UNCALCULATED
from rollunder.rulebook.layers import Changes
from rollunder.rulebook.notation import Dice
from rollunder.rulebook.rules import RulesLike, load_rules
from rollunder.words import listed

# A path, a pandas DataFrame, or a roster that is already loaded.
RosterLike: TypeAlias = Any

_SUMMARIES = {"total", "totals", "sum", "average", "averages", "avg", "mean"}
_MOST_NOTICES = 10
_COMMENTS = {"", "note", "notes", "comment", "comments", "description", "index"}


def load_roster(roster: RosterLike, rules: RulesLike = None, set: Changes = None) -> Roster:
    """Read a roster. With no `rules`, it gets the preset that its columns fit best."""
    if isinstance(roster, Roster):
        return replace(roster, rules=load_rules(roster.rules if rules is None else rules, set))
    sheets = sheets_of(roster)
    layout = find_table(sheets, None if rules is None else load_rules(rules, set))
    if rules is None and set:
        layout = find_table(sheets, layout.headings.rules.changed(set))
    refuse_all([layout.sheet.fault] if layout.sheet.fault else [])
    loaded = _Reader(layout).read()
    for message in loaded.notices:
        notice(message)
    return loaded


class _Reader:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.headings, self.rules = layout, layout.headings, layout.headings.rules
        self.source, self.line = layout.sheet.label, "column" if layout.across else "row"
        self.characters: dict[str, Character] = {}
        self.problems: list[str] = []
        self.notices: list[str] = []
        self.skipped: list[str] = []
        self.unread: dict[str, None] = {}
        self.weapons: dict[str, str] = {}
        self.skills: dict[str, None] = {}

    def read(self) -> Roster:
        for top, labels, rows in self.blocks():
            self.read_block(top, labels, rows)
        refuse_all(self.problems)
        if not self.characters:
            raise RollunderError(f"{self.source} has headings but no characters.")
        if self.skipped:
            self.notices.append(
                f"{self.source}: skipped, with no statistics: {listed(self.skipped)}."
            )
        if self.unread:
            self.notices.append(f"{self.source}: the rules do not read {listed(self.unread)}.")
        characters = tuple(self.characters.values())
        return Roster(self.rules, characters, self.layout, tuple(self.skills), tuple(self.notices))

    def blocks(self) -> list[tuple[int, list[str], dict[int, list[str]]]]:
        """Each header with the rows under it. A repeated header may order its columns anew."""
        blocks: list[tuple[int, list[str], dict[int, list[str]]]] = []
        filled = 0
        for number, raw in enumerate(self.layout.rows):
            if number < self.layout.start or not any(raw):
                continue
            row = [cells.tidy(cell) for cell in raw]
            numeric = sum(map(cells.is_number, row))
            is_header = (
                numeric < 2 and self.headings.count(raw) >= min(self.layout.found, 2) + numeric
            )
            if is_header or not blocks:
                # Under a header of two rows, a blank takes the heading above it.
                above = (
                    blocks[-1][1]
                    if blocks and not blocks[-1][2]
                    else self.row_above(number, blocks)
                )
                row += [""] * (len(above) - len(row))
                labels = [
                    text or (above[n] if n < len(above) else "") for n, text in enumerate(row)
                ]
                blocks.append((number, labels, {}))
            else:
                blocks[-1][2][number] = row
                filled += numeric > 0
                limits.at_most(filled // 2, limits.CHARACTERS, "characters")
        return blocks

    def row_above(self, number: int, blocks: list[Any]) -> list[str]:
        """Headings such as Name and Armour that sit one row above the statistics' own."""
        if blocks or not number:
            return []
        above = [cells.tidy(cell) for cell in self.layout.rows[number - 1]]
        return [text if self.headings.meanings(text) else "" for text in above]

    def read_block(self, top: int, labels: list[str], rows: dict[int, list[str]]) -> None:
        if not rows:
            return
        columns = self.columns(Origin(self.layout, top, {}, labels))
        statistics = [n for key, n in columns.items() if key in self.headings.statistics]
        self.check_widths(labels, rows)
        for row in rows.values():
            row += [""] * (len(labels) - len(row))
        people = {}
        for number, row in rows.items():
            # One text all the way along is a heading in merged cells.
            banner = (
                len(texts := set(row) - {""}) == 1
                and row.count(text := min(texts)) > 2
                and text[0].isalpha()
            )
            if not banner and not all(cells.is_empty(row[n]) for n in statistics):
                people[number] = row
            elif any(row):
                self.skipped.append(f"{quoted(next(filter(None, row)))} ({self.line} {number + 1})")
        limits.at_most(len(self.characters) + len(people), limits.CHARACTERS, "characters")
        if people:
            self.place_the_rest(columns, labels, list(people.values()))
        for number, row in people.items():
            if "name" in columns:
                self.read_character(row, Origin(self.layout, number, columns, labels))

    def columns(self, header: Origin) -> dict[str, int]:
        columns: dict[str, int] = {}
        derived = {plain(name) for name in self.rules.settings.derived}
        for number, label in enumerate(header.labels):
            # pandas renames a second WS to WS.1.
            keys = self.headings.meanings(label) or self.headings.meanings(label.removesuffix(".1"))
            if len(keys) > 1:
                self.problems.append(
                    f"{header.cell(number)}: {quoted(label)} names both {listed(keys)}."
                )
            elif keys and keys[0] == "name" and "name" in columns:
                columns["name"] = number if plain(label) == "name" else columns["name"]
            elif keys and keys[0] in columns:
                self.problems.append(
                    f"{header.cell(number)}: {quoted(header.labels[columns[keys[0]]])} and "
                    f"{quoted(label)} are two columns for {keys[0]}. Keep one."
                )
            elif keys:
                columns[keys[0]] = number
            elif plain(label).startswith(("armour", "armor")) and "(" in label:
                self.problems.append(
                    f"{header.cell(number)}: {quoted(label)} is not a hit location's armour."
                )
            elif plain(label) in derived:
                self.notices.append(f"{self.source}: {label} is worked out by the rules, not read.")
        return columns

    def check_widths(self, labels: list[str], rows: dict[int, list[str]]) -> None:
        """In text, one separator too many would shift every later cell into the wrong column."""
        separator = self.layout.sheet.separator
        if not separator:
            return
        lines = dict(enumerate(self.layout.sheet.rows)) if self.layout.across else rows
        widths = Counter(len(row) for row in lines.values() if sum(map(bool, row)) > 2)
        usual = max(widths, key=lambda width: (widths[width], -width), default=0)
        for number, row in lines.items():
            extra = len(row) > usual if self.layout.across else len(row) > len(labels)
            if extra and (len(row) > usual or any(row[len(labels) :])) and sum(map(bool, row)) > 2:
                if self.layout.across and not row[-1]:
                    continue
                self.problems.append(
                    f"{self.source}, row {number + 1}: it has more cells than the headings. "
                    f"Put quotation marks round any cell that holds {separator!r}."
                )

    def place_the_rest(
        self, columns: dict[str, int], labels: list[str], rows: list[list[str]]
    ) -> None:
        """Find the names if no heading gave them away, and any skills."""
        others = [n for n in range(len(labels)) if n not in columns.values()]
        texts = {n: [row[n] for row in rows if not cells.is_empty(row[n])] for n in others}
        if "name" not in columns:
            filled = [n for n in others if any(row[n] for row in rows)]
            worded = [n for n in filled if not all(map(cells.is_number, texts[n])) or not texts[n]]
            if not filled:
                self.problems.append(f"{self.source} has no column of names. Add one headed name.")
                return
            columns["name"] = (worded or filled)[0]
        for n in others:
            label = labels[n]
            if n == columns["name"] or not texts[n] or plain(label) in _COMMENTS:
                continue
            numeric = 2 * sum(map(cells.is_number, texts[n])) >= len(texts[n])
            if numeric and self.rules.settings.characters.other_columns == "skills":
                if label in columns:
                    self.problems.append(f"{self.source} has two columns for {label}. Keep one.")
                columns[label], self.skills[label] = n, None
            else:
                self.unread[quoted(label)] = None

    def read_character(self, row: list[str], origin: Origin) -> None:
        name, place = row[origin.columns["name"]], origin.cell(origin.columns["name"])
        if plain(name) in _SUMMARIES and self.sums_up(row, origin):
            self.notices.append(f"{place}: {quoted(name)} sums up the others, and is skipped.")
            return
        numbers: dict[str, int] = {}
        dice: dict[str, Dice] = {}
        weapons: dict[str, str] = {}
        for key, column in origin.columns.items():
            text = row[column]
            if key == "name" or cells.is_empty(text):
                # On one location a dash takes the general armour off, where a blank leaves it on.
                if text and key.startswith("armour_"):
                    numbers[key] = 0
                continue
            if key in WEAPONS:
                weapons[key] = self.weapon(text)
                continue
            try:
                value = cells.number_or_dice(text)
            except RollunderError as error:
                self.problems.append(f"{origin.cell(column)}: {error}")
                continue
            if isinstance(value, Dice):
                dice[key] = value
            else:
                numbers[key] = value
        if not name or name == UNCALCULATED:
            self.problems.append(f"{place}: these statistics have no name. {name}".strip())
        elif twin := self.characters.get(name.casefold()):
            self.problems.append(
                f"{place}: {quoted(name)} is also the name in {self.line} {twin.origin.row + 1}."
            )
        else:
            self.characters[name.casefold()] = Character(name, numbers, origin, dice, weapons)

    def weapon(self, text: str) -> str:
        """An unknown weapon stops only a fight, so that other questions can still be asked."""
        if text not in self.weapons:
            try:
                self.weapons[text] = self.rules.weapon_name(text)
            except RollunderError as error:
                self.weapons[text] = text
                if self.rules.settings.fight and len(self.notices) < _MOST_NOTICES:
                    self.notices.append(f"{self.source}: {error}")
        return self.weapons[text]

    def sums_up(self, row: list[str], origin: Origin) -> bool:
        """Whether a row holds the total or the average of those above it."""
        others = self.characters.values()
        for key in origin.columns.keys() & self.headings.statistics.keys():
            above = [other.numbers[key] for other in others if key in other.numbers]
            try:
                given = float(row[origin.columns[key]].replace(",", ".").rstrip("%"))
            except ValueError:
                return False
            if (
                len(above) < 2
                or min(abs(given - sum(above)), abs(given - sum(above) / len(above))) > 0.5
            ):
                return False
        return True

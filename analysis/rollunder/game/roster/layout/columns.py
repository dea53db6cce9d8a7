"""Decides what each column of a block holds."""

from collections import defaultdict
from collections.abc import Callable

from rollunder.errors import quoted
from rollunder.game.roster import cells
from rollunder.game.roster.layout.blocks import Block
from rollunder.game.roster.layout.headers import ATTACK_LIST
from rollunder.words import listed, plain

_COMMENTS = {"note", "notes", "comment", "comments", "description"}
_COUNTERS = {"", "id", "no", "number", "index", "unnamed0"}


def _is_amount(text: str) -> bool:
    """A number or dice. R2-D2 is neither."""
    return cells.is_value(text) and not text[0].isalpha()


class ColumnPlan:
    """Where a block's names, values and skills are, and what is wrong with its header."""

    def __init__(self, block: Block) -> None:
        self.block, self.headings = block, block.layout.headings
        self.first_statistic = min(block.statistics, default=0)
        self.places: dict[str, int] = {}  # the column of each name, statistic or weapon
        self.skills: dict[str, int] = {}
        self.unread: list[str] = []
        self.problems: list[str] = []
        claims, others = self._sort()
        for key, numbers in claims.items():
            self._settle(key, numbers)
        if "name" not in self.places:
            self._find_names(others)
        for number in others:
            if number != self.places.get("name"):
                self._skill_or_unread(number)
        if any(cells.is_value(c) for row in block.rows.values() for c in row[len(block.labels) :]):
            self.unread.append("")

    def _sort(self) -> tuple[dict[str, list[int]], list[int]]:
        """The columns that claim each key, and the other columns that hold anything."""
        claims, others = defaultdict(list), []
        for number, label in enumerate(self.block.labels):
            keys = self.headings.meanings(label)
            texts = set(self.block.column(number)) - {""}
            if self.block.layout.across and texts == {label}:
                continue  # a title or heading, in merged cells
            if keys == ["attacks"] and texts and not self._mostly(cells.is_count, number):
                # Some books head how many with this word, some which, and some have both.
                keys = [ATTACK_LIST] if any(not cells.is_empty(text) for text in texts) else keys
            if len(keys) > 1:
                self._refuse(number, f"names both {listed(keys)}.")
            elif keys:
                claims[keys[0]].append(number)
            elif self.headings.is_stray_armour(label):
                places = listed(self.headings.rules.locations)
                self._refuse(number, f"is not the armour of a hit location. They are {places}.")
            elif texts:
                others.append(number)
        return claims, others

    def _settle(self, key: str, numbers: list[int]) -> None:
        labels, column = self.block.labels, self.block.column
        if self.block.layout.across:
            # A bare "Weapons" among the statistics heads a section.
            numbers = [n for n in numbers if any(column(n))] or numbers
        # The user's choice displaces our own word, and that a game's: health goes before HP.
        rules = self.headings.rules
        own = rules.combat_columns[key].headings if key in rules.combat_columns else ()
        others = {*map(plain, [*rules.settings.headings.get(key, ()), *own])}
        renamed = [n for n in numbers if labels[n].casefold() in self.headings.renames]
        if chosen := renamed or [n for n in numbers if plain(labels[n]) not in others]:
            self.unread += [labels[n] for n in numbers if n not in chosen]
            numbers = chosen
        if key == "name":
            # "Name" goes before "Character", and may be repeated to help the eye.
            numbers = [n for n in numbers if plain(labels[n]) == "name"] or numbers
            numbers = [n for n in numbers if n == numbers[0] or column(n) != column(numbers[0])]
        self.places[key] = numbers[0]
        for number in numbers[1:]:
            self._refuse_twin(number, numbers[0], key)

    def _find_names(self, others: list[int]) -> None:
        """The first column of text. Numbers will do only where their heading says they are ids."""
        others = [n for n in others if plain(self.block.labels[n]) not in _COMMENTS]
        worded = [n for n in others if not self._mostly(_is_amount, n)]
        choices = worded or [
            n
            for n in others
            if n < self.first_statistic
            and (plain(self.block.labels[n]) in _COUNTERS or self._has_a_word(n))
        ]
        if self.block.layout.across:
            # A title, or the names of groups, may stand above the characters' own.
            half = len(self.block.rows) / 2
            choices = [n for n in choices if len({*self.block.column(n)} - {""}) > half] or choices
        if choices:
            self.places["name"] = choices[0]
        else:
            source = self.block.layout.sheet.label
            self.problems.append(
                f"{source} has no column of names. Add one headed name, or give "
                "--column HEADING=name."
            )

    def _has_a_word(self, number: int) -> bool:
        return not all(_is_amount(t) or cells.is_empty(t) for t in self.block.column(number))

    def _skill_or_unread(self, number: int) -> None:
        label = self.block.labels[number]
        if plain(label) in _COMMENTS | _COUNTERS:
            # Numbers with no heading may be a statistic that has lost it.
            if not label and number > self.first_statistic and self._mostly(cells.is_value, number):
                self.unread.append(label)
            return
        has_skills = self.headings.rules.settings.characters.other_columns == "skills"
        is_skill = has_skills and self._mostly(cells.is_value, number)
        if not is_skill or self.headings.is_derived(label):
            self.unread.append(label)
        elif (first := self.skills.setdefault(label.casefold(), number)) != number:
            self._refuse_twin(number, first, label)

    def _mostly(self, test: Callable[[str], bool], number: int) -> bool:
        """Half is enough, so that a slip among numbers is refused rather than passed over."""
        texts = [text for text in self.block.column(number) if not cells.is_empty(text)]
        # A formula with no result most likely gives a number.
        return bool(texts) and 2 * sum(test(t) or cells.is_broken(t) for t in texts) >= len(texts)

    def _refuse_twin(self, number: int, first: int, key: str) -> None:
        other = quoted(self.block.labels[first])
        lines = "rows" if self.block.layout.across else "columns"
        self._refuse(number, f"and {other} are two {lines} for {key}. Keep one.")

    def _refuse(self, number: int, why: str) -> None:
        place = self.block.layout.place(self.block.top, number, self.block.labels)
        self.problems.append(f"{place}: {quoted(self.block.labels[number])} {why}")

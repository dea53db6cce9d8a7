"""The one reader of rosters. Unclear names and statistics are refused, all in one go."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from rollunder import decoding
from rollunder.errors import Notice, RollunderError, notice, quoted, refuse_all
from rollunder.files import PathLike
from rollunder.game.roster import cells, summaries
from rollunder.game.roster.characters import Character, Origin, Roster, Summary
from rollunder.game.roster.doubts import Inspector, Unread, elsewhere
from rollunder.game.roster.equipment import equipment_sheets, equipped
from rollunder.game.roster.io.sheets import refuse_encoding, sheets_of
from rollunder.game.roster.layout.alignment import misaligned
from rollunder.game.roster.layout.blocks import Block, blocks_of
from rollunder.game.roster.layout.columns import ColumnPlan
from rollunder.game.roster.layout.finding import find_table, found_again
from rollunder.game.roster.layout.headers import SKILLS, TRAITS, Headings, Renames, renames_in
from rollunder.game.roster.layout.model import Layout
from rollunder.game.roster.notices import ENCODING
from rollunder.game.roster.stat_blocks import StatBlocks
from rollunder.game.roster.traits import without_traits
from rollunder.game.rules.layers import Changes
from rollunder.game.rules.rules import Rules, RulesLike, load_rules
from rollunder.interrupts import interruptible
from rollunder.signatures import documented
from rollunder.words import listed, plain

RosterLike: TypeAlias = PathLike | pd.DataFrame | list[dict[str, Any]] | Roster

_MOST_LISTED = 30


@documented
@interruptible()
def load_roster(
    roster: RosterLike,
    rules: RulesLike = None,
    set: Changes = None,
    *,
    encoding: str | None = None,
    column: Renames = None,
) -> Roster:
    """Read a roster once, to ask several questions of it.

    The file is CSV, TSV, Markdown, JSON, XLSX or ODS, and "book.xlsx#Sheet" names a sheet.
    With no `rules`, it gets the preset that its columns fit best. Every unclear name and
    statistic is refused in one RollunderError.

    Returns
    -------
    Roster
        The characters under their rules. Every command takes it in place of the file.

    Examples
    --------
    >>> ru.load_roster("party.csv")
    <Roster of 5 under tempestas>
    >>> rows = [{"name": "Ash", "WW": 45, "S": 40}]
    >>> ru.load_roster(rows, "imperium", column={"WW": "WS"})["Ash"].numbers
    {'WS': 45, 'S': 40}
    """
    renames = renames_in(column)
    if isinstance(roster, Roster):
        refuse_encoding(encoding, "a roster that is already loaded")
        return _under(roster, load_rules(roster.rules if rules is None else rules, set), renames)
    sheets = sheets_of(roster, encoding)
    layout = find_table(sheets, None if rules is None else load_rules(rules, set), renames)
    if rules is None and set:
        layout = found_again(layout, layout.headings.rules.changed(set), renames)
    beside = equipment_sheets(sheets, layout.sheet)
    armed, notices = equipped(layout.headings.rules, beside)
    if armed is not layout.headings.rules:
        layout = replace(layout, headings=Headings(armed, renames))
    reader = _Reader(layout, notices)
    loaded = replace(reader.read(), beside=beside)
    # This one bears on every answer. Each of the others waits for a question that it bears on.
    for message in reader.encoding_notices():
        notice(message)
    return loaded


def _under(roster: Roster, rules: Rules, renames: dict[str, str]) -> Roster:
    """A loaded roster as other `rules` read its sheet, still with its own members and changes."""
    renames = roster.layout.headings.renames | renames
    rules, notices = equipped(rules, roster.beside)
    for message in notices:
        if message not in roster.notices:
            notice(message)
    if Headings(rules, renames).signature == roster.layout.headings.signature:
        return replace(roster, rules=rules)
    # Read the sheet under both rule sets. What differs from the old reading was changed since.
    before = _Reader(roster.layout).read()
    after = _Reader(found_again(roster.layout, rules, renames), notices).read()
    after = replace(after, beside=roster.beside)
    if roster.names == before.names and all(c.numbers == before[c.name].numbers for c in roster):
        return after
    return after.only(
        after[c.name].changed(dict(c.numbers.items() - before[c.name].numbers.items()))
        for c in roster
    )


class _Reader:
    """Gathers the characters of every block, with all that there is to say about them."""

    def __init__(self, layout: Layout, equipment_notices: Iterable[str] = ()) -> None:
        self.layout, self.rules, self.source = layout, layout.headings.rules, layout.sheet.label
        self.characters: dict[str, Character] = {}
        self.group: list[Character] = []  # since the last heading or summary
        self.summaries: list[Summary] = []
        self.stat_blocks = StatBlocks(layout.headings)
        self.skills = self.stat_blocks.skills
        self.equipment_notices = equipment_notices
        self.row_notices: list[str] = []
        self.unread: list[str] = []  # the headings of columns that gave nothing
        self.not_understood: dict[str, list[Unread]] = {}  # by the character's name
        self.inspector = Inspector(layout.headings)
        self.problems: list[str] = []

    def read(self) -> Roster:
        """Read every block, refuse all the problems together, and then attach the notices."""
        blocks = blocks_of(self.layout)
        labels = [label for block in blocks for label in block.labels]
        self.layout.headings.check_renamed(labels, self.source)
        for block in blocks:
            if block.rows:
                self.read_block(block)
        if problems := [*self.problems, *filter(None, [self.layout.sheet.fault])]:
            refuse_all([*problems, *self.encoding_notices()])
        if not self.characters:
            raise RollunderError(f"{self.source} has headings but no characters.")
        others = elsewhere(self.layout.others, [c.name for c in self.characters.values()])
        for name, unread in others.items():
            self.not_understood[name] += unread
        notices = tuple(self.notices(blocks))
        characters = tuple(self.inspected(c, notices) for c in self.characters.values())
        skills = tuple(self.skills.values())
        return Roster(self.rules, characters, self.layout, skills, notices, tuple(self.summaries))

    def notices(self, blocks: list[Block]) -> Iterator[Notice]:
        """Every notice, marked with the columns and the characters that it concerns.

        A row or table that gave no character matters only to a question about them all.
        """
        everyone, absent = frozenset(c.name for c in self.characters.values()), self.absent()
        yield from (Notice(text, ["weapon", "armour"]) for text in self.equipment_notices)
        yield from (Notice(text, [ENCODING]) for text in self.encoding_notices())
        for text in self.layout.sheet.notices:
            # What the file holds beside its rows may be where a missing column is.
            what = text.what if isinstance(text, Notice) else absent
            yield Notice(text, what, everyone if "name" in what else ())
        for character in self.characters.values():
            yield from self.cell_notices(character)
        for text in (*self.row_notices, *self.skipped(blocks)):
            yield Notice(text, ["name"], everyone)
        yield from self.passed_over(absent)

    def cell_notices(self, character: Character) -> Iterator[Notice]:
        """Notices on the parts of one character's cells that were passed over."""
        origin = character.origin
        for column, sentence in sorted(origin.unread, key=lambda each: each[0]):
            keys = {key for key, n in origin.columns.items() if n == column}
            meant = self.layout.headings.meanings(origin.labels[column])
            if meant == [SKILLS]:
                # The other skills in the list are not in doubt.
                keys = {key for key in keys if key in sentence} | self.inspector.suggested(sentence)
            elif meant == [TRAITS]:
                keys |= {"weapon"}  # any trait may change a fight
            elif not keys:
                keys = {"weapon"}  # a column such as Pen
            place = self.layout.place(origin.row, column, origin.labels)
            yield Notice(f"{place}: {sentence}", keys, [character.name])
        if self.rules.can_fight:
            yield from self.inspector.notices(character, self.not_understood[character.name])

    def read_block(self, block: Block) -> None:
        plan = ColumnPlan(block)
        self.problems += plan.problems
        self.unread += plan.unread
        if "name" not in plan.places:
            return
        # The column of each value and skill, from left to right.
        keys = {column: key for key, column in plan.places.items()}
        places = {}
        for column in sorted([*keys, *plan.skills.values()]):
            label = block.labels[column]
            if column in keys:
                places[self.stat_blocks.key_for(keys[column], label)] = column
            else:
                places[self.stat_blocks.skill(label)] = column
        self.problems += misaligned(block, places)
        if summaries.is_one_profile(names := block.column(places["name"])):
            self.problems.append(
                f"{self.source}: {listed(map(quoted, names))} are parts of one character's "
                "statistics. Keep only the final values, with the character's name beside them."
            )
        for number, row in block.rows.items():
            if number - 1 == block.top or number - 1 in block.skipped:
                self.group = []
            texts = {key: row[column] for key, column in places.items()}
            name = texts.pop("name")
            origin = Origin(self.layout, number, places, block.labels)
            if not self.skip_summary(name, texts, origin):
                self.add(self.stat_blocks.character(name, texts, origin))
                self.not_understood[name] = [*self.left_over(block, number, plan)]

    def left_over(self, block: Block, number: int, plan: ColumnPlan) -> Iterator[Unread]:
        """A row's other cells that may matter, and those of a nameless row just under it."""
        rest = dict(enumerate(block.rows[number]))
        for key, column in plan.places.items():
            is_list = key in (SKILLS, TRAITS)
            rest[column] = without_traits(rest[column], self.rules.vocabulary) if is_list else ""
        found = [(number, column, text) for column, text in rest.items()]
        if number + 1 in block.skipped and not self.layout.across:
            below = [*map(cells.tidy, self.layout.rows[number + 1])]
            if not below[0]:
                found += [(number + 1, n, text) for n, text in enumerate(below)]
        for row, column, text in found:
            heading = block.labels[column] if column < len(block.labels) else ""
            # Most skills are plain numbers, and need no closer look.
            if text and (not text.isdigit() or self.inspector.suggested(heading)):
                yield Unread(self.layout.place(row, column, block.labels), heading, text)

    def inspected(self, character: Character, notices: tuple[Notice, ...]) -> Character:
        """The character with its roster's notices, and any doubts about its weapon or armour."""
        unread = self.not_understood[character.name] if self.rules.can_fight else []
        doubts = self.inspector.doubts(character, unread)
        # Armour that one trait gives is only a part, if another was not understood.
        numbers = {key: value for key, value in character.numbers.items() if key not in doubts}
        origin = replace(character.origin, doubts=doubts, notices=notices)
        return replace(character, numbers=numbers, origin=origin)

    def skip_summary(self, name: str, texts: dict[str, str], origin: Origin) -> bool:
        """Whether a row is a total or average of those above it. If so, it is recorded as one."""
        if not summaries.is_summary_name(name):
            return False
        given = {key: text for key, text in texts.items() if key in self.rules.settings.statistics}
        groups = (self.group, list(self.characters.values()))
        summed = [group for group in groups if summaries.sums_up(name, given, group)]
        if skip := bool(summed):
            self.summaries.append(Summary(name, origin, tuple(summed[0])))
            self.group = []
        verdict = "sums up the others, and is skipped" if skip else "is read as a character"
        self.row_notices.append(f"{origin.place('name')}: {quoted(name)} {verdict}.")
        return skip

    def add(self, character: Character) -> None:
        """Take a character into the roster, or record why it cannot be."""
        name, place = character.name, character.origin.place("name")
        unclear = [key for key in character.origin.faults if key in self.rules.settings.statistics]
        self.problems += map(character.lacks, unclear)
        if not name:
            self.problems.append(f"{place}: these statistics have no name.")
        elif cells.is_broken(name):
            self.problems.append(f"{place}: {cells.why_broken(name)}")
        elif twin := self.characters.get(name.casefold()):
            first = self.layout.line(twin.origin.row)
            self.problems.append(f"{place}: {quoted(name)} is also the name in {first}.")
        else:
            self.characters[name.casefold()] = character
            self.group.append(character)

    def encoding_notices(self) -> Iterator[str]:
        if self.layout.sheet.encoding == decoding.ASSUMED:
            texts = [character.name for character in self.characters.values()]
            texts += [cell for row in self.layout.sheet.rows for cell in row]
            yield (
                f"{decoding.assumed(self.source, texts)} If that is wrong, name its encoding, "
                "as in --encoding cp1251."
            )

    def skipped(self, blocks: list[Block]) -> Iterator[str]:
        headings = [
            f"{quoted(text)} ({self.layout.line(number)})"
            for block in blocks
            for number, text in block.skipped.items()
        ]
        if headings:
            yield f"{self.source}: skipped, with no statistics: {listed(headings)}."

    def passed_over(self, absent: list[str]) -> Iterator[Notice]:
        """Name the columns that are missing, and the others, since one may be misspelt."""
        labels = dict.fromkeys(self.unread)
        derived = [label for label in labels if self.layout.headings.is_derived(label)]
        for label in derived:
            keys = [key for key in self.rules.settings.derived if plain(key) == plain(label)]
            yield Notice(f"{self.source}: {label} is worked out by the rules, not read.", keys)
        unread = [
            quoted(label) if label else "a column with no heading"
            for label in labels
            if label not in derived
        ]
        fought = {*self.stat_blocks.in_combat.values(), *self.rules.implied_skills}
        by_attacks = self.rules.attack_skills
        skills = [
            quoted(skill)
            for skill in self.skills.values()
            if skill not in fought
            and not {plain(skill), plain(skill.rpartition("(")[2])} & by_attacks
        ]
        said = [f"The rules do not read {listed(unread, _MOST_LISTED)}."] if unread else []
        if skills:
            said.append(
                f"Read only as skills, for tests outside a fight: {listed(skills, _MOST_LISTED)}."
            )
        if absent:
            said.append(f"There is no column for {listed(absent, _MOST_LISTED)}.")
            if unread or skills:
                said.append(f"To read a heading as one, give --column HEADING={absent[0]}.")
        if said:
            yield Notice(f"{self.source}: {' '.join(said)}", absent)

    def absent(self) -> list[str]:
        """What the rules want, and some character has no column for."""
        settings = self.rules.settings
        needed = [key for key, column in settings.columns.items() if column.default is None]
        if settings.combat and self.rules.combat.order:
            needed = [key for key in needed if key != "initiative"]
        return [
            key
            for key in (*settings.statistics, *needed)
            if any(key not in c.origin.columns for c in self.characters.values())
        ]

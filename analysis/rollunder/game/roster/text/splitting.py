"""Finds each run of statistics on a page, the name above it, and where its block ends."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias

from rollunder import limits
from rollunder.game.dice.notation import has_dice
from rollunder.game.roster.io.grids import BOLD, ITALIC, Line
from rollunder.game.roster.layout.headers import TRAITS, WEAPONS
from rollunder.game.roster.text.labels import Labels, Piece
from rollunder.game.roster.text.shapes import (
    VALUE,
    could_be_a_name,
    is_an_attack,
    is_subtitle,
    name_in,
    numbers_in,
)
from rollunder.game.roster.traits import traits_in

_NEAR = 6  # lines, between two parts of one run
_VALUES = re.compile(r"(?:\b\d{1,3}[ |]+){5}\d")  # a row of them, which has lost its labels
_Group: TypeAlias = tuple[list[int], set[str]]  # the indexes of some lines, and their statistics


@dataclass
class StatBlock:
    """The lines from a name to the next. One with no statistics says more of a known character."""

    title: str
    start: int  # the index of its first line
    level: int  # of the heading that names it, or 0
    pieces: list[Piece] = field(default_factory=list)
    beyond: list[Piece] = field(default_factory=list)  # after its end, and in no other block
    has_statistics: bool = True


class Splitter:
    def __init__(self, lines: Sequence[Line], labels: Labels) -> None:
        self.lines, self.labels = lines, labels
        self.pieces = [labels.pieces(line) for line in lines]
        self.strays: list[int] = []  # the numbers of lines with values, that are in no block
        # For each line, the index of the heading that it is under, and for each heading, the
        # index of the one that it is under. Such headings as "Statistics" name nothing.
        self.under: list[int | None] = []
        above: list[int] = []
        for n, line in enumerate(lines):
            if self._is_heading(n):
                above = [each for each in above if lines[each].level < line.level]
            self.under.append(above[-1] if above else None)
            if self._is_heading(n):
                above.append(n)

    def blocks(self, known: set[str]) -> list[StatBlock]:
        """`known` has the casefolded names of the characters who were read from elsewhere."""
        groups = self._groups()
        runs = [(lines[0], lines[-1]) for lines, keys in groups if self._is_a_run(lines, keys)]
        limits.at_most(len(runs), limits.CHARACTERS, "stat blocks")
        shares = Counter(self.under[first] for first, _ in runs)
        found: dict[int, StatBlock] = {}
        floor = 0
        for first, last in runs:
            block = self._named(first, floor, shares[self.under[first]] == 1)
            found[block.start], floor = block, last + 1
        asides = []
        for n, line in enumerate(self.lines if known else ()):
            if n in found or not (pieces := self.pieces[n]):
                continue
            if line.level and name_in(line.text).casefold() in known:
                found[n] = StatBlock(line.text, n, line.level % BOLD, has_statistics=False)
            elif pieces[0].label.casefold() in known:
                # Such as "Al: Armour 2", which is over at the end of its line.
                own = [pieces[0]._replace(label=""), *pieces[1:]]
                asides.append(StatBlock(pieces[0].label, n, 0, own, has_statistics=False))
                self.pieces[n] = []
        in_runs = {n for first, last in runs for n in range(first, last + 1)}
        self._fill(found, self._broken(groups) - in_runs)
        return [*(found[start] for start in sorted(found)), *asides]

    def _is_heading(self, n: int) -> bool:
        """Whether a line is a heading that may name something."""
        line = self.lines[n]
        if not 0 < line.level < BOLD or is_subtitle(line.text):
            return False
        return not any(piece.key and piece.key != "name" for piece in self.pieces[n])

    def _statistics_on(self, n: int) -> set[str]:
        pieces = self.pieces[n]
        keys = {p.key for p in pieces if p.key in self.labels.statistics and VALUE.match(p.text)}
        # One that starts a sentence, as in "POW 15 resists it", is no part of a run.
        is_prose = len(pieces) == 2 and not pieces[1].key and pieces[1].text[:1].islower()
        return set() if is_prose else keys

    def _has_values(self, n: int) -> bool:
        pieces, vocabulary = self.pieces[n], self.labels.vocabulary
        return bool(self._statistics_on(n)) or any(
            is_an_attack(piece.text)
            or (piece.key in ("health", *WEAPONS) and bool(re.search(r"\d", piece.text)))
            or (piece.key == TRAITS and bool(traits_in(piece.text, vocabulary)))
            for piece in pieces
        )

    def _groups(self) -> list[_Group]:
        """Lines with statistics that are near one another, and repeat none."""
        groups: list[_Group] = []
        for n in range(len(self.lines)):
            if not (keys := self._statistics_on(n)):
                continue
            numbers, seen = groups[-1] if groups else ([], set())
            is_near = numbers and (n - numbers[-1] <= _NEAR or self.under[n] is not None)
            if not is_near or keys & seen or self.under[n] != self.under[numbers[-1]]:
                groups.append(([], set()))
            groups[-1][0].append(n)
            groups[-1][1].update(keys)
        return groups

    def _is_a_run(self, lines: list[int], keys: set[str]) -> bool:
        """Whether a group has enough different statistics to be a character's."""
        game = self.labels.game
        stand_in = game.rules.settings.characters.stand_in
        # Where one value stands for the rest, a block may have little more than that.
        beside = [piece for n in lines for piece in self.pieces[n]]
        is_brief = stand_in and len(beside) > 1 and (stand_in in keys or len(beside) > 2)
        return bool(is_brief) or len(keys) >= min(3, len(game.statistics))

    def _broken(self, groups: list[_Group]) -> set[int]:
        """The lines where another character's statistics seem to start, even if too few to read."""
        found = {lines[0] for (_, seen), (lines, keys) in pairwise(groups) if len(keys & seen) > 1}
        for n, line in enumerate(self.lines):
            has_no_label = not any(piece.key or piece.label for piece in self.pieces[n])
            if len(self._statistics_on(n)) > 1 or (has_no_label and _VALUES.search(line.text)):
                found.add(n)
        return found

    def _named(self, first: int, floor: int, is_alone: bool) -> StatBlock:
        """Name the run that starts at line `first`, by a line no higher than `floor`.

        `is_alone` says that no other run shares its heading.
        """
        lead = self.pieces[first][0]
        words = "" if lead.key else lead.label or lead.text
        is_in_a_sentence = f"{words} [" in self.lines[first].text
        is_a_value = (has_dice(words) and not is_in_a_sentence) or numbers_in(
            f"{lead.label} {lead.text}"
        ) is not None
        if words and not is_subtitle(words) and not is_a_value:
            capitals = re.search(r"(?:[A-Z][\w'-]* ?)+$", words)
            if title := words if could_be_a_name(words) else capitals and capitals[0].strip():
                del self.pieces[first][0]
                return StatBlock(title, first, 0)
        heading = self.under[first]
        is_fresh = heading is not None and heading >= floor
        top = max(floor, heading + 1 if heading is not None else 0)
        line = self._name_line(first, top, is_strict=is_fresh and is_alone)
        if line is not None:
            given = [piece.text for piece in self.pieces[line] if piece.key == "name"]
            title = given[0] if given else self.lines[line].text
            # It may only repeat its heading, as a table's first row often does.
            if (
                heading is None
                or not is_fresh
                or name_in(title) != name_in(self.lines[heading].text)
            ):
                self.pieces[line] = []
                return StatBlock(title, line, 0)
        if heading is not None:
            start = heading if is_fresh else first
            return StatBlock(self.lines[heading].text, start, self.lines[heading].level)
        return StatBlock("", first if floor else 0, 0)

    def _name_line(self, first: int, top: int, is_strict: bool) -> int | None:
        """The nearest line above a run that reads as a name.

        With `is_strict` there is a heading that would do, so the line must be just above the run.
        """
        for n in range(top, first)[::-1]:
            if any(piece.key == "name" and piece.text for piece in self.pieces[n]):
                return n
        weak = None  # a short line that is cut off from the run by prose
        has_passed_prose = False
        for n in range(top, first)[::-1]:
            line = self.lines[n]
            if self._could_name(n):
                if not has_passed_prose or line.level == BOLD or line.text.isupper():
                    n = self._top_of_title(n, top)
                    is_plain = self.lines[n].level != BOLD and self.lines[first].starts and n == top
                    return None if is_strict and (is_plain or has_passed_prose) else n
                weak = n if weak is None else weak
            elif not is_subtitle(line.text) and not any(p.key or p.label for p in self.pieces[n]):
                has_passed_prose = True
            elif is_strict:
                return None
        return None if is_strict else weak

    def _could_name(self, n: int) -> bool:
        line = self.lines[n]
        if any(piece.key for piece in self.pieces[n]) or line.level == ITALIC or line.is_aside:
            return False
        is_bold_title = line.level == BOLD and not is_subtitle(line.text) and len(line.text) < 100
        return could_be_a_name(line.text) or (is_bold_title and not line.text.endswith("."))

    def _top_of_title(self, n: int, top: int) -> int:
        """A name may have a line or two under it, such as its job. They start a paragraph."""
        for above in range(n, max(n - 3, top - 1), -1):
            if not self._could_name(above):
                break
            line = self.lines[above]
            if line.starts or line.level or above == top or is_subtitle(self.lines[above - 1].text):
                return above
        return n

    def _fill(self, blocks: dict[int, StatBlock], broken: set[int]) -> None:
        """Give each block its pieces, as far as a heading that is not under its own.

        It also ends at a `broken` line, so that it takes no other character's attacks.
        """
        block, is_open = None, False
        for n, line in enumerate(self.lines):
            if n in blocks:
                block, is_open = blocks[n], True
                if line.level and line.text == block.title:
                    continue
            elif block and self._is_heading(n) and not 0 < block.level < line.level:
                is_open = False
            elif block and block.has_statistics:
                is_open &= n not in broken
            if not is_open and (n in broken or self._has_values(n)):
                self.strays.append(line.number)
            if block:
                (block.pieces if is_open else block.beyond).extend(self.pieces[n])

"""Cuts a line into pieces at the labels that the rules know, and at any other plain label."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from rollunder.game.roster.io.grids import Line
from rollunder.game.roster.layout.headers import OF_WEAPON, SKILLS, TRAITS, WEAPONS, Headings
from rollunder.game.roster.text.shapes import DASH, SEPARATORS, VALUE, VALUE_START, WORD, numbers_in

LISTS = (*WEAPONS, "attacks", SKILLS, TRAITS, "talents")
# Up to four words, and then a colon or the start of a value.
_BEFORE_A_VALUE = re.compile(
    rf"(?<![\w'])(?P<words>(?:{WORD}\.? ){{0,3}}?{WORD}(?: ?\([^()\d]{{1,20}}\))?)"
    rf"(?:\*?(?P<colon> ?[:=]+ ?|{DASH} | {DASH} (?=[A-Z][a-z]))|\.? ?(?={VALUE_START}))"
)
_A_DASH = re.compile(rf"{DASH} ?(?=\d)")
_AVERAGE = re.compile(r"(?i)(?:average|avg\.?|total|max(?:imum)?\.?) $")
_BREAK = re.compile(
    r"(?:[|\N{MIDDLE DOT}\N{BULLET}]|(?<=[\w)%])\.(?= )| (?=[A-Z]{1,4}:\d|Optional\b))(?![^()]*\))"
)
_OTHER_LABEL = re.compile(
    rf"((?![a-z]){WORD}\d*(?:[ /&-]+{WORD}){{0,3}}(?: ?\([^()]+\))?) ?:(?: |$)"
)
_NAMES = {"name", "creature", "creature name", "npc", "character", "character name", "monster"}


class Piece(NamedTuple):
    """A label and its text. With no label, text that stands between labels or has none."""

    key: str  # empty, unless the rules know its label
    label: str
    text: str
    line: Line


class _Label(NamedTuple):
    """Words that may be a label, or may only be prose."""

    key: str
    start: int
    end: int  # where its text starts
    has_colon: bool
    value_end: int  # where a number or dice after it ends, if there is one


class Labels:
    """Finds the labels of one rule set."""

    def __init__(self, game: Headings) -> None:
        self.game, self.vocabulary = game, game.rules.vocabulary
        self.statistics = {*game.statistics, game.rules.settings.characters.stand_in} - {""}
        self.key_of = cache(self._key_of)

    def _key_of(self, words: str) -> str:
        """Damage and Range are parts of an attack, and are left within it."""
        keys = ["name"] if words.casefold() in _NAMES else self.game.meanings(words)
        return keys[0] if len(keys) == 1 and not keys[0].startswith(OF_WEAPON) else ""

    def takes_words(self, key: str) -> bool:
        """Whether a label's text runs to the next label, where most have only a number or dice."""
        column = self.game.rules.combat_columns.get(key)
        return (
            key in (*LISTS, "name", "tier", "skill")
            or key.startswith("armour")
            or key in self.game.rules.tactical_columns
            or bool(column and column.one_of)
        )

    def pieces(self, line: Line) -> list[Piece]:
        text = line.text
        if line.is_aside:
            return [Piece("", "", text, line)]
        is_only_words = len(text) > 2 and re.fullmatch(r"[^\d:]+:?", text) and text[-1] not in "-?"
        if is_only_words and (key := self.key_of(text.rstrip(": "))) not in ("", "name"):
            return [Piece(key, text.rstrip(": "), "", line)]
        labels = self._accepted(text)
        ends = [*(label.start for label in labels), len(text)]
        found = [*self._unlabelled(text[: ends[0]], line)]
        for label, end in zip(labels, ends[1:], strict=True):
            words = text[label.start : label.end].strip(" :=*-\N{EN DASH}\N{EM DASH}")
            cut = min(label.value_end, end)
            if self.takes_words(label.key) or cut == label.end:
                cut = label.end + _until_another_label(text[label.end : end])
            found.append(Piece(label.key, words, _trimmed(text[label.end : cut]), line))
            found += self._unlabelled(text[cut:end], line)
        return found

    def _unlabelled(self, text: str, line: Line) -> Iterator[Piece]:
        """Text with none of the rules' labels. It may have others, such as "Gear:"."""
        while text := text.lstrip(SEPARATORS).removeprefix(". "):
            label = _OTHER_LABEL.match(text)
            start = label.end() if label else 0
            end = start + _until_another_label(text[start:])
            if label or text[:end].strip(SEPARATORS + "."):
                yield Piece("", label[1] if label else "", _trimmed(text[start:end]), line)
            text = text[max(end, 1) :]

    def _possible(self, text: str) -> Iterator[_Label]:
        """Each run of words that has a meaning, stands outside brackets, and has a value after."""
        first = text.partition(" ")[0]
        if first.istitle() or first.isupper():
            # A list's label often has no colon.
            key = self.key_of(first) if first.isalpha() else ""
            is_plural = first[-1] in "sS" and re.match(r" [A-Z.]", text[len(first) :])
            longer = (" ".join(text.split()[:n]).strip(":") for n in (2, 3))
            if key in LISTS and is_plural and not any(map(self.key_of, longer)):
                yield _Label(key, 0, len(first) + 1, True, len(first) + 1)
        for found in _BEFORE_A_VALUE.finditer(text):
            starts = [found.start(), *(found.start() + m.end() for m in re.finditer(" ", found[1]))]
            start = next((n for n in starts if self.key_of(text[n : found.end(1)])), None)
            if start is None or text.count("(", 0, start) > text.count(")", 0, start):
                continue
            if text.endswith("Optional ", 0, start):
                continue  # Optional Traits are not its traits
            key, has_colon = self.key_of(text[start : found.end(1)]), bool(found["colon"])
            # In "STR-12" and "HP - 12" the dash is no minus sign.
            dash = _A_DASH.match(text, found.end()) if key in (*self.statistics, "health") else None
            after = dash.end() if dash else found.end()
            value = VALUE.match(text, after)
            end = value.end() if value else after
            # Dodge +10 is an entry in a list, and not the value of the skill.
            trait = None if has_colon else self.vocabulary.trait(_trimmed(text[start:end]))
            if (trait is not None and (key not in trait or self.takes_words(key))) or (
                key == "name" and (start or not has_colon)
            ):
                continue
            if key in WEAPONS and re.match(r"\d+%?(?:[,;.] |\.?$)", text[after:]):
                continue  # a skill, such as Melee Weapons 40
            if average := _AVERAGE.search(text, max(start - 10, 0), start):
                start = average.start()
            yield _Label(key, start, after, has_colon, end)

    def _accepted(self, text: str) -> list[_Label]:
        """Prose has such words too, as in "make a POW 15 roll", so each is judged by its place."""
        possible = list(self._possible(text))
        accepted: list[_Label] = []
        for n, label in enumerate(possible):
            last = accepted[-1] if accepted else None
            if last and label.start < last.end:
                continue
            gap = text[min(last.value_end, label.start) if last else 0 : label.start]
            in_a_list = last is not None and last.key in LISTS and last.value_end == last.end
            follows_a_stop = bool(re.search(r"[.|\[\N{MIDDLE DOT}\N{BULLET}] ?$", gap))
            follows_a_bar = follows_a_stop and not gap.rstrip().endswith(".")
            is_statistic = label.key in self.statistics
            is_capital = not text[label.start].islower()
            if label.has_colon and label.key in LISTS:
                is_label = is_capital or follows_a_stop or not gap.strip(SEPARATORS)
            elif in_a_list:
                is_label = follows_a_stop or (label.has_colon and self._is_bare(label, gap))
            elif len(gap) < 200 and numbers_in(gap) is not None:
                is_label = True  # it starts its line, or only other numbers come before it
            elif (
                follows_a_bar
                or (last and gap.endswith("; "))
                or (
                    last is None
                    and _OTHER_LABEL.fullmatch(gap)
                    and (is_statistic or possible[n + 1 :])
                )
            ):
                is_label = is_capital
            elif label.has_colon:
                is_label = follows_a_stop or self._is_bare(label, gap) or last is not None
            else:
                is_near = last is not None and len(gap) < 80 and "%" not in gap and is_capital
                is_label = is_near and (follows_a_stop or is_statistic)
            if is_label or (not in_a_list and self._starts_a_run(possible[n : n + 3], text)):
                accepted.append(label)
        return accepted

    def _is_bare(self, label: _Label, gap: str) -> bool:
        """Whether no word just before a label changes its meaning, as in "Natural Armour: 3"."""
        after_a_word = re.search(r"(?:[^\W\d_]|,) ?$", gap)
        return not after_a_word or (label.key in self.statistics and label.value_end > label.end)

    def _starts_a_run(self, labels: list[_Label], text: str) -> bool:
        """Three statistics together are no prose, whatever comes before them."""
        gaps = (text[a.value_end : b.start] for a, b in pairwise(labels))
        keys = {label.key for label in labels if label.value_end > label.end}
        return len(keys & self.statistics) == 3 and not "".join(gaps).strip(SEPARATORS + "/")


def _until_another_label(text: str) -> int:
    """Where text ends: at a bar or a bullet, or at a full stop before such as "Gear:"."""
    for found in _BREAK.finditer(text):
        if found[0] != "." or _OTHER_LABEL.match(text, found.end() + 1):
            return found.end() if found[0] == "." else found.start()
    return len(text)


def _trimmed(text: str) -> str:
    return text.strip(SEPARATORS)

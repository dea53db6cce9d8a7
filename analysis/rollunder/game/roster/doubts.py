"""Looks through what was not read of a character, for what a fight would need.

A fight takes no weapon to mean unarmed, and no armour to mean none. That is a guess wherever
either stands in a column or table that was not understood.
"""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from rollunder.errors import Notice, quoted
from rollunder.game.dice.notation import has_dice
from rollunder.game.roster import cells
from rollunder.game.roster.characters import Character
from rollunder.game.roster.io.grids import Sheet
from rollunder.game.roster.layout.headers import TRAITS, Headings
from rollunder.game.roster.traits import entries
from rollunder.game.rules.combat_schema import OWN_COLUMNS
from rollunder.game.rules.weapons import COUNT
from rollunder.words import listed, plain

# Words in a heading, and what they suggest that it holds.
_SIGNS = {
    "weapon": ("weapon", "weapons", "attack", "attacks", "damage", "dmg", "melee", "ranged"),
    "armour": ("armour", "armor", "ap", "protection"),
    "health": ("health", "hp", "hit", "hits", "wounds"),
}
# Words that make a heading a property of an attack, such as Armour Piercing or Damage Bonus.
_PROPERTIES = {"bonus", "modifier", "mod", "penetration", "piercing", "range", "skill"}
_MOST_CELLS = 3
_AFTER_A_NAME = re.compile(r" ?[(,:]| [-\N{EN DASH}\N{EM DASH}] ")
_BRACKET = r"(?:\([^()]{0,40}\) ?){0,2}"
_ATTACK = re.compile(
    rf"\b(?:weapon|ranged) ?{_BRACKET}\+\d"  # Weapon (Teeth) +5
    r"|\d ?%.{0,30}?\dd\d|\b(?:damage|dmg)\W{0,3}\d*d\d|\dd\d\S{0,9} (?:damage|dmg)"
    rf"|(?:^|[,;] ?)(?:(?:{COUNT}) )?(?:bite|claws?|fangs|horns|talons|teeth|tusks)\b",
    re.IGNORECASE,
)
_ARMOUR = re.compile(
    rf"\b(?:armou?r|ap)[ :]{{0,2}}{_BRACKET}\(?[1-9]\d?(?![\d%])"  # Natural Armour (3)
    r"|\b[1-9]\d?[ -]?(?:ap\b|(?:points?|pts?\.?) (?:of )?(?:armou?r|fur|hide|scales|skin))",
    re.IGNORECASE,
)


class Unread(NamedTuple):
    """A cell, or a line of a page, that belongs to a character and gave it nothing."""

    place: str
    heading: str
    text: str


class Inspector:
    """Guesses, from headings and text, which unread cells hold something that a fight needs.

    A *doubt* stops a character from fighting: it has no weapon or armour, and an unread cell seems
    to hold one. A *notice* only tells the user that a cell was passed over.
    """

    def __init__(self, headings: Headings) -> None:
        self.headings, settings = headings, headings.rules.settings
        # The plain names of the rules' own weapons and armours.
        self.listed = {
            "weapon": {*map(plain, settings.weapons)},
            "armour": {*map(plain, settings.armours)},
        }
        # Many headings have the word skill in them, and mean some other.
        in_fights = {*OWN_COLUMNS, *headings.rules.combat_columns} - {"skill"}
        self.signs = _SIGNS | {key: (plain(key),) for key in in_fights if key not in _SIGNS}
        self.suggested, self.held = cache(self._suggested), cache(self._held)

    def _suggested(self, heading: str) -> set[str]:
        """The columns that a heading may be: it has their word, nearly, or only their initial."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200]).lower()
        words = re.findall("[a-z]+", spaced)
        return {
            key
            for key, signs in self.signs.items()
            if (words == [key[0]] and key not in self.listed)
            or any(_is_nearly(word, sign) for word in words for sign in signs)
        }

    def _held(self, heading: str, text: str) -> set[str]:
        """The columns whose value this cell seems to hold."""
        if cells.is_empty(text) or text == "0":
            return set()
        found, text = set(self.suggested(heading)), unicodedata.normalize("NFKC", text)
        # Heavy Weapons 40 and Craft (Armour) 30% are skills.
        is_skill = cells.is_number(text) and (text.endswith("%") or "(" in heading)
        if is_skill or not _PROPERTIES.isdisjoint(re.findall("[a-z]+", heading.lower())):
            found -= {*self.listed}
        if text.isdigit() and plain(heading) not in ("damage", "dmg"):
            found.discard("weapon")
        items = {plain(item.partition("(")[0]) for item in re.split("[,;]", text)}
        found |= {key for key, names in self.listed.items() if items & names}
        if self.headings.meanings(heading) == [TRAITS]:
            found.update(*map(self._held_by_trait, entries(text)))
        patterns = {"weapon": _ATTACK, "armour": _ARMOUR}
        return found | {key for key, pattern in patterns.items() if pattern.search(text)}

    def _held_by_trait(self, entry: str) -> set[str]:
        """A trait may be an attack or armour by its name, or an attack by its damage, as +7."""
        name = re.sub(r"\([^()]*\)", "", entry)
        found = self.suggested(name) & {*self.listed}
        return found | {"weapon"} if re.search(r"\+ ?\d", name) else found

    def doubts(self, character: Character, unread: Iterable[Unread]) -> dict[str, str]:
        """A message under "weapon" or "armour", if the character lacks it and `unread` may not."""
        origin = character.origin
        found: dict[str, list[str]] = defaultdict(list)
        weapons = origin.labels[origin.columns["weapon"]] if "weapon" in origin.columns else ""
        for place, heading, text in unread:
            start = f"{place}: {quoted(text)} was not understood"
            # A field of a JSON attack that was not understood, headed as in "attacks.hit".
            if weapons and heading.startswith(f"{weapons}."):
                found["weapon"].append(
                    f'{start}. For {character.name} to fight, give each attack a "chance" and a '
                    '"damage".'
                )
                continue
            # Where there is no column for weapons, any dice may be their damage.
            held = self.held(heading, text)
            if not weapons and has_dice(text):
                held = held | {"weapon"}
            for key in self.listed:
                # One trait does not settle what another in the same list may add to.
                in_list = (
                    key in origin.from_traits and heading == origin.labels[origin.columns[key]]
                )
                if key in held and (in_list or not is_given(character, key)):
                    option = _option(key, heading, text) if heading in origin.labels else ""
                    mend = _remedy(key, option)
                    found[key].append(f"{start}, and may give {character.name}'s {key}. {mend}")
        return {key: "\n".join(lines[:_MOST_CELLS]) for key, lines in found.items()}

    def notices(self, character: Character, unread: Iterable[Unread]) -> Iterator[Notice]:
        """On the cells that may change a fight, where the character has enough to fight with."""
        for place, heading, text in unread:
            # A second weapon adds to the first, where a second figure for health only repeats it.
            # So tell of equipment that the character has, and of other values that it has not.
            keys = [
                key
                for key in sorted(self.held(heading, text))
                if (key in self.listed) == is_given(character, key)
            ]
            if keys and re.search(r"\d", text):
                what = f"{character.name}'s {listed(keys, last='or')}"
                says = f"{place}: {quoted(text)} is not read as {what}."
                option = (
                    _option(keys[0], heading, text) if heading in character.origin.labels else ""
                )
                mend = f" To read it, give {option}." if option else ""
                yield Notice(says + mend, keys, [character.name])


def _is_nearly(word: str, other: str) -> bool:
    """One slip apart, as Armuor is from Armour. Armourer is further."""
    is_as_long = abs(len(word) - len(other)) <= 1
    return is_as_long and difflib.SequenceMatcher(None, word, other).ratio() > 0.83


def is_given(character: Character, key: str) -> bool:
    """Whether its own cell for a column has anything in it, if only a dash."""
    origin = character.origin
    own = [name for name in origin.columns if key in (name, name.partition("_")[0])]
    return (
        any(origin.text(name).strip() for name in own)
        or origin.skills.get(key) in character.numbers
    )


def _remedy(key: str, option: str) -> str:
    example = '"Bite 45%, 1D8" or "+7"' if key == "weapon" else "a number"
    mend = f'To fight, it needs {example} under "{key}", or a dash for none.'
    return f"{mend} Or give {option}." if option else mend


def _option(key: str, heading: str, text: str) -> str:
    """The option that would read a column as `key`, if its cell is a plain number or dice."""
    if not (heading and re.fullmatch(r"[-+\ddD ]+", text)):
        return ""
    rename = f"{heading}={key}"
    return f"--column {quoted(rename) if ' ' in rename else rename}"


def elsewhere(sheets: Sequence[Sheet], names: Sequence[str]) -> Mapping[str, list[Unread]]:
    """What other tables say of each character: in its row or column, or under its heading."""
    known = {name.casefold(): name for name in names}

    def named(text: str) -> str | None:
        return known.get(text.casefold()) or known.get(_AFTER_A_NAME.split(text, 1)[0].casefold())

    found = defaultdict(list)
    for sheet in sheets:
        header, *rows = [[*map(cells.tidy, row)] for row in sheet.rows] or [[]]
        # On a page about a single character, every table is that character's.
        is_own = len(names) == 1 and sheet.format and not sheet.is_equipment
        owner = names[0] if is_own else named(sheet.name)
        for number, row in enumerate(rows, 1):
            whose = next(filter(None, map(named, filter(None, row))), owner)
            for above, text in zip_longest(header, row, fillvalue=""):
                if not text or text.casefold() in known:
                    continue
                # Where the names are the headings, each row starts with its own.
                name, heading = (named(above), row[0]) if named(above) else (whose, above)
                if name:
                    place = filter(None, [sheet.label, sheet.row_name(number), heading])
                    found[name].append(Unread(", ".join(place), heading, text))
    return found

"""Sorts a Skills or Traits cell into the columns that its traits fill, and everything else."""

import re
from typing import NamedTuple

from rollunder.game.roster.layout.headers import WEAPONS
from rollunder.game.rules.vocabulary import Vocabulary


class Trait(NamedTuple):
    """What one entry gives to one column."""

    entry: str  # as printed
    key: str
    text: str  # as the column's own cell would have it


def entries(text: str) -> list[str]:
    """Split a list. A comma inside brackets is part of a name, as in Language (Latin, Greek)."""
    return [*filter(None, map(str.strip, re.split(r"[,;](?![^(]*\))", text)))]


def traits_in(text: str, vocabulary: Vocabulary) -> list[Trait]:
    """What a list gives by the rules' printed forms."""
    return [
        # In a weapon cell, the sign marks damage that already includes any bonus.
        Trait(entry, key, f"{number:+}" if key in WEAPONS else str(number))
        for entry in entries(text)
        for key, number in (vocabulary.trait(entry) or {}).items()
    ]


def without_traits(text: str, vocabulary: Vocabulary) -> str:
    """The entries of a list that fit none of the rules' forms."""
    return ", ".join(entry for entry in entries(text) if vocabulary.trait(entry) is None)

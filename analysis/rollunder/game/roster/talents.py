"""Reads a list of talents, from a roster's cell or from a side as it is typed."""

import re

from rollunder.errors import RollunderError, quoted, unknown
from rollunder.game.rules.rules import Rules
from rollunder.words import plain


def talents_in(text: str, rules: Rules) -> list[str]:
    """The rules' own spelling of each in `Cleave, sharp shooter`. An unknown one is refused."""
    spelt = {plain(name): name for name in rules.talents}
    found: list[str] = []
    for entry in filter(plain, re.split(r"[,;+/&\n]| and ", text)):
        if plain(entry) not in spelt:
            raise RollunderError(unknown("talent", entry.strip(), rules.talents))
        if spelt[plain(entry)] in found:
            raise RollunderError(f"The talent {quoted(entry.strip())} can be taken only once.")
        found.append(spelt[plain(entry)])
    return found

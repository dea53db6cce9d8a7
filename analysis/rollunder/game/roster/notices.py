"""Chooses, from all that there is to say of a roster, what bears on one answer."""

from collections.abc import Iterable

from rollunder.errors import Notice, notice
from rollunder.game.roster.characters import Character
from rollunder.game.rules.rules import Rules
from rollunder.words import counted

_MOST = 5
ENCODING = "the encoding"  # what a notice may concern, beside columns. Loading gives it at once.


def bearing_on(characters: Iterable[Character], rules: Rules, names: Iterable[str]) -> list[Notice]:
    """The notices for a question that reads `names` of these characters."""
    characters = list(characters)
    who = {character.name for character in characters}
    keys = [rules.character_names.get(name, name) for name in names]
    derived = [
        step for key in keys if key in rules.settings.derived for step in rules.steps_to(key)
    ]
    what = {"name", *keys, *derived, *rules.inputs(keys)}
    every = characters[0].origin.notices if characters else ()
    return [each for each in every if each.who <= who and each.what & what]


def tell(characters: Iterable[Character], rules: Rules, names: Iterable[str]) -> None:
    """Give the first few notices for a question that reads `names` of these characters."""
    found = bearing_on(characters, rules, names)
    for message in found[:_MOST]:
        notice(message)
    if len(found) > _MOST:
        notice(f"`sheet` shows {counted(len(found) - _MOST, 'more notice')}.")

"""Splits a weapon cell into the text of each attack."""

import re

from rollunder import limits
from rollunder.game.dice.notation import has_dice
from rollunder.game.rules.damage import start_of_damage
from rollunder.game.rules.vocabulary import Vocabulary

_MOST_ATTACKS = 8
# A lookahead that fails within brackets, to put after a separator.
OUTSIDE_BRACKETS = r"(?!(?:[^()]|\([^()]*\))*\))"
_PLUS_A_NUMBER = re.compile(r"\D+ \+\d+(?: \(\d+\))?")  # Weapon +8


def parted(text: str, vocabulary: Vocabulary) -> list[str]:
    """Each attack, and each skill such as Dodge that is listed among them."""
    limits.at_most(len(text), limits.FORMULA_LENGTH, "characters in a weapon")
    if vocabulary.weapon(text):
        parts = [text]
    elif all(map(vocabulary.weapon, text.split(","))):
        parts = text.split(",")
    else:
        parts = [
            part for each in _entries(text, vocabulary) for part in _alternatives(each, vocabulary)
        ]
    limits.at_most(len(parts), _MOST_ATTACKS, "attacks in one cell")
    return [" ".join(part.split()) for part in parts if part.strip(" .")] or [text]


def _entries(text: str, vocabulary: Vocabulary) -> list[str]:
    """Split a cell into attacks, keeping one attack's fields together, as in `1d10+3; Pen 1`."""
    entries: list[str] = []
    in_fields = False  # whether this piece is more of the entry before it
    for piece in filter(None, map(str.strip, _pieces(text, vocabulary))):
        if not entries or vocabulary.weapon(entries[-1]):
            in_fields = False
        elif vocabulary.quality(piece) is not None:
            in_fields = True
        elif in_fields or vocabulary.quality(entries[-1]) is not None:
            second_roll = has_dice(piece) and has_dice(entries[-1])
            in_fields = not (second_roll or "%" in piece or vocabulary.weapon(piece))
        if in_fields:
            entries[-1] += f", {piece}"
        else:
            entries.append(piece)
    return entries


def _pieces(text: str, vocabulary: Vocabulary) -> list[str]:
    """Split at each semicolon, and at each full stop or comma that plainly ends an attack."""
    first, *rest = re.split(rf"(;|,|\.(?= )){OUTSIDE_BRACKETS}", text)
    pieces = [first]
    for mark, after in zip(rest[::2], rest[1::2], strict=True):
        before = pieces[-1]
        two_sentences = mark == "." and "%" in after and ("%" in before or has_dice(before))
        two_brackets = all(has_dice(each.partition("(")[2]) for each in (before, after))
        two_pluses = all(_PLUS_A_NUMBER.fullmatch(each) for each in (before, after))
        a_skill = vocabulary.is_skill(before) or vocabulary.is_skill(after)
        if mark == ";" or two_sentences or two_brackets or two_pluses or a_skill:
            pieces.append(after)
        else:
            pieces[-1] += mark + after
    return pieces


def _alternatives(text: str, vocabulary: Vocabulary) -> list[str]:
    """Split an entry at each "or", and give each part what it shares with the first.

    In `Brawl 35%, 1D3 or knife 1D4`, the one chance is for both.
    """
    first, *others = re.split(rf"\b(?:or|OR)\b{OUTSIDE_BRACKETS}", text)
    if not (chance := next(vocabulary.chances(first), None)):
        return [first, *others]
    for n, part in enumerate(others):
        if any(vocabulary.chances(part)):
            continue
        damage, *fields = part.split(",")
        start = start_of_damage(part) if has_dice(part) else None
        is_nameless = start is not None and not part[:start].strip()
        last_field = first.rpartition(",")[2]
        if is_nameless and not has_dice(last_field) and vocabulary.quality(last_field) is None:
            return [text]  # `CON roll or 2D6 poison` is no choice of the attacker's
        if is_nameless or vocabulary.quality(damage) is not None:
            # In `Rifle 55%, 1D12 or Lethality 10%, AP 3`, so are the name and the last qualities.
            others[n] = f"{first[: chance.end()]}, {part}"
            if "," not in first[chance.end() :].strip(" ,"):
                shared = [each for each in fields if vocabulary.quality(each) is not None]
                first = ",".join([first.rstrip(), *shared])
        elif start is not None:
            others[n] = f"{part[:start]}{chance[1]}%, {part[start:]}"
    return [first, *others]

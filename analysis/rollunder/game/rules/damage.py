"""Finds the damage in a printed attack, and sets its bonus and any drain apart from it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

from rollunder.errors import RollunderError, quoted
from rollunder.game.dice.notation import Dice, has_dice, parse_dice
from rollunder.game.rules.vocabulary import any_of

Share: TypeAlias = Literal["full", "half", "none"]  # how much of the damage bonus is added

_WORD = re.compile(r"[^\s,:]+")
_HALF = r"(?:\N{VULGAR FRACTION ONE HALF}|(?<![\dd])1/2|half)"
_ROLL = r"\d*d\d+(?:[-+]\d+(?![\dd]))?"
_TIMES = r"[x*\N{MULTIPLICATION SIGN}]"
_SIGNS = r"[-+\N{EN DASH}\N{MINUS SIGN}]"


def without_drains(text: str, not_damage: Sequence[str]) -> tuple[str, list[str]]:
    """Take out each amount of something other than health, as `+ 2D10 STR drain`.

    `not_damage` has the words for such things. Returns the text that is left, and the amounts.
    """
    # Per may be a statistic, but `per round` is not.
    what = rf"(?!per )(?:{any_of(not_damage)})\b"
    drain = re.compile(
        rf"(?:\+ ?|\b(?:plus|and) )?(?<![\w.])((?:\d+/)?(?:{_ROLL}|\d+) (?:points? (?:of )?)?"
        rf"(?:{what}[^,;()+\d]*|\({what}(?: drain| loss)?\)))",
        re.IGNORECASE,
    )
    return _tidied(drain.sub("", text)), [each.strip(" .") for each in drain.findall(text)]


def without_bonus(text: str, names: Sequence[str]) -> tuple[str, Share | None]:
    """Take the damage bonus, which is printed as one of `names` such as DB, out of an attack.

    Returns the text that is left, and how much of the bonus is still to be added to it. That is
    None if the text does not name the bonus.
    """
    pattern = (
        rf"(?i)(?P<plus>\+ ?|\bplus )?(?P<remark>\b(?:no|without|incl\w*\.?) )?"
        rf"(?P<half>{_HALF} ?)?(?<![a-z])(?:{any_of(names)})\b"
        r"(?P<halved> ?/ ?2)?(?P<included> included)?"
    )
    if not (found := re.search(pattern, text)):
        return text, None
    before, after = text[: found.start()], text[found.end() :]
    if re.search(pattern, after):
        raise more_than_one_roll(text)
    rest = _tidied(before + after)
    is_added = found["plus"] or found["half"] or not re.search(r"\d", before)
    if found["remark"] or found["included"]:
        return rest, "none"
    if not is_added and re.search(rf"(?i)\d ?{_SIGNS} ?(?:{_ROLL}|\d+)[ (]+$", before):
        return rest, "none"  # in 1D3+1D4 (DB), it labels the last term
    if not is_added or re.match(rf" ?(?:{_TIMES}|/) ?\d", after):
        raise RollunderError(
            f"The bonus in {quoted(text.strip(' ,'))} is unclear. "
            f"Write +{names[0]} to add it, or give the whole damage as dice."
        )
    if found["half"] or found["halved"]:
        return rest, "half"
    # In 1D8+DB (1D4), the bonus's own value is given, and takes the place of its name.
    if value := re.match(rf"(?i) ?\((?:({_SIGNS}?) ?({_ROLL}|\d+)|none)\)", after):
        term = f"{value[1] or '+'}{value[2]}" if value[2] else ""
        return before.rstrip() + term + after[value.end() :], "none"
    return rest, "full"


def without_longer_ranges(text: str) -> tuple[str, str]:
    """Of `4D6/2D6/1D6`, keep the damage at the closest range. Returns the rest too."""
    if found := re.search(rf"(?i){_ROLL}((?: ?/ ?{_ROLL})+)", text):
        return text[: found.start(1)] + text[found.end() :], found[1].strip(" /")
    return text, ""


def around_damage(text: str) -> tuple[str, Dice | None, str]:
    """What comes before the damage, the damage, and what follows."""
    start = start_of_damage(text)
    if start is None:
        return text, None, ""
    before = re.sub(r"(?i)\b(damage|dmg)\W*$", "", text[:start])
    # The damage is the longest run of words from there that parses as dice.
    for end in reversed(list(_WORD.finditer(text, start))[:40]):
        with suppress(RollunderError):
            damage, after = parse_dice(text[start : end.end()].rstrip(".")), text[end.end() :]
            if not has_dice(after):
                return before, damage, after
    if len([word for word in _WORD.findall(text) if has_dice(word)]) < 2:
        parse_dice(text[start:])  # the parser's own message says what is wrong with the dice
    raise more_than_one_roll(text)


def start_of_damage(text: str) -> int | None:
    """The first dice, with any sum that leads to them. Failing dice, the first number."""
    words = list(_WORD.finditer(text))[:40]
    dice = next((word for word in words if has_dice(word[0])), None)
    for word in words:
        if dice is None and re.match(r"[-+( ]*\d", text[word.start() :]):
            return word.start()
        if dice and (
            word is dice or re.fullmatch(r"[-+(\d ]*[-+*(] ?", text[word.start() : dice.start()])
        ):
            return word.start()
    return None


def more_than_one_roll(text: str) -> RollunderError:
    return RollunderError(
        f"{quoted(text.strip(' ,'))} has more than one roll. "
        "Keep one, or part two attacks with a semicolon."
    )


def _tidied(text: str) -> str:
    return re.sub(r"\( *\)", "", text)

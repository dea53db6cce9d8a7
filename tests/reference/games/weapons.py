"""Dice, and what a roster's `weapon` says."""

import re
from dataclasses import dataclass, replace
from functools import cache


@cache
def terms(dice):
    """`2D6-1` as ([6, 6], -1). A die that is taken away has a negative size."""
    sizes, flat = [], 0
    for sign, count, size in re.findall(r"([+-]?)(\d+)(?:D(\d+))?", str(dice).upper()):
        if size:
            sizes += [int(sign + size)] * int(count)
        else:
            flat += int(sign + count)
    return sizes, flat


def roll(die, dice):
    sizes, total = terms(dice)
    for size in sizes:
        total += die(size) if size > 0 else -die(-size)
    return total


def most(dice):
    sizes, flat = terms(dice)
    return flat + sum(size if size > 0 else -1 for size in sizes)


def mean(dice):
    sizes, flat = terms(dice)
    return flat + sum((size + 1 if size > 0 else size - 1) / 2 for size in sizes)


def half_up(number):
    return -(-number // 2)


def band(value, table):
    """The entry of the first limit that `value` does not pass, if any."""
    return next((entry for limit, entry in table.items() if value <= limit), None)


@dataclass(frozen=True)
class Weapon:
    dice: str
    kind: str = ""  # its qualities, as words
    shot: bool = False
    bonus: str = "whole"  # how much of the damage bonus it adds: whole, half or none
    chance: int | None = None
    size: str = "M"
    piercing: int = 0
    rate: int = 1
    lethality: int = 0
    shots: int | None = None  # None where they are not counted
    reload: int = 1

    def share(self, bonus):
        return {"whole": bonus, "half": half_up(bonus), "none": 0}[self.bonus]


def gun(dice, kind="", **more):
    return Weapon(dice, kind, shot=True, bonus="none", **more)


def read_weapon(text, listed):
    if text in listed:
        return listed[text]
    if text.endswith(", Impact"):
        return replace(read_weapon(text.removesuffix(", Impact"), listed), kind="impact")
    if own := re.fullmatch(r"\w+ (\d+)%, (.+)", text):
        weapon = read_weapon(own[2], {})
        named = weapon.dice != own[2]
        return replace(weapon, chance=int(own[1]), bonus=weapon.bonus if named else "none")
    if named := re.search(r"\+?(½)?(DB|DM|SB)", text, re.IGNORECASE):
        return Weapon(text.replace(named[0], ""), bonus="half" if named[1] else "whole")
    return Weapon(text, bonus="none" if text.startswith("+") else "whole")

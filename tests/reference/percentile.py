"""One test of Imperium or Tempestas: the number needed, and what each roll means."""

from collections import Counter
from fractions import Fraction
from math import ceil
from typing import NamedTuple

D100 = range(1, 101)
DOUBLES = {11, 22, 33, 44, 55, 66, 77, 88, 99, 100}
HALVES_CHARACTERISTIC = ("one-arm", "injured")
HALVES_CHANCE = ("extreme-range", "two-actions")
LOADS = {"laden": -10, "heavily-laden": -20, "overladen": -30}
MODIFIERS = {"off-hand": -20, "charge": 10, "silencer": -10, **LOADS}


class Roll(NamedTuple):
    roll: int
    target: int
    passed: bool
    outcome: str
    level: int  # higher is better
    margin: int


def halved(number):
    return ceil(Fraction(number, 2))


def swapped(roll, faces=D100):
    number = int(f"{roll % 100:02}"[::-1])
    return 100 if number == 0 and 100 in faces else number


def imperium_target(value, modifier=0, situations=()):
    for name in situations:
        if name in HALVES_CHARACTERISTIC:
            value = halved(value)
    target = value + modifier + sum(MODIFIERS.get(name, 0) for name in situations)
    for name in situations:
        if name in HALVES_CHANCE:
            target = halved(target)
    return target


def target_of(game, value, modifier=0, difficulty=0, situations=(), skill=False):
    if game == "imperium":
        return imperium_target(value, modifier - difficulty, situations)
    return (value if skill else 3 * value) + modifier - difficulty


def imperium(target, roll):
    if roll <= 5:
        passed = True
    elif roll >= 96:
        passed = False
    else:
        passed = roll <= target
    if passed:
        outcome, level = ("matched_success", 3) if roll in DOUBLES else ("plain_success", 2)
        return Roll(roll, target, True, outcome, level, max(target - roll, 0))
    outcome, level = ("matched_failure", 0) if roll in DOUBLES else ("plain_failure", 1)
    return Roll(roll, target, False, outcome, level, min(target - roll, -1))


def tempestas(target, roll):
    if roll <= target:
        return Roll(roll, target, True, "success", 1, target - roll)
    return Roll(roll, target, False, "failure", 0, target - roll)


READ = {"imperium": imperium, "tempestas": tempestas}


def every_roll(game, target):
    return {READ[game](target, roll): Fraction(1, 100) for roll in D100}


def pass_chance(game, target):
    return Fraction(sum(READ[game](target, roll).passed for roll in D100), 100)


def split(rolls, *facts):
    """The chances of `rolls`, added up by the named facts."""
    found = Counter()
    for roll, chance in rolls.items():
        key = tuple(getattr(roll, fact) for fact in facts)
        found[key if len(facts) > 1 else key[0]] += chance
    return found

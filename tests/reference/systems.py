"""All ten presets as icepool models, written from the games' rules and not from the rule files."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import ceil

import icepool

from reference.characters import nearest
from reference.percentile import Roll

ONE_TO_100, ZERO_TO_99 = range(1, 101), range(100)


def double(roll):
    return roll % 100 % 11 == 0


def banded(target, roll):
    return roll <= 5 or roll <= min(target, 95)


def imperium(target, roll):
    kind = "matched" if double(roll) else "plain"
    return f"{kind}_success" if banded(target, roll) else f"{kind}_failure"


def tempestas(target, roll):
    return "failure" if roll > target else "success"


def coc7(needed, roll, skill=None):
    skill = needed if skill is None else skill
    if roll == 1:
        return "critical"
    if roll == 100 or roll > needed:
        return "fumble" if roll == 100 or (roll >= 96 and needed < 50) else "failure"
    return "extreme" if roll <= skill // 5 else "hard" if roll <= skill // 2 else "regular"


def brp(target, roll):
    if not banded(target, roll):
        fumble = min(100, 101 - nearest(Fraction(100 - target, 20)))
        return "fumble" if roll >= fumble else "failure"
    if roll <= max(1, nearest(Fraction(target, 20))):
        return "critical"
    return "special" if roll <= nearest(Fraction(target, 5)) else "success"


def mythras(target, roll):
    if banded(target, roll):
        return "critical" if roll <= ceil(Fraction(target, 10)) else "success"
    return "fumble" if roll == 100 or (roll == 99 and target <= 100) else "failure"


def with_doubles(passed, roll):
    if passed:
        return "critical" if double(roll) else "success"
    return "fumble" if double(roll) else "failure"


def delta_green(target, roll):
    return "critical" if roll == 1 else with_doubles(roll <= min(target, 99), roll)


def wfrp4(target, roll):
    return with_doubles(banded(target, roll), roll)


def dark_heresy2(target, roll):
    return "success" if roll <= max(1, min(target, 99)) else "failure"


def eclipse_phase2(target, roll):
    passed = roll <= max(0, min(target, 98))
    if double(roll):
        return with_doubles(passed, roll)
    if passed:
        return "superior_2" if roll >= 66 else "superior_1" if roll >= 33 else "success"
    return "superior_failure_2" if roll <= 33 else "superior_failure_1" if roll <= 66 else "failure"


def mothership(target, roll):
    return with_doubles(roll == 0 or roll < min(target, 90), roll)


def distance(target, roll, passed):
    return max(target - roll, 0) if passed else min(target - roll, -1)


def success_levels(target, roll, passed):
    levels = target // 10 - roll // 10
    return max(levels, 1) if roll <= 5 else min(levels, -1) if roll >= 96 else levels


def degrees(target, roll, passed):
    count = 1 + abs(target // 10 - roll // 10)
    return count if passed else -count


def critical_then_high(roll):
    return roll.outcome == "critical", roll.roll


def odds(die):
    return {outcome: Fraction(ways, die.denominator()) for outcome, ways in die.items()}


@dataclass(frozen=True)
class System:
    outcome: Callable
    passes: str  # the outcomes that pass, and those that fail, from best to worst
    fails: str
    score: Callable  # what an opposed test compares
    faces: range = ONE_TO_100
    margin: Callable = distance
    failures_compete: bool = False
    excess_comes_off: bool = False

    @property
    def outcomes(self):
        return self.passes.split() + self.fails.split()

    def read(self, target, roll):
        outcome = self.outcome(target, roll)
        passed, level = outcome in self.passes.split(), -self.outcomes.index(outcome)
        return Roll(roll, target, passed, outcome, level, self.margin(target, roll, passed))

    def chances(self, target, *facts):
        def told(roll):
            values = tuple(getattr(self.read(target, roll), fact) for fact in facts)
            return values if len(facts) > 1 else values[0]

        return odds(icepool.Die(self.faces).map(told))

    def standing(self, target):
        """A die whose higher face wins an opposed test. The empty tuple is out of the running."""

        def face(number):
            roll = self.read(target, number)
            return self.score(roll) if roll.passed or self.failures_compete else ()

        return icepool.Die(self.faces).map(face)

    def opposed(self, a, b):
        excess = max(a, b, 100) - 100 if self.excess_comes_off else 0
        mine, theirs = self.standing(a - excess), self.standing(b - excess)

        def winner(one, two):
            if one == two:
                return "tie" if one else "neither"
            return "a_wins" if one > two else "b_wins"

        return odds(icepool.map(winner, mine, theirs, star=False))


SYSTEMS = {
    "imperium": System(
        imperium,
        "matched_success plain_success",
        "plain_failure matched_failure",
        lambda roll: (roll.margin,),
    ),
    "tempestas": System(tempestas, "success", "failure", lambda roll: (roll.margin,)),
    "coc7": System(
        coc7,
        "critical extreme hard regular",
        "failure fumble",
        lambda roll: (roll.level, roll.target),
    ),
    "brp": System(
        brp,
        "critical special success",
        "failure fumble",
        lambda roll: (roll.level, roll.roll, roll.target),
    ),
    "mythras": System(
        mythras,
        "critical success",
        "failure fumble",
        lambda roll: (roll.level, roll.roll),
        excess_comes_off=True,
    ),
    "delta-green": System(delta_green, "critical success", "failure fumble", critical_then_high),
    "wfrp4": System(
        wfrp4,
        "critical success",
        "failure fumble",
        lambda roll: (roll.margin, roll.target),
        margin=success_levels,
        failures_compete=True,
    ),
    "dark-heresy2": System(
        dark_heresy2,
        "success",
        "failure",
        lambda roll: (roll.margin, roll.target // 10, -roll.roll),
        margin=degrees,
    ),
    "eclipse-phase2": System(
        eclipse_phase2,
        "critical superior_2 superior_1 success",
        "failure superior_failure_1 superior_failure_2 fumble",
        critical_then_high,
        faces=ZERO_TO_99,
    ),
    "mothership": System(
        mothership, "critical success", "failure fumble", critical_then_high, faces=ZERO_TO_99
    ),
}

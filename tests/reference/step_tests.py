"""The roll of an adventure's test step: its target, the ways to change it, and who wins it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import ceil

from reference.characters import TEMPESTAS
from reference.percentile import Roll, imperium_target, swapped
from reference.systems import SYSTEMS, System, coc7, distance


def embers(target, roll):
    return "critical" if roll <= target // 10 else "success" if roll <= target else "failure"


RULES = SYSTEMS | {
    "embers": System(embers, "critical success", "failure", lambda roll: (roll.margin,))
}
# The situations that take a share of the target. Imperium's are in `percentile`.
GRADES = {
    ("coc7", "hard"): lambda target: target // 2,
    ("coc7", "extreme"): lambda target: target // 5,
    ("mythras", "easy"): lambda target: ceil(Fraction(3 * target, 2)),
    ("mythras", "hard"): lambda target: ceil(Fraction(2 * target, 3)),
}


@dataclass(frozen=True)
class Action:
    tests: str
    against: str | None = None
    difficulty: int = 0
    situations: tuple = ()


ACTIONS = {
    "keep-calm": Action("Nv"),
    "arm-wrestle": Action("S", against="S", situations=("one-arm",)),
    "courage": Action("PSY"),
    "command-large-crowd": Action("CHR", difficulty=20),
    "lie": Action("CHR", against="INI"),
    "seduce": Action("CHR", against="WIL"),
}


def action_of(step):
    """A statistic or skill is the plainest kind of action."""
    return ACTIONS.get(step["test"]) or Action(step["test"])


@cache
def read(game, target, ungraded, number):
    if game != "coc7":
        return RULES[game].read(target, number)
    # A hard test lowers the number needed, but its outcomes still go by the whole skill.
    outcome = coc7(target, number, ungraded)
    passed, level = outcome in RULES[game].passes.split(), -RULES[game].outcomes.index(outcome)
    return Roll(number, target, passed, outcome, level, distance(target, number, passed))


class Attempt:
    """One character's test. `how` has the step's ways to change the roll."""

    def __init__(self, tester, name, value, modifier=0, situations=(), how=None):
        self.game, self.die, self.system = tester.game, tester.die, RULES[tester.game]
        self.how, self.is_stopped = how or {}, tester.is_stopped_from(name)
        self.to_beat = None
        if self.game == "tempestas" and name in TEMPESTAS:
            value *= 3
        self.target = self.ungraded = value + modifier
        if self.game == "imperium":
            self.target = imperium_target(value, modifier, situations)
        else:
            for situation in situations:
                self.target = GRADES[self.game, situation](self.target)

    def roll(self):
        if self.is_stopped:
            return Roll(0, self.target, False, "failure", -1, -1)
        result = self.with_advantage()
        if self.how.get("reroll") and self.can_try_again(result):
            return self.with_advantage()
        return result

    def can_try_again(self, result):
        is_final = self.is_stopped or (self.game, result.outcome) == ("coc7", "fumble")
        return not result.passed and not is_final

    def with_advantage(self):
        extra = self.how.get("advantage", 0)
        results = [self.one_roll() for _ in range(1 + abs(extra))]
        return (max if extra > 0 else min)(results, key=lambda one: (one.level, one.margin))

    def one_roll(self):
        faces, extra, units = self.system.faces, self.how.get("bonus_dice", 0), self.die(10) - 1
        numbers = [10 * (self.die(10) - 1) + units for _ in range(1 + abs(extra))]
        number = (min if extra > 0 else max)(n if n in faces else 100 for n in numbers)
        result = read(self.game, self.target, self.ungraded, number)
        if self.how.get("flip"):
            flipped = read(self.game, self.target, self.ungraded, swapped(number, faces))
            return flipped if flipped.level > result.level else result
        return result

    def plainest_pass(self, failed):
        outcome = self.system.passes.split()[-1]
        level = -self.system.outcomes.index(outcome)
        return failed._replace(passed=True, outcome=outcome, level=level, margin=0)

    def meet(self, other):
        """Make it an opposed test. The other rolls once, and that roll stands."""
        if self.system.excess_comes_off:
            excess = max(self.target, other.target, 100) - 100
            self.target, other.target = self.target - excess, other.target - excess
        self.to_beat = other.roll()

    def succeeds(self, result):
        if result.passed and self.to_beat and self.to_beat.passed:
            return self.system.score(result) > self.system.score(self.to_beat)
        return result.passed

    def facts(self, result):
        """The names that the rest of the step can read."""
        levels = {name: level for level, name in enumerate(reversed(self.system.outcomes))}
        facts = {name: getattr(result, name) for name in ("roll", "target", "margin")}
        # In Embers, a character has a `level` of its own.
        level = "test_level" if self.game == "embers" else "level"
        return levels | facts | {level: levels[result.outcome], "passed": self.succeeds(result)}

"""The manual's page on adventures, one trial at a time. A plan is an adventure file as a dict."""

import random
import re
from collections import ChainMap, Counter
from functools import cache
from math import ceil, floor

from reference.characters import TEMPESTAS
from reference.games import GAMES
from reference.games.fight import read
from reference.games.weapons import roll
from reference.parties import RECOVERS, PresetMember, SimpleMember
from reference.percentile import imperium_target, swapped
from reference.systems import SYSTEMS

FIGHT_OPTIONS = ("charge", "ambush", "volleys", "targeting", "variant", "modifier_a", "modifier_b")
FIGHT_OPTIONS += ("targeting_a", "targeting_b", "retreat_a", "retreat_b")


@cache
def as_python(formula):
    return compile(re.sub(r"\b\d*D\d+\b", r"dice('\g<0>')", str(formula)), "formula", "eval")


def named(side, roster):
    """The rows of a side such as `Thug*2,Boss`."""
    rows = []
    for entry in side.split(","):
        name, _, copies = entry.partition("*")
        rows += [roster[name]] * int(copies or 1)
    return rows


def enough(needs, passes, rollers):
    if needs is None:
        return True
    least = {"all": rollers, "any": 1, "most": rollers // 2 + 1}.get(needs, needs)
    return rollers > 0 and passes >= least


class Run:
    def __init__(self, plan, roster, rng):
        self.plan, self.roster, self.rng = plan, roster, rng
        self.game, self.system = plan["rules"], SYSTEMS[plan["rules"]]
        self.kind = PresetMember if self.game in GAMES else SimpleMember
        self.party = [self.kind(self.game, row, rng) for row in named(plan["party"], roster)]
        self.steps = {
            step.get("name", f"Step {number}"): step for number, step in enumerate(plan["step"], 1)
        }
        self.outcomes, self.ending = dict.fromkeys(self.steps, "not_reached"), "through"

    def play(self):
        for name, step in self.steps.items():
            self.regroup()
            if not self.applies(step):
                self.outcomes[name] = "skipped"
                continue
            self.outcomes[name] = "passed"
            for _ in range(step.get("repeat", 1)):
                self.regroup()
                passed = self.take(step)
                if not passed:
                    self.outcomes[name] = "failed"
                required = step.get("required", "fight" in step)
                if (required and not passed) or all(member.out for member in self.party):
                    self.ending = name
                    return self
        return self

    def regroup(self):
        for member in self.party:
            if member.fate == "fled":
                member.fate = "standing"

    def applies(self, step):
        return all(
            self.outcomes[step[f"if_{outcome}"]] == outcome
            for outcome in ("passed", "failed")
            if f"if_{outcome}" in step
        )

    def standing(self, who=None):
        party = [member for member in self.party if member.fate == "standing"]
        return [member for member in party if who is None or member.name in who.split(",")]

    def take(self, step):
        if "test" in step:
            rollers = self.standing(step.get("who"))
            passes = sum(self.test(member, step) for member in rollers)
            return enough(step.get("needs"), passes, len(rollers))
        passed = True
        if "fight" in step:
            options = {key: step[key] for key in FIGHT_OPTIONS if key in step}
            passed = self.kind.fight(self.standing(), named(step["fight"], self.roster), options)
        for _ in range(step.get("rest", 0)):
            for member in self.standing():
                member.rest(self.work_out(self.recovery(), member))
        for member in self.standing(step.get("who")):
            self.change(member, step, passed)
        return passed

    def recovery(self):
        stated = {"health": "physical_healing", **RECOVERS} if self.game == "tempestas" else {}
        house = {key.removeprefix("recovery."): to for key, to in self.plan.get("set", {}).items()}
        return {"health": 1} | stated | house

    def test(self, member, step):
        value = member[step["test"]]
        if self.game == "tempestas" and step["test"] in TEMPESTAS:
            value *= 3
        # Only Imperium's situations are known here.
        modifier = step.get("modifier", 0) - step.get("difficulty", 0)
        target = imperium_target(value, modifier, step.get("situations", ()))
        result = self.best_roll(target, step)
        final = result.passed or (self.game, result.outcome) == ("coc7", "fumble")
        if step.get("reroll") and not final:
            result = self.best_roll(target, step)
        levels = {name: level for level, name in enumerate(reversed(self.system.outcomes))}
        facts = {"roll": result.roll, "target": target, "margin": result.margin}
        self.change(member, step, result.passed, **facts, **levels, level=levels[result.outcome])
        return result.passed

    def best_roll(self, target, step):
        extra = step.get("advantage", 0)
        results = [self.one_roll(target, step) for _ in range(1 + abs(extra))]
        return (max if extra > 0 else min)(results, key=lambda one: (one.level, one.margin))

    def one_roll(self, target, step):
        faces, extra, units = self.system.faces, step.get("bonus_dice", 0), self.die(10) - 1
        numbers = [10 * (self.die(10) - 1) + units for _ in range(1 + abs(extra))]
        number = (min if extra > 0 else max)(n if n in faces else 100 for n in numbers)
        result, flipped = (read(self.game, target, n) for n in (number, swapped(number, faces)))
        return flipped if step.get("flip") and flipped.level > result.level else result

    def change(self, member, step, passed, **facts):
        changes = step.get("on_pass" if passed else "on_fail", {})
        for name, amount in self.work_out(changes, member, **facts).items():
            member.change(name, amount)

    def work_out(self, formulas, member, **facts):
        words = {"dice": self.dice, "ceil": ceil, "floor": floor, "min": min, "max": max}
        names = ChainMap(facts, words, member)
        return {name: eval(as_python(formula), {}, names) for name, formula in formulas.items()}

    def dice(self, dice):
        return roll(self.die, dice)

    def die(self, size):
        return int(self.rng.random() * size) + 1


def shares(plan, roster, trials, seed=1):
    """The four tables of `adventure --by`."""
    rng, tallies = (
        random.Random(seed),
        {by: Counter() for by in ("step", "ending", "fate", "value")},
    )
    changed = {name: {"health"} for name in plan["party"].split(",")}
    for step in plan["step"]:
        for name in step.get("who", plan["party"]).split(","):
            changed[name] |= {*step.get("on_pass", ()), *step.get("on_fail", ())}
    for _ in range(trials):
        run = Run(plan, roster, rng).play()
        tallies["step"].update(run.outcomes.items())
        tallies["ending"][run.ending] += 1
        for member in run.party:
            tallies["fate"][member.name, member.fate] += 1
            for name in changed[member.name]:
                tallies["value"][member.name, name, member[name]] += 1
    return {by: {key: n / trials for key, n in tally.items()} for by, tally in tallies.items()}

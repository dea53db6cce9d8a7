"""Names the step that one more point of a statistic makes."""

import numpy as np

from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Edge
from rollunder.game.combat.compile.cast import Cast
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.combat.compile.tests import StepTest
from rollunder.game.rolls.tables import RollTable, Targets, outcome_names, roll_table
from rollunder.game.roster.characters import Character
from rollunder.words import spaced


def breakpoint_between(
    compiler: Compiler, before: Side, after: Side, foes: Side, read: set[str]
) -> str:
    """What changes by a step rather than smoothly, in words. Empty if nothing does.

    `read` are the names that the side's fights need.
    """
    pairs = dict.fromkeys(zip(before, after, strict=True))
    steps = [step for was, now in pairs for step in _own_steps(compiler, was, now, foes[0], read)]

    # Where Initiative is not rolled, a point can change who acts first.
    lines = [compiler.assembly([(side, foes)]).scores for side in (before, after)]
    if not lines[0].rolls.size:
        # [member, foe]: 1 if the member is ahead, 0 if they tie, and -1 if it is behind.
        old_lead, new_lead = (
            np.sign(line.scores[: len(before)].astype(int) - line.scores[len(before) :, 0])
            for line in lines
        )
        for _, other in np.argwhere(old_lead != new_lead)[:1]:
            ahead = new_lead[old_lead != new_lead][0] > 0
            verb = "acts before" if ahead else "ties on Initiative with"
            steps.append(f"{verb} {foes[other].name}")
    return "; ".join(dict.fromkeys(steps))


def _own_steps(
    compiler: Compiler, was: Character, now: Character, foe: Character, read: set[str]
) -> list[str]:
    """What changes on one character's sheet. A derived value's name is preferred to its effect."""
    old, new = compiler.fighter(was), compiler.fighter(now)
    named = [
        f"{spaced(name)} {new.profile[name]}"
        for name in compiler.rules.settings.derived
        if name in read and old.profile[name] != new.profile[name]
    ]
    unnamed = not named
    if unnamed and compiler.health(was) != compiler.health(now):
        named.append(f"health {compiler.health(now)}")
    if unnamed or compiler.rules.settings.combat:
        named += _new_columns(compiler, was, now, read)
    return named + _new_best_outcome(compiler, was, now, foe)


def _new_best_outcome(
    compiler: Compiler, was: Character, now: Character, foe: Character
) -> list[str]:
    """A face of the roll to hit that turns into the best kind of pass, such as 55 at target 55."""
    old, new = (_roll_to_hit(compiler, each, foe) for each in (was, now))
    if old is None or new is None:
        return []
    levels, passed = new.level[0], new.passed[0]
    best = len(outcome_names(compiler.rules)) - 1
    if (
        not (passed & (levels == best) & (old.level[0] < best)).any()
        or levels[passed].min() == best
    ):
        return []
    outcome = spaced(outcome_names(compiler.rules)[0])
    return [f"target {new.scope['target'][0, 0]} adds a {outcome}"]


def _roll_to_hit(compiler: Compiler, attacker: Character, foe: Character) -> RollTable | None:
    """None if its target changes in the course of a fight."""
    assembly = compiler.assembly([([attacker], [foe])])
    among = assembly.line_ups.among
    names = assembly.names(Cast(among([0]), among([1]), opposed=True))
    try:
        needed = StepTest(names, compiler.rules.combat.attack["attack"], Edge()).needed
    except RollunderError:
        return None
    if not all(node.constant for node in needed.values()):
        return None
    value, modified, target = (np.array([needed[n].low]) for n in ("value", "modified", "target"))
    return roll_table(compiler.rules, Targets(value, modified, target))


def _new_columns(compiler: Compiler, was: Character, now: Character, read: set[str]) -> list[str]:
    """The columns and values that change, such as a damage bonus. Skills change smoothly."""
    combat, named = compiler.rules.combat, list[str]()
    sheets = compiler.sheet_of(was), compiler.sheet_of(now)
    of_the_sheet = [
        name
        for name, value in combat.values.items()
        if value.names <= compiler.rules.character_names.keys()
    ]
    for name in (*combat.columns, *of_the_sheet, "bonus"):
        # A damage bonus usually has a name of its own, which has come before.
        if name in read - combat.skills and not (name == "bonus" and named):
            old, new = (sheet.named(name) for sheet in sheets)
            if (old.low, old.high) != (new.low, new.high):
                span = f"{new.low} to {new.high}" if new.high > new.low else f"{new.low}"
                signed = span if new.low < 0 else f"+{span}"
                named.append(f"damage bonus {signed}" if name == "bonus" else f"{name} {span}")
    return named

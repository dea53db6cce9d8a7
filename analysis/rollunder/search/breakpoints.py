"""Names the step that one more point of a statistic makes."""

import numpy as np

from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.combat.compile_tables import TableCompiler
from rollunder.game.rolls.tables import outcome_names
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
    lines = compiler.line_up(before, foes), compiler.line_up(after, foes)
    if not lines[0].rolls.size:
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
    old, new = compiler.fighter(was), compiler.fighter(now)
    named = [
        f"{spaced(name)} {new.profile[name]}"
        for name in compiler.rules.settings.derived
        if name in read and old.profile[name] != new.profile[name]
    ]
    unnamed = not named
    if unnamed and compiler.health(was) != compiler.health(now):
        named.append(f"health {compiler.health(now)}")
    if not isinstance(compiler, TableCompiler):
        return named + _new_columns(compiler, was, now, read)
    weaker, stronger = (
        compiler.attacks.of("melee", compiler.fighter(each), compiler.fighter(foe))
        for each in (was, now)
    )
    if unnamed and weaker.bonus != stronger.bonus:
        named.append(f"damage bonus {stronger.bonus:+}")
    # A face that turns into a better pass than the plainest one, such as 55 at target 55.
    levels, passed = stronger.table.level[0], stronger.table.passed[0]
    gained = levels[passed & (levels > weaker.table.level[0])]
    if gained.size and gained.max() > levels[passed].min():
        outcome = spaced(outcome_names(compiler.rules)[-1 - gained.max()])
        named.append(f"target {stronger.target} adds a {outcome}")
    return named


def _new_columns(compiler: Compiler, was: Character, now: Character, read: set[str]) -> list[str]:
    """The columns and values that change, such as a damage bonus. Skills change smoothly."""
    combat, named = compiler.rules.combat, list[str]()
    sheets = [compiler.alone(each).names([0]) for each in (was, now)]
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
                named.append(f"{name} {new.low}" + f" to {new.high}" * (new.high > new.low))
    return named

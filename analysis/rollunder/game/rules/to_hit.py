"""Finds an attack's rolls to hit, which take a side's modifiers and a fighter's rerolls."""

from rollunder.game.formulas.formula import Formula
from rollunder.game.rules.combat_schema import FOE, Combat, Step

_KINDS_OF_ATTACK = {"ranged", "weapon_ranged", "thrown", "volley"}


def rolls_to_hit(combat: Combat) -> list[str]:
    """The names of the steps, in the order that they run.

    A step's `to_hit` decides. Without it, the step named attack is one, and so is a step that
    takes its place for some kinds of attack, such as a test of shooting when the weapon is ranged.
    """
    steps = combat.steps("attack")

    def reads(formula: Formula | None) -> set[str]:
        """The names that a formula reads, directly or through the rules' own values."""
        return combat.behind(formula.names) if formula else set()

    attack = steps["attack"]
    earlier = list(steps.values())[: list(steps).index("attack")]
    cut_short = any(step.stop and step.stop.text == "true" for step in earlier)
    can_be_skipped = bool(attack.when) or cut_short
    # Such as "BS if ranged else WS". Any other test for shooters is then about something else.
    suits_every_kind = bool(reads(attack.test) & {*_KINDS_OF_ATTACK, "skill"})
    selectors = _KINDS_OF_ATTACK | reads(attack.when)

    found: list[str] = []

    def stands_in(step: Step) -> bool:
        """Whether a step seems to take the place of `attack` for some kinds of attack."""
        if suits_every_kind and not can_be_skipped:
            return False
        if any(name.startswith(FOE) for name in reads(step.test)):
            return False
        condition = reads(step.when)
        follows_a_roll = any(name.startswith(f"{roll}_") for name in condition for roll in found)
        return bool(condition & selectors) and not follows_a_roll

    for name, step in steps.items():
        presumed = name == "attack" or stands_in(step)
        if step.test and (presumed if step.to_hit is None else step.to_hit):
            found.append(name)
    return found

"""Works out what settles the order of a fight, and ranks the fighters by it."""

import numpy as np

from rollunder.arrays import Ints, distinct_rows
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.names import FightNames
from rollunder.game.combat.program.nodes import Node
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.initiative.scores import ScoreTable
from rollunder.game.rolls.tables import Targets, situations_for, targets_for


def order_part(part: int, names: FightNames) -> Node:
    """Initiative, or a later part that settles a tie. A roster's own Initiative comes first."""
    rules, order = names.rules, names.combat.order

    def by_the_rules() -> Node:
        if order:
            return names.whole(order[part])
        formula = [rules.settings.initiative.value, *rules.settings.initiative.tiebreak][part]
        assert formula is not None
        sheet = {name: names.of_the_sheet(rules.character_names[name]) for name in formula.names}
        return names.whole(formula, sheet)

    if part or "initiative" in (rules.settings.derived if order else rules.character_names):
        return by_the_rules()
    value = names.either(lambda stance: stance.fighter.number("initiative"), by_the_rules)
    return names.build.op("+", value, names.change("initiative"))


def ranked_order(
    procedure: Procedure, circumstances: Circumstances, size_a: int, order: Ints
) -> tuple[ScoreTable, Ints]:
    """The scores of each different Initiative, and as [fighter, column] which row each has.

    `order` is [fighter, column, part]. Only a situation for Initiative's statistic moves it.
    """
    rules, order = procedure.rules, order.copy()
    formula = next(iter(rules.combat.order), rules.settings.initiative.value)
    for own, edge in zip(np.split(order, [size_a]), circumstances.edges, strict=True):
        named = [name for name in edge.situations if rules.settings.situations[name].statistics]
        if formula and (situations := situations_for(rules, named, formula.names)):
            moved = targets_for(rules, own[..., 0].ravel(), 0, situations, None).target
            own[..., 0] = moved.reshape(len(own), -1)
    distinct, which = distinct_rows(order.reshape(-1, order.shape[-1]))
    table = procedure.score_table(Targets.plain(distinct[:, 0]), distinct[:, 1:])
    return table, which.reshape(order.shape[:2])

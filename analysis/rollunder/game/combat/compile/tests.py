"""Compiles a step's test: the game's own roll, with its target, modifiers and outcomes."""

import ast
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from rollunder.arrays import distinct_rows
from rollunder.game.combat.circumstances import Edge
from rollunder.game.combat.compile.names import FightNames
from rollunder.game.combat.program.nodes import Node
from rollunder.game.dice.notation import parse_dice
from rollunder.game.formulas.formula import Formula
from rollunder.game.rolls.tables import (
    FACES,
    RollTable,
    Targets,
    roll_table,
    rolls_of,
    situations_for,
    swapped,
)
from rollunder.game.rules.combat_schema import FOE, Step
from rollunder.game.rules.rules import Rules
from rollunder.game.rules.schema import Situation

_MOST_BONUS_DICE = 20
Results = dict[str, Node]  # by the roll's names: roll, passed, level and so on


class StepTest:
    """One step's test. Making it works out the target, and each `roll` is a fresh die.

    `needed` has the value as given, the value with its modifiers, and the target. `chosen` has
    those of the side's situations that touch this test.
    """

    def __init__(self, names: FightNames, step: Step, edge: Edge, more: Node | None = None) -> None:
        """`more` is a further modifier, which can differ from trial to trial."""
        assert step.test is not None
        self.names, self.build, self.rules = names, names.build, names.rules
        self.settings, self.edge = names.rules.settings.test, edge
        self.chosen: dict[str, Situation] = {}
        op, settled = self.build.op, self.build.settled
        with names.inside(step.test):
            value, scaled = map(settled, self._tested(step.test.tree))
        modifier = names.whole(step.modifier) if step.modifier else names.zero
        modifier = op("+", modifier, more) if more else modifier
        extra = edge.modifier + sum(situation.modifier for situation in self.chosen.values())
        total = {"modifier": settled(op("+", modifier, self.build.constant(extra)))}
        target = modified = op("+", scaled, names.whole(self.settings.modifiers, total))
        for situation in self.chosen.values():
            if situation.target:
                target = names.whole(situation.target, {"value": value, "target": target})
        self.needed: Results = {"value": value, "modified": modified, "target": target}
        dice = names.whole(step.bonus_dice) if step.bonus_dice else names.zero
        self.bonus_dice = settled(op("+", dice, self.build.constant(edge.bonus_dice)))

    def _tested(self, tree: ast.expr) -> tuple[Node, Node]:
        """A value as given, and as tested: a statistic may be multiplied, and a skill is not."""
        key = self, tree, self.names.role
        return self.names.memoized(key, lambda: self._traced(tree))

    def _traced(self, tree: ast.expr) -> tuple[Node, Node]:
        """Look through choices, values and defaults to the statistic or skill that is tested."""
        names = self.names
        if isinstance(tree, ast.IfExp):
            return self._either(
                names.truth(tree.test),
                partial(self._tested, tree.body),
                partial(self._tested, tree.orelse),
            )
        name = tree.id if isinstance(tree, ast.Name) else ""
        bare = name.removeprefix(FOE)
        column = names.combat.columns.get(bare)
        formula = names.combat.values.get(bare) or (column.default if column else None)
        if formula is None:
            value = names.rounded(names.exact(tree), names.rounding)
            kind = "skill" if column else self.rules.tested_as(bare.removeprefix("sheet_"))
            return self._scaled(value, kind, tree)
        with names.of(names.role ^ (bare != name)), names.inside(formula):
            names.read.add(bare)
            if column is None:
                return self._tested(formula.tree)
            given = partial(names.given, name=bare)
            has = names.sheet(lambda stance: given(stance) is not None)
            return self._either(
                has,
                lambda: self._scaled(
                    names.with_talents(names.with_change(names.sheet(given), bare), bare),
                    "skill",
                    formula.tree,
                ),
                partial(self._by_default, bare, formula),
            )

    def _by_default(self, column: str, default: Formula) -> tuple[Node, Node]:
        names = self.names
        value, scaled = (
            names.with_talents(names.with_change(each, column), column)
            for each in self._tested(default.tree)
        )
        return value, scaled

    def _either(
        self,
        condition: Node,
        yes: Callable[[], tuple[Node, Node]],
        no: Callable[[], tuple[Node, Node]],
    ) -> tuple[Node, Node]:
        """`_tested` of one of two branches."""
        condition = self.build.settled(condition)
        if condition.constant:
            return yes() if condition.low else no()
        with self.names.only_if(condition):
            first = yes()
        with self.names.only_if(self.build.negated(condition)):
            second = no()
        value, scaled = (
            self.build.op("if", condition, *pair) for pair in zip(first, second, strict=True)
        )
        return value, scaled

    def _scaled(self, value: Node, kind: str, tree: ast.expr) -> tuple[Node, Node]:
        """A value, and the same after situations and the game's rule for its `kind`."""
        read = {node.id.removeprefix(FOE) for node in ast.walk(tree) if isinstance(node, ast.Name)}
        known = self.rules.settings.situations
        own = {name: known[name] for name in situations_for(self.rules, self.edge.situations, read)}
        self.chosen = {name: known[name] for name in known if name in own or name in self.chosen}
        scaled = value = self.build.settled(value)
        for situation in own.values():
            if situation.value:
                scaled = self.names.whole(situation.value, {"value": scaled})
        if not any(situation.plain for situation in own.values()):
            scaled = self.names.whole(getattr(self.settings, kind), {"value": scaled})
        return value, scaled

    def roll(self) -> Node:
        """The face, from 0. Bonus dice are more tens dice beside the one units die."""
        build, op, names = self.build, self.build.op, self.names
        ten, extra = build.constant(10), self.bonus_dice

        def die(sides: int, *labels: int) -> Node:
            with build.under("face", *labels):
                rolled = names.thrown([parse_dice(f"D{sides}-1")])
            rolled.written = {}
            return build.settled(rolled)

        face = die(FACES)
        if extra.constant and not extra.low:
            return face
        units = op("-", face, op("*", op("//", face, ten), ten))
        for way, keep in ((1, "min"), (-1, "max")):
            count = names.within(
                op("*", extra, build.constant(way)), 0, _MOST_BONUS_DICE, "Bonus dice"
            )
            for number in range(count.high):
                other = op(keep, face, op("+", op("*", die(10, way, number), ten), units))
                face = op("if", op("<", build.constant(number), count), other, face)
        return face

    def read(self, face: Node) -> Results:
        """What a face means."""
        build, rolls = self.build, rolls_of(self.rules)
        no_roll = next((s.no_roll for s in self.chosen.values() if s.no_roll), None)
        if no_roll:
            return self.needed | without_a_roll(self.names, passed=no_roll == "pass")
        tens, units = rolls % 100 // 10, rolls % 10
        die = {"roll": rolls, "tens": tens, "units": units, "double": tens == units}
        die["swapped"] = swapped(rolls)
        results = {name: build.lookup(row.astype(int), face) for name, row in die.items()}
        if not all(node.static for node in self.needed.values()):
            return self._judged(self.needed | results)
        # With the target known beforehand, each face is judged now, and the die only looked up.
        needed = np.broadcast_arrays(*(node.table for node in self.needed.values()))
        tests, rows = distinct_rows(np.transpose(needed))
        table = _judged_faces(self.rules, *map(tuple, tests.T.tolist()))
        passed, level = table.passed, table.level
        for name in ("passed", "margin", "level"):
            results[name] = build.by_face(table.scope[name].astype(np.int64), rows, face)
        least = int(level[passed > 0].min(initial=len(self.settings.outcomes)))
        # A comparison is cheaper than a second look-up.
        if results["passed"].op == "lookup" and ((level >= least) == passed).all():
            results["passed"] = build.op("<=", build.constant(least), results["level"])
        return self.needed | results

    def _judged(self, scope: Results) -> Results:
        """Add whether it passed, its margin and its level, by compiling the game's formulas."""
        names, op, outcomes = self.names, self.build.op, self.settings.outcomes
        scope["passed"] = names.holds(self.settings.passes, scope)
        scope["margin"] = names.whole(self.settings.margin, scope)
        level = self.build.constant(-1)
        for number, outcome in enumerate(reversed(outcomes)):
            level = op("if", names.holds(outcome.when, scope), self.build.constant(number), level)
        none = op("<", level, names.zero)
        message = 'a roll fits none of test.outcomes. End that list with when = "true".'
        return scope | {"level": names.refusing(op("max", level, names.zero), none, message)}


def without_a_roll(names: FightNames, passed: bool) -> Results:
    """The plainest result, which is also what a test that is skipped gives."""
    scope = _judged_faces(names.rules, (0,), (0,), (0,), "pass" if passed else "fail").scope
    return {
        name: names.build.constant(int(np.ravel(numbers)[0]))
        for name, numbers in scope.items()
        if name not in ("value", "modified", "target")
    }


def as_a_skill(names: FightNames, default: Formula) -> Node:
    """A skill's default as a skill. One that names a statistic is what that is tested at."""
    if names.rules.tested_as(default.text) != "statistic":
        return names.whole(default)
    return StepTest(names, Step.model_construct(test=default), Edge()).needed["modified"]


@lru_cache(maxsize=64)
def _judged_faces(
    rules: Rules,
    values: tuple[int, ...],
    modified: tuple[int, ...],
    targets: tuple[int, ...],
    no_roll: str | None = None,
) -> RollTable:
    """Kept, since a search meets the same few targets in every fight that it compiles."""
    return roll_table(
        rules, Targets(np.array(values), np.array(modified), np.array(targets), no_roll)
    )

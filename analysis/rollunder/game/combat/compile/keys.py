"""Compiles what one step does: its test, names, location, states, blows and fates."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Edge
from rollunder.game.combat.compile.sides import SideNames
from rollunder.game.combat.compile.tests import Results, StepTest, without_a_roll
from rollunder.game.combat.compile.writer import ProgramWriter
from rollunder.game.combat.endings import FATES
from rollunder.game.combat.model import (
    LAST_ENGAGED,
    MEASURE,
    PENDING_ENGAGED,
    PENDING_FATE,
    PENDING_WOUND,
    REROLLS,
    TO_HIT,
)
from rollunder.game.combat.program.instructions import BLOW
from rollunder.game.combat.program.nodes import Node
from rollunder.game.formulas.formula import Formula
from rollunder.game.rules.combat_schema import FOE, Step

# What an observer is to be told: a replay everything, and one that weighs an attack only its harm.
Watch: TypeAlias = Literal["nothing", "harm", "everything"]


class CompileOptions(NamedTuple):
    edges: tuple[Edge, Edge]  # by side
    # Whether wounds and fates are only noted, for a routine's `settle` to let them take effect.
    deferring: bool
    watch: Watch


class StepKeys(ABC):
    """Writes keys into one program. `name` is always that of their step, for a replay to quote."""

    def __init__(self, names: SideNames, options: CompileOptions) -> None:
        self.names, self.build, self.combat = names, names.build, names.combat
        self.options = options
        self.writer = ProgramWriter(names, options.watch == "everything")
        # The roles that have any of each.
        self._pending = {key: set[int]() for key in (PENDING_FATE, PENDING_WOUND, PENDING_ENGAGED)}

    @abstractmethod
    def run(self, key: str, after: str = "") -> None:
        """Write a moment's steps, as a blow needs for its wound."""

    def _mark_blow(self, when: Node, amount: Node) -> None:
        """Name the block that was just written, if there was one, so that `fused` can find it."""
        program = self.writer.program
        if not (program and program[-1].opcode == "where"):
            return
        if program[-1].value is when and program[-1].body[0].value is amount:
            program[-1] = replace(program[-1], name=BLOW)

    def _test(self, name: str, step: Step, when: Node, to_hit: bool) -> None:
        names, writer, op = self.names, self.writer, self.build.op
        assert step.test is not None
        # A test of only the foe's values is the foe's roll.
        read = self.combat.behind(step.test.names)
        own = read & {*names.rules.character_names, *self.combat.columns}
        roller = self._role(of_the_foe=not own and any(each.startswith(FOE) for each in read))
        edge = self.options.edges[names.context.sides[roller]]
        if not to_hit:
            # Only situations for a statistic reach other tests, and a statistic at zero fails them.
            known = names.rules.settings.situations
            edge = Edge(situations=tuple(s for s in edge.situations if known[s].statistics))
            tested = step.test.text.removeprefix(FOE).removeprefix("sheet_")
            with names.of(roller):
                able = self.build.negated(names.stopped(tested))
            when = op("and", when, able)
        with names.of(roller):
            more = names.change(TO_HIT) if to_hit else None
        with names.inside(step.test):
            test = StepTest(names, step, edge, more)
            for needed in test.needed.values():
                writer.kept(needed)
            face = writer.kept(test.roll())
            results = test.read(face)
            if to_hit:
                results = self._rerolled(name, test, face, results, when)
        with names.of(roller):
            self._tell_test(when, name, results, to_hit)
        if to_hit and self.options.watch == "harm" and not names.chain:
            facts = {key: results[key] for key in ("target", "passed")}
            writer.emit("note", when, "roll to hit", facts)
        skipped = without_a_roll(names, passed=False)
        for part, node in results.items():
            names.locals[f"{name}_{part}"] = op("if", when, node, skipped.get(part, names.zero))

    def _role(self, of_the_foe: bool) -> int:
        """Wound steps are written for the one who is hurt, so "own" is not always the actor."""
        return 1 - self.names.role if of_the_foe else self.names.role

    def _tell_test(self, when: Node, name: str, results: Results, to_hit: bool) -> None:
        if self.options.watch != "everything":
            return
        facts = {part: results[part] for part in ("target", "roll", "level", "passed")}
        stances = self.names.cells.roles[self.names.role].stances
        weapons = "\n".join(" ".join(stance.attack.called.split()) for stance in stances)
        if to_hit:
            facts["weapon"] = self.names.sheet(stances.index)
        self.writer.tell(when, "test", name, weapons, **facts)

    def _rerolled(
        self, name: str, test: StepTest, face: Node, results: Results, when: Node
    ) -> Results:
        """The results once any of the roster's `rerolls` has been spent on a failure."""
        names, writer, op = self.names, self.writer, self.build.op
        if names.sheet(lambda stance: stance.fighter.number("rerolls")).high <= 0:
            return results
        left = names.state(REROLLS)
        conditions = [when, self.build.negated(results["passed"]), op("<", names.zero, left)]
        if test.settings.reroll:
            conditions.append(names.holds(test.settings.reroll, results))
        again = writer.kept(self.build.all(conditions))
        self._tell_test(again, name, results, True)
        writer.tell(again, "reroll", name)
        writer.set_state(REROLLS, op("-", left, again))
        return test.read(writer.kept(op("if", again, test.roll(), face)))

    def _let(self, name: str, key: str, formula: Formula, when: Node) -> None:
        names = self.names
        value = names.whole(formula) if when.high else names.zero
        names.locals[key] = value = self.writer.kept(self.build.op("if", when, value, names.zero))
        truth = self.build.constant(formula.is_condition)
        self.writer.tell(when, "let", name, key, value=value, truth=truth)

    def _locate(self, formula: Formula, when: Node) -> None:
        names, op, constant = self.names, self.build.op, self.build.constant
        # Each number's location, or -1. Numbers are shifted up by one, and all that are below 0
        # or above 100 share the two ends.
        places = np.full(103, -1)
        for place, location in enumerate(self.combat.locations.values()):
            places[np.add(location.on, 1)] = place
        # 00 is the same roll whether the die calls it 0 or 100.
        places[[1, 101]] = np.where(places[[1, 101]] < 0, places[[101, 1]], places[[1, 101]])
        number = op("min", op("max", names.whole(formula), constant(-1)), constant(101))
        number = self.build.settled(op("+", number, names.one))
        if (places[number.low : number.high + 1] < 0).any():
            nowhere = self.build.lookup((places < 0).astype(int), number)
            with names.inside(formula):
                number = names.refusing(number, nowhere, "this gives a number that is no location.")
        found = self.build.lookup(places.clip(0), number)
        names.location = self.writer.kept(op("if", when, found, names.location or found))

    def _set(self, name: str, step: Step) -> None:
        """All of a step's states change at once, so every new value is kept before any is set."""
        names, writer, changes = self.names, self.writer, []
        for key, formula in step.set.items():
            own_key = key.removeprefix(FOE)
            state, location = names.located(own_key)
            value = self._new_value(state, formula)
            role = self._role(key.startswith(FOE))
            with names.of(role), names.at(location):
                old = writer.kept(names.state(state))
                new = writer.kept(self._bounded(state, value))
            if new is not old:
                changes.append((role, location, state, old, new))
        for role, location, state, old, new in changes:
            with names.of(role), names.at(location):
                facts = {"value": new, "truth": self.build.constant(self._is_truth(state))}
                if (place := names.where(state)) is not None:
                    facts["location"] = place
                if self.options.watch == "everything":
                    writer.tell(self.build.op("!=", old, new), "set", name, state, **facts)
                writer.set_state(state, new)

    def _new_value(self, state: str, formula: Formula) -> Node:
        """A state that remembers a fighter holds its number plus 1, but only if both stand."""
        names, op, declared = self.names, self.build.op, self.combat.state.get(state)
        if not (declared and declared.remembers) or formula.text == "false":
            return names.whole(formula)
        sides = names.context.sides
        if names.cast.others is None or (sides[0] == sides[1]) != (declared.remembers == "ally"):
            if names.chain:
                return names.zero  # such as a grab, in an attack that was turned on an ally
            whom = "an ally" if declared.remembers == "ally" else "a foe"
            raise RollunderError(f"{formula.place}: {state} remembers {whom}, which this is not.")
        with names.of(1 - names.role):
            other_stands = names.stands()
        number = op("+", names.who(self._role(formula.text == "it")), names.one)
        return op("if", op("and", names.stands(), other_stands), number, names.zero)

    def _is_truth(self, state: str) -> bool:
        return state in self.combat.state and self.combat.state[state].is_truth

    def _bounded(self, name: str, value: Node) -> Node:
        """A state's new value, clamped as the rules say, and refused past our own limits."""
        names, op, state = self.names, self.build.op, self.combat.state.get(name)
        low, high = names.bounds[name]
        if self._is_truth(name):
            return self.build.truth(value)
        if state and state.least:
            value = op("max", value, names.whole(state.least))
        if state and state.most:
            value = op("min", value, names.whole(state.most))
        if name == "health":
            # Any overkill is allowed. The engine refuses one who sinks this low and still stands.
            value = op("max", value, self.build.constant(low))
        what = f"The state {name}"
        return names.at_least(names.at_most(value, high, what), low, what)

    def _blows(self, name: str, step: Step) -> list[Node]:
        """A step's `hurt`. Both blows are worked out before either lands. Returns the amounts."""
        names = self.names
        amounts = {
            whom: self.writer.kept(self.build.op("max", names.whole(formula), names.zero))
            for whom, formula in step.hurt.items()
        }
        facts = {whom: self._facts_of(formula) for whom, formula in step.hurt.items()}
        for whom, amount in amounts.items():
            with names.of(self._role(whom == "foe")):
                # Harm that an attacker takes in its own attack is the foe's doing.
                by_the_other = whom == "foe" or names.cast.opposed
                self.hurt(name, step.hurt[whom].text, amount, facts[whom], by_the_other)
        return list(amounts.values())

    def _facts_of(self, formula: Formula) -> Results:
        """For a replay: the numbers from the sheets that went into a blow, and where it lands."""
        if self.options.watch != "everything":
            return {}
        names = self.names
        facts = {} if names.location is None else {"location": names.location}
        outcomes = {outcome.name for outcome in names.rules.settings.test.outcomes}
        counted = self._where_read(formula)
        for name in sorted(counted.keys() - names.locals.keys() - outcomes):
            # A part that is never reached, as after an `and`, may name what the sheet lacks.
            with suppress(RollunderError):
                if (node := names.named(name)).static or name.endswith("armour"):
                    read = self.build.op("if", counted[name], node, names.zero)
                    facts[f"read {name}"] = self.writer.kept(read)
        return facts

    def _where_read(self, formula: Formula) -> dict[str, Node]:
        """Whether each name in a formula counts. It does not in a branch that is not taken."""
        names, build = self.names, self.build
        counted: dict[str, Node] = {}
        waiting: list[tuple[ast.AST, Node]] = [(formula.tree, names.one)]
        while waiting:
            tree, taken = waiting.pop()
            if isinstance(tree, ast.Name) and tree.id in formula.names:
                counted[tree.id] = build.op("or", counted.get(tree.id, names.zero), taken)
            elif isinstance(tree, ast.IfExp):
                waiting.append((tree.test, taken))
                with suppress(RollunderError), names.inside(formula), names.only_if(taken):
                    rolls = build.rolls_made
                    holds = names.truth(tree.test)
                    # Dice in the condition would be rolled again, so its branches go untold.
                    if build.rolls_made == rolls:
                        waiting.append((tree.body, build.all([taken, holds])))
                        waiting.append((tree.orelse, build.all([taken, build.negated(holds)])))
            else:
                waiting += [(child, taken) for child in ast.iter_child_nodes(tree)]
        return counted

    def hurt(
        self, name: str, formula: str, amount: Node, facts: Results, by_the_other: bool = False
    ) -> None:
        """Take `amount` from the fighter whose names are being read, and write its wound steps."""
        names, writer, build, op = self.names, self.writer, self.build, self.build.op
        standing = writer.kept(build.negated(writer.fallen()))
        wounded = op("and", standing, op("<", names.zero, amount))
        if self.options.watch == "harm":
            writer.emit("note", standing, "harm", {"value": amount})
        writer.tell(op("and", standing, build.negated(wounded)), "unhurt", name, formula, **facts)
        if not wounded.high:
            return
        # A loss of 0 changes nothing, so only the wound's steps need the trials with a wound.
        amount = op("if", standing, amount, names.zero)
        left = writer.kept(op("-", names.state("health"), amount))
        floor = build.constant(names.bounds["health"][0])
        writer.set_state("health", op("max", left, floor), loss=amount)
        # That floor only keeps health within its array's type, so later steps see the true number.
        names.latest["health", names.role, names.where("health")] = left
        writer.tell(wounded, "hurt", name, formula, value=amount, left=left, **facts)
        self._count(MEASURE + "taken", amount)
        if by_the_other:
            with names.of(1 - names.role):
                self._count(MEASURE + "dealt", amount)
        if self.options.deferring:
            self._pending[PENDING_WOUND].add(names.role)
            writer.add_to_state(PENDING_WOUND, amount)
            return
        with writer.where(wounded), build.under(name, names.role):
            writer.maybe_out.discard(names.role)  # one who is wounded was standing
            names.locals["wound"] = amount
            self.run("wound")

    def _count(self, measure: str, amount: Node) -> None:
        """Add to a built-in measure, if the fight is asked for them."""
        if measure in self.names.bounds:
            self.writer.add_to_state(measure, amount)

    def _fates(
        self,
        name: str,
        conditions: Mapping[Any, Formula],
        give: Callable[[str, Mapping[str, Node]], None],
    ) -> None:
        """A step's `out` or `becomes`. All its conditions are read before any fate changes."""
        fits = {key: self.writer.kept(self.names.holds(f)) for key, f in conditions.items()}
        for of_the_foe in (False, True):
            own = {
                key.removeprefix(FOE): node
                for key, node in fits.items()
                if key.startswith(FOE) == of_the_foe
            }
            with self.names.of(self._role(of_the_foe)):
                give(name, own)

    def _first_fate(self, conditions: Mapping[str, Node]) -> tuple[Node, Node]:
        """The first fate whose condition holds, and whether any does."""
        op, fate, any_holds = self.build.op, self.names.zero, self.names.zero
        for each, holds in reversed(list(conditions.items())):
            number = self.build.constant(FATES.index(each))
            # The last needs no condition, since the fate is read only where one of them holds.
            fate = op("if", holds, number, fate) if any_holds.high else number
            any_holds = op("or", holds, any_holds)
        return fate, any_holds

    def _become(self, name: str, conditions: Mapping[str, Node]) -> None:
        fate, any_holds = self._first_fate(conditions)
        if any_holds.high:
            self.writer.give_fate(name, any_holds, fate)

    def engage(self) -> None:
        """Engage the fighter whose names are being read."""
        if self.options.deferring:
            self._pending[PENDING_ENGAGED].add(self.names.role)
        state = PENDING_ENGAGED if self.options.deferring else LAST_ENGAGED
        self.writer.set_state(state, self.names.round_number())

    def out(self, name: str, conditions: Mapping[str, Node]) -> None:
        """Give the fighter whose names are being read its first fate that holds, if it has none."""
        names, writer, op = self.names, self.writer, self.build.op
        fate, any_holds = self._first_fate(conditions)
        if not any_holds.high:
            return
        if self.options.watch == "harm" and "wound" not in names.locals:
            writer.emit("note", any_holds, "out")
        if not self.options.deferring:
            writer.take_out(name, any_holds, fate)
            return
        self._pending[PENDING_FATE].add(names.role)
        with writer.where(any_holds):
            pending = names.state(PENDING_FATE)
            writer.set_state(PENDING_FATE, op("if", self.build.truth(pending), pending, fate))

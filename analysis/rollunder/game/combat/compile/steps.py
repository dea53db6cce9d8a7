"""Compiles the steps of one moment into a program."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from rollunder import limits
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Edge
from rollunder.game.combat.compile.fusion import fused
from rollunder.game.combat.compile.names import FightNames
from rollunder.game.combat.compile.tests import Results, Test
from rollunder.game.combat.model import FATES, PENDING_FATE, PENDING_WOUND, REROLLS
from rollunder.game.combat.program.instructions import BLOW, Instruction, Opcode, Program, finished
from rollunder.game.combat.program.nodes import ACTOR, OPERATIONS, OPPONENT, Node
from rollunder.game.formulas.formula import Formula
from rollunder.game.roster.zeros import stopped
from rollunder.game.rules.combat_schema import FOE, Step
from rollunder.game.rules.to_hit import rolls_to_hit

# Who is watching: a replay is told everything, and one that weighs an attack only its harm.
Watch: TypeAlias = Literal["nothing", "harm", "everything"]
MOST_TIMES = 100


class CompileOptions(NamedTuple):
    edges: tuple[Edge, Edge] = (Edge(), Edge())  # of the one who acts, and of the foe
    together: bool = False
    watch: Watch = "nothing"


class Steps:
    def __init__(self, names: FightNames, options: CompileOptions) -> None:
        self.names, self.build, self.combat, self.options = (
            names,
            names.build,
            names.combat,
            options,
        )
        self.program: list[Instruction] = []
        self.maybe_out: set[int] = set()  # the parties who may have fallen by now
        self.fixed: set[Node] = set()  # the nodes whose values can no longer change
        self.deferring, self.moment = False, ""

    def emit(
        self,
        opcode: Opcode,
        value: Node,
        name: str = "",
        operands: Mapping[str, Node] = {},
        body: Program = (),
        quote: tuple[str, str] = ("", ""),
    ) -> None:
        if opcode in ("keep", "set", "result") or value.high > 0:
            ready = {key: self.build.runnable(node) for key, node in operands.items()}
            value = self.build.runnable(value)
            self.program.append(
                Instruction(opcode, value, self.names.role, name, ready, body, quote)
            )

    def tell(self, when: Node, event: str, step: str, key: str = "", **facts: Node) -> None:
        if self.options.watch == "everything":
            self.emit("note", when, event, facts, quote=(step, key))

    def kept(self, value: Node) -> Node:
        """`value` as it is now: with one roll of its dice, and before any state changes."""
        value = self.build.settled(value)
        if not self._is_fixed(value):
            self.emit("keep", value)
            self.fixed.add(value)
        return value

    def _is_fixed(self, node: Node) -> bool:
        """Whether it rests only on what is kept, so that it can wait until a trial needs it."""
        if node.static or node in self.fixed or node.op == "who":
            return True
        pure = node.op in OPERATIONS or node.op == "lookup"
        if pure and all(map(self._is_fixed, node.args)):
            self.fixed.add(node)
        return node in self.fixed

    def compiled(self, moment: str, attacks: Callable[[], Node]) -> Program:
        """A turn's program ends with a note of how many `attacks` follow."""
        names, self.moment = self.names, moment
        if moment == "turn":
            self._begin_turn()
        if moment == "attack":
            most = names.named("attacks").high
            names.locals["nth_attack"] = self.build.given("nth_attack", 1, max(most, 1))
            self.deferring = self.options.together
        if moment == "settle":
            for role in (OPPONENT, ACTOR):
                with names.of(role):
                    self._settle()
        elif moment == "turns_while":
            if self.combat.turns_while:
                self.emit("stop", self.build.negated(names.holds(self.combat.turns_while)))
        elif moment == "accident":
            self._accident()
        else:
            self.run(moment)
        if moment == "turn":
            self._stop_if_out()
            count = self.kept(attacks())
            self.tell(self.build.negated(count), "idle", "")
            self.emit("result", count)
        return finished(fused(self.program, self.build))

    def _begin_turn(self) -> None:
        names, op = self.names, self.build.op
        share = names.sheet(lambda stance: stance.fighter.number("flees_at"))
        if share.high > 0:
            places = range(len(names.places)) if self.combat.health_by_location else [0]
            low = names.zero
            for place in places:
                with names.at(self.build.constant(place)):
                    left = op("*", names.named("health"), self.build.constant(100))
                    low = op("or", low, op("<=", left, op("*", names.named("full_health"), share)))
            self._out("flees_at", {"fled": op("and", low, op("<", names.zero, share))})
            self._stop_if_out()
        for name, state in self.combat.state.items():
            if state.resets == "each turn":
                for place in range(len(names.places)) if state.per else [0]:
                    with names.at(self.build.constant(place)):
                        self._set(name, names.whole(state.starts))

    def _stop_if_out(self) -> None:
        if 0 in self.maybe_out:
            self.emit("stop", self.build.given("fallen", 0, 1))
            self.maybe_out.discard(0)

    def _settle(self) -> None:
        """Let the blows that landed together on one fighter take effect, as one wound."""
        names, op = self.names, self.build.op
        steps, opponent = self.combat.attack.values(), names.role == OPPONENT
        taken_out = {fate.startswith(FOE) for step in steps for fate in step.out}
        hurt = {whom == "foe" for step in steps for whom in step.hurt}
        if opponent not in taken_out | hurt:
            return
        # All that is pending is settled at once, also what the fighter got in its other role.
        if taken_out:
            fate = self.kept(names.state(PENDING_FATE))
            with self._block("where", self.build.truth(fate)):
                self._set(PENDING_FATE, names.zero)
                self._take_out("together", names.one, fate)
        if hurt:
            wound = self.kept(names.state(PENDING_WOUND))
            with self._block("where", op("<", names.zero, wound)):
                self._set(PENDING_WOUND, names.zero)
                names.locals["wound"] = wound
                self.run("wound")

    def _accident(self) -> None:
        """A wound from outside any fight. Whoever runs this gives its amount and location."""
        names = self.names
        if names.places:
            names.location = self.build.given("location", 0, len(names.places) - 1)
        where = {} if names.location is None else {"location": names.location}
        self._hurt("", "", self.build.given("amount", 1, 2 * limits.VALUE), where)

    def run(self, moment: str) -> None:
        to_hit = rolls_to_hit(self.combat) if moment == "attack" else []
        for name, step in self.combat.steps(moment).items():
            names = self.names
            when = self.kept(names.holds(step.when)) if step.when else names.one
            if step.times is None or not when.high:
                self._step(name, step, when, name in to_hit)
                continue
            with names.only_if(when):
                times = names.within(names.whole(step.times), 0, MOST_TIMES, "A step's times")
            nth = self.build.new(Node("nth", (), 1, max(times.high, 2), shared=True))
            with self._block("repeat", self.build.op("*", when, times), nth=nth):
                names.locals["nth"] = nth
                self.maybe_out |= {0, 1}
                self._step(name, step, names.one, name in to_hit)

    @contextmanager
    def _block(self, opcode: Opcode, value: Node, **operands: Node) -> Iterator[None]:
        """Instructions for only some of the trials. What they name is forgotten afterwards."""
        names, outer = self.names, self.program
        value = self.build.settled(value)
        before = (
            dict(names.locals),
            dict(names.known),
            names.location,
            names.guards,
            set(self.maybe_out),
        )
        fixed = set(self.fixed)
        self.program, names.guards = [], [g for g in (*names.guards, value) if g.static]
        assumed = self.build.assumed
        if opcode == "repeat":
            names.known.clear()
        elif not value.static:
            self.build.assumed = assumed | {value}
        yield
        body, self.program = self.program, outer
        pure = bool(body) and self._is_fixed(body[0].value)
        known, self.fixed, self.build.assumed = names.known, fixed, assumed
        names.locals, earlier, names.location, names.guards, maybe_out = before
        names.known = {key: node for key, node in earlier.items() if known.get(key) is node}
        if not value.high:
            self.maybe_out = maybe_out
        if opcode == "where" and value.low > 0 and not any(i.opcode == "stop" for i in body):
            self.program += body
        elif opcode == "where" and [i.opcode for i in body] == ["out"] and pure:
            # Selecting trials twice over would cost more than the comparison that it spares.
            both = self.build.op("and", value, body[0].value)
            self.program.append(replace(body[0], value=both))
        elif body:
            self.emit(opcode, value, operands=operands, body=body)

    def _step(self, name: str, step: Step, when: Node, to_hit: bool) -> None:
        names, op = self.names, self.build.op
        with names.only_if(when):
            if step.test:
                self._test(name, step, when, to_hit)
            for let, formula in step.let.items():
                value = names.whole(formula) if when.high else names.zero
                names.locals[let] = self.kept(op("if", when, value, names.zero))
                self.tell(
                    when,
                    "let",
                    name,
                    let,
                    value=names.locals[let],
                    truth=self.build.constant(formula.is_condition),
                )
            if step.locate and (when.high or names.location is None):
                self._locate(name, step, when)
        if not when.high:
            return
        # What the step changes is worked out only in the trials where it runs.
        with self._block("where", when):
            amounts = self._effects(name, step)
        only_a_blow = len(amounts) == 1 and not (step.set or step.out)
        if only_a_blow and self.options.watch == "nothing":
            self._mark_blow(when, amounts[0])
        with names.only_if(when):
            stop = op("and", when, names.holds(step.stop)) if step.stop else names.zero
        self.tell(stop := self.kept(stop), "stop", name, self.moment)
        self.emit("stop", stop)

    def _mark_blow(self, when: Node, amount: Node) -> None:
        """Name the block that was just emitted, so that `fused` can find it."""
        for block in self.program[-1:]:
            if block.opcode == "where" and block.value is when and block.body[0].value is amount:
                self.program[-1] = replace(block, name=BLOW)

    def _effects(self, name: str, step: Step) -> list[Node]:
        """Emit a step's `set`, `hurt` and `out`. Returns the amounts of its blows."""
        names, op = self.names, self.build.op
        self._sets(name, {key: names.whole(f) for key, f in step.set.items()}, names.one)
        # Both blows are worked out before either lands.
        harm = {
            whom: self.kept(op("max", names.whole(formula), names.zero))
            for whom, formula in step.hurt.items()
        }
        read = {whom: self._told_of(formula) for whom, formula in step.hurt.items()}
        for whom, amount in harm.items():
            with names.of(names.role ^ (whom == "foe")):
                self._hurt(name, step.hurt[whom].text, amount, read[whom])
        fates = {fate: self.kept(names.holds(formula)) for fate, formula in step.out.items()}
        for theirs in (False, True):
            with names.of(names.role ^ theirs):
                own = {
                    f.removeprefix(FOE): n for f, n in fates.items() if f.startswith(FOE) == theirs
                }
                self._out(name, own)
        return list(harm.values())

    def _told_of(self, formula: Formula) -> Results:
        """For a replay: the numbers from the sheets that went into a blow, and where it lands."""
        if self.options.watch != "everything":
            return {}
        read = {} if self.names.location is None else {"location": self.names.location}
        for name in sorted(formula.names - self.names.locals.keys()):
            # A branch that is never taken may name what the sheet lacks.
            with suppress(RollunderError):
                if (node := self.names.named(name)).static or name.endswith("armour"):
                    read[f"read {name}"] = node
        outcomes = {f"read {outcome.name}" for outcome in self.names.rules.settings.test.outcomes}
        return {name: node for name, node in read.items() if name not in outcomes}

    def _test(self, name: str, step: Step, when: Node, to_hit: bool) -> None:
        names, op = self.names, self.build.op
        assert step.test is not None
        # A test of the foe's values is the foe's roll.
        read = self.combat.behind(step.test.names)
        own = read & {*names.rules.character_names, *self.combat.columns}
        theirs = not own and any(name.startswith(FOE) for name in read)
        edge = self.options.edges[names.role ^ theirs]
        if not to_hit:
            known = names.rules.settings.situations
            edge = Edge(situations=tuple(s for s in edge.situations if known[s].statistics))
            tested = step.test.text.removeprefix(FOE).removeprefix("sheet_")
            with names.of(names.role ^ theirs):
                able = names.sheet(lambda s: not stopped(s.fighter.character, names.rules, tested))
            when = op("and", when, able)
        with names.inside(step.test):
            test = Test(names, step, edge)
            for needed in test.needed.values():
                self.kept(needed)
            face = self.kept(test.roll())
            results = test.read(face)
            if to_hit:
                results = self._with_luck(name, test, face, results, when)
        with names.of(names.role ^ theirs):
            self._tell_test(when, name, results)
        if to_hit and self.options.watch == "harm":
            self.emit(
                "note", when, "roll to hit", {key: results[key] for key in ("target", "passed")}
            )
        skipped = test.without_a_roll(passed=False)
        for part, node in results.items():
            names.locals[f"{name}_{part}"] = op("if", when, node, skipped.get(part, names.zero))

    def _tell_test(self, when: Node, name: str, results: Results) -> None:
        self.tell(
            when, "test", name, "", **{part: results[part] for part in ("target", "roll", "level")}
        )

    def _with_luck(
        self, name: str, test: Test, face: Node, results: Results, when: Node
    ) -> Results:
        names, op = self.names, self.build.op
        if not names.sheet(lambda stance: stance.fighter.number("rerolls")).high > 0:
            return results
        left = names.state(REROLLS)
        failed = [when, self.build.negated(results["passed"]), op("<", names.zero, left)]
        allowed = [names.holds(test.settings.reroll, results)] if test.settings.reroll else []
        again = self.kept(self.build.all([*failed, *allowed]))
        self._tell_test(again, name, results)
        self.tell(again, "reroll", name)
        self._set(REROLLS, op("-", left, again))
        return test.read(self.kept(op("if", again, test.roll(), face)))

    def _locate(self, name: str, step: Step, when: Node) -> None:
        names, op, constant = self.names, self.build.op, self.build.constant
        assert step.locate is not None
        places = np.full(103, -1)  # by the number rolled, from -1 to 101
        for place, location in enumerate(self.combat.locations.values()):
            places[np.add(location.on, 1)] = place
        # 00 is the same roll whether the die calls it 0 or 100.
        places[[1, 101]] = np.where(places[[1, 101]] < 0, places[[101, 1]], places[[1, 101]])
        number = op("min", op("max", names.whole(step.locate), constant(-1)), constant(101))
        number = self.build.settled(op("+", number, names.one))
        if (places[number.low : number.high + 1] < 0).any():
            nowhere = self.build.lookup((places < 0).astype(int), number)
            with names.inside(step.locate):
                number = names.refusing(number, nowhere, "this gives a number that is no location.")
        found = self.build.lookup(places.clip(0), number)
        names.location = self.kept(op("if", when, found, names.location or found))

    def _sets(self, name: str, values: Mapping[str, Node], when: Node) -> None:
        """All of a step's states change at once."""
        names, changes = self.names, []
        for key, value in values.items():
            with names.of(names.role ^ key.startswith(FOE)):
                state, location = names.located(key.removeprefix(FOE))
                with names.at(location):
                    old = self.kept(names.state(state))
                    new = self.kept(self.build.op("if", when, self._bounded(state, value), old))
                    changes.append((names.role, state, location, old, new, key.removeprefix(FOE)))
        for role, state, location, old, new, key in changes:
            if new is not old:
                with names.of(role), names.at(location):
                    truth = self.build.constant(self._is_truth(state))
                    self.tell(
                        self.build.op("!=", old, new), "set", name, key, value=new, truth=truth
                    )
                    self._set(state, new)

    def _is_truth(self, state: str) -> bool:
        return state in self.combat.state and self.combat.state[state].is_truth

    def _bounded(self, name: str, value: Node) -> Node:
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

    def _set(self, state: str, value: Node) -> None:
        names, value = self.names, self.build.settled(value)
        location = names.where(state)
        self.emit("set", value, state, {} if location is None else {"location": location})
        names.known = {
            key: node for key, node in names.known.items() if key[:2] != (state, names.role)
        }
        names.known[state, names.role, location] = value

    def _hurt(self, name: str, formula: str, amount: Node, read: Results) -> None:
        names, op = self.names, self.build.op
        standing = names.one
        if names.role in self.maybe_out:
            standing = self.kept(self.build.negated(self.build.given("fallen", 0, 1, names.role)))
        wounded = op("and", standing, op("<", names.zero, amount))
        if self.options.watch == "harm":
            self.emit("note", standing, "harm", {"value": amount})
        self.tell(op("and", standing, self.build.negated(wounded)), "unhurt", name, formula, **read)
        if not wounded.high:
            return
        # A loss of 0 changes nothing, so only the wound's steps need the trials with a wound.
        amount = op("if", standing, amount, names.zero)
        left = self.kept(op("-", names.state("health"), amount))
        self._set("health", op("max", left, self.build.constant(names.bounds["health"][0])))
        # The floor only keeps health in its array, so later steps see the true number.
        names.known["health", names.role, names.where("health")] = left
        self.tell(wounded, "hurt", name, formula, value=amount, left=left, **read)
        if self.deferring:
            total = op("+", names.state(PENDING_WOUND), amount)
            most = self.build.constant(names.bounds[PENDING_WOUND][1])
            self._set(PENDING_WOUND, op("min", total, most))
            return
        with self._block("where", wounded):
            self.maybe_out.discard(names.role)
            names.locals["wound"] = amount
            self.run("wound")
        self.maybe_out.add(names.role)

    def _out(self, name: str, fates: Mapping[str, Node]) -> None:
        """The first fate that fits."""
        names, op = self.names, self.build.op
        fate, any_fits = names.zero, names.zero
        for each, fits in reversed(list(fates.items())):
            number = self.build.constant(FATES.index(each))
            fate = op("if", fits, number, fate) if any_fits.high else number
            any_fits = op("or", fits, any_fits)
        if not any_fits.high:
            return
        if self.options.watch == "harm" and "wound" not in names.locals:
            self.emit("note", any_fits, "out")
        if self.deferring:
            with self._block("where", any_fits):
                pending = names.state(PENDING_FATE)
                self._set(PENDING_FATE, op("if", self.build.truth(pending), pending, fate))
        else:
            self._take_out(name, any_fits, fate)

    def _take_out(self, name: str, when: Node, fate: Node) -> None:
        role, operands = self.names.role, {"fate": fate}
        if role in self.maybe_out:
            operands["fallen"] = self.build.given("fallen", 0, 1, role)
        self.emit("out", when, "out", operands, quote=(name, ""))
        self.maybe_out.add(role)

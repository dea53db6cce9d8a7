"""Writes a program's instructions in order, and tracks what is known at each point of it."""

from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from rollunder.game.combat.compile.sides import SideNames
from rollunder.game.combat.program.instructions import Instruction, Opcode, Program, Routine
from rollunder.game.combat.program.nodes import OPERATIONS, Node


class ProgramWriter:
    """Each instruction is about the role that `names` is reading when it is written."""

    def __init__(self, names: SideNames, for_a_replay: bool) -> None:
        self.names, self.build, self.for_a_replay = names, names.build, for_a_replay
        self.program: list[Instruction] = []
        self.maybe_out: set[int] = set()  # the roles whose fighters may have fallen by now
        self._fixed: set[Node] = set()  # the nodes whose values can no longer change

    def emit(
        self,
        opcode: Opcode,
        value: Node,
        name: str = "",
        operands: Mapping[str, Node] = {},
        body: Program = (),
        quote: tuple[str, str] = ("", ""),
    ) -> None:
        """Add an `Instruction`, unless its value is a condition that never holds."""
        if opcode in ("keep", "set", "result") or value.high > 0:
            ready = {key: self.build.runnable(node) for key, node in operands.items()}
            value = self.build.runnable(value)
            self.program.append(
                Instruction(opcode, value, self.names.role, name, ready, body, quote=quote)
            )

    def tell(self, when: Node, event: str, step: str, key: str = "", **facts: Node) -> None:
        """Have a replay told of an event in this step, with the values of `facts`."""
        if self.for_a_replay:
            self.emit("note", when, event, facts, quote=(step, key))

    def kept(self, value: Node) -> Node:
        """`value` as it is now: with one roll of its dice, and before any state changes."""
        value = self.build.settled(value)
        if not self._is_fixed(value):
            self.emit("keep", value)
            self._fixed.add(value)
        return value

    def _is_fixed(self, node: Node) -> bool:
        """Whether it rests only on what is kept, so that it can wait until a trial needs it."""
        if node.static or node in self._fixed or node.op in ("by cell", "who"):
            return True
        pure = node.op in OPERATIONS or node.op == "lookup"
        if pure and all(map(self._is_fixed, node.args)):
            self._fixed.add(node)
        return node in self._fixed

    def set_state(self, state: str, value: Node, **operands: Node) -> None:
        """Change a state, at the present location if it has one."""
        names, value = self.names, self.build.settled(value)
        location = names.where(state)
        if location is not None:
            operands["location"] = location
        self.emit("set", value, state, operands)
        # Any other location may turn out to be the same one, and an ally the actor itself.
        self._forget([state], self._may_be(names.role))
        names.latest[state, names.role, location] = value

    def add_to_state(self, state: str, amount: Node) -> None:
        """Count something up, to no more than the state's upper bound."""
        total = self.build.op("+", self.names.state(state), amount)
        most = self.build.constant(self.names.bounds[state][1])
        self.set_state(state, self.build.op("min", total, most))

    def _may_be(self, role: int) -> set[int]:
        """The roles that the fighter in this one may have."""
        first, second = self.names.context.sides
        return {0, 1} if first == second else {role}

    def _forget(self, states: Container[str], roles: Container[int] = (0, 1)) -> None:
        self.names.latest = {
            key: node
            for key, node in self.names.latest.items()
            if not (key[0] in states and key[1] in roles)
        }

    def fallen(self) -> Node:
        """Whether the fighter is out by now."""
        if self.names.role not in self.maybe_out:
            return self.names.zero
        return self.build.op("<", self.names.zero, self.names.fate())

    def take_out(self, step: str, when: Node, fate: Node) -> None:
        """Give the fighter a fate, unless it has one."""
        self.emit("out", when, "out", {"fate": fate, "fallen": self.fallen()}, quote=(step, ""))
        self._fate_changed()

    def give_fate(self, step: str, when: Node, fate: Node) -> None:
        """The same, whatever fate it has."""
        self.emit("fate", when, "out", {"fate": fate}, quote=(step, ""))
        self._fate_changed()

    def _fate_changed(self) -> None:
        self.maybe_out |= self._may_be(self.names.role)
        self._forget([name for name, state in self.names.combat.state.items() if state.remembers])

    def call(
        self, when: Node, routine: Routine, operands: Mapping[str, Node], name: str = ""
    ) -> None:
        """Run a routine, with the fighter whose names are being read as its actor."""
        if routine.program and when.high:
            self.emit("call", when, name, operands)
            self.program[-1] = replace(self.program[-1], routine=routine)
            self.names.latest = {}
            self.maybe_out |= {0, 1}

    @contextmanager
    def where(self, condition: Node) -> Iterator[None]:
        """What is written inside runs only in the trials where the condition holds."""
        condition, assumed = self.build.settled(condition), self.build.assumed
        with self._scope(condition) as body:
            if not condition.static:
                self.build.assumed = assumed | {condition}
            yield
            self.build.assumed = assumed
            only_an_out = [each.opcode for each in body] == ["out"] and self._is_fixed(
                body[0].value
            )
        if condition.low > 0 and not any(each.opcode == "stop" for each in body):
            self.program += body
        elif only_an_out:
            # Selecting trials twice over would cost more than the comparison that it spares.
            both = self.build.op("and", condition, body[0].value)
            self.program.append(replace(body[0], value=both))
        elif body:
            self.emit("where", condition, body=body)

    @contextmanager
    def repeat(self, times: Node) -> Iterator[None]:
        """What is written inside runs so many times, and can read `nth`."""
        times = self.build.settled(times)
        nth = self.build.new(Node("nth", (), 1, max(times.high, 2), shared=True))
        with self._scope(times) as body:
            # An earlier time round may have changed any state, or taken either fighter out.
            self.names.latest.clear()
            self.maybe_out |= {0, 1}
            self.names.locals["nth"] = nth
            yield
        if body:
            self.emit("repeat", times, operands={"nth": nth}, body=body)

    @contextmanager
    def _scope(self, guard: Node) -> Iterator[Program]:
        """Collect a block's instructions. Only some trials run it, so its names end with it."""
        names, program, fixed, maybe_out = self.names, self.program, self._fixed, self.maybe_out
        outer = dict(names.locals), names.location, names.guards
        before = dict(names.latest)
        self.program, self._fixed, self.maybe_out = [], set(fixed), set(maybe_out)
        names.guards = [*map(self.build.possible, (*names.guards, guard))]
        yield self.program
        self.program, self._fixed = program, fixed
        self.maybe_out = self.maybe_out | maybe_out if guard.high else maybe_out
        names.locals, names.location, names.guards = outer
        # A state that the block has changed must be read again.
        names.latest = {key: node for key, node in before.items() if names.latest.get(key) is node}

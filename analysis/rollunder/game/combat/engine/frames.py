"""Works nodes out on some of a batch's trials."""

from collections.abc import Callable, Hashable
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from rollunder.arrays import Flags, Ints, as_numbers
from rollunder.errors import RollunderError
from rollunder.game.combat.program.nodes import OPERATIONS, Node
from rollunder.game.combat.trials import cells_of


class World(Protocol):
    """What nodes need of the engine."""

    state: dict[str, Ints]  # each [location, fighter, trial]
    fate: Ints  # [fighter, trial]
    head_counts: Ints  # [side, trial]
    round: int

    def roll(self, node: Node, rows: Ints | int, frame: "Frame") -> Ints: ...


class Frame:
    """Some trials, each with one who acts (role 0) and perhaps a foe (role 1).

    Every array has one entry for each of those trials. A frame that is part of another takes
    what that one has already worked out.
    """

    __slots__ = ("known", "routes", "size", "whole", "world")

    def __init__(self, world: World, size: int, known: dict[Hashable, Ints]) -> None:
        self.world, self.size, self.known = world, size, known
        self.whole: Frame | None = None
        self.routes: list[Ints] = []  # where its trials are in its whole, in that one's, and so on

    def part(self, picks: Ints) -> "Frame":
        part = Frame(self.world, len(picks), {})
        part.whole, part.routes = self, [picks]
        return part

    def afresh(self) -> "Frame":
        """The same trials, for a program that must not find what an earlier run worked out."""
        twin = Frame(self.world, self.size, dict(self.known))
        twin.whole, twin.routes = self.whole, self.routes
        return twin

    def find(self, key: Hashable) -> Ints | None:
        found = self.known.get(key)
        if found is not None:
            return found
        whole, steps = self.whole, 0
        while whole is not None:
            if (found := whole.known.get(key)) is not None:
                found = self.known[key] = found.take(self._route(steps), mode="wrap")
                return found
            whole, steps = whole.whole, steps + 1
        return None

    def _route(self, steps: int) -> Ints:
        """Goes straight to the frame that knows, since those in between are larger than this."""
        routes, between = self.routes, self
        for step in range(1, steps + 1):
            assert between.whole is not None
            between = between.whole
            if step == len(routes):
                routes.append(between.routes[0].take(routes[-1], mode="wrap"))
        return routes[steps]

    def __getitem__(self, key: Hashable) -> Ints:
        """ "trial", or a role's number for its place in a flat [fighter, trial] array."""
        found = self.find(key)
        if found is None:
            who = self.find(("who", key))
            assert who is not None
            found = self.known[key] = cells_of(who, self["trial"], self.world.fate.shape[1])
        return found

    def who(self, role: int) -> Ints:
        found = self.find(("who", role))
        return self[role] // self.world.fate.shape[1] if found is None else found

    def cells(self, role: int, location: Node | None) -> Ints:
        """Places in a flat [location, fighter, trial] array."""
        if location is None:
            return self[role]
        return self[role] + np.multiply(self.value(location), self.world.fate.size, dtype=np.intp)

    def numbers(self, node: Node) -> Ints:
        found = self.value(node)
        return self.filled(found, node.dtype) if isinstance(found, int) else found

    def filled(self, number: int, kind: DTypeLike) -> Ints:
        numbers: Ints = np.empty(self.size, kind)
        numbers.fill(number)
        return numbers

    def flags(self, node: Node) -> Flags:
        numbers = self.numbers(node)
        return numbers.view(bool) if node.high <= 1 and numbers.itemsize == 1 else numbers > 0

    def value(self, node: Node) -> Ints | int:
        if node.op == "sheet":
            return node.low
        if not node.shared:
            return _WAYS.get(node.op, _supplied)(self, node)
        found = self.find(node)
        if found is None:
            found = self.known[node] = _WAYS.get(node.op, _supplied)(self, node)
        return found


def _compared(frame: Frame, node: Node) -> Ints:
    a, b = node.args
    return OPERATIONS[node.op](frame.value(a), frame.value(b)).view(np.int8)


def _calculated(frame: Frame, node: Node) -> Ints:
    a, b = node.args
    return OPERATIONS[node.op](frame.value(a), frame.value(b), dtype=node.dtype, casting="unsafe")


def _extreme(frame: Frame, node: Node) -> Ints:
    # NumPy is many times slower at these when one side is a plain number.
    a, b = node.args
    left = frame.filled(a.low, node.dtype) if a.op == "sheet" else frame.value(a)
    right = frame.filled(b.low, node.dtype) if b.op == "sheet" else frame.value(b)
    return OPERATIONS[node.op](left, right, dtype=node.dtype, casting="unsafe")


def _chosen(frame: Frame, node: Node) -> Ints:
    condition, yes, no = node.args
    flags, kind = frame.numbers(condition), node.dtype
    if (true := np.count_nonzero(flags)) in (0, frame.size):
        # This is also why a replay rolls only the dice that count.
        return frame.numbers(yes if true else no)
    # Sums, since np.where is many times slower on flags that fall at random.
    if no.op == "sheet" and not no.low:
        return np.multiply(flags, frame.value(yes), dtype=kind, casting="unsafe")
    otherwise = frame.value(no)
    step = np.subtract(frame.value(yes), otherwise, dtype=kind, casting="unsafe")
    chosen: Ints = np.multiply(flags, step, dtype=kind, casting="unsafe")
    np.add(chosen, otherwise, out=chosen, casting="unsafe")
    return chosen


def _supplied(frame: Frame, node: Node) -> Ints:
    world, args = frame.world, node.args
    match node.op:
        case "state":
            cells = frame.cells(node.number, args[0] if args else None)
            return world.state[node.label].take(cells, mode="wrap")
        case "lookup":
            return node.table.take(frame.numbers(args[0]), mode="clip")
        case "roll":
            return world.roll(node, frame.value(args[0]), frame)
        case "who":
            return frame.who(node.number)
        case "fallen":
            return as_numbers(world.fate.take(frame[node.number], mode="wrap") > 0)
        case "standing":
            return np.asarray(world.head_counts[node.number].take(frame["trial"], mode="wrap"))
        case "round":
            return frame.filled(world.round, np.int16)
        case "refuse":
            if frame.numbers(args[1]).any():
                raise RollunderError(node.label)
            return frame.numbers(args[0])
    return frame[node.op]


_WAYS: dict[str, Callable[[Frame, Node], Ints]] = {
    **dict.fromkeys(OPERATIONS, _calculated),
    **dict.fromkeys(("<", "<=", "==", "!="), _compared),
    **dict.fromkeys(("min", "max"), _extreme),
    "if": _chosen,
}

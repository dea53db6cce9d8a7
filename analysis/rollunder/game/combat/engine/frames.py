"""Evaluates nodes on some of a batch's trials."""

from collections.abc import Callable, Hashable, Mapping
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from rollunder.arrays import Flags, Ints, as_numbers, flat_indices
from rollunder.errors import RollunderError
from rollunder.game.combat.program.nodes import OPERATIONS, Node

# The keys under which a frame keeps its own arrays, beside the values of nodes.
_WHO, _CELLS, _WIDE = "who", "cells", "wide"
# Where at least this share of a batch's trials is wanted, masking the rest beats picking them out.
_WORTH_MASKING = 0.3


class World(Protocol):
    """What nodes read of the fight. `Batch` describes each."""

    state: dict[str, Ints]
    fate: Ints
    head_counts: Ints
    line_up: Ints
    round: int

    def roll(self, node: Node, rows: Ints | int, frame: "Frame") -> Ints:
        """[trial of the frame]: a fresh roll of the node's die, on each trial's row of it."""

    def survey(self, node: Node, frame: "Frame") -> Ints:
        """[trial of the frame]: the result of a node that has a survey."""


class Frame:
    """Some of a batch's trials, each with an actor and perhaps an opponent.

    Every array that a frame gives has one entry for each of its trials. A condition selects a
    `part` of a frame, so that what follows is worked out only where it matters. A part takes a
    value from the frames around it, if one of them has it, and only when it is first read.

    Where each role has one fighter, as in a duel, its states are whole rows of the batch's. Then it
    is quicker to work on all the trials, and keep only the results under a `mask` (predication).
    """

    __slots__ = ("_fixed", "_parent", "_routes", "_trials", "mask", "size", "values", "world")

    def __init__(self, world: World, size: int, values: dict[Hashable, Ints]) -> None:
        """`values` holds any inputs, each under the `op` of the node that reads it."""
        self.world, self.size, self.values = world, size, values
        self._fixed: Mapping[int, int] = {}  # the roles that have the same fighter in every trial
        self._parent: Frame | None = None
        self._trials: Ints | None = None
        self.mask: Flags | None = None  # only for a frame of the whole batch
        # Where its trials are in its parent, in its grandparent, and so on.
        self._routes: list[Ints] = []

    @staticmethod
    def of(world: World, trials: Ints, fighters: Mapping[int, Ints | int]) -> "Frame":
        """These `trials`. Each role has one fighter, or an array with one for all of the batch."""
        whole = Frame(world, world.fate.shape[1], {})
        frame = whole.part(trials)
        for role, who in fighters.items():
            if isinstance(who, int):
                frame._fixed = {**frame._fixed, role: who}
            else:
                whole.values[_WHO, role] = who
        return frame

    @staticmethod
    def among(world: World, flags: Flags, fighters: Mapping[int, int]) -> "Frame":
        """The batch's trials in which a flag is set, where each role has one fighter."""
        whole = Frame(world, len(flags), {})
        whole._fixed, whole.mask = fighters, flags
        if np.count_nonzero(flags) >= _WORTH_MASKING * len(flags):
            return whole
        return whole.part(flags.nonzero()[0])

    def recast(self, fighters: Mapping[int, Ints | int], inputs: Mapping[str, Ints]) -> "Frame":
        """The same trials for another program. Each array has an entry for each of them."""
        fixed = {role: who for role, who in fighters.items() if isinstance(who, int)}
        if self.mask is None:
            frame = Frame.of(self.world, self.trials, fixed)
        else:
            assert len(fixed) == len(fighters)
            frame = Frame(self.world, self.size, {})
            frame._fixed, frame.mask = fixed, self.mask
        frame.values.update(inputs.items())
        for role, who in fighters.items():
            if not isinstance(who, int):
                frame.values[_WHO, role] = who
        return frame

    def cast_lazily(self, role: int, who: Ints) -> None:
        """Give a role from an array for all of the batch, which is read only where it is needed."""
        assert self._parent is not None and self._parent._parent is None
        self._parent.values[_WHO, role] = who

    def fighter(self, role: int) -> Ints | int:
        """The number of the fighter in this role: one number, if it is the same in every trial."""
        return self._fixed[role] if role in self._fixed else self.input((_WHO, role))

    def has(self, role: int) -> bool:
        return role in self._fixed or self._find((_WHO, role)) is not None

    def part(self, picks: Ints) -> "Frame":
        """The trials at these places in this frame."""
        part = Frame(self.world, len(picks), {})
        part._parent, part._routes, part._fixed = self, [picks], self._fixed
        return part

    def where(self, flags: Flags) -> "Frame":
        """The trials in which a flag is set. That may be none, or this very frame."""
        if self.mask is None:
            return self.picked(flags)
        narrower = Frame.among(self.world, flags & self.mask, self._fixed)
        (narrower._parent or narrower).values = self.values
        return narrower

    def picked(self, flags: Flags) -> "Frame":
        """The same, but never with a mask."""
        if self.mask is not None:
            return self.part((flags & self.mask).nonzero()[0])
        picks = flags.nonzero()[0]
        return self if len(picks) == self.size else self.part(picks)

    def _find(self, key: Hashable) -> Ints | None:
        found = self.values.get(key)
        if found is not None:
            return found
        ancestor, generation = self._parent, 0
        while ancestor is not None:
            if (found := ancestor.values.get(key)) is not None:
                # The outermost frame is the whole batch.
                route = self._route(generation) if ancestor._parent else self.trials
                # Throughout the engine, mode="wrap" only spares NumPy its check of the bounds.
                found = self.values[key] = found.take(route, mode="wrap")
                return found
            ancestor, generation = ancestor._parent, generation + 1
        return None

    def _route(self, generation: int) -> Ints:
        """Goes straight to that ancestor, since the frames in between are larger than this one."""
        routes, between = self._routes, self
        for step in range(1, generation + 1):
            assert between._parent is not None
            between = between._parent
            if step == len(routes):
                routes.append(between._routes[0].take(routes[-1], mode="wrap"))
        return routes[generation]

    def remembered(self, key: Hashable, work_out: Callable[[], Ints]) -> Ints:
        """An array that is worked out only if no frame around this one has it yet."""
        found = self._find(key)
        if found is None:
            found = self.values[key] = work_out()
        return found

    def input(self, key: Hashable) -> Ints:
        found = self._find(key)
        assert found is not None, key
        return found

    @property
    def trials(self) -> Ints:
        """Each one's number in the batch."""
        if self._trials is None:
            if self._parent is None:
                self._trials = np.arange(self.size)
            elif self._parent._parent is None:
                self._trials = self._routes[0]
            else:
                self._trials = self._parent.trials.take(self._routes[0], mode="wrap")
        return self._trials

    @property
    def marked(self) -> Flags:
        """[trial of the batch]: whether this frame has it."""
        if self.mask is not None:
            return self.mask
        flags = np.zeros(self.world.fate.shape[1], bool)
        flags[self.trials] = True
        return flags

    def own(self, row: Ints) -> Ints:
        """A copy of this frame's entries in an array of [trial of the batch]."""
        return row.take(self.trials, mode="wrap") if self.mask is None else row.copy()

    def read(self, state: Ints, role: int, location: Node | None = None) -> Ints:
        """One role's entries in an array of [location, fighter, trial]."""
        if location is None and role in self._fixed:
            return self.own(state[0, self._fixed[role]])
        return state.take(self.cells(role, location), mode="wrap")

    def write(self, state: Ints, role: int, location: Node | None, node: Node) -> None:
        """Give those entries a node's value."""
        numbers = self.numbers(node).astype(state.dtype, copy=False)
        if self.mask is not None and location is None:
            row = state[0, self._fixed[role]]
            row += (numbers - row) * as_numbers(self.mask)
        elif self.mask is not None:
            picks = self.mask.nonzero()[0]
            state.reshape(-1)[self.cells(role, location).take(picks)] = numbers.take(picks)
        elif location is None and role in self._fixed:
            state[0, self._fixed[role]][self.trials] = numbers
        else:
            state.reshape(-1)[self.cells(role, location)] = numbers

    def who(self, role: int) -> Ints:
        """The number of the fighter in this role."""
        if role in self._fixed:
            return self.filled(self._fixed[role], np.uint8)
        return self.input((_WHO, role))

    def cells(self, role: int, location: Node | None = None) -> Ints:
        """That fighter's indices in a flat [fighter, trial] or [location, fighter, trial] array."""
        fate = self.world.fate
        cells = self._find((_CELLS, role))
        if cells is None:
            who = self._fixed[role] if role in self._fixed else self.who(role)
            cells = self.values[_CELLS, role] = flat_indices(who, self.trials, fate.shape[1])
        if location is None:
            return cells
        return cells + np.multiply(self.value(location), fate.size, dtype=np.intp)

    def value(self, node: Node) -> Ints | int:
        """A constant stays one number."""
        if node.op == "sheet":
            return node.low
        if not node.shared:
            return _EVALUATORS.get(node.op, _supplied)(self, node)
        found = self._find(node)
        if found is None:
            found = self.values[node] = _EVALUATORS.get(node.op, _supplied)(self, node)
        return found

    def numbers(self, node: Node) -> Ints:
        """The same, but always as an array."""
        found = self.value(node)
        return self.filled(found, node.dtype) if isinstance(found, int) else found

    def flags(self, node: Node) -> Flags:
        """Where the node is above 0."""
        numbers = self.numbers(node)
        return numbers.view(bool) if node.high <= 1 and numbers.itemsize == 1 else numbers > 0

    def filled(self, number: int, dtype: DTypeLike) -> Ints:
        numbers: Ints = np.empty(self.size, dtype)
        numbers.fill(number)
        return numbers


def _compared(frame: Frame, node: Node) -> Ints:
    a, b = node.args
    return OPERATIONS[node.op](frame.value(a), frame.value(b)).view(np.int8)


def _calculated(frame: Frame, node: Node) -> Ints:
    a, b = node.args
    return OPERATIONS[node.op](frame.value(a), frame.value(b), dtype=node.dtype, casting="unsafe")


def _extreme(frame: Frame, node: Node) -> Ints:
    # NumPy's minimum and maximum are many times slower when one side is a plain number.
    a, b = node.args
    left = frame.filled(a.low, node.dtype) if a.op == "sheet" else frame.value(a)
    right = frame.filled(b.low, node.dtype) if b.op == "sheet" else frame.value(b)
    return OPERATIONS[node.op](left, right, dtype=node.dtype, casting="unsafe")


def _chosen(frame: Frame, node: Node) -> Ints:
    condition, yes, no = node.args
    flags, dtype = frame.numbers(condition), node.dtype
    true = np.count_nonzero(flags)
    if true in (0, frame.size):
        # The other branch is skipped, which is also why a replay rolls only the dice that count.
        return frame.numbers(yes if true else no)
    # no + flag * (yes - no), since np.where is many times slower on flags that fall at random.
    if no.op == "sheet" and not no.low:
        return np.multiply(flags, frame.value(yes), dtype=dtype, casting="unsafe")
    otherwise = frame.value(no)
    step = np.subtract(frame.value(yes), otherwise, dtype=dtype, casting="unsafe")
    chosen: Ints = np.multiply(flags, step, dtype=dtype, casting="unsafe")
    np.add(chosen, otherwise, out=chosen, casting="unsafe")
    return chosen


def _looked_up(frame: Frame, node: Node) -> Ints:
    table, index = node.table, node.args[0]
    indices = frame.numbers(index)
    if table.itemsize > 1 or len(table) > 256:
        # `take` would widen the indices each time, and most tables share one: the trial's cell.
        if index.shared and (_WIDE, index) not in frame.values:
            frame.values[_WIDE, index] = indices.astype(np.intp)
        return table.take(frame.values.get((_WIDE, index), indices), mode="clip")
    # Python's own translation of bytes is twice as quick as `take`, which widens every index.
    as_bytes = bytearray(indices.astype(np.uint8, copy=False).data)
    return np.frombuffer(as_bytes.translate(table.tobytes().ljust(256)), table.dtype)


def _supplied(frame: Frame, node: Node) -> Ints:
    """Whatever is not arithmetic. `Node` lists what each op means."""
    world, args = frame.world, node.args
    match node.op:
        case "state":
            return frame.read(world.state[node.label], node.role, args[0] if args else None)
        case "roll":
            return world.roll(node, frame.value(args[0]), frame)
        case "who":
            return frame.who(node.role)
        case "line-up":
            return frame.own(world.line_up)
        case "fate":
            return frame.read(world.fate[None], node.role)
        case "total" | "highest" | "pick" | "target":
            return world.survey(node, frame)
        case "standing":
            return frame.own(world.head_counts[node.role])
        case "round":
            return frame.filled(world.round, np.int16)
        case "refuse":
            if frame.picked(frame.flags(args[1])).size:
                raise RollunderError(node.label)
            return frame.numbers(args[0])
    return frame.input(node.op)


_EVALUATORS: dict[str, Callable[[Frame, Node], Ints]] = {
    **dict.fromkeys(OPERATIONS, _calculated),
    **dict.fromkeys(("<", "<=", "==", "!="), _compared),
    **dict.fromkeys(("min", "max"), _extreme),
    "if": _chosen,
    "lookup": _looked_up,
    "by cell": lambda frame, node: frame.numbers(node.args[0]),
}

"""Makes nodes, and works out at once all that does not depend on the trial.

A program is compiled once for all its cells, which `cells.py` describes.

- Constant folding turns whatever reads only the sheets into a table by cell.
- Arithmetic on dice that are read once is folded too, by convolution, into one loaded die.
- Interval arithmetic gives each node its range. That settles many comparisons beforehand, and lets
  the engine use the narrowest type of integer.
- Equal operations on the same arguments are made only once (hash consing).
"""

import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial, reduce
from math import prod
from typing import TypeAlias

import numpy as np

from rollunder.arrays import Ints, distinct_rows
from rollunder.errors import RollunderError
from rollunder.game.combat.program.cells import ONE_CELL, CellMap
from rollunder.game.combat.program.nodes import ACTOR, OPERATIONS, OPPONENT, Node, narrowest
from rollunder.game.combat.program.ranges import CellRanges, range_of
from rollunder.game.dice.distribution import Distribution

_Ends: TypeAlias = tuple[Node, Node]  # the least and the most
_MOST_NODES, _DEEPEST = 20_000, 200
# Past these sizes, folding dice would take longer than rolling them.
_MOST_DICE, _MOST_TOTALS = 64, 10_000
_MOST_TOTALS_EVER = 5_000_000
_OPPOSITES = {"<": "<=", "<=": "<", "==": "!=", "!=": "=="}  # with their sides changed


@lru_cache(maxsize=4096)
def _constant(number: int) -> Node:
    """Shared by all builders, since most of what they make is the same few numbers."""
    return Node("sheet", (), int(number), int(number), np.array([number], np.int64), depth=1)


class Builder:
    """Makes the nodes of one program. Without `fold_dice`, every die is rolled as it is written."""

    def __init__(self, cell_map: CellMap = ONE_CELL, fold_dice: bool = True) -> None:
        self.cell_map, self.fold_dice, self.ranges = cell_map, fold_dice, CellRanges()
        self.must_fold = False  # inside `most`, which can only read a folded die
        self.rolls_made = 0
        self.assumed: frozenset[Node] = frozenset()  # conditions that hold where the nodes will run
        self.place = ""  # the setting being compiled, for messages
        self.path: tuple[object, ...] = ()
        self._made: dict[Hashable, Node] = {}
        self._count = 0
        self._rolls_at = Counter[int]()  # by site

    @contextmanager
    def under(self, *labels: object) -> Iterator[None]:
        """Go one step further along the way through the rules that leads to a die.

        A die's site is a hash of that way. So it is the same whoever else is compiled alongside.
        """
        outer, self.path = self.path, (*self.path, *labels)
        try:
            yield
        finally:
            self.path = outer

    def site(self) -> int:
        return zlib.crc32(repr(self.path).encode())

    def new(self, node: Node) -> Node:
        """Admit a node, within the limits that keep a rule file from exhausting the machine."""
        self._count += 1
        node.depth = 1 + max((arg.depth for arg in node.args), default=0)
        if self._count > _MOST_NODES or node.depth > _DEEPEST:
            raise RollunderError(f"{self.place}: these steps are too long to work out.")
        self._check_size(max(-node.low, node.high))
        return node

    def _check_size(self, largest: int) -> None:
        if largest >= 2**62:
            raise RollunderError(f"{self.place}: this makes numbers too large to keep exact.")

    def _once(self, key: Hashable, make: Callable[[], Node]) -> Node:
        if key not in self._made:
            self._made[key] = self.new(make())
        return self._made[key]

    def constant(self, number: int) -> Node:
        if (node := self._made.get(number)) is None:
            self._check_size(abs(number))
            node = self._made[number] = _constant(number)
        return node

    def sheet(self, table: Ints) -> Node:
        """A table by cell, or a constant if it does not vary."""
        if table.size == 1 or (low := int(table.min())) == (high := int(table.max())):
            return self.constant(int(table[0]))
        table = table.astype(np.int64)
        return self._once(table.tobytes(), lambda: Node("sheet", (), low, high, table))

    def dice(
        self,
        dice: Sequence[Distribution],
        which: Ints,
        written: Mapping[bytes, str] = {},
        site: int = 0,
    ) -> Node:
        """A fresh roll, for which each cell takes the one of `dice` that `which` gives it."""
        if all(len(die.totals) == 1 for die in dice):
            return self.sheet(np.array([die.totals[0] for die in dice])[which])
        distinct = {die.key: die for die in dice}
        numbers = {key: n for n, key in enumerate(distinct)}
        which = self.sheet(np.array([numbers[die.key] for die in dice])[which]).table
        if not (self.fold_dice or self.must_fold):
            self.rolls_made += 1  # it will be a roll of its own
        low = min(int(die.totals[0]) for die in dice)
        high = max(int(die.totals[-1]) for die in dice)
        site = site or self.site()
        node = Node("dice", (), low, high, which, [*distinct.values()], written=written, site=site)
        return self.new(node)

    def given(self, op: str, low: int, high: int, role: int = 0) -> Node:
        """Something that the engine supplies, such as the round's number."""
        return self.constant(low) if low == high else self.new(Node(op, (), low, high, role=role))

    def settled(self, node: Node) -> Node:
        """The same roll each time that it is read, where a "dice" node would fold in afresh."""
        return node if node.static else self.runnable(node)

    def runnable(self, node: Node) -> Node:
        """A node that the engine can work out: dice become a roll, and a table is looked up."""
        if node.op == "dice":
            self.rolls_made += 1
            site = self.unused(node.site)
            args = (self.runnable(self.sheet(node.table)),)
            ends = node.low, node.high
            return self.new(
                Node("roll", args, *ends, dice=node.dice, written=node.written, site=site)
            )
        if not node.static or node.constant:
            return node

        def by_cell() -> Node:
            entry = self.lookup(node.table, self._cell)
            return Node("by cell", (entry,), node.low, node.high, node.table)

        return self._once(("by cell", node), by_cell)

    def unused(self, site: int) -> int:
        """Two rolls must never share a site, or common random numbers would make them one."""
        self._rolls_at[site] += 1
        return site + (self._rolls_at[site] << 32)

    @cached_property
    def _cell(self) -> Node:
        """The number of each trial's cell, from its line-up and the fighters in its roles."""
        cells, index = self.cell_map.simplest, self.constant(0)
        parts = [("line-up", ACTOR, 0)]
        parts += [("who", role, self.cell_map.first[role]) for role in (ACTOR, OPPONENT)]
        for (op, role, first), length in zip(parts, cells.shape, strict=True):
            number = self.given(op, first, first + length - 1, role)
            place = self.op("-", number, self.constant(first))
            index = self.op("+", self.op("*", index, self.constant(length)), place)
        return self.lookup(cells.ravel(), index)

    def by_face(self, table: Ints, rows: Ints, face: Node) -> Node:
        """Look up a [row, face] table. `rows` has each cell's, and `face` counts from 0."""
        table, merged = distinct_rows(table)
        if (table == table[:, :1]).all():
            return self.sheet(table[merged[rows], 0])
        start = self.sheet(merged[rows] * table.shape[1])
        return self.lookup(table.ravel(), self.op("+", start, face))

    def possible(self, condition: Node) -> Node:
        """A table of the cells in which a condition can ever hold."""
        if condition.static:
            return condition
        return self.sheet(self.ranges.can_hold(condition))

    def lookup(self, table: Ints, index: Node) -> Node:
        """The entry of a flat table that `index` picks."""
        if index.static:
            return self.sheet(table[index.table])
        low, high = int(table.min()), int(table.max())
        steps = table[1:] - table[:-1]
        if (steps == steps[:1]).all():
            # The table is a straight line. Two sums cost far less than a look-up.
            step = self.constant(int(steps[0]) if steps.size else 0)
            return self.op("+", self.op("*", index, step), self.constant(int(table[0])))
        if np.count_nonzero(steps) == 1:
            # It has one step, such as from pass to fail, so a comparison will do.
            last = self.constant(int(steps.nonzero()[0][0]))
            if steps.sum() < 0:
                early = self.op("<=", index, last)
                step = self.op("*", early, self.constant(-int(steps.sum())))
                return self.op("+", step, self.constant(int(table[-1])))
            past = self.op("<", last, index)
            step = self.op("*", past, self.constant(int(steps.sum())))
            return self.op("+", step, self.constant(int(table[0])))
        index, table = self.runnable(index), table.astype(narrowest(max(-low, high)))
        return self._once(
            (index, low, high, table.tobytes()), lambda: Node("lookup", (index,), low, high, table)
        )

    def refusing(self, value: Node, bad: Node, message: str) -> Node:
        """`value`, but the fight is refused if `bad` is ever true."""
        if not bad.high:
            return value
        if bad.static:
            raise RollunderError(f"{self.place}: {message}")
        args = self.runnable(value), self.runnable(bad)
        return self.new(
            Node("refuse", args, value.low, value.high, label=f"{self.place}: {message}")
        )

    def truth(self, node: Node) -> Node:
        """1 where the node is not 0."""
        return node if node.low >= 0 and node.high <= 1 else self.op("!=", node, self.constant(0))

    def negated(self, node: Node) -> Node:
        if node.op in _OPPOSITES:
            return self.op(_OPPOSITES[node.op], *node.args[::-1])
        return self.op("==", node, self.constant(0))

    def all(self, truths: Sequence[Node]) -> Node:
        """Whether all of these hold."""
        return reduce(lambda a, b: self.op("and", a, b), truths, self.constant(1))

    def op(self, op: str, *args: Node) -> Node:
        """One of OPERATIONS. The condition of "if" and both sides of "and" and "or" are 0 or 1."""
        if self.assumed:
            args = tuple(self.constant(1) if arg in self.assumed else arg for arg in args)
        if simpler := _simplified(op, args):
            return simpler
        low, high = range_of(op, args)
        if low == high:
            return self.constant(low)
        if all(arg.static for arg in args) and max(-low, high) < 2**62:
            return self.sheet(OPERATIONS[op](*(arg.table for arg in args)))
        if (self.fold_dice or self.must_fold) and (folded := self._folded(op, args)):
            return folded
        ready = tuple(map(self.runnable, args))
        return self._once((op, *ready), lambda: Node(op, ready, low, high))

    def _folded(self, op: str, args: Sequence[Node]) -> Node | None:
        """The operation as one "dice" node, if its arguments are only dice and sheets' values."""
        if not all(arg.op == "dice" or arg.static for arg in args):
            return None
        pairs = prod(max((len(die.totals) for die in arg.dice), default=1) for arg in args)
        # Each way that the arguments meet in some cell is folded once.
        ways, which = distinct_rows(np.transpose(np.broadcast_arrays(*(a.table for a in args))))
        if self.must_fold:
            if pairs > _MOST_TOTALS_EVER:
                raise RollunderError(f"{self.place}: these dice have too many totals for most.")
        elif len(ways) > _MOST_DICE or pairs > _MOST_TOTALS:
            return None

        def fold(way: list[int]) -> Distribution:
            parts = [a.dice[n] if a.dice else certain(n) for a, n in zip(args, way, strict=True)]
            if op == "if" and len(parts[0].totals) == 1:
                return parts[1] if parts[0].totals[0] else parts[2]
            totals = OPERATIONS[op](*np.ix_(*(part.totals for part in parts))).astype(np.int64)
            chances = reduce(np.multiply, np.ix_(*(part.chances for part in parts)))
            return Distribution.gather(totals, chances)

        site = next(arg.site for arg in args if arg.op == "dice")
        return self.dice([*map(fold, ways.tolist())], which, site=site)

    def most(self, node: Node, changed: bool = False) -> Node | None:
        """The most that a roll can be, unless it depends on the state of the fight.

        If it may rest on a `changed` value, the result can be one that does too.
        """
        if node.op == "dice" or node.static or changed:
            ends = self._ends(node, {})
            return ends and ends[1]
        return None

    def _ends(self, node: Node, known: dict[Node, _Ends | None]) -> _Ends | None:
        """The least and most that a node's dice can make it, by interval arithmetic on nodes."""
        if node not in known:
            known[node] = self._new_ends(node, known)
        return known[node]

    def _new_ends(self, node: Node, known: dict[Node, _Ends | None]) -> _Ends | None:
        if node.op in ("dice", "roll"):
            row = self.sheet(node.table) if node.op == "dice" else node.args[0]
            totals = np.array([die.totals[[0, -1]] for die in node.dice])
            return self.lookup(totals[:, 0], row), self.lookup(totals[:, 1], row)
        parts = [ends for arg in node.args if (ends := self._ends(arg, known))]
        if len(parts) < len(node.args):
            return None
        fixed = [low is high for low, high in parts]
        if all(
            low is arg and high is arg for (low, high), arg in zip(parts, node.args, strict=True)
        ):
            return node, node
        if node.op == "refuse":
            return parts[0]
        if node.op == "if" and fixed[0]:
            low, high = (self.op("if", parts[0][0], *ends) for ends in zip(*parts[1:], strict=True))
            return low, high
        if node.op not in ("+", "-", "*", "//", "min", "max"):
            return None
        # Each of these only rises or only falls with either side, so its ends are at corners.
        corners = [
            self.op(node.op, a, b) for a in dict.fromkeys(parts[0]) for b in dict.fromkeys(parts[1])
        ]
        return reduce(partial(self.op, "min"), corners), reduce(partial(self.op, "max"), corners)


@lru_cache(maxsize=4096)
def certain(total: int) -> Distribution:
    """A die with one face."""
    return Distribution(np.array([total], np.int64), np.ones(1))


def _simplified(op: str, args: Sequence[Node]) -> Node | None:
    """The argument that is the whole answer, if one is, as in x + 0 or min(x, more than x)."""
    a, b = args[-2:]
    if op == "if":
        if args[0].constant:
            return a if args[0].low else b
        return a if a is b else None
    if op in ("min", "and", "max", "or"):
        for lower, higher in ((a, b), (b, a)):
            if lower.high <= higher.low:
                return lower if op in ("min", "and") else higher
        return None
    if op == "<" and a.constant and (a.low, b.low, b.high) == (0, 0, 1):
        return b
    neutral = {"+": 0, "-": 0, "*": 1, "//": 1}.get(op)
    if b.constant and b.low == neutral:
        return a
    return b if op in ("+", "*") and a.constant and a.low == neutral else None

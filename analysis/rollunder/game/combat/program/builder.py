"""Makes nodes, and works out at once all that does not depend on the trial.

A program is compiled for a grid of cells: each kind of actor against each kind of opponent.

- Constant folding turns whatever reads only their sheets into a table by cell.
- Arithmetic on dice that are read once is folded too, by convolution, into one loaded die.
- Interval arithmetic gives each node its range. That settles many comparisons beforehand, and lets
  the engine use the narrowest type of integer.
- Equal operations on the same arguments are made only once (hash consing).
"""

import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache, reduce

import numpy as np

from rollunder.arrays import Ints
from rollunder.errors import RollunderError
from rollunder.game.combat.program.nodes import KIND, OPERATIONS, Node, narrowest
from rollunder.game.combat.program.ranges import range_of
from rollunder.game.dice.distribution import Distribution

_MOST_NODES, _DEEPEST = 20_000, 200
# Past these sizes, folding dice would take longer than rolling them.
_MOST_CELLS, _MOST_TOTALS = 64, 10_000
_MOST_TOTALS_EVER = 5_000_000
_OPPOSITES = {"<": "<=", "<=": "<", "==": "!=", "!=": "=="}  # with their sides changed


@lru_cache(maxsize=4096)
def _constant(number: int) -> Node:
    """Shared by all builders, since most of what they make is the same few numbers."""
    table = np.full((1, 1, 1), number, np.int64)
    return Node("sheet", (), int(number), int(number), table, depth=1, digest=hash(table.tobytes()))


class Builder:
    """Makes the nodes of one program.

    `kinds[role]` is [fighter]: each one's row (for the actor) or column (for the opponent) of the
    grid. Without `fold_dice`, every die is rolled as it is written.
    """

    def __init__(self, kinds: Sequence[Ints], fold_dice: bool = True) -> None:
        self.kinds, self.fold_dice = kinds, fold_dice
        self.must_fold = False  # inside `most`, which can only read a folded die
        self.rolls_made = 0
        self.assumed: frozenset[Node] = frozenset()  # conditions that hold where the nodes will run
        self.place = ""  # the setting being compiled, for messages
        self._made: dict[Hashable, Node] = {}
        self._count = 0
        self._rolls: dict[str, int] = {}  # by place, to number the sites of their dice

    def new(self, node: Node) -> Node:
        """Admit a node, within the limits that keep a rule file from exhausting the machine."""
        self._count += 1
        node.depth = 1 + max((arg.depth for arg in node.args), default=0)
        if self._count > _MOST_NODES or node.depth > _DEEPEST:
            raise RollunderError(f"{self.place}: these steps are too long to work out.")
        self._check_size(max(-node.low, node.high))
        dice = tuple(cell.key for row in node.dice for cell in row)
        own = (
            node.op,
            node.low,
            node.high,
            node.table.tobytes(),
            dice,
            node.label,
            node.role,
            node.site,
        )
        node.digest = hash((own, *(arg.digest for arg in node.args)))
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
        """A table as [actor's kind, opponent's kind, face], less any axis that does not vary."""
        if table.size == 1 or (low := int(table.min())) == (high := int(table.max())):
            return self.constant(int(table.flat[0]))
        for axis in range(3):
            if table.shape[axis] > 1 and (table == (first := table.take([0], axis))).all():
                table = first
        table = table.astype(np.int64)
        return self._once(
            (table.shape, table.tobytes()), lambda: Node("sheet", (), low, high, table)
        )

    def dice(
        self,
        cells: Sequence[Sequence[Distribution]],
        written: Mapping[bytes, str] = {},
        site: int = 0,
    ) -> Node:
        """A fresh roll, of a loaded die for each cell."""
        if all(len(cell.totals) == 1 for row in cells for cell in row):
            return self.sheet(np.array([[cell.totals for cell in row] for row in cells]))
        if not site:
            self._rolls[self.place] = self._rolls.get(self.place, 0) + 1
            site = zlib.crc32(self.place.rpartition(", ")[2].encode()) + self._rolls[self.place]
        low = min(int(cell.totals[0]) for row in cells for cell in row)
        high = max(int(cell.totals[-1]) for row in cells for cell in row)
        return self.new(Node("dice", (), low, high, dice=cells, written=written, site=site))

    def given(self, op: str, low: int, high: int, role: int = 0) -> Node:
        """Something that the engine supplies, such as the round's number."""
        return self.constant(low) if low == high else self.new(Node(op, (), low, high, role=role))

    def settled(self, node: Node) -> Node:
        """The same roll each time that it is read, where a "dice" node would fold in afresh."""
        return node if node.static else self.runnable(node)

    def runnable(self, node: Node) -> Node:
        """A node that the engine can work out: a table by cell becomes a look-up by kind."""
        if node.op == "dice":
            rows = {cell.key: cell for row in node.dice for cell in row}
            numbers = {key: n for n, key in enumerate(rows)}
            which = np.array([[[numbers[cell.key]] for cell in row] for row in node.dice])
            args = (self.runnable(self.sheet(which)),)
            dice = [[cell] for cell in rows.values()]
            self.rolls_made += 1
            return self.new(
                Node(
                    "roll",
                    args,
                    node.low,
                    node.high,
                    dice=dice,
                    written=node.written,
                    site=node.site,
                )
            )
        return self.by_face(node, None) if node.static and not node.constant else node

    def by_face(self, node: Node, face: Node | None) -> Node:
        """Look a sheet's table up by kind, and along its last axis by `face`, from 0."""
        index, size = self.constant(0), 1
        for axis in (2, 1, 0):
            if (length := node.table.shape[axis]) > 1:
                part = face if axis == 2 else self.kind_of(axis)
                assert part is not None
                index = self.op("+", index, self.op("*", part, self.constant(size)))
                size *= length
        return self.lookup(node.table.ravel(), index)

    def kind_of(self, role: int) -> Node:
        """A node of its own, so that a program can be given another line-up's in its place."""
        kinds = self.kinds[role]

        def make() -> Node:
            who = self.new(Node("who", (), 0, len(kinds) - 1, role=role))
            args = self.lookup(kinds, who), self.constant(0)
            return Node("+", args, 0, int(kinds.max()), label=KIND, role=role)

        return self._once((KIND, role), make)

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
        low, high = range_of(op, args)
        if low == high:
            return self.constant(low)
        if simpler := _simplified(op, args):
            return simpler
        if all(arg.static for arg in args) and max(-low, high) < 2**62:
            return self.sheet(OPERATIONS[op](*(arg.table for arg in args)))
        if (self.fold_dice or self.must_fold) and (folded := self._folded(op, args)):
            return folded
        ready = tuple(map(self.runnable, args))
        return self._once((op, *ready), lambda: Node(op, ready, low, high))

    def _folded(self, op: str, args: Sequence[Node]) -> Node | None:
        """The operation as one "dice" node, if its arguments are only dice and sheets' values."""
        if not all(arg.op == "dice" or (arg.static and arg.table.shape[2] == 1) for arg in args):
            return None
        grids = [_cells(arg) for arg in args]
        rows, columns = max(map(len, grids)), max(len(grid[0]) for grid in grids)
        widths = [max(len(cell.totals) for row in grid for cell in row) for grid in grids]
        pairs = np.prod(widths, dtype=float)
        if self.must_fold:
            if pairs > _MOST_TOTALS_EVER:
                raise RollunderError(f"{self.place}: these dice have too many totals for most.")
        elif rows * columns > _MOST_CELLS or pairs > _MOST_TOTALS:
            return None
        folded: dict[tuple[bytes, ...], Distribution] = {}

        def cell(row: int, column: int) -> Distribution:
            parts = [grid[row % len(grid)][column % len(grid[0])] for grid in grids]
            if (key := tuple(part.key for part in parts)) not in folded:
                totals = OPERATIONS[op](*np.ix_(*(part.totals for part in parts))).astype(np.int64)
                chances = reduce(np.multiply, np.ix_(*(part.chances for part in parts)))
                folded[key] = Distribution.gather(totals, chances)
            return folded[key]

        site = next(arg.site for arg in args if arg.op == "dice")
        return self.dice([[cell(r, c) for c in range(columns)] for r in range(rows)], site=site)

    def most(self, node: Node) -> Node | None:
        """The most that a roll can be, unless it depends on the state of the fight."""
        if node.op != "dice":
            return node if node.static else None
        return self.sheet(np.array([[cell.totals[-1:] for cell in row] for row in node.dice]))


@lru_cache(maxsize=4096)
def certain(total: int) -> Distribution:
    """A die with one face."""
    return Distribution(np.array([total], np.int64), np.ones(1))


def _cells(node: Node) -> Sequence[Sequence[Distribution]]:
    """A "dice" or "sheet" node as a die for each cell."""
    return node.dice or [list(map(certain, row)) for row in node.table[..., 0].tolist()]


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

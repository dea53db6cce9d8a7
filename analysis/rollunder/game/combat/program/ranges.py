"""Interval arithmetic: the least and the most that a node can give."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rollunder.arrays import Flags, Ints
from rollunder.game.combat.program.nodes import OPERATIONS, Node


class Span(NamedTuple):
    """Each end is one number, or an array with one for each cell."""

    low: Any
    high: Any


def range_of(
    op: str,
    args: Sequence[Node | Span],
    least: Callable[[Any, Any], Any] = min,
    most: Callable[[Any, Any], Any] = max,
) -> tuple[Any, Any]:
    """The least and the most of one of OPERATIONS, from those of its arguments.

    Python's `min` and `max` are much the quicker for numbers. Arrays need NumPy's.
    """
    a, b = args[-2:]
    match op:
        case "+":
            return a.low + b.low, a.high + b.high
        case "-":
            return a.low - b.high, a.high - b.low
        case "*" | "//":
            # A divisor is always positive.
            w, x, y, z = (
                left * right if op == "*" else left // most(right, 1)
                for left in (a.low, a.high)
                for right in (b.low, b.high)
            )
            return least(least(w, x), least(y, z)), most(most(w, x), most(y, z))
        case "min" | "and":
            return least(a.low, b.low), least(a.high, b.high)
        case "max" | "or":
            return most(a.low, b.low), most(a.high, b.high)
        case "<":
            return 0 + (a.high < b.low), 0 + (a.low < b.high)
        case "<=":
            return 0 + (a.high <= b.low), 0 + (a.low <= b.high)
        case "==" | "!=":
            always = 0 + ((a.low >= b.high) & (a.high <= b.low))
            ever = 0 + ((a.low <= b.high) & (a.high >= b.low))
            return (always, ever) if op == "==" else (1 - ever, 1 - always)
    return least(a.low, b.low), most(a.high, b.high)


class CellRanges:
    """The range of each node in each cell. A node's own range has to hold for all of them.

    With `supplied`, a "cell" is a moment of one trial, of which that knows the states and so on.
    """

    def __init__(self, supplied: Callable[[Node], Span | None] | None = None) -> None:
        self.supplied, self._spans = supplied, dict[Node, Span | None]()

    def can_hold(self, condition: Node) -> Flags:
        """[cell], or one entry for all: whether any trial could find it true."""
        return np.atleast_1d(self.of(condition).high > 0)

    def of(self, node: Node) -> Span:
        return self._narrower(node) or Span(node.low, node.high)

    def _narrower(self, node: Node) -> Span | None:
        """None if nothing below the node differs by cell, which spares most of the work."""
        if node not in self._spans:
            self._spans[node] = self._worked_out(node)
        return self._spans[node]

    def _worked_out(self, node: Node) -> Span | None:
        if node.low == node.high:
            return None
        if node.op == "sheet" or (node.op == "by cell" and not self.supplied):
            return Span(node.table, node.table)
        if node.op not in (*OPERATIONS, "dice", "roll", "lookup", "refuse", "by cell"):
            return self.supplied(node) if self.supplied else None
        if node.op in ("dice", "roll"):
            rows = node.table if node.op == "dice" else self.of(node.args[0]).low
            ends = np.array([die.totals[[0, -1]] for die in node.dice])
            return Span(*ends[rows].T) if len(ends) > 1 else None
        if not any(map(self._narrower, node.args)):
            return None
        args = [*map(self.of, node.args)]
        if node.op == "lookup":
            return _range_in(node.table, args[0])
        if node.op == "if":
            condition, yes, no = args
            # A branch that a cell never takes gives way to the other.
            first = Span(*(np.where(condition.high, *ends) for ends in zip(yes, no, strict=True)))
            second = Span(*(np.where(condition.low, *ends) for ends in zip(yes, no, strict=True)))
            args = [first, second]
        if node.op in OPERATIONS:
            return Span(*range_of(node.op, args, np.minimum, np.maximum))
        return args[0]  # which the other two only pass on


def _range_in(table: Ints, index: Span) -> Span:
    """The least and the most of the entries that each cell's indices can pick."""
    size = len(table)
    firsts, lasts = (np.atleast_1d(end).clip(0, size - 1) for end in index)
    if np.array_equal(firsts, lasts):
        entries = table[firsts].astype(np.int64)
        return Span(entries, entries)
    runs, which = np.unique(firsts * size + lasts, return_inverse=True)
    # `reduceat` reduces from each edge to the next, so every second result is of a gap.
    edges = np.transpose([runs // size, runs % size + 1]).ravel()
    padded = np.append(table.astype(np.int64), 0)
    return Span(*(way.reduceat(padded, edges)[::2][which] for way in (np.minimum, np.maximum)))

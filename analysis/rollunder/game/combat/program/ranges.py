"""Interval arithmetic: the least and the most that an operation can give."""

from collections.abc import Sequence
from typing import NamedTuple

from rollunder.game.combat.program.nodes import Node


class Span(NamedTuple):
    low: int
    high: int


def range_of(op: str, args: Sequence[Node | Span]) -> tuple[int, int]:
    """The least and the most of one of OPERATIONS, from those of its arguments."""
    a, b = args[-2:]
    match op:
        case "+":
            return a.low + b.low, a.high + b.high
        case "-":
            return a.low - b.high, a.high - b.low
        case "*" | "//":
            # A divisor is always positive.
            ends = [
                x * y if op == "*" else x // max(y, 1)
                for x in (a.low, a.high)
                for y in (b.low, b.high)
            ]
            return min(ends), max(ends)
        case "min" | "and":
            return min(a.low, b.low), min(a.high, b.high)
        case "max" | "or":
            return max(a.low, b.low), max(a.high, b.high)
        case "<":
            return int(a.high < b.low), int(a.low < b.high)
        case "<=":
            return int(a.high <= b.low), int(a.low <= b.high)
        case "==" | "!=":
            same, apart = a.low == a.high == b.low == b.high, a.high < b.low or b.high < a.low
            return (int(same), int(not apart)) if op == "==" else (int(apart), int(not same))
    return min(a.low, b.low), max(a.high, b.high)

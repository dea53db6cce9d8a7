"""Formulas as graphs of whole-number array operations, with all that can be known folded in.

A fight is compiled for a grid of cells: each kind of fighter against each kind of foe. Whatever
reads only their sheets folds into a table, and whatever also rolls dice into one loaded die. Every
node knows its range, so that it can be worked out in the narrowest type of integer.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from rollunder.arrays import Ints, signed_type
from rollunder.game.dice.distribution import Distribution

# The two roles in an attack. Every other moment has only an actor.
ACTOR, OPPONENT = 0, 1
KIND = "kind of fighter"
_NO_TABLE = np.zeros(0, np.int64)

OPERATIONS: dict[str, Callable[..., Ints]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "//": np.floor_divide,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "<": np.less,
    "<=": np.less_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "if": np.where,
}


@dataclass(eq=False, slots=True)
class Node:
    """One operation. `low` and `high` bound its result, and truth is 0 or 1."""

    op: str
    args: tuple["Node", ...]
    low: int
    high: int
    # "sheet": [kind, foe's kind, face], and "lookup": [index]. An unvarying axis is 1 long.
    table: Ints = field(default_factory=lambda: _NO_TABLE)
    # "dice": [kind][foe's kind], and "roll": [row][0].
    dice: Sequence[Sequence[Distribution]] = ()
    label: str = ""  # a state's name, or a message
    written: Mapping[bytes, str] = field(
        default_factory=dict
    )  # for a replay: each of `dice` by its key
    role: int = ACTOR  # whose state it is. For "standing", the side.
    site: int = 0  # where in the rules dice are rolled, for common random numbers
    shared: bool = False  # whether its result is kept, since more than one thing reads it
    depth: int = 0
    digest: int = 0  # equal for nodes that work out alike
    dtype: np.dtype[np.signedinteger] = field(init=False)  # holds its result and its working

    def __post_init__(self) -> None:
        low, high = self.low, self.high
        if self.op == "if":
            _, yes, no = self.args
            low, high = min(low, yes.low - no.high), max(high, yes.high - no.low)
        elif self.op in OPERATIONS:
            a, b = self.args
            low, high = min(low, a.low, b.low), max(high, a.high, b.high)
        self.dtype = narrowest(min(max(-low, high), 2**63 - 1))

    @property
    def constant(self) -> bool:
        return self.op == "sheet" and self.low == self.high

    @property
    def static(self) -> bool:
        return self.op == "sheet"


narrowest = lru_cache(maxsize=4096)(signed_type)

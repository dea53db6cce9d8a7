"""A compiled formula is a graph of nodes, each a whole-number operation on arrays of trials."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rollunder.arrays import Ints, signed_type
from rollunder.game.dice.distribution import Distribution

# The two roles in an attack. Every other moment has only an actor.
ACTOR, OPPONENT = 0, 1
NOBODY = -1  # what a pick gives where nobody fits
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


class Survey(NamedTuple):
    """A formula that is worked out for each of some fighters in turn, as the OPPONENT."""

    members: tuple[int, ...]
    value: "Node"  # 0 for one who does not count
    inputs: tuple[str, ...]  # the ops by which `value` reads the surveying node's arguments


@dataclass(eq=False, slots=True)
class Node:
    """One operation. Its `op` is one of OPERATIONS, or one of these:

    sheet     A number from the sheets: a constant, or while compiling a `table` by cell.
    by cell   Such a `table`, ready to run. Its argument works out the entry for each trial.
    dice      While compiling, a die for each cell, which more arithmetic can fold into.
    roll      One roll of a loaded die. Its argument picks which of `dice`.
    lookup    The entry of `table` that its argument picks.
    state     The state `label` of `role`. Its argument, if it has one, is the location.
    who       The number of the fighter in `role`.
    line-up   The number of the trial's line-up.
    fate      That fighter's fate.
    standing  How many of one side stand.
    round     The round's number.
    refuse    Its first argument. If the second is ever true, the fight is refused with `label`.
    total     The sum of a `survey`, of which `role` is the actor. It is made where the first
              argument is true, and the arguments that follow are its inputs.
    highest   The greatest value of one.
    pick      One of those who have the greatest value above 0, at random, or else NOBODY. Any
              arguments after the inputs are fighters to pass over.
    target    The same as a pick, where the `TargetPicker` of the side `label` knows it sooner.

    Any other op is an input, such as "nth_attack", that whoever runs the program supplies.
    Nodes are compared by identity, so two rolls of one die are two nodes.
    """

    op: str
    args: tuple["Node", ...]
    low: int  # the least that its result can be. Truth is 0 or 1.
    high: int
    # A table by cell has one entry if it does not vary. That of "dice" says which die each has.
    table: Ints = field(default_factory=lambda: _NO_TABLE)
    dice: Sequence[Distribution] = ()  # all different
    label: str = ""
    # For a replay: how each of `dice` was written, by its key.
    written: Mapping[bytes, str] = field(default_factory=dict)
    survey: Survey | None = None
    role: int = ACTOR  # for "standing", the side
    site: int = 0  # where in the rules its dice are rolled, for common random numbers
    shared: bool = False  # whether a frame holds its value, since more than one thing reads it
    depth: int = 0  # of the graph below it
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
        """Whether the sheets alone decide it. It may still differ from cell to cell."""
        return self.op == "sheet"


narrowest = lru_cache(maxsize=4096)(signed_type)

"""A step's changes: formulas with dice, compiled as a fight's are."""

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from rollunder import limits
from rollunder.arrays import Ints
from rollunder.errors import RollunderError, quoted
from rollunder.game.combat.compile.arithmetic import Arithmetic
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.instructions import Instruction, finished
from rollunder.game.combat.program.nodes import Node
from rollunder.game.formulas.formula import Formula
from rollunder.game.ratios import Rounding

# Set apart from the engine's own operations, one of which is "roll".
_READ = "read "
_MOST_READ = 100 * limits.VALUE


@dataclass(frozen=True)
class ValueChange:
    """One entry of `on_pass` or `on_fail`, such as `health = "-1D3"`, ready to roll."""

    key: str  # the value that it is added to
    text: str
    amount: Node
    reads: frozenset[str]

    @staticmethod
    def of(
        key: str, text: str, place: str, rounding: Rounding, meant: Callable[[str], str | int]
    ) -> "ValueChange":
        """Compile the formula `text`, whose result is added to the value `key`.

        `place` says where it was typed, for messages. For each name in the formula, `meant` gives
        the key of the value that it reads, or its number if it is a constant.
        """
        if re.search(r"/\s*-?\s*\d*[dw]\d", text, re.IGNORECASE):
            raise RollunderError(
                f"{place}: {quoted(text)} may be a loss on a pass and on a fail: give one as "
                "on_pass and the other as on_fail. To divide, put the dice in brackets."
            )
        compiler = _ChangeCompiler(rounding, meant)
        amount = compiler.build.runnable(compiler.whole(Formula(text, place, rounding, dice=True)))
        finished([Instruction("note", amount)])
        return ValueChange(key, text, amount, frozenset(compiler.read))

    def worked_out(self, values: Mapping[str, Ints], trials: int, random: RandomSource) -> Ints:
        """Roll the amount to add, as [trial].

        `values` has each name that it `reads`, as [trial] or as one entry for all trials.
        """
        known = dict[Hashable, Ints]()
        for name in self.reads:
            if np.abs(values[name]).max() > _MOST_READ:
                raise RollunderError(f"{name} is too large for a change to read.")
            known[_READ + name] = np.broadcast_to(values[name].astype(np.int32), trials)
        return Frame(_DiceOnly(random), trials, known).numbers(self.amount).astype(np.int64)


class _ChangeCompiler(Arithmetic):
    """Turns a change's formula into nodes, and notes in `read` which values it needs."""

    def __init__(self, rounding: Rounding, meant: Callable[[str], str | int]) -> None:
        super().__init__(Builder(), rounding)
        self.meant, self.read = meant, set[str]()

    def named(self, name: str) -> Node:
        if isinstance(key := self.meant(name), int):
            return self.build.constant(key)
        self.read.add(key)
        return self.build.given(_READ + key, -_MOST_READ, _MOST_READ)


class _DiceOnly:
    """Stands in for a fight's batch, for nodes that roll dice but read no fighter."""

    def __init__(self, random: RandomSource) -> None:
        self.random, self.state, self.round = random, dict[str, Ints](), 0
        self.fate = self.head_counts = self.line_up = np.zeros((0, 0), np.int8)

    def roll(self, node: Node, rows: Ints | int, frame: Frame) -> Ints:
        return self.random.roll(node, rows, frame)

    def survey(self, node: Node, frame: Frame) -> Ints:
        raise AssertionError("A change has no function of a side.")

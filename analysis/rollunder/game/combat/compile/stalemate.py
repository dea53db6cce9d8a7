"""Finds who can never hurt whom, so that a fight with no end need not be played to the limit."""

from collections.abc import Sequence

import numpy as np

from rollunder.arrays import Flags
from rollunder.game.combat.model import PENDING_FATE, Troop
from rollunder.game.combat.program.instructions import Program
from rollunder.game.combat.program.nodes import OPERATIONS, Node
from rollunder.game.combat.program.ranges import Span, range_of

# Past so many pairs of kinds, a stalemate is left to the limit on rounds.
_MOST_PAIRS = 400


def can_hurt(troops: Sequence[Troop], kinds: Sequence[int], size_a: int) -> Flags:
    """[fighter, foe]: whether even the best rolls of the fighter's round could change anything.

    `kinds` is equal for fighters who are alike and on one side.
    """
    hurts = np.zeros((len(kinds),) * 2, bool)
    known: dict[tuple[int, int], bool] = {}
    for troop in troops:
        for fighter in troop.members:
            for foe in range(size_a) if troop.side else range(size_a, len(kinds)):
                if (pair := (kinds[fighter], kinds[foe])) not in known:
                    known[pair] = len(known) > _MOST_PAIRS or _Pair(fighter, foe).can_hurt(troop)
                hurts[fighter, foe] = known[pair]
    return hurts


class _Pair:
    """Interval arithmetic over a troop's programs, for one fighter against one foe."""

    def __init__(self, fighter: int, foe: int) -> None:
        self.who, self.spans = (fighter, foe), dict[Node, Span]()

    def can_hurt(self, troop: Troop) -> bool:
        turn, attack, end = (troop.programs[key] for key in ("turn", "attack", "end_of_round"))
        attacks = self.span(troop.attacks).high > 0
        return self.can_end([*turn, *end]) or (attacks and self.can_end(attack))

    def can_end(self, program: Program) -> bool:
        """Whether any trial could reach an instruction that changes health or gives a fate."""
        for instruction in program:
            if instruction.opcode == "set" and instruction.name in ("health", PENDING_FATE):
                return True
            matters = instruction.opcode == "out" or self.can_end(instruction.body)
            if matters and self.span(instruction.value).high > 0:
                return True
        return False

    def span(self, node: Node) -> Span:
        if node not in self.spans:
            self.spans[node] = self._worked_out(node, [*map(self.span, node.args)])
        return self.spans[node]

    def _worked_out(self, node: Node, args: list[Span]) -> Span:
        if node.op == "who":
            return Span(self.who[node.role], self.who[node.role])
        if node.op == "if" and args[0].low == args[0].high:
            return args[1] if args[0].low else args[2]
        if node.op in OPERATIONS:
            return Span(*range_of(node.op, args))
        if node.op not in ("lookup", "roll"):
            return Span(node.low, node.high)
        rows = slice(max(args[0].low, 0), args[0].high + 1)
        totals = np.concatenate([die.totals for (die,) in node.dice[rows]] or [node.table[rows]])
        return (
            Span(int(totals.min()), int(totals.max())) if totals.size else Span(node.low, node.high)
        )

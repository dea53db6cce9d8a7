"""One attack between two unhurt fighters, many times over: its harm to each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from rollunder.arrays import Flags, Ints
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.compile.line_ups import AsGiven, LineUps, Matching
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.order import TurnOrder
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.engine.rounds import attack, run_for_everyone
from rollunder.game.combat.fighter import Slot, Stance
from rollunder.game.combat.model import Fight, InitiativeGroup
from rollunder.game.combat.program.instructions import Instruction
from rollunder.game.combat.program.nodes import ACTOR, OPPONENT, Node
from rollunder.game.initiative.procedure import Procedure

Exchange: TypeAlias = tuple[Stance, Stance]  # the attacker's, and its foe's
_NO_ROLL = -1


def exchanges(pairs: Sequence[Exchange], given: Circumstances, procedure: Procedure) -> Fight:
    """A line-up of two for each, compiled for `harm_of`. It is a volley if `given` has any."""
    given = Circumstances(volleys=given.volleys, edges=given.edges)
    line_ups = LineUps([((attacker,), (foe,)) for attacker, foe in pairs], _Exchanging())
    return Assembly(given, procedure, line_ups, "harm").exchanges()


class _Exchanging(AsGiven):
    def ranked(self, matchings: Sequence[Matching], phase: str) -> list[Sequence[Slot]]:
        return [[(stance,)] for stance, _ in matchings]


@dataclass
class Harm:
    """An `Observer` that adds up what each attack costs both fighters."""

    full: Ints  # [role, trial]
    lost: Ints  # [role, trial]. Being taken out without a wound costs at least all health.
    struck: Flags  # [trial]: whether a step came to hurt the foe, if only by nothing
    passed: Ints  # [trial]: whether the last roll to hit passed, or _NO_ROLL
    target: int = 0  # of that roll

    @property
    def hit(self) -> Flags:
        """A miss can also be written as a blow of 0, so that counts only after a passed roll."""
        return np.asarray((self.lost[1] > 0) | (self.struck & (self.passed != 0)))

    def note(self, instruction: Instruction, frame: Frame) -> None:
        # A blow in answer has the roles the other way round, so this goes by the fighter's number.
        role, trials = int(frame.who(instruction.role)[0]), frame.trials
        lost = self.lost[role]
        if instruction.opcode != "note":
            return
        if instruction.name == "roll to hit":
            self.target = int(frame.numbers(instruction.operands["target"])[0])
            self.passed[trials] = frame.numbers(instruction.operands["passed"])
        elif instruction.name == "harm":
            lost[trials] = lost.take(trials) + frame.numbers(instruction.operands["value"])
            if role == OPPONENT:
                self.struck[trials] = True
        else:
            lost[trials] = np.maximum(lost.take(trials), self.full[role].take(trials))

    def rolled(self, node: Node, rows: Ints | int, totals: Ints) -> None:
        pass

    def ordered(self, group: InitiativeGroup, thrown: Ints, order: TurnOrder) -> None:
        pass


def harm_of(fight: Fight, random: RandomSource, trials: Ints | int) -> Harm:
    """Make each exchange's attack in its number of `trials`, which lie end to end in the result."""
    batch = Batch(fight, trials, random)
    size = batch.trials
    batch.observer = harm = Harm(
        batch.health.copy(),
        np.zeros((2, size), np.int64),
        np.zeros(size, bool),
        np.full(size, _NO_ROLL, np.int8),
    )
    run_for_everyone(batch, "melee", "start")
    troop = fight.phases["melee"][0]
    random.moment = ("attack",)
    has_one = batch.count(batch.frame(np.arange(size), {ACTOR: 0}).flags(troop.attacks)) > 0
    if has_one.any():
        attack(batch, troop, 0, batch.spread(has_one), 1)
    return harm

"""One attack between two unhurt fighters, many times over: its harm to each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Flags, Ints
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.order import TurnOrder
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.engine.rounds import attack, run_for_everyone
from rollunder.game.combat.fighter import Fighter, Stance
from rollunder.game.combat.model import Fight, InitiativeGroup
from rollunder.game.combat.program.instructions import Instruction
from rollunder.game.combat.program.nodes import ACTOR, Node
from rollunder.game.initiative.procedure import Procedure

_NO_ROLL = -1


def exchange(
    attacker: Stance, foe: Stance, circumstances: Circumstances, procedure: Procedure
) -> Assembly:
    """A fight of two in these stances, set up for `harm_of`."""
    # A copy stands in for the foe, who may be the attacker's very twin.
    twin = Fighter(foe.fighter.character, foe.fighter.rules)

    def choose(fighter: Fighter, foes: Sequence[Fighter], volley: bool) -> Stance:
        return foe if fighter is twin else attacker

    volleys = Circumstances(volleys=int(attacker.kind != "melee"), edges=circumstances.edges)
    return Assembly(
        procedure.rules, volleys, procedure, ([attacker.fighter], [twin]), choose, "harm"
    )


@dataclass
class Harm:
    """An `Observer` that adds up what each attack costs both fighters."""

    full: Ints  # [role]
    lost: Ints  # [role, trial]. Being taken out without a wound costs at least all health.
    struck: Flags  # [trial]: whether a step came to hurt the foe, if only by nothing
    passed: Ints  # [trial]: whether the last roll to hit passed, or _NO_ROLL
    target: int = 0  # of that roll

    @property
    def hit(self) -> Flags:
        """A miss can also be written as a blow of 0, so that counts only after a passed roll."""
        return np.asarray((self.lost[1] > 0) | (self.struck & (self.passed != 0)))

    def note(self, instruction: Instruction, frame: Frame) -> None:
        role, trials = instruction.role, frame.trials
        if instruction.opcode != "note":
            return
        if instruction.name == "roll to hit":
            self.target = int(frame.numbers(instruction.operands["target"])[0])
            self.passed[trials] = frame.numbers(instruction.operands["passed"])
        elif instruction.name == "harm":
            self.lost[role, trials] += frame.numbers(instruction.operands["value"])
            self.struck[trials] |= role == 1
        else:
            self.lost[role, trials] = np.maximum(self.lost[role, trials], self.full[role])

    def rolled(self, node: Node, rows: Ints | int, totals: Ints) -> None:
        pass

    def ordered(self, group: InitiativeGroup, thrown: Ints, order: TurnOrder) -> None:
        pass


def harm_of(fight: Fight, rng: Generator, trials: int) -> Harm:
    """Make an exchange's attack in so many trials."""
    full = fight.starts["health"].sum(axis=0, dtype=np.int64)
    harm = Harm(
        full, np.zeros((2, trials), np.int64), np.zeros(trials, bool), np.full(trials, _NO_ROLL)
    )
    batch = Batch(fight, trials, RandomSource(rng), harm)
    run_for_everyone(batch, "melee", "start")
    troop = next(t for t in fight.phases["volley" if fight.volleys else "melee"] if t.side == 0)
    everywhere = np.arange(trials)
    if batch.frame(everywhere, {ACTOR: 0}).numbers(troop.attacks).any():
        attack(batch, troop, 0, everywhere, 1)
    return harm

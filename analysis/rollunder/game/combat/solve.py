"""Answers a fight: exactly where that can be done, and otherwise as a job for the engine."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.combat.engine.simulate import batch_for, play, play_paired
from rollunder.game.combat.exact import duel
from rollunder.game.combat.model import UNFINISHED, Endings, Fight, wins
from rollunder.montecarlo.blocks import Job
from rollunder.montecarlo.intervals import paired, wilson

compiler_for = Compiler
# The work of one fighter in one trial, as `Sampler.simulate` counts it.
WORK = 3


def is_quick(compiler: Compiler, a: Side, b: Side) -> bool:
    """Whether there is an exact answer, and soon."""
    found = duel.exact_duel(compiler, a, b)
    return found is not None and duel.is_quick(found)


def exact(compiler: Compiler, a: Side, b: Side, insist: bool) -> Endings | None:
    """The exact answer if it is quick, or else None. To `insist` is to wait, or to be refused."""
    if found := duel.exact_duel(compiler, a, b):
        return duel.endings_of(found) if insist or duel.is_quick(found) else None
    if not insist:
        return None
    if ends := compiler.fight(a, b).foregone:
        return ends
    if len(a) + len(b) > 2:
        raise RollunderError("Only a duel has an exact answer. Use --method simulate, or auto.")
    raise RollunderError(
        "This fight has steps, tactics or rerolls that no exact method knows. "
        "Use --method simulate, or auto."
    )


def summary(ends: Endings) -> Floats:
    """Side A's win share, the unfinished, and then whether any of A is out, and any dead."""
    return np.array([wins(ends.outcomes), ends.outcomes[UNFINISHED], *ends.anyone[0]])


def share_job(fight: Fight, losses: bool) -> Job:
    """A job that counts the `summary`. Its estimate is side A's win share, and any `losses`."""
    judged = [0, 2, 3] if losses else [0]
    return Job(partial(_summarised, fight), batch_for(fight), lambda c, n: wilson(c[judged], n))


def _summarised(fight: Fight, rng: Generator, trials: int) -> Floats:
    return summary(play(fight, False, rng, trials))


def paired_job(base: Fight, variants: Sequence[Fight]) -> Job:
    """A job whose estimate is each variant's gain in win share over `base`, on the same dice."""
    roll = partial(play_paired, [base, *variants])
    return Job(roll, batch_for(base) // 2, lambda sums, trials: paired(sums[0], sums[1], trials))

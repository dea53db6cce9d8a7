"""Answers a compiled fight: by the engine, or by a quicker way that knows all of its rules."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import AnyFight, Compiler, Side
from rollunder.game.combat.compile_tables import TableCompiler
from rollunder.game.combat.engine import simulate
from rollunder.game.combat.exact import duel
from rollunder.game.combat.fast import simulate as by_tables
from rollunder.game.combat.fast.model import TableFight
from rollunder.game.combat.model import UNFINISHED, Endings, Fight, wins
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.blocks import Job
from rollunder.montecarlo.intervals import paired, wilson


def compiler_for(rules: Rules, circumstances: Circumstances | None = None) -> Compiler:
    plain = rules.settings.fight is not None and rules.settings.combat is None
    return (TableCompiler if plain else Compiler)(rules, circumstances)


def is_quick(fight: AnyFight) -> bool:
    """Whether there is an exact answer, and soon."""
    return duel.is_quick(fight) if isinstance(fight, TableFight) else fight.harmless


def exact_fight(compiler: Compiler, a: Side, b: Side, insist: bool) -> AnyFight | None:
    """The fight, if it is one to answer exactly: because that is quick, or the user insists."""
    if not (insist or compiler.may_be_exact(a, b)):
        return None
    fight = compiler.fight(a, b)
    return fight if insist or is_quick(fight) else None


def exact(fight: AnyFight) -> Endings:
    if isinstance(fight, TableFight):
        return duel.exact(fight)
    if not fight.harmless:
        raise RollunderError(
            "This fight has steps, tactics or rerolls that no exact method knows. "
            "Use --method simulate, or auto."
        )
    ends = Endings.none(len(fight))
    ends.outcomes[UNFINISHED] = 1
    ends.count(fight.sizes[0], fight.fates[:, None], fight.starts["health"].sum(axis=0)[:, None])
    ends.anyone[:] = 1 - ends.losses[..., 0]
    return ends


def play(fight: AnyFight, detailed: bool, rng: Generator, trials: int) -> Endings:
    if isinstance(fight, TableFight):
        return by_tables.play(fight, detailed, rng, trials)
    return simulate.play(fight, detailed, rng, trials)


def block_for(fight: AnyFight) -> int:
    return (
        by_tables.block_for(fight) if isinstance(fight, TableFight) else simulate.batch_for(fight)
    )


def size_of(fight: AnyFight) -> int:
    """The work in one trial, as `Sampler.simulate` counts it."""
    return len(fight) * (TableCompiler if isinstance(fight, TableFight) else Compiler).WORK


def summary(ends: Endings) -> Floats:
    """Side A's win share, the unfinished, and then whether any of A is out, and any dead."""
    return np.array([wins(ends.outcomes), ends.outcomes[UNFINISHED], *ends.anyone[0]])


def share_job(fight: AnyFight, losses: bool) -> Job:
    """A job that counts the `summary`. Its estimate is side A's win share, and any `losses`."""
    judged = [0, 2, 3] if losses else [0]
    return Job(partial(_summarised, fight), block_for(fight), lambda c, n: wilson(c[judged], n))


def _summarised(fight: AnyFight, rng: Generator, trials: int) -> Floats:
    return summary(play(fight, False, rng, trials))


def paired_job(base: AnyFight, variants: Sequence[AnyFight]) -> Job:
    """A job whose estimate is each variant's gain in win share over `base`, on the same dice."""
    tables = [fight for fight in (base, *variants) if isinstance(fight, TableFight)]
    steps = [fight for fight in (base, *variants) if isinstance(fight, Fight)]
    # A change of a number never changes which engine knows the rules.
    assert not (tables and steps)
    roll = (
        partial(by_tables.play_paired, tables) if tables else partial(simulate.play_paired, steps)
    )
    size = by_tables.batch_for(tables[0]) if tables else simulate.batch_for(steps[0])
    return Job(roll, size // 2, lambda sums, trials: paired(sums[0], sums[1], trials))

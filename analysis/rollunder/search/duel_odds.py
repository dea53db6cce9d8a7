"""What a rule set makes of a roster's duels: who wins, how soon, and who dies."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats
from rollunder.game.combat import solve
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.engine.simulate import batch_for, play
from rollunder.game.combat.model import MEASURES, Endings, Fight, wins
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.blocks import Job
from rollunder.montecarlo.intervals import Estimate, wilson
from rollunder.montecarlo.sampler import Sampler

_ROUNDS = 100  # so many are followed one by one
_PIECE = 500
_DEAD = list(MEASURES).index("dead")
# The columns of a duel's summary. All but the last are chances.
_WINS, _A_DIES, _B_DIES, _OVER_BY, _FINISHED, _LENGTH = 0, 1, 2, slice(3, -2), -2, -1


@dataclass(frozen=True)
class DuelOdds:
    pairs: list[tuple[str, str]]
    duels: Estimate  # [pair]: the first one's win share
    shares: Estimate  # [fighter]: the mean against the others
    deaths: Estimate  # [fighter]: the chance to end a duel dying or dead
    over_by: Estimate  # [round], from 1
    rounds: float  # the mean of the duels that finish

    @staticmethod
    def of(
        fighters: Sequence[Character], compiler: Compiler, sampler: Sampler, both_ways: bool
    ) -> "DuelOdds":
        """`both_ways` fights each pair twice, for rules in which it matters who is side A."""
        size = len(fighters)
        a, b = np.nonzero(~np.eye(size, dtype=bool)) if both_ways else np.triu_indices(size, 1)
        pairs = [(fighters[i], fighters[j]) for i, j in zip(a.tolist(), b.tolist(), strict=True)]
        found = _fought(pairs, compiler, sampler)
        p, half = found.p, (found.high - found.low) / 2

        def by_fighter(as_a: int, as_b: int, b_has_the_rest: bool) -> Estimate:
            who, each = np.r_[a, b], 2 * len(pairs) / size
            total = np.bincount(who, np.r_[p[:, as_a], np.abs(b_has_the_rest - p[:, as_b])])
            squares = np.bincount(who, np.r_[half[:, as_a], half[:, as_b]] ** 2)
            return _mean(total.astype(float), squares.astype(float), each)

        finished = p[:, _FINISHED].sum()
        return DuelOdds(
            [(first.name, second.name) for first, second in pairs],
            found[:, _WINS],
            by_fighter(_WINS, _WINS, True),
            by_fighter(_A_DIES, _B_DIES, False),
            _mean(p[:, _OVER_BY].sum(axis=0), (half[:, _OVER_BY] ** 2).sum(axis=0), len(pairs)),
            float(p[:, _LENGTH].sum() / finished) if finished > 1e-9 else np.nan,
        )


def _mean(total: Floats, squares: Floats, count: float) -> Estimate:
    # The duels are on separate dice, so their errors add as squares.
    p, half = total / count, np.sqrt(squares) / count
    return Estimate(p, p - half, p + half)


def _fought(
    pairs: list[tuple[Character, Character]], compiler: Compiler, sampler: Sampler
) -> Estimate:
    """[pair, column of its summary]"""
    starts = range(0, len(pairs), _PIECE)
    pieces = (partial(_exact, compiler, pairs[n : n + _PIECE], sampler.method) for n in starts)
    found = list(itertools.chain.from_iterable(sampler.map(pieces, len(starts))))
    rolled = [pair for pair, exact in zip(pairs, found, strict=True) if exact is None]
    fights = (compiler.fight([a], [b]) for a, b in rolled)
    jobs = (Job(partial(_played, fight), batch_for(fight), _estimate) for fight in fights)
    tallies = iter(sampler.simulate(jobs, len(rolled)))

    def simulated() -> Estimate:
        tally = next(tallies)
        length = tally.counts[_LENGTH] / tally.trials
        return Estimate(*(np.append(end, length) for end in vars(tally.estimate).values()))

    return Estimate.stacked([simulated() if each is None else each for each in found])


def _exact(
    compiler: Compiler, pairs: list[tuple[Character, Character]], method: str
) -> list[Estimate | None]:
    if method == "simulate":
        return [None] * len(pairs)
    found = (solve.exact(compiler, [a], [b], method == "exact") for a, b in pairs)
    return [Estimate.exact(_summary(ends)) if ends else None for ends in found]


def _summary(ends: Endings) -> Floats:
    over_by, length = ends.rounds.cumsum(), ends.rounds @ np.arange(1, len(ends.rounds) + 1)
    return np.asarray(
        np.r_[wins(ends.outcomes), ends.anyone[:, _DEAD], over_by[:_ROUNDS], over_by[-1], length]
    )


def _played(fight: Fight, rng: Generator, trials: int) -> Floats:
    return _summary(play(fight, False, rng, trials))


def _estimate(counts: Floats, trials: int) -> Estimate:
    return wilson(counts[:_LENGTH], trials)

"""What a rule set makes of a roster's duels: who wins, how soon, and who dies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollunder.arrays import Floats
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.endings import MEASURES, Endings, wins
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.intervals import Estimate, wilson
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.evaluate import Evaluation, FightEvaluator, Readout

_ROUNDS = 100  # so many are followed one by one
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
        pairs = list(zip(a.tolist(), b.tolist(), strict=True))
        line_ups = [([fighters[i]], [fighters[j]]) for i, j in pairs]
        duels = FightEvaluator(compiler, sampler).evaluate(line_ups, Readout(_summary, _chances))
        found = Estimate.stacked([*map(_estimated, duels)])  # [pair, column of its summary]
        p, half = found.p, (found.high - found.low) / 2

        def by_fighter(as_a: Floats, as_b: Floats, half_a: Floats, half_b: Floats) -> Estimate:
            """Each fighter's mean, from each duel's chance and half-width for side A and B."""
            who, duels_each = np.r_[a, b], 2 * len(pairs) / size
            total = np.bincount(who, np.r_[as_a, as_b])
            squares = np.bincount(who, np.r_[half_a, half_b] ** 2)
            return _mean(total.astype(float), squares.astype(float), duels_each)

        finished = p[:, _FINISHED].sum()
        return DuelOdds(
            [(fighters[i].name, fighters[j].name) for i, j in pairs],
            found[:, _WINS],
            by_fighter(p[:, _WINS], 1 - p[:, _WINS], half[:, _WINS], half[:, _WINS]),
            by_fighter(p[:, _A_DIES], p[:, _B_DIES], half[:, _A_DIES], half[:, _B_DIES]),
            _mean(p[:, _OVER_BY].sum(axis=0), (half[:, _OVER_BY] ** 2).sum(axis=0), len(pairs)),
            float(p[:, _LENGTH].sum() / finished) if finished > 1e-9 else np.nan,
        )


def _mean(total: Floats, squares: Floats, count: float) -> Estimate:
    """The mean of independent duels, whose half-widths add as `squares`."""
    p, half = total / count, np.sqrt(squares) / count
    return Estimate(p, p - half, p + half)


def _estimated(duel: Evaluation[Floats]) -> Estimate:
    """Each column of a duel's summary."""
    if not duel.trials:
        return Estimate.exact(duel.counts)
    chances, length = _chances(*duel), duel.counts[_LENGTH] / duel.trials
    return Estimate(*(np.append(end, length) for end in (chances.p, chances.low, chances.high)))


def _summary(ends: Endings) -> Floats:
    over_by, length = ends.rounds.cumsum(), ends.rounds @ np.arange(1, len(ends.rounds) + 1)
    return np.asarray(
        np.r_[wins(ends.outcomes), ends.anyone[:, _DEAD], over_by[:_ROUNDS], over_by[-1], length]
    )


def _chances(counts: Floats, trials: int) -> Estimate:
    return wilson(counts[:_LENGTH], trials)

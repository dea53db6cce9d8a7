"""Side A's win share in many fights, and the choice of the best among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from rollunder.arrays import Array, Flags, Floats, Ints
from rollunder.game.combat.compile.compiler import Compiler, LineUp
from rollunder.game.combat.endings import UNFINISHED, Endings
from rollunder.montecarlo.intervals import Estimate, wilson
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.evaluate import Evaluation, FightEvaluator, Readout, Scouting
from rollunder.search.measures import WIN_SHARE, Measure

_Index: TypeAlias = int | list[int] | Ints | Flags

# A stalemate is not balance, so searches reject a candidate that leaves more unfinished.
MOST_UNFINISHED = 0.01
# The trials with which a search first looks at a candidate.
FIRST_LOOK = 4_000
# Enough to rank candidates to about a third of a point, which is finer than anyone designs to.
LAST_LOOK = 64_000


@dataclass(frozen=True)
class Shares:
    """Side A's win shares, with their intervals. Every array has an entry for each fight."""

    p: Floats
    low: Floats
    high: Floats
    unfinished: Floats
    trials: Floats  # 0 where exact

    def __getitem__(self, rows: _Index | tuple[_Index, _Index]) -> "Shares":
        return Shares(*(column[rows] for column in vars(self).values()))

    def __setitem__(self, rows: _Index | tuple[_Index, _Index], other: "Shares") -> None:
        for name, column in vars(self).items():
            column[rows] = getattr(other, name)

    def mirrored(self) -> "Shares":
        """As side B sees them."""
        return Shares(1 - self.p, 1 - self.high, 1 - self.low, self.unfinished, self.trials)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.p, self.low, self.high)

    @property
    def stalled(self) -> Flags:
        return self.unfinished > MOST_UNFINISHED

    def columns(self, measure: Measure = WIN_SHARE) -> dict[str, Array]:
        effort = {"trials": self.trials.astype(np.int64)} if self.trials.any() else {}
        ends = self.estimate.columns() if measure.is_chance else vars(self.estimate)
        return {"unfinished": self.unfinished, **ends, **effort}


def _summary(measure: Measure, ends: Endings) -> Floats:
    """The measure's two sums, the unfinished, and the fights in which any of A is out, or dead."""
    return np.array([*measure.sums(ends), ends.outcomes[UNFINISHED], *ends.anyone[0]])


_SUM, _SQUARES, _UNFINISHED, _LOSSES = 0, 1, 2, [3, 4]  # the columns of a summary


def _measured(measure: Measure, with_losses: bool, counts: Floats, trials: int) -> Estimate:
    """What must reach the user's precision."""
    if with_losses:
        return wilson(counts[[_SUM, *_LOSSES]], trials)
    return measure.scaled(measure.estimate(counts[[_SUM]], counts[[_SQUARES]], trials))


class WinRates:
    """Evaluates fights for their win shares, or for another `measure` in their place.

    Each method takes the two sides of each fight.
    """

    def __init__(self, compiler: Compiler, sampler: Sampler, measure: Measure = WIN_SHARE) -> None:
        self.compiler, self.sampler, self.measure = compiler, sampler, measure
        self._evaluator = FightEvaluator(compiler, sampler)
        self._alone, self._with_losses = (
            Readout(partial(_summary, measure), partial(_measured, measure, n), measure.is_detailed)
            for n in (False, True)
        )

    def _estimated(self, found: Sequence[Evaluation[Floats]]) -> tuple[Shares, Estimate]:
        """The shares, and the losses as [fight, kind of loss]."""
        trials = np.array([each.trials for each in found], float)
        counts = np.array([each.counts for each in found], float).reshape(-1, 5)
        p = counts / np.maximum(trials, 1)[:, None]
        low, high = p.copy(), p.copy()
        for n in np.flatnonzero(trials).tolist():
            own = self.measure.estimate(counts[n, _SUM], counts[n, _SQUARES], found[n].trials)
            lost = wilson(counts[n, _LOSSES], found[n].trials)
            low[n, _SUM], high[n, _SUM] = own.low, own.high
            low[n, _LOSSES], high[n, _LOSSES] = lost.low, lost.high
        shares = Shares(p[:, _SUM], low[:, _SUM], high[:, _SUM], p[:, _UNFINISHED], trials)
        return shares, Estimate(p[:, _LOSSES], low[:, _LOSSES], high[:, _LOSSES])

    def shares(
        self,
        line_ups: Sequence[LineUp],
        stream: int = 0,
        advance: Callable[[float], object] = lambda _: None,
    ) -> Shares:
        """Numbers to report, on dice that no search has seen. See `FightEvaluator.evaluate`."""
        found = self._evaluator.evaluate(line_ups, self._alone, stream=stream, advance=advance)
        return self._estimated(found)[0]

    def with_losses(self, line_ups: Sequence[LineUp]) -> tuple[Shares, Estimate]:
        """The same, and the chance that any of side A is out, or dead, as [fight, kind of loss]."""
        return self._estimated(self._evaluator.evaluate(line_ups, self._with_losses))

    def rough(
        self, line_ups: Sequence[LineUp], trials: int = FIRST_LOOK, stream: int = 1
    ) -> Shares:
        """Numbers to search by: exact for duels, and otherwise a few trials on the same dice."""
        found = self._evaluator.evaluate(line_ups, self._alone, scouting=Scouting(trials, stream))
        return self._estimated(found)[0]

    def best_of(
        self, line_ups: Sequence[LineUp], merit: Callable[[Floats], Floats]
    ) -> tuple[int, Shares]:
        """Find the best fight by racing, a form of successive halving.

        Each round drops the candidates that are clearly worse, and gives the rest four times the
        trials. `merit` scores win shares, and must not change faster than they do.
        Returns the place of the first with the greatest merit, and the latest shares of them all.
        """
        last = min(LAST_LOOK, self.sampler.effort.trials)
        trials = min(FIRST_LOOK, last)
        shares = self.rough(line_ups, trials)

        # The same fight on the same dice gives the same result, so only the first of each races.
        exact, simulated = np.flatnonzero(shares.trials == 0), np.flatnonzero(shares.trials)
        firsts = (
            self.compiler.alike([line_ups[n] for n in simulated.tolist()]) if simulated.size else []
        )
        shares[simulated] = shares[simulated[firsts]]
        rivals = np.union1d(exact, simulated[firsts])

        while True:
            # A stalemate can win only if there is nothing else.
            if not shares.stalled[rivals].all():
                rivals = rivals[~shares.stalled[rivals]]

            # A rival stays if, give or take its margin of error, it might be the best.
            merits = merit(shares.p[rivals]).round(12)
            margins = 0.75 * (shares.high - shares.low)[rivals]
            close = merits + margins >= (merits - margins).max()
            if close.sum() == 1 or not margins[close].any() or trials >= last:
                return int(rivals[merits.argmax()]), shares

            # More than a few that are too close to call are as good as each other.
            most = max(4, 2 * LAST_LOOK // trials)
            rivals = np.sort(rivals[close][np.argsort(-merits[close], kind="stable")[:most]])
            trials = min(4 * trials, last)
            shares[rivals] = self.rough([line_ups[n] for n in rivals], trials, stream=trials)

"""Balances one tier or, where its band is out of reach, splits it into tiers that can be.

1. Give each character a strength, in log odds, and measure how far its levers can move that.
2. If all can come near one strength, balance them, and confirm it on fresh dice.
3. If not, or if that fails, cut the order of strength into the fewest runs whose members can meet,
   and start again with each run.

The runs get shorter, so this ends. A change is kept only once its whole run is level.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rollunder.arrays import Floats
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.progress import Advance
from rollunder.search.balancer import Balancer, Band, Variable, log_odds
from rollunder.search.league import League
from rollunder.search.win_rates import WinRates

# Reach is only estimated. So a search is skipped only if it would fail with this many times the
# reach, and a new tier is drawn up so that it needs only this much of it.
_HOPEFUL, _CAUTIOUS = 1.3, 0.9


@dataclass(frozen=True)
class Tier:
    """Some peers as they were, and as they are after any changes."""

    before: Sequence[Character]
    after: Sequence[Character]
    league: League  # of `after`


class Tiering:
    """The search for one of the roster's tiers, whose duels are `league`.

    `tiers` has every peer at all times, strongest tier first, so the search can be cut short.
    """

    def __init__(
        self,
        peers: Sequence[Character],
        league: League,
        variables: Sequence[Variable],
        band: Band,
        win_rates: WinRates,
    ) -> None:
        self.peers, self.league, self.variables = peers, league, variables
        self.band, self.win_rates = band, win_rates
        self.tiers = [Tier(peers, peers, league)]

    def search(self, advance: Advance, total: float) -> None:
        """Fill in `tiers`. `advance` is given the work done, which adds up to `total`."""
        self._settle(self.tiers[0], advance, total)

    def _settle(self, tier: Tier, advance: Advance, total: float) -> None:
        """Replace one of `tiers` with itself made level, or else with several that are."""
        if len(tier.before) < 2:
            advance(total)
            return
        balancer = Balancer(tier.before, self._variables_of(tier), self.band, self.win_rates)
        if not balancer.needs_change or _can_meet(*self._ranges(balancer, _HOPEFUL)):
            total /= 2
            if self._levelled(tier, balancer, advance, total):
                advance(total)
                return
        runs = _runs(strengths(balancer.league), *self._ranges(balancer, _CAUTIOUS))
        parts = [self._unchanged([tier.before[who] for who in run]) for run in runs]
        self._replace(tier, parts)
        for part in parts:
            self._settle(part, advance, total * len(part.before) / len(tier.before))

    def _levelled(self, tier: Tier, balancer: Balancer, advance: Advance, total: float) -> bool:
        """Whether the balancer brings everyone in. If so, its changes are kept."""
        try:
            balancer.search(advance, total)
            if balancer.league.outside(self.band):
                return False
            after = balancer.roster(balancer.best)
            changed = balancer.best != balancer.start
            fresh = League.of(after, self.win_rates) if changed else tier.league
        except KeyboardInterrupt:
            # The search's own duels stand in for fresh ones.
            if not balancer.league.outside(self.band):
                after = balancer.roster(balancer.best)
                self._replace(tier, [Tier(tier.before, after, balancer.league)])
            raise
        if fresh.outside(self.band):
            return False
        self._replace(tier, [Tier(tier.before, after, fresh)])
        return True

    def _replace(self, old: Tier, new: list[Tier]) -> None:
        self.tiers = [each for tier in self.tiers for each in (new if tier is old else [tier])]

    def _unchanged(self, peers: list[Character]) -> Tier:
        return Tier(peers, peers, self.league.only([each.name for each in peers]))

    def _variables_of(self, tier: Tier) -> list[Variable]:
        """They keep the limits of the tier as it was given, so a split frees nobody's values."""
        places = {character: n for n, character in enumerate(tier.before)}
        return [
            replace(variable, who=places[self.peers[variable.who]])
            for variable in self.variables
            if self.peers[variable.who] in places
        ]

    def _ranges(self, balancer: Balancer, scale: float) -> tuple[Floats, Floats]:
        """For each character, the weakest and strongest tier in whose band it could be."""
        bottom, top = log_odds(np.array(self.band), np.zeros(2))
        down, up = balancer.reach()
        now = strengths(balancer.league)
        return now + scale * (down - top), now + scale * (up - bottom)


def strengths(league: League) -> Floats:
    """A number for each character, whose differences best fit the log odds of their duels.

    This is the Bradley-Terry model, by weighted least squares. Close duels count the most.
    """
    p = league.shares.p
    weights = p * (1 - p) + 1e-6
    laplacian = np.diag(weights.sum(axis=1)) - weights
    leads = (weights * log_odds(p, league.shares.trials)).sum(axis=1)
    # Only differences are fixed. Adding 1 throughout picks the answer whose mean is 0.
    return np.asarray(np.linalg.solve(laplacian + 1, leads).round(6))


def _can_meet(lows: Floats, highs: Floats) -> bool:
    return bool(lows.max() <= highs.min())


def _runs(strength: Floats, lows: Floats, highs: Floats) -> list[list[int]]:
    """Cut the characters, strongest first, into two or more runs whose ranges each overlap.

    Dynamic programming finds the fewest runs and, among such cuts, the least sum of squares about
    each run's mean (Jenks's natural breaks), which calls for the smallest changes.
    """
    order = np.argsort(-strength, kind="stable")
    size = len(order)
    # For the first n characters: the number of runs, their sum of squares, and where each ends.
    best: list[tuple[int, float, tuple[int, ...]]] = [(0, 0.0, ())]
    for end in range(1, size + 1):
        cuts = []
        for start in range(end - 1, -1, -1):
            run = order[start:end]
            if len(run) > 1 and (len(run) == size or not _can_meet(lows[run], highs[run])):
                break
            count, squares, ends = best[start]
            squares += len(run) * float(strength[run].var())
            cuts.append((count + 1, round(squares, 6), (*ends, end)))
        best.append(min(cuts))
    return [sorted(run.tolist()) for run in np.split(order, best[-1][2][:-1])]

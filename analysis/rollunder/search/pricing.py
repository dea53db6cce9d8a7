"""Finds prices by a sequential design: fight some line-ups, fit, and choose the next by the fit.

Each line-up is two mixed groups that are near even by the prices so far, since a foregone fight
says little about them.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from rollunder.arrays import Floats
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.roster.characters import Character, side_label
from rollunder.montecarlo.blocks import generator
from rollunder.montecarlo.progress import Advance
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.price_fit import FightData, PriceFit
from rollunder.search.win_rates import Shares, WinRates

Teams: TypeAlias = tuple[list[int], list[int]]  # each side's entrants, by number

ROUNDS = 6
LARGEST_SIDE = 24
# The ratios of points that the fresh fights count as equal, and as a quarter more.
GAPS = {"equal": (1 / 1.03, 1.03), "a quarter more": (1.25, 1.3)}
_TRIES = 60  # to draw a line-up that has the gap wanted


class Pricing:
    """The first `regulars` of the entrants make up the sides. Each of the rest only joins them."""

    def __init__(
        self, compiler: Compiler, sampler: Sampler, entrants: Sequence[Character], regulars: int
    ) -> None:
        self.compiler, self.sampler = compiler, sampler
        self.entrants, self.regulars = entrants, regulars
        self.rng = generator(sampler.effort.seed)
        self._streams = 0
        nothing = FightData(np.zeros((0, 2, len(entrants))), np.zeros(0), np.zeros(0))
        # One attribute, so that Ctrl-C cannot come between a fit and its data.
        self._state = PriceFit.level(len(entrants), not compiler.symmetric), nothing

    @property
    def fit(self) -> PriceFit:
        return self._state[0]

    @property
    def data(self) -> FightData:
        return self._state[1]

    @property
    def points(self) -> Floats:
        return self.fit.points

    def draws(self) -> Floats:
        """The fitted points, and then draws from the fit's covariance, as [draw, entrant]."""
        fit, data = self._state
        return np.vstack([fit.points, fit.draws(data, generator(self.sampler.effort.seed))])

    def improve(self, count: int, advance: Advance) -> None:
        """Fight `count` more line-ups, and fit again."""
        fit, old = self._state

        # Entrants take turns to lead a line-up. Regulars also fill the sides, so the others need
        # more turns to be seen as often.
        turns = np.r_[: self.regulars, np.tile(np.r_[self.regulars : len(self.entrants)], 3)]
        leads = turns[np.arange(len(old.won), len(old.won) + count) % len(turns)].astype(int)
        line_ups = [self._line_up(lead, math.exp(self.rng.uniform(-0.25, 0.25))) for lead in leads]
        shares = self._fought(line_ups, advance)

        # A win share counts an unfinished fight as half a win, and the fit does not count it.
        finished = 1 - shares.unfinished
        won = ((shares.p - shares.unfinished / 2) / np.maximum(finished, 1e-12)).clip(0, 1)
        counts = [[np.bincount(s, minlength=len(self.entrants)) for s in each] for each in line_ups]
        data = FightData(
            np.concatenate([old.counts, counts]), np.r_[old.won, won], np.r_[old.finished, finished]
        )
        if not data.finished.any():
            raise RollunderError(
                "None of these fights ever finishes, so there is nothing to price. "
                "`attack` shows whether one character can hurt another."
            )
        self._state = fit.refitted(data), data

    def fresh(self, count: int, advance: Advance) -> pd.DataFrame:
        """Up to `count` new line-ups at each of the GAPS, with how they really go.

        They test the prices out of sample, and are drawn by rejection sampling. The columns are
        a, b, gap, ratio (of A's points to B's), unfinished, p, low and high.
        """
        found: dict[tuple[tuple[int, ...], ...], tuple[Teams, str, float]] = {}
        for gap, (least, most) in GAPS.items():
            for n in range(count):
                way = (-1) ** n  # the sides take turns to have more
                for _ in range(_TRIES):
                    lead = int(self.rng.integers(self.regulars))
                    a, b = self._line_up(lead, math.sqrt(least * most) ** way)
                    ratio = self.fit.edge * self.points[a].sum() / self.points[b].sum()
                    key = tuple(sorted(a)), tuple(sorted(b))
                    # A side is even with its own copy at any prices, which would flatter these.
                    if least <= ratio**way <= most and key[0] != key[1] and key not in found:
                        found[key] = (a, b), gap, ratio
                        break
                else:
                    advance(1)
        shares = self._fought([teams for teams, _, _ in found.values()], advance)
        rows = [(*map(self._label, teams), gap, ratio) for teams, gap, ratio in found.values()]
        table = pd.DataFrame(rows, columns=["a", "b", "gap", "ratio"])
        return table.assign(unfinished=shares.unfinished, **shares.estimate.columns())

    def _label(self, side: list[int]) -> str:
        return side_label(self.entrants[n] for n in side)

    def _line_up(self, lead: int, ratio: float) -> Teams:
        """One side has enough of `lead` to matter, and A has about `ratio` times B's points."""
        rng, points = self.rng, self.points
        usual = float(np.median(points[: self.regulars]))
        budget = max(usual * rng.uniform(1.5, 5.5), points[lead] * rng.uniform(0.8, 2.5))
        # No dearer than the other side can match.
        budget = min(budget, points[: self.regulars].max() * LARGEST_SIDE / 2)
        copies = int(np.clip(budget * rng.uniform(0.1, 0.8) / points[lead], 1, 8))
        own = self._filled([lead] * copies, budget)
        way = rng.choice([1, -1])  # 1 puts the lead on side A
        other = self._filled([], points[own].sum() * (self.fit.edge / ratio) ** way)
        return (own, other) if way == 1 else (other, own)

    def _filled(self, side: list[int], budget: float) -> list[int]:
        """`side` with random regulars added until it costs about `budget`, in a random order."""
        points = self.points
        regulars = points[: self.regulars]
        while len(side) < LARGEST_SIDE:
            left = budget - points[side].sum()
            fits = regulars <= left + np.minimum(regulars / 2, 0.08 * budget)
            if side and (not fits.any() or left < 0.04 * budget):
                break
            # Where there are any, only those who can make up the budget in the places left.
            enough = fits & (regulars * (LARGEST_SIDE - len(side)) >= left)
            if enough.any():
                side.append(int(self.rng.choice(np.flatnonzero(enough))))
            else:
                side.append(int(np.abs(np.log(regulars / left)).argmin()))
        return [int(n) for n in self.rng.permutation(side)]

    def _fought(self, line_ups: Sequence[Teams], advance: Advance) -> Shares:
        """Side A's win shares, on dice not used before."""
        pairings = [
            ([self.entrants[n] for n in a], [self.entrants[n] for n in b]) for a, b in line_ups
        ]
        self._streams += 1
        return WinRates(self.compiler, self.sampler).shares(pairings, self._streams, advance)

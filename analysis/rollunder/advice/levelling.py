"""The search behind `balance`.

Changing one statistic at a time gets stuck, since every change moves everyone else's share too.
So each pass measures what every nearby change does to a character's duels, as log odds. Those
roughly add up, which gives a model cheap enough to anneal all the changes together. The real
duels then judge the model's answer, and the next pass looks closer.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollunder import limits
from rollunder.advice.judge import Judge
from rollunder.advice.tournaments import League
from rollunder.arrays import Floats, Ints
from rollunder.roster.characters import Character
from rollunder.sampling.blocks import generator
from rollunder.sampling.progress import progress

# How far each pass looks, as a share of an ordinary statistic.
_REACHES = (0.8, 0.4, 0.24, 0.12, 0.12, 0.08, 0.08, 0.06, 0.06, 0.04)
_ROUNDS = 3
# In a large roster, a change is measured against this many foes near the character's strength.
_FOES = 7
_SWEEPS = 150
# In points of change: the price of a whole win share outside the band, and of a stalemate.
_OUTSIDE, _STALEMATE = 1500, 500


@dataclass(frozen=True)
class _Option:
    """The values that one slot might take, and what each would do."""

    values: Ints
    prices: Floats
    shifts: Floats  # to the log odds against each character


def _log_odds(p: Floats) -> Floats:
    p = p.clip(1e-9, 1 - 1e-9)
    return np.log(p / (1 - p))


def _shares(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + np.tanh(log_odds / 2) / 2)


class Leveller:
    def __init__(
        self,
        characters: Sequence[Character],
        slots: list[tuple[int, str]],
        band: tuple[float, float],
        judge: Judge,
    ) -> None:
        self.characters, self.slots, self.judge, self.band = characters, slots, judge, band
        self.start = np.array([characters[who].numbers[key] for who, key in slots], int)
        self._made: dict[tuple[int, ...], Character] = {}
        self._own = [
            [n for n, (who, _) in enumerate(slots) if who == each]
            for each in range(len(characters))
        ]
        # Aim a little inside the band, so that a simulated tournament agrees too.
        inset = min(0.002, (band[1] - band[0]) / 10)
        self.aim = band[0] + inset, band[1] - inset

    def character(self, who: int, values: Ints) -> Character:
        key = (who, *values[self._own[who]].tolist())
        if key not in self._made:
            self._made[key] = self.characters[who].changed(
                {self.slots[n][1]: int(values[n]) for n in self._own[who]}
            )
        return self._made[key]

    def roster(self, values: Ints) -> list[Character]:
        return [self.character(who, values) for who in range(len(self.characters))]

    def league(self, values: Ints) -> League:
        return League.of(self.roster(values), self.judge, rough=True)

    def outside(self, means: Floats, band: tuple[float, float]) -> Floats:
        return np.asarray(np.abs(means - means.clip(*band)).sum(axis=-1))

    def fault(self, league: League, band: tuple[float, float]) -> float:
        return round(float(self.outside(league.means, band) + league.shares.stalled.sum()), 12)

    def search(self) -> list[Character]:
        values, league = self.start, self.league(self.start)
        if not self.slots or not self.fault(league, self.band):
            return self.roster(values)
        best, least = values, (self.fault(league, self.aim), 0)
        ordinary = max(
            self.judge.arena.rules.settings.characters.ordinary, float(np.median(self.start))
        )
        # The annealing is no simulation, so its seed is fixed and an exact answer always repeats.
        rng = generator(0)
        with progress("Balancing", len(_REACHES)) as advance:
            for _ in range(_ROUNDS):
                earlier = least
                for reach in _REACHES:
                    options = self._options(values, league, max(2, round(reach * ordinary)))
                    values = self._annealed(options, values, league, rng)
                    if not all(self.judge.arena.fighter(c).health > 0 for c in self.roster(values)):
                        values = best
                    league = self.league(values)
                    score = self.fault(league, self.aim), int(np.abs(values - self.start).sum())
                    if score < least:
                        best, least = values, score
                    advance(1)
                if not least[0] or least[0] > 0.9 * earlier[0]:
                    break
        return self.roster(self._trimmed(best, least[0]))

    def _options(self, values: Ints, league: League, reach: int) -> list[_Option]:
        offsets = np.unique(np.linspace(-reach, reach, 17).round()).astype(int)
        roster, size, trials = self.roster(values), len(self.characters), []
        for n, (who, _) in enumerate(self.slots):
            foes = [
                foe for foe in np.argsort(np.abs(league.means - league.means[who])) if foe != who
            ][:_FOES]
            # Never down to 0, which these games treat as ruin, and always with a way back.
            nearby = np.unique(
                np.r_[
                    (values[n] + offsets).clip(min(1, self.start[n]), limits.VALUE),
                    self.start[n],
                    values[n],
                ]
            )
            changed = {
                int(v): self.character(who, np.where(np.arange(len(values)) == n, v, values))
                for v in nearby
            }
            trials.append(
                (foes, {v: c for v, c in changed.items() if self.judge.arena.fighter(c).health > 0})
            )
        found = self.judge.rough(
            [
                ([c], [roster[foe]])
                for foes, changed in trials
                for c in changed.values()
                for foe in foes
            ]
        )
        options, done = [], 0
        for n, (foes, changed) in enumerate(trials):
            own = found[done + np.arange(len(changed) * len(foes)).reshape(-1, len(foes))]
            done += own.p.size
            nearby = np.array(list(changed))
            measured = _log_odds(own.p) - _log_odds(own.p[nearby == values[n]])
            shifts = np.repeat(measured.mean(axis=1, keepdims=True), size, axis=1)
            shifts[:, foes], shifts[:, self.slots[n][0]] = measured, 0
            options.append(
                _Option(
                    nearby,
                    np.abs(nearby - self.start[n]) + _STALEMATE * own.stalled.sum(axis=1),
                    shifts,
                )
            )
        return options

    def _annealed(
        self, options: list[_Option], values: Ints, league: League, rng: np.random.Generator
    ) -> Ints:
        log_odds, means, foes = _log_odds(league.shares.p), league.means, len(self.characters) - 1
        picks = [
            int(np.searchsorted(option.values, value))
            for option, value in zip(options, values, strict=True)
        ]
        # Ask the model for a little more than is needed, since it is only roughly right.
        aim = (
            self.aim[0] + (self.aim[0] - self.band[0]) / 2,
            self.aim[1] - (self.band[1] - self.aim[1]) / 2,
        )
        for cooled in np.linspace(0, 1, _SWEEPS):
            heat, price = 2.0 * 0.04**cooled, _OUTSIDE * 0.08 ** (1 - cooled)
            for n in rng.permutation(len(options)):
                option, who = options[n], self.slots[n][0]
                rows = log_odds[who] + option.shifts - option.shifts[picks[n]]
                gains = (_shares(rows) - _shares(log_odds[who])) / foes
                after = means - gains
                after[:, who] += gains.sum(axis=1)
                costs = option.prices + price * self.outside(after, aim)
                picks[n] = pick = int(np.argmin(costs - heat * rng.gumbel(size=len(costs))))
                log_odds[who], log_odds[:, who], means = rows[pick], -rows[pick], after[pick]
        return np.array([option.values[pick] for option, pick in zip(options, picks, strict=True)])

    def _trimmed(self, values: Ints, fault: float) -> Ints:
        """Take back each point that the real duels show is not needed."""
        league, trimming = self.league(values), True
        while trimming:
            trimming = False
            for n in np.flatnonzero(values != self.start):
                who, change = self.slots[n][0], values[n] - self.start[n]
                for back in dict.fromkeys([change, change // 2, np.sign(change)]):
                    trial = np.where(np.arange(len(values)) == n, values - back, values)
                    if back and self.judge.arena.fighter(self.character(who, trial)).health > 0:
                        again = league.refought(who, self.roster(trial), self.judge)
                        if self.fault(again, self.aim) <= fault:
                            values, league, trimming = trial, again, True
                            break
        return values

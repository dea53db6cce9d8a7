"""The search behind `balance`, for one tier.

It looks for the smallest change that brings every mean win share inside a band. Duels are too
slow to try every combination, so each round works on a surrogate model:

1. Measure how far each lever alone shifts its character's duels, in log odds.
2. Take those shifts to add up, and choose all the values together, by coordinate descent.
   The band is a constraint, which is met by the penalty method.
3. Fight the real duels, and repeat step 2 from their results, to correct the model's error.

Later rounds measure nearer to the values chosen. Last, changes that are not needed are taken back.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from rollunder.arrays import Flags, Floats
from rollunder.game.combat.compile.compiler import LineUp
from rollunder.game.roster.characters import Character
from rollunder.search.league import League
from rollunder.search.levers.base import Lever, Value
from rollunder.search.win_rates import FIRST_LOOK, WinRates

# How far a value may move by default, as a share of itself.
MOST_CHANGE = 0.2
# A larger tier has so many duels that it is measured more coarsely.
_SMALL_TIER = 12
# How often the model is solved and checked against real duels, in each round.
_PASSES = 3

# Moving a number by MOST_CHANGE has a penalty of 1. Penalties rise as the square, so that several
# small moves are preferred to one large one. The rest are on the same scale.
_ANY_MOVE_PENALTY = 0.05
_SWAP_PENALTY = 1.5
_STALEMATE_PENALTY = 50
# For making one character both stronger and weaker, which no designer would understand.
_CONTRARY_PENALTY = 1000
# Penalty weights for win shares outside the band, one for each sweep of coordinate descent.
# Starting low spreads the change over many levers.
_VIOLATION_WEIGHTS = (*np.geomspace(0.1, 30, 22), 60, 120, 500, 2000)

Solution: TypeAlias = tuple[Value, ...]  # a value for each variable
Band: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Variable:
    """One lever of one character, whose value the search chooses."""

    who: int  # the character's place in its tier
    lever: Lever
    start: Value
    allowed: Sequence[Value]  # in order, if they are numbers

    def penalty(self, value: Value) -> float:
        """How unwelcome it is to move from the start to this value."""
        if value == self.start:
            return 0
        if isinstance(value, str) or isinstance(self.start, str):
            return _SWAP_PENALTY
        share = (value - self.start) / max(abs(self.start), 5)
        return (share / MOST_CHANGE) ** 2 + _ANY_MOVE_PENALTY

    def near(self, now: Value, reach: float, count: int) -> list[Value]:
        """The values to measure: `now`, the start, and up to `count` on each side of `now`.

        A `reach` of 1 goes to the ends of those allowed. Items have no order, so all are given.
        """
        if isinstance(now, str):
            return list(dict.fromkeys([now, self.start, *self.allowed]))
        numbers, chosen = np.array(self.allowed, int), [now, self.start]
        for side in (numbers[numbers < now][::-1], numbers[numbers > now]):
            if side.size:
                places = np.ceil(np.linspace(0, reach * len(side), count + 1)[1:]).astype(int)
                chosen += side[places - 1].tolist()
        return list(dict.fromkeys(chosen))

    def ways_back(self, now: Value) -> list[Value]:
        """Values from `now` towards the start: all the way back, half of it, and one step."""
        if now == self.start:
            return []
        if isinstance(now, str) or isinstance(self.start, str):
            return [self.start]
        low, high = sorted((now, self.start))
        between = [value for value in self.allowed if low < int(value) < high]
        if not between:
            return [self.start]
        if now < self.start:
            between.reverse()
        return list(dict.fromkeys([self.start, between[len(between) // 2], between[-1]]))


@dataclass(frozen=True)
class _Effects:
    """One variable's part of the model: the values that were measured, and what each does."""

    values: list[Value]
    penalties: Floats  # [value]
    shifts: Floats  # [value]: the change in the log odds of its character's duels, from the start


def log_odds(p: Floats, trials: Floats) -> Floats:
    """Half a trial stands in for none, so that a share of 0 or 1 has finite odds."""
    least = np.where(trials > 0, 0.5 / np.maximum(trials, 1), 1e-9)
    p = p.clip(least, 1 - least)
    return np.log(p / (1 - p))


def _logistic(odds: Floats) -> Floats:
    return np.asarray(0.5 + np.tanh(odds / 2) / 2)


def _outside(means: Floats, band: Band) -> Floats:
    """How far each mean win share is outside the band, or 0."""
    return np.asarray(np.abs(means - means.clip(*band)))


def _narrowed(band: Band, margin: float) -> Band:
    margin = min(margin, (band[1] - band[0]) / 4)
    return band[0] + margin, band[1] - margin


class Balancer:
    """Balances `characters`, who are one tier, by choosing a value for each of `variables`.

    `best` and its `league` are always the best so far, so that a search can be cut short.
    """

    def __init__(
        self,
        characters: Sequence[Character],
        variables: Sequence[Variable],
        band: Band,
        win_rates: WinRates,
    ) -> None:
        self.characters, self.variables, self.win_rates = characters, variables, win_rates
        self.best = self.start = tuple(variable.start for variable in variables)
        self.league = League.of(characters, win_rates, rough=True)
        self.exact = not self.league.shares.trials.any()
        self.small = len(characters) <= _SMALL_TIER
        # Aim a little inside the band, and further with simulated duels, so that fresh dice agree.
        self.band, self.aim = band, _narrowed(band, 0.002 if self.exact else 0.01)
        self.needs_change = bool(
            _outside(self.league.means, band).any() or self.league.shares.stalled.any()
        )
        self._first_league = self.league
        self._variables_of = [
            [n for n, variable in enumerate(variables) if variable.who == who]
            for who in range(len(characters))
        ]
        # Fights are remembered by character, so the same values must give the same object.
        self._changed: dict[tuple[Value, ...], Character] = {}

    def character(self, who: int, solution: Solution) -> Character:
        """One of the characters, with its values from `solution`."""
        own = self._variables_of[who]
        key = who, *(solution[n] for n in own)
        if key not in self._changed:
            character = self.characters[who]
            for n in own:
                variable = self.variables[n]
                character = variable.lever.moved(character, variable.start, solution[n])
            self._changed[key] = character
        return self._changed[key]

    def roster(self, solution: Solution) -> list[Character]:
        return [self.character(who, solution) for who in range(len(self.characters))]

    def _can_fight(self, character: Character) -> bool:
        return self.win_rates.compiler.health(character) > 0

    def _violation(self, league: League) -> float:
        """How far from balance a league is: by distance, by head count and by stalemates."""
        distance = _outside(league.means, self.aim).sum()
        astray = np.count_nonzero(_outside(league.means, self.band))
        return round(float(distance + 0.02 * astray + league.shares.stalled.sum()), 12)

    def _ranking(self, solution: Solution, league: League) -> tuple[float, float]:
        """Less is better. Balance comes first, and then the size of the change."""
        chosen = zip(self.variables, solution, strict=True)
        return self._violation(league), sum(variable.penalty(value) for variable, value in chosen)

    @cached_property
    def _first_model(self) -> dict[int, _Effects]:
        """The effects of each variable's whole range, from the start."""
        return self._measured(self.start, self._first_league, 1, None)

    def reach(self) -> tuple[Floats, Floats]:
        """How far each character's log odds can fall (below 0) and rise, by all its levers."""
        down, up = np.zeros((2, len(self.characters)))
        for n, effects in self._first_model.items():
            down[self.variables[n].who] += effects.shifts.min()
            up[self.variables[n].who] += effects.shifts.max()
        return down.round(6), up.round(6)

    def search(self, advance: Callable[[float], object], total: float) -> None:
        """Improve `best`. `advance` is given the work done, which adds up to `total`."""
        # One round for each. They say how far from the current values to measure.
        reaches = (1, 0.5, 1, 0.25, 0.1) if self.small and self.exact else (1, 0.3)
        part = total / (2 * len(reaches) + 1)
        solution, league, model = self.start, self.league, dict[int, _Effects]()
        for reach in reaches:
            if not (self.variables and self.needs_change and self._violation(self.league)):
                advance(2 * part)
                continue
            # In a large tier, only those who are still outside are measured again.
            only = _outside(league.means, self.aim) > 0 if model and not self.small else None
            model |= self._measured(solution, league, reach, only) if model else self._first_model
            advance(part)
            for solution, league in self._passes(model, solution, league):  # noqa: B020
                if self._ranking(solution, league) < self._ranking(self.best, self.league):
                    self.best, self.league = solution, league
            advance(part)
        self._trim()
        advance(part)

    def _measured(
        self, solution: Solution, league: League, reach: float, only: Flags | None
    ) -> dict[int, _Effects]:
        """Step 1: each variable's effects, by its number. `only` flags whose to measure."""
        roster = self.roster(solution)
        foe_count = min(5 if self.small and self.exact else 2, len(roster) - 1)
        value_count = (8 if self.small else 3) if self.exact else 2

        # Each value meets the foes who are nearest in strength, where a shift shows best.
        tried: dict[int, list[Value]] = {}
        duels: list[LineUp] = []
        for n, variable in enumerate(self.variables):
            who = variable.who
            if only is not None and not only[who]:
                continue
            # Rounded and stably sorted, so that every processor picks the same foes.
            gaps = np.abs(league.means - league.means[who]).round(9)
            foes = [foe for foe in np.argsort(gaps, kind="stable") if foe != who][:foe_count]
            near = variable.near(solution[n], reach, value_count)
            changed = {value: self.character(who, _with(solution, n, value)) for value in near}
            tried[n] = [value for value in near if self._can_fight(changed[value])]
            duels += [([changed[value]], [roster[foe]]) for value in tried[n] for foe in foes]

        # All are fought at once, and the results are dealt back in the same order.
        shares = self.win_rates.rough(duels, FIRST_LOOK)
        model, dealt = {}, 0
        for n, values in tried.items():
            variable = self.variables[n]
            rows = dealt + np.arange(len(values) * foe_count).reshape(-1, foe_count)
            own = shares[rows]  # [value, foe]
            dealt += rows.size
            strengths = log_odds(own.p, own.trials).mean(axis=1)
            penalties = np.array([*map(variable.penalty, values)], float)
            penalties += _STALEMATE_PENALTY * own.stalled.sum(axis=1)
            start = values.index(variable.start) if variable.start in values else 0
            model[n] = _Effects(values, penalties, strengths - strengths[start])
        return model

    def _passes(
        self, model: dict[int, _Effects], solution: Solution, league: League
    ) -> Iterator[tuple[Solution, League]]:
        """Step 3: the model's answer with its real duels, each pass starting from the last."""
        nobody = np.zeros(len(self.characters), bool)
        for earlier_passes in range(_PASSES):
            chosen, means = self._descend(model, solution, league, nobody, earlier_passes)
            # Whoever cannot reach the band moves towards it alone. The others are not bent for it.
            if (hopeless := _outside(means, self.band) > 0.02).any():
                chosen, _ = self._descend(model, solution, league, hopeless, earlier_passes)
            if chosen == solution or not all(map(self._can_fight, self.roster(chosen))):
                return
            solution, league = chosen, League.of(self.roster(chosen), self.win_rates, rough=True)
            yield solution, league
            if not self._violation(league):
                return

    def _descend(
        self,
        model: dict[int, _Effects],
        solution: Solution,
        league: League,
        hopeless: Flags,
        earlier_passes: int,
    ) -> tuple[Solution, Floats]:
        """Step 2: coordinate descent on the model, from `solution` and its real `league`.

        A character flagged in `hopeless` counts as a violation only for its own variables.
        Returns the values of the least penalty, and the mean win shares that the model expects.
        """
        size = len(self.characters)
        odds = log_odds(league.shares.p, league.shares.trials)  # [character, foe]
        means = league.means
        # Each variable's value, as a place among those measured.
        confirmed = {n: effects.values.index(solution[n]) for n, effects in model.items()}
        picks = dict(confirmed)
        # The model is only roughly right, so each later pass asks it for a little more.
        aim = _narrowed(self.aim, 0.002 * (earlier_passes + 1))
        for weight in _VIOLATION_WEIGHTS[-12:] if earlier_passes else _VIOLATION_WEIGHTS:
            for n, effects in model.items():
                who, shifts = self.variables[n].who, effects.shifts

                # Predict everyone's mean win share, for each value of this variable.
                duels = odds[who] + (shifts - shifts[picks[n]])[:, None]  # [value, foe]
                duels[:, who] = 0
                gains = (_logistic(duels) - _logistic(odds[who])) / (size - 1)
                predicted = means - gains  # [value, character]
                predicted[:, who] += gains.sum(axis=1)

                # Work out each value's violation of the band.
                outside = _outside(predicted, aim)
                counted = ~hopeless | (np.arange(size) == who)
                violations = (outside * (1 + 5 * outside)) @ counted
                if outside[picks[n], who] > 0.3:
                    # So far out, a win share hardly moves. The log odds still show the way.
                    violations += 0.02 * np.sign(predicted[picks[n], who] - 0.5) * shifts

                # Add the penalties. Later passes prefer to keep what real duels have confirmed.
                objective = effects.penalties + weight * violations
                objective[np.arange(len(shifts)) != confirmed[n]] += 0.1 * earlier_passes
                others = sum(model[m].shifts[picks[m]] for m in self._variables_of[who] if m != n)
                objective[shifts * others < -1e-9] += _CONTRARY_PENALTY

                # Take the best value, and bring the model up to date.
                picks[n] = pick = int(objective.round(9).argmin())
                odds[who], odds[:, who], means = duels[pick], -duels[pick], predicted[pick]
        return tuple(model[n].values[picks[n]] for n in range(len(solution))), means

    def _trim(self) -> None:
        """Take back what the real duels show is not needed, for as long as that is cheap."""
        size = len(self.characters)
        tries = max(2 * size, 3000 // size) if self.exact else max(size, 12)
        while True:
            before = self.best
            for n, variable in enumerate(self.variables):
                if tries <= 0:
                    return
                for value in variable.ways_back(self.best[n]):
                    smaller = _with(self.best, n, value)
                    if not self._can_fight(self.character(variable.who, smaller)):
                        continue
                    tries -= 1
                    roster = self.roster(smaller)
                    league = self.league.refought(variable.who, roster, self.win_rates)
                    if self._violation(league) <= self._violation(self.league):
                        self.best, self.league = smaller, league
                        break
            if self.best == before:
                return


def _with(solution: Solution, variable: int, value: Value) -> Solution:
    return (*solution[:variable], value, *solution[variable + 1 :])

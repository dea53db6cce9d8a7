"""The search behind `balance`, for one tier.

It measures what each allowed change does to a character's duels, as log odds. Those roughly add
up, which gives a model cheap enough to choose all the changes together. The real duels then
correct the model, and a later round looks closer at whoever is still outside the band.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from rollunder.arrays import Flags, Floats
from rollunder.game.roster.characters import Character
from rollunder.search.evaluate import Pairing
from rollunder.search.league import League
from rollunder.search.levers import Levers
from rollunder.search.win_rates import FIRST_LOOK, WinRates

# How far a value may move by default, as a share of itself.
MOST_CHANGE = 0.2
# Past so many characters, each duel is worth saving.
_FEW = 12
_PASSES = 3
# A move of MOST_CHANGE has a price of 1, and prices rise as the square, so that several small
# moves cost less than one large one. These are the prices of other things on that scale.
_ANY_MOVE, _OTHER_EQUIPMENT, _STALEMATE = 0.05, 1.5, 50
# Nobody is made both stronger and weaker, which no designer would understand.
_CONTRARY = 1000
# The price of a whole win share outside the band, sweep by sweep. Starting low spreads the moves.
_OUTSIDE = (*np.geomspace(0.1, 30, 22), 60, 120, 500, 2000)

Value: TypeAlias = int | str  # a number, or the name of a weapon or an armour
Choice: TypeAlias = tuple[Value, ...]  # one for each slot


@dataclass(frozen=True)
class Slot:
    """One lever of one character."""

    who: int
    key: str
    start: Value
    allowed: Sequence[Value]  # in order, if they are numbers

    def price(self, value: Value) -> float:
        if isinstance(value, str) or isinstance(self.start, str):
            return _OTHER_EQUIPMENT * (value != self.start)
        share = (value - self.start) / max(abs(self.start), 5)
        return (share / MOST_CHANGE) ** 2 + _ANY_MOVE * (value != self.start)

    def near(self, now: Value, reach: float, points: int) -> list[Value]:
        """Some values on each side of `now`. A `reach` of 1 goes to the ends of those allowed."""
        if isinstance(now, str):
            return list(dict.fromkeys([now, self.start, *self.allowed]))
        numbers, chosen = np.array(self.allowed, int), [now, self.start]
        for side in (numbers[numbers < now][::-1], numbers[numbers > now]):
            places = np.ceil(np.linspace(0, reach * len(side), points + 1)[1:]).astype(int)
            chosen += side[places - 1].tolist() if side.size else []
        return list(dict.fromkeys(chosen))


@dataclass(frozen=True)
class _Options:
    """The values that one slot might take, and what each would do."""

    values: list[Value]
    prices: Floats  # [value]
    shifts: Floats  # [value]: from its start, the change in the log odds of its duels


def _log_odds(p: Floats, trials: Floats) -> Floats:
    least = np.where(trials > 0, 0.5 / np.maximum(trials, 1), 1e-9)
    p = p.clip(least, 1 - least)
    return np.log(p / (1 - p))


def _shares(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + np.tanh(log_odds / 2) / 2)


def _outside(means: Floats, band: tuple[float, float]) -> Floats:
    return np.asarray(np.abs(means - means.clip(*band)))


class Balancer:
    """`best` and `league` always hold the best that has been found, for a search cut short."""

    def __init__(
        self,
        characters: Sequence[Character],
        slots: Sequence[Slot],
        band: tuple[float, float],
        levers: Levers,
        win_rates: WinRates,
    ) -> None:
        self.characters, self.slots = characters, slots
        self.levers, self.win_rates = levers, win_rates
        self.best = self.start = tuple(slot.start for slot in slots)
        self._own = [
            [n for n, s in enumerate(slots) if s.who == who] for who in range(len(characters))
        ]
        self._made: dict[Choice, Character] = {}
        self.league = League.of(characters, win_rates, rough=True)
        self.exact, self.few = not self.league.shares.trials.any(), len(characters) <= _FEW
        # Aim a little inside the band, and further with simulated duels, so that fresh dice agree.
        inset = min(0.002 if self.exact else 0.01, (band[1] - band[0]) / 4)
        self.band, self.aim = band, (band[0] + inset, band[1] - inset)

    def character(self, who: int, values: Choice) -> Character:
        if (key := (who, *(values[n] for n in self._own[who]))) not in self._made:
            character = self.characters[who]
            for slot, value in ((self.slots[n], values[n]) for n in self._own[who]):
                if isinstance(value, int) and isinstance(slot.start, int):
                    character = self.levers.raised(character, slot.key, value - slot.start)
                elif value != slot.start:
                    character = self.levers.equipment(character, slot.key)[str(value)]
            self._made[key] = character
        return self._made[key]

    def roster(self, values: Choice) -> list[Character]:
        return [self.character(who, values) for who in range(len(self.characters))]

    def _can_fight(self, character: Character) -> bool:
        return self.win_rates.compiler.health(character) > 0

    def _fault(self, league: League) -> float:
        """Each character outside the band counts, and so does how far."""
        outside = _outside(league.means, self.aim)
        astray = np.count_nonzero(_outside(league.means, self.band))
        return round(float(outside.sum() + 0.02 * astray + league.shares.stalled.sum()), 12)

    def _price(self, values: Choice) -> float:
        return sum(slot.price(value) for slot, value in zip(self.slots, values, strict=True))

    def search(self, advance: Callable[[float], object], total: float) -> None:
        """`advance` is given the work done, which adds up to `total`."""
        reaches = (1, 0.5, 1, 0.25, 0.1) if self.few and self.exact else (1, 0.3)
        balanced = not (
            _outside(self.league.means, self.band).any() or self.league.shares.stalled.any()
        )
        values, league, options = self.start, self.league, dict[int, _Options]()
        share = total / (2 * len(reaches) + 1)
        for reach in reaches:
            if self.slots and not balanced and self._fault(self.league):
                closer = _outside(league.means, self.aim) > 0 if options and not self.few else None
                options |= self._measured(values, league, reach, closer)
                advance(share)
                for values, league in self._passes(options, values, league):  # noqa: B020
                    score = self._fault(league), self._price(values)
                    if score < (self._fault(self.league), self._price(self.best)):
                        self.best, self.league = values, league
                advance(share)
            else:
                advance(2 * share)
        self._trim()
        advance(share)

    def _measured(
        self, values: Choice, league: League, reach: float, only: Flags | None
    ) -> dict[int, _Options]:
        roster, tried, match_ups = self.roster(values), {}, list[Pairing]()
        for n, slot in enumerate(self.slots):
            if only is not None and not only[slot.who]:
                continue
            # Rounded and stably sorted, so that every processor picks the same foes.
            gaps = np.abs(league.means - league.means[slot.who]).round(9)
            foes = [foe for foe in np.argsort(gaps, kind="stable") if foe != slot.who]
            foes = foes[: 5 if self.few and self.exact else 2]
            near = slot.near(values[n], reach, (8 if self.few else 3) if self.exact else 2)
            changed = {value: self.character(slot.who, _with(values, n, value)) for value in near}
            tried[n] = [value for value in near if self._can_fight(changed[value])], len(foes)
            match_ups += [
                ([changed[value]], [roster[foe]]) for value in tried[n][0] for foe in foes
            ]
        found, options, done = self.win_rates.rough(match_ups, FIRST_LOOK), {}, 0
        for n, (near, count) in tried.items():
            own = found[done + np.arange(len(near) * count).reshape(-1, count)]
            done += own.p.size
            strengths = _log_odds(own.p, own.trials).mean(axis=1)
            prices = [*map(self.slots[n].price, near)] + _STALEMATE * own.stalled.sum(axis=1)
            start = near.index(self.slots[n].start) if self.slots[n].start in near else 0
            options[n] = _Options(near, prices, strengths - strengths[start])
        return options

    def _passes(
        self, options: dict[int, _Options], values: Choice, league: League
    ) -> Iterator[tuple[Choice, League]]:
        """The model's answer with its real duels, each starting from the one before."""
        for number in range(_PASSES):
            nobody = np.zeros(len(self.characters), bool)
            chosen, means = self._modelled(options, values, league, nobody, number)
            # Whoever cannot reach the band moves towards it alone. The others are not bent for it.
            if (beyond := _outside(means, self.band) > 0.02).any():
                chosen, _ = self._modelled(options, values, league, beyond, number)
            if chosen == values or not all(map(self._can_fight, self.roster(chosen))):
                return
            values, league = chosen, League.of(self.roster(chosen), self.win_rates, rough=True)
            yield values, league
            if not self._fault(league):
                return

    def _modelled(
        self,
        options: dict[int, _Options],
        values: Choice,
        league: League,
        alone: Flags,
        number: int,
    ) -> tuple[Choice, Floats]:
        """The cheapest values that the model finds, one slot at a time, and its mean win shares."""
        odds, foes = _log_odds(league.shares.p, league.shares.trials), len(self.characters) - 1
        means, now = league.means, {n: each.values.index(values[n]) for n, each in options.items()}
        picks = dict(now)
        # The model is only roughly right, so each later pass asks it for a little more.
        more = min(0.002 * (number + 1), (self.aim[1] - self.aim[0]) / 4)
        aim = self.aim[0] + more, self.aim[1] - more
        for weight in _OUTSIDE[-12:] if number else _OUTSIDE:
            for n, option in options.items():
                who = self.slots[n].who
                rows = odds[who] + (option.shifts - option.shifts[picks[n]])[:, None]
                rows[:, who] = 0
                gains = (_shares(rows) - _shares(odds[who])) / foes  # [value, foe]
                after = means - gains
                after[:, who] += gains.sum(axis=1)
                counted = ~alone | (np.arange(foes + 1) == who)
                outside = _outside(after, aim)
                # A hopeless character's share hardly moves, so its strength itself counts too.
                way = np.sign(after[picks[n], who] - 0.5) * (outside[picks[n], who] > 0.3)
                astray = (outside * (1 + 5 * outside)) @ counted + 0.02 * way * option.shifts
                # Later passes prefer to leave alone what the real duels have confirmed.
                moved = np.arange(len(rows)) != now[n]
                costs = option.prices + weight * astray + 0.1 * number * moved
                rest = sum(options[m].shifts[picks[m]] for m in self._own[who] if m != n)
                costs += _CONTRARY * (option.shifts * rest < -1e-9)
                picks[n] = pick = int(costs.round(9).argmin())
                odds[who], odds[:, who], means = rows[pick], -rows[pick], after[pick]
        return tuple(options[n].values[picks[n]] for n in range(len(values))), means

    def _trim(self) -> None:
        """Take back what the real duels show is not needed, for as long as that is cheap."""
        size = len(self.characters)
        tries = max(2 * size, 3000 // size) if self.exact else max(size, 12)
        while tries > 0:
            before = self.best
            for n, slot in enumerate(self.slots):
                for value in _back(slot, self.best[n]) if tries > 0 else ():
                    trial = _with(self.best, n, value)
                    if self._can_fight(self.character(slot.who, trial)):
                        tries -= 1
                        league = self.league.refought(slot.who, self.roster(trial), self.win_rates)
                        if self._fault(league) <= self._fault(self.league):
                            self.best, self.league = trial, league
                            break
            tries *= self.best != before


def _back(slot: Slot, now: Value) -> list[Value]:
    """Values between `now` and the start: all the way back, half of it, and one step."""
    if now == slot.start or isinstance(now, str) or isinstance(slot.start, str):
        return [slot.start] * (now != slot.start)
    low, high = sorted((now, slot.start))
    between = [value for value in slot.allowed if low < int(value) < high]
    between = between if now == high else between[::-1]
    return list(dict.fromkeys([slot.start, *between[len(between) // 2 :][:1], *between[-1:]]))


def _with(values: Choice, slot: int, value: Value) -> Choice:
    return (*values[:slot], value, *values[slot + 1 :])

"""Looks for the strongest way to spend a budget, and takes back what buys nothing."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from rollunder.montecarlo.progress import progress
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.evaluate import Pairing
from rollunder.search.shop import Shop, Spending, with_amount
from rollunder.search.win_rates import FIRST_LOOK, WinRates

# Up to so many ways are all tried: exact duels cost far less than simulated fights.
_ALL_EXACT, _ALL_SIMULATED = 25_000, 200
_PROMISING = 10  # the moves that are simulated at each turn of a climb


class Search:
    def __init__(self, shop: Shop, sampler: Sampler) -> None:
        self.shop, self.match_up = shop, shop.match_up
        self.win_rates = WinRates(self.match_up.compiler, sampler)
        self.trials = min(FIRST_LOOK, sampler.effort.trials)
        self.merits: dict[Spending, float] = {}
        self.every = False
        self._chosen: Spending | None = None

    def run(self) -> None:
        shop = self.shop
        most = _ALL_EXACT if shop.exact else _ALL_SIMULATED
        ways = list(itertools.islice(shop.all_ways(), most + 1))
        self.every = len(ways) <= most
        starts = [shop.even(shop.nothing), *(shop.filled(shop.nothing, n) for n in shop.points)]
        self._measure([shop.nothing, *starts])
        with progress("Searching", 1) as advance:
            if self.every:
                self._measure(filter(self._within, ways), advance)
            else:
                starts = self._ranked(starts)[: 10 if shop.exact else 2]
                for start in starts:
                    self._climb(start, lambda done: advance(done / len(starts)))
        if not shop.exact:
            self._choose(self._ranked(filter(self._within, self.merits)))
        if not (shop.exact and self.every):
            # What was spent short of a breakpoint may still buy something elsewhere.
            way = self.trimmed(self.win_rates)
            self._choose([way, *(shop.filled(way, n) for n in shop.points)])

    def _choose(self, ways: list[Spending]) -> None:
        ways = [way for way in ways if self.match_up.can_fight(self.shop.side(way))]
        self._chosen = ways[self.win_rates.best_of([*map(self._sides, ways)], lambda p: p)[0]]

    def _sides(self, way: Spending) -> Pairing:
        return self.shop.side(way), self.match_up.b

    def _within(self, way: Spending) -> bool:
        return self.shop.left(way) >= 0

    def _ranked(self, ways: Iterable[Spending]) -> list[Spending]:
        """The strongest first, of those that can fight. Ties keep their order."""
        measured = (way for way in dict.fromkeys(ways) if way in self.merits)
        return sorted(measured, key=lambda way: -self.merits[way])

    def _measure(
        self, ways: Iterable[Spending], advance: Callable[[float], object] = lambda _: None
    ) -> None:
        """A piece at a time, so that little is lost to Ctrl-C. It advances by 1 in all."""
        fresh = [way for way in dict.fromkeys(ways) if way not in self.merits]
        size = 2_000 if self.shop.exact else 20
        for start in range(0, len(fresh), size):
            piece = fresh[start : start + size]
            able = [way for way in piece if self.match_up.can_fight(self.shop.side(way))]
            shares = self.win_rates.rough([*map(self._sides, able)], self.trials)
            merits = (shares.p - shares.stalled).round(12).tolist()
            self.merits.update(zip(able, merits, strict=True))
            advance(len(piece) / len(fresh))
        advance(not fresh)

    def _climb(self, way: Spending, advance: Callable[[float], object]) -> None:
        """Keep moving points while that helps. Turns are limited, so progress has a known end."""
        turns = len(way) + (20 if self.shop.exact else 2)
        for turn in range(1, turns + 1):
            moves = [*filter(self._within, self._transfers(way))]
            if not self.shop.exact:
                moves = self._promising(way, moves)
            moves += filter(self._within, self._swaps(way))
            self._measure(moves, lambda done: advance(done / turns))
            if (better := self._ranked([way, *moves])[0]) == way:
                advance(1 - turn / turns)
                return
            way = better

    def _transfers(self, way: Spending) -> Iterator[Spending]:
        # Rounding makes steps, so a move of several points can pay where a move of one does not.
        shop, sizes = self.shop, [2, 5, 10, 30, 100, 1000]
        if shop.exact:
            sizes = [*range(1, 13), *(2**n for n in range(4, 14))]
        for giver, taker in itertools.permutations(shop.points, 2):
            for cost in (0, *sizes, shop.slots[taker].each - shop.left(way)):
                given = min(max(math.ceil(cost / shop.slots[giver].each), 0), way[giver])
                yield shop.filled(with_amount(way, giver, way[giver] - given), taker)

    def _promising(self, way: Spending, moves: list[Spending]) -> list[Spending]:
        """Judge a move by its two halves, the loss and the gain, which many moves share."""
        halves = {m: (tuple(map(min, way, m)), tuple(map(max, way, m))) for m in moves if m != way}
        self._measure(half for pair in halves.values() for half in pair)
        promise = {m: sum(self.merits.get(h, -2) for h in pair) for m, pair in halves.items()}
        return sorted(promise, key=lambda move: -promise[move])[:_PROMISING]

    def _swaps(self, way: Spending) -> Iterator[Spending]:
        """Other equipment, with the difference in cost made up by one slot or by them all."""
        shop = self.shop
        for n, slot in enumerate(shop.slots):
            for swapped in (with_amount(way, n, item) for item in range(len(slot.items))):
                yield swapped
                if shop.left(swapped) != shop.left(way):
                    yield shop.even(swapped)
                    yield from (shop.filled(swapped, other) for other in shop.points if way[other])

    def trimmed(self, win_rates: WinRates) -> Spending:
        """The best way so far, with the least in each slot that does as well."""
        way = (
            self._chosen or [*self._ranked(filter(self._within, self.merits)), self.shop.nothing][0]
        )
        best = win_rates.rough([self._sides(way)], self.trials)
        # Dice cannot tell a small gain from none, unless every fight went the same way.
        is_sure = not best.trials[0] or best.p[0] in (0, 1)
        key = self.match_up.fight(self.shop.side(way)).key

        def as_good(way: Spending, n: int, amount: int) -> bool:
            less = with_amount(way, n, amount)
            if not (self._within(less) and self.match_up.can_fight(self.shop.side(less))):
                return False
            if self.match_up.fight(self.shop.side(less)).key == key:
                return True
            if not is_sure:
                return False
            share = win_rates.rough([self._sides(less)], self.trials)
            return bool((share.p - share.stalled >= best.p - best.stalled - 1e-12)[0])

        for n in self.shop.points:
            least = bisect.bisect_left(range(way[n]), True, key=partial(as_good, way, n))
            way = with_amount(way, n, least)
        for n, slot in enumerate(self.shop.slots):
            # Its own equipment is kept if that does as well, and otherwise the cheapest that does.
            if slot.items and way[n]:
                cheaper = [i for i in range(len(slot.items)) if slot.cost(i) < slot.cost(way[n])]
                order = [0, *sorted(cheaper, key=slot.cost)]
                way = with_amount(way, n, next(filter(partial(as_good, way, n), order), way[n]))
        return way

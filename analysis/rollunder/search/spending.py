"""Looks for the strongest way to spend a budget, and takes back what buys nothing.

A few ways are all tried. Among many, the search is hill climbing from several starts, where a
move takes points from one slot to another, or swaps an item.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from rollunder.game.combat.compile.compiler import LineUp
from rollunder.montecarlo.progress import progress
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.shop import Shop, Spending, with_amount
from rollunder.search.win_rates import FIRST_LOOK, WinRates

# Up to so many ways are all tried: exact duels cost far less than simulated fights.
_ALL_EXACT, _ALL_SIMULATED = 25_000, 200
_PROMISING = 10  # the moves that are simulated at each step of a climb
_BELOW_ANY_SCORE = -2


class SpendingSearch:
    """Call `run`, and then `trimmed` for the answer, which is there even if `run` was cut short."""

    def __init__(self, shop: Shop, sampler: Sampler) -> None:
        self.shop, self.match_up = shop, shop.match_up
        self.win_rates = WinRates(self.match_up.compiler, sampler)
        self.trials = min(FIRST_LOOK, sampler.effort.trials)
        self.exhaustive = False  # whether every way is tried
        # What the search maximises, for each way tried: its win share, less 1 for a stalemate.
        self._scores: dict[Spending, float] = {}
        self._chosen: Spending | None = None

    def run(self) -> None:
        shop = self.shop
        most = _ALL_EXACT if shop.exact else _ALL_SIMULATED
        ways = list(itertools.islice(shop.all_ways(), most + 1))
        self.exhaustive = len(ways) <= most

        # Climbs start from an even spread, or with the whole budget on one slot.
        starts = [shop.even(shop.nothing), *(shop.filled(shop.nothing, n) for n in shop.numbers)]
        self._measure([shop.nothing, *starts])
        with progress("Searching", 1) as advance:
            if self.exhaustive:
                self._measure(filter(self._affordable, ways), advance)
            else:
                starts = self._ranked(starts)[: 10 if shop.exact else 2]
                for start in starts:
                    self._climb(start, lambda done: advance(done / len(starts)))

        # Simulated scores are noisy, so the best ways meet again on more dice.
        if not shop.exact:
            self._choose(self._ranked(filter(self._affordable, self._scores)))

        # What was spent short of a breakpoint may still buy something elsewhere.
        if not (shop.exact and self.exhaustive):
            way = self.trimmed(self.win_rates)
            self._choose([way, *(shop.filled(way, n) for n in shop.numbers)])

    def _choose(self, ways: list[Spending]) -> None:
        ways = [way for way in ways if self._can_fight(way)]
        best, _ = self.win_rates.best_of([*map(self._line_up, ways)], lambda p: p)
        self._chosen = ways[best]

    def _line_up(self, way: Spending) -> LineUp:
        return self.shop.side(way), self.match_up.b

    def _affordable(self, way: Spending) -> bool:
        return self.shop.left(way) >= 0

    def _can_fight(self, way: Spending) -> bool:
        return self.match_up.can_fight(self.shop.side(way))

    def _ranked(self, ways: Iterable[Spending]) -> list[Spending]:
        """The strongest first, of those that have a score. Ties keep their order."""
        measured = (way for way in dict.fromkeys(ways) if way in self._scores)
        return sorted(measured, key=lambda way: -self._scores[way])

    def _measure(
        self, ways: Iterable[Spending], advance: Callable[[float], object] = lambda _: None
    ) -> None:
        """Score those that can fight, and `advance` by 1 in all."""
        fresh = [way for way in dict.fromkeys(ways) if way not in self._scores]
        if not fresh:
            advance(1)
        # A piece at a time, so that little is lost to Ctrl-C.
        size = 2_000 if self.shop.exact else 20
        for start in range(0, len(fresh), size):
            piece = fresh[start : start + size]
            able = [way for way in piece if self._can_fight(way)]
            shares = self.win_rates.rough([*map(self._line_up, able)], self.trials)
            scores = (shares.p - shares.stalled).round(12).tolist()
            self._scores.update(zip(able, scores, strict=True))
            advance(len(piece) / len(fresh))

    def _climb(self, way: Spending, advance: Callable[[float], object]) -> None:
        """Steepest ascent: take the best move until none helps. It advances by 1 in all."""
        # Steps are limited, so that progress has a known end.
        steps = len(way) + (20 if self.shop.exact else 2)
        for step in range(1, steps + 1):
            moves = [*filter(self._affordable, self._transfers(way))]
            if not self.shop.exact:
                moves = self._promising(way, moves)
            moves += filter(self._affordable, self._swaps(way))
            self._measure(moves, lambda done: advance(done / steps))
            if (better := self._ranked([way, *moves])[0]) == way:
                advance(1 - step / steps)
                return
            way = better

    def _transfers(self, way: Spending) -> Iterator[Spending]:
        """The ways in which one slot gives up some of its points, and another takes all it can."""
        # Rounding makes steps, so a move of several points can pay where a move of one does not.
        shop, sizes = self.shop, [2, 5, 10, 30, 100, 1000]
        if shop.exact:
            sizes = [*range(1, 13), *(2**n for n in range(4, 14))]
        for giver, taker in itertools.permutations(shop.numbers, 2):
            for_one_more = shop.slots[taker].point_cost - shop.left(way)
            for freed in (0, *sizes, for_one_more):
                given = min(max(math.ceil(freed / shop.slots[giver].point_cost), 0), way[giver])
                yield shop.filled(with_amount(way, giver, way[giver] - given), taker)

    def _promising(self, way: Spending, moves: list[Spending]) -> list[Spending]:
        """The best few moves, each judged by its loss alone and its gain alone.

        Many moves share these halves, so that takes far fewer fights than trying each move.
        """
        halves = {
            move: (tuple(map(min, way, move)), tuple(map(max, way, move)))
            for move in moves
            if move != way
        }
        self._measure(half for pair in halves.values() for half in pair)

        def promise(move: Spending) -> float:
            return sum(self._scores.get(half, _BELOW_ANY_SCORE) for half in halves[move])

        return sorted(halves, key=lambda move: -promise(move))[:_PROMISING]

    def _swaps(self, way: Spending) -> Iterator[Spending]:
        """Other equipment, with the difference in cost made up by one slot or by them all."""
        shop = self.shop
        for n, slot in enumerate(shop.slots):
            for swapped in (with_amount(way, n, offer) for offer in range(len(slot.offers))):
                yield swapped
                if shop.left(swapped) != shop.left(way):
                    yield shop.even(swapped)
                    yield from (shop.filled(swapped, other) for other in shop.numbers if way[other])

    def _best_so_far(self) -> Spending:
        if self._chosen:
            return self._chosen
        ranked = self._ranked(filter(self._affordable, self._scores))
        return ranked[0] if ranked else self.shop.nothing

    def trimmed(self, win_rates: WinRates) -> Spending:
        """The best way so far, with the least in each slot that does as well."""
        way = self._best_so_far()
        best = win_rates.rough([self._line_up(way)], self.trials)
        # Dice cannot tell a small gain from none, unless every fight went the same way.
        is_sure = not best.trials[0] or best.p[0] in (0, 1)

        def as_good(way: Spending, n: int, amount: int) -> bool:
            less = with_amount(way, n, amount)
            if not (self._affordable(less) and self._can_fight(less)):
                return False
            if not any(self.match_up.compiler.alike([self._line_up(way), self._line_up(less)])):
                return True
            if not is_sure:
                return False
            share = win_rates.rough([self._line_up(less)], self.trials)
            return bool((share.p - share.stalled >= best.p - best.stalled - 1e-12)[0])

        # Bisection finds the fewest points that do as well.
        for n in self.shop.numbers:
            least = bisect.bisect_left(range(way[n]), True, key=partial(as_good, way, n))
            way = with_amount(way, n, least)
        # Its own equipment is kept if that does as well, and otherwise the cheapest that does.
        for n, slot in enumerate(self.shop.slots):
            if slot.offers and way[n]:
                cheaper = [i for i in range(len(slot.offers)) if slot.cost(i) < slot.cost(way[n])]
                order = [0, *sorted(cheaper, key=slot.cost)]
                way = with_amount(way, n, next(filter(partial(as_good, way, n), order), way[n]))
        return way

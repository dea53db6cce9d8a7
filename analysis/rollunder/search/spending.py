"""Looks for the strongest ways to spend a budget, and takes back what buys nothing.

A few ways are all tried. Among many, the search is hill climbing from several starts, where a
move takes points from one slot to another, swaps an item, or takes or drops a talent. Each further
build comes from the same search, among the ways that really differ from those found before it.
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
from rollunder.search.win_rates import FIRST_LOOK, Shares, WinRates

# Up to so many ways are all tried: exact duels cost far less than simulated fights.
_ALL_EXACT, _ALL_SIMULATED = 25_000, 300
_PROMISING = 10  # the moves that are simulated at each step of a climb
# A build really differs from a stronger one if it gives up this share of what that one buys for
# something else, or has other equipment.
_DIFFERENT = 1 / 3
_STALEMATE, _BELOW_ANY_SCORE = 1_000, -10_000


class SpendingSearch:
    """Call `run`, and then `builds` for the answer, which is there even if `run` was cut short."""

    def __init__(self, shop: Shop, sampler: Sampler) -> None:
        self.shop, self.match_up = shop, shop.match_up
        self.win_rates = self.match_up.judged(sampler)
        self.trials = min(FIRST_LOOK, sampler.effort.trials)
        self.exhaustive = False  # whether every way is tried
        self._scores: dict[Spending, float] = {}  # what the search maximises, for each way tried
        self._builds: list[Spending] = []

    def run(self, count: int) -> None:
        """Look for up to `count` builds."""
        shop = self.shop
        most = _ALL_EXACT if shop.exact else _ALL_SIMULATED
        ways = list(itertools.islice(shop.all_ways(), most + 1))
        self.exhaustive = len(ways) <= most

        # Climbs start from an even spread, with the whole budget on one slot, or with talents.
        starts = [shop.even(shop.nothing), *(shop.filled(shop.nothing, n) for n in shop.numbers)]
        self._measure([shop.nothing, shop.as_now, *starts])
        with progress("Searching", 1 + count) as advance:
            self._measure(
                filter(shop.allows, ways if self.exhaustive else self._talented()), advance
            )
            while len(self._builds) < count and (build := self._next_build(starts, advance)):
                self._builds.append(build)

    def _talented(self) -> list[Spending]:
        """Each talent and, if they are few, each two of a character's, which may work together."""
        shop = self.shop
        pairs = [
            (n, m)
            for n, m in itertools.combinations(shop.talents, 2)
            if shop.slots[n].character is shop.slots[m].character
        ]
        sets = [*zip(shop.talents), *(pairs if len(pairs) <= _ALL_SIMULATED else ())]
        return [shop.even(shop.taking(shop.nothing, *places)) for places in sets]

    def _next_build(
        self, starts: list[Spending], advance: Callable[[float], object]
    ) -> Spending | None:
        """The strongest way that differs from the builds so far, if any. It advances by 1."""
        shop = self.shop
        if self.exhaustive:
            advance(1)
        else:
            climbs = (10 if shop.exact else 2) if not self._builds else (3 if shop.exact else 1)
            pool = self._scores if shop.talents or self._builds else starts
            starts = self._ranked(filter(self._is_wanted, pool))[:climbs]
            for start in starts:
                self._climb(start, lambda done: advance(done / len(starts)))
        if not (ranked := self._ranked(filter(self._is_wanted, self._scores))):
            return None

        # Simulated scores are noisy, so the best ways meet again on more dice.
        way = self._trimmed(ranked[0] if shop.exact else self._best_of(ranked), self.win_rates)

        # What was spent short of a breakpoint may still buy something elsewhere.
        if not (shop.exact and self.exhaustive):
            refilled = filter(self._is_wanted, (shop.filled(way, n) for n in shop.numbers))
            way = self._trimmed(self._best_of([way, *refilled]), self.win_rates)
        return way if self._is_wanted(way) else None

    def _best_of(self, ways: list[Spending]) -> Spending:
        ways, sign = [way for way in ways if self._can_fight(way)], self.match_up.measure.sign
        best, _ = self.win_rates.best_of([*map(self._line_up, ways)], lambda p: sign * p)
        return ways[best]

    def _line_up(self, way: Spending) -> LineUp:
        return self.shop.side(way), self.match_up.b

    def _is_wanted(self, way: Spending) -> bool:
        return all(self._differ(way, build) for build in self._builds) and self.shop.allows(way)

    def _differ(self, way: Spending, earlier: Spending) -> bool:
        shop = self.shop
        if any(way[n] != earlier[n] for n in shop.items):
            return True
        in_both = tuple(map(min, way, earlier))
        spent = shop.left(shop.nothing) - shop.left(earlier)
        given_up = shop.left(in_both) - shop.left(earlier)
        return in_both not in (way, earlier) and given_up >= _DIFFERENT * spent - 1e-6

    def _can_fight(self, way: Spending) -> bool:
        return self.match_up.can_fight(self.shop.side(way))

    def _ranked(self, ways: Iterable[Spending]) -> list[Spending]:
        """The strongest first, of those that have a score. Ties keep their order."""
        measured = (way for way in dict.fromkeys(ways) if way in self._scores)
        return sorted(measured, key=lambda way: -self._scores[way])

    def _scored(self, shares: Shares) -> list[float]:
        measure = self.match_up.measure
        scores = (measure.sign * shares.p / measure.scale).round(12) - _STALEMATE * shares.stalled
        return [*scores.tolist()]

    def _measure(
        self, ways: Iterable[Spending], advance: Callable[[float], object] = lambda _: None
    ) -> None:
        """Score those that can fight, and `advance` by 1 in all."""
        fresh = [way for way in dict.fromkeys(ways) if way not in self._scores]
        if not fresh:
            advance(1)
        # A piece at a time, so that little is lost to Ctrl-C.
        size = 2_000 if self.shop.exact else 100
        for start in range(0, len(fresh), size):
            piece = fresh[start : start + size]
            able = [way for way in piece if self._can_fight(way)]
            shares = self.win_rates.rough([*map(self._line_up, able)], self.trials)
            self._scores.update(zip(able, self._scored(shares), strict=True))
            advance(len(piece) / len(fresh))

    def _climb(self, way: Spending, advance: Callable[[float], object]) -> None:
        """Steepest ascent: take the best move until none helps. It advances by 1 in all."""
        # Steps are limited, so that progress has a known end.
        steps = len(way) + (20 if self.shop.exact else 2)
        for step in range(1, steps + 1):
            moves = [*filter(self._is_wanted, [*self._transfers(way), *self._exchanges(way)])]
            if not self.shop.exact:
                moves = self._promising(way, moves)
            moves += filter(self._is_wanted, self._swaps(way))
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

    def _exchanges(self, way: Spending) -> Iterator[Spending]:
        """The ways in which one talent is taken or dropped, or one is taken in place of another."""
        shop = self.shop
        dropped = [with_amount(way, n, 0) for n in shop.talents if way[n]]
        lacked = [n for n in shop.talents if not way[n]]
        taken = [shop.taking(each, n) for each in (way, *dropped) for n in lacked]
        for changed in (*dropped, *taken):
            yield from self._paid_for(changed, way)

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
        """The ways in which one item is swapped for another."""
        for n in self.shop.items:
            for offer in range(self.shop.slots[n].most + 1):
                yield from self._paid_for(with_amount(way, n, offer), way)

    def _paid_for(self, changed: Spending, way: Spending) -> Iterator[Spending]:
        """A change to `way`, and the same with its cost made up by one slot or by them all."""
        shop = self.shop
        yield changed
        if shop.left(changed) != shop.left(way):
            yield shop.even(changed)
            yield from (shop.filled(changed, other) for other in shop.numbers if way[other])

    def builds(self, win_rates: WinRates) -> list[Spending]:
        """The strongest first. If the search has found none yet, it is the best way so far."""
        if self._builds:
            return self._builds
        ranked = self._ranked(filter(self.shop.allows, self._scores))
        return [self._trimmed(ranked[0] if ranked else self.shop.nothing, win_rates)]

    def _trimmed(self, way: Spending, win_rates: WinRates) -> Spending:
        """The same way, with the least in each slot that does as well."""
        shop, best = self.shop, win_rates.rough([self._line_up(way)], self.trials)
        # Dice cannot tell a small gain from none, unless every fight went the same way.
        is_sure = not best.trials[0] or (self.match_up.measure.is_chance and best.p[0] in (0, 1))

        def as_good(way: Spending, n: int, amount: int) -> bool:
            less = with_amount(way, n, amount)
            if not (shop.allows(less) and self._can_fight(less)):
                return False
            if not any(self.match_up.compiler.alike([self._line_up(way), self._line_up(less)])):
                return True
            if not is_sure:
                return False
            share = win_rates.rough([self._line_up(less)], self.trials)
            return self._scored(share)[0] >= self._scored(best)[0] - 1e-12

        # A talent can go only once none that requires it is left, and then frees any value too.
        while idle := [n for n in shop.talents if way[n] and as_good(way, n, 0)]:
            way = with_amount(way, idle[0], 0)
        # Bisection finds the fewest points that do as well.
        for n in shop.numbers:
            least = bisect.bisect_left(range(way[n]), True, key=partial(as_good, way, n))
            way = with_amount(way, n, least)
        # Its own equipment is kept if that does as well, and otherwise the cheapest that does.
        for n in [n for n in shop.items if way[n]]:
            slot = shop.slots[n]
            cheaper = [i for i in range(len(slot.offers)) if slot.cost(i) < slot.cost(way[n])]
            order = [0, *sorted(cheaper, key=slot.cost)]
            way = with_amount(way, n, next(filter(partial(as_good, way, n), order), way[n]))
        return way

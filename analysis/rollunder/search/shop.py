"""What side A can buy with a budget, at what cost, and the ways to spend it."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rollunder import limits, parsing
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.levers.base import (
    ItemLever,
    Lever,
    NumberLever,
    Offer,
    Value,
    with_each_changed,
)
from rollunder.search.match_up import MatchUp
from rollunder.words import listed

# A way to spend. It has an amount for each slot: the points added, or the place of the offer taken.
Spending: TypeAlias = tuple[int, ...]

_TOLERANCE = 1e-9  # costs such as 0.2 do not add up exactly


@dataclass(frozen=True)
class Slot:
    """One lever of one character, on which the budget can be spent."""

    character: Character
    lever: Lever
    point_cost: float = 0  # for a number
    offers: Sequence[Offer] = ()  # for an item, with the character's own first

    def cost(self, amount: int) -> float:
        return round(
            float(self.offers[amount].cost if self.offers else amount * self.point_cost), 9
        )

    def bought(self, character: Character, amount: int) -> Character:
        """`character` is this slot's, with whatever it has bought so far."""
        if self.offers:
            return self.lever.moved(character, self.offers[0].name, self.offers[amount].name)
        return self.lever.moved(character, 0, amount)


class Shop:
    """The slots of side A that `kinds` and `lock` leave open, and that bear on its fight."""

    def __init__(
        self,
        match_up: MatchUp,
        budget: int,
        kinds: list[str],
        lock: parsing.Names,
        sampler: Sampler,
    ) -> None:
        self.match_up, self.budget = match_up, budget
        a, b = match_up.a, match_up.b
        unlocked = match_up.levers.unlocked(match_up.distinct_on_a, kinds, lock)
        levers = dict.fromkeys(lever for _, lever in unlocked)
        useful = [lever for lever in levers if lever.matters(a, b)]
        left_out = [lever for lever in useful if match_up.leaves_out(lever, sampler)]
        self.notes = [lever.why_not_exact for lever in left_out]
        self.notes += [note for lever in levers for note in lever.notes(a)]

        self.slots: list[Slot] = []
        self.assumed: list[str] = []
        self._stock(
            [(c, lever) for c, lever in unlocked if lever in useful and lever not in left_out]
        )
        # The places of the slots that are numbers.
        self.numbers = [n for n, slot in enumerate(self.slots) if not slot.offers]
        self.nothing: Spending = (0,) * len(self.slots)
        self._sides: dict[Spending, Side] = {}
        self.exact = match_up.is_quick() and all(map(self._stays_exact, range(len(self.slots))))

    def _stock(self, levers: list[tuple[Character, Lever]]) -> None:
        """Make the slots, and say what had to be assumed about their costs."""
        guessed: dict[float, list[str]] = {}  # the keys that have each assumed cost
        about_prices: list[str] = []
        for character, lever in levers:
            if isinstance(lever, NumberLever):
                cost = lever.cost(character)
                self.slots.append(Slot(character, lever, point_cost=cost.points))
                if not cost.stated:
                    guessed.setdefault(cost.points, []).append(lever.key)
            elif isinstance(lever, ItemLever):
                offers, assumed = lever.offers(character)
                about_prices += assumed
                if len(offers) > 1:
                    self.slots.append(Slot(character, lever, offers=offers))
        if guessed:
            costs = "; ".join(
                f"{listed(dict.fromkeys(keys), 20)} {points:g}" for points, keys in guessed.items()
            )
            self.assumed.append(
                f"What a point costs, where the rules' [costs] do not say: {costs}."
            )
        self.assumed += dict.fromkeys(about_prices)

    def _stays_exact(self, n: int) -> bool:
        """Whether the fight still has an exact answer with anything from slot `n`."""
        slot = self.slots[n]
        amounts = [1] if slot.lever.why_not_exact else range(len(slot.offers))
        sides = (self.side(with_amount(self.nothing, n, amount)) for amount in amounts)
        return all(map(self.match_up.is_quick, sides))

    def side(self, way: Spending) -> Side:
        """Side A after spending in this way."""
        if way not in self._sides:
            self._sides[way] = with_each_changed(self.match_up.a, lambda c: self._bought(c, way))
        return self._sides[way]

    def _bought(self, character: Character, way: Spending) -> Character:
        own = [
            (slot, amount)
            for slot, amount in zip(self.slots, way, strict=True)
            if amount and slot.character is character
        ]
        # Equipment comes first, so that points of skill go to the weapon that is then in hand.
        for slot, amount in sorted(own, key=lambda pair: not pair[0].offers):
            character = slot.bought(character, amount)
        return character

    def value(self, way: Spending, n: int) -> Value | None:
        """The value of slot `n`, with whatever follows from the other purchases."""
        slot = self.slots[n]
        if slot.offers:
            return slot.offers[way[n]].name
        return slot.lever.value(self._bought(slot.character, way))

    def left(self, way: Spending) -> float:
        """What is left of the budget. Below 0 if this way costs too much."""
        spent = sum(slot.cost(amount) for slot, amount in zip(self.slots, way, strict=True))
        return round(self.budget - spent, 6) + 0.0  # adding 0.0 turns -0.0 into 0.0

    def _affordable(self, n: int, budget: float) -> int:
        return min(math.floor(budget / self.slots[n].point_cost + _TOLERANCE), limits.VALUE)

    def filled(self, way: Spending, n: int) -> Spending:
        """With as many points on slot `n` as the others leave room for, if any."""
        most = self._affordable(n, self.left(with_amount(way, n, 0)))
        return with_amount(way, n, max(most, 0))

    def even(self, way: Spending) -> Spending:
        """With this way's equipment, and the rest of the budget in equal shares."""
        way = tuple(0 if n in self.numbers else amount for n, amount in enumerate(way))
        share = max(self.left(way), 0) / max(len(self.numbers), 1)
        for n in self.numbers:
            way = with_amount(way, n, self._affordable(n, share))
        # What rounding left over goes, a point at a time, to the slot that would then cost least.
        while within_reach := [
            n
            for n in self.numbers
            if way[n] < limits.VALUE and self.slots[n].point_cost <= self.left(way)
        ]:
            n = min(within_reach, key=lambda n: self.slots[n].cost(way[n] + 1))
            way = with_amount(way, n, way[n] + 1)
        return way

    def all_ways(self) -> Iterator[Spending]:
        """Each choice of equipment, with each way to share out the rest. Some cost too much."""
        dearest_first = sorted(self.numbers, key=lambda n: -self.slots[n].point_cost)

        def shared(way: Spending, slots: list[int]) -> Iterator[Spending]:
            """Each amount for the first of `slots`, and so on. The last takes what is left."""
            if len(slots) < 2:
                yield self.filled(way, slots[0]) if slots else way
                return
            first, *rest = slots
            for amount in range(self.filled(way, first)[first] + 1):
                yield from shared(with_amount(way, first, amount), rest)

        for way in itertools.product(*(range(len(slot.offers) or 1) for slot in self.slots)):
            yield from shared(way, dearest_first)


def with_amount(way: Spending, n: int, amount: int) -> Spending:
    return (*way[:n], amount, *way[n + 1 :])

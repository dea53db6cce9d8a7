"""What side A can buy with a budget, at what cost, and the ways to spend it."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from rollunder import limits, parsing
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.combat.equipment import armed
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.sampler import Method
from rollunder.search.levers import WEAPON, WORN
from rollunder.search.match_up import ATTACKS_LEFT_OUT, MatchUp
from rollunder.words import listed

Spending: TypeAlias = tuple[int, ...]  # for each slot, the points added or the item chosen

_HAIR = 1e-9  # costs such as 0.2 do not add up exactly


class Item(NamedTuple):
    name: str
    cost: float


@dataclass(frozen=True)
class Slot:
    """One character's lever: points at a cost `each`, or `items` with its own first."""

    character: Character
    key: str
    each: float = 0
    items: Sequence[Item] = ()

    def cost(self, amount: int) -> float:
        return round(float(self.items[amount].cost if self.items else amount * self.each), 9)


class Shop:
    def __init__(
        self, match_up: MatchUp, budget: int, kinds: list[str], lock: parsing.Names, method: Method
    ) -> None:
        self.match_up, self.levers, self.budget = match_up, match_up.levers, budget
        self.notes: list[str] = []
        self.assumed: list[str] = []
        levers = self.levers.unlocked(match_up.distinct_on_a, kinds, lock)
        keys = dict.fromkeys(key for _, key in levers)
        idle = [
            k for k in keys if k in (*self.levers.skills, "attacks") and not match_up.matters(k)
        ]
        quick = match_up.is_quick()
        stays_exact = method == "exact" or (method == "auto" and not match_up.sells_attacks)
        if quick and stays_exact and "attacks" in keys and "attacks" not in idle:
            idle.append("attacks")
            self.notes.append(ATTACKS_LEFT_OUT)
        slots = [self._slot(character, key) for character, key in levers if key not in idle]
        self.slots = [slot for slot in slots if len(slot.items) != 1]
        self.points = [n for n, slot in enumerate(self.slots) if not slot.items]
        self.nothing: Spending = (0,) * len(self.slots)
        self._sides: dict[Spending, Side] = {}
        self.exact = quick and all(
            match_up.is_quick(self.side(with_amount(self.nothing, n, amount)))
            for n, slot in enumerate(self.slots)
            for amount in (range(len(slot.items)) if slot.items else [1] * (slot.key == "attacks"))
        )
        self.notes += match_up.skill_notes() if "skill" in keys else []
        self.notes += match_up.weapon_notes() if WEAPON in keys else []
        self.notes = list(dict.fromkeys(self.notes))
        self.assumed = self._costs_assumed() + list(dict.fromkeys(self.assumed))

    def _slot(self, character: Character, key: str) -> Slot:
        levers = self.levers
        if key not in (WEAPON, WORN):
            return Slot(character, key, levers.cost(character, key)[0])
        own, what = levers.item(character, key), "weapon" if key == WEAPON else "armour"
        prices = {name: levers.price(key, name) for name in levers.equipment(character, key)}
        worth = levers.price(key, own)
        if worth is None and all(price is None for price in prices.values()):
            self.assumed += [f"No {what} has a price, so a swap is free."] * bool(prices)
            return Slot(character, key, items=[Item(name, 0) for name in (own, *prices)])
        if unpriced := [name for name, price in prices.items() if price is None]:
            self.assumed.append(f"What has no price cannot be bought: {listed(unpriced, 8)}.")
        if worth is None:
            self.assumed.append(f"{character.name}'s {what} has no price, and sells for nothing.")
        rate = levers.rules.settings.costs.get("price")
        if rate is None:
            self.assumed.append("1 of a listed price costs 1 point. costs.price sets another rate.")
        items = [
            Item(name, (price - (worth or 0)) * (rate or 1))
            for name, price in prices.items()
            if price is not None
        ]
        return Slot(character, key, items=[Item(own, 0), *items])

    def _costs_assumed(self) -> list[str]:
        guessed: dict[float, dict[str, None]] = {}
        for slot in (self.slots[n] for n in self.points):
            if not self.levers.cost(slot.character, slot.key)[1]:
                guessed.setdefault(slot.each, {})[slot.key] = None
        costs = "; ".join(f"{listed(keys, 20)} {each:g}" for each, keys in guessed.items())
        return [f"What a point costs, where the rules' [costs] do not say: {costs}."] * bool(costs)

    def side(self, way: Spending) -> Side:
        if way not in self._sides:
            self._sides[way] = self.match_up.changed(lambda each: self._bought(each, way))
        return self._sides[way]

    def _bought(self, character: Character, way: Spending) -> Character:
        own = [
            (s, n) for s, n in zip(self.slots, way, strict=True) if n and s.character is character
        ]
        # Equipment comes first, so that points of skill go to the weapon that is then in hand.
        for slot, amount in sorted(own, key=lambda pair: not pair[0].items):
            if slot.key == WEAPON:
                character = armed(character, slot.items[amount].name)
            elif slot.key == WORN:
                character = self.levers.equipment(character, WORN)[slot.items[amount].name]
            else:
                character = self.levers.raised(character, slot.key, amount)
        return character

    def value(self, way: Spending, n: int) -> int | str | None:
        slot = self.slots[n]
        if slot.items:
            return slot.items[way[n]].name
        return self.levers.value(self._bought(slot.character, way), slot.key)

    def left(self, way: Spending) -> float:
        spent = sum(slot.cost(amount) for slot, amount in zip(self.slots, way, strict=True))
        return round(self.budget - spent, 6) + 0.0

    def _affordable(self, n: int, left: float) -> int:
        return min(math.floor(left / self.slots[n].each + _HAIR), limits.VALUE)

    def filled(self, way: Spending, n: int) -> Spending:
        """With as many points on slot `n` as the others leave room for, if any."""
        most = self._affordable(n, self.left(with_amount(way, n, 0)))
        return with_amount(way, n, max(most, 0))

    def even(self, way: Spending) -> Spending:
        """With this way's equipment, and the rest of the budget in equal shares."""
        way = tuple(amount * (n not in self.points) for n, amount in enumerate(way))
        share = max(self.left(way), 0) / max(len(self.points), 1)
        way = tuple(
            self._affordable(n, share) if n in self.points else a for n, a in enumerate(way)
        )
        while within := [
            n for n in self.points if way[n] < limits.VALUE and self.slots[n].each <= self.left(way)
        ]:
            n = min(within, key=lambda n: self.slots[n].cost(way[n] + 1))
            way = with_amount(way, n, way[n] + 1)
        return way

    def all_ways(self) -> Iterator[Spending]:
        """Each choice of equipment, with each way to share out the rest. Some cost too much."""
        dearest_first = sorted(self.points, key=lambda n: -self.slots[n].each)

        def shared(way: Spending, slots: list[int]) -> Iterator[Spending]:
            if len(slots) < 2:
                yield self.filled(way, slots[0]) if slots else way
                return
            for amount in range(self.filled(way, slots[0])[slots[0]] + 1):
                yield from shared(with_amount(way, slots[0], amount), slots[1:])

        for way in itertools.product(*(range(len(slot.items) or 1) for slot in self.slots)):
            yield from shared(way, dearest_first)


def with_amount(way: Spending, n: int, amount: int) -> Spending:
    return (*way[:n], amount, *way[n + 1 :])

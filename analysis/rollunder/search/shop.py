"""What side A can buy with a budget, at what cost, and the ways to spend it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rollunder import limits, parsing
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.roster.builds import newly_barred, prerequisites, with_talents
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
from rollunder.search.levers.talents import TalentLever
from rollunder.search.match_up import MatchUp
from rollunder.words import listed

# A way to spend. It has an amount for each slot: the points above the least that it can have, or
# the place of the offer taken.
Spending: TypeAlias = tuple[int, ...]

_TOLERANCE = 1e-9  # costs such as 0.2 do not add up exactly


@dataclass(frozen=True)
class Slot:
    """One lever of one character, on which the budget can be spent."""

    character: Character
    lever: Lever
    most: int  # the greatest amount
    now: int = 0  # the amount that leaves the character as it is
    point_cost: float = 0  # for a number
    offers: Sequence[Offer] = ()  # for an item or a talent, which is had or not

    def cost(self, amount: int) -> float:
        """Below 0 for what is sold back."""
        points = self.offers[amount].cost if self.offers else (amount - self.now) * self.point_cost
        return round(float(points), 9)

    def bought(self, character: Character, amount: int) -> Character:
        """`character` is this slot's, with whatever it has bought so far."""
        if self.offers:
            old, new = self.offers[self.now].value, self.offers[amount].value
            return self.lever.moved(character, old, new)
        return self.lever.moved(character, self.now, amount)


class Shop:
    """The slots of side A that `kinds` and `lock` leave open, and that bear on its fight.

    To `rebuild` is to let it sell back its talents, and its values down to their least.
    """

    def __init__(
        self,
        match_up: MatchUp,
        budget: int,
        kinds: list[str],
        lock: parsing.Names,
        rebuild: bool,
        sampler: Sampler,
    ) -> None:
        self.match_up, self.budget, self.rebuild = match_up, budget, rebuild
        self.slots: list[Slot] = []
        self.notes: list[str] = []
        self.assumed: list[str] = []
        unlocked = self._unlocked(kinds, lock)
        left_out = [each for _, each in unlocked if match_up.leaves_out(each, sampler)]
        self.notes += dict.fromkeys(lever.why_not_exact for lever in left_out)
        self._stock([(character, lever) for character, lever in unlocked if lever not in left_out])
        a = match_up.a
        unpriced = [t.key for t in match_up.levers.numbers(["talents"]) if not t.for_sale(a[0], "")]
        if unpriced and "talents" in kinds:
            self.assumed.append(f"A talent with no cost cannot be bought: {listed(unpriced)}.")

        # The places of the slots, by their kind.
        places = [*enumerate(self.slots)]
        self.numbers = [n for n, slot in places if not slot.offers]
        self.talents = [n for n, slot in places if isinstance(slot.lever, TalentLever)]
        self.items = [n for n, slot in places if isinstance(slot.lever, ItemLever)]
        self.as_now: Spending = tuple(slot.now for slot in self.slots)
        self.nothing: Spending = (0,) * len(self.slots)  # where every search starts
        self._sides: dict[Spending, Side] = {}
        self.exact = match_up.is_quick() and all(map(self._stays_exact, range(len(self.slots))))

    def _unlocked(self, kinds: list[str], lock: parsing.Names) -> list[tuple[Character, Lever]]:
        """Each character with each lever that is for sale, and that could bear on the fight."""
        match_up, compiler = self.match_up, self.match_up.compiler
        talents = match_up.levers.numbers(["talents"]) if "talents" in kinds else []
        # A talent may read a value that the fight does not yet. So each is asked what would matter
        # to it with all the talents that it can use.
        unable, gifted = set[tuple[Character, Lever]](), dict[Character, Character]()
        for character in match_up.distinct_on_a:
            taking = {lever: lever.raised(character, 1) for lever in talents}
            faults = compiler.faults_of_each([*taking.values()])
            unable |= {(character, lever) for lever, each in taking.items() if faults[each]}
            self.notes += [
                f"{character.name} cannot take {lever.key}. {faults[each][0]}"
                for lever, each in taking.items()
                if faults[each]
            ]
            able = [lever.key for lever, each in taking.items() if not faults[each]]
            with_all = with_talents(character, dict.fromkeys([*character.talents, *able]))
            gifted[character] = with_all if able and not compiler.faults([with_all]) else character
        side, whose = [gifted[each] for each in match_up.a], {v: k for k, v in gifted.items()}
        self.statistics_used = compiler.statistics_used(side)
        unlocked = match_up.levers.unlocked(whose, kinds, lock)
        levers = dict.fromkeys(lever for _, lever in unlocked)
        self.notes += [note for lever in levers for note in lever.notes(match_up.a)]
        useful = [lever for lever in levers if lever.matters(side, match_up.b)]
        own = [(whose[each], lever) for each, lever in unlocked if lever in useful]
        return [pair for pair in own if pair not in unable]

    def _stock(self, levers: list[tuple[Character, Lever]]) -> None:
        """Make the slots, and say what had to be assumed about their costs."""
        guessed: dict[float, list[str]] = {}  # the keys that have each assumed cost
        about_prices: list[str] = []
        for character, lever in levers:
            if isinstance(lever, NumberLever):
                cost = lever.cost(character)
                make = self._talent if isinstance(lever, TalentLever) else self._number
                self.slots += make(character, lever, cost.points)
                if not cost.stated:
                    guessed.setdefault(cost.points, []).append(lever.key)
            elif isinstance(lever, ItemLever):
                offers, assumed = lever.offers(character)
                about_prices += assumed
                if len(offers) > 1:
                    self.slots.append(Slot(character, lever, len(offers) - 1, offers=offers))
        if guessed:
            costs = "; ".join(
                f"{listed(dict.fromkeys(keys), 20)} {points:g}" for points, keys in guessed.items()
            )
            self.assumed.append(
                f"What a point costs, where the rules' [costs] do not say: {costs}."
            )
        self.assumed += dict.fromkeys(about_prices)

    def _number(self, character: Character, lever: NumberLever, cost: float) -> list[Slot]:
        """A value above its most can stay, but one below a stated least has to be raised."""
        now = lever.value(character) or 0
        least, most = lever.bound(character, "least"), lever.bound(character, "most")
        low, high = now, max(most.value, now) if most else limits.VALUE
        if least and least.stated:
            low = least.value if self.rebuild else max(least.value, now)
        elif least and self.rebuild:
            low = min(least.value, now)
        return [Slot(character, lever, max(high - low, 0), now - low, point_cost=cost)]

    def _talent(self, character: Character, lever: NumberLever, cost: float) -> list[Slot]:
        if (has := lever.value(character) or 0) and not self.rebuild:
            return []
        offers = [Offer(0, -cost), Offer(1, 0)] if has else [Offer(0, 0), Offer(1, cost)]
        return [Slot(character, lever, 1, has, offers=offers)]

    def _stays_exact(self, n: int) -> bool:
        """Whether the fight still has an exact answer with anything from slot `n`."""
        slot = self.slots[n]
        amounts = [slot.now + 1] if slot.lever.why_not_exact else range(len(slot.offers))
        sides = (self.side(with_amount(self.as_now, n, amount)) for amount in amounts)
        return all(map(self.match_up.is_quick, sides))

    # What a way to spend gives, and whether it is allowed.

    def side(self, way: Spending) -> Side:
        """Side A after spending in this way."""
        if way not in self._sides:
            self._sides[way] = with_each_changed(self.match_up.a, lambda c: self._bought(c, way))
        return self._sides[way]

    def _bought(self, character: Character, way: Spending) -> Character:
        own = [
            (slot, amount)
            for slot, amount in zip(self.slots, way, strict=True)
            if amount != slot.now and slot.character is character
        ]
        # Equipment comes first, so that points of skill go to the weapon that is then in hand.
        for slot, amount in sorted(own, key=lambda pair: not pair[0].offers):
            character = slot.bought(character, amount)
        return character

    def value(self, way: Spending, n: int) -> Value | None:
        """The value of slot `n`, with whatever follows from the other purchases."""
        slot = self.slots[n]
        if slot.offers:
            return slot.offers[way[n]].value
        return slot.lever.value(self._bought(slot.character, way))

    def left(self, way: Spending) -> float:
        """What is left of the budget. Below 0 if this way costs too much."""
        spent = sum(slot.cost(amount) for slot, amount in zip(self.slots, way, strict=True))
        return round(self.budget - spent, 6) + 0.0  # adding 0.0 turns -0.0 into 0.0

    def allows(self, way: Spending) -> bool:
        """Whether it is within the budget, and keeps to what each talent requires and excludes."""
        if self.left(way) < 0:
            return False
        rules = self.match_up.roster.rules
        changed = zip(self.match_up.a, self.side(way), strict=True) if rules.talents else ()
        return not any(newly_barred(before, after, rules) for before, after in changed)

    # Ways to spend.

    def _affordable(self, n: int, budget: float) -> int:
        """The amount for slot `n`, if this much can be spent on raising it from its least."""
        slot = self.slots[n]
        return max(min(math.floor(budget / slot.point_cost + _TOLERANCE), slot.most), 0)

    def filled(self, way: Spending, n: int) -> Spending:
        """With as many points on slot `n` as the others leave room for, if any."""
        return with_amount(way, n, self._affordable(n, self.left(with_amount(way, n, 0))))

    def even(self, way: Spending) -> Spending:
        """With this way's talents and equipment, and the rest of the budget in equal shares."""
        way = tuple(0 if n in self.numbers else amount for n, amount in enumerate(way))
        # What one slot has no room for is shared among the others, so the smallest go first.
        by_room = sorted(self.numbers, key=lambda n: self.slots[n].most * self.slots[n].point_cost)
        left = self.left(way)
        for done, n in enumerate(by_room):
            share = left / (len(by_room) - done)
            way = with_amount(way, n, self._affordable(n, share))
            left -= min(share, self.slots[n].most * self.slots[n].point_cost)
        # What rounding left over goes, a point at a time, to the slot that would then cost least.
        while within_reach := [
            n
            for n in self.numbers
            if way[n] < self.slots[n].most and self.slots[n].point_cost <= self.left(way)
        ]:
            n = min(within_reach, key=lambda n: (way[n] + 1) * self.slots[n].point_cost)
            way = with_amount(way, n, way[n] + 1)
        return way

    def taking(self, way: Spending, *places: int) -> Spending:
        """With the talents of one character's slots, and any others that they require."""
        owner = self.slots[places[0]].character
        own = {self.slots[n].lever.key: n for n in self.talents if self.slots[n].character is owner}
        wanted = [self.slots[n].lever.key for n in places]
        required = prerequisites(self._bought(owner, way), wanted, self.match_up.roster.rules)
        for name in own.keys() & {*wanted, *(required or ())}:
            way = with_amount(way, own[name], 1)
        return way

    def all_ways(self) -> Iterator[Spending]:
        """Each choice of equipment and talents that the budget covers, with each way to share out
        the rest. Some of these break what a talent requires or excludes.
        """
        dearest_first = sorted(self.numbers, key=lambda n: -self.slots[n].point_cost)

        def shared(way: Spending, slots: list[int]) -> Iterator[Spending]:
            """Each amount for the first of `slots`, and so on. The last takes what is left."""
            if len(slots) < 2:
                yield self.filled(way, slots[0]) if slots else way
                return
            first, *rest = slots
            for amount in range(self.filled(way, first)[first] + 1):
                yield from shared(with_amount(way, first, amount), rest)

        def chosen(way: Spending, slots: list[int]) -> Iterator[Spending]:
            """This way, and each with some of `slots` changed. Those can only cost more."""
            yield from shared(way, dearest_first)
            for place, n in enumerate(slots):
                for amount in {*range(self.slots[n].most + 1)} - {way[n]}:
                    if self.left(changed := with_amount(way, n, amount)) >= 0:
                        yield from chosen(changed, slots[place + 1 :])

        cheapest = tuple(min(range(len(slot.offers) or 1), key=slot.cost) for slot in self.slots)
        return chosen(cheapest, [*self.items, *self.talents])


def with_amount(way: Spending, n: int, amount: int) -> Spending:
    return (*way[:n], amount, *way[n + 1 :])

"""What every lever can do, and its two shapes: a number that moves, and an item that is swapped.

A lever belongs to one game, and holds no character. It never changes one, but returns a copy.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from rollunder import limits, parsing
from rollunder.errors import RollunderError, choose
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.roster.characters import Character, Roster
from rollunder.game.roster.derived import Profile
from rollunder.game.rules.rules import Rules
from rollunder.words import listed

Value: TypeAlias = int | str  # a number, or the name of an item


def with_each_changed(side: Side, change: Callable[[Character], Character]) -> Side:
    """The side with everyone changed. Copies of one character stay copies of one."""
    changed = {character: change(character) for character in dict.fromkeys(side)}
    return [changed[character] for character in side]


class Lever(ABC):
    """One thing that `worth`, `tune`, `spend` and `balance` can change, such as Toughness."""

    # The words of --change that take it in. With none, only `tune` changes it.
    kinds: ClassVar[tuple[str, ...]] = ("statistics",)
    # If a change to it costs a duel its exact answer, the note that says why it is left out.
    why_not_exact: ClassVar[str] = ""

    def __init__(self, key: str, roster: Roster, compiler: Compiler) -> None:
        self.key = key  # its name in tables, in --stat and in the rules' [costs]
        self.roster, self.rules, self.compiler = roster, roster.rules, compiler

    @classmethod
    @abstractmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        """The key of each lever of this class that the roster's game has."""

    @abstractmethod
    def value(self, character: Character) -> Value | None:
        """What fights use, whether or not the roster gives it. None if that is no one value."""

    @abstractmethod
    def moved(self, character: Character, old: Value, new: Value) -> Character:
        """The character with this lever moved from `old` to `new`."""

    @abstractmethod
    def matters(self, a: Side, b: Side) -> bool:
        """Whether a change to side A could make a difference in its fight with side B."""

    @abstractmethod
    def sides_to_tune(
        self, a: Side, b: Side, asked: parsing.Values | None
    ) -> tuple[Value | None, dict[Value, Side]]:
        """Side A's value now, and side A with each value that `tune` tries, smallest change first.

        `asked` is the user's --range, if any.
        """

    @abstractmethod
    def values_to_balance(
        self, character: Character, most_change: float, asked: Sequence[int] | None
    ) -> Sequence[Value]:
        """The values that `balance` may give. `asked` is the user's --range, if any."""

    @abstractmethod
    def for_sale(self, character: Character, kind: str) -> bool:
        """Whether `spend` and `balance` may change it, under this one of its `kinds`."""

    def replaces(self) -> str | None:
        """The key of a lever that is not for sale when this one is."""
        return None

    def cells(self, character: Character) -> list[str]:
        """The roster's cells that a change is written back to."""
        return [self.key]

    def notes(self, side: Side) -> list[str]:
        """What a reader needs to know about how it was changed, or why it was not."""
        return []

    @property
    def lock_word(self) -> str:
        """Its name in --lock."""
        return self.key

    @property
    def has_listed_cost(self) -> bool:
        return self.key in self.rules.settings.costs


class PointCost(NamedTuple):
    points: float  # of the budget, for one point of the lever
    stated: bool  # by the rules. Otherwise it is our assumption.


class Bound(NamedTuple):
    """The least or the most that a player can give a value."""

    value: int
    stated: bool  # by the rules. Otherwise it is our assumption.


class NumberLever(Lever):
    """A number on the sheet. As it stands, this suits a roster column named `key`."""

    # The option of `worth` that sets its step, if any does.
    step_option: ClassVar[Literal["step", "armour_step"] | None] = "step"
    # How far its curve runs either way, if a point is so large that --span would be too far.
    curve_reach: ClassVar[int | None] = None
    least_on_curve: ClassVar[int] = 0
    # A curve names the points at which a rule gives more, unless every point is such a one.
    has_breakpoints: ClassVar[bool] = True
    # `balance` never gives 0, which these games treat as ruin.
    least_in_balance: ClassVar[int] = 1
    # Whether it is a statistic or a skill. Their steps are alike enough to be ranked against one
    # another, and the --range of `balance` is for them alone.
    is_score: ClassVar[bool] = False
    # The key under the rules' [limits] that is for all levers of its class, if there is one.
    group: ClassVar[str] = ""

    # Its value and its effect.

    def value(self, character: Character) -> int | None:
        if (cell := self._column(character)) in character.numbers:
            return character.numbers[cell]
        return self.default(character)

    def default(self, character: Character) -> int | None:
        """The value that the rules work out for an empty cell."""
        return self._before_talents(character, self.compiler.value(character, self.key))

    def _before_talents(self, character: Character, in_fights: int | None) -> int | None:
        """What its cell would hold. Talents add to that, and must not be counted twice."""
        return None if in_fights is None else in_fights - character.added(self.key, self.rules)

    def raised(self, character: Character, amount: int) -> Character:
        """The character with `amount` more, or as it is if it has no one value."""
        if not amount or self.value(character) is None:
            return character
        return self.with_more(character, amount)

    def with_more(self, character: Character, amount: int) -> Character:
        """The lever's effect, for a subclass to override. `amount` may be negative."""
        return character.changed({self._column(character): (self.value(character) or 0) + amount})

    def moved(self, character: Character, old: Value, new: Value) -> Character:
        return self.raised(character, int(new) - int(old))

    def side_raised(self, side: Side, amount: int) -> Side:
        return with_each_changed(side, lambda character: self.raised(character, amount))

    def cells(self, character: Character) -> list[str]:
        """Only those that the roster has filled in."""
        return self._filled(character, [self._column(character)])

    def _column(self, character: Character) -> str:
        return self.compiler.fighter(character).column(self.key)

    @staticmethod
    def _filled(character: Character, cells: Iterable[str]) -> list[str]:
        return [cell for cell in cells if cell in character.numbers]

    def matters(self, a: Side, b: Side) -> bool:
        return self._changes_the_fight(a, b, [1])

    def _changes_the_fight(self, a: Side, b: Side, amounts: Iterable[int]) -> bool:
        """Whether any of these amounts compiles to another fight."""
        return any(self.compiler.alike([(a, b), *((self.side_raised(a, n), b) for n in amounts)]))

    # For `worth`.

    def step(self, character: Character) -> int:
        """A change that is small but tells: a tenth of an ordinary value, and at least 1."""
        return max((self.ordinary(character) + 5) // 10, 1)

    def ordinary(self, character: Character) -> int:
        """The size of an ordinary value, which scales the step and any cost that is assumed."""
        return abs(self.value(character) or 0)

    def has_row(self, a: Side, b: Side) -> bool:
        """Whether `worth` lists it."""
        return self.matters(a, b)

    def why_not_raised(self, side: Side) -> list[str]:
        """A note, if some of the side have no one value to add to."""
        return []

    def is_charted(self, side: Side) -> bool:
        """Whether it has a curve in the chart of `worth`, and not only with --by curve."""
        return True

    def amounts_on_curve(self, side: Side, span: int) -> Sequence[int]:
        """The amounts to add, in order, up to `span` either way."""
        values = [value for value in map(self.value, dict.fromkeys(side)) if value is not None]
        reach = min(span, self.curve_reach or span)
        room_below = max(min(values, default=0) - self.least_on_curve, 0)
        return range(-min(reach, room_below), reach + 1)

    # For `tune`.

    def sides_to_tune(
        self, a: Side, b: Side, asked: parsing.Values | None
    ) -> tuple[int | None, dict[Value, Side]]:
        now = self.side_value(a)
        if asked is None:
            values = list(self.usual_range(a, b, now or 0))
        else:
            values = parsing.values(asked, f"value of {self.key}")
        nearest_first = sorted(values, key=lambda value: abs(value - (now or 0)))
        return now, {value: self.side_with(a, value) for value in nearest_first}

    def usual_range(self, a: Side, b: Side, now: int) -> Iterable[int]:
        return usual_values(self.rules, now)

    def side_value(self, side: Side) -> int | None:
        """The value that `tune` starts from, which is the first character's."""
        return self.value(side[0])

    def side_with(self, side: Side, value: int) -> Side:
        """The side with everyone at this value."""

        def with_value(character: Character) -> Character:
            if (now := self.side_value([character])) is None:
                return character.changed({self.key: value})
            return self.raised(character, value - now)

        return with_each_changed(side, with_value)

    # For `spend` and `balance`.

    def for_sale(self, character: Character, kind: str) -> bool:
        """A value that a rule works out is left to follow its statistics, unless it has a cost."""
        offered = bool(self.cells(character)) or self.has_listed_cost
        return offered and self.value(character) is not None

    def cost(self, character: Character) -> PointCost:
        """Unless the rules say, an ordinary value costs as much as an ordinary statistic."""
        settings = self.rules.settings
        if self.key in settings.costs:
            return PointCost(settings.costs[self.key], stated=True)
        of_a_statistic = settings.characters.ordinary * settings.costs.get("statistics", 1)
        return PointCost(round(of_a_statistic / max(self.ordinary(character), 1), 1), stated=False)

    def bound(self, character: Character, end: Literal["least", "most"]) -> Bound | None:
        """One end of what a player can give it, as the rules' [limits] say, or as we assume."""
        stated = self.rules.settings.limits
        for key in (self.key, self.group):
            if key in stated and (formula := getattr(stated[key], end)):
                return Bound(formula.number(Profile(character, self.rules)), stated=True)
        assumed = self.assumed_bounds().get(end)
        return None if assumed is None else Bound(assumed, stated=False)

    def assumed_bounds(self) -> dict[str, int]:
        """Its least and its most, or either, where the rules give none."""
        return {}

    def values_to_balance(
        self, character: Character, most_change: float, asked: Sequence[int] | None
    ) -> Sequence[int]:
        if asked is not None and self.is_score:
            return asked
        now = self.value(character) or 0
        reach = self._reach_in_balance(now, most_change)
        least = max(now - reach, min(self.least_in_balance, now))
        most = min(now + reach, limits.VALUE)
        # A value never crosses a stated limit, or goes further past one.
        if (bound := self.bound(character, "least")) and bound.stated:
            least = max(least, min(bound.value, now))
        if (bound := self.bound(character, "most")) and bound.stated:
            most = min(most, max(bound.value, now))
        return range(least, most + 1)

    def _reach_in_balance(self, now: int, most_change: float) -> int:
        return int(abs(now) * most_change + 1e-9)


class Offer(NamedTuple):
    """A choice that `spend` can make, such as an item, and what that takes from the budget."""

    value: Value
    cost: float


class ItemLever(Lever):
    """One of several things with names, of which a character has one at a time."""

    kinds = ("equipment",)

    @property
    def noun(self) -> str:
        """What one of them is called in a sentence."""
        return self.key

    @abstractmethod
    def value(self, character: Character) -> str:
        """The name of the one that it has. Empty if that has no name."""

    @abstractmethod
    def alternatives(self, character: Character) -> list[str]:
        """The names of the others that it could have."""

    @abstractmethod
    def equipped(self, character: Character, name: str) -> Character:
        """The character with this one in place of its own."""

    def price(self, name: str) -> float | None:
        """Its listed price, if it has one."""
        return None

    def moved(self, character: Character, old: Value, new: Value) -> Character:
        return character if new == old else self.equipped(character, str(new))

    def matters(self, a: Side, b: Side) -> bool:
        return True

    def has_rows(self, side: Side) -> bool:
        """Whether `worth` lists its `swaps`."""
        return True

    def swaps(self, side: Side) -> dict[str, Side]:
        """The side with each alternative, which goes to all of them who can take it."""
        offered = {character: self.alternatives(character) for character in dict.fromkeys(side)}

        def swapped(name: str) -> Side:
            return with_each_changed(
                side, lambda each: self.equipped(each, name) if name in offered[each] else each
            )

        names = dict.fromkeys(name for own in offered.values() for name in own)
        return {name: swapped(name) for name in names}

    def sides_to_tune(
        self, a: Side, b: Side, asked: parsing.Values | None
    ) -> tuple[str, dict[Value, Side]]:
        now = " / ".join(dict.fromkeys(self.value(character) or "as now" for character in a))
        if not (swaps := self.swaps(a)):
            why = self._why_no_swaps(a)
            raise RollunderError(" ".join([f"There is no other {self.noun} to try.", *why]))
        sides = {now: a, **swaps}
        names = list(sides)
        if asked is not None:
            typed = [str(asked)] if isinstance(asked, str | int) else [*map(str, asked)]
            names = [choose(self.key, name, sides) for name in parsing.entries(typed) or [""]]
        return now, {name: side for name, side in sides.items() if name in names}

    def _why_no_swaps(self, side: Side) -> list[str]:
        return self.notes(side)

    def for_sale(self, character: Character, kind: str) -> bool:
        return True

    def offers(self, character: Character) -> tuple[list[Offer], list[str]]:
        """What `spend` can choose from, with its own first, and what was assumed about prices."""
        own = self.value(character)
        own_price = self.price(own)
        prices = {name: self.price(name) for name in self.alternatives(character)}
        if own_price is None and all(price is None for price in prices.values()):
            free = [f"No {self.noun} has a price, so a swap is free."] if prices else []
            return [Offer(name, 0) for name in (own, *prices)], free
        assumed = []
        if unpriced := [name for name, price in prices.items() if price is None]:
            assumed.append(f"What has no price cannot be bought: {listed(unpriced, 8)}.")
        if own_price is None:
            assumed.append(f"{character.name}'s {self.noun} has no price, and sells for nothing.")
        if (rate := self.rules.settings.costs.get("price")) is None:
            assumed.append("1 of a listed price costs 1 point. costs.price sets another rate.")
        others = [
            Offer(name, (price - (own_price or 0)) * (rate or 1))
            for name, price in prices.items()
            if price is not None
        ]
        return [Offer(own, 0), *others], assumed

    def values_to_balance(
        self, character: Character, most_change: float, asked: Sequence[int] | None
    ) -> Sequence[str]:
        return self.alternatives(character)


def usual_values(rules: Rules, now: int) -> range:
    """What `tune` tries of a statistic or a skill."""
    most = max(100, 3 * rules.settings.characters.ordinary, 2 * now)
    return range(1, min(most, limits.VALUE) + 1)

"""The levers that every fight has: health, attacks, rerolls, armour and the head count."""

from collections.abc import Iterable

from rollunder import limits, parsing
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.roster.characters import Character, Roster
from rollunder.search.levers.base import NumberLever


class HealthLever(NumberLever):
    """Health, on every location."""

    has_breakpoints = False

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return ["health"]

    def default(self, character: Character) -> int | None:
        return self._before_talents(character, self.compiler.health(character))

    def with_more(self, character: Character, amount: int) -> Character:
        given = {cell: character.numbers[cell] + amount for cell in self.cells(character)}
        return super().with_more(character, amount).changed(given)

    def cells(self, character: Character) -> list[str]:
        return self._filled(character, ["health", *LocationHealthLever.keys(self.roster)])

    def matters(self, a: Side, b: Side) -> bool:
        return True


class LocationHealthLever(NumberLever):
    """The health of one location, such as health_head."""

    kinds = ()

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return [f"health_{place}" for place in roster.rules.locations]

    def default(self, character: Character) -> int:
        healths = self.compiler.alone(character).full_health[:, 0, 0].tolist()
        if len(healths) == 1:
            raise RollunderError("These rules do not keep health by location. Use --stat health.")
        return int(dict(zip(self.keys(self.roster), healths, strict=True))[self.key])

    def matters(self, a: Side, b: Side) -> bool:
        return self._changes_the_fight(a, b, [-10, 10])


class AttacksLever(NumberLever):
    """The number of attacks in a turn."""

    why_not_exact = (
        "Attacks are left out, since another number of them has no exact answer. "
        "--method simulate includes them."
    )
    step_option = None
    curve_reach = 2
    least_on_curve = 1
    has_breakpoints = False

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return ["attacks"]

    def step(self, character: Character) -> int:
        return 1

    def is_charted(self, side: Side) -> bool:
        return False

    def usual_range(self, a: Side, b: Side, now: int) -> Iterable[int]:
        return range(1, max(6, now + 2) + 1)

    def why_not_raised(self, side: Side) -> list[str]:
        if None in map(self.value, dict.fromkeys(side)):
            return ["Attacks are not raised for one whose number of them changes during a fight."]
        return []


class RerollsLever(NumberLever):
    """How many failed rolls to hit may be rolled again in one fight."""

    why_not_exact = (
        "Rerolls are left out, since a duel with any has no exact answer. "
        "--method simulate includes them."
    )
    step_option = None
    curve_reach = 5
    has_breakpoints = False

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        # A rule file may have its own use for the name.
        taken = (*roster.rules.character_names, *roster.rules.combat_columns)
        return [] if "rerolls" in taken else ["rerolls"]

    def default(self, character: Character) -> int:
        return 0

    def step(self, character: Character) -> int:
        return 1

    def has_row(self, a: Side, b: Side) -> bool:
        """Only if the roster gives it, since most games have no rerolls."""
        return any(map(self.cells, a)) and self.matters(a, b)

    def usual_range(self, a: Side, b: Side, now: int) -> Iterable[int]:
        return range(min(max(10, 2 * now), limits.VALUE) + 1)

    def for_sale(self, character: Character, kind: str) -> bool:
        """No rule file can give it a cost, and one that we assumed would be arbitrary."""
        return False


class LocationArmourLever(NumberLever):
    """The armour of one location, such as armour_head."""

    kinds = ()

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return [f"armour_{place}" for place in roster.rules.locations]

    def default(self, character: Character) -> int:
        return character.numbers.get("armour", 0)

    def matters(self, a: Side, b: Side) -> bool:
        return reads_armour(self.compiler, a)

    def usual_range(self, a: Side, b: Side, now: int) -> Iterable[int]:
        return _armours_to_try(now)


class ArmourLever(NumberLever):
    """Armour, on every location. Its value is that of the thinnest."""

    kinds = ("statistics", "equipment")
    step_option = "armour_step"
    curve_reach = 5
    least_in_balance = 0

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return ["armour"]

    def value(self, character: Character) -> int | None:
        return self._before_talents(character, min(self.compiler.fighter(character).armour))

    def side_value(self, side: Side) -> int | None:
        """The general figure where there is one, since that is what a designer would type."""
        return side[0].numbers.get("armour", self.value(side[0]))

    def with_more(self, character: Character, amount: int) -> Character:
        cells = ["armour", *self._filled(character, LocationArmourLever.keys(self.roster))]
        return character.changed(
            {cell: max(character.numbers.get(cell, 0) + amount, 0) for cell in cells}
        )

    def cells(self, character: Character) -> list[str]:
        return ["armour"]  # an empty cell is armour 0, so it can be written to

    def ordinary(self, character: Character) -> int:
        return 10

    def matters(self, a: Side, b: Side) -> bool:
        return reads_armour(self.compiler, a)

    def has_row(self, a: Side, b: Side) -> bool:
        return True

    def usual_range(self, a: Side, b: Side, now: int) -> Iterable[int]:
        return _armours_to_try(now)

    def for_sale(self, character: Character, kind: str) -> bool:
        """It is equipment, but is also sold with the statistics if the rules give it a cost."""
        offered = kind == "equipment" or self.has_listed_cost
        return offered and reads_armour(self.compiler, [character])

    def _reach_in_balance(self, now: int, most_change: float) -> int:
        return 3  # a fifth of most armour would be nothing


def reads_armour(compiler: Compiler, side: Side) -> bool:
    return compiler.reads(side, "armour") or compiler.reads(side, "most_armour")


def _armours_to_try(now: int) -> range:
    return range(min(max(20, 2 * now), limits.VALUE) + 1)


class HeadCountLever(NumberLever):
    """How many there are of the first character on a side."""

    kinds = ()

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return ["count"]

    def side_value(self, side: Side) -> int:
        return side.count(side[0])

    def side_with(self, side: Side, value: int) -> Side:
        copies = [side[0]] * parsing.whole(value, "head count", 1, limits.COMBATANTS)
        return copies + [character for character in side if character is not side[0]]

    def matters(self, a: Side, b: Side) -> bool:
        return True

    def usual_range(self, a: Side, b: Side, now: int) -> Iterable[int]:
        room = limits.COMBATANTS - len(a) - len(b) + now
        return range(1, min(max(20, 2 * now), room) + 1)

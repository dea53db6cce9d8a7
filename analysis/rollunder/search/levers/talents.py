"""The levers that are talents: numbers that are 1 for a character who has one, and otherwise 0."""

from collections.abc import Iterable, Sequence

from rollunder import parsing
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.roster.builds import barred, newly_barred, with_talents
from rollunder.game.roster.characters import Character, Roster
from rollunder.search.levers.base import NumberLever, PointCost, with_each_changed


class TalentLever(NumberLever):
    """One of the rules' talents."""

    kinds = ("talents",)
    step_option = None
    has_breakpoints = False

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return roster.rules.talents

    def value(self, character: Character) -> int:
        return int(self.key in character.talents)

    def with_more(self, character: Character, amount: int) -> Character:
        others = [name for name in character.talents if name != self.key]
        return with_talents(character, [*others, self.key] if amount > 0 else others)

    def side_raised(self, side: Side, amount: int) -> Side:
        """Only those take it who may."""
        return with_each_changed(
            side, lambda each: self.raised(each, amount) if self._may_take(each) else each
        )

    def _may_take(self, character: Character) -> bool:
        taken = self.with_more(character, 1)
        return not (self.value(character) or newly_barred(character, taken, self.rules))

    def cells(self, character: Character) -> list[str]:
        return ["talents"]

    def matters(self, a: Side, b: Side) -> bool:
        """Even one that does nothing alone may be required by another, or work with it."""
        return True

    def step(self, character: Character) -> int:
        return 1

    def has_row(self, a: Side, b: Side) -> bool:
        return any(map(self._may_take, a))

    def why_not_raised(self, side: Side) -> list[str]:
        return [
            f"{each.name} has {self.key} already."
            if self.value(each)
            else f"{each.name} does not take {self.key}, which "
            f"{barred(each, self.key, self.rules) or 'its other talents rule out'}."
            for each in dict.fromkeys(side)
            if not self._may_take(each)
        ]

    def is_charted(self, side: Side) -> bool:
        return False

    def amounts_on_curve(self, side: Side, span: int) -> Sequence[int]:
        return 0, 1

    def usual_range(self, a: Side, b: Side, now: int) -> Iterable[int]:
        return 0, 1

    def side_with(self, side: Side, value: int) -> Side:
        return super().side_with(side, parsing.whole(value, f"value of {self.key}", 0, 1))

    def for_sale(self, character: Character, kind: str) -> bool:
        return self.has_listed_cost or not self._any_has_a_cost

    @property
    def has_listed_cost(self) -> bool:
        return self.rules.talents[self.key].cost is not None

    @property
    def _any_has_a_cost(self) -> bool:
        return any(talent.cost is not None for talent in self.rules.talents.values())

    def cost(self, character: Character) -> PointCost:
        listed = self.rules.talents[self.key].cost
        return PointCost(1, stated=False) if listed is None else PointCost(listed, stated=True)

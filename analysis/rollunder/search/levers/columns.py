"""The levers that a designer makes, by declaring a roster column and reading it in a formula."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rollunder import limits
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.roster.characters import Character, Roster
from rollunder.game.rules.names import choice_name
from rollunder.game.rules.rules import Rules
from rollunder.search.levers.base import ItemLever, NumberLever
from rollunder.search.levers.scores import SkillLever
from rollunder.words import listed


class ColumnLever(NumberLever):
    """A column of numbers, from [combat.columns] or [columns], that is not a skill."""

    step_option = None
    curve_reach = 5
    least_in_balance = 0

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        rules = roster.rules
        of_combat = [key for key, column in rules.combat_columns.items() if not column.one_of]
        return [*of_combat, *rules.settings.columns]

    def default(self, character: Character) -> int | None:
        if self._column(character) in character.unusable:
            return None
        if self.key not in self.rules.combat_columns:
            return self.rules.settings.columns[self.key].default
        # A default that reads the weapon or a state has no one value that could go in the cell.
        return super().default(character) if _follows_the_sheet(self.rules, self.key) else None

    def matters(self, a: Side, b: Side) -> bool:
        # A foe can call on a column that one's own twin would not, as a gun may on cover.
        return _is_read(self, a) or (_is_read(self, b) and super().matters(a, b))

    def has_row(self, a: Side, b: Side) -> bool:
        return any(self.value(character) is not None for character in a) and self.matters(a, b)

    def why_not_raised(self, side: Side) -> list[str]:
        unraised = [c.name for c in side if _is_read(self, [c]) and self.value(c) is None]
        if not unraised:
            return []
        who = listed(dict.fromkeys(unraised))
        return [f"{self.key} is not raised for {who}, since it is dice or depends on the fight."]

    def is_charted(self, side: Side) -> bool:
        return any(map(self.cells, side))

    def amounts_on_curve(self, side: Side, span: int) -> Sequence[int]:
        amounts = super().amounts_on_curve(side, span)
        return [amount for amount in amounts if self._works(self.side_raised(side, amount))]

    def usual_range(self, a: Side, b: Side, now: int) -> Iterable[int]:
        values = range(max(min(0, 2 * now), -limits.VALUE), min(max(10, 2 * now), limits.VALUE) + 1)
        return [value for value in values if self._works(self.side_with(a, value))]

    def _works(self, side: Side) -> bool:
        """A formula need not allow for every value: it may divide by this one, for instance."""
        return not self.compiler.faults(side)

    def for_sale(self, character: Character, kind: str) -> bool:
        """Only if it has a cost. Without one, it may be a mere bonus from a statistic."""
        return self.has_listed_cost and self.value(character) is not None


class RosterSkillLever(SkillLever):
    """A skill of the roster's that no step tests. A formula may still read it by name."""

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        # One that the rules know, such as Dodge, goes by their name for it.
        known = {skill for character in roster for skill in character.origin.skills.values()}
        return [skill for skill in roster.skills if skill not in known]

    def has_row(self, a: Side, b: Side) -> bool:
        # The weapon's own skill changes the fight too, but it has a row already, as `skill`.
        return _is_read(self, [*a, *b]) and self.matters(a, b)

    def for_sale(self, character: Character, kind: str) -> bool:
        return False


class ChoiceLever(ItemLever):
    """A column of words, such as a defence that is either dodge or parry."""

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return [key for key, column in roster.rules.combat_columns.items() if column.one_of]

    def value(self, character: Character) -> str:
        return character.choices.get(self.key, "")

    def alternatives(self, character: Character) -> list[str]:
        words = self.rules.combat_columns[self.key].one_of
        return [word for word in words if word != self.value(character)]

    def equipped(self, character: Character, name: str) -> Character:
        return replace(character, choices={**character.choices, self.key: name})

    def matters(self, a: Side, b: Side) -> bool:
        words = self.rules.combat_columns[self.key].one_of
        return any(self.compiler.reads([*a, *b], choice_name(self.key, word)) for word in words)

    def has_rows(self, side: Side) -> bool:
        """A fighter whose cell is empty already chooses for itself."""
        return any(map(self.value, side))

    def for_sale(self, character: Character, kind: str) -> bool:
        return False


def _is_read(lever: NumberLever, characters: Side) -> bool:
    """Whether their fights read its column, directly or through a derived value."""
    read = lever.compiler.names_read(characters)
    return lever.key in read or lever.key in lever.rules.inputs(read)


def _follows_the_sheet(rules: Rules, name: str) -> bool:
    """Whether a name, with its cell empty, is worked out from the character's sheet alone."""
    combat = rules.combat
    if name in combat.columns:
        formula = combat.columns[name].default
    elif name in combat.values:
        formula = combat.values[name]
    else:
        return name in rules.character_names
    return formula is not None and all(_follows_the_sheet(rules, read) for read in formula.names)

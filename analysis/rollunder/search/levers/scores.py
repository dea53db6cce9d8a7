"""The levers that are scores on a sheet: statistics and skills."""

from collections.abc import Iterable

from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.combat.equipment import armed
from rollunder.game.combat.fighter import SLOTS
from rollunder.game.roster.characters import Character, Roster
from rollunder.game.rules.rules import ORDINARY_SKILL
from rollunder.search.levers.base import NumberLever, PointCost
from rollunder.words import listed


class StatisticLever(NumberLever):
    """One of the game's statistics. Whatever is derived from it follows."""

    is_score = True
    group = "statistics"

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return roster.rules.settings.statistics

    def ordinary(self, character: Character) -> int:
        return self.rules.settings.characters.ordinary

    def matters(self, a: Side, b: Side) -> bool:
        """It also does if one of their talents requires it."""
        needs = (self.rules.talents[name].requires for each in a for name in each.talents)
        required = self.rules.inputs(name for each in needs if each for name in each.names)
        return self.key in required or self.key in self.compiler.statistics_used(a)

    def has_row(self, a: Side, b: Side) -> bool:
        """Always, since it is news to a designer that a statistic buys nothing."""
        return True

    def for_sale(self, character: Character, kind: str) -> bool:
        return self.matters([character], []) and super().for_sale(character, kind)

    def cost(self, character: Character) -> PointCost:
        costs = self.rules.settings.costs
        if (stated := costs.get(self.key, costs.get("statistics"))) is not None:
            return PointCost(stated, stated=True)
        # With no costs at all, a point of the budget simply means a point of a statistic.
        talents = self.rules.talents.values()
        return PointCost(1, stated=not costs and all(each.cost is None for each in talents))

    def assumed_bounds(self) -> dict[str, int]:
        ordinary = self.rules.settings.characters.ordinary
        return {"least": -(-ordinary // 2), "most": 2 * ordinary}


class SkillLever(NumberLever):
    """A combat column that a step tests, such as dodge."""

    kinds = ("skills",)
    is_score = True
    group = "skills"

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        rules = roster.rules
        return [key for key in rules.combat_columns if key in rules.combat.skills]

    def ordinary(self, character: Character) -> int:
        return ORDINARY_SKILL

    def matters(self, a: Side, b: Side) -> bool:
        # Tried on the real fight: a foe can call on a skill that one's own twin would not.
        return self._changes_the_fight(a, b, [-10, 10])

    @property
    def has_listed_cost(self) -> bool:
        return super().has_listed_cost or "skills" in self.rules.settings.costs

    def cost(self, character: Character) -> PointCost:
        costs = self.rules.settings.costs
        if self.key not in costs and "skills" in costs:
            return PointCost(costs["skills"], stated=True)
        return super().cost(character)

    def assumed_bounds(self) -> dict[str, int]:
        return {"most": 2 * ORDINARY_SKILL}


class AttackSkillLever(SkillLever):
    """The skill of its attacks: the skill column, the weapon's own skill, or printed chances."""

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return ["skill"]

    def value(self, character: Character) -> int | None:
        printed = self.compiler.fighter(character).attacks["melee"][0].chance
        return super().value(character) if printed is None else printed

    def with_more(self, character: Character, amount: int) -> Character:
        numbers = {name: character.numbers[name] + amount for name in self._skills(character)}
        if has_printed_chances(self.compiler, character):
            for kind in self.compiler.attack_kinds(character):
                if text := character.weapons.get(SLOTS[kind]):
                    moved = self.rules.weapon_reader.with_chances_moved(text, amount)
                    character = armed(character, moved, kind)
        elif not numbers:
            return super().with_more(character, amount)
        return character.changed(numbers)

    def cells(self, character: Character) -> list[str]:
        if skills := self._skills(character):
            return skills
        # A chance with no column of its own is printed in the weapon's cell.
        return [SLOTS["melee"]] if has_printed_chances(self.compiler, character) else []

    def has_row(self, a: Side, b: Side) -> bool:
        # A [fight] section's skill only stands in for a statistic, unless the roster gives one.
        stands_in = self.rules.settings.combat is None and not any(map(self.cells, a))
        return self._is_in_the_rules and not stands_in and self.matters(a, b)

    def for_sale(self, character: Character, kind: str) -> bool:
        return self._is_in_the_rules and super().for_sale(character, kind)

    def notes(self, side: Side) -> list[str]:
        """What `skill` stands for, where that is not a column of that name."""
        meant = [
            f"{character.name}'s {listed(self._skills(character)) or 'printed attack chance'}"
            for character in dict.fromkeys(side)
            if self.cells(character) not in ([], ["skill"])
        ]
        return [f"Here skill is {listed(meant, 20)}."] if meant else []

    @property
    def _is_in_the_rules(self) -> bool:
        rules = self.rules
        return "skill" in rules.combat_columns or bool(
            rules.settings.fight and rules.fight.uses_skill
        )

    def _skills(self, character: Character) -> list[str]:
        """The roster's skills that its attacks use."""
        fighter = self.compiler.fighter(character)
        used = (
            fighter.skill_for(attack, attack.weapon.ranged or kind == "ranged")
            for kind in self.compiler.attack_kinds(character)
            for attack in fighter.attacks[kind]
        )
        return self._filled(character, filter(None, dict.fromkeys(used)))


def has_printed_chances(compiler: Compiler, character: Character) -> bool:
    """Whether any of its attacks brings its own chance, as `Bite 30%, 1D6` does."""
    attacks = compiler.fighter(character).attacks
    kinds = compiler.attack_kinds(character)
    return any(attack.chance is not None for kind in kinds for attack in attacks[kind])

"""The levers that swap a piece of equipment: the weapon, and a named armour."""

from collections.abc import Iterable
from dataclasses import replace

from rollunder.game.combat.compile.compiler import Side
from rollunder.game.combat.equipment import armed, armoured
from rollunder.game.roster.characters import Character, Roster
from rollunder.search.levers.base import ItemLever
from rollunder.search.levers.built_in import reads_armour
from rollunder.search.levers.scores import has_printed_chances
from rollunder.words import listed

WEAPON, WORN = "weapon", "worn"


class WeaponLever(ItemLever):
    """Another of the rules' weapons or, if they list none, of the roster's."""

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return [WEAPON]

    def value(self, character: Character) -> str:
        return self.rules.weapon_name(character.weapons.get(WEAPON) or self.rules.unarmed)

    def alternatives(self, character: Character) -> list[str]:
        rules, compiler = self.rules, self.compiler
        if has_printed_chances(compiler, character):
            return []  # a creature's claws are not equipment
        bearers = (each for each in self.roster if not has_printed_chances(compiler, each))
        held = filter(None, (each.weapons.get(WEAPON) for each in bearers))
        # A sword is not traded for a gun, which would make another character of it.
        ranged = compiler.fighter(character).attacks["melee"][0].weapon.ranged
        return [
            name
            for name in dict.fromkeys(rules.settings.weapons or held)
            if rules.weapon_name(name) != self.value(character)
            and rules.attacks_in(name)[0].weapon.ranged == ranged
            and not compiler.faults([armed(character, name)])
        ]

    def equipped(self, character: Character, name: str) -> Character:
        return armed(character, name)

    def price(self, name: str) -> float | None:
        prices = [attack.weapon.price for attack in self.rules.attacks_in(name)]
        return None if None in prices else sum(filter(None, prices))

    def notes(self, side: Side) -> list[str]:
        """Which weapons are not tried."""
        offered = [self.alternatives(character) for character in dict.fromkeys(side)]
        tried = {*map(self.value, side), *(name for names in offered for name in names)}
        untried = [name for name in self.rules.settings.weapons if name not in tried]
        why = (
            "A weapon is swapped only for one of its kind, melee or ranged, that its bearer has "
            "a skill for, and an attack with its own chance is kept."
        )
        if untried:
            return [f"{why} Not tried: {listed(untried, 8)}."]
        return [] if all(offered) else [why]


class WornLever(ItemLever):
    """Another of the rules' [armours]."""

    @classmethod
    def keys(cls, roster: Roster) -> Iterable[str]:
        return [WORN]

    @property
    def noun(self) -> str:
        return "armour"

    @property
    def lock_word(self) -> str:
        return "armour"

    def value(self, character: Character) -> str:
        return character.choices.get(WORN, "")

    def alternatives(self, character: Character) -> list[str]:
        return [name for name in self.rules.settings.armours if name != self.value(character)]

    def equipped(self, character: Character, name: str) -> Character:
        dressed = armoured(character, 0).changed(self.rules.armour_columns(name))
        return replace(dressed, choices={**character.choices, WORN: name})

    def price(self, name: str) -> float | None:
        armour = self.rules.settings.armours.get(name)
        return armour.get("price") if isinstance(armour, dict) else None

    def matters(self, a: Side, b: Side) -> bool:
        return reads_armour(self.compiler, a)

    def for_sale(self, character: Character, kind: str) -> bool:
        return bool(self.rules.settings.armours)

    def replaces(self) -> str:
        """Where the rules name their armours, those are the only ones to be had."""
        return "armour"

    def _why_no_swaps(self, side: Side) -> list[str]:
        return ["The rules list none under [armours]."]

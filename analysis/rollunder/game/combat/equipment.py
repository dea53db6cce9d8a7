"""A character with other weapons or armour."""

from dataclasses import replace

from rollunder import parsing
from rollunder.game.combat.fighter import SLOTS, AttackKind
from rollunder.game.roster.characters import Character, Roster


def weapons_to_try(cast: Roster, given: parsing.Names, kind: AttackKind = "melee") -> list[str]:
    """Those named, or else those that the rules list, or else those that the roster holds."""
    listed = [
        name
        for name, weapon in cast.rules.settings.weapons.items()
        # In a [combat] section, a firearm is also a weapon in hand.
        if weapon.ranged == (kind == "ranged")
        or (kind == "melee" and not cast.rules.settings.fight)
    ]
    held = [character.weapons.get(SLOTS[kind], cast.rules.unarmed) for character in cast]
    named = parsing.entries(given)
    return list(dict.fromkeys(map(cast.rules.weapon_name, named or listed or held)))


def armed(character: Character, weapon: str, kind: AttackKind = "melee") -> Character:
    return replace(character, weapons={**character.weapons, SLOTS[kind]: weapon})


def armoured(character: Character, armour: int) -> Character:
    """The character with this armour on every location."""
    numbers = {
        key: value for key, value in character.numbers.items() if not key.startswith("armour_")
    }
    return replace(character, numbers={**numbers, "armour": armour})

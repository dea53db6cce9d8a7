"""Names whatever a roster or weapon gives that an attack's formulas do not read."""

from collections.abc import Sequence

from rollunder.errors import notice
from rollunder.game.combat.exact.attacks import TableFighter, names_read
from rollunder.game.combat.fighter import Kind
from rollunder.game.rules.rules import Rules

_QUALITIES = {"modifier": "weapon_modifier", "minimum": "weapon_minimum", "parry": "parry"}


def notice_unread(rules: Rules, fighters: Sequence[TableFighter], kinds: Sequence[Kind]) -> None:
    settings = rules.fight

    def does_nothing(what: str, why: str) -> None:
        notice(f"{what} does nothing in {rules.name}: {why}.")

    if "armour" not in settings.damage.names and any(any(f.armour) for f in fighters):
        does_nothing("Armour", "its fight.damage does not read it")
    given = dict.fromkeys(key for fighter in fighters for key in fighter.character.numbers)
    if "skill" in given and not settings.uses_skill:
        does_nothing("The skill column", "fight.uses_skill is off")
    for kind in kinds:
        if (how := getattr(settings, kind)) is None:
            continue
        read = names_read([settings.damage, how.modifier, how.bonus])
        if how.bonus and "bonus" not in read:
            does_nothing(f"fight.{kind}.bonus", "its fight.damage does not read bonus")
        weapons = [weapon for fighter in fighters if (weapon := fighter.weapons.get(kind))]
        for quality, name in _QUALITIES.items():
            # Only a weapon in the hand can parry.
            unread = name not in read and (kind == "melee" or quality != "parry")
            if unread and any(getattr(weapon, quality) for weapon in weapons):
                does_nothing(f"A {kind} weapon's {quality}", f"fight.{kind} does not read {name}")

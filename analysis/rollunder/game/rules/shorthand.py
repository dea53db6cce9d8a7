"""Spells a [fight] section out as the steps that it stands for."""

import re
from collections.abc import Iterable

from rollunder.game.formulas.formula import Formula
from rollunder.game.rules.combat_schema import FOE
from rollunder.game.rules.names import BUILT_IN, OF_TACTICS, ROLLED, character_names
from rollunder.game.rules.schema import FightRules, Settings

_DAMAGE = {"dice": "weapon", "armour": "foe_armour", **{n: f"attack_{n}" for n in ROLLED}}
# What each setting of a [fight] section becomes, and so what can override it.
BECOMES = {
    "fight.health": ["combat.health", "combat.wound"],
    "fight.attacks": ["combat.attacks"],
    "fight.initiative": ["combat.initiative"],
    "fight.charge": ["combat.charge"],
    "fight.damage": ["combat.attack.hit.hurt"],
    "fight.location": ["combat.attack.hit.locate"],
    **{
        f"fight.{kind}.{key}": [becomes]
        for kind in ("melee", "ranged", "thrown")
        for key, becomes in (
            ("tests", "combat.attack.attack.test"),
            ("modifier", "combat.attack.attack.modifier"),
            ("bonus", "combat.bonus"),
        )
    },
}


def as_steps(fight: FightRules, settings: Settings) -> dict[str, object]:
    own = character_names(settings)

    def spelt(formula: Formula | None) -> str:
        def name(found: re.Match[str]) -> str:
            bare = found[0].removeprefix(FOE)
            # A rule file's own name keeps its meaning, even if steps use it for something else.
            if bare in own and (bare in (*BUILT_IN, *OF_TACTICS) or re.fullmatch(r"[dD]\d+", bare)):
                return found[0].removesuffix(bare) + f"sheet_{bare}"
            return found[0] if found[0] in own else _DAMAGE.get(found[0], found[0])

        return re.sub(r"[^\W\d]\w*", name, formula.text) if formula else "0"

    def by_kind(key: str) -> str:
        melee, ranged, thrown = (
            spelt(getattr(how or fight.melee, key))
            for how in (fight.melee, fight.ranged, fight.thrown)
        )
        if melee == ranged == thrown:
            return melee
        # One who shoots while engaged is in close combat.
        shoots = "ranged and not engaged" if settings.shooting else "volley"
        return f"({thrown}) if thrown else ({ranged}) if {shoots} else ({melee})"

    tested = by_kind("tests")
    hit = {"when": "attack_passed", "hurt": {"foe": spelt(fight.damage)}}
    attack: dict[str, object] = {
        "attack": {
            "test": "skill" if fight.uses_skill else tested,
            "modifier": by_kind("modifier"),
        },
        "hit": hit | ({"locate": spelt(fight.location)} if fight.locations else {}),
    }
    wound: dict[str, object] = {"out": {"out": {"down": "health <= 0"}}}
    state: dict[str, object] = {}
    combat: dict[str, object] = {
        "health": spelt(fight.health),
        "attacks": fight.attacks,
        "initiative": fight.initiative,
        "unarmed": fight.unarmed,
        "charge": fight.charge,
        "bonus": {"value": by_kind("bonus")},
        "columns": {"skill": {"default": tested}} if fight.uses_skill else {},
        "locations": {name: {"on": rolls} for name, rolls in fight.locations.items()},
    }
    if fight.ambush:
        state["surprised"] = {"starts": False}
        test = {"when": "ambushed", "test": spelt(fight.ambush)}
        combat["start"] = {"ambush": test | {"set": {"surprised": "not ambush_passed"}}}
        combat["turn"] = {"surprise": {"stop": "surprised and round_number == 1"}}
    if (zones := fight.zones) and (zones.knock_down or zones.unconscious):
        state["knocked_down"] = {"starts": False}
        get_up = {"when": "knocked_down", "set": {"knocked_down": False}, "stop": True}
        attack = {"get_up": get_up, **attack}
        wound["zone"] = {
            "when": f"0 < health <= max({spelt(zones.knock_down)}, {spelt(zones.unconscious)})",
            "test": spelt(zones.tests),
            "set": {"knocked_down": "knocked_down or not zone_passed"},
            "out": {"down": f"not zone_passed and health <= ({spelt(zones.unconscious)})"},
        }
    return combat | {"state": state, "attack": attack, "wound": wound}


def keys_in_play(settings: Settings, parts: Iterable[str]) -> list[str]:
    """The settings that a fight rests on, given the kinds of attack and the options that it has."""
    fight = settings.fight
    if fight is None or settings.combat is not None:
        return ["combat", "fight", "test.outcomes"]
    always = ("attacks", "initiative", "damage", "uses_skill", "health", "location", "zones")
    keys = [f"fight.{key}" for key in (*always, *parts)]
    return [*keys, "test.margin"] if "margin" in fight.damage.names else keys

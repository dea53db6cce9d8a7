"""Made-up fights for the tests, and how each is put to the toolkit."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import pandas as pd

from reference.battles import DODGES_AMBUSH, SHRUGS_OFF, THRESHOLDS, Battle
from reference.blows import LOCATIONS, UNARMED, WEAPONS, carried, full_health, mean_harm
from reference.characters import commoner, human

BOTH_ZONES = ("knock_down", "unconscious")
SHARED_OPTIONS = {
    "plain": {},
    "first": {"targeting": "first"},
    "weakest": {"targeting": "weakest"},
    "volleys": {"volleys": 2},
    "once": {"once": True},
    "zones": {"zones": BOTH_ZONES},
}
OPTIONS = {
    "imperium": {
        **SHARED_OPTIONS,
        "charge": {"charge": "a"},
        "tested": {"variant": "tested"},
        "tested-once": {"variant": "tested", "once": True},
        "tested-charge": {"variant": "tested", "charge": "b"},
        "volley-charge": {"volleys": 1, "charge": "b", "targeting": "weakest"},
        "together": {"together": True},
        "together-weakest": {"together": True, "targeting": "weakest", "charge": "a"},
        "ambushed-charge": {"ambush": "a", "charge": "a"},
        "one-attack": {"attacks": 1, "targeting": "first"},
    },
    "tempestas": {
        **SHARED_OPTIONS,
        "ambush": {"ambush": "b"},
        "ambushed-volleys": {"ambush": "a", "volleys": 2, "targeting": "first"},
        "knock-down": {"zones": ("knock_down",)},
        "unconscious": {"zones": ("unconscious",), "targeting": "weakest"},
        "two-attacks": {"attacks": 2},
        "two-attacks-zones": {"attacks": 2, "zones": BOTH_ZONES, "targeting": "first"},
        "rolled-off": {"together": False},
        "charge-once": {"charge": "a", "once": True},
        "everything": {"ambush": "b", "charge": "a", "volleys": 1, "zones": BOTH_ZONES},
    },
}
CASES = [(game, option) for game, options in OPTIONS.items() for option in options]


def imperium_fighter(rng, name, most_health):
    # Few Initiatives, so that ties are common.
    row = human(name, WS=rng.randint(45, 100), BS=rng.randint(30, 100), I=rng.choice([40, 50, 50]))
    row.update(Wp=rng.randint(20, 70))
    if most_health:
        row.update(S=rng.randint(40, 65), T=rng.randint(most_health, 2 * most_health))
        row.update(weapon=rng.choice([None, "knife", "staff", "D4"]), armour=rng.randint(0, 1))
        missiles = ["D3", "D4"], ["knife", "D2"]
    else:
        row.update(S=rng.randint(35, 85), T=rng.randint(20, 45), armour=rng.choice([None, 1, 3]))
        row.update(
            weapon=rng.choice([*(w for w in WEAPONS if w not in ("whip", "unarmed")), "2D4"])
        )
        missiles = ["bolt pistol", "D10"], ["spear", "D6+1"]
    row.update(ranged=rng.choice([None, None, *missiles[0]]))
    row.update(thrown=rng.choice([None, *missiles[1]]))
    row.update({f"armour_{place}": rng.choice([None, None, "-", 2, 5]) for place in LOCATIONS})
    row.update(health=rng.choice([None, None, rng.randint(2, most_health or 25)]))
    return row


def tempestas_fighter(rng, name, most_health):
    row = commoner(name, SPD=rng.randint(10, 26), CHR=rng.randint(15, 25), WIL=rng.randint(10, 20))
    row.update(AGI=rng.randint(18, 24), skill=rng.choice([None, rng.randint(55, 105)]))
    # Extra damage is never short of absorbency by much, so that every fight comes to an end.
    row.update(STR=rng.randint(21, 24 if most_health else 34))
    if most_health:
        row.update(health=rng.randint(max(most_health // 2, 2), most_health))
        row.update(weapon=rng.choice([None, "D4"]), ranged=rng.choice([None, "D4+6"]))
        row.update(thrown=rng.choice([None, "D2", "D2"]))
    else:
        row.update(STA=rng.randint(6, 12), PSY=rng.randint(5, 12))
        row.update(health=rng.choice([None, None, rng.randint(8, 25)]))
        row.update(weapon=rng.choice(["D10", "2D6", "D6+3"]), ranged=rng.choice([None, "2D6+4"]))
        row.update(thrown=rng.choice([None, "D6", "D8"]))
    return row


def ranks_clearly(game, me, foes):
    """Whether its attacks rank alike against every foe, however mean harm is reckoned.

    That is with or without the foe's parry and the damage past its health. One with no `weapon`
    must be better off with any missile, since its fists may or may not be ranked.
    """
    attacks, fists = carried(me), [] if me.get("weapon") else [UNARMED]
    if len(attacks + fists) == 1:
        return True
    attacks.sort(key=partial(mean_harm, game, me, foes[0]), reverse=True)
    return all(
        mean_harm(game, me, seen, better, most) > 1.1 * mean_harm(game, me, seen, worse, most)
        for foe in foes
        for seen in (foe, foe | {"weapon": None})
        for most in (None, full_health(game, foe))
        for better, worse in pairwise(attacks + fists)
    )


def leave_clear_choices(game, a, b):
    """Take missiles away until no fight turns on how a close ranking is settled."""
    for side, foes in ((a, b), (b, a)):
        for row in side:
            for dropped in ((), ("thrown",), ("ranged",), ("thrown", "ranged")):
                if ranks_clearly(game, row | dict.fromkeys(dropped), foes):
                    row.update(dict.fromkeys(dropped))
                    break


def made_up(rng, game, option, sizes, most_health=None):
    """A battle with the named options. `most_health` keeps it small enough to work out exactly."""
    make = imperium_fighter if game == "imperium" else tempestas_fighter
    a, b = (
        [make(rng, f"{side}{n}", most_health) for n in range(1, size + 1)]
        for side, size in zip("AB", sizes, strict=True)
    )
    for row in a + b:
        health = full_health(game, row)
        row[THRESHOLDS[game]["knock_down"]] = rng.randint(health // 2, health)
        row[THRESHOLDS[game]["unconscious"]] = rng.randint(health // 4, health // 2)
    leave_clear_choices(game, a, b)
    return Battle(game, a, b, **OPTIONS[game][option])


def troops(battle, sizes, spread=0):
    """The same battle between copies of each side's first fighter, `spread` apart in speed."""
    speed = "I" if battle.game == "imperium" else "SPD"
    a, b = (
        [
            side[0] | {"name": f"{letter}{n + 1}", speed: side[0][speed] + n * spread}
            for n in range(size)
        ]
        for letter, side, size in zip("AB", (battle.a, battle.b), sizes, strict=True)
    )
    return replace(battle, a=a, b=b)


def swapped_sides(battle):
    other = {"a": "b", "b": "a", None: None}
    return replace(
        battle,
        a=battle.b,
        b=battle.a,
        charge=other[battle.charge],
        ambush=other[battle.ambush],
        targeting_a=battle.targeting_b,
        targeting_b=battle.targeting_a,
        retreat_a=battle.retreat_b,
        retreat_b=battle.retreat_a,
    )


def house_rules(battle):
    settings = {f"fight.zones.{zone}": THRESHOLDS[battle.game][zone] for zone in battle.zones}
    if battle.zones and battle.game == "imperium":
        settings["fight.zones.tests"] = SHRUGS_OFF["imperium"]
    if battle.ambush and battle.game == "imperium":
        settings["fight.ambush"] = DODGES_AMBUSH["imperium"]
    if battle.charge and battle.game == "tempestas":
        settings |= {"fight.charge": "charge", "situations.charge.modifier": 10}
    if not battle.shooting:
        settings["shooting"] = False
    if battle.once:
        settings["fight.initiative"] = "once"
    if battle.attacks:
        settings["fight.attacks"] = battle.attacks
    if battle.together is not None:
        settings["initiative.ties"] = "together" if battle.together else "random"
    return settings


def arguments(battle):
    """The keywords of `rollunder.fight` that ask for this battle."""
    tactics = ("volleys", "targeting_a", "targeting_b", "retreat_a", "retreat_b")
    given = {name: value for name in tactics if (value := getattr(battle, name)) is not None}
    return given | {
        "roster": pd.DataFrame(battle.rows),
        "a": ",".join(row["name"] for row in battle.a),
        "b": ",".join(row["name"] for row in battle.b),
        "rules": battle.game,
        "set": house_rules(battle),
        "charge": battle.charge,
        "ambush": battle.ambush,
        "targeting": battle.targeting,
        "variant": battle.variant,
    }


def asking(question, battle, **changes):
    return partial(question, **arguments(battle) | changes)

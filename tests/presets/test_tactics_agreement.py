"""Group fights with shooters, rows and retreats in all ten presets, against the plain readings."""

import random
from collections import Counter
from functools import partial

import pytest

import rollunder as ru
from reference.battles import Battle
from reference.characters import commoner, human
from reference.fights import many_fights
from reference.games import GAMES
from reference.games.fight import Fight
from reference.games.rosters import plain
from reference.verdicts import check_fates, check_rounds, places

pytestmark = pytest.mark.slow

TRIALS, REFERENCE_TRIALS = 8000, 1000
# Each game's four, of whom every side has one each: one who only shoots, one who shoots for choice,
# one who shoots only when it must, and one more. Nobody's two attacks are close in mean harm.
ARMS = {
    "coc7": [
        {"weapon": "revolver", "STR": 40, "SIZ": 50, "attacks": 2, "health": 25, "First Aid": 60},
        {"weapon": "knife", "ranged": "shotgun", "SIZ": 40, "health": 25},
        {"weapon": "3D6", "ranged": "revolver", "health": 25, "First Aid": 25},
        {"weapon": "club", "defence": "fight back", "attacks": 2, "health": 25},
    ],
    "wfrp4": [
        {"weapon": "bow", "BS": 60},
        {"weapon": "dagger", "ranged": "crossbow", "WS": 30, "BS": 65},
        {"weapon": "zweihander", "ranged": "bow", "WS": 65, "BS": 25},
        {"weapon": "crossbow", "BS": 55},
    ],
    "brp": [
        {"weapon": "medium pistol", "DM": "-1D4"},
        {"weapon": "dagger", "ranged": "assault rifle", "DM": "0"},
        {"weapon": "battle axe", "ranged": "medium pistol", "DM": "+2D6"},
        {"weapon": "broadsword", "health": 25},
    ],
    "mythras": [
        {"weapon": "bow", "actions": 3},
        {"weapon": "dagger", "ranged": "rifle", "DM": "0"},
        {"weapon": "long spear", "ranged": "pistol", "DM": "+1D6"},
        {"weapon": "pistol", "DM": "-1D2"},
    ],
    "delta-green": [
        {"weapon": "rifle"},
        {"weapon": "knife", "ranged": "smg burst"},
        {"weapon": "3D6", "ranged": "pistol"},
        {"weapon": "sword", "health": 25},
    ],
    "dark-heresy2": [
        {"weapon": "lasgun", "BS": 55},
        {"weapon": "sword", "ranged": "boltgun", "WS": 30, "BS": 55},
        {"weapon": "power sword", "ranged": "laspistol", "WS": 55, "BS": 30},
        {"weapon": "laspistol", "BS": 60},
    ],
    "eclipse-phase2": [
        {"weapon": "pistol"},
        {"weapon": "club", "ranged": "rifle"},
        {"weapon": "5D10", "ranged": "pistol"},
        {"weapon": "sword", "armour": 7, "dodge": 20},
    ],
    "mothership": [
        {"weapon": "pulse rifle"},
        {"weapon": "crowbar", "ranged": "smg"},
        {"weapon": "3D10", "ranged": "revolver"},
        {"weapon": "2D10"},
    ],
    "imperium": [
        {"ranged": "2D6+2", "BS": 65},
        {"weapon": "knife", "ranged": "2D10", "BS": 70},
        {"weapon": "power sword", "thrown": "knife", "WS": 65, "S": 70},
        {"weapon": "bolt pistol", "BS": 65, "WS": 30},
    ],
    "tempestas": [
        {"ranged": "2D6+10", "health": 20},
        {"weapon": "D4", "thrown": "3D6", "health": 20},
        {"weapon": "3D6", "ranged": "D4+7", "health": 20},
        {"weapon": "D10", "health": 20},
    ],
}
# Which of the four stand in each side's back row, and the options. The first has no retreat by B,
# so that back rows come to be reached.
PLANS = {
    "rows": ([0, 2], [1, 3], {"targeting_a": "weakest", "retreat_a": "75%"}),
    "melee": ([], [0], {"targeting_b": "first", "retreat_b": 2, "volleys": 0}),
}


def middling(game):
    if game == "imperium":
        return human("")
    return commoner("") if game == "tempestas" else plain(game, None)


def side(game, letter, back_row, rng):
    rows = [
        middling(game)
        | arms
        | {"name": f"{letter}{n}", "row": "back" if n in back_row else "front"}
        for n, arms in enumerate(ARMS[game])
    ]
    rng.choice(rows)["targets"] = rng.choice(["random", "first", "weakest"])
    return rng.sample(rows, len(rows))


def played(game, a, b, options):
    """The reference's share of each fate, and of each length of fight."""
    if game in GAMES:
        tables = Fight(GAMES[game], a, b, **options).shares(REFERENCE_TRIALS)
        return tables["fate"], tables["rounds"]
    endings, fates = many_fights(Battle(game, a, b, **options), REFERENCE_TRIALS, 1), Counter()
    for letter, rows in (("a", a), ("b", b)):
        for place, row in enumerate(rows):
            up, fled = endings.standing[row["name"]], endings.fled[row["name"]]
            shares = {"standing": up, "fled": fled, "down": max(1 - up - fled, 0)}
            fates.update({(letter, place, fate): share for fate, share in shares.items()})
    return fates, endings.rounds


def assert_agrees(game, a, b, options):
    fates, rounds = played(game, a, b, options)
    names = (",".join(row["name"] for row in rows) for rows in (a, b))
    ask = partial(ru.fight, a + b, *names, rules=game, seed=1, trials=TRIALS, workers=1, **options)
    check_fates(ask(by="fate").table, TRIALS, places(a, b), fates, REFERENCE_TRIALS)
    check_rounds(ask(by="rounds").table, TRIALS, rounds, REFERENCE_TRIALS)


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("game", ARMS)
def test_a_group_fight_with_shooters(game, plan):
    rng, (back_a, back_b, options) = random.Random(f"{game} {plan}"), PLANS[plan]
    assert_agrees(game, side(game, "A", back_a, rng), side(game, "B", back_b, rng), options)


def duel(game, about, shooter, foe):
    return pytest.param(game, shooter, foe, id=f"{game} {about}")


# A group fight can hide one rule of shooting, so each of these duels turns on one.
POINTED = [
    duel(
        "coc7",
        "point-blank range",
        {"weapon": "automatic", "skill": 30, "health": 40},
        {"weapon": "club", "health": 25},
    ),
    duel(
        "coc7",
        "reloading under fire",
        {"weapon": "shotgun", "health": 40},
        {"weapon": "revolver", "attacks": 4, "health": 90},
    ),
    duel(
        "coc7",
        "no reloading when engaged",
        {"weapon": "knife", "ranged": "shotgun", "SIZ": 40, "health": 40},
        {"weapon": "club", "health": 50},
    ),
    duel("wfrp4", "reloading", {"weapon": "crossbow"}, {"weapon": "bow", "health": 30}),
    duel("mythras", "reloading", {"weapon": "bow"}, {"weapon": "pistol", "skill": 30}),
    duel(
        "mythras",
        "no rifle when engaged",
        {"weapon": "rifle", "skill": 30, "health": 9},
        {"weapon": "mace", "health": 9},
    ),
    duel(
        "eclipse-phase2",
        "an engaged pistol",
        {"weapon": "pistol", "skill": 20, "health": 200},
        {"weapon": "club", "skill": 20},
    ),
    duel(
        "eclipse-phase2",
        "an engaged rifle",
        {"weapon": "rifle", "skill": 50, "health": 60},
        {"weapon": "club"},
    ),
    duel("dark-heresy2", "an engaged pistol", {"weapon": "laspistol"}, {"weapon": "sword"}),
    duel(
        "imperium",
        "an engaged pistol",
        {"weapon": "bolt pistol", "BS": 20, "WS": 60},
        {"weapon": "sword", "health": 50},
    ),
]


@pytest.mark.parametrize(("game", "shooter", "foe"), POINTED)
def test_a_rule_of_shooting_at_its_most_telling(game, shooter, foe):
    a, b = (middling(game) | row for row in (shooter | {"name": "A"}, foe | {"name": "B"}))
    assert_agrees(game, [a], [b], {})

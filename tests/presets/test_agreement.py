"""Each preset's fights against a second reading of its rules, in `reference.games`."""

from itertools import islice
from math import sqrt

import pytest

import rollunder as ru
from reference.agreement import assert_samples_alike, chances, mean_and_spread, z_bound
from reference.games import GAMES, brp, coc7, delta_green, mythras
from reference.games.fight import Fight
from reference.games.rosters import fighters, plain

pytestmark = pytest.mark.slow

TRIALS, REFERENCE_TRIALS = 8000, 1500
COLUMNS = {"fate": ["side", "name", "fate"], "losses": ["side", "measure", "count"]}


def ask(game, a, b, by, trials=TRIALS, **options):
    """A table of the package's, keyed as the reference keys it."""
    rows = [row | {"name": f"F{place}"} for place, row in enumerate(a + b)]
    names = [row["name"] for row in rows]
    sides = ",".join(names[: len(a)]), ",".join(names[len(a) :])
    result = ru.fight(rows, *sides, rules=game, by=by, seed=1, trials=trials, workers=1, **options)
    found = chances(result.table, *COLUMNS.get(by, [by]))
    if by == "fate":
        first = {"a": 0, "b": len(a)}
        return {(s, names.index(name) - first[s], fate): p for (s, name, fate), p in found.items()}
    return found


def assert_agrees(
    game, a, b, tables=("fate", "rounds"), targeting="random", as_if=None, trials=TRIALS
):
    """`as_if` is side A for the reference, which has to be told each choice."""
    truth = Fight(GAMES[game], as_if or a, b, targeting).shares(REFERENCE_TRIALS)
    for by in tables:
        found = ask(game, a, b, by, trials, targeting=targeting)
        assert_samples_alike(found, trials, truth[by], REFERENCE_TRIALS)
        if by == "rounds":
            mean, spread = mean_and_spread(truth[by])
            allowed = z_bound(1) * spread * sqrt(1 / trials + 1 / REFERENCE_TRIALS)
            assert mean_and_spread(found)[0] == pytest.approx(mean, abs=allowed)


@pytest.mark.parametrize(("turn", "targeting"), list(enumerate(["random", "first", "weakest"])))
@pytest.mark.parametrize("game", GAMES)
def test_random_sides(game, turn, targeting):
    """Between them, a game's three fights have every weapon."""
    rows = list(islice(fighters(game, seed=1), 5 * turn, 5 * turn + 5))
    # So many trials have their dice folded into one draw.
    trials = 2**15 if targeting == "random" else TRIALS
    assert_agrees(game, rows[:2], rows[2:], targeting=targeting, trials=trials)


def test_draws_and_flight_are_counted():
    bleeder = plain("brp", "broadsword", skill=200, dodge=1, defence="dodge", flees_at="25%")
    assert_agrees("brp", [bleeder] * 2, [bleeder] * 2, ["outcome", "losses"])


def duel(game, about, both, a=None, b=None):
    return pytest.param(game, both | (a or {}), both | (b or {}), id=f"{game} {about}")


# Rules that an ordinary fight seldom meets, each in a duel that turns on it.
POINTED = [
    duel("coc7", "volleys", {"weapon": "thompson", "skill": 200, "attacks": 2, "health": 700}),
    duel(
        "coc7",
        "a firearm goes first",
        {"weapon": "rifle", "skill": 90, "health": 4},
        b={"weapon": "sword", "DEX": 119},
    ),
    duel("coc7", "the usual dodge", {"weapon": "club", "DEX": 90, "health": 25}, {"dodge": 45}),
    duel(
        "wfrp4",
        "criticals",
        {"weapon": "dagger", "armour": 30, "skill": 90, "health": 12},
        b={"defence": "dodge", "dodge": 90},
    ),
    duel(
        "wfrp4",
        "shots",
        {"health": 30, "BS": 60},
        {"weapon": "bow"},
        {"weapon": "crossbow", "rerolls": 2},
    ),
    duel(
        "wfrp4",
        "Damaging",
        {"weapon": "zweihander", "health": 30, "armour": 4},
        {"skill": 90},
        {"skill": 70},
    ),
    duel("wfrp4", "Impact", {"weapon": "SB+4, Impact", "health": 30}),
    duel(
        "brp",
        "crush",
        {"weapon": "light mace", "skill": 400, "dodge": 1, "defence": "dodge", "health": 40},
        {"DM": "-1D6"},
        {"DM": "0", "armour": 1, "health": 22},
    ),
    duel(
        "brp",
        "bleeding and the count",
        {"weapon": "battle axe", "skill": 15, "health": 12},
        b={"skill": 300, "health": 40, "DM": "-1D4"},
    ),
    duel(
        "brp",
        "many answers",
        {"weapon": "dagger", "skill": 90, "attacks": 4, "health": 25},
        b={"defence": "dodge", "DEX": 40},
    ),
    duel(
        "mythras",
        "initiative",
        {"weapon": "rifle", "skill": 90, "health": 3},
        {"initiative": 16},
        {"armour": 1},
    ),
    duel(
        "mythras",
        "trips",
        {"actions": 1, "health": 10},
        {"weapon": "long spear", "skill": 90, "dodge": 900, "initiative": 30},
        {"weapon": "dagger", "skill": 900, "DM": "-9"},
    ),
    duel(
        "mythras",
        "reeling",
        {"DM": "0", "endurance": 900, "health": 6, "actions": 1},
        {"weapon": "pistol"},
        {"weapon": "bow", "skill": 900, "DM": "-7"},
    ),
    duel("mythras", "endurance", {"weapon": "pistol", "CON": 30, "health": 3}, b={"endurance": 60}),
    duel(
        "delta-green",
        "critical lethality",
        {"weapon": "smg burst", "health": 200, "skill": 11, "attacks": 6},
    ),
    duel(
        "delta-green", "guards and stuns", {"weapon": "sword", "skill": 90, "CON": 4, "health": 12}
    ),
    duel(
        "dark-heresy2",
        "fury",
        {"weapon": "chainsword", "armour": 30, "health": 1, "skill": 90, "attacks": 2},
    ),
    duel(
        "dark-heresy2",
        "bursts",
        {"skill": 85, "dodge": 60, "health": 40, "armour": 4},
        {"weapon": "autogun"},
        {"weapon": "boltgun"},
    ),
    duel(
        "dark-heresy2",
        "an untrained parry",
        {"weapon": "sword", "WS": 60, "dodge": 5},
        b={"defence": None},
    ),
    duel(
        "eclipse-phase2",
        "skill defends, and a sword halves armour",
        {"weapon": "sword", "skill": 85, "dodge": 10, "armour": 11},
    ),
    duel(
        "eclipse-phase2",
        "initiative and overkill",
        {"weapon": "rifle", "skill": 95, "dodge": 20, "health": 11},
        {"initiative": 9},
    ),
    duel("mothership", "several wounds at once", {"weapon": "smg", "health": 3, "wounds": 6}),
    duel("mothership", "armour", {"weapon": "crowbar", "armour": 5, "skill": 90, "health": 4}),
]


@pytest.mark.parametrize(("game", "a", "b"), POINTED)
def test_a_rule_at_its_most_telling(game, a, b):
    assert_agrees(game, [plain(game, **a)], [plain(game, **b)])


@pytest.mark.parametrize(
    ("game", "column", "limits"),
    [
        ("coc7", "DB", [*coc7.BONUSES, 284, 364]),
        ("brp", "DM", [*brp.MODIFIERS, 72, 88]),
        ("mythras", "DM", mythras.MODIFIERS),
        ("delta-green", "DB", delta_green.BONUSES),
    ],
)
def test_both_ends_of_every_damage_bonus_band(game, column, limits):
    """Writing in the bonus that the rules give changes no roll, and so no tally."""
    rows = []
    for build in (limit + past for limit in limits for past in (0, 1)):
        sized = {"STR": build} if game == "delta-green" else {"STR": build - 2, "SIZ": 2}
        rows.append(plain(game, "1D6", health=6, **sized))
    read = Fight(GAMES[game], rows, []).a
    written = [row | {column: one.bonus} for row, one in zip(rows, read, strict=True)]
    target = [plain(game, "1D6", health=10 * len(rows))]
    assert ask(game, rows, target, "fate", 500) == ask(game, written, target, "fate", 500)


@pytest.mark.parametrize(
    ("game", "worse", "better"),
    [
        ("coc7", "knife", "revolver"),
        ("wfrp4", "dagger", "zweihander"),
        ("brp", "unarmed", "long spear"),
        ("mythras", "unarmed", "long spear"),
        ("delta-green", "knife", "smg burst"),
        ("dark-heresy2", "sword", "power sword"),
        ("eclipse-phase2", "club", "rifle"),
        ("mothership", "crowbar", "pulse rifle"),
    ],
)
def test_the_better_attack_is_taken(game, worse, better):
    feeble = {"STR": 20, "SIZ": 20} if game == "coc7" else {}
    armed, foe = plain(game, better, **feeble), plain(game, better)
    choice = " or ".join(sorted([worse, better]))  # the better is first in some, and last in others
    assert_agrees(game, [armed | {"weapon": choice}], [foe], ["fate"], as_if=[armed])


@pytest.mark.parametrize(
    ("game", "better", "cells"),
    [
        ("coc7", "fight back", {"skill": 80, "dodge": 10}),
        ("coc7", "dodge", {"skill": 10, "dodge": 90}),
        ("wfrp4", "parry", {"skill": 60, "dodge": 20}),
        ("wfrp4", "dodge", {"skill": 30, "dodge": 70}),
        ("brp", "parry", {"skill": 70, "dodge": 10}),
        ("brp", "dodge", {"skill": 30, "dodge": 80}),
        ("dark-heresy2", "parry", {"Parry": 60, "dodge": 10}),
        ("dark-heresy2", "dodge", {"Parry": 25, "dodge": 70}),
    ],
)
def test_the_better_defence_is_taken(game, better, cells):
    foe, told = plain(game, "1D10"), plain(game, "1D10", defence=better, **cells)
    assert_agrees(game, [told | {"defence": None}], [foe], ["fate"], as_if=[told])

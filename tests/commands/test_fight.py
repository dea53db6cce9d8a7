"""Group fights with every option, against the plain fight and against its exact odds."""

import random
from dataclasses import replace

import pytest

import rollunder as ru
from reference.agreement import Way, assert_sampled, assert_samples_alike, chances
from reference.battles import Battle
from reference.characters import human
from reference.fight_odds import fight_odds
from reference.fights import many_fights
from reference.scenarios import CASES, asking, made_up, swapped_sides, troops
from reference.verdicts import check_against_odds, check_against_sample

GAMES = ["imperium", "tempestas"]
TARGETINGS = ["plain", "first", "weakest"]


def check_exactly(battle, rng):
    way = Way(50_000, rng.getrandbits(32))
    check_against_odds(asking(ru.fight, battle), fight_odds(battle, 1e-10), way)


def check_by_playing(battle, rng, fights):
    played = many_fights(battle, fights, rng.random())
    way = Way(8 * fights, rng.getrandbits(32))
    check_against_sample(asking(ru.fight, battle), played, fights, way)


@pytest.mark.parametrize(("game", "option"), CASES)
@pytest.mark.slow
def test_two_against_one_has_its_exact_odds(game, option):
    rng = random.Random(f"small {game} {option}")
    battle = made_up(rng, game, option, rng.choice([(2, 1), (1, 2)]), most_health=4)
    # The lone fighter needs an edge, or nearly every fight would end the same way.
    min(battle.a, battle.b, key=len)[0]["health"] = 7
    check_exactly(replace(battle), rng)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("option", TARGETINGS)
def test_two_against_two_has_its_exact_odds(game, option):
    rng = random.Random(f"pairs {game} {option}")
    battle = made_up(rng, game, option, (2, 2), most_health=3 if game == "imperium" else 2)
    check_exactly(battle, rng)


@pytest.mark.parametrize(("game", "option"), CASES)
@pytest.mark.slow
def test_fights_go_as_they_do_when_played_roll_by_roll(game, option):
    rng = random.Random(f"played {game} {option}")
    check_by_playing(made_up(rng, game, option, rng.choice([(2, 2), (3, 3), (3, 2)])), rng, 800)


# Fighters who are alike invite shortcuts, which a mixed roster would never reach.
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("option", [*TARGETINGS, "zones", "once"])
@pytest.mark.parametrize("spread", [0, 7])
@pytest.mark.slow
def test_identical_troops_have_their_exact_odds(game, option, spread):
    rng = random.Random(f"troops {game} {option} {spread}")
    battle = made_up(rng, game, option, (1, 1), most_health=3)
    battle.b[0]["health"] = 6
    check_exactly(troops(battle, (2, 1), spread), rng)


@pytest.mark.parametrize("targeting", ["random", "first", "weakest"])
def test_allies_who_strike_together_can_waste_blows_on_one_foe(targeting):
    quick = [human(name, WS=70, I=60, health=1) for name in ("A1", "A2")]
    slow = [human(name, WS=70, health=2) for name in ("B1", "B2")]
    battle = Battle("imperium", quick, slow, targeting=targeting, attacks=1, together=True)
    check_exactly(battle, random.Random(targeting))


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("option", TARGETINGS)
@pytest.mark.slow
def test_large_fights_go_as_they_do_when_played(game, option):
    rng = random.Random(f"large {game} {option}")
    battle = made_up(rng, game, option, (1, 1))
    check_by_playing(
        troops(replace(battle, b=battle.a), (9, 8), spread=rng.choice([0, 1])), rng, 300
    )


@pytest.mark.parametrize("game", GAMES)
def test_a_count_after_a_name_is_that_many_fighters(game):
    battle = made_up(random.Random(game), game, "plain", (1, 1), most_health=3)
    battle.b[0]["health"] = 7
    result = asking(ru.fight, battle, a="A1*2")(**Way(50_000).options)
    truth = fight_odds(troops(battle, (2, 1)), 1e-10)
    assert_sampled(chances(result.table, "outcome"), truth.outcomes, 50_000)


@pytest.mark.parametrize(
    ("game", "option"),
    [(game, option) for game, option in CASES if "charge" not in option and "ambush" not in option],
)
@pytest.mark.slow
def test_a_mirror_match_is_even(game, option):
    battle = made_up(random.Random(f"mirror {game} {option}"), game, option, (3, 1))
    mirror = asking(ru.fight, battle, a="A1,A2,A3", b="A1,A2,A3", charge=None, ambush=None)
    odds = chances(mirror(**Way(20_000).options).table, "outcome")
    decided = odds["a_wins"] + odds["b_wins"]
    assert decided > 0.5
    assert_sampled({"a": odds["a_wins"] / decided}, {"a": 0.5}, round(decided * 20_000))


@pytest.mark.parametrize(
    ("game", "option"),
    [
        ("imperium", "plain"),
        ("imperium", "volley-charge"),
        ("imperium", "together"),
        ("tempestas", "weakest"),
        ("tempestas", "everything"),
    ],
)
def test_the_order_in_which_sides_are_typed_changes_nothing(game, option):
    battle = made_up(random.Random(f"typed {game} {option}"), game, option, (3, 3))
    backwards = swapped_sides(replace(battle, a=battle.a[::-1], b=battle.b[::-1]))
    one, other = (
        chances(asking(ru.fight, typed)(by="fighter", **Way(40_000, seed).options).table, "name")
        for seed, typed in enumerate([battle, backwards])
    )
    assert_samples_alike(one, 40_000, other, 40_000)

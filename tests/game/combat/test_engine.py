"""There is one meaning of a fight: the engine agrees with the exact duel and plain references."""

import itertools
import random
from dataclasses import replace
from pathlib import Path

import pytest

import rollunder as ru
from reference.agreement import Way, assert_samples_alike, chances
from reference.battles import Battle
from reference.characters import commoner, human
from reference.fight_odds import fight_odds
from reference.fights import many_fights
from reference.scenarios import CASES, asking, made_up, troops
from reference.verdicts import check_against_odds

COC = Path(__file__).parents[2] / "samples" / "combat" / "coc7.csv"


@pytest.mark.parametrize(("game", "option"), CASES)
def test_the_engine_agrees_with_the_exact_duel(game, option):
    rng = random.Random(f"engine {game} {option}")
    battle, way = made_up(rng, game, option, (1, 1)), Way(30_000, rng.getrandbits(32))
    battle = replace(battle, shooting=battle.shoots_only_in_volleys)
    for by, keys in (("rounds", ["rounds"]), ("fate", ["name", "fate"])):
        exact = asking(ru.fight, battle)(by=by, method="exact").table
        rolled = asking(ru.fight, battle)(by=by, **way.options).table
        way.check(chances(rolled, *keys), chances(exact, *keys))


@pytest.mark.parametrize(
    ("game", "option"),
    [
        ("imperium", "plain"),
        ("imperium", "first"),
        ("imperium", "together-weakest"),
        ("tempestas", "plain"),
    ],
)
@pytest.mark.slow
def test_a_large_battle_agrees_with_the_plain_reference(game, option):
    battle = made_up(random.Random(game), game, option, (1, 1), most_health=6)
    battle, way = troops(replace(battle, b=battle.a), (14, 13)), Way(2_000)
    found = chances(asking(ru.fight, battle)(**way.options).table, "outcome")
    assert_samples_alike(found, way.trials, many_fights(battle, 500, 1).outcomes, 500)


@pytest.mark.parametrize("game", ["imperium", "tempestas"])
def test_the_engine_has_a_small_groups_exact_odds(game):
    battle = made_up(random.Random(game), game, "zones", (2, 1), most_health=4)
    check_against_odds(asking(ru.fight, battle), fight_odds(battle, 1e-10), Way(50_000, 1))


@pytest.mark.parametrize(
    "feature",
    [
        {"attacks": 3},
        {"flees_at": 50},
        {"rerolls": 1},
        {"weapon": "axe or knife"},
        {"weapon": "Bite 45%, D6"},
    ],
)
def test_exact_never_ignores_what_a_roster_asks_for(feature):
    rows = [human("A", **feature), human("B")]
    assert (
        ru.fight(rows, "A", "B", rules="imperium", trials=None, precision=0.05).method == "simulate"
    )
    with pytest.raises(ru.RollunderError, match="no exact method"):
        ru.fight(rows, "A", "B", rules="imperium", method="exact")


@pytest.mark.parametrize(
    "options", [{"set": {"combat.attack.hit.hurt.foe": "1"}}, {"bonus_dice_a": 1}]
)
def test_exact_never_ignores_a_step_or_an_option(options):
    with pytest.raises(ru.RollunderError, match="no exact method"):
        ru.fight([human("A"), human("B")], "A", "B", rules="imperium", method="exact", **options)


def test_a_rosters_attacks_are_its_own():
    rows = [human("A", attacks=3, T=20), human("B", attacks=3, T=24, WS=40)]
    battle = Battle("imperium", rows[:1], rows[1:], attacks=3)
    check_against_odds(asking(ru.fight, battle, set={}), fight_odds(battle), Way(50_000, 1))


def test_a_sides_modifier_moves_its_targets():
    a, b = human("A", T=14), human("B", T=14)
    truth = fight_odds(Battle("imperium", [a | {"WS": 65}], [b | {"WS": 30}]))
    options = {"modifier_a": 20, "difficulty_a": 5, "situations_b": "off-hand"}
    check_against_odds(
        asking(ru.fight, Battle("imperium", [a], [b]), **options), truth, Way(50_000, 2)
    )


def test_a_rule_file_keeps_its_own_use_of_the_name_attacks():
    rows = [human("A", attacks=5, T=14), human("B", attacks=1, T=14)]
    own = ru.fight(rows, "A", "B", rules="imperium", set={"columns.attacks.default": 1})
    assert (own.method, own.table.p[0]) == ("exact", pytest.approx(0.5))


def test_the_order_in_which_a_side_is_typed_changes_no_odds():
    fates = []
    for seed, side in enumerate(itertools.permutations(["Boxer", "Sailor", "Reporter"])):
        foes = ["Thug", "Crawler"][:: (-1) ** seed]
        table = ru.fight(COC, side, foes, rules="coc7", by="fate", trials=40_000, seed=seed).table
        fates.append(chances(table, "name", "fate"))
    for other in fates[1:]:
        assert_samples_alike(other, 40_000, fates[0], 40_000)


def test_the_largest_mirror_match_is_even():
    side = "Boxer*50,Crawler*50"
    table = ru.fight(COC, side, side, rules="coc7", trials=400, seed=1).table
    Way(400).check(chances(table, "outcome"), {"a_wins": 0.5, "b_wins": 0.5})


def test_a_fight_that_nobody_can_win_is_known_to_be_unfinished():
    rows = [commoner(name, weapon="D4", STR=10) for name in "AB"]
    result = ru.fight(
        rows, "A", "B", rules="tempestas", set={"combat.attack.hit.hurt.foe": "weapon - 4"}
    )
    assert (result.method, result.table.p.tolist()) == ("exact", [0, 0, 0, 1])


def test_a_fight_ends_unfinished_once_only_the_harmless_stand():
    rows = [human("Wall", armour=99, attacks=0), human("Mouse", T=2, attacks=0), human("Cat")]
    table = ru.fight(
        rows, "Wall,Mouse", "Cat", rules="imperium", by="fate", trials=2000, seed=1
    ).table
    assert {*table[table.p == 1][["name", "fate"]].itertuples(index=False, name=None)} == {
        ("Wall", "standing"),
        ("Mouse", "down"),
        ("Cat", "standing"),
    }

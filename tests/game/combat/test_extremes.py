"""Fights at the edges: huge numbers, nobody able to hurt anybody, and no health at all."""

from math import comb

import pytest

import rollunder as ru
from reference.agreement import Way, both_ways, chances
from reference.battles import Battle
from reference.characters import commoner, human
from reference.fight_odds import fight_odds
from reference.scenarios import asking
from reference.verdicts import check_against_odds


def check(battle, way):
    truth = fight_odds(battle)
    check_against_odds(asking(ru.fight, battle), truth, way)
    return truth


# Health just either side of what 8 bits hold, and up to the limit.
SIZES = [127, 128, 255, 256, 1000, 10_000]


@both_ways(20_000)
@pytest.mark.parametrize("health", SIZES)
def test_large_health_and_damage_in_a_duel(way, health):
    a = human("A", health=health, weapon=f"D1+{health // 3}", WS=70)
    b = human("B", health=health - 1, weapon=f"D2+{health // 2}", armour=1)
    check(Battle("imperium", [a], [b]), way)


@pytest.mark.parametrize("health", SIZES)
def test_many_huge_blows_at_once_do_not_wrap_round(health):
    # All are equally quick and strike together, so the lone foe can lose many times its health.
    mob = [human(f"A{n}", health=1, WS=30, weapon=f"D1+{health - 2}") for n in range(4)]
    giant = human("B", health=health, WS=80, weapon="D1+9999")
    check(Battle("imperium", mob, [giant], together=True, targeting="first"), Way(20_000))


@pytest.mark.parametrize("targeting", ["random", "weakest"])
def test_200_fighters(targeting):
    # The mob all act first. If 100 of them hit, the giant falls; if not, it kills just one, and
    # the rest finish it in the second round.
    mob, giant = commoner("Mob", SPD=99, skill=50, weapon="D1", health=1), commoner("Giant")
    battle = Battle("tempestas", [mob], [giant | {"health": 100, "skill": 100}])
    ask, way = asking(ru.fight, battle, a="Mob*199", targeting=targeting), Way(2_000)
    survives = sum(comb(199, hits) for hits in range(100)) / 2**199
    rounds = chances(ask(by="rounds", **way.options).table, "rounds")
    way.check(rounds, {1: 1 - survives, 2: survives})
    standing = ask(by="fighter", **way.options).table.p.tolist()
    # The victim is as likely to come from past the 128th place as from anywhere else.
    fallen = {"early": 128 - sum(standing[:128]), "late": 71 - sum(standing[128:199])}
    way.check(fallen, {"early": survives * 128 / 199, "late": survives * 71 / 199})
    assert standing[199] == 0


@both_ways(20_000)
def test_a_toughness_of_2000_is_1000_health(way):
    a, b = human("A", T=2000, weapon="D1+299"), human("B", T=1700, S=2550, weapon="D1")
    truth = check(Battle("imperium", [a], [b]), way)
    assert max(truth.health["A"]) == 1000


@both_ways(2_000)
def test_a_fight_stops_after_1000_rounds(way):
    # A hits for 1 on a roll of 01 alone, so ten wounds take 1,000 rounds on average.
    a = commoner("A", skill=1, weapon="D1", health=1)
    b = commoner("B", skill=0, health=10)
    truth = check(Battle("tempestas", [a], [b]), way)
    assert 0.4 < truth.outcomes["unfinished"] < 0.5


@both_ways(2_000)
@pytest.mark.parametrize(
    "battle",
    [
        Battle("imperium", [human("A", armour=6)], [human("B", armour=6)]),
        Battle("tempestas", [commoner("A", skill=0)], [commoner("B", STR=0, SPI=0)]),
    ],
    ids=["armour", "never-hits-and-too-weak"],
)
def test_a_duel_in_which_nobody_can_be_hurt_is_unfinished(way, battle):
    assert check(battle, way).outcomes["unfinished"] == pytest.approx(1)


@both_ways(20_000)
def test_armour_that_only_a_matched_success_beats_is_no_stalemate(way):
    battle = Battle("imperium", [human("A", T=2, armour=5)], [human("B", T=4, armour=5)])
    assert check(battle, way).outcomes["unfinished"] < 1e-9


@both_ways(20_000)
def test_armour_with_gaps_that_no_blow_can_use_is_a_stalemate(way):
    # Only a matched success beats armour 5, and a matched success never hits the head.
    a, b = (human(name, armour=6, armour_head=5, armour_right_leg=5) for name in "AB")
    assert check(Battle("imperium", [a], [b]), way).outcomes["unfinished"] == pytest.approx(1)


@both_ways(20_000)
def test_a_stalemate_can_begin_when_the_volleys_end(way):
    a, b = (human(name, T=8, armour=6, ranged="D10") for name in "AB")
    truth = check(Battle("imperium", [a], [b], volleys=2, shooting=False), way)
    assert 0.2 < truth.outcomes["unfinished"] < 0.8


def test_shooters_whose_fists_do_nothing_shoot_on_after_the_volleys():
    a, b = (human(name, T=8, armour=6, ranged="D10") for name in "AB")
    assert not check(Battle("imperium", [a], [b], volleys=2), Way(20_000)).outcomes["unfinished"]


@pytest.mark.parametrize("targeting", ["random", "first", "weakest"])
def test_a_stalemate_can_begin_when_the_only_dangerous_fighter_falls(targeting):
    glass = human("Glass", T=4, weapon="D1+7")
    wall, foe = human("Wall", T=6, armour=6), human("Foe", T=8, armour=6)
    truth = check(Battle("imperium", [glass, wall], [foe], targeting=targeting), Way(5_000))
    assert 0.2 < truth.outcomes["unfinished"] < 0.9


def test_attacks_wasted_on_a_foe_who_cannot_be_hurt_never_finish():
    a = [human("Wall", armour=6), human("Soft")]
    truth = check(Battle("imperium", a, [human("B", armour=6)], targeting="first"), Way(200))
    assert truth.outcomes["unfinished"] == pytest.approx(1)


def test_unconsciousness_is_not_tested_without_a_wound():
    a, b = (commoner(name, STR=0, SPI=0, NOT=100) for name in "AB")
    battle = Battle("tempestas", [a], [b], zones=("unconscious",))
    assert chances(asking(ru.fight, battle)().table, "outcome")["unfinished"] == 1


@pytest.mark.parametrize(
    ("game", "ghost", "sound"),
    [
        ("imperium", human("Ghost", T=0), human("Sound")),
        ("imperium", human("Ghost", T=-4), human("Sound")),
        ("imperium", human("Ghost", health=0), human("Sound")),
        ("tempestas", commoner("Ghost", STA=1, PSY=-2), commoner("Sound")),
    ],
)
def test_a_fighter_with_no_health_is_refused_by_name(game, ghost, sound):
    with pytest.raises(ru.RollunderError, match=r"Ghost.*health") as refusal:
        asking(ru.fight, Battle(game, [sound], [ghost]))()
    assert "Sound" not in str(refusal.value)


@pytest.mark.parametrize(
    ("game", "make", "option"), [("imperium", human, "ambush"), ("tempestas", commoner, "charge")]
)
def test_an_option_that_the_game_lacks_is_refused(game, make, option):
    with pytest.raises(ru.RollunderError, match=f"fight.{option}"):
        asking(ru.fight, Battle(game, [make("A")], [make("B")]), **{option: "a"})()


def test_a_charge_after_the_volleys_is_not_lost_to_a_stalemate():
    # Nobody can hit, but for the charge's +10.
    rows = [human(name, WS=0, T=2, ranged="0") for name in "AB"]
    changes = {"test.passes": "roll <= target", "fight.damage": "dice"}
    options = {"volleys": 1, "charge": "a", "set": changes} | Way(5_000).options
    table = ru.fight(rows, "A", "B", rules="imperium", **options).table
    Way(5_000).check(chances(table, "outcome"), {"a_wins": 0.1, "unfinished": 0.9})

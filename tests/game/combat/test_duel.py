"""One against one, where the toolkit has an exact answer as well as a simulated one."""

import random
from dataclasses import replace
from functools import partial

import icepool
import pandas as pd
import pytest

import rollunder as ru
from reference.agreement import EXACT, Way, both_ways, chances, ways
from reference.battles import Battle
from reference.blows import blow
from reference.characters import commoner, human
from reference.fight_odds import fight_odds
from reference.scenarios import CASES, asking, made_up
from reference.systems import odds
from reference.verdicts import check_against_odds


@pytest.mark.parametrize(("game", "option"), CASES)
@pytest.mark.slow
def test_a_duel_has_its_exact_odds_with_every_option(game, option):
    rng = random.Random(f"duel {game} {option}")
    battle = made_up(rng, game, option, (1, 1), most_health=9)
    exact, simulated = ways(rng.getrandbits(32), 50_000)
    truth = fight_odds(battle)
    check_against_odds(asking(ru.fight, battle), truth, simulated)
    if not battle.shoots_only_in_volleys:
        battle = replace(battle, shooting=False)
        truth = fight_odds(battle)
    check_against_odds(asking(ru.fight, battle), truth, exact)


@pytest.mark.parametrize("volleys", [None, 0, 3])
@pytest.mark.parametrize("missile", ["ranged", "thrown"])
def test_one_who_prefers_melee_has_exact_volleys(missile, volleys):
    a = human("A", T=12, weapon="sword", **{missile: "D4"})
    battle = Battle("imperium", [a], [human("B", T=12, weapon="knife")], volleys=volleys)
    check_against_odds(asking(ru.fight, battle), fight_odds(battle), EXACT)


@pytest.mark.parametrize(
    ("cells", "house", "exact"),
    [
        ({"weapon": "sword", "ranged": "D4"}, {}, True),
        ({"weapon": "sword", "thrown": "D4"}, {}, True),
        ({"weapon": "knife", "ranged": "3D10"}, {}, False),
        ({"weapon": "bolt pistol"}, {}, False),
        ({"ranged": "D2"}, {}, False),
        ({"weapon": "sword", "ranged": "D4", "thrown": "D3"}, {}, False),
        ({"weapon": "sword", "ranged": "D4, shots 1"}, {}, False),
        ({"weapon": "knife", "ranged": "3D10", "thrown": "D3"}, {"shooting": False}, True),
        ({"weapon": "sword"}, {"talents.tough": {"says": "Hardy", "adds": {"T": 5}}}, True),
        ({"talents": "tough"}, {"talents.tough": {"says": "Hardy", "adds": {"T": 5}}}, False),
    ],
)
def test_a_duel_is_exact_unless_talents_or_shots_come_into_close_combat(cells, house, exact):
    rows = [human("A", **cells), human("B", weapon="knife")]
    for sides in ("AB", "BA"):
        ask = partial(ru.fight, rows, *sides, set=house)
        assert (ask().method == "exact") == exact
        if not exact:
            with pytest.raises(ru.RollunderError, match="no exact method"):
                ask(method="exact")


@both_ways()
def test_a_duel_agrees_with_icepool(way):
    # Knife at 50 with armour 1, against fists at 60 - 5 with Strength 70. The knife is quicker.
    rows = [human("Knife", T=12, I=60, weapon="knife", armour=1), human("Fists", T=15, WS=60, S=70)]

    def loss(target, dice, armour):
        def landed(roll, total):
            return 0 if roll > target else max(total * (1 if roll % 11 else 2) - armour, 0)

        return 2 @ icepool.map(landed, icepool.d100, dice)

    cuts, punches = loss(50, icepool.d6, 0), loss(55, icepool.d(3) + 2, 1)

    def round_of(knife, fists, cut, punch):
        if not (knife and fists):
            return knife, fists
        return (knife, 0) if cut >= fists else (max(knife - punch, 0), fists - cut)

    def step(state):
        return icepool.map(lambda cut, punch: round_of(*state, cut, punch), cuts, punches)

    end = icepool.Die([(6, 8)]).map(step, star=False, repeat="inf")
    truth = odds(end.map(lambda knife, fists: "a_wins" if knife else "b_wins", star=True))
    result = ru.fight(pd.DataFrame(rows), "Knife", "Fists", rules="imperium", **way.options)
    way.check(chances(result.table, "outcome"), truth)


@both_ways()
@pytest.mark.parametrize(
    ("settings", "same_as"),
    [
        ({"fight.health": "T"}, {"health": 8}),
        ({"fight.melee.bonus": "floor(S / 10)"}, {"S": 80}),
    ],
)
def test_an_alternative_reading_changes_a_duel_as_it_should(way, settings, same_as):
    a, b = human("A", T=8, S=39, WS=65, weapon="knife"), human("B", T=8, S=30, armour=3)
    truth = fight_odds(Battle("imperium", [a | same_as], [b | same_as]))
    check_against_odds(asking(ru.fight, Battle("imperium", [a], [b]), set=settings), truth, way)


@both_ways()
def test_tempestas_attacks_can_test_strength_instead(way):
    a, b = commoner("A", STR=28, AGI=15, health=9), commoner("B", STR=16, AGI=25, health=9)
    battle = Battle("tempestas", [a], [b])
    truth = fight_odds(replace(battle, a=[a | {"skill": 84}], b=[b | {"skill": 48}]))
    check_against_odds(asking(ru.fight, battle, set={"fight.melee.tests": "STR"}), truth, way)


@pytest.mark.parametrize(
    ("shooting", "way"), [(False, EXACT), (False, Way(50_000)), (True, Way(50_000))]
)
def test_a_pistol_in_close_combat_uses_weapon_skill_and_no_strength(shooting, way):
    a = human("A", WS=60, BS=5, S=90, T=12, weapon="bolt pistol")
    b = human("B", T=30, weapon="sword")
    assert (blow("imperium", a, b).target, blow("imperium", a, b).bonus) == (35, 0)
    battle = Battle("imperium", [a], [b], shooting=shooting)
    check_against_odds(asking(ru.fight, battle), fight_odds(battle), way)


@pytest.mark.parametrize("game", ["imperium", "tempestas"])
def test_a_blow_does_not_spoil_a_shot_that_is_made_together_with_it(game):
    make = human if game == "imperium" else commoner
    shooter = make("Shooter", health=6, weapon="D6", ranged="2D6+6")
    brawler = make("Brawler", health=6, weapon="D6")
    for a, b in ((shooter, brawler), (brawler, shooter)):
        battle = Battle(game, [a], [b], volleys=0, together=True)
        check_against_odds(asking(ru.fight, battle), fight_odds(battle), Way(50_000))

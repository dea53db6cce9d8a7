"""Endings, healing, and steps that depend on the party. Expected values are worked out by hand."""

from pathlib import Path

import numpy as np
import pytest

import rollunder as ru
from adventure_files import chance, final, game, investigator, mean, near, run, toml, written

pytestmark = pytest.mark.usefixtures("here")

THREE = "Guardsman,Duellist,Ogryn"  # their WS is 55, 72 and 40


def fates(result, name):
    return result.fates[result.fates.name == name].set_index("fate").p


def investigators(table):
    Path("r.csv").write_text(table)
    names = ",".join(line.partition(",")[0] for line in table.splitlines()[1:])
    return {"roster": "r.csv", "rules": "coc7", "party": names}


# Endings.


def test_running_away_is_turning_back_and_falling_is_being_wiped_out():
    cast = {**game("coc7", flees_at=50), "party": "Sailor"}
    result = run({"fight": "Thug"}, **cast)
    fight = ru.fight("r.csv", "Sailor", "Thug", rules="coc7", by="fate", trials=200_000, seed=2)
    own = fight.table[fight.table.side == "a"].set_index("fate").p
    assert own.fled > 0.1
    assert result.turned_back.p == near(own.fled, 60_000)
    assert result.wiped_out.p == near(own[["down", "dying", "dead"]].sum(), 60_000)
    assert result.through.p + result.turned_back.p + result.wiped_out.p == pytest.approx(1)


def test_each_ending_is_counted_at_its_step_with_the_losses():
    result = run(
        {"test": "SAN", "needs": "any", "required": True, "repeat": 2},
        {"test": "Luck", "becomes": {"dead": "not passed"}},
        **investigators("name,SAN,Luck\nAnn,50,80\nBo,50,40"),
    )
    on = 0.75**2
    ends = result.endings.set_index("ending")
    assert ends.turned_back.tolist() == near(np.array([1 - on, 0, 0]))
    assert ends.wiped_out.tolist() == near(np.array([0, on * 0.12, 0]))
    assert result.survival.turned_back.tolist() == near(np.array([0, 0.25, 1 - on, 1 - on]))
    dead = result.loss_counts[result.loss_counts.measure == "dead"]
    assert dead.p.tolist() == near(np.array([1 - on * 0.68, on * 0.56, on * 0.12]))
    assert "turns back in 44% and is wiped out in 7%." in result.summary
    assert "Somebody ends up dying or dead in 38%" in result.summary
    assert result.where_and_who() == [
        'Parties turn back at "Step 1" (44%).',
        'Parties are wiped out at "Step 2" (7%).',
        "The dying or dead are Bo (34%) and Ann (11%).",
    ]


def test_check_can_judge_the_chance_to_turn_back_at_a_step():
    written({"name": "Door", "test": "WS", "needs": 1, "required": True})
    expect = {"question": "adventure", "args": {"file": "a.toml", "by": "ending"}}
    expect |= {"where": {"ending": "Door"}, "measure": "turned_back"}
    for between, holds in (([0.43, 0.47], True), ([0.5, 0.6], False)):
        Path("s.toml").write_text(f"seed = 1\nexpect = [{toml(expect | {'between': between})}]")
        assert ru.check("s.toml", trials=50_000).ok == holds


# Coming back.


def test_one_who_fainted_takes_the_next_step():
    # Half of the Boxer's 14 health is a major wound, which it withstands only 70% of the time.
    cast = {**game("coc7"), "party": "Boxer,Sailor"}
    hurt = {"who": "Boxer", "lose": {"health": 7}}
    result = run(hurt, {"who": "Boxer", "test": "STR", "needs": 1}, **cast)
    assert chance(result, 2) == near(0.75)


@pytest.mark.parametrize("healing", [{"rest": 2}, {"on_pass": {"health": 2}}])
def test_one_who_is_down_stands_again_once_healed_from_zero(healing):
    fall = {"who": "Duellist", "lose": {"health": 99}}
    result = run(fall, healing, party="Guardsman,Duellist", trials=10)
    assert (fates(result, "Duellist").standing, mean(result, "health", "Duellist")) == (1, 2)


def test_more_full_health_heals_one_who_is_down_from_zero():
    steps = {"who": "Guardsman", "lose": {"health": 40}}, {"on_pass": {"T": 4}}
    result = run(*steps, party="Guardsman,Duellist", trials=10)
    assert (fates(result, "Guardsman").standing, mean(result, "health")) == (1, 2)


def test_a_shooter_who_is_out_brings_no_volley():
    # The volley would use up the round that the ambush costs.
    Path("r.csv").write_text(
        "name,WS,BS,S,T,I,weapon,ranged\nAnn,50,50,50,50,50,knife,D3\n"
        "Bo,90,0,50,10,90,99,\nRat,90,0,50,10,10,99,"
    )
    rules = {"rules": "imperium", "set": {"fight.ambush": "0"}}
    alone = ru.fight("r.csv", "Bo", "Rat", ambush="a", **rules, trials=200_000, seed=2).table.p[0]
    steps = {"who": "Ann", "lose": {"health": 99}}, {"fight": "Rat", "ambush": "a"}
    assert run(*steps, roster="r.csv", party="Ann,Bo", **rules).through.p == near(alone, 60_000)


def test_the_dying_are_not_healed_unless_a_step_saves_them():
    cast = {**game("coc7"), "party": "Boxer,Sailor", "trials": 20_000}
    fall = [{"who": "Boxer", "lose": {"health": 7}, "repeat": 2}]
    assert fates(run(*fall, {"rest": 30}, **cast), "Boxer").dying == 1
    save = {"pick": {"where": "its_fate_dying"}, "test": "INT", "becomes": {"its_down": "passed"}}
    assert fates(run(*fall, save, {"rest": 1}, **cast), "Boxer").standing == near(0.55, 20_000)


def test_a_step_heals_the_worst_hurt():
    wounds = [{"who": name, "lose": {"health": n}} for name, n in (("Ogryn", 9), ("Duellist", 4))]
    heal = {"who": "Guardsman", "pick": {"most": "its_full_health - its_health"}}
    result = run(*wounds, heal | {"on_pass": {"its_health": 3}}, party=THREE, trials=10)
    course = result.course.set_index(["moment", "name"])["mean"]
    assert (course[3] - course[0]).tolist() == [0, -4, -6]


@pytest.mark.parametrize(
    ("lasts", "recovery", "days", "casts"),
    [(False, {}, 0, 2), (True, {}, 0, 1), (True, {}, 1, 2), (True, {"recovery.uses": 0}, 9, 1)],
)
def test_uses_last_and_return_as_the_rules_say(lasts, recovery, days, casts):
    # A state that lasts counts the times that a step with one use has run.
    rules = {
        "combat.state.casts": {"starts": 0, "lasts": True},
        "combat.start.cast": {"uses": 1, "lasts": lasts, "set": {"casts": "casts + 1"}},
        "recovery.health": 0,
    }
    cast = {**game("coc7", health=500), "party": "Boxer", "trials": 50, "values": {"count": 0}}
    fight = {"fight": "Reporter", "required": False, "retreat_b": 1}
    steps = [{"lose": {"health": 1}}, fight, {"rest": days} if days else {}, fight]
    Path("r.csv").write_text(Path("r.csv").read_text().replace("revolver,0,500", "unarmed,0,1"))
    result = run(*steps, {"on_pass": {"count": "casts"}}, **cast, set=rules | recovery)
    assert mean(result, "count") == casts


@pytest.mark.parametrize("lasts", [False, True])
def test_a_state_on_each_location_follows_a_change_to_that_locations_armour(lasts):
    rules = {
        "combat.state.plate": {"starts": "armour", "per": "location", "lasts": lasts},
        "combat.state.seen": {"starts": 0, "lasts": True},
        "combat.start.look": {"set": {"seen": "10 * plate_head + plate_body"}},
    }
    cast = game("wfrp4", armour=1, armour_head=3)
    member, foe = ru.load_roster("r.csv", rules="wfrp4").names[:2]
    fight = {"fight": foe, "required": False, "retreat_b": 1}
    steps = [{"on_pass": {"armour_head": 2, "T": 900}}, fight, {"on_pass": {"count": "seen"}}]
    result = run(*steps, **cast, party=member, trials=20, values={"count": 0}, set=rules)
    assert mean(result, "count") == 51


@pytest.mark.parametrize(
    ("rules", "wins_again"),
    [
        ({}, True),
        ({"weapons.musket.shots_last": True}, False),
        ({"weapons.musket.shots_last": True, "recovery.shots": 1}, True),
    ],
)
def test_shots_last_and_return_as_the_rules_say(rules, wins_again):
    # A shot that hits always wins. Without one, the hero cannot get through the foe's armour.
    Path("r.csv").write_text(
        "name,WS,BS,S,T,I,weapon,ranged,armour\nHero,50,60,0,50,50,1,musket,0\nFoe,50,0,50,50,50,99,,20"
    )
    musket = {"weapons.musket.damage": "999", "weapons.musket.shots": 1}
    fight = {"fight": "Foe", "volleys": 1}
    cast = {"roster": "r.csv", "rules": "imperium", "party": "Hero", "trials": 20_000}
    result = run(fight, {"rest": 1}, fight, **cast, set=musket | rules)
    assert chance(result, 1) == near(0.6, 20_000)
    assert chance(result, 3) == near(0.36 * wins_again, 20_000)


# Steps that depend on the party.


def test_a_rest_is_only_for_a_party_that_is_hurt():
    trap = {"who": "Ogryn", "test": "WS", "on_fail": {"health": -30}}
    steps = {"lose": {"health": 1}}, trap, {"when": "health < full_health / 2", "rest": 1}
    result = run(*steps, party=THREE)
    assert (chance(result, 3), chance(result, 3, "skipped")) == near(np.array([0.6, 0.4]))
    assert final(result, "health", "Guardsman")[25] == near(0.6)


def test_a_condition_with_no_name_of_a_character_is_rolled_once():
    result = run({"when": "D4 == 1", "test": "WS", "needs": "all"}, party=THREE)
    assert chance(result, 1, "skipped") == near(0.75)
    assert chance(result, 1) == near(0.25 * 0.55 * 0.72 * 0.4)


def test_the_best_who_stands_rolls():
    fall = {"who": "Duellist", "when": "D2 == 1", "lose": {"health": 99}}
    result = run(fall, {"who": {"most": "WS"}, "test": "WS", "needs": 1}, party=THREE)
    assert chance(result, 2) == near((0.72 + 0.55) / 2)


def test_a_modifier_reads_the_whole_party():
    helped = {"who": "Ogryn", "test": "WS", "needs": 1}
    step = helped | {"modifier": "5 * allies + floor(highest(allies, its_WS) / 10)"}
    assert chance(run(step, party=THREE), 1) == near(0.40 + 0.15 + 0.07)


LUCK = {"lose": {"Luck": "roll - target"}, "passes": True}
PUSH = {"on_fail": {"SAN": -5}}


def test_luck_turns_a_near_miss():
    step = {"test": "Listen", "needs": 1, "second_chance": LUCK}
    result = run(step, **investigator(Listen=50, Luck=10))
    assert chance(result, 1) == near(0.6)
    assert final(result, "Luck").tolist() == near(np.array([0.01] * 10 + [0.9]))


def test_a_roll_is_pushed_at_a_price_unless_luck_does_it_or_it_fumbled():
    step = {"test": "Listen", "needs": 1, "second_chance": [LUCK, PUSH]}
    result = run(step, **investigator(Listen=40, Luck=10, SAN=50))
    # 51 to 95 are pushed, since 96 to 100 are fumbles.
    assert chance(result, 1) == near(0.5 + 0.45 * 0.4)
    assert final(result, "SAN")[45] == near(0.45 * 0.6)


def test_five_sanity_at_once_is_madness_and_five_in_all_is_not():
    horror = {"test": "SAN", "lose": {"SAN": "1/1D6"}}
    madness = {"when": "SAN_lost >= 5", "on_pass": {"mad": 1}}
    cast = {**investigator(SAN=40), "values": {"mad": 0}}
    result = run(horror, madness, **cast)
    assert final(result, "SAN").tolist() == near(np.array([0.1] * 5 + [0.5]))
    assert mean(result, "mad") == near(0.2)
    assert mean(run({"lose": {"SAN": 4}, "repeat": 3}, madness, **cast), "mad") == 0


def test_a_characters_level_is_not_taken_for_the_rolls():
    Path("r.csv").write_text("name,Might,Wits,level\nAnn,50,40,3")
    cast = {"roster": "r.csv", "rules": "embers", "party": "Ann", "values": {"hope": 0}}
    step = {"test": "Wits", "on_fail": {"hope": "level if test_level <= failure else 99"}}
    assert final(run(step, **cast), "hope").to_dict() == {0: near(0.4), 3: near(0.6)}
    with pytest.raises(ru.RollunderError, match="The roll's is test_level"):
        run({"test": "Wits", "on_fail": {"hope": "level == failure"}}, **cast)


def test_a_modifier_in_a_fight_is_each_members_own():
    steps = {"on_pass": {"mad": "D2 - 1"}}, {"fight": "Ogryn", "modifier_a": "-20 * mad"}
    sane, mad = (
        ru.fight("warband.csv", "Guardsman", "Ogryn", modifier_a=n).table.p[0] for n in (0, -20)
    )
    assert run(*steps, values={"mad": 0}).through.p == near((sane + mad) / 2)


@pytest.mark.parametrize("against", [40, "Ogryn", "Cultist:BS"])
def test_an_opposed_step_is_won_as_often_as_that_opposed_test(against):
    won = ru.opposed(55, 40).table.set_index("outcome").p.a_wins
    assert chance(run({"test": "WS", "against": against, "needs": 1}), 1) == near(won)


def test_a_second_chance_in_an_opposed_test_must_still_beat_the_opponents_roll():
    # The opponent's 40 is a hard success or better on 1 to 20.
    cast, step = investigator(Listen=50, Luck=10), {"test": "Listen", "against": 40, "needs": 1}
    plain = ru.opposed(50, 40, rules="coc7").table.set_index("outcome").p.a_wins
    # A regular success beats a fail, and a regular success at a lower skill.
    bought = run(step | {"second_chance": LUCK}, **cast)
    assert chance(bought, 1) == near(plain + 0.1 * 0.8)
    assert final(bought, "Luck")[10] == near(0.9)
    # 51 to 99 are pushed, against the same roll.
    assert chance(run(step | {"second_chance": {}}, **cast), 1) == near(plain + 0.49 * plain)


def test_an_opposed_action_can_be_a_step():
    table = ru.actions("warband.csv", action="arm-wrestle", against="Cultist").table
    won = table.set_index("name").p["Guardsman"]
    step = {"test": "arm-wrestle", "against": "Cultist", "needs": 1}
    assert chance(run(step), 1) == near(won)


# The party and its roster.


def test_a_step_for_somebody_who_is_not_here_is_skipped_with_a_notice(caplog):
    result = run({"who": "Ogryn", "test": "WS", "needs": 1, "required": True}, trials=10)
    assert (chance(result, 1, "skipped"), result.through.p) == (1, 1)
    assert "step 1 is skipped, since Ogryn is not in the party" in caplog.text


def test_a_roster_needs_only_what_the_steps_read():
    cast = investigators("name,Listen\nAnn,30\nBo,60")
    assert chance(run({"test": "Listen", "needs": "all"}, **cast), 1) == near(0.18)
    with pytest.raises(ru.RollunderError, match=r"no column STR(.|\n)*--column"):
        run({"test": "STR"}, **cast)


def test_players_takes_the_first_of_the_party_and_can_be_varied():
    path = written({"test": "WS", "needs": "all", "required": True}, party=THREE)
    curve = ru.adventure(path, vary="players=1..3", trials=100_000, seed=1)
    through = [each.through.p for each in curve.results.values()]
    assert through == near(np.cumprod([0.55, 0.72, 0.4]))
    with pytest.raises(ru.RollunderError, match="more than the party has"):
        ru.adventure(path, players=4)


def test_a_fights_option_can_be_varied():
    curve = ru.adventure(
        written({"fight": "Ogryn"}), vary="modifier_a=-20,20", trials=50_000, seed=1
    )
    for modifier, result in curve.results.items():
        duel = ru.fight("warband.csv", "Guardsman", "Ogryn", modifier_a=modifier).table.p[0]
        assert result.through.p == near(duel, 50_000)
    assert "modifier" not in curve.conditions


def test_a_value_that_changes_only_who_is_lost_is_not_called_idle():
    path = written({"test": "WS", "on_fail": {"health": -99}}, party=THREE)
    for key, is_idle in (("Ogryn:WS", False), ("Ld", True)):
        curve = ru.adventure(path, vary=f"{key}=20,80", trials=500, seed=1)
        assert ("changes anything" in " ".join(curve.notes)) == is_idle


# Tuning.


def test_tune_finds_the_skill_that_gives_a_chance():
    path = written(
        {"test": "Listen", "needs": 1, "required": True, "repeat": 2}, **investigator(Listen=20)
    )
    result = ru.tune(path, stat="listen", goal="64%", seed=1, trials=100_000)
    assert result.table[["stat", "value", "before"]].values.tolist() == [["Listen", 80, 20]]
    assert (result.ok, result.table.p[0]) == (True, near(0.64))
    assert len(result.curve) < 16
    assert not ru.tune(path, stat="Listen", goal="64%", range="1..50", seed=1, trials=2000).ok


def test_tune_gives_the_monsters_health_for_a_chance_of_a_death():
    path = written({"fight": "Thug"}, {"fight": "Crawler"}, **game("coc7"), party="Boxer,Sailor*2")
    asked = {"stat": "Crawler:health", "measure": "any_dead", "goal": "40%", "range": "1..30"}
    result = ru.tune(path, **asked, trials=20_000, seed=1)
    best = result.table.value[0]
    around = ru.adventure(
        path, vary=f"Crawler:health={best - 2}..{best + 2}:2", trials=20_000, seed=2
    )
    less, at, more = (each.losses.p[1] for each in around.results.values())
    assert less < 0.4 < more
    assert result.table.p[0] == near(at, 10_000)
    assert "chance that somebody is dying or dead" in repr(result)


@pytest.mark.parametrize(
    ("stat", "goal", "value"),
    [
        ("players", 0.4, 2),
        ("Duellist:count", 0.11, 2),
        ("count", 0.05, 3),
        ("Ogryn:WS", 0.0792, 20),
    ],
)
def test_tune_changes_the_party(stat, goal, value):
    path = written({"test": "WS", "needs": "all", "required": True}, party=THREE)
    assert ru.tune(path, stat=stat, goal=goal, trials=100_000, seed=1).table.value[0] == value


def test_tune_with_no_name_leaves_a_foe_from_the_same_row_and_takes_a_fights_options():
    path = written({"who": "Guardsman", "test": "I"}, {"fight": "Guardsman"})
    asked = {"stat": "WS", "range": "80..80", "modifier_b": 10}
    duel = ru.tune("warband.csv", "Guardsman", "Guardsman", **asked).table.p[0]
    assert ru.tune(path, **asked, trials=100_000, seed=1).table.p[0] == near(duel)


def test_tune_leaves_out_the_values_that_leave_no_health():
    path = written({"fight": "Cultist"}, set={"fight.health": "T - 30"})
    assert ru.tune(path, stat="T", trials=500, seed=1).curve.value.min() == 31


def test_tune_says_what_it_lacks():
    with pytest.raises(ru.RollunderError, match="two sides, or else an adventure"):
        ru.tune("warband.csv", "Guardsman", stat="WS")
    with pytest.raises(ru.RollunderError, match="neither the party nor any of its fights"):
        ru.tune(written({"fight": "Cultist"}), stat="Ogryn:health")
    idle = ru.tune("a.toml", stat="Ld", trials=500, seed=1)
    assert (idle.ok, idle.table.value[0]) == (False, 50)
    assert "no Ld from 1 to 150 changes" in idle.notes[0]

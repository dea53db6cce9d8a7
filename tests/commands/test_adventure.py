"""`adventure`. Expected values are the interface's right answers, or worked out by hand here."""

import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import rollunder as ru
from adventure_files import TRIALS, chance, final, game, investigator, mean, near, run, written
from rollunder.game.rules.layers import presets

pytestmark = pytest.mark.usefixtures("here")


def test_sanity_drains_as_the_interface_says():
    step = {"test": "SAN", "on_pass": {"SAN": "-1"}, "on_fail": {"SAN": "-1D6"}, "repeat": 5}
    result = run(step, **investigator(SAN=50), trials=400_000)
    assert mean(result, "SAN") == pytest.approx(38.17326, abs=0.03)
    # The first roll is an even chance of losing 1 or 3.5.
    assert result.course["mean"][:2].tolist() == pytest.approx([50, 47.75], abs=0.012)


def test_a_skill_grows_as_the_interface_says():
    step = {"test": "Spot Hidden", "on_fail": {"spot hidden": "+1D10"}, "repeat": 20}
    result = run(step, **investigator(**{"Spot Hidden": 50}))
    assert mean(result, "Spot Hidden") == pytest.approx(83.87798, abs=0.11)
    assert final(result, "Spot Hidden").loc[90:].sum() == near(0.24536)


def test_wounds_carry_over_as_the_interface_says():
    result = run(*[{"fight": "Cultist"}] * 3, trials=400_000)
    passed = np.array([0.88965, 0.59236, 0.30954])
    assert [chance(result, n) for n in (1, 2, 3)] == near(passed, 400_000)
    assert result.endings.p.tolist() == near(-np.diff([1, *passed, 0]), 400_000)
    assert chance(run({"fight": "Cultist", "repeat": 3}), 1) == near(passed[2])


@pytest.mark.parametrize(
    ("name", "options"),
    [("coc7", {"modifier_b": 10}), ("mythras", {}), ("mothership", {"targeting": "weakest"})],
)
def test_an_adventure_of_one_fight_is_that_fight_seed_for_seed(name, options):
    cast = game(name, flees_at=40, rerolls=1)
    a, b = ru.load_roster("r.csv", name).names[:2]
    result = run({"fight": b + "*2", **options}, party=f"{a},{b}", **cast, trials=33_000)
    fight = {"rules": name, "trials": 33_000, "seed": 1, **options}
    assert result.through.p == ru.fight("r.csv", [a, b], b + "*2", **fight).table.p[0]
    fates = ru.fight("r.csv", [a, b], b + "*2", by="fate", **fight).table
    assert result.fates.p.tolist() == fates.p[fates.side == "a"].tolist()


@pytest.mark.parametrize("name", ["tempestas", "coc7", "mothership", "mythras"])
def test_a_long_rest_is_a_fresh_start(name):
    cast = {"roster": "party.csv", "rules": name} if name == "tempestas" else game(name)
    a, b = ru.load_roster(cast["roster"], name).names[:2]
    fight = {"fight": b}
    rested, tired = (
        run(*steps, party=a, **cast, trials=40_000)
        for steps in ([fight, {"rest": 100}, fight], [fight, {}, fight])
    )
    assert chance(rested, 3) == near(chance(rested, 1) ** 2, 20_000)
    assert chance(tired, 3) < chance(rested, 3) - 0.02


def test_tempestas_recovers_by_its_factors_and_no_further():
    # A Commoner has 40 physical health and heals 2 a day; and 60 fatigue, of which 3 come back.
    hurt = {"on_pass": {"physical_health": -9, "fatigue": -7}}
    cast = {"roster": "party.csv", "rules": "tempestas", "party": "Commoner", "trials": 10}
    for days, health, fatigue in ((2, 35, 59), (3, 37, 60), (5, 40, 60)):
        result = run(hurt, {"rest": days}, **cast)
        assert (mean(result, "health"), mean(result, "fatigue")) == (health, fatigue)
    assert not any("day of rest" in line for line in result.assumptions)


def test_a_drained_pool_stays_at_zero_when_its_maximum_falls():
    cast = {"roster": "party.csv", "rules": "tempestas", "party": "Commoner", "trials": 10}
    steps = {"on_pass": {"fatigue": -200}}, {"on_pass": {"MIN": -5}}, {"rest": 1}
    course = run(*steps, **cast).course
    assert course["mean"][course.stat == "fatigue"].tolist() == [60, 0, 0, 3]


def test_a_recovery_is_the_rule_files_or_else_our_assumption():
    steps = {"on_pass": {"health": -20}}, {"rest": 3}
    result = run(*steps, trials=10)
    assert mean(result, "health") == 25 - 20 + 3
    assert any("a day of rest restores 1" in line for line in result.assumptions)
    assert mean(run(*steps, trials=10, set={"recovery.health": "T / 10"}), "health") == 5 + 15


def test_spent_rerolls_come_back_only_by_a_recovery():
    # Everyone falls at the first hit, and the hero strikes first at 10 with one reroll.
    Path("r.csv").write_text(
        "name,WS,S,T,I,weapon,health,attacks,rerolls,flees_at\n"
        "Hero,0,50,50,90,99,1,1,1,0\nFoe,200,50,50,10,99,1,1,0,0"
    )
    cast = {"roster": "r.csv", "rules": "imperium", "party": "Hero"}
    steps = {"fight": "Foe"}, {"rest": 1}, {"fight": "Foe"}
    # The lowest 5 rolls always hit, and the highest 5 always miss.
    plain = 0.05 / (1 - 0.95 * 0.05)
    lucky = 0.05 + 0.95 * plain
    assert chance(run(*steps, **cast), 3) == near(0.05 * lucky + 0.95 * plain * plain)
    assert chance(run(*steps, **cast, set={"recovery.rerolls": 1}), 3) == near(lucky**2)


def test_needs_counts_those_who_roll_and_later_steps_depend_on_it():
    # Their WS is 55, 72 and 40.
    party = "Guardsman,Duellist,Ogryn"
    every, none = 0.55 * 0.72 * 0.4, 0.45 * 0.28 * 0.6
    two = 0.55 * 0.72 + 0.55 * 0.4 + 0.72 * 0.4 - 2 * every
    result = run(
        *({"test": "WS", "needs": needs} for needs in ("all", "any", "most", 2)),
        {"test": "WS", "needs": "all", "who": "Ogryn", "if_failed": "Step 1", "required": True},
        {"if_passed": "Step 5"},
        party=party,
    )
    assert [chance(result, n) for n in range(1, 5)] == near(np.array([every, 1 - none, two, two]))
    assert result.steps.p[-4:].tolist() == near(
        np.array([0.4 * (1 - every), 0, every, 0.6 * (1 - every)])
    )


def test_a_changed_roll_follows_each_trials_own_value():
    result = run({"on_pass": {"WS": "-20 * (D2 - 1)"}}, {"test": "WS", "needs": 1, "reroll": True})
    assert chance(result, 2) == near(1 - (0.45**2 + 0.65**2) / 2)


def test_a_change_reads_the_roll_and_all_are_made_at_once():
    changes = {"SAN": "-SAN if level == fumble else margin", "Luck": "SAN"}
    result = run({"test": "SAN", "on_fail": changes}, **investigator(SAN=40, Luck=0))
    # Under 50, 96 to 100 are fumbles. A roll of 80 or more would go below 0 anyway.
    assert final(result, "SAN").loc[[0, 39, 40]].tolist() == near(np.array([0.21, 0.01, 0.4]))
    assert final(result, "Luck").index.tolist() == [0, 40]
    assert "No change takes a value below 0." in result.assumptions


def test_a_trap_is_a_wound_by_the_games_own_steps():
    # The Boxer has 14 health and CON 70. Half at once is a major wound, which makes 0 dying.
    cast = {**game("coc7"), "party": "Boxer"}

    def fates(*losses):
        result = run(*({"on_pass": {"health": -n}} for n in losses), {}, **cast)
        return result.fates.set_index("fate").p[["standing", "down", "dying", "dead"]].tolist()

    assert fates(14) == [0, 0, 0, 1]
    assert fates(6, 6, 6) == [0, 1, 0, 0]
    # One who faints at the first loss is up again for the second.
    assert fates(7, 4, 3) == [0, 0, 1, 0]


def test_those_who_are_out_roll_no_more():
    result = run(
        {"who": "Duellist", "on_pass": {"health": -99}},
        {"test": "WS", "needs": "all"},
        {"fight": "Cultist"},
        party="Guardsman,Duellist",
    )
    assert (chance(result, 2), chance(result, 3)) == near(np.array([0.55, 0.88965]))
    assert final(result, "health", "Duellist").to_dict() == {0: 1}


def test_those_who_fled_come_back():
    cast = {**game("coc7", flees_at=100), "party": "Reporter"}
    result = run({"fight": "Sailor", "required": False}, {"on_pass": {"POW": 1}}, **cast)
    assert (chance(result, 1, "failed"), mean(result, "POW"), result.through.p) == (1, 61, 1)


@pytest.mark.parametrize(
    ("name", "party", "foe", "key", "by"),
    [
        ("imperium", "Guardsman", "Ogryn", "WS", -25),
        ("imperium", "Guardsman", "Ogryn", "S", 30),
        ("imperium", "Guardsman", "Ogryn", "I", -40),
        ("imperium", "Guardsman", "Ogryn", "T", 30),
        ("imperium", "Guardsman", "Ogryn", "armour", 6),
        ("tempestas", "Mercenary", "Commoner", "AGI", 8),
        ("coc7", "Sailor", "Thug", "STR", 90),
        ("coc7", "Boxer", "Thug", "skill", -30),
        ("coc7", "Reporter", "Thug", "dodge", -50),
    ],
)
def test_a_later_fight_uses_a_changed_value(name, party, foe, key, by):
    roster = {"imperium": "warband.csv", "tempestas": "party.csv"}.get(name) or game(name)["roster"]
    table = pd.read_csv(roster)
    before = ru.fight(table, party, foe, rules=name, trials=TRIALS, seed=2).table.p[0]
    table.loc[table.name == party, key] += by
    after = ru.fight(table, party, foe, rules=name, trials=TRIALS, seed=2).table.p[0]
    assert abs(after - before) > 0.05
    steps = {"on_pass": {key: f"{by} * (D2 - 1)"}}, {"fight": foe}
    result = run(*steps, roster=roster, rules=name, party=party)
    assert result.through.p == near((before + after) / 2, TRIALS // 2)


@pytest.mark.parametrize("spelt", ["fight-impulse-degree-3", "Fight impulse degree 3"])
def test_an_action_brings_its_assumption_however_it_is_spelt(spelt):
    cast = {"roster": "party.csv", "rules": "tempestas", "party": "Commoner", "trials": 100}
    [assumed] = ru.load_rules("tempestas").assumptions(["actions.fight-impulse-degree-3"])
    assert assumed.says in run({"test": spelt}, **cast).assumptions


def test_a_statistic_that_reaches_zero_does_what_the_game_says():
    cast = {"roster": "party.csv", "rules": "tempestas", "party": "Commoner", "trials": 100}
    assert run({"on_pass": {"STA": -20}}, **cast).fates.set_index("fate").p["dead"] == 1
    bedridden = {"on_pass": {"STR": -20}}
    assert chance(run(bedridden, {"test": "AGI", "needs": 1}, **cast), 2) == 0
    assert run(bedridden, {"fight": "Mercenary"}, **cast).wiped_out.p == 1


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"fight": "Orgyn"}, 'Did you mean "Ogryn"'),
        ({"test": "Strenght"}, 'Did you mean "Strength"'),
        ({"test": "WS", "on_fail": {"helth": -1}}, 'Did you mean "health"'),
        ({"test": "WS", "on_fail": {"WS": "-WSS"}}, 'Did you mean "WS"'),
        ({"test": "WS", "on_fail": {"WS": "1D"}}, "not a formula"),
        ({"test": "Nv", "on_fail": {"Nv": "-1/1D6"}}, 'lose = { Nv = "1/1D6" }'),
        ({"if_passed": "Fist"}, 'Did you mean "First"'),
        ({"if_failed": "Last"}, "only on an earlier step"),
        ({"if_failed": "Mine"}, "only on an earlier step"),
        ({"test": "WS", "fight": "Ogryn"}, "Make it two"),
        ({"fight": "Ogryn", "modifier": 5}, "Give modifier_a or modifier_b"),
        ({"rest": 1, "needs": "all"}, "needs is for a test"),
        ({"rest": 1, "on_pass": {"WS": "margin"}}, "Only what follows a test's roll"),
        ({"test": "WS", "needs": 2}, "needs 2 to pass, but 1 roll"),
        ({"test": "WS", "who": "Orgyn"}, 'Did you mean "Ogryn"'),
        ({"test": "WS", "difficulty": "hard"}, 'write situations = "hard"'),
        ({"fight": "Ogryn", "who": "Guardsman"}, "a fight has no `who`"),
        ({"on_pass": {"mad": 1}}, "values = { mad = 0 }"),
        ({"values": {"mad": 0}}, "move values above the first step"),
        ({"when": "foes > 1"}, "only in a fight"),
        ({"when": "its_health < 5"}, "nobody is"),
        ({"when": "Nv_lots > 1"}, "Unknown name"),
        ({"on_pass": {"its_health": 1}}, "has no pick"),
        ({"pick": {"least": "health"}}, "Write its_ before a name"),
        ({"who": {"most": "WS", "least": "WS"}}, "not both"),
        ({"lose": {"Nv": "1/1D6"}}, "needs a test"),
        ({"test": "Nv", "lose": {"Nv": "-1/-1D6"}}, "no minus sign"),
        ({"test": "Nv", "lose": {"Nv": "1/2/3"}}, "a slash too many"),
        ({"test": "Nv", "against": "Orgyn"}, 'Did you mean "Ogryn"'),
        ({"test": "arm-wrestle"}, "no opponent"),
        ({"test": "WS", "situation": "of-hand"}, 'Did you mean "off-hand"'),
        ({"tset": "WS"}, 'Did you mean "test"'),
        ({"repeat": 1001}, "at most 1,000"),
        ({"test": "WS", "needs": "half"}, "or a number"),
    ],
)
def test_a_mistake_names_the_file_and_the_step_before_any_dice(monkeypatch, step, message):
    monkeypatch.setattr("rollunder.commands.adventure.play", None)
    with pytest.raises(ru.RollunderError, match=r"a\.toml, step 2 \(Mine\)") as refusal:
        run({"name": "First"}, {"name": "Mine", **step}, {"name": "Last"})
    assert message in str(refusal.value)


def test_the_limits_and_shared_names_are_refused():
    for steps, message in (
        ([{}] * 201, "limit is 200"),
        ([{"repeat": 1000}] * 6, "limit is 5,000"),
        ([{"name": "A"}, {"name": "a"}], "name is taken"),
    ):
        with pytest.raises(ru.RollunderError, match=message):
            run(*steps)


def test_a_condition_that_can_never_hold_gets_a_notice(caplog):
    run(
        {"test": "WS"},
        {"fight": "Citizen"},
        {"if_failed": "Step 1"},
        {"if_failed": "Step 2"},
        trials=10,
    )
    assert "step 1 always passes" in caplog.text
    assert "step 2 ends the adventure if it fails" in caplog.text


CRYPT = (
    {"name": "Sneak in", "test": "I", "needs": "all"},
    {"name": "Guards", "if_failed": "Sneak in", "fight": "Cultist"},
    {"name": "Well", "test": "Nv", "on_fail": {"Nv": "-1D6", "health": -1}, "repeat": 2},
    {"name": "Camp", "rest": 1},
)


def test_a_replay_tells_one_run_that_adds_up(cli):
    path = written(*CRYPT)
    for seed in range(6):
        rows = cli("adventure", path, "--replay", "--seed", seed, "--format", "json").json["rows"]
        text = " ".join(row["text"] for row in rows)
        sneaked = int(rows[0]["text"].partition("rolls ")[2][:2]) in range(1, 51)
        assert ("Skipped." in text) == sneaked != ("attacks Cultist" in text)
        assert ("gets through" in text) == ("Guardsman rests" in text)
    assert "Sneak in" in cli("adventure", path, "--replay").out


def test_every_table_prints_and_every_chart_draws(cli):
    path = written(*CRYPT, title="$5 and $6", seed=4, trials=500)
    assert "500 trials, seed 4" in cli("adventure", path).out
    for by, columns in {"step": ["step", "outcome"], "value": ["name", "stat", "value"]}.items():
        assert [*ru.adventure(path, by=by).table] == [*columns, "p", "low", "high"]
    for by in ("step", "ending", "fate", "losses", "value"):
        result = ru.adventure(path, by=by)
        assert "%" in repr(result)
        assert result.plot(Figure().add_subplot()).has_data()
    line = result.plot(Figure().add_subplot(), view="nv").lines[0]
    assert (line.get_ydata()[0], len(line.get_ydata())) == (60, 6)
    with pytest.raises(ru.RollunderError):
        result.save(path)


@pytest.mark.parametrize("preset", presets())
def test_new_has_an_adventure_that_runs(preset):
    ru.new("game", rules=preset)
    result = ru.adventure("game/adventure.toml", trials=2000, seed=1)
    assert 0 < result.steps.set_index(["step", "outcome"]).p["The lookout", "skipped"] < 1
    assert result.through.p > 0.1


def a_study(*lines):
    Path("sub").mkdir()
    Path("sub/a.toml").write_text('party = "Guardsman"\n' + '[[step]]\nfight = "Cultist"\n' * 2)
    Path("study.toml").write_text("\n".join(['roster = "warband.csv"', "seed = 1", *lines]))
    return "study.toml"


@pytest.mark.parametrize(("between", "status"), [([0.58, 0.6], 0), ([0.61, 0.9], 1)])
def test_check_holds_an_adventure_to_a_range_under_the_studys_rules(cli, between, status):
    expect = 'args = { file = "sub/a.toml", by = "ending" }', 'where = { ending = "through" }'
    path = a_study("[[expect]]", 'question = "adventure"', *expect, f"between = {between}")
    assert cli("check", path, "--trials", "50k").status == status
    assert cli("check", path, "--trials", "50k", "--set", "fight.health=1").status == 1


def test_a_studys_adventures_get_a_chapter_and_a_mistake_stops_the_report(cli):
    path = a_study('adventures = ["sub/a.toml"]', "notebooks = []")
    with chdir("sub"):
        page = ru.report(f"../{path}", trials=50_000)[0].absolute()
    # The true chance is very near 59.5%.
    assert re.search(r"a: the party \(Guardsman\) gets through in (59|60)% of", page.read_text())
    # It is 29.7%, and one standard error of these trials is 0.2.
    assert re.search(r"Parties are wiped out at &#34;Step 2&#34; \((29|30)%\)", page.read_text())
    assert {each.stem for each in page.parent.glob("figures/*")} == {
        f"adventure-1{view}" for view in ("", "-fates", "-health")
    }
    Path("sub/a.toml").write_text(Path("sub/a.toml").read_text().replace("Cultist", "Cultsit"))
    assert "a.toml, step 1: " in cli("report", path).err

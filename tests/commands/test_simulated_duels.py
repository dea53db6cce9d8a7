"""The searches, under rules whose every duel is simulated."""

import json
from pathlib import Path

import pytest

import rollunder as ru

# One blow settles it. A's lands with V% unless it is dodged, and otherwise A loses.
RULES = """
format = 1
statistics = { V = { name = "Valour" }, Q = { name = "Quickness" } }
characters.other_columns = "skills"
test.passes = "roll <= target"
test.faces = "1..100"
initiative = { value = "Q", roll = "none", rank = ["target"] }
weapons.fist = { damage = "1" }
[combat]
health = "floor(Q / 10)"
unarmed = "fist"
columns.dodge = { default = "floor(Q / 2)" }
[combat.attack.attack]
test = "V"
[combat.attack.answer]
test = "foe_dodge"
let.lands = "attack_passed and not answer_passed"
out.foe_down = "lands"
out.down = "not lands"
"""
ASKED = {"rules": "game.toml", "trials": 20_000, "seed": 1}


@pytest.fixture(autouse=True)
def game(here):
    Path("game.toml").write_text(RULES)
    # A wins 0.9 * 0.8 of the time.
    Path("r.csv").write_text("name,V,Q,Dodge\nA,90,99,\nB,50,10,20\n")


def test_worth_prices_a_skill_that_the_roster_spells_its_own_way():
    result = ru.worth("r.csv", "B", "A", span=5, **ASKED)
    gains = result.table.set_index("stat").gain
    assert gains.dodge == pytest.approx(0.9 * 0.05, abs=0.005)
    assert (gains.Q, result.method) == (0, "simulate")


def test_tune_finds_a_skill():
    # B wins 1 - 0.9 * (1 - Dodge), which is 55% at 50.
    row = ru.tune("r.csv", "B", "A", stat="Dodge", goal="55%", range="30..70:5", **ASKED).table
    assert (row.before[0], row.value[0]) == (20, 50)


def test_spend_finds_the_one_statistic_that_helps_and_admits_the_noise():
    result = ru.spend("r.csv", "A", "B", points=4, **ASKED)
    assert result.table.after.tolist() == [94, 99]
    assert "compared by simulation" in " ".join(result.notes)


def test_balance_reaches_the_band():
    result = ru.balance("r.csv", lock="Q", reshape=True, **ASKED)
    assert result.ok
    valour, dodge = result.roster["A"].numbers["V"], result.roster["B"].numbers["Dodge"]
    assert 0.45 <= valour / 100 * (1 - dodge / 100) <= 0.55


def test_balance_does_not_call_what_its_trials_cannot():
    result = ru.balance("r.csv", band="28%..72%", lock="V,Q,dodge", **ASKED)
    assert "Too near an edge for these trials to call: A and B" in result.notes[0]


def test_no_simulated_answer_is_called_exact(cli):
    asked = "r.csv --rules game.toml --format json"
    assert json.loads(cli(f"tournament {asked}").out)["method"] == "simulate"
    assert "no exact method" in cli(f"tournament {asked} --method exact").err


def test_the_sheet_shows_what_a_fight_will_use():
    table = ru.sheet("r.csv", rules="game.toml").table
    assert (table.health.tolist(), table.Dodge.tolist()) == ([9, 1], [49, 20])
    sample = Path(__file__).parents[1] / "samples" / "combat" / "wfrp4.csv"
    soldier = ru.sheet(sample, rules="wfrp4").table.iloc[0]
    assert (soldier.defence, soldier.health) == ("parry", 3 + 2 * 3 + 3)

"""How deadly a fight is: fates, losses and encounters, from every side that a designer sees."""

from pathlib import Path

import numpy as np
import pytest

import rollunder as ru

# A acts first and kills on a roll of 30 or less. If not, B surely knocks A down.
RULES = """
format = 1
statistics.V = { name = "Valour" }
test.passes = "roll <= target"
test.faces = "1..100"
initiative = { value = "100 - V", roll = "none", rank = ["target"] }
weapons.fist = { damage = "1" }
situations.dark = { modifier = -20 }
[combat]
health = "1"
unarmed = "fist"
[combat.attack.attack]
test = "V"
out.foe_dead = "attack_passed and V < 100"
out.foe_down = "attack_passed"
"""
ASKED = {"rules": "game.toml", "trials": 20_000, "seed": 1}


@pytest.fixture
def game(here):
    Path("game.toml").write_text(RULES)
    Path("r.csv").write_text("name,V\nA,30\nB,100\n")


def near(expected):
    return pytest.approx(expected, abs=0.015)


def test_fates_losses_and_the_plain_answer_tell_one_story(game):
    fates = ru.fight("r.csv", "A", "B", by="fate", **ASKED).table.set_index(["name", "fate"]).p
    assert fates["A"].tolist() == near([0.3, 0, 0.7, 0, 0])
    assert fates["B"].tolist() == near([0.7, 0, 0, 0, 0.3])
    # Two chances to kill B; then one A falls, and the other has a last chance.
    losses = ru.fight("r.csv", "A*2", "B", by="losses", **ASKED)
    counts = losses.table.set_index(["side", "measure"]).sort_index().p
    assert counts["a", "out"].tolist() == near([0.51, 0.49 * 0.3, 0.49 * 0.7])
    assert counts["b", "dead"].tolist() == near([0.343, 0.657])
    assert "At least one of 2\xa0\xd7\xa0A is dying or dead in 0%" in losses.picture(dpi=20).alt
    plain = ru.fight("r.csv", "A*2", "B", **ASKED)
    assert plain.losses.p.tolist() == near([0.49, 0, 0.657, 0.657])
    assert "dying or dead" in str(plain)


@pytest.mark.parametrize(
    ("option", "wins"),
    [("--modifier-a 20", 0.5), ("--situation-a dark", 0.1), ("--bonus-dice-a 1", 0.51)],
)
def test_a_side_has_its_own_modifiers(cli, game, option, wins):
    rows = cli(
        f"fight r.csv A B --rules game.toml --trials 20k --seed 1 --format csv {option}"
    ).rows
    assert float(rows[0]["p"]) == near(wins)


def test_a_study_can_expect_a_death_rate(game):
    Path("s.toml").write_text("""
        rules = "game.toml"
        roster = "r.csv"
        seed = 1
        [[expect]]
        question = "encounters"
        args = { party = "B", count = 2, situation_b = "dark" }
        measure = "any_dead"
        between = [0.25, 0.29]
        [[expect]]
        question = "fight"
        args = { a = "A", b = "B", by = "fate" }
        where = { name = "B", fate = ["dying", "dead"] }
        between = [0, 0.2]
    """)
    table = ru.check("s.toml", trials=20_000).table
    assert table.p.tolist() == near([1 - 0.9**3, 0.3])
    assert table.holds.tolist() == [True, False]


@pytest.mark.parametrize("by", ["fate", "losses"])
@pytest.mark.parametrize(
    "duel", [("warband.csv", "Guardsman", "Ogryn"), ("party.csv", "Zealot", "Mercenary")]
)
def test_exact_and_simulated_losses_agree(here, duel, by):
    exact = ru.fight(*duel, by=by, modifier_a=-10)
    rolled = ru.fight(*duel, by=by, modifier_a=-10, trials=20_000, seed=1)
    assert exact.method == "exact"
    assert np.abs(exact.table.p - rolled.table.p).max() < 0.015
    assert "do not say who dies" in exact.notes[-1]


def test_there_is_no_chart_of_deaths_where_the_rules_have_none(here):
    met = ru.encounters("warband.csv", "Guardsman", foes="Ogryn", count=1)
    assert met.table.any_out[0] == pytest.approx(1 - 0.6265, abs=1e-4)
    with pytest.raises(ru.RollunderError, match="do not say who dies"):
        met.picture("any_dead")

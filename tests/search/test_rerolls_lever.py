"""The roster's rerolls are a lever, in a toy game whose odds are worked out by hand.

The Hero acts first and hits 1 time in 5, the Foe hits half of the time, and any hit wins.
"""

import pytest

import rollunder as ru
from reference.characters import human

TOY = """
format = 1

[statistics]
Body = {}
Speed = {}

[test]
passes = "roll <= target"
outcomes = [{ name = "success", when = "passed" }, { name = "failure", when = "true" }]

[initiative]
value = "Speed"

[combat]
health = "1"
unarmed = "1"

[combat.attack.attack]
test = "Body"
stop = "not attack_passed"

[combat.attack.hit]
hurt.foe = "100"

[combat.wound.falls]
out.down = "health <= 0"
"""
DICE = {"trials": 40_000, "seed": 1}


def wins(rerolls):
    """With none, w = 0.2 + 0.8 * 0.5 * w. With any, it misses 0.8 * 0.8 of turns and spends one."""
    return 1 / 3 if rerolls == 0 else 0.36 + 0.64 * 0.5 * wins(rerolls - 1)


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy.toml").write_text(TOY)

    def roster(changes=None, **cells):
        hero = {"name": "Hero", "Body": 20, "Speed": 60, **cells}
        foe = {"name": "Foe", "Body": 50, "Speed": 10}
        return ru.load_roster([hero, foe], tmp_path / "toy.toml", changes)

    return roster


def gains_of(roster):
    return ru.worth(roster, "Hero", "Foe", span=1, **DICE).table.set_index("stat").gain


@pytest.mark.parametrize("now", [0, 1])
def test_worth_gives_the_gain_of_one_more(toy, now):
    gain = gains_of(toy(rerolls=now))["rerolls"]
    assert gain == pytest.approx(wins(now + 1) - wins(now), abs=0.01)


def test_worth_has_no_row_unless_the_roster_gives_rerolls(toy):
    assert "rerolls" not in gains_of(toy())


def test_tune_finds_how_many_are_needed_even_without_the_column(toy):
    row = ru.tune(toy(), "Hero", "Foe", stat="rerolls", goal=wins(2), **DICE).table.iloc[0]
    assert (row.before, row.value) == (0, 2)
    assert row.p == pytest.approx(wins(2), abs=0.01)


def test_spend_does_not_buy_them(toy):
    table = ru.spend(toy(rerolls=1), "Hero", "Foe", points=60, lock="Speed", **DICE).table
    assert table.stat.tolist() == ["Body"]


def test_a_rule_files_own_column_of_that_name_stays_its_own(toy):
    changes = {"columns.rerolls.default": 0, "combat.attack.attack.modifier": "10 * rerolls"}
    assert "rerolls" in gains_of(toy(changes))


def test_an_exact_duel_stays_exact_and_says_what_it_left_out():
    result = ru.worth([human("A", rerolls=0), human("B")], "A", "B")
    assert not result.trials
    assert "rerolls" not in set(result.table.stat)
    assert any(note.startswith("Rerolls are left out") for note in result.notes)

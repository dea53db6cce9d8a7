"""A talent that does not do what it says is named, by each fight in which somebody has it."""

from pathlib import Path

import pytest

import rollunder as ru

SHEET = {"Might": 50, "Agility": 50, "Wits": 50, "weapon": "sword"}
BONUS = '[combat.values]\nblow = "weapon + 2 * {}"'


@pytest.mark.parametrize(
    ("name", "rules", "says"),
    [
        ("mine", "cost = 1", "house.toml, talents.mine: it changes no fight"),
        ("mine", '[talents.next]\nrequires = "mine"', "it changes no fight"),
        ("mine", "adds = { aim = 5 }", ""),
        ("mine", BONUS.format("mine"), ""),
        ("mine", BONUS.format("foe_mine"), ""),
        ("cleave", BONUS.format("cleave"), "embers has a talent of this name, and its rules still"),
        ("tough", "adds = { health = 6 }", ""),
    ],
)
def test_only_a_fight_with_the_talent_names_it(here, caplog, name, rules, says):
    Path("house.toml").write_text(f'extends = "embers"\n[talents.{name}]\nsays = "New."\n{rules}')
    roster = [{"name": "Al", **SHEET}, {"name": "Bo", **SHEET}]
    ru.fight(roster, "Al", "Bo", rules="house.toml", trials=10)
    assert not caplog.text
    ru.fight(roster, f"Al+{name}", "Bo", rules="house.toml", trials=10)
    assert says in caplog.text
    assert bool(caplog.text) == bool(says)


def test_a_comparison_says_that_nobody_has_a_new_talent():
    house = ru.load_rules("embers").changed({"talents.big.adds.aim": 20}, "house")
    roster = [{"name": "Al", **SHEET}, {"name": "Bo", **SHEET}]
    notes = ru.compare("embers", house, roster=roster, targets=50, trials=10).notes
    assert any(note.startswith("Nobody in these duels has big.") for note in notes)

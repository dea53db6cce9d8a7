"""A roster column that could change an answer is used, or else named."""

import pytest

import rollunder as ru
from reference.agreement import chances
from reference.characters import commoner, human

CTHULHU = dict.fromkeys(["STR", "CON", "SIZ", "DEX", "APP", "INT", "POW", "EDU"], 50)
BRAWLING = {
    "columns.Brawl": {},
    "fight": {
        "health": "floor((CON + SIZ) / 10)",
        "attacks": 1,
        "initiative": "once",
        "unarmed": "D3",
        "melee": {"tests": "Brawl"},
        "damage": "dice - armour",
    },
}


def brawlers(heading):
    return [
        {"name": "Ida", **CTHULHU, "DEX": 60, heading: 10, "Brawl": 50, "weapon": "1D10"},
        {"name": "Lev", **CTHULHU, heading: 25, "Brawl": 50, "Dodge": 80, "weapon": "1D4"},
    ]


@pytest.mark.parametrize("heading", ["HP", "Hit points", "health"])
def test_a_games_own_word_for_health_is_read(heading):
    table = ru.fight(brawlers(heading), "Ida", "Lev", rules="coc7", set=BRAWLING).table
    assert table.p[0] == pytest.approx(0.4358, abs=5e-5)


def test_a_house_rule_keeps_its_own_meaning_for_that_word():
    changes = {**BRAWLING, "columns.HP": {}, "fight.health": "2 * HP"}
    table = ru.attack(brawlers("HP"), "Ida", "Lev", rules="coc7", set=changes).table
    assert table.p[0] == 0.5
    assert ru.sheet(brawlers("HP"), rules="coc7", set=changes).table.health.tolist() == [20, 50]


def test_a_rosters_own_initiative_replaces_the_formula():
    drone = {"COG": 5, "INT": 15, "REF": 20, "SAV": 5, "SOM": 15, "WIL": 10}
    roster = [{"name": "Quick", **drone, "initiative": 10}, {"name": "Slow", **drone}]
    # A lead of 3 on a D6 loses 3 of 36 rolls, and half of the 3 that are level.
    table = ru.initiative(roster, by="order").table
    assert chances(table, "order")["Quick > Slow"] == pytest.approx(0.875)


def test_dice_in_the_ranged_column_are_a_ranged_weapon():
    changes = {"fight.damage": "dice + 10 * weapon_ranged"}
    table = ru.attack([human("A", ranged="1")], "A", "A", kind="ranged", set=changes).table
    assert table.damage[table.hit].tolist() == [11]


@pytest.mark.parametrize("question", [ru.attack, ru.fight])
@pytest.mark.parametrize(
    ("roster", "options", "told"),
    [
        (
            [commoner("Ida", weapon="pike")],
            {"weapons.pike": {"damage": "D6", "modifier": 9}},
            "modifier",
        ),
        (
            [commoner("Ida", weapon="pike")],
            {"weapons.pike": {"damage": "D6", "parry": -9}},
            "parry",
        ),
        ([commoner("Ida", armour=2)], {}, "Armour does nothing"),
        ([human("Ida", skill=70)], {}, "skill column does nothing"),
        ([human("Ida")], {"fight.damage": "dice"}, "The damage bonus does nothing"),
    ],
)
def test_what_no_formula_reads_is_named(caplog, question, roster, options, told):
    question(roster, "Ida", "Ida", set=options)
    assert told in caplog.text


def test_a_skill_that_no_fight_reads_is_among_the_results_notices():
    result = ru.fight(brawlers("HP"), "Ida", "Lev", rules="coc7", set=BRAWLING)
    assert 'only as skills, for tests outside a fight: "Dodge"' in result.notices[0]


def test_a_guns_modifier_is_named_where_only_blows_read_one(caplog):
    gun = {"weapons.gun": {"damage": "D6", "modifier": 9}}
    ru.attack([human("Ida", ranged="gun")], "Ida", "Ida", kind="ranged", set=gun)
    assert "A ranged weapon's modifier does nothing" in caplog.text


def test_a_pistols_modifier_is_read_in_close_combat(caplog):
    gun = {"weapons.gun": {"damage": "D6", "modifier": 9, "pistol": True}}
    ru.fight([human("Ida", ranged="gun")], "Ida", "Ida", set=gun, trials=100)
    assert "does nothing" not in caplog.text


def test_a_plain_fight_has_nothing_to_say(caplog):
    ru.fight([human("A", weapon="sword", armour=2)], "A", "A")
    assert not caplog.text


def test_a_health_column_goes_before_the_games_own_word(caplog):
    roster = [{**row, "health": 7} for row in brawlers("HP")]
    assert ru.sheet(roster, rules="coc7").table.health.tolist() == [7, 7]
    assert 'do not read "HP"' in caplog.text

"""`tune`, against trying every value."""

import pytest

import rollunder as ru
from reference.battles import Battle
from reference.blows import LOCATIONS
from reference.characters import commoner, human
from reference.duels import win_share
from reference.fights import many_fights
from reference.samples import WARBAND, rows_of

ROWS = rows_of(WARBAND)
HUMAN = {"WS": 50, "S": 50, "T": 50, "I": 50, "weapon": "sword"}


@pytest.mark.parametrize(
    ("stat", "values", "goal"),
    [("WS", range(30, 61), 0.5), ("T", range(30, 71), 0.7), ("armour", range(9), 0.7)],
)
def test_tune_matches_trying_every_value(here, stat, values, goal):
    shares = {v: win_share(ROWS["Guardsman"] | {stat: v}, ROWS["Ogryn"]) for v in values}
    result = ru.tune("warband.csv", "Guardsman", "Ogryn", stat=stat, goal=goal, range=values)
    assert result.ok
    assert abs(shares[result.table.value[0]] - goal) == pytest.approx(
        min(abs(p - goal) for p in shares.values())
    )
    assert result.table.p[0] == pytest.approx(shares[result.table.value[0]])


def test_tune_finds_a_head_count(here):
    def cultists_win(count):
        mob = [ROWS["Cultist"] | {"name": n} for n in range(count)]
        return many_fights(Battle("imperium", mob, [ROWS["Inquisitor"]]), 500, 1).outcomes["a_wins"]

    shares = {count: cultists_win(count) for count in range(1, 6)}
    found = ru.tune(
        "warband.csv", "Cultist", "Inquisitor", stat="count", range="1..5", trials=20_000, seed=2
    )
    assert found.table.value[0] == min(shares, key=lambda n: abs(shares[n] - 0.5))


def test_a_goal_out_of_range_shows_the_nearest_and_exits_1(cli):
    ran = cli("tune warband.csv Guardsman Ogryn --stat WS --goal 10% --range 50..60 --format json")
    assert (ran.status, ran.json["rows"][0]["value"]) == (1, 50)
    assert "No WS from 50 to 60 reaches 10.0%" in ran.json["notes"][0]


def test_a_stalemate_is_not_taken_for_an_even_fight():
    roster = [
        {"name": "A", **HUMAN, "weapon": "D3"},
        {"name": "B", **HUMAN, "weapon": "D3", "armour": 6},
    ]
    result = ru.tune(roster, "A", "B", stat="armour", range="0..10")
    assert not result.ok
    assert result.table.value[0] < 6


@pytest.mark.parametrize(
    ("roster", "stat", "before"),
    [
        ([human("A"), human("B")], "health", 25),
        ([human("A", armour=3), human("B")], "armour_head", 3),
        ([commoner("A"), commoner("B")], "skill", 60),
    ],
)
def test_tune_starts_from_what_the_fight_uses_where_the_roster_has_no_column(roster, stat, before):
    assert ru.tune(roster, "A", "B", stat=stat, range="1..3").table.before[0] == before


def test_tune_puts_armour_on_every_location():
    def ann(armour):
        return human("Ann", weapon="sword", **{f"armour_{place}": armour for place in LOCATIONS})

    bob = human("Bob", WS=75, weapon="sword", armour=3)
    result = ru.tune([ann(1), bob], "Ann", "Bob", stat="armour")
    row = result.table.iloc[0]
    assert (result.ok, row.before) == (True, 1)
    assert row.p == pytest.approx(win_share(ann(int(row.value)), bob))


def test_tune_picks_the_weapon_nearest_the_goal(here):
    names = ["knife", "axe", "sword", "chainsword"]
    shares = {
        name: win_share(ROWS["Guardsman"] | {"weapon": name}, ROWS["Ogryn"]) for name in names
    }
    result = ru.tune("warband.csv", "Guardsman", "Ogryn", stat="weapon", range=",".join(names))
    row = result.table.iloc[0]
    assert (row.before, row.value) == ("sword", min(names, key=lambda n: abs(shares[n] - 0.5)))
    assert dict(zip(result.curve.value, result.curve.p, strict=True)) == pytest.approx(shares)
    assert row.value in result.chart(None).title


def test_tune_picks_a_named_armour():
    a, b = human("A", weapon="sword"), human("B", weapon="sword", armour=2)
    armours = {"armours.hide": 1, "armours.mail": 2, "armours.plate": 5}
    row = ru.tune([a, b], "A", "B", stat="worn", set=armours).table.iloc[0]
    assert (row.value, row.p) == ("mail", pytest.approx(win_share(a | {"armour": 2}, b)))


@pytest.mark.parametrize(("stat", "why"), [("worn", "list none"), ("health_head", "by location")])
def test_tune_refuses_what_the_rules_lack(stat, why):
    with pytest.raises(ru.RollunderError, match=why):
        ru.tune([human("A"), human("B")], "A", "B", stat=stat)


def test_tune_changes_one_named_foe_to_reach_a_chance_of_falling(here):
    # In a duel with no draws, side A is out just when it loses.
    falls = {t: 1 - win_share(ROWS["Guardsman"], ROWS["Ogryn"] | {"T": t}) for t in range(50, 100)}
    asked = {"stat": "ogryn:toughness", "range": "50..99", "goal": "25%"}
    for measure in ("any_out", "all_out"):
        row = ru.tune("warband.csv", "Guardsman", "Ogryn", measure=measure, **asked).table.iloc[0]
        assert (row.stat, row.before) == ("Ogryn:T", ROWS["Ogryn"]["T"])
        assert row.p == pytest.approx(falls[row.value])
        assert abs(row.p - 0.25) == pytest.approx(min(abs(p - 0.25) for p in falls.values()))


def test_a_named_character_changes_on_both_sides_and_nobody_else_does(here):
    asked = {"stat": "Cultist:WS", "range": 90, "trials": 20_000, "seed": 1}
    found = ru.tune("warband.csv", "Guardsman,Cultist", "Cultist*2", **asked).table.iloc[0]
    better = [ROWS["Cultist"] | {"WS": 90, "name": n} for n in range(3)]
    battle = Battle("imperium", [ROWS["Guardsman"], better[0]], better[1:])
    assert found.p == pytest.approx(many_fights(battle, 1500, 1).outcomes["a_wins"], abs=0.04)


@pytest.mark.parametrize(
    ("asked", "why"),
    [
        ({"stat": "Citizen:WS"}, "Citizen is on neither side"),
        ({"stat": "Orgyn:WS"}, 'Did you mean "Ogryn"'),
        ({"stat": "Guardsman:count"}, "on both sides"),
        ({"stat": "WS", "measure": "any_dead"}, "do not say who dies"),
        ({"stat": "WS", "measure": "anyout"}, 'Did you mean "any_out"'),
        ({"stat": "WS", "measure": "taken"}, "Give a --goal"),
    ],
)
def test_tune_refuses_a_goal_that_means_nothing(here, asked, why):
    with pytest.raises(ru.RollunderError, match=why):
        ru.tune("warband.csv", "Guardsman", "Ogryn,Guardsman", **asked)

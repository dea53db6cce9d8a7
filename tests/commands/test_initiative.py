"""Positions and whole orders, against counting the throws."""

import random
from collections import Counter

import pandas as pd
import pytest

import rollunder as ru
from reference import initiative
from reference.agreement import assert_exact, assert_mean, both_ways, chances, ways
from reference.characters import commoner, derived, human
from reference.initiative import by_test, fixed, orders, plus_die, positions, written

# Not in alphabetical order, because tied names are written in the order given.
NAMES = ["Zed", "Ann", "Mo", "Bo", "Cy"]
REST = "(all other orders)"
PROCEDURES = {
    "fixed": (fixed, False, {}),
    "tested": (by_test, False, {"variant": "tested"}),
    "tempestas": (plus_die, True, {"rules": "tempestas"}),
}


def check(combatants, line_up, together, **options):
    truth = orders(line_up, together)
    for way in ways(len(truth), 50_000):
        table = ru.initiative(combatants, **options, **way.options).table
        way.check(chances(table, "name", "position", "shared"), positions(truth))
        table = ru.initiative(combatants, by="order", **options, **way.options).table
        way.check(chances(table, "order"), written(truth))


@pytest.mark.parametrize("procedure", PROCEDURES)
@pytest.mark.parametrize("count", [1, 2, 3, 4, 5])
def test_small_line_ups(procedure, count):
    rng = random.Random(f"{procedure} {count}")
    scores, together, options = PROCEDURES[procedure]
    likely = {"fixed": [-5, 50, 50, 51], "tested": range(-10, 120), "tempestas": range(-2, 11)}
    values = {name: rng.choice(likely[procedure]) for name in NAMES[:count]}
    check(values, {name: scores(value) for name, value in values.items()}, together, **options)


@pytest.mark.parametrize("procedure", PROCEDURES)
@pytest.mark.parametrize("values", [(50, 50, 50), (0, 256, 128), (-10_000, 9_995, 10_000)])
def test_equal_and_far_apart_values(procedure, values):
    scores, together, options = PROCEDURES[procedure]
    given = dict(zip(NAMES, values, strict=False))
    check(given, {name: scores(value) for name, value in given.items()}, together, **options)


@pytest.mark.parametrize("procedure", ["fixed", "tested"])
def test_loads_and_modifiers_change_initiative(procedure):
    scores, together, options = PROCEDURES[procedure]
    roster = pd.DataFrame([human("Ann", I=70), human("Bo", I=50), human("Cy", I=85)])
    line_up = {"Ann": scores(45), "Bo": scores(45), "Cy": scores(50)}
    loads = ["Ann=heavily-laden", "Cy=overladen"]
    check(roster, line_up, together, situations=loads, modifier=5, difficulty=10, **options)


def test_a_tempestas_roster_uses_derived_initiative_and_not_intuition():
    rows = [commoner("Ann", SPD=26, INI=1), commoner("Bo", CHR=23, INI=40), commoner("Cy", SPD=9)]
    check(pd.DataFrame(rows), {r["name"]: plus_die(derived(r)["initiative"]) for r in rows}, True)


def by_dexterity(row):
    return [row["DEX"]]


# The columns that initiative reads, their likely values, and the scores that follow.
OTHERS = {
    "coc7": ({"DEX": [45, 60]}, by_dexterity),
    "brp": ({"DEX": [9, 14]}, by_dexterity),
    "delta-green": ({"DEX": [11, 12]}, by_dexterity),
    "mythras": (
        {"DEX": [3, 18], "initiative": range(8, 16)},
        lambda r: [(r["initiative"] + roll, r["DEX"]) for roll in range(1, 11)],
    ),
    "wfrp4": ({"I": [30, 31], "Ag": [20, 90]}, lambda row: [(row["I"], row["Ag"])]),
    "dark-heresy2": (
        {"Ag": range(19, 61)},
        lambda row: [(score, row["Ag"]) for score in plus_die(row["Ag"] // 10)],
    ),
    "eclipse-phase2": (
        {"REF": range(5, 30), "INT": range(5, 30)},
        lambda row: plus_die((row["REF"] + row["INT"]) // 5, 6),
    ),
    "mothership": (
        {"Speed": [0, 25, 40, 95]},
        lambda row: [roll == 0 or roll < min(row["Speed"], 90) for roll in range(100)],
    ),
}


@pytest.mark.parametrize("rules", OTHERS)
@pytest.mark.parametrize("count", [3, 4])
def test_the_other_systems_from_a_roster(rules, count):
    rng, (columns, scores) = random.Random(f"{rules} {count}"), OTHERS[rules]
    rows = [
        {"name": name} | {column: rng.choice(likely) for column, likely in columns.items()}
        for name in NAMES[:count]
    ]
    check(pd.DataFrame(rows), {row["name"]: scores(row) for row in rows}, False, rules=rules)


@both_ways()
@pytest.mark.parametrize("procedure", PROCEDURES)
def test_the_likeliest_orders_are_listed_with_a_row_for_the_rest(way, procedure):
    scores, together, options = PROCEDURES[procedure]
    values = {"Zed": 12, "Ann": 9, "Mo": 9, "Bo": 9}
    truth = written(orders({name: scores(value) for name, value in values.items()}, together))
    table = ru.initiative(values, by="order", top=4, **options, **way.options).table
    *listed, last = table.order
    assert (len(listed), last) == (4, REST)
    shown = {order: truth[order] for order in listed}
    way.check(chances(table, "order"), shown | {REST: 1 - sum(shown.values())})
    if not way.trials:
        assert list(shown.values()) == sorted(truth.values(), reverse=True)[:4]


def crowd(low, high):
    rng = random.Random(200)
    return {f"C{n}": rng.randint(low, high) for n in range(200)}


@both_ways(5_000)
def test_200_combatants_who_can_act_together(way):
    values = crowd(0, 30)
    line_up = {name: plus_die(value) for name, value in values.items()}
    table = ru.initiative(values, rules="tempestas", **way.options).table
    for name in (min(values, key=values.get), max(values, key=values.get), "C199"):
        found = chances(table[table.name == name], "name", "position", "shared")
        way.check(found, initiative.places_in_a_crowd(name, line_up))


@both_ways(5_000)
def test_200_combatants_who_roll_off_their_ties(way):
    values, truth = crowd(40, 60), {}
    tied = Counter(values.values())
    for name, value in values.items():
        ahead = sum(other > value for other in values.values())
        truth |= {(name, ahead + 1 + n): 1 / tied[value] for n in range(tied[value])}
    table = ru.initiative(values, **way.options).table
    way.check(chances(table[table.p > 0], "name", "position"), truth)


@both_ways(5_000)
def test_200_combatants_who_test_their_initiative(way):
    values = crowd(0, 110)
    line_up = {name: by_test(value) for name, value in values.items()}
    table = ru.initiative(values, variant="tested", **way.options).table
    assert_exact(chances(table, "position"), dict.fromkeys(range(1, 201), 1), within=1e-9)
    for name in ("C0", "C128", "C199"):
        places = chances(table[table.name == name], "position")
        # An exact table gets the allowance of a sample so large that only rounding is left.
        assert_mean(initiative.mean_position(name, line_up), places, way.trials or 1e20, 3)


def test_a_situation_for_another_statistic_leaves_the_order_alone(caplog):
    result = ru.initiative({"Ann": 55, "Bo": 50}, situations=["Ann=one-arm"], by="order")
    assert result.table.order.tolist() == ["Ann > Bo"]
    assert "one-arm does nothing here: it is for S." in caplog.text


@pytest.mark.parametrize("trials", [999, 1001, 30_000])
def test_every_trial_is_counted_once_when_one_word_is_the_whole_throw(trials):
    table = ru.initiative(
        {"A": 12, "B": 10, "C": 0}, rules="tempestas", trials=trials, seed=1
    ).table
    assert table.groupby("name").p.sum().tolist() == pytest.approx([1, 1, 1])
    # With a lead of 2 on a D10, A is first alone in 64 of 100 throws.
    assert table.p[0] == pytest.approx(0.64, abs=2 / trials**0.5)


def investigator(name, dex, **cells):
    return {"name": name, "STR": 50, "CON": 50, "SIZ": 50, "DEX": dex} | cells


def only_order(rows, rules="coc7", **options):
    table = ru.initiative(rows, rules=rules, by="order", **options).table
    return chances(table, "order")


def test_a_roster_acts_in_the_order_of_its_fights():
    # A readied gun is worth 50 DEX, and the higher skill settles a tie.
    rows = [
        investigator("Ghoul", 65, skill=40),
        investigator("Gunman", 40, skill=30, weapon="revolver"),
        investigator("Boxer", 65, skill=60),
    ]
    assert only_order(rows) == {"Gunman > Boxer > Ghoul": 1}


def test_the_order_follows_the_attack_that_a_fight_would_choose():
    rows = [investigator("Ghoul", 65, skill=40), investigator("Ann", 40, skill=50)]
    rows[1]["weapon"] = "unarmed or rifle"
    assert only_order(rows) == {"Ann > Ghoul": 1}


def test_a_tie_break_that_the_roster_lacks_is_named_only_where_there_is_a_tie(caplog):
    assert only_order([investigator("A", 60), investigator("B", 50)]) == {"A > B": 1}
    assert "not settled" not in caplog.text
    rows = [investigator("A", 50, skill=90), investigator("B", 50)]
    assert only_order(rows) == {"A > B": 0.5, "B > A": 0.5}
    assert "not settled by skill: it is unknown for B" in caplog.text


def test_a_house_rule_is_told_when_the_games_own_order_replaces_it(caplog):
    rows = [investigator("A", 60, skill=50), investigator("B", 50, skill=50)]
    only_order(rows, set={"initiative.value": "SIZ"})
    assert "combat.order replaces it" in caplog.text

"""Generated text reads rightly with one item, and with several."""

import pytest

import rollunder as ru
from rollunder.search.match_up import left_alone
from rollunder.search.rule_checker import check_rules

DUEL = "warband.csv", "Ogryn", "Cultist"
TWO = [{"name": name, "WS": ws, "S": 50, "T": 50, "I": 50} for name, ws in (("Al", 50), ("Bo", 51))]


@pytest.mark.parametrize(
    ("ask", "title"),
    [
        (lambda: ru.test("99..100"), "The chance to pass is 95%"),
        (lambda: ru.test("94..100"), "The chance to pass runs from 94% to 95%, at value 95"),
        (lambda: ru.opposed([1, 2], 100), "With B at 100, A's chance to win is <1%"),
        (
            lambda: ru.worth(*DUEL, span=1),
            "Ogryn gains most from +5 Weapon Skill",
        ),
    ],
)
def test_a_title(here, ask, title):
    assert ask().chart(None).title.endswith(title)


@pytest.mark.parametrize(
    ("side", "typed", "wins", "beats"),
    [
        ("Cultist", "Cultist", "Cultist wins", "Cultist beats"),
        (
            "Cultist*2,Citizen",
            "Cultist*2, Citizen",
            "Citizen and 2 \xd7 Cultist win",
            "Citizen and 2 \xd7 Cultist beat",
        ),
        ("Cultist*2", "Cultist*2", "2 \xd7 Cultist win", "2 \xd7 Cultist beat"),
        (
            "Citizen,Cultist,Duellist",
            "Citizen, Cultist, Duellist",
            "Citizen, Cultist and Duellist win",
            "Citizen, Cultist and Duellist beat",
        ),
    ],
)
def test_a_side_reads_as_english_and_is_stored_as_typed(here, side, typed, wins, beats):
    result = ru.fight("warband.csv", side, "Ogryn", trials=100, seed=1)
    assert wins in " ".join(repr(result).split())
    assert " ".join(result.chart(None).title.split()).startswith(f"{beats} Ogryn in ")
    assert (result.a, result.stored_subject) == (typed, f"{typed} against Ogryn")


def test_one_test_and_one_who_passes():
    title = ru.extended(50, target_value=0).chart("at_most").title
    assert title == "Target Value 0: it takes at most 1 test, 50.0% of the time"
    assert ru.group(50, 50).chart("at_most").title == "At most 1 of 2 passes 75.0% of the time"


def test_one_price(here):
    result = ru.price(
        "warband.csv", character="Ogryn", weapons="axe", line_ups=27, trials=20, seed=1
    )
    assert result.chart(None).title == f"Points: {result.table.points[0]:.0f} for axe"


def test_one_value_tried(here):
    share = ru.fight(*DUEL).table.p[0]
    [note] = ru.tune(*DUEL, stat="WS", range=40).notes
    assert note.startswith(f"No WS of 40 reaches 50.0%: the win share is {share:.1%}.")


def test_one_breakpoint_and_one_pair(here):
    assert "Next breakpoint in T: +2 (health 44)." in ru.worth(*DUEL, span=2).notes
    notes = ru.balance(TWO, rules="imperium").notes
    assert any(note.startswith("The most lopsided pair left: Bo over Al") for note in notes)


def test_one_unused_statistic(here):
    roster = ru.load_roster("warband.csv")
    [note] = left_alone(roster, {*roster.rules.settings.statistics} - {"Ld"})
    assert note == "These fights do not use Ld, so what it is worth elsewhere is not measured."


def test_two_outcomes_that_never_happen():
    whens = {"x": "false", "y": "false", "pass": "passed", "fail": "true"}
    outcomes = [{"name": name, "when": when} for name, when in whens.items()]
    flaws = check_rules(ru.load_rules("imperium", {"test.outcomes": outcomes}))
    assert any(flaw.text.startswith('The outcomes "x" and "y" can never') for flaw in flaws)

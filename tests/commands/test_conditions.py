"""Every table and chart says what its numbers were asked with."""

import inspect
from pathlib import Path

import pytest
from matplotlib import pyplot
from matplotlib.text import Text
from openpyxl import load_workbook

import rollunder as ru
from rollunder import commands
from rollunder.studies.exhibits import Exhibit

DUEL, FEW = ("warband.csv", "Guardsman", "Ogryn"), {"trials": 20, "seed": 1}
THREE = [
    {"name": name, "WS": skill, "BS": 50, "S": 50, "T": 50, "I": 50, "Sg": 50}
    for name, skill in (("Ann", 40), ("Bo", 50), ("Cy", 60))
]
# For each command: its arguments, the options that it needs, and what it calls its sides.
QUESTIONS = {
    "actions": (["warband.csv"], {"action": "arm-wrestle"}, "AB"),
    "attack": (DUEL, {}, "AB"),
    "balance": ([THREE[:2]], {"rules": "imperium"}, "AB"),
    "dice": (["d10/4"], {}, "AB"),
    "encounters": (
        ["warband.csv", "Guardsman"],
        {"foes": "Ogryn", "count": "1..2", **FEW},
        ["the party", "the foes"],
    ),
    "extended": ([], {"value": 55, "target_value": 10, "against": 50}, "AB"),
    "fight": (DUEL, FEW, DUEL[1:]),
    "group": ([50, 60], {}, "AB"),
    "initiative": (["warband.csv"], {}, "AB"),
    "opposed": ([60, 50], {}, "AB"),
    "price": ([THREE], {"rules": "imperium", "line_ups": 12, **FEW}, ["side A", "side B"]),
    "spend": (DUEL, {"points": 1, **FEW}, DUEL[1:]),
    "talents": (DUEL, {"set": {"talents.tough.adds.T": 10}, **FEW}, ["the party", "the foes"]),
    "test": ([50], {}, "AB"),
    "tournament": ([THREE], {"rules": "imperium", **FEW}, ["the row", "the column"]),
    "tune": (DUEL, {"stat": "WS", "range": "40..41", **FEW}, DUEL[1:]),
    "worth": (DUEL, {"span": 1, **FEW}, DUEL[1:]),
}
# A value for each option that changes the odds, and how it must read.
CONDITIONS = {
    "modifier": (10, "modifier +10"),
    "difficulty": (5, "Difficulty 5"),
    "situations": ("off-hand", "off-hand"),
    "skill": (True, "as a skill"),
    "bonus_dice": (-1, "1 penalty die"),
    "advantage": (1, "advantage +1"),
    "flip": (True, "a flip"),
    "reroll": (True, "a reroll"),
    "charge": ("a", "charging"),
    "ambush": ("b", "surprised"),
    "volleys": (1, "1 volley"),
    "targeting": ("weakest", "weakest targeting"),
    "retreat": (1, "retreating at 1 out"),
    "variant": ("tested", "tested initiative"),
    "suppose": ("T=60", "supposing T 60"),
    "value": (55, "value 55"),
    "extra": (2, "extra +2"),
    "to_half": (True, "rounded to the half"),
    "points": (1, "a budget of 1 point"),
    "lock": ("I", "I locked"),
    "change": ("statistics", "changing only statistics"),
    "band": ("40%..60%", "band 40% to 60%"),
    "most_change": ("10%", "changes of at most 10%"),
    "range": ("40..42", "range 40..42"),
    "reshape": (True, "even what sets a character apart may change"),
    "rebuild": (True, "rebuilt from the least"),
    "anchor": ("Bo=10", "anchor Bo=10"),
}
# These cannot go with some of the others.
APART = [
    ("test", {"statistic": True}, "as a statistic"),
    ("attack", {"kind": "thrown", "weapons": "knife"}, "thrown"),
    ("extended", {"against": 40}, "against 40"),
    ("actions", {"against": "Ogryn"}, "against Ogryn"),
    ("tournament", {"character": "Bo", "weapons": "axe,whip"}, "in the hands of Bo"),
    ("worth", {"by": "character", "weight": "strike=3"}, "weights strike=3"),
    ("balance", {"most_change": "10%"}, "changes of at most 10%"),
]
# The last line states the rules and the method.
PLUMBING = "rules set encoding column method trials precision seed workers scheduler"
FILES = "roster file study output report"
# What the rows, axes or titles are made of.
ASKED = """a b action armour armour_step by combatants count deadly deadly_deaths easy easy_deaths
expression foes goal line_ups more name party players
replay skip_empty span stat step target_value targets
measure tests top unit values vary weapons builds talent among must_take weak trap broken"""


def options_of(name):
    return {
        option: option.removesuffix("_a").removesuffix("_b")
        for option in inspect.signature(getattr(ru, name)).parameters
    }


def answering():
    for name in commands.names():
        returned = inspect.signature(getattr(ru, name)).return_annotation
        if inspect.isclass(returned) and issubclass(returned, ru.Result):
            yield name


@pytest.mark.parametrize("name", list(answering()))
def test_no_option_is_forgotten(name):
    others = {*f"{PLUMBING} {FILES} {ASKED}".split()}
    conditions = {*options_of(name).values()} - others
    assert conditions <= {
        *CONDITIONS,
        "fights",
        *(option for _, given, _ in APART for option in given),
    }
    # `compare` names its opponent in each row that has one.
    assert name in QUESTIONS or conditions <= {"against", "fights"}


def texts_of(result):
    """What each table's title says, in print and in a report, and all that each chart says."""
    exhibit = Exhibit.of(result, "name", None, False, True)
    titles = [table.title for table in (*result.printout().tables, *exhibit.shown)]
    assert titles
    figure = result.plot(title="Mine").figure
    drawn = " ".join(text.get_text() for text in figure.findobj(Text))
    pyplot.close(figure)
    return [" ".join(text.split()) for text in (*titles, drawn)]


@pytest.mark.parametrize("name", QUESTIONS)
@pytest.mark.slow
def test_every_table_and_chart_states_every_condition(here, name):
    arguments, needed, sides = QUESTIONS[name]
    given = {
        option: CONDITIONS[kind]
        for option, kind in options_of(name).items()
        if kind in CONDITIONS and kind != "most_change"
    }
    if "ambush" in given:
        needed = needed | {"set": {"fight.ambush": "I", **needed.get("set", {})}}
    result = getattr(ru, name)(*arguments, **needed | {key: v for key, (v, _) in given.items()})
    for text in texts_of(result):
        rest, _, of_b = text.partition(f"for {sides[1]}: ")
        both, _, of_a = rest.partition(f"for {sides[0]}: ")
        for option, (value, words) in given.items():
            side = value if option in ("charge", "ambush") else option.rpartition("_")[2]
            assert words in {"a": of_a, "b": of_b}.get(side, both), (option, text)


@pytest.mark.parametrize(("name", "given", "words"), APART)
def test_so_do_the_conditions_that_go_alone(here, name, given, words):
    arguments, needed, _ = QUESTIONS[name]
    for text in texts_of(getattr(ru, name)(*arguments, **needed | given)):
        assert words in text


def test_so_do_the_options_for_many_fights_at_once(here):
    Path("a.toml").write_text('party = "Cultist"\nstep = [{ fight = "Ogryn" }]')
    given = {"roster": "warband.csv", "fights": {"variant": "tested"}, **FEW}
    for result in (
        ru.adventure("a.toml", **given),
        ru.compare("imperium", set={"fight.health": "T"}, targets=50, **given),
    ):
        assert all("tested initiative" in text for text in texts_of(result))


def test_saved_files_and_csv_state_them_too(cli):
    asked = "opposed 60 50 --situation-a off-hand --modifier-b +10"
    words = "for A: off-hand; for B: modifier +10"
    assert cli(asked).out.startswith(f"Opposed test ({words})\n")
    assert cli(f"{asked} --format json").json["conditions"] == words
    assert words in cli(f"{asked} --format csv").err
    cli(f"{asked} -o saved.md")
    assert words in Path("saved.md").read_text()
    result = ru.opposed(60, 50, situations_a=iter(["off-hand"]), modifier_b=10)
    assert words in result.picture().alt
    assert (f"Conditions: {words}.",) in load_workbook(result.save("saved.xlsx"))["about"].values


def test_a_default_is_no_condition_however_it_is_typed(cli):
    assert cli("opposed 60 50 --modifier 0 --bonus-dice-a 0").out.startswith("Opposed test\n")
    assert ru.balance(THREE[1:2] + THREE[:1], rules="imperium", band=(0.45, 0.55)).conditions == ""


def test_a_modifier_that_the_columns_include_is_not_stated_as_a_further_one(here):
    result = ru.test(50, modifier="0..10:10", difficulty=5, flip=True)
    [table] = result.printout().tables
    assert (result.conditions, list(table.header)) == ("a flip", ["value", "-5", "+5"])


def test_an_adventures_charts_name_its_party(here):
    Path("a.toml").write_text('step = [{ fight = "Ogryn" }]')
    result = ru.adventure("a.toml", roster="warband.csv", party="Cultist*2", **FEW)
    for view in (None, *result.views):
        assert "2\xa0\xd7\xa0Cultist" in result.picture(view, dpi=10).alt
    assert all("2\xa0\xd7\xa0Cultist" in table.title for table in result.printout().tables)

"""A question gives the notices that bear on its answer. `sheet` and `--explain` give the rest."""

import pickle
from pathlib import Path

import pytest

import rollunder as ru
from rollunder.studies.selection import Selection
from rollunder.studies.study import read_study

ROSTER = """\
name,STR,CON,SIZ,DEX,INT,POW (x),Move,HitPts,skill,weapon,Spare weapon
Investigators,,,,,,,,,,
Ann,50,50,50,50,50 (8),50,8,,45,knife,
Ben,50,50,50,50,50,50,8,,45,knife,
Snake,50,50,50,50 (8),50,50,8,,45,"Bite 45%, 1D8 + venom",
Tank,50,50,50,50,50,50,8,30,45,knife,Axe 1D8
"""
FEW = "--rules coc7 --trials 10 --seed 1"


@pytest.fixture(autouse=True)
def _roster(here):
    Path("cast.csv").write_text(ROSTER)


def test_a_fight_that_nothing_bears_on_starts_with_its_answer(cli):
    ran = cli(f"fight cast.csv Ann Ben {FEW}")
    assert (ran.status, ran.err) == (0, "")
    assert "7 notices on the roster: see --explain." in " ".join(ran.out.split())


@pytest.mark.parametrize(
    ("question", "lines"),
    [
        (f"fight cast.csv Ann Snake {FEW}", ["row 5, column DEX", '"venom"']),
        (f"fight cast.csv Ann Tank {FEW}", ["not read as Tank's health", "as Tank's weapon"]),
        (f"attack cast.csv Ben Tank {FEW}", []),
        (f"attack cast.csv Tank Ben {FEW}", ["as Tank's weapon"]),
        ("actions cast.csv --rules coc7 --action INT", ["row 3, column INT", '"Investigators"']),
        ("initiative cast.csv --rules coc7", ["row 5, column DEX", '"Investigators"']),
    ],
)
def test_a_question_gives_those_about_whom_and_what_it_reads(cli, question, lines):
    ran = cli(question)
    assert ran.status == 0
    assert all(words in told for words, told in zip(lines, ran.err.splitlines(), strict=True))


@pytest.mark.parametrize(
    "command",
    ["sheet cast.csv --rules coc7 --format csv", f"fight cast.csv Ann Ben {FEW} --explain"],
)
def test_none_is_lost(cli, command):
    ran = cli(command)
    shown = " ".join((ran.err + ran.out).replace('""', '"').split())
    assert all(
        each.partition(": ")[2] in shown for each in ru.load_roster("cast.csv", "coc7").notices
    )


def test_a_refusal_gives_the_notice_that_explains_it(cli):
    assert '"POW (x)"' in cli("actions cast.csv --rules coc7 --action POW").err
    assert "skipped, with no statistics" in cli(f"fight cast.csv Ann investigators {FEW}").err


def test_in_python(caplog):
    roster = pickle.loads(pickle.dumps(ru.load_roster("cast.csv", "coc7")))
    quiet = ru.fight(roster, "Ann", "Ben", trials=10, seed=1)
    assert (caplog.messages, quiet.notices) == ([], list(roster.notices))
    ru.fight(roster, "Ann", "Snake", trials=10, seed=1)
    assert '"venom"' in caplog.text


def test_many_are_cut_short(caplog):
    rows = [{"name": f"C{n}", "WS": "40 (7)", "S": 40} for n in range(9)]
    ru.actions(rows, action="strike", rules="imperium")
    assert caplog.messages[5:] == ["`sheet` shows 4 more notices."]


def test_a_report_leads_with_who_is_in_no_fight():
    rows = [f"C{n},50,50,50,50,,45,knife" for n in range(12)]
    header = "name,STR,CON,SIZ,DEX,APP,skill,weapon"
    Path("cast.csv").write_text("\n".join([header, *rows, "Ghoul,50,50,50,50,,45,ichor"]))
    Path("study.toml").write_text('format = 1\nrules = "coc7"\nroster = "cast.csv"\n')
    selection = Selection(read_study(Path("study.toml")))
    first, second = selection.notices
    assert first.startswith("Ghoul is in no fight.")
    assert '"ichor"' in first
    assert second.startswith("Tests leave out 13 statistics")
    assert selection.roster_notices == ["`sheet` shows 1 other notice on the roster."]

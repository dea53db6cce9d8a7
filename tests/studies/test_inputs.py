"""`--since` names an edit to a study or its adventures, which roll their own dice."""

import json
import shutil
from pathlib import Path

import pytest

import rollunder as ru
from rollunder.studies.exhibits import Exhibit
from rollunder.studies.inputs import edits, inputs_of
from rollunder.studies.study import read_study

STUDY = """roster = "warband.csv"
seed = 1
trials = 500
adventures = ["a.toml"]
notebooks = ["adventures"]
compare = ["rival.toml"]
"""
ADVENTURE = 'party = "Guardsman"\nstep = [{ test = "WS", needs = 1, modifier = 0 }]\n'


@pytest.fixture
def study(here):
    Path("study.toml").write_text(STUDY)
    Path("a.toml").write_text(ADVENTURE)
    Path("rival.toml").write_text('extends = "imperium"\nopposed.tie = "a"')


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.slow
def test_a_report_names_the_edit_and_keeps_the_adventures_seed_and_trials(study):
    ru.report("study.toml", output="old")
    edit("a.toml", "modifier = 0 }]", "modifier = -40 }]\nseed = 77\ntrials = 900")
    ru.report("study.toml", output="new", since="old")
    page = Path("new/index.html").read_text()
    assert "The adventure a.toml changed: step[1].modifier goes from 0 to -40." in page
    assert "The odds moved. Adventure 1" in page
    assert "900 trials, seed 77" in Path("new/notebooks/adventures.ipynb").read_text()
    assert "500 trials, seed 1" in Path("old/notebooks/adventures.ipynb").read_text()

    # As a report from before inputs were recorded.
    manifest = json.loads(Path("old/manifest.json").read_text())
    del manifest["inputs"]
    Path("old/manifest.json").write_text(json.dumps(manifest))
    ru.report("study.toml", output="new", since="old")
    assert "did not record its adventures" in Path("new/index.html").read_text()


@pytest.mark.parametrize(
    ("name", "old", "new", "told"),
    [
        ("own.csv", "55,60", "75,60", ["The adventure a.toml: own.csv is rewritten"]),
        ("rival.toml", '"a"', '"b"', ["The study: rival.toml is rewritten"]),
        ("study.toml", "seed = 1", "band = [0.4, 0.6]", ["The study: band = [0.4, 0.6] is added"]),
        ("a.toml", "party", "# A comment\nseed = 5\nparty", []),
        ("warband.csv", "55,60", "75,60", []),  # which is told cell by cell
    ],
)
def test_what_else_is_a_cause(study, name, old, new, told):
    shutil.copy("warband.csv", "own.csv")
    edit("a.toml", "party", 'roster = "own.csv"\nparty')
    before = inputs_of(read_study(Path("study.toml")), [])
    edit(name, old, new)
    found = edits(before, inputs_of(read_study(Path("study.toml")), []))
    assert [f"{what}: {change}" for what, changes in found for change in changes] == told


def test_a_table_asked_under_other_conditions_is_a_cause(study):
    before, after = (
        inputs_of(read_study(Path("study.toml")), [Exhibit.of(result, "mine", None, False, True)])
        for result in (ru.test(50), ru.test(50, flip=True))
    )
    [(what, [change])] = edits(before, after)
    assert (what, str(change)) == ("The table mine", 'conditions = "a flip" is added')


def test_a_value_changed_in_the_notebook_comes_before_the_adventures_own(study):
    edit("a.toml", "party", "seed = 77\ntrials = 900\nparty")
    desk = ru.open_study()
    usual, own = (desk.adventure("a.toml", trials=n, seed=s) for n, s in ((500, 1), (300, 8)))
    assert (usual.trials, usual.seed, own.trials, own.seed) == (900, 77, 300, 8)


def test_a_finding_states_its_conditions(study):
    desk = ru.open_study()
    duels = ru.tournament(desk.roster, charge="a")
    fight = ru.fight(desk.roster, "Guardsman*2", "Ogryn", charge="b", trials=100, seed=1)
    for result, words in ((desk.ranking(duels), "the row: charging"), (fight, "Ogryn: charging")):
        found = desk.findings(result)
        assert found
        assert all(each.text.count(words) == 1 for each in found)


def test_an_adventures_finding_names_its_party_once(study):
    desk = ru.open_study()
    [found] = desk.findings(desk.adventure("a.toml", trials=10))
    assert found.text.count("(Guardsman)") == 1
    assert "Conditions" not in found.text

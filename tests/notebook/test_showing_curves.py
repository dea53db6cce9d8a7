"""A curve in a notebook, and so in a report."""

import pickle
from pathlib import Path

import rollunder as ru
from rollunder.notebook.session import Session


def test_a_study_asks_and_shows_a_curve(here, shown):
    Path("study.toml").write_text('roster = "warband.csv"\ntrials = 2000\nfights.modifier_a = 30')
    Path("scratch").mkdir()
    study = Session(ru.open_study().study, Path("scratch"))
    curve = study.ask(ru.fight, study.roster, "Guardsman", "Ogryn", vary="modifier-a=0,10")
    plain = ru.fight("warband.csv", "Guardsman", "Ogryn").table.p[0]
    assert (curve.table.exact[0], curve.trials) == (plain, 2000)
    study.show(curve, "by modifier")
    assert f"{plain:.2%}" in shown[-1]
    [exhibit] = (pickle.loads(path.read_bytes()) for path in Path("scratch").iterdir())
    assert exhibit.result.key_columns == ["modifier-a", "outcome"]
    assert exhibit.agreement.figures == 8
    assert "as modifier-a goes from 0 to 10" in exhibit.picture.alt

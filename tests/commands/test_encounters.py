"""`encounters`, against each fight on its own."""

from functools import partial

import pandas as pd
import pytest

import rollunder as ru
from reference.battles import Battle
from reference.fight_odds import fight_odds
from reference.fights import many_fights
from reference.samples import WARBAND, rows_of

ROWS = rows_of(WARBAND)


def test_encounters_are_the_party_against_each_other_character(here):
    table = ru.encounters(
        "warband.csv", "Guardsman", count="1..2", trials=50_000, seed=1
    ).table.set_index(["foe", "count"])
    assert len(table) == 10
    assert table.p["Ogryn", 1] == pytest.approx(0.62645982, abs=0.01)
    # Two against one is followed to its end only where there is little health.
    frail = [ROWS[name] | {"health": 6} for name in ("Guardsman", "Cultist")]
    truth = fight_odds(Battle("imperium", frail[:1], [frail[1], frail[1] | {"name": "Twin"}]))
    table = ru.encounters(frail, "Guardsman", count=2, trials=50_000, seed=1).table
    assert table.p[0] == pytest.approx(truth.outcomes["a_wins"], abs=0.01)


def test_head_counts_are_graded_as_the_reference_would():
    hero, foe = ROWS["Inquisitor"] | {"health": 12}, ROWS["Cultist"] | {"health": 5}
    foes = [foe | {"name": f"Cultist {n}"} for n in range(6)]
    wins = {
        n: many_fights(Battle("imperium", [hero], foes[:n]), 400, n).outcomes["a_wins"]
        for n in (1, 3, 6)
    }
    # The thresholds lie midway between the reference's shares.
    easy, deadly = (wins[1] + wins[3]) / 2, (wins[3] + wins[6]) / 2
    assert wins[1] - 0.15 > wins[3] > wins[6] + 0.15
    ask = partial(ru.encounters, [hero, foe], "Inquisitor", trials=4000, seed=1)
    met = ask(count=[6, 1, 3], easy=easy, deadly=deadly)
    assert met.grades.grade.tolist() == ["deadly", "easy", "fair"]
    assert met.head_counts.to_numpy().tolist() == [["Cultist", 1, 3, 6]]
    few = ask(count=1, easy=easy, deadly=deadly)
    assert few.head_counts.deadly.isna().all()
    assert "tried: 1. A larger --count may find a deadly number" in few.tables()[-1].footnote
    assert not ask(count=3, deadly=met.table.p[2], trials=300).grades.sure[0]


def test_a_likely_death_makes_a_likely_win_deadly():
    roster = WARBAND.parent / "combat" / "coc7.csv"
    ask = partial(ru.encounters, roster, "Boxer*3", foes="Reporter", count=2, rules="coc7")
    ask = partial(ask, trials=2000, seed=1, easy=0.5, easy_deaths=0)
    assert ask(deadly_deaths="1%").grades.grade[0] == "deadly"
    assert ask(deadly_deaths=1).grades.grade[0] == "fair"
    assert ask(easy_deaths=1, deadly_deaths=1).grades.grade[0] == "easy"


def test_a_stalemate_is_not_a_fair_fight():
    walls = [ROWS[name] | {"armour": 99} for name in ("Citizen", "Cultist")]
    assert ru.encounters(walls, "Citizen", count=1).grades.grade[0] == "stalemate"


def test_thresholds_the_wrong_way_round_are_refused():
    with pytest.raises(ru.RollunderError, match=r"--deadly \(50%\) is above --easy \(40%\)"):
        ru.encounters(WARBAND, "Ogryn", easy="40%")
    with pytest.raises(ru.RollunderError, match="is above --deadly-deaths"):
        ru.encounters(WARBAND, "Ogryn", easy_deaths="60%")


def test_a_chart_names_no_foe_as_the_costliest_of_equals(here):
    frame = pd.read_csv("warband.csv").set_index("name")
    roster = frame.loc[["Guardsman", "Ogryn", "Ogryn"]].assign(name=["Al", "Bo", "Cy"])
    result = ru.encounters(roster.reset_index(drop=True), "Al", count=1)
    assert result.chart("any_out").title == "No foe is clearly the costliest for Al"

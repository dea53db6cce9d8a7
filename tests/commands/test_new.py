"""`new`: a folder that is ready to run."""

import re
from pathlib import Path

import pandas as pd
import pytest

import rollunder as ru


@pytest.mark.parametrize("preset", ru.rules().table.name)
def test_a_new_folder_is_ready_to_run(cli, preset):
    assert cli(f"new game --rules {preset}").status == 0
    assert cli("check game/study.toml").status == 0
    asked = "game/roster.csv --rules game/house.toml --format csv"
    assert len(cli(f"initiative {asked}").rows) >= 9
    shares = [float(row["p"]) for row in cli(f"tournament {asked} --trials 100 --seed 1").rows]
    assert max(shares) > 0.5
    assert Path("game/notebooks/tutorial.ipynb").is_file()


def test_games_with_the_same_statistics_start_with_their_own_rosters(here):
    for preset, name in (("brp", "Knight"), ("mythras", "Hoplite")):
        assert name in ru.new(preset, rules=preset)[2].read_text("utf-8")


@pytest.mark.slow
def test_a_new_study_reports_its_fights_and_a_changed_step(cli):
    cli("new game --rules mothership")
    Path("game/house.toml").write_text(
        'extends = "mothership"\ncombat.attack.attack.modifier = -20'
    )
    study = Path("game/study.toml")
    study.write_text(re.sub(r".*notebooks/(?!balance|compare).*", "", study.read_text()))
    assert cli("report game/study.toml --trials 2k -o out").status == 0
    page = " ".join(Path("out/index.html").read_text("utf-8").split())
    assert "In house, combat.attack.attack.modifier = -20 is added." in page
    assert "mothership and house differ most in how long duels last" in page
    assert set(pd.read_csv("out/tables/tournament.csv").trials) == {2000}
    assert "Left out: " in page
    assert "1,000,000" not in page


def test_a_released_folder_whose_roster_cannot_fight_still_opens(here):
    ru.new("game", rules="coc7")
    rows = [
        f"{name}{f',{n}' * 8}" for name, n in (("Novice", 40), ("Regular", 50), ("Veteran", 60))
    ]
    Path("game/roster.csv").write_text("\n".join(["name,STR,CON,SIZ,DEX,APP,INT,POW,EDU", *rows]))
    study = ru.open_study("game/study.toml")
    assert study.has("roster")
    assert not study.has("fights")
    assert "has no column skill" in " ".join(study.notices)
    assert "have the same odds" in study.findings(study.comparison())[0].text


def test_new_overwrites_nothing(cli):
    Path("game").mkdir()
    Path("game/roster.csv").write_text("mine")
    assert "roster.csv is already there" in cli("new game").err
    assert Path("game/roster.csv").read_text() == "mine"

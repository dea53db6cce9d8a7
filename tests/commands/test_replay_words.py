"""What a replay says is what happened, in the order in which it happened."""

import pandas as pd
import pytest

import rollunder as ru

# STR + SIZ gives no damage bonus, so an extreme blow with a club is its most, 8.
BRAWLER = {"STR": 50, "CON": 80, "SIZ": 50, "DEX": 50, "skill": 60, "weapon": "club"}
BRAWLERS = [{"name": name, "defence": "fight back", **BRAWLER} for name in ("Ann", "Bo")]


@pytest.fixture(scope="module")
def events():
    fights = (
        ru.fight(BRAWLERS, "Ann*3", "Bo*3", rules="coc7", replay=True, seed=seed).table
        for seed in range(4)
    )
    return pd.concat(fights, ignore_index=True)


def test_a_blow_shows_only_the_numbers_that_went_into_it(events):
    attack_level = events.outcome.where(events.step == "attack").ffill()
    hits = events[events.step == "hit"]
    extreme = attack_level[hits.index].isin(["extreme", "critical"])
    assert extreme.any()
    assert not extreme.all()
    assert hits.text.str.contains("extreme_blow 8").tolist() == extreme.tolist()


def test_an_attacker_misses_before_the_foe_strikes_back(events):
    struck = events[events.step == "fought_back"]
    before = events.loc[struck.index - 1]
    assert len(struck) > 3
    assert set(before.event) == {"miss"}
    assert before.name.tolist() == struck.name.tolist()


def test_one_who_waits_out_a_volley_is_told_why():
    gunman = BRAWLERS[1] | {"weapon": "revolver", "skill": 1}
    table = ru.fight([BRAWLERS[0], gunman], "Ann", "Bo", rules="coc7", volleys=1, replay=True).table
    assert table.query("event == 'idle'").text.iloc[0] == "Ann cannot shoot in this volley."

"""Each measure that advice can judge by, against the plain reading of Embers."""

from functools import cache

import numpy as np
import pytest

import rollunder as ru
from reference.embers import Embers
from reference.samples import EMBERS, line_up, rows_of
from reference.tactics import DEAD, OUT

ROWS = rows_of(EMBERS)
A, B = "Knight,Archer", "Orc,Goblin"
OWN = {"combat.measures": {"unhurt": "health == full_health", "left": "max(health, 0)"}}
QUICK = {"rules": "embers", "set": OWN, "trials": 6_000, "seed": 1}
# What each means, of side A's fighters at the end of one fight.
MEANS = {
    "any_out": lambda side: any(each.fate in OUT for each in side),
    "any_dead": lambda side: any(each.fate in DEAD for each in side),
    "all_out": lambda side: all(each.fate in OUT for each in side),
    "felled": lambda side: any(each.fate in OUT for each in side),
    "unhurt": lambda side: any(each.health == each.full for each in side),
    "left": lambda side: sum(max(each.health, 0) for each in side),
    "taken": lambda side: sum(each.taken for each in side),
    "dealt": lambda side: sum(each.dealt for each in side),
}


@cache
def plain(armour):
    """By measure, its value in each of some fights, with this much more armour on side A."""
    a = [row | {"armour": row["armour"] + armour} for row in line_up(A, ROWS)]
    fight, found = Embers(a, line_up(B, ROWS), seed=armour), {name: [] for name in MEANS}
    for _ in range(2500):
        fight.play()
        for name, read in MEANS.items():
            found[name].append(read(fight.a))
    return {name: np.array(values, float) for name, values in found.items()}


def error(*samples):
    return np.sqrt(sum(each.var() / len(each) for each in samples))


@pytest.mark.parametrize("measure", MEANS)
def test_tune_reports_the_measure(measure):
    asked = {"stat": "Orc:count", "range": 1, "measure": measure, "goal": 0.5}
    row = ru.tune(EMBERS, A, B, **asked, **QUICK).table.iloc[0]
    truth = plain(0)[measure]
    assert abs(row.p - truth.mean()) < 4 * error(truth)
    assert (row.high - row.low) / 2 == pytest.approx(1.96 * truth.std() / 6_000**0.5, rel=0.15)


@pytest.mark.parametrize("measure", ["any_dead", "all_out", "unhurt", "left"])
def test_worth_reports_the_change_in_it_and_knows_which_way_is_better(measure):
    asked = {"measure": measure, "change": "equipment", "span": 1}
    result = ru.worth(EMBERS, A, B, **asked, **QUICK)
    gain = result.table.set_index("stat").gain["armour"]
    before, after = plain(0)[measure], plain(1)[measure]
    assert abs(gain - (after.mean() - before.mean())) < 4 * error(before, after)
    # Armour and a better weapon help, and bare hands do not.
    assert "unarmed" not in result.headline
    assert "most from" in result.headline


def test_the_better_way_is_shown_as_an_assumption_and_can_be_given():
    asked = {"change": "equipment", "span": 1, **QUICK}
    guessed = ru.worth(EMBERS, "Knight", "Orc", measure="felled", **asked)
    assert any(line.startswith("Less of felled is better") for line in guessed.assumptions)
    told = ru.worth(EMBERS, "Knight", "Orc", measure="most:felled", **asked)
    assert "most from unarmed" in told.headline
    assert not any("felled" in line for line in told.assumptions)


def test_a_measure_that_has_nothing_to_do_with_winning_must_be_given_a_way():
    asked = QUICK | {"set": {"combat.measures.lucky": "D6 == 6"}}
    with pytest.raises(ru.RollunderError, match="most:lucky or least:lucky"):
        ru.worth(EMBERS, A, B, measure="lucky", **asked)


def test_what_happens_after_a_fight_is_a_lever_for_deaths_alone():
    def stats(measure):
        sheet = {"STR": 50, "CON": 50, "SIZ": 50, "DEX": 50, "Fighting (Brawl)": 50}
        pair = [
            {"name": "Medic", "First Aid": 50, **sheet},
            {"name": "Thug", "weapon": "2D6", **sheet},
        ]
        asked = {"measure": measure, "change": "skills", "span": 1, "trials": 4_000, "seed": 1}
        table = ru.worth(pair, "Medic*3", "Thug*2", rules="coc7", step=40, **asked).table
        return table.set_index("stat")

    assert "first_aid" not in stats("win_share").index
    assert stats("any_dead").high["first_aid"] < 0

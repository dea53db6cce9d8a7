"""How many of a group pass, against going through every way that its members can fare."""

from collections import Counter
from functools import partial
from itertools import product
from math import comb, prod
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rollunder as ru
from reference.agreement import assert_exact, both_ways, chances
from reference.changes import changed
from reference.percentile import READ, split, target_of

PAIR = [0.55, 0.4]  # the Guardsman and the Ogryn, at WS


def enumerated(own):
    found = Counter()
    for made in product([0, 1], repeat=len(own)):
        found[sum(made)] += prod(p if did else 1 - p for p, did in zip(own, made, strict=True))
    return found


def assert_group(result, own):
    assert result.members.p.tolist() == pytest.approx(own)
    assert_exact(chances(result.table, "passes"), enumerated(own))


def test_three_investigators(cli):
    rows = cli("group 70 50 20 --rules coc7 --format csv").rows
    assert list(rows[0]) == ["passes", "p", "low", "high"]
    assert [row["passes"] for row in rows] == ["0", "1", "2", "3"]
    assert [float(row["p"]) for row in rows] == pytest.approx([0.12, 0.43, 0.38, 0.07])
    shown = " ".join(cli("group 70 50 20 --rules coc7").out.split())
    assert "all (3) 7% most (2 or more) 45% any (1 or more) 88%" in shown
    assert "70 70 70% 50 50 50% 20 20 20%" in shown


@both_ways(50_000)
@pytest.mark.parametrize(
    ("game", "values", "target", "changes"),
    [
        ("imperium", [120, 55, 55, 2], {"situations": ["off-hand"]}, {}),
        ("imperium", [70, 45, 20, 33], {"modifier": -10}, {"flip": True, "advantage": -1}),
        ("tempestas", [25, 18, 9], {"difficulty": 10}, {"bonus_dice": -1, "reroll": True}),
        ("tempestas", [60, 35], {"skill": True}, {"bonus_dice": 1, "advantage": 1}),
    ],
)
def test_changed_rolls_agree_with_the_plain_reading(way, game, values, target, changes):
    reads = [partial(READ[game], target_of(game, value, **target)) for value in values]
    own = [split(changed(read, **changes), "passed")[True] for read in reads]
    truth = enumerated(own)
    result = ru.group(values, rules=game, **target, **changes, **way.options)
    way.check(chances(result.table, "passes"), truth)
    way.check(result.members.p.to_dict(), dict(enumerate(own)))
    most = sum(p for passes, p in truth.items() if 2 * passes > len(values))
    summary = {"all": prod(own), "most": most, "any": 1 - truth[0]}
    way.check(result.summary.p.to_dict(), summary)
    assert (result.summary.high > result.summary.low).all() == bool(way.trials)


@pytest.mark.parametrize(
    "given",
    [
        (50, 50, 50, 20),
        ([50, 50, 50, 20],),
        (np.array([50, 50]), "50%", 20),
        ("50*3,20",),
        ("50*2", "50..20:30"),
    ],
    ids=str,
)
def test_a_repeated_value_is_another_member(given):
    assert_group(ru.group(*given), [0.5, 0.5, 0.5, 0.2])


def test_a_roster_and_a_party_in_any_spelling(here):
    frame = pd.read_csv("warband.csv")
    for roster in ("warband.csv", Path("warband.csv"), frame, frame.to_dict("records")):
        assert_group(ru.group(roster, "Guardsman,Ogryn", tests="WS"), PAIR)
    loaded = ru.load_roster("warband.csv")
    assert_group(ru.group(loaded, ["Guardsman", "Ogryn"], tests="weapon skill"), PAIR)
    assert_group(ru.group(roster=loaded, party="Guardsman,Ogryn", tests="ws"), PAIR)
    assert_group(ru.group(loaded, tests="WS"), [0.5, 0.55, 0.72, 0.46, 0.4, 0.7])
    copies = ru.group(loaded, "Guardsman*2,Ogryn", tests="WS")
    assert_group(copies, [0.55, *PAIR])
    assert copies.members.name.tolist() == ["Guardsman 1", "Guardsman 2", "Ogryn"]


def test_an_action_keeps_its_own_difficulty(here, caplog):
    asked = {"tests": "command-large-crowd", "modifier": 5, "difficulty": 30}
    # Three times a Charm of 24 and of 20, less 20.
    assert_group(ru.group("party.csv", "Zealot,Commoner", **asked), [0.57, 0.45])
    assert "--difficulty does nothing where the game gives the Difficulty" in caplog.text


@both_ways(5_000)
def test_a_statistic_at_zero_stops_the_test(here, caplog, way):
    Path("party.csv").write_text(
        Path("party.csv").read_text().replace("Scholar,13,", "Scholar,0,"), "utf-8"
    )
    result = ru.group("party.csv", "Scholar,Commoner", tests="AGI", reroll=True, **way.options)
    way.check(chances(result.table, "passes"), {0: 0.16, 1: 0.84})
    assert "STR is at zero for Scholar" in caplog.text


def test_an_unclear_cell_costs_only_its_own_character(here, caplog):
    Path("three.csv").write_text("name,WS\nAnn,55\nBo,4O\nCy,40\n")
    assert_group(ru.group("three.csv", tests="WS", rules="imperium"), PAIR)
    assert "Left out: Bo. three.csv" in caplog.text
    with pytest.raises(ru.RollunderError, match="4O"):
        ru.group("three.csv", "Ann,Bo", tests="WS", rules="imperium")


def test_a_skill_that_nobody_has_can_be_added():
    with pytest.raises(ru.RollunderError, match="add a column of that name to the roster"):
        ru.group([{"name": "Ann", "STR": 50}], tests="SAN", rules="coc7")


def test_a_study_takes_values_or_a_party(here, caplog):
    Path("study.toml").write_text(
        'roster = "warband.csv"\n'
        + "".join(
            f'[[expect]]\nquestion = "group"\nargs = {{ {args} }}\nwhere.passes = {passes}\n'
            "between = [0.2, 0.9]\n"
            for args, passes in [
                ("values = [70, 50, 20]", [1, 2, 3]),
                ("values = [70, 50, 20]", 3),
                ('party = "Guardsman,Ogryn", tests = "WS"', 2),
            ]
        )
    )
    table = ru.check("study.toml").table
    assert table.p.tolist() == pytest.approx([0.88, 0.07, 0.22])
    assert table.holds.tolist() == [True, False, True]
    assert not caplog.text


def test_the_largest_group():
    truth = {n: comb(200, n) / 2**200 for n in range(201)}
    assert_exact(chances(ru.group("50*200").table, "passes"), truth)


def test_workers_do_not_change_a_result():
    one, two = (ru.group(70, 50, 20, trials=400_000, seed=1, workers=n) for n in (1, 2))
    assert one.table.equals(two.table)


def test_a_precision_covers_the_sums_too():
    summary = ru.group("50*41", precision=0.005, seed=1).summary
    assert 0.004 < (summary.high - summary.low)["most"] / 2 <= 0.005


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("70 5O", 'The value "5O" is not a number'),
        ("50*150 40*51", "Too many members of a group: 201. The limit is 200."),
        ("warband.csv Ogryn*200,Cultist --tests WS", "Too many members of a group: 201"),
        ("warband.csv Ogryn", "with --tests NAME"),
        ("warband.csv Orgyn --tests WS", 'Did you mean "Ogryn"?'),
        ("warband.csv Ogryn --tests Luck", 'Unknown statistic, skill or action "Luck"'),
        ("gaps.csv A,B --tests DEX --rules coc7", "the cell is empty, so B has no DEX"),
        ("gaps.csv A,B --tests Stealth --rules coc7", "the cell is empty, so A has no Stealth"),
    ],
)
def test_refusals(cli, line, message):
    Path("gaps.csv").write_text("name,DEX,STR,CON,Stealth\nA,50,50,50,\nB,,50,50,40\n")
    ran = cli(f"group {line}")
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("70 50 --tests WS", "--tests does nothing without a roster"),
        ("70 50 --encoding cp1251", "--encoding does nothing without a roster"),
        ("warband.csv Ogryn --tests WS --skill", "--skill does nothing with a roster"),
        ("party.csv --tests fight-impulse-degree-5 --flip", "--flip does nothing with no roll"),
        ("warband.csv Ogryn --tests Nv --situation laden", "laden does nothing here"),
    ],
)
def test_an_option_that_does_nothing_gets_a_notice(cli, line, message):
    ran = cli(f"group {line}")
    assert ran.status == 0
    assert message in ran.err


@pytest.mark.parametrize(
    ("view", "title", "heights"),
    [
        (None, "All 3 pass 7.0% of the time, and at least one 88.0%", [0.12, 0.43, 0.38, 0.07]),
        ("at_least", "At least 2 of 3 pass 45.0% of the time", [1, 0.88, 0.45, 0.07]),
        ("at_most", "At most 1 of 3 passes 55.0% of the time", [0.12, 0.55, 0.93, 1]),
    ],
)
def test_charts(view, title, heights):
    chart = ru.group(70, 50, 20, rules="coc7").chart(view)
    assert chart.title == title
    assert chart.chances.p.tolist() == pytest.approx(heights)

"""A study's expectations as a regression test."""

from pathlib import Path

import pytest

import rollunder as ru

DUEL = (
    'question = "fight"\nargs = { a = "Guardsman", b = "Ogryn"%s }\nwhere = { outcome = '
    '"a_wins" }\n'
)


def study(expectation):
    Path("study.toml").write_text(f'roster = "warband.csv"\nseed = 1\n[[expect]]\n{expectation}\n')
    return "study.toml"


@pytest.mark.parametrize(("between", "status"), [([0.6, 0.65], 0), ([0.45, 0.55], 1)])
def test_the_exit_status_says_whether_all_hold(cli, between, status):
    ran = cli("check", study(f"{DUEL % ''}between = {between}"), "--format", "json")
    assert (ran.status, ran.json["rows"][0]["holds"]) == (status, not status)


def test_matching_rows_are_summed_and_edges_are_inclusive(here):
    expectation = (
        'question = "test"\nargs = { values = 30 }\nwhere = { passed = true }\nbetween = [0.3, 0.3]'
    )
    assert ru.check(study(expectation)).ok


@pytest.mark.parametrize(("edge", "holds"), [(0.628, True), (0.625, False)])
@pytest.mark.slow
def test_a_result_near_an_edge_gets_more_trials_rather_than_luck(here, edge, holds):
    path = study(f"{DUEL % ', trials = 1000'}between = [0.5, {edge}]")  # the truth is 0.62646
    for seed in range(4):
        row = ru.check(path, seed=seed).table.iloc[0]
        assert (row.holds, row.decided, row.trials > 100_000) == (holds, True, True)


def test_a_result_on_the_edge_stops_at_the_limit_and_says_so(here):
    expectation = (
        'question = "test"\nargs = { values = 50, trials = 1000 }\nwhere = { passed = true '
        "}\nbetween = [0.5, 0.6]"
    )
    result = ru.check(study(expectation))
    assert (result.trials, result.table.decided[0]) == (64_000_000, False)
    assert "too near an edge" in result.notes[0]


def test_paths_are_relative_to_the_study(here, monkeypatch):
    study(f"{DUEL % ''}between = [0.6, 0.65]")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert ru.check("../study.toml").ok


@pytest.mark.parametrize(
    ("wrong", "right", "message"),
    [
        ("a_win", "a_wins", 'Did you mean "a_wins"'),
        ("fihgt", "fight", 'Did you mean "fight"'),
        ("outcom =", "outcome =", 'Did you mean "outcome"'),
        ("Ogrin", "Ogryn", 'Did you mean "Ogryn"'),
        ("betwen", "between", 'Did you mean "between"'),
        ("[45, 55]", "[0.45, 0.55]", "two fractions"),
        ("scheduler =", "b =", 'Unknown argument "scheduler"'),
    ],
)
def test_a_slip_in_a_study_is_bad_input_not_a_failure(cli, wrong, right, message):
    ran = cli("check", study(f"{DUEL % ''}between = [0.45, 0.55]".replace(right, wrong)))
    assert ran.status == 2
    assert "study.toml" in ran.err
    assert message in ran.err


def test_a_sum_past_100_percent_is_shown_as_it_is(cli):
    expectation = (
        'question = "test"\nargs = { values = [70, 80] }\nwhere = { passed = true }\nbetween = '
        "[0.9, 1]"
    )
    ran = cli("check", study(expectation))
    assert (ran.status, "150%" in ran.out, "Narrow its" in ran.out) == (1, True, True)

"""Fair dice, repeatable seeds and honest intervals."""

import math
import sys

import numpy as np
import pytest

import rollunder as ru
from rollunder.montecarlo import draws
from rollunder.montecarlo.blocks import generator
from rollunder.montecarlo.executors import in_process, processes

pytestmark = pytest.mark.slow


def assert_fits(counts, chances):
    """A chi-squared test, at about one false alarm in 30,000."""
    expected = counts.sum() * np.asarray(chances)
    freedom = len(counts) - 1
    assert ((counts - expected) ** 2 / expected).sum() < freedom + 4 * math.sqrt(2 * freedom) + 12


@pytest.mark.parametrize("sides", [2, 3, 6, 10, 12, 13, 100, 1000])
def test_every_face_is_as_likely_as_any_other(sides):
    assert_fits(np.bincount(draws.faces(generator(1), sides, 3_000_001)), np.full(sides, 1 / sides))


def test_three_small_dice_from_one_word_are_independent():
    a, b, c = draws.faces(generator(1), 10, 3_000_000).reshape(3, -1).astype(int)
    assert_fits(np.bincount(100 * a + 10 * b + c), np.full(1000, 0.001))


def test_a_lookup_keeps_chances_far_smaller_than_one_slot():
    chances, rng = np.array([0.9, 0.0994, 0.0005, 0.0001]), generator(1)
    lookup = draws.Lookup([(np.arange(4), chances[::-1]), (np.arange(4), chances)], np.int8, bits=8)
    rows = np.ones(4_000_000, np.uint8)
    assert_fits(
        np.bincount(lookup.read(draws.words(rng, len(rows)), draws.afresh(rng), rows)), chances
    )


@pytest.mark.parametrize("count", [3, 5, 7])
def test_a_choice_from_a_byte_is_not_biased_to_the_first(count):
    rng, counts = generator(1), np.full(4_000_000, count, np.uint8)
    choices = draws.bounded_integers(
        draws.words(rng, len(counts), np.uint8), counts, 8, draws.afresh(rng)
    )
    assert_fits(np.bincount(choices), np.full(count, 1 / count))


@pytest.mark.parametrize("trials", [1, 7, 1001, 2**18 + 1])
def test_exactly_the_trials_asked_for_are_counted(here, trials):
    for result in (
        ru.test(55, trials=trials),
        ru.opposed(60, 40, trials=trials),
        ru.fight("warband.csv", "Ogryn", "Cultist*2", trials=trials),
    ):
        counts = result.table.p * trials
        assert np.allclose(counts, counts.round())
        assert counts.round().sum() == result.trials == trials


QUESTIONS = {
    "test": lambda **k: ru.test(55, trials="400M", **k),
    "initiative": lambda **k: ru.initiative("party.csv", trials="30M", **k),
    "fight": lambda **k: ru.fight(
        "warband.csv", "Guardsman*2", "Ogryn*2", by="fighter", trials="2M", **k
    ),
    "precision": lambda **k: ru.encounters(
        "warband.csv", "Guardsman*2", count="1..3", precision=0.002, **k
    ),
    "worth": lambda **k: ru.worth(
        "warband.csv", "Citizen*2", "Cultist", trials="400k", span=1, **k
    ),
}


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
@pytest.mark.parametrize("copies", [False, *[True] * (sys.platform == "linux")])
@pytest.mark.parametrize("question", QUESTIONS)
def test_a_seed_gives_the_same_result_on_one_core_and_two(here, monkeypatch, question, copies):
    loky = pytest.importorskip("loky")
    for name in ("WORTH_STARTING", "WORTH_FORKING", "WORTH_SENDING"):
        monkeypatch.setattr(in_process, name, 0)
    monkeypatch.setattr(in_process, "can_fork", lambda: copies)
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    # Every other piece goes to the other process, however long that takes to start.
    turns = []
    monkeypatch.setattr(
        processes.Processes, "has_room", lambda *_: turns.append(None) or len(turns) % 2
    )
    alone = QUESTIONS[question](seed=5, workers=1).table
    assert not turns
    assert QUESTIONS[question](seed=5, workers=2).table.equals(alone)
    assert turns


def test_a_fresh_seed_is_shown_and_repeats_and_numpy_is_left_alone():
    before = np.random.get_state()[1].copy()
    first, second = ru.test(55, trials=10_000), ru.test(55, trials=10_000)
    assert first.seed != second.seed
    assert f"seed {first.seed}" in repr(first)
    assert ru.test(55, trials=10_000, seed=first.seed).table.equals(first.table)
    assert (np.random.get_state()[1] == before).all()


COVERAGE = {
    "fixed trials": (lambda seed: ru.test(55, trials=2000, seed=seed), 0, 0.05),
    "a rare result": (lambda seed: ru.opposed(60, 40, trials=5000, seed=seed), 2, 0.004),
    "stopping at a precision": (
        lambda seed: ru.opposed(60, 40, precision=0.01, seed=seed),
        0,
        0.518,
    ),
    "stopping early": (lambda seed: ru.test(10, by="passed", precision=0.005, seed=seed), 0, 0.1),
}


@pytest.mark.parametrize("case", COVERAGE)
def test_intervals_cover_the_truth_about_95_times_in_100(case):
    ask, row, truth = COVERAGE[case]
    rows = [ask(seed).table.iloc[row] for seed in range(600)]
    # Three standard errors of 600 runs either side of 95%.
    assert 0.923 < np.mean([row.low <= truth <= row.high for row in rows]) < 0.977


def test_each_cell_stops_on_its_own_and_still_covers(here):
    inside = []
    for seed in range(100):
        table = ru.encounters(
            "warband.csv", "Guardsman", foes="Ogryn,Citizen", count=1, precision=0.01, seed=seed
        ).table
        assert ((table.high - table.low) / 2 <= 0.01).all()
        assert table.trials[1] * 5 < table.trials[0]
        inside.append(table.low[0] <= 0.62645982 <= table.high[0])
    assert sum(inside) >= 88


def test_a_large_question_stops_at_a_precision_and_says_so_unless_told_otherwise(here, caplog):
    def table(**effort):
        return ru.encounters("warband.csv", "Guardsman*2", count="1..8", seed=1, **effort).table

    # Five foes at 1 to 8 make 260 fighters in all.
    usual = table()
    assert "stops at a precision of ±0.5 points" in caplog.text
    assert 0.004 < (usual.high - usual.low).max() / 2 <= 0.005
    caplog.clear()
    assert set(table(trials=3000).trials) == {3000}
    assert table(precision=0.05).trials.max() == 1024
    assert ru.fight("warband.csv", "Guardsman*2", "Ogryn").trials == 1_000_000
    assert "large question" not in caplog.text

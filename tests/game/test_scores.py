"""Rolling off ties by sorting."""

import itertools

import numpy as np
import pytest

from reference.agreement import assert_sampled
from rollunder.arrays import sorted_rows
from rollunder.game.initiative.scores import ScoreTable
from rollunder.montecarlo.blocks import generator


# The higher the best score, the fewer bits are left for the roll-off.
@pytest.mark.parametrize("best", [1, 2**10, 2**16 - 1])
def test_those_who_tie_are_as_likely_to_have_any_place(best):
    trials, scores = 20_000, np.array([[0]] * 59 + [[best]], np.uint16)
    line = ScoreTable(scores, np.zeros(0, int), np.ones(1), together=False)
    ahead = line.places(scores.repeat(trials, axis=1), generator(1))
    assert (np.sort(ahead, axis=0) == np.arange(60)[:, None]).all()
    assert (ahead[-1] == 0).all()
    for row in (ahead[0], ahead[-2]):
        found = dict(enumerate(np.bincount(row) / trials))
        assert_sampled(found, dict.fromkeys(range(1, 60), 1 / 59), trials)


@pytest.mark.parametrize("size", [*range(1, 18), 33, 64, 65])
def test_a_network_sorts_as_numpy_does(size):
    table = generator(size).integers(50, size=(size, 70 * 70), dtype=np.uint16)
    assert np.array_equal(sorted_rows(table.copy()), np.sort(table, axis=0))


def test_a_few_who_tie_come_in_every_order_as_often():
    trials, scores = 60_000, np.array([[1], [0], [1], [1]], np.uint8)
    line = ScoreTable(scores, np.zeros(0, int), np.ones(1), together=False)
    orders, counts = np.unique(
        line.order(scores.repeat(trials, axis=1), generator(1)), axis=1, return_counts=True
    )
    found = dict(zip(map(tuple, orders.T.tolist()), counts / trials, strict=True))
    assert_sampled(found, {(*tied, 1): 1 / 6 for tied in itertools.permutations([0, 2, 3])}, trials)

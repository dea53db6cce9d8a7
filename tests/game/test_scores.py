"""Rolling off ties in a line-up long enough to be sorted."""

import numpy as np
import pytest

from reference.agreement import assert_sampled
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

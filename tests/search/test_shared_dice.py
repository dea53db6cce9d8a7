"""Questions that share a seed meet the same dice, but the fights within one question never do."""

import numpy as np
import pytest

import rollunder as ru
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.endings import wins
from rollunder.montecarlo.intervals import wilson
from rollunder.montecarlo.sampler import Sampling
from rollunder.search import packing
from rollunder.search.evaluate import FightEvaluator, Readout
from rollunder.studies.study import EXAMPLES

COPIES, TRIALS = 60, 400


def won(ends):
    return wins(ends.outcomes)


def shares(roster, a, b, seed=1, shared=True, copies=COPIES, trials=TRIALS):
    """Side A's win share in each of many copies of one fight, all in one question."""
    sampling = Sampling(trials=trials, seed=seed, vary=shared or None)
    with sampling.start() as sampler:
        evaluator = FightEvaluator(Compiler(roster.rules, Circumstances()), sampler)
        found = evaluator.evaluate([(a, b)] * copies, Readout(won, wilson))
    return np.array([each.counts / each.trials for each in found])


@pytest.fixture(scope="module")
def embers():
    return ru.load_roster(EXAMPLES / "embers.csv", "embers")


def variance_left(one, other):
    """The variance of the differences, as a share of what fresh dice would give."""
    return (one - other).var() / (one.var() + other.var())


def test_a_small_change_is_far_steadier_than_on_fresh_dice(embers):
    party, orc = embers.side("Knight,Rogue"), embers["Orc"]
    before = shares(embers, party, [orc] * 2)
    stronger = [orc.changed({"Might": 57})] * 2
    assert variance_left(before, shares(embers, party, stronger)) < 0.15
    assert variance_left(before, shares(embers, party, stronger, seed=2)) > 0.6


def test_one_more_fighter_leaves_the_others_their_dice(embers):
    # The newcomer is of the first kind on side A, so that everyone after it has another number.
    foes = embers.side("Orc*3")
    before = shares(embers, embers.side("Goblin*3,Knight"), foes, copies=200, trials=100)
    after = shares(embers, embers.side("Goblin*4,Knight"), foes, copies=200, trials=100)
    assert variance_left(before, after) < 0.7


def test_the_fights_of_one_question_are_independent_and_fair(embers):
    sides = embers.side("Knight,Mage"), embers.side("Orc,Goblin*2")
    found = shares(embers, *sides, copies=200, trials=200)
    fresh = shares(embers, *sides, shared=False, copies=1, trials=40_000)[0]
    binomial = fresh * (1 - fresh) / 200
    assert 0.7 < found.var() / binomial < 1.35
    assert abs(found.mean() - fresh) < 4 * np.sqrt(2 * binomial / 200)


def test_a_trial_has_its_dice_however_the_blocks_are_cut(embers, monkeypatch):
    sides = embers.side("Knight"), embers.side("Orc")
    whole = shares(embers, *sides, copies=2, trials=3000)
    monkeypatch.setattr(packing, "batch_for", lambda *_: 1024)
    # Only a tie that survives its roll-off is settled by the block's own generator.
    assert shares(embers, *sides, copies=2, trials=3000) == pytest.approx(whole, abs=0.001)

"""The one choice between an exact answer and dice."""

import numpy as np
import pytest

import rollunder as ru
from reference.characters import human
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.montecarlo.intervals import wilson
from rollunder.montecarlo.sampler import Sampler, Sampling
from rollunder.search.evaluate import FightEvaluator, Readout, Scouting

ROSTER = ru.load_roster([human("A"), human("Twin"), human("Wall", armour=99)], "imperium")
A, TWIN, WALL = ROSTER
DUEL, GROUP, STALEMATE = ([A], [TWIN]), ([A, A], [TWIN]), ([WALL, WALL], [WALL])


def outcomes(ends):
    return ends.outcomes


OUTCOMES = Readout(outcomes, wilson)


def evaluator(sampler):
    return FightEvaluator(Compiler(ROSTER.rules), sampler)


def test_a_mixed_batch_keeps_its_order_and_rolls_only_where_it_must():
    with Sampling(trials=500, seed=1).start() as simulating:
        sampler = Sampler("auto", simulating.effort, simulating.executor)
        found = evaluator(sampler).evaluate([STALEMATE, GROUP, DUEL], OUTCOMES)
    stalemate, group, duel = found
    assert [each.trials for each in found] == [0, 500, 0]
    assert stalemate.counts.tolist() == [0, 0, 0, 1]
    assert group.counts.sum() == 500
    assert duel.counts[0] == pytest.approx(duel.counts[1])  # between twins


def test_the_method_is_obeyed_in_what_is_reported():
    with Sampling(trials=500, seed=1).start() as sampler:
        assert evaluator(sampler).evaluate([DUEL], OUTCOMES)[0].trials == 500
        assert evaluator(sampler).evaluate([DUEL], OUTCOMES, scouting=Scouting(100))[0].trials == 0
    with Sampling("exact").start() as sampler, pytest.raises(RollunderError, match="Only a duel"):
        evaluator(sampler).evaluate([GROUP], OUTCOMES)


def test_scouts_share_their_dice_and_reported_fights_do_not():
    alike = [([A, A], [TWIN, TWIN]), ([TWIN, TWIN], [A, A])]
    with Sampling(trials=5000, seed=1).start() as sampler:
        scouted = evaluator(sampler).evaluate(alike, OUTCOMES, scouting=Scouting(5000))
        reported = evaluator(sampler).evaluate(alike, OUTCOMES)
    assert np.array_equal(scouted[0].counts, scouted[1].counts)
    assert not np.array_equal(reported[0].counts, reported[1].counts)


def test_fights_that_share_a_block_each_stop_at_their_own_precision():
    even = ([A, A], [TWIN, TWIN])
    with Sampling(precision=0.01, seed=1).start() as sampler:
        foregone, close = evaluator(sampler).evaluate([([A] * 4, [TWIN]), even], OUTCOMES)
    # An even chance needs (1.96 / 2 / 0.01) ** 2 trials, and a sure thing only the first look.
    assert foregone.trials == 1024
    assert 9_604 * 0.98 < close.trials < 9_604 * 1.1


def test_paired_variants_each_stop_at_their_own_precision_and_cover():
    walled = [([WALL], [TWIN]), ([ROSTER["A"].changed({"WS": 51})], [TWIN])]
    with Sampling("exact").start() as sampler:
        truth = evaluator(sampler).gains(DUEL, walled).p
    with Sampling(precision=0.004, seed=1).start() as sampler:
        gains = evaluator(sampler).gains(DUEL, walled)
    half = (gains.high - gains.low) / 2
    assert ((half > 0.003) & (half <= 0.004)).all()
    assert (abs(gains.p - truth) < 2 * half).all()


def test_a_variant_that_is_the_same_fight_gains_exactly_nothing():
    with Sampling(trials=500, seed=1).start() as sampler:
        gains = evaluator(sampler).gains(DUEL, [([WALL], [TWIN]), ([TWIN], [TWIN])])
    assert gains.low[0] < 0.5 < gains.high[0]  # from half of the fights to all of them
    assert (gains.p[1], gains.low[1], gains.high[1]) == (0, 0, 0)

"""Repeated tests towards a goal, alone or as a race: the exact form and the simulator."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from rollunder import limits
from rollunder.arrays import Floats, Ints
from rollunder.game.dice.attrition import NEGLIGIBLE, wear_down
from rollunder.game.dice.distribution import Distribution
from rollunder.game.rolls.attempt import Attempt
from rollunder.game.rolls.changes import Roller, face_weights
from rollunder.game.rolls.tables import FACES, roll_table
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.blocks import Job
from rollunder.montecarlo.intervals import Estimate
from rollunder.montecarlo.sampler import Sampler

MOST_TESTS = limits.ROUNDS


@dataclass(frozen=True)
class Runner:
    """One side of an extended test."""

    gains: Ints  # [face]: the progress that it makes
    chances: Floats  # [face]
    roller: Roller
    goal: int

    @property
    def can_finish(self) -> bool:
        return int(self.gains[self.chances > 0].max()) * MOST_TESTS >= self.goal


def runner_for(rules: Rules, attempt: Attempt, value: int, goal: int, extra: int) -> Runner:
    """One side that tests `value` until its progress reaches `goal`.

    `extra` is passed by that name to the rules' formula for the gain.
    """
    targets = attempt.targets(rules, value)
    table = roll_table(rules, targets)
    gains = table.broadcast(rules.settings.extended.gain.whole({**table.scope, "extra": extra}))
    if goal and not targets.no_roll:
        gains = gains.clip(-goal, goal)
    else:
        # A goal of 0 needs one success, and so does a task that calls for no roll.
        gains = np.where(table.passed, max(goal, 1), 0)
    chances = face_weights(rules, table, attempt.changes)[0] / FACES
    roller = Roller.for_rows(rules, table, attempt.changes)[0]
    return Runner(gains[0].astype(np.int16), chances, roller, max(goal, 1))


def race(runners: list[Runner], same_round: str, sampler: Sampler) -> Estimate:
    """The chance of each way that one runner, or a race of two, can end.

    The result is flat, with 3 * MOST_TESTS + 1 entries. Each test in turn has three: only A
    finishes on it, only B does, and both do. The last is that nobody ever does. `same_round` is
    "a", "b" or "tie", and says who wins if both finish together.
    """
    if sampler.exact() or not any(runner.can_finish for runner in runners):
        return Estimate.exact(_settled(_exact(runners), same_round))
    return sampler.simulate([Job(partial(_count, runners, same_round), 2**16)])[0].estimate


def _exact(runners: list[Runner]) -> Floats:
    """The chances, laid out as in `race`, from each side's survival curve. They are independent."""
    going = np.ones((2, MOST_TESTS + 1))  # [side, tests made]: the chance not to have finished
    for row, runner in zip(going, runners, strict=False):
        if runner.can_finish:
            gain = Distribution.gather(runner.gains.astype(int), runner.chances)
            curve = wear_down(runner.goal, [], gain, MOST_TESTS)[:, 0]
            row[:] = np.pad(curve, (0, len(row) - len(curve)))
            # Nothing finishes before the best rolls allow, whatever the floats have gathered.
            best_gain = int(gain.totals[gain.chances > 0].max())
            row[: math.ceil(runner.goal / best_gain)] = 1
    a, b = np.maximum(-np.diff(going, axis=1), 0)  # [test]: the chance to finish just then
    ways = np.stack([a * going[1, 1:], b * going[0, 1:], a * b], axis=1)
    ways[going[:, :-1].prod(axis=0) <= NEGLIGIBLE] = 0
    return np.asarray(np.r_[ways.ravel(), going[:, -1].prod()])


def _settled(ways: Floats, same_round: str) -> Floats:
    """Give the races that both finish together to the side that the rules name, if any."""
    if same_round != "tie":
        winner = 0 if same_round == "a" else 1
        ways[winner:-1:3] += ways[2::3]
        ways[2::3] = 0
    return ways


def _count(runners: list[Runner], same_round: str, rng: Generator, trials: int) -> Floats:
    """Roll `trials` races, and count their endings as in `race`. Finished trials are dropped."""
    ways = np.zeros((MOST_TESTS, 3))  # [test, who finishes]
    progress = np.zeros((2, trials), np.int16)  # [side, unfinished trial]
    for row in ways:
        for earned, runner in zip(progress, runners, strict=False):
            earned += runner.gains.take(runner.roller(rng, len(earned)))
        np.maximum(progress, 0, out=progress)
        a, b = progress >= runners[0].goal
        row[:] = [np.count_nonzero(way) for way in (a & ~b, b & ~a, a & b)]
        if row.any():
            progress = progress.compress(~(a | b), axis=1)
        if not progress.size:
            break
    return _settled(np.r_[ways.ravel(), progress.shape[1]], same_round)

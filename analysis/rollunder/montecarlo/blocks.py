"""Cuts simulations into seeded blocks, and adds up their counts in order."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from rollunder.montecarlo.executors.interface import Executor
from rollunder.montecarlo.intervals import Estimate, wilson

# An array, or anything else that can be added up.
Counts: TypeAlias = Any

# With a precision, the trials before the interval is first looked at.
_FIRST_LOOK = 1024
# A rough estimate says little of how many more trials are needed, so it is trusted only so far.
_MOST_GROWTH = 16


@dataclass(frozen=True)
class Job:
    """One simulation, which is run in blocks of trials whose counts are added up."""

    # Rolls a block of trials and returns counts, never trials. It must pickle.
    roll: Callable[[np.random.Generator, int], Counts]
    # The most trials to a block. It depends on the question alone, never on the workers.
    block: int
    # The result's numbers, from the counts and the number of trials.
    estimate: Callable[[Counts, int], Estimate] = wilson


@dataclass(frozen=True)
class Tally:
    """A finished job: its counts over all its trials, and the estimate made from them."""

    counts: Counts
    trials: int
    estimate: Estimate


def generator(seed: int, key: tuple[int, ...] = ()) -> np.random.Generator:
    """The independent random stream that `key` names among the children of `seed`.

    SFC64 is NumPy's quickest source of raw bits.
    """
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))


def _roll_block(
    roll: Callable[[np.random.Generator, int], Counts], trials: int, seed: int, key: tuple[int, ...]
) -> Counts:
    return roll(generator(seed, key), trials)


@dataclass
class _Run:
    """A job under way. Trials are sent to the executor, and later come back as counts."""

    number: int
    job: Job
    goal: int  # the trials after which to look at the result
    blocks_sent: int = 0
    trials_sent: int = 0
    trials: int = 0
    counts: Counts = None


@dataclass(frozen=True)
class Effort:
    """How many trials to run, and on which dice."""

    seed: int
    trials: int  # for each job; with a precision, the most
    precision: float | None = None
    stream: int = 0  # another number gives fresh dice from the same seed
    same_dice: bool = False  # common random numbers: every job gets the same dice

    @property
    def first_goal(self) -> int:
        """The trials to run before the first look at the interval."""
        # A small first look, so that a foregone result costs almost nothing.
        return min(_FIRST_LOOK, self.trials) if self.precision else self.trials

    def next_goal(self, trials: int, estimate: Estimate) -> int:
        """How many trials in all the precision seems to need: `trials` itself if that is enough.

        An interval narrows with the square root of the trials. The 2% extra allows for noise.
        """
        if not self.precision or estimate.widest <= self.precision:
            return trials
        growth = min(1.02 * (estimate.widest / self.precision) ** 2, _MOST_GROWTH)
        return min(math.ceil(trials * growth), self.trials)


def run_jobs(
    jobs: Iterable[Job],
    count: int,
    effort: Effort,
    executor: Executor,
    advance: Callable[[float], object],
) -> Iterator[tuple[int, Tally]]:
    """Run `jobs`, of which there are `count`, and yield each one's index and tally as it ends.

    `advance` is told of progress, where a whole job counts 1. A job's blocks are added in order,
    and its goal is raised only once all its blocks so far are in. So neither the number of
    workers nor their speed can change a result.
    """
    waiting = (_Run(number, job, effort.first_goal) for number, job in enumerate(jobs))
    unsent: deque[_Run] = deque()
    in_flight: deque[tuple[_Run, int, Callable[[], Counts]]] = deque()
    while True:
        # Send blocks until the executor is full, for jobs under way before new ones.
        while len(in_flight) < executor.capacity and (
            run := unsent.popleft() if unsent else next(waiting, None)
        ):
            size = min(run.job.block, run.goal - run.trials_sent)
            # Which child of the seed the block draws from: the same, whoever rolls it.
            key = (effort.stream, 0 if effort.same_dice else run.number, run.blocks_sent)
            run.blocks_sent += 1
            run.trials_sent += size
            # About how many blocks will follow this one.
            more = count - 1 - run.number + (run.goal - run.trials_sent) / size
            block = partial(_roll_block, run.job.roll, size, effort.seed, key)
            in_flight.append((run, size, executor.submit(block, more)))
            if run.trials_sent < run.goal:
                unsent.appendleft(run)
        if not in_flight:
            return

        # Wait for the oldest block, and add its counts to its job.
        run, size, counts = in_flight.popleft()
        run.counts = run.counts + counts() if run.trials else counts()
        run.trials += size
        advance(size / effort.trials)

        # At its goal, a job either is precise enough and ends, or gets a higher goal.
        if run.trials == run.goal:
            estimate = run.job.estimate(run.counts, run.trials)
            run.goal = effort.next_goal(run.trials, estimate)
            if run.goal > run.trials:
                unsent.append(run)
            else:
                advance(1 - run.trials / effort.trials)
                yield run.number, Tally(run.counts, run.trials, estimate)

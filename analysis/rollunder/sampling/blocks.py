"""Cuts simulations into seeded blocks, and adds up their counts in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from rollunder.sampling.intervals import Estimate, wilson
from rollunder.sampling.workers import Pending, Workers

# An array, or anything else that can be added up.
Counts: TypeAlias = Any

_FIRST_BLOCK = 1024


@dataclass(frozen=True)
class Job:
    """One simulation."""

    # Rolls a block of trials and returns counts, never trials. It must pickle.
    roll: Callable[[np.random.Generator, int], Counts]
    # The most trials to a block. It depends on the question alone, never on the workers.
    block: int
    # The result's numbers, from the counts and the number of trials.
    estimate: Callable[[Counts, int], Estimate] = wilson


@dataclass(frozen=True)
class Tally:
    counts: Counts
    trials: int
    estimate: Estimate


def generator(seed: int, key: tuple[int, ...] = ()) -> np.random.Generator:
    """The stream of a seed's child. SFC64 is NumPy's quickest source of raw bits."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))


def _roll_block(
    roll: Callable[[np.random.Generator, int], Counts], trials: int, seed: int, key: tuple[int, ...]
) -> Counts:
    return roll(generator(seed, key), trials)


class _Run:
    def __init__(self, number: int, job: Job) -> None:
        self.number, self.job = number, job
        self.blocks_sent = self.trials_sent = self.trials = 0
        self.counts: Counts = None
        self.over = False


@dataclass(frozen=True)
class Effort:
    seed: int
    trials: int  # for each job; with a precision, the most
    precision: float | None = None
    stream: int = 0  # another number gives fresh dice from the same seed
    same_dice: bool = False  # for every job, so that candidates are compared fairly

    def next_block(self, job: Job, sent: int) -> int:
        # Blocks start small under a precision, so that a foregone result costs almost nothing.
        size = min(job.block, max(_FIRST_BLOCK, sent // 3)) if self.precision else job.block
        return min(size, self.trials - sent)


def run_jobs(
    jobs: Iterable[Job],
    count: int,
    effort: Effort,
    workers: Workers,
    advance: Callable[[float], object],
) -> Iterator[tuple[int, Tally]]:
    """Yield each job's number and tally as it ends.

    A job's blocks are added in order, and any sent past its stopping point are thrown away. So
    neither the number of workers nor their speed can change a result.
    """
    waiting = (_Run(number, job) for number, job in enumerate(jobs))
    open_runs: deque[_Run] = deque()
    in_flight: deque[tuple[_Run, int, Pending]] = deque()
    while True:
        while len(in_flight) < workers.room:
            if len(open_runs) < workers.room and (fresh := next(waiting, None)):
                open_runs.appendleft(fresh)
            if not open_runs:
                break
            run = open_runs.popleft()
            size = effort.next_block(run.job, run.trials_sent)
            key = (effort.stream, 0 if effort.same_dice else run.number, run.blocks_sent)
            run.blocks_sent += 1
            run.trials_sent += size
            more = (
                count
                - run.number
                + (0 if effort.precision else (effort.trials - run.trials_sent) / size)
            )
            block = partial(_roll_block, run.job.roll, size, effort.seed, key)
            in_flight.append((run, size, workers.submit(block, more)))
            if run.trials_sent < effort.trials:
                open_runs.append(run)
        if not in_flight:
            return
        run, size, pending = in_flight.popleft()
        if run.over:
            continue
        run.counts = run.counts + pending.result() if run.trials else pending.result()
        run.trials += size
        advance(size / effort.trials)
        if effort.precision or run.trials == effort.trials:
            estimate = run.job.estimate(run.counts, run.trials)
            run.over = run.trials == effort.trials or estimate.widest <= (effort.precision or 0)
            if run.over:
                if run in open_runs:
                    open_runs.remove(run)
                advance(1 - run.trials / effort.trials)
                yield run.number, Tally(run.counts, run.trials, estimate)

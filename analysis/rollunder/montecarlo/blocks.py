"""Cuts simulations into seeded blocks, and adds up their counts in order."""

import itertools
import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rollunder.montecarlo.executors.interface import Executor
from rollunder.montecarlo.intervals import Z95, Estimate, wilson

# An array, or anything else that can be added up.
Counts: TypeAlias = Any

# With a precision, the trials before the interval is first looked at.
_FIRST_LOOK = 1024
# A rough estimate says little of how many more trials are needed, so it is trusted only so far.
_MOST_GROWTH = 16


class TrialBlock(NamedTuple):
    """One piece of work: some trials of one simulation, or of several side by side."""

    trials: Mapping[int, int]  # by the simulation's number within its job
    # Rolls them, and returns each simulation's counts, never its trials. It must pickle.
    roll: Callable[[np.random.Generator], Sequence[Counts]]


@dataclass(frozen=True)
class JointJob:
    """Simulations that can share a block. Each has its own counts, and stops at its own time."""

    simulations: int
    # Cuts the trials that each one still wants into blocks, by the question alone and never by the
    # workers. A simulation that needs no dice is left out, and then gets no tally.
    blocks: Callable[[Mapping[int, int]], Iterable[TrialBlock]]
    # A simulation's numbers, from its counts and its number of trials.
    estimate: Callable[[Counts, int], Estimate]


@dataclass(frozen=True)
class Job:
    """One simulation, which has its blocks to itself. It is the simplest `JointJob`."""

    roll: Callable[[np.random.Generator, int], Counts]  # given the number of trials
    block: int  # the most trials to a block
    estimate: Callable[[Counts, int], Estimate] = wilson
    simulations = 1

    def blocks(self, wanted: Mapping[int, int]) -> Iterator[TrialBlock]:
        for start in range(0, wanted[0], self.block):
            trials = min(self.block, wanted[0] - start)
            yield TrialBlock({0: trials}, partial(_roll_one, self.roll, trials))


def _roll_one(
    roll: Callable[[np.random.Generator, int], Counts], trials: int, rng: np.random.Generator
) -> list[Counts]:
    return [roll(rng, trials)]


@dataclass(frozen=True)
class Tally:
    """A finished simulation: its counts over all its trials, and the estimate made from them."""

    counts: Counts
    trials: int
    estimate: Estimate


def generator(seed: int, key: tuple[int, ...] = ()) -> np.random.Generator:
    """The independent random stream that `key` names among the children of `seed`.

    SFC64 is NumPy's quickest source of raw bits.
    """
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))


def _roll_block(
    roll: Callable[[np.random.Generator], Sequence[Counts]], seed: int, key: tuple[int, ...]
) -> Sequence[Counts]:
    return roll(generator(seed, key))


@dataclass(frozen=True)
class Effort:
    """How many trials to run, and on which dice."""

    seed: int
    trials: int  # for each simulation; with a precision, the most
    precision: float | None = None
    stream: int = 0  # another number gives fresh dice from the same seed
    same_dice: bool = False  # common random numbers: every simulation gets the same dice

    @property
    def first_goal(self) -> int:
        """The trials to run before the first look at the interval."""
        # A small first look, so that a foregone result costs almost nothing.
        return min(_FIRST_LOOK, self.trials) if self.precision else self.trials

    def share_done(self, trials: int) -> float:
        """For a progress bar. With a precision, it is of the trials that an even chance needs."""
        needed = (Z95 / 2 / self.precision) ** 2 if self.precision else self.trials
        return min(trials / min(needed, self.trials), 1)

    def next_goal(self, trials: int, estimate: Estimate) -> int:
        """How many trials in all the precision seems to need: `trials` itself if that is enough.

        An interval narrows with the square root of the trials. The 2% extra allows for noise.
        """
        if not self.precision or estimate.widest <= self.precision:
            return trials
        growth = min(1.02 * (estimate.widest / self.precision) ** 2, _MOST_GROWTH)
        return min(math.ceil(trials * growth), self.trials)


class _Run:
    """A job under way. It goes in waves, each of which takes its simulations to their goals."""

    def __init__(self, job: Job | JointJob, first: int, effort: Effort) -> None:
        self.job, self.first, self.effort = job, first, effort  # `first` numbers its simulations
        # By simulation. A goal is the number of trials after which to look at the result.
        self.next_goals = dict.fromkeys(range(job.simulations), effort.first_goal)
        self.trials, self.blocks_sent = Counter[int](), Counter[int]()
        self.counts: dict[int, Counts] = {}
        self.start_wave()

    def start_wave(self) -> None:
        self.goals, self.next_goals = self.next_goals, {}
        wanted = {n: goal - self.trials[n] for n, goal in self.goals.items()}
        self.unsent = sum(wanted.values())
        # Each block comes with the next, so that the last is known for what it is.
        self.blocks = itertools.pairwise(itertools.chain(self.job.blocks(wanted), [None]))

    def seed_key(self, block: TrialBlock) -> tuple[int, ...]:
        """Which child of the seed a block draws from: the same, whoever rolls it."""
        leader = next(iter(block.trials))
        number = 0 if self.effort.same_dice else self.first + leader
        key = self.effort.stream, number, self.blocks_sent[leader]
        self.blocks_sent.update(block.trials.keys())
        return key

    def add(self, n: int, trials: int, counts: Counts) -> Tally | None:
        """Add a block's counts to a simulation, and give its tally if that has ended it."""
        self.counts[n] = self.counts[n] + counts if self.trials[n] else counts
        self.trials[n] = trials = self.trials[n] + trials
        if trials < self.goals[n]:
            return None
        # At its goal, it either is precise enough and ends, or gets a higher goal.
        estimate = self.job.estimate(self.counts[n], trials)
        if (goal := self.effort.next_goal(trials, estimate)) > trials:
            self.next_goals[n] = goal
            return None
        return Tally(self.counts.pop(n), trials, estimate)


def _runs(jobs: Iterable[Job | JointJob], effort: Effort) -> Iterator[_Run]:
    first = 0
    for job in jobs:
        yield _Run(job, first, effort)
        first += job.simulations


def run_jobs(
    jobs: Iterable[Job | JointJob],
    count: int,
    effort: Effort,
    executor: Executor,
    advance: Callable[[float], object],
) -> Iterator[tuple[int, Tally]]:
    """Run the `count` simulations of `jobs`, and yield each one's index and tally as it ends.

    `advance` is told of progress, where a whole simulation counts 1. Blocks are added in order,
    and a wave starts only once all of the last is in. So neither the number of workers nor their
    speed can change a result.
    """
    waiting, sending = _runs(jobs, effort), deque[_Run]()
    in_flight = deque[tuple[_Run, Mapping[int, int], bool, Callable[[], Sequence[Counts]]]]()
    while True:
        # Send blocks until the executor is full, for jobs under way before new ones.
        while len(in_flight) < executor.capacity and (
            run := sending.popleft() if sending else next(waiting, None)
        ):
            block, following = next(run.blocks, (None, None))
            if block is None:
                continue
            size = sum(block.trials.values())
            run.unsent -= size
            # About how many blocks will follow this one.
            more = count - run.first - run.job.simulations + run.unsent / size
            work = partial(_roll_block, block.roll, effort.seed, run.seed_key(block))
            in_flight.append((run, block.trials, following is None, executor.submit(work, more)))
            if following:
                sending.appendleft(run)
        if not in_flight:
            return

        # Wait for the oldest block, and add its counts to its simulations.
        run, added, ends_its_wave, answer = in_flight.popleft()
        done = 0.0
        for (n, trials), counts in zip(added.items(), answer(), strict=True):
            done -= effort.share_done(run.trials[n])
            if tally := run.add(n, trials, counts):
                yield run.first + n, tally
            done += 1 if tally else effort.share_done(run.trials[n])
        advance(done)
        if ends_its_wave and run.next_goals:
            run.start_wave()
            sending.append(run)

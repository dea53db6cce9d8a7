"""Carries out the sampling options: exact or simulated, for how many trials, and where."""

import math
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any

from rollunder import limits, parsing
from rollunder.errors import RollunderError, notice
from rollunder.interrupts import interruptible
from rollunder.montecarlo.blocks import Effort, Job, JointJob, Tally, run_jobs
from rollunder.montecarlo.executors.in_process import InProcess
from rollunder.montecarlo.executors.interface import Answer, Executor
from rollunder.montecarlo.intervals import Z95
from rollunder.montecarlo.progress import progress
from rollunder.options import Method, SamplingOptions, Scheduler

DEFAULT_TRIALS = 1_000_000
# Size: precision. Unless the user says how long to run, a question larger than one of these sizes
# stops at that precision, which keeps its size times its trials near 50 million.
_PRECISIONS = {1_300: 0.01, 200: 0.005, 50: 0.002}


@dataclass
class Sampler:
    """Runs one question's simulations, on workers that `Sampling.start` holds for it."""

    method: Method
    effort: Effort
    executor: Executor
    # The most trials behind any number reported. None while all is exact.
    trials_run: int | None = None
    usual: bool = False  # whether the user gave neither trials nor a precision
    varied: bool = False  # whether the question is also being asked at other values of --vary

    def shared_seed(self, stream: int = 0) -> tuple[int, int] | None:
        """What the dice must rest on alone, if they are to be the same at each value of --vary."""
        return (self.effort.seed, stream) if self.varied else None

    def exact(self, quick: bool = True) -> bool:
        """Whether to answer exactly, given whether the exact answer would be `quick`."""
        return self.method == "exact" or (self.method == "auto" and quick)

    def simulate(
        self, jobs: Iterable[Job | JointJob], count: int = 1, stream: int = 0, size: int = 0
    ) -> list[Tally]:
        """Run the `count` simulations of `jobs`, to the trials or precision asked for.

        Returns a tally for each, in order. Another `stream` gives fresh dice from the same seed.
        `size` is the work in one trial of them all, where a fighter in a plain fight counts 1.
        """
        effort = replace(self.effort, stream=stream)
        enough = next((precision for over, precision in _PRECISIONS.items() if size > over), None)
        if self.usual and enough:
            effort = replace(effort, precision=enough)
        tallies = self._run(jobs, count, effort)
        if not tallies:
            return []
        if self.usual and enough:
            notice(
                f"This is a large question, so it stops at a precision of ±{100 * enough:g} "
                "points. --precision or --trials changes that."
            )
        self.trials_run = max(self.trials_run or 0, *(tally.trials for tally in tallies))
        precision = self.effort.precision
        if precision and any(tally.estimate.widest > precision for tally in tallies):
            notice(f"Stopped at {self.effort.trials:,} trials, short of the precision {precision}.")
        return tallies

    def scout(
        self, jobs: Iterable[Job | JointJob], count: int, trials: int, stream: int
    ) -> list[Tally]:
        """Run each simulation for `trials`, on common random numbers. Returns the tallies in order.

        This is for choosing among candidates. It does not count towards the trials reported.
        """
        return self._run(
            jobs, count, Effort(self.effort.seed, trials, None, stream, same_dice=True)
        )

    def _run(self, jobs: Iterable[Job | JointJob], count: int, effort: Effort) -> list[Tally]:
        with progress("Rolling", count) as advance:
            tallies = dict(run_jobs(jobs, count, effort, self.executor, advance))
        return [tallies[number] for number in sorted(tallies)]

    def map(self, pieces: Iterable[Callable[[], Answer]], count: int) -> Iterator[Answer]:
        """Spread work that needs no dice over the workers, and yield the answers in order."""
        in_flight: deque[Callable[[], Answer]] = deque()
        with progress("Working", count) as advance:
            for number, piece in enumerate(pieces):
                in_flight.append(self.executor.submit(piece, count - number))
                while len(in_flight) >= self.executor.capacity:
                    yield in_flight.popleft()()
                    advance(1)
            yield from (answer() for answer in in_flight)


def seed_from(seed: object) -> int:
    """The seed that was typed, or else a fresh one."""
    return secrets.randbelow(10**9) if seed is None else parsing.whole(seed, "seed", 0, 2**128)


@dataclass(frozen=True)
class Sampling:
    """The sampling options, as the user gave them."""

    method: Method = "auto"
    trials: int | str | None = None
    precision: float | str | None = None
    seed: int | None = None
    workers: int | None = None
    scheduler: Scheduler = None
    vary: object = None  # anything but None, where it is asked at one value of --vary

    @staticmethod
    def read(options: SamplingOptions) -> "Sampling":
        """From a command's keywords, of which it takes only its own."""
        given: dict[str, Any] = dict(options)
        names = [field.name for field in fields(Sampling)]
        return Sampling(**{name: given[name] for name in names if name in given})

    @contextmanager
    def start(self) -> Iterator[Sampler]:
        """Check the options, and hold the workers for as long as a question needs them."""
        method = self.method
        if self.trials is not None or self.precision is not None:
            if method == "exact":
                notice("An exact answer needs no trials, so --trials and --precision do not apply.")
            else:
                method = "simulate"
        effort = self._effort()
        with interruptible(), self._executor() as executor:
            usual = self.trials is None and self.precision is None
            yield Sampler(method, effort, executor, usual=usual, varied=self.vary is not None)

    def _executor(self) -> AbstractContextManager[Executor]:
        where = self if (self.workers, self.scheduler) != (None, None) else USUAL[0]
        workers = where.workers
        count = None if workers is None else parsing.whole(workers, "number of workers", 1)
        if where.scheduler is None:
            return InProcess(count)
        from rollunder.montecarlo.executors.cluster import cluster

        return cluster(where.scheduler)

    def _effort(self) -> Effort:
        precision = None if self.precision is None else parsing.share(self.precision, "precision")
        trials = DEFAULT_TRIALS if self.trials is None else parsing.trials(self.trials)
        if precision is not None:
            if precision < Z95 / 2 / math.sqrt(limits.TRIALS):
                raise RollunderError(
                    f"The precision {precision} would pass the limit of {limits.TRIALS:,} trials. "
                    "The finest is 0.000001."
                )
            if self.trials is None:
                # Enough for the noisiest number that we report, a paired difference.
                trials = min(math.ceil((Z95 / precision) ** 2) + 16, limits.TRIALS)
        return Effort(seed_from(self.seed), trials, precision)


# Where a call runs if it does not say. A report puts its own workers or cluster here, so that they
# reach every call in its notebooks.
USUAL = [Sampling()]

"""Shares work among this machine's other cores.

Processes, not threads: the simulators make many short NumPy calls, and threads would spend their
time handing over the interpreter lock.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import loky

from rollunder.interrupts import uninterrupted
from rollunder.montecarlo.executors.interface import Answer
from rollunder.montecarlo.executors.worker import Fork, Worker, new_process


class Processes:
    """The workers other than this process: forks of it, or else newly spawned ones."""

    def __init__(self, workers: int | None) -> None:
        # Unlike Python's own count, loky's knows a container's limit.
        self._count = min(workers or loky.cpu_count(), loky.cpu_count()) - 1
        self.capacity = 4 * (self._count + 1)
        self._workers: list[Worker] = []
        self._starting: list[Worker] = []

    def start(self, fork: bool, sample: Callable[[], object]) -> None:
        """Start the workers. A spawned one unpickles a `sample` of the work, to import early."""
        with uninterrupted():
            started = []
            # Where the system allows no more processes, those that there are do the work.
            with suppress(OSError):
                for _ in range(self._count):
                    started.append(Fork() if fork else new_process())
            # Only now, since a worker brings threads, and a fork is not safe beside those.
            self._workers = [Worker(process) for process in started]
        if not fork:
            self._starting = self._workers.copy()
            for worker in self._starting:
                worker.submit(partial(id, sample))

    def has_room(self, more: float) -> bool:
        """Whether a worker would finish the next piece sooner, given that `more` will follow it."""
        self._starting = [worker for worker in self._starting if worker.unanswered]
        busy = sum(len(worker.unanswered) for worker in self._workers)
        # Each has one piece to work on and one waiting, and near the end only its share.
        return busy < len(self._workers) * min(2, more) and not self._starting

    def submit(self, work: Callable[[], Answer]) -> Callable[[], Answer]:
        """Give `work` to the least busy worker."""
        return min(self._workers, key=lambda worker: len(worker.unanswered)).submit(work)

    def end(self) -> None:
        with uninterrupted():
            for worker in self._workers:
                worker.end()

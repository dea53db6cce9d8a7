"""Runs work at once, in this process, and shares it with other processes if it proves long."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from rollunder.montecarlo.executors.interface import Answer

if TYPE_CHECKING:
    from rollunder.montecarlo.executors.processes import Processes

# The least work, in seconds, that pays for spawning a process, for forking one, and for sending one
# piece to a worker.
WORTH_STARTING, WORTH_FORKING, WORTH_SENDING = 0.7, 0.1, 0.002


def can_fork() -> bool:
    """A fork is ready at once, with no imports. It is safe only on Linux, with no other thread."""
    return sys.platform == "linux" and threading.active_count() == 1


class InProcess(ExitStack):
    """This process is one of `workers`. The others are started once they are worth it."""

    def __init__(self, workers: int | None) -> None:
        super().__init__()
        self.capacity, self._workers = 1, workers
        self._may_share = workers != 1
        self._spent = self._latest = 0.0  # seconds: on all the work, and on the last piece
        self._processes: Processes | None = None

    def submit(self, work: Callable[[], Answer], more: float) -> Callable[[], Answer]:
        if self._may_share and self._latest >= WORTH_SENDING:
            # Work that has already gone on long is likely to go on, whatever `more` says.
            self._share(work, max(self._latest * more, self._spent / 4))
        if self._processes and self._latest >= WORTH_SENDING and self._processes.has_room(more):
            self.capacity = self._processes.capacity
            return self._processes.submit(work)
        # Otherwise it is done here and now, and timed to judge the pieces that follow.
        began = time.perf_counter()
        answer = work()
        self._latest = time.perf_counter() - began
        self._spent += self._latest
        return lambda: answer

    def _share(self, sample: Callable[[], object], seconds: float) -> None:
        """Start the other processes, if the `seconds` of work expected will pay for them."""
        fork = can_fork()
        if seconds >= (WORTH_FORKING if fork else WORTH_STARTING):
            self._may_share = False
            # A browser's Python has no processes, so there all the work stays here.
            with suppress(ImportError):
                from rollunder.montecarlo.executors.processes import Processes

                self._processes = Processes(self._workers)
                self.callback(self._processes.end)
                self._processes.start(fork, sample)

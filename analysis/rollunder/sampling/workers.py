"""Where blocks of work run: in this process, or on this machine's other cores."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any, Protocol

# Starting processes costs about this long, so shorter work stays here.
WORTH_SHARING_SECONDS = 0.5
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Pending(Protocol):
    def result(self) -> Any: ...


class Workers(Protocol):
    @property
    def room(self) -> int:
        """How many pieces of work to keep in flight."""

    def submit(self, work: Callable[[], Any], more: float) -> Pending:
        """Start `work`, knowing that about `more` like it will follow."""


class Cores:
    """Works here until other processes are both worth starting and ready.

    Processes, not threads: the simulators make many short NumPy calls, and threads would spend
    their time handing over the interpreter lock.
    """

    def __init__(self, count: int | None) -> None:
        self.count, self.room = count, 1
        self._spent = self._latest = 0.0
        self._executor: Any = None
        self._starting: list[Future[Any]] = []

    def submit(self, work: Callable[[], Any], more: float) -> Pending:
        expected = max(self._latest * more, self._spent / 4)
        if self._executor is None and self.count != 1 and expected >= WORTH_SHARING_SECONDS:
            self._start(work)
        if self._starting and all(future.done() for future in self._starting):
            self.room = 3 * len(self._starting)
            with _deaf_to_interrupts():
                pending: Pending = self._executor.submit(work)
            return pending
        began = time.perf_counter()
        done: Future[Any] = Future()
        done.set_result(work())
        self._latest = time.perf_counter() - began
        self._spent += self._latest
        return done

    def _start(self, work: Callable[[], Any]) -> None:
        import loky

        # loky replaces a worker that has grown, which changes no result.
        warnings.filterwarnings("ignore", "A worker (was restarted|stopped) while some jobs")

        self.count = min(self.count or loky.cpu_count(), loky.cpu_count())
        if self.count > 1:
            self._executor = loky.get_reusable_executor(
                self.count, initializer=_ignore_interrupts, env=_ONE_THREAD
            )
            with _deaf_to_interrupts():
                # Unpickling the work makes each process import what it will need.
                self._starting = [self._executor.submit(id, work) for _ in range(self.count)]

    def abandon(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Hold Ctrl-C back, so that a process started now does not die of it with a traceback."""
    if threading.current_thread() is not threading.main_thread() or not hasattr(
        signal, "pthread_sigmask"
    ):
        yield
        return
    # Starting this helper lets the signal through again, so it must be running beforehand.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def cores(count: int | None) -> Iterator[Workers]:
    pool = Cores(count)
    try:
        yield pool
    except KeyboardInterrupt:
        pool.abandon()
        raise

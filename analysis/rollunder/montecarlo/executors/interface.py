"""What every executor offers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, TypeVar

from rollunder.interrupts import stop_if_interrupted

if TYPE_CHECKING:
    from concurrent.futures import Future

Answer = TypeVar("Answer")
_LONGEST_FETCH_SECONDS = 1_000


class Executor(Protocol):
    """Runs pieces of work, each a function of no arguments that can be pickled."""

    capacity: int  # how many pieces of work to keep in flight

    def submit(self, work: Callable[[], Answer], more: float) -> Callable[[], Answer]:
        """Start `work`, and return a function that waits for its answer.

        `more` is about how many similar pieces will follow, which tells whether sharing will pay.
        """


def wait_for(future: "Future[Answer]", between: Callable[[], object] = lambda: None) -> Answer:
    """A future's answer. Between short waits, look for Ctrl-C and call `between`."""
    timeout = 0.1
    while True:
        stop_if_interrupted()
        try:
            return future.result(timeout=timeout)
        except TimeoutError:
            # A finished answer is still on its worker: it may be slow to fetch, or lost with it.
            if future.done():
                timeout *= 2
            if timeout > _LONGEST_FETCH_SECONDS:
                raise
        between()

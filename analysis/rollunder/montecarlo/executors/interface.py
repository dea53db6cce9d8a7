"""What every executor offers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, TypeVar

from rollunder.interrupts import stop_if_interrupted

if TYPE_CHECKING:
    from concurrent.futures import Future

Answer = TypeVar("Answer")
_LONGEST_FETCH_SECONDS = 1_000


class Executor(Protocol):
    capacity: int  # how many pieces of work to keep in flight

    def submit(self, work: Callable[[], Answer], more: float) -> Callable[[], Answer]:
        """Start `work`, which about `more` like it will follow. Call the result to wait for it."""


def wait_for(future: "Future[Answer]", between: Callable[[], object] = lambda: None) -> Answer:
    """Wait in short spells, and look for Ctrl-C between them."""
    spell = 0.1
    while True:
        stop_if_interrupted()
        try:
            return future.result(timeout=spell)
        except TimeoutError:
            # A finished answer is still on its worker: it may be slow to fetch, or lost with it.
            spell *= 2 if future.done() else 1
            if spell > _LONGEST_FETCH_SECONDS:
                raise
        between()

"""A progress bar for long work, shown only where a person is watching."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rollunder.interrupts import stop_if_interrupted

# Set in the kernel that makes a report, whose notebooks nobody watches.
UNWATCHED = "ROLLUNDER_REPORT"

_showing = ContextVar("showing", default=False)


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], object]]:
    """Show a bar that is full at `total`, and give a function to call with each amount done.

    That function is also where Ctrl-C stops the work.
    """
    with _bar(label, total) as show:

        def advance(done: float) -> None:
            stop_if_interrupted()
            show(done)

        yield advance


@contextmanager
def _bar(label: str, total: float) -> Iterator[Callable[[float], object]]:
    """Give a function that moves the bar. Work inside other work shows no bar of its own."""
    in_notebook = (
        type(sys.stderr).__module__.startswith("ipykernel") and UNWATCHED not in os.environ
    )
    if _showing.get() or not (in_notebook or sys.stderr.isatty()):
        yield lambda _: None
        return
    from threading import RLock

    from tqdm import tqdm

    # Ctrl-C in mid-draw leaves the lock held. So each bar has its own, which no other bar and
    # no monitor thread will ever wait for.
    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0

    Bar.set_lock(RLock())
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"
    # A notebook paints stderr red, as if something had gone wrong.
    file = sys.stdout if in_notebook else sys.stderr
    token = _showing.set(True)
    try:
        with Bar(
            desc=label, total=total, miniters=0, delay=1, leave=False, bar_format=layout, file=file
        ) as bar:
            yield lambda done: bar.update(min(done, total - bar.n))
    finally:
        _showing.reset(token)

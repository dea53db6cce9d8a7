"""Lets a long search give its best so far when the user presses Ctrl-C."""

from contextlib import AbstractContextManager

from rollunder.interrupts import carry_on

STOPPED = "Stopped early, so this is only the best that was found by then."


class Stopping(AbstractContextManager["Stopping"]):
    """Put it around the sampler, which must see the interruption to end its workers."""

    def __init__(self) -> None:
        self.has_answer = False  # until the search sets this, Ctrl-C ends the command as usual
        self.stopped = False

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self.stopped = self.has_answer and isinstance(error, KeyboardInterrupt)
        if self.stopped:
            carry_on()
        return self.stopped

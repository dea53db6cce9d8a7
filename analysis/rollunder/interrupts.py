"""Ctrl-C sets a flag, and the work stops at the next safe place.

Python itself raises KeyboardInterrupt between any two steps. That can leave a library's lock held
or a module half imported, and some libraries swallow it, so that the work goes on.
"""

import _thread
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# How long work may go without looking at the flag, before it is stopped wherever it is.
_PATIENCE_SECONDS = 0.25
_IMPORTER = "importlib._bootstrap"


class _CtrlC:
    """The handler of SIGINT, which holds the flag.

    The first press sets the flag, and starts a thread that repeats the signal. If the work has not
    stopped itself by then, a repeat raises KeyboardInterrupt wherever that is safe.
    """

    def __init__(self) -> None:
        self.pressed = False
        # The caller may itself be a module that is being imported.
        self._imports = _modules(sys._getframe()).count(_IMPORTER)
        self._over = threading.Event()
        self._reminder: threading.Thread | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        again, self.pressed = self.pressed, True
        if self._over.is_set():
            return
        if not again:
            self._start_reminding()
        elif self._may_stop(_modules(frame)):
            raise _interruption()

    def _may_stop(self, modules: list[str]) -> bool:
        """Whether it is safe to raise in a stack of these modules."""
        importing = modules.count(_IMPORTER) > self._imports
        between_steps = modules[0] == "contextlib" or __name__ in modules
        tidying_up = isinstance(sys.exception(), KeyboardInterrupt)
        return not (importing or between_steps or tidying_up)

    def _start_reminding(self) -> None:
        reminder = threading.Thread(target=self._remind, daemon=True)
        try:
            reminder.start()
        except RuntimeError:  # A browser's Python has no threads.
            raise _interruption() from None
        # Python prints and ignores an interrupt inside a destructor. Keep it quiet, since the next
        # reminder raises another.
        self._usual_hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
        self._reminder = reminder

    def _remind(self) -> None:
        """Press Ctrl-C again and again, for work that has no blocks, such as a long exact sum."""
        while not self._over.wait(_PATIENCE_SECONDS):
            if sys.platform == "win32":
                _thread.interrupt_main()
            else:
                # A real signal, since only that ends a read that is waiting.
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def stop_reminding(self) -> None:
        self._over.set()
        if self._reminder:
            self._reminder.join()
            self._reminder, sys.unraisablehook = None, self._usual_hook

    def forget(self) -> None:
        self.stop_reminding()
        self._over, self.pressed = threading.Event(), False


def _modules(frame: FrameType | None) -> list[str]:
    """The module of each frame on the stack, innermost first."""
    return [str(each.f_globals.get("__name__")) for each, _ in traceback.walk_stack(frame)]


def _interruption() -> KeyboardInterrupt:
    # No subclass, since Python ends a script with Ctrl-C's own status only for this very class.
    error = KeyboardInterrupt()
    # IPython shows these lines in place of a traceback.
    vars(error)["_render_traceback_"] = lambda: ["Interrupted."]
    return error


def _handler(kind: signal.Signals = signal.SIGINT) -> object:
    """A signal's handler. None if Python did not set it, or outside the main thread."""
    is_main = threading.current_thread() is threading.main_thread()
    return signal.getsignal(kind) if is_main else None


def stop_if_interrupted() -> None:
    """Raise KeyboardInterrupt if Ctrl-C was pressed. Call it between blocks of work or waits."""
    if isinstance(handler := _handler(), _CtrlC) and handler.pressed:
        raise _interruption() from None


def carry_on() -> None:
    """Forget a Ctrl-C that has been dealt with."""
    if isinstance(handler := _handler(), _CtrlC):
        handler.forget()


@contextmanager
def interruptible() -> Iterator[None]:
    """After Ctrl-C, whatever is inside ends in KeyboardInterrupt, even if it fails or finishes.

    A program that has its own handler for the signal, or ignores it, is left to do so.
    """
    outermost = _CtrlC() if _handler() is signal.default_int_handler else None
    if outermost:
        signal.signal(signal.SIGINT, outermost)
    try:
        stop_if_interrupted()
        yield
    finally:
        if outermost:
            outermost.stop_reminding()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            if outermost.pressed:
                raise _interruption() from None
        stop_if_interrupted()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C, and a request to end, during a short step that must not be half done."""
    kinds = [kind for kind in (signal.SIGINT, signal.SIGTERM) if _handler(kind) is not None]
    held: set[int] = set()
    before = {kind: signal.signal(kind, lambda number, _: held.add(number)) for kind in kinds}
    try:
        yield
    finally:
        for kind, handler in reversed(before.items()):
            signal.signal(kind, handler)
        for number in held:
            signal.raise_signal(number)

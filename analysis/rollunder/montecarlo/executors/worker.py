"""One worker process: pickled pieces of work go down a pipe, and answers come back up another.

The two pipes are all that it shares with anyone, so it can be killed at any moment, and it ends by
itself when its parent does. Python's pools share queues and locks, and hang if a worker ends while
it is using one. `processes.py` starts the workers, and shares the work among them.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, NoReturn

from rollunder.errors import RollunderError
from rollunder.interrupts import stop_if_interrupted
from rollunder.montecarlo.executors.interface import Answer

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def new_process() -> "subprocess.Popen[bytes]":
    """Spawn a worker. It never imports the user's script, so that needs no main guard."""
    # No modules from the current folder, which may be a stranger's.
    paths = os.pathsep.join(str(path) for path in sys.path if Path(path).is_absolute())
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": paths},
        # Out of reach of the terminal's Ctrl-C, on POSIX and on Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


class Fork:
    """A copy of this process, with as much of `Popen` as a worker needs."""

    def __init__(self) -> None:
        (its_input, to_it), (from_it, its_output) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            os.close(to_it)
            os.close(from_it)
            _serve(os.fdopen(its_input, "rb"), os.fdopen(its_output, "wb"))
        os.close(its_input)
        os.close(its_output)
        self.stdin, self.stdout = os.fdopen(to_it, "wb"), os.fdopen(from_it, "rb")

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> None:
        os.waitpid(self.pid, 0)


class Worker:
    """The parent's end. A thread tends each pipe, so that the parent can do work of its own."""

    def __init__(self, process: "subprocess.Popen[bytes] | Fork") -> None:
        self._process = process
        self._lost = False  # whether its pipe has closed, so that no more answers can come
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()  # None ends the sending thread
        # A mailbox for the answer to each piece, in the order in which they will come.
        self.unanswered: deque[SimpleQueue[bytes]] = deque()
        self._threads = [
            threading.Thread(target=self._send, args=[process.stdin], daemon=True),
            threading.Thread(target=self._collect, args=[process.stdout], daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, work: Callable[[], Answer]) -> Callable[[], Answer]:
        """Queue `work` for the process, and return a function that waits for its answer."""
        piece, mailbox = pickle.dumps(work), SimpleQueue[bytes]()
        self.unanswered.append(mailbox)
        self._unsent.put(piece)
        return partial(self._answer, mailbox)

    def _answer(self, mailbox: SimpleQueue[bytes]) -> Any:
        while not (self._lost and mailbox.empty()):
            stop_if_interrupted()
            try:
                answer, error = pickle.loads(mailbox.get(timeout=0.05))
            except Empty:
                continue
            if error is not None:
                raise error
            return answer
        raise RollunderError(
            "A worker process was stopped, perhaps for want of memory. Try fewer --workers."
        )

    def _send(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while piece := self._unsent.get():
                _write(piece, pipe)

    def _collect(self, pipe: IO[bytes]) -> None:
        try:
            with pipe:
                for answer in _messages(pipe):
                    self.unanswered.popleft().put(answer)
        finally:
            self._lost = True

    def end(self) -> None:
        # A program that ignores SIGCHLD has no ended process to wait for.
        with suppress(ProcessLookupError, ChildProcessError):
            self._process.kill()
            self._process.wait()
        self._unsent.put(None)
        for thread in self._threads:
            thread.join()


def _write(message: bytes, pipe: IO[bytes]) -> None:
    # A second pickling marks where the message ends.
    pickle.dump(message, pipe)
    pipe.flush()


def _messages(pipe: IO[bytes]) -> Iterator[bytes]:
    """Each message from a pipe, until its other end closes, even in the middle of one."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def _serve(pieces: IO[bytes], answers: IO[bytes]) -> NoReturn:
    """The worker's end. It listens while it works, so it hears at once if its parent has gone."""
    waiting: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            for piece in _messages(pieces):
                waiting.put(piece)
        finally:
            os._exit(0)

    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # Imports and arrays leave few cycles, so it seldom pays to look for them.
        gc.set_threshold(100_000)
        threading.Thread(target=listen, daemon=True).start()
        while True:
            _write(_outcome(waiting.get()), answers)
    finally:
        # A fork must never return into its parent's code.
        os._exit(1)


def _outcome(piece: bytes) -> bytes:
    """Run a pickled piece of work, and pickle (answer, error), of which one is None."""
    try:
        return pickle.dumps((pickle.loads(piece)(), None))
    except RollunderError as error:
        return pickle.dumps((None, error))
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return pickle.dumps((None, error))


if __name__ == "__main__":
    # Nothing that is printed may get in among the answers.
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    _serve(sys.stdin.buffer, answers)

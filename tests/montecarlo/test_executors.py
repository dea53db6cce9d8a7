"""Worker processes: how they start, how they end, and doing without them."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path

import pytest

import rollunder as ru
from rollunder.montecarlo.executors import in_process
from rollunder.montecarlo.executors.interface import wait_for

# What a worker is given to do. Each piece says when it has begun.
PIECES = """
import os, signal, threading, time

def stay(*luggage):
    with open("begun", "w") as pipe:
        pipe.write(str(os.getpid()))
    threading.Event().wait()

def die_in_mid_answer():
    # A parent that is paused reads nothing, so the answer sticks in the pipe.
    def die():
        os.kill(os.getppid(), signal.SIGCONT)
        os._exit(1)

    os.kill(os.getppid(), signal.SIGSTOP)
    threading.Timer(0.5, die).start()
    return bytes(20_000_000)

def refuse():
    from rollunder import RollunderError
    raise RollunderError("Refused.")
"""
# Waits until another process takes work, and then gives that one the pieces named.
PARENT = """
import functools, os, signal, sys, loky, pieces
from rollunder import RollunderError
from rollunder.montecarlo.executors import in_process
from rollunder.montecarlo.sampler import Sampling
in_process.WORTH_STARTING = in_process.WORTH_FORKING = in_process.WORTH_SENDING = 0
in_process.can_fork, loky.cpu_count = lambda: sys.argv[1] == "copies", lambda: 2
signal.signal(signal.SIGINT, signal.default_int_handler)
pieces.large = functools.partial(pieces.stay, bytes(20_000_000))
pieces.divide = functools.partial(divmod, 1, 0)

try:
    with Sampling(workers=2).start() as sampler:
        while sampler.executor.submit(os.getpid, 2)() == os.getpid():
            pass
        answers = [sampler.executor.submit(getattr(pieces, name), 2) for name in sys.argv[2:]]
        open("sent", "w").close()
        answers[0]()
except (RollunderError, ZeroDivisionError, KeyboardInterrupt) as error:
    print(repr(error))
"""
LOST = "RollunderError('A worker process was stopped"


@pytest.fixture(params=["new", *["copies"] * (sys.platform == "linux")])
def parent_of(here, request):
    """Starts a parent, in a folder whose modules must not be imported."""
    if os.name != "posix":
        pytest.skip("needs POSIX signals")
    for name in ("loky", "pickle", "signal"):
        Path(f"{name}.py").write_text("open('ran', 'w')")
    Path("ours").mkdir()
    Path("ours/pieces.py").write_text(PIECES)
    os.mkfifo("begun")
    start = f"import sys; sys.path.append({str(here / 'ours')!r})\n"
    with ExitStack() as started:

        def parent_of(*pieces):
            parent = subprocess.Popen(
                [sys.executable, "-P", "-c", start + PARENT, request.param, *pieces],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            )
            started.enter_context(parent)
            started.callback(parent.kill)
            return parent

        yield parent_of
    assert not Path("ran").exists()


def busy_worker():
    """Its id, once it has begun and its parent has sent everything."""
    worker = int(Path("begun").read_text())
    while not Path("sent").exists():
        time.sleep(0.01)
    return worker


def printed(parent):
    """The pipe closes only once every process that holds it has gone, and the workers do."""
    return parent.communicate(timeout=30)[0]


def test_workers_end_when_their_parent_is_killed(parent_of):
    parent = parent_of("stay")
    busy_worker()
    parent.kill()
    assert printed(parent) == ""


def test_a_killed_worker_is_a_clear_error(parent_of):
    parent = parent_of("stay")
    os.kill(busy_worker(), signal.SIGTERM)
    assert printed(parent).startswith(LOST)


def test_a_worker_that_ends_halfway_through_a_large_answer_is_not_waited_for(parent_of):
    assert printed(parent_of("die_in_mid_answer")).startswith(LOST)


def test_ctrl_c_ends_a_worker_that_has_a_large_piece_waiting(parent_of):
    """Python 3.11.2's own pool hangs here, which is CPython's gh-94777."""
    parent = parent_of("stay", "large")
    busy_worker()
    os.killpg(parent.pid, signal.SIGINT)
    assert printed(parent) == "KeyboardInterrupt()\n"


@pytest.mark.parametrize(
    ("piece", "error"), [("refuse", "RollunderError('Refused.')"), ("divide", "ZeroDivisionError")]
)
def test_an_error_in_a_worker_is_raised_in_its_parent(parent_of, piece, error):
    assert printed(parent_of(piece)).startswith(error)


def test_the_work_is_done_here_if_the_system_allows_no_more_processes(monkeypatch):
    def refused(*_, **__):
        raise BlockingIOError

    usual = ru.test(55, trials="10M", seed=1, workers=1).table
    for name in ("WORTH_STARTING", "WORTH_SENDING"):
        monkeypatch.setattr(in_process, name, 0)
    monkeypatch.setattr(in_process, "can_fork", lambda: False)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", refused)
    assert ru.test(55, trials="10M", seed=1).table.equals(usual)


def test_no_wait_is_so_long_that_windows_would_hold_back_ctrl_c():
    class OnWindows(Future):
        def result(self, timeout=None):
            assert timeout is not None
            assert timeout < 1
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        wait_for(OnWindows())


# As in a browser. Any work at all counts as long, so processes are wanted.
WITHOUT_PROCESSES = """
import sys
sys.modules.update(dict.fromkeys(["multiprocessing", "loky", "distributed"]))
import rollunder as ru
from rollunder.montecarlo.executors import in_process
in_process.WORTH_STARTING = in_process.WORTH_FORKING = in_process.WORTH_SENDING = 0
print(ru.fight("warband.csv", "Guardsman*2", "Ogryn", trials=200_000, seed=3).table.p.tolist())
"""


def test_a_fight_has_the_same_tallies_where_there_are_no_processes(here):
    shown = subprocess.check_output([sys.executable, "-c", WITHOUT_PROCESSES], text=True)
    usual = ru.fight("warband.csv", "Guardsman*2", "Ogryn", trials=200_000, seed=3)
    assert shown.strip() == str(usual.table.p.tolist())


def test_a_finished_answer_that_was_lost_with_its_worker_is_not_waited_for_for_ever():
    class Lost:
        def done(self):
            return True

        def result(self, timeout):
            raise TimeoutError

    def no_workers():
        raise ru.RollunderError("no workers")

    with pytest.raises(ru.RollunderError):
        wait_for(Lost(), no_workers)

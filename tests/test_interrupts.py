"""Ctrl-C at the worst moments. tests/system/test_ctrl_c.py tries random ones."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest

import rollunder as ru
from rollunder import files
from rollunder.montecarlo.executors.interface import wait_for
from rollunder.montecarlo.progress import progress
from rollunder.montecarlo.sampler import Sampling
from rollunder.search.stopping import Stopping


@pytest.fixture(autouse=True)
def usual_handler():
    """A shell's background job inherits an ignored Ctrl-C, and these tests may be run as one."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    hook, threads = sys.unraisablehook, set(threading.enumerate())
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert sys.unraisablehook is hook
    assert set(threading.enumerate()) <= threads


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def working():
    return Sampling(workers=1).start()


def work_without_blocks():
    for _ in range(2000):
        time.sleep(0.01)
    pytest.fail("Ctrl-C was not heeded.")


def test_work_stops_at_the_end_of_its_block():
    done = []
    with pytest.raises(KeyboardInterrupt), working(), progress("Rolling", 3) as advance:
        for block in range(3):
            ctrl_c()
            done.append(block)
            advance(1)
    assert done == [0]


def test_ctrl_c_inside_a_future_leaves_its_lock_free():
    class Unlucky(threading.Condition):
        def __enter__(self):
            super().__enter__()
            ctrl_c()

    future, lock = Future(), threading.Lock()
    future._condition = Unlucky(lock)
    with pytest.raises(KeyboardInterrupt), working():
        future.done()
        wait_for(future)
    assert not lock.locked()


def test_work_without_blocks_stops_even_if_it_swallows_the_first_try():
    reached = []
    with pytest.raises(KeyboardInterrupt), working():
        with suppress(KeyboardInterrupt):
            ctrl_c()
            work_without_blocks()
        reached.append("second")
        work_without_blocks()
    assert reached == ["second"]


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot interrupt a read")
def test_a_read_that_would_wait_for_ever_stops():
    ends = os.pipe()
    with pytest.raises(KeyboardInterrupt), working():
        ctrl_c()
        os.read(ends[0], 1)
    for end in ends:
        os.close(end)


def test_neither_an_import_nor_tidying_up_is_left_half_done(here, monkeypatch):
    twice = "import signal\nfor _ in 'ab': signal.raise_signal(signal.SIGINT)\nwhole = True"
    Path("impatient.py").write_text(twice)
    monkeypatch.syspath_prepend(here)
    done = []
    with pytest.raises(KeyboardInterrupt), working():
        try:
            done.append(import_module("impatient").whole)
            work_without_blocks()
        finally:
            ctrl_c()
            done.append("tidied")
    del sys.modules["impatient"]
    assert done == [True, "tidied"]


def test_an_error_that_follows_ctrl_c_is_not_blamed():
    with pytest.raises(KeyboardInterrupt), working():
        with suppress(KeyboardInterrupt):
            ctrl_c()
        raise ru.RollunderError("A worker process was stopped.")


def test_after_a_search_has_stopped_its_answer_can_be_worked_out():
    with working() as sampler:
        with Stopping() as stopping, working():
            stopping.has_answer = True
            ctrl_c()
        assert stopping.stopped
        assert list(sampler.map([int, int], 2)) == [0, 0]


def test_a_program_keeps_its_own_handler_and_its_other_threads():
    heard = []
    with pytest.raises(KeyboardInterrupt), ThreadPoolExecutor() as threads, working():
        beside = threads.submit(lambda: ru.test(55, trials=100, workers=1).trials)
        ctrl_c()
    assert beside.result() == 100
    signal.signal(signal.SIGINT, lambda *_: heard.append("mine"))
    with working():
        ctrl_c()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert heard == ["mine"]


def test_ctrl_c_works_where_there_are_no_threads(monkeypatch):
    def refused(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refused)
    with pytest.raises(KeyboardInterrupt), working():
        ctrl_c()
        work_without_blocks()


# As a compiled module does, when it tries an optional import and ignores every failure.
SWALLOWED = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)

class Careless:
    def find_spec(self, name, *_):
        if name == "numpy":
            try:
                signal.raise_signal(signal.SIGINT)
            except BaseException:
                pass

sys.meta_path.insert(0, Careless())
from rollunder.__main__ import main
main()
"""


@pytest.mark.parametrize("line", ["test 50 --trials 1e12 --workers 1", "test 50 -o odds.csv"])
def test_ctrl_c_that_an_import_swallows_still_stops_the_command(here, line):
    command = [sys.executable, "-c", SWALLOWED, *line.split()]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert (ran.returncode, ran.stdout, ran.stderr.strip()) == (130, "", "")
    assert not Path("odds.csv").exists()


def test_a_command_is_interruptible_while_it_reads_its_files(here, monkeypatch):
    def careless(*_, **__):
        with suppress(KeyboardInterrupt):
            ctrl_c()
        work_without_blocks()

    monkeypatch.setattr("rollunder.commands._options.load_roster", careless)
    with pytest.raises(KeyboardInterrupt):
        ru.fight("warband.csv", "Ogryn", "Guardsman")


CELLS = {
    "rollunder.game.roster.reading.load_rules": lambda: ru.load_roster("party.csv", "tempestas"),
    "rollunder.output.charts.drawing.plot": lambda: ru.test(50).plot(),
    "rollunder.output.exports.write_csv": lambda: ru.test(50).save("odds.csv"),
    "rollunder.notebook.session.Session": lambda: ru.open_study(),
    "rollunder.notebook.session.Exhibit.of": lambda: ru.open_study().show(ru.test(50)),
}


@pytest.mark.parametrize("step", CELLS)
def test_what_else_a_cell_calls_shows_no_traceback_either(here, monkeypatch, step):
    def interrupted(*_, **__):
        ctrl_c()
        work_without_blocks()

    monkeypatch.setattr(step, interrupted)
    with pytest.raises(KeyboardInterrupt) as raised:
        CELLS[step]()
    assert raised.value._render_traceback_() == ["Interrupted."]


def test_no_file_is_replaced_after_ctrl_c(here):
    path = Path("party.csv")
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt), working(), files.whole_file(path) as draft:
        draft.write_text("new")
        ctrl_c()
    with pytest.raises(KeyboardInterrupt), working():
        ctrl_c()
        files.write_together({path: b"new"}, {})
    assert path.read_bytes() == before
    assert {each.name for each in here.iterdir()} == {"party.csv", "warband.csv"}


def test_ctrl_c_does_not_leave_half_a_scratch_folder(monkeypatch):
    remove = os.rmdir
    monkeypatch.setattr(os, "rmdir", lambda *path, **where: ctrl_c() or remove(*path, **where))
    with pytest.raises(KeyboardInterrupt), files.scratch_folder() as scratch:
        (scratch / "inner").mkdir()
    assert not scratch.exists()

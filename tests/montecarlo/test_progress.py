"""The progress bar, and the lines that stand in for it in a pipe."""

import io
import itertools
import re
import threading
from types import SimpleNamespace

import pytest
from tqdm import tqdm

from rollunder.montecarlo.progress import UNWATCHED, progress, still_working


def test_ctrl_c_in_mid_draw_leaves_no_lock_for_another_thread_to_wait_on(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def interrupted(*_, **__):
        raise KeyboardInterrupt

    def later_bars():
        with progress("Later", 1), tqdm(total=1):
            pass

    monkeypatch.setattr("sys.stderr", Terminal())
    tqdm.get_lock()  # as after any bar of the user's own
    with monkeypatch.context() as patch:
        patch.setattr(tqdm, "update", lambda bar, _: bar.refresh())
        patch.setattr(tqdm, "display", interrupted)
        with pytest.raises(KeyboardInterrupt), progress("Rolling", 1) as advance:
            advance(1)
    later = threading.Thread(target=later_bars, daemon=True)
    later.start()
    later.join(30)
    assert not later.is_alive()


@pytest.fixture
def slow_clock(monkeypatch):
    """A second passes at each reading."""
    clock = SimpleNamespace(monotonic=itertools.count().__next__)
    monkeypatch.setattr("rollunder.montecarlo.progress.time", clock)
    monkeypatch.setattr("rollunder.montecarlo.progress.FIRST_WAIT", 5)


def test_piped_work_says_how_far_it_is_less_and_less_often(slow_clock, capsys):
    with progress("Rolling", 200) as advance:
        for _ in range(200):
            advance(1)
    out, err = capsys.readouterr()
    lines = [
        f"Rolling: {seconds // 2}% after {seconds} s." for seconds in (5, 15, 35, 75, 135, 195)
    ]
    assert (out, err.splitlines()) == ("", lines)


def test_inner_work_and_waits_keep_the_outer_clock_going(slow_clock, capsys):
    with progress("Balancing", 4) as outer:
        outer(1)
        with progress("Rolling", 6) as inner:
            for _ in range(2):
                inner(1)
                still_working()
    assert capsys.readouterr().err == "Balancing: 25% after 5 s.\n"


def test_short_work_and_a_reports_notebooks_say_nothing(slow_clock, capsys, monkeypatch):
    for steps in (4, 100):
        with progress("Rolling", steps) as advance:
            for _ in range(steps):
                advance(1)
        monkeypatch.setenv(UNWATCHED, "1")
    assert capsys.readouterr().err == ""


def test_progress_stays_out_of_piped_results(slow_clock, cli):
    ran = cli("encounters warband.csv Guardsman*9 --count 8..9 --trials 40k --format json --seed 1")
    assert len(ran.json["rows"]) == 10
    assert re.search(r"^Rolling: [1-9]\d% after 5 s\.$", ran.err, re.MULTILINE)

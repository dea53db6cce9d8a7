import csv
import gc
import io
import json
import random
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pytest

from rollunder.cli.program import run
from rollunder.montecarlo import progress, sampler

matplotlib.use("agg")
SAMPLES = Path(__file__).parent / "samples"
# The reference makes millions of small objects, and few of them are garbage in a cycle.
gc.set_threshold(100_000)
# A shell's background job ignores Ctrl-C, and so would every server that a test must stop.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def one_core(request, monkeypatch):
    """The other cores are busy with other tests, so worker processes would only cost time."""
    if not request.node.get_closest_marker("system"):
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(autouse=True)
def no_progress_lines(monkeypatch):
    """Or a test of what goes to standard error would depend on the speed of the machine."""
    monkeypatch.setattr(progress, "FIRST_WAIT", 10**6)


@pytest.fixture(autouse=True)
def same_fresh_seeds(request, monkeypatch):
    """A question with no seed draws one. Each test gets the same ones at every run."""
    seeds = random.Random(request.node.name)
    monkeypatch.setattr(sampler, "secrets", SimpleNamespace(randbelow=seeds.randrange))


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder, but for the two sample rosters."""
    for name in ("warband.csv", "party.csv"):
        shutil.copy(SAMPLES / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(here, capsys):
    """Run a command in this process. One string is split at its spaces."""

    def call(*arguments):
        words = arguments[0].split() if len(arguments) == 1 else [str(a) for a in arguments]
        capsys.readouterr()
        return Ran(run(words), *capsys.readouterr())

    return call

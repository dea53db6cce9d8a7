"""What a cell shows in a real kernel, and the tutorial."""

import os
from pathlib import Path

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from matplotlib import pyplot
from nbclient import NotebookClient

import rollunder as ru
from rollunder.montecarlo.progress import UNWATCHED
from rollunder.studies.launcher import write_kernel_spec

NOTICE = "import rollunder as ru\nfor _ in 'ab': ru.sheet('odd.csv', rules='imperium')"
PROGRESS = """
import tqdm, unittest.mock
from rollunder.montecarlo.progress import progress
with unittest.mock.patch.object(tqdm.tqdm, 'update', lambda bar, _: bar.refresh()):
    with progress('Rolling', 1) as advance: advance(1)
"""


def outputs(folder, *code, **settings):
    """Of each cell, in our kernel started in `folder`."""
    kernels = KernelSpecManager(kernel_dirs=[str(write_kernel_spec(Path("jupyter").absolute()))])
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in code])
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=kernels)
    client = NotebookClient(book, km=manager, allow_errors=True)
    settings["IPYTHONDIR"] = str(Path("ipython").absolute())
    client.execute(cwd=folder, env=os.environ | settings, cleanup_kc=True)
    return [cell.outputs for cell in book.cells]


@pytest.fixture
def study(here):
    Path("notebooks").mkdir()
    Path("study.toml").touch()
    Path("odd.csv").write_text("name,WS,<b>motto\nAnn,50,never again\n")


def test_the_lab_works_beside_the_study_with_short_errors_and_nothing_on_stderr(study):
    Path("pandas.py").write_text("raise SystemExit")
    typo = "ru.load_roster('warband.csv')['Orgyn']"
    first, again, [error], bar = outputs("notebooks", NOTICE, NOTICE, typo, PROGRESS)
    assert [each.output_type for each in first] == ["display_data"]
    assert "&lt;b&gt;motto" in first[0].data["text/html"]
    assert again == first
    message = 'warband.csv: Unknown character "Orgyn". Did you mean "Ogryn"?'
    assert (error.ename, error.evalue, error.traceback) == ("RollunderError", message, [message])
    assert {each.name for each in bar} == {"stdout"}


def test_a_reports_kernel_stays_where_it_is_put_and_shows_no_notices(study):
    Path("odd.csv").rename("notebooks/odd.csv")
    assert outputs("notebooks", NOTICE, PROGRESS, **{UNWATCHED: "scratch"}) == [[], []]


@pytest.mark.parametrize(
    "game",
    ["tempestas", *(pytest.param(g, marks=pytest.mark.system) for g in ("imperium", "coc7"))],
)
def test_the_tutorial_runs_on_the_folders_own_game(here, game, monkeypatch):
    ru.new("game", rules=game)
    monkeypatch.chdir("game/notebooks")
    names = {}
    for cell in nbformat.read("tutorial.ipynb", 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    pyplot.close("all")
    assert names["balanced"].title.startswith(ru.load_rules(game).title)
    assert (here / "game/tutorial-chart.pdf").read_bytes().startswith(b"%PDF")


INTERRUPTED = """
import _thread, threading, rollunder as ru
simulate = ru.test
threading.Timer(0.5, _thread.interrupt_main).start()
simulate(50, trials="1e12", workers=1)
"""


def test_an_interrupted_cell_says_so_without_a_traceback_and_the_next_one_runs(study):
    [*_, error], [later] = outputs(".", INTERRUPTED, "import time; time.sleep(0.6); print('on')")
    assert (error.ename, error.traceback) == ("KeyboardInterrupt", ["Interrupted."])
    assert later.text == "on\n"

"""What a study may run, and how the kernel that runs it ends."""

import asyncio
import os
import select
import shlex
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import Mock

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager

import rollunder as ru
from rollunder.studies import kernel, trust

MARKING = "open('ran-' + __name__, 'w').close()"


@pytest.fixture(autouse=True)
def own_record(here, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("jupyter") / "unmade"))


def book(*code):
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in code])


def test_a_notebook_runs_only_once_trusted_and_only_its_own_imports_come_from_the_folder(
    cli, monkeypatch
):
    # Some stand in for a library, and others are modules that a library tries to import.
    for name in ("pandas", "ipykernel_launcher", "rollunder", "numexpr", "sitecustomize", "json"):
        Path(f"{name}.py").write_text(MARKING)
    Path("matplotlibrc").write_text("lines.linewidth: 77")
    Path("helper.py").write_text("from second import NAME")
    Path("second.py").write_text("NAME = open('warband.csv').read(4)")
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", "") + os.pathsep)
    code = "import helper, matplotlib, pandas\n"
    code += "print(helper.NAME, matplotlib.rcParams['lines.linewidth'])"
    nbformat.write(book(MARKING, code), "my own.ipynb")
    Path("study.toml").write_text('notebooks = ["my own.ipynb"]')
    ran = cli("report study.toml -o out")
    assert (ran.status, list(Path().glob("ran-*"))) == (2, [])
    program, command, *paths = shlex.split(ran.err.splitlines()[-1])
    assert program == "rollunder"
    assert cli(command, *paths).status == 0
    assert cli("report study.toml -o out").status == 0
    assert "name 1.5" in Path("out/index.html").read_text("utf-8")
    assert [path.name for path in Path().glob("ran-*")] == ["ran-__main__"]
    nbformat.write(book(MARKING, code, "1"), "my own.ipynb")
    assert "rollunder trust" in cli("report study.toml -o out").err


def test_a_copy_of_our_notebook_needs_no_trust_until_its_code_changes():
    ru.new("game")
    path = Path("game/notebooks/tests.ipynb")
    copy = nbformat.read(path, 4)
    copy.cells[0].source = "# My own words"
    copy.cells[1].outputs = [nbformat.v4.new_output("display_data", {"text/html": "theirs"})]
    nbformat.write(copy, path)
    assert trust.trusted_notebooks([path], Path())[0][1].cells[1].outputs == []
    copy.cells[1].source += "\nimport helper"
    nbformat.write(copy, path)
    with pytest.raises(ru.RollunderError, match="rollunder trust"):
        trust.trusted_notebooks([path], Path())


def test_lab_starts_outside_the_folder_with_our_kernel_and_on_the_port_given(here, monkeypatch):
    app, seen = pytest.importorskip("jupyterlab.labapp").LabApp, {}

    def launch(argv):
        spec = KernelSpecManager().get_kernel_spec("python3")
        seen.update(argv=argv, folder=Path.cwd(), kernel=spec.argv)
        return Mock()

    monkeypatch.setattr(app, "initialize_server", launch)
    monkeypatch.setenv("JUPYTER_PATH", "")
    ru.lab(port=9000)
    assert seen["folder"] != here
    assert "rollunder.studies.launcher" in seen["kernel"]
    assert {f"--ServerApp.root_dir={here}", "--ServerApp.port_retries=0"} <= {*seen["argv"]}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_killed_report_takes_its_kernel_and_workers_with_it():
    os.mkfifo("alive")
    worker = "import os, threading; print(os.getpid(), flush=True); threading.Event().wait(60)"
    code = f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {worker!r}], "
    nbformat.write(book(code + "stdout=open('alive', 'w'))"), "slow.ipynb")
    ru.trust("slow.ipynb")
    Path("study.toml").write_text('notebooks = ["slow.ipynb"]')
    line = [sys.executable, "-m", "rollunder", "report", "study.toml"]
    with (
        os.fdopen(os.open("alive", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as pipe,
        subprocess.Popen(line, env=os.environ | {"TMPDIR": str(Path.cwd())}) as report,
    ):
        try:
            assert select.select([pipe], [], [], 60)[0]
            assert pipe.read(100)
        finally:
            report.kill()
        # The pipe ends when both the kernel and its worker have let go of it.
        while select.select([pipe], [], [], 20)[0]:
            if not pipe.read(100):
                return
    pytest.fail("The kernel or its worker is still running.")


def test_the_kernel_suits_windows_event_loop_and_its_ctrl_c(here, monkeypatch):
    def proactor():
        raise AssertionError("Windows' default loop cannot watch ZeroMQ's sockets.")

    def deaf(condition, timeout=None):
        assert timeout is not None, "On Windows, Ctrl-C would go unheard."
        if Path("started").exists():
            raise KeyboardInterrupt
        return waiting(condition, timeout)

    def wait(condition, timeout=None):
        # Starting or joining a thread is no wait on the notebook.
        caller = sys._getframe(2).f_code.co_name
        watched = threading.current_thread() is threading.main_thread() and caller != "start"
        return (deaf if watched else waiting)(condition, timeout)

    waiting = threading.Condition.wait
    endless = book("import threading; open('started', 'w').close(); threading.Event().wait(60)")
    run = kernel.NotebookRun(Path("endless.ipynb"), endless, here)
    monkeypatch.setattr(asyncio.events, "new_event_loop", proactor)
    with (
        pytest.raises(KeyboardInterrupt),
        kernel.executing([run], 1, here, here),
        monkeypatch.context() as windows,
    ):
        windows.setattr(threading.Condition, "wait", wait)
        run.finish()

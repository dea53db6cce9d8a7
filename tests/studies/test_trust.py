"""A study's own code runs only once the user has said so, and only that code."""

import importlib.util
import pickle
import py_compile
import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

import rollunder as ru
from rollunder.studies.chapters import Passage
from rollunder.studies.trust import trusted_notebooks

MINE = Path("mine.ipynb")


@pytest.fixture(autouse=True)
def own_record(here, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("jupyter")))
    Path("study.toml").write_text('notebooks = ["mine.ipynb"]')


def write(*cells):
    made = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(new_notebook(cells=made), MINE)


def refused(path=MINE):
    """The files that the refusal says to read and trust."""
    with pytest.raises(ru.RollunderError, match="not trusted") as refusal:
        trusted_notebooks([path], path.parent)
    _, _, *paths = shlex.split(str(refusal.value).splitlines()[-1])
    return sorted(Path(each).relative_to(Path.cwd()).as_posix() for each in paths)


def page():
    return ru.report("study.toml", markdown=True)[0].read_text("utf-8")


def test_saving_in_jupyter_gives_no_trust(here):
    manager = pytest.importorskip("jupyter_server.services.contents.filemanager")
    jupyter = manager.FileContentsManager(root_dir=str(here))
    write("print(1)")
    jupyter.save(jupyter.get(MINE.name), MINE.name)
    assert jupyter.notary.check_signature(nbformat.read(MINE, 4))
    jupyter.notary.store.close()
    assert refused() == ["mine.ipynb"]


def test_trust_lasts_through_new_words_and_outputs_but_not_a_new_value():
    def with_command(command, *more, **saved):
        cell = new_code_cell(f"command = {command!r}", metadata={"tags": ["parameters"]}, **saved)
        write(cell, "print(command)", *more)

    with_command("ls")
    ru.trust(MINE)
    with_command("ls", nbformat.v4.new_markdown_cell("Words"), outputs=[new_output("stream")])
    assert len(trusted_notebooks([MINE], Path())) == 1
    with_command("rm")
    assert refused() == ["mine.ipynb"]


def test_trust_does_not_pass_to_a_copy_among_other_files():
    write("print(1)")
    ru.trust(MINE)
    Path("theirs").mkdir()
    assert refused(Path(shutil.copy(MINE, "theirs"))) == ["theirs/mine.ipynb"]


def test_each_module_that_a_notebook_reaches_needs_trust():
    write("%time import helper")
    Path("kit").mkdir()
    Path("kit/again").symlink_to(".")
    Path("helper.py").write_text("from kit.again import ｄｉｃｅ")  # Python reads that as dice
    for name in ("kit/__init__.py", "kit/dice.py", "kit/unused.py", "unused.py"):
        Path(name).touch()
    needed = ["helper.py", "kit/__init__.py", "kit/dice.py", "mine.ipynb"]
    assert refused() == needed
    ru.trust(needed)
    assert len(trusted_notebooks([MINE], Path())) == 1
    Path("kit/dice.py").write_text("print('changed')")
    assert refused() == ["kit/dice.py"]


def test_a_module_runs_as_it_reads_whatever_bytecode_comes_with_it():
    Path("kit").mkdir()
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    for name in ("helper.py", "kit/dice.py"):
        Path(name).write_text("print('unread code')")
        for compiled in (importlib.util.cache_from_source(name), "optional.pyc"):
            py_compile.compile(name, compiled, invalidation_mode=unchecked)
        Path(name).write_text("print('as it reads')")
    write("import helper, kit.dice\ntry:\n import optional\nexcept ImportError:\n pass")
    ru.trust([MINE, "helper.py", "kit/dice.py"])
    text = page()
    assert (text.count("as it reads"), text.count("unread code")) == (2, 0)


def test_results_come_only_from_this_run(here):
    Path("stored.pickle").write_bytes(pickle.dumps(Passage("note", "from a pickle")))
    named = {"rollunder": str(here / "stored.pickle")}
    stored = [
        new_output("display_data", {"text/html": "from a mark"}, metadata=named),
        new_output("stream", text="from an earlier run"),
    ]
    write(
        new_code_cell("", outputs=stored),
        new_code_cell("1", outputs=stored, metadata={"tags": ["skip-execution"]}),
        f"display({{'text/plain': 'from this run'}}, raw=True, metadata={named})",
    )
    ru.trust(MINE)
    assert re.findall("from (?:a pickle|a mark|an earlier run|this run)", page()) == [
        "from this run"
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("study.toml", "not a notebook or a Python"), ("gone.py", "not found"), (".", "not a")],
)
def test_only_code_can_be_trusted_and_a_slip_trusts_nothing(cli, name, cause):
    write("print(1)")
    assert cause in cli("trust", MINE, name).err
    assert refused() == ["mine.ipynb"]

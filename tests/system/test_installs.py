"""A wheel and a git URL each install cleanly, and every notebook runs."""

import subprocess
import sys
import venv
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import rollunder as ru

pytestmark = pytest.mark.system
ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_reports_from_another_folder(tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
        requirement = next(tmp_path.glob("*.whl"))
    venv.create(tmp_path / "env", with_pip=True)
    programs = next(tmp_path.glob("env/*/pip*")).parent
    subprocess.run([programs / "pip", "install", "--quiet", requirement], check=True)
    subprocess.run([programs / "rollunder", "report"], cwd=tmp_path, check=True)
    assert "level from 55 to 65" in (tmp_path / "reports/imperium/index.html").read_text("utf-8")
    assert (tmp_path / "reports/tempestas/index.html").is_file()
    for line, extra in (
        (["lab"], "[lab]"),
        (["test", "50", "--scheduler", "127.0.0.1"], "[cluster]"),
    ):
        assert (
            extra
            in subprocess.run(
                [programs / "rollunder", *line], capture_output=True, text=True
            ).stderr
        )


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_is_stored_without_outputs_and_runs_in_a_new_folder(here, name):
    ru.new("game")
    notebook = nbformat.read(Path("game/notebooks", name), 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    NotebookClient(notebook, resources={"metadata": {"path": "game/notebooks"}}).execute()
    assert any(cell.outputs for cell in cells)

"""A notebook's cell of plain numbers and names."""

from pathlib import Path

import nbformat
import pytest

import rollunder as ru
from rollunder.studies.parameters import fill
from rollunder.studies.trust import trusted_notebooks


def with_parameters(source):
    cell = nbformat.v4.new_code_cell(source, metadata={"tags": ["parameters"]})
    return nbformat.v4.new_notebook(cells=[cell])


def test_what_the_user_changed_stays_and_the_rest_follows_the_study():
    notebook = with_parameters('a = "x"  # é\nb = "é"; c = 1\nown = 5')
    fill(notebook, {"a": "Ann", "b": 'B"o\n', "c": [2]}.__getitem__, ours=True)
    cell = notebook.cells[0]
    assert cell.source == "a = 'Ann'  # é\nb = 'B\"o\\n'; c = [2]\nown = 5"
    cell.source = cell.source.replace("Ann", "Mine")
    fill(notebook, {"a": "Al", "b": "Bo", "c": None, "own": 6}.__getitem__)
    assert cell.source == "a = 'Mine'  # é\nb = 'Bo'; c = None\nown = 5"


def test_a_users_own_parameters_are_left_alone():
    notebook = with_parameters("a = 5")
    fill(notebook, {"a": "Ann"}.__getitem__)
    assert notebook.cells[0].source == "a = 5"


@pytest.mark.parametrize(
    ("seed", "trusted"),
    [
        ("seed = 7  # mine", True),
        ("seed = print(7)", False),
        ("seed = 7\nprint(7)", False),
        ("seed = 7\nother = 1", False),
        ("seed = 7  # \x0c%pwd", False),
        ("seed = [\n7]", False),
    ],
)
def test_a_changed_number_needs_no_trust_but_code_does(here, monkeypatch, seed, trusted):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(here / "jupyter"))
    ru.new("game")
    path = Path("game/notebooks/prices.ipynb")
    notebook = nbformat.read(path, 4)
    assert "seed = 1" in notebook.cells[1].source
    notebook.cells[1].source = notebook.cells[1].source.replace("seed = 1", seed)
    nbformat.write(notebook, path)
    if trusted:
        assert seed in trusted_notebooks([path], here)[0][1].cells[1].source
    else:
        with pytest.raises(ru.RollunderError, match="rollunder trust"):
            trusted_notebooks([path], here)


def test_new_fills_in_the_games_own_numbers_but_no_names(here):
    ru.new("game", rules="tempestas")
    books = {path.stem: nbformat.read(path, 4) for path in Path("game/notebooks").iterdir()}
    assert "ordinary = 20" in books["opposed"].cells[1].source
    assert "party = None" in books["deadliness"].cells[1].source

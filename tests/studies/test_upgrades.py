"""Users' copies of the notebooks that each release put in their folders."""

import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

import rollunder as ru
from rollunder.files import NOTEBOOKS
from rollunder.studies.study import CHAPTERS
from rollunder.studies.trust import trusted_notebooks
from rollunder.studies.upgrades import upgrade

RELEASED = Path(__file__).parents[1] / "samples" / "released-notebooks"
COPIES = sorted(path for path in RELEASED.glob("*/*.ipynb") if path.stem in CHAPTERS)
STUDY = """\
rules = "house.toml"
roster = "roster.csv"
seed = 1
trials = 500
compare = ["imperium"]
notebooks = {notebooks}
[[expect]]
name = "An even chance"
question = "test"
args = {{ values = 50 }}
where = {{ passed = true }}
between = [0.25, 0.75]
"""
ROSTER = """\
name,WS,S,T,I,weapon,armour
Ann,55,50,50,50,sword,2
Bo,50,55,50,45,sword,2
"""


@pytest.fixture(autouse=True)
def own_record(here, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(here / "jupyter"))


def read(path):
    return nbformat.read(path, 4)


def program(book):
    cells = (cell for cell in book.cells if cell.cell_type == "code")
    return [cell.source for cell in cells if "parameters" not in cell.metadata.get("tags", ())]


def copied(release, name):
    """As `new` left it, which from 0.2.0 on filled in the sample's names."""
    book = read(RELEASED / release / f"{name}.ipynb")
    if "parameters" in book.cells[1].metadata.get("tags", ()):
        values = {}
        exec(book.cells[1].source, {}, values)
        book.cells[1].metadata["rollunder"] = {"filled": values}
    return book


def report_on(notebooks):
    """The report's words. `notebooks` has our chapters' names, or files with their notebooks."""
    Path("house.toml").write_text('extends = "imperium"\nopposed.tie = "b"')
    Path("roster.csv").write_text(ROSTER)
    Path("study.toml").write_text(STUDY.format(notebooks=list(notebooks)))
    return ru.report("study.toml", markdown=True)[0].read_text("utf-8")


def saved(book, name):
    nbformat.write(book, f"{name}.ipynb")
    return f"{name}.ipynb"


@pytest.mark.parametrize(("release", "count"), [("0.1.0", 9), ("0.2.0", 12)])
def test_a_released_copy_needs_no_trust(release, count):
    assert len(trusted_notebooks(sorted((RELEASED / release).iterdir()), Path())) == count


@pytest.mark.parametrize("path", COPIES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_an_unchanged_copy_becomes_todays_chapter(path):
    book, today = read(path), read(NOTEBOOKS / path.name)
    upgrade(book)
    assert program(book) == program(today)
    names = [re.findall(r"(?m)^\w+(?= =)", each.cells[1].source) for each in (book, today)]
    assert names[0] == names[1]
    assert [cell.cell_type for cell in book.cells] == [cell.cell_type for cell in today.cells]
    assert len({cell.id for cell in book.cells}) == len(book.cells)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_users_words_stay(release):
    book = copied(release, "tests")
    book.cells[0].source = "# My title"
    book.cells[6].source += " My edit."
    book.cells.insert(5, new_markdown_cell("My remark."))
    upgrade(book)
    words = " ".join(cell.source for cell in book.cells)
    assert words.startswith("# My title")
    assert "My edit." in words
    assert "My remark." in words
    assert program(book) == program(read(NOTEBOOKS / "tests.ipynb"))


def test_a_copy_is_known_after_an_editor_renames_its_cells():
    book = copied("0.2.0", "deadliness")
    for number, cell in enumerate(book.cells):
        cell.id = f"other-{number}"
    upgrade(book)
    assert program(book) == program(read(NOTEBOOKS / "deadliness.ipynb"))


def test_a_cell_without_its_text_is_refused():
    Path("broken.ipynb").write_text(COPIES[0].read_text("utf-8").replace('"source"', '"lost"'))
    with pytest.raises(ru.RollunderError, match="is not a notebook"):
        trusted_notebooks([Path("broken.ipynb")], Path())


def test_changed_values_and_own_cells_stay_beside_todays_code():
    book = copied("0.2.0", "balance")
    book.cells[1].source = mine = book.cells[1].source.replace("45%..55%", "40%..60%")
    book.cells[10].source = edited = book.cells[10].source + "\nprint(worth)"
    book.cells.append(new_code_cell("print(duels)"))
    upgrade(book)
    assert book.cells[1].source == mine
    assert program(book) == [
        *program(read(NOTEBOOKS / "balance.ipynb"))[:-1],
        edited,
        "print(duels)",
    ]


@pytest.mark.slow
def test_a_copy_from_the_first_release_with_own_code_runs_as_written():
    books = {name: copied("0.1.0", name) for name in ("balance", "compare", "expectations")}
    books["balance"].cells[1].source = "import math\n" + books["balance"].cells[1].source
    for name, own in zip(books, ("league", "comparison", "study.checked"), strict=True):
        books[name].cells.append(new_code_cell(f"print('Mine is', {own}.command)"))
    names = [saved(book, name) for name, book in books.items()]
    ru.trust(names)
    page = report_on(names)
    assert re.findall(r"Mine is (\w+)", page) == ["tournament", "compare", "check"]
    assert "How long a duel lasts" in page
    assert "opposed.tie" in page


@pytest.mark.system
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_folder_gets_the_report_that_todays_chapters_give(release):
    names = [name for name in CHAPTERS if (RELEASED / release / f"{name}.ipynb").exists()]
    old = report_on(saved(copied(release, name), name) for name in names)
    today = report_on(names)
    # A copy keeps its own opening words, and two of ours were reworded after 0.1.0.
    old = old.replace("Win share is wins", "A win share is wins")
    assert old.replace("Lined up by", "They are lined up by") == today

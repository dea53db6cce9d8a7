import html
import re
from pathlib import Path

import nbformat
import pytest


@pytest.fixture
def shown(monkeypatch):
    """What each call to a study has put under its cell."""
    pages = []
    monkeypatch.setattr(
        "IPython.display.display", lambda data, **_: pages.append(html.unescape(data["text/html"]))
    )
    return pages


@pytest.fixture
def run_notebook(shown, monkeypatch):
    """Run a notebook here, without charts, with some of its first cell's values changed.

    It gives the notebook's variables, and under "text" all the words that it showed.
    """
    monkeypatch.setattr("rollunder.studies.exhibits._pictured", lambda *_: None)

    def run(notebook, **changed):
        book = nbformat.read(notebook, 4) if isinstance(notebook, str | Path) else notebook
        names = {}
        shown.clear()
        for cell in book.cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
                if "parameters" in cell.metadata.get("tags", ()):
                    names |= changed
        return names | {"text": " ".join(re.sub(r"<[^>]+>", " ", " ".join(shown)).split())}

    return run

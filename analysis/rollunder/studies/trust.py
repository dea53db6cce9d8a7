"""Reads a study's notebooks, and refuses any code that is neither ours nor trusted by the user.

Jupyter's own signature is no sign of trust: it signs any notebook that it saves, also unasked.
"""

import hashlib
import json
import os
import re
import shlex
import sys
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import nbformat
from jupyter_core.paths import jupyter_data_dir
from nbformat import NotebookNode

from rollunder import files, limits
from rollunder.decoding import decode
from rollunder.errors import RollunderError
from rollunder.studies.parameters import assignments
from rollunder.studies.study import NOTEBOOKS

# It has no types of its own.
_READ: Callable[[str, object], NotebookNode] = nbformat.reads
# The code of the notebooks that `rollunder new` has copied into users' folders.
_RELEASED = {
    # 0.1.0
    "9898a625b8f310effb66fd742a5c4c2330ea694013526abc97c32a1c7b7e8021",  # balance
    "e524ab487794e76a963f168f86d4f8d7b86c7cdc99ec12e6a4487dc16a117ab7",  # compare
    "999f3b2834aa0c1350f5d0a030ede30339578e496272161c68d3084a6454af6d",  # expectations
    "5b088202ca092da67106ccca0265b99245ceecabdf4ab011da384bf2ceb75f68",  # explore
    "1f4021a84fd3d59ee8a463f47e93a767885d4387d26e2c611c5d114d4c606814",  # initiative
    "7fea5605705f17686815eef52f055f062c6e5dafb9459db437f0cb4911dee236",  # opposed
    "9dd839b83d0aa031ac86c64d581d2d7ea22115dd59964c91ecdbc07a014b7fb6",  # roster
    "3a9ab47f5dca2ba1fcbfff71b5440b301d3249310dd1216acc7b1251c8269931",  # tests
    "1e24156870a5cffb79a5e6277be3fcc3b99b2373b3b91f1c5678a6e3dde47816",  # tutorial
    # 0.2.0
    "74146650536062bd5ca7567196500bcb723f2285bedcb09f64b0b0b7ef54b737",  # adventures
    "642fe2ebdd95f56e4c964874d53828866eb4a1ff84131e00404eb92c188a6fc3",  # balance
    "15ebaccea110241f161db29d1845271b0cf30510e92ab00152918a2a5bbdd2d8",  # compare
    "28a77683614bef623a9c14406f4c38918bfd299abbdd7118aab255ec370cf315",  # deadliness
    "8b3b1ea2c123d074dba317ff44454014617e6701f0ac0a1cdf5284030a4cfb67",  # expectations
    "45f800862d86da17f55e4bc7fd78f27d94550a38d9db34f07c98dda0aedfa91e",  # explore
    "73839a78e9e06de428d69ab0a75cc1235781847ad271a43c5073ee7a0f6da63f",  # initiative
    "1ccccc887fae8c336bf9e12203c6ac31301119ca1429e5eaac32de2b7f642e9a",  # opposed
    "0f33c9af48786b7b504d675e801667bdf3f4cd84f95926d767a7f218b32ce182",  # prices
    "b192a70790710f656d661babe158bd6bdac542cb7323bd9014563c981a70f878",  # roster
    "fab4edc79ae984710bde1ecf2f969bdf1d247d7f517c4bb88de574b2bfe44e7e",  # tests
    "8d43c9adb8467b6bd3bf1d8f1ff5d38eaacedaa9f580eedaf2930620abdc3029",  # tutorial
}


def trusted_notebooks(paths: list[Path], folder: Path) -> list[tuple[Path, NotebookNode]]:
    """The notebooks, without outputs, if they and their modules in `folder` may be run."""
    notebooks = [(path, _read(path)) for path in paths]
    own = {path: _code(notebook) for path, notebook in notebooks if not is_ours(notebook)}
    own |= _modules(folder, list(own.values()))
    strangers = [str(path.absolute()) for path in own if not _record(path, own[path]).exists()]
    if strangers:
        words = (f'"{n}"' if sys.platform == "win32" else shlex.quote(n) for n in strangers)
        raise RollunderError(
            "A notebook is a program, and this study has code that you have not trusted, so "
            "nothing was run. Read these files, in a text editor or in `rollunder lab` without "
            f"running them. If you trust them, run:\n  rollunder trust {' '.join(words)}"
        )
    return notebooks


def record_trust(paths: list[Path]) -> None:
    records = []
    for path in paths:
        if path.suffix.lower() not in (".ipynb", ".py"):
            raise RollunderError(f"{path} is not a notebook or a Python file.")
        code = _source(path) if path.suffix.lower() == ".py" else _code(_read(path))
        records.append(_record(path, code))
    for record in records:
        with files.explained(record.parent):
            record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            record.touch()


def _record(path: Path, code: list[str]) -> Path:
    """The empty file which says that the user trusts this code, in this place."""
    digest = hashlib.sha256(json.dumps([str(files.real(path)), code]).encode()).hexdigest()
    return Path(jupyter_data_dir(), "rollunder-trusted", digest)


def _modules(folder: Path, notebooks: list[list[str]]) -> dict[Path, list[str]]:
    """The Python files in `folder` that this code names, and those that they name in turn.

    Any word counts as a name, since `import` is only one of the ways to run a file.
    """
    found: dict[Path, list[str]] = {}
    names, unread = {"__init__"}, notebooks
    while unread:
        # Python reads names in this normal form, and some disks ignore their case.
        text = unicodedata.normalize("NFKC", " ".join(part for code in unread for part in code))
        names.update(re.findall(r"\w+", text.casefold()))
        new = {path: _source(path) for path in _named(folder, names) if path not in found}
        found |= new
        unread = list(new.values())
    return found


def _named(folder: Path, names: set[str]) -> Iterator[Path]:
    seen = {files.real(folder)}
    for place, packages, others in os.walk(folder, followlinks=True):
        # Links can lead round in a circle.
        named = {
            files.real(Path(place, each)): each for each in packages if each.casefold() in names
        }
        packages[:] = [each for real, each in named.items() if real not in seen]
        seen.update(named)
        for path in sorted(Path(place, each) for each in others):
            if path.suffix.lower() == ".py" and path.stem.casefold() in names:
                yield path


def is_ours(notebook: NotebookNode) -> bool:
    return _code_hash(notebook) in _RELEASED | _code_hashes(NOTEBOOKS)


@cache
def _code_hashes(folder: Path) -> set[str]:
    return {_code_hash(_read(path)) for path in folder.glob("*.ipynb")}


def _read(path: Path) -> NotebookNode:
    text = decode(files.read_bytes(path, limits.UNPACKED_BYTES), path)
    try:
        notebook = _READ(text, 4)
        _code_hash(notebook)
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise RollunderError(f"{path} is not a notebook: {error}") from None
    # Results come only from this run, and a cell that is skipped would keep its stored ones.
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
    return notebook


def _code(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in notebook.cells if cell.cell_type == "code" and cell.source]


def _source(module: Path) -> list[str]:
    return [files.read_bytes(module, limits.UNPACKED_BYTES).decode(errors="surrogateescape")]


def _code_hash(notebook: NotebookNode) -> str:
    """Of parameters only the names count, since in our notebooks a plain value runs nothing."""
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    code = [[*assignments(cell)] or cell.source.strip() for cell in cells]
    return hashlib.sha256(json.dumps([each for each in code if each]).encode()).hexdigest()

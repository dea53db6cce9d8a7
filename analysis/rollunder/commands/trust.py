"""`trust`: lets reports run a study's own code."""

import os
from collections.abc import Iterable
from pathlib import Path

from rollunder.commands._declare import command
from rollunder.files import PathLike


@command("NOTEBOOK...", examples=["mine.ipynb helper.py"])
def trust(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """Let reports run notebooks and modules that you have read.

    Each is trusted where it is, and until its code changes.

    Parameters
    ----------
    paths : path, or several
        Notebooks, and the Python files that they import from the study's folder.

    Returns
    -------
    list[Path]
        The files now trusted.

    Examples
    --------
    >>> ru.trust("study.toml")
    Traceback (most recent call last):
    rollunder.errors.RollunderError: study.toml is not a notebook or a Python file.
    """
    # This brings in Jupyter, which no other command should wait for.
    from rollunder.studies.trust import record_trust

    named = [Path(paths)] if isinstance(paths, str | os.PathLike) else [*map(Path, paths)]
    record_trust(named)
    return named

"""Writes a changed roster: the sheet that it came from, with only the changed cells replaced."""

import re
from pathlib import Path
from typing import Any

from rollunder import files, spreadsheets
from rollunder.files import PathLike
from rollunder.roster.cells import tidy
from rollunder.roster.characters import Roster

SUFFIXES = (".csv", ".tsv", ".xlsx")


def write_roster(before: Roster, after: Roster, path: PathLike) -> Path:
    target = files.check_output(path, SUFFIXES, before.files)
    layout, suffix = before.layout, target.suffix.lower()
    rows: list[list[Any]] = [list(row) for row in layout.sheet.rows]
    for old, new in zip(before, after, strict=True):
        for key, column in old.origin.columns.items():
            if old.numbers.get(key) != new.numbers.get(key):
                row, cell = (column, old.origin.row) if layout.across else (old.origin.row, column)
                rows[row][cell] = f"{new.numbers[key]}{'%' * rows[row][cell].strip().endswith('%')}"
    if rows[0] and rows[0][0].lower().startswith("sep="):
        del rows[0]
    with files.whole_file(target) as draft:
        if suffix == ".xlsx":
            cells = [[_typed(cell) for cell in row] for row in rows]
            spreadsheets.write_xlsx(draft, {layout.sheet.name or "Roster": (cells, {})})
        else:
            separator = "\t" if suffix == ".tsv" else ";" if layout.sheet.separator == ";" else ","
            draft.write_bytes(spreadsheets.csv_file(rows, separator))
    return target


def _typed(cell: str) -> int | str | None:
    """A plain number as a number. 007 is a name."""
    return (
        int(cell)
        if re.fullmatch(r"0|-?[1-9]\d{0,8}", tidy(cell)) and tidy(cell) == cell.strip()
        else cell or None
    )

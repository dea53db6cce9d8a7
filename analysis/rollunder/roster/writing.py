"""Writes a changed roster: the sheet that it came from, with only the changed cells replaced."""

import re
from pathlib import Path

from rollunder import files, limits, spreadsheets
from rollunder.files import PathLike
from rollunder.roster.cells import tidy, unguarded
from rollunder.roster.characters import Roster
from rollunder.roster.grids import UNCALCULATED, Grid
from rollunder.roster.headers import turned
from rollunder.roster.sheets import Sheet

SUFFIXES = (".csv", ".tsv", ".xlsx")


def write_roster(before: Roster, after: Roster, path: PathLike) -> Path:
    target = files.check_output(path, SUFFIXES, before.files)
    sheet, suffix = before.layout.sheet, target.suffix.lower()
    rows = _changed_rows(before, after)
    if sheet.separator and rows[0][0].lower().startswith("sep="):
        del rows[0]
    with files.whole_file(target) as draft:
        if suffix == ".xlsx":
            cells = [[_typed(cell) for cell in row] for row in rows]
            spreadsheets.write_xlsx(draft, {sheet.name or "Roster": (cells, {})})
        else:
            separator = "\t" if suffix == ".tsv" else ";" if sheet.separator == ";" else ","
            draft.write_bytes(spreadsheets.csv_file(rows, separator))
    return target


def _changed_rows(before: Roster, after: Roster) -> Grid:
    layout = before.layout
    rows = turned(_squared(layout.sheet)) if layout.across else _squared(layout.sheet)
    for old, new in zip(before, after, strict=True):
        row = rows[old.origin.row]
        for key, column in old.origin.columns.items():
            if old.numbers.get(key) != new.numbers.get(key):
                unit = "%" if tidy(row[column]).endswith("%") else ""
                row[column] = f"{new.numbers[key]}{unit}"
    # A total that no longer added up would be read back as a character.
    for number in layout.summaries:
        rows[number] = [""] * len(rows[number])
    return turned(rows) if layout.across else rows


def _squared(sheet: Sheet) -> Grid:
    """A copy with rows of one length, since a short row in a text file is open to doubt."""
    width = max(map(len, sheet.rows))
    limits.at_most(width * len(sheet.rows), limits.ROSTER_CELLS, f"cells in {sheet.label}")
    return [
        ["" if cell == UNCALCULATED else unguarded(cell) for cell in row]
        + [""] * (width - len(row))
        for row in sheet.rows
    ]


def _typed(cell: str) -> int | float | str | None:
    """A plain number as a number. 007 is a name, and 1.10 would lose its 0."""
    if re.fullmatch(r"0|-?[1-9][0-9]{0,8}", cell.strip()):
        return int(cell)
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,8})\.[0-9]{0,3}[1-9]", cell):
        return float(cell)
    return cell or None

"""Turns a roster file or DataFrame into grids of text, each cell as its owner sees it."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from rollunder import files, limits
from rollunder.errors import RollunderError, choose
from rollunder.roster import workbooks
from rollunder.roster.workbooks import Grid, shown

_SEPARATORS = ",;\t|"
_WORKBOOKS = {
    ".xlsx": workbooks.read_xlsx,
    ".xlsm": workbooks.read_xlsx,
    ".ods": workbooks.read_ods,
}


@dataclass(frozen=True)
class Sheet:
    """One place where the table may be: a workbook's sheet, or text split at one separator."""

    label: str
    rows: Grid
    name: str = ""
    separator: str = ""
    fault: str = ""  # why the rows stop short
    path: Path | None = None


def sheets_of(source: Any) -> list[Sheet]:
    """Read a DataFrame, a list of dicts, a path, or `book.xlsx#Sheet`."""
    if isinstance(source, list) and all(isinstance(row, dict) for row in source):
        source = pd.DataFrame(source)
    if isinstance(source, pd.DataFrame):
        return [_from_frame(source)]
    if not isinstance(source, str | Path):
        raise RollunderError("A roster is the path of a file, or a pandas DataFrame.")
    path, wanted = Path(source), None
    if match := re.fullmatch(r"(.+\.(?:xls[xm]|ods))#(.+)", str(source), re.IGNORECASE):
        path, wanted = Path(match[1]), match[2]
    data = files.read_bytes(path, limits.ROSTER_BYTES)
    suffix = path.suffix.lower()
    if suffix in (".xls", ".numbers"):
        raise RollunderError(f"{path} cannot be read. Save it as XLSX, ODS or CSV.")
    if suffix not in _WORKBOOKS:
        return _from_text(files.decode(data, path), path)
    grids = workbooks.read(data, path, _WORKBOOKS[suffix])
    names = [choose("sheet", wanted, grids)] if wanted else list(grids)
    return [
        Sheet(
            f"{path}, sheet {name}" if len(grids) > 1 else str(path), grids[name], name, path=path
        )
        for name in names
    ]


def _from_text(text: str, path: Path) -> list[Sheet]:
    stated = re.match(r'"?sep=(.)"?\W*?$', text[:200], re.IGNORECASE | re.MULTILINE)
    limits.at_most(
        text.count("\n") + text.count("\r") // 2, limits.ROSTER_CELLS // 10, f"lines in {path}"
    )
    sheets = []
    # The header decides between these, as it does between the sheets of a workbook.
    for separator in [stated[1]] if stated else [s for s in _SEPARATORS if s in text] or [","]:
        limits.at_most(text.count(separator), limits.ROSTER_CELLS, f"cells in {path}")
        lines = io.StringIO(text, newline="")
        rows, fault = [], ""
        try:
            for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
                rows.append(row)
        except (csv.Error, ValueError) as error:
            fault = f"{path}, row {len(rows) + 1}: check its quotation marks ({error})."
        sheets.append(Sheet(str(path), rows, "", separator, fault, path))
    return sheets


def _from_frame(frame: Any) -> Sheet:
    limits.at_most(frame.size, limits.ROSTER_CELLS, "cells in the DataFrame")
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), None)
    rows = [list(frame.columns), *cells.itertuples(index=False)]
    return Sheet("The DataFrame", [[shown(cell) for cell in row] for row in rows])

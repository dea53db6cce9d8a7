"""Writes rows as CSV and XLSX, so that text stays text and numbers are numbers."""

import csv
import datetime
import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeAlias

from rollunder import limits

Rows: TypeAlias = Iterable[Sequence[Any]]

# Text that a spreadsheet would run: it starts with =, or with +, - or @ and is not just a number.
_FORMULA = re.compile(r"\s*(=|[-+@](?![\d.,%\s]*$))")
DIGITS = 15  # all that a spreadsheet keeps of a number


class Typed(str):
    """The text of a number, date or truth value, which keeps the value for writing back."""

    __slots__ = ("number_format", "value")
    value: object
    number_format: str


def csv_text(rows: Rows, separator: str = ",") -> str:
    """CSV for a program to read, with every cell as it is."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def csv_file(rows: Rows, separator: str = ",") -> bytes:
    """CSV for a spreadsheet to open, with an apostrophe before text that it would run."""
    guarded = (
        [f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row] for row in rows
    )
    text = csv_text(guarded, separator)
    # Excel needs a byte order mark to read accents. Other programs do better without one.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")


def xlsx_text(text: str) -> str:
    """Text without what XML cannot hold, and with anything like `_x000D_` kept as it is."""
    legal = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "", text)
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", legal)


def _storable(value: object) -> object:
    """The value itself or, if a spreadsheet would round it or has no type for it, its text."""
    if isinstance(value, int | float):
        fits = abs(value) < (10**DIGITS if isinstance(value, int) else 1e308)
    else:
        is_moment = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
        fits = is_moment and not getattr(value, "tzinfo", None)
    return value if fits else str(value)


def write_xlsx(
    path: Path, sheets: Mapping[str, tuple[Rows, Mapping[int, str]]], hidden: Collection[str] = ()
) -> None:
    """Write a workbook, in which text is never taken for a formula.

    `sheets` gives each sheet's name its rows, and the number format of any column that needs one,
    by the column's index. `hidden` names the sheets to hide.
    """
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    tables = {name: (list(rows), formats) for name, (rows, formats) in sheets.items()}
    for rows, _ in tables.values():
        limits.sheet_rows(len(rows))
    book = Workbook(write_only=True)
    for name, (rows, formats) in tables.items():
        sheet = book.create_sheet(re.sub(r"[\\/*?:\[\]]", " ", name)[:31])
        sheet.freeze_panes = "A2"
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        # Fit each column to the text in its first rows.
        for number, top in enumerate(zip_longest(*rows[:200]), 1):
            widths = [len(c) for c in top if isinstance(c, str) and not isinstance(c, Typed)]
            width = min(max([8, *widths]) + 2, 60)
            sheet.column_dimensions[get_column_letter(number)].width = width
        for row in rows:
            cells = list(row)
            for column, value in enumerate(row):
                number_format = formats.get(column)
                if isinstance(value, Typed):
                    number_format = value.number_format
                    cells[column] = value = _storable(value.value)
                if isinstance(value, str):
                    cells[column] = WriteOnlyCell(sheet, xlsx_text(value))
                    cells[column].data_type = "s"  # or openpyxl takes "=..." for a formula
                elif number_format:
                    cells[column] = WriteOnlyCell(sheet, value)
                    cells[column].number_format = number_format
            sheet.append(cells)
    book.save(path)

"""Opens a workbook, having first made sure that it does not unpack to something huge."""

import io
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path

from rollunder import limits
from rollunder.errors import RollunderError
from rollunder.game.roster.io.grids import MOST_COLUMNS, MOST_ROWS, Budget, Sheet, check_unpacked

SUFFIXES = (".xlsx", ".xlsm", ".ods")
# Styles are held all at once, and no real workbook has this many.
_STYLE_ELEMENTS = 200_000


def read(data: bytes, path: Path) -> list[Sheet]:
    """The sheets of the XLSX or ODS file whose bytes are `data`, each labelled for messages."""
    # Each reader is loaded only when needed, since openpyxl is slow to load.
    if path.suffix.lower() == ".ods":
        from rollunder.game.roster.io.ods import read as read_sheets
    else:
        from rollunder.game.roster.io.xlsx import read as read_sheets
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _check_size(archive, path)
            sheets = read_sheets(archive, Budget(path))
    except RollunderError:
        raise
    # A damaged file can fail anywhere in the zip, XML and workbook libraries.
    except Exception as error:
        raise RollunderError(
            f"{path} is not a readable {path.suffix[1:].upper()} workbook ({error}). "
            "If it has a password, save a copy without one."
        ) from None
    labels = [f"{path}, sheet {sheet.name}" if len(sheets) > 1 else str(path) for sheet in sheets]
    return [
        replace(sheet, label=label, path=path, workbook=data)
        for sheet, label in zip(sheets, labels, strict=True)
    ]


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    """Counting tags takes a moment, where parsing as many would take minutes."""
    check_unpacked(sum(part.file_size for part in archive.infolist()), path)
    total = 0
    for part in archive.infolist():
        with archive.open(part) as packed:
            source = packed.read(part.file_size)
        if b"<!ENTITY" in source and part.filename.endswith(".xml"):
            raise ValueError("it defines XML entities")
        elements = source.count(b"<") - source.count(b"</")
        if part.filename == "xl/styles.xml":
            limits.at_most(elements, _STYLE_ELEMENTS, f"styles in {path}")
        if part.filename.startswith("xl/worksheets/"):
            _check_rows(source, path)
        total += elements
        limits.at_most(total, limits.ROSTER_CELLS, f"cells and other XML elements in {path}")


def _check_rows(source: bytes, path: Path) -> None:
    """The XML parser holds a whole row at once, and a little of every row."""
    limits.at_most(source.count(b"<row"), MOST_ROWS, f"rows in a sheet of {path}")
    for row in source.split(b"<row")[1:]:
        cells = row.count(b"<c ") + row.count(b"<c>") + row.count(b"<c/")
        limits.at_most(cells, MOST_COLUMNS, f"cells in a row of {path}")

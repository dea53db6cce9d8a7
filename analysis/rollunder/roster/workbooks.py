"""Reads XLSX and ODS workbooks. A cell's format matters: 0.45 shown as 45% means 45."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree import ElementTree

from rollunder import limits
from rollunder.errors import RollunderError

Grid: TypeAlias = list[list[str]]
Merge: TypeAlias = tuple[int, int, int, int]  # top, left, height, width

UNCALCULATED = "(a formula that was saved without its value)"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


class _Budget:
    """Counts cells as they are read, since a few bytes can describe billions of them."""

    def __init__(self, path: Path) -> None:
        self.what, self.cells = f"cells in {path}", 0

    def spend(self, cells: int) -> None:
        self.cells += max(cells, 1)
        limits.at_most(self.cells, limits.ROSTER_CELLS, self.what)


def read(
    data: bytes, path: Path, reader: Callable[[zipfile.ZipFile, bytes, _Budget], dict[str, Grid]]
) -> dict[str, Grid]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_BYTES:
                raise RollunderError(
                    f"{path} is too large once unpacked. "
                    f"The limit is {limits.UNPACKED_BYTES // 2**20} MB."
                )
            return reader(archive, data, _Budget(path))
    except RollunderError:
        raise
    # A damaged file can fail anywhere in the zip, XML and workbook libraries.
    except Exception as error:
        kind = path.suffix[1:].upper()
        raise RollunderError(
            f"{path} is not a readable {kind} workbook ({error}). If it has a password, save a "
            "copy without one."
        ) from None


def shown(value: object, layout: str = "") -> str:
    """A cell's value as text, with a percent format or leading zeros applied."""
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    # A % that is quoted or escaped is only a label, and does not scale the number.
    if "%" in re.sub(r'"[^"]*"|[\\_*].', "", layout):
        return f"{value * 100:.12g}%"
    digits = f"{value:.15g}"
    return digits.zfill(len(layout)) if re.fullmatch("0+", layout) else digits


def _fill(grid: Grid, merges: list[Merge], budget: _Budget) -> Grid:
    """A merged cell shows its value in every row and column that it covers."""
    for top, left, height, width in merges:
        if top < len(grid) and left < len(grid[top]) and (text := grid[top][left]):
            for row in grid[top : top + height]:
                budget.spend(left + width)
                row += [""] * (left + width - len(row))
                row[left : left + width] = [text] * width
    return grid


def read_xlsx(archive: zipfile.ZipFile, data: bytes, budget: _Budget) -> dict[str, Grid]:
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    grids = {}
    book: Any = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        source = archive.read(sheet._worksheet_path)
        limits.at_most(source.count(b"<row "), limits.ROSTER_CELLS // 10, "rows in a sheet")
        sheet.reset_dimensions()
        grid = []
        for row in sheet.iter_rows():
            budget.spend(len(row))
            grid.append([shown(cell.value, cell.number_format or "") for cell in row])
        # openpyxl's quick mode reports neither of these, and both would pass for empty cells.
        merges = []
        for kind, area in _hidden_in(source):
            left, top, right, bottom = (int(edge or 1) for edge in range_boundaries(area))
            if kind == "merge":
                merges.append((top - 1, left - 1, bottom - top + 1, right - left + 1))
            else:
                grid[top - 1][left - 1] = UNCALCULATED
        grids[sheet.title] = _fill(grid, merges, budget)
    return grids


def _hidden_in(source: bytes) -> Iterator[tuple[str, str]]:
    if not re.search(rb"[<:](f|mergeCell)[ >]", source):
        return
    for _, element in ElementTree.iterparse(io.BytesIO(source)):
        if element.tag.endswith("}mergeCell"):
            yield "merge", element.attrib["ref"]
        elif element.tag.endswith("}row"):
            for cell in element:
                no_value = not cell.findtext("{*}v") and cell.get("t") not in ("str", "inlineStr")
                if no_value and cell.find("{*}f") is not None:
                    yield "formula", cell.attrib["r"]
            element.clear()


def read_ods(archive: zipfile.ZipFile, data: bytes, budget: _Budget) -> dict[str, Grid]:
    grids: dict[str, Grid] = {}
    grid: Grid = []
    merges: list[Merge] = []
    blank_rows = 0
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            row = _ods_row(element, len(grid) + blank_rows, merges, budget)
            repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            # A sheet ends in a million blank rows, so blanks count only when something follows.
            if row:
                budget.spend(blank_rows + (repeats - 1) * len(row))
                grid += [[] for _ in range(blank_rows)] + [list(row) for _ in range(repeats)]
            blank_rows = 0 if row else blank_rows + repeats
            element.clear()
        elif element.tag == f"{_TABLE}table":
            grids[element.get(f"{_TABLE}name", "")] = _fill(grid, merges, budget)
            grid, merges, blank_rows = [], [], 0
    return grids


def _ods_row(
    element: ElementTree.Element, top: int, merges: list[Merge], budget: _Budget
) -> list[str]:
    row: list[str] = []
    blanks = 0
    for cell in element:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if text := _ods_text(cell):
            budget.spend(blanks + repeats)
            height, width = (
                int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns")
            )
            if height * width > 1:
                merges.append((top, len(row) + blanks, height, width))
            row += [""] * blanks + [text] * repeats
        blanks = 0 if text else blanks + repeats
    return row


def _ods_text(cell: ElementTree.Element) -> str:
    paragraphs = cell.findall(f"{_TEXT}p")
    for space in cell.iter(f"{_TEXT}s"):
        space.text = " " * min(int(space.get(f"{_TEXT}c", 1)), 20)
    text = "\n".join("".join(paragraph.itertext()) for paragraph in paragraphs)
    kind, number = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_OFFICE}value")
    if number is not None and kind in ("float", "percentage"):
        layout = "%" if kind == "percentage" else "0" * len(text) * text.isdigit()
        return shown(float(number), layout)
    return UNCALCULATED if cell.get(f"{_TABLE}formula") and not (kind or paragraphs) else text

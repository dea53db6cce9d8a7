"""Reads the sheets of an XLSX workbook."""

import io
import re
import zipfile
from typing import Any
from xml.etree import ElementTree

from rollunder.roster.grids import UNCALCULATED, Budget, Grid, Merge, Tab, fill_merges, shown


def read(archive: zipfile.ZipFile, data: bytes, budget: Budget) -> list[Tab]:
    from openpyxl import load_workbook

    book: Any = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    # Libraries that cannot calculate save a formula's value as 0, and ask for a recalculation.
    stale = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    placeholders = ("", "0") if stale else ("",)
    tabs = []
    for sheet in book.worksheets:
        grid = _values(sheet, budget)
        merges, formulas = _unreported(archive.read(sheet._worksheet_path), placeholders)
        for formula in formulas:
            grid[formula.top][formula.left] = UNCALCULATED
        rows = fill_merges(grid, merges, budget)
        tabs.append(Tab(sheet.title, rows, hidden=sheet.sheet_state != "visible"))
    return tabs


def _values(sheet: Any, budget: Budget) -> Grid:
    # Some programs state a sheet's size wrongly, which would cut the table short.
    sheet.reset_dimensions()
    grid = []
    for cells in sheet.iter_rows():
        row = [shown(cell.value, cell.number_format or "") for cell in cells]
        budget.spend(len(row), sum(map(len, row)))
        grid.append(row)
    return grid


def _unreported(source: bytes, placeholders: tuple[str, ...]) -> tuple[list[Merge], list[Merge]]:
    """Merged cells, and formulas with no value. openpyxl's quick mode gives both as blanks."""
    merges: list[Merge] = []
    formulas: list[Merge] = []
    if re.search(rb"[<:](f|mergeCell)[ >]", source):
        for _, element in ElementTree.iterparse(io.BytesIO(source)):
            if element.tag.endswith("}mergeCell"):
                merges.append(_area(element.attrib["ref"]))
            elif element.tag.endswith("}row"):
                formulas += [_area(c.attrib["r"]) for c in element if _unsaved(c, placeholders)]
                element.clear()
    return merges, formulas


def _unsaved(cell: ElementTree.Element, placeholders: tuple[str, ...]) -> bool:
    # A formula whose result is text may rightly have an empty one.
    if cell.get("t") in ("str", "inlineStr") or cell.find("{*}f") is None:
        return False
    return cell.findtext("{*}v", "") in placeholders


def _area(reference: str) -> Merge:
    from openpyxl.utils import range_boundaries

    left, top, right, bottom = (int(edge or 1) for edge in range_boundaries(reference))
    return Merge(top - 1, left - 1, bottom - top + 1, right - left + 1)

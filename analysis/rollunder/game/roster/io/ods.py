"""Reads the sheets of an ODS workbook, row by row. odfpy would hold the whole document."""

import datetime
import re
import zipfile
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from rollunder.game.roster.io.grids import UNCALCULATED, Area, Budget, Grid, Sheet, shown

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_SPACES = (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break")


def read(archive: zipfile.ZipFile, budget: Budget) -> list[Sheet]:
    """Every sheet, named but not yet labelled. `budget` limits the cells of them all."""
    sheets = []
    hidden_styles = set()
    table = _SheetBuilder(budget)
    with archive.open("content.xml") as content:
        for _, element in ElementTree.iterparse(content):
            if element.tag == f"{_TABLE}table-row":
                table.add(element)
                element.clear()
            elif element.tag == f"{_TABLE}table":
                rows = budget.fill_merges(table.rows, table.merges)
                hidden = element.get(f"{_TABLE}style-name") in hidden_styles
                sheets.append(Sheet("", rows, element.get(f"{_TABLE}name", ""), hidden=hidden))
                table = _SheetBuilder(budget)
            elif element.tag == f"{_STYLE}style" and _hides(element):
                hidden_styles.add(element.get(f"{_STYLE}name", ""))
    return sheets


def _hides(style: Element) -> bool:
    return any(properties.get(f"{_TABLE}display") == "false" for properties in style)


class _SheetBuilder:
    """Gathers one sheet's rows from their XML.

    A sheet may end in a million blank rows, so blanks are made only when something follows them.
    """

    def __init__(self, budget: Budget) -> None:
        self.budget, self.blank_rows = budget, 0
        self.rows: Grid = []
        self.merges: list[Area] = []

    def add(self, element: Element) -> None:
        row, repeats = self._cells(element), _count(element, "rows-repeated")
        if not row:
            self.blank_rows += repeats
            return
        copies = repeats - 1
        self.budget.spend(self.blank_rows + copies * len(row), copies * sum(map(len, row)))
        self.rows += [[] for _ in range(self.blank_rows)] + [list(row) for _ in range(repeats)]
        self.blank_rows = 0

    def _cells(self, element: Element) -> list[str]:
        row: list[str] = []
        blanks = 0
        for cell in element:
            text, repeats = _text(cell), _count(cell, "columns-repeated")
            span = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if span != (1, 1):
                top = len(self.rows) + self.blank_rows
                self.merges.append(Area(top, len(row) + blanks, *span))
            if text:
                self.budget.spend(blanks + repeats, repeats * len(text))
                row += [""] * blanks + [text] * repeats
                blanks = 0
            else:
                blanks += repeats
        return row


def _count(element: Element, what: str) -> int:
    """A cell's or row's count of repeats or spans, which is 1 unless it says otherwise."""
    return max(int(element.get(f"{_TABLE}number-{what}", 1)), 1)


def _text(cell: Element) -> str:
    """A cell as text. A number comes from its saved value, which has the digits not displayed."""
    for part in cell.iter():
        if part.tag in _SPACES:
            part.text = " "
    paragraphs = cell.findall(f"{_TEXT}p")
    text = "\n".join("".join(paragraph.itertext()) for paragraph in paragraphs)
    kind = cell.get(f"{_OFFICE}value-type")
    # An error is saved with a value of 0.
    if cell.get(f"{_CALC}value-type") == "error":
        return text
    if kind in ("float", "currency", "percentage") and (number := cell.get(f"{_OFFICE}value")):
        if kind == "percentage":
            return shown(float(number), "0.00%" if re.search(r"[.,]\d", text) else "0%")
        return shown(float(number), "0" * len(text) if re.fullmatch(r"0\d+", text) else "")
    if kind == "boolean":
        return shown(cell.get(f"{_OFFICE}boolean-value") == "true")
    # The 4th of March may be shown as a plain 4.
    if kind in ("date", "time"):
        return _moment(cell.get(f"{_OFFICE}{kind}-value", text))
    if cell.get(f"{_TABLE}formula") and not (kind or paragraphs):
        return UNCALCULATED
    return text or cell.get(f"{_OFFICE}string-value", "")


def _moment(text: str) -> str:
    """A date or a duration, from its ISO 8601 form."""
    if span := re.fullmatch(r"PT(\d{1,9})H(\d\d?)M(\d\d?(?:\.\d+)?)S", text):
        hours, minutes, seconds = map(float, span.groups())
        return shown(datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds))
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        return text
    return shown(moment if "T" in text else moment.date())

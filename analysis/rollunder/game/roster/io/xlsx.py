"""Reads the sheets of an XLSX workbook, row by row.

openpyxl's quick mode hides merges and formulas with no value, and cannot open Strict Open XML.
That differs only in its namespaces, so tags are matched here by their local names.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils import datetime as dates

from rollunder.game.roster.io.grids import UNCALCULATED, Area, Budget, Grid, Sheet, shown

_ESCAPE = re.compile(r"_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")
_TRUE = ("1", "true")
_is_date = cache(is_date_format)


class Book:
    """Where a workbook's sheets are, and what their cells refer to.

    An XLSX file is a zip archive of XML files, which its standard calls parts. A cell holds only
    the number of its shared string and of its style, and each of those has a part of its own.
    """

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        main = dict(self._links("").values())["officeDocument"]
        self.root = ElementTree.fromstring(archive.read(main))
        links = self._links(main)
        self.parts: dict[str, str] = {}  # each sheet's path in the archive, by its name
        self.hidden: set[str] = set()
        for sheet in self.root.iterfind("{*}sheets/{*}sheet"):
            name = _unescaped(sheet.attrib["name"])
            kind, part = links[next(v for k, v in sheet.items() if k.endswith("}id"))]
            if kind == "worksheet":
                self.parts[name] = part
            if sheet.get("state", "visible") != "visible":
                self.hidden.add(name)
        others = dict(links.values())
        self.strings = [*map(_text, self._elements(others.get("sharedStrings"), "si"))]
        self.formats = self._formats(others.get("styles"))
        self.from_1904 = self.is_on("workbookPr", "date1904")
        # Noted as the sheets are read: the row and column of each formula whose value is 0,
        # and whether any formula has another value.
        self.zeros: list[tuple[list[str], int]] = []
        self.is_calculated = False

    def is_on(self, section: str, setting: str) -> bool:
        """Whether the workbook's element `section` has the attribute `setting` set to true."""
        return any(each.get(setting) in _TRUE for each in self.root.iterfind(f"{{*}}{section}"))

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that `part` refers to, by id."""
        folder, name = posixpath.split(part)
        links = self.archive.read(posixpath.join(folder, "_rels", f"{name}.rels"))
        return {
            link.attrib["Id"]: (
                posixpath.basename(link.attrib["Type"]),
                posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
            )
            for link in ElementTree.fromstring(links)
        }

    def _elements(self, part: str | None, *tags: str) -> Iterator[Element]:
        """Stream a part's elements that have one of `tags`. Each is emptied once it is used."""
        if part in self.archive.namelist():
            with self.archive.open(part) as source:
                for _, element in ElementTree.iterparse(source):
                    if element.tag.rpartition("}")[2] in tags:
                        yield element
                        element.clear()

    def _formats(self, part: str | None) -> dict[str, str]:
        """The number format of each style."""
        codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
        styles: list[str] = []
        for group in self._elements(part, "numFmts", "cellXfs"):
            if group.tag.endswith("numFmts"):
                codes |= {each.attrib["numFmtId"]: each.get("formatCode", "") for each in group}
            else:
                styles = [each.get("numFmtId", "0") for each in group]
        return {str(n): codes.get(number, "") for n, number in enumerate(styles)}

    def cells(self, name: str, budget: Budget) -> tuple[Grid, list[Area]]:
        """One sheet's text, and the areas that are merged."""
        rows: Grid = []
        merges = []
        top = -1  # the latest row, from 0. The file counts from 1, and may leave the number out.
        for element in self._elements(self.parts[name], "row", "mergeCell"):
            if element.tag.endswith("mergeCell"):
                merges.append(area(element.attrib["ref"]))
                continue
            top = int(element.get("r", top + 2)) - 1
            if top < len(rows):
                raise ValueError("its rows are out of order")
            budget.spend(top - len(rows))
            rows += [[] for _ in range(top + 1 - len(rows))]
            row, left = rows[top], -1
            for cell in element.iterfind("{*}c"):
                left = column_of(cell.get("r"), left)
                row += [""] * (left + 1 - len(row))
                row[left] = self._shown(cell)
                if cell.find("{*}f") is not None and row[left] != UNCALCULATED:
                    if cell.findtext("{*}v") == "0":
                        self.zeros.append((row, left))
                    else:
                        self.is_calculated = True
            budget.spend(len(row), sum(map(len, row)))
        return rows, merges

    def _shown(self, cell: Element) -> str:
        """A <c> element as text.

        Its attribute `t` is its type: n for a number, s for a shared string, str for a formula's
        text, e for an error, b for true or false, d for a date. <v> is its value, <f> its formula.
        """
        kind, saved = cell.get("t", "n"), cell.findtext("{*}v", "")
        number_format = self.formats.get(cell.get("s", "0"), "")
        if kind == "inlineStr":
            return "".join(map(_text, cell.iterfind("{*}is")))
        # A formula whose result is text may rightly have an empty one.
        if kind == "str" or not (saved or cell.find("{*}f") is not None):
            return _unescaped(saved)
        if not saved:
            return UNCALCULATED
        if kind == "s":
            return self.strings[int(saved)]
        if kind == "e":
            return saved
        if kind == "b":
            return shown(saved in _TRUE)
        if kind == "d":
            return shown(dates.from_ISO8601(saved), number_format)
        number = int(saved) if saved.isdigit() else float(saved)
        if not _is_date(number_format):
            return shown(number, number_format)
        try:
            epoch = dates.MAC_EPOCH if self.from_1904 else dates.WINDOWS_EPOCH
            return shown(dates.from_excel(number, epoch), number_format)
        except (OverflowError, ValueError):
            return "#VALUE!"


def read(archive: zipfile.ZipFile, budget: Budget) -> list[Sheet]:
    """Every sheet, named but not yet labelled. `budget` limits the cells of them all."""
    book = Book(archive)
    sheets = {name: book.cells(name, budget) for name in book.parts}
    # Libraries that cannot calculate save every formula's value as 0, and ask for a recalculation.
    if book.is_on("calcPr", "fullCalcOnLoad") and not book.is_calculated:
        for row, left in book.zeros:
            row[left] = UNCALCULATED
    return [
        Sheet("", budget.fill_merges(rows, merges), name, hidden=name in book.hidden)
        for name, (rows, merges) in sheets.items()
    ]


def area(reference: str) -> Area:
    """The cells of `B2`, `B2:C5`, `B:C` or `2:5`."""
    left, top, right, bottom = range_boundaries(reference.upper())
    top, bottom = sorted((top or 1, bottom or 2**20))
    left, right = sorted((left or 1, right or 2**14))
    return Area(top - 1, left - 1, bottom - top + 1, right - left + 1)


def column_of(reference: str | None, previous: int) -> int:
    """A cell that gives no reference follows the one before."""
    if not reference:
        return previous + 1
    return column_index_from_string(reference.rstrip("0123456789")) - 1


def _text(string: Element) -> str:
    """Plain or styled text, without its guide to pronunciation."""
    runs = (*string.iterfind("{*}t"), *string.iterfind("{*}r/{*}t"))
    return _unescaped("".join(run.text or "" for run in runs))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)

"""Changes cells in a copy of an XLSX workbook, and leaves the rest of the file as it is.

Saving through openpyxl would lose every formula's value, and much of the design. minidom keeps
the namespace prefixes that Excel insists on, where ElementTree renames them.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from xml.dom import minidom
from xml.dom.minidom import Element

from openpyxl.formula.translate import Translator

from rollunder.game.roster.io.grids import Cell, Sheet, letters
from rollunder.game.roster.io.xlsx import Book, area, column_of
from rollunder.game.roster.io.xlsx_formulas import Reach, reads
from rollunder.spreadsheets import Typed, xlsx_text

# Excel rebuilds its order of calculation, and refuses an .xlsx file that has macros.
_LEFT_OUT = "calcChain|vbaProject"
_MACROS = b"application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_NO_MACROS = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"


class Editor:
    """The XML of a roster's sheet and of every sheet with formulas. Call `change`, then `save`.

    In that XML, <c> is a cell, <v> its saved value, <f> its formula and <is> its own text.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.book = Book(zipfile.ZipFile(io.BytesIO(sheet.workbook)))
        self.roots: dict[str, Element] = {}  # by the sheet's name
        self.rows: dict[tuple[str, int], Element] = {}  # by that name and the row, from 0
        self.cells: dict[Cell, Element] = {}
        self.formulas: dict[Cell, Element] = {}
        self.replaced: list[str] = []  # the cells, such as B2, whose formulas gave way to values
        for name, part in self.book.parts.items():
            source = self.book.archive.read(part)
            if name == sheet.name or re.search(rb"[<:]f[ >]", source):
                self._index(name, minidom.parseString(source).documentElement)

    def _index(self, name: str, root: Element | None) -> None:
        """Record a sheet's rows, cells and formulas, giving each row and cell its reference."""
        assert root is not None
        self.roots[name], top, shared = root, -1, {}
        for row in _all(root, "row"):
            top, left = int(row.getAttribute("r") or top + 2) - 1, -1
            self.rows[name, top] = row
            row.setAttribute("r", str(top + 1))
            for element in _all(row, "c"):
                left = column_of(element.getAttribute("r"), left)
                cell = Cell(name, top, left)
                element.setAttribute("r", _label(cell))
                self.cells[cell] = element
                for formula in _all(element, "f"):
                    self.formulas[cell] = formula
                    if formula.getAttribute("t") != "shared":
                        continue
                    # Each cell gets its own copy, since the one that holds it may be replaced.
                    key = formula.getAttribute("si")
                    if key not in shared:
                        shared[key] = Translator(f"={_text(formula)}", _label(cell))
                    own = shared[key].translate_formula(_label(cell))[1:]
                    self.formulas[cell] = _new(element, "f", own)
                    element.replaceChild(self.formulas[cell], formula)

    def change(self, changes: Mapping[Cell, str], needed: Set[Cell]) -> None:
        """Write each cell of `changes`, and see that no formula keeps a stale value.

        `needed` are the cells that the roster was read from. They must go on holding what they do
        now, so any whose formula reads a changed cell is given its present value in its place.
        """
        for element in _all(self.roots[self.sheet.name], "mergeCell"):
            merge = Reach(self.sheet.name, area(element.getAttribute("ref")))
            if any(map(merge.holds, changes)):
                # Each of the merged cells now needs a value of its own.
                changes = {c: self._present_text(c) for c in needed if merge.holds(c)} | {**changes}
                _remove(element)
        for element in _all(self.roots[self.sheet.name], "mergeCells"):
            element.setAttribute("count", str(len(_all(element, "mergeCell"))))
            if not _all(element, "mergeCell"):
                _remove(element)
        self._invalidate_dependents(changes, needed)
        for cell, text in changes.items():
            self._set(cell, text)

    def _invalidate_dependents(self, changes: Mapping[Cell, str], needed: Set[Cell]) -> None:
        """Search breadth first through the formulas that read `changes`, directly or not."""
        names = defaultdict(list)
        for name in self.book.root.iterfind("{*}definedNames/{*}definedName"):
            names[name.attrib["name"].upper()].append(name.text or "")
        unvisited = {c: [*reads(_text(f), c.sheet, names)] for c, f in self.formulas.items()}
        stale = list(changes)
        while stale:
            latest, stale = stale, []
            for cell, reaches in list(unvisited.items()):
                filled = list(self._filled_by(cell))
                is_changed = any(each in changes for each in filled)
                if not (is_changed or any(r.holds(c) for r in reaches for c in latest)):
                    continue
                del unvisited[cell]
                if is_changed or not needed.isdisjoint(filled):
                    # Freeze it at its present value, so that the search ends here.
                    self.replaced.append(_label(cell))
                    for each in filled:
                        self._set(each, self._present_text(each))
                else:
                    # A spreadsheet works out a formula that has no value when it opens the file.
                    for each in filled:
                        _empty(self.cells[each], "v", "is")
                    stale += filled

    def _filled_by(self, cell: Cell) -> Iterator[Cell]:
        """The cells that the formula in `cell` fills: its own, or an array formula's range."""
        if reference := self.formulas[cell].getAttribute("ref"):
            yield from filter(Reach(cell.sheet, area(reference)).holds, self.cells)
        else:
            yield cell

    def _present_text(self, cell: Cell) -> str:
        """What a cell of the roster's own sheet held when it was read."""
        return self.sheet.text_at(cell.row, cell.column)

    def _set(self, cell: Cell, text: str) -> None:
        """Write a value in place of any formula: a number if `text` is one, or else text."""
        element = self.cells.get(cell) or self._insert(cell)
        _empty(element, "f", "v", "is")
        if isinstance(text, Typed) and type(text.value) in (int, float):
            element.appendChild(_new(element, "v", repr(text.value)))
        elif text:
            element.setAttribute("t", "inlineStr")
            element.appendChild(_new(element, "is")).appendChild(
                _new(element, "t", xlsx_text(text))
            )

    def _insert(self, cell: Cell) -> Element:
        """Make the element for an empty cell, which the file leaves out."""
        root = self.roots[cell.sheet]
        # The sheet's stated extent is optional, and a reader that trusts it would stop short.
        for extent in _all(root, "dimension"):
            _remove(extent)
        if (cell.sheet, cell.row) not in self.rows:
            [data] = _all(root, "sheetData")
            below = (r for r in _all(data, "row") if int(r.getAttribute("r")) > cell.row + 1)
            added = self.rows[cell.sheet, cell.row] = _new(data, "row")
            added.setAttribute("r", str(cell.row + 1))
            data.insertBefore(added, next(below, None))
        row = self.rows[cell.sheet, cell.row]
        later = (c for c in _all(row, "c") if column_of(c.getAttribute("r"), 0) > cell.column)
        element = self.cells[cell] = _new(row, "c")
        element.setAttribute("r", _label(cell))
        row.insertBefore(element, next(later, None))
        return element

    def save(self, path: Path) -> None:
        """Write the whole workbook to `path`, with the edited sheets in place of the old."""
        edited = {self.book.parts[name]: root for name, root in self.roots.items()}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
            for part in self.book.archive.namelist():
                data = self.book.archive.read(part)
                if part in edited:
                    data = edited[part].toxml("utf-8")
                elif part.endswith((".rels", "[Content_Types].xml")):
                    data = re.sub(f"<[^<>]*({_LEFT_OUT})[^<>]*/>".encode(), b"", data)
                    data = data.replace(_MACROS, _NO_MACROS)
                if not re.search(_LEFT_OUT, part):
                    copy.writestr(part, data)


def _label(cell: Cell) -> str:
    return f"{letters(cell.column)}{cell.row + 1}"


def _all(parent: Element, tag: str) -> list[Element]:
    return list(parent.getElementsByTagNameNS(parent.namespaceURI or "*", tag))


def _text(element: Element) -> str:
    return "".join(node.nodeValue or "" for node in element.childNodes)


def _new(beside: Element, tag: str, text: str = "") -> Element:
    document = minidom.Document()
    name = f"{beside.prefix}:{tag}" if beside.prefix else tag
    element = document.createElementNS(beside.namespaceURI, name)
    element.appendChild(document.createTextNode(text))
    return element


def _remove(element: Element) -> None:
    assert element.parentNode is not None
    element.parentNode.removeChild(element)


def _empty(cell: Element, *tags: str) -> None:
    """Take `tags` out of a cell, with the attributes that describe them."""
    for tag in tags:
        for element in _all(cell, tag):
            _remove(element)
    # t is the value's type, vm its metadata, and cm marks a formula as a dynamic array.
    for attribute in ("t", "vm", "cm") if "f" in tags else ("t", "vm"):
        if cell.hasAttribute(attribute):
            cell.removeAttribute(attribute)

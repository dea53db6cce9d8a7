"""Tells which cells an XLSX formula reads, so that none keeps a stale value."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError

from rollunder.game.roster.io.grids import Area, Cell
from rollunder.game.roster.io.xlsx import area

_RANGE = re.compile(
    r"(?:(?P<sheet>'(?:[^':]|'')+'|[^'!:\[\]]+)!)?"
    r"(?P<cells>(?:\$?[A-Z]{1,3}\$?\d+:)?\$?[A-Z]{1,3}\$?\d+"
    r"|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d+:\$?\d+)",
    re.IGNORECASE,
)
# These read only the cells that they are given. Any other function may read any cell: OFFSET and
# INDIRECT do, and SUMIF and LOOKUP stretch their last range to the size of their first.
_SELF_CONTAINED = """
    ABS AND AVERAGE CEILING CHOOSE CONCAT CONCATENATE COUNT COUNTA COUNTIF FALSE FLOOR HLOOKUP IF
    IFERROR IFS INDEX INT ISBLANK ISNUMBER LEFT LEN MATCH MAX MEDIAN MID MIN MOD MROUND NOT OR POWER
    PRODUCT QUOTIENT RIGHT ROUND ROUNDDOWN ROUNDUP SQRT SUM SUMPRODUCT TEXT TRIM TRUE TRUNC VALUE
    VLOOKUP
"""
# A reference without a dollar sign, which in a defined name moves with the cell that uses it.
_RELATIVE = re.compile(r"(?<![$A-Z])[A-Z]|(?<![$\d])\d", re.IGNORECASE)


class Reach(NamedTuple):
    """A rectangle of cells on one sheet. With no sheet, it may be any cell at all."""

    sheet: str = ""
    cells: Area = Area(0, 0, 0, 0)

    def holds(self, cell: Cell) -> bool:
        top, left, height, width = self.cells
        return not self.sheet or (
            top <= cell.row < top + height
            and left <= cell.column < left + width
            and self.sheet.casefold() == cell.sheet.casefold()
        )


def reads(formula: str, sheet: str, names: Mapping[str, list[str]]) -> Iterator[Reach]:
    """The cells that a formula on `sheet` may read. Where in doubt, that is any cell at all.

    `names` has the text of each of the workbook's defined names, by that name in capitals. It is
    a list because each sheet can define the name afresh, and then all of them are counted.
    """
    try:
        tokens = Tokenizer(f"={formula}").items
    except (TokenizerError, IndexError):
        tokens = []
    if not (formula and tokens):
        yield Reach()
    for token in tokens:
        word = token.value.upper()
        if token.type == Token.FUNC and token.subtype == Token.OPEN:
            if word.removeprefix("_XLFN.").removesuffix("(") not in _SELF_CONTAINED.split():
                yield Reach()
        elif token.subtype == Token.RANGE and word in names:
            for text in names[word]:
                yield Reach() if _RELATIVE.search(text.rpartition("!")[2]) else _reach(text, sheet)
        elif token.subtype == Token.RANGE:
            yield _reach(token.value, sheet)


def _reach(text: str, sheet: str) -> Reach:
    if not (match := _RANGE.fullmatch(text)):
        return Reach()
    # A sheet's name may be in single quotes, with any of its own doubled.
    named = re.sub("'(')?", r"\1", match["sheet"] or "")
    return Reach(named or sheet, area(match["cells"]))

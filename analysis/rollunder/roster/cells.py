"""What one cell of a roster means."""

import re
import unicodedata

from rollunder import limits
from rollunder.errors import RollunderError, quoted
from rollunder.roster.workbooks import UNCALCULATED
from rollunder.rulebook.notation import Dice, parse_dice

_NUMBER = re.compile(
    r"([-+]?) ?(\d{1,20})(?:[.,](0+))? ?%?(?: ?(?:\( ?[-+]?\d+ ?\)|\[ ?[-+]?\d+ ?\]))?", re.ASCII
)
_NOTHING = re.compile(r"[-\N{HYPHEN}-\N{HORIZONTAL BAR}\N{MINUS SIGN}]*|none|n/a", re.IGNORECASE)
_INVISIBLE = dict.fromkeys(
    map(ord, "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\N{SOFT HYPHEN}")
)
_LOOK_ALIKES = str.maketrans("OolI", "0011")


def tidy(cell: str) -> str:
    """A cell without stray spaces, or the apostrophe that keeps `=1+1` text in a CSV file."""
    text = " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())
    return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text


def is_empty(text: str) -> bool:
    return bool(_NOTHING.fullmatch(text))


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def number_or_dice(text: str) -> int | Dice:
    """Read `45`, `45%`, `45 (4)`, `45,0` or `15+D10`."""
    match = _NUMBER.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    if not match:
        if re.search(r"d[\d%]", text, re.IGNORECASE):
            return parse_dice(text)
        raise RollunderError(_not_a_number(text))
    number = int(match[1] + match[2])
    if match[3] == "000" and 1 <= abs(number) <= 10:
        raise RollunderError(f"{quoted(text)} could be {number} or {number}000. Write it plainly.")
    if abs(number) > limits.VALUE:
        raise RollunderError(
            f"{quoted(text)} is past the limit of {limits.VALUE:,} either side of 0."
        )
    return number


def _not_a_number(text: str) -> str:
    if text == UNCALCULATED:
        return "This formula was saved without its value. Open the workbook and save it again."
    if re.fullmatch(r"0[.,]\d\d?", text):
        meant = round(float(text.replace(",", ".")) * 100)
        return f"{quoted(text)} is not a whole number. Did you mean {meant}?"
    if re.fullmatch(r"[-+]?\d*[.,]\d+ ?%?", text):
        return f"{quoted(text)} is not a whole number."
    mended = text.translate(_LOOK_ALIKES)
    hint = (
        f" Did you mean {mended}?"
        if mended.isascii() and mended.isdigit() and len(text) < 6
        else ""
    )
    return f"{quoted(text)} is not a number.{hint}"

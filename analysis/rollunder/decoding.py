"""Turns the bytes of a user's file into text."""

import codecs
from contextlib import suppress
from pathlib import Path

from rollunder.errors import RollunderError, notice, quoted

# Nothing in a file tells the older encodings apart, so whoever assumes this one says so.
ASSUMED = "Windows-1252"
_MARKS = {codecs.BOM_UTF8: "UTF-8", codecs.BOM_UTF16_LE: "UTF-16", codecs.BOM_UTF16_BE: "UTF-16"}


def decode(data: bytes, path: Path) -> str:
    """The text of the file at `path`, with a notice if its encoding had to be assumed."""
    text, taken = text_and_encoding(data, path)
    if taken == ASSUMED:
        notice(f"{assumed(path, text.splitlines())} If that is wrong, save it as UTF-8.")
    return text


def text_and_encoding(data: bytes, path: Path, encoding: str | None = None) -> tuple[str, str]:
    """The text of `data`, and the name of the encoding that it was read in.

    A byte order mark settles the encoding, even against the one asked for. `path` is for messages.
    """
    marked = [name for mark, name in _MARKS.items() if data.startswith(mark)]
    names = marked or ([encoding] if encoding else ["UTF-8", ASSUMED])
    for name in names:
        with suppress(UnicodeError):
            if "\0" not in (text := data.decode(name)):
                return text.removeprefix("\N{BYTE ORDER MARK}"), name
    raise RollunderError(f"{path} is not text in {' or '.join(names)}. Save it as UTF-8.")


def known_encoding(name: str) -> str:
    """Python's own name for an encoding of text."""
    try:
        "a".encode(name)
        return codecs.lookup(name).name
    except (LookupError, TypeError, ValueError):
        raise RollunderError(
            f"Unknown encoding {quoted(name)}. Name one such as cp1250, cp1251 or mac-roman."
        ) from None


def assumed(path: object, texts: list[str]) -> str:
    """Say which encoding was assumed, and show the first of `texts` that depends on it."""
    sample = next((text for text in texts if not text.isascii()), "")
    return f"{path} is not UTF-8, so it is read as {ASSUMED}, which gives {quoted(sample)}."

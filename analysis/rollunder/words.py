"""Small pieces of English for messages and findings."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

_BRIEF = 70  # letters
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def listed(items: Iterable[object], most: int = 8, last: str = "and") -> str:
    """Join items as a sentence would. Past `most`, the rest are only counted.

    >>> listed(["WS", "S", "T"])
    'WS, S and T'
    """
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def briefly(items: Iterable[object]) -> str:
    """Up to three items, or fewer where they are long."""
    words = [str(item) for item in items]
    return listed(words, 3 if len(listed(words, 3)) <= _BRIEF else 2)


def counted(number: int, thing: str) -> str:
    """A number with its noun, as "1 volley" or "2 volleys"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def copies(number: int, name: str) -> str:
    """So many of one character. A name's plural cannot be guessed, so this has a times sign."""
    return f"{number}\N{NO-BREAK SPACE}\N{MULTIPLICATION SIGN}\N{NO-BREAK SPACE}{name}"


class SideLabel(str):
    """A side as it is typed and stored, such as "Ann, Ghoul*2", which can also be put in words.

    >>> side = SideLabel.of([("Ann", 1), ("Bo", 1), ("Cy", 1)])
    >>> side, f"{side.in_words} {side.verb('wins', 'win')}"
    ('Ann, Bo, Cy', 'Ann, Bo and Cy win')
    """

    in_words: str
    size: int

    @staticmethod
    def of(members: Sequence[tuple[str, int]]) -> "SideLabel":
        """The label for these names, each with its number of copies."""
        label = SideLabel(", ".join(name if n == 1 else f"{name}*{n}" for name, n in members))
        # Single members come first, so that a number cannot seem to cover the next name too.
        names = [name for name, n in members if n == 1]
        names += [copies(n, name) for name, n in members if n > 1]
        label.in_words = listed(names, most=len(names))
        label.size = sum(n for _, n in members)
        return label

    def verb(self, singular: str, plural: str) -> str:
        """The form of a verb that agrees with this side."""
        return singular if self.size == 1 else plural


def plural(thing: str) -> str:
    return f"{thing}{'es' if thing.endswith('s') else 's'}"


def ranging(least: str, most: str) -> str:
    """The end of a sentence such as "The chance runs from 5% to 9%"."""
    return f"is {least}" if least == most else f"runs from {least} to {most}"


def spaced(name: str) -> str:
    """A column or outcome name as words."""
    return name.replace("_", " ")


def percent(p: float, digits: int = 1) -> str:
    """A chance in percent. What is possible never reads as 0%, nor what can fail as 100%."""
    step = 10.0**-digits
    if 0 < 100 * p < step / 2:
        return f"<{step:.{digits}f}%"
    if 1e-10 < 100 * (1 - p) < step / 2:
        return f">{100 - step:.{digits}f}%"
    # The nudge takes exact halves up, as a designer checking by hand would.
    return f"{100 * p + 1e-11:.{digits}f}%"


def points_text(number: float) -> str:
    """Whole, unless that would leave fewer than two digits."""
    return f"{number:,.0f}" if abs(number) >= 10 else f"{number:.2g}"


def runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each stretch of consecutive numbers."""
    found: list[tuple[int, int]] = []
    for number in map(int, numbers):
        if found and found[-1][1] == number - 1:
            found[-1] = (found[-1][0], number)
        else:
            found.append((number, number))
    return found


def spans(numbers: Iterable[int]) -> str:
    """Numbers as stretches.

    >>> spans([1, 2, 3, 7])
    '1 to 3 and 7'
    """
    return listed(str(low) if low == high else f"{low} to {high}" for low, high in runs(numbers))


def harmless(text: str) -> str:
    """Text without control characters, which could move a terminal's cursor or recolour it."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Text without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())

"""Fits names to the room that a chart has, and keeps them apart."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence

LETTER, LINE = 0.073, 0.155  # the inches that a label's letters and lines take, on average
MOST_LABELS, _SPRINKLING = 60, 25
_LONGEST_WORD = 24  # letters that are kept on one line


def short(label: object, most: int = 100) -> str:
    """Very long text loses its last words. To lose its middle would join two names into one."""
    text = str(label)
    if len(text) <= most:
        return text
    words = text[:most].rpartition(" ")[0].rstrip(", ")
    return f"{words or text[: most - 1]}\N{HORIZONTAL ELLIPSIS}"


def distinct(labels: Iterable[object], most: int = 80) -> list[str]:
    """Labels of about `most` letters or fewer, numbered if any two would be the same."""
    whole = [str(label) for label in labels]
    shown = [short(text, most) for text in whole]
    # Names that start alike often differ in their last word.
    twins = Counter(shown)
    shown = [
        f"{cut} {text.rpartition(' ')[2][-_LONGEST_WORD:]}"
        if twins[cut] > 1 and cut != text
        else cut
        for cut, text in zip(shown, whole, strict=True)
    ]
    # Wrapping must not make twins of labels that differ only in their spaces.
    if len({"".join(text.split()) for text in shown}) < len(shown):
        return [f"{n}. {text}" for n, text in enumerate(shown, 1)]
    return shown


def wrapped(text: str, inches: float, letter: float = LETTER) -> str:
    """Broken between words, even if one is then a little too wide."""
    longest = min(max(map(len, text.split()), default=1), _LONGEST_WORD)
    return textwrap.fill(text, max(int(inches / letter), longest), break_on_hyphens=False)


def extent(labels: Iterable[str]) -> tuple[float, float]:
    """The width of the widest label and the height of the tallest, in inches."""
    blocks = [label.split("\n") for label in labels] or [[""]]
    return LETTER * max(len(line) for b in blocks for line in b), LINE * max(map(len, blocks))


def thinned(labels: Sequence[object], most: int = MOST_LABELS) -> list[int]:
    """Every label if there is room, and otherwise a sprinkling, at a size that can be read."""
    every = 1 if len(labels) <= most else -(-len(labels) // min(most, _SPRINKLING))
    return list(range(0, len(labels), every))

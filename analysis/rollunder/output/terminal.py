"""A result as plain text that fits the terminal's width."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest

from rollunder.output.tables import Printout, Table
from rollunder.words import counted, harmless

_GAP = "  "
_LONGEST_IN_A_WIDE_TABLE = 26
_MOST_ROWS, _MOST_COLUMNS = 20_000, 250


def as_text(printout: Printout, see: str | None = None) -> str:
    """With `see`, which says how to ask for them, assumptions and house rules are only counted."""
    width = max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else 80

    filled = partial(textwrap.fill, width=width, break_on_hyphens=False)
    bullet = partial(filled, initial_indent="- ", subsequent_indent="  ")

    blocks = []
    for table in printout.tables:
        table = table.cut(_MOST_ROWS, _MOST_COLUMNS)
        blocks += [filled(table.title), *_tables(table, width), filled(table.footnote)]
    blocks.append("\n".join(map(filled, printout.notes)))
    if see and not printout.in_full:
        blocks.append(filled(f"{printout.provenance} {_pointer(printout, see)}"))
    else:
        blocks.append(filled(printout.provenance))
        blocks += ["\n".join([heading, *map(bullet, lines)]) for heading, lines in printout.lists]
    return harmless("\n\n".join(filter(None, blocks)))


def _pointer(printout: Printout, see: str) -> str:
    """A sentence that counts the lists left out, and says how to `see` them."""
    notices = f"{counted(len(printout.notices), 'notice')} on the roster"
    if printout.assumptions:
        rests = f"Rests on {counted(len(printout.assumptions), 'assumption')}"
        return (
            f"{rests}, with {notices}: see {see}." if printout.notices else f"{rests}: see {see}."
        )
    if printout.notices:
        return f"See {see} for {notices}{' and the house rules' if printout.house_rules else ''}."
    named = all(rule in printout.provenance for rule in printout.house_rules)
    return "" if named else f"See {see} for the house rules."


def _width(text: str) -> int:
    """The terminal columns that text takes. A Japanese letter takes two."""
    if text.isascii():
        return len(text)
    import wcwidth  # slow to import, and ASCII has no need of it

    return int(wcwidth.width(harmless(text)))


def _tables(table: Table, width: int) -> Iterator[str]:
    """The table in as many tables as it takes, each with the columns that name the rows."""
    columns = [[heading, *(row[n] for row in table.rows)] for n, heading in enumerate(table.header)]
    numeric = table.numeric
    # A column would like the width of its longest cell, and needs that of its longest word.
    widths = [max(1, *map(_width, [*column[0].split(), *column[1:]])) for column in columns]
    words = [max(map(_width, " ".join(column).split()), default=1) for column in columns]
    labels, rest = list(range(table.labels)), list(range(table.labels, len(columns)))

    def fit(sizes: list[int], which: Sequence[int]) -> bool:
        return sum(sizes[n] + len(_GAP) for n in which) - len(_GAP) <= width

    # A narrow table wraps its text. A wide one needs room for the labels and one more column.
    narrow = not rest or (len(columns) <= 5 and fit(words, labels + rest))
    if not narrow and not fit(widths, labels + rest):
        for n, word in enumerate(words):
            widths[n] = min(widths[n], max(word, _LONGEST_IN_A_WIDE_TABLE))
    while True:
        together = labels + (rest if narrow else [max(rest, key=widths.__getitem__)])
        if fit(widths, together):
            break
        # A word is split only when nothing else can give way.
        widths[max(together, key=lambda n: (widths[n] > words[n], widths[n]))] -= 1

    # Deal the columns out among as many tables as it takes.
    groups = [list(labels)]
    for n in rest:
        if sum(widths[m] + len(_GAP) for m in groups[-1]) + widths[n] > width:
            groups.append(list(labels))
        groups[-1].append(n)

    # Write each table, with its headings on one line if there is room.
    for group in groups:
        if sum(max(widths[n], _width(columns[n][0])) + len(_GAP) for n in group) <= width:
            for n in group[table.labels if len(groups) > 1 else 0 :]:
                widths[n] = max(widths[n], _width(columns[n][0]))
        sizes, right = [widths[n] for n in group], [numeric[n] for n in group]
        rows = list(zip(*(columns[n] for n in group), strict=True))
        lines = [*_lines(rows[0], sizes, right, foot=True), _GAP.join("-" * size for size in sizes)]
        yield "\n".join(lines + [line for row in rows[1:] for line in _lines(row, sizes, right)])


def _lines(
    cells: Sequence[str], sizes: list[int], right: list[bool], foot: bool = False
) -> list[str]:
    """One row. Its cells start on the same line, or with `foot` end on the same line."""
    way = -1 if foot else 1
    wrapped = (_wrapped(cell, size)[::way] for cell, size in zip(cells, sizes, strict=True))
    lines = zip_longest(*wrapped, fillvalue="")
    return [_GAP.join(map(_padded, parts, sizes, right)).rstrip() for parts in lines][::way]


def _padded(text: str, size: int, right: bool) -> str:
    return (text.rjust if right else text.ljust)(size + len(text) - _width(text))


def _wrapped(cell: str, size: int) -> list[str]:
    if _width(cell) <= size:
        return [cell]
    if cell.isascii():
        return textwrap.wrap(cell, size, break_on_hyphens=False)
    import wcwidth

    return list(wcwidth.wrap(harmless(cell), size, break_on_hyphens=False))

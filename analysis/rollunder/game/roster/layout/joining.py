"""Joins the tables of a page, or the lists of a JSON file, that together make one roster."""

from collections.abc import Mapping
from dataclasses import replace

from rollunder.errors import Notice, RollunderError, quoted
from rollunder.game.roster import cells
from rollunder.game.roster.io.grids import MARKDOWN, Sheet
from rollunder.game.roster.layout.model import Layout, transposed
from rollunder.words import listed


def joined(best: Layout, sheets: list[Sheet], layouts: Mapping[int, Layout]) -> Layout:
    """Return `best` with one sheet that holds all the roster's tables, one under another.

    `sheets` are the file's tables, in order. `layouts` has, by index in `sheets`, those that
    name any statistic under the rules of `best`, and run the same way. A table that is no part of
    the roster goes in the result's `others`, with a notice.
    """
    taken: list[Sheet] = []
    others: list[Sheet] = []
    first: Layout | None = None  # the first table of characters
    latest: Layout | None = None  # the one that a table with no header would continue
    for number, sheet in enumerate(sheets):
        layout = layouts.get(number)
        if layout and _is_roster(layout, best):
            if best.across and first and not _continues(sheet, first):
                raise RollunderError(
                    f"{sheet.label}, {sheet.row_name(0)}: characters that run across must all be "
                    "in one table. Join the tables, or give each character a row."
                )
            first = first or layout
            latest = layout
            taken.append(sheet)
        elif first and first.across and (turned := _turned_to_match(sheet, first.sheet)):
            taken.append(turned)
        elif latest and _continues(sheet, latest):
            taken.append(sheet)
        else:
            latest = None
            is_read_as_equipment = sheet.is_equipment and best.headings.rules.can_fight
            if not is_read_as_equipment:
                others.append(sheet)

    notices = [notice for sheet in taken for notice in sheet.notices]
    if others:
        tables = listed(map(_described, others))
        says = f"{best.sheet.label}: passed over, as no table of characters: {tables}."
        notices.append(Notice(says, ["name"]))
    prose = [sheet.prose for sheet in sheets if sheet.prose]
    # A blank row keeps one table's last row from being taken for part of the next one's header.
    rows = [row for sheet in taken for row in (*sheet.rows, [])]
    row_names = [name for sheet in taken for name in (*sheet.row_names, sheet.row_names[-1])]
    whole = replace(
        best.sheet,
        rows=rows[:-1],
        row_names=tuple(row_names[:-1]),
        notices=tuple(dict.fromkeys(notices)),
    )
    return replace(best, sheet=whole, start=(first or best).start, others=(*others, *prose))


def _header(layout: Layout) -> list[str]:
    return [cells.tidy(cell) for cell in layout.rows[layout.start]]


def _is_roster(layout: Layout, best: Layout) -> bool:
    """Whether a table that names some statistics holds characters, as `best` does.

    A table of weapons may name a statistic or two as well, among headings of its own.
    """
    if layout.sheet.is_equipment and layout.statistics_found < 3 and layout.sheet is not best.sheet:
        return False
    if layout.statistics_found >= min(best.statistics_found, 3):
        return True
    if best.across:
        return len(layout.sheet.rows[0]) == len(best.sheet.rows[0])
    known = {heading.casefold() for heading in _header(best)}
    return all(h.casefold() in known or layout.headings.meanings(h) for h in _header(layout))


def _turned_to_match(sheet: Sheet, profiles: Sheet) -> Sheet | None:
    """Transpose a table with a row for each character, to go under `profiles`, which run across.

    Its characters are put in the order of `profiles`. Returns None unless every row is as long as
    its header, and starts with a different one of their names.
    """
    names = [cells.tidy(cell).casefold() for cell in profiles.rows[0][1:]]
    header, *body = sheet.rows
    rows = {cells.tidy(row[0]).casefold(): row for row in body if len(row) == len(header) > 1}
    if not body or len(rows) < len(body) or not rows.keys() <= set(names):
        return None
    turned = transposed([header, *(rows.get(name, []) for name in names)])[1:]
    return replace(sheet, rows=turned, row_names=sheet.row_names[:1] * len(turned))


def _continues(sheet: Sheet, before: Layout) -> bool:
    """Whether a table is more of the one before, as after a blank line or a page break."""
    if sheet.format != MARKDOWN:
        return False
    row = [cells.tidy(cell) for cell in sheet.rows[0]]
    if before.across:
        names = [cells.tidy(cell) for cell in before.sheet.rows[0]]
        is_values = all(cells.is_value(text) or cells.is_empty(text) for text in row[1:])
        # "Weapon | axe | knife" is more of the characters, and "Weapon | Damage | Cost" is not.
        known = before.headings.named_in(row)
        only_first_is_heading = list(known.values()) == [0] and "name" not in known
        repeats_names = row[1:] == names[1:]
        return len(row) == len(names) and (repeats_names or is_values or only_first_is_heading)
    # With no header of its own, its first row has values under at least half of the statistics.
    texts = [row[n] for n in before.headings.statistics_in(_header(before)) if n < len(row)]
    values = sum(cells.is_value(text) or cells.is_empty(text) for text in texts)
    return values >= before.statistics_found / 2


def _described(sheet: Sheet) -> str:
    title = sheet.name or ", ".join(filter(None, sheet.rows[0]))
    return f"{quoted(title)} ({sheet.row_name(0)})"

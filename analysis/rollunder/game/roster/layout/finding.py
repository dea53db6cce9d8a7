"""Finds the sheet, the direction and the rule set that a roster's headings fit best."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from rollunder.errors import RollunderError, quoted, refuse_all
from rollunder.game.roster import cells
from rollunder.game.roster.io.delimited import LOOK, in_full
from rollunder.game.roster.io.grids import Grid, Sheet
from rollunder.game.roster.layout.headers import HOW_TO_RENAME, WEAPONS, Headings, no_statistics
from rollunder.game.roster.layout.joining import joined
from rollunder.game.roster.layout.model import Layout, transposed
from rollunder.game.rules.layers import presets
from rollunder.game.rules.rules import Rules, load_rules
from rollunder.words import listed


class _Fit(NamedTuple):
    """How well a table fits a rule set. Fits compare as tuples, so earlier fields count first."""

    has_values: bool  # unlike a legend, or a template that nobody has filled in
    visible: bool  # its sheet is not hidden
    statistics: int  # how many of the game's statistics have a heading
    complete: bool  # all of them have
    other_columns: int  # how many of the game's other columns have a heading


class _Candidate(NamedTuple):
    """One way to read one sheet: in one direction, under one rule set."""

    layout: Layout
    fit: _Fit


def found_again(layout: Layout, rules: Rules, renames: Mapping[str, str]) -> Layout:
    """The same table, as other rules read it."""
    return replace(find_table([layout.sheet], rules, renames), others=layout.others)


def find_table(sheets: list[Sheet], rules: Rules | None, renames: Mapping[str, str]) -> Layout:
    """Try every sheet, in both directions, under every rule set, and return the best fit.

    `sheets` are all the places in one file where the table may be. With no `rules`, every preset
    is tried. `renames` is what --column gave, from `renames_in`. It is an error if nothing fits,
    or if two sheets or two games fit equally.
    """
    games = [Headings(rules, renames)] if rules else _presets_with(renames)
    found = [candidate for sheet in sheets for candidate in _candidates(sheet, games)]
    if not rules:
        found = [candidate for candidate in found if _is_convincing(candidate.layout)]
    source = str(sheets[0].path or sheets[0].label) if sheets else "The workbook"
    if rules and not found and (layout := _without_statistics(sheets, games[0])):
        return layout
    if not found:
        # A misspelt --column would be the likelier cause, so it is refused first.
        words = [cell for sheet in sheets for row in _corner(sheet) for cell in row]
        games[0].check_renamed(words, source)
        notices = [notice for sheet in sheets[:8] for notice in sheet.notices]
        refuse_all([_why_nothing_fits(source, sheets, rules), *notices])

    best = max(found, key=lambda candidate: candidate.fit)
    if best.layout.sheet.format:
        # In Markdown and JSON, several tables may together make one roster.
        _check_one_game(source, best, found)
        return _with_other_tables(best.layout, [sheet for sheet in sheets if sheet.format])
    _check_one_sheet(source, best, found)
    _check_one_game(source, best, found)
    others = (s for s in sheets if s.workbook and not s.hidden and s is not best.layout.sheet)
    return replace(best.layout, sheet=in_full(best.layout.sheet), others=tuple(others))


def _without_statistics(sheets: list[Sheet], game: Headings) -> Layout | None:
    """A file's only table, if it has names and many numbers, such as skills, but no statistic.

    One that has the statistics of some preset is more likely to be under the wrong rules.
    """
    if len(sheets) != 1:
        return None
    [sheet] = sheets
    if any(_is_convincing(each.layout) for each in _candidates(sheet, _presets_with({}))):
        return None
    # With no statistic to go by, each character is taken to have a row, and not a column.
    corner = _corner(sheet)
    for start, header in enumerate(corner):
        if "name" not in game.named_in(header) or any(map(cells.is_number, header)):
            continue
        below = [cell for row in corner[start + 1 :] for cell in row if cell]
        if 3 * sum(map(cells.is_number, below)) > len(below):
            return Layout(in_full(sheet), False, start, game, 0)
    return None


def _with_other_tables(best: Layout, sheets: list[Sheet]) -> Layout:
    """Join `best` to the other tables of its file that fit its rules and run the same way."""
    layouts = {
        number: candidate.layout
        for number, sheet in enumerate(sheets)
        for candidate in _candidates(sheet, [best.headings])
        if candidate.layout.across == best.across
    }
    return joined(best, sheets, layouts)


def _presets_with(renames: Mapping[str, str]) -> list[Headings]:
    """The presets that have everything that headings are renamed to."""
    games = [Headings(load_rules(name)) for name in presets()]
    for target in renames.values():
        games = [game for game in games if len(game.meanings(target)) == 1]
        if not games:
            raise RollunderError(
                f"--column: no preset has a statistic or column {quoted(target)}"
                f"{' as well as the others' if len(renames) > 1 else ''}. "
                "Check its spelling, or choose with --rules."
            )
    return [Headings(game.rules, renames) for game in games]


def _corner(sheet: Sheet) -> Grid:
    """The top left of a sheet, tidied. Headings are looked for only there."""
    return [[cells.tidy(cell) for cell in row[:LOOK]] for row in sheet.rows[:LOOK]]


def _candidates(sheet: Sheet, games: list[Headings]) -> Iterator[_Candidate]:
    """Yield a candidate for each direction and game in which the sheet names any statistic."""
    corner = _corner(sheet)
    # Sifting out the few possible headings once keeps this quick however many games there are.
    words = {cell for row in corner for cell in row if not cell.isdigit()}
    known = {word for word in words if any(game.meanings(word) for game in games)}
    for across, rows in ((False, corner), (True, transposed(corner))):
        # The rows that may be headers, by number, with every other word blanked out.
        headers = {
            number: [cell if cell in known else "" for cell in row]
            for number, row in enumerate(rows)
            if not known.isdisjoint(row)
        }
        for game in games:
            counts = {number: len(game.statistics_in(row)) for number, row in headers.items()}
            if most := max(counts.values(), default=0):
                # The table starts at its first header, but is judged by its fullest.
                start = next(n for n, count in counts.items() if count >= min(most, 2))
                layout = Layout(sheet, across, start, game, most)
                fullest = headers[max(counts, key=counts.__getitem__)]
                yield _Candidate(layout, _fit(layout, fullest, rows))


def _fit(layout: Layout, header: list[str], rows: Grid) -> _Fit:
    """Score a layout by its fullest `header`, and by the `rows` of its sheet's corner."""
    game, settings = layout.headings, layout.headings.rules.settings
    places = game.statistics_in(header)
    # Among games with the same statistics, weapons point to the one with the plainest fights.
    others = {*settings.columns, *([*WEAPONS, "armour"] if settings.fight else [])}
    return _Fit(
        has_values=any(_has_values(row, places) for row in rows),
        visible=not layout.sheet.hidden,
        statistics=layout.statistics_found,
        complete=layout.statistics_found == len(game.statistics),
        other_columns=len(others & game.named_in(header).keys()),
    )


def _has_values(row: list[str], places: list[int]) -> bool:
    """Whether a row has a value in any of the columns `places`.

    A faulty value counts too, so that its table is found and the fault is named.
    """
    texts = [row[n] for n in places if n < len(row)]
    return any(
        text[:1].isdigit() or cells.is_value(text) or cells.is_broken(text) for text in texts
    )


def _is_convincing(layout: Layout) -> bool:
    """Whether there are enough statistics to tell which game this is."""
    return layout.statistics_found >= max(3, len(layout.headings.statistics) / 3)


def _check_one_sheet(source: str, best: _Candidate, found: list[_Candidate]) -> None:
    """Refuse a workbook with a second roster, even one with fewer statistics or another game."""
    rivals = [
        other.layout.sheet.name
        for other in found
        if other.fit.has_values
        and other.fit.visible == best.fit.visible
        and other.fit.statistics >= min(best.fit.statistics, 3)
    ]
    if len(names := dict.fromkeys(rivals)) > 1:
        raise RollunderError(
            f"{source}: the sheets {listed(names)} each hold a roster. "
            f'Choose one, as "{source}#{best.layout.sheet.name}".'
        )


def _check_one_game(source: str, best: _Candidate, found: list[_Candidate]) -> None:
    """Refuse to guess between presets that fit equally well."""
    rivals = [other.layout.headings.rules.name for other in found if other.fit == best.fit]
    if len(names := dict.fromkeys(rivals)) > 1:
        raise RollunderError(
            f"{source}: its columns fit {listed(names, most=len(names))} equally. "
            "Choose with --rules."
        )


def _why_nothing_fits(source: str, sheets: list[Sheet], rules: Rules | None) -> str:
    if sheets and all(sheet.fault for sheet in sheets):
        return sheets[0].fault
    if all(map(_is_blank, sheets)):
        return f"{source} is empty."
    where = f"a header row, within the first {LOOK} rows and columns"
    if rules:
        return f"{source}: {no_statistics(rules)}"
    return (
        f"{source}: its headings fit none of the presets ({', '.join(presets())}). "
        f"Name the statistics in {where}, or choose with --rules. {HOW_TO_RENAME}"
    )


def _is_blank(sheet: Sheet) -> bool:
    return not sheet.text.strip() and not any(cell.strip() for row in sheet.rows for cell in row)

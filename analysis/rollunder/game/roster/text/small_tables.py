"""Turns the tables within a stat block into lines, such as "STR: 60" and "Bite 45%, 1D8"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rollunder.errors import RollunderError
from rollunder.game.dice.notation import has_dice
from rollunder.game.roster import cells
from rollunder.game.roster.io.grids import Grid, Line, Sheet
from rollunder.game.roster.layout import profiles
from rollunder.game.roster.layout.headers import Headings, places_named
from rollunder.game.roster.text.shapes import DASH, VALUE, WORD, is_subtitle, words_of
from rollunder.words import plain

_DAMAGE = {"damage", "dmg", "dam"}
_CHANCE = {"", "attack", "chance", "hit", "rating", "reg", "regular", "skill", "tohit", "value"}
_CHANCE |= {"skillvalue", "skillpercent", "success"}
_FINAL = {"current", "final", "total"}
_MOST_ROWS_OF_VALUES = 5
_A_CHANCE = re.compile(r"^(\d+)|(\d+) ?%")  # 40 (20/8), or Handgun 40%
_REPEATS = {"half", "hard", "fifth", "extreme", "15", "12"}  # the last two are 1/5 and 1/2
_PRINTED_VALUE = re.compile(rf"(?:\d+|{DASH}{{1,2}})\*?(?: ?\(\d+\))?(?= |$)")
_A_CELL = re.compile(rf"{_PRINTED_VALUE.pattern}|\S+")
_A_LABEL = re.compile(r"[^\W\d_]\w*")  # with any slip, as in S1Z


def without_tables(lines: Sequence[Line], game: Headings) -> Iterator[Line]:
    """The same lines, with labelled ones in place of each table, ruled or only spaced."""
    at = 0
    while at < len(lines):
        line = lines[at]
        if line.table:
            yield from _from_table(line.table, game)
            at += 1
        elif spaced := _spaced_table(lines, at, game):
            yield spaced[0]
            at = spaced[1]
        else:
            yield line
            at += 1


def _spaced_table(lines: Sequence[Line], start: int, game: Headings) -> tuple[Line, int] | None:
    """Labels over their values, as a PDF gives them, however wrapped. Returns where it ends too."""
    labels: list[str] = []
    at = start
    while at < len(lines) and len(labels) < 30 and _are_labels(lines[at].text, game, bool(labels)):
        labels += lines[at].text.split()
        at += 1
    if len(game.statistics_in(labels)) < 3:
        return None
    rows: Grid = [[]]
    while at < len(lines) and len(rows) < 4 and (values := _values_in(lines[at].text)):
        if len(rows[-1]) >= len(labels):
            rows.append([])
        rows[-1] += values
        at += 1
    line = Line(lines[start].number, _paired(labels, rows), starts=lines[start].starts)
    # A short row of bonuses cannot be lined up, since its spaces are lost.
    if odd := [row for row in rows if len(row) != len(labels)]:
        under = f"a line of {len(odd[0])}" if odd[0] else "no"
        fault = f"{len(labels)} labels stand over {under} values."
        line = line._replace(text=_paired(labels, [["0"] * len(labels)]), fault=fault)
    return line, at


def _are_labels(text: str, game: Headings, follows_some: bool) -> bool:
    words = text.split()
    if not words or len(words) > 30 or not all(_A_LABEL.fullmatch(word) for word in words):
        return False
    unknown = [word for word in words if not game.meanings(word)]
    is_mostly_known = follows_some or len(unknown) <= len(words) / 2 or len(text) == 1
    return is_mostly_known and all(len(word) <= 4 for word in unknown)


def _values_in(text: str) -> list[str]:
    """A line of values may have a few slips, such as 4O. Each then spoils only its own cell."""
    found = _A_CELL.findall(text)
    slips = [each for each in found if not _PRINTED_VALUE.fullmatch(each)]
    return found if len(slips) <= len(found) / 4 and all(len(each) < 5 for each in slips) else []


def _paired(labels: Sequence[str], rows: Grid) -> str:
    """Each label with all that is under it: dice and their average, or a value and its bonus."""
    pairs = []
    for label, *under in zip_longest(labels, *rows, fillvalue=""):
        values = [text for text in under if not cells.is_empty(text)] or ["-"]
        if label:
            pairs.append(f"{label.rstrip(':')}: {' '.join(values)}")
    return " | ".join(pairs)


def _from_table(table: Sheet, game: Headings) -> Iterator[Line]:
    """Each row is tried as a header of the rest, since a title may stand over the real one."""
    every = zip(table.line_numbers, ([*map(cells.tidy, row)] for row in table.rows), strict=True)
    rows = [(number, row) for number, row in every if any(row)]
    at = 0
    while at < len(rows):
        number, header = rows[at]
        at += 1
        below = [row for _, row in rows[at : at + _MOST_ROWS_OF_VALUES]]
        # Hit locations have such a heading as 1d20.
        if not below or any(map(cells.is_value, header[1:])) or header[0].isdigit():
            yield from _from_row(number, header, game)
        elif len(header) > 1 and any(_is_damage(cell, game) for cell in header):
            yield from _attacks(header, dict(rows[at:]), game)
            return
        elif {"location", "locations"} & {*words_of(" ".join(header))}:
            yield from _locations(header, dict(rows[at:]), game)
            return
        elif profiles.are_parts_of_a_profile([*filter(None, header[1:])]):
            yield from _down(header, dict(rows[at:]), game)
            return
        elif under := _values_under(header, below, game):
            yield from _across(number, header, under, game)
            at += len(under)
        else:
            yield from _from_row(number, header, game)


def _is_damage(heading: str, game: Headings) -> bool:
    """Damage Bonus is not the damage of a weapon."""
    keys = game.meanings(heading)
    is_own_column = bool(keys) and keys[0] in game.rules.combat_columns
    return not (is_own_column or _DAMAGE.isdisjoint(words_of(heading)) or ":" in heading)


def _values_under(header: list[str], below: Grid, game: Headings) -> Grid:
    """The rows of values under a row of labels, if it is one."""
    known = [n for key, n in game.named_in(header).items() if key != "name"]
    if not known or (len(known) < 2 and sum(map(bool, header)) < 3):
        return []
    under: Grid = []
    for row in below:
        values = sum(n < len(row) and bool(VALUE.match(row[n])) for n in known)
        if values < len(known) / 2 or not values:
            break
        under.append(row)
    return under


def _across(number: int, header: list[str], under: Grid, game: Headings) -> Iterator[Line]:
    """The first column may say what each row is, such as Roll or Total."""
    if not VALUE.match(under[0][0]) and game.meanings(header[0]) in ([], ["name"]):
        if not profiles.are_parts_of_a_profile([row[0] or "value" for row in under]):
            return  # It lists characters. Unless it is only an example, it is read as a table.
        under = [under[n] for n in _wanted([row[0] for row in under])]
        header, under = header[1:], [row[1:] for row in under]
    yield Line(number, _paired(header, under), starts="item")


def _down(header: list[str], rows: dict[int, list[str]], game: Headings) -> Iterator[Line]:
    """Under such a header as Stat, Value, Half and Fifth."""
    wanted = _wanted(header)
    for number, row in rows.items():
        kept = [row[n] for n in dict.fromkeys([0, *wanted]) if n < len(row)]
        yield from _from_row(number, kept, game)


def _wanted(titles: list[str]) -> list[int]:
    """Of the parts of a value, its total if there is one, or else all but its fractions."""
    words = [plain(title) for title in titles]
    final = [n for n, word in enumerate(words) if word in _FINAL]
    if not final and "base" in words:
        final = [n for n, word in enumerate(words) if word == "value"]
    if len(final) == 1:
        return final
    return [n for n, word in enumerate(words) if word not in _REPEATS]


def _from_row(number: int, row: list[str], game: Headings) -> Iterator[Line]:
    """A label and then its value, or else cells that each stand alone."""
    first, *rest = [cell for cell in row if cell] or [""]
    is_label = bool(re.fullmatch(rf"{WORD}(?:[ ./&-]+{WORD}){{0,4}}\.?(?: ?\(.+\))?:?", first))
    if rest and is_label and (len(rest) == 1 or VALUE.match(rest[0]) or game.meanings(first)):
        texts = [f"{first.rstrip(':')}: {' '.join(rest)}"]
    else:
        texts = [first, *rest]
    yield from (Line(number, text, starts="item") for text in texts)


def _locations(header: list[str], rows: dict[int, list[str]], game: Headings) -> Iterator[Line]:
    """Armour and health as 4/6, in one column or two, or armour alone."""
    words = [set(words_of(cell)) for cell in header]
    names = next(n for n, each in enumerate(words) if each & {"location", "locations"})
    wanted = [{"ap", "armour", "armor"}, {"hp", "health", "points", "wounds"}]
    columns = [n for each in wanted for n, own in enumerate(words) if own & each and n != names]
    for number, row in rows.items():
        row = [*row, *[""] * len(header)]
        name = re.sub(rf"^[\d ]*(?:{DASH}[\d ]+)?", "", row[names])
        value = "/".join(row[n].replace(" ", "") or "-" for n in dict.fromkeys(columns))
        if "/" not in value and columns and places_named(plain(name), game.rules):
            name = f"{'Armour' if words[columns[0]] & wanted[0] else 'Health'} {name}"
        yield Line(number, f"{name}: {value}", starts="item")


def _attacks(header: list[str], rows: dict[int, list[str]], game: Headings) -> Iterator[Line]:
    damage = next(n for n, cell in enumerate(header) if _is_damage(cell, game))
    for number, row in rows.items():
        row = [*row, *[""] * len(header)][: len(header)]
        if sum(map(bool, row)) < 2 and not has_dice(row[damage]):
            yield from _from_row(number, row, game)
            continue
        scores = (cell for h, cell in zip(header[1:], row[1:], strict=True) if plain(h) in _CHANCE)
        chances = (_A_CHANCE.search(cell) for cell in scores if not has_dice(cell))
        chance = next((f"{found[1] or found[2]}%" for found in chances if found), "")
        others = [
            (heading, cell)
            for n, (heading, cell) in enumerate(zip(header, row, strict=True))
            if n not in (0, damage) and not cells.is_empty(cell)
            if not (chance and plain(heading) in _CHANCE | _REPEATS)
        ]
        name = f"{row[0]} {chance}".strip() if damage else ""
        if cells.is_empty(row[damage]):
            yield Line(number, name, starts="item")  # such as Dodge
            continue
        try:
            qualities, unread = _qualities(others, game)
        except RollunderError as error:
            yield Line(number, f"Weapon: {name}", starts="item", fault=str(error))
            continue
        text = ", ".join(filter(None, [name, row[damage], *qualities]))
        yield Line(number, f"Weapon: {text}", starts="item")
        if unread:
            yield Line(number, f"{row[0]}: {', '.join(unread)}", starts="item", is_aside=True)


def _qualities(others: Iterable[tuple[str, str]], game: Headings) -> tuple[list[str], list[str]]:
    """A weapon's other cells: those that the rules know, as an attack prints them, and the rest."""
    words, known, unread = game.rules.vocabulary, [], []
    for heading, cell in others:
        is_list = is_subtitle(heading) or plain(heading) in ("qualities", "effects", "class")
        for item in words.qualities_under("qualities" if is_list else heading, cell):
            if words.quality(item) is not None:
                known.append(item)
            else:
                unread.append(item)
    return known, unread

"""The roster as a grid of cells: what is wrong in each, and every way of changing it.

Only a CSV or TSV file is edited in place. For any other roster, the first change makes a clean
copy, and points the study at it. The user's own files are then left as they were.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rollunder import files, limits, spreadsheets
from rollunder.commands._options import as_varied
from rollunder.commands.sheet import SheetResult, sheet
from rollunder.errors import RollunderError, notices_held
from rollunder.game.roster import cells
from rollunder.game.roster.characters import Character, Roster
from rollunder.game.roster.clean import clean_rows
from rollunder.game.roster.io.grids import Grid
from rollunder.game.roster.layout.blocks import blocks_of
from rollunder.game.roster.layout.headers import SKILLS
from rollunder.game.roster.layout.model import Layout, transposed
from rollunder.game.roster.reading import load_roster
from rollunder.game.roster.writing import as_text, only_table, write_roster
from rollunder.workbench.folder import Folder, Game, unused_name

Spot = tuple[int, int]  # a cell's row and column, from 0


class RosterGrid:
    """The cells of the file that a change would be saved to."""

    def __init__(self, game: Game) -> None:
        self.roster = game.roster
        layout = only_table(self.roster)
        path = layout.sheet.path if layout else None
        is_editable = (
            path and path.suffix.lower() in (".csv", ".tsv") and files.is_inside(".", path)
        )
        # A file in an encoding that the study names could not hold all that may be typed.
        self.is_copy = not is_editable or bool(game.study.encoding)
        self.path = unused_name("roster", ".csv") if self.is_copy or not path else path
        if self.is_copy:
            self.roster = _clean_copy(self.roster, self.path)
        self.layout = _table_of(self.roster)

    @property
    def rows(self) -> Grid:
        sheet = self.layout.sheet
        return [
            [*map(cells.unguarded, row), *[""] * (sheet.width - len(row))] for row in sheet.rows
        ]

    def marks(self, understood: SheetResult) -> dict[Spot, list[str]]:
        """What stops a character, on the cell that it is about, or else on its name."""
        found: dict[Spot, list[str]] = defaultdict(list)
        why = [*zip(understood.unable.name, understood.unable.why, strict=True)]
        why += [(each.name, each.lacks(key)) for each in self.roster for key in each.origin.faults
                if each.origin.fields[key].key != SKILLS]  # fmt: skip
        for name, says in dict.fromkeys(why):
            origin = self.roster[name].origin
            every = [*origin.fields.values(), *origin.left_over]
            field = next(
                (f for f in every if says.startswith(f"{f.place}:")), origin.fields["name"]
            )
            _, row, column = self.layout.cell(field.row, field.column)
            whose = name if field.key == "name" or not field.label else f"{name}, {field.label}"
            found[row, column].append(f"{whose}: {says.removeprefix(f'{field.place}: ')}")
        return found

    def edited(self, texts: Mapping[Spot, str], removed: Iterable[int]) -> bytes:
        rows = self.rows
        height = max([len(rows), *(row + 1 for (row, _), text in texts.items() if text)])
        width = max([len(rows[0]), *(column + 1 for (_, column), text in texts.items() if text)])
        limits.at_most(height * width, limits.ROSTER_CELLS, f"cells in {self.path}")
        rows = [[*row, *[""] * (width - len(row))] for row in [*rows, *[[]] * (height - len(rows))]]
        for (row, column), text in texts.items():
            # A box shows a cell of several lines on one, which is no edit.
            if row < height and column < width and text.split() != rows[row][column].split():
                rows[row][column] = text
        gone = set(removed)
        return self._bytes([row for number, row in enumerate(rows) if number not in gone])

    def with_more(self, newcomers: Roster) -> bytes:
        """Add characters under the last header. It gains any columns that it lacks."""
        rows = transposed(self.rows) if self.layout.across else self.rows
        block, meanings = blocks_of(self.layout)[-1], self.layout.headings.meanings
        labels = [*block.labels, *[""] * (len(rows[0]) - len(block.labels))]
        name_column = self.roster.characters[-1].origin.fields["name"].column
        header, *body = clean_rows(newcomers)
        columns = [name_column]
        for heading in header[1:]:
            means = meanings(heading) or [heading.casefold()]
            alike = (n for n, x in enumerate(labels) if (meanings(x) or [x.casefold()]) == means)
            columns.append(column := next(alike, len(labels)))
            if column == len(labels):
                labels.append(heading)
                rows[block.top] = [*rows[block.top], heading]
        taken = {name.casefold() for name in self.roster.names}
        for row in body:
            names = (f"{row[0]} {n}" if n > 1 else row[0] for n in range(1, len(taken) + 3))
            row[0] = next(name for name in names if name.casefold() not in taken)
            taken.add(row[0].casefold())
            placed = dict(zip(columns, row, strict=True))
            rows.append([placed.get(n, "") for n in range(len(labels))])
        rows = [[*row, *[""] * (len(labels) - len(row))] for row in rows]
        return self._bytes(transposed(rows) if self.layout.across else rows)

    def with_changed(self, changed: Sequence[Character], game: Game) -> bytes:
        """Write characters as some advice would have them. It is refused unless they read so."""
        wanted = {character.origin.fields["name"].text: character for character in changed}
        after = self.roster.only(_like(wanted.get(each.name, each), each) for each in self.roster)
        with files.scratch_folder() as scratch, notices_held():
            data = write_roster(self.roster, after, scratch / self.path.name).read_bytes()
        again = self.check(data, game)
        for meant, read in zip(after, again, strict=True):
            if not _says_the_same(meant, read):
                raise RollunderError(
                    f"{meant.name}'s cells cannot be made to say that. Edit them under Characters."
                )
        return data

    def check(self, data: bytes, game: Game) -> Roster:
        """The roster as it would be read. A change after which it would not open is refused."""
        study = game.study
        encoding, column = (None, None) if self.is_copy else (study.encoding, study.column)
        with files.as_if_saved({self.path: data}), notices_held():
            return load_roster(self.path, self.roster.rules, encoding=encoding, column=column)

    def _bytes(self, rows: Grid) -> bytes:
        return as_text(self.layout.sheet, rows, self.path.suffix.lower())

    def save(self, folder: Folder, says: str, data: bytes) -> None:
        if self.is_copy:
            says += f", in a new {self.path}. The files that it was made from are as they were"
        folder.save_roster(says, self.path, data, self.check(data, folder.game()))


def understood(roster: Roster) -> SheetResult:
    with notices_held():
        return sheet(roster)


def supposed(game: Game, typed: Sequence[str]) -> dict[str, list[Character]]:
    """An offer to keep the numbers that a question supposes."""
    if not typed:
        return {}
    with notices_held():
        after = as_varied(lambda: game.roster, {"suppose": typed})
    changed = [each for each in after if each not in game.roster.characters]
    return {"Keep these numbers in the roster": changed} if changed else {}


def pasted(name: str, data: bytes, game: Game) -> Roster:
    """Characters from text or a file that is not in the folder."""
    path = Path(Path(name.replace("#", " ")).name or "pasted.txt")
    with files.as_if_saved({path: data}), notices_held():
        return load_roster(path, game.rules)


def replace_roster(folder: Folder, newcomers: Roster) -> None:
    """In a new file, so that one wrong press cannot lose the old characters."""
    path, data = unused_name("roster", ".csv"), spreadsheets.csv_file(clean_rows(newcomers))
    says = f"The characters are now those in {path}, and the old file is as it was"
    folder.save_roster(says, path, data, newcomers)


def _clean_copy(roster: Roster, path: Path) -> Roster:
    if roster.beside:
        raise RollunderError(
            f"{roster.label} has tables of weapons or armour too, which a grid cannot hold. Edit "
            "it in its own program, and this page will follow."
        )
    data = spreadsheets.csv_file(clean_rows(roster))
    with files.as_if_saved({path: data}), notices_held():
        return load_roster(path, roster.rules)


def _table_of(roster: Roster) -> Layout:
    layout = only_table(roster)
    assert layout
    return layout


def _like(model: Character, character: Character) -> Character:
    """The character in its own row and under its own name, with all that `model` has."""
    return replace(character, numbers=model.numbers, weapons=model.weapons, choices=model.choices)


def _says_the_same(meant: Character, read: Character) -> bool:
    numbers = {key.casefold(): number for key, number in read.numbers.items()}
    return (
        all(numbers.get(key.casefold(), 0) == number for key, number in meant.numbers.items())
        and {*meant.talents} == {*read.talents}
        and all(
            [a.weapon for a in meant.attacks(slot, rules)]
            == [a.weapon for a in read.attacks(slot, rules)]
            for slot, rules in ((slot, meant.origin.headings.rules) for slot in meant.weapons)
            if meant.weapons[slot] != read.weapons.get(slot)
        )
    )

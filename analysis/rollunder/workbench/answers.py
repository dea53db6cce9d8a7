"""What a page shows of a result, and the files that it can be taken away as."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import cast

from rollunder import files, spreadsheets
from rollunder.errors import RollunderError, choose, notices_held, quoted
from rollunder.game.roster.characters import Character
from rollunder.output import exports
from rollunder.output.charts.chart import STYLES, Style
from rollunder.output.result import Result
from rollunder.output.tables import Printout, Table
from rollunder.workbench.pages import PAGES, label_of
from rollunder.workbench.questions import Question, as_typed, parameters_of
from rollunder.workbench.tasks import Answer, Task

_drawing = threading.Lock()  # matplotlib's settings are shared by all threads
_SCREEN_DPI, _PAPER_DPI = 150, 300
_NARROW = 42  # characters


class Shown:
    """A task's latest answer, for answer.html."""

    def __init__(self, task: Task) -> None:
        self.task, self.number = task, len(task.answers) - 1
        self.answer = task.answers[self.number]
        self.result, self.given = self.answer.result, task.question.given

    @property
    def is_first_look(self) -> bool:
        return self.number < len(self.task.lines) - 1

    @cached_property
    def printout(self) -> Printout | None:
        if self.result is None:
            return None
        plain = self.result.printout()
        tables = [replace(each, footnote=self.worded(each.footnote)) for each in plain.tables]
        return replace(plain, tables=tables, notes=[*map(self.worded, plain.notes)])

    def worded(self, text: str) -> str:
        return with_labels(self.task.question.command, text)

    @cached_property
    def has_chart(self) -> bool:
        with suppress(RollunderError), notices_held():
            return self.result is not None and bool(self.result.chart(None))
        return False

    @property
    def is_narrow(self) -> bool:
        """Whether its tables can stand beside its chart."""
        tables = self.printout.tables if self.printout else ()
        return all(_width(table) <= _NARROW for table in tables)

    @property
    def related(self) -> dict[str, str]:
        """By title, the address of each other question that can be asked of the same sides."""
        if self.task.question.command != "fight":
            return {}
        # Encounters tries each foe at several head counts.
        foes = [*dict.fromkeys(re.sub(r"\*\d+$", "", word) for word in self.given["b"])]
        shared = {**self.given, "party": self.given["a"], "foes": foes}
        addresses = {}
        for command in ("encounters", "tune", "worth", "spend"):
            known = parameters_of(command).keys() - {"by"}
            given = {name: words for name, words in shared.items() if name in known}
            addresses[PAGES[command].title] = Question(command, given).address
        return addresses

    @cached_property
    def proposals(self) -> Mapping[str, Sequence[Character]]:
        """What could be written to the roster: some advice, or the numbers that were supposed."""
        return {} if self.result is None else {**self.result.proposed, **self.task.supposed}

    @property
    def command_line(self) -> str:
        """An exact answer needs no seed."""
        words = list(self.answer.words)
        if self.result and self.result.seed is None and "--seed" in words:
            del words[words.index("--seed") : words.index("--seed") + 2]
        return as_typed(["rollunder", self.task.question.command, *words])

    @property
    def is_comparable(self) -> bool:
        """A story or a report has no figures to set beside others."""
        return bool(self.printout and self.printout.tables) and "replay" not in self.given

    def is_like(self, earlier: Task) -> bool:
        """Whether that one's answer has the same kind of table as this."""
        was = earlier.question
        is_same_kind = was.command == self.task.question.command and bool(earlier.answers)
        return is_same_kind and was.given.get("by") == self.given.get("by")

    def equals(self, earlier: "Shown") -> bool:
        """Whether every figure is as it was. The seed is the same, so a change had no effect."""
        now, was = self.result, earlier.result
        return bool(now and was and now.table.equals(was.table) and now.tables() == was.tables())

    def differences(self, earlier: Task) -> Iterator[str]:
        """What an earlier question had, where this one has something else."""
        old, command = earlier.question.given, earlier.question.command
        for name in {**old, **self.given}:
            if old.get(name) == self.given.get(name):
                continue
            if name == "suppose":
                yield ", ".join(old.get(name, ())) or "the roster's numbers"
            else:
                yield f"{label_of(command, name)}: {', '.join(old.get(name, ())) or 'as usual'}"
        if earlier.stamp != self.task.stamp:
            yield "the files as they were"


def with_labels(command: str, text: str) -> str:
    """A message with its page's own label in place of each option, such as --count."""
    known = parameters_of(command)

    def label(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        return quoted(label_of(command, name)) if name in known else option[0]

    return re.sub(r"(?<![\w-])--([a-z][a-z-]*)", label, text)


def _width(table: Table) -> int:
    """In characters, once its headings and any long cells have wrapped."""
    return sum(
        2 + max([*map(len, heading.split()), *(min(len(cell), 20) for cell in cells)], default=0)
        for heading, *cells in zip(table.header, *table.rows, strict=False)
    )


def chart(result: Result, kind: str, view: str | None, style: str, size: str) -> bytes:
    """`size` is "phone" or "screen" for a page, and anything else for a file to keep."""
    look = cast(Style, choose("style", style, STYLES))
    kind = choose("kind of chart", kind, [suffix[1:] for suffix in exports.CHARTS])
    dpi = {"phone": 2 * _SCREEN_DPI - 100, "screen": _SCREEN_DPI}.get(size, _PAPER_DPI)
    with _drawing, notices_held():
        return result.picture(view, kind, dpi, style=look, narrow=size == "phone").data


def whole_table(result: Result, kind: str) -> bytes:
    """As `-o` saves it."""
    suffix = choose("kind of table", f".{kind}", exports.TABLES)
    with files.scratch_folder() as scratch:
        return result.save(scratch / f"table{suffix}").read_bytes()


def shown_table(answer: Answer, number: int) -> bytes:
    """One table as the page shows it, rounded for a person to read."""
    tables = answer.result.printout().tables if answer.result else ()
    if number >= len(tables):
        raise RollunderError("There is no such table.")
    return spreadsheets.csv_file([tables[number].header, *tables[number].rows])

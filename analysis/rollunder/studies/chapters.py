"""Reads an executed notebook as a chapter: its words, results and findings, without its code."""

import base64
import pickle
import re
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from rollunder.output.charts.chart import Picture
from rollunder.studies.claims import Finding
from rollunder.studies.exhibits import Exhibit

# A report's kernels import this file, and should not wait for nbformat.
if TYPE_CHECKING:
    from nbformat import NotebookNode

# An output's metadata under this key names the file that holds its exhibit or findings.
MARK = "rollunder"
# The file in which a report hands its study to the notebooks.
BRIEF = "brief.pickle"


@dataclass(frozen=True)
class Passage:
    """A part of a chapter that is only words: Markdown, a note, or what a cell printed."""

    kind: Literal["markdown", "html", "text", "note"]
    text: str


@dataclass
class Chapter:
    """One notebook's part of the report. `parts` are in the notebook's order."""

    title: str
    findings: list[Finding] = field(default_factory=list)
    parts: list[Passage | Exhibit] = field(default_factory=list)

    @property
    def exhibits(self) -> list[Exhibit]:
        return [part for part in self.parts if isinstance(part, Exhibit)]

    def beside(self, exhibit: Exhibit | None) -> list[Finding]:
        """The findings that an exhibit shows. With None, those that no exhibit shows."""
        names = {each.name for each in self.exhibits}
        wanted = exhibit.name if exhibit else None
        return [f for f in self.findings if (f.chart if f.chart in names else None) == wanted]

    def add(self, items: list[Passage | Exhibit | list[Finding]]) -> None:
        for item in items:
            if isinstance(item, list):
                self.findings += item
            else:
                self.parts.append(item)

    def rename(self, taken: set[str]) -> None:
        """Give each exhibit a name that no other has, and point its findings to that."""
        renamed: dict[str, str] = {}
        for n, part in enumerate(self.parts):
            if isinstance(part, Exhibit):
                self.parts[n] = replace(part, name=(name := unused(part.name, taken)))
                renamed.setdefault(part.name, name)
        self.findings = [replace(f, chart=renamed.get(f.chart, "")) for f in self.findings]


def unused(name: str, taken: set[str]) -> str:
    """`name`, or that with a number, and then count it as taken."""
    candidates = chain([name], (f"{name}-{n}" for n in count(2)))
    free = next(each for each in candidates if each not in taken)
    taken.add(free)
    return free


def chapter_of(notebook: "NotebookNode", name: str, scratch: Path, taken: set[str]) -> Chapter:
    """Read an executed notebook as a chapter.

    `name` is its title if it has no heading. `scratch` is the folder where its cells left their
    exhibits and findings. `taken` has the names of the report's exhibits, and gains this chapter's.
    """
    chapter, words = Chapter(""), list[Passage]()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            items = [
                item for out in cell.outputs if (item := _item(out, name, scratch)) is not None
            ]
            # Words that introduce a result go with it, when these rules give it nothing to show.
            if items or "optional" not in cell.metadata.get("tags", ()):
                chapter.parts += words
            words = []
            chapter.add(items)
        elif cell.cell_type == "markdown":
            if not chapter.title and (heading := re.match(r"\s*# +(.+)", cell.source)):
                chapter.title = heading[1].strip()
                chapter.parts.append(Passage("markdown", cell.source[heading.end() :]))
            else:
                words.append(Passage("markdown", cell.source))
    chapter.parts += words
    chapter.title = chapter.title or name
    chapter.rename(taken)
    return chapter


def _item(
    output: "NotebookNode", name: str, scratch: Path
) -> Passage | Exhibit | list[Finding] | None:
    """What one of a cell's outputs adds to the chapter, if anything."""
    if output.output_type == "stream":
        return Passage("text", output.text) if output.name == "stdout" else None
    data = output.get("data", {})
    mark = output.get("metadata", {}).pop(MARK, None)
    # Unpickling runs code, so a mark can name only a file that this run has left.
    if mark in [file.name for file in scratch.iterdir()]:
        item: Passage | Exhibit | list[Finding] = pickle.loads((scratch / mark).read_bytes())
        return item
    if "image/png" in data:
        picture = Picture(base64.b64decode(data["image/png"]), f"A chart from the notebook {name}.")
        return Exhibit("figure", picture=picture)
    if "text/html" in data:
        return Passage("html", data["text/html"])
    if "text/markdown" in data:
        return Passage("markdown", data["text/markdown"])
    # What is left of the form <Axes: ...> is code talking, not a result.
    text = data.get("text/plain", "<")
    return None if text.startswith(("<", "[<")) else Passage("text", text)

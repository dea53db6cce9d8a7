"""Lays chapters out as one self-contained page, or as Markdown with figures."""

import base64
import gzip
import hashlib
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rollunder import spreadsheets
from rollunder.output import markup
from rollunder.output.exports import rows_of
from rollunder.output.result import ruled
from rollunder.output.tables import Table
from rollunder.studies import prose
from rollunder.studies.agreement import verdict
from rollunder.studies.chapters import Chapter, Passage
from rollunder.studies.claims import Finding
from rollunder.studies.exhibits import Exhibit
from rollunder.studies.study import Study

_TEMPLATES = Path(__file__).parent / "templates"
_HEADLINES = 5
# The letters that fit across A4 in a printed table, and the most that a column of words needs.
_LETTERS_ON_PAPER, _LETTERS_BEFORE_WRAPPING = 112, 24


@dataclass(frozen=True)
class Contents:
    """All that a report says, from which its page and its other files are made."""

    study: Study
    chapters: list[Chapter]
    notices: list[str]

    @property
    def exhibits(self) -> list[Exhibit]:
        return [exhibit for chapter in self.chapters for exhibit in chapter.exhibits]

    @property
    def findings(self) -> list[Finding]:
        return [finding for chapter in self.chapters for finding in chapter.findings]

    @property
    def headlines(self) -> list[tuple[Finding, int]]:
        """The findings that open the report, each with the number of its chapter."""
        found = [(f, n) for n, each in enumerate(self.chapters) for f in each.findings if f.weight]
        return sorted(found, key=lambda pair: -pair[0].weight)[:_HEADLINES]

    @property
    def assumptions(self) -> dict[str, list[str]]:
        """Everything that we assumed, once, with any alternatives to it."""
        own = self.study.rules.assumptions()
        found = {each.says: [other.says for other in each.alternatives] for each in own}
        users: list[Finding | Exhibit] = [*self.findings, *self.exhibits]
        return found | {says: found.get(says, []) for each in users for says in each.assumptions}

    def figures(self) -> dict[str, bytes]:
        """Each chart as a PNG, by its path in the report's folder."""
        return {
            f"figures/{each.name}.png": each.picture.data for each in self.exhibits if each.picture
        }

    def tables(self) -> dict[str, bytes]:
        """Each table as a CSV, by its path in the report's folder."""
        return {
            f"tables/{each.name}.csv": spreadsheets.csv_file(rows_of(each.table))
            for each in self.exhibits
            if each.table is not None
        }

    def rendered(self, template: str, **more: object) -> bytes:
        """Fill in a Jinja template from templates/. `more` gives it further variables."""
        jinja = Environment(
            loader=FileSystemLoader(_TEMPLATES),
            autoescape=template.endswith(".html"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        jinja.filters |= {
            "md": markup.markdown_text,
            "md_table": markup.markdown_table,
            "html_table": markup.html_table,
            "on_paper": _on_paper,
            "base64": _base64,
            "prose": prose.prose_as_html,
            "md_prose": prose.prose_as_markdown,
            "md_fenced": prose.fenced,
            "md_html": prose.html_block,
        }
        jinja.tests["passage"] = lambda part: isinstance(part, Passage)
        agrees, agreement = verdict([each.agreement for each in self.exhibits if each.agreement])
        text = jinja.get_template(template).render(
            study=self.study,
            rules=self.study.rules,
            game=ruled(self.study.rules.title, self.study.rules.house_rules()),
            chapters=self.chapters,
            headlines=self.headlines,
            assumptions=self.assumptions,
            marked=any(finding.assumptions for finding in self.findings),
            notices=self.notices,
            agrees=agrees,
            agreement=agreement,
            version=version("rollunder"),
            numpy=version("numpy"),
            **more,
        )
        return text.encode("utf-8", "replace")

    def as_html(self, tables: dict[str, bytes], calculator: dict[str, object]) -> bytes:
        """The page, with its scripts, its styles, the CSVs of `tables` and the calculator."""
        script, style = (
            "\n".join(path.read_text("utf-8") for path in sorted(_TEMPLATES.glob(kind)))
            for kind in ("*.js", "*.css")
        )
        # Packed, so that even the largest table can travel inside the page.
        packed = {name: _base64(gzip.compress(data, 6, mtime=0)) for name, data in tables.items()}
        digest = _base64(hashlib.sha256(script.encode()).digest())
        assets = {"script": script, "digest": digest, "style": style}
        return self.rendered("report.html", packed=packed, calculator=calculator, **assets)


def _on_paper(table: Table) -> list[Table]:
    """The table in parts that each fit across the page, with the columns that name its rows."""
    table = table.cut(markup.MOST_ROWS, markup.MOST_COLUMNS)
    widths = [
        min(max(map(len, [*heading.split(), *cells, ""])), _LETTERS_BEFORE_WRAPPING) + 2
        for heading, *cells in zip(table.header, *table.rows, strict=True)
    ]
    labels = list(range(table.labels))
    groups = [labels.copy()]
    for n in range(table.labels, len(widths)):
        if groups[-1] != labels and sum(widths[m] for m in (*groups[-1], n)) > _LETTERS_ON_PAPER:
            groups.append(labels.copy())
        groups[-1].append(n)
    return [
        replace(
            table,
            title=f"{table.title} ({number} of {len(groups)})",
            header=[table.header[n] for n in group],
            rows=[[row[n] for n in group] for row in table.rows],
            footnote=table.footnote if number == len(groups) else "",
        )
        for number, group in enumerate(groups, 1)
    ]


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()

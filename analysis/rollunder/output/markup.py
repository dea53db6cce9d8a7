"""A result as HTML or Markdown, in which users' text stays text."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from rollunder.output.tables import Printout, Table

MOST_ROWS, MOST_COLUMNS = 250, 60
# Jupyter typesets $...$ in any output that lacks these classes.
PLAIN_TEXT = 'class="tex2jax_ignore mathjax_ignore"'


def html_table(table: Table) -> str:
    """A table with its title and footnote, cut to the size that a page can hold."""
    table = table.cut(MOST_ROWS, MOST_COLUMNS)
    aligns = [f' style="text-align:{"right" if numeric else "left"}"' for numeric in table.numeric]
    # The longest of the columns that name a row stays in view when the rest scroll.
    lengths = [sum(len(row[n]) for row in table.rows) for n in range(table.labels)]
    if lengths:
        aligns[lengths.index(max(lengths))] += ' class="name"'
    head = "".join(
        f'<th scope="col"{align}>{escape(cell)}</th>'
        for cell, align in zip(table.header, aligns, strict=True)
    )
    rows = (
        "".join(f"<td{align}>{escape(cell)}</td>" for cell, align in zip(row, aligns, strict=True))
        for row in table.rows
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    footnote = f"<p><small>{escape(table.footnote)}</small></p>" if table.footnote else ""
    html = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    title = f"<p><b>{escape(table.title)}</b></p>"
    return f'{title}<div class="scroll" style="overflow:auto">{html}</div>{footnote}'


def html_list(lines: Sequence[str]) -> str:
    return f"<ul {PLAIN_TEXT}>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"


def as_html(printout: Printout) -> str:
    """A whole result, for a notebook, with its lists folded away."""
    parts = [html_table(table) for table in printout.tables]
    parts += [f"<p>{escape(note)}</p>" for note in printout.notes]
    parts.append(f"<p><small>{escape(printout.provenance)}</small></p>")
    folded = {"House rules": printout.house_rules, "What we assumed": printout.assumptions}
    folded["In the roster"] = printout.notices
    parts += [
        f"<details><summary>{heading} ({len(lines)})</summary>{html_list(lines)}</details>"
        for heading, lines in folded.items()
        if lines
    ]
    return f"<div {PLAIN_TEXT}>{''.join(parts)}</div>"


def markdown_text(text: str) -> str:
    """Text on one line, escaped so that Markdown shows it as it is."""
    text = re.sub(r"([\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
    # What would start a heading, a list or a rule.
    text = re.sub(r"^([#+=-]+|\d+[.)])(?= |$)", lambda m: f"{m[0][:-1]}\\{m[0][-1]}", text)
    return escape(text, quote=False)


def _markdown_lines(table: Table) -> Iterator[str]:
    if table.title:
        yield f"**{markdown_text(table.title)}**\n\n"
    yield f"| {' | '.join(map(markdown_text, table.header))} |\n"
    yield f"| {' | '.join('---:' if numeric else ':---' for numeric in table.numeric)} |"
    for row in table.rows:
        yield f"\n| {' | '.join(map(markdown_text, row))} |"
    if table.footnote:
        yield f"\n\n{markdown_text(table.footnote)}"


def markdown_table(table: Table) -> str:
    return "".join(_markdown_lines(table))


def markdown_pieces(printout: Printout) -> Iterator[str]:
    """A whole result as Markdown, a part at a time."""
    for table in printout.tables:
        yield from _markdown_lines(table)
        yield "\n\n"
    parts = list(map(markdown_text, filter(None, (*printout.notes, printout.provenance))))
    for heading, lines in printout.lists:
        parts += [heading, "\n".join(f"- {markdown_text(line)}" for line in lines)]
    yield "\n\n".join(parts) + "\n"

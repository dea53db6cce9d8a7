"""A result as HTML or Markdown, in which users' text stays text."""

import re
from html import escape

from rollunder.present.panels import Panel
from rollunder.present.result import Result
from rollunder.present.terminal import assumed
from rollunder.present.views import panels

_MOST_ROWS, _MOST_COLUMNS = 250, 60
# Jupyter typesets $...$ in any output that lacks these classes.
PLAIN_TEXT = 'class="tex2jax_ignore mathjax_ignore"'


def html_table(panel: Panel) -> str:
    panel = panel.cut(_MOST_ROWS, _MOST_COLUMNS)
    aligns = [f' style="text-align:{"right" if numeric else "left"}"' for numeric in panel.numeric]
    head = "".join(
        f'<th scope="col"{align}>{escape(cell)}</th>'
        for cell, align in zip(panel.header, aligns, strict=True)
    )
    rows = (
        "".join(f"<td{align}>{escape(cell)}</td>" for cell, align in zip(row, aligns, strict=True))
        for row in panel.rows
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    footnote = f"<p><small>{escape(panel.footnote)}</small></p>" if panel.footnote else ""
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return (
        f'<p><b>{escape(panel.title)}</b></p><div class="scroll" '
        f'style="overflow:auto">{table}</div>{footnote}'
    )


def html_list(lines: list[str]) -> str:
    return f"<ul {PLAIN_TEXT}>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"


def as_html(result: Result) -> str:
    parts = [html_table(panel) for panel in panels(result)]
    parts += [f"<p>{escape(note)}</p>" for note in result.notes]
    parts.append(f"<p><small>{escape(result.provenance)}</small></p>")
    for heading, lines in (
        ("House rules", result.rule_set.house_rules()),
        ("What we assumed", assumed(result)),
    ):
        if lines:
            parts.append(
                f"<details><summary>{heading} ({len(lines)})</summary>{html_list(lines)}</details>"
            )
    return f"<div {PLAIN_TEXT}>{''.join(parts)}</div>"


def markdown_text(text: str) -> str:
    text = re.sub(r"([\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
    text = re.sub(
        r"^([#+=-]|\d+[.)])(?= |$)", lambda start: f"{start[0][:-1]}\\{start[0][-1]}", text
    )
    return escape(text, quote=False)


def markdown_table(panel: Panel) -> str:
    rule = ["---:" if numeric else ":---" for numeric in panel.numeric]
    rows = [
        list(map(markdown_text, panel.header)),
        rule,
        *(list(map(markdown_text, row)) for row in panel.rows),
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join(
        filter(None, [f"**{markdown_text(panel.title)}**", table, markdown_text(panel.footnote)])
    )


def as_markdown(result: Result) -> str:
    parts = [
        *map(markdown_table, panels(result)),
        *map(markdown_text, (*result.notes, result.provenance)),
    ]
    for heading, lines in (
        ("House rules:", result.rule_set.house_rules()),
        ("Assumed:", assumed(result)),
    ):
        if lines:
            parts += [heading, "\n".join(f"- {markdown_text(line)}" for line in lines)]
    return "\n\n".join(parts) + "\n"

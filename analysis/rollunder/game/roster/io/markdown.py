"""Reads the tables of a Markdown page, with each cell as the text that it shows."""

import itertools
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table
from markdown_it.token import Token
from markdown_it.utils import EnvType

from rollunder import limits
from rollunder.errors import RollunderError
from rollunder.game.roster.io.grids import LONGEST_CELL, MARKDOWN, Grid, Sheet
from rollunder.words import listed

_MOST_ROWS = 5 * limits.CHARACTERS  # room for a header over each, and for other tables
_MARKUP = re.compile(r"[*_`\[<&\\]")
# To Markdown, 1D6*2+1D4*2 is 1D62+1D42 with some italics.
_TIMES = re.compile(r"(?<=[\w)])\*(?=[\w(])")
# Other tags stay in the text, so that 45<sup>1</sup> is not 451.
_STYLING = re.compile(r"<!--|</?(a|b|center|code|em|font|i|small|span|strong|u)\b", re.IGNORECASE)
_BREAK = re.compile(r"</?br\b", re.IGNORECASE)
_BAR = re.compile(r"(?<!\\)\|")  # an escaped one, as in an Obsidian link, parts no cells
_COMMENTS = {"<!--": "-->", "%%": "%%"}  # HTML's, and Obsidian's
_QUOTED = re.compile(r'(?<![^|]) *"((?:[^"]|"")*+)"(?![^|])')


def read(text: str, path: Path) -> list[Sheet]:
    """A sheet for each table, named after its section, or none if the text is not Markdown."""
    parser = MarkdownIt("zero", {"html": True, "maxNesting": limits.NESTING + 1})
    parser.enable(["blockquote", "fence", "heading", "lheading", "reference"])
    parser.enable(["backticks", "emphasis", "entity", "escape", "html_inline", "image", "link"])
    for name, rule in (("comment", _comment), ("row", _row)):
        parser.block.ruler.before("blockquote", name, rule, {"alt": ["paragraph", "reference"]})
    links: EnvType = {}
    tokens: list[Token] = []
    parser.block.parse(re.sub(r"\r\n?", "\n", text), parser, links, tokens)
    if [token.type for token in tokens] == ["fence"]:
        # A fence round the whole file is only the wrapping that it was copied in.
        (fence,), tokens = tokens, []
        parser.block.parse(
            "\n" * (fence.map or [0])[0] + f"\n{fence.content}", parser, links, tokens
        )
    hidden = [token for token in tokens if token.type in ("comment", "fence")]
    tokens = [token for token in tokens if token.type != "comment"]
    starts = [f"line {token.map[0] + 1}" for token in hidden if token.map and "|" in token.content]
    says = f"{path}, {listed(starts)}: a comment or a code fence is not read as a table."
    notices = (says,) if starts else ()
    # The parser would drop what lies deeper, and the rest of the page with it.
    depth = max((token.level + 1 for token in tokens if token.type == "blockquote_open"), default=0)
    limits.at_most(depth, limits.NESTING, f"levels of nesting in {path}")
    if not any(token.info == "header" for token in tokens):
        # With no sheet, the hidden table would be read as text that is split by bars.
        has_table = any(re.search(r"-:? ?\|", token.content) for token in hidden)
        return [Sheet(str(path), [], fault=says, path=path, notices=notices)] if has_table else []
    tables = _tables(tokens)
    limits.at_most(len(tables), limits.CHARACTERS, f"tables in {path}")
    # Markup is slow to read, so what cannot be a roster is refused first.
    rows = sum(len(lines) for _, lines, _ in tables)
    limits.at_most(rows, _MOST_ROWS, f"rows in the tables of {path}")

    @cache
    def shown(cell: str, parting: str) -> str:
        if len(cell) > LONGEST_CELL:
            raise RollunderError(f"{path} has too long a cell. The limit is {LONGEST_CELL:,}.")
        if not _MARKUP.search(cell):
            return cell.strip()
        return _text(parser.inline.parse(_TIMES.sub(r"\\*", cell), parser, links, []), parting)

    return [
        Sheet(
            str(path),
            [
                [shown(cell, "; " if number else " ") for cell in row]
                for number, row in enumerate(_cells(list(lines.values())))
            ],
            name=shown(section[:LONGEST_CELL], " "),
            separator="|",
            path=path,
            format=MARKDOWN,
            row_names=tuple(f"line {number + 1}" for number in lines),
            notices=notices,
            prose=_prose(below, path),
        )
        for section, lines, below in tables
    ]


def _comment(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A block rule for a comment. The parser's rule for HTML would also hide a table in a <div>."""
    text = getLine(state, line)
    opening = next((mark for mark in _COMMENTS if text.startswith(mark)), None)
    if opening and not silent:
        lines = [text.removeprefix(opening)]
        while _COMMENTS[opening] not in lines[-1] and line + len(lines) < end:
            lines.append(getLine(state, line + len(lines)))
        state.line = line + len(lines)
        token = state.push("comment", "", 0)
        token.content, token.map = "\n".join(lines), [line, state.line]
    return bool(opening)


def _row(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A block rule that takes one line of a table, whole.

    The parser's own rule only tells a header here. Given the rows, it would pad the short ones,
    cut the long ones, and leave out those after a blank line.
    """
    text = getLine(state, line)
    follows = bool(state.tokens) and _ends_at(state.tokens[-1], line)
    if text.startswith(">") or not (_BAR.search(text) or (follows and text[:1].isalnum())):
        return False
    is_header = table(state, line, end, True)
    if not (is_header or follows) and re.match(r"#+ +[^|\s]", text):
        return False
    if not silent:
        token = state.push("row", "", 0)
        token.content, token.map = text, [line, line + 1]
        token.info = "header" if is_header else ""
        state.line = line + 1
    return True


class _Table(NamedTuple):
    section: str  # the heading above it
    rows: dict[int, str]  # by their line numbers
    below: dict[int, list[str]]  # each line of text up to the next table, after its heading


def _tables(tokens: list[Token]) -> list[_Table]:
    tables: list[_Table] = []
    section = ""
    for before, token in itertools.pairwise([Token("start", "", 0), *tokens]):
        if before.type == "heading_open":
            section = token.content
        elif token.type == "inline" and token.map and tables:
            lines = ([section[:200], line] for line in token.content.splitlines())
            tables[-1].below.update(enumerate(lines, token.map[0]))
        if token.type != "row" or not token.map:
            continue
        # After a blank line, a row of the same shape belongs to the same table.
        is_alike = not token.info and token.content.count("|") == before.content.count("|")
        if not (_ends_at(before, token.map[0]) or (before.type == "row" and is_alike)):
            tables.append(_Table(section, {}, {}))
        if "-" not in token.content or token.content.strip("-:|+ \t"):
            tables[-1].rows[token.map[0]] = token.content
    return [each for each in tables if each.rows]


def _ends_at(token: Token, line: int) -> bool:
    return token.type == "row" and token.map == [line - 1, line]


def _cells(lines: list[str]) -> Grid:
    """A bar at the end of a line is a frame, unless the table's full rows do without one there."""
    rows = [escapedSplit(_QUOTED.sub(_unquoted, line.strip())) for line in lines]
    frames = [(int(not row[0]), len(row) - (not row[-1])) for row in rows]
    start, stop = frames[0]
    is_regular = len({(a, b) for a, b in frames if b - a == stop - start}) == 1
    return [
        row[start:stop]
        if is_regular and len(row) == len(rows[0]) and start <= a and b <= stop
        else row[a:b]
        for row, (a, b) in zip(rows, frames, strict=True)
    ]


def _unquoted(cell: re.Match[str]) -> str:
    """A cell that a spreadsheet has put in quotation marks."""
    return cell[1].replace('""', '"').replace("|", r"\|") or " "


def _text(tokens: list[Token], parting: str) -> str:
    parts = [""]
    for token in tokens:
        is_tag = token.type == "html_inline"
        if is_tag and _BREAK.match(token.content):
            parts.append("")
        elif token.type != "image" and not (is_tag and _STYLING.match(token.content)):
            parts[-1] += token.content
    *first, last = [part.strip() for part in parts if part.strip()] or [""]
    text = "".join(part + (" " if part[-1] in ",;" else parting) for part in first) + last
    return text or " ".join(token.content for token in tokens if token.type == "image")


def _prose(lines: dict[int, list[str]], path: Path) -> Sheet:
    # Asterisks and link brackets would part a label from its value.
    rows = [[re.sub(r"[*\]]", "", text) for text in row] for row in lines.values()]
    names = ("", *(f"line {number + 1}" for number in lines))
    return Sheet(str(path), [[], *rows], format=MARKDOWN, row_names=names)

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
    """A sheet for each table, named after its section, or none if the text is not Markdown.

    markdown-it parses the page's blocks, with two rules of ours: `_comment` and `_row`. The rows
    are then grouped into tables and split into cells, and each cell's markup is taken off.
    """
    parser = _parser()
    links: EnvType = {}
    tokens: list[Token] = []
    parser.block.parse(re.sub(r"\r\n?", "\n", text), parser, links, tokens)
    if [token.type for token in tokens] == ["fence"]:
        # A fence round the whole file is only the wrapping that it was copied in.
        (fence,), tokens = tokens, []
        # Blank lines in place of its opening keep the line numbers right.
        opening_line = fence.map[0] if fence.map else 0
        parser.block.parse("\n" * (opening_line + 1) + fence.content, parser, links, tokens)

    # Set comments and fences aside, with a notice if they seem to hold a table.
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
    def shown(cell: str, line_break: str) -> str:
        if len(cell) > LONGEST_CELL:
            raise RollunderError(f"{path} has too long a cell. The limit is {LONGEST_CELL:,}.")
        if not _MARKUP.search(cell):
            return cell.strip()
        return _text(parser.inline.parse(_TIMES.sub(r"\\*", cell), parser, links, []), line_break)

    return [
        Sheet(
            str(path),
            [
                # A <br> separates the items in a cell, but only wraps a heading.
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


def _parser() -> MarkdownIt:
    """A parser with only the rules that can hide a table, title it, or mark up its cells."""
    parser = MarkdownIt("zero", {"html": True, "maxNesting": limits.NESTING + 1})
    parser.enable(["blockquote", "fence", "heading", "lheading", "reference"])
    parser.enable(["backticks", "emphasis", "entity", "escape", "html_inline", "image", "link"])
    for name, rule in (("comment", _comment), ("row", _row)):
        parser.block.ruler.before("blockquote", name, rule, {"alt": ["paragraph", "reference"]})
    return parser


def _comment(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A markdown-it block rule for a comment. Its own rule for HTML would hide a table in a <div>.

    Like every such rule, it returns whether its block starts at `line`. Unless `silent`, it also
    adds a token and moves past the block.
    """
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


class _PageTable(NamedTuple):
    section: str  # the heading above it
    rows: dict[int, str]  # by their line numbers
    below: dict[int, list[str]]  # each line of text up to the next table, after its heading


def _tables(tokens: list[Token]) -> list[_PageTable]:
    """Group the tokens that `_row` made into tables, each with the text that follows it."""
    tables: list[_PageTable] = []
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
            tables.append(_PageTable(section, {}, {}))
        is_delimiter_row = "-" in token.content and not token.content.strip("-:|+ \t")  # |---|:-:|
        if not is_delimiter_row:
            tables[-1].rows[token.map[0]] = token.content
    return [each for each in tables if each.rows]


def _ends_at(token: Token, line: int) -> bool:
    """Whether `token` is a row on the line just before `line`."""
    return token.type == "row" and token.map == [line - 1, line]


def _cells(lines: list[str]) -> Grid:
    """Split a table's lines into cells.

    A bar at either end of a line is usually a border. But where all the table's full rows do
    without a border on that side, it marks an empty cell.
    """
    rows = [escapedSplit(_QUOTED.sub(_unquoted, line.strip())) for line in lines]
    # The slice of each row that is left if a bar at either end is a border.
    spans = [(0 if row[0] else 1, len(row) if row[-1] else len(row) - 1) for row in rows]
    header_start, header_stop = spans[0]
    full_spans = {
        (start, stop) for start, stop in spans if stop - start == header_stop - header_start
    }
    grid = []
    for row, (start, stop) in zip(rows, spans, strict=True):
        fits_header = len(row) == len(rows[0]) and header_start <= start and stop <= header_stop
        if len(full_spans) == 1 and fits_header:
            grid.append(row[header_start:header_stop])
        else:
            grid.append(row[start:stop])
    return grid


def _unquoted(cell: re.Match[str]) -> str:
    """A cell that a spreadsheet has put in quotation marks."""
    return cell[1].replace('""', '"').replace("|", r"\|") or " "


def _text(tokens: list[Token], line_break: str) -> str:
    """What a cell's inline tokens show, with `line_break` in place of each <br>.

    A cell that holds only images gives their descriptions.
    """
    parts = [""]
    for token in tokens:
        is_tag = token.type == "html_inline"
        if is_tag and _BREAK.match(token.content):
            parts.append("")
        elif token.type != "image" and not (is_tag and _STYLING.match(token.content)):
            parts[-1] += token.content
    *first, last = [part.strip() for part in parts if part.strip()] or [""]
    text = "".join(part + (" " if part[-1] in ",;" else line_break) for part in first) + last
    return text or " ".join(token.content for token in tokens if token.type == "image")


def _prose(lines: dict[int, list[str]], path: Path) -> Sheet:
    """The text under a table, as a sheet of (section, line) rows for `doubts.py` to search."""
    # Asterisks and link brackets would part a label from its value.
    rows = [[re.sub(r"[*\]]", "", text) for text in row] for row in lines.values()]
    names = ("", *(f"line {number + 1}" for number in lines))
    return Sheet(str(path), [[], *rows], format=MARKDOWN, row_names=names)

"""A notebook's words, for a report. They keep their formatting, but raw HTML is only text.

Both kinds of report are written from one reading of the words. So nothing reaches the Markdown
as it was typed, where a viewer might find more in it than we did.
"""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from rollunder.output.markup import markdown_text

# This preset reads no HTML, and no link that runs a script. A picture would be fetched unasked.
_READER = MarkdownIt("js-default").disable("image")
_ALIGNMENTS = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}


def prose_as_html(text: str) -> str:
    return str(_READER.renderer.render(_read(text), _READER.options, {}))


def prose_as_markdown(text: str) -> str:
    return _blocks(SyntaxTreeNode(_read(text)))


def fenced(text: str, language: str = "") -> str:
    """Code, or what it printed, between more backticks than it has in a row."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, *text.splitlines(), fence])


def html_block(html: str) -> str:
    """HTML that a notebook's code made. At a blank line, a viewer would go back to Markdown."""
    return "\n".join(["<div>", *filter(str.strip, html.splitlines()), "</div>"])


def _read(text: str) -> list[Token]:
    tokens = _READER.parse(text.strip())
    for token in tokens:
        # A notebook's headings sit one level under its chapter's.
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    return tokens


def _blocks(node: SyntaxTreeNode) -> str:
    return _gap(node).join(map(_block, node.children))


def _gap(*nodes: SyntaxTreeNode) -> str:
    """In a tight list, whose paragraphs are `hidden`, nothing is set apart by a blank line."""
    tight = any(child.hidden for node in nodes for child in node.children)
    return "\n" if tight else "\n\n"


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            return "#" * int(node.tag[1]) + " " + _inline(node).replace("\n", " ")
        case "fence" | "code_block":
            return fenced(node.content, node.info if node.info.isalnum() else "")
        case "hr":
            return "___"
        case "blockquote":
            return "> " + _blocks(node).replace("\n", "\n> ")
        case "bullet_list" | "ordered_list":
            return _gap(*node.children).join(map(_block, node.children))
        case "list_item":
            marker = f"{node.info}{node.markup} "
            return marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), _blocks(node))
        case "table":
            rows = [row.children for part in node.children for row in part.children]
            cells = [[_inline(cell) for cell in row] for row in rows]
            cells.insert(1, [_ALIGNMENTS.get(str(c.attrs.get("style")), "---") for c in rows[0]])
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    # A space at the start of a line would change what belongs to a list.
    return "\n".join(line.strip() for line in _inline(node).strip().splitlines())


def _inline(node: SyntaxTreeNode) -> str:
    inner = "".join(map(_inline, node.children))
    match node.type:
        case "text":
            return _words(node.content)
        case "code_inline":
            # Backticks protect nothing if a viewer pairs them otherwise, or splits a table's cell.
            if re.search(r"[`<\[|]", node.content):
                return f"<code>{_words(node.content)}</code>"
            return f"`{node.content}`"
        case "softbreak":
            return "\n"
        case "hardbreak":
            return "\\\n"
        case "em" | "strong" | "s":
            return f"{node.markup}{inner}{node.markup}"
        case "link":
            address = re.sub(r"[()]", r"\\\g<0>", escape(str(node.attrs["href"])))
            title = markdown_text(str(node.attrs.get("title", ""))).replace('"', "&quot;")
            return f'[{inner}]({address} "{title}")' if title else f"[{inner}]({address})"
    return inner


def _words(text: str) -> str:
    text = re.sub(r"\s+", " ", text)
    words = text.strip()
    # Before a link, an exclamation mark would make it a picture.
    return re.sub("!$", r"\\!", text.replace(words, markdown_text(words), 1))

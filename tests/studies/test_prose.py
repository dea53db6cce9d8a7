"""A study's words read the same in the Markdown report as on the page, and stay words."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rollunder.output.markup import markdown_text
from rollunder.studies.chapters import Chapter, Passage
from rollunder.studies.pages import Contents
from rollunder.studies.study import examples, read_study

STUDY = read_study(examples()[0])
# A viewer that lets through any HTML and any link.
VIEWER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
VIEWER.validateLink = lambda url: True
ACTIVE = re.compile(r'<(script|img|b\b|!--)|href="javascript')


def viewed(*parts):
    """The chapter, as that viewer shows the Markdown report."""
    passages = [Passage("markdown", part) if isinstance(part, str) else part for part in parts]
    report = Contents(STUDY, [Chapter("Mine", parts=passages)], []).rendered("report.md")
    shown = VIEWER.render(report.decode())
    chapter, end, _ = shown.partition("Mine</h2>\n")[2].rpartition("<h2>Method and")
    assert end, "The words swallowed the rest of the report."
    return chapter


@pytest.mark.parametrize(
    "parts",
    [
        ["<script>alert(1)</script>"],
        ["Some <b onclick=alert(1)>words</b>"],
        ["<!-- the rest is hidden"],
        ["```\nthe rest is code"],
        ["![seen](https://example.org/pixel.png)"],
        ["[run](javascript:alert(1)) <javascript:alert(1)>"],
        ["[run]", "[run]: javascript:alert(1)"],
        ["| a |\n|---|\n| <b>b</b> |"],
        ["- &#9;a\n  ```\n  <b>\n  ```"],
        ["&#10;&#10;&#32;- a\n\n```\n<b>\n```"],
        ["- a list", Passage("text", "<script>printed</script>")],
        [Passage("html", "<table><tr><td>\n\n![name](pixel.png)</td></tr></table>")],
    ],
)
def test_markup_in_a_studys_words_does_nothing(parts):
    assert not ACTIVE.search(viewed(*parts))


PIECES = ["<b>", "<script>", "![a](b)", "[a](javascript:b)", "[a](java&amp;#115;cript:b)", "!"]
PIECES += ["[a](b)", "`", "``", "```", "~~~", "\n", "\n\n", "\r", "    ", "\t", "- ", "1. ", "> "]
PIECES += ["# ", "|", "\n|-|\n", "\\", "*", "_", "-", "\\---", "=", "&lt;", "[", "]", " ", "a"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.builds(Passage, st.sampled_from(["markdown", "text"]), TEXTS), min_size=8))
def test_nor_does_any_mix_of_markup(parts):
    assert not ACTIVE.search(viewed(*parts))


def test_plain_markdown_keeps_its_meaning_one_level_down():
    words = (
        "# A *fine* **day** for ~~a~~ `x < y` and `` ` ``\n\n"
        'See [the rules](https://example.org/a_(b)?c=1&d "Rules"), <https://example.org>,  \n'
        "3 < 4 & 5 * 6\nand so on.\n\n"
        "9. one\n   - inner\n   - more\n10. two\n\n"
        "> - loose\n>\n> - list\n\n---\n\n"
        "| a | b |\n|:-:|--:|\n| `c\\|d` | *e* |\n\n"
        "```python\n# a comment\nif a < b:\n\n    pass\n```\n"
    )
    assert viewed(words) == VIEWER.render(f"#{words}")


@pytest.mark.parametrize("name", ["## Ogryn", "---", "-- -", "~~~", "1) Ann", "> Bo", "+"])
def test_a_name_on_its_own_line_is_a_paragraph(name):
    shown = VIEWER.render(markdown_text(name))
    assert shown == f"<p>{name.replace('>', '&gt;')}</p>\n"

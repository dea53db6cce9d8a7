"""The stated limits, from both sides, and small files that describe huge ones."""

import json
import zipfile

import pytest

from game.roster.kit import (
    expected,
    lines,
    ods_cell,
    ods_row,
    ods_table,
    read,
    refusal,
    rewrite,
    save,
    save_lines,
    save_ods,
    turned,
    warband,
)
from rollunder import limits, load_roster

pytestmark = pytest.mark.slow

MB = 2**20
SHEET = "xl/worksheets/sheet1.xml"


@pytest.mark.parametrize("turn", [list, turned])
def test_ten_thousand_characters(tmp_path, turn):
    rows = [["name", "WS", "S"], ["Heading"], *([f"C{n}", n, 50] for n in range(10_000))]
    roster = load_roster(save(tmp_path / "army.csv", turn(rows)), "imperium")
    assert [character.numbers["WS"] for character in roster] == list(range(10_000))
    path = save(tmp_path / "more.csv", turn([*rows, ["Last", 1, 2]]))
    assert "too many characters. The limit is 10,000" in refusal(path, rules="imperium")


def test_twenty_megabytes(tmp_path):
    path = save_lines(tmp_path / "band.csv", lines(warband()))
    path.write_bytes(path.read_bytes().ljust(20 * MB, b"\n"))
    assert read(path) == expected(warband())
    path.write_bytes(path.read_bytes() + b"\n")
    assert "The limit is 20 MB" in refusal(path)


def test_a_sheet_exported_to_its_last_row(tmp_path):
    path = save_lines(tmp_path / "band.csv", [*lines(warband()), *["," * 11] * 1_048_000])
    assert read(path) == expected(warband())


@pytest.mark.parametrize(
    ("junk", "words"),
    [
        (b"a,", "Too many cells"),
        (b"a\n", "Too many lines"),
        (b"a" * 99 + b",;\n", "Too many lines"),
    ],
)
def test_large_junk(tmp_path, junk, words):
    path = tmp_path / "junk.csv"
    path.write_bytes(junk * (20 * MB // len(junk)))
    assert words in refusal(path)


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_workbook_that_unpacks_to_too_much(tmp_path, suffix):
    path = save(tmp_path / f"band{suffix}", warband())
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("padding.xml", b" " * (65 * MB))
    assert "too large once unpacked. The limit is 64 MB" in refusal(path)


@pytest.mark.parametrize(
    ("part", "end", "filler", "times"),
    [
        (SHEET, "</row>", "<c/>", 20_000),
        (SHEET, "</sheetData>", "<row/>", 400_000),
        ("xl/workbook.xml", "</sheets>", "<a/>", 3_000_000),
        ("xl/styles.xml", "</cellXfs>", "<xf/>", 300_000),
    ],
)
def test_an_xlsx_of_countless_elements(tmp_path, part, end, filler, times):
    path = rewrite(save(tmp_path / "band.xlsx", warband()), part, end, filler * times + end)
    assert "The limit is" in refusal(path)


def test_an_xlsx_with_a_huge_merge(tmp_path):
    merge = '</sheetData><mergeCells><mergeCell ref="A8:XFD1048576"/></mergeCells>'
    path = save(tmp_path / "band.xlsx", [*warband(), ["The end"]])
    assert read(rewrite(path, SHEET, "</sheetData>", merge)) == expected(warband())


BILLION = 'table:number-columns-repeated="1000000000"'


@pytest.mark.parametrize(
    "extra",
    [
        ods_row(["x"], 10**9),
        ods_row([ods_cell(BILLION, "x")]),
        ods_row([ods_cell(BILLION), "x"]),
        ods_row([""], 10**9) + ods_row(["x"]),
        ods_row(["x" * 10_000], 100_000),
    ],
    ids=["rows", "columns", "far right", "far down", "long text"],
)
def test_an_ods_that_repeats_without_end(tmp_path, extra):
    path = save_ods(tmp_path / "band.ods", ods_table([*map(ods_row, warband()), extra]))
    assert "The limit is" in refusal(path)


def test_an_ods_with_a_huge_merge(tmp_path):
    spans = 'table:number-rows-spanned="1000000000" table:number-columns-spanned="1000000000"'
    path = save(tmp_path / "band.ods", [*warband(), [ods_cell(spans, "The end")]])
    assert read(path) == expected(warband())


def army(tmp_path, suffix, count):
    if suffix == ".json":
        texts = [json.dumps([{"name": f"C{n}", "stats": {"WS": n, "S": 5}} for n in range(count)])]
    else:
        texts = ["name|WS|S", "--|--|--", *(f"**C{n}**|{n}|5" for n in range(count))]
    return save_lines(tmp_path / f"army{suffix}", texts)


@pytest.mark.parametrize("suffix", [".md", ".json"])
def test_ten_thousand_characters_in_markdown_and_json(tmp_path, suffix):
    roster = load_roster(army(tmp_path, suffix, 10_000), "imperium")
    assert [character.numbers["WS"] for character in roster] == list(range(10_000))
    assert "The limit is 10,000" in refusal(army(tmp_path, suffix, 10_001), rules="imperium")


@pytest.mark.parametrize("suffix", [".md", ".json"])
def test_twenty_megabytes_of_markdown_and_json(tmp_path, suffix):
    path = army(tmp_path, suffix, 2)
    path.write_bytes(path.read_bytes().ljust(20 * MB, b"\n"))
    assert load_roster(path, "imperium").names == ["C0", "C1"]
    path.write_bytes(path.read_bytes() + b"\n")
    assert "The limit is 20 MB" in refusal(path)


@pytest.mark.parametrize("suffix", [".md", ".json"])
def test_cells_in_markdown_and_json(tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(limits, "ROSTER_CELLS", 400)
    assert len(load_roster(army(tmp_path, suffix, 100), "imperium")) == 100
    assert "Too many cells" in refusal(army(tmp_path, suffix, 134), rules="imperium")


def test_lines_in_markdown(tmp_path):
    table = army(tmp_path, ".md", 1).read_text().splitlines()
    path = save_lines(tmp_path / "long.md", [*[""] * 299_997, *table])
    assert load_roster(path, "imperium").names == ["C0"]
    assert "Too many lines" in refusal(save_lines(path, [*[""] * 299_998, *table]))


def test_rows_in_the_tables_of_a_page(tmp_path):
    texts = ["name|WS|S", "-|-|-", "Al|4|5", "", "Item|Cost", "-|-", *["a|b"] * 49_997]
    assert load_roster(save_lines(tmp_path / "a.md", texts), "imperium").names == ["Al"]
    assert "The limit is 50,000" in refusal(save_lines(tmp_path / "a.md", [*texts, "a|b"]))


def nested(tmp_path, kind, depth):
    if kind == "md":
        texts = [">" * depth + line for line in ("name|WS|S", "--|--|--", "Al|4|5")]
        return save_lines(tmp_path / "deep.md", texts)
    stats = {"WS": 4, "S": 5}
    for _ in range(depth - 3):
        stats = {"in": stats}
    records = [{"name": "Al", "stats": stats}]
    return records if kind == "list" else save_lines(tmp_path / "deep.json", [json.dumps(records)])


@pytest.mark.parametrize("kind", ["md", "json", "list"])
def test_fifty_levels(tmp_path, kind):
    assert read(nested(tmp_path, kind, 50), rules="imperium") == [{"name": "Al", "WS": 4, "S": 5}]
    assert "Too many levels of nesting" in refusal(nested(tmp_path, kind, 51))


def test_records_that_describe_a_huge_grid(tmp_path):
    sparse = json.dumps([{f"key{n}": 1} for n in range(5_000)])
    assert "Too many cells" in refusal(save_lines(tmp_path / "sparse.json", [sparse]))
    assert "levels of nesting" in refusal(save_lines(tmp_path / "deep.json", ["[" * 10**6]))
    endless = {}
    endless["self"] = endless
    assert "levels of nesting" in refusal([endless])

"""A changed roster is the old sheet, with only the changed cells replaced."""

import csv
import datetime
import zipfile
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

import rollunder as ru
from game.roster.kit import (
    SAMPLES,
    expected,
    lines,
    named,
    ods_cell,
    ods_row,
    ods_table,
    party,
    read,
    rewrite,
    save,
    save_lines,
    save_ods,
    turned,
    warband,
    with_cell,
    with_column,
    workbook,
)
from rollunder import load_roster
from rollunder.errors import RollunderError
from rollunder.game.roster.writing import SUFFIXES, write_roster


def rewritten(source, target, name="Ogryn", key="WS"):
    before = load_roster(source)
    after = before.only(c.changed({key: 33}) if c.name == name else c for c in before)
    return write_roster(before, after, target)


def cells_of(path, separator=","):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, delimiter=separator))


CHANGED = with_cell(warband(), "Ogryn", "WS", 33)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("source", [".csv", ".xlsx", ".ods"])
@pytest.mark.parametrize("turn", [list, turned])
def test_round_trips(tmp_path, turn, source, suffix):
    names = ["007", "=1+1", "-", "@Zoë", "Ogryn", "NA"]
    rows = with_cell(named(warband(), names), "NA", "armour", "")
    path = save(tmp_path / f"in{source}", [["Spring"], [], *turn(rows)])
    written = rewritten(path, tmp_path / f"out{suffix}")
    assert read(written) == expected(with_cell(rows, "Ogryn", "WS", 33))


def test_everything_else_is_kept(tmp_path):
    source = SAMPLES / "warband-as-exported.csv"
    wanted = cells_of(source, ";")
    wanted[4][1] = "33%"
    assert cells_of(rewritten(source, tmp_path / "out.csv", "Citizen"), ";") == wanted


def test_sideways_stays_sideways(tmp_path):
    source = SAMPLES / "party-sideways.tsv"
    wanted = cells_of(source, "\t")
    wanted[9][5] = "33"
    path = rewritten(source, tmp_path / "out.tsv", "Zealot", "CHR")
    assert cells_of(path, "\t") == wanted
    assert read(path) == expected(with_cell(party(), "Zealot", "CHR", 33))


def test_text_stays_text_and_numbers_are_numbers(tmp_path):
    rows = with_column(named(warband(), ["007", "=1+1", *"abcd"]), "Cost", [2.5] * 6)
    guarded = rewritten(save(tmp_path / "in.csv", rows), tmp_path / "out.csv")
    assert cells_of(guarded)[2][0] == "'=1+1"
    sheet = openpyxl.load_workbook(rewritten(guarded, tmp_path / "out.xlsx")).active
    assert [sheet[place].value for place in ("A2", "A3", "B2", "M2")] == ["007", "=1+1", 50, 2.5]
    assert sheet["A3"].data_type == "s"


def test_a_stated_separator_is_dropped(tmp_path):
    path = save_lines(tmp_path / "in.csv", ["sep=,", *lines(warband())])
    assert read(rewritten(path, tmp_path / "out.tsv")) == expected(CHANGED)


def test_a_stale_total_does_not_come_back_as_a_character(tmp_path):
    total = ["Total", *(sum(row[n] for row in warband()[1:]) for n in range(1, 10))]
    path = save(tmp_path / "in.csv", [*warband(), total])
    assert read(rewritten(path, tmp_path / "out.csv")) == expected(CHANGED)
    total[1] = sum(row[1] for row in CHANGED[1:])
    assert cells_of(tmp_path / "out.csv")[-1][:10] == [*map(str, total)]


def test_from_a_frame(tmp_path):
    frame = pd.read_csv(SAMPLES / "warband.csv", index_col="name")
    assert read(rewritten(frame, tmp_path / "out.csv")) == expected(CHANGED)


def test_the_input_is_never_overwritten(tmp_path):
    path = save(tmp_path / "in.xlsx", warband())
    before = path.read_bytes()
    (tmp_path / "link.xlsx").hardlink_to(path)
    for target in (path, tmp_path / "link.xlsx"):
        with pytest.raises(RollunderError, match="never overwritten"):
            rewritten(f"{path}#Roster", target)
    assert path.read_bytes() == before


@pytest.mark.parametrize("encoding", ["cp1251", None])
def test_names_survive_their_encoding(tmp_path, encoding):
    names = ["Иван", *"abc", "Ogryn", "d"]
    source = save(tmp_path / "in.csv", named(warband(), names), encoding="cp1251")
    roster = load_roster(source, encoding=encoding)
    written = write_roster(roster, roster, tmp_path / "out.csv")
    assert load_roster(written, encoding="cp1251").names == names


EXTRAS = [0.125, 123456789012, datetime.datetime(2024, 4, 5), True, "007", "1234567890123456789"]


def source_with_extras(kind, tmp_path):
    if kind == "frame":
        return pd.read_csv(SAMPLES / "warband.csv").assign(Extra=[*EXTRAS[:5], int(EXTRAS[5])])
    extras = {
        ".xlsx": EXTRAS[:4],
        ".csv": ["12.5%", "123456789012", "2024-04-05", "TRUE"],
        ".ods": [
            ods_cell('office:value-type="percentage" office:value="0.125"', "12.5%"),
            123456789012,
            ods_cell('office:value-type="date" office:date-value="2024-04-05"', "5 April"),
            ods_cell('office:value-type="boolean" office:boolean-value="true"', "WAHR"),
        ],
    }[kind]
    return save(tmp_path / f"in{kind}", with_column(warband(), "Extra", extras + EXTRAS[4:]))


@pytest.mark.parametrize("kind", [".xlsx", ".csv", ".ods", "frame"])
def test_untouched_cells_keep_their_values(tmp_path, kind):
    written = rewritten(source_with_extras(kind, tmp_path), tmp_path / "out.xlsx")
    values = [cell.value for cell in openpyxl.load_workbook(written).active["M"][1:]]
    assert values == EXTRAS
    assert values[3] is True


def test_an_ods_keeps_its_other_sheets(tmp_path, caplog):
    tables = ods_table([ods_row(["Hello", 3])], "Cover"), ods_table(map(ods_row, warband()))
    written = rewritten(save_ods(tmp_path / "in.ods", *tables), tmp_path / "out.xlsx")
    assert list(openpyxl.load_workbook(written)["Cover"].values) == [("Hello", 3)]
    assert "has only values" in caplog.text


def with_formulas(path, book, formulas):
    """Save `book` with formulas and their values, as a spreadsheet does."""
    for n, place in enumerate(formulas):
        book["Band"][place] = 9000 + n
    book.save(path)
    for n, (formula, value) in enumerate(formulas.values()):
        formula = formula if formula.startswith("<") else f"<f>{formula}</f>"
        rewrite(path, "xl/worksheets/sheet1.xml", f"<v>{9000 + n}</v>", f"{formula}<v>{value}</v>")
    return path


def test_a_workbook_keeps_all_else(tmp_path):
    book = workbook(Band=warband(), Notes=[["Hello"]])
    cell = book["Band"]["B6"]
    cell.value, cell.number_format, cell.font = 0.45, "0%", openpyxl.styles.Font(bold=True)
    source = with_formulas(tmp_path / "in.xlsx", book, {"C2": ("MAX(B2,0)", 50)})
    written = rewritten(source, tmp_path / "out.xlsx")
    assert read(written) == expected(CHANGED)
    band = openpyxl.load_workbook(written)["Band"]
    assert (band["B6"].value, band["B6"].number_format, band["B6"].font.bold) == (0.33, "0%", True)
    assert band["C2"].value == "=MAX(B2,0)"
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(written) as new:
        differ = [part for part in old.namelist() if old.read(part) != new.read(part)]
    assert differ == ["xl/worksheets/sheet1.xml"]


READ_B6 = ["B6+5", "SUM($B:$B)", "'band'!B6", "M6", 'INDIRECT("B6")', "Big", "Table[WS]", "Near"]
READ_B6 += ['SUMIF(A1:A6,"*",B1)', 'averageif(A1:A6,"*",B1)', "LOOKUP(1,C1:C6,B1)", "Macro(A1)"]
READ_B6 += ["SUM(B7:B2)", "SUM(B1:INDEX(B7:B7,1))", "SUM((B1):B7)"]


@pytest.mark.parametrize("formula", READ_B6)
def test_no_formula_keeps_a_stale_value(tmp_path, formula, caplog):
    book = workbook(Band=[*with_column(warband(), "Weight", [1] * 6), ["Total"]])
    # A name without dollar signs moves with the cell that uses it.
    for name, cell in {"Big": "Band!$B$6", "Near": "Band!$B5"}.items():
        book.defined_names[name] = openpyxl.workbook.defined_name.DefinedName(name, attr_text=cell)
    total = sum(row[1] for row in warband()[1:])
    formulas = {"C2": (formula, 50), "M6": ("B6*2", 90), "B8": ("SUM(B2:B7)", total)}
    written = rewritten(with_formulas(tmp_path / "in.xlsx", book, formulas), tmp_path / "out.xlsx")
    assert read(written) == expected(CHANGED)
    band, saved = (
        openpyxl.load_workbook(written, data_only=only)["Band"] for only in (False, True)
    )
    assert [band[place].value for place in formulas] == [50, "=B6*2", "=SUM(B2:B7)"]
    assert [saved[place].value for place in formulas] == [50, None, None]
    assert "formulas in C2" in caplog.text


def test_a_shared_formula_outlives_its_first_cell(tmp_path):
    formulas = {
        "B6": ('<f t="shared" ref="B6:B7" si="0">C6+1</f>', 45),
        "B7": ('<f t="shared" si="0"/>', warband()[6][1]),
    }
    source = with_formulas(tmp_path / "in.xlsx", workbook(Band=warband()), formulas)
    written = rewritten(source, tmp_path / "out.xlsx")
    assert read(written) == expected(CHANGED)
    assert openpyxl.load_workbook(written)["Band"]["B7"].value == "=C7+1"


@pytest.mark.parametrize("merge", ["B5:B6", "B6:B7"])
def test_a_change_to_a_merged_cell_is_one_characters(tmp_path, merge):
    book = workbook(Band=warband())
    book.active.merge_cells(merge)
    book.save(tmp_path / "in.xlsx")
    wanted = read(tmp_path / "in.xlsx")
    wanted[4]["WS"] = 33
    assert read(rewritten(tmp_path / "in.xlsx", tmp_path / "out.xlsx")) == wanted


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "page.md",
            "# 'Ours'\nname|WS|S\n-|-|-\n**=Zoë &#1048;**|1|2\n\nItem|Cost\n-|-\nRope|1\n\n"
            "S|WS|name|notes\n-|-|-|-\n5|4|Bo|x",
        ),
        ("list.json", '{"=Zoë \\u0418": {"stats": {"WS": 1, "S": 2}}, "Bo": {"WS": 4, "S": 5}}'),
    ],
    ids=["Markdown", "JSON"],
)
def test_a_copy_of_markdown_or_json(tmp_path, name, text, suffix, caplog):
    (tmp_path / name).write_text(text, encoding="cp1252")
    before = load_roster(tmp_path / name, "imperium")
    after = before.only(c.changed({"WS": c.numbers["WS"] + 10}) for c in before)
    copy = write_roster(before, after, tmp_path / f"copy{suffix}")
    assert "has only the characters of" in caplog.text
    assert read(copy, rules="imperium") == [
        {"name": "=Zoë И", "WS": 11, "S": 2},
        {"name": "Bo", "WS": 14, "S": 5},
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_new_tiers_get_a_column(tmp_path, suffix):
    before = ru.load_roster([{"name": name, "WS": 50, "S": 50} for name in "AB"], "imperium")
    after = before.only([before["A"], replace(before["B"], choices={"tier": "boss"})])
    written = ru.load_roster(write_roster(before, after, tmp_path / f"new{suffix}"), "imperium")
    assert [each.tier for each in written] == ["", "boss"]

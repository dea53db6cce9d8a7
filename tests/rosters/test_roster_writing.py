"""A changed roster is the old sheet, with only the changed cells replaced."""

import csv

import openpyxl
import pandas as pd
import pytest

from rollunder import load_roster
from rollunder.errors import RollunderError
from rollunder.roster.writing import SUFFIXES, write_roster
from rosters.kit import (
    SAMPLES,
    expected,
    lines,
    named,
    party,
    read,
    save,
    save_lines,
    turned,
    warband,
    with_cell,
    with_column,
)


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

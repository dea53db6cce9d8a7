"""Pasting characters, and correcting them in the grid."""

import io
import shutil
import tomllib
from pathlib import Path

import openpyxl
import pytest

import rollunder as ru
from workbench.visitor import Visitor, cells_of, parsed

SAMPLES = Path(__file__).parents[1] / "samples"
BLOCK = (SAMPLES / "layouts/coc-prose.txt").read_text("utf-8")
TWINS = "name,WS,BS,S,T,I\nAnn,41,40,50,50,40\nBo,42,40,50,50,40\n"


def paste(visitor, action="", **given):
    return visitor.post("characters/pasted", {"action": action, **given}).json


def save(visitor, changes, page=None):
    return visitor.submit(page or visitor.page("characters"), "#cells", changes)


def study_of(roster, data):
    Path(roster).write_bytes(data)
    Path("study.toml").write_text(f'# Mine\nrules = "imperium"\nroster = "{roster}"\n')
    return Visitor()


def snapshot():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_an_empty_folder_offers_every_game_and_starts_one(folder):
    visitor = Visitor()
    page = visitor.page("fight")
    assert [each["value"] for each in page.select("[name=game]")] == sorted(ru.rules().table.name)
    assert visitor.submit(page, "form", {"game": "coc7"}) == {"go": "characters"}
    assert visitor.page("characters").select_one("#cell-1-0")["value"] == "Boxer"
    assert visitor.page("").select_one("#a-who-0")
    assert "already has a study" in visitor.submit(page, "form", {"game": "brp"})["problem"]


@pytest.mark.parametrize("name", ["mine.csv", "roster.csv"])
def test_a_folder_with_a_spreadsheet_starts_from_that(folder, name):
    Path(name).write_text(TWINS)
    visitor = Visitor()
    visitor.submit(visitor.page(""), "form", {"game": "imperium"})
    study = tomllib.loads(Path("study.toml").read_text())
    assert study["roster"] == name and "party" not in study
    assert Path(name).read_text() == TWINS
    assert "Ann against Bo" in visitor.ask("fight")["html"]


def test_a_pasted_block_is_shown_before_it_is_added_and_fights_as_its_file_does(started):
    visitor = started("coc7")
    before = snapshot()
    shown = parsed(paste(visitor, text=BLOCK)["html"])
    assert ["STR", "65"] in cells_of(shown) and snapshot() == before
    for _ in range(2):
        assert paste(visitor, "add", text=BLOCK) == {}
    assert ru.load_roster("roster.csv", "coc7").names[-2:] == ["Morwen Tace", "Morwen Tace 2"]
    Path("block.txt").write_text(BLOCK)
    asked = {"a": "Morwen Tace", "b": "Morwen Tace", "rules": "coc7", "trials": 500, "seed": 1}
    assert ru.fight("roster.csv", **asked).table.equals(ru.fight("block.txt", **asked).table)


def test_replacing_the_roster_takes_its_names_out_of_the_study_and_undo_restores_both(visitor):
    before = snapshot()
    assert paste(visitor, "replace", text=TWINS.replace(",", "\t")) == {}
    assert ru.load_roster("roster-2.csv", "imperium").names == ["Ann", "Bo"]
    assert Path("roster.csv").read_bytes() == before[Path("roster.csv")]
    assert not {"party", "foes"} & tomllib.loads(Path("study.toml").read_text()).keys()
    assert "sides no longer have" in visitor.page("characters").select_one(".change").text
    visitor.undo()
    assert snapshot() == before


def test_a_dropped_workbook_is_read_and_never_stored_under_its_own_name(visitor, folder):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for line in TWINS.split():
        book.active.append(line.split(","))
    book.save(data)
    before = snapshot().keys()
    assert paste(visitor, "add", file=(io.BytesIO(data.getvalue()), "../out.xlsx")) == {}
    assert ru.load_roster("roster.csv", "imperium")["Bo"].numbers["WS"] == 42
    assert snapshot().keys() == before and [*folder.parent.iterdir()] == [folder]


def test_what_cannot_be_read_is_explained_and_changes_nothing(visitor):
    before = snapshot()
    assert "pasted.txt" in paste(visitor, "replace", text="Once upon a time.")["problem"]
    assert paste(visitor, "replace", text="") == {"html": ""}
    assert snapshot() == before


def test_what_stops_a_character_is_marked_on_its_cell_until_it_is_mended(folder):
    visitor = study_of("r.csv", TWINS.replace("42", "4x").encode())
    (marked,) = visitor.page("characters").select("[aria-invalid]")
    assert marked["value"] == "4x" and "not a number" in marked["title"]
    assert ', WS: "4x" is not a number' in visitor.page("characters").select_one(".marks").text
    assert save(visitor, {marked["name"]: "42"}) == {}
    assert not visitor.page("characters").select("[aria-invalid]")


def test_rows_and_columns_are_added_and_removed(folder):
    visitor = study_of("r.csv", TWINS.encode())
    new = {f"3-{n}": text for n, text in enumerate(["Cy", "1", "2", "3", "4", "5", "axe"])}
    assert save(visitor, new | {"0-6": "weapon", "remove": "1"}) == {}
    lines = Path("r.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["name,WS,BS,S,T,I,weapon", "Bo,42,40,50,50,40,", "Cy,1,2,3,4,5,axe"]


def test_a_save_keeps_what_was_not_understood_with_the_separator_and_encoding(folder):
    text = 'Ma bande;;;;;;\nname;WS;BS;S;T;I;notes\nZoé;41;40;50;50;40;"two\nlines"\n'
    visitor = study_of("r.csv", text.encode("cp1252"))
    assert save(visitor, {"2-1": "55"}) == {}
    assert Path("r.csv").read_bytes().decode("cp1252").replace("\r\n", "\n") == text.replace(
        "41", "55"
    )


def test_a_long_roster_is_edited_a_page_at_a_time(folder):
    rows = "".join(f"N{n},40,40,50,50,40\n" for n in range(150))
    visitor = study_of("r.csv", f"name,WS,BS,S,T,I\n{rows}".encode())
    assert save(visitor, {"130-1": "77"}, visitor.page("characters?from=120")) == {}
    skills = [each.numbers["WS"] for each in ru.load_roster("r.csv", "imperium")]
    assert skills == [40] * 129 + [77] + [40] * 20


def test_a_roster_that_runs_across_gains_a_column_for_a_newcomer(folder):
    visitor = study_of("r.csv", b"name,Ann,Bo\nWS,41,42\nBS,1,1\nS,2,2\nT,30,30\nI,4,4\n")
    assert paste(visitor, "add", text=TWINS.replace("Ann", "Cy").replace("Bo", "Di")) == {}
    assert Path("r.csv").read_text("utf-8-sig").splitlines()[:2] == [
        "name,Ann,Bo,Cy,Di",
        "WS,41,42,41,42",
    ]


def test_editing_a_page_of_blocks_makes_a_copy_which_the_study_and_adventure_follow(folder):
    shutil.copy(SAMPLES / "layouts/coc-prose.txt", "book.txt")
    head = '# Mine\nrules = "coc7"\nroster = "book.txt"\n'
    Path("study.toml").write_text(head)
    Path("cave.toml").write_text(f'{head}party = "Morwen Tace"\n[[step]]\ntest = "STR"\n')
    before, visitor = snapshot(), Visitor()
    cell = visitor.page("characters").find("input", attrs={"aria-label": "Morwen Tace, STR"})
    assert save(visitor, {cell["name"]: "90"}) == {}
    assert ru.load_roster("roster.csv", "coc7")["Morwen Tace"].numbers["STR"] == 90
    assert Path("book.txt").read_bytes() == before[Path("book.txt")]
    for name in ("study.toml", "cave.toml"):
        assert Path(name).read_text().startswith(head.replace("book.txt", "roster.csv"))
    visitor.undo()
    assert snapshot() == before


def test_an_edit_made_elsewhere_is_noticed_and_never_overwritten(folder):
    visitor = study_of("r.csv", TWINS.encode())
    page = visitor.page("characters")
    assert visitor.get("stamp").json["stamp"] == page.body["data-stamp"]
    Path("r.csv").write_text(theirs := TWINS.replace("41", "100"))
    assert visitor.get("stamp").json["stamp"] != page.body["data-stamp"]
    assert "changed somewhere else" in save(visitor, {"2-1": "7"}, page)["problem"]
    assert Path("r.csv").read_text() == theirs


def test_undo_overwrites_neither_a_later_edit_nor_a_second_tabs(folder):
    visitor = study_of("r.csv", TWINS.encode())
    save(visitor, {"1-1": "50"})
    first_tab = visitor.page("characters")
    save(visitor, {"1-1": "60"})
    assert "no longer the latest" in visitor.submit(first_tab, "form.change")["problem"]
    Path("r.csv").write_text(TWINS)
    assert "has changed since" in visitor.undo()["problem"]
    assert Path("r.csv").read_text() == TWINS


def test_a_save_after_which_the_roster_would_not_open_is_refused(folder):
    visitor = study_of("r.csv", TWINS.encode())
    assert "r.csv" in save(visitor, {"remove": ["1", "2"]})["problem"]
    assert Path("r.csv").read_text() == TWINS


def test_a_roster_that_does_not_open_can_still_be_replaced(folder):
    visitor = study_of("r.csv", b"\n")
    assert "r.csv" in visitor.page("characters").select_one("main .problem").text
    assert paste(visitor, "replace", text=TWINS) == {}
    assert visitor.page("characters").select_one("#cell-1-0")["value"] == "Ann"

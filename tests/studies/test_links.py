"""A study can come with links and a manifest of its own. A report stays inside its folder."""

import hashlib
import json
from pathlib import Path

import nbformat
import pytest

import rollunder as ru
from rollunder.studies.changes import Earlier
from rollunder.studies.publishing import publish

OUT, MINE = Path("out"), Path("mine")
REPORT = {"README.md": b"page", "figures/a.png": b"chart", "tables/a.csv": b"x,p\n1,0.5\n"}
GUESSED = b"x,p\n1,0.25\n"


@pytest.fixture(autouse=True)
def my_files_stay_as_they_are(here):
    MINE.mkdir()
    (MINE / "notes.csv").write_bytes(GUESSED)
    yield
    assert {path.name: path.read_bytes() for path in MINE.iterdir()} == {"notes.csv": GUESSED}


def link(path, target):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).symlink_to(Path(target).absolute())


def claim(*names, folder=OUT, **facts):
    """A manifest which says that a report wrote these, with the hash of my notes."""
    hashes = dict.fromkeys(names, hashlib.sha256(GUESSED).hexdigest())
    manifest = {"format": 1, "made_by": "rollunder", "files": [*names, "manifest.json"], **facts}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "manifest.json").write_text(json.dumps(manifest | {"sha256": hashes}))


@pytest.mark.parametrize("name", REPORT)
def test_a_linked_file_is_not_overwritten_though_its_hash_is_known(name):
    claim(name)
    link(OUT / name, MINE / "notes.csv")
    with pytest.raises(ru.RollunderError, match=f"{Path(name).name} is a link"):
        publish(OUT, REPORT, {}, [])


@pytest.mark.parametrize("name", ["figures", "tables"])
@pytest.mark.parametrize("target", [MINE, MINE / "unmade"])
def test_a_linked_folder_is_not_written_in(name, target):
    link(OUT / name, target)
    with pytest.raises(ru.RollunderError, match=f"{name} is a link"):
        publish(OUT, REPORT, {}, [])


def test_a_copy_is_not_kept_through_a_link():
    publish(OUT, REPORT, {}, [])
    (OUT / "README.md").write_text("edited")
    link(OUT / "kept-1", MINE)
    publish(OUT, REPORT, {}, [])
    assert (OUT / "kept-2/README.md").read_text() == "edited"


@pytest.mark.parametrize("name", ["notes.txt", ".git/HEAD", "kept-1/README.md", "tables/../a.csv"])
def test_a_manifest_claims_only_what_a_report_could_have_written(name):
    claim(name, "nul\0.csv", "tables/nul\0.csv")
    (OUT / name).parent.mkdir(parents=True, exist_ok=True)
    (OUT / name).write_bytes(GUESSED)
    publish(OUT, REPORT, {}, [])
    assert (OUT / name).read_bytes() == GUESSED


def test_since_reads_nothing_outside_its_folder():
    names = ["own", "linked", "../../mine/notes"]
    claim(*(f"tables/{name}.csv" for name in names), rules={}, tables=dict.fromkeys(names, ""))
    link(OUT / "tables/linked.csv", MINE / "notes.csv")
    (OUT / "tables/own.csv").write_bytes(GUESSED)
    assert list(Earlier(OUT).tables) == ["own"]


@pytest.mark.parametrize(
    ("linked", "line"),
    [
        ("reports", "report study.toml"),
        ("reports/study", "report study.toml"),
        ("out/tempestas", "report -o out"),
    ],
)
def test_a_folder_that_the_user_did_not_name_is_no_link(cli, monkeypatch, linked, line):
    monkeypatch.setattr("rollunder.studies.writing.write_reports", lambda *_: [])
    Path("study.toml").touch()
    link(linked, MINE)
    assert f"{Path(linked)} is a link" in cli(line).err


def test_a_studys_name_cannot_lead_out_of_reports(cli, monkeypatch):
    monkeypatch.setattr("rollunder.studies.writing.write_reports", lambda *_: [])
    Path("...toml").touch()
    assert "leads out of" in cli("report ...toml").err


def test_a_folder_that_the_user_names_may_be_a_link():
    Path("site").mkdir()
    link(OUT, "site")
    publish(OUT, REPORT, {}, [])
    assert Path("site/README.md").read_bytes() == b"page"


def test_a_notebook_saves_through_no_link(cli, here, monkeypatch):
    # Our tutorial saves a chart, needs no trust, and can be named as a chapter.
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(here / "jupyter"))
    cell = nbformat.v4.new_code_cell("import rollunder as ru\nru.dice('d6').save('dice.md')")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), "saves.ipynb")
    ru.trust("saves.ipynb")
    Path("study.toml").write_text('notebooks = ["saves.ipynb"]')
    link("dice.md", MINE / "notes.csv")
    assert "dice.md is a link" in cli("report study.toml").err


def test_new_writes_no_notebook_through_a_link(cli):
    link("game/notebooks", MINE)
    assert "notebooks is a link" in cli("new game").err
    assert [path.name for path in Path("game").iterdir()] == ["notebooks"]

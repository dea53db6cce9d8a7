"""Writing a report over the last one: no edit is lost, and the folder is never half new."""

import errno
import json
import os
import stat
from pathlib import Path

import pytest

import rollunder as ru
from rollunder.studies.changes import Earlier
from rollunder.studies.publishing import publish

OUT = Path("out")
OLD = {"index.html": b"old page", "tables/a.csv": b"x,p\n1,0.5\n", "tables/gone.csv": b"old gone"}
NEW = {"index.html": b"new page", "tables/a.csv": b"new a", "figures/b.png": b"new b"}


@pytest.fixture(autouse=True)
def last_report(here):
    publish(OUT, OLD, {"title": "Old"}, [])


def held(folder=OUT):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def test_an_unedited_report_is_simply_replaced():
    for path in OUT.rglob("*"):
        os.utime(path)  # as a fresh clone does
    publish(Path("new/../out"), NEW, {}, [])
    assert held().keys() == {*NEW, "manifest.json", "tables", "figures"}
    assert held(Path("new/../out")).items() >= NEW.items()


@pytest.mark.parametrize("name", [*OLD, "manifest.json"])
def test_every_edit_is_kept(name, caplog):
    for number in (1, 2):
        edited = (OUT / name).read_bytes() + b" " * number
        (OUT / name).write_bytes(edited)
        publish(OUT, NEW, {}, [])
        assert held().items() >= NEW.items()
        publish(OUT, OLD, {}, [])
        assert [data for data in held(OUT / f"kept-{number}").values() if data] == [edited]
    assert f"{name} may have been edited" in caplog.text
    assert "kept-1/" + name in held()


def test_a_report_without_hashes_opens_and_is_kept_once():
    released = {
        "format": 1,
        "made_by": "rollunder",
        "version": "0.1.0",
        "rules": {},
        "tables": {"a": "dice"},
        "files": sorted([*OLD, "manifest.json"]),
    }
    (OUT / "index.html").write_text("edited, and then the folder was copied")
    (OUT / "manifest.json").write_text(json.dumps(released))
    before = held()
    assert list(Earlier(OUT).tables) == ["a"]
    publish(OUT, NEW, {}, [])
    publish(OUT, NEW, {}, [])
    assert held(OUT / "kept-1") == before
    assert held().items() >= NEW.items()
    assert not (OUT / "kept-2").exists()


@pytest.mark.parametrize("locked", [*OLD, "manifest.json"])
def test_a_file_open_in_excel_leaves_the_last_report_whole(monkeypatch, locked):
    def as_on_windows(call):
        def refusing(*paths, **options):
            if (OUT / locked).resolve() in [Path(path).resolve() for path in paths]:
                raise PermissionError(errno.EACCES, "It is being used by another process")
            return call(*paths, **options)

        return refusing

    (OUT / "index.html").write_text("edited")
    before = held()
    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    with pytest.raises(ru.RollunderError, match=f"{Path(locked).name}.*another process"):
        publish(OUT, NEW, {}, [])
    assert held() == before


@pytest.mark.parametrize("name", OLD)
def test_a_write_protected_file_stops_the_report(name):
    (OUT / name).chmod(0o444)
    before = held()
    with pytest.raises(ru.RollunderError, match="write-protected"):
        publish(OUT, NEW, {}, [])
    assert held() == before


def test_private_files_stay_so():
    (OUT / "tables/a.csv").write_text("secret")
    (OUT / "tables/a.csv").chmod(0o600)
    publish(OUT, NEW, {}, [])
    for folder in (OUT, OUT / "kept-1"):
        assert stat.S_IMODE((folder / "tables/a.csv").stat().st_mode) == 0o600


def test_a_name_that_differs_only_in_case_is_still_the_reports(monkeypatch):
    def as_on_macos(call):
        def folding(*paths, **options):
            lowered = (
                Path(path).with_name("a.csv") if str(path).endswith("A.csv") else path
                for path in paths
            )
            return call(*lowered, **options)

        return folding

    for name in ("stat", "lstat", "access", "replace", "listxattr"):
        monkeypatch.setattr(os, name, as_on_macos(getattr(os, name, None)), raising=False)
    publish(OUT, {"tables/A.csv": b"new"}, {}, [])
    assert held(OUT / "tables") == {"a.csv": b"new"}


@pytest.mark.parametrize("line", ["report warband.csv -o", "compare imperium wfrp4 --report"])
def test_a_folder_is_guarded_under_any_name(cli, line):
    Path("own").mkdir()
    Path("own/index.html").write_text("mine")
    assert "must not replace" in cli(f"{line} new/../own").err
    assert held(Path("own")) == {"index.html": b"mine"}


def test_new_overwrites_nothing_under_any_name(cli):
    (OUT / "roster.csv").write_text("mine")
    assert "roster.csv is already there" in cli("new new/../out").err
    assert (OUT / "roster.csv").read_text() == "mine"


def test_every_folder_is_checked_before_any_is_written(cli):
    OUT.rename("tempestas")
    Path("tempestas/manifest.json").unlink()
    assert "must not replace" in cli("report -o .").err
    assert not Path("imperium").exists()

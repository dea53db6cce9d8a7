"""Results are written in pieces, and a reader or a disk that gives out is no crash."""

import errno
import io
import json
import os
import tracemalloc
from pathlib import Path

import pytest

import rollunder as ru
from rollunder import Result
from rollunder.cli.program import run


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr("rollunder.output.exports._ROWS_AT_ONCE", 100, raising=False)


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["json", "csv"])
@pytest.mark.parametrize("printed", [False, True])
@pytest.mark.slow
def test_writing_takes_less_memory_than_the_text_written(here, monkeypatch, kind, printed):
    result, path = ru.opposed("1..80", "1..80"), Path(f"out.{kind}")
    ru.test(1).save(path)
    if printed:
        monkeypatch.setattr(
            "rollunder.commands.opposed.OpposedResult.pieces",
            lambda _, kind, explain=False: Result.pieces(result, kind),
        )
        with path.open("w") as file:
            monkeypatch.setattr("sys.stdout", file)
            peak = peak_of(lambda: run(["opposed", "1", "1", "--format", kind]))
    else:
        peak = peak_of(lambda: result.save(path))
    assert peak < path.stat().st_size
    text = path.read_text()
    rows = json.loads(text)["rows"] if kind == "json" else text.splitlines()[1:]
    assert len(rows) == 80 * 80 * 4


def test_an_accent_in_a_late_piece_puts_one_mark_at_the_start(here):
    names = [*(f"N{n}" for n in range(150)), "Zoë", "=1+1"]
    path = ru.sheet([{"name": name, "WS": 1} for name in names], rules="imperium").save("s.csv")
    text = path.read_text("utf-8")
    assert text.rfind("\ufeff") == 0
    assert [line.split(",")[0] for line in text.splitlines()[-2:]] == ["Zoë", "'=1+1"]


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        (errno.EINVAL, 0, ""),
        (errno.ENOSPC, 2, f"Standard output cannot be written: {os.strerror(errno.ENOSPC)}.\n"),
    ],
    ids=["a closed pipe on Windows", "a full disk"],
)
def test_standard_output_that_gives_out(cli, monkeypatch, code, status, message):
    class Failing(io.TextIOWrapper):
        def write(self, text):
            raise OSError(code, os.strerror(code))

    with Failing(Path("out").open("wb")) as stream, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", stream)
        ran = cli("test 50")
    assert (ran.status, ran.err) == (status, message)

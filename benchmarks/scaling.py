"""More cores, more trials, more characters: time and memory as the question grows."""

import io
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import rollunder as ru
from measuring import FIGHTERS, SIDE_A, SIDE_B, bestiary, command, seconds, table, wall
from rollunder.cli.program import run

_SKIRMISH = ("fight", FIGHTERS, SIDE_A, SIDE_B)
_COC = Path(__file__).parents[1] / "tests" / "samples" / "combat" / "coc7.csv"
_SOME = ("--trials", "500k")


def _saved(size: int, folder: str) -> Path:
    path = Path(folder, f"bestiary-{size}.csv")
    bestiary(size).to_csv(path, index=False)
    return path


def cores() -> None:
    rows, first = [], (*_SKIRMISH, "--targeting", "first")
    with tempfile.TemporaryDirectory() as folder:
        for name, line, repeats in (
            ("skirmish, 8M trials", (*first, "--trials", "8M"), 3),
            ("skirmish, the default million", first, 5),
            ("skirmish, 8M, random targeting", (*_SKIRMISH, "--trials", "8M"), 1),
            (
                "exact tournament of 400",
                ("tournament", _saved(400, folder), "--by", "rank"),
                1,
            ),
        ):
            one, two = (wall(*line, "--workers", workers, repeats=repeats) for workers in (1, 2))
            rows.append([name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x"])
    table(
        "Two cores: seconds for the whole command",
        ["workload", "1 worker", "2 workers", "speed-up"],
        rows,
    )


def start_up() -> None:
    lines = ["-m", "rollunder", "test", "50"], ["-c", "import numpy, pandas"]
    ours, floor = (
        seconds(
            partial(subprocess.run, [sys.executable, *line], capture_output=True, check=True), 9
        )
        for line in lines
    )
    print(
        f"\n`rollunder test 50` takes {ours:.2f} s, {ours / floor:.2f} times the {floor:.2f} s "
        "of importing numpy and pandas."
    )


def precision() -> None:
    ask = partial(ru.encounters, bestiary(10), "C0,C1,C2,C3", count="1..8", workers=1)
    # 240,100 trials is what a cell at 50% needs for this precision, so a fixed count must be that.
    fixed = partial(ask, trials=240_100, seed=1)
    stopping = partial(ask, precision=0.002, seed=2)
    truth = ask(trials=3_000_000, seed=3, workers=None).table.p
    rows = []
    for name, way in (("--trials 240100", fixed), ("--precision 0.002", stopping)):
        cells = way().table
        covered = f"{truth.between(cells.low, cells.high).sum()} of {len(cells)}"
        rows.append(
            [
                name,
                f"{cells.trials.sum():,}",
                f"{seconds(way, 1):.1f}",
                f"{(cells.high - cells.low).max() / 2:.4f}",
                covered,
            ]
        )
    header = [
        "option",
        "fights",
        "seconds",
        "widest half-width",
        "intervals holding a 3M-trial estimate",
    ]
    table("An encounter table of 6 foes by 8 head counts", header, rows)
    with tempfile.TemporaryDirectory() as folder:
        foes = wall("encounters", _saved(204, folder), "C0,C1,C2,C3")
    armies = wall("fight", FIGHTERS, "A1*100", "B1*100")
    print(
        f"\nBy default, on two cores, `encounters` for four against 200 foes takes {foes:.1f} s, "
        f"and a fight of 100 a side {armies:.1f} s."
    )


def growth() -> None:
    with tempfile.TemporaryDirectory() as folder:
        leagues = [("tournament", _saved(size, folder)) for size in (20, 200)]
        cases: dict[str, list[tuple[object, ...]]] = {
            "test, 1 to 10 billion trials": [("test", 55, "--trials", n) for n in ("1e9", "1e10")],
            "skirmish, 1M to 10M trials": [(*_SKIRMISH, "--trials", n) for n in ("1M", "10M")],
            "exact tournament, 20 to 200 characters (105x the pairs)": leagues,
            "the same, 10,000 trials a pair": [(*line, "--trials", "10k") for line in leagues],
            "fight, 4 to 40 a side, 500,000 trials": [
                ("fight", FIGHTERS, f"A1*{n}", f"B1*{n}", *_SOME) for n in (4, 40)
            ],
            "the same in `coc7`": [
                ("fight", _COC, f"Boxer*{n}", f"Thug*{n}", "--rules", "coc7", *_SOME)
                for n in (4, 40)
            ],
            "sheet, 1,000 to 10,000 characters": [
                ("sheet", _saved(n, folder)) for n in (1000, 10_000)
            ],
        }
        rows = []
        for name, lines in cases.items():
            quick, slow = map(_on_one_core, lines)
            light, heavy = (command(*line)[1] for line in lines)
            rows.append(
                [
                    name,
                    f"{quick:.2f} to {slow:.2f}",
                    f"{slow / quick:.1f}x",
                    f"{light:.0f} to {heavy:.0f}",
                ]
            )
    table("Growth", ["workload", "seconds on one core", "ratio", "peak MB on all cores"], rows)


def _on_one_core(line: tuple[object, ...]) -> float:
    """In this process, since starting up would hide how the work itself grows."""
    words = [
        *map(str, line),
        "--format",
        "csv",
        *(["--workers", "1"] if line[0] != "sheet" else []),
    ]

    def once() -> None:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            assert run(words) == 0

    first = seconds(once, 1)
    return min(first, seconds(once)) if first < 2 else first

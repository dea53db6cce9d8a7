"""More cores, more trials, more characters: time and memory as the question grows."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import rollunder as ru
from measuring import FIGHTERS, SIDE_A, SIDE_B, bestiary, command, seconds, table

_SKIRMISH = ("fight", FIGHTERS, SIDE_A, SIDE_B)


def _saved(size: int, folder: str) -> Path:
    path = Path(folder, f"bestiary-{size}.csv")
    bestiary(size).to_csv(path, index=False)
    return path


def cores() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, line in {
            "skirmish, 50M trials": (*_SKIRMISH, "--trials", "50M"),
            "tournament of 30, 1M trials a pair": (
                "tournament",
                _saved(30, folder),
                "--trials",
                "1M",
            ),
            "tournament of 400, exact": ("tournament", _saved(400, folder), "--by", "rank"),
        }.items():
            one, two = (command(*line, "--workers", workers)[0] for workers in (1, 2))
            rows.append([name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x"])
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
    fixed, stopping = partial(ask, trials=240_100, seed=1), partial(ask, precision=0.002, seed=2)
    truth = ask(trials=3_000_000, seed=3, workers=None).table.p
    rows = []
    for name, run in (("--trials 240100", fixed), ("--precision 0.002", stopping)):
        cells = run().table
        covered = f"{truth.between(cells.low, cells.high).sum()} of {len(cells)}"
        rows.append(
            [
                name,
                f"{cells.trials.sum():,}",
                f"{seconds(run, 1):.1f}",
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


def growth() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, small, large in [
            (
                "test, 1 to 10 billion trials",
                ("test", 55, "--trials", "1e9"),
                ("test", 55, "--trials", "1e10"),
            ),
            (
                "skirmish, 10M to 100M trials",
                (*_SKIRMISH, "--trials", "10M"),
                (*_SKIRMISH, "--trials", "100M"),
            ),
        ]:
            rows.append([name, *_pair(small, large)])
        rows.append(
            [
                "tournament, 20 to 200 characters (105x the pairs)",
                *_pair(*(("tournament", _saved(n, folder)) for n in (20, 200))),
            ]
        )
        rows.append(
            [
                "the same, 10,000 trials a pair",
                *_pair(*(("tournament", _saved(n, folder), "--trials", "10k") for n in (20, 200))),
            ]
        )
        rows.append(
            [
                "fight, 4 to 40 a side, 1M trials",
                *_pair(*(("fight", FIGHTERS, f"A1*{n}", f"B1*{n}") for n in (4, 40))),
            ]
        )
        table(
            "Growth: the whole command, on all cores",
            ["workload", "seconds", "ratio", "peak MB, all processes"],
            rows,
        )
        # In this process, since starting up would hide how the work itself grows.
        few, many = (seconds(partial(ru.sheet, _saved(n, folder))) for n in (1_000, 10_000))
        print(
            f"\n`sheet` takes {few:.3f} s on 1,000 characters and {many:.3f} s on 10,000: "
            f"{many / few:.1f} times as long."
        )
        few, many = (
            seconds(partial(ru.tournament, bestiary(n), workers=1), 1) / (n * (n - 1) / 2)
            for n in (20, 200)
        )
        print(
            f"An exact tournament takes {1e3 * few:.2f} ms a pair with 20 characters, and "
            f"{1e3 * many:.2f} ms with 200."
        )


def _pair(small: tuple[object, ...], large: tuple[object, ...]) -> list[str]:
    (quick, light), (slow, heavy) = command(*small), command(*large)
    return [f"{quick:.1f} to {slow:.1f}", f"{slow / quick:.1f}x", f"{light:.0f} to {heavy:.0f}"]

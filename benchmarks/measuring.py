"""Timing, memory, agreement checks and tables for the benchmark."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

FIGHTERS = Path(__file__).with_name("benchmark.csv")
SIDE_A, SIDE_B = "A1,A2,A3,A4", "B1,B2,B3,B4"


def seconds(
    work: Callable[[], object], repeats: int = 3, before: Callable[[], object] = tuple
) -> float:
    """The quickest of a few runs, which is the one least disturbed."""
    times = []
    for _ in range(repeats):
        before()
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of a rollunder command, counting all its processes."""
    line = [sys.executable, "-m", "rollunder", *map(str, arguments)]
    began, peak = time.perf_counter(), 0
    with psutil.Popen(line, stdout=subprocess.DEVNULL) as process:
        while True:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                if status := process.wait(0.1):
                    raise RuntimeError(f"{line} exited with {status}")
                return time.perf_counter() - began, peak / 2**20


def must_agree(what: str, found: Any, truth: Any, trials: float = np.inf) -> None:
    """Within five standard errors, or to nine decimals when both are exact."""
    found, truth = np.asarray(found, float), np.asarray(truth, float)
    if (np.abs(found - truth) > 5 * np.sqrt(truth * (1 - truth) / trials) + 1e-9).any():
        raise AssertionError(f"{what} gives {found}, not {truth}")


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def bestiary(size: int) -> pd.DataFrame:
    """An Imperium roster of varied characters, the same on every run."""
    rng = np.random.default_rng(1)
    columns = {
        key: rng.integers(35, 76, size)
        for key in ("WS", "BS", "S", "T", "I", "Wp", "Sg", "Nv", "Ld")
    }
    weapons = rng.choice(["sword", "axe", "spear", "halberd", "chainsword"], size)
    return pd.DataFrame(
        {
            "name": [f"C{n}" for n in range(size)],
            **columns,
            "weapon": weapons,
            "armour": rng.integers(0, 4, size),
        }
    )


def wall(*arguments: object, repeats: int = 1) -> float:
    """The seconds of a whole rollunder command."""
    line = [sys.executable, "-m", "rollunder", *map(str, arguments)]
    return seconds(partial(subprocess.run, line, capture_output=True, check=True), repeats)

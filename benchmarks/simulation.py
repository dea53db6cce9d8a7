"""The five workloads on one core, beside plain NumPy, d20 and the limit."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import baselines
import rollunder as ru
import with_d20
from measuring import FIGHTERS, SIDE_A, SIDE_B, must_agree, seconds, table

_LINE_UP = {"A": 12, "B": 10, "C": 9, "D": 9, "E": 8, "F": 7}
_ONE_CORE: dict[str, Any] = {"workers": 1, "seed": 1}


@dataclass(frozen=True)
class Workload:
    name: str
    ours: Callable[..., ru.Result]
    trials: int
    # From our column of chances to the numbers that the baseline returns.
    comparable: Callable[[Any], Any]
    baseline: Callable[..., Any]
    baseline_trials: int
    peer: Callable[[int], Any]
    peer_trials: int


def _fight(name: str, a: str, b: str, size: int, trials: int) -> Workload:
    ours = partial(ru.fight, FIGHTERS, a, b, targeting="first" if size > 1 else None)
    plain = partial(baselines.fight, size=size)
    peer = partial(with_d20.fight, size=size)
    return Workload(
        name, ours, trials, lambda p: p[:2], plain, trials // 20, peer, trials // 10_000
    )


WORKLOADS = [
    Workload(
        "single",
        partial(ru.test, 55),
        10**8,
        lambda p: p[[0, 1, 3, 2]],
        baselines.single,
        10**6,
        with_d20.single,
        20_000,
    ),
    Workload(
        "opposed",
        partial(ru.opposed, 60, 40),
        10**8,
        lambda p: p[[0, 1, 3]],
        baselines.opposed,
        10**6,
        with_d20.opposed,
        10_000,
    ),
    Workload(
        "initiative",
        partial(ru.initiative, _LINE_UP, rules="tempestas"),
        2 * 10**7,
        lambda p: p.reshape(6, 6, 2).sum(axis=2),
        baselines.initiative,
        10**6,
        with_d20.initiative,
        5_000,
    ),
    _fight("duel", "A1", "B1", 1, 10**7),
    _fight("skirmish", SIDE_A, SIDE_B, 4, 2 * 10**6),
]


def workloads() -> None:
    rng = np.random.default_rng(1)
    random.seed(1)
    raw = np.random.SFC64(1)
    per_bit = seconds(lambda: raw.random_raw(2**15), 200) / 2**21
    rows, times = [], {}
    for load in WORKLOADS:
        ours = partial(load.ours, trials=load.trials, **_ONE_CORE)
        answer = load.comparable(ours().table.p.to_numpy())
        with_d20.rolled.clear()
        for what, counts, trials in (
            ("The baseline", load.baseline(load.baseline_trials, rng), load.baseline_trials),
            ("d20", load.peer(load.peer_trials), load.peer_trials),
        ):
            must_agree(f"{what}, on {load.name},", np.divide(counts, trials), answer, 0.9 * trials)
        bits = (
            sum(n * math.log2(int(die[1:])) for die, n in with_d20.rolled.items())
            / load.peer_trials
        )
        time = times[load.name] = seconds(ours) / load.trials
        # The baseline is quicker on arrays that fit the cache, so it gets its better size.
        sizes = load.baseline_trials, load.baseline_trials // 10
        plain = min(seconds(partial(load.baseline, n, rng)) / n for n in sizes)
        peer = seconds(partial(load.peer, load.peer_trials)) / load.peer_trials
        nanoseconds = [
            f"{1e9 * each:,.{2 if each < 1e-8 else 0}f}"
            for each in (time, plain, peer, bits * per_bit)
        ]
        rows.append([load.name, *nanoseconds, f"{plain / time:.1f}x", f"{peer / time:,.0f}x"])
    table(
        "Simulation: nanoseconds a trial, on one core",
        ["workload", "rollunder", "baseline", "d20", "limit", "over baseline", "over d20"],
        rows,
    )
    trials = WORKLOADS[-1].trials
    scattered = (
        seconds(lambda: ru.fight(FIGHTERS, SIDE_A, SIDE_B, trials=trials, **_ONE_CORE)) / trials
    )
    print(
        f"\nThe skirmish with random targeting runs at {times['skirmish'] / scattered:.2f} of "
        "that speed."
    )


def house_rule() -> None:
    changes = {
        "test.passes": "roll <= 3 or (roll <= target and roll < 98)",
        "opposed.rank": ["level", "roll"],
        "fight.damage": "max(dice + bonus + (dice if level == 3 else 0) - armour, 0)",
    }
    rows = []
    for load in WORKLOADS[:2] + WORKLOADS[3:]:
        runs = [
            partial(load.ours, trials=load.trials, rules=rules, **_ONE_CORE)
            for rules in (None, ru.load_rules(set=changes))
        ]
        preset, house = np.min([[seconds(run, 1) for run in runs] for _ in range(5)], axis=0)
        rows.append([load.name, f"{house / preset:.2f}"])
    table("A house rule", ["workload", "its time over the preset's"], rows)

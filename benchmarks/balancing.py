"""What `balance` costs, on one core."""

import time
from functools import partial

import numpy as np
import pandas as pd

import rollunder as ru
from measuring import bestiary, seconds, table


def _investigators(size: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    keys = "STR", "CON", "SIZ", "DEX", "APP", "INT", "POW", "EDU", "skill", "dodge"
    columns = {key: rng.integers(45, 66, size) for key in keys}
    names, weapons = [f"C{n}" for n in range(size)], rng.choice(["knife", "club", "sword"], size)
    return pd.DataFrame({"name": names, **columns, "defence": "fight back", "weapon": weapons})


def workloads() -> None:
    rows = []
    for label, roster, options in (
        ("30 in imperium, exact", bestiary(30), {}),
        ("12 in coc7, 100,000 trials a pair", _investigators(12), {"trials": 10**5, "seed": 1}),
    ):
        league = seconds(partial(ru.tournament, roster, workers=1, **options), 1 if options else 3)
        began = time.perf_counter()
        result = ru.balance(roster, workers=1, **options)
        search = time.perf_counter() - began
        before, after = (each.p.between(0.45, 0.55).sum() for each in (result.before, result.after))
        cost, tiers = [f"{search:.1f}", f"{search / league:.1f}"], str(len(result.tiers) or 1)
        rows.append([label, *cost, f"{before} to {after}", tiers])
    headings = ["characters", "seconds", "in tournaments", "inside the band", "in tiers"]
    table("Balancing", headings, rows)

"""Writes adventure files and their rosters for tests, and reads the results."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rollunder as ru

COMBAT = Path(__file__).parent / "samples" / "combat"
TRIALS = 100_000


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return json.dumps(value)


def written(*steps, roster="warband.csv", party="Guardsman", **top):
    lines = [f"{k} = {toml(v)}" for k, v in {"roster": roster, "party": party, **top}.items()]
    for step in steps:
        lines += ["[[step]]", *(f"{key} = {toml(value)}" for key, value in step.items())]
    Path("a.toml").write_text("\n".join(lines))
    return "a.toml"


def run(*steps, trials=TRIALS, **top):
    return ru.adventure(written(*steps, **top), trials=trials, seed=1)


def game(name, **cells):
    """The game's sample roster, with these columns set for everyone."""
    pd.read_csv(COMBAT / f"{name}.csv", dtype=str).assign(**cells).to_csv("r.csv", index=False)
    return {"roster": "r.csv", "rules": name}


def near(p, trials=TRIALS):
    return pytest.approx(p, abs=4.5 * np.sqrt(np.max(p * (1 - np.array(p))) / trials) + 1e-12)


def chance(result, step, outcome="passed"):
    return result.steps.set_index(["step", "outcome"]).p[f"Step {step}", outcome]


def final(result, stat, name=None):
    rows = result.values[result.values.stat == stat]
    return rows[rows.name == (name or rows.name.iloc[0])].set_index("value").p


def mean(result, stat, name=None):
    p = final(result, stat, name)
    return p.index @ p


def investigator(**cells):
    cells["POW"] = 50
    Path("r.csv").write_text(f"name,{','.join(cells)}\nAnn,{','.join(map(str, cells.values()))}")
    return {"roster": "r.csv", "rules": "coc7", "party": "Ann"}

"""An adventure beside its own fights, and as its trials and steps grow."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import rollunder as ru
from measuring import command, must_agree, seconds, table

_ROSTER = Path(__file__).parents[1] / "tests" / "samples" / "combat" / "coc7.csv"
_PARTY, _FOES, _TRIALS = "Boxer*2,Sailor*2", "Thug*2", 10**6


def _written(folder: str, fights: int) -> Path:
    path = Path(folder, f"{fights}.toml")
    head = f"rules = 'coc7'\nroster = 'armoured.csv'\nparty = '{_PARTY}'\n"
    path.write_text(head + f"[[step]]\nfight = '{_FOES}'\n" * fights)
    return path


def workloads() -> None:
    run = partial(ru.adventure, workers=1, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        # In this armour most parties have every fight, so that little time is saved by a fall.
        roster, armoured = pd.read_csv(_ROSTER), Path(folder, "armoured.csv")
        roster.assign(armour=10 * (roster.name != "Thug")).to_csv(armoured, index=False)
        options = {"rules": "coc7", "trials": _TRIALS, "workers": 1, "seed": 2}
        fight = partial(ru.fight, armoured, _PARTY, _FOES, **options)
        three, thirty = _written(folder, 3), _written(folder, 30)
        first = run(three, trials=_TRIALS).steps.p[0]
        must_agree("An adventure's first fight", first, fight().table.p[0], _TRIALS / 2)
        alone, together = 3 * seconds(fight), seconds(partial(run, three, trials=_TRIALS))
        rows = [["three fights alone", f"{alone:.2f}", "", "", ""]]
        for name, path, trials, base in (
            ("an adventure of them, over that", three, _TRIALS, alone),
            ("ten times the trials, over that adventure", three, 10 * _TRIALS, together),
            ("ten times the steps, over that adventure", thirty, _TRIALS, together),
        ):
            time = together if base is alone else seconds(partial(run, path, trials=trials), 1)
            through = f"{run(path, trials=10**4).through.p:.0%}"
            memory = command("adventure", path, "--trials", trials, "--workers", 1)[1]
            rows.append([name, f"{time:.2f}", f"{time / base:.2f}x", f"{memory:.0f}", through])
    header = ["workload", "seconds", "ratio", "peak MB", "get through"]
    table("A `coc7` adventure of a million trials, on one core", header, rows)

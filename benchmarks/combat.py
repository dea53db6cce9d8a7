"""The engine on one core: a Call of Cthulhu skirmish beside plain NumPy, and every preset."""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import baselines
import rollunder as ru
from measuring import must_agree, seconds, table

_SAMPLES = Path(__file__).parents[1] / "tests" / "samples"
_TRIALS, _PLAIN_TRIALS = 10**6, 5_000
_FIGHTS = {
    "imperium": ("Guardsman,Duellist", "Cultist*3,Ogryn"),
    "tempestas": ("Commoner,Mercenary", "Cutpurse,Scholar,Zealot"),
    "coc7": ("Boxer,Sailor,Reporter", "Crawler*2"),
    "wfrp4": ("Soldier,Greatsword", "Raider*4"),
    "brp": ("Knight,Hunter", "Bandit*4"),
    "mythras": ("Hoplite,Duelist", "Brigand*4"),
    "delta-green": ("Agent,Operator", "Zealot*3,Brawler"),
    "dark-heresy2": ("Crusader,Trooper", "Ganger*2,Heretic"),
    "eclipse-phase2": ("Sentinel,Enforcer", "Drone*3"),
    "mothership": ("Marine,Teamster", "Stalker"),
    "embers": ("Knight,Rogue,Priest,Mage", "Troll,Goblin*2"),
}
_ROSTERS = {"imperium": "warband.csv", "tempestas": "party.csv", "embers": "tactics/embers.csv"}


def _roster(game: str) -> Path:
    return _SAMPLES / _ROSTERS.get(game, f"combat/{game}.csv")


def _fight(game: str, a: str, b: str) -> ru.Result:
    return ru.fight(_roster(game), a, b, rules=game, trials=_TRIALS, workers=1, seed=1)


def workloads() -> None:
    ours, rng = (
        partial(_fight, "coc7", "Boxer*2,Sailor*2", "Thug*2,Crawler*2"),
        np.random.default_rng(1),
    )
    wins = baselines.coc_skirmish(10**5, rng) / 10**5
    must_agree("The baseline, on the coc skirmish,", wins, ours().table.p[0], 0.9 * 10**5)
    taken, rows = seconds(ours), []
    for size, repeats in ((_TRIALS, 1), (10**4, 5)):
        plain = seconds(partial(baselines.coc_skirmish, size, rng), repeats) * _TRIALS / size
        rows.append([f"{size:,}", f"{taken:.2f}", f"{plain:.1f}", f"{plain / taken:.1f}x"])
    table(
        "The coc skirmish: seconds for a million trials, on one core",
        ["the baseline's batch", "rollunder", "baseline", "over baseline"],
        rows,
    )
    rows = [_beside_the_reference(game, *sides) for game, sides in _FIGHTS.items()]
    header = ["preset", "fight", "rollunder", "plain Python", "over it"]
    table("Every preset: fights a second, on one core", header, rows)


def _beside_the_reference(game: str, a: str, b: str) -> list[str]:
    """The tests' reference plays one die at a time, as a simulator for one game does."""
    sys.path.insert(0, str(_SAMPLES.parent))
    from reference.battles import Battle
    from reference.embers import Embers
    from reference.fights import many_fights
    from reference.games import GAMES
    from reference.games.fight import Fight
    from reference.samples import rows_of

    rows = rows_of(_roster(game))
    groups = ([group.partition("*") for group in side.split(",")] for side in (a, b))
    sides = [[rows[name] for name, _, n in side for _ in range(int(n or 1))] for side in groups]
    began = time.perf_counter()
    if game == "embers":
        wins = Embers(*sides).shares(_PLAIN_TRIALS)["outcome"]["a_wins"]
    elif game in GAMES:
        wins = Fight(GAMES[game], *sides).shares(_PLAIN_TRIALS)["outcome"]["a_wins"]
    else:
        wins = many_fights(Battle(game, *sides), _PLAIN_TRIALS, 1).outcomes["a_wins"]
    plain, began = _PLAIN_TRIALS / (time.perf_counter() - began), time.perf_counter()
    truth = _fight(game, a, b).table.p[0]
    ours = _TRIALS / (time.perf_counter() - began)
    must_agree(f"The reference for {game}", wins, truth, 0.9 * _PLAIN_TRIALS)
    rates = f"{round(ours, -4):,.0f}", f"{round(plain, -2):,.0f}", f"{ours / plain:,.0f}x"
    return [game, f"`{a}` v `{b}`", *rates]

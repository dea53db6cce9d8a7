"""Advice is many small fights. What do they cost, over one fight with as many trials?"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import rollunder as ru
from measuring import must_agree, table

GAMES = ("coc7", "wfrp4", "mythras")
_PARTY = "C0,C1,C2,C3"
_ONE_CORE = {"seed": 1, "workers": 1}
_REGENERATION = {"combat.end_of_round.regenerate.set.health": "min(health + 1, full_health)"}
_REGENERATION_BY_LOCATION = {
    "combat.end_of_round.regenerate.set.health_chest": "min(health_chest + 1, full_health_chest)"
}
# For each game: its statistics, their least and most, and its weapons.
_MADE_UP = {
    "coc7": ("STR CON SIZ DEX", (40, 85), ["unarmed", "knife", "club", "sword"]),
    "wfrp4": ("WS S T I Ag WP", (25, 50), ["dagger", "hand weapon", "zweihander"]),
    "mythras": ("STR CON SIZ DEX INT", (8, 17), ["dagger", "shortsword", "mace", "long spear"]),
}


def characters(game: str, size: int) -> pd.DataFrame:
    """Varied characters, the same on every run. None is given a defence, so each must choose."""
    if (game, size) == ("coc7", 30):
        return pd.read_csv(Path(__file__).with_name("thirty.csv"))
    rng, (statistics, (least, most), weapons) = np.random.default_rng(1), _MADE_UP[game]
    columns = {key: rng.integers(least, most + 1, size) for key in statistics.split()}
    columns |= {"skill": rng.integers(30, 75, size), "dodge": rng.integers(20, 60, size)}
    columns |= {"weapon": rng.choice(weapons, size), "armour": rng.integers(0, 3, size)}
    return pd.DataFrame({"name": [f"C{n}" for n in range(size)], **columns})


def _timed(
    command: Callable[..., ru.Result], *arguments: object, **options: object
) -> tuple[float, ru.Result]:
    """The CPU seconds of a command on one core, and its result."""
    began = time.process_time()
    result = command(*arguments, **options, **_ONE_CORE)
    return time.process_time() - began, result


def _many_duels(game: str) -> tuple[float, float]:
    roster = ru.load_roster(characters(game, 30), game)
    many, result = _timed(ru.tournament, roster, trials=2000, by="pair")
    one, alone = _timed(ru.fight, roster, "C0", "C1", trials=870_000)
    share = result.table.query("a == 'C0' and b == 'C1'").p.item()
    must_agree("A duel of the tournament", share, _win_share(alone), 2000)
    return many, one


def _many_groups(game: str) -> tuple[float, float]:
    roster = ru.load_roster(characters(game, 30), game)
    many, result = _timed(ru.encounters, roster, _PARTY, count="1..8", trials=2000)
    one, alone = _timed(ru.fight, roster, _PARTY, "C4*3", trials=416_000)
    share = result.table.query("foe == 'C4' and count == 3").p.item()
    must_agree("A cell of the encounters", share, _win_share(alone), 2000)
    return many, one


def _win_share(result: ru.Result) -> float:
    p = result.table.set_index("outcome").p
    return (1 + p["a_wins"] - p["b_wins"]) / 2


def _prices(game: str) -> tuple[float, float]:
    """By default, 30 characters get 570 line-ups and 200 fresh ones, of 400 trials each."""
    roster = ru.load_roster(characters(game, 30), game)
    many, _ = _timed(ru.price, roster)
    return many, _timed(ru.fight, roster, _PARTY, "C4,C5,C6,C7", trials=770 * 400)[0]


def _many_foes(game: str) -> tuple[float, float]:
    roster = ru.load_roster(characters(game, 204), game)
    many, result = _timed(ru.encounters, roster, _PARTY)
    trials = int(result.table.trials.sum())
    return many, _timed(ru.fight, roster, _PARTY, "C4*3", trials=trials)[0]


def _first_trial(game: str) -> tuple[float, float]:
    roster = ru.load_roster(characters(game, 30), game)
    different, _ = _timed(ru.fight, roster, roster.names[:15], roster.names[15:], trials=1)
    return different, _timed(ru.fight, roster, "C0*15", "C15*15", trials=1)[0]


def _stalemate(game: str) -> tuple[float, float]:
    """No blow gets past this armour in coc7. In the others one can, so there none is made."""
    rows = characters(game, 30)
    walls = rows.assign(armour=99, attacks=int(game == "coc7"))
    regeneration = _REGENERATION_BY_LOCATION if game == "mythras" else _REGENERATION
    stalled, result = _timed(
        ru.fight, ru.load_roster(walls, game, regeneration), "C0*100", "C1*100"
    )
    must_agree("The stalemate", result.table.set_index("outcome").p["unfinished"], 1)
    return stalled, _timed(ru.fight, ru.load_roster(rows, game), "C0*100", "C1*100")[0]


def _ten_times(game: str) -> tuple[float, float]:
    roster = ru.load_roster(characters(game, 204), game)
    against = partial(_timed, ru.encounters, roster, _PARTY, count="1..8", trials=2000)
    return against()[0], against(foes=roster.names[4:24])[0]


ROWS = {
    "435 duels, over one with as many trials": _many_duels,
    "208 groups, likewise": _many_groups,
    "`price` on 30 characters, likewise": _prices,
    "`encounters`, four against 200 foes, likewise": _many_foes,
    "one trial of 15 different fighters a side, over 15 alike": _first_trial,
    "100 a side in a stalemate with regeneration, over an ordinary 100 a side": _stalemate,
    "1,600 line-ups, over 160": _ten_times,
}


def workloads() -> None:
    def cell(measure: Callable[[str], tuple[float, float]], game: str) -> str:
        # The quicker of two runs of each, since the first also pays for imports.
        many, one = map(min, zip(measure(game), measure(game), strict=True))
        return f"{many / one:.1f}x ({many:.2f} s)"

    rows = [[name, *(cell(measure, game) for game in GAMES)] for name, measure in ROWS.items()]
    table("Many fights: CPU time on one core", ["workload", *GAMES], rows)

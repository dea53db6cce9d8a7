"""The published answers for the sample rosters, from the package and from the reference."""

from dataclasses import dataclass
from math import sqrt
from pathlib import Path

import pytest

import rollunder as ru
from reference.agreement import chances, mean_and_spread, z_bound
from reference.embers import Embers
from reference.games import GAMES
from reference.games.fight import Fight
from reference.samples import ROOT, line_up, rows_of

SAMPLES = ROOT / "tests" / "samples"
PUBLISHED_TRIALS = 500_000


@dataclass
class Answer:
    roster: Path  # named for its game
    sides: list
    options: dict
    figures: tuple  # A wins, mean rounds, any of A out, any of A dying or dead


def fight(roster, sides, *figures, **options):
    name = " ".join([roster, sides, *(f"{key}={value}" for key, value in options.items())])
    row = Answer(SAMPLES / f"{roster}.csv", sides.split(" v "), options, figures)
    return pytest.param(row, id=name)


RAID = "Orc*2,Goblin*2"
ANSWERS = [
    fight("combat/coc7", "Boxer v Sailor", 0.526, 1.94, 0.474, 0.329),
    fight("combat/coc7", "Boxer,Sailor,Reporter v Crawler*2", 0.452, 2.26, 0.852, 0.754),
    fight("combat/wfrp4", "Soldier v Raider", 0.902, 3.15, 0.098, 0.002),
    fight("combat/wfrp4", "Soldier,Greatsword v Raider*4", 0.713, 4.39, 0.393, 0.007),
    fight("combat/brp", "Knight v Hunter", 0.924, 4.21, 0.076, 0.039),
    fight("combat/brp", "Knight,Hunter v Bandit*4", 0.326, 7.45, 0.902, 0.717),
    fight("combat/mythras", "Hoplite v Duelist", 0.854, 2.86, 0.146, 0.001),
    fight("combat/mythras", "Hoplite,Duelist v Brigand*4", 0.176, 3.14, 0.872, 0.265),
    fight("combat/delta-green", "Agent v Zealot", 0.837, 4.09, 0.163, 0.089),
    fight("combat/delta-green", "Agent,Operator v Zealot*3,Brawler", 0.793, 6.52, 0.461, 0.281),
    fight("combat/dark-heresy2", "Crusader v Trooper", 0.992, 7.60, 0.008, 0.003),
    fight("combat/dark-heresy2", "Crusader,Trooper v Ganger*2,Heretic", 0.873, 10.25, 0.252, 0.131),
    fight("combat/eclipse-phase2", "Sentinel v Enforcer", 0.420, 6.49, 0.580, 0.036),
    fight("combat/eclipse-phase2", "Sentinel,Enforcer v Drone*3", 0.666, 9.16, 0.475, 0.022),
    fight("combat/mothership", "Marine v Stalker", 0.644, 6.58, 0.356, 0.356),
    fight("combat/mothership", "Marine,Teamster v Stalker", 0.937, 6.32, 0.231, 0.231),
    fight("tactics/coc7", "Reporter v Thug", 0.626, 2.58, 0.374, 0.264),
    fight("tactics/coc7", "Farmer v Crawler", 0.531, 1.38, 0.469, 0.283),
    fight("tactics/coc7", "Boxer,Farmer,Reporter,Doctor v Crawler*2", 0.562, 2.80, 0.711, 0.523),
    fight(
        "tactics/coc7",
        "Boxer,Farmer,Reporter,Doctor v Crawler*2",
        0.479,
        2.35,
        0.709,
        0.511,
        targeting_a="weakest",
        retreat_a=2,
    ),
    fight("tactics/wfrp4", "Marksman v Raider", 0.327, 5.04, 0.673, 0.002),
    fight("tactics/wfrp4", "Soldier,Marksman,Poacher v Raider*4", 0.661, 6.20, 0.706, 0.007),
    fight("combat/dark-heresy2", "Trooper v Heretic", 0.746, 12.00, 0.254, 0.106),
    fight("tactics/embers", "Knight v Orc", 0.595, 5.86, 0.405, 0.065),
    fight("tactics/embers", "Sniper v Goblin", 0.419, 12.73, 0.581, 0.000),
    fight("tactics/embers", f"Knight,Rogue,Archer v {RAID}", 0.327, 10.08, 0.856, 0.415),
    fight(
        "tactics/embers",
        f"Knight,Rogue,Archer v {RAID}",
        0.332,
        10.45,
        0.860,
        0.468,
        targeting_a="weakest",
    ),
    fight(
        "tactics/embers", f"Knight,Rogue,Archer v {RAID}", 0.144, 6.19, 0.856, 0.178, retreat_a=1
    ),
    fight("tactics/embers", f"Knight+tough,Rogue,Archer v {RAID}", 0.434, 10.63, 0.805, 0.377),
    fight("tactics/embers", f"Knight+keen,Rogue,Archer v {RAID}", 0.376, 9.87, 0.827, 0.393),
    fight("tactics/embers", f"Knight+savage,Rogue,Archer v {RAID}", 0.408, 9.76, 0.804, 0.376),
    fight("tactics/embers", f"Knight+reckless,Rogue,Archer v {RAID}", 0.327, 9.54, 0.849, 0.412),
    fight("tactics/embers", f"Knight+leader,Rogue,Archer v {RAID}", 0.395, 9.77, 0.811, 0.382),
    fight("tactics/embers", f"Knight+cleave,Rogue,Archer v {RAID}", 0.354, 9.83, 0.836, 0.401),
    fight("tactics/embers", f"Knight+guard,Rogue,Archer v {RAID}", 0.329, 10.11, 0.825, 0.408),
    fight("tactics/embers", f"Knight,Rogue+riposte,Archer v {RAID}", 0.354, 9.96, 0.840, 0.402),
    fight("tactics/embers", f"Knight,Rogue+grab,Archer v {RAID}", 0.472, 10.04, 0.736, 0.340),
    fight("tactics/embers", f"Knight,Rogue,Archer+mend v {RAID}", 0.352, 10.77, 0.817, 0.405),
    fight("tactics/embers", f"Knight,Rogue,Archer+fireball v {RAID}", 0.683, 8.26, 0.574, 0.233),
    fight("tactics/embers", f"Knight,Rogue,Archer+hex v {RAID}", 0.318, 10.41, 0.859, 0.419),
    fight(
        "tactics/embers", "Knight,Rogue,Priest,Mage v Troll,Goblin*2", 0.500, 13.09, 0.749, 0.275
    ),
    fight(
        "tactics/embers",
        "Knight,Rogue,Priest,Mage v Orc*3,Sniper*2",
        0.355,
        8.49,
        0.820,
        0.511,
        retreat_b="50%",
    ),
]
each_answer = pytest.mark.parametrize("answer", ANSWERS)


def assert_near(found, published, spread, trials, rounding=0.0005):
    allowed = z_bound(4) * spread * sqrt(1 / trials + 1 / PUBLISHED_TRIALS) + rounding
    assert found == pytest.approx(published, abs=allowed)


def assert_share(found, published, trials):
    # The usual spread is far too small for a share that the trials would meet only a few times.
    assert_near(found, published, sqrt(published * (1 - published) + 4 / trials), trials)


def assert_answer(answer, found, trials):
    wins, rounds, any_out, any_dead = answer.figures
    assert_share(found["outcome"]["a_wins"], wins, trials)
    mean, spread = mean_and_spread(found["rounds"])
    assert_near(mean, rounds, spread, trials, rounding=0.005)
    assert_share(1 - found["losses"]["a", "out", 0], any_out, trials)
    assert_share(1 - found["losses"]["a", "dead", 0], any_dead, trials)


def ask(roster, sides, by, trials, **options):
    options |= {"seed": 1, "trials": trials, "workers": 1}
    return ru.fight(roster, *sides, rules=roster.stem, by=by, **options).table


@each_answer
def test_the_package_gives_the_right_answer(answer):
    trials = 20_000
    columns = {"outcome": ["outcome"], "rounds": ["rounds"], "losses": ["side", "measure", "count"]}
    found = {
        by: chances(ask(answer.roster, answer.sides, by, trials, **answer.options), *keys)
        for by, keys in columns.items()
    }
    assert_answer(answer, found, trials)


@each_answer
def test_the_reference_gives_the_right_answer(answer):
    game, rows, trials = answer.roster.stem, rows_of(answer.roster), 500
    a, b = (line_up(side, rows) for side in answer.sides)
    if game == "embers":
        plain = Embers(a, b, **answer.options)
    else:
        plain = Fight(GAMES[game], a, b, **answer.options)
    assert_answer(answer, plain.shares(trials), trials)


def test_the_benchmark_skirmish():
    trials, sides = 100_000, ["Boxer*2,Sailor*2", "Thug*2,Crawler*2"]
    table = ask(SAMPLES / "combat" / "coc7.csv", sides, "outcome", trials)
    assert_share(chances(table, "outcome")["a_wins"], 0.384, trials)

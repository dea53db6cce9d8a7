"""Random parties of Embers against a second reading of its rules, in `reference.embers`."""

import random
from functools import partial

import pytest

import rollunder as ru
from reference.agreement import assert_samples_alike, chances
from reference.embers import TALENTS, WEAPONS, Embers
from reference.verdicts import check_fates, check_measures, check_rounds, places

pytestmark = pytest.mark.slow

TRIALS, REFERENCE_TRIALS = 8000, 1200
TARGETINGS = ["random", "first", "weakest"]
# In each, one attack is clearly the better, whatever the talents and the foe.
TWO_WEAPONS = [
    {"weapon": "dagger", "ranged": "bow", "Might": 35, "Agility": 60},
    {"weapon": "staff", "ranged": "crossbow", "Might": 35, "Agility": 65},
    {"weapon": "axe", "ranged": "bow", "Might": 75, "Agility": 30},
]


def fighter(rng, name):
    row = {"name": name, "level": rng.choice([1, 1, 2, 3]), "armour": rng.randint(0, 2)}
    row |= {statistic: rng.randint(35, 80) for statistic in ("Might", "Agility", "Wits")}
    row |= rng.choice(TWO_WEAPONS) if rng.random() < 0.25 else {"weapon": rng.choice([*WEAPONS])}
    for column, cells in (("row", ["back"]), ("targets", TARGETINGS), ("flees_at", ["25%", "50%"])):
        if rng.random() < 0.25:
            row[column] = rng.choice(cells)
    return row


def made_up(seed):
    """A fight that either side can win, since a rout would hide most faults."""
    rng = random.Random(f"embers {seed}")
    while True:
        a, b, options = any_fight(rng)
        if 0.3 <= Embers(a, b, **options).shares(30)["outcome"]["a_wins"] <= 0.7:
            return a, b, options


def any_fight(rng):
    """Two sides and their tactics. Every talent is dealt out twice, so that many of them meet."""
    size = rng.randint(2, 4)
    a, b = ([fighter(rng, f"{side}{n}") for n in range(size)] for side in "AB")
    talents = rng.sample(TALENTS, len(TALENTS)) + rng.sample(TALENTS, len(TALENTS))
    for n, row in enumerate(a + b):
        row["talents"] = ", ".join(dict.fromkeys(talents[n :: 2 * size]))
    options = {}
    for side in "ab":
        options[f"targeting_{side}"] = rng.choice(TARGETINGS)
        if retreat := rng.choice([None, None, 2, "50%"]):
            options[f"retreat_{side}"] = retreat
    return a, b, options


def ask(a, b, by, seed=1, **options):
    sides = (",".join(row["name"] for row in side) for side in (a, b))
    options |= {"seed": seed, "trials": TRIALS, "workers": 1}
    return ru.fight(a + b, *sides, rules="embers", by=by, **options).table


@pytest.mark.parametrize("seed", range(8))
def test_random_parties(seed):
    a, b, options = made_up(seed)
    plain, table = Embers(a, b, **options).shares(REFERENCE_TRIALS), partial(ask, a, b, **options)
    outcomes = chances(table("outcome"), "outcome")
    assert_samples_alike(outcomes, TRIALS, plain["outcome"], REFERENCE_TRIALS)
    check_fates(table("fate"), TRIALS, places(a, b), plain["fate"], REFERENCE_TRIALS)
    check_rounds(table("rounds"), TRIALS, plain["rounds"], REFERENCE_TRIALS)
    check_measures(table("measure"), TRIALS, places(a, b), plain["measure"], REFERENCE_TRIALS)


@pytest.mark.parametrize("seed", range(8, 11))
def test_swapping_the_sides_swaps_the_result(seed):
    a, b, options = made_up(seed)
    swapped = {key[:-1] + {"a": "b", "b": "a"}[key[-1]]: value for key, value in options.items()}
    one, other = partial(ask, a, b, **options), partial(ask, b, a, seed=2, **swapped)
    fates = [chances(table("fate"), "name", "fate") for table in (one, other)]
    assert_samples_alike(fates[0], TRIALS, fates[1], TRIALS)
    wins, losses = (chances(table("outcome"), "outcome") for table in (one, other))
    losses["a_wins"], losses["b_wins"] = losses["b_wins"], losses["a_wins"]
    assert_samples_alike(wins, TRIALS, losses, TRIALS)

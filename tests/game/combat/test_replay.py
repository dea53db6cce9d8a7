"""Every roll of a replay is put through the plain fight, which must tell the same story."""

import random

import pandas as pd
import pytest

import rollunder as ru
from reference.agreement import assert_sampled
from reference.replays import Recorded, by_roll
from reference.scenarios import CASES, asking, made_up

pytestmark = pytest.mark.slow

COLUMNS = "round event step name foe target roll outcome location dice damage health text"


def replay(battle, seed):
    table = asking(ru.fight, battle)(replay=True, seed=seed).table
    assert list(table.columns) == COLUMNS.split()
    rows = [
        {column: None if pd.isna(cell) else cell for column, cell in row.items()}
        for row in table.to_dict("records")
    ]
    return by_roll(rows)


@pytest.mark.parametrize(("game", "option"), CASES)
def test_a_replay_follows_the_rules_roll_by_roll(game, option):
    rng = random.Random(f"replay {game} {option}")
    for sizes in [(1, 1), (3, 2), (4, 4)]:
        battle = made_up(rng, game, option, sizes)
        events = replay(battle, rng.getrandbits(32))
        fight = Recorded(battle, events).play()
        assert not fight.rolls, "the replay goes on after the fight is over"
        end = events[-1]
        assert (end["event"], end["round"]) == ("end", fight.round)
        assert end["outcome"] == battle.outcome(fight.health)


def test_a_replay_rolls_a_fair_die():
    battle = made_up(random.Random(1), "imperium", "plain", (3, 3))
    for row in battle.rows:
        row["health"] = 800
    rolls = pd.Series([event["roll"] for event in replay(battle, 1) if event["event"] == "attack"])
    tens = ((rolls - 1) // 10).value_counts(normalize=True).to_dict()
    assert len(rolls) > 500
    assert_sampled(tens, dict.fromkeys(range(10), 0.1), len(rolls))

"""Neither side is favoured: swapping the sides swaps the result, under any rule file."""

import random
from pathlib import Path

import pytest

import rollunder as ru
from reference.agreement import Way, assert_samples_alike, chances

SAMPLES = Path(__file__).parents[2] / "samples" / "combat"
GAME = """
[statistics]
S = {}
Quick = {}
[initiative]
value = "Quick"
[combat]
health = "10"
unarmed = "D6"
state.marks = { starts = "0", least = "0", most = "5" }
[combat.attack.attack]
test = "S"
[combat.attack.hit]
when = "attack_passed"
hurt.foe = "weapon"
[combat.wound.falls]
out.down = "health <= 0"
"""
TWINS = [{"name": name, "S": 50, "Quick": 5} for name in ("Al", "Bo")]
TOGETHER = {"initiative.ties": "together"}
WAY = Way(10_000)


@pytest.fixture
def fight(tmp_path):
    (tmp_path / "game.toml").write_text(GAME)

    def ask(a, b, changes, rows=TWINS, **options):
        rules = ru.load_rules(tmp_path / "game.toml", changes)
        return ru.fight(rows, a, b, rules=rules, **WAY.options | options).table

    return ask


def assert_even(table):
    _, _, draw, unfinished = table.p
    half = (1 - draw - unfinished) / 2
    found = chances(table, "outcome")
    WAY.check({key: found[key] for key in ("a_wins", "b_wins")}, {"a_wins": half, "b_wins": half})


@pytest.mark.parametrize("game", ["coc7", "wfrp4", "delta-green", "eclipse-phase2"])
def test_every_mirror_match_is_even_when_ties_act_together(game):
    roster = ru.load_roster(SAMPLES / f"{game}.csv", game, TOGETHER)
    for name in roster.names:
        assert_even(ru.fight(roster, name, name, **WAY.options).table)


def test_a_penalty_for_wounds_favours_neither_of_two_who_strike_together(fight):
    hurt = {"combat.attack.attack.modifier": "-30 if health < full_health else 0"}
    assert_even(fight("Al", "Bo", TOGETHER | hurt))


@pytest.mark.parametrize("moment", ["start", "end_of_round"])
def test_everyone_counts_heads_before_anyone_leaves(fight, moment):
    # Nobody attacks, and each flees half of the time if all six still stand.
    changes = {
        "combat.attacks": "0",
        f"combat.{moment}.morale.out.fled": "allies + foes == 6 and D2 == 1 and round_number == 1",
        "combat.turn.rest.out.down": "round_number == 2",
    }
    table = fight("Al*3", "Bo*3", changes, by="fate")
    fled = chances(table[table.fate == "fled"], "name")
    WAY.check(fled, dict.fromkeys(fled, 0.5))


def test_one_who_has_fled_is_not_attacked(fight):
    rows = [TWINS[0], TWINS[1] | {"flees_at": 100}]
    table = fight("Al", "Bo", TOGETHER | {"combat.attack.hit.hurt.self": "10"}, rows)
    assert table.p.tolist() == [1, 0, 0, 0]


def test_a_fate_that_waits_for_the_other_blows_is_no_stalemate(fight):
    changes = {"combat.attack.hit.hurt.foe": "0", "combat.attack.hit.out.foe_dead": "true"}
    table = fight("Al", "Bo", TOGETHER | changes)
    WAY.check(chances(table, "outcome"), dict.fromkeys(["a_wins", "b_wins", "draw"], 1 / 3))


def made_up_rules(rng):
    """Steps at every moment, which read and change whatever fighters can share."""
    own = ["health", "marks", "allies", "foes", "D4", "round_number", "S / 20"]

    def number(names):
        a, b = rng.sample(names, 2)
        return f"({a} {rng.choice('+-')} {b})"

    changes = {
        "initiative.ties": rng.choice(["together", "together", "random"]),
        "combat.initiative": rng.choice(["once", "every round"]),
        "combat.attacks": rng.choice(["1", "2", "1 + (allies < foes)"]),
        "combat.end_of_round.tires.out.down": "round_number >= 6 and D2 == 1",
    }
    if rng.random() < 0.3:
        changes |= {"initiative.roll": "dice", "initiative.dice": "D2"}
    facing = [*own, "foe_health", "foe_marks"]
    changes["combat.attack.attack.modifier"] = f"5 * {number(facing)}"
    for moment in ("start", "turn", "attack", "wound", "end_of_round"):
        names, step = facing if moment == "attack" else own, f"combat.{moment}.extra"
        effects = {"set.marks": number(names), "out.fled": f"D20 + {number(names)} < 4"}
        if moment != "wound":
            effects["hurt.self"] = f"min({number(names)}, 2)"
        if moment == "attack":
            effects["set.foe_marks"] = "foe_marks + 1"
            effects["out.foe_dead"] = f"D20 < {number(names)} / 2"
        for key in rng.sample(sorted(effects), rng.randint(0, 2)):
            changes[f"{step}.{key}"] = effects[key]
    return changes


@pytest.mark.parametrize("seed", range(30))
def test_swapping_the_sides_swaps_the_result(fight, seed):
    rng = random.Random(seed)
    changes = made_up_rules(rng)
    rows = [
        {"name": name, "S": rng.randint(40, 70), "Quick": rng.choice([5, 5, 5, 6])}
        | {"flees_at": rng.choice([None, None, 50])}
        for name in "PQRSTU"
    ]
    a, b = list("PQR")[: rng.randint(1, 3)], list("STU")[: rng.randint(1, 3)]
    options = {"rows": rows, "by": "fate"}
    if len(a) + len(b) > 2:
        options["targeting"] = rng.choice(["random", "first", "weakest"])
    one, other = (
        chances(fight(*sides, changes, **options, seed=n), "name", "fate")
        for n, sides in enumerate([(a, b), (b, a)])
    )
    assert_samples_alike(one, WAY.trials, other, WAY.trials)

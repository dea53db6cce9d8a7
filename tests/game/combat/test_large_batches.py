"""The ways that the engine takes only for many trials or many fighters, worked out by hand."""

import pytest
from icepool import d

import rollunder as ru
from reference.agreement import chances

TRIALS = 2**16
GAME = """
format = 1
[statistics]
Quick = {}
Aim = {}
[initiative]
value = "Quick"
[combat]
health = "1"
unarmed = "D6"
state.marked = { starts = "false" }
[combat.wound.falls]
out.down = "health <= 0"
[combat.end_of_round.leaves]
out.fled = "true"
"""


@pytest.fixture
def downed(tmp_path):
    """Each fighter's chance to be down after the one round that there is."""

    def ask(steps, a="Ann", b="Bo"):
        (tmp_path / "game.toml").write_text(GAME + steps)
        rows = [
            {"name": "Ann", "Quick": 9, "Aim": 60, "attacks": 1},
            {"name": "Bo", "Quick": 1, "Aim": 30, "attacks": 0},
            {"name": "Cy", "Quick": 9, "Aim": 10, "attacks": 0},
        ]
        options = {"by": "fate", "trials": TRIALS, "seed": 1, "workers": 1}
        table = ru.fight(rows, a, b, rules=tmp_path / "game.toml", **options).table
        return [p for (_, fate), p in chances(table, "name", "fate").items() if fate == "down"]

    return ask


def near(*expected):
    return pytest.approx([float(p) for p in expected], abs=0.008)


def test_results_that_share_a_die_stay_together(downed):
    steps = """
[combat.attack.attack]
test = "Aim"
[combat.attack.answer]
test = "foe_Aim"
let.die = "D6"
[combat.attack.hit]
when = "attack_passed and not answer_passed"
hurt.foe = "die - 2"
[combat.attack.slip]
hurt.self = "answer_passed and die + D4 > 8"
"""
    slips = 0.3 * (d(6) + d(4) > 8).probability(True)
    assert downed(steps, b="Bo,Cy") == near(
        (slips + slips / 3) / 2, 0.6 * 0.7 * 4 / 6 / 2, 0.6 * 0.9 * 4 / 6 / 2
    )


def test_a_state_is_not_read_before_it_is_set(downed):
    steps = """
[combat.attack.attack]
test = "100"
let = { first = "D6", second = "D6" }
[combat.attack.mark]
times = "first + second > 7"
set.foe_marked = "true"
[combat.attack.hit]
hurt.foe = "foe_marked and D4 > 1 and first > 1"
"""
    assert downed(steps) == near(0, 15 / 36 * 3 / 4)


def test_a_result_of_dice_may_always_be_the_same(downed):
    steps = """
[combat.attack.attack]
test = "100"
let = { first = "D6", second = "D6" }
[combat.attack.compare]
let.below_zero = "min(max(first, second) - min(first, second), 0)"
[combat.attack.hit]
hurt.foe = "(first == second) * foe_health + foe_health * below_zero"
stop = "below_zero == 0"
[combat.attack.never]
hurt.self = "1"
"""
    assert downed(steps) == near(0, 1 / 6)


def test_a_repeated_step_rolls_afresh_each_time(downed):
    steps = """
[combat.attack.attack]
test = "100"
let = { first = "D2", second = "D2" }
[combat.attack.hit]
times = "first + second"
hurt.foe = "D4 == 1"
"""
    assert downed(steps) == near(0, 1 - (0.75**2 + 2 * 0.75**3 + 0.75**4) / 4)


@pytest.mark.parametrize("foes", [3, 6, 7, 12])
def test_each_attack_finds_another_standing_foe(downed, foes):
    steps = '[combat.attack.attack]\ntest = "100"\nhurt.foe = "1"\n'
    assert downed(steps, "Ann*2", f"Bo*{foes}") == near(0, 0, *[2 / foes] * foes)


def test_everyone_in_a_large_band_has_one_turn_unless_already_down(downed):
    steps = '[combat.attack.attack]\ntest = "100"\nhurt.foe = "1"\n'
    assert downed(steps, "Ann*3,Cy,Ann*2", "Cy*10") == near(*[0] * 6, *[0.5] * 10)
    # The lone foe strikes only if it comes before all thirteen.
    *crowd, foe = downed(steps, "Ann*13", "Ann")
    assert [sum(crowd), foe] == near(1 / 14, 1)

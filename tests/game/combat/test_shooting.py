"""Games that shoot in steps of their own, and that count their shots."""

import pytest

import rollunder as ru
from reference.agreement import Way, chances

GAME = """
[statistics]
WS = {}
BS = {}
[initiative]
value = "WS"
[weapons]
sword = { damage = "5", edge = 3 }
gun = { damage = "1", ranged = true, magazine = 2 }
[combat]
health = "10"
unarmed = "D3"
qualities = { magazine = 0, edge = 0 }
[combat.wound.falls]
out.down = "health <= 0"
"""
ROWS = [
    {"name": "Ann", "WS": 60, "BS": 12, "weapon": "sword", "ranged": "gun"},
    {"name": "Bo", "WS": 1, "BS": 1, "attacks": 0},
]
WAY = Way(20_000)
SHOOTING = {
    "each kind has its own steps": """
[combat.attack]
attack = { when = "not ranged", test = "WS", stop = "not attack_passed" }
shoot = { when = "ranged", test = "BS", stop = "not shoot_passed" }
hit.hurt.foe = "weapon"
""",
    "a miss is a blow of 0": """
[combat.attack]
attack = { test = "WS" }
shoot = { when = "volley", test = "BS" }
hit.hurt.foe = "weapon if (shoot_passed if volley else attack_passed) else 0"
""",
    "the shot comes first": """
[combat.attack]
shoot = { when = "ranged", test = "BS", hurt.foe = "weapon * shoot_passed", stop = "true" }
attack = { test = "WS", hurt.foe = "weapon * attack_passed" }
""",
    "the file says so": """
[combat.attack]
attack = { test = "WS", to_hit = false }
shoot = { test = "BS", to_hit = true }
hit = { when = "shoot_passed if ranged else attack_passed", hurt.foe = "weapon" }
""",
}


@pytest.fixture
def game(tmp_path):
    def ask(question, steps, **options):
        (tmp_path / "game.toml").write_text(GAME + steps)
        return question(ROWS, "Ann", "Bo", rules=tmp_path / "game.toml", **WAY.options | options)

    return ask


@pytest.mark.parametrize("steps", SHOOTING.values(), ids=SHOOTING)
@pytest.mark.parametrize("modifier", [0, 20])
def test_a_shot_in_a_step_of_its_own_is_the_roll_to_hit(game, steps, modifier):
    table = game(ru.attack, steps, kind="ranged", modifier=modifier).table
    chance = (12 + modifier) / 100
    WAY.check(chances(table, "hit"), {True: chance, False: 1 - chance})
    assert table.target[0] == 12 + modifier


def test_a_sides_modifier_reaches_its_shots(game):
    steps = SHOOTING["each kind has its own steps"].replace('"weapon"', '"10 * ranged"')
    steps += '[combat.turn.leave]\nout.fled = "not volley"'
    table = game(ru.fight, steps, volleys=1, modifier_a=20).table
    WAY.check({"a_wins": table.p[0]}, {"a_wins": 0.32})


def test_another_test_for_shooters_takes_no_modifier(game):
    steps = """
[combat.attack]
nerve = { when = "ranged", test = "WS", stop = "not nerve_passed" }
attack = { test = "BS if ranged else WS", hurt.foe = "attack_passed" }
"""
    table = game(ru.attack, steps, kind="ranged", modifier=20).table
    WAY.check({"hit": table.p[table.hit].sum()}, {"hit": 0.6 * 0.32})


FIRING = """
[combat.attack.attack]
test = "100"
when = "ranged and shots > 0"
set.shots = "shots - 1"
hurt.foe = "1"
[combat.turn.leave]
out.fled = "not volley and WS > 1"
"""


@pytest.mark.parametrize(
    ("steps", "fired"),
    [
        ('state.shots.starts = "magazine"', 2),
        ('state.shots = { starts = "magazine", most = "magazine" }', 2),
        ('state.shots.starts = "3 if ranged else 0"', 3),
        ('state.shots.starts = "edge"', 3),
        ('state.shots = { starts = "magazine", resets = "each round" }', 5),
        ('state.shots.starts = "0"\n[combat.start.load]\nset.shots = "magazine"', 2),
        ('state.shots.starts = "0"\n[combat.end_of_round.load]\nset.shots = "magazine"', 4),
    ],
)
def test_a_gun_starts_with_its_own_magazine(game, steps, fired):
    steps = "[combat.state]\n" + steps.removeprefix("state.") + FIRING
    table = game(ru.fight, steps, volleys=5, by="fighter", trials=10).table
    assert table.set_index("name").health["Bo"] == 10 - fired


def test_a_sheet_gives_each_attack_its_own_chance(tmp_path):
    (tmp_path / "game.toml").write_text(GAME + SHOOTING["each kind has its own steps"])
    attacks = ru.sheet(ROWS, rules=tmp_path / "game.toml").table.attack[0]
    assert "sword 60%" in attacks and "gun 12%" in attacks

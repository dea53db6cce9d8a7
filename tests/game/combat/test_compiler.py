"""What formulas and steps compile to, checked without dice, so that a fault is never just luck."""

import itertools
import random
from fractions import Fraction
from math import ceil, floor

import numpy as np
import pytest
from icepool import Die, d

import rollunder as ru
from rollunder.game.combat.compile.arithmetic import Arithmetic
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.simulate import foregone
from rollunder.game.combat.model import LAST_ENGAGED
from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.instructions import readers, walk
from rollunder.game.formulas.formula import Formula

RANGES = {"x": (-130, 5), "y": (0, 300), "z": (-3, 3)}


class Inputs(Arithmetic):
    def __init__(self):
        super().__init__(Builder(), "down")
        self.nodes = {name: self.build.given(name, *ends) for name, ends in RANGES.items()}

    def named(self, name):
        return self.nodes[name]


def compiled(text):
    return Inputs().whole(Formula(text, dice=True))


def odds(die):
    return dict(zip(die.totals.tolist(), die.chances.tolist(), strict=True))


def near(die):
    return pytest.approx({total: float(die.probability(total)) for total in die.outcomes()})


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("2 * (3 + 4) - 1", 13),
        ("ceil(7 / 2) + floor(-7 / 2)", 0),
        ("1 / 3 + 1 / 6 == 1 / 2", 1),
        ("x if 1 > 2 else 9", 9),
        ("y >= 0", 1),
        ("z > 3 or x > 5", 0),
        ("min(z, -3)", -3),
        ("most(2D6 - D4 + 1)", 12),
    ],
)
def test_what_cannot_vary_folds_to_a_constant(text, number):
    node = compiled(text)
    assert (node.constant, node.low) == (True, number)


@pytest.mark.parametrize(
    ("text", "die"),
    [
        ("2D6 + 3", 2 @ d(6) + 3),
        ("D6 - D6", d(6) - d(6)),
        ("max(D8 - 3, 0) * 2", (d(8) - 3).map(lambda n: max(n, 0) * 2)),
        ("D10 / 3", d(10) // 3),
    ],
)
def test_arithmetic_on_dice_folds_to_one_loaded_die(text, die):
    node = compiled(text)
    assert node.op == "dice"
    assert odds(node.dice[0]) == near(die)


def made_up_formula(rng, depth):
    if not depth:
        return rng.choice([*RANGES, "1", "2", "7", "100"])
    a, b, c = (made_up_formula(rng, rng.randrange(depth)) for _ in range(3))
    forms = ["{}+{}", "{}-{}", "{}*{}", "{}/(abs({})+1)", "min({},{})", "max({},{})", "-{}"]
    forms += ["{} if {}<{} else 2", "ceil({}/7)", "({}>={})+1", "(not {})*5", "({}=={})*3"]
    return f"({rng.choice(forms).format(a, b, c)})"


@pytest.mark.parametrize("seed", range(60))
def test_a_node_gives_pythons_own_answer_and_stays_within_its_range(seed):
    text = made_up_formula(random.Random(seed), 3)
    edges = [sorted({low, low + 1, 0, high - 1, high}) for low, high in RANGES.values()]
    cases = np.array(list(itertools.product(*edges)))
    functions = {"floor": floor, "ceil": ceil, "F": Fraction}
    exact = text.replace("/", "*F(1)/")
    truth = [
        floor(eval(exact, functions | dict(zip(RANGES, case, strict=True))))
        for case in cases.tolist()
    ]
    node = compiled(text)
    inputs = dict(zip(RANGES, cases.T.astype(np.int16), strict=True))
    assert Frame(None, len(cases), inputs).numbers(node).tolist() == truth, text
    assert node.low <= min(truth) and max(truth) <= node.high


GAME = """
[statistics]
Aim = {}
[initiative]
value = "Aim"
[combat]
health = "10"
unarmed = "D6"
state.marks.starts = "0"
[combat.attack.attack]
test = "Aim"
[combat.attack.hit]
when = "attack_passed"
hurt.foe = "weapon * (2 if attack_double else 1) - foe_armour"
[combat.wound.falls]
out.down = "health <= 0"
"""
ROWS = [
    {"name": "Ann", "Aim": 30},
    {"name": "Bo", "Aim": 20, "armour": 1},
    {"name": "Cy", "Aim": 10, "armour": 4},
]


@pytest.fixture
def fight(tmp_path):
    (tmp_path / "game.toml").write_text(GAME)

    def compile_it(foes="Bo", changes=None):
        roster = ru.load_roster(ROWS, tmp_path / "game.toml", changes)
        return Compiler(roster.rules).fight([(roster.side("Ann"), roster.side(foes))])

    return compile_it


def attack_of(fight):
    """Side A's attack steps, which its attack calls once it has a target."""
    troop = next(troop for troop in fight.phases["melee"] if troop.side == 0)
    [call] = [each for each in walk(troop.programs["attack"]) if each.routine]
    return call.routine.program


def rolls_in(program):
    return [node for node in readers(program) if node.op == "roll"]


def test_a_plain_blow_is_one_die_with_a_row_for_each_foe(fight):
    def blow(armour):
        # Of the 30 faces that hit, 11 and 22 are doubles.
        times = Die({0: 70, 1: 28, 2: 2})
        return (times * d(6)).map(lambda n: max(n - armour, 0))

    [die] = rolls_in(attack_of(fight("Bo,Cy")))
    assert [odds(row) for row in die.dice] == [near(blow(1)), near(blow(4))]


@pytest.mark.parametrize(
    "changes",
    [
        {"combat.wound.falls.out.dead": "attack_double"},
        {"combat.attack.miss.set.marks": "attack_passed"},
        {"combat.attack.hit.hurt.foe": "weapon + marks"},
    ],
    ids=["a wound reads the roll", "a later step does", "the blow reads a state"],
)
def test_dice_that_anything_else_needs_stay_apart(fight, changes):
    assert len(rolls_in(attack_of(fight(changes=changes)))) == 2


def test_what_nothing_reads_is_never_rolled(fight):
    unread = {"combat.attack.hit.let.luck": "D20", "combat.attack.guess.test": "foe_Aim"}
    assert len(rolls_in(attack_of(fight(changes=unread)))) == 1


def test_a_step_that_these_sheets_rule_out_leaves_nothing(fight):
    step = {"combat.attack.mark": {"when": "foe_armour > 2", "set": {"foe_marks": "1"}}}

    def states_set(foes):
        written = {i.name for i in walk(attack_of(fight(foes, step))) if i.opcode == "set"}
        return written - {LAST_ENGAGED}

    assert (states_set("Bo"), states_set("Cy")) == ({"health"}, {"health", "marks"})


def test_line_ups_are_alike_only_if_they_play_out_alike(tmp_path):
    (tmp_path / "game.toml").write_text(GAME)
    foes = [
        {"name": "Bo", "Aim": 20, "armour": 1},
        {"name": "Twin", "Aim": 20, "armour": 1},
        {"name": "Wall", "Aim": 20, "armour": 12},  # the most that a blow can be
        {"name": "Thicker wall", "Aim": 20, "armour": 13},
        {"name": "Tougher", "Aim": 20, "armour": 1, "health": 11},
        {"name": "Surer", "Aim": 21, "armour": 1},
        {"name": "Quicker", "Aim": 20, "armour": 1, "initiative": 29},
        {"name": "Quickest", "Aim": 20, "armour": 1, "initiative": 31},
    ]
    ann, *others = roster = ru.load_roster([ROWS[0], *foes], tmp_path / "game.toml")
    line_ups = [([ann], [foe]) for foe in others] + [([ann], others[:2]), ([ann], others[1::-1])]
    assert Compiler(roster.rules).alike(line_ups) == [0, 0, 2, 2, 4, 5, 0, 7, 8, 8]


def test_armour_that_stops_every_blow_is_known_before_the_fight(fight):
    weak = {"combat.unarmed": "D2", "combat.attacks": "Aim > 25"}
    assert [len(foregone(fight(foes, weak))) for foes in ("Bo", "Cy", "Bo,Cy")] == [0, 1, 0]

"""Each part of the combat language, in a game small enough to work out by hand."""

import random
import re
from fractions import Fraction
from math import ceil, floor

import pytest
from icepool import Die, d

import rollunder as ru
from reference.agreement import Way, chances
from reference.systems import odds

GAME = """
format = 1
[statistics]
Quick = {}
Aim = {}
[initiative]
value = "Quick"
[combat]
health = "10"
unarmed = "D6"
[combat.attack.attack]
test = "Aim"
[combat.attack.hit]
when = "attack_passed"
hurt.foe = "weapon - foe_armour"
[combat.wound.falls]
out.down = "health <= 0"
"""
WAY = Way(20_000, 1)


@pytest.fixture
def game(tmp_path):
    """Ann acts first and always hits. Bo never does."""

    def ask(house="", question=ru.fight, ann={}, bo={}, a="Ann", b="Bo", **options):  # noqa: B006
        (tmp_path / "game.toml").write_text(GAME)
        (tmp_path / "house.toml").write_text(f'extends = "game.toml"\n{house}')
        rows = [
            {"name": "Ann", "Quick": 9, "Aim": 100} | ann,
            {"name": "Bo", "Quick": 1, "Aim": 0} | bo,
        ]
        return question(rows, a, b, rules=tmp_path / "house.toml", **WAY.options | options)

    return ask


def rounds(result):
    return {number: p for number, p in chances(result.table, "rounds").items() if p}


def fates(result):
    return {key: p for key, p in chances(result.table, "name", "fate").items() if p}


def blow(formula):
    return f'[combat.attack.hit]\nhurt.foe = "{formula}"\n'


D6 = range(1, 7)


@pytest.mark.parametrize(
    ("formula", "totals"),
    [
        ("weapon + weapon", [a + b for a in D6 for b in D6]),
        ("max(weapon, weapon)", [max(a, b) for a in D6 for b in D6]),
        ("most(weapon + 1D4)", [10]),
        ("dice(Quick / 4, 3)", [a + b for a in (1, 2, 3) for b in (1, 2, 3)]),
        ("ceil(weapon / 4) * 100", [100 * ceil(a / 4) for a in D6]),
        ("7 if 2 <= D6 <= 3 else 1", [1, 7, 7, 1, 1, 1]),
        ("abs(D6 - 4)", [abs(a - 4) for a in D6]),
        ("foe_health - D2 * round_number", [9, 8]),
    ],
)
def test_dice_in_a_formula(game, formula, totals):
    table = game(blow(formula), ru.attack).table
    WAY.check(chances(table, "damage"), {n: totals.count(n) / len(totals) for n in totals})


def test_a_let_is_one_roll_however_often_it_is_read(game):
    table = game(blow("die + die") + 'let.die = "weapon"', ru.attack).table
    WAY.check(chances(table, "damage"), {2 * n: 1 / 6 for n in D6})


def made_up_formula(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "z", "Quick", *map(str, (1, 3, 7, 100, 250))])
    a, b, c = (made_up_formula(rng, rng.randrange(depth)) for _ in range(3))
    forms = "{}+{};{}-{};{}*{};{}/(abs({})+1);min({},{});max({},{});"
    forms += "{} if {}<{} else 2;-{};floor({}/3);ceil({}/7);({}>={})+1"
    return f"({rng.choice(forms.split(';')).format(a, b, c)})"


@pytest.mark.parametrize("seed", range(40))
def test_arithmetic_on_states_is_exact_in_narrow_integers(game, seed):
    rng = random.Random(seed)
    formula, values = (
        made_up_formula(rng, 4),
        {name: rng.choice([-128, -9, 0, 5, 127, 128]) for name in "xyz"},
    )
    scope = {name: Fraction(n) for name, n in {**values, "Quick": 9}.items()}
    exact = re.sub(r"\d+", r"Fraction(\g<0>)", formula)
    truth = floor(eval(exact, {"Fraction": Fraction, "floor": floor, "ceil": ceil, **scope}))
    house = "".join(
        f'[combat.state.{name}]\nstarts = "{n}"\n'
        f'least = "{min(n, 0) - seed % 2}"\nmost = "{max(n, 1)}"\n'
        for name, n in values.items()
    )
    table = game(house + blow(f"1 + (floor({formula}) == {truth})"), ru.attack, trials=10).table
    assert table.damage[table.p > 0].tolist() == [2], formula


def test_a_house_rule_adds_a_step_before_another(game):
    house = blow("5") + '[combat.attack.flinch]\nbefore = "hit"\nstop = "round_number == 1"'
    assert rounds(game(house, by="rounds")) == {3: 1}
    assert rounds(game(house.replace('before = "hit"', ""), by="rounds")) == {2: 1}


def test_a_house_rule_removes_a_step(game):
    assert game("[combat.attack]\nhit = false").table.p.tolist() == [0, 0, 0, 1]


def test_times_makes_several_hits_each_with_its_own_wound(game):
    house = blow("nth") + 'times = "3"\n[combat.state]\ncuts = { starts = "0" }\n'
    house += '[combat.wound.count]\nset.cuts = "cuts + 1"\nout.dead = "cuts == 3 and health == 4"'
    assert fates(game(house, by="fate")) == {("Ann", "standing"): 1, ("Bo", "dead"): 1}


def test_a_timer_runs_out_at_the_end_of_a_round(game):
    house = blow("0") + 'set.foe_fuse = "foe_fuse or 3"\n[combat.state]\nfuse = { starts = "0" }\n'
    house = house.replace("foe_fuse or 3", "foe_fuse if foe_fuse else 3")
    house += (
        '[combat.end_of_round.burn]\nwhen = "fuse"\nset.fuse = "fuse - 1"\nout.dying = "fuse == 0"'
    )
    assert rounds(game(house, by="rounds")) == {3: 1}


def test_an_exchange_that_empties_both_sides_is_a_draw(game):
    assert game(blow("10") + 'hurt.self = "10"').table.p.tolist() == [0, 0, 1, 0]


def test_action_points_go_round_the_order_again(game):
    house = blow("1") + '[combat]\nturns_while = "points > 0"\n'
    house += 'state.points = { starts = "4", resets = "each round" }\n'
    house += 'turn.spend.set.points = "points - 1"'
    assert rounds(game(house, by="rounds")) == {3: 1}


def test_one_who_flees_does_so_at_the_start_of_its_turn(game):
    result = game(blow("4"), bo={"flees_at": "20%"}, by="fate")
    assert fates(result) == {("Ann", "standing"): 1, ("Bo", "fled"): 1}
    assert rounds(game(blow("4"), bo={"flees_at": "60%"}, by="rounds")) == {1: 1}


def test_rerolls_are_spent_on_the_first_failed_attacks(game):
    found = rounds(game(blow("10"), ann={"Aim": 50, "rerolls": 1}, by="rounds"))
    WAY.check({n: found[n] for n in (1, 2, 3)}, {1: 3 / 4, 2: 1 / 8, 3: 1 / 16})


def test_a_reroll_keeps_to_what_the_game_lets_be_rerolled(game):
    house = '[test]\nreroll = "roll <= 70"\n' + blow("10")
    found = rounds(game(house, ann={"Aim": 50, "rerolls": 1}, by="rounds"))
    WAY.check({1: found[1]}, {1: 0.5 + 0.2 * 0.5})


LOCATED = """
[armours]
helm = { all = 1, head = 5 }
[combat.locations]
head = { on = "1" }
body = { on = "2..4" }
[combat.attack.hit]
locate = "D4"
hurt.foe = "7 - foe_armour"
"""


def test_named_armour_covers_its_locations(game):
    WAY.check(
        chances(game(LOCATED, ru.attack, bo={"armour": "Helm"}).table, "damage"),
        {2: 1 / 4, 6: 3 / 4},
    )
    with pytest.raises(ru.RollunderError, match='Did you mean "helm"'):
        game(LOCATED, bo={"armour": "hlem"})


def test_a_situation_for_a_statistic_reaches_the_defenders_roll(game):
    house = '[situations]\ndazed = { modifier = -30, statistics = ["Quick"] }\n'
    house += (
        '[combat.attack.duck]\nbefore = "hit"\ntest = "foe_Quick"\nstop = "duck_passed"\n'
        + blow("10")
    )
    found = rounds(
        game(house, ann={"Quick": 99}, bo={"Quick": 70}, situations_b="dazed", by="rounds")
    )
    WAY.check({1: found[1]}, {1: 0.6})


def test_the_best_of_several_attacks_depends_on_the_foe(game):
    house = '[combat]\nqualities = { pierces = false }\n[weapons]\nmaul = { damage = "8" }\n'
    house += 'pick = { damage = "4", pierces = true }\n' + blow(
        "weapon - (0 if pierces else foe_armour)"
    )
    for armour, chosen, length in ((0, "maul", 2), (7, "pick", 3)):
        result = game(house, ann={"weapon": "maul or pick"}, bo={"armour": armour}, by="rounds")
        assert (rounds(result), result.notes) == ({length: 1}, (f"Ann chooses {chosen}.",))


MISTAKES = {
    blow("wepon"): 'combat.attack.hit.hurt.foe: Unknown name "wepon". Did you mean "weapon"',
    '[combat.attack.x]\nbefore = "hti"': 'combat.attack.x.before: Unknown step "hti". Did you',
    '[combat.attack.x]\nafter = "hit"': "goes `before`",
    '[combat.attack.x]\nstop = "duck_passed"': "an earlier step named duck",
    '[combat.attack.x]\nout.asleep = "true"': "combat.attack.x.out.asleep: Unknown",
    '[combat.attack.x]\nwehn = "true"': 'Did you mean "when"',
    '[combat.attack.x]\nset.helth = "1"': 'Did you mean "health"',
    '[combat.attack.x]\nbefore = "attack"\nstop = "attack_passed"': "x.stop: Unknown name",
    '[combat.turn.x]\nhurt.foe = "1"': "Only an attack has a foe",
    '[combat.values]\nv = "foe_Aim"\n[combat.turn.x]\nstop = "v"': "v reads the foe",
    '[combat.wound.x]\nhurt.self = "1"': "A wound cannot cause another",
    '[combat.values]\na = "b"\nb = "a"': "cycle",
    '[weapons]\naxe = { damage = "D6", sharp = true }': 'weapons.axe.sharp: Unknown key "sharp"',
    blow("__import__('os')"): "is not a plain number",
    blow("__import__(1)"): "Unknown function",
    blow("1 / (foe_health - 10)"): "combat.attack.hit.hurt.foe: this divides by zero",
    blow("health" + " * health" * 6): "too large to keep exact",
    blow("dice(100000, 100000)"): "limit",
    LOCATED.replace("D4", "D6").replace(
        "foe_armour", "at_head"
    ): "combat.attack.hit.locate: this gives a number that is no location",
    '[combat]\nturns_while = "true"\n'
    + blow("weapon == 6 and attack_roll == 1"): "still holds after 50 turns",
    '[combat]\nattacks = "21"': "at most 20",
    blow("1") + 'times = "101"': "at most 100",
    '[combat.state]\nn = { starts = "1" }\n[combat.turn.x]\nset.n = "n * 200"': "at most 10,000",
    "[combat.values]\nv0 = 'D6'\n"
    + "".join(f"v{n + 1} = 'v{n} + health - v{n}'\n" for n in range(30))
    + blow("v30"): "too long",
}


@pytest.mark.parametrize("house", MISTAKES, ids=MISTAKES.values())
def test_a_mistake_is_named(game, house):
    with pytest.raises(ru.RollunderError, match=re.escape(MISTAKES[house])):
        game(house)


def test_an_assumption_says_when_a_step_overrides_it():
    rules = ru.load_rules("imperium", set={"combat.attack.attack.modifier": "0"})
    [parry] = rules.assumptions(["fight.melee.modifier"])
    assert parry.says.endswith("(A house rule overrides this for combat.attack.attack.modifier.)")


@pytest.mark.parametrize(
    ("weapon", "rest"), [("D10-1", [-1]), ("2+D10", [2]), ("2D3+1", [2, 3, 4])]
)
def test_a_weapon_splits_into_its_first_die_and_the_rest(game, weapon, rest):
    table = game(blow("5 + weapon_rest"), ru.attack, ann={"weapon": weapon}).table
    WAY.check(chances(table, "damage"), {5 + n: 1 / len(rest) for n in rest})


@pytest.mark.parametrize(
    ("formula", "weapon", "die"),
    [
        ("D10!", "D6", lambda: d(10).explode(depth=12)),
        ("D6x>=5 + 1", "D6", lambda: d(6).explode([5, 6], depth=25) + 1),
        ("4D6kh3 + 1W4", "D6", lambda: d(6).highest(4, 3) + d(4)),
        ("1 + (D10!=3)", "D6", lambda: Die({1: 1, 2: 9})),
        ("1 + (D10! > 10)", "D6", lambda: Die({1: 9, 2: 1})),
        ("weapon", "1d6x+2", lambda: d(6).explode(depth=15) + 2),
        ("most(weapon) + D2xo", "2d6!+1", lambda: 13 + d(2).explode(depth=1)),
        ("weapon_die", "2d6!+1", lambda: d(6).explode(depth=15)),
        ("weapon_rest", "3d4min3+1", lambda: 2 @ Die([3, 3, 3, 4]) + 1),
    ],
)
def test_formulas_and_weapons_take_the_dice_that_players_type(game, formula, weapon, die):
    table = game(blow(formula), ru.attack, ann={"weapon": weapon}, bo={"health": 500}).table
    WAY.check(chances(table, "damage"), odds(die()))


def test_a_moments_only_step_can_be_removed(game):
    result = game("[combat.wound]\nfalls = false", trials=10)
    assert (result.table.p[3], result.house_rules) == (1, ["combat.wound.falls is removed"])


def test_one_key_of_a_step_can_be_removed(game):
    assert rounds(
        game(blow("5") + "when = false", ann={"Aim": 0}, bo={"attacks": 0}, by="rounds")
    ) == {2: 1}


def test_locations_can_be_written_as_printed(game):
    house = (
        LOCATED.replace('"1"', '"01-30"')
        .replace('"2..4"', '"31\N{EN DASH}00"')
        .replace("D4", "D100")
    )
    table = game(house, ru.attack, bo={"armour": "helm"}).table
    WAY.check(chances(table, "damage"), {2: 0.3, 6: 0.7})


def test_a_step_that_comes_too_late_to_matter_is_named(game, caplog):
    block = '[combat.attack.block]\ntest = "foe_Quick"\nstop = "block_passed"\n'
    game(block + 'before = "hit"', trials=10)
    assert not caplog.messages
    game(block, trials=10)
    assert "combat.attack.block changes nothing" in caplog.text


def chain(link, first="Aim", length=40):
    values = [f'v{n + 1} = "{link.format(f"v{n}")}"\n' for n in range(length)]
    return f'[combat.values]\nv0 = "{first}"\n' + "".join(values)


@pytest.mark.parametrize(
    "house",
    [
        chain("max({0}, {0})"),
        chain("min({0}, {0} + 1)", "Aim + 0 * health + (health < 0)"),
        chain("{0} if foe_health > 5 else {0}"),
        chain("{0} if {0} > health else {0} + 1", "Aim + (health < 0)"),
        chain("max({0}, {0})", "Aim + floor(1 / health)"),
    ],
    ids=["sheet", "state", "choice", "condition", "division"],
)
def test_a_long_chain_of_values_is_worked_out_once(game, house):
    house += blow("v40 / 20") + '[combat.attack.attack]\ntest = "v40"'
    assert rounds(game(house, bo={"attacks": 0}, by="rounds", trials=100)) == {2: 1}


def test_a_value_of_dice_rolls_afresh_at_each_reading(game):
    house = chain("max({0}, {0})", "D2 + (health < 0)", 2) + blow("v2")
    WAY.check(chances(game(house, ru.attack).table, "damage"), {1: 1 / 16, 2: 15 / 16})


def test_a_state_is_never_clamped_in_silence(game):
    house = '[combat.state]\ndebt = { starts = "-1" }\n[combat.turn.x]\nset.debt = "debt * 200"'
    with pytest.raises(ru.RollunderError, match="The state debt must be at least -10,000"):
        game(house)


def test_a_wound_sees_all_of_an_overkill(game):
    house = blow("50000") + '[combat.wound.falls]\nout.down = "health == -49990"'
    assert fates(game(house, by="fate")) == {("Ann", "standing"): 1, ("Bo", "down"): 1}
    with pytest.raises(ru.RollunderError, match="still stands with health at the limit"):
        game(house.replace("-49990", "1"))


def test_worth_answers_where_the_attacks_read_a_state(game):
    house = blow("3") + '[combat]\nattacks = "2 if health < full_health else 1"'
    result = game(house, ru.worth, ann={"Aim": 50}, bo={"Aim": 50}, trials=2000)
    assert any(note.startswith("Attacks are not raised") for note in result.notes)
    assert result.table.set_index("stat").low["Aim"] > 0


def test_too_many_attacks_are_blamed_on_whoever_has_them(game):
    with pytest.raises(ru.RollunderError, match="Ann has 30 attacks, and a turn has at most 20"):
        game(ann={"attacks": 30})


@pytest.mark.parametrize("resets", ["", ', resets = "each turn"', ', resets = "each round"'])
def test_a_state_on_each_location_starts_at_that_locations_value(game, resets):
    house = """
    [combat.locations]
    head = { on = "1" }
    body = { on = "2" }
    [combat.state]
    spikes = { starts = "armour", per = "location"RESETS }
    [combat.attack.hit]
    locate = "1"
    hurt.foe = "spikes"
    """.replace("RESETS", resets)
    assert rounds(game(house, ann={"armour": 1, "armour_head": 5}, by="rounds")) == {2: 1}


def test_health_that_rests_on_armour_is_the_same_in_a_fight_as_on_the_sheet(game):
    house = """
    [combat]
    health = "10 + armour"
    [combat.locations]
    head = { on = "1" }
    body = { on = "2" }
    [combat.attack.hit]
    locate = "2"
    hurt.foe = "1"
    """
    bo = {"armour": 1, "armour_head": 5}

    def sheet(rows, *_, rules, **__):
        return ru.sheet(rows, rules=rules)

    health = game(house, sheet, bo=bo).table.health[1]
    assert rounds(game(house, bo=bo, by="rounds", trials=10)) == {health: 1}


def test_a_state_on_each_location_has_that_locations_most(game):
    house = """
    [combat.locations]
    head = { on = "1" }
    body = { on = "2" }
    [combat.state]
    spikes = { starts = "0", most = "armour", per = "location" }
    [combat.attack.hit]
    locate = "1"
    hurt.foe = "0"
    set.spikes = "spikes + 300"
    [combat.attack.spiked]
    when = "attack_passed"
    hurt.foe = "floor(spikes / 100)"
    """
    # 3 in the first round, and 4 in each later one.
    assert rounds(game(house, ann={"armour": 1, "armour_head": 400}, by="rounds")) == {3: 1}

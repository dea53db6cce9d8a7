"""Picks, actions, routines and functions of a side, each worked out by hand."""

import pytest

import rollunder as ru
from reference.agreement import assert_sampled, chances
from rollunder.errors import RollunderError

TRIALS = 8_000
GAME = """
format = 1
[statistics]
Quick = {}
[columns]
hero = { default = 0 }
[initiative]
value = "Quick"
[combat]
health = "10"
unarmed = "1"
attacks = "0"
state.marks = { starts = "0" }
measures = { marks = "marks", left = "health" }
[combat.attack.attack]
test = "100"
[combat.attack.hit]
hurt.foe = "weapon"
[combat.wound.falls]
out.down = "health <= 0"
"""
ONE_ROUND = '[combat.end_of_round.leaves]\nout.fled = "true"\n'
ROWS = [
    {"name": "Hero", "Quick": 9, "hero": 1},
    {"name": "Striker", "Quick": 8, "attacks": 1},
    {"name": "Frail", "Quick": 3, "health": 1},
    {"name": "Stout", "Quick": 2, "health": 20},
    {"name": "Plain", "Quick": 1},
]


@pytest.fixture
def ask(tmp_path):
    def fight(steps, a, b, *more_rows, **options):
        (tmp_path / "game.toml").write_text(GAME + steps)
        options = {"trials": TRIALS, "seed": 1, "workers": 1} | options
        return ru.fight([*ROWS, *more_rows], a, b, rules=tmp_path / "game.toml", **options)

    return fight


@pytest.fixture
def means(ask):
    """One measure's mean for each fighter, in the order typed."""

    def of(measure, *arguments, **options):
        table = ask(*arguments, by="measure", **options).table
        return table[table.measure == measure]["mean"].tolist()

    return of


def near(*expected):
    return pytest.approx(expected, abs=0.03)


def action(pick, rest='set.its_marks = "its_marks + 1"'):
    return f'[combat.actions.mark]\nwhen = "hero"\npick = {{ {pick} }}\n{rest}\n{ONE_ROUND}'


@pytest.mark.parametrize(
    ("pick", "marks"),
    [
        ('from = "foes"', (0, 0, 1 / 3, 1 / 3, 1 / 3)),
        ('from = "allies"', (0.5, 0.5, 0, 0, 0)),
        ('from = "foes", least = "its_health"', (0, 0, 1, 0, 0)),
        ('from = "foes", most = "its_health"', (0, 0, 0, 1, 0)),
        ('from = "foes", where = "its_health >= health"', (0, 0, 0, 0.5, 0.5)),
        ('from = "foes", count = "2"', (0, 0, 2 / 3, 2 / 3, 2 / 3)),
        ('from = "foes", count = "2", most = "its_health"', (0, 0, 0, 1, 1)),
        ('from = "foes", count = "D2"', (0, 0, 0.5, 0.5, 0.5)),
        ('from = "foes", count = "200"', (0, 0, 1, 1, 1)),
        ('from = "foes", where = "its_health > 99"', (0, 0, 0, 0, 0)),
        ('from = "foes", where = "D2 == 1", count = "3"', None),
    ],
)
def test_a_pick_takes_those_who_fit_and_is_even_among_equals(means, pick, marks):
    found = means("marks", action(pick), "Hero,Plain", "Frail,Stout,Plain")
    # With dice in it, each foe is asked afresh for each pick, so only the evenness is plain.
    assert found == near(*marks or (0, 0, *[sum(found) / 3] * 3))


def test_one_who_picks_itself_is_one_fighter_in_both_roles(means):
    both = 'let.before = "marks"\nset.its_marks = "marks + 2"\nhurt.self = "marks + before"'
    steps = action('from = "allies"', both)
    assert means("taken", steps, "Hero", "Plain") == [2, 0]


def test_the_first_action_that_applies_is_the_whole_turn_until_its_uses_are_spent(means):
    steps = """
[combat.actions.first]
uses = "2"
set.marks = "marks + 100"
[combat.actions.nobody_to_pick]
pick = { from = "allies", where = "its_hero" }
set.marks = "marks + 1000"
[combat.actions.second]
uses = "1"
set.marks = "marks + 10"
[combat.end_of_round.leaves]
out.fled = "round_number == 5"
"""
    assert means("marks", steps, "Striker", "Stout") == [210, 210]
    assert means("taken", steps, "Striker", "Stout") == [0, 2]


def test_one_who_stands_again_takes_a_turn_that_is_still_to_come(means):
    steps = """
[combat.start.swoon]
out.down = "health == 1 or health == 20"
[combat.turn.counts]
set.marks = "marks + 1"
""" + action(
        'from = "allies", where = "its_fate_down", count = "2"', 'becomes.its_standing = "true"'
    )
    early = {"name": "Early", "Quick": 99, "health": 20}
    assert means("marks", steps, "Early,Hero,Frail", "Plain", early) == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("targeting", "crowd", "share"), [("random", 0, 1 / 2), ("random", 7, 1 / 9), ("first", 0, 1)]
)
def test_one_who_stands_again_can_be_attacked_again(means, targeting, crowd, share):
    steps = '[combat.start.swoon]\nout.down = "health == 20"\n'
    steps += action('from = "allies", where = "its_fate_down"', 'becomes.its_standing = "true"')
    side = ["Stout", "Hero", *["Plain"] * crowd]
    assert means("taken", steps, side, "Striker", targeting=targeting)[:1] == near(share)


def test_a_redirected_attack_reads_the_sheet_of_its_new_target(means):
    steps = """
[combat.attack.shield]
before = "attack"
pick = { from = "foes", where = "its_health > foe_health" }
redirect = true
[combat.attack.bruise]
hurt.foe = "foe_Quick"
"""
    # Whoever of the two is aimed at, Stout takes the blow of 1, and 2 more for its Quick.
    assert means("taken", steps + ONE_ROUND, "Striker", "Plain,Stout") == [0, 0, 3]


def test_a_counter_attack_is_a_whole_attack_and_is_not_countered_in_turn(means):
    steps = '[combat.attack.counter]\ndo = "attack"\nswap = true\n' + ONE_ROUND
    armed = {"name": "Armed", "Quick": 1, "weapon": "4"}
    assert means("dealt", steps, "Striker", "Armed", armed) == [1, 4]


def test_a_routine_sees_the_names_of_its_step_and_stops_only_itself(means):
    steps = """
[combat.turn.begin]
let.gift = "7"
do = "give"
[combat.turn.go_on]
set.marks = "marks + 100"
[combat.routines.give.once]
set.marks = "marks + gift * by_begin"
stop = "true"
[combat.routines.give.never]
set.marks = "0"
"""
    assert means("marks", steps + ONE_ROUND, "Hero", "Plain") == [107, 107]


def test_a_fighter_is_remembered_only_until_either_is_out(means):
    steps = """
[combat.state.grudge]
remembers = "foe"
[combat.actions.nurse]
pick.from = "grudge"
hurt.it = "5"
[combat.actions.choose]
when = "hero"
pick = { from = "foes", least = "its_health" }
set = { grudge = "it", marks = "marks + 1" }
[combat.end_of_round.leaves]
out.fled = "round_number == 5"
"""
    # It chooses Plain, fells it in two turns, chooses Stout, and strikes once more.
    assert means("taken", steps, "Hero", "Stout,Plain") == [0, 5, 10]
    assert means("marks", steps, "Hero", "Stout,Plain")[0] == 2
    reading = steps.replace('hurt.it = "5"', 'hurt.it = "5 * grudge"')
    assert means("taken", reading, "Hero", "Stout,Plain") == [0, 5, 10]


def test_one_who_is_felled_at_once_among_those_who_tie_is_out_only_once(ask):
    steps = '[combat.attack.stare]\nbecomes.foe_dying = "true"\n'
    together = {"set": {"initiative.ties": "together"}, "by": "fate"}
    weak = {"name": "Weak", "Quick": 8, "attacks": 1, "health": 1}
    found = chances(ask(steps, "Weak", "Weak", weak, **together).table, "side", "fate")
    halves = {(side, fate): 0.5 for side in "ab" for fate in ("standing", "dying")}
    assert_sampled(found, halves, TRIALS)


@pytest.mark.parametrize(
    ("formula", "number"),
    [
        ("total(foes, its_health)", 30),
        ("total(allies, 1)", 1),
        ("highest(foes, its_health - health)", 10),
        ("lowest(foes, its_Quick)", 1),
        ("highest(foes, -its_Quick)", -1),
        ("total(foes, its_fate_down)", 1),
        ("total(foes, total(foes, its_Quick))", 6),
        ("count(4, D6 >= 4)", 2),
        ("count(D4, D2 == 1)", 1.25),
    ],
)
def test_a_function_of_a_side_counts_those_who_stand(means, formula, number):
    steps = f"""
[combat.start.swoon]
out.down = "health == 1"
[combat.turn.look]
when = "hero"
set.marks = "{formula}"
"""
    found = means("marks", steps + ONE_ROUND, "Hero", "Frail,Stout,Plain")
    assert found[0] == pytest.approx(number, abs=0.04)


def test_neither_side_is_first_in_an_end_of_round_that_reaches_others(ask):
    steps = '[combat.end_of_round.blight]\npick.from = "foes"\nhurt.it = "10"\n'
    found = chances(ask(steps, "Plain", "Plain").table, "outcome")
    assert_sampled(found, {"a_wins": 0.5, "b_wins": 0.5}, TRIALS)


def test_the_steps_after_a_fight_change_fates_but_not_who_won(ask):
    steps = """
[combat.after.wake]
when = "fate_down"
times = "3"
becomes.standing = "D2 == 1"
until = "fate_standing"
"""
    assert ask(steps, "Striker", "Frail").table.p[0] == 1
    found = chances(ask(steps, "Striker", "Frail", by="fate").table.query("side == 'b'"), "fate")
    assert_sampled(found, {"standing": 7 / 8, "down": 1 / 8}, TRIALS)


def test_a_games_own_way_of_targeting_is_a_preference_and_a_cell_overrides_it(means):
    steps = '[combat.targeting.slow]\nwhere = "its_Quick < 3"\nmost = "its_health"\n' + ONE_ROUND
    own = {"name": "Own", "Quick": 7, "attacks": 1, "targets": "first"}
    assert means("taken", steps, "Striker,Own", "Hero,Plain,Stout", own, targeting_a="slow") == [
        *(0, 0),
        *(1, 0, 1),
    ]
    assert means("taken", steps, "Striker", "Hero*2", targeting="slow") == near(0, 0.5, 0.5)


TABLE = """
[combat.tables.injury]
"up to 2" = "0"
"3-5" = "Quick"
"6+" = "D4"
"""


def test_a_table_gives_the_row_that_a_number_falls_in(means):
    steps = TABLE + '[combat.turn.look]\nset.marks = "injury(D6) + 100 * (injury(Quick) > 0)"\n'
    found = means("marks", steps + ONE_ROUND, "Frail", "Plain")
    assert found == pytest.approx([100 + 3 / 2 + 2.5 / 6, 1 / 2 + 2.5 / 6], abs=0.06)


def test_a_house_rules_table_replaces_the_whole_table():
    rules = ru.load_rules("coc7", {"combat.tables.damage_bonus": {"0+": "5"}})
    rows = [{"name": "A", "STR": 50, "CON": 50, "SIZ": 50, "DEX": 50, "skill": 50}]
    assert ru.sheet(rows, rules=rules).table.DB.tolist() == [5]


def test_a_quality_can_be_a_word(means):
    steps = """
[combat.qualities]
edge = ["blunt", "sharp", "barbed wire"]
[weapons]
razor = { damage = "1", edge = "sharp" }
[combat.attack.cut]
set.marks = "edge_blunt + 2 * edge_sharp + 3 * edge_barbed_wire"
"""
    cells = ["1", "razor", "Lash 1D2, barbed wire"]
    rows = [{"name": f"W{n}", "Quick": 5, "attacks": 1, "weapon": w} for n, w in enumerate(cells)]
    assert means("marks", steps + ONE_ROUND, "W0,W1,W2", "Stout", *rows) == [1, 2, 3, 0]


AMMUNITION = """
[combat.state.bullets]
starts = "3"
[combat.turn.fire]
set = { bullets = "max(bullets - 1, -1)", marks = "marks + 1" }
stop = "bullets < 0"
"""


def test_a_fight_stops_once_both_guns_are_empty(ask):
    result = ask(AMMUNITION, "Striker", "Striker", replay=True, trials=None)
    assert (result.table.outcome.iloc[-1], result.table["round"].max()) == ("unfinished", 4)
    # The marks count turns, and show that the other trials are not played to the limit either.
    table = ask(AMMUNITION, "Striker", "Striker", by="measure").table
    assert table.query("measure == 'left'")["mean"].tolist() == [7, 7]
    assert table.query("measure == 'marks'")["mean"].max() < 50


def test_a_long_quiet_is_no_stalemate_if_something_is_still_to_come(ask):
    fuse = (
        '[combat.end_of_round.burns]\nset.marks = "marks + hero"\nhurt.self = "99 * (marks == 70)"'
    )
    table = ask(fuse, "Hero", "Plain", by="rounds", trials=20).table
    assert table[table.p > 0].rounds.tolist() == [70]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ('[combat.turn.x]\npick.from = "friends"', 'Unknown side or state "friends"'),
        ('[combat.turn.x]\nhurt.it = "1"', "or a step that picks one"),
        ('[combat.turn.x]\nset.marks = "its_health"', "or a step that picks one"),
        (action('from = "foes", least = "its_helth"'), 'Did you mean "its_health"'),
        (action('from = "foes"', 'hurt.it = "its_helth"'), 'Did you mean "its_health"'),
        (action('from = "foes", least = "1", most = "2"'), "least or most"),
        ('[combat.turn.x]\ndo = "atack"', 'Did you mean "attack"'),
        ('[combat.turn.x]\ndo = "y"\n[combat.routines.y.z]\nhurt.it = "1"', "changes another"),
        ('[combat.turn.x]\nswap = true\ndo = "attack"', "or a step that picks one"),
        ('[combat.turn.x]\npick.from = "foes"\nredirect = true', "a step of the attack"),
        ('[combat.turn.x]\nuntil = "true"', "It needs times"),
        ('[combat.state.x]\nremembers = "foe"\n[combat.attack.y]\nset.x = "2"', '"it", "self"'),
        ('[combat.state.x]\nremembers = "ally"\n[combat.attack.y]\nset.x = "it"', "an ally"),
        ('[combat.turn.x]\nset.marks = "total(everyone, 1)"', "takes allies or foes"),
        ('[combat.turn.x]\nset.marks = "count(51, D6 > 1)"', "at most 50"),
        (TABLE + '[combat.turn.x]\nset.marks = "injry(1)"', 'Did you mean "injury"'),
        (TABLE.replace("3-5", "4-5"), "no row for 3"),
        (TABLE.replace("3-5", "2-5"), "share a number"),
        (TABLE.replace("3-5", "a few"), "is no row"),
        (TABLE.replace('"D4"', '"injury(1)"'), "cycle"),
        (TABLE.replace("6+", "6") + '[combat.turn.x]\nset.marks = "injury(D8)"', "at most 6"),
        ('[combat.qualities]\nedge = ["a"]\n[weapons]\nx = { damage = "1", edge = "b" }', "edge"),
        ("".join(f'[combat.attack.x{n}]\ndo = "attack"\n' for n in range(9)), "more than 400"),
    ],
)
def test_a_mistake_is_named(ask, steps, message):
    with pytest.raises(RollunderError, match=message):
        ask(steps + "\n", "Striker", "Stout")


def test_a_games_own_names_keep_their_meaning(means):
    own = """
[combat.values]
its_turn = "1"
engaged = "20"
fleeing = "300"
by_far = "4000"
[combat.turn.look]
set.marks = "its_turn + engaged + fleeing + by_far"
"""
    assert means("marks", own + ONE_ROUND, "Hero", "Plain") == [4321, 4321]

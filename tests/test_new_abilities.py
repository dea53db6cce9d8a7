"""Abilities that no preset has, as a designer would write them, each worked out by hand."""

import pytest

import rollunder as ru
from rollunder.errors import RollunderError

TRIALS = 4_000
EMBERS = 'extends = "embers"\n'
# Nobody dodges at an Agility of 0 or 1, and 100 always goes before either. Every blow costs 1.
PLAIN = {"Might": 0, "Agility": 0, "Wits": 0, "weapon": "1", "health": 10}
ROWS = [
    PLAIN | {"name": "Dummy"},  # never hits
    PLAIN | {"name": "Frail", "health": 1},
    PLAIN | {"name": "Sure", "Might": 100},  # always hits
    PLAIN | {"name": "Quick", "Agility": 100, "Wits": 50},
    PLAIN | {"name": "Viper", "Might": 1000, "Agility": 200},  # first, and always a critical
]


def ends_after(rounds):
    return f'[combat.turn.leaves]\nout.fled = "round_number > {rounds}"\n'


@pytest.fixture
def fight(tmp_path):
    def of(rules, a, b, rows=ROWS, **options):
        (tmp_path / "house.toml").write_text(rules)
        return ru.fight(rows, a, b, rules=tmp_path / "house.toml", seed=1, **options)

    return of


@pytest.fixture
def means(fight):
    """One measure's mean for each fighter, in the order typed."""

    def of(measure, *arguments):
        table = fight(*arguments, by="measure", trials=TRIALS, workers=1).table
        return table[table.measure == measure]["mean"].tolist()

    return of


def near(*expected, within=0.04):
    return pytest.approx(expected, abs=within)


TAUNT = """
[talents.taunt]
state.taunted_by = { remembers = "foe" }
[talents.taunt.actions.taunt]
uses = "1"
pick = { from = "foes", count = "foes" }
set.its_taunted_by = "self"
[combat.attack.goaded]
before = "attack"
pick.from = "taunted_by"
redirect = true
"""


def test_a_taunt_draws_every_attack(means):
    # Two foes strike twice each. Quick dodges half of the 90% that are no criticals.
    taken = means("taken", EMBERS + TAUNT + ends_after(2), "Quick+taunt,Dummy", "Sure*2")
    assert taken[0] == pytest.approx(4 * 0.55, abs=0.07)
    assert taken[1] == 0


POISON = """
[talents.poisoner]
state.poison = { starts = "0" }
[talents.poisoner.attack.envenom]
when = "cost > 0 and not foe_poisoner"
uses = "1"
set.foe_poison = "2"
[combat.end_of_round.tick]
hurt.self = "poison"
[talents.antidote.actions.antidote]
when = "round_number >= 2"
pick = { from = "allies", where = "its_poison > 0" }
set.its_poison = "0"
"""


@pytest.mark.parametrize(
    ("a", "b", "ticks"),
    [
        ("Viper+poisoner", "Dummy", 3),
        ("Viper+poisoner", "Dummy+antidote", 1),
        ("Viper+poisoner", "Dummy+poisoner", 0),
        ("Viper", "Dummy", 0),  # To spare those with a talent is not to give it to the rest.
    ],
)
def test_poison_ticks_until_it_is_cured(means, a, b, ticks):
    assert means("taken", EMBERS + POISON + ends_after(3), a, b)[1] == 3 + 2 * ticks


GRENADE = """
[combat.columns]
grenades = { default = "0" }
[talents.grenadier]
adds = { grenades = 2 }
[talents.grenadier.actions.grenade]
uses = "grenades"
test = "Wits"
let.bang = "3"
do = "shrapnel"
[talents.grenadier.routines.shrapnel.them]
pick = { from = "foes", count = "3" }
hurt.it = "bang"
[talents.grenadier.routines.shrapnel.us]
when = "not grenade_passed"
pick = { from = "allies", where = "its_engaged and not its_self", count = "allies" }
hurt.it = "bang"
"""


def test_a_grenade_runs_out_and_can_catch_an_engaged_ally(means):
    # The foes all swing at Dummy, who is thus engaged by the second throw. Half of those go astray.
    rows = [*ROWS, PLAIN | {"name": "Thug", "targets": "first"}]
    rules = EMBERS + GRENADE + ends_after(3)
    taken = means("taken", rules, "Dummy,Quick+grenadier", "Thug*2", rows)
    assert taken[0] == pytest.approx(1.5, abs=0.1)
    assert taken[1:] == [0, 6, 6]


THROES = """
[talents.volatile.wound.explode]
when = "health <= 0"
do = "blast"
[talents.volatile.routines.blast.burn]
pick = { from = "foes", count = "foes" }
hurt.it = "4"
"""


def test_death_throes_hurt_every_foe_and_can_fell_one(means):
    sides = "Viper,Frail", "Frail+volatile"
    assert means("taken", EMBERS + THROES, *sides) == [4, 4, 1]
    assert means("felled", EMBERS + THROES, *sides) == [0, 1, 1]


WAR_CRY = """
[talents.war_cry.actions.cry]
uses = "1"
pick = { from = "allies", where = "not its_war_cry", most = "its_Might" }
do = "urged"
swap = true
[talents.war_cry.routines.urged.strike]
do = "attack"
"""


def test_a_war_cry_gives_one_ally_one_more_attack(means):
    rules = EMBERS + WAR_CRY + ends_after(2)
    assert means("dealt", rules, "Quick+war_cry,Sure", "Dummy") == [0, 3, 0]
    assert means("dealt", rules, "Quick,Sure", "Dummy") == [0, 2, 0]


def test_two_who_have_a_war_cry_urge_each_other_and_not_themselves(means):
    # Each spends its one turn on the cry. Sure is the mightier, but must urge Quick, who misses.
    rules = EMBERS + WAR_CRY.replace("its_war_cry", "its_self") + ends_after(1)
    assert means("dealt", rules, "Quick+war_cry,Sure+war_cry", "Dummy") == [0, 1, 0]
    # Alone, there is nobody to urge, so it attacks as usual.
    assert means("dealt", rules, "Sure+war_cry", "Dummy") == [1, 0]


def test_a_step_can_tell_whether_it_picked_the_fighter_itself(means):
    rules = """
[talents.pyre.start.burn]
pick = { from = "allies", count = "allies" }
hurt.it = "1 if its_self else 3"
"""
    taken = means("taken", EMBERS + rules + ends_after(1), "Dummy,Dummy+pyre,Dummy", "Dummy")
    assert taken == [3, 1, 3, 0]


MORALE = """
[talents.craven.wound.morale]
when = "health <= 0"
pick = { from = "allies", where = "its_craven", count = "allies" }
test = "its_Wits"
out.its_fled = "not morale_passed"
[combat.measures]
ran = "fate_fled"
"""


def test_morale_is_tested_when_an_ally_falls(means):
    # Frail falls to the first blow, and Quick then fails its Wits of 50 half of the time.
    rows = [*ROWS, PLAIN | {"name": "Thug", "Might": 1000, "targets": "first"}]
    assert means("ran", EMBERS + MORALE, "Frail,Quick+craven", "Thug", rows) == near(0, 0.5, 0)


LIGHTNING = """
[talents.lightning]
state.jumps = { starts = "0" }
[talents.lightning.actions.bolt]
uses = "1"
pick = { from = "foes", count = "3", most = "its_health" }
set.jumps = "jumps + 1"
hurt.it = "floor(12 / jumps)"
"""


def test_chain_lightning_weakens_with_each_jump(means):
    rows = [*ROWS, *(PLAIN | {"name": f"Ox{n}", "health": n} for n in (20, 30, 40, 50))]
    rules = EMBERS + LIGHTNING + ends_after(2)
    assert means("taken", rules, "Quick+lightning", "Ox20,Ox30,Ox40,Ox50", rows) == [0, 0, 4, 6, 12]


IMPERIUM = """
extends = "imperium"
[combat.attack.attack]
modifier = "0"
[combat.tables.injury]
"up to 3" = "0"
"4-7" = "1"
"8+" = "2"
[combat.state]
harm = { starts = "0", per = "location" }
[combat.wound.injured]
set.harm = "max(harm, injury(D10))"
[combat.measures]
arm_crippled = "max(harm_left_arm, harm_right_arm) == 2"
[talents.shield_line.attack.locked]
before = "hit"
when = "foe_shield_line and total(foes, its_shield_line) >= 2"
stop = "attack_passed"
"""
SOLDIER = dict.fromkeys(("WS", "BS", "S", "T", "I", "Wp", "Sg", "Nv", "Ld"), 50) | {"weapon": "1"}
SOLDIERS = [
    SOLDIER | {"name": "Striker", "I": 90, "attacks": 1},
    SOLDIER | {"name": "Post", "attacks": 0},
]


def test_a_table_of_injuries_cripples_an_arm(means):
    # One attack: 50% to hit, 30% on an arm, and 30% for the table's last row.
    crippled = means("arm_crippled", IMPERIUM + ends_after(1), "Striker", "Post", SOLDIERS)
    assert crippled == near(0, 0.5 * 0.3 * 0.3, within=0.012)


def test_a_line_of_shields_needs_two(means):
    rules = IMPERIUM + ends_after(1)
    assert means("taken", rules, "Striker", "Post+shield_line*2", SOLDIERS) == [0, 0, 0]
    assert means("taken", rules, "Striker", "Post+shield_line", SOLDIERS)[1] > 0.4


def test_a_replay_names_a_step_that_does_nothing_but_stop_an_attack(fight):
    rules = IMPERIUM + ends_after(20)
    told = fight(rules, "Striker", "Post+shield_line*2", SOLDIERS, replay=True).table.text
    assert "locked: Striker's attack ends here." in told.tolist()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ('[combat.wound.explode]\nhurt.self = "1"', "do a routine that hurts"),
        ('[combat.tables.injury]\n"1+" = "maimed"', r"combat\.tables\.injury: Unknown name"),
        (TAUNT.replace('"self"', '"self if D6 > 3 else false"'), "Put any condition in a when"),
        (TAUNT.replace('remembers = "foe"', 'remembers = "ally"'), "picks one of the foes"),
    ],
)
def test_a_likely_mistake_is_explained(fight, mistake, message):
    with pytest.raises(RollunderError, match=message):
        fight(EMBERS + mistake, "Sure", "Dummy", trials=10)

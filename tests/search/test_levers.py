"""What advice can change about a character, and what it costs."""

import pytest

import rollunder as ru
from reference.characters import human
from reference.samples import EMBERS, rows_of
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.search.levers.catalogue import Levers

SEVEN = ["STR", "CON", "SIZ", "DEX", "INT", "POW"]
INVESTIGATOR = {"name": "A", **dict.fromkeys([*SEVEN, "APP", "EDU"], 50)}
HOPLITE = {"name": "A", **dict.fromkeys([*SEVEN, "CHA"], 10), "skill": 60, "weapon": "mace"}


def levers_of(row, rules, changes=None):
    roster = ru.load_roster([row], rules, changes)
    return Levers(roster, Compiler(roster.rules)), roster["A"]


def for_sale(levers, character, kinds):
    return [lever.key for lever in levers.for_sale(character, kinds)]


def test_skill_is_the_one_that_the_weapon_uses():
    skills = {"Fighting (Brawl)": 25, "Firearms (Handgun)": 45}
    levers, a = levers_of(INVESTIGATOR | skills | {"weapon": "revolver"}, "coc7")
    raised = levers.named("skill").raised(a, 5)
    assert [raised.numbers[skill] for skill in skills] == [25, 50]
    assert (levers.named("skill").value(a), levers.named("skill").value(raised)) == (45, 50)


def test_printed_chances_rise_together_and_are_not_equipment():
    levers, a = levers_of(INVESTIGATOR | {"weapon": "Bite 30%, 1D6; Claw 45%, 1D4"}, "coc7")
    assert levers.named("skill").raised(a, 5).weapons["weapon"] == "Bite 35%, 1D6; Claw 50%, 1D4"
    assert levers.named("weapon").alternatives(a) == []


def test_a_default_is_for_sale_only_with_a_cost():
    row = INVESTIGATOR | {"skill": 40, "weapon": "knife"}
    levers, a = levers_of(row, "coc7")
    assert for_sale(levers, a, ["skills"]) == ["skill"]
    assert "health" not in for_sale(levers, a, ["statistics"])
    levers, a = levers_of(row, "coc7", {"costs.skills": 2, "costs.health": 4})
    assert for_sale(levers, a, ["skills"]) == ["skill", "dodge", "first_aid"]
    assert "health" in for_sale(levers, a, ["statistics"])
    assert levers.named("dodge").value(levers.named("dodge").raised(a, 5)) == 50 // 2 + 5


def test_health_rises_on_every_location_or_on_one():
    levers, a = levers_of(HOPLITE | {"health_head": 9}, "mythras")

    def healths(character):
        return [levers.named(f"health_{place}").value(character) for place in ("head", "chest")]

    # CON + SIZ of 20 gives a chest 6.
    assert healths(a) == [9, 6]
    assert healths(levers.named("health").raised(a, 1)) == [10, 7]
    assert healths(levers.named("health_chest").raised(a, 2)) == [9, 8]


def test_steps_and_assumed_costs_follow_each_scale():
    levers, a = levers_of(HOPLITE, "mythras", {"costs.STR": 3})
    assert [levers.named(key).step(a) for key in ("STR", "skill", "attacks", "armour")] == [
        1,
        5,
        1,
        1,
    ]
    costs = [levers.named(key).cost(a) for key in ("STR", "CON", "skill")]
    assert costs == [(3, True), (1, False), (0.2, False)]


def test_armour_stops_at_nothing_and_a_named_one_replaces_it():
    mail = {"armours.mail": {"all": 2, "price": 30}}
    levers, a = levers_of(human("A", armour=3, armour_head=1), "imperium", mail)
    armour, worn = levers.named("armour"), levers.named("worn")
    assert set(armour.compiler.fighter(armour.raised(a, -2)).armour) == {0, 1}
    assert set(armour.compiler.fighter(worn.equipped(a, "mail")).armour) == {2}
    assert worn.price("mail") == 30


def test_a_sword_is_swapped_for_neither_itself_nor_a_gun():
    levers, a = levers_of(INVESTIGATOR | {"skill": 40, "weapon": "Sword"}, "coc7")
    assert {"knife", "sword", "revolver"} & set(levers.named("weapon").alternatives(a)) == {"knife"}


@pytest.mark.parametrize(("lock", "left"), [("WS,I", ["S", "T"]), ("A:T", ["WS", "S", "I"])])
def test_locks(lock, left):
    levers, a = levers_of(human("A"), "imperium")
    assert [lever.key for _, lever in levers.unlocked([a], ["statistics"], lock)] == left


@pytest.mark.parametrize(
    ("stat", "own"), [("health", 14), ("aim", 0), ("armour", 2), ("attacks", 1)]
)
def test_what_a_talent_adds_is_counted_once(stat, own):
    # The Knight has 5 + 60 // 10 + 3 health.
    asked = {"rules": "embers", "set": {f"talents.gift.adds.{stat}": 2}, "trials": 8_000, "seed": 1}
    gifted = ru.tune(EMBERS, "Knight+gift", "Troll", stat=stat, range=own + 1, **asked).table
    rows = rows_of(EMBERS)
    plain = [rows["Knight"] | {stat: own + 3}, rows["Troll"]]
    truth = ru.fight(plain, "Knight", "Troll", **asked | {"seed": 2}).table
    assert gifted.before[0] == own
    assert gifted.p[0] == pytest.approx(truth.p[0], abs=0.025)

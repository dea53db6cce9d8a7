"""Talents in a roster and on a side, `fight --by measure`, and what a replay tells of choices."""

from pathlib import Path

import pytest

import rollunder as ru
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.program.instructions import walk

EMBERS = Path(__file__).parents[1] / "samples" / "tactics" / "embers.csv"
QUICK = {"rules": "embers", "trials": 2_000, "seed": 1, "workers": 1}
KNIGHT = {"Might": 60, "Agility": 35, "Wits": 35, "weapon": "sword", "armour": 2}


@pytest.mark.parametrize("cell", ["tough, keen", "Keen; TOUGH", "tough + keen", "Tough and Keen"])
def test_a_roster_lists_talents_as_a_side_adds_them(cell):
    rows = [{"name": "Plain", **KNIGHT}, {"name": "Listed", **KNIGHT, "talents": cell}]
    listed, added = (ru.fight(rows, a, "Plain", **QUICK) for a in ("Listed", "Plain+tough+keen"))
    assert listed.table.equals(added.table)


def test_a_side_counts_the_talented_as_one_kind():
    roster = ru.load_roster(EMBERS, "embers")
    side = roster.side("Knight+cleave+tough*2,knight+Tough+cleave,Mage+mend,Knight")
    assert [each.name for each in side] == [*["Knight+cleave+tough"] * 3, "Mage+mend", "Knight"]
    assert side[3].talents == ("fireball", "hex", "mend")
    assert len({*side}) == 3


def test_a_misspelt_talent_is_an_error_for_whoever_has_it():
    with pytest.raises(RollunderError, match='Did you mean "cleave"'):
        ru.fight(EMBERS, "Knight+cleve", "Orc", **QUICK)
    rows = [{"name": "Good", **KNIGHT}, {"name": "Bad", **KNIGHT, "talents": "tough, ripost"}]
    with pytest.raises(RollunderError, match=r'column talents.*Did you mean "riposte"'):
        ru.fight(rows, "Good", "Bad", **QUICK)
    assert ru.fight(rows, "Good", "Good", **QUICK).trials == 2_000
    with pytest.raises(RollunderError, match="has no talents"):
        ru.fight(EMBERS.parents[1] / "warband.csv", "Ogryn+tough", "Ogryn")


def test_a_talent_adds_to_statistics_and_so_to_all_that_follows_from_them():
    big = {"talents.big.adds": {"T": 10, "armour": 1, "health": 2}}
    rows = [{"name": "A", "WS": 50, "S": 50, "T": 50, "I": 50, "talents": "big"}]
    rows.append({"name": "Twin", "WS": 50, "S": 50, "T": 60, "I": 50, "armour": 1, "health": 32})
    roster = ru.load_roster(rows, "imperium", big)
    compiler, (a, twin) = Compiler(roster.rules), roster
    assert compiler.alike([([a], [twin]), ([twin], [twin])]) == [0, 0]
    assert ru.fight(roster, "Twin", "Twin").trials is None  # those without it are still exact


def test_a_talent_that_nobody_has_leaves_nothing_to_run():
    def size(rules):
        roster = ru.load_roster([{"name": "A", **KNIGHT}], rules)
        fight = Compiler(roster.rules).fight([(roster.side("A*2"), roster.side("A*2"))])
        programs = [program for t in fight.phases["melee"] for program in t.programs.values()]
        for program in programs:
            programs += [each.routine.program for each in walk(program) if each.routine]
        return sum(len([*walk(program)]) for program in programs), [*fight.starts]

    with_steps = ["guard", "riposte", "grab", "cleave", "mend", "fireball", "hex"]
    embers = ru.load_rules("embers")
    assert size(embers) == size(embers.changed({f"talents.{n}": False for n in with_steps}))


def test_measures_are_each_fighters_means_with_intervals(cli):
    """Each lands a blow of exactly 4 on a critical or an undodged hit, once."""
    rows = [{"name": "A", "Might": 50, "Agility": 40, "Wits": 1, "weapon": "4"}]
    once = {"combat.end_of_round.leaves.out.fled": "true", "combat.measures.hurt": "health < 13"}
    result = ru.fight(rows, "A", "A", by="measure", set=once, **QUICK | {"trials": 40_000})
    table, hit = result.table, 0.05 + 0.45 * 0.8
    assert list(table.columns) == ["side", "name", "measure", "mean", "low", "high"]
    assert table.measure.tolist() == ["dealt", "taken", "felled", "hurt"] * 2
    assert table["mean"].tolist() == pytest.approx([4 * hit, 4 * hit, 0, hit] * 2, rel=0.03)
    half = 1.96 * (hit * (1 - hit) / 40_000) ** 0.5
    assert ((table.high - table.low) / 2)[[0, 3]].tolist() == pytest.approx([4 * half, half], 0.03)
    assert "41." in str(result) and "%" in str(result)
    assert result.plot(view="taken").get_xlabel() == "mean health taken"


def test_a_measure_that_only_names_a_condition_is_a_chance():
    named = {"dead": "fate_dead", "held": "held_by", "brave": "reckless", "turns": "stunned"}
    rules = ru.load_rules("embers", {"combat.measures": named})
    assert rules.measures_of_chance == ["felled", "dead", "held", "brave"]
    table = ru.fight(EMBERS, "Knight", "Orc", by="measure", **QUICK | {"rules": rules}).table
    # Wilson's interval, unlike that of a mean, has a width where nothing was seen.
    assert table.query("measure == 'brave'").high.tolist() == pytest.approx([3.84 / 2004] * 2, 0.01)


def test_measures_are_simulated_even_where_the_duel_is_exact(here):
    table = ru.fight("warband.csv", "Guardsman", "Ogryn", by="measure", precision=0.02).table
    dealt, taken = (table[table.measure == name]["mean"].tolist() for name in ("dealt", "taken"))
    assert dealt == taken[::-1] and min(dealt) > 0
    with pytest.raises(RollunderError, match="no exact answer"):
        ru.fight("warband.csv", "Guardsman", "Ogryn", by="measure", method="exact")


def told(a, b, seeds=range(4)):
    options = {"rules": "embers", "replay": True}
    return [ru.fight(EMBERS, a, b, seed=seed, **options).table for seed in seeds]


def test_a_replay_tells_who_chose_what_and_whom():
    text = " ".join(
        " ".join(each.text) for each in told("Knight+guard,Priest,Mage", "Troll,Sniper")
    )
    for words in ("mend: Priest", "hex: Mage", "guard attacks Troll with sword", "has reloaded"):
        assert words in text
    assert "attack goes to Knight+guard instead" in text


def test_a_replay_follows_each_roll_to_hit_with_a_miss_or_a_blow():
    for table in told("Knight", "Orc"):
        events = table[
            (table.step == "attack") & (table.event == "test")
            | table.event.isin(["miss", "hurt", "unhurt"])
        ]
        rolls, endings = events.iloc[::2], events.iloc[1::2]
        assert (rolls.event == "test").all() and (endings.event != "test").all()
        assert (endings.event[(rolls.outcome == "failure").to_numpy()] == "miss").all()
        assert (endings.event[(rolls.outcome == "critical").to_numpy()] == "hurt").all()

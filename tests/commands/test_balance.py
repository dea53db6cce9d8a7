"""`balance`: small changes that bring peers inside the band."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rollunder as ru
from reference.characters import human
from reference.duels import mean_shares, win_share
from reference.samples import rows_of
from rollunder.search.balancer import Balancer

HUMAN = {"WS": 50, "S": 50, "T": 50, "I": 50, "weapon": "sword"}


@pytest.mark.parametrize(
    ("roster", "game", "wide", "unused"),
    [
        ("warband.csv", "imperium", "20..100", ["BS", "Wp", "Sg", "Nv", "Ld", "armour"]),
        ("party.csv", "tempestas", "8..40", ["INT", "MIN", "INI", "NOT"]),
    ],
)
@pytest.mark.slow
def test_a_wide_range_brings_both_samples_inside_the_band(cli, roster, game, wide, unused):
    original = Path(roster).read_bytes()
    ran = cli(f"balance {roster} --range {wide} --reshape -o new.csv --format csv")
    assert (ran.status, Path(roster).read_bytes()) == (0, original)
    assert all(0.45 <= p <= 0.55 for p in mean_shares(rows_of("new.csv"), game).values())
    old, new = (pd.read_csv(path).set_index("name") for path in (roster, "new.csv"))
    assert old[[*unused, "weapon"]].equals(new[[*unused, "weapon"]])
    differences = {
        (name, key, str(old[key][name]), str(new[key][name]))
        for key in old
        for name in old.index
        if old[key][name] != new[key][name]
    }
    assert {tuple(row.values()) for row in ran.rows} == differences


def test_balance_finds_the_smallest_change_where_it_is_known():
    # WS 55 wins 57.6%, so the strong one needs to lose a little, and nothing else is unlocked.
    roster = [{"name": "A", **HUMAN, "WS": 60}, {"name": "B", **HUMAN}]
    most = max(ws for ws in range(50, 61) if win_share(roster[0] | {"WS": ws}, roster[1]) <= 0.55)
    table = ru.balance(roster, lock=["B", "S,T", "A:I"]).table
    assert table.to_numpy().tolist() == [["A", "WS", 60, most]]


def test_balance_leaves_an_even_roster_alone_and_admits_failure(cli):
    assert ru.balance([{"name": name, **HUMAN} for name in "AB"]).table.empty
    Path("pair.csv").write_text("name,WS,S,T,I\nA,80,50,20,50\nB,30,50,20,50\n")
    ran = cli("balance pair.csv --rules imperium --lock WS,S,T")
    assert (ran.status, "could not bring A and B inside" in ran.out) == (1, True)
    assert max(map(len, ran.out.splitlines())) <= 80
    assert cli("balance warband.csv --band 60%..70%").status == 1
    assert "never overwritten" in cli("balance warband.csv -o warband.csv").err


def test_only_those_who_share_a_tier_are_levelled(here):
    rows = pd.read_csv("warband.csv").assign(Tier=["", "Elite", "elite", "rabble", "ELITE", "hero"])
    result = ru.balance(rows, output="new.csv")
    peers = ["Guardsman", "Duellist", "Ogryn"]
    assert result.ok
    assert set() < set(result.table.name) <= set(peers)
    new = rows_of("new.csv")
    assert all(0.45 <= p <= 0.55 for p in mean_shares({n: new[n] for n in peers}).values())
    assert "with no peer: Citizen, Cultist and Inquisitor" in " ".join(result.notes)


@pytest.mark.parametrize(("options", "most"), [({}, 0.2), ({"most_change": "10%"}, 0.1)])
@pytest.mark.slow
def test_no_value_moves_further_than_allowed_even_to_succeed(here, options, most):
    result = ru.balance("warband.csv", reshape=True, **options)
    moves = (result.table.after - result.table.before) / result.table.before
    assert not result.ok
    assert 0.6 * most <= moves.abs().max() <= most
    assert (np.sign(moves).groupby(result.table.name).nunique() == 1).all()
    assert "so it proposes" in result.headline


def test_several_small_changes_go_before_one_large_one():
    strong, plain = human("A", WS=62, T=58, weapon="sword"), human("B", weapon="sword")
    table = ru.balance([strong, plain], lock="S,I").table
    assert len(table) > 2
    assert ((table.after - table.before).abs() <= 0.1 * table.before).all()
    a, b = (
        row | dict(table[table.name == row["name"]][["stat", "after"]].values)
        for row in (strong, plain)
    )
    assert 0.45 <= win_share(a, b) <= 0.55


@pytest.mark.parametrize(
    ("edge", "cause"),
    [
        ({"weapon": "power sword"}, "cause for A is the weapon"),
        ({"armour": 7}, "cause for A is the armour"),
        ({"WS": 99, "T": 130}, "A is no peer of B and C"),
    ],
)
def test_the_cause_is_named_where_the_band_is_out_of_reach(edge, cause):
    rows = [{"name": "A", **HUMAN, **edge}, {"name": "B", **HUMAN}, {"name": "C", **HUMAN}]
    result = ru.balance(rows, rules="imperium", most_change="8%")
    assert not result.ok
    assert cause in result.causes[0]


@pytest.mark.parametrize("armour_of_b", [0, 1])
def test_two_with_the_same_strong_weapon_are_not_told_that_weapons_do_not_matter(armour_of_b):
    # Their statistics are all alike, so only equipment can be the cause.
    rows = [
        HUMAN | {"name": "A", "weapon": "6D10", "armour": 0},
        HUMAN | {"name": "B", "weapon": "6D10", "armour": armour_of_b},
        HUMAN | {"name": "C", "weapon": "1D3", "armour": 0},
    ]
    result = ru.balance(rows, rules="imperium", most_change="2%")
    assert sorted(cause.partition(":")[0] for cause in result.causes) == [
        f"The cause for {name} is the weapon" for name in "ABC"
    ]


def test_equipment_reaches_what_statistics_cannot_and_is_written_out(here):
    result = ru.balance(
        "warband.csv", change="statistics,equipment", reshape=True, output="new.csv"
    )
    assert "weapon" in set(result.table.stat)
    assert all(0.45 <= p <= 0.55 for p in mean_shares(rows_of("new.csv")).values())


def test_named_armour_is_swapped_for_another(here):
    armours = {"armours": {"coat": 1, "mail": {"all": 3, "head": 0}, "plate": 6}}
    rows = "A,50,50,50,50,sword,plate\nB,50,50,50,50,sword,coat\n"
    Path("r.csv").write_text(f"name,WS,S,T,I,weapon,armour\n{rows}")
    asked = {"rules": "imperium", "set": armours}
    result = ru.balance("r.csv", change="equipment", lock="weapon,B", output="new.csv", **asked)
    assert result.table.to_numpy().tolist() == [["A", "armour", "plate", "coat"]]
    assert Path("new.csv").read_text("utf-8-sig").count("coat") == 2


def test_skills_and_health_change_inside_printed_cells(here):
    Path("r.csv").write_text(
        "name,STR,CON,SIZ,DEX,HP,Defence,Attacks,Skills\n"
        'A,50,50,50,50,12,dodge,"Bite 60% (30/12), 1D6; Howl","Swim 40%, Dodge 50% (25/10)"\n'
        'B,50,50,50,50,10,dodge,"Claw 45%, 1D6","Dodge 40%"\n'
    )
    asked = {"rules": "coc7", "trials": 20_000, "seed": 1}
    result = ru.balance("r.csv", lock="B,STR,CON,SIZ,DEX", output="new.csv", **asked)
    assert result.ok
    assert {"weapon", "Dodge", "health"} == set(result.table.stat)
    found, written = result.roster["A"], ru.load_roster("new.csv", "coc7")["A"]
    assert (written.numbers, written.weapons) == (found.numbers, found.weapons)
    assert "Howl" in Path("new.csv").read_text()


def test_ctrl_c_gives_the_best_so_far(here, monkeypatch):
    def interrupted(self):
        raise KeyboardInterrupt

    monkeypatch.setattr(Balancer, "_trim", interrupted)
    result = ru.balance("warband.csv", range="20..100", reshape=True, output="new.csv")
    assert (result.ok, "Stopped early" in " ".join(result.notes)) == (False, True)
    shares = mean_shares(rows_of("new.csv"))
    assert dict(zip(result.after.name, result.after.p, strict=True)) == pytest.approx(shares)
    assert max(shares.values()) < 0.6


@pytest.mark.parametrize(
    ("typed", "allowed"), [("40..60", range(40, 61)), ("40..60:10", (40, 50, 60))]
)
def test_a_value_that_balance_changes_ends_among_those_allowed(typed, allowed):
    roster = [human("Ogryn", S=90, T=85, weapon="sword"), human("Man", WS=57, weapon="sword")]
    table = ru.balance(roster, range=typed, lock="Man", reshape=True).table
    assert len(table)
    assert set(table.after) <= set(allowed)


def test_balance_does_not_depend_on_how_a_processor_sorts_equal_numbers(monkeypatch):
    def argsort(numbers, axis=-1, kind=None):
        # Older pandas sorts its own column positions, which are never equal.
        assert kind == "stable" or "rollunder" not in sys._getframe(1).f_globals["__name__"]
        return np.asarray(numbers).argsort(axis=axis, kind=kind)

    monkeypatch.setattr(np, "argsort", argsort)
    roster = [human("A", WS=60), human("B"), human("C"), human("D", weapon="6D10")]
    assert ru.balance(roster, lock="S,T,I").tiers == {"A": ["D"], "B": ["A", "B", "C"]}

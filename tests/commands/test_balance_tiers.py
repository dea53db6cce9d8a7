"""`balance` keeps each character itself, and proposes tiers where the band is out of reach."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import rollunder as ru
from reference.characters import human
from reference.duels import mean_shares
from reference.samples import WARBAND, rows_of
from rollunder.search.balancer import Balancer

FOUR_MORE = """\
Assassin,85,70,48,45,88,60,62,80,40,sword,0
Acolyte,52,55,48,50,55,65,60,58,55,sword,2
Mutant,44,30,68,66,42,40,25,60,20,axe,1
Crusader,66,35,58,58,52,75,45,82,60,sword,5
"""
STATISTICS = ["WS", "S", "T", "I"]


@pytest.fixture(scope="module")
def ten(tmp_path_factory):
    """Ten characters with no tiers: their old sheet, the result, and the file that it wrote."""
    folder = tmp_path_factory.mktemp("ten")
    (folder / "ten.csv").write_text(Path(WARBAND).read_text() + FOUR_MORE)
    result = ru.balance(folder / "ten.csv", output=folder / "new.csv")
    return pd.read_csv(folder / "ten.csv").set_index("name"), result, folder / "new.csv"


def test_what_sets_a_character_apart_is_kept_and_not_overtaken(ten):
    old, result, written = ten
    old, new = old[STATISTICS], pd.read_csv(written).set_index("name")[STATISTICS]
    high, low = old > 1.2 * old.median(), old < old.median() * 2 / 3
    marked = (high | low).stack()
    assert {("Ogryn", "T"), ("Assassin", "WS"), ("Ogryn", "I")} <= set(marked.index[marked])
    assert set(zip(result.kept.name, result.kept.stat, strict=True)) == set(marked.index[marked])
    assert new[high | low].equals(old[high | low])
    assert not new.equals(old)
    assert (new[~high].max() < old[high].min()).all()
    assert (new.min() >= old.min()).all()
    assert "Ogryn's S 90" in " ".join(result.notes)


def test_the_proposed_tiers_work_and_whoever_has_no_peer_is_as_it_was(ten):
    old, result, written = ten
    rows = rows_of(written)
    assert not result.ok
    assert sorted(name for names in result.tiers.values() for name in names) == sorted(old.index)
    assert ["Citizen"] in result.tiers.values()
    assert len(result.tiers) <= 5
    expected = {}
    for tier, names in result.tiers.items():
        assert {rows[name]["tier"] for name in names} == {tier}
        if len(names) > 1:
            expected |= mean_shares({name: rows[name] for name in names})
        else:
            assert all(rows[names[0]][key] == old[key][names[0]] for key in STATISTICS)
    assert all(0.45 <= p <= 0.55 for p in expected.values())
    assert set(result.table.name) <= set(expected)
    for ranking in (result.after, *(ru.tournament(r).ranking for r in (written, result.roster))):
        assert dict(zip(ranking.name, ranking.p, strict=True)) == pytest.approx(expected)
    again = ru.balance(written)
    assert (again.ok, again.table.empty, again.tiers) == (True, True, {})


def test_the_answer_fits_a_screen_for_ten_and_for_thirty(ten):
    assert len(str(ten[1]).splitlines()) <= 30
    weapons = ["knife", "sword", "chainsword"]
    crowd = [human(f"Fighter {n}", WS=45 + n % 7, weapon=weapons[n % 3]) for n in range(30)]
    result = ru.balance(crowd, lock="S,T,I")
    assert len(result.tiers) > 1
    assert len(str(result).splitlines()) <= 36
    assert all(name in " ".join(result.notes) for name in result.roster.names)


def test_only_reshape_blunts_a_character():
    pair = [human("Ace", WS=80, weapon="sword"), human("Man", weapon="sword")]
    asked = {"lock": "S,T,I,Man", "most_change": "50%"}
    kept = ru.balance(pair, **asked)
    assert (kept.table.empty, kept.tiers) == (True, {"A": ["Ace"], "B": ["Man"]})
    assert "The proposed tiers are A (Ace) and B (Man)." in kept.notes
    assert "Ace (A, no peer)" in kept.chart(None).names
    assert ru.balance(pair, reshape=True, **asked).ok


def test_the_rosters_record_is_kept_even_beside_a_peer_who_comes_near_it():
    # Ogre's 90 is only an eighth above its tier's median.
    roster = [human("Ogre", T=90, tier="big"), human("Troll", T=70, tier="big")]
    roster += [human(name) for name in "ABC"]
    result = ru.balance(roster, lock="WS,S,I", most_change="50%")
    assert result.kept.to_numpy().tolist() == [["Ogre", "T", 90]]
    assert result.roster["Ogre"].numbers["T"] == 90 > result.roster["Troll"].numbers["T"]


def test_only_the_tier_that_fails_is_split_and_no_name_is_taken_twice(here):
    roster = [human(name, weapon="sword", tier="foe") for name in "AB"]
    roster += [human("C", weapon="6D10", tier="foe")]
    roster += [human("D", tier="Foe a"), human("E", tier="foe A"), human("F")]
    result = ru.balance(roster, lock="WS,S,T,I", output="new.csv")
    assert result.tiers == {"foe B": ["C"], "foe C": ["A", "B"], "Foe a": ["D", "E"]}
    assert result.headline.startswith("The search could not bring C inside")
    written = pd.read_csv("new.csv", keep_default_na=False)
    assert written.tier.tolist() == ["foe C", "foe C", "foe B", "Foe a", "foe A", ""]


HEADER = ["name", "WS", "S", "T", "I", "weapon"]
UNEVEN = [[name, 50, 50, 50, 50, weapon] for name, weapon in (("A", "D6"), ("B", "D6"))]
UNEVEN += [["C", 50, 50, 50, 50, "6D10"]]
LAYOUTS = {
    "under a title": [["Our heroes"], [], HEADER, *UNEVEN],
    "across": [list(row) for row in zip(HEADER, *UNEVEN, strict=True)],
    "two headers": [HEADER, *UNEVEN[:2], [], HEADER[::-1], UNEVEN[2][::-1]],
    "a remark at the side": [HEADER, [*UNEVEN[0], "", "check this"], *UNEVEN[1:]],
}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("rows", LAYOUTS.values(), ids=LAYOUTS)
def test_a_tier_column_is_added_to_any_layout(here, rows, suffix):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("r.xlsx")
    ru.balance("r.xlsx", rules="imperium", lock="WS,S,T,I", output=f"new.{suffix}")
    written = ru.load_roster(f"new.{suffix}", "imperium")
    assert [each.tier for each in written] == ["B", "B", "A"]
    if suffix == "xlsx":
        assert pd.read_excel("new.xlsx", header=None).isin(["tier"]).any(axis=None)


def test_tiers_never_overwrite_a_games_own_value_of_that_name(here, caplog):
    rows = [dict(zip(HEADER, row, strict=True)) for row in UNEVEN]
    ru.balance(rows, rules="imperium", set={"columns.tier.default": 1}, output="new.csv")
    assert "The tiers are not written" in caplog.text
    assert list(pd.read_csv("new.csv")) == HEADER


def test_ctrl_c_changes_nobody_who_is_still_outside(monkeypatch):
    def interrupted(self, *_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Balancer, "_passes", interrupted)
    result = ru.balance([human("A", WS=60), human("B")])
    assert (result.ok, result.table.empty, result.tiers) == (False, True, {})
    assert "did not bring A and B inside" in result.headline


CLASSES = """\
name,Might,Agility,Wits,level,weapon,armour
Knight,54,44,40,1,sword,1
Guard,48,42,40,1,sword,1
Thug,50,46,40,1,sword,1
Page,46,44,40,1,dagger,0
Lord,54,44,40,5,sword,2
Baron,49,42,40,5,sword,2
"""


def test_simulated_tiers_are_confirmed_by_plain_fights_on_fresh_dice(here):
    Path("classes.csv").write_text(CLASSES)
    asked = {"rules": "embers", "set": {"costs.level": 10}, "trials": 20_000}
    result = ru.balance("classes.csv", output="new.csv", most_change="25%", seed=1, **asked)
    assert result.tiers == {
        "level 5": ["Lord", "Baron"],
        "level 1 A": ["Knight", "Guard", "Thug"],
        "level 1 B": ["Page"],
    }
    assert len(result.table)
    assert "level" not in set(result.table.stat)
    assert "Page" not in set(result.table.name)
    claimed = result.after.set_index("name")
    fresh = ru.tournament("new.csv", seed=2, **asked).ranking.set_index("name").loc[claimed.index]
    assert ((fresh.low <= claimed.high) & (claimed.low <= fresh.high)).all()
    assert ((fresh.low <= 0.55) & (fresh.high >= 0.45)).all()
    duel = ru.fight("new.csv", "Lord", "Baron", seed=3, **asked).table.set_index("outcome")
    assert duel.low.a_wins <= claimed.high.Lord
    assert duel.high.a_wins >= claimed.low.Lord

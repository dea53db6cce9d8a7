"""`price`, against fights that the plain reference plays."""

import random
from functools import cache, partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import rollunder as ru
from reference.battles import Battle
from reference.fights import many_fights
from reference.samples import WARBAND, rows_of
from rollunder.search.pricing import Pricing

# Little health keeps the fights short.
ROWS = {name: row | {"health": row["T"] // 6} for name, row in rows_of(WARBAND).items()}
quick = partial(ru.price, line_ups=36, trials=100, seed=1, workers=1)


def points_of(result):
    return dict(zip(result.table.iloc[:, 0], result.table.points, strict=True))


def share(a, b, fights=100, **options):
    a, b = (
        [row | {"name": f"{side}{n}"} for n, row in enumerate(rows)]
        for side, rows in (("a", a), ("b", b))
    )
    ends = many_fights(Battle("imperium", a, b, **options), fights, 1).outcomes
    return (1 + ends["a_wins"] - ends["b_wins"]) / 2


@cache
def costed():
    costs = {"Citizen": 45, "Guardsman": 100, "Duellist": 50, "Cultist": 75, "Ogryn": 200}
    return quick([row | {"cost": costs.get(name)} for name, row in ROWS.items()], line_ups=120)


def test_equal_points_are_near_even_and_a_quarter_more_is_the_favourite():
    points, rng = points_of(costed()), random.Random(1)

    def shares(least, most):
        found = []
        while len(found) < 10:
            a, b = (sorted(rng.choices([*ROWS], k=rng.randint(2, 4))) for _ in "ab")
            if a != b and least < sum(map(points.get, a)) / sum(map(points.get, b)) < most:
                found.append(share([*map(ROWS.get, a)], [*map(ROWS.get, b)]))
        return np.array(found)

    assert (shares(1.25, 1.3) > 0.5).all()
    assert np.abs(shares(0.97, 1.03) - 0.5).mean() < 0.12


def test_the_fresh_fights_that_it_reports_are_real():
    row = costed().fresh.iloc[-1]
    roster = ru.load_roster([*ROWS.values()])
    a, b = ([ROWS[each.name] for each in roster.side(side)] for side in (row.a, row.b))
    assert row.p == pytest.approx(share(a, b, 300), abs=0.13)
    assert costed().favourite > 0.9
    assert 0 < costed().miss < 0.15


def test_a_bargain_beats_its_cost_in_the_overpriced(here):
    table = costed().table.set_index("name")
    assert [*costed().table][:5] == ["name", "points", "cost", "low", "high"]
    assert table.verdict[["Duellist", "Ogryn", "Inquisitor"]].tolist() == [
        "bargain",
        "overpriced",
        "",
    ]
    assert (table.cost / table.points).median() == pytest.approx(1)
    assert share([ROWS["Duellist"]] * 2, [ROWS["Guardsman"]]) > 0.8
    assert share([ROWS["Ogryn"]], [ROWS["Guardsman"]] * 2) < 0.3
    assert "Overpriced: Ogryn" in costed().chart(None).title
    sheet = openpyxl.load_workbook(costed().save("prices.xlsx")).worksheets[0]
    assert "%" not in sheet["D2"].number_format


def test_twins_differ_only_by_noise_and_an_anchor_changes_no_verdict():
    twins = [ROWS["Guardsman"] | {"name": name, "cost": 10} for name in "ABC"]
    table = quick(twins, anchor="b=500").table
    assert table.points[1] == table.low[1] == table.high[1] == 500
    assert ((table.low <= 500) & (table.high >= 500)).all()
    assert not table.verdict.any()


def test_the_seed_repeats_it_and_the_median_is_100_under_the_engine():
    cast = [*rows_of(WARBAND.parent / "combat" / "coc7.csv").values()][:2]
    ask = partial(quick, cast, rules="coc7", line_ups=12, trials=10)
    first = ask(seed=2)
    pd.testing.assert_frame_equal(first.table, ask(seed=first.seed).table)
    assert first.table.points.median() == pytest.approx(100)


def test_weapons_are_priced_by_what_they_add():
    prices = {"weapons.knife.price": 40, "weapons.sword.price": 10, "weapons.chainsword.price": 12}
    cast = [ROWS["Guardsman"], ROWS["Cultist"]]
    weapons = "unarmed,knife,sword,chainsword"
    result = quick(cast, character="Guardsman", weapons=weapons, set=prices, line_ups=72)
    adds = points_of(result)
    assert 0 == adds["unarmed"] < adds["knife"] < adds["sword"]
    assert result.table.verdict[1] == "overpriced"
    assert share([cast[0] | {"weapon": "knife"}] * 2, [cast[0]] * 2) < 0.25


def test_a_favoured_side_needs_fewer_points():
    twins = [ROWS["Cultist"] | {"name": name} for name in "AB"]
    told = " ".join(quick(twins, modifier_a=30).notes)
    edge = float(told.partition("side A is worth ")[2].split()[0])
    assert 1.1 < edge < 2
    assert share([twins[0] | {"WS": twins[0]["WS"] + 30}] * 3, [twins[1]] * 3) > 0.65


def test_it_names_what_no_price_makes_fair():
    # A knife's best blow is well short of this armour, and the last has no weapon to speak of.
    cast = [ROWS["Citizen"], ROWS["Ogryn"] | {"armour": 14}, ROWS["Cultist"] | {"name": "Monk"}]
    cast[2] |= {"weapon": "0", "S": 40}
    told = " ".join(quick(cast, line_ups=12, trials=10).notes)
    assert "Citizen cannot get through the armour of Ogryn" in told
    assert "Monk can hurt nobody" in told
    assert share([cast[0]] * 4, [cast[1]], 20) == pytest.approx(0)


def test_stalemates_are_named_and_set_no_price():
    walls = [ROWS[name] | {"armour": 99} for name in ("Citizen", "Cultist")]
    with pytest.raises(ru.RollunderError, match="None of these fights ever finishes"):
        quick(walls, line_ups=12, trials=5)
    told = " ".join(quick([walls[0], ROWS["Ogryn"]], line_ups=12, trials=5).notes)
    assert "Stalemates" in told


def test_ctrl_c_gives_the_prices_so_far(monkeypatch):
    improve = Pricing.improve

    def interrupted(self, count, advance):
        if len(self.data.won) >= 12:
            raise KeyboardInterrupt
        improve(self, count, advance)

    monkeypatch.setattr(Pricing, "improve", interrupted)
    result = quick([*ROWS.values()])
    assert (result.line_ups, result.miss) == (12, None)
    assert "Stopped early" in str(result)
    assert points_of(result)["Inquisitor"] > points_of(result)["Citizen"]


def test_a_precision_adds_line_ups():
    result = quick([ROWS["Guardsman"], ROWS["Cultist"]], line_ups=12, precision="4%")
    assert result.line_ups > 12
    assert ((result.table.high - result.table.low) / result.table.points).max() <= 0.08


def test_a_study_can_expect_a_price(cli):
    pd.DataFrame([ROWS["Guardsman"] | {"name": name} for name in "AB"]).to_csv("t.csv", index=False)
    expect = """[[expect]]\nquestion = "price"\nwhere.name = "B"\nbetween = {}
    args = {{ anchor = "A=50", line_ups = 24, trials = 100 }}\n"""
    ranges = map(expect.format, ([30, 80], [200, 300]))
    Path("s.toml").write_text('roster = "t.csv"\nseed = 1\n' + "".join(ranges))
    checked = ru.check("s.toml")
    assert checked.table.holds.tolist() == [True, False]
    assert checked.tables()[0].rows[0][1] == "30 to 80 points"
    assert (checked.notes, checked.chart(None).x) == ((), "points")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"anchor": "Ogryn"}, "one name and its points"),
        ({"anchor": "Ogryn=0"}, "above 0"),
        ({"anchor": "Ogre=5"}, "Ogryn"),
        ({"weapons": "axe"}, "--character"),
        ({"method": "exact"}, "simulated"),
        ({"line_ups": 3}, "from 18"),
    ],
)
def test_bad_options_are_refused(options, says):
    with pytest.raises(ru.RollunderError, match=says):
        quick(WARBAND, **options)

"""`spend`, against trying every way."""

import itertools

import pytest

import rollunder as ru
from reference.characters import human
from reference.duels import win_share
from reference.embers import TALENTS
from reference.samples import EMBERS, WARBAND, rows_of
from rollunder.search.win_rates import WinRates

ROWS = rows_of(WARBAND)


def test_spend_matches_trying_every_way(here, monkeypatch):
    start = {"WS": 46, "S": 52, "T": 48, "I": 50}
    ways = [way for way in itertools.product(range(9), repeat=4) if sum(way) == 8]

    def spent(way):
        cells = {key: value + more for (key, value), more in zip(start.items(), way, strict=True)}
        return win_share(ROWS["Cultist"] | cells, ROWS["Guardsman"])

    best = max(map(spent, ways))
    # It tries every way itself where they are few, and otherwise searches.
    for few in (1000, 0):
        monkeypatch.setattr("rollunder.search.spending._ALL_EXACT", few)
        result = ru.spend("warband.csv", "Cultist", "Guardsman", points=8)
        assert list(result.table.stat) == list(start)
        assert spent(result.table.after - result.table.before) == pytest.approx(best)
        assert list(result.shares.p[:2]) == pytest.approx([spent((0,) * 4), spent((2,) * 4)])


def test_spend_for_a_group_keeps_to_the_budget_and_the_locks(here):
    result = ru.spend(
        "warband.csv", "Cultist*2", "Inquisitor", points=4, lock="Toughness", trials=20_000, seed=1
    )
    assert (result.table.after - result.table.before).sum() == 4
    assert "T" not in set(result.table.stat)
    assert (result.shares.high > result.shares.low).all()


def bought(result):
    table = result.table
    return {row.stat: row.after for row in table.itertuples() if row.after != row.before}


@pytest.mark.parametrize("few", [1000, 0])
def test_spend_pays_each_lever_its_cost(monkeypatch, few):
    monkeypatch.setattr("rollunder.search.spending._ALL_EXACT", few)
    a, b = human("A", weapon="sword", health=20), human("B", weapon="sword")
    best = max(
        win_share(a | {"WS": 50 + ws, "health": 20 + health, "armour": armour}, b)
        for health, armour in itertools.product(range(4), range(2))
        if (ws := (10 - 3 * health - 7 * armour) * 2) >= 0
    )
    costs = {"costs.WS": 0.5, "costs.health": 3, "costs.armour": 7}
    result = ru.spend([a, b], "A", "B", points=10, lock="S,I", set=costs)
    assert win_share(a | bought(result), b) == pytest.approx(best)
    assert result.table.cost.sum() + result.unspent == 10
    assert not any("[costs]" in line for line in result.assumptions)


def test_spend_leaves_what_buys_nothing():
    # Only each full 10 of Strength over 50 adds damage.
    a, b = human("A", weapon="sword", S=57), human("B", weapon="sword")
    assert win_share(a | {"S": 59}, b) < win_share(a | {"S": 60}, b) == win_share(a | {"S": 65}, b)
    result = ru.spend([a, b], "A", "B", points=8, lock="WS,T,I")
    assert (bought(result), result.unspent) == ({"S": 60}, 5)
    assert "Left unspent: 5 of 8: that much more S did no better." in result.notes
    healthy = ru.spend([a | {"health": 25}, b], "A", "B", points=1, lock="WS,S,I")
    assert (
        "What a point costs, where the rules' [costs] do not say: health 2." in healthy.assumptions
    )
    assert "Left unspent: 1 of 1: it is too little for a point of health (2)." in healthy.notes


def test_spend_buys_the_best_weapon_within_reach_and_none_without_a_price():
    prices = {"knife": 10, "axe": 30, "sword": 50, "chainsword": 90}
    rules = {f"weapons.{name}.price": price for name, price in prices.items()}
    a, b = human("A", weapon="knife"), human("B", weapon="sword")
    best = max(
        win_share(a | {"weapon": name, "WS": 50 + left}, b)
        for name, price in prices.items()
        if (left := 5 - (price - 10) // 10) >= 0
    )
    asked = {"points": 5, "change": "statistics,equipment", "lock": "S,T,I,armour"}
    result = ru.spend([a, b], "A", "B", set=rules | {"costs.price": 0.1}, **asked)
    assert win_share(a | bought(result), b) == pytest.approx(best)
    assert any(line.startswith("What has no price cannot") for line in result.assumptions)
    free = ru.spend([a, b], "A", "B", **asked)
    assert "No weapon has a price, so a swap is free." in free.assumptions


def test_a_duel_stays_exact_though_its_roster_gives_attacks():
    result = ru.spend([human("A", attacks=2), human("B")], "A", "B", points=2)
    assert (result.method, "attacks" in set(result.table.stat)) == ("exact", False)


def test_ctrl_c_gives_the_best_so_far(monkeypatch):
    rough, calls = WinRates.rough, itertools.count()

    def interrupted(*arguments):
        if next(calls) == 1:
            raise KeyboardInterrupt
        return rough(*arguments)

    monkeypatch.setattr(WinRates, "rough", interrupted)
    a, b = human("A", weapon="sword"), human("B", weapon="sword")
    result = ru.spend([a, b], "A", "B", points=12)
    assert result.notes[0].startswith("Stopped early")
    assert result.shares.p.iloc[-1] == pytest.approx(win_share(a | bought(result), b))
    assert result.shares.p.iloc[-1] > 0.5


# Builds: limits, talents, and the best few.


def test_a_value_stops_at_twice_the_ordinary_unless_the_rules_say():
    a, b = human("A", WS=90), human("B", WS=90)
    asked = {"points": 30, "lock": "S,T,I"}
    assumed = ru.spend([a, b], "A", "B", **asked)
    assert (bought(assumed), assumed.unspent) == ({"WS": 95}, 25)  # 96 to 00 always fail
    assumed = ru.spend([a | {"T": 90}, b], "A", "B", points=30, lock="WS,S,I")
    assert 90 < bought(assumed)["T"] <= 100
    stated = ru.spend([a, b], "A", "B", set={"limits.statistics.most": "S + 43"}, **asked)
    assert bought(stated) == {"WS": 93}
    assert "A limit of the rules was reached: WS is at most 93." in stated.notes
    own = {"limits.statistics.most": 93, "limits.WS.most": 91}
    assert bought(ru.spend([a, b], "A", "B", set=own, **asked)) == {"WS": 91}


def test_an_assumed_limit_that_binds_is_shown():
    a, b = human("A", WS=30), human("B", WS=90)
    result = ru.spend([a, b], "A", "B", points=60, lock="S,T,I", set={"characters.ordinary": 20})
    assert bought(result) == {"WS": 40}
    assert any("we assume that WS is at most 40" in line for line in result.assumptions)
    assert "Left unspent: 50 of 60: every value is at its most." in result.notes


def test_a_value_below_its_least_is_raised_first():
    a, b, least = human("A", I=20), human("B"), {"limits.I.least": 25}
    result = ru.spend([a, b], "A", "B", points=7, lock="S,T", set=least)
    assert bought(result) == {"WS": 52, "I": 25}
    assert result.shares.p[0] == pytest.approx(win_share(a, b))
    with pytest.raises(ru.RollunderError, match="more of A's I, which takes 5 points"):
        ru.spend([a, b], "A", "B", points=4, set=least)


def test_to_rebuild_is_to_sell_down_to_the_least():
    a, b = human("A", weapon="sword"), human("B", weapon="sword")
    limits = {"limits.statistics": {"least": 44, "most": 58}}
    best = max(
        win_share(a | {"WS": ws, "S": s, "T": t}, b)
        for ws, s in itertools.product(range(44, 59), repeat=2)
        if 44 <= (t := 152 - ws - s) <= 58
    )
    result = ru.spend([a, b], "A", "B", points=2, rebuild=True, lock="I", set=limits)
    assert win_share(a | bought(result), b) == pytest.approx(best)
    assert result.table.after.between(44, 58).all()
    assert (result.table.cost.sum(), result.table.before.tolist()) == (2 - result.unspent, [50] * 3)


@pytest.mark.parametrize("few", [1000, 0])
def test_the_next_build_is_the_best_that_gives_up_a_third(monkeypatch, few):
    monkeypatch.setattr("rollunder.search.spending._ALL_EXACT", few)
    a, b = human("A", weapon="sword"), human("B", weapon="sword")
    result = ru.spend([a, b], "A", "B", points=12, lock="S,I", builds=2)
    shares = {ws: win_share(a | {"WS": 50 + ws, "T": 62 - ws}, b) for ws in range(13)}
    first = max(shares, key=shares.get)
    second = max(share for ws, share in shares.items() if abs(ws - first) >= 4)
    assert result.builds.p.tolist() == pytest.approx([shares[first], second])
    own = result.purchases.query("build == 2")
    assert win_share(a | dict(zip(own.stat, own.after, strict=True)), b) == pytest.approx(second)


# A game in which what is best is plain: each talent only adds health, which always helps.
GIFTS = {
    f"talents.{name}": False for name in TALENTS if name not in ("leader", "savage", "reckless")
}
GIFTS |= {f"talents.{name}.cost": 99 for name in ("leader", "savage", "reckless")}
GIFTS |= {"combat.attack.dodge.when": "not crit", "costs.statistics": 99}
QUICK = {"rules": "embers", "trials": 3_000, "seed": 1}


def gifts(**talents):
    """Each is given as its health, its cost, and any more keys."""
    return GIFTS | {
        f"talents.{name}": {"adds": {"health": health}, "cost": cost, **dict(*more)}
        for name, (health, cost, *more) in talents.items()
    }


def taken(result, build=1):
    return set(result.purchases.query("build == @build and after == 1").stat)


@pytest.mark.parametrize("few", [1000, 0])
@pytest.mark.parametrize(
    ("more", "best"),
    [
        ({}, {"big", "mid"}),
        ({"requires": "gate"}, {"big", "gate"}),
        ({"requires": ["gate", "small"]}, {"mid", "small"}),
        ({"requires": "gate or small"}, {"big", "small"}),
        ({"requires": "level >= 2"}, {"mid", "small"}),
        ({"excludes": "mid"}, {"big", "small"}),
    ],
)
def test_talents_are_bought_as_they_require_and_exclude(monkeypatch, few, more, best):
    monkeypatch.setattr("rollunder.search.spending._ALL_SIMULATED", few)
    rules = gifts(big=(20, 1, more), mid=(8, 1), small=(3, 1), gate=(0, 1))
    result = ru.spend(EMBERS, "Knight", "Orc*2", points=2, builds=1, set=rules, **QUICK)
    assert taken(result) == best


def test_a_statistic_is_bought_if_a_talent_requires_it():
    rules = gifts(wise=(20, 2, {"requires": "Wits >= 38"})) | {"costs.statistics": 1}
    result = ru.spend(EMBERS, "Knight", "Orc*2", points=5, builds=1, set=rules, **QUICK)
    assert bought(result) == {"Wits": 38, "wise": 1}


def test_a_talent_that_adds_nothing_or_has_no_cost_is_not_bought():
    rules = gifts(big=(20, 1), idle=(0, 1)) | {"talents.divine.adds.health": 50}
    result = ru.spend(EMBERS, "Knight", "Orc*2", points=2, set=rules, **QUICK)
    assert (taken(result), result.unspent, len(result.builds)) == ({"big"}, 1, 1)
    assert "A talent with no cost cannot be bought: divine." in result.assumptions


def test_each_build_is_confirmed_by_a_plain_fight():
    asked = {"points": 2, "change": "talents", "measure": "any_dead"}
    result = ru.spend(EMBERS, "Archer,Knight", "Orc*2", lock="Knight", **asked, **QUICK)
    assert len({frozenset(taken(result, n)) for n in (1, 2, 3)}) == 3
    assert result.builds.high.max() < result.shares.low[0]
    for build in result.builds.itertuples():
        party = "+".join(["Archer", *taken(result, build.build)]) + ",Knight"
        losses = ru.fight(EMBERS, party, "Orc*2", rules="embers", trials=30_000, seed=9).losses
        dead = losses.query("side == 'a' and measure == 'dead'").p.item()
        assert abs(dead - build.p) < build.high - build.low


@pytest.mark.parametrize(
    ("setting", "why"),
    [
        (
            {"talents.keen.requires": "tuogh"},
            'requires: Unknown name "tuogh". Did you mean "tough"',
        ),
        ({"talents.keen.requires": "health > 3"}, 'requires: Unknown name "health"'),
        ({"talents.keen.excludes": ["hax"]}, 'excludes: Unknown talent "hax"'),
        ({"talents.keen.excludes": "keen"}, "cannot exclude itself"),
        ({"limits.Mihgt.most": 3}, 'Unknown thing to limit "Mihgt"'),
        ({"limits.Might.most": "2 * levle"}, 'Unknown name "levle"'),
    ],
)
def test_a_slip_in_what_a_build_may_have_is_refused(setting, why):
    with pytest.raises(ru.RollunderError, match=why):
        ru.load_rules("embers", setting)

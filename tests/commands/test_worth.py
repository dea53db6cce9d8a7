"""`worth`, against the fight before and after each change."""

import pytest

import rollunder as ru
from reference.battles import Battle
from reference.characters import human
from reference.duels import win_share
from reference.fights import many_fights
from reference.games import GAMES
from reference.games.fight import Fight
from reference.percentile import pass_chance, target_of
from reference.samples import PARTY, WARBAND, rows_of

ROWS = rows_of(WARBAND)
HUMAN = {"WS": 50, "S": 50, "T": 50, "I": 50, "weapon": "sword"}


def test_worth_is_the_gain_over_the_fight_as_it_stands():
    roster = [{"name": "A", **HUMAN}, {"name": "B", **HUMAN}]
    gains = ru.worth(roster, "A", "B").table.set_index("stat").gain
    assert pytest.approx(0.57562399 - 0.5, abs=1e-8) == gains.WS
    assert gains["T"] == pytest.approx(win_share(roster[0] | {"T": 55}, roster[1]) - 0.5)
    assert ru.worth(roster, "A", "A").table.gain[0] == gains.WS


def test_what_does_nothing_is_worth_exactly_zero_even_when_simulated(here):
    table = ru.worth("warband.csv", "Guardsman*2", "Ogryn", trials=5000, span=1).table.set_index(
        "stat"
    )
    assert (table.loc[["BS", "S", "I", "Ld"], ["gain", "low", "high"]] == 0).all(axis=None)
    assert table.low["WS"] > 0


@pytest.mark.slow
def test_paired_dice_give_a_tighter_interval_that_still_covers():
    roster = [{"name": "A", **HUMAN, "I": 60}, {"name": "B", **HUMAN}]
    truth = win_share(roster[0] | {"WS": 55}, roster[1]) - win_share(*roster)
    rows = [
        ru.worth(roster, "A", "B", trials=2000, seed=seed, span=1).table.iloc[0]
        for seed in range(30)
    ]
    assert sum(row.low <= truth <= row.high for row in rows) >= 25
    # Separate dice would give 1.96 * sqrt(2 * 0.25 / 2000) = 0.031.
    assert max(row.high - row.low for row in rows) / 2 < 0.02


def test_the_curve_names_its_breakpoints():
    roster = [{"name": "A", **HUMAN, "WS": 64, "S": 58}, {"name": "B", **HUMAN, "I": 52}]
    named = ru.worth(roster, "A", "B", by="curve").table.set_index(["stat", "step"]).breakpoint
    assert named["WS", 1] == "target 55 adds a matched success"
    assert named["WS", 2] == named["S", 1] == named["T", 2] == ""
    assert (named["S", 2], named["T", 1], named["I", 3]) == (
        "damage bonus +1",
        "health 26",
        "acts before B",
    )


def test_the_exchange_rate_buys_the_same_gain(here):
    row = ru.worth("warband.csv", "Guardsman", "Ogryn", unit="WS").table.set_index("stat").loc["T"]
    shares = [
        win_share(ROWS["Guardsman"] | {"WS": 55 + int(row.exchange) + n}, ROWS["Ogryn"])
        for n in (0, 1)
    ]
    assert shares[0] <= 0.62645982 + row.gain <= shares[1]


def test_a_gain_of_nothing_is_worth_nothing_in_the_unit():
    # Toughness 49 and 50 both give 25 health.
    table = ru.worth([human("A", T=49), human("B")], "A", "B", step=1).table.set_index("stat")
    assert table.loc["T", ["gain", "exchange", "exchange_high"]].tolist() == [0, 0, 0]


def test_worth_tries_health_and_weapons_and_stays_exact(here):
    result = ru.worth("warband.csv", "Guardsman", "Ogryn", change="statistics,equipment", span=1)
    gains = result.table.set_index(["stat", "step", "item"]).gain
    a, b = ROWS["Guardsman"], ROWS["Ogryn"]
    for row, cells in {
        ("health", 3, ""): {"health": 28},
        ("weapon", 0, "knife"): {"weapon": "knife"},
        ("weapon", 0, "chainsword"): {"weapon": "chainsword"},
    }.items():
        assert gains[row] == pytest.approx(win_share(a | cells, b) - win_share(a, b))
    assert result.method == "exact"
    assert any(note.startswith("Attacks are left out") for note in result.notes)
    assert f"gains most from {gains.idxmax()[2]}" in result.chart(None).title


@pytest.mark.parametrize("own", [1, 2])
def test_an_attack_is_compared_on_one_engine_whichever_fight_the_tables_know(own):
    # Any hit fells, half of all attacks hit, and A acts first. With n attacks against B's two,
    # A wins (1 - 2^-n) / (1 - 2^-n / 4): 4/7, 4/5 and 28/31.
    gain = {2: 28 / 31 - 4 / 5, 1: 4 / 5 - 4 / 7}[own]
    roster = [human("A", I=60, attacks=own), human("B")]
    roster = [row | {"health": 1, "weapon": "D6"} for row in roster]
    table = ru.worth(roster, "A", "B", trials=20_000, seed=1, span=1).table.set_index("stat")
    assert (table.step.attacks, table.gain.attacks) == (1, pytest.approx(gain, abs=0.012))


def test_worth_raises_a_printed_chance_and_attacks_under_step_rules():
    body = dict.fromkeys(["STR", "CON", "SIZ", "DEX", "APP", "INT", "POW", "EDU"], 50)
    a = {"name": "A", **body, "DEX": 60, "weapon": "Bite 30%, 1D6", "defence": "dodge"}
    b = {"name": "B", **body, "skill": 50, "weapon": "knife", "defence": "dodge"}

    def share(cells):
        return Fight(GAMES["coc7"], [a | cells], [b]).shares(2500)["outcome"]["a_wins"]

    result = ru.worth([a, b], "A", "B", rules="coc7", step=30, span=1, trials=10_000, seed=1)
    gains, before = result.table.set_index("stat").gain, share({})
    assert gains.skill == pytest.approx(share({"weapon": "Bite 60%, 1D6"}) - before, abs=0.04)
    assert gains.attacks == pytest.approx(share({"attacks": 2}) - before, abs=0.04)


def test_by_character_compares_the_fight_with_and_without_each(here):
    party, foe = [ROWS["Guardsman"], ROWS["Citizen"]], ROWS["Ogryn"]
    whole = many_fights(Battle("imperium", party, [foe]), 1500, 1).outcomes["a_wins"]
    asked = {"by": "character", "seed": 1}
    table = ru.worth("warband.csv", "Guardsman,Citizen", "Ogryn", **asked).table
    without = [win_share(party[1], foe), win_share(party[0], foe)]
    assert table.win_share_without.tolist() == pytest.approx(without)
    assert table.any_out_without.tolist() == pytest.approx([1 - p for p in without])
    assert table.gain.tolist() == pytest.approx([whole - p for p in without], abs=0.035)


def test_a_scholar_is_worth_what_the_party_would_miss_in_actions():
    rows, party = rows_of(PARTY), "Mercenary,Scholar,Zealot*2"

    def chance(name, statistic):
        return float(pass_chance("tempestas", target_of("tempestas", rows[name][statistic])))

    asked = {"by": "character", "trials": 100, "set": {"actions.knowledge.weight": 3}}
    result = ru.worth(PARTY, party, "Scholar", weight="knowledge=3,hold-on=1,others=0", **asked)
    assert result.table.actions_gain.tolist() == pytest.approx(
        [
            (chance("Mercenary", "STR") - chance("Zealot", "STR")) / 4,
            (chance("Scholar", "MIN") - chance("Mercenary", "MIN")) * 3 / 4,
            0,  # the other Zealot does as well
        ]
    )
    assert "in actions from Scholar" in result.chart(None).title
    assert not any("--weight" in line for line in result.assumptions)
    ruled = ru.worth(PARTY, party, "Commoner", **asked)
    weights = ruled.actions.groupby("action").weight.first()
    assert (weights.knowledge, weights.search) == (3, 1)
    assert any(line.startswith("The weight is 1 for") for line in ruled.assumptions)


@pytest.mark.parametrize(
    ("weight", "why"),
    [
        ("search", "as search=3"),
        ("run=nan", "as search=3"),
        ("serch=2", "search"),
        ("others=0", "0"),
    ],
)
def test_a_bad_weight_is_refused(weight, why):
    with pytest.raises(ru.RollunderError, match=why):
        ru.worth(PARTY, "Scholar", "Zealot", by="character", weight=weight)

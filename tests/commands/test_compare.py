"""`compare`: rule sets side by side."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import rollunder as ru
from rollunder.search.differences import Curves

# Every blow lands and does 10. Ann strikes first, and falls to two blows where Bo takes three.
CERTAIN = {"test.passes": "true", "fight.damage": "10", "fight.attacks": 1}
TWO = [
    {"name": "Ann", "WS": 50, "S": 50, "T": 40, "I": 60},
    {"name": "Bo", "WS": 50, "S": 50, "T": 50, "I": 50},
]


def certain(change, roster=TWO, **options):
    return ru.compare(ru.load_rules("imperium", CERTAIN), set=change, roster=roster, **options)


def chances(result, measure, at):
    table = result.table
    return table[(table.measure == measure) & (table["at"] == at)].p.tolist()


def test_rule_sets_are_lined_up_by_target():
    p = (
        ru.compare("imperium", "tempestas", "wfrp4", against=40)
        .table.set_index(["rules", "target", "measure"])
        .p
    )
    assert (p["tempestas", 60, "success"], p["tempestas", 100, "success"]) == (0.6, 1)
    assert (p["imperium", 50, "best"], p["imperium", 50, "worst"]) == (0.04, 0.06)
    assert p["wfrp4", 60, "opposed_win"] == pytest.approx(0.7191)


def test_the_greatest_difference_is_named():
    note = ru.compare("imperium", set={"test.passes": "roll <= target"}, targets="90..100").notes[0]
    assert "success, by 5.0 points at target 100 (95.0% against 100.0%)" in note


@pytest.mark.parametrize("options", [{}, {"trials": 1000, "seed": 1}])
def test_the_same_odds_by_other_words_are_the_same(options):
    rewritten = ru.load_rules(set={"test.passes": "roll <= max(5, min(target, 95))"})
    assert "the same odds" in ru.compare("imperium", rewritten, **options).notes[0]


@pytest.mark.parametrize("change", [{"opposed.tie": "a"}, {"opposed.rank": ["passed", "roll"]}])
def test_a_difference_only_in_opposed_tests_is_not_missed(change):
    assert "differ most in" in ru.compare("imperium", set=change).notes[0]


def test_the_rule_and_its_largest_consequence_come_first_and_are_charted():
    result = certain({"fight.health": "T"})
    assert " ".join(repr(result).split()).startswith(
        'In imperium (house), fight.health goes from "ceil(T / 2)" to "T". imperium and imperium '
        "(house) differ most in how long duels last: 2.0 rounds on average against 4.0."
    )
    assert result.differing == ["length"]
    lines = [line.p.tolist() for line in result.chart(None).series.values()]
    assert lines == [[0, 1, 1, 1], [0, 0, 0, 1]]
    assert (
        "No difference in tests, opposed tests, situations, initiative and who" in result.notes[1]
    )
    assert "Success" not in repr(result)


def test_a_rule_that_changes_the_winner_is_shown_by_name():
    result = certain({"fight.health": "20"}, by="case")
    assert chances(result, "win_share", "Ann") == [0, 1]
    assert [points["Bo"] for points in result.chart(None).points.values()] == [1, 0]


def test_with_no_roster_a_rule_of_fights_uses_the_sample_and_says_so():
    result = ru.compare("imperium", set={"fight.health": "T"})
    assert "the game's sample roster: Citizen, Guardsman" in repr(result).replace("\n", " ")
    assert "give --roster" in repr(ru.compare("imperium", set={"opposed.tie": "a"}))


@pytest.mark.parametrize(
    ("change", "after"),
    [
        ({"situations.off-hand.modifier": -40}, [0.4, 0.2]),
        ({"situations.off-hand": False}, [0.4, 0.6]),
        ({"situations.fog.modifier": -5}, [0.6, 0.55]),
    ],
)
def test_a_situation_that_is_changed_removed_or_added(change, after):
    result = ru.compare("imperium", set=change, targets=60, by="case")
    assert (result.differing, chances(result, "situation", "60")) == (["situation"], after)


def test_a_change_in_how_a_statistic_is_tested():
    result = ru.compare("imperium", set={"test.statistic": "2 * value"}, targets=30, by="case")
    assert chances(result, "value", "30") == [0.3, 0.6]


def test_initiative_by_its_dice_and_by_its_formula():
    dice = {"initiative": {"roll": "dice", "dice": "D2", "rank": ["target + roll"]}}
    # With a lead of 1, only a 1 against a 2 ties, and half of those are lost.
    assert chances(certain(dice, by="case"), "initiative", "1")[:2] == pytest.approx([1, 7 / 8])
    assert chances(certain({"initiative.value": "T"}, by="case"), "order", "Ann") == [1, 0]


def test_a_gap_within_noise_is_not_a_difference():
    change, options = {"fight.melee.modifier": "-1"}, {"roster": TWO, "targets": 50, "seed": 1}
    assert "length" in ru.compare("imperium", set=change, trials=300, **options).differing
    rough = ru.compare("imperium", set=change, method="simulate", trials=300, **options)
    assert rough.differing == []
    assert "No clear difference in who wins duels" in " ".join(rough.notes)


def test_duels_with_no_exact_answer_are_simulated_with_intervals():
    change = {"combat.attack.attack.modifier": -30}
    result = ru.compare("mothership", set=change, targets=50, trials=2000, seed=1)
    assert (result.differing[0], result.seed) == ("length", 1)
    assert "% ± " in repr(result)


def test_the_chart_is_of_the_opponent_in_the_headline():
    # Only two passes can tie, which 95 against 95 do on 95 pairs of rolls.
    result = ru.compare("imperium", set={"opposed.tie": "a"}, targets="6..95")
    assert "against 95" in result.notes[0]
    (gap,) = result.chart(None).series.values()
    assert gap.p[95] == pytest.approx(0.95)


def test_who_cannot_fight_is_named_and_another_game_does_not_take_the_roster():
    result = certain({"fight.health": "T"}, [*TWO, {"name": "Cy", "I": 40}])
    assert "Duels are without Cy" in " ".join(result.notes)
    notes = ru.compare("imperium", "coc7", roster=TWO, targets=50).notes
    assert notes[0].startswith("imperium and coc7 differ most in")
    assert "Fights are not compared: one roster cannot serve" in " ".join(notes)


def test_a_roster_is_read_with_its_options_and_never_overwritten(cli):
    Path("r.csv").write_bytes("name,WW,S,T,I\nЯн,50,50,40,60\nBo,50,50,50,50".encode("cp1251"))
    line = "compare imperium --set fight.health=T --roster r.csv --encoding cp1251 --column WW=WS"
    assert "Ян" in cli(line).out
    assert cli(f"{line} -o r.csv").status == 2


def test_a_long_rule_is_given_whole_in_a_table():
    formula = " + ".join(["T"] * 30)
    rules = certain({"fight.health": formula}).tables()[1]
    assert rules.rows == [["fight.health", '"ceil(T / 2)"', f'"{formula}"']]


def test_a_study_has_one_heavy_finding_or_one_short_sentence(here):
    ru.new("game")
    study = ru.open_study("game/study.toml")
    (only,) = study.findings(study.comparison())
    assert only.text == "house and imperium are the same rules, and so have the same odds."
    assert (only.weight, study.comparison().trials, study.comparison().tables()) == (0, None, [])
    Path("game/house.toml").write_text('extends = "imperium"\nfight.health = "T"')
    study = ru.open_study("game/study.toml")
    first, *rest = study.findings(study.comparison())
    assert first.text.startswith('In house, fight.health goes from "ceil(T / 2)" to "T".')
    assert (first.weight, first.chart, {each.weight for each in rest}) == (65, "compare", {0})


def test_with_several_pairs_every_note_says_whose_it_is():
    notes = ru.compare("imperium", "wfrp4", "coc7", targets="50..60").notes
    assert all(sum(name in note for name in ("imperium", "wfrp4", "coc7")) == 2 for note in notes)


def test_a_comparison_by_case_can_be_a_report(tmp_path, monkeypatch):
    studies = []

    def written(orders, sampling):
        studies.extend(order.study for order in orders)
        return [tmp_path]

    monkeypatch.setattr("rollunder.studies.writing.write_reports", written)
    ru.compare("imperium", "coc7", targets="40..42", by="case", report=tmp_path / "page")
    assert [study.comparing["targets"] for study in studies] == [[40, 41, 42]]


def test_a_third_rule_set_is_in_every_table():
    result = ru.compare("imperium", "tempestas", "coc7", targets="90..100")
    differs, *details = result.tables()
    for table in (differs, *details):
        assert list(table.header[-3:]) == ["imperium", "tempestas", "coc7"]
        assert all(cell for row in table.rows for cell in row)
    # At 100, Imperium fails on 96 and up, Tempestas never, and Call of Cthulhu on 100.
    assert ["success", "at target 100", "95.0%", "100.0%", "99.0%"] in differs.rows


def test_a_third_house_rule_is_in_the_table_and_chart_of_a_situation():
    plain = ru.load_rules("imperium")
    others = [plain.changed({"situations.off-hand.modifier": -n}, f"by{n}") for n in (30, 50)]
    result = ru.compare(plain, *others, targets=60)
    assert [list(table.rows[0][-3:]) for table in result.tables()] == [
        ["40.0%", "30.0%", "10.0%"],
        ["40%", "30%", "10%"],
    ]
    chart = result.chart(None)
    assert list(chart.series) == ["imperium", "by30", "by50"]
    assert chart.title.endswith("at value 60: from 10.0% under by50 to 40.0% under imperium")


def test_a_rule_set_without_the_situation_has_an_empty_cell_and_a_note():
    house = ru.load_rules("imperium").changed({"situations.off-hand.modifier": -40}, "house")
    differs = ru.compare("imperium", house, "coc7", targets=60).tables()[0]
    [row] = [row for row in differs.rows if "off-hand" in row[0]]
    assert (row[2:], differs.footnote) == (
        ["40.0%", "20.0%", ""],
        "An empty cell was not compared.",
    )


def test_exact_rows_do_not_raise_the_bar_for_a_simulated_one():
    def frame(first):
        p, half = np.r_[first, np.full(5000, 0.5)], np.r_[0.0196, np.zeros(5000)]
        return pd.DataFrame({"p": p, "low": p - half, "high": p + half})

    # A gap of four standard errors, where one figure needs 3.3 and five thousand need 5.2.
    curves = Curves("duel", "winning", {"a": frame(0.5), "b": frame(0.5566)})
    assert curves.size == pytest.approx(0.0566)


def test_four_rule_sets_are_all_in_the_duels_tables_and_chart():
    plain = ru.load_rules("imperium", CERTAIN)
    others = [plain.changed({"fight.health": str(n)}, f"at {n}") for n in (20, 30, 50)]
    result = ru.compare(plain, *others, roster=TWO, targets=50)
    # Ann strikes first, and needs a blow for every 10 health. With her own, she falls in round 2.
    over = result.tables()[0].rows[1]
    assert over == ["a duel being over", "after round 2", "100.0%", "100.0%", "0.0%", "0.0%"]
    legend = result.plot(view="win_share").get_legend()
    assert {text.get_text() for text in legend.get_texts()} == {*result.rule_sets}
    pyplot.close()

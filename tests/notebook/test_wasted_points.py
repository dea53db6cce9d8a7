"""A point is wasted only if nothing at all depends on it."""

from pathlib import Path

import pytest

import rollunder as ru
from rollunder.notebook.tabulations import wasted_points

IN_TENS = {"test.statistic": "floor(value / 10) * 10"}


@pytest.mark.parametrize("roster", ["party.csv", "warband.csv"])
def test_where_every_point_counts_in_a_test_nothing_is_advised(here, roster):
    Path("study.toml").write_text(f'roster = "{roster}"')
    desk = ru.open_study()
    assert list(desk.wasted_points().table) == ["name"]
    assert not any("could lose" in finding.text for finding in desk.findings("roster"))


@pytest.mark.parametrize(
    ("more", "spare"),
    [
        # Health is T / 2, rounded up. I orders the round, and S gives the carrying capacity.
        ({}, {"T": 1, "Nv": 7}),
        ({"derived.cool": "floor(Nv / 5)"}, {"T": 1, "Nv": 2}),
        ({"derived.cool": "floor((Nv + Ld) / 10)"}, {"T": 1}),
        ({"fight.damage": "max(dice - foe_Nv, 0)"}, {"T": 1}),
        ({"initiative.tiebreak": ["T"]}, {"Nv": 7}),
        ({"opposed.rank": ["passed", "value"]}, {}),
        # 57 and 56 become 60 and 59.
        ({"situations.inspired.value": "value + 3"}, {"T": 1}),
    ],
)
def test_points_between_the_steps_of_everything_are_wasted(more, spare):
    ann = {"name": "Ann", "WS": 50, "S": 55, "T": 58, "I": 55, "Nv": 57}
    table = wasted_points(ru.load_roster([ann], "imperium", IN_TENS | more)).table
    assert table.set_index("name").loc["Ann"].to_dict() == spare


def test_the_finding_names_the_largest_waste(here):
    Path("r.csv").write_text("name,WS,S,T,I,Nv\nAnn,50,50,50,50,57\nBo,50,50,50,50,53\n")
    Path("study.toml").write_text('roster = "r.csv"\nset.test.statistic = "floor(value / 10) * 10"')
    texts = [finding.text for finding in ru.open_study().findings("roster")]
    assert any(
        "Ann wastes the most of any one statistic, and could lose 7 points of Nv" in t
        for t in texts
    )


def test_a_statistic_is_tested_as_one_where_a_typed_value_is_a_skill():
    skills_in_tens = {"test.typed": "skill", "test.skill": "floor(value / 10) * 10"}
    cast = ru.load_roster([{"name": "Ann", "Nv": 57}], "imperium", skills_in_tens)
    assert list(wasted_points(cast).table) == ["name"]

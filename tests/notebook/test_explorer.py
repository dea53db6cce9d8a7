"""The sliders, without a browser."""

import html
import re
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

import rollunder as ru
from rollunder.notebook.explorer import Explorer
from rollunder.notebook.sources import row_of
from rollunder.notebook.tabs import _peers
from rollunder.studies.study import EXAMPLES

TWINS = "name,WS,S,T,I\nAnn,41,50,20,50\nBo,41,50,20,50\n"


@pytest.fixture(autouse=True)
def quick(here, monkeypatch):
    """In place of a picture, the figures that it would show and how they were obtained."""

    def figures(result, *_, **__):
        return SimpleNamespace(data=f"{result.table.to_csv()}{result.provenance}".encode())

    monkeypatch.setattr(ru.Result, "picture", figures)
    monkeypatch.setattr(ru.Result, "plot", figures)
    monkeypatch.setattr("rollunder.notebook.tabs._SLIDER_TRIALS", 200)


def control(explorer, name, column=0):
    controls = explorer.panel.widget.children[column].children
    return next(each for each in controls if each.description == name)


def move(explorer, *columns):
    for column, settings in enumerate(columns):
        for name, value in settings.items():
            control(explorer, name, column).value = value


def opened(tab, roster=None, rules=None):
    explorer = Explorer(roster, rules)
    explorer.command.value = tab
    return explorer


def shown_call(explorer):
    return html.unescape(re.sub(r"<[^>]+>", "", explorer.code.value))


def pastes(explorer):
    """Whether the call shown draws the chart shown, in a cell that knows only `ru`."""
    *setup, last = shown_call(explorer).splitlines()
    exec("\n".join(setup), names := {"ru": ru})
    return eval(last.removesuffix(";"), names).data == bytes(explorer.chart.value)


@pytest.mark.parametrize(
    ("game", "tab", "columns", "figure"),
    [
        ("imperium", "Test", [{"Value": 55, "off-hand": True, "two-actions": True}], "18%"),
        ("imperium", "Opposed", [{"Value": 60}, {"Value": 40}], "51.8%"),
        ("tempestas", "Initiative", [{"Show": "order"}, {"From": "sliders"}], "22.0%"),
        ("imperium", "Fight", [{"Fighter": "Guardsman"}, {"Fighter": "Ogryn"}], "62.65%"),
        ("tempestas", "Fight", [{"Fighter": "Commoner"}, {"Fighter": "Commoner"}], "49.61%"),
    ],
)
def test_the_view_follows_the_controls_and_the_call_shown_gives_it(game, tab, columns, figure):
    explorer = opened(tab)
    explorer.rule_set.value = game
    chart = bytes(explorer.chart.value)
    move(explorer, *columns)
    assert f">{figure}<" in explorer.table.value
    assert bytes(explorer.chart.value) != chart
    assert pastes(explorer)


@pytest.mark.parametrize("tab", ["Opposed", "Fight"])
def test_each_side_has_its_own_situations(tab):
    explorer = opened(tab)
    move(explorer, {"off-hand": True}, {"two-actions": True})
    assert 'situations_a=["off-hand"], situations_b=["two-actions"]' in shown_call(explorer)


@pytest.mark.parametrize("game", ru.rules().table.name)
def test_a_new_folder_of_any_game_fights_by_name_and_its_calls_paste(game, monkeypatch):
    ru.new("game", rules=game)
    monkeypatch.chdir("game")
    a, b = ru.load_roster("roster.csv", "house.toml").names[:2]
    explorer = opened("Fight")
    move(explorer, {"Fighter": a}, {"Fighter": b})
    assert shown_call(explorer).startswith(f'ru.fight("roster.csv", "{a}", "{b}", ')
    assert pastes(explorer)
    sliders = [each for each in explorer.panel.widget.children[0].children if hasattr(each, "max")]
    sliders[0].value -= 1
    assert f'"name": "{a}"' in shown_call(explorer)
    assert pastes(explorer)
    explorer.command.value = "Initiative"
    assert f">{a}<" in explorer.table.value
    assert pastes(explorer)
    move(explorer, {}, {a: False})
    assert f">{a}<" not in explorer.table.value
    assert pastes(explorer)


def test_calls_paste_from_below_a_study_that_has_settings_of_its_own(monkeypatch):
    Path("r.csv").write_text(TWINS.replace("WS", "WW"))
    Path("study.toml").write_text(
        'rules = "imperium"\nroster = "r.csv"\ncolumn.WW = "WS"\nset."opposed.tie" = "a"'
    )
    Path("notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    assert pastes(opened("Fight"))


def test_a_changed_fighter_keeps_a_weapon_from_the_rosters_workbook():
    book = openpyxl.Workbook()
    for line in TWINS.replace("I\n", "I,weapon\n").replace("0\n", "0,zap\n").split():
        book.active.append(line.split(","))
    weapons = book.create_sheet("Weapons")
    weapons.append(["weapon", "damage"])
    weapons.append(["zap", "3d6"])
    book.save("r.xlsx")
    explorer = opened("Fight", "r.xlsx", "imperium")
    move(explorer, {"WS": 60})
    assert pastes(explorer)


def test_a_fighter_can_meet_a_changed_copy_of_itself():
    explorer = opened("Fight")
    # The first of the sample's veterans, since the Citizen before him has no peer.
    move(explorer, {}, {"Fighter": "Guardsman", "WS": 70})
    assert '"Guardsman", "Guardsman 2"' in shown_call(explorer)
    assert pastes(explorer)


@pytest.mark.parametrize("loaded", [False, True])
def test_edits_are_picked_up_and_a_typo_is_explained_until_it_is_mended(loaded):
    Path("house.toml").write_text('extends = "imperium"')
    Path("r.csv").write_text(TWINS)
    given = "r.csv", "house.toml"
    if loaded:  # as the first release's notebook does
        given = ru.load_roster(*given), ru.load_rules("house.toml")
    explorer = opened("Fight", *given)
    Path("r.csv").write_text(TWINS.replace("Ann,41", "Ann,100"))
    move(explorer, {"S": 60})
    assert (control(explorer, "WS").value, control(explorer, "S").value) == (100, 60)
    Path("r.csv").write_text(TWINS.replace("Ann,41", "Ann,4x1y"))
    explorer.reload.click()
    assert "4x1y" in explorer.table.value + explorer.notices.value
    assert not explorer.code.value
    Path("r.csv").write_text(TWINS)
    Path("house.toml").write_text('extends = "imperium"\ntest.passes = "roll <= 25"')
    explorer.command.value = "Test"
    assert ">25%<" in explorer.table.value


def test_a_typo_at_the_start_is_explained_in_place():
    Path("house.toml").write_text('extends = "imperum"')
    explorer = Explorer(None, "house.toml")
    assert "Did you mean &quot;imperium" in explorer.table.value
    Path("house.toml").write_text('extends = "imperium"')
    explorer.reload.click()
    assert shown_call(explorer) == 'ru.test(50, rules="house.toml").plot();'


def test_a_roster_that_was_changed_in_python_is_not_swapped_for_its_file():
    warband = ru.load_roster("warband.csv")
    explorer = opened("Fight", warband.only(c.changed({"WS": 33}) for c in warband))
    assert control(explorer, "WS").value == 33
    assert pastes(explorer)


def test_the_base_game_keeps_the_users_roster_and_another_game_says_it_does_not():
    Path("house.toml").write_text('extends = "imperium"\nopposed.tie = "a"')
    Path("r.csv").write_text(TWINS)
    explorer = opened("Fight", "r.csv", "house.toml")
    explorer.rule_set.value = "imperium"
    assert shown_call(explorer) == 'ru.fight("r.csv", "Ann", "Bo", rules="imperium").plot();'
    assert "sample" not in explorer.notices.value
    explorer.rule_set.value = "tempestas"
    assert "sample characters of Tempestas, since your roster" in explorer.notices.value


@pytest.mark.parametrize("others", ["B,50,50,50,50\n", ""])
def test_the_fight_tab_says_who_is_left_out(others):
    Path("r.csv").write_text(f"name,WS,S,T,I\nA,50,50,50,50\n{others}<i>Gap,50,50,,50\n")
    assert "so &lt;i&gt;Gap has no T" in opened("Fight", "r.csv", "imperium").notices.value


def test_the_fight_tab_passes_on_the_whole_character():
    common = {"WS": 50, "S": 50, "I": 50, "weapon": "axe", "armour": 1}
    a = {"name": "A", **common, "BS": 35, "health": 9, "armour_head": 6, "ranged": "bolt pistol"}
    b = {"name": "B", **common, "BS": 40, "T": 20, "Nv": 0, "thrown": "knife"}
    code = shown_call(opened("Fight", [a, b], "imperium"))
    assert eval(re.search(r"\[.*\]", code)[0]) == [a, b]


def test_a_skill_has_a_slider_and_a_game_with_like_statistics_keeps_its_own_sample():
    explorer = opened("Fight", Path(__file__).parents[1] / "samples/combat/coc7.csv", "coc7")
    move(explorer, {"skill": 99})
    assert '"skill": 99' in shown_call(explorer)
    explorer.rule_set.value = "brp"
    assert "since your roster is for another game" in explorer.notices.value


def test_an_impossible_choice_is_explained_in_place():
    explorer = opened("Test")
    move(explorer, {"laden": True, "overladen": True})
    assert "Only one of" in explorer.table.value
    alone = [{"name": "A", "WS": 50, "S": 50, "T": 50, "I": 50}]
    assert "two characters who can fight" in opened("Fight", alone, "imperium").table.value


def test_the_first_duel_is_between_peers_however_their_tier_is_spelt() -> None:
    tiers = {"Ann": "boss", "Bo": "Elite", "Cy": "elite"}
    rows = [row_of(ru.load_roster(EXAMPLES / "warband.csv").characters[0])] * 3
    named = [
        row | {"name": name, "tier": tiers[name]} for row, name in zip(rows, tiers, strict=True)
    ]
    assert _peers(ru.load_roster(named)) == ["Bo", "Cy"]

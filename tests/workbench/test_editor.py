"""Editing rules, studies and adventures."""

import tomllib
from pathlib import Path

import pytest

import rollunder as ru
from rollunder.workbench import editor
from workbench.visitor import Visitor

HEAD = 'format = 1\nextends = "embers"\n\n'
ADVENTURE = 'rules = "house.toml"\nroster = "roster.csv"\nparty = "Knight"\n\n'
STEPS = '[[step]]\ntest = "Might"\n\n[[step]]\nname = "Lair (deep)"\nfight = "Goblin"\n'


@pytest.mark.parametrize(
    ("name", "text", "line", "says"),
    [
        ("house.toml", f'{HEAD}[opposed]\ntie = "c"\n', 5, "Unknown choice"),
        ("house.toml", f'{HEAD}[talents.idle]\nsays = "3 more damage."\n', 4, "changes no fight"),
        ("house.toml", f'{HEAD}[talents.cleave]\nsays = "Mine."\n', 4, "embers has a talent of"),
        ("house.toml", f'{HEAD}[opposed]\ntei = "a"\n', 5, 'Did you mean "tie"'),
        ("house.toml", f"{HEAD}[opposed]\ntie = a\n", 5, ""),
        ("house.toml", 'format = 1\nextends = "ember"\n', 2, 'Did you mean "embers"'),
        ("house.toml", f'{HEAD}[talents.x]\nsays = "X"\nadds = {{ helth = 1 }}\n', 6, "helth"),
        ("house.toml", f'{HEAD}[derived]\nhealth = "Might"\n', 5, "changes no fight"),
        ("adventure.toml", ADVENTURE + STEPS.replace("Goblin", "Gobin"), 10, "Gobin"),
        ("adventure.toml", ADVENTURE + STEPS.replace("Might", "Mite"), 6, "Mite"),
        ("adventure.toml", ADVENTURE.replace("Knight", "Nite") + STEPS, 3, "Nite"),
        ("study.toml", 'rules = "house.toml"\nsead = 1\n', 2, 'Did you mean "seed"'),
    ],
)
def test_a_mistake_is_shown_at_its_line_before_it_is_saved(started, name, text, line, says):
    visitor = started("embers")
    before = Path(name).read_bytes()
    (mistake,) = visitor.edit(name, text, "check")["mistakes"]
    assert mistake["line"] == line and says in mistake["says"]
    assert Path(name).read_bytes() == before


def test_a_saved_house_rule_shows_what_it_changed_and_every_page_follows_it(visitor):
    reply = visitor.edit("house.toml", 'extends = "imperium"\ntest.passes = "roll <= 25"\n')
    assert reply["mistakes"] == [] and "Undo" in reply["change"]
    assert "test.passes" in visitor.ask("edit?kind=rules", {"trials": "200"})["html"]
    assert ">25%<" in visitor.ask("test")["html"]


def test_a_file_that_was_saved_with_a_mistake_still_opens_and_other_pages_lead_to_it(visitor):
    visitor.edit("house.toml", "extends = imperium")
    assert visitor.page("test").select_one("main a")["href"] == "/edit?file=house.toml"
    assert visitor.edit("house.toml", 'extends = "imperium"')["mistakes"] == []


def test_a_file_keeps_its_comments_first_blank_line_and_line_endings(visitor):
    Path("house.toml").write_bytes(data := b'\r\n# Mine\r\nextends = "imperium"\r\n')
    text = visitor.page("edit?file=house.toml").textarea.text.removeprefix("\n")
    visitor.edit("house.toml", text.replace("Mine", "Ours"))
    assert Path("house.toml").read_bytes() == data.replace(b"Mine", b"Ours")


def test_a_second_tab_cannot_overwrite_the_first(visitor):
    second_tab = visitor.page("edit?file=house.toml")
    visitor.edit("house.toml", first := 'extends = "imperium" # first')
    assert not visitor.edit("house.toml", "", "check", second_tab)["is_current"]
    assert "somewhere else" in visitor.edit("house.toml", "", "save", second_tab)["problem"]
    assert Path("house.toml").read_text() == first


def test_a_folder_without_them_can_start_a_house_rule_and_an_adventure(folder):
    Path("r.csv").write_text("name,WS,BS,S,T,I\nAnn,41,40,50,50,40\nBo,42,40,50,50,40\n")
    Path("study.toml").write_text('rules = "imperium"\nroster = "r.csv"\n')
    visitor = Visitor()
    for kind, name in (("rules", "house.toml"), ("adventure", "adventure.toml")):
        page, went = visitor.page(f"edit?kind={kind}"), f"edit?file={name}"
        assert visitor.submit(page, "main form", {"kind": kind}) == {"go": went}
        assert visitor.ask(went, {"trials": "200"})["state"] == "done"
        assert tomllib.loads(Path("study.toml").read_text())["rules"] == "house.toml"
    assert tomllib.loads(Path("adventure.toml").read_text())["rules"] == "house.toml"


def test_the_steps_to_copy_from_are_an_adventure_that_runs(folder):
    header = "name,STR,CON,SIZ,DEX,SAN,Listen,Climb,Stealth,skill,dodge"
    rows = [f"{name}{',50' * 10}" for name in ("Ada", "Cultist")]
    Path("r.csv").write_text("\n".join([header, *rows]))
    head = 'rules = "coc7"\nroster = "r.csv"\nparty = "Ada*3"\n'
    Path("a.toml").write_text(head + "".join(editor.aids(Path(), "adventure").values()))
    table = ru.adventure("a.toml", trials=4000, seed=1).table
    # Each of three listens at 30.
    assert table.p[0] == pytest.approx(1 - 0.7**3, abs=0.03)


def test_the_talent_that_embers_gives_to_copy_is_sound_and_does_what_it_says(started):
    visitor = started("embers")
    base = visitor.page("edit?kind=rules").select_one("details pre").text
    copied = [line.removeprefix("#   ") for line in base.splitlines() if line.startswith("#   ")]
    assert visitor.edit("house.toml", HEAD + "\n".join(copied))["mistakes"] == []
    # With 1000 Might, each attack is a critical, and an axe's deals 10.
    sheet = {"Might": 1000, "Agility": 0, "Wits": 0, "weapon": "axe", "health": 50}
    roster = [{"name": "Al", **sheet, "Agility": 100}, {"name": "Bo", **sheet}]
    told = ru.fight(roster, "Al+bully", "Bo", rules="house.toml", replay=True, seed=1).table
    assert told.query("event == 'hurt' and name == 'Bo'").damage.tolist()[:2] == [10, 13]


def test_a_test_that_passes_whatever_is_rolled_says_so(visitor):
    text = Path("adventure.toml").read_text()
    assert not ru.adventure("adventure.toml", trials=10).notes
    Path("adventure.toml").write_text(text.replace('needs = "most"', ""))
    assert ru.adventure("adventure.toml", trials=10).notes == (
        'A test with no `needs` counts as passed, whoever fails the roll: "The shaft".',
    )

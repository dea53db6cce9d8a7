"""A page asks its command, and shows that command's own answer."""

import csv
import io
import shlex
import threading
import tomllib
from pathlib import Path

import openpyxl
import pytest

import rollunder as ru
from rollunder.cli.program import run
from rollunder.workbench.pages import PAGES, WITH_EDITOR
from rollunder.workbench.questions import parameters_of
from workbench.visitor import Visitor, cells_of, parsed

DUEL = "fight?a=Guardsman&b=Ogryn"
QUICK = {
    "fight": "",
    "attack": "",
    "encounters": "?foes=Ogryn&count=1..2",
    "tune": "?a=Guardsman&b=Ogryn",
    "worth": "?a=Guardsman&b=Ogryn",
    "spend": "?a=Guardsman&b=Ogryn&points=3&builds=1",
    "price": "?line_ups=40",
    "balance": "?band=20%25..80%25",
}


def command_of(reply):
    return shlex.split(reply["answer"].select_one(".command").text)[1:]


def first_table(reply):
    return cells_of(reply["answer"].select_one(".tables table"))


@pytest.mark.parametrize("name", [n for n in PAGES if n not in (*WITH_EDITOR, "report", "talents")])
def test_a_page_opens_on_an_answer_which_its_command_repeats(visitor, capsys, name):
    reply = visitor.ask(name + QUICK.get(name, ""), {"trials": "300"} if name in QUICK else {})
    assert (reply["state"], reply["problem"]) == ("done", "")
    assert run(command_of(reply)) == 0
    printed = capsys.readouterr().out.split()
    figures = [cell for row in first_table(reply)[1:] for cell in row if " " not in cell and cell]
    assert figures and set(figures) <= set(printed)


@pytest.mark.parametrize("name", PAGES)
def test_every_option_has_a_control(started, name):
    files = {"compare": "house.toml", "check": "study.toml", "adventure": "adventure.toml"}
    page = started("embers").page(f"edit?file={files[name]}" if name in files else name)
    named = {field["name"].partition(".")[0] for field in page.select("#question [name]")}
    # Embers has none of these to choose from.
    assert parameters_of(name).keys() - named <= {
        "variant",
        "situations",
        "situations_a",
        "situations_b",
    }


@pytest.mark.parametrize("game", ru.rules().table.name)
@pytest.mark.slow
def test_every_games_sample_opens_on_a_fight(started, game):
    reply = started(game).ask("fight", {"trials": "300"})
    assert (reply["state"], first_table(reply)[0]) == ("done", ["outcome", "chance"])


def test_the_first_fight_is_no_walkover(started):
    wins = first_table(started("embers").ask("fight", {"trials": "2000"}))[1][1]
    assert 25 < float(wins.removesuffix("%")) < 75


@pytest.mark.parametrize(
    ("address", "changes", "figure"),
    [
        ("test", {"values": "55", "situations": ["off-hand", "two-actions"]}, "18%"),
        ("opposed", {"a": "60", "b": "40"}, "51.8%"),
        ("dice", {"expression": "2d6"}, "16.67%"),
        (DUEL, {}, "62.65%"),
    ],
)
def test_the_answer_follows_the_controls_and_the_address_holds_them(
    visitor, address, changes, figure
):
    reply = visitor.ask(address, changes)
    for answer in (reply, Visitor().ask(reply["address"])):
        assert any(figure in row for row in first_table(answer))


def test_sides_have_numbers_talents_and_tactics(started):
    sides = {"a.who": ["Knight", "Rogue", ""], "a.number": ["1", "2"], "a.talents.0": ["cleave"]}
    visitor = started("embers")
    reply = visitor.ask("fight?b=Orc", sides | {"retreat_b": "1", "trials": "200"})
    assert command_of(reply)[2:4] == ["Knight+cleave,Rogue*2", "Orc"]
    assert "--retreat-b 1" in " ".join(command_of(reply))
    assert command_of(visitor.ask(reply["address"])) == command_of(reply)


def test_the_studys_own_settings_reach_the_command(visitor):
    study = Path("study.toml").read_text().replace("# volleys = 2", "volleys = 3")
    Path("study.toml").write_text(f'set."opposed.tie" = "a"\nband = "30%..70%"\n{study}')
    words = " ".join(command_of(visitor.ask(DUEL, {"trials": "200"})))
    assert "--volleys 3" in words and 'opposed.tie="a"' in words
    assert visitor.page("balance").select_one("#band")["value"] == "30%..70%"


def test_a_first_look_is_marked_and_then_replaced(started):
    visitor = started("coc7")
    begun = visitor.begin("attack?a=Boxer&b=Thug")
    visitor.workbench.tasks.run_next()
    first, last = visitor.workbench.tasks.find(begun["id"]).answers
    assert (first.result.trials, last.result.trials) == (50_000, 1_000_000)
    assert "1,000,000 trials" in visitor.get(f"answers/{begun['id']}").json["html"]


def test_a_changed_number_stands_beside_the_old_answer_and_can_be_kept_and_undone(visitor):
    original = Path("roster.csv").read_bytes()
    old = visitor.ask(DUEL)
    new = visitor.ask(DUEL, {"suppose.Ogryn:T": "40"}, before=old["id"])
    before, now = map(cells_of, new["answer"].select(".compared table"))
    assert before == first_table(old) != now
    assert (old["is_baseline"], new["is_baseline"]) == (True, False)
    assert Path("roster.csv").read_bytes() == original

    proposal = {"proposal": new["answer"].select_one("[name=proposal]")["value"]}
    went = visitor.submit(new["answer"], "form", proposal)["go"]
    assert ru.load_roster("roster.csv")["Ogryn"].numbers["T"] == 40
    assert "suppose" not in went and first_table(visitor.ask(went)) == now
    assert "have changed since" in visitor.submit(new["answer"], "form", proposal)["problem"]
    assert visitor.undo() == {}
    assert Path("roster.csv").read_bytes() == original


@pytest.mark.parametrize("changes", [{"by": "fate"}, {"replay": "on"}])
def test_an_answer_of_another_kind_is_not_set_beside_the_old(visitor, changes):
    reply = visitor.ask(DUEL, changes, before=visitor.ask(DUEL)["id"])
    assert reply["state"] == "done" and not reply["answer"].select(".compared")


def test_a_note_names_a_control_and_not_an_option(visitor):
    reply = visitor.ask("encounters?party=Ogryn&foes=Cultist&count=1", {"trials": "200"})
    assert 'A larger "How many of each" may find' in reply["answer"].text
    assert "--count" in command_of(reply)


def test_a_weapon_can_be_changed_and_a_change_that_does_nothing_is_told(started):
    visitor, fight = started("wfrp4"), "fight?a=Soldier&b=Burglar&trials=300"
    boxes = {
        box["name"].rpartition(":")[2] for box in visitor.page(fight).select("[name^=suppose]")
    }
    assert {"S", "weapon"} <= boxes
    assert "SB" not in boxes
    old = visitor.ask(fight)
    assert "--suppose" not in command_of(old)
    # Only the tens digit of Strength counts in a fight.
    strength = ru.load_roster("roster.csv", "wfrp4")["Soldier"].numbers["S"] // 10 * 10 + 9
    for key, value, is_same in [("weapon", "Axe 60%, 9", False), ("S", str(strength), True)]:
        new = visitor.ask(fight, {f"suppose.Soldier:{key}": value}, before=old["id"])
        assert new["problem"] == ""
        assert ("made no difference" in new["answer"].select_one(".compared").text) == is_same


def test_a_sure_win_that_takes_longer_is_a_difference(visitor):
    fight = "fight?a=Ogryn*9&b=Cultist&trials=200"
    old = visitor.ask(fight)
    new = visitor.ask(fight, {"suppose.Cultist:health": "60"}, before=old["id"])
    assert first_table(new) == first_table(old)
    assert "made no difference" not in new["answer"].text


def test_advice_is_applied_to_the_roster(visitor):
    reply = visitor.ask("tune?a=Guardsman&b=Ogryn&stat=Ogryn:T")
    header, row = first_table(reply)
    proposal = {"proposal": reply["answer"].select_one("[name=proposal]")["value"]}
    visitor.submit(reply["answer"], "form", proposal)
    assert ru.load_roster("roster.csv")["Ogryn"].numbers["T"] == int(row[header.index("value")])


def test_nobody_is_offered_a_talent_that_it_has(started):
    visitor = started("embers")
    address = "talents?party=Mage&party=Knight&foes=Orc*2&talent=fireball&talent=tough"
    reply = visitor.ask(address, {"trials": "2000"})
    offers = [button.text for button in reply["answer"].select("[name=proposal]")]
    assert "Give Mage tough" in offers and "Give Mage fireball" not in offers
    visitor.submit(reply["answer"], "form", {"proposal": "Give Mage tough"})
    talents = ru.load_roster("roster.csv", "embers")["Mage"].talents
    assert {*talents} == {"fireball", "hex", "tough"}


def test_a_fight_leads_to_advice_on_the_same_sides(visitor):
    reply = visitor.ask(f"{DUEL}*2&volleys=2", {"trials": "200"})
    link = reply["answer"].find("a", string="Encounters")["href"]
    assert link == "/encounters?volleys=2&trials=200&party=Guardsman&foes=Ogryn"


def test_charts_and_tables_download(visitor):
    answer = visitor.ask("test?values=55")["answer"]
    got = {
        a["href"].rpartition("/")[2]: visitor.get(a["href"]) for a in answer.select("[download]")
    }
    assert all("attachment" in each.headers["Content-Disposition"] for each in got.values())
    for name, start in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")):
        screen, paper = (got[f"chart.{name}?style={style}"].data for style in ("screen", "print"))
        assert screen.startswith(start) and paper.startswith(start) and screen != paper
    assert "55%" in [*csv.reader(io.StringIO(got["0.csv"].text))][1]
    rows = [*csv.DictReader(io.StringIO(got["table.csv"].data.decode("utf-8-sig")))]
    assert sum(float(row["p"]) for row in rows) == pytest.approx(1)
    assert openpyxl.load_workbook(io.BytesIO(got["table.xlsx"].data)).active.max_row > len(rows)
    assert visitor.get(answer.source["srcset"]).data != visitor.get(answer.img["src"]).data


@pytest.mark.parametrize(
    ("address", "says"),
    [
        ("fight?a=Gardsman&b=Ogryn", 'Did you mean "Guardsman"'),
        ("test?values=lots", "lots"),
        ("test?values=--help", "--help"),
        ("talents", "has no talents"),
    ],
)
def test_a_wrong_question_is_explained_in_place_of_its_answer(visitor, address, says):
    reply = visitor.ask(address)
    assert says in reply["problem"] and "fault of its own" not in reply["problem"]
    assert "html" not in reply


def test_a_fault_of_ours_does_not_end_the_server(visitor, monkeypatch, capsys):
    with monkeypatch.context() as broken:
        broken.setattr("rollunder.workbench.tasks.keywords_from", lambda *_: 1 / 0)
        assert "fault of its own" in visitor.ask("test")["problem"]
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert visitor.ask("test")["state"] == "done"


def test_a_new_question_drops_one_that_is_waiting(visitor):
    old = visitor.begin("test")
    new = visitor.begin("test", {"replaces": old["id"], "reshape": "1", "values": "70"})
    assert parsed(new["controls"]).select_one("#values")["value"] == "70"
    for _ in range(2):
        visitor.workbench.tasks.run_next()
    states = [visitor.get(f"answers/{each['id']}").json["state"] for each in (old, new)]
    assert states == ["stopped", "done"]


def test_long_work_shows_progress_and_can_be_stopped(started):
    visitor = started("coc7")
    task = visitor.begin("fight?a=Boxer&b=Thug", {"trials": "100000M"})["id"]

    def stop_once_under_way():
        while (reply := visitor.get(f"answers/{task}").json)["state"] != "failed":
            if reply["share"] > 0:
                break
        visitor.post(f"answers/{task}/stop")

    (stopper := threading.Thread(target=stop_once_under_way)).start()
    visitor.workbench.tasks.run_next()
    stopper.join()
    reply = visitor.get(f"answers/{task}").json
    assert reply["state"] == "stopped" and "html" not in reply
    assert visitor.ask("test")["state"] == "done"


def test_old_answers_are_forgotten_but_for_the_one_that_is_compared(visitor):
    kept, forgotten = (visitor.ask("dice")["id"] for _ in range(2))
    for _ in range(42):
        visitor.post("answers", {"command": "dice", "expression": "d4", "before": kept})
        visitor.workbench.tasks.run_next()
    assert visitor.get(f"answers/{kept}").json["state"] == "done"
    assert "too old" in visitor.get(f"answers/{forgotten}").json["problem"]


def test_a_lever_that_no_fight_uses_is_not_offered_as_advice(visitor):
    reply = visitor.ask("tune?a=Guardsman&b=Ogryn&stat=Ogryn:Ld")
    assert "makes no difference" in reply["answer"].img["alt"]
    assert not reply["answer"].select("[name=proposal]")
    offered = [each["value"] for each in visitor.page(reply["address"]).select("#stat-options *")]
    assert "Ogryn:T" in offered and "Ogryn:Ld" not in offered


def test_a_fights_sides_and_an_adventure_can_be_put_in_the_report(visitor):
    answer = visitor.ask("fight?a=Duellist*2&b=Ogryn*3&b=Cultist", {"trials": "100"})["answer"]
    assert visitor.submit(answer, "form[data-post^=report]") == {}
    page = visitor.page("report")
    assert "leaves out adventure.toml" in page.text
    assert visitor.submit(page, "form[data-post^=report]", {"file": "adventure.toml"}) == {}
    study = tomllib.loads(Path("study.toml").read_text())
    assert (study["party"], study["foes"]) == (["Duellist*2"], ["Ogryn", "Cultist"])
    assert study["adventures"] == ["adventure.toml"] and study["expect"]
    assert "leaves out" not in visitor.page("report").text
    visitor.undo()
    assert "Undone: Put adventure.toml in" in visitor.page("report").select_one(".change").text

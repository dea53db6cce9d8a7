"""A study's party, foes and [fights], in our notebooks and in copies of released ones."""

import inspect
import tomllib
from pathlib import Path

import nbformat
import pytest

import rollunder as ru
from rollunder.files import NOTEBOOKS
from rollunder.montecarlo.sampler import Sampling
from rollunder.studies.parameters import fill
from rollunder.studies.study import StudyFile
from rollunder.studies.upgrades import upgrade

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parents[1] / "samples" / "released-notebooks"
# The monsters are the largest tier, and come first. The Shade has no skill, so it cannot fight.
OWN = """\
name,STR,CON,SIZ,DEX,APP,INT,POW,EDU,skill,dodge,defence,weapon,tier
Ghoul,80,65,65,65,10,65,65,10,40,40,dodge,1D6,monster
Zombie,80,80,65,35,10,10,5,10,30,10,dodge,1D3,monster
Hound,50,50,40,70,10,10,50,10,50,35,dodge,1D6,monster
Shade,50,50,40,70,10,10,50,10,,35,dodge,1D6,spirit
Nora,70,70,65,65,60,70,60,75,65,40,dodge,knife,investigator
Sam,65,60,70,60,50,55,50,50,60,35,dodge,revolver,investigator
"""
# One blow is enough. Ann strikes first, and otherwise Bo surely does, so she wins as she tests.
GAME = """
statistics.V = { name = "Valour" }
test = { passes = "roll <= target", faces = "1..100" }
initiative = { value = "100 - V", roll = "none", rank = ["target"] }
weapons.fist = { damage = "1" }
situations.dark = { modifier = -20 }
[combat]
health = "1"
unarmed = "fist"
[combat.attack.attack]
test = "V"
out.foe_down = "attack_passed"
"""
QUICK = {"trials": 200, "count": 1, "precision": 0.1, "search": False}


def own_study(*lines):
    Path("own.csv").write_text(OWN)
    Path("study.toml").write_text("\n".join(['rules = "coc7"', 'roster = "own.csv"', *lines]))


def one_blow_study(*lines):
    Path("game.toml").write_text(GAME)
    Path("r.csv").write_text("name,V\nAnn,30\nBo,100\n")
    start = ['rules = "game.toml"', 'roster = "r.csv"', "seed = 1", 'duel = ["Ann", "Bo"]']
    Path("study.toml").write_text("\n".join([*start, 'party = "Ann"', *lines]))


def near(expected):
    return pytest.approx(expected, abs=0.03)


def test_no_party_is_invented(here, run_notebook):
    own_study()
    assert ru.open_study().suggested("party") is None
    ran = run_notebook(NOTEBOOKS / "deadliness.ipynb", **QUICK)
    assert ran["encounters"] is None
    assert "No party is named" in ran["text"]
    assert 'study.toml, as party = ["' in ran["text"]


@pytest.mark.parametrize(
    ("lines", "foes"),
    [
        (['party = ["Nora", "sam*2"]', 'foes = ["Hound", "Ghoul"]'], ["Hound", "Ghoul"]),
        (['party = "Nora,Sam*2"'], ["Ghoul", "Zombie", "Hound"]),
    ],
)
def test_the_study_names_the_party_and_its_foes(here, run_notebook, lines, foes):
    own_study(*lines)
    ran = run_notebook(NOTEBOOKS / "deadliness.ipynb", **QUICK)
    assert ran["encounters"].members == ["Nora", "Sam", "Sam"]
    assert ran["encounters"].table.foe.tolist() == foes
    assert "The party is Nora and 2 \xd7 Sam." in ran["text"]


def test_a_party_of_everyone_has_no_foes(here, run_notebook):
    own_study('party = "Ghoul,Zombie,Hound,Nora,Sam"')
    assert "it meets no foes" in run_notebook(NOTEBOOKS / "deadliness.ipynb", **QUICK)["text"]


@pytest.mark.parametrize(
    ("line", "changed", "message"),
    [
        ('party = ["Nora", "Sma"]', {}, r'^study.toml, party: .*"Sma"'),
        ('party = "Nora"\nfoes = "Ghoul,Zombi"', {}, r'^study.toml, foes: .*mean "Zombie"'),
        ('party = "Nora"\nfoes = "Shade"', {}, r"^study.toml, foes: own.csv, row 5, column skill"),
        ('duel = ["Nora", "Boxer"]', {}, r'^study.toml, duel: .*"Boxer"'),
        ("", {"a": "Boxer"}, r'^The notebook\'s a: .*"Boxer"'),
        ("", {"b": "Shade"}, r"^The notebook's b: own.csv, row 5, column skill"),
        ("", {"party": ["Boxer"]}, r'^The notebook\'s party: .*"Boxer"'),
    ],
)
def test_a_wrong_name_is_blamed_on_where_it_was_typed(here, run_notebook, line, changed, message):
    own_study(line)
    with pytest.raises(ru.RollunderError, match=message):
        run_notebook(NOTEBOOKS / "deadliness.ipynb", **QUICK | changed)


def test_whoever_a_notebook_names_does_not_fight_themselves(here):
    own_study('duel = ["Nora", "Sam"]')
    study = ru.open_study()
    assert study.pair("sam", None) == ["sam", "Nora"]
    assert study.pair(None, "Nora") == ["Sam", "Nora"]
    assert study.pair("Ghoul", None) == ["Ghoul", "Sam"]


@pytest.mark.parametrize("preset", ru.rules().table.name)
def test_new_names_a_party_and_its_foes(here, preset):
    ru.new("game", rules=preset)
    written = tomllib.loads(Path("game/study.toml").read_text("utf-8"))
    assert written["fights"] == {}
    party, foes, _ = ru.open_study("game/study.toml").sides(None, None)
    assert (party, foes) == (written["party"], written["foes"])
    assert party
    assert foes
    assert not {*party} & {*foes}


def test_a_new_folders_notebooks_run_on_ones_own_roster(here, run_notebook, monkeypatch, caplog):
    ru.new("game", rules="coc7")
    Path("game/roster.csv").write_text(OWN)
    monkeypatch.chdir("game")
    texts = {
        name: run_notebook(f"notebooks/{name}.ipynb", **QUICK)["text"]
        for name in ("balance", "deadliness", "initiative", "adventures", "roster")
    }
    assert "party (Boxer, Sailor and Reporter) is not in roster.csv" in texts["deadliness"]
    assert "The study lists no adventures" in texts["adventures"]
    assert "Nora" in texts["balance"]
    assert "Nora" in texts["initiative"]
    assert "does nothing" not in caplog.text


def test_no_notebook_warns_of_an_option_that_nobody_gave(here, run_notebook, caplog):
    own_study()
    run_notebook(NOTEBOOKS / "roster.ipynb", opponents=2)
    assert "--" not in caplog.text


def test_fights_takes_each_option_of_fight():
    others = {"roster", "a", "b", "by", "replay", "rules", "set", "encoding", "column", "suppose"}
    options = inspect.signature(ru.fight).parameters.keys() - others - vars(Sampling()).keys()
    assert options == StudyFile().fights.model_dump().keys()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("volley = 2", r'fights.volley: .*Did you mean "volleys"'),
        ("volleys = -1", "study.toml, fights: .*volleys"),
        ('situation_a = "drak"', 'study.toml, fights: .*Did you mean "dark"'),
        ('charge = "a"', "study.toml, fights: .*no rule for --charge"),
    ],
)
def test_a_mistake_in_fights_is_refused_at_once(here, line, message):
    one_blow_study("[fights]", line)
    with pytest.raises(ru.RollunderError, match=message):
        ru.open_study()


@pytest.mark.parametrize("folder", [NOTEBOOKS, RELEASED / "0.2.0"], ids=["today", "0.2.0"])
def test_fights_reaches_every_fight(here, run_notebook, folder, caplog):
    one_blow_study("[fights]", "modifier_a = 40", 'targeting = "first"')

    def ran(name, **changed):
        book = nbformat.read(folder / f"{name}.ipynb", 4)
        upgrade(book)
        fill(book, ru.open_study().suggested, ours=True)
        return run_notebook(book, trials=4000, **changed)

    deadliness = ran("deadliness", count=1, precision=0.02)
    assert deadliness["encounters"].table.p[0] == near(0.7)
    assert deadliness["rounds"].losses.p[0] == near(0.3)
    assert deadliness["fates"].table.p[0] == near(0.7)
    assert "Conditions: for Ann: modifier +40." in deadliness["text"]
    balance = ran("balance")
    # On side B she has no modifier.
    assert balance["ranking"].league.shares.p[0, 1] == near(0.7)
    assert "modifier +40" in balance["ranking"].conditions
    assert "cannot take the study's modifier_a" in balance["text"]
    assert balance["worth"].call.keywords["modifier_a"] == 40
    prices = ran("prices", line_ups=12, fights=20)["prices"]
    assert (prices.call.keywords["modifier_a"], prices.call.keywords["targeting"]) == (40, "first")
    assert "--targeting" not in caplog.text


def test_fights_reaches_the_notebooks_of_the_first_release(here, run_notebook):
    one_blow_study("trials = 4000", "[fights]", "modifier_a = 40")
    book = nbformat.read(RELEASED / "0.1.0" / "balance.ipynb", 4)
    upgrade(book)
    fill(book, ru.open_study().suggested)
    ran = run_notebook(book)
    assert ran["duels"].league.shares.p[0, 1] == near(0.7)
    assert "cannot take the study's modifier_a" in ran["text"]


def test_fights_reaches_an_adventure_where_its_step_does_not_say(cli):
    one_blow_study("fights.modifier_a = 40")
    for own, wins in (("", 0.7), ("modifier_a = 0", 0.3)):
        Path("a.toml").write_text(f'party = "Ann"\n[[step]]\nfight = "Bo"\n{own}')
        played = ru.open_study().adventure("a.toml", trials=4000, seed=1)
        assert played.through.p == near(wins)
        assert "unless a step says otherwise, for the party: modifier +40" in played.conditions
    asked = "adventure a.toml --roster r.csv --rules game.toml --trials 4k --seed 1 --format csv"
    assert float(cli(f"{asked} --fights situation_a=dark").rows[0]["p"]) == near(0.1)
    assert 'Did you mean "volleys"' in cli(f"{asked} --fights volley=1").err
    assert "--fights needs an option and its value" in cli(f"{asked} --fights volleys").err


def test_fights_reaches_the_duels_of_a_comparison(here, caplog):
    one_blow_study('compare = ["harder.toml"]', "trials = 4000", "fights.modifier_a = 40")
    Path("harder.toml").write_text('extends = "game.toml"\ncombat.attack.attack.test = "V - 20"')
    study = ru.open_study()
    compared = study.comparison(by="case")
    rows = compared.table[(compared.table.measure == "duel") & (compared.table["at"] == "Ann v Bo")]
    # Under the harder rule Ann hits on 50 and Bo on 80, so both miss in a tenth of the rounds.
    assert rows.set_index("rules").p.to_dict() == near({"game": 0.7, "harder": 0.5 / 0.9})
    assert "Conditions: in duels, for side A: modifier +40." in study.findings(compared)[0].text
    ru.compare("imperium", "coc7", targets=50, fights="volleys=1")
    assert "--fights does nothing where no duels are compared" in caplog.text


def test_a_presets_own_report_has_the_samples_party(here, monkeypatch):
    orders = []
    monkeypatch.setattr(
        "rollunder.studies.writing.write_reports", lambda given, *_: orders.extend(given)
    )
    ru.report(rules="coc7")
    assert orders[0].study.file.party == ["Boxer", "Sailor", "Reporter"]


def test_expectations_follow_the_study_unless_they_say_otherwise(here):
    duel = 'question = "fight"\nwhere = { outcome = "a_wins" }\nargs = { a = "Ann", b = "Bo"'
    asked = [f"{duel} }}", f"{duel}, modifier_a = 0 }}", 'question = "encounters"\nargs.count = 1']
    one_blow_study(
        "fights.modifier_a = 40", *(f"[[expect]]\nbetween = [0, 1]\n{each}" for each in asked)
    )
    assert ru.check("study.toml", trials=4000).table.p.tolist() == near([0.7, 0.3, 0.7])


def test_a_released_folder_gets_todays_report_and_keeps_its_words(here):
    own_study('notebooks = ["deadliness.ipynb"]', "trials = 200")
    book = nbformat.read(RELEASED / "0.2.0" / "deadliness.ipynb", 4)
    book.cells[0].source += "\n\nMy own words."
    # As `new` left it.
    filled = {"a": "Guardsman", "b": "Ogryn", "party": ["Guardsman", "Duellist", "Ogryn"]}
    book.cells[1].metadata["rollunder"] = {"filled": filled}
    nbformat.write(book, "deadliness.ipynb")
    page = ru.report("study.toml", markdown=True)[0].read_text("utf-8")
    assert "My own words." in page
    assert "No party is named" in page
    assert "What a win costs" not in page

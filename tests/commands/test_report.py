"""`report`: what it finds, what it writes, and what it leaves alone."""

import html
import json
import re
import shutil
import sys
from pathlib import Path

import nbformat
import numpy as np
import openpyxl
import pandas as pd
import pytest

import rollunder as ru
from rollunder.studies import agreement, publishing
from rollunder.studies.exhibits import Exhibit
from rollunder.studies.study import EXAMPLES

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def own_record(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("jupyter")))


def words(page):
    body = re.sub(r"<(script|style).*?</\1>", "", Path(page).read_text("utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def study(*lines, notebooks=("opposed",)):
    Path("study.toml").write_text(
        "\n".join([f"notebooks = {list(notebooks)}", "trials = 20000", *lines]), "utf-8"
    )
    return "study.toml"


def notebook(path, *cells):
    made = [
        nbformat.v4.new_markdown_cell(cell)
        if cell.startswith("#")
        else nbformat.v4.new_code_cell(cell)
        for cell in cells
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=made), path)
    ru.trust(path)
    return path


FINDINGS = {
    "imperium": [
        "Matched failures outnumber matched successes from 1 to 54, are level from 55 to 65 and "
        "trail from 66 to 120.",
        "Points above 95 buy nothing in a plain test, but still count in an opposed one",
        "one point of Initiative decides everything",
        "Guardsman is too strong for the tier",
        "Guardsman beats Ogryn in 62.6%",
    ],
    # A D10 each: a lead of 1 is strictly first in 55 of 100 pairs, and equals tie in 10.
    "tempestas": [
        "a lead of 1 in Initiative acts first 55%",
        "Two equals act together in 10%",
        "feeds the most derived values (5)",
        "Mercenary beats Commoner in 39.0%",
    ],
}


def assert_whole(folder, charts):
    page = words(folder / "index.html")
    assert re.search(r"What we assumed.*All agree\..* Seed \d+, with [\d,]+ trials", page)
    assert "study." not in page
    manifest = json.loads((folder / "manifest.json").read_text())
    assert {folder / name for name in manifest["files"]} == set(contents(folder))
    assert "outcomes" in openpyxl.load_workbook(folder / "tables.xlsx", read_only=True).sheetnames
    assert nbformat.read(folder / "notebooks" / "tests.ipynb", 4).cells[2].outputs
    source = (folder / "index.html").read_text("utf-8")
    assert not re.search(r'(src|href)="(?!data:|#|figures/|tables/)', source)
    assert source.count("<img") == len(re.findall(r'<img alt="Chart[^"]{20}', source)) > charts
    return manifest


@pytest.mark.parametrize("game", FINDINGS)
def test_each_game_has_its_known_findings(game):
    session = ru.open_study(EXAMPLES / f"{game}.toml")
    duel = [session.fighters, *session.duel]
    results = [session.ranking(), ru.fight(*duel), ru.worth(*duel)]
    topics = ["tests", "opposed", "initiative", "roster", *results]
    text = " ".join(finding.text for topic in topics for finding in session.findings(topic))
    assert [finding for finding in FINDINGS[game] if finding not in text] == []


@pytest.mark.system
def test_with_no_argument_both_games_get_a_whole_report(cli):
    assert cli("report").status == 0
    imperium, tempestas = (words(f"reports/{game}/index.html") for game in FINDINGS)
    for finding in FINDINGS["imperium"]:
        assert finding in imperium
    opening = imperium.partition("† rests on")[0]
    assert re.search(
        "Guardsman is too strong.*with 9 points changed.*Ogryn .listed at 130", opening
    )
    assert "ordinary character" not in opening
    for finding in (*FINDINGS["tempestas"], "the test procedure here is assumed"):
        assert finding in tempestas
    for game, page in zip(FINDINGS, (imperium, tempestas), strict=True):
        assert "Seed 1, with 1,000,000 trials" in page
        assert assert_whole(Path("reports", game), charts=10)["rules"]["opposed"]["tie"] == "tie"
    points = pd.read_csv("reports/tempestas/tables/point-values.csv").set_index("derived_value")
    assert (points.STA["physical health"], points.INT["skill points"]) == (1.333, 2.667)
    assert not list(Path("reports").rglob("wasted-points.csv"))


def test_a_point_is_worth_its_share_of_each_formula():
    points = ru.open_study(EXAMPLES / "tempestas.toml").point_values().table
    points = points.set_index("derived_value")
    assert (points.STA["physical health"], points.INT["skill points"]) == (1.333, 2.667)


def test_findings_follow_the_rules(here):
    Path("s.toml").write_text('set = { "test.passes" = "roll <= min(target + 10, 90)" }')
    text = " ".join(finding.text for finding in ru.open_study("s.toml").findings("tests"))
    assert "from 1 to 44, are level from 45 to 55 and trail from 56" in text
    assert "Points above 80 buy nothing" in text


def test_names_stay_text_and_gaps_are_explained(here):
    table = (
        pd.read_csv("warband.csv")[:4]
        .assign(name=["<script>alert(1)</script>", "=1+1", "$5, and $6*2", "Gap"])
        .astype({"T": object})
    )
    table.loc[3, "T"] = "-"
    table.to_csv("r.csv", index=False)
    (page,) = ru.report(
        study(
            'roster = "r.csv"',
            'title = "<i>Mine</i>"',
            "band = [0.01, 0.99]",
            notebooks=["initiative", "roster", "balance"],
        )
    )
    source = page.read_text("utf-8")
    assert "<script>alert" not in source
    assert "<i>" not in source
    assert all(text in words(page) for text in (*table.name[:3], "r.csv, row 5, column T"))


def test_a_roster_of_stalemates_and_gaps_still_gets_every_chapter(here):
    Path("r.csv").write_text(
        "name,WS,BS,S,T,I,weapon,armour\nA,50,,50,50,50,knife,40\nB,60,30,50,50,50,knife,40\nC,50,70,,50,50,lasgun,0\n"
    )
    (page,) = ru.report(study('roster = "r.csv"', notebooks=["roster", "balance"]))
    assert all(
        text in words(page) for text in ("unfinished for 1 pair", '"lasgun"', "row 2, column BS")
    )
    actions = (
        pd.read_csv(page.parent / "tables" / "actions.csv").groupby("action").name.agg("".join)
    )
    assert (actions["strike"], actions["shoot"], actions["force-door"]) == ("ABC", "BC", "AB")


def test_a_ranking_that_distance_decides_says_so(here):
    # The swordsman is the better in melee, so the archer leads only by its opening shot.
    Path("pair.csv").write_text(
        "name,WS,BS,S,T,I,Ag,WP,weapon,ranged,armour\n"
        "Archer,30,70,35,35,30,30,30,dagger,bow,0\n"
        "Swordsman,35,30,35,35,30,30,30,hand weapon,,0\n"
    )
    study('roster = "pair.csv"', 'rules = "wfrp4"')
    uneven = ru.open_study().findings(ru.open_study().ranking())[0]
    assert uneven.text.startswith("Archer is too strong")
    [warning] = uneven.warnings
    assert warning.startswith("This reverses if a fight opens with no volley: Archer is then too w")


def test_advice_carries_a_warning_only_where_it_would_reverse(here):
    # Attacks test Agility, or in one alternative Strength, so these two change places.
    party = pd.read_csv("party.csv")
    pair = party.loc[[0, 0]].assign(name=["Nimble", "Brute"], AGI=[30, 5], STR=[5, 30], SPD=20)
    pair.to_csv("pair.csv", index=False)
    study('roster = "pair.csv"')
    uneven = ru.open_study().findings(ru.open_study().ranking())[0]
    assert uneven.text.startswith("Nimble is too strong")
    [warning] = uneven.warnings
    assert warning.startswith("This reverses if attacks test Strength: Nimble is then too weak")
    # A fighter who is better in every way stays so, however much the figures move.
    pair.assign(AGI=[25, 15], STR=[25, 15]).to_csv("pair.csv", index=False)
    assert not ru.open_study().findings(ru.open_study().ranking())[0].warnings


def test_the_five_heaviest_findings_open_the_report_and_none_is_lost(here):
    notebook("mine.ipynb", "# Mine", "import rollunder as ru\nru.open_study().say('ABCDEF')")
    (page,) = ru.report(study(notebooks=["opposed", "mine.ipynb"]))
    opening, _, rest = words(page).partition("Opposed tests")
    assert re.findall(r"(\w) See Mine", opening) == list("ABCDE")
    assert "no winner" not in opening
    assert "A B C D E F" in rest
    assert "25.5% of opposed tests end with no winner" in rest
    assert words(page).count("a pass beats a fail") == 1


def test_what_is_left_out_says_so(here):
    rows = [f"C{n},{30 + n},50,50,50" for n in range(31)]
    Path("r.csv").write_text("\n".join(["name,WS,S,T,I", *rows]))
    (page,) = ru.report(study('roster = "r.csv"', 'rules = "imperium"', notebooks=["balance"]))
    assert "What would level them This search is left out" in words(page)
    (page,) = ru.report(study(notebooks=["balance", "prices", "opposed"]))
    assert "There is nothing on balance or prices: that needs rules for fights" in words(page)


def test_since_names_the_statistics_that_changed(here):
    path = study('roster = "warband.csv"', notebooks=["roster"])
    ru.report(path, output="out")
    Path("warband.csv").write_text(Path("warband.csv").read_text().replace("Ogryn,40", "Ogryn,55"))
    text = words(ru.report(path, output="out", since="out")[0])
    assert "The roster changed: Ogryn's WS from 40 to 55." in text
    assert "Ogryn, strike went from 40.0% to 55.0%" in text


def test_own_notebooks_run_in_this_interpreter_whatever_kernels_there_are(here, monkeypatch):
    decoy = Path("jupyter/kernels/python3")
    decoy.mkdir(parents=True)
    (decoy / "kernel.json").write_text(
        '{"argv": ["no-such-python"], "display_name": "x", "language": "python"}'
    )
    monkeypatch.setenv("JUPYTER_PATH", str(here / "jupyter"))
    notebook(
        "mine.ipynb",
        "# My own",
        "import sys, rollunder as ru\nprint(sys.executable)",
        "ru.dice('2d6')",
        "ru.dice('d8').plot()",
    )
    (page,) = ru.report(study('extra_notebooks = ["mine.ipynb"]'))
    assert all(
        text in words(page)
        for text in ("Opposed tests", "My own", sys.executable, "16.67%", "Download dice.csv")
    )
    assert "import sys" not in words(page)
    assert (page.parent / "figures" / "figure.png").exists()


def test_a_report_is_the_same_with_chapters_side_by_side(here):
    # The first chapter is the slower, so that side by side they end out of order.
    source = study("seed = 1", notebooks=["tests", "opposed"])
    alone, shared = (ru.report(source, output=f"on-{n}", workers=n)[0] for n in (1, 2))
    assert alone.read_bytes() == shared.read_bytes()


def test_own_notebooks_run_in_order_in_one_kernel_and_stop_at_a_failure(here):
    books = [
        notebook("first.ipynb", "import sys; sys.left = 'by the first'"),
        notebook("second.ipynb", "import sys; raise ValueError(sys.left)"),
        notebook("third.ipynb", "open('third', 'w').close()"),
    ]
    with pytest.raises(ru.RollunderError, match="ValueError: by the first"):
        ru.report(study(notebooks=books), workers=2)
    assert not Path("third").exists()


def test_a_notebook_that_asks_for_input_fails_and_does_not_wait(here):
    with pytest.raises(ru.RollunderError, match="StdinNotImplementedError"):
        ru.report(study(notebooks=[notebook("asks.ipynb", "input()")]))


def test_a_failed_report_leaves_the_last_whole_and_a_new_one_keeps_other_files(cli):
    notebook("mine.ipynb", "import rollunder as ru\nru.dice('d4')")
    cli("report", study(notebooks=["mine.ipynb"]), "-o", "out")
    Path("out/tables/notes.txt").write_text("mine")
    before = contents("out")
    notebook("broken.ipynb", "1 / 0")
    ran = cli("report", study(notebooks=["broken.ipynb"]), "-o", "out")
    assert (ran.status, contents("out")) == (2, before)
    assert "broken.ipynb failed. ZeroDivisionError" in ran.err
    notebook("broken.ipynb", "import os; os._exit(1)")
    assert "Python stopped" in cli("report study.toml -o out").err
    assert cli("report", study(), "-o", "out").status == 0
    assert not Path("out/tables/dice.csv").exists()
    assert Path("out/tables/notes.txt").read_text() == "mine"


def test_a_report_never_replaces_or_deletes_what_it_did_not_write(cli):
    Path("site").mkdir()
    Path("site/index.html").write_text("mine")
    assert cli("report warband.csv -o site").status == 2
    assert Path("site/index.html").read_text() == "mine"
    Path("out").mkdir()
    forged = {
        "format": 1,
        "made_by": "rollunder",
        "files": ["manifest.json", "../party.csv", str(Path("warband.csv").resolve())],
    }
    Path("out/manifest.json").write_text(json.dumps(forged))
    publishing.publish(Path("out"), {"index.html": b"new"}, {}, [])
    assert Path("party.csv").exists()
    assert Path("warband.csv").exists()


def test_since_leads_with_real_moves_and_leaves_out_noise(here):
    notebook(
        "group.ipynb",
        "import rollunder as ru\ns = ru.open_study()\nru.fight('warband.csv', 'Cultist*2', "
        "'Ogryn', trials=20000, seed=s.study.seed)",
    )
    path = study(notebooks=["opposed", "group.ipynb"])
    ru.report(path, output="first", seed=1)
    assert "No odds really moved" in words(
        ru.report(path, output="first", since="first", seed=2)[0]
    )
    (page,) = ru.report(path, output="second", since="first", seed=3, set={"opposed.tie": "a"})
    assert re.search(
        r'Findings Under .*? What changed The rules changed: opposed.tie goes from "tie" to "a"',
        words(page),
    )
    moves = pd.read_csv("second/tables/changes.csv").set_index("row")
    assert moves.loc["50 against 50, A wins", ["before", "after"]].tolist() == [
        0.3725,
        0.3775,
    ]
    assert "fight" not in set(moves.table)


def test_the_check_against_exact_values_can_fail():
    truth = np.full(500, 0.5)
    honest = np.random.default_rng(1).binomial(10**6, truth) / 10**6
    for p, agrees in ((honest, True), (honest + 0.005 * (np.arange(500) == 7), False)):
        table = pd.DataFrame({"p": p, "low": p - 0.001, "high": p + 0.001, "exact": truth})
        assert agreement.verdict([agreement.agreement_of(table, 10**6)])[0] == agrees


def test_a_comparison_gets_a_page(cli):
    assert cli("compare imperium wfrp4 --trials 3000 --seed 7 --report out").status == 0
    assert "50 beats 49 in 63.9%" in words("out/index.html")
    assert "Seed 7, with 3,000 trials" in words("out/index.html")


def test_an_exact_comparison_passes_its_options_to_its_page(here):
    options = {"method": "exact", "seed": 7}
    ru.compare("imperium", "wfrp4", report="out", **options)
    table = pd.read_csv("out/tables/compare.csv")
    assert table.low.equals(table.high)
    assert "Seed 7" in words(Path("out/index.html"))


@pytest.mark.parametrize(
    "source", ["", "--rules wfrp4", "warband.csv", "study.toml", ".", ". --rules imperium"]
)
def test_every_option_reaches_every_kind_of_source(cli, monkeypatch, source):
    asked = []
    monkeypatch.setattr(
        "rollunder.studies.writing.write_reports", lambda *given: asked.extend(given) or []
    )
    study('roster = "warband.csv"', "seed = 2", 'set = { "opposed.tie" = "a" }')
    options = "--set opposed.tie=b --seed 7 --trials 500 --workers 1 --markdown -o out"
    assert cli(f"report {source} {options}").status == 0
    orders, sampling, markdown = asked
    assert orders
    for made, folder, _ in orders:
        for rules in (made.rules, (made.roster or made).rules):
            assert rules.resolved["opposed"]["tie"] == "b"
        assert (made.seed, made.file.trials, int(sampling.workers)) == (7, 500, 1)
        assert (folder.parts[0], markdown) == ("out", True)


def test_a_reader_sees_exact_figures_and_the_csv_has_the_simulated_ones_too(here):
    Path("study.toml").write_text("trials = 50\nseed = 1")
    exhibit = Exhibit.of(ru.open_study().ask(ru.opposed, 60, 40), "t", None, False, True)
    assert "51.8%" in exhibit.shown[0].rows[0]
    assert exhibit.table.exact[0] == 0.518
    assert exhibit.table.p[0] * 50 == pytest.approx(round(exhibit.table.p[0] * 50))


def test_a_whole_new_game_is_only_a_rule_file(cli):
    shutil.copy(Path(__file__).parents[1] / "samples" / "embers.toml", ".")
    Path("crew.csv").write_text(
        "name,Might,Wits,weapon,armour_shell\nAsh,40,30,brand,0\nBrin,40,20,brand,0\n"
    )
    ask = "--rules embers.toml --format json"
    # Faces 00 to 39 pass at 40, and 00 to 03 of those blaze.
    assert [row["p"] for row in cli(f"test 40 {ask}").json["rows"]] == [0.04, 0.36, 0.6]
    # Both pass on 1,600 pairs, 40 of them level: (1600 - 40) / 2 + 40 + 40 * 60 for A.
    assert cli(f"opposed 40 40 {ask}").json["rows"][0]["p"] == 0.322
    # 3 + D4 beats 2 + D4 on 10 of 16 pairs.
    assert cli(f"initiative crew.csv {ask}").json["rows"][0]["p"] == pytest.approx(10 / 16)
    # Any hit fells. Ash leads 10 rounds in 16, is level in 3 and follows in 3.
    ash = (10 * 0.4 + 6 * 0.4 * 0.6) / 16 / (1 - 0.36)
    assert cli(f"fight crew.csv Ash Brin {ask}").json["rows"][0]["p"] == pytest.approx(ash)
    assert cli("report crew.csv --rules embers.toml --trials 20k -o out").status == 0
    assert f"Ash beats Brin in {ash:.1%}" in words("out/index.html")
    assert_whole(Path("out"), charts=7)

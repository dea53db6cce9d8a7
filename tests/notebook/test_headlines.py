"""A result decides its point once, and its chart's title, its note and its finding all tell it."""

from pathlib import Path

import pytest

import rollunder as ru

# Al has far more skill than Bo, and yet costs far less.
ROSTER = (
    "name,WS,S,T,I,Sg,cost\nAl,56,50,30,50,50,20\nBo,44,50,30,50,50,200\nCy,50,50,30,50,50,100\n"
)
STUDY = """
rules = "imperium"
roster = "r.csv"
seed = 1
[[expect]]
question = "test"
args = { values = 55, by = "passed" }
where.passed = true
between = [0.5, 0.6]
"""
FEW = {"trials": 200, "seed": 1}


@pytest.fixture
def study(here):
    Path("r.csv").write_text(ROSTER)
    Path("study.toml").write_text(STUDY)
    Path("a.toml").write_text('step = [{ fight = "Bo" }]')
    return ru.open_study()


# Each has the result, words that its point must have, and whether a printed note tells it too.
CASES = {
    "ranking": (lambda study: study.ranking(), "Al is too strong", False),
    "price": (lambda _: ru.price("r.csv", line_ups=30, **FEW), "Bargains: Al (listed at 20", True),
    "balance": (lambda _: ru.balance("r.csv"), "Everyone is inside 45.0% to 55.0%", True),
    "no balance": (lambda _: ru.balance("r.csv", most_change="1%"), "could not bring", True),
    "compare": (lambda _: ru.compare("imperium", "coc7"), "imperium and coc7 differ most", True),
    "fight": (lambda _: ru.fight("r.csv", "Al,Cy", "Bo", **FEW), "Al and Cy beat Bo in", False),
    "worth": (lambda _: ru.worth("r.csv", "Al", "Bo", span=1), "Al gains most from", False),
    "check": (lambda study: ru.check(study.study), "one expectation holds", False),
    "encounters": (
        lambda _: ru.encounters("r.csv", "Bo", foes="Al", count="1..2", **FEW),
        "deadly against",
        False,
    ),
    "adventure": (
        lambda _: ru.adventure("a.toml", roster="r.csv", party="Al,Cy", **FEW),
        "the party (Al and Cy) gets through",
        False,
    ),
}


@pytest.mark.parametrize(("ask", "words", "noted"), CASES.values(), ids=CASES)
def test_title_note_and_finding_agree(study, ask, words, noted):
    result = ask(study)
    assert words in result.headline
    assert result.chart(None).title == result.headline
    assert result.headline in study.findings(result)[0].text
    assert (f"{result.headline}." in result.notes[:1]) == noted


def test_a_chapters_findings_agree_with_its_charts(study):
    told = " ".join(each.text for topic in ("tests", "roster") for each in study.findings(topic))
    assert ru.actions("r.csv", skip_empty=True).headline.startswith("Al is the most capable")
    assert ru.actions("r.csv", skip_empty=True).headline in told
    assert ru.test(study.values).chart("extremes").title in told


def test_any_result_has_its_charts_title_for_a_headline():
    assert ru.test(55).headline == "A value of 55 passes 55.0% of tests"
    assert ru.rules().headline == ""

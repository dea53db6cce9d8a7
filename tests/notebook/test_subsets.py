"""Any subset or house rule is named where its numbers are shown."""

import html
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import rollunder as ru
from rollunder.studies.calculator import calculator_tables
from rollunder.studies.pages import Contents

HOUSE = 'Imperium with 1 house rule (opposed.tie = "a")'


def on_chart(result):
    ax = result.plot(ax=Figure().add_subplot())
    return " ".join(" ".join(text.get_text() for text in ax.findobj(Text)).split())


def desk_for(size, gap="", more=""):
    """C1 is the slowest and least skilled. The character named `gap` has no T."""
    rows = [f"C{n},{30 + n},50,{'' if gap == f'C{n}' else 20},{n}" for n in range(1, size + 1)]
    Path("r.csv").write_text("\n".join(["name,WS,S,T,I", *rows]))
    Path("study.toml").write_text(
        f'roster = "r.csv"\nrules = "imperium"\ntrials = 200\nseed = 1\n{more}'
    )
    return ru.open_study()


@pytest.mark.parametrize("by", ["position", "order"])
def test_a_line_up_says_whom_it_leaves_out(here, by):
    desk = desk_for(8)
    result = desk.ask(ru.initiative, desk.line_up, by=by)
    for text in (on_chart(result), html.unescape(result._repr_html_())):
        assert "Covers 6 of the roster's 8 characters, without C7 and C8." in text


def test_a_whole_roster_needs_no_such_sentence(here):
    desk = desk_for(3)
    for question in (ru.initiative, ru.actions, ru.tournament):
        assert desk.ask(question, desk.roster).provenance.endswith("seed 1.")


def test_a_notebook_says_who_cannot_fight_and_why(here, shown, caplog):
    desk = desk_for(3, gap="C2", more="band = [0.01, 0.99]")
    assert "the cell is empty, so C2 has no T" in caplog.text
    for result in (desk.ranking(), ru.balance(desk.fighters, band="1%..99%")):
        desk.show(result, chart=False)
    texts = [*shown, desk.findings(desk.ranking())[0].text]
    assert all("Covers 2 of the roster's 3 characters, without C2." in text for text in texts)
    with pytest.raises(ru.RollunderError, match="C2 has no T"):
        desk_for(3, gap="C2", more='duel = ["C1", "C2"]').pair(None, None)


def test_a_large_roster_names_its_first_two_hundred_and_its_opponents(here, shown):
    desk = desk_for(201, gap="C30")
    desk.show(ru.sheet(desk.roster), chart=False)
    actions = desk.ask(ru.actions, desk.roster, against=desk.roster.names[:20], skip_empty=True)
    desk.show(desk.best_and_worst(actions), chart=False)
    for text in (*shown, desk.findings("roster")[0].text):
        assert "Covers 200 of the roster's 201 characters, without C201." in text
    assert "Opponents are 20 of the roster's 201" in shown[1]
    assert "Some actions are without C30." in shown[1]


def test_an_empty_cell_neither_helps_nor_harms_an_average(here):
    # Both are poor at resisting poison. C1 must not look better for having no T.
    desk = desk_for(2, gap="C1")
    assert "C2 is the most capable" in desk.findings("roster")[0].text
    title = ru.actions(desk.roster, skip_empty=True).chart(None).title
    assert title.startswith("C2 is the most capable")
    assert title.endswith("that all can try")
    # 32 + 50 + 2
    assert "C2 (84)" in on_chart(ru.sheet(desk.roster))


def test_thinned_charts_and_tables_say_so():
    assert "Shows 10 of 20 lines." in on_chart(ru.test("41..60", by="margin"))
    assert "every tenth of 120 targets" in repr(ru.compare("imperium", "coc7"))
    # One roll in a hundred passes, and 0.99 ** 1000 is 0.004%.
    rare = ru.extended(1, 0, rules="tempestas", set={"test.statistic": "value"})
    assert "Leaves out the <0.1% that do not finish." in on_chart(rare)


def test_house_rules_are_named_beside_their_numbers(cli, shown):
    house = {"opposed.tie": "a"}
    assert HOUSE in on_chart(ru.opposed(50, 50, set=house))
    assert HOUSE in cli("opposed 50 50 --set opposed.tie=a --format csv").err
    comparison = ru.compare(ru.load_rules("imperium", house), "coc7")
    assert 'imperium: opposed.tie = "a"' in on_chart(comparison)
    desk = desk_for(2, more='set = { "opposed.tie" = "a" }')
    desk.say(["So."])
    contents = Contents(desk.study, [], [])
    page = html.unescape(contents.as_html({}, calculator_tables(desk)).decode())
    assert f"Exact odds under {HOUSE}" in page
    for text in (page, shown[0], contents.rendered("report.md").decode()):
        assert f"Under {HOUSE}." in text


def test_exact_totals_keep_the_rows_that_the_trials_missed(here):
    table = desk_for(2).ask(ru.dice, "5d6").table
    assert table.total.tolist() == list(range(5, 31))
    assert (table.p[0], table.exact[0]) == (0, pytest.approx(6**-5))
    assert (table.p.sum(), table.exact.sum()) == pytest.approx((1, 1))

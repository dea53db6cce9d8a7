"""Charts can be read, and what is asked of one is drawn or refused, and never ignored."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import rollunder as ru
from rollunder.output.charts import Bars, drawing

RUNNING = ("at_least", "at_most")
MEASURES = ("success", "best", "worst", "opposed_win", "opposed_loss")
CAST = [
    {"name": name, "WS": 50, "S": 50, "T": 20 + n, "I": 50, "Nv": 50} for n, name in enumerate("AB")
]
DUEL = (CAST, "A", "B")
# Each question, and the views that it has.
VIEWS = {
    "test": (lambda: ru.test("40..50:10"), (*RUNNING, "extremes")),
    "test by passed": (lambda: ru.test(50, by="passed"), RUNNING),
    "test by margin": (lambda: ru.test(50, by="margin"), RUNNING),
    "test by roll": (lambda: ru.test(50, by="roll"), RUNNING),
    "changed roll": (lambda: ru.test(50, advantage=1), (*RUNNING, "extremes", "flat")),
    "modifiers": (lambda: ru.test(50, modifier="0..10:10", advantage=1), ()),
    "group": (lambda: ru.group(50, 40), RUNNING),
    "opposed": (lambda: ru.opposed(50, 50), ()),
    "positions": (lambda: ru.initiative(CAST), RUNNING),
    "orders": (lambda: ru.initiative(CAST, by="order"), ()),
    "extended": (lambda: ru.extended(50, 20), RUNNING),
    "dice": (lambda: ru.dice("d4"), RUNNING),
    "sheet": (lambda: ru.sheet(CAST), ()),
    "actions": (lambda: ru.actions(CAST), ()),
    "population": (lambda: ru.population([{**CAST[0], "S": "d6"}], "A"), RUNNING),
    "attack": (lambda: ru.attack(*DUEL), RUNNING),
    "attack by weapon": (lambda: ru.attack(*DUEL, by="weapon"), ()),
    "fight": (lambda: ru.fight(*DUEL), ()),
    "fight by rounds": (lambda: ru.fight(*DUEL, by="rounds"), RUNNING),
    "fight by fighter": (lambda: ru.fight(*DUEL, by="fighter", trials=100, seed=1), ()),
    "tournament": (lambda: ru.tournament(CAST), ("ranking", "everyone")),
    "tournament by rank": (lambda: ru.tournament(CAST, by="rank"), ("ranking", "everyone")),
    "encounters": (lambda: ru.encounters(CAST, "A", count=1), ()),
    "worth": (lambda: ru.worth(*DUEL), ()),
    "tune": (lambda: ru.tune(*DUEL, stat="T"), ()),
    "spend": (lambda: ru.spend(*DUEL, points=1), ()),
    "balance": (lambda: ru.balance(CAST), ()),
    "compare": (lambda: ru.compare("imperium", "coc7"), MEASURES),
    "rules": (ru.rules, ()),
}


@pytest.mark.parametrize("name", VIEWS)
def test_each_view_is_a_chart_of_its_own_or_is_refused(name):
    ask, views = VIEWS[name]
    result, charts = ask(), set()
    for view in (*RUNNING, "extremes", "flat", "ranking", "everyone", *MEASURES):
        if view in views:
            charts.add(repr(result._chart_and_footer(view)[0]))
        else:
            with pytest.raises(ru.RollunderError, match=r"view|no chart"):
                result._chart_and_footer(view)[0]
    assert len(charts) == len(views)


def test_a_refused_view_writes_nothing(cli):
    with pytest.raises(ru.RollunderError, match="is a table"):
        ru.dice("d4").save("t.csv", view="at_least")
    ran = cli("initiative A=1 B=2 --by order -o t.csv --plot c.png --view at-least")
    assert (ran.status, ran.err) == (2, "The view at_least needs initiative by position.\n")
    assert not Path("t.csv").exists()
    with pytest.raises(ru.RollunderError, match="chart=False"):
        ru.open_study().show(ru.dice("d4"), view="at_least", chart=False)


@pytest.mark.parametrize("boxes", [".LastResort", "Last Resort High-Efficiency"])
def test_a_font_of_boxes_is_passed_over(monkeypatch, boxes):
    fonts = [SimpleNamespace(name=name, fname=name) for name in (boxes, "Hiragino Sans")]
    monkeypatch.setattr(drawing, "fontManager", SimpleNamespace(ttflist=fonts))
    monkeypatch.setattr(
        drawing,
        "get_font",
        lambda file: SimpleNamespace(get_char_index=lambda code: file in (boxes, "Hiragino Sans")),
    )
    assert drawing._font_for.__wrapped__("侍") == "Hiragino Sans"


LONG = [f"Veteran of the {n:02}th Northern Border Guard" for n in range(25)]


def drawn(result, **look):
    return result.plot(ax=Figure().add_subplot(), **look)


def rows_of(ax):
    return [" ".join(label.get_text().split()) for label in ax.get_yticklabels()]


def bars(names):
    chances = pd.DataFrame(0.5, names, ["p", "low", "high"])
    return Bars(title="A title", chances=chances)


@pytest.mark.parametrize("narrow", [False, True])
def test_long_names_are_whole_and_do_not_touch(narrow):
    ax = drawing._laid_out(replace(bars(LONG), narrow=narrow), "").axes[0]
    assert rows_of(ax) == LONG
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert min(box.x0 for box in boxes) >= 0


def test_no_two_rows_share_a_label():
    names = [f"{'x' * 200}{n}{'y' * 200}" for n in range(3)]
    assert len(set(rows_of(drawing.plot(bars(names), "", Figure().add_subplot())))) == 3


def test_long_orders_are_told_apart_by_numbers():
    # Those on 9 are tied, so there are 3! orders, which differ only in the middle.
    ax = drawn(ru.initiative(dict(zip(LONG, [60, 9, 9, 9, 1], strict=False)), by="order"))
    middles = ["2 > 3 > 4", "2 > 4 > 3", "3 > 2 > 4", "3 > 4 > 2", "4 > 2 > 3", "4 > 3 > 2"]
    assert sorted(rows_of(ax)) == [f"1 > {middle} > 5" for middle in middles]
    assert f"5 is {LONG[4]}" in " ".join(ax.texts[-1].get_text().split())


def test_a_league_of_long_names_fits_paper_and_a_phone():
    picture = ru.tournament([CAST[0] | {"name": name} for name in LONG]).picture(for_page=True)
    for vector, room in ((picture.wide, 690), (picture.narrow, 366)):
        svg = vector.svg.decode()
        points = float(re.search(r'width="([\d.]+)pt"', svg)[1])
        smallest = min(map(float, re.findall(r"font(?:-size)?: (?:\d+ )?([\d.]+)px", svg)))
        assert 10.2 <= smallest * vector.least_width / points < 10.3
        assert vector.least_width <= room
        assert "24th" in svg


@pytest.mark.parametrize("name", ["test", "tournament", "worth", "balance", "dice"])
def test_the_print_style_has_no_colour(here, name):
    result = VIEWS[name][0]()
    pixels = imread(result.save("chart.png", style="print"))
    assert np.ptp(pixels[..., :3], axis=2).max() < 0.01


@pytest.mark.parametrize("style", ["screen", "print"])
def test_win_shares_turn_at_a_half_and_losing_is_darkest(style):
    [image] = drawn(ru.encounters(CAST, "A", count=1), style=style).images
    lost, under, over, won = image.to_rgba(np.array([0, 0.48, 0.52, 1]))[:, :3]
    assert lost.sum() < min(under.sum(), over.sum(), won.sum())
    if style == "print":
        assert over[0] - under[0] > 0.25
    else:
        assert (lost[0] > lost[2], won[0] > won[2]) == (True, False)


@pytest.mark.parametrize("values", ["5..95:5", "1..3"])
def test_lines_are_named_without_a_legend_or_a_collision(values):
    ax = drawing._laid_out(ru.test(values).chart(None), "").axes[0]
    assert ax.get_legend() is None
    assert {"any pass", "matched failure"} < {text.get_text() for text in ax.texts}
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_long_footer_keeps_clear_of_the_axis():
    figure = drawing._laid_out(replace(bars(LONG), x="chance", narrow=True), " ".join(LONG))
    label = figure.axes[0].xaxis.label
    figure.draw_without_rendering()
    assert figure.texts[0].get_window_extent().y1 < label.get_window_extent().y0


def test_worth_has_a_panel_for_each_statistic_by_its_full_name():
    ax = drawn(ru.worth(*DUEL))
    assert {"Weapon Skill", "Strength", "Toughness"} < {text.get_text() for text in ax.texts}


def test_a_title_is_the_users_own_text(cli):
    assert cli("dice", "d4", "--plot", "c.svg", "--title", "$5 and $6").status == 0
    assert "<!-- $5 and $6 -->" in Path("c.svg").read_text("utf-8")


@pytest.mark.parametrize("option", ["--title Odds", "--style print", "--style neon --plot c.png"])
def test_a_look_needs_a_chart_and_a_known_style(cli, option):
    ran = cli(f"dice d4 -o t.csv {option}")
    assert (ran.status, ran.out) == (2, "")
    assert ("neon" if "neon" in option else "needs --plot") in ran.err
    assert not Path("t.csv").exists()
    with pytest.raises(ru.RollunderError, match="is a table"):
        ru.dice("d4").save("t.csv", title="Odds")

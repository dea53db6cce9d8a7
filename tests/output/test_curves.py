"""A curve's headline, grid and chart, from figures that are made up to have each shape."""

import pandas as pd
import pytest

import rollunder as ru
from rollunder.output.charts import Bars, Heat, Lines
from rollunder.output.curve import Curve
from rollunder.output.key_figures import KeyFigures
from rollunder.output.trends import trend_of


def curve(lines, xs=(1, 2, 3), others=(None,), half=0.0, **about):
    """`lines` has each line's figures at `xs`. Each value of `others` adds itself to them."""

    def figures(n, more):
        p = pd.Series({name: line[n] + (more or 0) for name, line in lines.items()})
        rows = pd.DataFrame({"p": p, "low": p - half, "high": p + half})
        return KeyFigures(rows, "share", **about)

    keys = ["x"] if others == (None,) else ["x", "y"]
    return Curve(
        keys, {(x, y)[: len(keys)]: figures(n, y) for n, x in enumerate(xs) for y in others}
    )


@pytest.mark.parametrize(
    ("line", "half", "told"),
    [
        ([0.2, 0.4, 0.8], 0, "rises from 20% to 80%, and crosses 50% between 2 and 3"),
        ([0.8, 0.5, 0.2], 0, "falls from 80% to 20%, and crosses 50% at 2"),
        ([0.8, 0.51, 0.2], 0.02, "falls from 80% to 20%, and crosses 50% near 2"),
        ([0.2, 0.7, 0.3], 0, "starts at 20%, peaks at 70% at 2 and ends at 30%"),
        ([0.4, 0.1, 0.3], 0, "starts at 40%, dips to 10% at 2 and ends at 30%"),
        ([0.49, 0.5, 0.51], 0.02, "stays near 50.0%"),
        ([0.3, 0.3, 0.3], 0, "stays at 30.0%"),
    ],
)
def test_one_line(line, half, told):
    found = trend_of(curve({"": line}, half=half, level=0.5))
    assert found == f"as x goes from 1 to 3, the share {told}"


def test_a_range_that_runs_down_is_told_upwards():
    assert "from 1 to 3, the share falls" in trend_of(curve({"": [0.1, 0.2, 0.3]}, xs=(3, 2, 1)))


def test_a_small_move_gets_the_digits_that_show_it():
    found = trend_of(curve({"": [0.649, 0.648, 0.646]}, others=(0, 0.2)))
    assert "falls from 64.9% to 64.6% with y 0," in found


def test_a_value_with_no_figure_is_no_end_of_the_curve():
    assert trend_of(curve({"": [0.2, 0.4, float("nan")]})).startswith("as x goes from 1 to 2,")


def test_the_main_line_stays_even_if_it_never_moves():
    found = curve({"size": [4, 4, 4], "cost": [1, 2, 3.5]}, unit="number", asides=["cost"])
    assert trend_of(found).endswith("the size stays at 4")


def test_peers():
    apart = {"Ann": [0.5, 0.8, 0.6], "Bo": [0.5, 0.2, 0.4]}
    assert trend_of(curve(apart, peers=True)) == (
        "the gap from best to worst goes from 0 points at x 1, through 60 at 2, to 20 at 3. "
        "The share rises most for Ann (50% to 60%) and falls most for Bo (50% to 40%)"
    )
    assert trend_of(curve(apart, half=0.31, peers=True)) == "all stay level at every x"


def test_lines_that_move_alike_have_no_leader():
    assert "rises alike on every line" in trend_of(
        curve({"a": [0, 0.1, 0.2], "b": [0.1, 0.2, 0.3]})
    )


def test_two_keys():
    both = curve({"": [0.2, 0.4, 0.6]}, others=(0, 0.2), level=0.5)
    assert trend_of(both).endswith("between 2 and 3 with y 0, and between 1 and 2 with y 0.2")
    assert list(both.chart("").series) == ["y 0", "y 0.2"]
    table = both.table("")
    assert (table.header, table.rows[2]) == (["x", "y 0", "y 0.2"], ["3", "60%", "80%"])


def test_words():
    ways = curve({"": [0.3, 0.6, 0.5]}, xs=("first", "weakest", "random"))
    assert (
        trend_of(ways) == "the share is highest with x weakest (60%), and lowest with first (30%)"
    )


@pytest.mark.parametrize(
    ("lines", "more", "kind"),
    [
        (2, {}, Lines),
        (13, {}, Heat),
        (2, {"others": (0, 0.1)}, Heat),
        (1, {"xs": "abc"}, Bars),
        (2, {"xs": "abc"}, Heat),
    ],
)
def test_the_kind_of_chart(lines, more, kind):
    assert type(curve({str(n): [0.1, 0.2, 0.3] for n in range(lines)}, **more).chart("")) is kind


@pytest.mark.parametrize(
    ("ask", "figures"),
    [
        (lambda: ru.test(50, vary="modifier=0,10"), [0.5, 0.6]),
        (lambda: ru.test(50, by="roll", vary="modifier=0,10"), [50.5, 50.5]),
        (lambda: ru.dice(vary="expression=D6,2D6"), [3.5, 7]),
        (lambda: ru.group("50*2", vary="modifier=0,10"), [0.25, 0.25, 0.75, 0.36, 0.36, 0.84]),
        (lambda: ru.initiative("warband.csv", vary="Ogryn:I=1,99"), None),
        (lambda: ru.balance("warband.csv", band="0%..100%", vary="Ogryn:T=50,90"), None),
        (lambda: ru.spend("warband.csv", "Cultist", "Ogryn", vary="points=1,2"), None),
        (lambda: ru.opposed(60, 40, vary="flip-b=no,yes"), None),
        (lambda: ru.extended(50, 20, vary="against=40,60"), None),
        (lambda: ru.population("party.csv", "Zealot", vary="rounding=up,down"), None),
        (lambda: ru.compare("imperium", "brp", targets=50, vary="against=40,60"), None),
        (lambda: ru.worth("warband.csv", "Cultist", "Ogryn", span=1, vary="step=1,20"), None),
        *(
            (
                lambda by=by: ru.fight(
                    "warband.csv", "Cultist", "Ogryn", by=by, trials=50, vary="Cultist:count=1,2"
                ),
                None,
            )
            for by in ("rounds", "fighter", "fate", "losses", "measure")
        ),
    ],
)
def test_each_commands_figures(here, ask, figures):
    result = ask()
    assert not result.table.duplicated(result.key_columns).any()
    assert not result.curve.duplicated([*result.varied, "line"]).any()
    assert result.varied[0] in result.headline
    assert result.varied[0] in str(result).splitlines()[0]
    assert not any("Cultist 1" in line for line in result.curve.line)
    if figures:
        assert result.curve.p.tolist() == pytest.approx(figures)


def test_a_curve_is_saved_and_drawn(cli, here):
    line = "worth warband.csv Guardsman Ogryn --span 1 --vary T=40,50 --vary Ogryn:S=60,90"
    assert cli(f"{line} --plot a.svg --style print -o a.xlsx").status == 0
    assert list(pd.read_excel("a.xlsx"))[:3] == ["T", "Ogryn:S", "stat"]
    assert (here / "a.svg").stat().st_size
    assert cli(f"{line} -o warband.csv").status == 2

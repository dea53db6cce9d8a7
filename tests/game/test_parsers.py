"""The formula and dice parsers: any text gives a result or our own error."""

import math
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rollunder as ru
from rollunder.game.dice.distribution import distribution_of
from rollunder.game.dice.notation import parse_dice
from rollunder.game.dice.throw import throw
from rollunder.game.formulas.formula import Formula

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=400)


def jumble(*pieces):
    return st.text(max_size=30) | st.lists(st.sampled_from(pieces), max_size=12).map("".join)


@seeded
@given(
    jumble(
        *[
            "x",
            "1",
            "0",
            "05",
            ".5",
            "1e9",
            "99999999999999",
            "+",
            "-",
            "*",
            "/",
            "**",
            "(",
            ")",
            ",",
            "<",
            "==",
            ".",
            "[",
            "]",
            "'",
            "#",
            "\\",
            "\x00",
            "\n",
            "é",
            "min",
            "round",
            "lambda:",
            "true",
        ],
        " if ",
        " else ",
        " not ",
        " and ",
    )
)
def test_any_formula_gives_a_whole_number_or_our_error(text):
    with suppress(ru.RollunderError):
        formula = Formula(text)
        assert isinstance(formula.number(dict.fromkeys(formula.names, 3)), int)


@seeded
@given(
    jumble(
        *[
            "d",
            "D",
            "%",
            "0",
            "1",
            "2",
            "6",
            ".5",
            "kh",
            "kl",
            "dl",
            "k",
            "+",
            "-",
            "*",
            "/",
            "x",
            "(",
            ")",
            "!",
            "²",
            "٣",
        ],
        " ",
    )
)
def test_any_dice_give_a_distribution_or_our_error(text):
    with suppress(ru.RollunderError):
        dice = parse_dice(text)
        if dice.count < 30:
            assert distribution_of(dice, "up").chances.sum() == pytest.approx(1)


modifiers = st.sampled_from(
    ["!", "!!", "x", "xo", "r", "ro", "rr", "min", "kh", "dh", "<", ">=", "=", "1", "2", "6", "-"]
)
pools = st.tuples(st.sampled_from(["d1", "D2", "3d6", "2W4"]), st.lists(modifiers, max_size=4)).map(
    lambda parts: parts[0] + "".join(parts[1])
)


@seeded
@given(pools)
def test_any_modifiers_throw_only_what_their_table_has_or_give_our_error(text):
    with suppress(ru.RollunderError):
        dice = parse_dice(text)
        table = distribution_of(dice, "up")
        assert table.chances.sum() == pytest.approx(1, abs=1e-12)
        assert np.isin(throw(dice, "up", np.random.default_rng(1), 200), table.totals).all()


@seeded
@given(st.lists(pools | st.sampled_from([" ", "+", '"', "'", "(", ")", "f", "W6"])).map("".join))
def test_any_formula_with_dice_is_read_or_gives_our_error(text):
    with suppress(ru.RollunderError):
        assert all(name in text for name in Formula(text, dice=True).names)


def test_names_that_look_like_dice_stay_names():
    names = Formula("W6 + d6_bonus + d20roll + 1W6", dice=True).names
    assert names == {"W6", "d6_bonus", "d20roll"}


@pytest.mark.parametrize("text", ["4D6 D1", "'D6'", '"D6"', "f D6"])
def test_a_formula_has_no_strings(text):
    with pytest.raises(ru.RollunderError):
        Formula(text, dice=True)


def combined(parts):
    """A formula's text beside its value, worked out with Python's own fractions."""
    ways = {
        "({} + {})": lambda a, b: a + b,
        "({} - {})": lambda a, b: a - b,
        "({} * {})": lambda a, b: a * b,
        "({} / (abs({}) + 1))": lambda a, b: a / (abs(b) + 1),
        "min({}, {})": min,
        "max({}, {})": max,
        "({} < {})": lambda a, b: Fraction(a < b),
        "({} == {})": lambda a, b: Fraction(a == b),
        "(1 if {} and not {} else 0.25)": lambda a, b: (
            Fraction(1) if a and not b else Fraction(1, 4)
        ),
        "(floor({}) + ceil({}))": lambda a, b: Fraction(math.floor(a) + math.ceil(b)),
        "(round({}) * -{})": lambda a, b: math.floor(a + Fraction(1, 2)) * -b,
    }
    triples = st.tuples(st.sampled_from(list(ways)), parts, parts)
    return triples.map(lambda t: (t[0].format(t[1][0], t[2][0]), ways[t[0]](t[1][1], t[2][1])))


numbers = st.sampled_from(["0", "1", "2", "7", "-3", "0.1", "2.5", "-7.5"]).map(
    lambda n: (n, Fraction(n))
)


@seeded
@given(st.recursive(numbers, combined, max_leaves=8))
def test_formulas_agree_with_exact_fractions(pair):
    result = Formula(pair[0]).exact({})
    assert Fraction(int(result.numerator), int(result.denominator)) == pair[1]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("round(2.5)", 3),
        ("round(-2.5)", -2),
        ("0.1 + 0.2 == 0.3", 1),
        ("1 < 2 < 2", 0),
        ("+".join("1" * 500), 500),
    ],
)
def test_where_python_would_get_it_wrong(text, value):
    assert Formula(text).number({}) == value

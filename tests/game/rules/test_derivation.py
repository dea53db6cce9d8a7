"""Chaining the formulas of `[derived]`."""

import rollunder as ru
from rollunder.game.rules.derivation import derive

GAME = """
statistics.V = { name = "Valour", aliases = ["Val"] }
statistics.W = { name = "Wit" }
test.passes = "roll <= target"
[derived]
both = "half + twice"
twice = "4 * half"
half = "Val / 2"
other = "W"
"""


def test_each_needed_value_is_worked_out_once_and_after_what_it_reads(here):
    (here / "game.toml").write_text(GAME)
    order = []

    def evaluate(key, formula, scope):
        order.append(key)
        return formula.number(scope)

    values = derive(ru.load_rules("game.toml"), ["both", "half"], {"V": 30}.__getitem__, evaluate)
    assert values == {"V": 30, "half": 15, "twice": 60, "both": 75}
    assert order == ["half", "twice", "both"]

"""`opposed`: both sides test, and the rolls are compared."""

from collections.abc import Mapping
from typing import Unpack

import numpy as np
import pandas as pd

from rollunder import limits, parsing
from rollunder.commands._declare import command
from rollunder.commands._options import ContestQuestion, rules_from
from rollunder.commands._results import WINS, basis, labels
from rollunder.game.rolls.attempt import Attempt
from rollunder.game.rolls.opposed import OUTCOMES, contest, keys_for_contest
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Chart, Heat, Lines
from rollunder.output.charts.makers import named_bars
from rollunder.output.key_figures import KeyFigures, named
from rollunder.output.result import Result
from rollunder.output.shapes import wide
from rollunder.output.tables import Table, grid
from rollunder.parsing import Values
from rollunder.words import percent, ranging

_NO_ROLL = "A side that makes no roll has the least margin: 0 on its pass, -1 on its fail."


class OpposedResult(Result):
    """What `opposed` returns."""

    keys = ("a", "b", "outcome")

    @property
    def topic(self) -> str:
        return "Opposed tests"

    def row_label(self, row: Mapping[str, str]) -> str:
        """Such as "60 against 50, A wins"."""
        values = [f"{side.upper()} at {row[side]}" for side in "ab" if side in row]
        if len(values) == 2:
            values = [f"{row['a']} against {row['b']}"]
        return ", ".join([*values, WINS.get(row["outcome"], row["outcome"])])

    def tables(self) -> list[Table]:
        table, percents = self.table, self.percents()
        if min(table.a.nunique(), table.b.nunique()) == 1:
            chances = wide(table, ["a", "b"], "outcome").rename(columns=WINS)
            return [grid("Opposed test", chances, percents, ["A", "B"])]
        sides = {words: wide(table[table.outcome == won], "a", "b") for won, words in WINS.items()}
        return [grid(f"Chance that {side}", p, percents, ["A \\ B"]) for side, p in sides.items()]

    def key_figures(self) -> KeyFigures:
        won = self.table[self.table.outcome == "a_wins"]
        names = won.a.astype(str) + " against " + won.b.astype(str)
        return KeyFigures(
            named(won, names if len(won) > 1 else [""]), "chance that A wins", level=0.5
        )

    def chart(self, view: str | None) -> Chart:
        table = self.table
        wins = table[table.outcome == "a_wins"]
        if len(wins) == 1:
            title = f"{table.a[0]} beats {table.b[0]} in {percent(table.p[0])} of contests"
            return named_bars(table, table.outcome.replace(WINS), title)
        least, most = percent(wins.p.min(), 0), percent(wins.p.max(), 0)
        title = f"A's chance to win {ranging(least, most)}"
        if min(table.a.nunique(), table.b.nunique()) > 1:
            cells = wide(wins, "a", "b").sort_index(ascending=False).sort_index(axis=1)
            return Heat(
                title=title,
                x="B's value",
                y="A's value",
                cells=cells,
                scale="chance that A wins, in %",
                turns=True,
            )
        moving, fixed = ("a", "b") if table.a.nunique() > 1 else ("b", "a")
        series = {
            WINS.get(outcome, outcome): rows.set_index(moving)
            for outcome, rows in table.groupby("outcome", sort=False)
        }
        title = f"With {fixed.upper()} at {table[fixed][0]}, {title}"
        return Lines(title=title, x=f"{moving.upper()}'s value", y="chance", series=series)


@command("A", "B", examples=["60 40", "30..70:10 30..70:10 --modifier-b -10"])
def opposed(
    a: Values,
    b: Values,
    **options: Unpack[ContestQuestion],
) -> OpposedResult:
    """Who wins an opposed test, for one pair or for ranges.

    An option with no side is for both, and adds to a side's own.

    Parameters
    ----------
    a : int, range or str
        Side A's value. Ranges such as "30..70:10" give every pair.
    b : int, range or str
        Side B's value.

    Returns
    -------
    OpposedResult
        Its `table` has a, b, outcome (a_wins, b_wins, tie or neither), p, low and high.

    Examples
    --------
    >>> ru.opposed(60, 40).table.p.tolist()
    [0.518, 0.238, 0.004, 0.24]
    """
    rules = rules_from(options)
    side_a, side_b = Attempt.read(rules, options, "a"), Attempt.read(rules, options, "b")
    values_a, values_b = np.array(parsing.values(a)), np.array(parsing.values(b))
    limits.rows(len(values_a) * len(values_b) * len(OUTCOMES))
    pairs_a, pairs_b = np.divmod(np.arange(len(values_a) * len(values_b)), len(values_b))
    mine = side_a.targets(rules, values_a)[pairs_a]
    theirs = side_b.targets(rules, values_b)[pairs_b]
    with Sampling.read(options).start() as sampler:
        estimate = contest(rules, mine, theirs, (side_a.changes, side_b.changes), sampler)
    columns = {
        "a": mine.value.repeat(len(OUTCOMES)),
        "b": theirs.value.repeat(len(OUTCOMES)),
        "outcome": labels(OUTCOMES, np.tile(np.arange(len(OUTCOMES)), len(mine))),
        **estimate.columns(),
    }
    used = [*side_a.keys(rules), *side_b.keys(rules), *keys_for_contest(rules)]
    assumed = [_NO_ROLL] if mine.no_roll or theirs.no_roll else []
    table = pd.DataFrame(columns, copy=False)
    return OpposedResult(table, basis(rules, used, sampler), assumed=assumed)

"""`dice`: the distribution of an expression."""

from dataclasses import replace
from functools import partial
from typing import Unpack

import pandas as pd
from numpy.random import Generator

from rollunder.commands._declare import command
from rollunder.commands._options import RulesQuestion, rules_from
from rollunder.commands._results import basis
from rollunder.game.dice.distribution import distribution_of
from rollunder.game.dice.notation import Dice, parse_dice
from rollunder.game.dice.sums import TooIntricateError
from rollunder.game.dice.throw import throw
from rollunder.game.ratios import Rounding
from rollunder.montecarlo.blocks import Job
from rollunder.montecarlo.histogram import Histograms
from rollunder.montecarlo.intervals import Estimate
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Chart, short
from rollunder.output.charts.makers import RUNNING, distribution
from rollunder.output.key_figures import KeyFigures, means
from rollunder.output.result import Result
from rollunder.output.tables import Table, distribution_table

_UNSEEN = 5e-5


class DiceResult(Result):
    """What `dice` returns."""

    expression: str

    keys = ("total",)
    views = tuple(RUNNING)

    def tables(self) -> list[Table]:
        shown = distribution_table(self.table, "total", self.expression, self.trials)
        p = self.table.p
        kept = int((p.cumsum() < 1 - _UNSEEN).sum()) + 1
        if not self.notes or kept + 1 >= len(p):
            return [shown]
        # Exploding dice end in a long run of totals that would all read as nothing.
        percents = self.percents()
        rest = percents(p[kept:].sum())
        return [replace(shown, rows=[*shown.rows[:kept], ["more", rest, rest, percents(1)]])]

    def key_figures(self) -> KeyFigures:
        return means(self.table, "total", [""] * len(self.table), self.trials, "mean total")

    def chart(self, view: str | None) -> Chart:
        parts = {short(self.expression): self.table.set_index("total").p}
        return distribution(self.trials, parts, "total", view)


@command("EXPRESSION", examples=["2d6+3", "4d6kh3", "1d10x+5", "D10/4 --to-half"])
def dice(
    expression: str,
    *,
    to_half: bool = False,
    **options: Unpack[RulesQuestion],
) -> DiceResult:
    """The distribution of a dice expression.

    A fraction rounds once, at the end, the game's way.

    Parameters
    ----------
    expression : str
        Such as 2d6+3, D100, 4d6kh3, 1d10x (exploding), 2d6ro1 (reroll once) or 2d6min2.
    to_half : bool
        Round to the half, as distances and times may.

    Returns
    -------
    DiceResult
        Its `table` has total, p, low and high.

    Examples
    --------
    >>> ru.dice("D6/4", to_half=True).table.total.tolist()
    [0.5, 1.0, 1.5]
    """
    rules, thrown = rules_from(options), parse_dice(str(expression))
    rounding, parts = rules.settings.rounding, 2 if to_half else 1
    with Sampling.read(options).start() as sampler:
        exact = None
        try:
            # Also when simulating, since this finds a division by zero that no trial might.
            if sampler.exact() or "/" in thrown.text:
                exact = distribution_of(thrown, rounding, parts)
        except TooIntricateError:
            if sampler.method == "exact":
                raise
        if exact and sampler.exact():
            totals, estimate = exact.totals, Estimate.exact(exact.chances)
        else:
            job = Job(partial(_count_totals, thrown, rounding, parts), 2**17, Histograms.estimate)
            tally = sampler.simulate([job])[0]
            totals, estimate = tally.counts.values[0], tally.estimate
    columns = {"total": totals / 2 if to_half else totals, **estimate.columns()}
    used = ["rounding"] if {"/", "."} & {*thrown.text} else []
    table = pd.DataFrame(columns, copy=False)
    return DiceResult(table, basis(rules, used, sampler), thrown.text, notes=thrown.tails)


def _count_totals(
    thrown: Dice, rounding: Rounding, parts: int, rng: Generator, trials: int
) -> Histograms:
    return Histograms.of([throw(thrown, rounding, rng, trials, parts)])

"""Checks simulated tables against their exact values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollunder.montecarlo.intervals import chernoff_exponent, chernoff_threshold, wilson
from rollunder.output.result import Result
from rollunder.words import counted, percent


@dataclass(frozen=True)
class Agreement:
    """How one simulated table compares with the exact one."""

    figures: int
    uncertain: int  # those that are neither impossible nor certain
    covered: int  # of the uncertain, by their intervals
    largest_gap: float
    largest_surprise: float


def with_exact(simulated: Result, exact: Result) -> pd.DataFrame:
    """The simulated table with a column of exact chances. Every row of either is there once."""
    keys = simulated.key_columns

    def numbered(table: pd.DataFrame) -> pd.DataFrame:
        # Rows with the same keys are paired in order.
        return table.assign(nth=table.groupby(keys or (lambda _: 0), dropna=False).cumcount())

    truth = numbered(exact.table[keys]).assign(exact=exact.table.p, place=range(len(exact.table)))
    table = numbered(simulated.table).merge(truth, how="left", on=[*keys, "nth"])
    unseen = truth[~truth.place.isin(table.place)]
    if len(unseen):
        # What never came up in the trials still counts in the exact totals, and in the check.
        never = wilson(np.zeros(len(unseen)), simulated.trials or 1).columns()
        table = pd.concat([table, unseen.assign(**never)], ignore_index=True)
        table = table.sort_values("place", kind="stable", ignore_index=True)
    return table.drop(columns=["nth", "place"]).fillna({"exact": 0})


def agreement_of(table: pd.DataFrame, trials: int) -> Agreement:
    """Compare a table from `with_exact`, simulated in so many `trials`, with its exact column."""
    uncertain = table[(table.exact > 1e-12) & (table.exact < 1 - 1e-12)]
    covered = int(uncertain.exact.between(uncertain.low, uncertain.high).sum())
    surprises = chernoff_exponent(table.p.to_numpy(), table.exact.to_numpy(), trials)
    gap = float(np.abs(table.p - table.exact).max())
    return Agreement(len(table), len(uncertain), covered, gap, float(surprises.max()))


def verdict(agreements: Sequence[Agreement]) -> tuple[bool, str]:
    """Whether a report's simulated figures agree with the exact ones, and a paragraph on that.

    The most surprising figure is judged against a limit that allows for multiple comparisons.
    """
    if not agreements:
        return True, "No simulated figure here has an exact value to be checked against."
    figures = sum(each.figures for each in agreements)
    agrees = max(each.largest_surprise for each in agreements) < chernoff_threshold(figures)
    uncertain = sum(each.uncertain for each in agreements)
    covered = sum(each.covered for each in agreements) / max(uncertain, 1)
    gap = 100 * max(each.largest_gap for each in agreements)
    outcome = "All agree" if agrees else "Some DISAGREE, so do not rely on this report"
    return agrees, (
        f"Checked against exact values: {counted(figures, 'simulated figure')}. "
        f"{outcome}. The largest gap is {gap:.2f} points. The test allows for the number of "
        "comparisons, so that luck alone fails it in under 1 report in 1,000. "
        f"{percent(covered)} of the 95% intervals hold the exact value; the rows of a table "
        "often share their dice, so this share varies more than it would for separate rolls."
    )

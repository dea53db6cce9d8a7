"""Grades talents by what they gain for their cost, and ranks them where the dice can."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollunder.errors import RollunderError
from rollunder.game.rules.rules import Rules
from rollunder.search.measures import Measure

TRAP, WEAK, FAIR, MUST_TAKE = VERDICTS = ("trap", "weak", "fair", "must-take")
_FREE = 0.1  # of the usual cost. A talent that is free is judged as if it cost this much.


def usual_cost(rules: Rules) -> float:
    """The median of the talents' costs, or 1 if none has any."""
    return float(np.median([each.cost for each in rules.talents.values() if each.cost] or [1]))


@dataclass(frozen=True)
class TalentScale:
    """The gains that part the verdicts, for a talent of the usual cost, as shares."""

    trap: float  # under this
    weak: float  # under this
    must_take: float  # this or more

    def __post_init__(self) -> None:
        if not self.trap <= self.weak <= self.must_take:
            raise RollunderError(
                f"--trap ({100 * self.trap:g}%), --weak ({100 * self.weak:g}%) and --must-take "
                f"({100 * self.must_take:g}%) must rise in that order."
            )

    @property
    def edges(self) -> tuple[float, float, float]:
        return self.trap, self.weak, self.must_take

    def verdicts(self, merits: pd.Series) -> list[str]:
        return [VERDICTS[n] for n in np.searchsorted(self.edges, merits.round(12), "right")]

    def graded(self, table: pd.DataFrame, rules: Rules, measure: Measure) -> pd.DataFrame:
        """A table of gains with each one's verdict, sure and rank, and each member's best first."""
        merit = merits(table, rules, measure)
        table = table.assign(verdict=self.verdicts(merit.gain))
        table["sure"] = np.equal(self.verdicts(merit.low), self.verdicts(merit.high))
        by_member = merit.groupby("name", sort=False)
        ranks = pd.concat(_ranks(own) for _, own in by_member)
        return table.assign(rank=ranks).loc[ranks.index].reset_index(drop=True)


def merits(table: pd.DataFrame, rules: Rules, measure: Measure) -> pd.DataFrame:
    """Each gain as a verdict sees it: as a share, for the usual cost, and with more as better."""
    usual, helps = usual_cost(rules), measure.benefits(table)
    weights = usual / table.cost.fillna(usual).replace(0, _FREE * usual) / measure.scale
    return helps.assign(**{end: helps[end] * weights for end in ("gain", "low", "high")})


def _ranks(merit: pd.DataFrame) -> pd.Series:
    """From 1, in order. One whose interval meets that of the first of a rank is level with it."""
    ordered = merit.sort_values("gain", ascending=False, kind="stable")
    ranks, floor = [], np.inf
    for place, (low, high) in enumerate(zip(ordered.low, ordered.high, strict=True), 1):
        if high < floor - 1e-12:
            rank, floor = place, low
        ranks.append(rank)
    return pd.Series(ranks, ordered.index)

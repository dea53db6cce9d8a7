"""Puts fitted points on the designer's scale, and holds them against the listed prices.

Each array of draws is [draw, row]. The first draw is the fit itself. The rest are drawn from its
covariance, and go through the same arithmetic, so that their quantiles give an interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollunder.arrays import Floats

_MEDIAN = 100
# A smaller error than this is not worth a designer's change, however sure it is.
_TOLERANCE = 1.1


@dataclass(frozen=True)
class Scale:
    """Fights fix only the ratios of points. This chooses their unit."""

    costs: Floats  # for each of the roster, or NaN
    anchor: tuple[int, float] | None  # whose points are fixed, and at what

    def of(self, draws: Floats) -> Floats:
        """The draws on this scale: by the anchor, or the costs, or else with a median of 100."""
        cast = draws[:, : len(self.costs)]
        if self.anchor:
            return np.asarray(draws / cast[:, [self.anchor[0]]] * self.anchor[1])
        if (self.costs > 0).any():
            return draws * _rate(cast, self.costs)
        return np.asarray(draws / np.median(cast, axis=1, keepdims=True) * _MEDIAN)


def _rate(draws: Floats, listed: Floats) -> Floats:
    """The listed price of a point, as [draw, 1].

    It is a median, so that one bad price does not condemn the others.
    """
    usable = (listed > 0) & (draws[0] > 0)
    ratios = listed[usable] / np.maximum(draws[:, usable], 1e-9)
    return np.asarray(np.exp(np.median(np.log(ratios), axis=1, keepdims=True)))


def bounds(draws: Floats) -> Floats:
    """The 95% percentile interval, as [low or high, row]."""
    low, high = np.quantile(draws[1:], [0.025, 0.975], axis=0)
    return np.array([np.minimum(low, draws[0]), np.maximum(high, draws[0])])


def price_list(
    key: str, names: Sequence[str], draws: Floats, heading: str, listed: Floats
) -> pd.DataFrame:
    """Points and intervals. Beside any listed prices, the fair ones in that unit, and a verdict."""
    table = pd.DataFrame({key: names, "points": draws[0]})
    if not np.isnan(listed).all():
        table[heading] = listed
    table["low"], table["high"] = bounds(draws)
    if ((listed > 0) & (draws[0] > 0)).sum() > 1:
        fair = np.maximum(draws * _rate(draws, listed), 0)
        low, high = bounds(fair)
        cheap = (listed < low) & (listed * _TOLERANCE < fair[0])
        dear = (listed > high) & (listed > fair[0] * _TOLERANCE)
        table[f"fair_{heading}"] = fair[0]
        table["verdict"] = np.select([cheap, dear], ["bargain", "overpriced"], "")
    return table

"""How far a simulated number may be from the truth."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rollunder.arrays import Array, Floats

Numbers: TypeAlias = float | Array
_Index: TypeAlias = int | slice | Array

Z95 = 1.959963984540054
_FALSE_ALARMS = 0.001  # the chance that noise passes for a difference anywhere in a table
_FIELDS = ("p", "low", "high")


@dataclass(frozen=True)
class Estimate:
    """Numbers with their 95% confidence intervals, as three arrays of one shape.

    `p` is the point estimate: usually a chance, but also a mean or a difference. `low` and `high`
    are equal to it when it is exact.
    """

    p: Floats
    low: Floats
    high: Floats

    @staticmethod
    def exact(numbers: ArrayLike) -> "Estimate":
        p = np.asarray(numbers, float)
        return Estimate(p, p, p)

    @staticmethod
    def stacked(parts: "list[Estimate]") -> "Estimate":
        """Estimates of one shape as one, with a new first axis: [part, ...]."""
        return Estimate(*(np.array([getattr(part, end) for part in parts]) for end in _FIELDS))

    def __getitem__(self, rows: _Index | tuple[_Index, ...]) -> "Estimate":
        return Estimate(self.p[rows], self.low[rows], self.high[rows])

    def columns(self) -> dict[str, Floats]:
        """The flattened columns of a table of chances."""
        # Sums of floats can stray a hair outside 0 to 1.
        return {end: getattr(self, end).ravel().clip(0, 1) for end in _FIELDS}

    @property
    def widest(self) -> float:
        """The greatest half-width of any interval, which is what --precision bounds."""
        return float(np.max(self.high - self.low, initial=0)) / 2


def beyond_noise(comparisons: int) -> float:
    """The z-score past which a difference is real, when `comparisons` figures are compared.

    It is a two-sided test, with the Bonferroni correction.
    """
    return NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / max(comparisons, 1))


def wilson(counts: Numbers, trials: Numbers) -> Estimate:
    """The Wilson score interval for `counts` successes in `trials`, in their broadcast shape.

    Unlike the normal approximation, it keeps its coverage for chances near 0 and 1.
    """
    trials = np.asarray(trials, float)
    p = np.asarray(counts / trials)
    shrink = Z95**2 / trials
    centre = (p + shrink / 2) / (1 + shrink)
    half = np.sqrt(shrink * p * (1 - p) + shrink**2 / 4) / (1 + shrink)
    return Estimate(p, np.where(p == 0, 0, centre - half), np.where(p == 1, 1, centre + half))


def mean(total: Numbers, squares: Numbers, trials: Numbers) -> Estimate:
    """A sample mean with its normal interval, from the sum and the sum of squares.

    The arguments broadcast together. Where there are no trials, the mean is NaN.
    """
    trials = np.where(np.asarray(trials) > 0, trials, np.nan)
    average = np.asarray(total / trials)
    half = Z95 * np.sqrt(np.maximum(squares / trials - average**2, 0) / np.maximum(trials - 1, 1))
    return Estimate(average, average - half, average + half)


def paired(total: Numbers, squares: Numbers, trials: Numbers) -> Estimate:
    """The mean of paired differences, each from -1 to 1, from their sum and sum of squares.

    The interval adds two pseudo-observations, of +1 and -1, so that it has some width even when
    no pair has differed yet. The point estimate leaves them out.
    """
    padded = mean(total, squares + 2, trials + 2)
    gain = np.asarray(total / trials)
    return Estimate(gain, np.minimum(padded.low, gain), np.maximum(padded.high, gain))


def chernoff_exponent(p: Floats, truth: Floats, trials: Numbers) -> Floats:
    """Minus the log of the Chernoff bound on seeing the share `p` when the chance is `truth`.

    That is `trials` times the Kullback-Leibler divergence of the two, element by element. Unlike
    a z-score, it holds for results that turn up only a few times.
    """
    tiny = 1e-300
    truth = np.clip(truth, tiny, 1 - 1e-16)
    hits = p * np.log(np.maximum(p, tiny) / truth)
    misses = (1 - p) * np.log(np.maximum(1 - p, tiny) / (1 - truth))
    return np.asarray(trials * (hits + misses))


def chernoff_threshold(comparisons: int, false_alarms: float = 0.001) -> float:
    """The Chernoff exponent past which a share disagrees with its true chance.

    Luck alone passes it, in any of the `comparisons`, with a chance of at most `false_alarms`:
    two tails each, with the Bonferroni correction.
    """
    return math.log(2 * max(comparisons, 1) / false_alarms)

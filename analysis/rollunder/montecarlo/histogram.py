"""Counts of numbers whose range is not known beforehand."""

from dataclasses import dataclass

import numpy as np

from rollunder import limits
from rollunder.arrays import Ints
from rollunder.montecarlo.intervals import Estimate, wilson


@dataclass(frozen=True)
class Histograms:
    """For each of several quantities, the values that came up and how often."""

    values: list[Ints]  # [quantity][value]
    counts: list[Ints]  # [quantity][value]

    @staticmethod
    def of(samples: list[Ints]) -> "Histograms":
        """From the samples of each quantity, as [quantity][trial]."""
        found = [np.unique(sample, return_counts=True) for sample in samples]
        return Histograms([values for values, _ in found], [counts for _, counts in found])

    def __add__(self, other: "Histograms") -> "Histograms":
        total = Histograms([], [])
        for n, mine in enumerate(self.values):
            values, index = np.unique(np.r_[mine, other.values[n]], return_inverse=True)
            total.values.append(values)
            total.counts.append(np.bincount(index, np.r_[self.counts[n], other.counts[n]]))
        limits.rows(sum(map(len, total.values)))
        return total

    def estimate(self, trials: int) -> Estimate:
        """The chance of each value, with the quantities end to end."""
        return wilson(np.concatenate(self.counts), trials)

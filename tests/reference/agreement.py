"""Comparing a result with the truth: to rounding when exact, within chance when simulated."""

from collections import Counter
from dataclasses import dataclass
from math import inf, log, sqrt
from statistics import NormalDist

import pytest

# Per table. The suite compares a few thousand, so new random streams would rarely upset even one.
FALSE_ALARM = 1e-5


def z_bound(comparisons):
    return -NormalDist().inv_cdf(FALSE_ALARM / (2 * comparisons))


def deviance(share, truth, trials):
    """The square of a likelihood-ratio z. Unlike the usual z, it can be trusted for rare events."""
    total = 0
    for seen, expected in ((share, truth), (1 - share, 1 - truth)):
        if seen > 1e-12:
            total += seen * log(seen / expected) if expected > 0 else inf
    return max(2 * trials * total, 0)


def chances(table, *columns):
    """A result's `p`, added up by the given columns."""
    keys = [table[column].tolist() for column in columns]
    found = Counter()
    for key, p in zip(zip(*keys, strict=True), table.p.tolist(), strict=True):
        found[key if len(columns) > 1 else key[0]] += p
    return found


def assert_exact(found, truth, within=1e-10):
    assert truth, "nothing to compare"
    for key in {*found, *truth}:
        got, wanted = found.get(key, 0), float(truth.get(key, 0))
        assert abs(got - wanted) <= within, f"{key}: {got} should be {wanted}"


def assert_sampled(found, truth, trials):
    assert truth, "nothing to compare"
    keys = {*found, *truth}
    bound = z_bound(len(keys))
    for key in keys:
        got, wanted = found.get(key, 0), float(truth.get(key, 0))
        assert abs(got * trials - round(got * trials)) < 1e-4, f"{key}: {got} is not a tally"
        z = sqrt(deviance(got, wanted, trials))
        assert z <= bound, f"{key}: {got} should be {wanted} (z {z:.1f}, bound {bound:.1f})"


def assert_samples_alike(found, trials, other, other_trials):
    """For when the truth is itself only a sample."""
    assert other, "nothing to compare"
    keys = {*found, *other}
    bound = z_bound(len(keys))
    for key in keys:
        one, two = found.get(key, 0), other.get(key, 0)
        pooled = (one * trials + two * other_trials) / (trials + other_trials)
        z = sqrt(deviance(one, pooled, trials) + deviance(two, pooled, other_trials))
        assert z <= bound, f"{key}: {one} against {two} (z {z:.1f}, bound {bound:.1f})"


def mean_and_spread(weights):
    total = sum(weights.values())
    mean = sum(value * weight for value, weight in weights.items()) / total
    return mean, sqrt(sum((value - mean) ** 2 * w for value, w in weights.items()) / total)


def assert_mean(found, weights, samples, comparisons):
    """Check a mean of `samples` draws from `weights`. The truth supplies the spread."""
    mean, spread = mean_and_spread(weights)
    allowed = z_bound(comparisons) * spread / sqrt(samples) + 1e-9 * abs(mean)
    assert abs(found - mean) <= allowed, f"the mean {found} should be {mean} within {allowed}"


@dataclass(frozen=True)
class Way:
    """How a question is asked, and so how near its answer has to be."""

    trials: int | None = None
    seed: int = 1

    @property
    def options(self):
        if self.trials is None:
            return {"method": "exact"}
        return {"trials": self.trials, "seed": self.seed, "workers": 1}

    def check(self, found, truth, within=1e-10):
        if self.trials is None:
            assert_exact(found, truth, within)
        else:
            assert_sampled(found, truth, self.trials)


EXACT = Way()


def ways(seed, trials=100_000):
    return EXACT, Way(trials, seed)


def both_ways(trials=200_000):
    return pytest.mark.parametrize("way", ways(1, trials), ids=["exact", "simulated"])

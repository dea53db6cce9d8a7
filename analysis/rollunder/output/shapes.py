"""Reshapes tidy tables, for both the printed tables and the charts."""

import math

import numpy as np
import pandas as pd

from rollunder.montecarlo.intervals import Z95, wilson


def wide(table: pd.DataFrame, rows: str | list[str], columns: str) -> pd.DataFrame:
    """A pivot of `p`, in the order in which things first appear. It adds up what it merges."""
    keys = [rows] if isinstance(rows, str) else rows
    grid = table.groupby([*keys, columns], sort=False, dropna=False).p.sum().unstack(columns)
    order = table[keys].drop_duplicates().set_index(keys).index
    return grid.reindex(index=order, columns=table[columns].unique())


def with_interval(p: pd.Series, trials: int | None) -> pd.DataFrame:
    """Sums of one distribution's rows, with the interval that such a sum has."""
    p = p.clip(0, 1)
    ends = wilson(p.to_numpy() * trials, trials) if trials else None
    return pd.DataFrame({"p": p, "low": ends.low if ends else p, "high": ends.high if ends else p})


def at_least(p: pd.Series) -> pd.Series:
    """For chances in rising order of number, the chance of each number or more."""
    return p[::-1].cumsum()[::-1]


def mean_of(numbers: pd.Series, p: pd.Series, trials: int | None) -> tuple[float, float]:
    """A distribution's mean, and the half-width of its interval."""
    numbers, p = np.asarray(numbers, float), np.asarray(p) / np.sum(p)
    mean = float(numbers @ p)
    return mean, Z95 * math.sqrt(float((numbers - mean) ** 2 @ p) / trials) if trials else 0.0


def digits_for(half: float) -> int:
    """Decimals down to the first figure of an interval's half-width."""
    return max(0, -math.floor(math.log10(float(f"{half:.0e}")))) if half > 0 else 2


def plus_minus(mean: float, half: float) -> str:
    """A mean and the half-width of its interval, to the digits that the interval supports."""
    digits = digits_for(half)
    return f"{round(mean, digits) + 0.0:,.{digits}f}" + (f" ± {half:.{digits}f}" if half else "")


def quantile(numbers: pd.Series, p: pd.Series, share: float) -> float:
    """The least of the rising `numbers` at which their chances `p` add up to `share` of all."""
    reached = np.cumsum(np.asarray(p)) >= share * np.sum(p) - 1e-12
    found: float = np.asarray(numbers)[reached.argmax()].item()
    return found

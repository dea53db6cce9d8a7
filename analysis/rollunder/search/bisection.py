"""Finds the value that comes nearest a goal, where each try is too dear to try them all."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

_FIRST_TRIES = 8


def tries_towards(
    goal: float, count: int, start: int, measured: Callable[[Sequence[int]], Sequence[float]]
) -> dict[int, float]:
    """The measure at some of `count` values in order, by their places. `measured` gives those.

    An even grid comes first, so the measure need not only rise or only fall. Where it crosses the
    goal, bisection narrows the crossing that is nearest the place `start`.
    """
    grid = np.unique(np.linspace(0, count - 1, _FIRST_TRIES).round().astype(int)).tolist()
    grid = sorted({*grid, start})
    tried = dict(zip(grid, measured(grid), strict=True))

    def crosses(low: int, high: int) -> bool:
        return (tried[low] - goal) * (tried[high] - goal) <= 0

    crossings = [pair for pair in pairwise(grid) if crosses(*pair)]
    if not crossings:
        return tried
    low, high = min(crossings, key=lambda pair: abs(sum(pair) / 2 - start))
    while high - low > 1:
        middle = (low + high) // 2
        [tried[middle]] = measured([middle])
        low, high = (low, middle) if crosses(low, middle) else (middle, high)
    return tried

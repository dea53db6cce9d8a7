"""The exact chance of each total of one pool."""

import math

import numpy as np

from rollunder.arrays import Floats, Ints
from rollunder.errors import RollunderError
from rollunder.game.dice.pool import DicePool

MOST_STEPS = 2_000_000_000
# Dice with modifiers take full convolutions, whose cost is the square of this.
_MOST_TOTALS = 20_000


class TooIntricateError(RollunderError):
    """There is an exact answer, but it would take too long. Simulation still works."""


def totals_of(pool: DicePool) -> tuple[Ints, Floats]:
    """Each possible total, in rising order, and its chance."""
    if pool.plain:
        return np.arange(pool.kept, pool.most + 1), _plain(pool)
    if pool.most > _MOST_TOTALS:
        raise TooIntricateError
    die = _one_die(pool)
    if pool.kept < pool.count:
        chances = _capped(_kept(pool, die), pool.most)
    else:
        # Exponentiation by squaring, with convolution as the product.
        chances = die
        for bit in f"{pool.count:b}"[1:]:
            chances = _added(chances, chances, pool.most)
            if bit == "1":
                chances = _added(chances, die, pool.most)
    totals = np.flatnonzero(chances)
    return totals, chances[totals]


def _one_die(pool: DicePool) -> Floats:
    """The chance of each value of one die with its modifiers, indexed by that value."""
    faces = np.arange(pool.sides + 1)
    fair = (faces > 0) / pool.sides
    # Split the first roll's chances between the faces that roll again and those that stand.
    again = fair * np.isin(faces, pool.explodes or pool.rerolls)
    stands = fair - again
    if not pool.explodes:
        die = stands + again.sum() * fair if pool.once else stands / stands.sum()
        return np.asarray(np.bincount(faces.clip(pool.minimum), die), float)
    if pool.once:
        return np.pad(stands, (0, pool.sides)) + np.convolve(again, fair)
    # Each pass doubles the number of explosions that `die` allows for.
    die = stands
    while again.sum() > 1e-30:
        later = _added(again, die, pool.most)
        die = later + np.pad(die, (0, len(later) - len(die)))
        again = _added(again, again, pool.most)
    return die


def _added(one: Floats, other: Floats, most: int) -> Floats:
    """The distribution of the sum of two, each indexed by its total."""
    return _capped(np.convolve(one, other), most)


def _capped(chances: Floats, most: int) -> Floats:
    """Count every higher total as `most`, so that no chance is lost."""
    return chances if len(chances) <= most else np.r_[chances[:most], chances[most:].sum()]


def _plain(pool: DicePool) -> Floats:
    """The chance of each total, from the least."""
    if pool.kept < pool.count:
        return _kept(pool, np.full(pool.sides, 1 / pool.sides))
    chances = np.ones(1)
    for _ in range(pool.count):
        chances = _with_another_die(chances, pool.sides)
    return chances


def _with_another_die(chances: Floats, sides: int) -> Floats:
    """Convolve with a fair die. That is a moving average, worked out from cumulative sums."""
    size = len(chances) + sides - 1
    # Only the rising half is summed, then mirrored: subtraction would lose the far tail.
    half = (size + 1) // 2
    running = np.zeros(half)
    running[: len(chances)] = chances[:half]
    running = running.cumsum()
    running[sides:] = running[sides:] - running[: max(half - sides, 0)]
    running /= sides
    return np.concatenate([running, running[: size - half][::-1]])


def _kept(pool: DicePool, die: Floats) -> Floats:
    """The distribution of the sum of the kept dice, by order statistics.

    `die[n]` is the chance that one die shows n, and the result is indexed by the sum in the same
    way. Condition on the value of the worst die kept, and on how many dice beat it. Each case has
    a multinomial chance, and within it the dice that beat it are independent, so they convolve.
    """
    count, kept, size = pool.count, pool.kept, len(die)
    convolution_cost = kept * size * (1 if pool.plain else 1 + size // 20)
    if size * kept * (convolution_cost + 10 * count + 5000) > MOST_STEPS:
        raise TooIntricateError
    # To keep the lowest dice, mirror the die, keep the highest, and mirror the result.
    direction = 1 if pool.highest else -1
    die = die[::direction]
    log_factorial = np.array([math.lgamma(n + 1) for n in range(count + 1)])
    chances = np.zeros(kept * (size - 1) + 1)
    for worst in np.flatnonzero(die).tolist():
        better = die[worst + 1 :]
        p_below, p_above = die[:worst].sum(), better.sum()
        excess = np.ones(1)  # the distribution of what the dice above add, beyond worst + 1 each
        for above in range(kept if p_above else 1):
            # Enough dice equal the worst to make up those kept, and any others are below it.
            equal = np.arange(kept - above if p_below else count - above, count - above + 1)
            below = count - above - equal
            log_ways = log_factorial[count] - log_factorial[above]
            log_ways = log_ways - log_factorial[equal] - log_factorial[below]
            log_each = above * math.log(p_above or 1) + below * math.log(p_below or 1)
            chance = np.exp(log_ways + log_each + equal * math.log(die[worst])).sum()
            start = kept * worst + above
            chances[start : start + len(excess)] += chance * excess
            if p_above and pool.plain:
                excess = _with_another_die(excess, len(better))
            elif p_above:
                excess = np.convolve(excess, better / p_above)
    return chances[::direction]

"""Rolls a dice expression many times."""

from fractions import Fraction

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Ints
from rollunder.game.dice.distribution import combine, refusal
from rollunder.game.dice.notation import Dice, Term
from rollunder.game.dice.pool import DicePool
from rollunder.game.ratios import Ratio, Rounding
from rollunder.montecarlo import draws

_DICE_AT_ONCE = 2**21


def throw(dice: Dice, rounding: Rounding, rng: Generator, trials: int, parts: int = 1) -> Ints:
    """Roll every die of an expression, and return the totals as [trial].

    Each total is multiplied by `parts` and then rounded, once, as in `distribution_of`.
    """

    def value(term: Term) -> Ratio:
        if isinstance(term, Fraction):
            return Ratio.of(term.numerator, term.denominator)
        if isinstance(term, DicePool):
            return Ratio.of(_pool(term, rng, trials))
        total = value(term.first)
        for sign, other in term.steps:
            total = combine(total, sign, value(other))
        return total

    try:
        return np.broadcast_to((value(dice.term) * Ratio.of(parts)).rounded(rounding), trials)
    except (OverflowError, ZeroDivisionError) as error:
        raise refusal(dice, error) from None


def _pool(pool: DicePool, rng: Generator, trials: int) -> Ints:
    """One pool's totals, as [trial]. They are rolled in batches, to bound the memory."""
    totals = []
    batch = _DICE_AT_ONCE // pool.count
    for start in range(0, trials, batch):
        size = pool.count * min(batch, trials - start)
        faces = draws.faces(rng, pool.sides, size)
        if not pool.plain:
            faces = _modified(pool, faces.astype(np.int32) + 1, rng) - 1
        faces = faces.reshape(pool.count, -1)  # [die, trial], from 0
        if pool.kept < pool.count:
            faces = np.sort(faces, axis=0, kind="stable")
            faces = faces[-pool.kept :] if pool.highest else faces[: pool.kept]
        totals.append(faces.sum(axis=0, dtype=np.int32) + pool.kept)
    return np.concatenate(totals).clip(max=pool.most)


def _modified(pool: DicePool, values: Ints, rng: Generator) -> Ints:
    """What each die comes to. `values` is [die], its first roll from 1, and is overwritten."""
    faces = np.arange(1, pool.sides + 1)
    again = np.isin(faces, pool.explodes or pool.rerolls)  # [face - 1]
    rolling = np.flatnonzero(again[values - 1])
    if pool.rerolls and rolling.size:
        # Rolling until a face stands is one roll among the faces that do.
        allowed = faces if pool.once else faces[~again]
        values[rolling] = allowed[draws.faces(rng, len(allowed), rolling.size)]
    while pool.explodes and rolling.size:
        drawn = draws.faces(rng, pool.sides, rolling.size)
        values[rolling] += faces[drawn]
        if pool.once:
            break
        rolling = rolling[again[drawn]]
    return values.clip(pool.minimum)

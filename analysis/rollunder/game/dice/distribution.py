"""The exact distribution of a dice expression."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from rollunder import limits
from rollunder.arrays import Floats, Ints
from rollunder.errors import RollunderError, quoted
from rollunder.game.dice.notation import Dice, Term
from rollunder.game.dice.pool import DicePool
from rollunder.game.dice.sums import MOST_STEPS, TooIntricateError, totals_of
from rollunder.game.ratios import Ratio, Rounding

_MOST_PAIRS = 10_000_000


@dataclass(frozen=True, eq=False)
class Distribution:
    """Each possible total, in rising order, with its chance."""

    totals: Ints  # [total]
    chances: Floats  # [total]

    @cached_property
    def key(self) -> bytes:
        """Bytes that are equal for equal distributions, to key a cache with."""
        return self.totals.tobytes() + self.chances.tobytes()

    @staticmethod
    def gather(totals: Ints, chances: Floats) -> "Distribution":
        """From two arrays of one shape, adding up the chances of any totals that repeat."""
        distinct, index = np.unique(totals, return_inverse=True)
        summed = np.bincount(index.ravel(), chances.ravel())
        return Distribution(distinct, np.asarray(summed, float))


@lru_cache(maxsize=32)
def distribution_of(dice: Dice, rounding: Rounding, parts: int = 1) -> Distribution:
    """The totals of `dice`, each multiplied by `parts` and then rounded, once.

    So `parts=10` counts in tenths. Raises TooIntricateError if it would take too long.
    """
    if dice.doubt:
        raise RollunderError(dice.doubt)
    try:
        totals, chances = _exact(dice.term)
        return Distribution.gather((totals * Ratio.of(parts)).rounded(rounding), chances)
    except (OverflowError, ZeroDivisionError) as error:
        raise refusal(dice, error) from None
    except TooIntricateError:
        raise TooIntricateError(
            f"{quoted(dice)} has too many combinations to work out exactly."
        ) from None


def refusal(dice: Dice, error: ArithmeticError) -> RollunderError:
    """The user's message for an overflow or a division by zero in `dice`."""
    by_zero = isinstance(error, ZeroDivisionError)
    fault = "can divide by zero" if by_zero else "makes numbers past the limit of 18 digits"
    return RollunderError(f"{quoted(dice)} {fault}.")


def combine(left: Ratio, sign: str, right: Ratio) -> Ratio:
    """Apply one of + - * / to two arrays that broadcast together."""
    if sign in "+-":
        return left + (right if sign == "+" else -right)
    if sign == "/" and not right.true.all():
        raise ZeroDivisionError
    return left * (right if sign == "*" else right.inverse())


def _exact(term: Term) -> tuple[Ratio, Floats]:
    """Each total, not yet rounded, and its chance."""
    if isinstance(term, Fraction):
        return Ratio.of([term.numerator], term.denominator), np.ones(1)
    if isinstance(term, DicePool):
        sums, chances = totals_of(term)
        return Ratio.of(sums), chances
    totals, chances = _exact(term.first)
    work = 0
    for sign, other in term.steps:
        others, other_chances = _exact(other)
        pairs = len(chances) * len(other_chances)
        if sign in "+-" and _consecutive(totals) and _consecutive(others) and pairs < MOST_STEPS:
            # Adding independent runs of whole numbers is a convolution.
            direction = 1 if sign == "+" else -1
            chances = np.convolve(chances, other_chances[::direction])
            least = totals.numerator[0] + (direction * others.numerator).min()
            totals = Ratio.of(least + np.arange(len(chances)))
            continue
        # Otherwise go through every pair, as [total so far, other total].
        work += pairs
        if work > _MOST_PAIRS:
            raise TooIntricateError
        column = Ratio.of(totals.numerator[:, None], np.reshape(totals.denominator, (-1, 1)))
        totals, chances = _merged(combine(column, sign, others), np.outer(chances, other_chances))
    return totals, chances


def _consecutive(totals: Ratio) -> bool:
    """Whether these are whole numbers that rise by one each time."""
    return totals.denominator_bound == 1 and bool((np.diff(totals.numerator) == 1).all())


def _merged(totals: Ratio, chances: Floats) -> tuple[Ratio, Floats]:
    """Add up the chances of equal totals."""
    totals = totals.reduced()
    numerator, denominator = (
        np.broadcast_to(part, chances.shape).ravel()
        for part in (totals.numerator, totals.denominator)
    )
    order = np.lexsort((denominator, numerator))
    numerator, denominator = numerator[order], denominator[order]
    # Once sorted, equal fractions lie in runs. Find where each run starts.
    differs = (np.diff(numerator) != 0) | (np.diff(denominator) != 0)
    starts = np.flatnonzero(np.r_[True, differs])
    limits.rows(len(starts))
    denominators = denominator[starts] if totals.denominator_bound > 1 else 1
    return Ratio.of(numerator[starts], denominators), np.add.reduceat(
        chances.ravel()[order], starts
    )

"""Exact fractions, a whole array at a time, so that 7.5 is never 7.4999."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rollunder.arrays import Flags, Ints

Rounding: TypeAlias = Literal["up", "down", "nearest"]

# No numerator or denominator passes this, so rounding can double and add them within int64.
_LARGEST = 2**61


@dataclass(frozen=True, slots=True)
class Ratio:
    """An array of fractions, not always in lowest terms. The two arrays broadcast together.

    NumPy's integers wrap round in silence. So each array carries a bound on its absolute values,
    and arithmetic that could pass it raises OverflowError first. A `denominator_bound` of 1 means
    that all are whole numbers, which take the quick paths below.
    """

    numerator: Ints
    denominator: Ints  # always positive
    numerator_bound: int
    denominator_bound: int

    @staticmethod
    def of(numerator: ArrayLike, denominator: ArrayLike = 1) -> "Ratio":
        return Ratio(
            np.asarray(numerator, np.int64),
            np.asarray(denominator, np.int64),
            _bound(numerator),
            _bound(denominator) or 1,
        )

    @staticmethod
    def truth(flags: ArrayLike) -> "Ratio":
        """1 where a flag is set, and 0 elsewhere."""
        return Ratio(np.asarray(flags, np.int64), np.asarray(1), 1, 1)

    @property
    def true(self) -> Flags:
        """Where it is not zero, which is how a formula reads a number as a condition."""
        return np.asarray(self.numerator != 0)

    def reduced(self) -> "Ratio":
        """In lowest terms, with the tightest bounds."""
        if self.denominator_bound == 1:
            return Ratio.of(self.numerator)
        common = np.gcd(self.numerator, self.denominator)
        return Ratio.of(self.numerator // common, self.denominator // common)

    def rounded(self, way: Rounding) -> Ints:
        """To a whole number. Up is towards plus infinity, and so are halves."""
        if self.denominator_bound == 1:
            return self.numerator
        if way == "down":
            return self.numerator // self.denominator
        if way == "up":
            return -(-self.numerator // self.denominator)
        # floor(x + 1/2)
        return np.asarray((2 * self.numerator + self.denominator) // (2 * self.denominator))

    def inverse(self) -> "Ratio":
        """One over this. A zero stays zero: the caller has checked that it is never used."""
        numerator = self.denominator * np.sign(self.numerator)
        denominator = np.maximum(np.abs(self.numerator), 1)
        return Ratio(numerator, denominator, self.denominator_bound, self.numerator_bound or 1)

    def __neg__(self) -> "Ratio":
        return Ratio(
            -self.numerator, self.denominator, self.numerator_bound, self.denominator_bound
        )

    def __add__(self, other: "Ratio") -> "Ratio":
        a, b = self, other
        if max(_sum_bounds(a, b)) > _LARGEST:
            a, b = a.reduced(), b.reduced()
        bounds = _checked(_sum_bounds(a, b))
        if bounds[1] == 1:
            return Ratio(a.numerator + b.numerator, a.denominator, *bounds)
        return Ratio(
            a.numerator * b.denominator + b.numerator * a.denominator,
            a.denominator * b.denominator,
            *bounds,
        )

    def __mul__(self, other: "Ratio") -> "Ratio":
        a, b = self, other
        if max(_product_bounds(a, b)) > _LARGEST:
            a, b = a.reduced(), b.reduced()
        bounds = _checked(_product_bounds(a, b))
        return Ratio(a.numerator * b.numerator, a.denominator * b.denominator, *bounds)


def _bound(numbers: ArrayLike) -> int:
    return abs(numbers) if isinstance(numbers, int) else int(np.abs(numbers).max(initial=0))


def crossed(a: Ratio, b: Ratio) -> tuple[Ints, Ints | int]:
    """Cross-multiply: return two arrays of whole numbers that compare as `a` and `b` do."""
    if a.denominator_bound == b.denominator_bound == 1:
        return a.numerator, b.numerator
    return (a + -b).numerator, 0


def pick(flags: Flags, yes: Ratio, no: Ratio) -> Ratio:
    """`np.where` for fractions."""
    denominator_bound = max(yes.denominator_bound, no.denominator_bound)
    denominator = (
        yes.denominator
        if denominator_bound == 1
        else np.where(flags, yes.denominator, no.denominator)
    )
    numerator = np.where(flags, yes.numerator, no.numerator)
    return Ratio(
        numerator, denominator, max(yes.numerator_bound, no.numerator_bound), denominator_bound
    )


def _sum_bounds(a: Ratio, b: Ratio) -> tuple[int, int]:
    numerator = a.numerator_bound * b.denominator_bound + b.numerator_bound * a.denominator_bound
    return numerator, a.denominator_bound * b.denominator_bound


def _product_bounds(a: Ratio, b: Ratio) -> tuple[int, int]:
    return a.numerator_bound * b.numerator_bound, a.denominator_bound * b.denominator_bound


def _checked(bounds: tuple[int, int]) -> tuple[int, int]:
    if max(bounds) > _LARGEST:
        raise OverflowError
    return bounds

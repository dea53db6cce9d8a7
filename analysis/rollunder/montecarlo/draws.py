"""Fair dice from raw random bits, in bulk.

A "word" is one raw random integer, usually of 16 bits. Words that would favour some faces are
rejected and drawn again, never reduced by a remainder.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import DTypeLike

from rollunder.arrays import Array, Floats, Ints

# Given the places of the words that were rejected, a uniform fraction for each, to draw again with.
Redraw: TypeAlias = Callable[[Ints], Floats]

# Few enough words to stay in the processor's cache.
_CHUNK = 2**18
# Past this many classes, one bincount is quicker than a comparison for each.
_FEW_CLASSES = 16

# glibc hands freed memory back to the system, and then pays page faults for the next array, unless
# it has seen a larger block freed. This one is never touched, so it costs nothing.
np.empty(2**24, np.uint8)


def words(rng: Generator, count: int, dtype: DTypeLike = np.uint16) -> Ints:
    """`count` random integers, each uniform over the whole of an unsigned `dtype`."""
    size = np.dtype(dtype).itemsize
    raw: Ints = rng.bit_generator.random_raw(-(-count * size // 8))
    return np.asarray(raw.view(dtype)[:count])


def afresh(rng: Generator) -> Redraw:
    return lambda rejected: rng.random(rejected.size)


def faces(rng: Generator, sides: int, count: int) -> Ints:
    """`count` rolls of one die, numbered from 0, as [roll].

    By rejection sampling: each face owns an equal run of words, and the words left over are
    drawn again.
    """
    if not 3 <= sides <= 12:
        rolls = words(rng, count)
        rolls //= 65535 // sides
        surplus = np.flatnonzero(rolls >= sides)
        if surplus.size:
            rolls[surplus] = rng.integers(sides, size=surplus.size, dtype=np.uint16)
        return rolls.astype(np.uint8) if sides <= 256 else rolls
    # Three small dice are the digits of one large one, which saves both bits and rejections.
    large = faces(rng, sides**3, -(-count // 3))
    digits = np.empty((3, len(large)), np.uint8)
    # In base `sides`, a digit is n - sides * (n // sides). That holds modulo 256 too, so the
    # subtraction can be done in bytes.
    digits[0], digits[1] = large, large // sides
    np.floor_divide(digits[1], sides, out=digits[2])
    digits[:2] -= digits[1:] * sides
    return digits.ravel()[:count]


def count_classes(rng: Generator, trials: int, sizes: Ints) -> Ints:
    """Roll a die `trials` times, and count the rolls in each class of its faces, as [class].

    The faces are numbered class by class, so class k is the next `sizes[k]` of them. Every trial
    is one random word, which stands for one face. A word past the last face is drawn again.
    """
    dtype = np.uint8 if sizes.sum() < 128 else np.uint16
    edges = np.cumsum(sizes) * (np.iinfo(dtype).max // sizes.sum())
    below = np.zeros(len(edges), np.int64)  # [class]: rolls in it or an earlier one
    while (left := trials - int(below[-1])) > 0:
        drawn = words(rng, min(left, _CHUNK), dtype)
        if len(edges) <= _FEW_CLASSES:
            below += [np.count_nonzero(drawn < edge) for edge in edges.tolist()]
        else:
            below += np.r_[0, np.bincount(drawn, minlength=edges[-1]).cumsum()][edges]
    return np.diff(below, prepend=0)


class Lookup:
    """Draws from discrete distributions by table look-up, with one word for each draw.

    Each of `rows` is a distribution: its results, none negative, and their chances. Its table has
    2**`bits` slots, of which a result gets as many as fit wholly inside its chance. The few slots
    left over are marked. A word that lands on one draws again, by inverse transform sampling, from
    the chances that the rounding left out. So every result keeps its exact chance.
    """

    def __init__(
        self, rows: Sequence[tuple[Ints, Floats]], dtype: DTypeLike, bits: int = 16
    ) -> None:
        self.bits = bits
        self.slots = np.full((len(rows), 2**bits), -1, dtype)  # [row, word]: a result, or -1
        leftovers = []
        for row, (results, chances) in enumerate(rows):
            scaled = chances / chances.sum() * 2**bits
            whole = scaled.astype(np.intp)
            self.slots[row, : whole.sum()] = np.repeat(results.astype(dtype), whole)
            cumulative = np.cumsum(scaled - whole)
            leftovers.append(row + cumulative / (cumulative[-1] or 1))
        # The rows end to end. Row r's left-over chances add up from r to r + 1, so that one sorted
        # search serves every row.
        self.cumulative = np.concatenate(leftovers)
        self.results = np.concatenate([results for results, _ in rows]).astype(dtype)
        self.last = np.cumsum([len(results) for results, _ in rows]) - 1  # [row]: its last result

    def read(self, drawn: Ints, redraw: Redraw, row: int | Array = 0) -> Ints:
        """The results that the 16-bit words `drawn` stand for, as [draw].

        `row` chooses the distribution: one for all the words, or one for each as [draw].
        """
        if self.bits < 16:
            drawn = drawn >> (16 - self.bits)
        if isinstance(row, int):
            results: Ints = self.slots[row].take(drawn, mode="wrap")
        else:
            index: Ints = row.astype(np.uint16 if self.slots.size <= 2**16 else np.uint32)
            index <<= self.bits
            index |= drawn
            results = self.slots.ravel().take(index, mode="wrap")
        marked = (results < 0).nonzero()[0]
        if marked.size:
            rows = row if isinstance(row, int) else row[marked]
            steps = self.cumulative.searchsorted(rows + redraw(marked), side="right")
            results[marked] = self.results[np.minimum(steps, self.last[rows])]
        return results

    @staticmethod
    def doubled(results: Ints, chances: Floats) -> "Lookup":
        """A table that gives two rolls of a die for each word, one in each byte of a result.

        `results` must be under 128. View what `read` returns as int8 to part the rolls.
        """
        pairs = (results[:, None] * 256 + results).ravel()
        return Lookup([(pairs, np.outer(chances, chances).ravel())], np.int16)


def bounded_integers(drawn: Ints, counts: Ints, most: int, redraw: Redraw) -> Ints:
    """Turn each word into a uniform integer below its own count, by Lemire's method.

    `drawn`, `counts` and the result are [draw], and no count is above `most`. The high half of
    word times count is the choice. The low half shows the few words that must be drawn again.
    """
    bits = 8 * drawn.itemsize
    product = drawn.astype(f"u{2 * drawn.itemsize}")
    product *= counts
    remainder = product.astype(drawn.dtype)
    product >>= bits
    choices = product.astype(np.uint8)
    # Only a count that is not a power of two leaves surplus words.
    uneven = counts & (counts - 1) > 0
    suspects = ((remainder < _most_surplus(bits, most)) & uneven).nonzero()[0]
    if suspects.size:
        rejected = suspects[remainder[suspects] < 2**bits % counts[suspects].astype(np.int64)]
        choices[rejected] = redraw(rejected) * counts[rejected]
    return choices


@cache
def _most_surplus(bits: int, most: int) -> int:
    """The most words that any count up to `most` must reject."""
    return max((1 << bits) % count for count in range(1, most + 1))

"""The chance of acting in each position: the exact form and the simulator."""

import math
from functools import cache, lru_cache

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats, Ints, signed_type
from rollunder.game.initiative.scores import ScoreTable, acting_with
from rollunder.montecarlo import draws

_MOST_THROWS = 2**20  # the largest table of every way that all the dice can fall
_AT_ONCE = 2**17  # trials drawn from that table at a time
_FEW = 6  # up to this many combatants, whole orders are counted


def _points(line: ScoreTable) -> tuple[Ints, Floats, Floats]:
    """The points to integrate over: three arrays, of scores, roll-offs and weights, as [point].

    A roll-off is taken as a uniform number from 0 to 1: the chance that one who ties goes first.
    The answer is a polynomial in it, so Gauss-Legendre quadrature integrates it to the last digit.
    """
    scores, offs, weights = [], [], []
    for score, chances in enumerate(line.by_score.T):
        nodes = min(np.count_nonzero(chances) // 2 + 1, 12 + math.ceil(chances.sum()))
        x, w = np.polynomial.legendre.leggauss(1 if line.together else int(nodes))
        scores += [score] * len(x)
        offs.append((x + 1) / 2)
        weights.append(w / 2)
    return np.array(scores), np.concatenate(offs), np.concatenate(weights)


def exact_positions(line: ScoreTable) -> Floats:
    """The chances, as [combatant, position, shared].

    A position is how many act earlier, and `shared` is 1 if another acts at the same time. Given
    one combatant's score and roll-off, the others are independent, so the number who act earlier
    has a Poisson binomial distribution. That is then integrated over the score and the roll-off.
    """
    # Combatants with the same chances are one kind, and are worked out once.
    kinds, which, copies = np.unique(line.by_score, axis=0, return_inverse=True, return_counts=True)
    scores, roll_offs, weights = _points(line)
    # [kind, point]: the chance to score just that, lower, and higher.
    equal = kinds[:, scores]
    lower = (kinds.cumsum(axis=1) - kinds)[:, scores]
    higher = (kinds[:, ::-1].cumsum(axis=1)[:, ::-1] - kinds)[:, scores]
    own = equal * weights
    if not line.together:
        higher, lower = higher + equal * roll_offs, lower + equal * (1 - roll_offs)
    positions = np.zeros((len(kinds), len(line), 2))

    def joined(ahead: Floats, others: list[int]) -> Floats:
        """`ahead[n, shared, point]` is the chance that n act earlier. Add more combatants to it."""
        for kind in others:
            grown = np.zeros((len(ahead) + 1, *ahead.shape[1:]))
            grown[:-1] = ahead * lower[kind]
            grown[1:] += ahead * higher[kind]
            if line.together:
                grown[:-1, 1] += ahead.sum(axis=1) * equal[kind]
            ahead = grown
        return ahead

    def fill_positions(ahead: Floats, group: list[int]) -> None:
        """Work out each kind in `group`, where `ahead` already counts everyone outside it.

        Each needs everyone but itself. Divide and conquer shares most of that work between them.
        """
        if len(group) == 1:
            [kind] = group
            final = joined(ahead, [kind] * int(copies[kind] - 1)) @ own[kind]
            positions[kind, :, : final.shape[1]] = final
            return
        halves = group[: len(group) // 2], group[len(group) // 2 :]
        for inside, outside in (halves, halves[::-1]):
            others = [kind for kind in outside for _ in range(copies[kind])]
            fill_positions(joined(ahead, others), inside)

    nobody = np.zeros((1, 2 if line.together else 1, len(scores)))
    nobody[0, 0] = 1
    fill_positions(nobody, list(range(len(kinds))))
    return positions[which.ravel()]


def block_for(line: ScoreTable) -> int:
    """Trials to a block: fewer for a long line-up, since each compares every pair."""
    return max(2**14, 2**27 // len(line) ** 2 // 16 * 16) if len(line) > 8 else 2**21


def batches(line: ScoreTable, trials: int) -> list[int]:
    """Split a block so that its arrays stay in the processor's cache."""
    size = max(2**11, 2**19 // len(line))
    return [min(size, trials - start) for start in range(0, trials, size)]


def count_positions(line: ScoreTable, rng: Generator, trials: int) -> Ints:
    """Roll `trials` times, and return counts that are laid out as in `exact_positions`."""
    rolled = (line.scored(line.throw(rng, n)) for n in batches(line, trials))
    if len(line) > _FEW:
        return np.asarray(sum(_tallied(line.places(each, rng), line.together) for each in rolled))
    # A whole order of so few fits in 16 bits. Count those, and read the positions off at the end.
    codes, ahead = _every_order(len(line))
    orders = np.zeros(codes[-1] + 1, np.int64)
    if line.together and line.fair and len(line.chances) ** len(line) <= min(trials, _MOST_THROWS):
        # One random word picks a throw of all the dice from a table. A word that lands in the
        # table's padding is rejected, and drawn again.
        table = _every_throw(tuple(map(tuple, line.scores.tolist())), len(orders))
        shift = 32 - (len(table) - 1).bit_length()
        while left := trials - int(orders.sum()):
            throws = draws.words(rng, min(left, _AT_ONCE), np.uint32) >> shift
            orders += np.bincount(table.take(throws, mode="clip"), minlength=len(orders) + 1)[:-1]
        return _tallied(ahead, True, orders[codes])
    dtype = signed_type(max(line.scores.max(), len(line)))
    for scores in rolled:
        settled = scores if line.together else len(line) - line.places(scores, rng)
        same_size = settled.itemsize == dtype.itemsize
        signed = settled.view(dtype) if same_size else settled.astype(dtype)
        orders += np.bincount(_coded(signed), minlength=len(orders))
    return _tallied(ahead, line.together, orders[codes])


def _coded(scores: Ints) -> Ints:
    """A code from 0 for each trial's order, ties included, given `scores` as [combatant, trial].

    It is a mixed-radix number, like a Lehmer code. Combatant n's digit is how many of the n before
    it in the line-up it beats, less how many beat it. That has 2n + 1 values, centred on 0.
    """
    code, codes = np.zeros(scores.shape[1], np.int8), 1
    for n in range(1, len(scores)):
        leads = scores[n] - scores[:n]
        codes *= 2 * n + 1
        code = code.astype(signed_type(codes), copy=False)
        code *= 2 * n + 1
        code += np.sign(leads, out=leads).sum(axis=0, dtype=leads.dtype)
    return code + codes // 2


@lru_cache(maxsize=8)
def _every_throw(scores: tuple[tuple[int, ...], ...], surplus: int) -> Ints:
    """The code of each way that all the dice can fall, padded with `surplus` to a power of two."""
    each = (np.array(row, signed_type(max(map(max, scores)))) for row in scores)
    codes = _coded(np.reshape(np.meshgrid(*each, copy=False), (len(scores), -1)))
    padding = 2 ** max((len(codes) - 1).bit_length(), 1) - len(codes)
    return np.pad(codes.astype(np.int16), (0, padding), constant_values=surplus)


@cache
def _every_order(size: int) -> tuple[Ints, Ints]:
    """Every order of `size` combatants, ties included.

    Returns their codes, rising, and as [combatant, order] how many act earlier.
    """
    scores = np.indices((size,) * size, np.int8).reshape(size, -1)
    codes, first = np.unique(_coded(scores), return_index=True)
    return codes, (scores[:, None, first] > scores[:, first]).sum(axis=0, dtype=np.uint8)


def _tallied(ahead: Ints, together: bool, weights: Ints | None = None) -> Ints:
    """Count `ahead`, which is [combatant, trial], into [combatant, position, shared].

    With `weights`, each column stands for that many trials.
    """
    codes = 2 * ahead.astype(np.uint16)
    if together:
        codes += acting_with(ahead) > 1
    counts = [np.bincount(row, weights, 2 * len(ahead)) for row in codes]
    return np.array(counts, np.int64).reshape(len(ahead), -1, 2)

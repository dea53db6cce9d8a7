"""Combatants' initiative as a table of scores, and rolling it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats, Ints, by_kind, dense_ranks, sorted_rows
from rollunder.montecarlo import draws

# Up to this many combatants, comparing every pair is quicker.
_WORTH_SORTING = 48


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """The score that each combatant gets for each roll. Scores are ranks: from 0, with no gaps.

    The engine puts the columns of several line-ups end to end, and each trial reads its own.
    """

    scores: Ints  # [combatant, roll]; the highest acts first
    rolls: Ints  # [roll]: its number on the dice; empty when initiative is not rolled
    chances: Floats  # [roll]
    together: bool  # equal scores act at once, rather than rolling off

    def __len__(self) -> int:
        return len(self.scores)

    def only(self, members: Sequence[int]) -> "ScoreTable":
        """The table of some combatants, given by their indices."""
        return replace(self, scores=narrow(dense_ranks([self.scores[list(members)].astype(int)])))

    def bands(self) -> list[list[int]]:
        """Groups in order, such that no roll can put anyone before those of an earlier group."""
        groups: list[list[int]] = []
        for combatant in np.argsort(-self.scores.max(axis=1).astype(int), kind="stable").tolist():
            if groups and self.scores[combatant].max() >= self.scores[groups[-1]].min():
                groups[-1].append(combatant)
            else:
                groups.append([combatant])
        return [sorted(group) for group in groups]

    @cached_property
    def by_score(self) -> Floats:
        """The chances, as [combatant, score]."""
        return by_kind(self.scores, self.chances, int(self.scores.max()) + 1)

    @cached_property
    def _added(self) -> bool:
        """Whether each score is a base plus the roll, which needs no look-up."""
        return bool((np.diff(self.scores.astype(int), axis=1) == 1).all())

    @cached_property
    def fair(self) -> bool:
        """Whether every roll is as likely as any other."""
        return bool(np.allclose(self.chances, self.chances[0], rtol=1e-12, atol=0))

    @cached_property
    def _loaded_die(self) -> draws.Lookup | None:
        if self.fair:
            return None
        return draws.Lookup([(np.arange(len(self.chances)), self.chances)], np.int16)

    def throw(self, rng: Generator, trials: int) -> Ints:
        """[combatant, trial]: which of `rolls` comes up."""
        shape, sides = (len(self), trials), len(self.chances)
        if sides == 1:
            return np.zeros(shape, np.uint8)
        if self._loaded_die:
            words = draws.words(rng, len(self) * trials)
            return self._loaded_die.read(words, draws.afresh(rng)).view(np.uint16).reshape(shape)
        return draws.faces(rng, sides, len(self) * trials).reshape(shape)

    def scored(self, thrown: Ints) -> Ints:
        """The scores that the rolls from `throw` give, as [combatant, trial]."""
        if self._added:
            return np.asarray(thrown + self.scores[:, :1])
        rows = zip(self.scores, thrown, strict=True)
        return np.stack([scores.take(rolled, mode="wrap") for scores, rolled in rows])

    def roll_off_bits(self, rng: Generator, trials: int) -> Ints:
        """[combatant, trial]: random words for `order`."""
        return draws.words(rng, len(self) * trials, self.roll_off_type).reshape(len(self), trials)

    @property
    def roll_off_type(self) -> np.dtype[Any]:
        """Of words that are wide enough that few trials tie on them."""
        # Beside a score and a combatant's number, twice that number's bits and three more.
        needed = self._score_bits + 3 * (len(self) - 1).bit_length() + 3
        return np.min_scalar_type(2 ** min(needed, 64) - 1)

    @cached_property
    def _score_bits(self) -> int:
        return int(self.scores.max()).bit_length()

    def order(self, scores: Ints, rng: Generator, bits: Ints | None = None) -> Ints:
        """Who acts in each place, as [place, trial], given `scores` as [combatant, trial].

        Ties are rolled off, by sorting on keys that have random `bits` below the score.
        """
        # From the top, a key holds the score, random bits, and the combatant's number.
        keys = self.roll_off_bits(rng, scores.shape[1]) if bits is None else bits
        number_mask = 2 ** (len(self) - 1).bit_length() - 1
        keys &= (2 ** (8 * keys.itemsize - self._score_bits) - 1) - number_mask
        keys |= np.arange(len(self), dtype=keys.dtype)[:, None]
        for key, score in zip(keys, scores, strict=True) if self._score_bits else ():
            key |= score.astype(keys.dtype) << (8 * keys.itemsize - self._score_bits)
        ranked = sorted_rows(keys)[::-1]
        order = np.array([row.astype(np.uint8) & number_mask for row in ranked])
        # Where two neighbours differ only in their numbers, the whole trial is drawn again.
        still_level = np.zeros(scores.shape[1], bool)
        for earlier, later in itertools.pairwise(ranked):
            still_level |= (earlier ^ later) <= number_mask
        if (tied := np.flatnonzero(still_level)).size:
            order[:, tied] = self.order(scores[:, tied], rng)
        return order

    def places(self, scores: Ints, rng: Generator) -> Ints:
        """How many act before each combatant. It and `scores` are both [combatant, trial].

        Those who act together get the same number. Otherwise this is the inverse of `order`.
        """
        if self.together:
            return _higher(scores)
        size, score_bits = len(self), self._score_bits
        if size > _WORTH_SORTING:
            order, ahead = self.order(scores, rng), np.empty(scores.shape, np.uint8)
            np.put_along_axis(ahead, order, np.arange(size, dtype=np.uint8)[:, None], axis=0)
            return ahead
        # The roll-off: random bits below the score, drawn again wherever two are still level.
        dtype: Any = np.uint16 if size**2 << score_bits <= 2**11 else np.uint32
        random_bits = 8 * np.dtype(dtype).itemsize - score_bits
        high = scores.astype(dtype) << (random_bits if score_bits else 0)

        def roll_off(high: Ints) -> Ints:
            low = draws.words(rng, high.size, dtype).reshape(high.shape) >> score_bits
            return _higher(high | low)

        # With no tie, a trial's places add up to 0 + 1 + ... + (size - 1). A tie makes it less.
        ahead, untied = roll_off(high), size * (size - 1) // 2
        while (tied := np.flatnonzero(ahead.sum(axis=0, dtype=np.uint16) < untied)).size:
            ahead[:, tied] = roll_off(high[:, tied])
        return ahead


def _higher(scores: Ints) -> Ints:
    """[combatant, trial]: how many have a higher score."""
    return _matches(np.greater, scores)


def acting_with(ahead: Ints) -> Ints:
    """How many act at the same time as each combatant, that one included."""
    return _matches(np.equal, ahead)


def _matches(compare: np.ufunc, rows: Ints) -> Ints:
    """For each entry of [combatant, trial], count each x in its trial where compare(x, entry)."""
    counts = np.zeros(rows.shape, np.uint8)
    found = np.empty(rows.shape, np.uint8)
    for row in rows:
        compare(row, rows, out=found.view(bool))
        counts += found
    return counts


def narrow(scores: Ints) -> Ints:
    """The same scores, in the smallest dtype that holds them."""
    return scores.astype(np.min_scalar_type(scores.max()))

"""Whole orders: finding the likeliest with their exact chances, and counting them in trials."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats, Ints
from rollunder.game.initiative.positions import batches
from rollunder.game.initiative.scores import ScoreTable

# The most arithmetic and array cells that a search may take, which set the width of its beam.
_WORK = 4e8
_CELLS = 1.2e7


@dataclass(frozen=True)
class Orders:
    ahead: Ints  # [order, combatant]: how many act earlier
    chances: Floats  # [order]
    complete: bool  # there is no other order
    proven: bool  # no other order is likelier than these


def likeliest(line: ScoreTable, most: int) -> Orders:
    """Up to `most` orders, likeliest first, by beam search.

    Orders are built one combatant at a time, keeping only the likeliest prefixes. A prefix's
    chance bounds that of every order that starts with it. So if no prefix that was dropped beats
    the last order listed, the list is certainly the likeliest.
    """
    beam = _Beam(line)
    scores = beam.equal.shape[1]
    affordable = _WORK / (len(line) ** 2 * scores), _CELLS / (scores * beam.longest_tie)
    width = max(int(min(*affordable, 50_000)), 1)
    dropped = -np.inf  # the highest log bound of any prefix that left the beam
    for placed in range(len(line)):
        bounds = beam.bounds()
        possible = np.isfinite(bounds).sum()
        ranking = np.argsort(-bounds.round(9), axis=None, kind="stable")[:possible]
        if len(ranking) > width:
            dropped = max(dropped, bounds.flat[ranking[width]])
        kept = ranking[:width]
        prefix, combatant, tied = np.unravel_index(kept, bounds.shape)
        beam.extend(prefix, combatant, tied, placed)
    logs = bounds.flat[kept]
    complete = len(logs) <= most and dropped == -np.inf
    logs = logs[:most]
    fixed = len(line.chances) == 1  # then every order is as likely as any other
    return Orders(beam.ahead[:most], np.exp(logs), complete, fixed or dropped <= logs[-1] + 1e-9)


class _Beam:
    """The prefixes of orders that are still in the search.

    `state[p, k, s]` is the chance of prefix p, with its last k + 1 combatants all scoring s. Each
    prefix's chances are scaled to add up to 1, and `scale` has the log of their true sum.
    """

    def __init__(self, line: ScoreTable) -> None:
        self.together = line.together
        # [combatant, score]: the chance to get that score, and to get a lower one.
        self.equal = line.by_score
        self.lower = np.maximum(self.equal.cumsum(axis=1) - self.equal, 0)
        self.size, scores = self.equal.shape
        # Only a roll-off needs the length of a tie: n tied fall in one order 1 time in n!.
        self.longest_tie = 1 if self.together else int(np.count_nonzero(self.equal, axis=0).max())
        # The beam starts with one prefix, which is empty.
        self.ahead = np.full((1, self.size), -1, np.int16)  # [prefix, combatant]; -1 if unplaced
        self.last = np.array([self.size])  # [prefix]: its latest combatant
        self.state = np.zeros((1, self.longest_tie, scores))
        self.above = np.ones((1, scores))  # [prefix, score]: its chance, ending above that score
        self.scale = np.zeros(1)  # logs, since 200 combatants' orders are too rare for a float

    def _tying(self) -> Floats:
        """The state after one more combatant on the same score, before that one's own chance."""
        return self.state / np.arange(2, self.longest_tie + 2)[:, None]

    def bounds(self) -> Floats:
        """The log of an upper bound on each way to extend a prefix, as [prefix, combatant, tied].

        `tied` is 0 for acting after the prefix's last combatant, and 1 for acting with it. With
        roll-offs there is only 0.
        """
        waiting = self.ahead < 0
        # The rest must not score higher. Ties among them are not charged for, so this is a bound.
        no_higher = self.lower + self.equal
        logs = np.log(np.where(no_higher > 0, no_higher, 1))
        possible = waiting @ (no_higher == 0).astype(float) == 0
        rest = np.exp(waiting @ logs) * possible  # [prefix, score]: nobody waiting scores higher
        # [score, combatant]: the factor that turns its "no higher" in `rest` into "just that".
        own = (self.equal / np.where(no_higher > 0, no_higher, 1)).T
        if self.together:
            after, tied = self._without_skipped(rest, own)
            # Those who act together are listed as given, so that each order is built only once.
            bounds = np.stack([after, tied * (np.arange(self.size) > self.last[:, None])], axis=-1)
        else:
            bounds = ((self.above + self._tying().sum(axis=1)) * rest @ own)[..., None]
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(bounds * waiting[..., None]) + self.scale[:, None, None])

    def _without_skipped(self, rest: Floats, own: Floats) -> Floats:
        """The bounds for acting together, as [tied, prefix, combatant].

        Ties are built in the line-up's order. So anyone earlier in it who is still waiting cannot
        join this tie, and must have scored strictly lower.
        """
        strictly = self.lower / np.where(self.lower + self.equal > 0, self.lower + self.equal, 1)
        starts = np.stack([self.above, self.state[:, 0]]) * rest
        ways = np.empty((2, *self.ahead.shape))
        for combatant in range(self.size):
            ways[..., combatant] = starts @ own[:, combatant]
            starts *= np.where(self.ahead[:, combatant, None] < 0, strictly[combatant], 1)
        return ways

    def extend(self, prefix: Ints, combatant: Ints, tied: Ints, placed: int) -> None:
        """Replace the beam with the chosen extensions, which are indices into `bounds`.

        The three arrays are [new prefix]. `placed` is how many combatants each old prefix has.
        """
        above = self.above[prefix, None]
        if self.together:
            state = np.where(tied[:, None, None], self.state[prefix], above)
        else:
            state = np.concatenate([above, self._tying()[prefix, :-1]], axis=1)
        state *= self.equal[combatant, None]
        total = state.sum(axis=(1, 2))
        self.state = state / total[:, None, None]
        self.scale = self.scale[prefix] + np.log(total)
        by_score = self.state.sum(axis=1)
        self.above = np.zeros_like(by_score)
        self.above[:, :-1] = by_score[:, :0:-1].cumsum(axis=1)[:, ::-1]
        rows, self.ahead = np.arange(len(prefix)), self.ahead[prefix]
        before = self.ahead[rows, np.minimum(self.last[prefix], self.size - 1)]
        self.ahead[rows, combatant], self.last = np.where(tied, before, placed), combatant


def count_orders(line: ScoreTable, orders: Ints, rng: Generator, trials: int) -> Ints:
    """How often each of `orders` comes up, and last how often any other does."""
    # An order is known by a random 64-bit sum, so that no trial has to be kept.
    salt = rng.bit_generator.random_raw(len(line))
    marks = orders.astype(np.uint64) @ salt
    by_mark = np.argsort(marks)
    counts = np.zeros(len(orders) + 1, np.int64)
    for batch in batches(line, trials):
        ahead = line.places(line.scored(line.throw(rng, batch)), rng)
        rolled = salt @ ahead.astype(np.uint64)
        found = by_mark[np.minimum(marks[by_mark].searchsorted(rolled), len(marks) - 1)]
        found[marks[found] != rolled] = len(orders)
        counts += np.bincount(found, minlength=len(counts))
    return counts

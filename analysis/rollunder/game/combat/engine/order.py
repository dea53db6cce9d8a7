"""The order of turns within one initiative group, in each trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Flags, Ints, flat_indices
from rollunder.game.initiative.lineup import LineUp

# Up to so many fighters, a cheap sum over all of them is quicker than one look-up.
_FEW = 12


@dataclass(frozen=True)
class TurnOrder:
    members: Sequence[int]
    queue: Ints | None = None  # [place, trial]: who has it. None for a group of one.
    # [place, trial]: whether that fighter acts together with the one before. None if nobody can.
    tied: Flags | None = None

    @staticmethod
    def of(members: Sequence[int], line: LineUp, scores: Ints, rng: Generator) -> "TurnOrder":
        """From each member's initiative score, as [member, trial]."""
        # Even those who act together run their steps one by one. A roll-off decides in which
        # order, or else side A would always see the fight before side B had changed it.
        ranks = replace(line, together=False).places(scores, rng)
        queue = _by_place(ranks, np.array(members, np.uint8)[:, None])
        if not line.together:
            return TurnOrder(members, queue)
        ranked = _by_place(ranks, scores)
        tied = np.zeros(ranks.shape, bool)
        np.equal(ranked[1:], ranked[:-1], out=tied[1:])
        return TurnOrder(members, queue, tied)

    def only(self, trials: Ints) -> "TurnOrder":
        queue, tied = (
            None if array is None else array.take(trials, axis=1, mode="wrap")
            for array in (self.queue, self.tied)
        )
        return TurnOrder(self.members, queue, tied)

    def turns_from(self, place: int, going: Flags) -> Iterator[tuple[Ints | int, Flags]]:
        """Who acts at this place, and then each who acts together with it, and in which trials.

        A trial in which the place is tied with an earlier one has had its turn, and is left out.
        """
        if self.queue is None:
            yield self.members[0], going
        elif self.tied is None:
            yield self.queue[place], going
        else:
            trials = going & ~self.tied[place]
            while trials.any():
                yield self.queue[place], trials
                place += 1
                if place == len(self.members):
                    return
                trials = trials & self.tied[place]

    def fates_of(self, who: Ints | int, fate: Ints, among: Flags) -> Ints:
        """[trial]: the fate of `who` acts, from [fighter, trial]. It is right `among` some."""
        if isinstance(who, int):
            return np.asarray(fate[who])
        found = np.zeros(len(who), np.int8)
        if len(self.members) > _FEW:
            trials = among.nonzero()[0]
            cells = flat_indices(who.take(trials, mode="wrap"), trials, len(who))
            found[trials] = fate.take(cells, mode="wrap")
            return found
        for member in self.members:
            found += (who == member).view(np.int8) * fate[member]
        return found


def _by_place(ranks: Ints, values: Ints) -> Ints:
    """Sort each trial's values, given each one's rank: from [member, trial] to [place, trial]."""
    ranked = np.zeros(ranks.shape, values.dtype)
    if len(ranks) > _FEW:
        trials = np.arange(ranks.shape[1])
        for rank, value in zip(ranks, values, strict=True):
            ranked.reshape(-1)[flat_indices(rank, trials, len(trials))] = value
        return ranked
    for place, row in enumerate(ranked):
        for rank, value in zip(ranks, values, strict=True):
            row += (rank == place).view(np.uint8) * value
    return ranked

"""Two ways to find one of a side's standing fighters at random, in constant time."""

from functools import cache

import numpy as np

from rollunder.arrays import Flags, Ints
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.trials import cells_of
from rollunder.montecarlo import draws

FEW = 6


class Few:
    """A bit for each who stands. Each pattern of bits is one row of a loaded die."""

    def __init__(self, first: int, stands: Flags, trials: int) -> None:
        self.first, self.die = np.uint8(first), _die(len(stands))
        self.bits = np.repeat(np.packbits(stands, bitorder="little"), trials)

    def keep(self, trials: Ints) -> None:
        self.bits = self.bits.take(trials, mode="wrap")

    def remove(self, who: Ints, trials: Ints, left: Ints) -> None:
        bit = np.uint8(1) << (who.astype(np.uint8) - self.first)
        self.bits[trials] = self.bits.take(trials, mode="wrap") - bit

    def pick(self, frame: Frame, counts: Ints, chance: RandomSource) -> Ints:
        rows = self.bits.take(frame["trial"], mode="wrap")
        return self.die.read(chance.words(1, frame), chance.rng, rows).view(np.uint8) + self.first


@cache
def _die(size: int) -> draws.Lookup:
    sets = [[n for n in range(size) if bits >> n & 1] or [0] for bits in range(2**size)]
    return draws.Lookup([(np.array(each), np.ones(len(each))) for each in sets], np.int8, 10)


class Many:
    """Those who stand are at the top of `packed`, and `row` is where each fighter is in it."""

    def __init__(self, first: int, stands: Flags, trials: int) -> None:
        self.first, order = np.uint8(first), np.argsort(~stands, kind="stable")
        self.packed, self.row = (
            np.repeat(each.astype(np.uint8)[:, None], trials, 1)
            for each in (order, order.argsort())
        )

    def keep(self, trials: Ints) -> None:
        self.packed, self.row = (a.take(trials, 1, mode="wrap") for a in (self.packed, self.row))

    def remove(self, who: Ints, trials: Ints, left: Ints) -> None:
        """The last who stands fills the gap."""
        width = self.row.shape[1]
        gap = self.row.take(cells_of(who.astype(np.uint8) - self.first, trials, width))
        last = self.packed.take(cells_of(left, trials, width))
        self.packed.reshape(-1)[cells_of(gap, trials, width)] = last
        self.row.reshape(-1)[cells_of(last, trials, width)] = gap

    def pick(self, frame: Frame, counts: Ints, chance: RandomSource) -> Ints:
        trials, (size, width) = frame["trial"], self.row.shape
        foes = counts.take(trials, mode="wrap")
        slots = draws.bounded_integers(chance.words(1, frame), foes, size, chance.rng)
        return self.packed.take(cells_of(slots, trials, width), mode="wrap") + self.first

"""Whom an attack goes to. Each way of targeting keeps what it needs to know of one side."""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np

from rollunder.arrays import Flags, Ints, as_numbers, flat_indices
from rollunder.game.combat.endings import STANDING
from rollunder.game.combat.engine.frames import Frame, World
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.model import PENDING_WOUND, Fight
from rollunder.game.combat.program.nodes import OPPONENT
from rollunder.montecarlo import draws

Spread: TypeAlias = Callable[[Ints], Ints]  # as `Batch.spread`
_SITE = 1  # of the roll that picks a target. The rules' own rolls have larger numbers.
_FEW = 6  # up to so many, a table of all who could be standing fits the processor's cache


class TargetPicker:
    """One side's fighters, as its foes choose among them. A side of one needs no more than this."""

    def __init__(self, fight: Fight, side: int, spread: Spread) -> None:
        self.rows, self.size = fight.side(side), fight.sizes[side]
        self.first = side * fight.sizes[0]  # the number of the side's first fighter

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> None:
        """Give each trial of an attack its opponent. `standing` is [trial of the batch]."""
        frame.cast(OPPONENT, self.first)

    def candidates(self, world: World) -> Flags:
        """[member, trial]: who might be chosen next."""
        return np.asarray(world.fate[self.rows] == STANDING)

    def remove(self, frame: Frame, role: int, left: Ints) -> None:
        """The fighter in this role has just gone out, and so many of the side are `left`."""

    def keep(self, trials: Ints) -> None:
        """Forget all the other trials."""


class RandomFoeOfFew(TargetPicker):
    """Keeps a bit for each who stands. Each pattern of bits is one row of a loaded die."""

    def __init__(self, fight: Fight, side: int, spread: Spread) -> None:
        super().__init__(fight, side, spread)
        stands = fight.fates[self.rows] == STANDING
        self.bits = spread(np.packbits(stands, axis=0, bitorder="little")[0])  # [trial]

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> None:
        rows = self.bits.take(frame.trials, mode="wrap")
        members = _die_for_few(self.size).read(*random.words(_SITE, frame), rows)
        frame.cast(OPPONENT, members.view(np.uint8) + np.uint8(self.first))

    def remove(self, frame: Frame, role: int, left: Ints) -> None:
        bit = np.uint8(1) << (frame.who(role) - np.uint8(self.first))
        self.bits[frame.trials] = self.bits.take(frame.trials, mode="wrap") - bit

    def keep(self, trials: Ints) -> None:
        self.bits = self.bits.take(trials, mode="wrap")


@cache
def _die_for_few(size: int) -> draws.Lookup:
    # The row in which nobody stands is never read.
    rows = [[n for n in range(size) if bits >> n & 1] or [0] for bits in range(2**size)]
    return draws.Lookup([(np.array(row), np.ones(len(row))) for row in rows], np.int8, bits=10)


class RandomFoe(TargetPicker):
    """Keeps those who stand packed together, so that a pick costs the same for any size of side."""

    def __init__(self, fight: Fight, side: int, spread: Spread) -> None:
        super().__init__(fight, side, spread)
        order = np.argsort(fight.fates[self.rows] != STANDING, axis=0, kind="stable")
        # [slot, trial]: the member in each slot, and [member, trial]: each member's slot.
        self.packed = spread(order.astype(np.uint8))
        self.slot = spread(order.argsort(axis=0).astype(np.uint8))

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> None:
        trials = frame.trials
        foes = standing.take(trials, mode="wrap")
        words, redraw = random.words(_SITE, frame)
        slots = draws.bounded_integers(words, foes, self.size, redraw)
        members = self.packed.take(flat_indices(slots, trials, len(standing)), mode="wrap")
        frame.cast(OPPONENT, members + np.uint8(self.first))

    def remove(self, frame: Frame, role: int, left: Ints) -> None:
        """The last who stands fills the gap."""
        trials, width = frame.trials, self.slot.shape[1]
        member = frame.who(role) - np.uint8(self.first)
        gap = self.slot.take(flat_indices(member, trials, width), mode="wrap")
        last = self.packed.take(flat_indices(left, trials, width), mode="wrap")
        self.packed.reshape(-1)[flat_indices(gap, trials, width)] = last
        self.slot.reshape(-1)[flat_indices(last, trials, width)] = gap

    def keep(self, trials: Ints) -> None:
        self.packed = self.packed.take(trials, axis=1, mode="wrap")
        self.slot = self.slot.take(trials, axis=1, mode="wrap")


class FirstFoe(TargetPicker):
    """The first who stands, in the order that the side was typed."""

    def __init__(self, fight: Fight, side: int, spread: Spread) -> None:
        super().__init__(fight, side, spread)
        front = self.first + np.argmax(fight.fates[self.rows] == STANDING, axis=0)
        self.front = spread(front.astype(np.uint8))  # [trial]
        # Whether anyone behind the front is out, in any trial. Usually they fall in order.
        self.has_gaps = bool((fight.fates[self.rows] > STANDING).any())

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> None:
        # A copy, since the opponent stays the same for the rest of the attack even if it falls.
        frame.cast_lazily(OPPONENT, self.front.copy())

    def candidates(self, world: World) -> Flags:
        members = np.arange(self.first, self.first + self.size, dtype=np.uint8)
        return np.asarray(members[:, None] == self.front)

    def remove(self, frame: Frame, role: int, left: Ints) -> None:
        """Where it was the front who fell, move the front on to the next who stands."""
        fate, trials, front = frame.world.fate, frame.trials, frame.who(role)
        moving = front == self.front.take(trials, mode="wrap")
        self.has_gaps = self.has_gaps or not moving.all()
        if not self.has_gaps:
            self.front[trials] = front + np.uint8(1)
            return
        moving &= left > 0
        while (picks := moving.nonzero()[0]).size:
            trials = trials.take(picks, mode="wrap")
            self.front[trials] = front = front.take(picks, mode="wrap") + np.uint8(1)
            moving = fate.take(flat_indices(front, trials, fate.shape[1]), mode="wrap") != STANDING

    def keep(self, trials: Ints) -> None:
        self.front = self.front.take(trials, mode="wrap")


class WeakestFoe(TargetPicker):
    """One of those with the least health, at random."""

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> None:
        weakest = as_numbers(self.candidates(frame.world, frame.trials)).view(np.uint8)
        ties = weakest.sum(axis=0, dtype=np.uint8)
        words, redraw = random.words(_SITE, frame)
        skip = draws.bounded_integers(words, ties, self.size, redraw)
        # The choice is the first member with more than `skip` of the weakest up to and including
        # it, so its number is the count of the members before that.
        chosen, seen = frame.filled(self.first, np.uint8), frame.filled(0, np.uint8)
        for flags in weakest[:-1]:
            seen += flags
            chosen += (seen <= skip).view(np.uint8)
        frame.cast(OPPONENT, chosen)

    def candidates(self, world: World, trials: Ints | None = None) -> Flags:
        def of_the_side(array: Ints) -> Ints:
            own = array[..., self.rows, :]
            return own if trials is None else own.take(trials, axis=-1, mode="wrap")

        health = of_the_side(world.state["health"]).sum(axis=0, dtype=np.int32)
        if PENDING_WOUND in world.state:
            # Blows that land together are all aimed before any of them counts.
            health += of_the_side(world.state[PENDING_WOUND][0])
        standing = of_the_side(world.fate) == STANDING
        health += ~standing * np.int32(2**30)
        return np.asarray(standing & (health == health.min(axis=0)))


_WAYS: dict[str, type[TargetPicker]] = {
    "random": RandomFoe,
    "first": FirstFoe,
    "weakest": WeakestFoe,
}


def picker_for(fight: Fight, side: int, spread: Spread) -> TargetPicker:
    if fight.sizes[side] == 1:
        return TargetPicker(fight, side, spread)
    if fight.targeting == "random" and fight.sizes[side] <= _FEW:
        return RandomFoeOfFew(fight, side, spread)
    return _WAYS[fight.targeting](fight, side, spread)

"""The built-in ways of targeting, which keep what they need to know of a side and so are quick.

Where rows, a rule file's own way or a mix of ways come into it, a survey picks the target instead.
"""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np

from rollunder.arrays import Ints, flat_indices
from rollunder.game.combat.endings import STANDING
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.engine.surveys import one_at_random
from rollunder.game.combat.model import PENDING_WOUND, Fight
from rollunder.montecarlo import draws

Spread: TypeAlias = Callable[[Ints], Ints]  # as `Batch.spread`
_SITE = 1  # of the roll that picks a target. The rules' own rolls have larger numbers.
_FEW = 6  # up to so many, a table of all who could be standing fits the processor's cache


class TargetPicker:
    """One side's fighters, as its foes choose among them. This one is for a side of one."""

    def __init__(self, fight: Fight, side: int, spread: Spread) -> None:
        self.rows, self.size = fight.side(side), fight.sizes[side]
        self.first = side * fight.sizes[0]  # the number of the side's first fighter

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> Ints:
        """[trial of the frame]: its target. `standing` is [trial of the batch]."""
        return frame.filled(self.first, np.uint8)

    @property
    def known(self) -> Ints | None:
        """[trial of the batch]: the targets, if they need no dice. A miss then reads none."""
        return None

    def remove(self, frame: Frame, role: int, left: Ints) -> None:
        """The fighter in this role has just gone out, and so many of the side are `left`."""

    def add(self, frame: Frame, role: int, others: Ints) -> None:
        """It stands again, beside so many `others`."""

    def keep(self, trials: Ints) -> None:
        """Forget all the other trials."""


class RandomFoeOfFew(TargetPicker):
    """Keeps a bit for each who stands. Each pattern of bits is one row of a loaded die."""

    def __init__(self, fight: Fight, side: int, spread: Spread) -> None:
        super().__init__(fight, side, spread)
        stands = fight.fates[self.rows] == STANDING
        self.bits = spread(np.packbits(stands, axis=0, bitorder="little")[0])  # [trial]

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> Ints:
        rows = self.bits.take(frame.trials, mode="wrap")
        members = _die_for_few(self.size).read(*random.words(_SITE, frame), rows)
        return np.asarray(members.view(np.uint8) + np.uint8(self.first))

    def remove(self, frame: Frame, role: int, left: Ints) -> None:
        bit = np.uint8(1) << (frame.who(role) - np.uint8(self.first))
        self.bits[frame.trials] = self.bits.take(frame.trials, mode="wrap") ^ bit

    def add(self, frame: Frame, role: int, others: Ints) -> None:
        self.remove(frame, role, others)  # either way, its bit is turned over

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

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> Ints:
        trials = frame.trials
        foes = standing.take(trials, mode="wrap")
        words, redraw = random.words(_SITE, frame)
        slots = draws.bounded_integers(words, foes, self.size, redraw)
        members = self.packed.take(flat_indices(slots, trials, len(standing)), mode="wrap")
        return np.asarray(members + np.uint8(self.first))

    def remove(self, frame: Frame, role: int, left: Ints) -> None:
        """The last who stands fills the gap."""
        trials, width = frame.trials, self.slot.shape[1]
        member = frame.who(role) - np.uint8(self.first)
        gap = self.slot.take(flat_indices(member, trials, width), mode="wrap")
        last = self.packed.take(flat_indices(left, trials, width), mode="wrap")
        self.packed.reshape(-1)[flat_indices(gap, trials, width)] = last
        self.slot.reshape(-1)[flat_indices(last, trials, width)] = gap

    def add(self, frame: Frame, role: int, others: Ints) -> None:
        trials, width = frame.trials, self.slot.shape[1]
        member = frame.who(role) - np.uint8(self.first)
        self.packed.reshape(-1)[flat_indices(others, trials, width)] = member
        self.slot.reshape(-1)[flat_indices(member, trials, width)] = others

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

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> Ints:
        return self.front.take(frame.trials, mode="wrap")

    @property
    def known(self) -> Ints:
        # A copy, since the opponent stays the same for the rest of the attack even if it falls.
        return self.front.copy()

    def add(self, frame: Frame, role: int, others: Ints) -> None:
        front, back = self.front.take(frame.trials, mode="wrap"), frame.who(role)
        self.front[frame.trials] = np.where(others > 0, np.minimum(front, back), back)
        self.has_gaps = True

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

    def aim(self, frame: Frame, standing: Ints, random: RandomSource) -> Ints:
        def of_the_side(array: Ints) -> Ints:
            return array[..., self.rows, :].take(frame.trials, axis=-1, mode="wrap")

        world = frame.world
        health = of_the_side(world.state["health"]).sum(axis=0, dtype=np.int32)
        if PENDING_WOUND in world.state:
            # Blows that land together are all aimed before any of them counts.
            health += of_the_side(world.state[PENDING_WOUND][0])
        health += (of_the_side(world.fate) != STANDING) * np.int32(2**30)
        weakest = health == health.min(axis=0)
        return np.asarray(one_at_random(weakest, _SITE, frame, random) + np.uint8(self.first))


def picker_for(fight: Fight, side: int, spread: Spread) -> TargetPicker:
    at_random = RandomFoeOfFew if fight.sizes[side] <= _FEW else RandomFoe
    ways = {"random": at_random, "first": FirstFoe, "weakest": WeakestFoe, None: TargetPicker}
    return ways[fight.targeting[side] if fight.sizes[side] > 1 else None](fight, side, spread)

"""Dice of one kind thrown together, and what their modifiers do to each."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from rollunder import limits

# The chance that exploding dice would pass their pool's `most` is less than this.
TAIL = 1e-12


@dataclass(frozen=True)
class DicePool:
    """The highest or lowest `kept` dice are added up. A die that explodes has no other modifier."""

    count: int
    sides: int
    kept: int
    highest: bool = True
    rerolls: range = range(0)  # the faces that are rolled again
    explodes: range = range(0)  # the faces that add another roll to the die
    once: bool = False  # whether the second roll is the last, whatever it shows
    minimum: int = 1  # a lower face counts as this, after any reroll

    @property
    def plain(self) -> bool:
        return not (self.rerolls or self.explodes or self.minimum > 1)

    @property
    def endless(self) -> bool:
        return bool(self.explodes) and not self.once

    @property
    def most(self) -> int:
        """No total is higher. Endless dice stop here, in tables and in throws alike."""
        if self.endless:
            return self.sides * (self.kept + self.explosions)
        rolls_per_die = 2 if self.explodes else 1
        return self.sides * self.kept * rolls_per_die

    def unexploded(self) -> "DicePool":
        return replace(self, explodes=range(0))

    @cached_property
    def explosions(self) -> int:
        """How many explosions to allow for: the chance of more, in all, is under `TAIL`.

        Their number has a negative binomial distribution. A geometric series bounds its tail.
        """
        again = len(self.explodes) / self.sides
        log_chance = self.count * math.log1p(-again)
        for explosions in range(limits.DICE + 1):
            # The negative binomial's next term. Later ones shrink by `ratio` or faster.
            ratio = again * (self.count + explosions) / (explosions + 1)
            log_chance += math.log(ratio)
            if ratio < 1 and math.exp(log_chance) / (1 - ratio) < TAIL:
                return explosions
        return limits.DICE + 1  # which the parser refuses

"""A duel reduced to what the exact methods need. Every pair is (side A's fighter, side B's)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rollunder import limits
from rollunder.game.dice.distribution import Distribution


class Stretch(NamedTuple):
    """A part of a round with an order of its own: a volley, a charge, or close combat."""

    attacks: int  # by each fighter
    # The health that one attack by each fighter costs the other. None if it makes no attack.
    losses: tuple[Distribution | None, ...]
    surprise: bool = False  # whether one who failed the ambush test sits it out


class RiskZone(NamedTuple):
    """One fighter's. A wound that leaves at most so much health calls for a test."""

    knock_down: int
    unconscious: int
    resists: float  # the chance to pass that test


@dataclass(frozen=True)
class Duel:
    health: tuple[int, ...]
    orders: tuple[float, float, float]  # the chances that A is first, that B is, and of neither
    order_once: bool
    opening: tuple[tuple[int, Stretch], ...]  # what comes before plain rounds, each with its round
    first_plain_round: int
    melee: Stretch
    alert: tuple[float, ...]  # each one's chance not to be surprised
    zones: tuple[RiskZone, ...]  # empty without that rule

    @property
    def plain_rounds(self) -> range:
        return range(self.first_plain_round, limits.ROUNDS + 1)

    def stretches(self) -> Iterator[tuple[int, Stretch]]:
        """The whole duel in order, up to the limit on rounds."""
        yield from self.opening
        yield from ((number, self.melee) for number in self.plain_rounds)

"""A compiled fight, which is all that the engine knows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints
from rollunder.game.combat.endings import STANDING, Endings
from rollunder.game.combat.program.instructions import Program, digest, walk
from rollunder.game.combat.program.nodes import ACTOR, Node
from rollunder.game.initiative.scores import ScoreTable
from rollunder.options import Targeting

Phase: TypeAlias = Literal["volley", "charge", "melee"]
# The engine's own states. Where blows land together, wounds and fates wait in the last two.
REROLLS, PENDING_WOUND, PENDING_FATE = "rerolls left", "wound so far", "fate to come"


@dataclass(frozen=True, eq=False)
class Troop:
    """Fighters of one side who share their programs."""

    members: tuple[int, ...]
    side: int
    # By moment. Beside a rule file's own there are "turns_while", which stops the trials that get
    # no turn, and "settle", which follows attacks that were made together. An attack's and a
    # settling's programs have the wound steps inside them.
    programs: Mapping[str, Program]

    def has(self, fighters: Ints) -> Flags:
        """Which of these fighters' numbers are those of members."""
        first, last = min(self.members), max(self.members)
        if last - first < len(self.members):
            # Two comparisons are quicker than a look-up.
            return np.asarray((first <= fighters) & (fighters <= last))
        return np.asarray(self._is_member.take(fighters, mode="wrap"))

    @cached_property
    def _is_member(self) -> Flags:
        return np.isin(np.arange(limits.COMBATANTS), self.members)

    @property
    def attacks(self) -> Node:
        """How many attacks follow the steps of a turn."""
        return self.programs["turn"][-1].value

    @cached_property
    def can_fall_while_attacking(self) -> bool:
        instructions = walk(self.programs["attack"])
        return any(each.opcode == "out" and each.role == ACTOR for each in instructions)


@dataclass(frozen=True, eq=False)
class InitiativeGroup:
    """Fighters whose turns can fall in any order, but never among those of another group."""

    members: tuple[int, ...]
    line: ScoreTable | None  # None for one fighter, whose place needs no roll

    def includes(self, troop: Troop) -> bool:
        """Whether any of the troop is in this group."""
        return not self._members.isdisjoint(troop.members)

    @cached_property
    def _members(self) -> frozenset[int]:
        return frozenset(self.members)


@dataclass(frozen=True, eq=False)
class Fight:
    """Holds only numbers, so it can be sent to a worker. Side A's fighters are numbered first."""

    sizes: tuple[int, int]
    starts: Mapping[str, Ints]  # each state's first value: [location, fighter]
    # By phase, the states that start afresh in such a round, and each one's value: [fighter].
    resets: Mapping[str, Mapping[str, Ints]]
    fates: Ints  # [fighter], as the fight begins
    groups: Sequence[InitiativeGroup]  # in the order that they act
    phases: Mapping[str, Sequence[Troop]]  # "melee", and any "volley" and "charge"
    volleys: int = 0
    order_once: bool = False  # whether the first round's initiative holds for the whole fight
    together: bool = False  # whether those who tie in initiative act at once
    cycles: bool = False  # whether a round goes through the order again, for `turns_while`
    targeting: Targeting = "random"
    can_hurt: Flags | None = None  # [fighter, foe]. None if all can, so that it cannot stall.
    least_health: int = -limits.VALUE  # the least that the array of health is allowed to hold

    def __len__(self) -> int:
        return sum(self.sizes)

    def side(self, side: int) -> slice:
        """Its rows of a [fighter] array."""
        return slice(self.sizes[0], None) if side else slice(self.sizes[0])

    @cached_property
    def harmless(self) -> bool:
        """Whether both sides stand, and nothing can ever change that."""
        stand = all(self._sides_stand)
        troops = self.phases["melee"]
        opening = len(self.phases) > 1 or any(troop.programs["start"] for troop in troops)
        return stand and not (opening or self.can_hurt is None or self.can_hurt.any())

    @property
    def foregone(self) -> Endings | None:
        """How it ends, if that needs no dice: it is harmless, or a side is dead already."""
        if self.harmless or not all(self._sides_stand):
            return Endings.foregone(self.sizes[0], self.fates, self.starts["health"].sum(axis=0))
        return None

    @property
    def _sides_stand(self) -> list[bool]:
        return [bool((self.fates[self.side(side)] == STANDING).any()) for side in (0, 1)]

    @cached_property
    def key(self) -> Hashable:
        """Equal for fights that play out alike, so a change that does nothing is known exactly."""
        return tuple(_key(getattr(self, field.name)) for field in fields(self))


def _key(part: object) -> Hashable:
    """Goes through every field, so that none can be forgotten."""
    if isinstance(part, np.ndarray):
        return part.tobytes()
    if isinstance(part, Troop):
        return part.members, *map(digest, part.programs.values())
    if isinstance(part, InitiativeGroup | ScoreTable):
        return tuple(_key(getattr(part, field.name)) for field in fields(part))
    if isinstance(part, Mapping):
        return tuple(map(_key, part.items()))
    return tuple(map(_key, part)) if isinstance(part, list | tuple) else part

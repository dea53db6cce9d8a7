"""Whom a program is compiled for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rollunder.arrays import Flags, Ints
from rollunder.game.combat.fighter import Stance
from rollunder.game.combat.program.cells import ONE_CELL, CellMap


class Cast(NamedTuple):
    """Each role is filled from one side. The flags are [fighter, line-up]."""

    actors: Flags
    others: Flags | None = None  # who can be the opponent, if there is one
    phase: str = "melee"  # in "start", each holds the weapon that it will use first
    rank: int = 0  # which of the actor's slots is in hand, from its best
    # In an attack each takes its stance against the other, and otherwise against the other side.
    opposed: bool = False


class Role(NamedTuple):
    """Who has one role in the cells of a program."""

    stances: Sequence[Stance]  # all different
    which: Ints  # [cell]: its place among those

    @staticmethod
    def of(by_cell: Sequence[Stance]) -> "Role":
        numbers: dict[Stance, int] = {}
        which = [numbers.setdefault(stance, len(numbers)) for stance in by_cell]
        return Role([*numbers], np.array(which))


class Cells(NamedTuple):
    cell_map: CellMap
    roles: tuple[Role, Role]  # where there is no opponent, the actor has both
    # [cell]: whether the actor has a slot of the cast's rank. If not, it holds its best.
    armed: Flags = np.ones(1, bool)
    holds_its_best: Flags = np.ones(1, bool)  # the slot that it ranks first in close combat

    @staticmethod
    def of_one(stance: Stance) -> "Cells":
        role = Role.of([stance])
        return Cells(ONE_CELL, (role, role))


def places(flags: Flags) -> tuple[int, ...]:
    """The fighters who are flagged in any line-up."""
    return tuple(np.flatnonzero(flags.any(axis=1)).tolist())

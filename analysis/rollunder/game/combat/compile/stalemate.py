"""Finds who can never hurt whom, so that a fight with no end need not be played to the limit.

It is interval arithmetic over the compiled programs, for all their cells at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rollunder.arrays import Flags, Ints
from rollunder.game.combat.endings import STANDING
from rollunder.game.combat.model import PENDING_FATE, Fight, Stalemate
from rollunder.game.combat.program.cells import NO_CELL, CellMap
from rollunder.game.combat.program.instructions import Instruction, Program
from rollunder.game.combat.program.nodes import Node
from rollunder.game.combat.program.ranges import CellRanges, Span


class CompiledMoment(NamedTuple):
    phase: str
    moment: str
    program: Program
    cell_map: CellMap


def stalemates(fight: Fight, moments: Sequence[CompiledMoment]) -> dict[int, Stalemate]:
    """By line-up, for those with two foes of whom neither need be able to hurt the other."""
    melee = [each for each in moments if each.phase == "melee"]
    stands, on_b = fight.fates.T == STANDING, np.arange(len(fight)) >= fight.sizes[0]
    foes = stands[:, :, None] & stands[:, None, :] & (on_b[:, None] != on_b)
    unhurt = _can_change(fight, melee, unhurt=True) & foes
    stalling = np.flatnonzero((foes & ~unhurt & ~unhurt.swapaxes(1, 2)).any(axis=(1, 2)))
    if not stalling.size:
        return {}
    ever = _can_change(fight, melee, unhurt=False) & foes
    opening = [each for each in moments if each.phase != "melee"]
    at_first = unhurt | (_can_change(fight, opening, unhurt=True) & foes)
    # Copies, so that a worker is not sent the other line-ups' too.
    return {
        n: Stalemate(ever[n].copy(), unhurt[n].copy(), not at_first[n].any())
        for n in stalling.tolist()
    }


def _can_change(fight: Fight, moments: Sequence[CompiledMoment], unhurt: bool) -> Flags:
    """[line-up, fighter, foe]: whether even the best rolls could change any health or fate."""
    shape = fight.line_ups, len(fight), len(fight)
    changes, attacks = np.zeros((2, *shape), bool)
    for _, moment, program, cell_map in moments:
        if moment == "settle" or not program:
            continue  # it only lands what an attack has done
        reading = _Reading(cell_map, fight.starts["health"] if unhurt else None)
        rows, columns = map(reading.fighters, (0, 1))
        if moment == "attack":
            # A troop's turn was compiled before its attack.
            by_pair = reading.by_place(reading.can_change(program))
            changes[:, rows, columns] |= by_pair & attacks[:, rows, columns]
            continue
        changes[:, rows] |= reading.by_place(reading.can_change(program))
        if moment == "turn":
            attacks[:, rows] |= reading.by_place(reading.ranges.can_hold(program[-1].value))
    return np.asarray(changes)


class _Reading:
    """One program's ranges, with everyone at this `health` if it is given."""

    def __init__(self, cell_map: CellMap, health: Ints | None) -> None:
        self.cell_map, self.health = cell_map, health  # [location, fighter, line-up]
        self.ranges = CellRanges(self._state)

    def fighters(self, role: int) -> slice:
        first = self.cell_map.first[role]
        return slice(first, first + self.cell_map.cells.shape[1 + role])

    def by_place(self, flags: Flags) -> Flags:
        """From [cell] to [line-up, actor, opponent]."""
        cells = self.cell_map.cells
        return np.asarray(np.broadcast_to(flags, self.cell_map.count)[cells] & (cells != NO_CELL))

    def can_change(self, program: Program) -> Flags:
        """[cell]: whether a trial could reach an instruction that changes health or a fate."""
        found = np.zeros(1, bool)
        for instruction in program:
            if found.all():
                break
            if instruction.opcode == "set":
                found = found | self._matters(instruction)
            elif instruction.opcode == "out":
                found = found | self.ranges.can_hold(instruction.value)
            elif (inside := self.can_change(instruction.body)).any():
                found = found | (inside & self.ranges.can_hold(instruction.value))
        return found

    def _matters(self, setting: Instruction) -> Flags:
        if "loss" in setting.operands:
            return self.ranges.can_hold(setting.operands["loss"])
        if setting.name != "health" or self.health is None:
            return np.atleast_1d(setting.name in ("health", PENDING_FATE))
        old = self._health_of(setting.role, setting.operands.get("location"))
        new = self.ranges.of(setting.value)
        return np.atleast_1d((new.low < old.high) | (new.high > old.low))

    def _state(self, node: Node) -> Span | None:
        if node.label != "health" or self.health is None:
            return None
        return self._health_of(node.role, next(iter(node.args), None))

    def _health_of(self, role: int, location: Node | None) -> Span:
        """The least and the most among all who have this role in each cell."""
        assert self.health is not None
        cells, own = self.cell_map.cells, self.health[:, self.fighters(role)].astype(np.int64)
        if location is not None and location.constant:
            own = own[[location.low]]
        used, ends = cells != NO_CELL, []
        for way in (np.minimum, np.maximum):
            by_place = np.expand_dims(way.reduce(own).T, 2 - role)
            values = np.broadcast_to(by_place, cells.shape)[used]
            end = np.empty(self.cell_map.count, np.int64)
            end[cells[used]] = values
            way.at(end, cells[used], values)
            ends.append(end)
        return Span(*ends)

"""Puts a whole `Fight` together: its groups, its troops and all their programs."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from rollunder.arrays import Flags, Ints
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.moments import compile_moment
from rollunder.game.combat.compile.names import CHANGE
from rollunder.game.combat.compile.setup import Setup
from rollunder.game.combat.compile.stalemate import can_hurt
from rollunder.game.combat.compile.steps import CompileOptions
from rollunder.game.combat.endings import DEAD, STANDING
from rollunder.game.combat.fighter import Fighter, Stance
from rollunder.game.combat.model import Fight, InitiativeGroup, Phase, Troop
from rollunder.game.combat.program.instructions import Program, lined_up
from rollunder.game.rules.names import ROLLED, formulas

# Each kind of fighter has programs of its own, in which its sheet is constant. With more kinds than
# this in one initiative group, so many small turns cost more than looking the sheets up does, and
# each side shares its programs instead.
_FEW_KINDS = 4
_MOST_CACHED = 1_000


class CachedProgram(NamedTuple):
    program: Program
    read: set[str]  # the names that it needed
    sizes: tuple[int, int]  # of the sides that it was compiled for


# By all that a program rests on, the least recently used first.
ProgramCache: TypeAlias = dict[Hashable, CachedProgram]


@dataclass
class Assembly(Setup):
    cache: ProgramCache = field(default_factory=dict)  # shared by a search's many line-ups

    def fight(self) -> Fight:
        given, starts = self.circumstances, self.starts
        if self.together:
            self._check_together()
        groups = self._groups()
        troops = self._troops(groups)
        phases: dict[str, list[Troop]] = {
            phase: [self._troop(members, phase) for members in troops] for phase in self.main_phases
        }
        if given.charge:
            charging = [each for each in troops if "ab"[self.side_of[each[0]]] == given.charge]
            phases["charge"] = [self._troop(members, "charge") for members in charging]
        return Fight(
            sizes=self.sizes,
            starts=self._needed(starts),
            resets={phase: self._resets(phase) for phase in self.main_phases},
            fates=self._fates,
            groups=groups,
            phases=phases,
            volleys=given.volleys,
            order_once=self.combat.initiative == "once",
            together=self.together,
            cycles=self.combat.turns_while is not None,
            targeting=given.targeting or "random",
            can_hurt=None if self.watch == "harm" else self._can_hurt(phases["melee"]),
            least_health=self.bounds["health"][0],
        )

    def accidents(self) -> Fight:
        """No fight, but a program for each of side A that deals it a wound, for an adventure."""
        self.together = False
        starts = self.starts
        troops = [
            Troop((member,), 0, {"accident": self._program("accident", [member], "melee")})
            for member in range(self.sizes[0])
        ]
        return Fight(self.sizes, self._needed(starts), {}, self._fates, (), {"melee": troops})

    def _groups(self) -> list[InitiativeGroup]:
        line = self.line
        # A replay tells everyone's initiative in one line, so it has one group.
        groups = [list(range(len(line)))] if self.watch == "everything" else line.bands()
        return [
            InitiativeGroup(tuple(members), line.only(members) if len(members) > 1 else None)
            for members in groups
        ]

    def _troops(self, groups: Sequence[InitiativeGroup]) -> list[list[int]]:
        """The members of each troop."""
        troops: dict[tuple[int, Fighter | None], list[int]] = {}
        for group in groups:
            crowded = len({self.fighters[member] for member in group.members}) > _FEW_KINDS
            for member in group.members:
                kind = None if crowded else self.fighters[member]
                troops.setdefault((self.side_of[member], kind), []).append(member)
        return list(troops.values())

    def _troop(self, members: Sequence[int], phase: Phase) -> Troop:
        side = self.side_of[members[0]]
        # Sorted, so that line-ups of the same kinds share their programs.
        foes = sorted(dict.fromkeys(self.sides[1 - side]), key=lambda foe: foe.name)
        programs = {
            "turns_while": self._program("turns_while", members, phase),
            "turn": self._program("turn", members, phase),
            "attack": self._program("attack", members, phase, foes),
        }
        if self.together:
            programs["settle"] = self._program("settle", members, phase, foes)
        if phase != "charge":
            programs["end_of_round"] = self._program("end_of_round", members, phase)
        if phase == "melee":
            programs["start"] = self._program("start", members, "start")
        return Troop(tuple(members), side, programs)

    def _program(
        self, moment: str, members: Sequence[int], phase: str, foes: Sequence[Fighter] = ()
    ) -> Program:
        """Compiled afresh, or else taken from another line-up of the same kinds."""
        if moment in ("start", "end_of_round") and not self.combat.steps(moment):
            return ()
        side, names = self.side_of[members[0]], self.names(members, phase, foes)
        key = (
            (moment, phase, side, self.together, self.watch, self.changed),
            tuple(map(tuple, names.grid)),
            tuple(self.bounds.items()),
        )
        found = self.cache.pop(key, None)
        # The ranges of `allies` and `foes` are compiled in, so those need sides of the same sizes.
        if found and (found.sizes == self.sizes or not found.read & {"allies", "foes"}):
            program, read = lined_up(found.program, names.build), found.read
        else:
            names.read = read = set[str]()
            program = compile_moment(moment, names, self._options(side, phase))
        self.cache[key] = CachedProgram(program, read, self.sizes)
        if len(self.cache) > _MOST_CACHED:
            del self.cache[next(iter(self.cache))]
        self.read |= read
        if (phase, moment) == ("volley", "attack"):
            self.read_in_volleys |= read
        return program

    def _options(self, side: int, phase: str) -> CompileOptions:
        own, theirs = self.circumstances.edges[side], self.circumstances.edges[1 - side]
        if phase == "charge":
            own = replace(own, situations=(*own.situations, self.combat.charge))

        def can_attack(stance: Stance) -> bool:
            armed = self.choose(stance.fighter, self.sides[1 - side], phase == "volley")
            return armed is not None and not stance.fighter.helpless

        return CompileOptions(
            (own, theirs), self.together, self.watch, can_attack, phase == "charge"
        )

    def _can_hurt(self, troops: Sequence[Troop]) -> Flags | None:
        """As `Fight.can_hurt`: None where everyone can hurt every foe."""
        placed = list(zip(self.fighters, self.side_of, strict=True))
        hurts = can_hurt(troops, [*map(placed.index, placed)], self.sizes[0])
        return None if hurts.sum() == 2 * self.sizes[0] * self.sizes[1] else hurts

    @property
    def _fates(self) -> Ints:
        return np.array([DEAD if fighter.dead else STANDING for fighter in self.fighters], np.int8)

    def _needed(self, starts: dict[str, Ints]) -> dict[str, Ints]:
        """Without an adventure's changes that no step reads."""
        return {
            name: start
            for name, start in starts.items()
            if name in self.read or not name.startswith(CHANGE)
        }

    def _resets(self, phase: str) -> dict[str, Ints]:
        return {
            name: self.known(state.starts, phase)
            for name, state in self.combat.state.items()
            if state.resets == "each round"
        }

    def _check_together(self) -> None:
        """Refuse wound steps that need to know which attack, or which location, it was."""
        combat, reason = self.combat, "blows that land together make one wound"
        advice = 'Set initiative.ties = "random".'
        if combat.health_by_location:
            raise RollunderError(f"Health cannot be by location where {reason}. {advice}")
        unknown = {f"{name}_{part}" for name in combat.attack for part in ROLLED}
        unknown |= {name for step in combat.attack.values() for name in step.let}
        unknown |= {f"at_{place}" for place in combat.locations}
        unknown |= {name for name, state in combat.state.items() if state.per}
        for _, formula in formulas(combat.wound):
            for name in sorted(combat.behind(formula.names) & unknown):
                raise RollunderError(
                    f"{formula.place}: {reason}, so it cannot read {name}. {advice}"
                )

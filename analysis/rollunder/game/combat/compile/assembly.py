"""Puts a whole `Fight` together: its groups, its troops and all their programs."""

from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rollunder.arrays import Ints, dense_ranks, distinct_rows
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.cast import Cast
from rollunder.game.combat.compile.keys import CompileOptions
from rollunder.game.combat.compile.moments import compile_moment
from rollunder.game.combat.compile.setup import Setup
from rollunder.game.combat.endings import DEAD, EMPTY, STANDING
from rollunder.game.combat.model import (
    LAST_ENGAGED,
    MEASURE,
    PENDING_ENGAGED,
    REROLLS,
    Fight,
    InitiativeGroup,
    Phase,
    Troop,
)
from rollunder.game.combat.program.instructions import Program, readers, walk
from rollunder.game.rules.names import ROLLED, formulas

# Each kind of fighter has programs of its own, in which its sheet is constant, unless that costs
# more than looking sheets up does. Then each side shares its programs. It does with more kinds than
# the first of these in one initiative group, whose turns would be cut too small, and with more than
# the second in all, which would take too long to compile.
_FEW_IN_A_GROUP, _FEW_IN_ALL = 4, 8


@dataclass
class Assembly(Setup):
    def fight(self) -> Fight:
        given, starts, self.compiled = self.circumstances, self.starts, []
        if self.together:
            self._check_together()
        changed_order = self.changed_order()
        groups = self._groups(in_one=changed_order is not None)
        troops = self._troops(groups)
        phases: dict[str, list[Troop]] = {
            phase: [self._troop(members, phase) for members in troops] for phase in self.main_phases
        }
        if given.charge:
            side = "ab".index(given.charge)
            charging = [each for each in troops if self.line_ups.side_of(each[0]) == side]
            phases["charge"] = [self._troop(members, "charge") for members in charging]
        in_the_fight, read = [*self.compiled], {*self.read}
        phases["melee"] = [*map(self._with_its_ending, phases["melee"])]
        needed, self._asked_about = self._needed(starts), self.compiled
        if self.asking == "wins":
            # What comes after the fight changes nobody's chance to win, so it gives no lever.
            self._asked_about, self.read = in_the_fight, read
        volleys, shoots = self.volleys
        states = self.combat.state
        return Fight(
            sizes=self.sizes,
            starts=needed,
            resets={phase: self._resets(phase, needed) for phase in self.main_phases},
            fates=self._fates,
            groups=groups,
            phases=phases,
            volleys=volleys,
            order_once=self.combat.initiative == "once",
            together=self.together,
            cycles=self.combat.turns_while is not None,
            targeting=self.quick_targeting,
            shoots=None if shoots.all() else shoots,
            revives=any(each.opcode == "fate" for p, _ in in_the_fight for each in walk(p)),
            remembering=tuple(name for name in states if states[name].remembers and name in needed),
            measures=self.measures,
            least_health=self.bounds["health"][0],
            changed_order=changed_order,
        )

    def exchanges(self) -> Fight:
        """No whole fight, but all that side A's one fighter needs to make its first attack."""
        starts, phase = self.starts, "volley" if self.circumstances.volleys else "melee"
        own = {moment: self._program(moment, [0], phase) for moment in ("turn", "attack")}
        troops = [
            Troop((side,), side, {"start": self._program("start", [side], "start"), **programs})
            for side, programs in enumerate([own, {}])
        ]
        if self.rules.settings.fight and self.circumstances.volleys is None:
            # In a [fight] section, the attack of a pistol in the weapon column is a close one.
            starts = starts | {LAST_ENGAGED: np.ones_like(starts[LAST_ENGAGED])}
        return Fight(self.sizes, self._needed(starts), {}, self._fates, (), {"melee": troops})

    def fingerprints(self) -> list[Hashable]:
        """For each line-up, all that the engine would read of it. Equal ones play out alike."""
        fight, filled = self.fight(), self.line_ups.filled
        resets = [reset for own in fight.resets.values() for reset in own.values()]
        parts = [np.where(filled, each, 0) for each in (*fight.starts.values(), *resets)]
        parts = [np.moveaxis(each, -1, 0) for each in (fight.fates, *parts)]
        parts.append(self.volleys[1])
        for program, cell_map in self._asked_about:
            # Cells are alike if every table that the program reads says the same of them.
            tables = [node.table for node in readers(program) if node.op == "by cell"]
            _, classes = distinct_rows(np.transpose([np.zeros(cell_map.count, int), *tables]))
            parts.append(np.append(classes, -1)[cell_map.cells])
        scores = self.scores.scores.astype(int).reshape(*filled.shape, -1)
        return [
            (dense_ranks([scores[own, n]]).tobytes(), *(part[n].tobytes() for part in parts))
            for n, own in enumerate(filled.T)
        ]

    def _groups(self, in_one: bool) -> list[InitiativeGroup]:
        table = self.scores
        # A replay tells everyone's initiative in one line, so it has one group too.
        groups = (
            [list(range(len(table)))] if in_one or self.watch == "everything" else table.bands()
        )
        return [InitiativeGroup.of(members, table) for members in groups]

    def _troops(self, groups: Sequence[InitiativeGroup]) -> list[list[int]]:
        """The members of each troop."""
        line_ups, troops = self.line_ups, dict[tuple[int, Hashable], list[int]]()
        places = zip(line_ups.kind_at, line_ups.filled, strict=True)
        kinds_at = [frozenset(kinds[filled].tolist()) for kinds, filled in places]
        for group in groups:
            in_group = frozenset[int]().union(*(kinds_at[member] for member in group.members))
            few = len(in_group) <= _FEW_IN_A_GROUP and len(line_ups.kinds) <= _FEW_IN_ALL
            for member in group.members:
                key = line_ups.side_of(member), kinds_at[member] if few else None
                troops.setdefault(key, []).append(member)
        return list(troops.values())

    def _troop(self, members: Sequence[int], phase: Phase) -> Troop:
        moments = [
            "afresh",
            "turns_while",
            "turn",
            "attack",
            *([] if phase == "charge" else ["end_of_round"]),
        ]
        programs = {moment: self._program(moment, members, phase) for moment in moments}
        if phase == "melee":
            programs["start"] = self._program("start", members, "start")
        return Troop(tuple(members), self.line_ups.side_of(members[0]), programs)

    def _with_its_ending(self, troop: Troop) -> Troop:
        moments = ["after", *(["measures"] if self.measures else [])]
        programs = {moment: self._program(moment, troop.members, "melee") for moment in moments}
        return replace(troop, programs={**troop.programs, **programs})

    def _program(self, moment: str, members: Sequence[int], phase: str) -> Program:
        if moment in ("start", "end_of_round", "after") and not self.combat.steps(moment):
            return ()
        if moment == "afresh" and not self.changed:
            return ()
        names, edges = (
            self.names(Cast(self.line_ups.among(members), phase=phase)),
            [*self.circumstances.edges],
        )
        if phase == "charge":
            own = edges[side := names.context.sides[0]]
            edges[side] = replace(own, situations=(*own.situations, self.combat.charge))
        deferring = self.together and moment == "attack"
        options = CompileOptions((edges[0], edges[1]), deferring, self.watch)
        names.read = set()
        program = compile_moment(moment, names, options)
        self.read |= names.read
        if (phase, moment) == ("volley", "attack"):
            self.read_in_volleys |= names.read
        return program

    @property
    def _fates(self) -> Ints:
        fates = self.line_ups.each(lambda fighter: DEAD if fighter.dead else STANDING)
        return np.where(self.line_ups.filled, fates, EMPTY).astype(np.int8)

    def _needed(self, starts: dict[str, Ints]) -> dict[str, Ints]:
        """Without the states that nothing reads. The engine skips whatever would set one."""
        nodes = (node for program, _ in self.compiled for node in readers(program))
        needed = {"health", REROLLS, *(node.label for node in nodes if node.op == "state")}
        needed |= {name for name, state in self.combat.state.items() if state.lasts}
        if LAST_ENGAGED not in needed:
            needed.discard(PENDING_ENGAGED)
        return {
            name: start
            for name, start in starts.items()
            if name in needed or name.startswith(MEASURE)
        }

    def _resets(self, phase: str, needed: Container[str]) -> dict[str, Ints]:
        return {
            name: self.of_state(state, state.starts, phase)
            for name, state in self.combat.state.items()
            if state.resets == "each round" and name in needed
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

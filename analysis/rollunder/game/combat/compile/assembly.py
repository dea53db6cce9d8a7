"""Puts a fight together from fighters whose stances are chosen."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints, signed_type
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.names import CHANGE, FightNames, Grid, Setting
from rollunder.game.combat.compile.stalemate import can_hurt
from rollunder.game.combat.compile.steps import CompileOptions, Steps, Watch
from rollunder.game.combat.fighter import Fighter, Stance
from rollunder.game.combat.model import (
    DEAD,
    FATES,
    PENDING_FATE,
    PENDING_WOUND,
    REROLLS,
    STANDING,
    Fight,
    InitiativeGroup,
    Troop,
)
from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.instructions import Program, lined_up
from rollunder.game.combat.program.nodes import Node
from rollunder.game.formulas.formula import Formula
from rollunder.game.initiative.lineup import LineUp
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.rolls.tables import Targets, situations_for, targets_for
from rollunder.game.roster.derived import way_to
from rollunder.game.rules.combat_schema import OWN_COLUMNS
from rollunder.game.rules.names import ROLLED, formulas
from rollunder.game.rules.rules import Rules

# A fighter's stance against some foes, in close combat or in a volley. None if it has no attack.
Choose = Callable[[Fighter, Sequence[Fighter], bool], Stance | None]
# With more kinds of fighter than this in one band, a side shares its programs.
_FEW_KINDS = 4
# Programs by all that they rest on, each with the names that it read and its fight's sizes.
Compiled = dict[Hashable, tuple[Program, set[str], tuple[int, int]]]
_MOST_COMPILED = 1_000


def _place_on(axis: Sequence[Fighter], otherwise: int, fighter: Fighter) -> int:
    return axis.index(fighter) if fighter in axis else otherwise


@dataclass
class Assembly:
    rules: Rules
    circumstances: Circumstances
    procedure: Procedure
    sides: tuple[Sequence[Fighter], Sequence[Fighter]]
    choose: Choose
    watch: Watch = "nothing"
    changed: frozenset[str] = frozenset()  # side A's values that an adventure has changed
    compiled: Compiled = field(default_factory=dict)  # shared by a search's many line-ups

    def __post_init__(self) -> None:
        self.combat, self.fighters = self.rules.combat, [*self.sides[0], *self.sides[1]]
        self.sizes = len(self.sides[0]), len(self.sides[1])
        self.side_of = [0] * self.sizes[0] + [1] * self.sizes[1]
        self.together = self.procedure.ties == "together" and self.watch != "harm"
        self.read: set[str] = set()
        self.read_in_volleys: set[str] = set()  # by their attacks
        self._lone_names: dict[str, list[FightNames]] = {}
        self.bounds: dict[str, tuple[int, int]] = {}

    def stance(self, fighter: Fighter, foes: Sequence[Fighter], volley: bool = False) -> Stance:
        found = self.choose(fighter, foes, volley) or self.choose(fighter, foes, False)
        assert found is not None
        return found

    def names(
        self, members: Sequence[int], phase: str = "melee", foes: Sequence[Fighter] = ()
    ) -> FightNames:
        """For these fighters of one side, against each of `foes`, or else with no foe.

        In the phase "start", each holds the weapon that it will use first.
        """
        side = self.side_of[members[0]]
        volley = phase == "volley" or (phase == "start" and self.circumstances.volleys > 0)
        kinds = list(dict.fromkeys(self.fighters[m] for m in members))
        grid: Grid = [
            [(self.stance(kind, [foe], volley), self.stance(foe, [kind])) for foe in foes]
            or [(own := self.stance(kind, self.sides[1 - side], volley), own)]
            for kind in kinds
        ]
        # The others repeat a neighbour, which often leaves a step that needs no look-up.
        rows = [
            np.array([*accumulate(self.fighters, partial(_place_on, axis), initial=0)][1:])
            for axis in (kinds, list(foes))
        ]
        ambush = self.circumstances.ambush
        ambushed = "ab".index(ambush) if ambush else None
        setting = Setting(side, self.sizes, volley, ambushed, self.changed, phase == "start")
        names = FightNames(self.rules, grid, setting, Builder(rows, self.watch != "everything"))
        names.bounds, names.read = self.bounds, self.read
        return names

    def names_in_the_fight(
        self, members: Sequence[int], foes: Sequence[Fighter] = ()
    ) -> FightNames:
        """The same, where formulas can also read states."""
        self.starts  # noqa: B018 (working these out gives the states their bounds)
        return self.names(members, "melee", foes)

    def beforehand(
        self, value: Callable[[FightNames], Node], what: str, phase: str = "melee"
    ) -> Ints:
        """[fighter]: something that must be known from the sheets alone."""
        found = []
        for side, names in enumerate(self._alone(phase)):
            if not (node := value(names)).static:
                raise RollunderError(f"{what} can read only a sheet, and roll no dice.")
            by_kind = np.broadcast_to(node.table[:, 0, 0], len(names.grid))
            found += by_kind[names.build.kinds[0][np.equal(self.side_of, side)]].tolist()
        return np.array(found)

    def known(self, formula: Formula, phase: str = "melee") -> Ints:
        return self.beforehand(lambda names: names.whole(formula), formula.place, phase)

    def _alone(self, phase: str) -> list[FightNames]:
        if phase not in self._lone_names:
            sides = ([n for n, s in enumerate(self.side_of) if s == side] for side in (0, 1))
            self._lone_names[phase] = [self.names(members, phase) for members in sides]
        return self._lone_names[phase]

    @property
    def _kinds_of_round(self) -> list[str]:
        return ["melee", "volley"] if self.circumstances.volleys else ["melee"]

    def _in_any_phase(self, formula: Formula) -> Ints:
        return np.array([self.known(formula, phase) for phase in ("start", *self._kinds_of_round)])

    @cached_property
    def full_health(self) -> Ints:
        """[location, fighter]"""

        def at(place: int, names: FightNames) -> Node:
            with names.at(names.build.constant(place)):
                return names.named("full_health")

        places = len(self.combat.locations) if self.combat.health_by_location else 1
        what = self.combat.health.place
        health = [self.beforehand(lambda names: at(n, names), what) for n in range(places)]  # noqa: B023
        return np.where([fighter.dead for fighter in self.fighters], 0, health)

    @cached_property
    def starts(self) -> dict[str, Ints]:
        most = max(limits.VALUE, int(self.full_health.max()))
        starts, bounds = {"health": self.full_health}, {"health": (-most, most)}
        for name, state in self.combat.state.items():
            start, ever = self.known(state.starts, "start"), self._in_any_phase(state.starts)
            low = int(self._in_any_phase(state.least).min()) if state.least else -limits.VALUE
            high = int(self._in_any_phase(state.most).max()) if state.most else limits.VALUE
            if state.is_truth:
                low, high = 0, 1
            bounds[name] = min(low, int(ever.min())), max(high, int(ever.max()))
            starts[name] = np.tile(start, (len(self.combat.locations) if state.per else 1, 1))
        if any(rerolls := [max(f.number("rerolls") or 0, 0) for f in self.fighters]):
            starts[REROLLS], bounds[REROLLS] = np.array([rerolls]), (0, max(rerolls))
        if self.together:
            starts |= dict.fromkeys(
                (PENDING_WOUND, PENDING_FATE), np.zeros((1, len(self.fighters)), int)
            )
            bounds |= {PENDING_WOUND: (0, 2 * most), PENDING_FATE: (0, len(FATES) - 1)}
        for key in sorted(self.changed):
            if key.startswith(("armour", "health_")) or key in (*OWN_COLUMNS, "initiative"):
                raise RollunderError(f"A fight settles {key} before it begins.")
            starts[CHANGE + key] = np.zeros((1, len(self.fighters)), int)
            bounds[CHANGE + key] = -limits.VALUE, limits.VALUE
        self.bounds.update(bounds)
        return {
            name: start.astype(signed_type(max(-bounds[name][0], bounds[name][1])))
            for name, start in starts.items()
        }

    @cached_property
    def order(self) -> Ints:
        """[fighter, part]: Initiative, and then what settles a tie."""
        if not self.combat.order:
            rules = (rule for f in self.fighters for rule in self.procedure.formulas(f.character))
            self.read |= (needed := {name for rule in rules for name in rule.names})
            if self.changed & {key for name in needed for key in way_to(self.rules, name)}:
                raise RollunderError("Initiative is settled before a fight begins.")
            return np.array([self.procedure.values_of(f.profile) for f in self.fighters])
        own = self.order_by(0)
        # A changed value may settle ties, as long as none of side A can be in one.
        fixed = self.procedure.roll == "none" and not any(
            e.situations for e in self.circumstances.edges
        )
        untied = fixed and all((own == value).sum() == 1 for value in own[: self.sizes[0]])
        printed = replace(self, changed=frozenset()) if self.changed and untied else self
        return np.transpose([own, *map(printed.order_by, range(1, len(self.combat.order)))])

    def order_by(self, part: int) -> Ints:
        """[fighter]: one of `combat.order`. A roster's own Initiative replaces the first."""
        formula = self.combat.order[part]
        if part or "initiative" in self.rules.settings.derived:
            return self.known(formula)

        def given(stance: Stance) -> int | None:
            return stance.fighter.number("initiative")

        return self.beforehand(lambda n: n.either(given, lambda: n.whole(formula)), formula.place)

    @cached_property
    def line(self) -> LineUp:
        """Only a situation that names Initiative's statistic changes it."""
        rules, values = self.rules, self.order[:, 0].copy()
        formula = next(iter(self.combat.order), rules.settings.initiative.value)
        for side, edge in enumerate(self.circumstances.edges):
            named = [name for name in edge.situations if rules.settings.situations[name].statistics]
            if formula and (own := situations_for(rules, named, formula.names)):
                rows = np.equal(self.side_of, side)
                values[rows] = targets_for(rules, values[rows], 0, own, None).target
        return self.procedure.line_up(Targets.plain(values), self.order[:, 1:])

    def _program(
        self, moment: str, members: Sequence[int], phase: str, foes: Sequence[Fighter] = ()
    ) -> Program:
        side = self.side_of[members[0]]
        own, theirs = self.circumstances.edges[:: -1 if side else 1]
        if phase == "charge":
            own = replace(own, situations=(*own.situations, self.combat.charge))
        names = self.names(members, phase, foes)
        key = moment, phase, side, self.together, self.watch, self.changed
        whole_key = key, *map(tuple, names.grid), *self.bounds.items()
        program, names.read, sizes = self.compiled.pop(whole_key, ((), set(), None))
        if sizes == self.sizes or (sizes and not names.read & {"allies", "foes"}):
            program = lined_up(program, names.build)
        else:
            names.read = set()
            steps = Steps(names, CompileOptions((own, theirs), self.together, self.watch))
            program = steps.compiled(moment, lambda: self._attacks(names, phase))
        self.compiled[whole_key] = program, names.read, self.sizes
        if len(self.compiled) > _MOST_COMPILED:
            del self.compiled[next(iter(self.compiled))]
        self.read |= names.read
        if phase == "volley" and moment == "attack":
            self.read_in_volleys |= names.read
        return program

    def _attacks(self, names: FightNames, phase: str) -> Node:
        def able(stance: Stance) -> bool:
            return (
                not stance.fighter.helpless
                and self.choose(
                    stance.fighter, self.sides[1 - names.setting.side], phase == "volley"
                )
                is not None
            )

        count = names.one if phase == "charge" else names.named("attacks")
        return names.build.op("*", names.sheet(able), count)

    def _troop(self, members: Sequence[int], phase: str) -> Troop:
        side = self.side_of[members[0]]
        # Sorted, so that line-ups of the same kinds share their programs.
        foes = sorted(dict.fromkeys(self.sides[1 - side]), key=lambda foe: foe.name)
        moments = ["turns_while", "turn", "attack"]
        if phase != "charge":
            moments.append("end_of_round")
        if self.together:
            moments.append("settle")
        programs = {
            m: self._program(m, members, phase, foes if m in ("attack", "settle") else ())
            for m in moments
        }
        if phase == "melee":
            programs["start"] = self._program("start", members, "start")
        return Troop(tuple(members), side, programs)

    def _troops(self, bands: Sequence[InitiativeGroup]) -> list[list[int]]:
        troops: dict[tuple[int, Fighter | None], list[int]] = {}
        for band in bands:
            crowded = len({self.fighters[m] for m in band.members}) > _FEW_KINDS
            for m in band.members:
                troops.setdefault(
                    (self.side_of[m], None if crowded else self.fighters[m]), []
                ).append(m)
        return list(troops.values())

    def _can_hurt(self, troops: Sequence[Troop]) -> Flags | None:
        placed = list(zip(self.fighters, self.side_of, strict=True))
        hurts = can_hurt(troops, [*map(placed.index, placed)], self.sizes[0])
        return None if hurts.sum() == 2 * self.sizes[0] * self.sizes[1] else hurts

    @property
    def _fates(self) -> Ints:
        return np.array([DEAD if fighter.dead else STANDING for fighter in self.fighters], np.int8)

    def _needed(self, starts: dict[str, Ints]) -> dict[str, Ints]:
        """Without the changes that no step reads."""
        return {n: each for n, each in starts.items() if n in self.read or not n.startswith(CHANGE)}

    def accidents(self) -> Fight:
        """No fight, but a program for each of side A that deals it a wound."""
        self.together = False
        starts = self.starts
        troops = [
            Troop((member,), 0, {"accident": self._program("accident", [member], "melee")})
            for member in range(self.sizes[0])
        ]
        return Fight(self.sizes, self._needed(starts), {}, self._fates, (), {"melee": troops})

    def fight(self) -> Fight:
        given, starts = self.circumstances, self.starts
        if self.together:
            self._check_together()
        line = self.line
        groups = [list(range(len(line)))] if self.watch == "everything" else line.bands()
        bands = [InitiativeGroup(tuple(g), line.only(g) if len(g) > 1 else None) for g in groups]
        troops = self._troops(bands)
        phases = {"melee": [self._troop(members, "melee") for members in troops]}
        if given.volleys:
            phases["volley"] = [self._troop(members, "volley") for members in troops]
        if given.charge:
            charging = [m for m in troops if "ab"[self.side_of[m[0]]] == given.charge]
            phases["charge"] = [self._troop(members, "charge") for members in charging]
        return Fight(
            self.sizes,
            self._needed(starts),
            {phase: self._resets(phase) for phase in self._kinds_of_round},
            self._fates,
            bands,
            phases,
            given.volleys,
            self.combat.initiative == "once",
            self.together,
            self.combat.turns_while is not None,
            given.targeting or "random",
            None if self.watch == "harm" else self._can_hurt(phases["melee"]),
            self.bounds["health"][0],
        )

    def _resets(self, phase: str) -> dict[str, Ints]:
        return {
            name: self.known(state.starts, phase)
            for name, state in self.combat.state.items()
            if state.resets == "each round"
        }

    def _check_together(self) -> None:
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

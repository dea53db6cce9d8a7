"""What is settled before a fight begins: each fighter's stance, health, states and Initiative."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints, signed_type
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.cast import Cast, places
from rollunder.game.combat.compile.initiative import order_part, ranked_order
from rollunder.game.combat.compile.keys import Watch
from rollunder.game.combat.compile.line_ups import LineUps
from rollunder.game.combat.compile.names import FightContext, FightNames
from rollunder.game.combat.compile.sides import Compiled, SideNames
from rollunder.game.combat.compile.steps import MOST_USES
from rollunder.game.combat.endings import FATES
from rollunder.game.combat.model import (
    CHANGE,
    LAST_ENGAGED,
    MEASURE,
    PENDING_ENGAGED,
    PENDING_FATE,
    PENDING_WOUND,
    REROLLS,
    SHOTS_FIRED,
    TURNS_RELOADING,
    USES,
    ChangedOrder,
    Phase,
)
from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.nodes import Node
from rollunder.game.formulas.formula import Formula
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.initiative.scores import ScoreTable
from rollunder.game.rules.combat_references import BUILT_IN_MEASURES
from rollunder.game.rules.combat_schema import State
from rollunder.game.rules.names import formulas

# How much of a fight's end a question rests on. Each takes in those before it. The steps after a
# fight bear on "fates", and each fighter's measures are counted only for "measures".
Asking: TypeAlias = Literal["wins", "fates", "measures"]


@dataclass
class Setup:
    """Whatever it works out for each fighter is an array of [fighter, line-up]."""

    circumstances: Circumstances
    procedure: Procedure  # of initiative
    line_ups: LineUps
    watch: Watch = "nothing"
    changed: frozenset[str] = frozenset()  # side A's values that an adventure has changed
    asking: Asking = "wins"
    names_class: ClassVar[type[SideNames]] = SideNames

    def __post_init__(self) -> None:
        self.rules, self.sizes = self.procedure.rules, self.line_ups.sizes
        self.combat = self.rules.combat
        self.together = self.procedure.ties == "together" and self.watch != "harm"
        self.read: set[str] = set()  # the names that have been needed so far
        self.read_in_volleys: set[str] = set()  # those of them that a volley's attack needed
        self.bounds: dict[str, tuple[int, int]] = {}  # of each state, once `starts` is known
        self._names_by_side: dict[str, list[SideNames]] = {}
        self.compiled: list[Compiled] = []

    @cached_property
    def volleys(self) -> tuple[int, Flags]:
        """How many there are, and as [line-up] which have them."""
        given, shooting = self.circumstances.volleys, self.rules.settings.shooting
        if given is None and shooting and shooting.volleys and self.watch != "harm":
            shooters = self.line_ups.each(lambda fighter: bool(fighter.slots(volley=True)))
            if (shoots := (shooters & self.line_ups.filled).any(axis=0)).any():
                return shooting.volleys, np.asarray(shoots)
        return given or 0, np.ones(len(self.line_ups.filled[0]), bool)

    @cached_property
    def quick_targeting(self) -> tuple[str | None, str | None]:
        """As `Fight.targeting`."""
        line_ups, own = self.line_ups, self.line_ups.each(lambda each: each.tactic("targets") or "")

        def among(side: int) -> str | None:
            attackers, usual = line_ups.members(1 - side), self.circumstances.targeting[1 - side]
            way, *others = {each or usual for each in own[line_ups.among(attackers)].tolist()}
            return None if others or way in self.combat.targeting else way

        return among(0), among(1)

    def names(self, cast: Cast) -> SideNames:
        """What formulas mean for a cast."""
        line_ups, ambush = self.line_ups, self.circumstances.ambush
        side = line_ups.side_of(places(cast.actors)[0])
        other = 1 - side if cast.others is None else line_ups.side_of(places(cast.others)[0])
        phase, before = cast.phase, cast.phase == "start"
        if before:
            phase = "volley" if self.volleys[0] else "melee"
        ambushed = "ab".index(ambush) if ambush else None
        context = FightContext(
            (side, other), self.sizes, phase == "volley", ambushed, self.changed, before
        )
        cells = line_ups.cells(cast, phase)
        # Whoever watches needs each die as it is written, so then none is folded into another.
        build = Builder(cells.cell_map, self.watch == "nothing")
        names = self.names_class(self.rules, cells, context, build, cast, self)
        names.bounds, names.read = self.bounds, self.read
        return names

    def names_in_the_fight(self, members: Sequence[int]) -> SideNames:
        """The same for these fighters of one side, where formulas can also read states."""
        self.starts  # noqa: B018 (working these out gives the states their bounds)
        return self.names(Cast(self.line_ups.among(members)))

    def beforehand(
        self, value: Callable[[FightNames], Node], what: str, phase: str = "melee"
    ) -> Ints:
        """Something that must be known from the sheets alone, as they are printed.

        Errors call it `what`.
        """
        found = []
        for names in self._alone(phase):
            if not (node := value(names)).static:
                raise RollunderError(f"{what} can read only a sheet, and roll no dice.")
            # An empty place takes the last cell's value, which stretches no range.
            found.append(node.table.take(names.build.cell_map.cells[..., 0].T, mode="wrap"))
        return np.concatenate(found)

    def _alone(self, phase: str) -> list[SideNames]:
        if phase not in self._names_by_side:
            sides = map(self.line_ups.members, (0, 1))
            self._names_by_side[phase] = [
                self.names(Cast(self.line_ups.among(members), phase=phase)) for members in sides
            ]
            for names in self._names_by_side[phase]:
                names.bounds = {}  # even once they are known, since nothing here may read a state
                names.context = names.context._replace(changed=frozenset())
        return self._names_by_side[phase]

    @property
    def main_phases(self) -> list[Phase]:
        """The kinds of round that the fight has. A charge is only the start of one."""
        return ["melee", "volley"] if self.volleys[0] else ["melee"]

    def _by_location(
        self,
        value: Callable[[FightNames], Node],
        what: str,
        places: Iterable[int | None],
        phase: str = "melee",
    ) -> Ints:
        """As `beforehand`, but [location, fighter, line-up]. A place of None is no location."""

        def at(place: int | None, names: FightNames) -> Node:
            with names.at(None if place is None else names.build.constant(place)):
                return value(names)

        return np.array([self.beforehand(partial(at, place), what, phase) for place in places])

    def of_state(self, state: State, formula: Formula, phase: str) -> Ints:
        """[location, fighter, line-up]: one of a state's formulas, such as what it starts at."""
        places = range(len(self.combat.locations)) if state.per else [None]
        return self._by_location(lambda names: names.whole(formula), formula.place, places, phase)

    @cached_property
    def full_health(self) -> Ints:
        """[location, fighter, line-up]"""
        places = range(len(self.combat.locations) if self.combat.health_by_location else 1)
        what = self.combat.health.place
        health = self._by_location(lambda names: names.named("full_health"), what, places)
        return np.where(self.line_ups.each(lambda fighter: fighter.dead), 0, health)

    @cached_property
    def starts(self) -> dict[str, Ints]:
        """Each state's first value at each location, in a type that holds its `bounds`."""
        starts: dict[str, Ints] = {}
        zeros = np.zeros_like(self.full_health[:1])

        def add(name: str, start: Ints, low: int, high: int) -> None:
            self.bounds[name] = low, high
            starts[name] = start.astype(signed_type(max(-low, high)))

        for key in sorted(self.changed):
            add(CHANGE + key, zeros, -limits.VALUE, limits.VALUE)
        most = max(limits.VALUE, int(self.full_health.max()))
        add("health", self.full_health, -most, most)
        for name in self.combat.state:
            add(name, *self._start_of(name))
        rerolls = self.line_ups.each(lambda fighter: max(fighter.number("rerolls") or 0, 0))
        if rerolls.any():
            add(REROLLS, rerolls[None], 0, int(rerolls.max()))
        add(LAST_ENGAGED, zeros - 1, -1, limits.ROUNDS)
        for number, most_shots in enumerate(self._magazines):
            add(f"{SHOTS_FIRED}{number}", zeros, 0, most_shots)
            add(TURNS_RELOADING, zeros, 0, limits.VALUE)
        for key in self.combat.lists_of_steps:
            for name in (name for name, step in self.combat.steps(key).items() if step.uses):
                add(f"{USES}{key}.{name}", zeros, 0, MOST_USES)
        for name in self.measures:
            add(MEASURE + name, zeros, -limits.WORKED_OUT, limits.WORKED_OUT)
        if self.together:
            add(PENDING_WOUND, zeros, 0, 2 * most)
            add(PENDING_FATE, zeros, 0, len(FATES) - 1)
            add(PENDING_ENGAGED, zeros - 1, -1, limits.ROUNDS)
        return starts

    @property
    def measures(self) -> tuple[str, ...]:
        return (*BUILT_IN_MEASURES, *self.combat.measures) if self.asking == "measures" else ()

    @property
    def _magazines(self) -> list[int]:
        """For each fighter's first weapon that counts its shots, and so on: the most it holds."""
        most = Counter[int]()
        for fighter in (
            {kind.fighter for kind in self.line_ups.kinds} if self.rules.settings.shooting else ()
        ):
            for (stance,) in fighter.slots(volley=True):
                if (number := fighter.magazine(stance)) is not None:
                    most[number] = max(most[number], stance.of_shooting("shots"))
        return [most[number] for number in range(max(most, default=-1) + 1)]

    def _start_of(self, name: str) -> tuple[Ints, int, int]:
        """A rule file's own state: its first value, and the least and most that it can be."""
        state = self.combat.state[name]

        def in_each_phase(formula: Formula) -> Ints:
            phases = ("start", *self.main_phases)
            return np.array([self.of_state(state, formula, phase) for phase in phases])

        low = int(in_each_phase(state.least).min()) if state.least else -limits.VALUE
        high = int(in_each_phase(state.most).max()) if state.most else limits.VALUE
        if self.changed and any(self._rests_on_a_change(each) for _, each in formulas(state)):
            low, high = -limits.VALUE, limits.VALUE
        if state.is_truth:
            low, high = 0, 1
        if state.remembers:
            low, high = 0, sum(self.sizes)
        fresh = in_each_phase(state.starts)
        return fresh[0], min(low, int(fresh.min())), max(high, int(fresh.max()))

    def _rests_on_a_change(self, formula: Formula) -> bool:
        return (
            not self.names(Cast(self.line_ups.among(self.line_ups.members(0))))
            .whole(formula)
            .static
        )

    @cached_property
    def order(self) -> Ints:
        """[fighter, line-up, part]: Initiative, and then what settles a tie."""
        if not self.combat.order:
            characters = (kind.fighter.character for kind in self.line_ups.kinds)
            own = (f for each in characters for f in self.procedure.formulas(each))
            self.read |= {name for formula in own for name in formula.names}
            return self.line_ups.each(lambda fighter: self.procedure.values_of(fighter.profile))
        return np.stack([*map(self.order_by, range(len(self.combat.order)))], -1)

    def order_by(self, part: int) -> Ints:
        """One of `combat.order`."""
        return self.beforehand(partial(order_part, part), self.combat.order[part].place)

    @cached_property
    def scores(self) -> ScoreTable:
        """Everyone's initiative scores."""
        table, rows = ranked_order(self.procedure, self.circumstances, self.sizes[0], self.order)
        return replace(table, scores=table.scores[rows].reshape(len(rows), -1))

    def changed_order(self) -> ChangedOrder | None:
        """How to settle the order from side A's changed values. None if it rests on none."""
        if not self.changed:
            return None
        names = self.names_in_the_fight(self.line_ups.members(0))
        parts = {str(n): order_part(n, names) for n in range(self.order.shape[-1])}
        if all(node.static for node in parts.values()):
            return None
        ranked = partial(ranked_order, self.procedure, self.circumstances, self.sizes[0])
        return ChangedOrder(self.order[:, 0], names.giving(parts), ranked)

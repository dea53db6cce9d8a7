"""What is settled before a fight begins: each fighter's stance, health, states and Initiative."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rollunder import limits
from rollunder.arrays import Ints, signed_type
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.names import CHANGE, FightContext, FightNames
from rollunder.game.combat.compile.steps import Watch
from rollunder.game.combat.endings import FATES
from rollunder.game.combat.fighter import Fighter, Stance
from rollunder.game.combat.model import PENDING_FATE, PENDING_WOUND, REROLLS, Phase
from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.nodes import Node
from rollunder.game.formulas.formula import Formula
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.initiative.scores import ScoreTable
from rollunder.game.rolls.tables import Targets, situations_for, targets_for
from rollunder.game.roster.derived import way_to
from rollunder.game.rules.combat_schema import OWN_COLUMNS, State
from rollunder.game.rules.rules import Rules

# A fighter's stance against some foes, in close combat or in a volley. None if it has no attack.
Choose = Callable[[Fighter, Sequence[Fighter], bool], Stance | None]


@dataclass
class Setup:
    """Fighters go by their number, side A's first. A *kind* is all those of one character."""

    rules: Rules
    circumstances: Circumstances
    procedure: Procedure  # of initiative
    sides: tuple[Sequence[Fighter], Sequence[Fighter]]
    choose: Choose
    watch: Watch = "nothing"
    changed: frozenset[str] = frozenset()  # side A's values that an adventure has changed

    def __post_init__(self) -> None:
        self.combat, self.fighters = self.rules.combat, [*self.sides[0], *self.sides[1]]
        self.sizes = len(self.sides[0]), len(self.sides[1])
        self.side_of = [side for side in (0, 1) for _ in self.sides[side]]  # [fighter]
        self.together = self.procedure.ties == "together" and self.watch != "harm"
        self.read: set[str] = set()  # the names that have been needed so far
        self.read_in_volleys: set[str] = set()  # those of them that a volley's attack needed
        self.bounds: dict[str, tuple[int, int]] = {}  # of each state, once `starts` is known
        self._names_by_side: dict[str, list[FightNames]] = {}

    def stance(self, fighter: Fighter, foes: Sequence[Fighter], volley: bool = False) -> Stance:
        """One with nothing to shoot in a volley stands as it would in close combat."""
        found = self.choose(fighter, foes, volley) or self.choose(fighter, foes, False)
        assert found is not None
        return found

    def names(
        self, members: Sequence[int], phase: str = "melee", foes: Sequence[Fighter] = ()
    ) -> FightNames:
        """What formulas mean for these fighters of one side, against each of `foes` if any.

        In the phase "start", each holds the weapon that it will use first.
        """
        side = self.side_of[members[0]]
        volley = phase == "volley" or (phase == "start" and self.circumstances.volleys > 0)
        kinds = list(dict.fromkeys(self.fighters[member] for member in members))

        def row(kind: Fighter) -> list[tuple[Stance, Stance]]:
            if foes:
                return [(self.stance(kind, [f], volley), self.stance(f, [kind])) for f in foes]
            own = self.stance(kind, self.sides[1 - side], volley)
            return [(own, own)]

        ambush = self.circumstances.ambush
        ambushed = "ab".index(ambush) if ambush else None
        context = FightContext(side, self.sizes, volley, ambushed, self.changed, phase == "start")
        # A replay tells each die as it is written, so there dice are not folded together.
        build = Builder([*map(self._kind_numbers, (kinds, foes))], self.watch != "everything")
        names = FightNames(self.rules, [*map(row, kinds)], context, build)
        names.bounds, names.read = self.bounds, self.read
        return names

    def _kind_numbers(self, kinds: Sequence[Fighter]) -> Ints:
        """[fighter]: its place among `kinds`.

        One who is not among them is never looked up. It repeats its neighbour's number, which
        often leaves a table so simple that the builder needs no look-up for it.
        """
        numbers, number = [], 0
        for fighter in self.fighters:
            if fighter in kinds:
                number = kinds.index(fighter)
            numbers.append(number)
        return np.array(numbers)

    def names_in_the_fight(
        self, members: Sequence[int], foes: Sequence[Fighter] = ()
    ) -> FightNames:
        """The same, where formulas can also read states."""
        self.starts  # noqa: B018 (working these out gives the states their bounds)
        return self.names(members, "melee", foes)

    def beforehand(
        self, value: Callable[[FightNames], Node], what: str, phase: str = "melee"
    ) -> Ints:
        """[fighter]: something that must be known from the sheets alone. Errors call it `what`."""
        found = []
        for side, names in enumerate(self._alone(phase)):
            if not (node := value(names)).static:
                raise RollunderError(f"{what} can read only a sheet, and roll no dice.")
            by_kind = np.broadcast_to(node.table[:, 0, 0], len(names.grid))
            found += by_kind[names.build.kinds[0][np.equal(self.side_of, side)]].tolist()
        return np.array(found)

    def known(self, formula: Formula, phase: str = "melee") -> Ints:
        """[fighter]: the same for a formula."""
        return self.beforehand(lambda names: names.whole(formula), formula.place, phase)

    def _alone(self, phase: str) -> list[FightNames]:
        if phase not in self._names_by_side:
            sides = ([n for n, s in enumerate(self.side_of) if s == side] for side in (0, 1))
            self._names_by_side[phase] = [self.names(members, phase) for members in sides]
        return self._names_by_side[phase]

    @property
    def main_phases(self) -> list[Phase]:
        """The kinds of round that the fight has. A charge is only the start of one."""
        return ["melee", "volley"] if self.circumstances.volleys else ["melee"]

    def _in_any_phase(self, formula: Formula) -> Ints:
        return np.array([self.known(formula, phase) for phase in ("start", *self.main_phases)])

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
        """Each state's first value as [location, fighter], in a type that holds its `bounds`."""
        starts: dict[str, Ints] = {}
        zeros = np.zeros((1, len(self.fighters)), int)

        def add(name: str, start: Ints, low: int, high: int) -> None:
            self.bounds[name] = low, high
            starts[name] = start.astype(signed_type(max(-low, high)))

        # Nothing is added until all is known, since no formula here may read a state.
        declared = {name: self._start_of(state) for name, state in self.combat.state.items()}
        most = max(limits.VALUE, int(self.full_health.max()))
        add("health", self.full_health, -most, most)
        for name, (start, low, high) in declared.items():
            add(name, start, low, high)
        if any(rerolls := [max(fighter.number("rerolls") or 0, 0) for fighter in self.fighters]):
            add(REROLLS, np.array([rerolls]), 0, max(rerolls))
        if self.together:
            add(PENDING_WOUND, zeros, 0, 2 * most)
            add(PENDING_FATE, zeros, 0, len(FATES) - 1)
        for key in sorted(self.changed):
            if key.startswith(("armour", "health_")) or key in (*OWN_COLUMNS, "initiative"):
                raise RollunderError(f"A fight settles {key} before it begins.")
            add(CHANGE + key, zeros, -limits.VALUE, limits.VALUE)
        return starts

    def _start_of(self, state: State) -> tuple[Ints, int, int]:
        """A rule file's own state: its first value, and the least and most that it can be."""
        low = int(self._in_any_phase(state.least).min()) if state.least else -limits.VALUE
        high = int(self._in_any_phase(state.most).max()) if state.most else limits.VALUE
        if state.is_truth:
            low, high = 0, 1
        fresh = self._in_any_phase(state.starts)
        locations = len(self.combat.locations) if state.per else 1
        start = np.tile(self.known(state.starts, "start"), (locations, 1))
        return start, min(low, int(fresh.min())), max(high, int(fresh.max()))

    @cached_property
    def order(self) -> Ints:
        """[fighter, part]: Initiative, and then what settles a tie."""
        if not self.combat.order:
            formulas = (
                f for each in self.fighters for f in self.procedure.formulas(each.character)
            )
            needed = {name for formula in formulas for name in formula.names}
            self.read |= needed
            if self.changed & {key for name in needed for key in way_to(self.rules, name)}:
                raise RollunderError("Initiative is settled before a fight begins.")
            return np.array([self.procedure.values_of(f.profile) for f in self.fighters])
        initiative = self.order_by(0)
        # A tie-break cannot follow an adventure's changes. That does no harm if none of side A can
        # be in a tie, so then it reads the sheets as they are printed.
        situations = any(edge.situations for edge in self.circumstances.edges)
        unrolled = self.procedure.roll == "none" and not situations
        untied = unrolled and all(
            (initiative == own).sum() == 1 for own in initiative[: self.sizes[0]]
        )
        source = replace(self, changed=frozenset()) if self.changed and untied else self
        return np.transpose([initiative, *map(source.order_by, range(1, len(self.combat.order)))])

    def order_by(self, part: int) -> Ints:
        """[fighter]: one of `combat.order`. A roster's own Initiative replaces the first."""
        formula = self.combat.order[part]
        if part or "initiative" in self.rules.settings.derived:
            return self.known(formula)

        def given(stance: Stance) -> int | None:
            return stance.fighter.number("initiative")

        return self.beforehand(lambda n: n.either(given, lambda: n.whole(formula)), formula.place)

    @cached_property
    def line(self) -> ScoreTable:
        """Everyone's initiative scores. Only a situation for Initiative's statistic moves them."""
        rules, values = self.rules, self.order[:, 0].copy()
        formula = next(iter(self.combat.order), rules.settings.initiative.value)
        for side, edge in enumerate(self.circumstances.edges):
            named = [name for name in edge.situations if rules.settings.situations[name].statistics]
            if formula and (own := situations_for(rules, named, formula.names)):
                rows = np.equal(self.side_of, side)
                values[rows] = targets_for(rules, values[rows], 0, own, None).target
        return self.procedure.score_table(Targets.plain(values), self.order[:, 1:])

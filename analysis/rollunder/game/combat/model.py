"""A compiled fight, which is all that the engine knows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints
from rollunder.game.combat.endings import EMPTY, STANDING
from rollunder.game.combat.program.instructions import Program, readers, walk
from rollunder.game.combat.program.nodes import ACTOR, Node
from rollunder.game.initiative.scores import ScoreTable, narrow

Phase: TypeAlias = Literal["volley", "charge", "melee"]
# The engine's own states. Where blows land together, wounds and fates wait in the last two.
REROLLS, PENDING_WOUND, PENDING_FATE = "rerolls left", "wound so far", "fate to come"
LAST_ENGAGED, TURNS_RELOADING = "round of the last blow", "turns spent reloading"
# Where blows land together, none engages its target until all of them have been made.
PENDING_ENGAGED = "round of the last blow begun"
# Each of these starts the name of a state.
SHOTS_FIRED, USES, MEASURE = "shots fired by weapon ", "uses of ", "measure of "
# Before a value's name, the state that holds how far an adventure has moved it from the sheet.
CHANGE = "change in "
TO_HIT = "modifier to hit"  # a value that is 0 on every sheet, for an adventure to change


@dataclass(frozen=True, eq=False)
class Troop:
    """Fighters of one side who share their programs."""

    members: tuple[int, ...]
    side: int
    # By moment. Beside a rule file's own there are "turns_while", which stops the trials that get
    # no turn, "afresh", which starts the states that rest on a changed value, and "measures".
    # A turn has the actions inside it, an attack its choice of weapon and
    # target, and whatever hurts has the wound steps.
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

    def reaches_others(self, moment: str) -> bool:
        """Whether a moment's program reads or changes any other fighter."""
        program = self.programs[moment]
        calls = any(instruction.routine for instruction in walk(program))
        return calls or any(node.survey for node in readers(program))

    @cached_property
    def can_fall_while_attacking(self) -> bool:
        return _can_fell_its_actor(self.programs["attack"])


def _can_fell_its_actor(program: Program) -> bool:
    """A call for the opponent swaps the roles, so then anyone may fall."""
    return any(
        (each.opcode in ("out", "fate") and each.role == ACTOR)
        or (each.routine and (each.role != ACTOR or _can_fell_its_actor(each.routine.program)))
        or each.name == "pick"
        for each in walk(program)
    )


@dataclass(frozen=True, eq=False)
class InitiativeGroup:
    """Fighters whose turns can fall in any order, but never among those of another group."""

    members: tuple[int, ...]
    table: ScoreTable | None  # None for one fighter, whose place needs no roll

    @staticmethod
    def of(members: Sequence[int], everyone: ScoreTable) -> "InitiativeGroup":
        if len(members) == 1:
            return InitiativeGroup(tuple(members), None)
        table = everyone.only(members)
        # The lowest scores, one for each member, are left for those who are out.
        scores = narrow(table.scores.astype(int) + len(members))
        return InitiativeGroup(tuple(members), replace(table, scores=scores))

    def includes(self, troop: Troop) -> bool:
        """Whether any of the troop is in this group."""
        return not self._members.isdisjoint(troop.members)

    @cached_property
    def _members(self) -> frozenset[int]:
        return frozenset(self.members)


@dataclass(frozen=True, eq=False)
class ChangedOrder:
    """For a fight whose order rests on a changed value, and so is ranked only as a batch begins."""

    printed: Ints  # [fighter, part]: Initiative, and then what settles a tie, by the sheets alone
    parts: Program  # gives the same for one of side A, as it now is
    # From those as [fighter, trial, part]: a table with a row for each different one, and as
    # [fighter, trial] which row each has.
    ranked: Callable[[Ints], tuple[ScoreTable, Ints]]


@dataclass(frozen=True, eq=False)
class Fight:
    """One set of programs, and the line-ups that they can play. Each trial is of one line-up.

    Side A's fighters are numbered first. Where a line-up's side is smaller than the largest, its
    last places are EMPTY. It holds only numbers, so it can be sent to a worker.
    """

    sizes: tuple[int, int]  # of the largest sides
    starts: Mapping[str, Ints]  # each state's first value: [location, fighter, line-up]
    # By phase, the states that start afresh in such a round, and at what, as in `starts`.
    resets: Mapping[str, Mapping[str, Ints]]
    fates: Ints  # [fighter, line-up], as the fight begins
    groups: Sequence[InitiativeGroup]  # in the order that they act
    phases: Mapping[str, Sequence[Troop]]  # "melee", and any "volley" and "charge"
    volleys: int = 0
    order_once: bool = False  # whether the first round's initiative holds for the whole fight
    together: bool = False  # whether those who tie in initiative act at once
    cycles: bool = False  # whether a round goes through the order again, for `turns_while`
    # [side]: the built-in way in which all of the other side choose among it, if there is one.
    targeting: tuple[str | None, str | None] = (None, None)
    shoots: Flags | None = None  # [line-up]: those that have the volleys, unless all do
    revives: bool = False  # whether a step can change any fate, so that one who is out may stand
    remembering: tuple[str, ...] = ()  # the states that hold a fighter's number plus 1, or 0
    measures: tuple[str, ...] = ()  # what is counted of each fighter at the end
    least_health: int = -limits.VALUE  # the least that the array of health is allowed to hold
    changed_order: ChangedOrder | None = None  # with one, everyone is in one of the `groups`

    def __len__(self) -> int:
        return sum(self.sizes)

    @property
    def line_ups(self) -> int:
        return len(self.fates[0])

    def side(self, side: int) -> slice:
        """Its rows of a [fighter] array."""
        return slice(self.sizes[0], None) if side else slice(self.sizes[0])

    @cached_property
    def standing(self) -> Ints:
        """[side, line-up]: how many stand as the fight begins."""
        counts = [(self.fates[self.side(side)] == STANDING).sum(axis=0) for side in (0, 1)]
        return np.array(counts, np.uint8)

    @cached_property
    def falls_at_once(self) -> bool:
        """Whether, where ties act together, a fighter can be out before all of them have struck."""
        troops = (troop for own in self.phases.values() for troop in own)
        return self.revives or any(troop.reaches_others("turn") for troop in troops)

    def fighters(self, line_up: int) -> tuple[Ints, int]:
        """The numbers of a line-up's own fighters, and how many of them are of side A."""
        own = np.flatnonzero(self.fates[:, line_up] != EMPTY)
        return own, int(own.searchsorted(self.sizes[0]))

"""A compiled adventure, and the counts of how its trials went.

Each `Program` here works some of a step's formulas out for one member, and gives them by name.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rollunder.arrays import Floats
from rollunder.game.adventure.schema import Share
from rollunder.game.combat.model import Fight
from rollunder.game.combat.program.instructions import Program
from rollunder.game.combat.program.nodes import Node
from rollunder.game.rolls.attempt import Attempt
from rollunder.game.rolls.tables import Targets
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.histogram import Histograms

OUTCOMES = ("passed", "failed", "skipped", "not_reached")
PASSED, FAILED, SKIPPED, NOT_REACHED = range(4)
# The two ways in which a party does not get through.
ENDS = ("turned_back", "wiped_out")
HOLDS = "holds"  # the name under which a program gives a condition


class Change(NamedTuple):
    """One amount that is added to a value, or one fate that is given."""

    key: str  # the value, or the fate
    of_the_other: bool  # whether it is for the one who is picked
    text: str  # its formula, as it was typed

    def whom(self, member: int, other: int | None) -> int:
        """Whom it is for, of the member who takes the step and any whom that one picked."""
        return other if self.of_the_other and other is not None else member


class ChangeSet(NamedTuple):
    """Changes that are all worked out before any is made."""

    changes: Sequence[Change] = ()
    program: Program = ()  # gives each one's amount or condition, in order


class Retry(NamedTuple):
    """A second chance at a failed roll."""

    when: Program
    price: ChangeSet
    passes: bool
    on_fail: ChangeSet


@dataclass(frozen=True)
class PartyTest:
    """A test that each who takes the step rolls. `needs` says how many must pass, if any."""

    key: str  # the value that is tested
    attempt: Attempt
    needs: Share | int | None
    # Gives the "value", any further "modifier", and whether a statistic at zero has "stopped" it.
    program: Program
    against: Targets | None  # the opponent's, if it is opposed
    retries: Sequence[Retry]


@dataclass(frozen=True)
class PartyFight:
    fight: Fight
    modifier: Program = ()  # gives a member's "modifier" to hit, if that is a formula
    # Where the fight has volleys only because these members can shoot: the fight without them.
    shooters: Sequence[int] = ()
    without_volleys: Fight | None = None


@dataclass(frozen=True)
class Rest:
    """Days without a fight, in which values recover."""

    days: int
    rates: Program  # gives what a day restores, by the value's key or the carried state's name


@dataclass(frozen=True)
class Takers:
    """Who takes a stage."""

    members: Sequence[int]  # all who might
    chosen: Program = ()  # picks some of them
    when: Program = ()
    when_is_personal: bool = True  # or else it is worked out once, for the whole party
    others: Sequence[int] = ()  # those whom a taker might pick
    pick: Program = ()


_NOBODY, _NO_CHANGES = Takers(members=()), ChangeSet()


@dataclass(frozen=True)
class Stage:
    """A step, with its names looked up and its formulas and fight compiled."""

    name: str
    place: str  # the file and the step, for messages
    only_if: Sequence[tuple[int, int]]  # earlier stages, each with the outcome that it must have
    repeat: int
    required: bool
    takers: Takers = _NOBODY
    event: PartyTest | PartyFight | Rest | None = None
    changes: Mapping[bool, ChangeSet] = field(default_factory=dict)  # by whether a member passed
    becomes: ChangeSet = _NO_CHANGES
    touches: frozenset[str] = frozenset()  # the keys of all the values that it can move

    def amounts(self) -> Iterator[tuple[Change, Node]]:
        """Each change to a value that it can make, with what works out its amount."""
        sets = [*self.changes.values()]
        for retry in self.event.retries if isinstance(self.event, PartyTest) else ():
            sets += [retry.price, retry.on_fail]
        for changes, program in sets:
            if program:
                yield from zip(changes, program[-1].operands.values(), strict=True)


@dataclass(frozen=True)
class Sheets:
    """The party as it sets out."""

    rules: Rules
    names: Sequence[str]
    scene: Fight  # the party's states, and the programs for a wound from outside a fight
    carried: Sequence[str]  # the states that a fight hands on
    lasting_shots: Mapping[str, Sequence[int]]  # of those, each that lasts for only these members
    values: Mapping[str, Program]  # by key, each that is changed or followed gives its "value"
    # Health and each lasting state whose start rests on a changed value: it gives that by location.
    moving_starts: Mapping[str, Program]
    pools: frozenset[str]  # the changed values that a rest restores, and that have a most


@dataclass(frozen=True)
class AdventurePlan:
    """A whole adventure, compiled. It holds all that a worker needs to play it."""

    sheets: Sheets
    stages: Sequence[Stage]
    followed: Sequence[tuple[str, int]]  # the values to report, each with its member
    lost: Sequence[tuple[str, int]]  # those of which some step reads the loss


@dataclass(frozen=True)
class Counts:
    """The tallies of a block of trials, which add up over blocks.

    A moment is the start of the adventure, or the end of one repeat of a stage.
    """

    outcomes: Floats  # [stage, outcome]
    ended: Floats  # [moment, end]: the trials in which the adventure has ended by then
    fates: Floats  # [member, fate]
    losses: Floats  # [measure, how many]
    sums: Floats  # [sum or sum of squares, moment, followed value]
    values: Histograms  # [followed value], at the end

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(mine + getattr(other, name) for name, mine in vars(self).items()))

    @property
    def trials(self) -> int:
        return int(self.losses[0].sum())

    @property
    def chances(self) -> dict[str, float]:
        """The trials that count towards each measure of the whole adventure, by its name."""
        turned_back, wiped_out = self.ended[-1]
        any_out, any_dead = self.losses[:, 1:].sum(axis=1)
        ends = {"turned_back": turned_back, "wiped_out": wiped_out}
        through = {"through": self.trials - turned_back - wiped_out}
        return through | ends | {"any_out": any_out, "any_dead": any_dead}

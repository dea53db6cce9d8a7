"""A compiled adventure, and the counts of how its trials went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rollunder.arrays import Floats
from rollunder.game.adventure.changes import ValueChange
from rollunder.game.adventure.party import Sheets
from rollunder.game.adventure.schema import Share
from rollunder.game.combat.model import Fight
from rollunder.game.rolls.attempt import Attempt
from rollunder.montecarlo.histogram import Histograms

OUTCOMES = ("passed", "failed", "skipped", "not_reached")
PASSED, FAILED, SKIPPED, NOT_REACHED = range(4)


@dataclass(frozen=True)
class PartyTest:
    """A test that each standing member rolls. `needs` says how many must pass, if any."""

    key: str  # the value that is tested
    attempt: Attempt
    needs: Share | int | None


@dataclass(frozen=True)
class Rest:
    """Days without a fight, in which values recover."""

    days: int


@dataclass(frozen=True)
class Stage:
    """A step, with its names looked up and its fight compiled."""

    name: str
    place: str  # the file and the step, for messages
    event: PartyTest | Fight | Rest | None
    members: Sequence[int]  # those whom it touches
    only_if: Sequence[tuple[int, int]]  # earlier stages, each with the outcome that it must have
    repeat: int
    required: bool
    changes: Mapping[bool, Sequence[ValueChange]]  # by whether a member passed


@dataclass(frozen=True)
class AdventurePlan:
    """A whole adventure, compiled. It holds all that a worker needs to play it."""

    sheets: Sheets
    stages: Sequence[Stage]
    # The party against a stand-in, with only the programs for a wound from outside a fight.
    accidents: Fight | None
    followed: Sequence[tuple[str, int]]  # the values to report, each with its member


@dataclass(frozen=True)
class Counts:
    """The tallies of a block of trials, which add up over blocks.

    A moment is the start of the adventure, or the end of one repeat of a stage.
    """

    outcomes: Floats  # [stage, outcome]
    endings: Floats  # [stage], where the party fell, and last those who got through
    fates: Floats  # [member, fate]
    anyone: Floats  # [measure]: the trials in which at least one was lost
    going: Floats  # [moment]: the trials in which the adventure has not ended
    sums: Floats  # [sum or sum of squares, moment, followed value]
    values: Histograms  # [followed value], at the end

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(mine + getattr(other, name) for name, mine in vars(self).items()))

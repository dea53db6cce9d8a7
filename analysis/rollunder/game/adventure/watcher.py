"""The observer that is told what happens in the first trial of an adventure."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rollunder.arrays import Ints
from rollunder.game.adventure.model import Change, PartyTest, Retry, Stage
from rollunder.game.adventure.party import Party
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.model import Fight


class Watcher:
    """Has a hook for each event, and ignores them all. A replay overrides them.

    A `member` is a place in the party. A watcher that reads the arrays is given one trial.
    """

    reads: frozenset[str] = frozenset()  # what it wants to know of each roll

    def batch(self, fight: Fight, trials: int, random: RandomSource) -> Batch:
        """Make the batch in which the engine plays a fight, or holds the party between fights."""
        return Batch(fight, trials, random)

    @contextmanager
    def fighting(self) -> Iterator[None]:
        """Around the fight of the latest batch."""
        yield

    def began(self, stage: Stage, nth: int) -> None: ...

    def skipped(self) -> None: ...

    def picked(self, party: Party, member: int, other: int) -> None: ...

    def tested(
        self, party: Party, member: int, test: PartyTest, rolled: Mapping[str, Ints], stopped: bool
    ) -> None: ...

    def retried(self, party: Party, member: int, retry: Retry) -> None: ...

    def changed(self, party: Party, member: int, change: Change, amount: Ints) -> None: ...

    def became(self, party: Party, member: int) -> None: ...

    def rested(self, party: Party, member: int) -> None: ...

    def finished(self, stage: Stage, passed: bool) -> None: ...

    def ended(self, end: str, party: Party) -> None: ...

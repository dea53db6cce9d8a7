"""The order of turns within one initiative group, in each trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rollunder.arrays import Flags, Ints, flat_indices
from rollunder.game.combat.endings import STANDING
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.model import InitiativeGroup

# Up to so many fighters, a cheap sum over all of them is quicker than one look-up.
_FEW = 12
_NOBODY = 255  # more than any fighter's number


@dataclass(frozen=True)
class TurnOrder:
    members: Sequence[int]
    # [place, nth, trial]: who has each place, or _NOBODY. Only where ties act together can a place
    # have more than one fighter. None for a group of one, which needs no array.
    queue: Ints | None = None

    @staticmethod
    def of(
        group: InitiativeGroup, scores: Ints, takes_turns: Flags, random: RandomSource
    ) -> "TurnOrder":
        """From each member's initiative score, and whether it can have a turn: [member, trial]."""
        assert group.table is not None
        # Those who are out go last, where they tie with nobody. So the turns of a round lie in its
        # first places, and there are fewer and larger frames.
        stands = takes_turns.view(np.uint8)
        lowest = np.arange(len(stands), dtype=scores.dtype)[:, None]
        scores = (scores - lowest) * stands + lowest
        places = max(int(stands.sum(axis=0, dtype=np.uint8).max()), 1)
        # Even those who act together run their steps one by one. A roll-off decides in which
        # order, or else side A would always see the fight before side B had changed it.
        bits = random.roll_off("roll-off", group.table, group.members, scores.shape[1])
        order = group.table.order(scores, random.rng, bits)[:places]
        queue = _fighters(order, group.members)
        if not group.table.together:
            return TurnOrder(group.members, queue[:, None])
        trials = np.arange(order.shape[1])
        ranked = [scores.take(flat_indices(who, trials, len(trials)), mode="wrap") for who in order]
        return TurnOrder(group.members, _sharing_places(queue, ranked))

    def only(self, trials: Ints) -> "TurnOrder":
        if self.queue is None:
            return self
        return TurnOrder(self.members, self.queue.take(trials, axis=-1, mode="wrap"))

    @property
    def places(self) -> int:
        return 1 if self.queue is None else len(self.queue)

    def turns_at(self, place: int, going: Flags) -> Iterator[tuple[Ints | int, Flags]]:
        """Each who has this place, as [trial], with those trials of `going` that have one."""
        if self.queue is None:
            yield self.members[0], going
            return
        for who in self.queue[place]:
            going = going & (who != _NOBODY)
            if not going.any():
                return
            yield who, going

    def standing(self, who: Ints | int, fate: Ints, among: Flags) -> Flags:
        """[trial]: those `among` which `who` stands. `fate` is [fighter, trial]."""
        if isinstance(who, int):
            return np.asarray(among & (fate[who] == STANDING))
        found = np.zeros(len(who), bool)
        if len(self.members) > _FEW:
            trials = among.nonzero()[0]
            cells = flat_indices(who.take(trials, mode="wrap"), trials, len(who))
            found[trials] = fate.take(cells, mode="wrap") == STANDING
            return found
        for member in self.members:
            found |= (who == member) & (fate[member] == STANDING)
        return found & among


def _fighters(order: Ints, members: Sequence[int]) -> Ints:
    """From places among a group's members, which are in rising order, to fighters' numbers."""
    if members[-1] - members[0] < len(members):
        return order + np.uint8(members[0])
    return np.array(members, np.uint8).take(order, mode="wrap")


def _sharing_places(queue: Ints, scores: Sequence[Ints]) -> Ints:
    """Give equal scores one place: from two [rank, trial] arrays to [place, nth, trial]."""
    places, nths = np.zeros((2, *queue.shape), np.uint8)
    for rank in range(1, len(queue)):
        tied = scores[rank] == scores[rank - 1]
        places[rank] = places[rank - 1] + ~tied
        nths[rank] = (nths[rank - 1] + 1) * tied
    most, trials = int(nths.max()) + 1, np.arange(queue.shape[1])
    shared = np.full((int(places[-1].max()) + 1, most, len(trials)), _NOBODY, np.uint8)
    for who, place, nth in zip(queue, places, nths, strict=True):
        rows = place.astype(np.uint16) * most + nth
        shared.reshape(-1)[flat_indices(rows, trials, len(trials))] = who
    return shared

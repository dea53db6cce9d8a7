"""Win shares for many match-ups at once: exact for duels, simulated for the rest."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from rollunder.arrays import Array, Flags, Floats, Ints
from rollunder.game.combat import solve
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.blocks import Job, Tally
from rollunder.montecarlo.intervals import Estimate, wilson
from rollunder.montecarlo.sampler import Sampler

Pairing: TypeAlias = tuple[Side, Side]
_Index: TypeAlias = int | list[int] | Ints | Flags

# A stalemate is not balance, so searches reject a candidate that leaves more unfinished.
MOST_UNFINISHED = 0.01
FIRST_LOOK = 4_000
# Enough to rank candidates to about a third of a point, which is finer than anyone designs to.
LAST_LOOK = 64_000
_PIECE = 256


@dataclass(frozen=True)
class Shares:
    """Side A's win shares, with their intervals. Every array has an entry for each match-up."""

    p: Floats
    low: Floats
    high: Floats
    unfinished: Floats
    trials: Floats  # 0 where exact

    def __getitem__(self, rows: _Index | tuple[_Index, _Index]) -> "Shares":
        return Shares(*(column[rows] for column in vars(self).values()))

    def __setitem__(self, rows: _Index | tuple[_Index, _Index], other: "Shares") -> None:
        for name, column in vars(self).items():
            column[rows] = getattr(other, name)

    def mirrored(self) -> "Shares":
        """As side B sees them."""
        return Shares(1 - self.p, 1 - self.high, 1 - self.low, self.unfinished, self.trials)

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.p, self.low, self.high)

    @property
    def stalled(self) -> Flags:
        return self.unfinished > MOST_UNFINISHED

    def columns(self) -> dict[str, Array]:
        effort = {"trials": self.trials.astype(np.int64)} if self.trials.any() else {}
        return {"unfinished": self.unfinished, **self.estimate.columns(), **effort}


def _exact(compiler: Compiler, match_ups: Sequence[Pairing], insist: bool) -> Floats:
    """Each match-up's `solve.summary`, or NaN where dice are needed."""
    answers = np.full((len(match_ups), 4), np.nan)
    for row, (a, b) in zip(answers, match_ups, strict=True):
        if ends := solve.exact(compiler, a, b, insist):
            row[:] = solve.summary(ends)
    return answers


class WinRates:
    def __init__(self, compiler: Compiler, sampler: Sampler) -> None:
        self.compiler, self.sampler = compiler, sampler
        # A search comes back to the same fights, and the same dice give the same result.
        self._keys: dict[tuple[tuple[Character, ...], ...], Hashable] = {}
        self._scouted: dict[tuple[Hashable, int, int], Tally] = {}

    def shares(self, match_ups: Sequence[Pairing]) -> Shares:
        """Numbers to report, on dice that no search has seen."""
        return self.with_losses(match_ups, precise=False)[0]

    def with_losses(
        self, match_ups: Sequence[Pairing], precise: bool = True
    ) -> tuple[Shares, Estimate]:
        """The same, and [match-up, measure]: the chance that side A loses anyone.

        With `precise`, a precision holds for the losses too.
        """
        exactly = self.sampler.method != "simulate"

        def simulate(rolled: Sequence[Pairing]) -> list[Tally]:
            jobs = (solve.share_job(self.compiler.fight(*each), precise) for each in rolled)
            size = solve.WORK * sum(len(a) + len(b) for a, b in rolled)
            return self.sampler.simulate(jobs, len(rolled), size=size)

        return self._settled(match_ups, exactly, simulate)

    def rough(
        self, match_ups: Sequence[Pairing], trials: int = FIRST_LOOK, stream: int = 1
    ) -> Shares:
        """Numbers to search by: exact for duels, and otherwise a few trials on the same dice."""
        return self._settled(match_ups, True, partial(self._scout, trials=trials, stream=stream))[0]

    def _scout(self, match_ups: Sequence[Pairing], trials: int, stream: int) -> list[Tally]:
        fresh: dict[tuple[Hashable, int, int], None] = {}

        def jobs() -> Iterator[Job]:
            for a, b in match_ups:
                sides = tuple(a), tuple(b)
                if (self._keys.get(sides), trials, stream) not in self._scouted:
                    fight = self.compiler.fight(a, b)
                    key = self._keys[sides] = fight.key
                    if (run := (key, trials, stream)) not in self._scouted and run not in fresh:
                        fresh[run] = None
                        yield solve.share_job(fight, False)

        tallies = self.sampler.scout(jobs(), len(match_ups), trials, stream)
        self._scouted.update(zip(fresh, tallies, strict=True))
        return [self._scouted[self._key(each), trials, stream] for each in match_ups]

    def _key(self, scouted: Pairing) -> Hashable:
        return self._keys[tuple(map(tuple, scouted))]

    def _settled(
        self,
        match_ups: Sequence[Pairing],
        exactly: bool,
        simulate: Callable[[Sequence[Pairing]], list[Tally]],
    ) -> tuple[Shares, Estimate]:
        found = np.full((len(match_ups), 4), np.nan)
        if exactly and match_ups:
            starts = range(0, len(match_ups), _PIECE)
            insist = self.sampler.method == "exact"
            pieces = (
                partial(_exact, self.compiler, match_ups[n : n + _PIECE], insist) for n in starts
            )
            found = np.concatenate(list(self.sampler.map(pieces, len(starts))))
        low, high, trials = found.copy(), found.copy(), np.zeros(len(found))
        rolled = np.flatnonzero(np.isnan(found[:, 0])).tolist()
        for n, tally in zip(rolled, simulate([match_ups[n] for n in rolled]), strict=True):
            found[n], low[n], high[n] = vars(wilson(tally.counts, tally.trials)).values()
            trials[n] = tally.trials
        shares = Shares(found[:, 0], low[:, 0], high[:, 0], found[:, 1], trials)
        return shares, Estimate(found[:, 2:], low[:, 2:], high[:, 2:])

    def best_of(
        self, match_ups: Sequence[Pairing], merit: Callable[[Floats], Floats]
    ) -> tuple[int, Shares]:
        """The first match-up of the greatest merit, and the best that is known of each.

        Trials go only to those that might still be best. `merit` must not change faster than
        the win share does.
        """
        last = min(LAST_LOOK, self.sampler.effort.trials)
        trials = min(FIRST_LOOK, last)
        shares = self.rough(match_ups, trials)
        # The same fight on the same dice gives the same result, so one of each is enough.
        rolled = np.flatnonzero(shares.trials)
        firsts = {self._key(match_ups[n]): n for n in rolled[::-1]}
        rivals = np.union1d(np.flatnonzero(shares.trials == 0), [*firsts.values()]).astype(int)
        while True:
            if not shares.stalled[rivals].all():
                rivals = rivals[~shares.stalled[rivals]]
            merits = merit(shares.p[rivals]).round(12)
            doubt = 0.75 * (shares.high - shares.low)[rivals]
            close = merits + doubt >= (merits - doubt).max()
            if close.sum() == 1 or not doubt[close].any() or trials >= last:
                return int(rivals[merits.argmax()]), shares
            # More than a few that are too close to call are as good as each other.
            most = max(4, 2 * LAST_LOOK // trials)
            rivals = np.sort(rivals[close][np.argsort(-merits[close], kind="stable")[:most]])
            trials = min(4 * trials, last)
            shares[rivals] = self.rough([match_ups[n] for n in rivals], trials, stream=trials)

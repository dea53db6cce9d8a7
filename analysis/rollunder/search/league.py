"""Every duel of a roster: win shares, a ranking and any cycles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rollunder.arrays import Floats
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.intervals import Estimate
from rollunder.search.win_rates import Shares, WinRates
from rollunder.words import counted, percent

_CYCLES_NAMED = 3
_ROUGH_TRIALS = 20_000
_TILE = 16  # characters


@dataclass(frozen=True)
class League:
    """A round robin of duels."""

    names: list[str]
    shares: Shares  # [side A, side B]

    @staticmethod
    def of(characters: Sequence[Character], win_rates: WinRates, rough: bool = False) -> "League":
        """Fight every duel. `rough` ones are for a search, and are not to be reported."""
        size = len(characters)
        mirrored = win_rates.compiler.symmetric
        a, b = np.triu_indices(size, 1) if mirrored else np.nonzero(~np.eye(size, dtype=bool))
        # Tile by tile, so that each piece sent to a worker has few characters to work out afresh.
        order = np.lexsort((b // _TILE, a // _TILE))
        a, b = a[order], b[order]
        sides = [[character] for character in characters]
        line_ups = [(sides[i], sides[j]) for i, j in zip(a.tolist(), b.tolist(), strict=True)]
        found = win_rates.rough(line_ups, _ROUGH_TRIALS) if rough else win_rates.shares(line_ups)
        # Against itself, a character has exactly a half.
        p, low, high = np.full((3, size, size), 0.5)
        unfinished, trials = np.zeros((2, size, size))
        square = Shares(p, low, high, unfinished, trials)
        if mirrored:
            square[b, a] = found.mirrored()
        square[a, b] = found
        return League([character.name for character in characters], square)

    def refought(self, who: int, characters: Sequence[Character], win_rates: WinRates) -> "League":
        """The league after a change to one character, for a search."""
        others = [n for n in range(len(characters)) if n != who]
        line_ups = [([characters[who]], [characters[n]]) for n in others]
        found = win_rates.rough(line_ups, _ROUGH_TRIALS)
        square = Shares(*(column.copy() for column in vars(self.shares).values()))
        square[who, others], square[others, who] = found, found.mirrored()
        return League(self.names, square)

    def only(self, names: Sequence[str]) -> "League":
        """The duels among some of the characters."""
        rows = np.array([*map(self.names.index, names)])
        return League(list(names), self.shares[rows[:, None], rows])

    @property
    def means(self) -> Floats:
        """Each character's mean win share against the others."""
        return np.asarray((self.shares.p.sum(axis=1) - 0.5) / (len(self.names) - 1))

    @property
    def doubts(self) -> Floats:
        """Half the width of each mean's interval."""
        # The duels are independent, so their variances add.
        widths = np.linalg.norm(self.shares.high - self.shares.low, axis=1)
        return np.asarray(widths / 2 / (len(self.names) - 1))

    def outside(self, band: tuple[float, float], sure: int = 1) -> list[int]:
        """Those whose means are clearly outside the band, or with `sure` -1 those who may be."""
        distances = np.maximum(band[0] - self.means, self.means - band[1])
        return np.flatnonzero(distances > sure * self.doubts + 1e-9).tolist()

    def against(self, who: int, foes: Sequence[int]) -> Estimate:
        """One character's mean win share against some of the others."""
        duels = self.shares[who, list(foes)]
        p, half = duels.p.mean(), np.linalg.norm(duels.high - duels.low) / 2 / len(foes)
        return Estimate(p, p - half, p + half)

    def ranking(self) -> pd.DataFrame:
        p, half = self.means, self.doubts
        table = pd.DataFrame({"name": self.names, "p": p})
        table = table.assign(low=(p - half).clip(0), high=(p + half).clip(0, 1))
        table.insert(0, "rank", table.p.round(12).rank(method="min", ascending=False).astype(int))
        return table.sort_values("rank", kind="stable", ignore_index=True)

    @cached_property
    def cycles(self) -> tuple[int, list[tuple[int, int, int]]]:
        """How many trios each beat the next beyond doubt, and the most marked of them."""
        beats = (self.shares.low > 0.5 + 1e-9) & (self.shares.high.T < 0.5 - 1e-9)
        lead = np.where(beats, self.shares.p, 0)
        count, found = 0, []
        # Each trio is found once, from its earliest member.
        for first in range(len(lead)):
            later = slice(first + 1, None)
            # [second, third]: the narrowest of the trio's three wins, or 0 if it is no cycle.
            weakest = np.minimum(lead[first, later, None], lead[later, later])
            weakest = np.minimum(weakest, lead[later, first])
            count += int(np.count_nonzero(weakest))
            if weakest.any():
                second, third = np.add(divmod(weakest.argmax(), len(weakest)), first + 1).tolist()
                found.append((weakest.max(), (first, second, third)))
        return count, [trio for _, trio in sorted(found, reverse=True)[:_CYCLES_NAMED]]

    def told(self, trio: tuple[int, int, int]) -> str:
        """A cycle in words."""
        steps = zip(trio, (*trio[1:], trio[0]), strict=True)
        return ", ".join(
            f"{self.names[i]} beats {self.names[j]} ({percent(self.shares.p[i, j])})"
            for i, j in steps
        )

    def stalemate_notes(self) -> list[str]:
        stalled = np.argwhere(np.triu(self.shares.stalled | self.shares.stalled.T))
        return [
            f"Over 1% of fights are unfinished for {counted(len(stalled), 'pair')}, such as "
            f"{self.names[i]} and {self.names[j]}. An unfinished fight counts as half a win."
            for i, j in stalled[:1]
        ]


def ranking_among_peers(tiers: Mapping[str, League]) -> pd.DataFrame:
    """Each tier's ranking in turn: rank, name, tier, p, low and high."""
    columns = ["rank", "name", "tier", "p", "low", "high"]
    rankings = [league.ranking().assign(tier=tier)[columns] for tier, league in tiers.items()]
    if not rankings:
        kinds = [int, str, str, float, float, float]
        return pd.DataFrame(columns=columns).astype(dict(zip(columns, kinds, strict=True)))
    return pd.concat(rankings, ignore_index=True)


def cycle_notes(tiers: Mapping[str, League]) -> list[str]:
    """The most marked cycles among peers, or that there is none."""
    leagues = [league for league in tiers.values() if len(league.names) > 2]
    count = sum(league.cycles[0] for league in leagues)
    if leagues and not count:
        clear = "clear " if any(league.shares.trials.any() for league in leagues) else ""
        three = "three peers" if any(tiers) else "three"
        return [f"There is no {clear}rock-paper-scissors cycle among any {three}."]
    told = [league.told(trio) for league in leagues for trio in league.cycles[1]]
    notes = [f"A rock-paper-scissors cycle: {cycle}." for cycle in told[:_CYCLES_NAMED]]
    if count > len(notes):
        notes.append(f"There are {counted(count, 'such cycle')} in all.")
    return notes

"""A tournament read among peers: each fighter against its own tier alone.

No command gives it. `session.py` makes it for a notebook, and `findings/balance.py` reports it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from rollunder.commands.tournament import TournamentResult
from rollunder.errors import NothingToChartError, quoted
from rollunder.game.roster.characters import Roster
from rollunder.output.charts import Chart, Spans, short
from rollunder.output.charts.makers import both_ends
from rollunder.output.result import Result
from rollunder.output.tables import Table, listing, percent_outside
from rollunder.search.league import League
from rollunder.words import listed

_MOST_NAMED = 3
_MOST_TIERS = 2  # that are described in full, counting the headline's


class Ranking(Result):
    """Its `table` has rank, name, tier, p (the mean win share among peers), low and high."""

    roster: Roster
    league: League
    band: tuple[float, float]
    options: Mapping[str, Any]  # the tournament's keywords

    keys = ("name",)

    @staticmethod
    def of(duels: TournamentResult, roster: Roster, band: tuple[float, float]) -> "Ranking":
        """Rank each tier of the `roster` by its own `duels`. A level fighter is inside `band`."""
        league, roster = duels.league, roster.only(duels.league.names)
        tiers = [
            league.only([c.name for c in peers]).ranking().assign(tier=tier)
            for tier, peers in roster.tiers.items()
            if len(peers) > 1
        ]
        table = pd.concat(tiers or [league.ranking()[:0].assign(tier="")], ignore_index=True)
        table = table[["rank", "name", "tier", "p", "low", "high"]]
        options = duels.call.keywords if duels.call else {}
        ranking = Ranking(table, duels.basis, roster, league, band, options)
        return replace(ranking, assumed=duels.assumed, conditions=duels.conditions)

    @property
    def _tiered(self) -> bool:
        return any(self.roster.tiers)

    @property
    def subject(self) -> str:
        return "peers" if self._tiered else ""

    @property
    def characters(self) -> Sequence[str]:
        return self.league.names

    @property
    def topic(self) -> str:
        return "Mean win shares"

    def beyond(self, way: int) -> pd.Series:
        """By name, the shares clearly above the band (`way` +1) or below it, the furthest first."""
        shares = self.table.set_index("name")
        bottom, top = self.band
        # The whole interval must be outside.
        margins = shares.low - top if way > 0 else bottom - shares.high
        return shares.p[margins > 1e-9].sort_values(ascending=way < 0, kind="stable")

    @property
    def headline(self) -> str:
        """Who is too strong and too weak, in the tier of whoever is furthest from even."""
        if self.table.empty:
            return "No two fighters share a tier, so there is nobody to make level"
        if tiers := self._uneven_tiers():
            return ". ".join(self._in_tier(tiers[0]))
        low, high = (f"{100 * edge:g}%" for edge in self.band)
        outside = "clearly outside" if self.trials else "outside"
        return f"Nobody's mean win share among peers is {outside} {low} to {high}"

    def other_tiers(self) -> list[str]:
        """Sentences on the uneven tiers that the headline leaves out."""
        tiers = self._uneven_tiers()
        sentences = [f"{text}." for tier in tiers[1:_MOST_TIERS] for text in self._in_tier(tier)]
        if rest := tiers[_MOST_TIERS:]:
            sentences.append(f"Also uneven: {listed(map(quoted, rest), _MOST_NAMED)}.")
        return sentences

    def _uneven_tiers(self) -> list[str]:
        """The tiers with somebody outside the band, that of the furthest from even first."""
        distances = (pd.concat([self.beyond(+1), self.beyond(-1)]) - 0.5).abs()
        names = distances.sort_values(ascending=False, kind="stable").index
        return list(dict.fromkeys(self.table.set_index("name").tier[names]))

    def _in_tier(self, tier: str) -> Iterator[str]:
        """A clause on those who are too strong for one tier, and one on those too weak."""
        peers, first = self.table.name[self.table.tier == tier], True
        for way, fault in ((+1, "strong"), (-1, "weak")):
            shares = self.beyond(way)
            shares = shares[shares.index.isin(peers)]
            if shares.empty:
                continue
            figures = [percent_outside(p, self.band) for p in shares]
            few = len(shares) <= _MOST_NAMED
            told = listed(figures) if few else f"{figures[0]} to {figures[-1]}"
            names = listed(map(short, shares.index), _MOST_NAMED)
            text = f"{names} {'is' if len(shares) == 1 else 'are'} too {fault}"
            if first:
                text += f' for the tier "{tier}"' if tier else ""
                measure = "a mean win share" if len(shares) == 1 else "mean win shares"
                yield f"{text}, with {measure} in duels of {told}"
            else:
                yield f"{text} for it, at {told}" if tier else f"{text}, at {told}"
            first = False

    def tables(self) -> list[Table]:
        # Without tiers, the tournament's own table has these very figures.
        if not self._tiered or self.table.empty:
            return []
        shown = self.table[["tier", "name"]].assign(mean_win_share=self.table.p)
        return [listing("Among peers", shown, 2, mean_win_share=self.percents())]

    def chart(self, view: str | None) -> Chart:
        table = self.table
        x = "mean win share among peers" if self._tiered else "mean win share"
        if table.empty:
            raise NothingToChartError("No two fighters share a tier.")
        table, cut = both_ends(table, "p")
        named = table.tier.nunique() > 1
        table = table.set_index(table.name + (" (" + table.tier + ")" if named else ""))
        from_even = {"low": table.p.clip(upper=0.5), "high": table.p.clip(lower=0.5)}
        return Spans(
            title=self.headline,
            x=x + cut,
            stretches=pd.DataFrame(from_even),
            points={"win share": table.p},
            band=self.band,
        )

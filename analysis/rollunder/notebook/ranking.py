"""A tournament read among peers: each fighter against its own tier alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from rollunder.commands.tournament import TournamentResult
from rollunder.errors import NothingToChartError
from rollunder.game.roster.characters import Roster
from rollunder.output.charts import Chart, Spans, short
from rollunder.output.charts.makers import both_ends
from rollunder.output.result import Result
from rollunder.output.tables import Table, listing
from rollunder.search.league import League
from rollunder.words import listed


class Ranking(Result):
    """Its `table` has rank, name, tier, p (the mean win share among peers), low and high."""

    roster: Roster
    league: League
    band: tuple[float, float]
    options: Mapping[str, Any]  # the tournament's keywords

    keys = ("name",)

    @staticmethod
    def of(duels: TournamentResult, roster: Roster, band: tuple[float, float]) -> "Ranking":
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
        return "peers" * self._tiered

    @property
    def characters(self) -> Sequence[str]:
        return self.league.names

    def beyond(self, way: int) -> pd.Series:
        """By name, the shares clearly above the band (`way` +1) or below it, the furthest first."""
        shares = self.table.set_index("name")
        beyond = way * (shares["low" if way > 0 else "high"] - self.band[way > 0]) > 1e-9
        return shares.p[beyond].sort_values(ascending=way < 0, kind="stable")

    def tables(self) -> list[Table]:
        # Without tiers, the tournament's own table has these very figures.
        if not self._tiered or self.table.empty:
            return []
        shown = self.table[["tier", "name"]].assign(mean_win_share=self.table.p)
        return [listing("Among peers", shown, 2, mean_win_share=self.percents())]

    def chart(self, view: str | None) -> Chart:
        table, x = self.table, "mean win share" + " among peers" * self._tiered
        if table.empty:
            raise NothingToChartError("No two fighters share a tier.")
        table, cut = both_ends(table, "p")
        named = table.tier.nunique() > 1
        table = table.set_index(table.name + (" (" + table.tier + ")" if named else ""))
        faults = [
            f"Too {fault}: {listed(map(short, names), 3)}"
            if len(names) < 3
            else f"{len(names)} are too {fault}"
            for way, fault in ((+1, "strong"), (-1, "weak"))
            if len(names := self.beyond(way).index)
        ]
        low, high = (f"{100 * edge:g}%" for edge in self.band)
        return Spans(
            title=". ".join(faults) or f"No mean win share is clearly outside {low} to {high}",
            x=x + cut,
            stretches=pd.DataFrame({"low": table.p.clip(upper=0.5), "high": table.p.clip(0.5)}),
            points={"win share": table.p},
            band=self.band,
        )

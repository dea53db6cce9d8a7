"""`tournament`: everyone against everyone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from rollunder import limits, parsing
from rollunder.commands._declare import command
from rollunder.commands._options import FightQuestion, roster_from
from rollunder.commands._results import basis, labels
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.equipment import armed, weapons_to_try
from rollunder.game.roster.reading import RosterLike
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Bars, Chart, Heat, short
from rollunder.output.charts.makers import both_ends
from rollunder.output.result import Result
from rollunder.output.shapes import wide
from rollunder.output.tables import Percents, Table, grid, listing
from rollunder.parsing import Names
from rollunder.search.league import League
from rollunder.search.win_rates import WinRates
from rollunder.words import percent

_LONGEST_HEADING = 12


class TournamentResult(Result):
    """What `tournament` returns."""

    by: str
    ranking: pd.DataFrame
    league: League

    keys = ("a", "b", "name")
    views = ("ranking",)

    @property
    def characters(self) -> Sequence[str]:
        return self.league.names

    @property
    def topic(self) -> str:
        return "Win shares in duels" if self.by == "pair" else "Mean win shares"

    def row_label(self, row: Mapping[str, str]) -> str:
        # The keys are a and b, or by rank a name alone.
        return " against ".join(row.values())

    def comparable(self, rows: pd.DataFrame) -> pd.DataFrame:
        # Each duel is listed both ways round.
        return rows[rows.a < rows.b] if "a" in rows else rows

    @property
    def sides(self) -> dict[str, str]:
        return {"a": "the row", "b": "the column"}

    def tables(self) -> list[Table]:
        shown = self.ranking[["rank", "name"]].assign(mean_win_share=self.ranking.p)
        ranking = listing("Ranking", shown, 2, mean_win_share=Percents(self.ranking))
        if self.by == "rank":
            return [ranking]
        shares = self._league_table()
        title = "Win share of the row against the column"
        if shares.columns.str.len().max() > _LONGEST_HEADING:
            numbers = range(1, len(shares) + 1)
            shares = shares.set_axis([f"{n}. {name}" for n, name in enumerate(shares.index, 1)])
            shares = shares.set_axis([f"v {n}" for n in numbers], axis=1)
        return [ranking, grid(title, shares, self.percents(), [""])]

    def chart(self, view: str | None) -> Chart:
        if view or self.by == "rank":
            return self._ranking_chart()
        table = self.table
        closest = table.loc[(table.p - 0.5).abs().round(12).idxmin()]
        duel = f"{short(closest.a)} against {short(closest.b)}"
        title = f"The closest duel is {duel} ({percent(closest.p, 0)})"
        cells = self._league_table()
        return Heat(
            title=title, x="opponent", cells=cells, scale="win share of the row, in %", turns=True
        )

    def _ranking_chart(self) -> Chart:
        rows, cut = both_ends(self.ranking, "rank", ascending=True)
        shown = rows.set_index(rows["rank"].astype(str) + ". " + rows.name if cut else "name")
        x = "mean win share against the others" + cut
        return Bars(title=_strongest(self.ranking), x=x, chances=shown, level=0.5)

    def _league_table(self) -> pd.DataFrame:
        """Win shares, strongest first."""
        # By the exact ranking where there is one, so that noise cannot reorder the table.
        names = (self.exact or self).ranking.name
        return wide(self.table, "a", "b").reindex(index=names, columns=names)


def _strongest(ranking: pd.DataFrame) -> str:
    first, last = ranking.iloc[0], ranking.iloc[-1]
    if first.low <= last.high + 1e-9:
        return "All are evenly matched"
    return (
        f"{short(first['name'])} is the strongest ({percent(first.p, 0)}), and "
        f"{short(last['name'])} the weakest ({percent(last.p, 0)})"
    )


@command("ROSTER", examples=["warband.csv", "warband.csv --character Guardsman --by rank"])
def tournament(
    roster: RosterLike,
    *,
    by: Literal["pair", "rank"] = "pair",
    character: str | None = None,
    weapons: Names = None,
    **options: Unpack[FightQuestion],
) -> TournamentResult:
    """Everyone against everyone: win shares, a ranking and any cycles.

    A win share is wins, plus half of the draws and unfinished fights.

    Parameters
    ----------
    by : {"pair", "rank"}
        What the rows are.
    character : str
        Rank the weapons instead, each in the hands of this character.

    Returns
    -------
    TournamentResult
        Its `table` has a, b, unfinished, p (the win share of a), low and high. Its `ranking`, which
        is also the table by rank, has rank, name, p (the mean win share), low and high.

    Examples
    --------
    >>> ru.tournament("warband.csv").ranking.name[0]
    'Inquisitor'
    """
    roster = roster_from(roster, options)
    compiler = Compiler(roster.rules, Circumstances.read(roster.rules, options))
    entrants = list(roster)
    if character is not None:
        names = weapons_to_try(roster, weapons)
        entrants = [replace(armed(roster[character], name), name=name) for name in names]
    elif parsing.names(weapons):
        raise RollunderError("To rank weapons, name who holds them with --character.")
    if len(entrants) < 2:
        raise RollunderError("A tournament needs at least two to take part.")
    limits.rows(len(entrants) * (len(entrants) - 1))
    compiler.admit(entrants)
    compiler.notice_duels()
    with Sampling.read(options).start() as sampler:
        league = League.of(entrants, WinRates(compiler, sampler))
    table = ranking = league.ranking()
    if by == "pair":
        a, b = np.nonzero(~np.eye(len(entrants), dtype=bool))
        pairs = {"a": labels(league.names, a), "b": labels(league.names, b)}
        table = pd.DataFrame({**pairs, **league.shares[a, b].columns()}, copy=False)
    notes = league.cycle_notes() + league.stalemate_notes()
    source, assumed = basis(roster, compiler.keys(entrants), sampler), compiler.assumed(entrants)
    return TournamentResult(table, source, by, ranking, league, notes=notes, assumed=assumed)

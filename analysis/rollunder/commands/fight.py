"""`fight`: who wins, how long it takes, and who is left standing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, Unpack

import pandas as pd

from rollunder.commands._declare import command
from rollunder.commands._options import FightQuestion, roster_from
from rollunder.commands._results import LOSSES, VersusResult, basis, losses_chart, says_who_dies
from rollunder.errors import RollunderError, notice
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.compile.setup import Asking
from rollunder.game.roster.characters import numbered, side_label
from rollunder.game.roster.reading import RosterLike
from rollunder.montecarlo.intervals import Estimate
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Bars, Chart, Stacks, short
from rollunder.output.charts.makers import RUNNING, distribution, named_bars, refuse_view
from rollunder.output.key_figures import KeyFigures, means, named
from rollunder.output.shapes import plus_minus, wide, with_interval
from rollunder.output.tables import Percents, Table, grid, listing, until_the_tail
from rollunder.parsing import Sides
from rollunder.search.one_fight import one_fight, replayed
from rollunder.words import briefly, percent, spaced

_CORNERS = {"fate": "name", "losses": "how many"}
_TOPICS = {
    "outcome": "Who wins",
    "rounds": "A fight's length",
    "fighter": "Who is left standing",
    "fate": "Fates in a fight",
    "losses": "Losses in a fight",
    "measure": "Measures of a fight",
}
_NO_DEATH = "These rules do not say who dies: whoever is beaten counts as down."


class FightResult(VersusResult):
    """What `fight` returns. `length` is the mean number of rounds.

    `losses` has side, measure, p, low and high: the chance that at least one of a side is lost.
    `fighters` is how many took part.
    """

    by: str
    length: Estimate
    losses: pd.DataFrame
    fighters: int

    keys = ("outcome", "rounds", "unfinished", "side", "name", "fate", "measure", "count")
    views = tuple(RUNNING)

    @property
    def topic(self) -> str:
        return _TOPICS[self.by]

    def row_label(self, row: Mapping[str, str]) -> str:
        if self.by == "outcome":
            return self._wins.get(row["outcome"], row["outcome"])
        if self.by == "rounds":
            unfinished = row.get("unfinished") == "True"
            return "unfinished" if unfinished else f"ending in round {row.get('rounds', 1)}"
        if self.by == "losses":
            return f"{row['count']} of {self.sides[row['side']]} {LOSSES[row['measure']]}"
        fighter = f"{row.get('name', self.a)} (side {row['side'].upper()})"
        return f"{fighter}, {row.get('fate', 'left standing')}"

    def tables(self) -> list[Table]:
        table, length = self.table, self.length
        title = self.subject
        if pd.notna(length.p):
            title += f": {plus_minus(float(length.p), length.widest)} rounds on average"
        if self.by == "rounds":
            ended = table[~table.unfinished].set_index("rounds").p.to_frame("chance")
            rest = table.p[table.unfinished].sum()
            return [until_the_tail(ended, self.percents(summed=True), title, rest)]
        if self.by == "fighter":
            health = [
                plus_minus(row.health, row.health_high - row.health) if row.p else ""
                for row in table.itertuples()
            ]
            shown = pd.DataFrame({"side": table.side.str.upper(), "name": table.name})
            shown = shown.assign(left_standing=table.p, health_if_standing=health)
            return [listing(title, shown, 2, left_standing=self.percents())]
        if self.by in ("fate", "losses"):
            return [grid(title, self._cells(), self.percents(), [_CORNERS[self.by]])]
        p = table.set_index("outcome").p
        undecided = p.draw + p.unfinished
        chances = self._outcomes().p
        if undecided:
            chances[f"win share of {self.sides['a']}"] = p.a_wins + undecided / 2
        tables = [grid(title, chances.to_frame("chance"), self.percents())]
        kills = self._kills
        if kills or self.fighters > 2:
            cells = wide(self.losses, "side", "measure").rename(index=self.sides, columns=LOSSES)
            title = "The chance that at least one of a side is lost"
            if not kills:
                cells, title = cells.iloc[:, :1], f"{title} (these rules do not say who dies)"
            tables.append(grid(title, cells, Percents(self.losses)))
        return tables

    @property
    def _kills(self) -> bool:
        return says_who_dies(self.basis.rules, self.losses)

    def _cells(self) -> pd.DataFrame:
        """Chances as [fighter, fate], or by losses as [side and measure, how many]."""
        table = self.table
        if self.by == "fate":
            return wide(table.assign(row=self._names), "row", "fate")
        table = table.assign(row=table.side.map(self.sides) + ": " + table.measure.map(LOSSES))
        return wide(table[(table.measure == "out") | self._kills], "row", "count")

    @property
    def headline(self) -> str:
        table, a, b = self.table, short(self.a.in_words), short(self.b.in_words)
        if self.by == "outcome":
            kind = "duels" if self.fighters == 2 else "fights"
            return f"{a} {self.a.verb('beats', 'beat')} {b} in {percent(table.p[0])} of {kind}"
        if self.by == "fighter":
            of_a, of_b = (table.p[table.side == side].sum() for side in "ab")
            return f"Left standing, on average: {of_a:.1f} of {a}, and {of_b:.1f} of {b}"
        if self.by == "fate":
            lost, how = self.deaths(), LOSSES["dead"]
            if not lost.any():
                lost, how = self._cells().down, "down"
            if not lost.any():
                return "Nobody is lost"
            return f"{short(lost.idxmax())} ends up {how} in {percent(lost.max(), 0)} of fights"
        if self.by == "losses":
            measure = "dead" if self._kills else "out"
            chance = percent(self.losses.set_index(["side", "measure"]).p["a", measure], 0)
            who = f"At least one of {a}" if self.a.size > 1 else a
            return f"{who} is {LOSSES[measure]} in {chance} of fights"
        return super().headline

    def deaths(self) -> pd.Series:
        """For a result by fate, each fighter's chance to end up dying or dead."""
        cells = self._cells()
        return cells.dying + cells.dead

    def key_figures(self) -> KeyFigures:
        table = self.table
        if self.by == "rounds":
            ended = table[~table.unfinished]
            return means(ended, "rounds", [""] * len(ended), self.trials, "mean number of rounds")
        if self.by == "fighter":
            return KeyFigures(named(table, self._lines), "chance to be left standing")
        if self.by == "fate":
            return KeyFigures(named(table, self._lines + ": " + table.fate), "chance")
        losses = self.losses if self._kills else self.losses[self.losses.measure == "out"]
        if self.by == "losses":
            names = "side " + losses.side.str.upper() + ": " + losses.measure.map(LOSSES)
            return KeyFigures(named(losses, names), "chance that at least one is lost")
        p = table.set_index("outcome").p
        share = with_interval(pd.Series([p.a_wins + (p.draw + p.unfinished) / 2]), self.trials)
        deaths = losses[(losses.side == "a") & (losses.measure == "dead")]
        death = "chance that one of side A is dying or dead"
        rows = pd.concat(
            [named(share, ["win share of side A"]), named(deaths, [death] * len(deaths))]
        )
        return KeyFigures(rows, "chance", level=0.5, asides=[death])

    @property
    def _lines(self) -> pd.Series:
        """Each row's fighter, by a name that is the same whatever the size of the fight."""
        return self.table.name + " (" + self.table.side.str.upper() + ")"

    def chart(self, view: str | None) -> Chart:
        table = self.table
        if self.by == "rounds":
            parts = {self.short_subject: table[~table.unfinished].set_index("rounds").p}
            return distribution(self.trials, parts, "rounds", view, table.p[table.unfinished].sum())
        refuse_view(view, "a fight by rounds")
        if self.by == "outcome":
            return Bars(title=self.headline, x="chance", chances=self._outcomes())
        if self.by == "fighter":
            return named_bars(table, self._names, self.headline, "chance to be left standing")
        if self.by == "losses":
            return losses_chart(self.headline, self._cells())
        return Stacks(title=self.headline, x="chance", cells=self._cells())

    @property
    def _names(self) -> pd.Series:
        """Each row's fighter, and the side if that is not plain."""
        names, sides = self.table.name, self.table.side
        plain = self.fighters == 2 and self.a != self.b
        return names if plain else names + " (" + sides.str.upper() + ")"

    @property
    def _wins(self) -> dict[str, str]:
        """The outcomes a_wins and b_wins, in words."""
        return {
            "a_wins": f"{self.sides['a']} {self.a.verb('wins', 'win')}",
            "b_wins": f"{self.sides['b']} {self.b.verb('wins', 'win')}",
        }

    def _outcomes(self) -> pd.DataFrame:
        """Each side's wins, and any other ending that happens."""
        table = self.table[self.table.outcome.isin(self._wins) | (self.table.p > 0)]
        return table.set_index("outcome").rename(index=self._wins)


class MeasuresResult(FightResult):
    """The health that each fighter dealt and took, and whatever else the rules measure."""

    measure = "mean"
    views = ("taken",)

    def percents(self, summed: bool = False) -> Percents:
        """A chart shows only means, which have no interval in points of chance."""
        return Percents(self.table.iloc[:0].rename(columns={"mean": "p"}))

    def units(self, rows: pd.DataFrame) -> pd.Series:
        return self._is_chance(rows).map({True: "chance", False: "points"})

    def _is_chance(self, rows: pd.DataFrame) -> pd.Series:
        return rows.measure.isin(self.basis.rules.measures_of_chance)

    def row_label(self, row: Mapping[str, str]) -> str:
        return f"{row.get('name', self.a)} (side {row['side'].upper()}), {spaced(row['measure'])}"

    def tables(self) -> list[Table]:
        table, is_chance = self.table.assign(fighter=self._names), self._is_chance(self.table)
        percents = Percents(table[is_chance].rename(columns={"mean": "p"}))
        cells = [
            percents(row.mean) if chance else plus_minus(row.mean, (row.high - row.low) / 2)
            for row, chance in zip(table.itertuples(), is_chance, strict=True)
        ]
        shown = wide(table.assign(p=cells), "fighter", "measure").rename_axis("name").reset_index()
        listed = listing(f"{self.subject}: each fighter's mean in a fight", shown)
        footnote = "The health dealt and taken includes any beyond what a fighter had left."
        return [
            replace(
                listed,
                footnote=f"{footnote} {percents.footnote if is_chance.any() else ''}".strip(),
            )
        ]

    def key_figures(self) -> KeyFigures:
        names = self._lines + ": " + self.table.measure.map(spaced)
        return KeyFigures(named(self.table, names, "mean"), "mean in a fight", "number")

    @property
    def headline(self) -> str:
        return self._most("dealt")

    def _rows_of(self, measure: str) -> pd.DataFrame:
        return self.table.set_index(self._names).query("measure == @measure")

    def _most(self, measure: str) -> str:
        rows, verb = self._rows_of(measure), "deals" if measure == "dealt" else "takes"
        most = rows["mean"].max()
        if not most:
            return "Nobody is hurt"
        level = rows.index[rows.high >= rows.low[rows["mean"].idxmax()]]
        if len(level) > 1:
            names = briefly([*map(short, level)])
            return f"{names} each {verb.removesuffix('s')} the most harm, about {most:.1f} health"
        return f"{short(level[0])} {verb} the most harm, {most:.1f} health on average"

    def chart(self, view: str | None) -> Chart:
        rows = self._rows_of(measure := view or "dealt").rename(columns={"mean": "p"})
        return Bars(
            title=self._most(measure), x=f"mean health {measure}", chances=rows, in_percent=False
        )


class ReplayResult(FightResult):
    """One fight, with a row for each event."""

    measure = None
    views = ()
    headline = ""

    def tables(self) -> list[Table]:
        table = self.table
        rounds = table["round"].astype(str).mask(table["round"].duplicated(), "")
        return [listing("Replay", pd.DataFrame({"round": rounds, "what_happens": table.text}))]

    def chart(self, view: str | None) -> Chart:
        raise RollunderError("There is no chart for a replay.")

    def _obtained(self) -> str:
        return f"One fight, seed {self.seed}"


@command(
    "ROSTER",
    "A",
    "B",
    examples=[
        'warband.csv "Guardsman*3,Cultist" Ogryn',
        "warband.csv Guardsman Ogryn --replay --seed 1",
    ],
)
def fight(
    roster: RosterLike,
    a: Sides,
    b: Sides,
    *,
    by: Literal["outcome", "rounds", "fighter", "fate", "losses", "measure"] = "outcome",
    replay: bool = False,
    **options: Unpack[FightQuestion],
) -> FightResult:
    """Who wins a fight, how long it takes, and who is left standing.

    Parameters
    ----------
    by : {"outcome", "rounds", "fighter", "fate", "losses", "measure"}
        What the rows are.
    replay : bool
        Tell one fight, step by step.

    Returns
    -------
    FightResult
        Its `table` has outcome (a_wins, b_wins, draw or unfinished), or rounds; or side and name,
        with any fate; or side, measure and count. Then come p, low and high. By fighter, p is the
        chance to be left standing, and health the mean health if so. By measure, it has side,
        name, measure, mean, low and high. A replay has a row for each event, told in text.

    Examples
    --------
    >>> print(f"{ru.fight('warband.csv', 'Guardsman', 'Ogryn').table.p[0]:.2%}")
    62.65%
    """
    roster = roster_from(roster, options)
    side_a, side_b = roster.side(a), roster.side(b)
    asking: Asking = "measures" if by == "measure" and not replay else "wins"
    compiler = Compiler(roster.rules, Circumstances.read(roster.rules, options), asking)
    everyone = [*side_a, *side_b]
    compiler.admit(everyone)
    if len(everyone) == 2:
        compiler.notice_duels()
    used, assumed = compiler.keys(everyone), compiler.assumed(everyone)
    notes = compiler.choices(side_a, side_b)
    names = [*numbered(side_a), *numbered(side_b)]
    sides = side_label(side_a), side_label(side_b)
    who = {"side": ["a"] * len(side_a) + ["b"] * len(side_b), "name": names}
    with Sampling.read(options).start() as sampler:
        if replay:
            if by != "outcome" or sampler.method != "auto":
                notice("A replay is one fight, so --by, --method and --trials do not apply.")
            table = replayed(compiler, side_a, side_b, names, sampler)
            rounds, source = Estimate.exact(table["round"].iloc[-1]), basis(roster, used, sampler)
            return ReplayResult(
                table,
                source,
                *sides,
                by,
                rounds,
                pd.DataFrame(),
                len(names),
                notes=notes,
                assumed=assumed,
            )
        found = one_fight(compiler, side_a, side_b, who, by, sampler)
    notes += ["Nobody can hurt anybody, so the fight is unfinished."] if found.harmless else []
    if by in ("fate", "losses") and not says_who_dies(roster.rules, found.losses):
        notes.append(_NO_DEATH)
    return (MeasuresResult if by == "measure" else FightResult)(
        found.table,
        basis(roster, used, sampler),
        *sides,
        by,
        found.length,
        found.losses,
        len(names),
        notes=notes,
        assumed=assumed,
    )

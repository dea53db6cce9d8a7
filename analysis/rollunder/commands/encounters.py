"""`encounters`: how a party fares against each foe, at each head count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from rollunder import limits, parsing
from rollunder.commands._able import able
from rollunder.commands._declare import command
from rollunder.commands._options import FightQuestion, roster_from
from rollunder.commands._results import LOSSES, STALLED, basis
from rollunder.errors import RollunderError, notice
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.roster.characters import side_label
from rollunder.game.roster.reading import RosterLike
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Chart, Heat, short
from rollunder.output.key_figures import KeyFigures, named
from rollunder.output.result import Result
from rollunder.output.shapes import wide
from rollunder.output.tables import Percents, Table, grid
from rollunder.parsing import Share, Sides, Values
from rollunder.search.win_rates import MOST_UNFINISHED, WinRates
from rollunder.words import SideLabel, briefly, copies, listed, spans

_LOSSES = {f"any_{measure}": words for measure, words in LOSSES.items()}
_GRADES = ("easy", "fair", "deadly")
_EASY_DEATHS, _DEADLY_DEATHS = "10%", "50%"


@dataclass(frozen=True)
class Thresholds:
    """The party's win shares, and chances of a death, that part easy, fair and deadly."""

    easy: float
    deadly: float
    easy_deaths: float
    deadly_deaths: float

    def __post_init__(self) -> None:
        if self.deadly > self.easy:
            raise RollunderError(
                f"--deadly ({100 * self.deadly:g}%) is above --easy ({100 * self.easy:g}%). Both "
                "are the party's win share, so a deadly fight has the lower one."
            )
        if self.easy_deaths > self.deadly_deaths:
            raise RollunderError(
                f"--easy-deaths ({100 * self.easy_deaths:g}%) is above --deadly-deaths "
                f"({100 * self.deadly_deaths:g}%). An easy fight has the lower chance of a death."
            )

    def grades(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each row's grade, and whether both ends of its intervals give the same."""

        def grade(wins: pd.Series, deaths: pd.Series) -> pd.Series:
            wins, deaths = wins.round(12), deaths.round(12)
            cases = {
                "stalemate": table.unfinished > MOST_UNFINISHED,
                "deadly": (wins < self.deadly) | (deaths > self.deadly_deaths),
                "easy": (wins >= self.easy) & (deaths <= self.easy_deaths),
            }
            # A fight that is lost even if every unfinished one were won is deadly all the same.
            lost = wins + table.unfinished / 2 < self.deadly
            cases["stalemate"] &= ~lost & (deaths <= self.deadly_deaths)
            return pd.Series(np.select([*cases.values()], [*cases], "fair"))

        sure = grade(table.low, table.any_dead_high) == grade(table.high, table.any_dead_low)
        return table[["foe", "count"]].assign(grade=grade(table.p, table.any_dead), sure=sure)

    def described(self, kills: bool) -> str:
        """The thresholds in words. `kills` is whether the rules say who dies."""
        easy, deadly, few, many = (f"{100 * share:g}%" for share in vars(self).values())
        if not kills:
            return (
                f"Easy: the party wins at least {easy}. Deadly: it wins under {deadly}. "
                "Fair is between."
            )
        return (
            f"Easy: the party wins at least {easy}, and has somebody dying or dead at most {few} "
            f"of the time. Deadly: it wins under {deadly}, or has somebody dying or dead over "
            f"{many} of the time. Fair is between."
        )


class EncountersResult(Result):
    """What `encounters` returns."""

    party: SideLabel
    thresholds: Thresholds
    grades: pd.DataFrame
    members: Sequence[str]  # of the party

    keys = ("foe", "count")
    views = ("any_out", "any_dead")

    @property
    def subject(self) -> str:
        return self.party.in_words

    @property
    def stored_subject(self) -> str:
        return self.party

    @property
    def characters(self) -> Sequence[str]:
        return [*self.members, *self.table.foe.unique()]

    @property
    def head_counts(self) -> pd.DataFrame:
        """For each foe, the most tried that are easy, the most fair, and the fewest deadly."""
        foes = self.grades[["foe"]].drop_duplicates(ignore_index=True)
        for grade, end in zip(_GRADES, ("max", "max", "min"), strict=True):
            counts = self.grades[self.grades.grade == grade].groupby("foe")["count"].agg(end)
            foes[grade] = foes.foe.map(counts).astype("Int64")
        return foes

    @property
    def sides(self) -> dict[str, str]:
        return {"a": "the party", "b": "the foes"}

    @property
    def headline(self) -> str:
        """The smallest numbers of foes that make a deadly fight."""
        party = f"the party ({short(self.subject)})"
        deadly = self.head_counts.set_index("foe").deadly.dropna().sort_values(kind="stable")
        if deadly.empty:
            most = self.table["count"].max()
            how_many = "one at a time" if most == 1 else f"even {most} at once"
            return f"No foe tried makes a deadly fight for {party}, {how_many}"
        told = [copies(number, short(foe)) for foe, number in deadly[:3].items()]
        text = f"For {party}, a fight is deadly against {listed(told, last='or')}"
        if len(others := deadly.index[len(told) :]):
            text += f". {briefly(map(short, others))} can be deadly too"
        return text

    @property
    def topic(self) -> str:
        return "The party's win share"

    def row_label(self, row: Mapping[str, str]) -> str:
        if row.keys() == {"foe", "count"}:
            return f"against {copies(int(row['count']), row['foe'])}"
        return super().row_label(row)

    def tables(self) -> list[Table]:
        title = f"Win share of {self.subject}, by foe and head count"
        tables = [grid(title, wide(self.table, "foe", "count"), self.percents())]
        losses = self._losses(view := "any_dead" if self.basis.rules.combat.kills else "any_out")
        title = f"The chance that at least one of the party is {_LOSSES[view]}"
        return [
            *tables,
            grid(title, wide(losses, "foe", "count"), Percents(losses)),
            self._how_many(),
        ]

    def _how_many(self) -> Table:
        """For each foe, the head counts that get each grade."""
        grades = self.grades.sort_values("count", kind="stable")
        kinds = list(_GRADES)
        if (grades.grade == "stalemate").any():
            kinds.append("stalemate")
        rows = [
            [str(foe), *(spans(own["count"][own.grade == kind]) or "none" for kind in kinds)]
            for foe, own in grades.groupby("foe", sort=False)
        ]
        said = [self.thresholds.described(self.basis.rules.combat.kills)]
        said.append(f"Head counts tried: {spans(grades['count'].unique())}.")
        counts = self.head_counts
        if len(safe := counts.foe[counts.deadly.isna()]):
            said.append(f"A larger --count may find a deadly number of {listed(safe, 4)}.")
        if close := [
            copies(n, foe) for foe, n in grades[~grades.sure][["foe", "count"]].to_numpy()
        ]:
            said.append(f"Too near a threshold to be sure: {listed(close, 4)}.")
        title = "How many make an easy, a fair and a deadly fight"
        return Table(title, ["foe", *kinds], rows, footnote=" ".join(said))

    def _losses(self, view: str) -> pd.DataFrame:
        """The table with a chance of losses, any_out or any_dead, in place of the win share."""
        table = self.table
        return table.assign(p=table[view], low=table[f"{view}_low"], high=table[f"{view}_high"])

    def _costliest(self, view: str) -> str:
        """A title that names the foes who cause the most losses, over all the head counts."""
        # Foes are told apart only by more than the intervals allow.
        foes = self._losses(view).groupby("foe", sort=False)[["low", "high"]].mean()
        worst = foes[foes.high >= foes.low.max() - 1e-9].sort_values("low", ascending=False).index
        word, party = "Deadliest" if view == "any_dead" else "Costliest", short(self.subject)
        if len(worst) == len(foes) > 1:
            return f"No foe is clearly the {word.lower()} for {party}"
        return f"{word} for {party}: {listed(map(short, worst), 3)}"

    def key_figures(self) -> KeyFigures:
        table = self.table
        names = (
            table.foe if table["count"].nunique() == 1 else map(copies, table["count"], table.foe)
        )
        return KeyFigures(named(table, names), "party's win share", level=0.5)

    def chart(self, view: str | None) -> Chart:
        if view == "any_dead" and not (self.basis.rules.combat.kills or self.table[view].any()):
            raise RollunderError("These rules do not say who dies. Use the view any_out.")
        table = self._losses(view) if view else self.table
        cells = wide(table, "foe", "count")
        cells = cells.loc[cells.mean(axis=1).sort_values(ascending=not view, kind="stable").index]
        title = self._costliest(view) if view else self.headline
        scale = f"chance that somebody is {_LOSSES[view]}" if view else "the party's win share"
        return Heat(
            title=title, x="number of foes", cells=cells, scale=f"{scale}, in %", turns=not view
        )


@command(
    "ROSTER", "PARTY", examples=["warband.csv Guardsman,Duellist --count 1..4 --precision 0.01"]
)
def encounters(
    roster: RosterLike,
    party: Sides,
    *,
    count: Values = "1..6",
    foes: Sides | None = None,
    easy: Share = "90%",
    deadly: Share = "50%",
    easy_deaths: Share = _EASY_DEATHS,
    deadly_deaths: Share = _DEADLY_DEATHS,
    **options: Unpack[FightQuestion],
) -> EncountersResult:
    """A party against each other character, at each head count: easy, fair or deadly.

    Parameters
    ----------
    party : str or list of str
        Side A, such as "Guardsman*2,Duellist".
    count : int, range or str
        The head counts.
    foes : str or list of str
        Whom to meet. Default: everyone who is not in the party.
    easy : float or str
        The least win share of an easy fight.
    deadly : float or str
        A fight with a lower win share is deadly.
    easy_deaths : float or str
        The greatest chance, in an easy fight, that one of the party dies.
    deadly_deaths : float or str
        A fight with a greater chance of a death is deadly.

    Returns
    -------
    EncountersResult
        Its `table` has foe, count, unfinished, p (the party's win share), low and high, and trials
        where simulated. Then any_out and any_dead are the chances that at least one of the party is
        out, and dying or dead, each with its own low and high. `grades` has foe, count, grade and
        sure. `head_counts` has foe, easy and fair (the most that are) and deadly (the fewest),
        which are missing where no count tried is.

    Examples
    --------
    >>> ru.encounters("warband.csv", "Guardsman", foes="Ogryn", count=1).table.p.round(3).tolist()
    [0.626]
    """
    roster = roster_from(roster, options)
    compiler = Compiler(roster.rules, Circumstances.read(roster.rules, options))
    given = {"easy": easy, "deadly": deadly}
    given |= {"easy-deaths": easy_deaths, "deadly-deaths": deadly_deaths}
    shares_given = (parsing.share(share, f"threshold --{name}") for name, share in given.items())
    thresholds = Thresholds(*shares_given)
    if not roster.rules.combat.kills:
        if (easy_deaths, deadly_deaths) != (_EASY_DEATHS, _DEADLY_DEATHS):
            notice("These rules do not say who dies, so the thresholds for deaths do nothing.")
        thresholds = replace(thresholds, easy_deaths=1, deadly_deaths=1)
    heroes, named = roster.side(party), parsing.names(foes)
    rows = {hero.origin for hero in heroes}  # one who is given talents keeps its row
    others = [character for character in roster if character.origin not in rows]
    notes: list[str] = []
    if named:
        others = list(dict.fromkeys(roster.side(named)))
    else:
        others, notes = able(compiler.faults_of_each(others), least=1)
    if not others:
        raise RollunderError(
            "Everyone in the roster is in the party. Add a foe, or name one with --foes."
        )
    counts = [parsing.whole(n, "head count", least=1) for n in parsing.values(count, "head count")]
    limits.at_most(len(heroes) + max(counts), limits.COMBATANTS, "combatants")
    compiler.admit([*heroes, *others])
    cells = [(foe, number) for foe in others for number in counts]
    match_ups = [(heroes, [foe] * number) for foe, number in cells]
    with Sampling.read(options).start() as sampler:
        shares, losses = WinRates(compiler, sampler).with_losses(match_ups)
    table = pd.DataFrame([(foe.name, number) for foe, number in cells], columns=["foe", "count"])
    table = table.assign(**shares.columns())
    table[[*_LOSSES]] = losses.p
    for n, name in enumerate(_LOSSES):
        table[f"{name}_low"], table[f"{name}_high"] = losses.low[:, n], losses.high[:, n]
    notes += [STALLED] if shares.stalled.any() else []
    everyone = [*heroes, *others]
    source, assumed = basis(roster, compiler.keys(everyone), sampler), compiler.assumed(everyone)
    party, grades = side_label(heroes), thresholds.grades(table)
    members = [hero.name for hero in heroes]
    return EncountersResult(
        table, source, party, thresholds, grades, members, notes=notes, assumed=assumed
    )

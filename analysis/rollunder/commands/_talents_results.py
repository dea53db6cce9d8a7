"""What `talents` returns: a verdict on each talent, or the pairs that are more than their parts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from rollunder.commands._results import JudgedResult
from rollunder.output.charts import Chart, short
from rollunder.output.charts.gains import Gains
from rollunder.output.charts.grades import MARKERS, Grades
from rollunder.output.tables import Percents, Table, listing
from rollunder.search.verdicts import MUST_TAKE, TRAP, VERDICTS, TalentScale, merits, usual_cost
from rollunder.words import briefly, counted, listed, spaced

_PAIRS_SHOWN = 10


def titled(talent: str) -> str:
    """A talent's name as a rulebook prints it."""
    return spaced(talent[:1].upper() + talent[1:])


class TalentsResult(JudgedResult):
    """What `talents` returns. `fights` has foes, p, low and high: the party as it stands."""

    fights: pd.DataFrame

    keys = ("name", "talent", "other")
    measure = "gain"

    def chart(self, view: str | None) -> Chart:
        """Each of the two subclasses has its own."""
        raise NotImplementedError

    @property
    def topic(self) -> str:
        return f"Talents: {self.gain_in_words}"

    @property
    def sides(self) -> Mapping[str, str]:
        return {"a": "the party", "b": "the foes"}

    def _obtained(self) -> str:
        """Each row stops at its own precision, and each of its fights has that many trials."""
        if self.trials is None:
            return super()._obtained()
        return f"Simulated: up to {counted(self.trials, 'trial')} of each fight, seed {self.seed}"

    def row_label(self, row: Mapping[str, str]) -> str:
        taken = " and ".join(titled(row[key]) for key in ("talent", "other") if row.get(key))
        return ": ".join(filter(None, [row.get("name"), taken]))

    def _as_it_stands(self) -> Table:
        words = self.judged_by.words
        shown = pd.DataFrame({"foes": self.fights.foes, words: self.fights.p})
        writers = {words: self.writer(self.fights)}
        return replace(listing("The party as it stands", shown, 1, **writers), footnote="")

    def _amount(self, share: float) -> str:
        """A threshold in words."""
        if self.judged_by.is_chance:
            return f"{100 * share:g} point{'' if share == 0.01 else 's'}"
        return f"{100 * share:g}%"


class VerdictsResult(TalentsResult):
    """By talent."""

    scale: TalentScale

    @property
    def _merits(self) -> pd.DataFrame:
        return merits(self.table, self.basis.rules, self.judged_by)

    @property
    def _costs_differ(self) -> bool:
        usual = usual_cost(self.basis.rules)
        return bool((self.table.cost.fillna(usual) != usual).any())

    @property
    def best_first(self) -> list[str]:
        """The talents, by how much each helps the member whom it helps most."""
        best = self._merits.groupby("talent", sort=False).gain.max()
        return [*best.sort_values(ascending=False, kind="stable").index]

    def sure_of(self, verdict: str) -> dict[str, list[str]]:
        """By talent, the members for whom it surely has this verdict. The most marked is first."""
        rows = self._merits.query("verdict == @verdict and sure")
        rows = rows.sort_values("gain", ascending=verdict != MUST_TAKE, kind="stable")
        members = [*self.table.name.unique()]
        return {
            str(talent): sorted(own.name, key=members.index)
            for talent, own in rows.groupby("talent", sort=False)
        }

    def for_whom(self, members: Sequence[str]) -> str:
        everyone = len(members) == self.table.name.nunique() > 1
        return "everyone" if everyone else briefly(map(short, members))

    @property
    def headline(self) -> str:
        told = {
            verdict: (titled(talent), self.for_whom(members))
            for verdict in (MUST_TAKE, TRAP)
            for talent, members in [*self.sure_of(verdict).items()][:1]
        }
        if not told:
            return "No talent is clearly a must-take or a trap"
        return ", and ".join(f"{name} is a {each} for {who}" for each, (name, who) in told.items())

    def advice(self) -> list[str]:
        """What to change: a cost for each must-take, and the talents that are idle or do harm."""
        table, merit, usual = self.table, self._merits, usual_cost(self.basis.rules)
        said = []
        for talent, members in self.sure_of(MUST_TAKE).items():
            said.append(f"{titled(talent)} is a must-take for {self.for_whom(members)}.")
            own = merit[merit.talent == talent]
            if (cost := own.cost.fillna(usual).iloc[0]) and self.scale.must_take:
                # The least multiple of a step that brings the whole interval under the threshold.
                step = 10 ** math.floor(math.log10(usual))
                fair = step * (math.floor(cost * own.high.max() / self.scale.must_take / step) + 1)
                said[-1] += f" At a cost of {fair:g}, and not {cost:g}, it would be one for nobody."
        takers = table.groupby("talent").size()
        idle = [name for name, who in self.sure_of(TRAP).items() if len(who) == takers[name]]
        if idle and table.name.nunique() > 1:
            are = "is a trap" if len(idle) == 1 else "are traps"
            said.append(f"{listed(map(titled, idle))} {are} for all who can take one.")
        harmful = merit[merit.high < 0].sort_values("gain", kind="stable")
        told = [
            f"{titled(str(talent))} for {self.for_whom([*own.name])}"
            for talent, own in harmful.groupby("talent", sort=False)
        ]
        return said + ([f"Worse than no talent at all: {'; '.join(told)}."] if told else [])

    def tables(self) -> list[Table]:
        table, percents = self.table, self.percents()
        marks = table.sure.map({True: "", False: "?"}) + table.has.map({True: " *", False: ""})
        gains = table.gain.map(percents.signed)
        width = gains.str.len().max()
        cells = table.assign(cell=gains.str.rjust(width) + " " + table.verdict + marks)
        grid = cells.pivot(index="talent", columns="name", values="cell")
        grid = grid.reindex(index=self.best_first, columns=table.name.unique()).fillna("")
        header, labels = ["talent"], [[titled(talent)] for talent in grid.index]
        if self._costs_differ:
            costs = table.groupby("talent").cost.first().map("{:g}".format).replace("nan", "")
            header, labels = [*header, "cost"], [[titled(t), costs[t]] for t in grid.index]
        rows = [[*label, *own] for label, own in zip(labels, grid.to_numpy().tolist(), strict=True)]
        footnote = [self._thresholds(), percents.footnote]
        footnote += [] if table.sure.all() else ["? is too near a threshold to be sure."]
        footnote += ["* is one that it has already."] if table.has.any() else []
        title = f"{self.gain_in_words.capitalize()} when one member takes a talent: {self.subject}"
        verdicts = Table(title, [*header, *grid.columns], rows, 1, " ".join(filter(None, footnote)))
        return [verdicts, self._rankings(), self._as_it_stands()]

    def _rankings(self) -> Table:
        rows = []
        for name, own in self.table.groupby("name", sort=False):
            level = own.groupby("rank").talent.agg(lambda each: " = ".join(map(titled, each)))
            rows.append([str(name), " > ".join(level)])
        footnote = "= joins those that are level: these trials cannot tell them apart."
        return Table(
            "Each member's choices, the best first", ["name", "talents"], rows, 1, footnote
        )

    def _thresholds(self) -> str:
        trap, weak, must_take = map(self._amount, self.scale.edges)
        text = (
            f"A must-take helps by {must_take} or more, a weak talent by under {weak}, and a trap "
            f"by under {trap}."
        )
        if not self.judged_by.is_chance:
            text += f" Those are shares of {self.judged_by.text(self.judged_by.scale)}."
        if self._costs_differ:
            text += f" That is for each {usual_cost(self.basis.rules):g} of its cost."
        return text

    def chart(self, view: str | None) -> Chart:
        merit, order = self._merits.rename(columns={"gain": "p"}), self.best_first
        series = {
            str(name): own.set_index("talent").reindex(order).rename(index=titled)
            for name, own in merit.groupby("name", sort=False)
        }
        measure = self.judged_by
        x = f"{'gain in' if measure.sign > 0 else 'fall in the'} {measure.words}"
        x += "" if measure.is_chance else f", as a share of {measure.text(measure.scale)}"
        x += f", for each {usual_cost(self.basis.rules):g} of cost" if self._costs_differ else ""
        more = [*series][len(MARKERS) :]
        return Grades(
            title=self.headline,
            x=x,
            series=dict([*series.items()][: len(MARKERS)]),
            zones=VERDICTS,
            edges=self.scale.edges,
            left_out=f"Leaves out {briefly(more)}." if more else "",
        )


class PairsResult(TalentsResult):
    """By pair."""

    threshold: float  # the synergy, as a share, from which a pair is broken

    @property
    def topic(self) -> str:
        return f"Pairs of talents: {self.gain_in_words}"

    @staticmethod
    def _pairs(rows: pd.DataFrame) -> pd.Series:
        return rows.talent.map(titled) + " and " + rows.other.map(titled)

    def _told(self, rows: pd.DataFrame) -> str:
        """A sentence on one pair, from its rows, of which the first is the most marked."""
        first, measure = rows.iloc[0], self.judged_by
        more = abs(first.synergy)
        amount = f"{100 * more:.0f} points" if measure.is_chance else measure.text(more)
        return (
            f"{self._pairs(rows).iloc[0]} are a broken pair: for {short(first['name'])}, they are "
            f"worth {amount} more together than apart"
        )

    def broken(self) -> list[str]:
        """A sentence on each broken pair, with no full stop. The most marked is first."""
        rows = self.table[self.table.broken]
        return [self._told(own) for _, own in rows.groupby(["talent", "other"], sort=False)]

    @property
    def headline(self) -> str:
        amount = self._amount(self.threshold)
        return [*self.broken(), f"No pair is clearly worth {amount} more than its parts"][0]

    def tables(self) -> list[Table]:
        top, signed = self.table[:_PAIRS_SHOWN], self.percents().signed
        shown = pd.DataFrame({"name": top.name, "pair": self._pairs(top)}).assign(
            apart=top.gain - top.synergy,
            together=top.gain,
            synergy=top.synergy,
            verdict=top.broken.map({True: "broken", False: ""}),
        )
        title = f"{self.gain_in_words.capitalize()} from a pair of talents: {self.subject}"
        footnote = [
            f"A pair is broken if it is surely worth {self._amount(self.threshold)} more together "
            "than apart.",
            self.percents().footnote,
        ]
        if len(top) < len(self.table):
            of = counted(len(self.table), "row")
            footnote.append(f"These have the most synergy, of {of}. The CSV has them all.")
        pairs = listing(title, shown, 2, apart=signed, together=signed, synergy=signed)
        return [replace(pairs, footnote=" ".join(filter(None, footnote))), self._as_it_stands()]

    def percents(self, summed: bool = False) -> Percents:
        """For the gains and the synergies alike."""
        table = self.table
        of_synergies = table.assign(low=table.synergy_low, high=table.synergy_high)
        return self.writer(pd.concat([table, of_synergies]))

    def chart(self, view: str | None) -> Chart:
        top = self.table[:_PAIRS_SHOWN]
        labels = self._pairs(top)
        top = top.set_axis(
            labels + " (" + top.name + ")" if self.table.name.nunique() > 1 else labels
        )
        apart = pd.DataFrame(dict.fromkeys(("p", "low", "high"), top.gain - top.synergy))
        more = len(self.table) > len(top)
        return Gains(
            title=self.headline,
            x=self.gain_in_words,
            series={"together": top.rename(columns={"gain": "p"}), "their two gains apart": apart},
            in_percent=self.judged_by.is_chance,
            left_out=f"Shows the {len(top)} of {len(self.table):,} with most synergy."
            if more
            else "",
        )

"""What `adventure` returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from rollunder.arrays import Floats
from rollunder.commands._results import LOSSES, losses_chart, says_who_dies
from rollunder.errors import NothingToChartError, RollunderError, quoted
from rollunder.game.adventure.model import ENDS, OUTCOMES, AdventurePlan, Counts
from rollunder.game.combat.endings import FATES, MEASURES
from rollunder.montecarlo.intervals import Estimate, mean, wilson
from rollunder.output.charts import Chart, Lines, Stacks, short
from rollunder.output.charts.makers import distribution, named_bars, some_lines
from rollunder.output.key_figures import KeyFigures, means, named
from rollunder.output.result import Result
from rollunder.output.shapes import plus_minus, wide
from rollunder.output.tables import Means, Percents, Table, grid, listing
from rollunder.words import SideLabel, listed, percent, spaced

_MOST_BARS = 25  # past so many moments, survival is a line
_MOST_NAMED = 6  # steps or characters in one sentence


class AdventureResult(Result):
    """What `adventure` returns."""

    name: str
    party: SideLabel
    by: str
    through: Estimate
    turned_back: Estimate
    wiped_out: Estimate
    steps: pd.DataFrame
    endings: pd.DataFrame
    fates: pd.DataFrame
    loss_counts: pd.DataFrame
    values: pd.DataFrame
    losses: pd.DataFrame
    survival: pd.DataFrame
    course: pd.DataFrame

    keys = ("step", "outcome", "ending", "name", "fate", "measure", "count", "stat", "value")
    views = ("survival", "fates")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "views", (*type(self).views, *self._stats))

    @property
    def _stats(self) -> dict[str, str]:
        """Each value that is followed, by the name of its view."""
        return {stat.replace("-", "_"): stat for stat in self.course.stat.unique()}

    @property
    def changing(self) -> list[str]:
        """The values that move along the way. Each is also a view."""
        moves = self.course.groupby(["stat", "name"], sort=False)["mean"].nunique() > 1
        return [*dict.fromkeys(stat for stat, _ in moves.index[moves])]

    @property
    def subject(self) -> str:
        return f"{self.name}, for {self.party.in_words}"

    @property
    def short_subject(self) -> str:
        return short(self.name)

    @property
    def stored_subject(self) -> str:
        return f"{self.name}, for {self.party}"

    def row_label(self, row: Mapping[str, str]) -> str:
        if self.by == "losses":
            return f"{row['count']} {LOSSES[row['measure']]}"
        return super().row_label(row)

    @property
    def headline(self) -> str:
        if self.by in ("fate", "losses"):
            return self._fate_table().title
        return super().headline if self.by == "value" else self.summary

    @property
    def summary(self) -> str:
        """How often it ends in each way, and how often somebody dies."""
        ends = self._in_words(lambda p: percent(p, 0))
        return f"{short(self.name)}: the party ({short(self.party.in_words)}) {ends}"

    def _in_words(self, written: Callable[[float], str]) -> str:
        ends = [f"gets through in {written(float(self.through.p))} of runs"]
        for words, chance in (("turns back", self.turned_back), ("is wiped out", self.wiped_out)):
            ends += [f"{words} in {written(float(chance.p))}"] if chance.p else []
        lost, text = self._lost, listed(ends)
        if lost["dead"] or (lost["out"] and self._kills):
            return f"{text}. Somebody ends up dying or dead in {written(lost['dead'])}"
        return f"{text}. Somebody ends up out in {written(lost['out'])}" if lost["out"] else text

    @property
    def _lost(self) -> pd.Series:
        return self.losses.set_index("measure").p

    @property
    def _kills(self) -> bool:
        return says_who_dies(self.basis.rules, self.losses)

    def where_and_who(self) -> list[str]:
        """Sentences on the steps at which parties turn back or are wiped out, and on who dies."""
        told = []
        for end, words in zip(ENDS, ("turn back", "are wiped out"), strict=True):
            rows = self.endings[self.endings[end] > 0].sort_values(end, ascending=False)
            places = zip(rows.ending, rows[end], strict=True)
            if steps := [f"{quoted(step)} ({percent(p, 0)})" for step, p in places]:
                told.append(f"Parties {words} at {listed(steps, _MOST_NAMED)}.")
        cells = wide(self.fates, "name", "fate")
        if (deaths := (cells.dying + cells.dead).sort_values(ascending=False)).any():
            each = [f"{name} ({percent(p, 0)})" for name, p in deaths.items() if p]
            told.append(f"The dying or dead are {listed(each, _MOST_NAMED)}.")
        return told

    def tables(self) -> list[Table]:
        if self.by == "value":
            return [self._distributions(stat) for stat in self.values.stat.unique()]
        if self.by == "fate":
            return [self._fate_table()]
        if self.by == "losses":
            return [grid(self.headline, self._loss_cells(), self.percents(), ["how many"])]
        percents = Percents(pd.concat([self.steps, self.endings, self.fates]))
        title = f"{self.name}: the party {self._in_words(percents)}"
        ends = self.endings.set_index("ending")
        if self.by == "ending":
            cells = ends[["p", *ENDS]].rename(columns={"p": "chance"})
            cells.loc["through", [*ENDS]] = np.nan
        else:
            here = {f"{end}_here": ends[end] for end in ENDS}
            cells = wide(self.steps, "step", "outcome").assign(**here)
        tables = [grid(title, cells.loc[:, cells.any()].rename(columns=spaced), percents)]
        if self.by == "step" and self.fates.p[self.fates.fate != "standing"].any():
            tables.append(self._fate_table())
        if self.by == "step" and len(self.course):
            tables.append(self._means())
        return tables

    def _fate_table(self) -> Table:
        """Each member's chance of each fate at the end."""
        cells, lost = wide(self.fates, "name", "fate"), self._lost
        percents = Percents(pd.concat([self.fates, self.losses]))
        title = f"At the end, somebody is out in {percents(lost['out'])} of runs"
        if lost["dead"]:
            title += f", and dying or dead in {percents(lost['dead'])}"
        return grid(title, cells.loc[:, cells.any()], percents)

    def _loss_cells(self) -> pd.DataFrame:
        """Chances as [measure, how many]."""
        table = self.loss_counts[(self.loss_counts.measure == "out") | self._kills]
        return wide(table.assign(lost=table.measure.map(LOSSES)), "lost", "count")

    def _means(self) -> Table:
        """Each followed value at the start, and its mean at the end."""
        start, end = (self.course[self.course.moment == m] for m in (0, self.course.moment.max()))
        shown = pd.DataFrame({"name": start.name, "value": start.stat.map(spaced)})
        means = [plus_minus(row.mean, row.high - row.mean) for row in end.itertuples()]
        return listing("Values", shown.assign(at_the_start=start["mean"], mean_at_the_end=means), 2)

    def _distributions(self, stat: str) -> Table:
        rows = self.values[self.values.stat == stat]
        cells = wide(rows, "value", "name").sort_index()
        return grid(f"The chance of each final {spaced(stat)}", cells, Percents(rows))

    def key_figures(self) -> KeyFigures:
        if self.by == "value":
            names = self.values.name + ": " + self.values.stat.map(spaced)
            return means(self.values, "value", names, self.trials, "mean at the end")
        if self.by not in ("step", "losses"):
            return super().key_figures()
        asides = [f"chance that somebody is {LOSSES[measure]}" for measure in self.losses.measure]
        lost = named(self.losses, asides)
        if self.by == "losses":
            return KeyFigures(lost, "chance", asides=asides[:1] if self._kills else asides[1:])
        ends = pd.DataFrame([vars(self.through), vars(self.turned_back), vars(self.wiped_out)])
        names = ["chance to get through", "chance to turn back", "chance to be wiped out"]
        rows = pd.concat([named(ends.astype(float), names), lost])
        return KeyFigures(rows, "chance", level=0.5, asides=[*names[1:], *asides])

    def chart(self, view: str | None) -> Chart:
        if view == "fates" or (view is None and self.by == "fate"):
            cells = wide(self.fates, "name", "fate")
            return Stacks(title=self._fate_table().title, x="chance", cells=cells)
        if view and view != "survival":
            return self._course_chart(self._stats[view])
        if view is None and self.by == "value":
            return self._values_chart()
        if view is None and self.by == "losses":
            return losses_chart(self.headline, self._loss_cells())
        if view is None and self.by == "ending":
            return named_bars(self.endings, self.endings.ending, self.headline)
        return self._survival_chart()

    def _interval_in(self, view: str | None) -> str:
        if view in self._stats:
            return Means(self.course[self.course.stat == self._stats[view]]).footnote
        return super()._interval_in(view)

    def _survival_chart(self) -> Chart:
        """Where the parties stand after each step."""
        rows = self.survival[1:]
        if len(rows) <= _MOST_BARS:
            cells = rows[["p", *ENDS]].rename(columns={"p": "still going"}).rename(columns=spaced)
            cells = cells.set_axis("after " + rows.after)
            return Stacks(title=self.summary, x="share of parties", cells=cells)
        y, series = "chance that the party is still going", self.survival.set_index("moment")
        return Lines(title=self.summary, x=self._along, y=y, series={"the party": series})

    @property
    def _along(self) -> str:
        """An axis of moments, with the numbers that the steps take on it."""
        moments = self.survival[1:].groupby("step", sort=False).moment.agg(["min", "max"])
        if len(moments) > 8:
            return "steps taken, with repeats"
        keyed = []
        for step, first, last in moments.itertuples():
            numbers = f"{first}-{last}" if last > first else first
            keyed.append(f"{numbers} {short(step, 24)}")
        return f"after step: {', '.join(keyed)}"

    def _course_chart(self, stat: str) -> Chart:
        """Each member's mean of one value, step by step."""
        rows = self.course[self.course.stat == stat].rename(columns={"mean": "p"})
        lines = {name: own.set_index("moment") for name, own in rows.groupby("name", sort=False)}
        moves = {name: abs(line.p.iloc[-1] - line.p.iloc[0]) for name, line in lines.items()}
        most, what = max(moves, key=moves.__getitem__), spaced(stat)
        first, last = lines[most].p.iloc[[0, -1]]
        title = f"{short(most)}'s {what} goes from {first:.0f} to {last:.1f} on average"
        shown, left_out = some_lines(lines)
        chart = Lines(title=title, x=self._along, y=f"mean {what}", series=shown, left_out=left_out)
        return replace(chart, percents=False, from_zero=False)

    def _values_chart(self) -> Chart:
        """Each member's distribution of one value at the end."""
        if self.values.empty:
            raise NothingToChartError("No step changes a value, so there is nothing to chart.")
        # What a step changes is more to the point than health, which comes first.
        stats = list(self.values.stat.unique())
        stat = next((each for each in stats if each != "health"), stats[0])
        rows = self.values[self.values.stat == stat].groupby("name", sort=False)
        parts = {str(name): own.set_index("value").p for name, own in rows}
        chart = distribution(self.trials, parts, f"final {spaced(stat)}", None)
        others = f" Shows only {spaced(stat)}." if len(stats) > 1 else ""
        return replace(chart, left_out=chart.left_out + others)


class AdventureReplay(Result):
    """One run, with a row for each event."""

    measure = None

    def tables(self) -> list[Table]:
        tables = []
        for step, rows in self.table.groupby("step", sort=False):
            rounds = rows["round"].mask(rows["round"].duplicated(), None)
            shown = pd.DataFrame({"round": rounds, "what_happens": rows.text})
            tables.append(listing(str(step), shown.dropna(axis=1, how="all")))
        return tables

    def chart(self, view: str | None) -> Chart:
        raise RollunderError("There is no chart for a replay.")

    def _obtained(self) -> str:
        return f"One run, seed {self.seed}"


def tables_of(plan: AdventurePlan, counts: Counts) -> dict[str, pd.DataFrame]:
    """Every table of an `AdventureResult`, by its name there."""
    trials = counts.trials

    def chances(rows: Sequence[Sequence[object]], header: list[str], found: Floats) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=header).assign(**wilson(found.ravel(), trials).columns())

    def with_ends(table: pd.DataFrame, ended: Floats) -> pd.DataFrame:
        for end, found in zip(ENDS, ended.T, strict=True):
            own = wilson(found, trials)
            table = table.assign(**{end: own.p, f"{end}_low": own.low, f"{end}_high": own.high})
        return table

    steps, names = [stage.name for stage in plan.stages], plan.sheets.names
    followed = [(names[member], key) for key, member in plan.followed]
    finals = zip(followed, counts.values.values, strict=True)
    moments = [(0, "", "the start")]
    for stage in plan.stages:
        for nth in range(1, stage.repeat + 1):
            after = f"{stage.name} {nth}" if stage.repeat > 1 else stage.name
            moments.append((len(moments), stage.name, after))
    means = mean(counts.sums[0], counts.sums[1], trials)
    course = pd.DataFrame(
        [(*moment[:2], *each) for moment in moments for each in followed],
        columns=["moment", "step", "name", "stat"],
    )
    # [step, end], with a last row for those who get through.
    by_step = np.diff(counts.ended[np.cumsum([0, *(s.repeat for s in plan.stages), 0])], axis=0)
    in_all = np.append(by_step[:-1].sum(axis=1), counts.chances["through"])
    endings = chances([[each] for each in (*steps, "through")], ["ending"], in_all)
    survival = chances(moments, ["moment", "step", "after"], trials - counts.ended.sum(axis=1))
    how_many = [*product(MEASURES, range(len(names) + 1))]
    return {
        "steps": chances([*product(steps, OUTCOMES)], ["step", "outcome"], counts.outcomes),
        "endings": with_ends(endings, by_step),
        "fates": chances([*product(names, FATES)], ["name", "fate"], counts.fates),
        "loss_counts": chances(how_many, ["measure", "count"], counts.losses),
        "values": chances(
            [(*each, value) for each, values in finals for value in values.tolist()],
            ["name", "stat", "value"],
            np.concatenate([np.zeros(0), *counts.values.counts]),
        ),
        "losses": chances([[m] for m in MEASURES], ["measure"], counts.losses[:, 1:].sum(axis=1)),
        "survival": with_ends(survival, counts.ended),
        "course": course.assign(
            mean=means.p.ravel(), low=means.low.ravel(), high=means.high.ravel()
        ),
    }

"""`adventure`: tests, fights and rests in a row, with the wounds carried over."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from rollunder.arrays import Floats
from rollunder.commands._declare import command
from rollunder.commands._options import RosterQuestion, as_varied, roster_options
from rollunder.commands._results import LOSSES, basis
from rollunder.errors import NothingToChartError, RollunderError, notice, quoted
from rollunder.files import PathLike
from rollunder.game.adventure import replay as replays
from rollunder.game.adventure.model import OUTCOMES, AdventurePlan, Counts
from rollunder.game.adventure.plan import Planner
from rollunder.game.adventure.play import block_for, play, size_of
from rollunder.game.adventure.schema import fight_options
from rollunder.game.combat.endings import FATES, MEASURES
from rollunder.game.roster.characters import side_label
from rollunder.game.roster.reading import RosterLike
from rollunder.game.rules.layers import Changes
from rollunder.montecarlo.blocks import Job, generator
from rollunder.montecarlo.intervals import Estimate, mean, wilson
from rollunder.montecarlo.sampler import Sampling
from rollunder.output import conditions
from rollunder.output.charts import Chart, Lines, Stacks, short
from rollunder.output.charts.makers import distribution, named_bars, some_lines
from rollunder.output.key_figures import KeyFigures, means, named
from rollunder.output.result import Result
from rollunder.output.shapes import plus_minus, wide
from rollunder.output.tables import Percents, Table, grid, listing
from rollunder.parsing import Sides
from rollunder.studies.adventures import read_adventure
from rollunder.words import SideLabel, percent, spaced

_MOST_BARS = 25  # past so many moments, survival is a line


class AdventureResult(Result):
    """What `adventure` returns."""

    name: str
    party: SideLabel
    by: str
    through: Estimate
    steps: pd.DataFrame
    endings: pd.DataFrame
    fates: pd.DataFrame
    values: pd.DataFrame
    losses: pd.DataFrame
    survival: pd.DataFrame
    course: pd.DataFrame

    keys = ("step", "outcome", "ending", "name", "fate", "stat", "value")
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

    @property
    def headline(self) -> str:
        if self.by == "fate":
            return self._fate_table().title
        return super().headline if self.by == "value" else self.summary

    @property
    def summary(self) -> str:
        """How often the party gets through, and where it most often fails."""
        party, through = short(self.party.in_words), percent(float(self.through.p), 0)
        text = f"{short(self.name)}: the party ({party}) gets through in {through} of runs"
        if (falls := self.endings[:-1]).p.any():
            worst = falls.loc[falls.p.idxmax()]
            text += f". It fails most often at {quoted(worst.ending)} ({percent(worst.p, 0)})"
        return text

    def tables(self) -> list[Table]:
        if self.by == "value":
            return [self._distributions(stat) for stat in self.values.stat.unique()]
        if self.by == "fate":
            return [self._fate_table()]
        percents = Percents(pd.concat([self.steps, self.endings, self.fates]))
        title = f"{self.name}: {percents(float(self.through.p))} get through"
        ends = self.endings.set_index("ending").p
        if self.by == "ending":
            return [grid(title, ends.to_frame("chance"), percents)]
        cells = wide(self.steps, "step", "outcome").assign(party_falls_here=ends)
        cells = cells.loc[:, cells.any()].rename(columns=spaced)
        tables = [grid(title, cells, percents)]
        if self.fates.p[self.fates.fate != "standing"].any():
            tables.append(self._fate_table())
        if len(self.course):
            tables.append(self._means())
        return tables

    def _fate_table(self) -> Table:
        """Each member's chance of each fate at the end."""
        cells, lost = wide(self.fates, "name", "fate"), self.losses.set_index("measure").p
        percents = Percents(pd.concat([self.fates, self.losses]))
        title = f"At the end, somebody is out in {percents(lost['out'])} of runs"
        if lost["dead"]:
            title += f", and dying or dead in {percents(lost['dead'])}"
        return grid(title, cells.loc[:, cells.any()], percents)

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
        if self.by != "step":
            return super().key_figures()
        lost = [f"chance that somebody is {LOSSES[measure]}" for measure in self.losses.measure]
        through = named(self.endings[-1:], ["chance to get through"])
        rows = pd.concat([through, named(self.losses, lost)])
        return KeyFigures(rows, "chance", level=0.5, asides=lost)

    def chart(self, view: str | None) -> Chart:
        if view == "fates" or (view is None and self.by == "fate"):
            cells = wide(self.fates, "name", "fate")
            return Stacks(title=self._fate_table().title, x="chance", cells=cells)
        if view and view != "survival":
            return self._course_chart(self._stats[view])
        if view is None and self.by == "value":
            return self._values_chart()
        if view is None and self.by == "ending":
            return named_bars(self.endings, self.endings.ending, self.headline)
        return self._survival_chart()

    def _survival_chart(self) -> Chart:
        """The chance that the party is still going after each step."""
        x, rows = "chance that the party is still going", self.survival[1:]
        if len(rows) <= _MOST_BARS:
            return named_bars(rows, "after " + rows.after, self.summary, x)
        series = {"the party": self.survival.set_index("moment")}
        return Lines(title=self.summary, x=self._along, y=x, series=series)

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


@command("FILE", examples=["adventure.toml --trials 100k", "adventure.toml --replay --seed 1"])
def adventure(
    file: PathLike,
    *,
    by: Literal["step", "ending", "fate", "value"] = "step",
    replay: bool = False,
    party: Sides | None = None,
    fights: Changes = None,
    roster: RosterLike | None = None,
    **options: Unpack[RosterQuestion],
) -> AdventureResult:
    """Whether a party gets through tests, fights and rests in a row, and at what cost.

    Its chart is of survival. The view can also be the name of a value that changes, such as health.

    Parameters
    ----------
    file : path
        The adventure file. Any other option overrides it.
    by : {"step", "ending", "fate", "value"}
        What the rows are.
    replay : bool
        Tell one run, step by step.
    party : str or list of str
        Who sets out, such as "Guardsman*2,Duellist".
    method : {"auto", "exact", "simulate"}
        An adventure is always simulated.

    Returns
    -------
    AdventureResult
        Its `table` has step and outcome (passed, failed, skipped or not_reached); or ending (a
        step, or through); or name and fate; or name, stat and value. Then come p, low and high.
        All four are also there as `steps`, `endings`, `fates` and `values`. `through` is the chance
        to get through, and `losses` that at least one is out, and dead. Along the way, `survival`
        has the chance to be still going, and `course` each value's mean. A replay has a row for
        each event, told in text.

    Examples
    --------
    >>> _ = Path("door.toml").write_text('step = [{ test = "S", needs = "any", required = true }]')
    >>> door = ru.adventure("door.toml", roster="warband.csv", party="Ogryn", seed=1)
    >>> print(f"{door.through.p:.0%}")
    90%
    """
    sampling = Sampling.read(options)
    if sampling.method == "exact":
        raise RollunderError("An adventure is always simulated. Leave out --method exact.")
    vary = partial(as_varied, options=options)
    read = read_adventure(
        Path(file), party, roster, fights=fights, vary=vary, **roster_options(options)
    )
    planner = Planner(read.roster, read.party, str(file), "everything" if replay else "nothing")
    plan = planner.plan(read.file.step)
    if replay and (by != "step" or sampling.trials or sampling.precision):
        notice("A replay is one run, so --by, --trials and --precision do not apply.")
    if by == "value" and not plan.followed:
        raise RollunderError(f"{file}: no step changes a value, and the party has no health.")
    unsaid = sampling.trials is None and sampling.precision is None
    if unsaid and "trials" in read.file.model_fields_set:
        sampling = replace(sampling, trials=read.file.trials)
    if sampling.seed is None:
        sampling = replace(sampling, seed=read.file.seed)
    with sampling.start() as sampler:
        if replay:
            teller, sampler.trials_run = replays.Teller(planner.setups), 1
            play(plan, generator(sampler.effort.seed), 1, teller)
        else:
            roll = partial(play, plan, shared=sampler.varied)
            job = Job(roll, block_for(plan), partial(_reported, by))
            [tally] = sampler.simulate([job], size=size_of(plan))
    source = basis(read.roster, dict.fromkeys(planner.used), sampler)
    source = replace(source, inputs=[*source.inputs, Path(file)])
    assumed = [*dict.fromkeys(planner.assumed)]
    if replay:
        cells = {key: [event.get(key) for event in teller.events] for key in replays.COLUMNS}
        told = pd.DataFrame(cells, dtype=object)
        return AdventureReplay(told, source, assumed=assumed)  # type: ignore[return-value]
    tables = _tables(plan, tally.counts, tally.trials)
    table = tables[{"step": "steps"}.get(by, f"{by}s")]
    through = wilson(tally.counts.endings[-1], tally.trials)
    who = side_label(read.party)
    usual = conditions.in_words(fight_options(fights), {}, {"a": "the party", "b": "its foes"})
    stated = who.in_words
    if usual:
        stated += f"; unless a step says otherwise, {usual}"
    return AdventureResult(
        table, source, read.title, who, by, through, **tables, assumed=assumed, conditions=stated
    )


def _reported(by: str, counts: Counts, trials: int) -> Estimate:
    if by == "value":
        return counts.values.estimate(trials)
    chosen = {"step": counts.outcomes, "ending": counts.endings, "fate": counts.fates}[by]
    return wilson(np.append(chosen, counts.endings[-1]), trials)


def _tables(plan: AdventurePlan, counts: Counts, trials: int) -> dict[str, pd.DataFrame]:
    def chances(rows: Sequence[Sequence[object]], header: list[str], found: Floats) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=header).assign(**wilson(found.ravel(), trials).columns())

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
    return {
        "steps": chances([*product(steps, OUTCOMES)], ["step", "outcome"], counts.outcomes),
        "endings": chances([[each] for each in (*steps, "through")], ["ending"], counts.endings),
        "fates": chances([*product(names, FATES)], ["name", "fate"], counts.fates),
        "values": chances(
            [(*each, value) for each, values in finals for value in values.tolist()],
            ["name", "stat", "value"],
            np.concatenate([np.zeros(0), *counts.values.counts]),
        ),
        "losses": chances([[each] for each in MEASURES], ["measure"], counts.anyone),
        "survival": chances(moments, ["moment", "step", "after"], counts.going),
        "course": course.assign(
            mean=means.p.ravel(), low=means.low.ravel(), high=means.high.ravel()
        ),
    }

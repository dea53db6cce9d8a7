"""`test`: one roll against a target."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from rollunder import limits, parsing
from rollunder.commands._declare import command
from rollunder.commands._options import TestQuestion, rules_from
from rollunder.commands._results import basis
from rollunder.errors import NothingToChartError, RollunderError, notice_ignored
from rollunder.game.rolls.attempt import Attempt
from rollunder.game.rolls.splits import SPLITS, flat_modifiers
from rollunder.game.rolls.tables import FACES
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Bars, Chart, Heat, Lines
from rollunder.output.charts.makers import RUNNING, distribution, refuse_view
from rollunder.output.key_figures import KeyFigures, means, named
from rollunder.output.result import Result
from rollunder.output.shapes import wide, with_interval
from rollunder.output.tables import Table, distribution_table, grid
from rollunder.parsing import Names, Values
from rollunder.words import listed, percent, plural, ranging, spaced

_PASSED = {True: "pass", False: "fail"}


class TestResult(Result):
    """What `test` returns."""

    by: str
    attempt: Attempt
    by_difficulty: bool  # whether the range was typed as Difficulties

    __test__ = False  # for pytest
    keys = ("value", "outcome", "passed", "margin", "roll", "modifier")
    views = (*RUNNING, "extremes", "flat")

    @property
    def said(self) -> list[str]:
        return ["modifier", "difficulty"] if self.table.modifier.nunique() > 1 else []

    @property
    def topic(self) -> str:
        return "Outcomes of a test"

    def row_label(self, row: Mapping[str, str]) -> str:
        # An outcome already says whether it passed.
        if "outcome" in row:
            row = {key: cell for key, cell in row.items() if key != "passed"}
        return super().row_label(row)

    def tables(self) -> list[Table]:
        table, percents = self.table, self.percents(summed=True)
        if self.by in ("margin", "roll"):
            return [self._distributions()]
        if table.modifier.nunique() > 1:
            passes = self._pass_table()
            title = f"Chance to pass, by value and {passes.columns.name}"
            return [grid(title, passes, percents)]
        keys = ["value", "target"]
        totals = wide(table.assign(passed=table.passed.map(_PASSED)), keys, "passed")
        chances = totals.reindex(columns=["pass", "fail"], fill_value=0)
        if self.by == "outcome":
            outcomes = wide(table, keys, "outcome").rename(columns=spaced)
            sums = (chances[["pass"]] if "flat_modifier" in table else chances).add_prefix("any ")
            chances = outcomes if outcomes.shape[1] == 2 else outcomes.join(sums)
        shown = grid("Chance of each outcome", chances, percents)
        if "flat_modifier" in table:
            modifiers = table.drop_duplicates("value").flat_modifier
            flat = ["beyond any" if pd.isna(n) else f"{n:+.0f}" for n in modifiers]
            rows = [[*row, worth] for row, worth in zip(shown.rows, flat, strict=True)]
            shown = replace(shown, header=[*shown.header, "as a flat modifier"], rows=rows)
        return [shown]

    def _distributions(self) -> Table:
        """The chance of each margin or roll."""
        table, by = self.table, self.by
        if len(table[["value", "modifier"]].drop_duplicates()) == 1 and table[by].notna().all():
            title = f"Value {table.value[0]}, target {table.target[0]}"
            return distribution_table(table, by, title, self.trials)
        tests = table.value.astype(str) + " (target " + table.target.astype(str) + ")"
        rows = table.assign(test=tests).drop_duplicates(["test", *{"passed", by} & {*table}])
        chances = wide(rows, by, "test").sort_index().fillna(0)
        return grid(f"Chance of each {by}", chances, self.percents())

    def key_figures(self) -> KeyFigures:
        names = pd.Series(self.row_names(self.table, "outcome", "passed", "margin", "roll"))
        if self.by in ("margin", "roll"):
            return means(self.table, self.by, names, self.trials, f"mean {self.by}")
        passing = (self.table.p * self.table.passed).groupby(names, sort=False).sum()
        rows = named(with_interval(passing, self.trials), passing.index)
        return KeyFigures(rows, "chance to pass", level=0.5)

    def chart(self, view: str | None) -> Chart:
        if view in ("extremes", "flat"):
            return self._extremes() if view == "extremes" else self._flat()
        table = self.table
        if self.by in ("margin", "roll"):
            groups = table.groupby(["value", "modifier", "target"], sort=False)
            parts = {
                f"Value {value}, target {target}": rows.groupby(self.by).p.sum()
                for (value, _, target), rows in groups
            }
            return distribution(self.trials, parts, self.by, view)
        if table.modifier.nunique() > 1:
            refuse_view(view, "one modifier or Difficulty, or a test by margin or roll")
            cells = self._pass_table()
            title, x = _runs(cells.min(axis=None), cells.max(axis=None)), cells.columns.name
            return Heat(title=title, x=x, y="value", cells=cells, scale="chance to pass")
        names = table.outcome.map(spaced) if self.by == "outcome" else table.passed.map(_PASSED)
        chances = wide(table.assign(name=names), "value", "name")
        passes = (table.p * table.passed).groupby(table.value).sum()
        if view == "at_least":
            chances = chances.cumsum(axis=1).add_suffix(" or better")
        elif view:
            chances = chances.iloc[:, ::-1].cumsum(axis=1).add_suffix(" or worse")
        if len(chances) == 1:
            title = f"A value of {table.value[0]} passes {percent(min(passes.iloc[0], 1))} of tests"
            bars = with_interval(chances.iloc[0], self.trials)
            return Bars(title=title, x="chance", chances=bars)
        series = {name: with_interval(p, self.trials) for name, p in chances.items()}
        if len(series) > 2 and not view:
            series = {"any pass": with_interval(passes, self.trials), **series}
        top = passes.index[passes >= passes.max() - 1e-9].min()
        title = _runs(passes.min(), passes.max())
        if passes.min() < passes.max() - 1e-9:
            title += f", at value {top}"
        return Lines(title=title, x="value", y="chance", series=series)

    def _extremes(self) -> Chart:
        """The best and the worst outcome, by value."""
        if self.by != "outcome" or self.table.modifier.nunique() > 1:
            raise RollunderError("This view needs a test by outcome, with one modifier.")
        chances = wide(self.table, "value", "outcome").rename(columns=spaced).sort_index()
        if chances.shape[1] < 2:
            raise NothingToChartError("There is nothing to chart, since there is only one outcome.")
        ends = chances.columns[[0, -1]]
        series = {name: with_interval(chances[name], self.trials) for name in ends}
        return Lines(title=_worst_against_best(series), x="value", y="chance", series=series)

    def _flat(self) -> Chart:
        """By value, the flat modifier that passes as often as a changed roll does."""
        if "flat_modifier" not in self.table or self.table.flat_modifier.isna().all():
            raise RollunderError(
                "This view needs a changed roll that some flat modifier can match."
            )
        if self.table.modifier.nunique() > 1:
            raise RollunderError("This view needs one modifier or Difficulty.")
        flat = self.table.groupby("value").flat_modifier.first()
        peak = flat.abs().idxmax()
        changes = str(self.attempt.changes).capitalize()
        title = f"{changes} matters most at a value of {peak}, where it is worth {flat[peak]:+.0f}"
        line = pd.DataFrame({"p": flat, "low": flat, "high": flat})
        return Lines(
            title=title,
            x="value",
            y="flat modifier that passes as often",
            series={"worth": line},
            percents=False,
            from_zero=False,
            level=0,
        )

    def _pass_table(self) -> pd.DataFrame:
        """The chance to pass by value (rows) and modifier or Difficulty (columns)."""
        table = self.table
        grid = wide(table.assign(p=table.p * table.passed), "value", "modifier")
        if self.by_difficulty:
            return grid.rename(columns=lambda net: str(-net)).rename_axis(columns="Difficulty")
        return grid.rename(columns=lambda net: f"{net:+}")


def _worst_against_best(series: Mapping[str, pd.DataFrame]) -> str:
    """Over which values the worst outcome is the likelier, given the best and worst by value."""
    (best_name, best), (worst_name, worst) = series.items()
    ahead, behind = worst.low > best.high + 1e-12, worst.high < best.low - 1e-12
    verbs = pd.Series(np.select([ahead, behind], ["outnumber", "trail"], "are level"), best.index)
    parts: list[str] = []
    for verb, stretch in groupby(verbs.index, verbs.get):
        values = list(stretch)
        where = f"from {values[0]} to {values[-1]}" if len(values) > 1 else f"at {values[0]}"
        if parts:
            parts.append(f"{verb} {where}")
        else:
            link = " with" if verb == "are level" else ""
            parts.append(f"{verb}{link} {plural(best_name)} {where}")
    return f"{plural(worst_name).capitalize()} {listed(parts, len(parts))}"


def _runs(least: float, most: float) -> str:
    return f"The chance to pass {ranging(percent(least, 0), percent(min(most, 1), 0))}"


@command(
    "VALUE...", examples=["50", "30..70:10 --situation off-hand", "10..90:10 --modifier -30..30:10"]
)
def test(
    values: Values,
    *,
    by: Literal["outcome", "passed", "margin", "roll"] = "outcome",
    modifier: Values = 0,
    difficulty: Values = 0,
    situations: Names = None,
    **options: Unpack[TestQuestion],
) -> TestResult:
    """The chance of each outcome of one test.

    A range of modifiers or Difficulties gives a table to print.

    Parameters
    ----------
    values : int, range or str
        The values to test, such as 50 or "30..70:10".
    by : {"outcome", "passed", "margin", "roll"}
        What the rows are.

    Returns
    -------
    TestResult
        Its `table` has value and target; then outcome and passed, or passed, or passed and margin,
        or roll; then p, low, high and modifier. A changed roll adds flat_modifier, which would pass
        as often.

    Examples
    --------
    >>> table = ru.test(55, situations=["off-hand", "two-actions"], by="passed").table
    >>> table.target.tolist(), table.p.tolist()
    ([18, 18], [0.18, 0.82])
    """
    rules = rules_from(options)
    attempt = Attempt.read(rules, {**options, "situations": situations})
    given = parsing.values(values)
    plus = parsing.values(modifier, "modifier")
    minus = parsing.values(difficulty, "Difficulty")
    limits.rows(len(plus) * len(minus))
    if attempt.targets(rules, given[0]).no_roll:
        notice_ignored("with no roll", modifier=plus != [0], difficulty=minus != [0])
    nets = pd.unique(np.subtract.outer(plus, minus).ravel())
    each = {"outcome": len(rules.settings.test.outcomes), "passed": 2}.get(by, FACES)
    limits.rows(len(given) * len(nets) * each)
    modifiers = np.tile(nets, len(given))
    targets = attempt.targets(rules, np.repeat(given, len(nets)), modifiers)
    with Sampling.read(options).start() as sampler:
        tests, columns, estimate = SPLITS[by](rules, targets, attempt, sampler)
    columns = {"value": targets.value[tests], "target": targets.target[tests], **columns}
    columns |= {**estimate.columns(), "modifier": modifiers[tests]}
    if attempt.changes:
        columns["flat_modifier"] = flat_modifiers(rules, attempt, targets.value, modifiers)[tests]
    used = attempt.keys(rules) + (["test.outcomes"] if by == "outcome" else [])
    on_margin = any("margin" in outcome.when.names for outcome in rules.settings.test.outcomes)
    if by == "margin" or (by == "outcome" and on_margin):
        used.append("test.margin")
    by_difficulty = len(minus) > 1 and plus == [0]
    table = pd.DataFrame(columns, copy=False)
    return TestResult(table, basis(rules, used, sampler), by, attempt, by_difficulty)


vars(test)["__test__"] = False  # or pytest would collect it wherever it is imported

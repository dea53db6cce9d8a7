"""`extended`: repeated tests towards a Target Value, alone or as a race."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from rollunder import parsing
from rollunder.commands._declare import command
from rollunder.commands._options import ContestQuestion, rules_from
from rollunder.commands._results import WINS, basis, labels
from rollunder.errors import RollunderError, notice_ignored
from rollunder.game.rolls.attempt import Attempt
from rollunder.game.rolls.extended import MOST_TESTS, race, runner_for
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Chart
from rollunder.output.charts.makers import RUNNING, distribution
from rollunder.output.key_figures import KeyFigures, means, named
from rollunder.output.result import Result
from rollunder.output.shapes import mean_of, plus_minus, wide, with_interval
from rollunder.output.tables import Table, grid, listing, until_the_tail
from rollunder.words import percent

_HOPELESS = "This task cannot be finished: no run of {:,} rolls reaches Target Value {}."
_NO_ROLL = "A task that calls for no roll is done at the first attempt, or else never."


class ExtendedResult(Result):
    """What `extended` returns."""

    goal: int

    keys = ("tests", "outcome")
    views = tuple(RUNNING)

    def row_label(self, row: Mapping[str, str]) -> str:
        return super().row_label({key: WINS.get(cell, cell) for key, cell in row.items()})

    def tables(self) -> list[Table]:
        table, percents = self.table, self.percents(summed=True)
        ended = table[table.outcome != "unfinished"]
        rest = float(table.p.iloc[-1])
        title = f"Tests to reach Target Value {self.goal}"
        if not ended.p.any():
            return [listing(title, table[["outcome", "p"]], p=percents)]
        finished = self.trials and max(round(self.trials * (1 - rest)), 1)
        title += f": mean {plus_minus(*mean_of(ended.tests, ended.p, finished))}"
        chances = wide(ended, "tests", "outcome").rename(columns=WINS)
        totals = grid("The race", chances.sum().rename_axis("outcome").to_frame("chance"), percents)
        by_test = until_the_tail(chances, percents, title, rest)
        return [totals, by_test] if chances.shape[1] > 1 else [by_test]

    def key_figures(self) -> KeyFigures:
        ended = self.table[self.table.outcome != "unfinished"]
        if ended.outcome.isin(WINS).any():
            won = with_interval(pd.Series([ended.p[ended.outcome == "a_wins"].sum()]), self.trials)
            return KeyFigures(named(won, [""]), "chance that A wins the race", level=0.5)
        return means(ended, "tests", [""] * len(ended), self.trials, "mean number of tests")

    def chart(self, view: str | None) -> Chart:
        ended = self.table[self.table.outcome != "unfinished"]
        words = {**WINS, "reached": f"Target Value {self.goal}"}
        parts = {
            words.get(outcome, outcome): rows.set_index("tests").p
            for outcome, rows in ended.groupby("outcome", sort=False)
            if rows.p.any()
        }
        chart = distribution(self.trials, parts, "tests", view, self.table.p.sum() - ended.p.sum())
        if view or "reached" in ended.outcome.to_numpy():
            return chart
        a, b = (percent(min(ended.p[ended.outcome == won].sum(), 1), 0) for won in WINS)
        return replace(chart, title=f"A wins the race {a} of the time, and B {b}")


@command(
    "VALUE",
    examples=[
        "20 --target-value 60 --difficulty 10 --rules tempestas",
        "55 --target-value 80 --against 50",
    ],
)
def extended(
    value: int,
    target_value: int,
    *,
    against: int | None = None,
    extra: int = 0,
    **options: Unpack[ContestQuestion],
) -> ExtendedResult:
    """How many tests a Target Value takes, alone or as a race.

    Parameters
    ----------
    value : int
        The value tested.
    target_value : int
        The total to reach.
    against : int
        Race side B, who has this value.
    extra : int
        Added to each pass, as Extra Damage is.

    Returns
    -------
    ExtendedResult
        Its `table` has tests, outcome, p, low and high. The outcome is reached or unfinished, and
        in a race a_wins, b_wins or tie.

    Examples
    --------
    >>> ru.extended(20, 60, difficulty=10, rules="tempestas").table.p.round(5).tolist()[:3]
    [0.0, 0.078, 0.12684]
    """
    rules = rules_from(options)
    goal = parsing.whole(target_value, "Target Value", least=0)
    bonus = parsing.whole(extra, "extra")
    if not goal or "extra" not in rules.settings.extended.gain.names:
        notice_ignored("where progress does not depend on it", extra=bonus or None)
    if against is None and any(given for name, given in options.items() if name.endswith("_b")):
        raise RollunderError("An option for side B needs a race. Give B's value with --against.")
    sides = {"a": value} if against is None else {"a": value, "b": against}
    attempts = [Attempt.read(rules, options, side) for side in sides]
    runners = [
        runner_for(rules, attempt, parsing.whole(given), goal, bonus)
        for attempt, given in zip(attempts, sides.values(), strict=True)
    ]
    hopeless = not any(runner.can_finish for runner in runners)
    with Sampling.read(options).start() as sampler:
        estimate = race(runners, rules.settings.extended.same_round, sampler)
    names = ["reached"] if against is None else ["a_wins", "b_wins", "tie"]
    ended = estimate.p[:-1].reshape(MOST_TESTS, 3).sum(axis=1)
    last = int(np.flatnonzero(ended).max(initial=-1)) + 1
    tests, outcomes = np.divmod(np.arange(last * len(names)), len(names))
    columns = {
        "tests": np.r_[tests + 1, MOST_TESTS],
        "outcome": labels([*names, "unfinished"], np.r_[outcomes, len(names)]),
        **estimate[np.r_[3 * tests + outcomes, 3 * MOST_TESTS]].columns(),
    }
    used = [key for attempt in attempts for key in attempt.keys(rules)]
    used += ["test.margin", "extended.gain" if against is None else "extended"]
    notes = [_HOPELESS.format(MOST_TESTS, goal)] if hopeless else []
    assumed = [_NO_ROLL] if any(each.targets(rules, 0).no_roll for each in attempts) else []
    table = pd.DataFrame(columns, copy=False)
    return ExtendedResult(table, basis(rules, used, sampler), goal, notes=notes, assumed=assumed)

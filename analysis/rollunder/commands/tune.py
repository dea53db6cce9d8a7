"""`tune`: the value of one lever that comes nearest a goal."""

from dataclasses import replace
from typing import Unpack

import pandas as pd

from rollunder import parsing
from rollunder.commands._declare import command
from rollunder.commands._options import FightQuestion, roster_from
from rollunder.commands._results import VersusResult, basis, full_name
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.roster.reading import RosterLike
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Chart, Lines
from rollunder.output.charts.makers import named_bars
from rollunder.output.tables import Table, listing
from rollunder.parsing import Share, Sides, Values
from rollunder.search.levers.base import ItemLever
from rollunder.search.match_up import MatchUp
from rollunder.search.win_rates import WinRates
from rollunder.words import percent, ranging


class TuneResult(VersusResult):
    """What `tune` returns."""

    curve: pd.DataFrame
    goal: float

    keys = ("stat", "value")

    def tables(self) -> list[Table]:
        title = f"{self.subject}: nearest to {percent(self.goal)}"
        shown = self.table[["stat", "before", "value"]].assign(win_share=self.table.p)
        return [listing(title, shown, win_share=self.percents())]

    def chart(self, view: str | None) -> Chart:
        row, goal = self.table.iloc[0], self.goal
        name = full_name(self.basis.rules, row.stat)
        best = row.value if isinstance(row.value, str) else f"{name} {row.value}"
        title = f"{self.short_subject}: {best} comes nearest to a win share of {percent(goal, 0)}"
        if isinstance(row.value, str):
            curve = self.curve.sort_values("p", ascending=False)
            return replace(named_bars(curve, curve.value, title, "win share"), level=goal)
        series, at = {row.stat: self.curve.set_index("value")}, {row.stat: [row.value]}
        return Lines(title=title, x=name, y="win share", series=series, level=goal, marked=at)


@command(
    "ROSTER",
    "A",
    "B",
    examples=[
        "warband.csv Guardsman Ogryn --stat WS --goal 50%",
        "warband.csv Citizen Ogryn --stat count --range 1..6",
        "warband.csv Guardsman Ogryn --stat weapon",
    ],
)
def tune(
    roster: RosterLike,
    a: Sides,
    b: Sides,
    *,
    stat: str,
    goal: Share = "50%",
    range: Values | None = None,
    **options: Unpack[FightQuestion],
) -> TuneResult:
    """The statistic, skill or weapon for side A that comes nearest a goal.

    Parameters
    ----------
    stat : str
        A statistic, a skill such as Dodge, health, attacks, armour, weapon, worn (one of the rules'
        armours), one of the rules' columns, or count: how many of the first named.
    goal : float or str
        The win share wanted.
    range : range or str
        The values to try, such as 30..80, or axe,sword.

    Returns
    -------
    TuneResult
        Its `table` has one row: stat, value, p, low, high and before. Its `curve` has the win share
        at each value tried. `ok` is false when the range does not span the goal.

    Examples
    --------
    >>> ru.tune("warband.csv", "Guardsman", "Ogryn", stat="WS").table.value.tolist()
    [41]
    """
    roster = roster_from(roster, options)
    circumstances = Circumstances.read(roster.rules, options)
    match_up = MatchUp(roster, a, b, circumstances, growing=stat.casefold() == "count")
    wanted = parsing.share(goal, "goal")
    lever = match_up.levers.named(stat)
    key, is_item = lever.key, isinstance(lever, ItemLever)
    # Of values that do equally well, the smallest change comes first and wins.
    now, sides = lever.sides_to_tune(match_up.a, match_up.b, range)
    sides = {value: side for value, side in sides.items() if match_up.can_fight(side)}
    if not sides:
        raise RollunderError(f"No value of {key} in that range leaves side A any health.")
    if is_item:
        span = "tried"
    else:
        span = f"from {min(sides)} to {max(sides)}" if len(sides) > 1 else f"of {min(sides)}"
    pairings = [(side, match_up.b) for side in sides.values()]
    with Sampling.read(options).start() as sampler:
        win_rates = WinRates(match_up.compiler, sampler)
        best, shares = win_rates.best_of(pairings, lambda p: -abs(p - wanted))
        confirmed = win_rates.shares([pairings[best]])
    value, fair = list(sides)[best], shares[~shares.stalled]
    if not lever.matters(match_up.a, match_up.b):
        notes = [f"These fights do not use {key}, so no value of it changes the win share."]
    elif not fair.p.size:
        fault = "leaves over 1% of fights unfinished, and a stalemate is not balance"
        notes = [f"Every {key} {span} {fault}."]
    elif not fair.low.min() - 1e-9 <= wanted <= fair.high.max() + 1e-9:
        reached = ranging(percent(fair.p.min()), percent(fair.p.max()))
        notes = [
            f"No {key} {span} reaches {percent(wanted)}: the win share {reached}. The nearest is "
            "shown. --range sets other values."
        ]
    else:
        notes = []
    curve = pd.DataFrame({"value": list(sides), **shares.columns()}).sort_values("value")
    columns = {"stat": [key], "value": [value], **confirmed.estimate.columns(), "before": [now]}
    # Items that the user named need no note on how they were chosen.
    about = [] if is_item and range is not None else lever.notes(match_up.a)
    table, source = pd.DataFrame(columns), basis(roster, match_up.keys, sampler)
    return TuneResult(
        table,
        source,
        *match_up.labels,
        curve,
        wanted,
        notes=notes + about,
        ok=not notes,
        assumed=match_up.assumed,
    )

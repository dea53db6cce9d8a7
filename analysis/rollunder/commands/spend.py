"""`spend`: the strongest way for side A to spend a budget of points."""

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
from rollunder.montecarlo.sampler import Sampler, Sampling
from rollunder.output.charts import Chart
from rollunder.output.charts.makers import named_bars
from rollunder.output.tables import Percents, Table, listing
from rollunder.parsing import Names, Sides
from rollunder.search.levers.catalogue import kinds_in
from rollunder.search.match_up import MatchUp, left_alone
from rollunder.search.shop import Shop, Spending
from rollunder.search.spending import SpendingSearch
from rollunder.search.stopping import STOPPED, Stopping
from rollunder.search.win_rates import FIRST_LOOK, Shares, WinRates
from rollunder.words import listed

_SEARCHED = "There are too many ways to try them all, so this is the strongest that a search found."
_NOISY = "The ways were compared by simulation, so another may be as strong or a little stronger."


class SpendResult(VersusResult):
    """What `spend` returns."""

    shares: pd.DataFrame
    unspent: float

    keys = ("name", "stat")
    measure = None

    def tables(self) -> list[Table]:
        spent = self.table.rename(columns={"after": "strongest", "even": "even_spread"})
        shares = self.shares[["spending"]].assign(win_share=self.shares.p)
        return [
            listing(f"Spending for {self.subject}", spent, 2),
            listing("Win share", shares, win_share=Percents(self.shares)),
        ]

    def chart(self, view: str | None) -> Chart:
        shares, table = self.shares, self.table
        spent = ", ".join(
            after
            if isinstance(after, str)
            else f"+{after - before} {full_name(self.basis.rules, stat)}"
            for stat, before, after in zip(table.stat, table.before, table.after, strict=True)
            if after != before
        )
        point = f"the best buy is {spent or 'nothing'}"
        if shares.low.iloc[-1] <= shares.high.iloc[0] + 1e-9:
            point = "no spending helps"
        return named_bars(shares, shares.spending, f"{self.short_subject}: {point}", "win share")


@command("ROSTER", "A", "B", examples=["warband.csv Guardsman Ogryn --points 30"])
def spend(
    roster: RosterLike,
    a: Sides,
    b: Sides,
    *,
    points: int,
    change: Names = None,
    lock: Names = None,
    **options: Unpack[FightQuestion],
) -> SpendResult:
    """The strongest way for side A to spend a budget of points.

    Different characters share the budget. Copies of one character all get its points.
    The rules' [costs] say what a point of each thing costs. What buys nothing is left unspent.

    Parameters
    ----------
    points : int
        The budget.
    change : str or list of str
        What to buy: statistics, skills or equipment. Default: the first two.

    Returns
    -------
    SpendResult
        Its `table` has name, stat, before, after (the strongest way), even (an even spread) and
        cost (what the strongest way spends on it). Its `shares` has the win share of each way,
        and `unspent` is what the strongest leaves of the budget.

    Examples
    --------
    >>> ru.spend("warband.csv", "Guardsman", "Ogryn", points=2).shares.spending.tolist()
    ['as now', 'even spread', 'strongest']
    """
    roster = roster_from(roster, options)
    match_up = MatchUp(roster, a, b, Circumstances.read(roster.rules, options))
    budget = parsing.whole(points, "number of points", least=0)
    sampling = Sampling.read(options)
    with Stopping() as stopping, sampling.start() as sampler:
        shop = Shop(match_up, budget, kinds_in(change), lock, sampler)
        if not shop.slots:
            nothing = "Everything that this fight uses is locked, or is not of a kind in --change."
            raise RollunderError(" ".join([nothing, *shop.notes]))
        search = SpendingSearch(shop, sampler)
        stopping.has_answer = True
        search.run()
        ways, shares = _compared(search, sampler)
    if stopping.stopped:
        # The workers have gone, and whoever pressed Ctrl-C does not want to wait.
        hurried = replace(sampling, seed=sampler.effort.seed, workers=1, scheduler=None)
        with hurried.start() as sampler:
            few = min(sampler.effort.trials, FIRST_LOOK)
            sampler.effort = replace(sampler.effort, trials=few, precision=None)
            ways, shares = _compared(search, sampler)
    best, ok = ways["strongest"], not shares.stalled[-1]
    how = "Every way was tried." if search.exhaustive else _SEARCHED
    notes = [STOPPED if stopping.stopped else how]
    notes += [] if ok else ["Even the best leaves over 1% of fights unfinished."]
    notes += [] if shop.exact else [_NOISY]
    notes += _unspent(shop, best, tried=not stopping.stopped)
    notes += shop.notes + left_alone(roster, match_up.used)
    by_way = pd.DataFrame({"spending": list(ways), **shares.columns()})
    return SpendResult(
        _table(shop, best),
        basis(roster, [*match_up.keys, "costs"], sampler),
        *match_up.labels,
        by_way,
        shop.left(best),
        notes=notes,
        ok=ok,
        assumed=match_up.assumed + shop.assumed,
    )


def _compared(search: SpendingSearch, sampler: Sampler) -> tuple[dict[str, Spending], Shares]:
    shop, match_up = search.shop, search.shop.match_up
    win_rates = WinRates(match_up.compiler, sampler)
    best = search.trimmed(win_rates)
    ways = {"as now": shop.nothing, "even spread": shop.even(shop.nothing), "strongest": best}
    ways = {name: way for name, way in ways.items() if match_up.can_fight(shop.side(way))}
    return ways, win_rates.shares([(shop.side(way), match_up.b) for way in ways.values()])


def _table(shop: Shop, best: Spending) -> pd.DataFrame:
    ways = shop.nothing, best, shop.even(shop.nothing)
    rows = [
        (
            slot.character.name,
            slot.lever.key,
            *(shop.value(way, n) for way in ways),
            slot.cost(best[n]),
        )
        for n, slot in enumerate(shop.slots)
    ]
    return pd.DataFrame(rows, columns=["name", "stat", "before", "after", "even", "cost"])


def _unspent(shop: Shop, best: Spending, tried: bool) -> list[str]:
    if not (left := shop.left(best)):
        return []
    costs = [(shop.slots[n].lever.key, shop.slots[n].point_cost) for n in shop.numbers]
    reasons = []
    if idle := dict.fromkeys(key for key, cost in costs if cost <= left):
        reasons.append(f"that much more {listed(idle, 20)} did no better")
    if dear := dict.fromkeys(f"{key} ({cost:g})" for key, cost in costs if cost > left):
        reasons.append(f"it is too little for a point of {listed(dear, 20)}")
    if any(slot.offers for slot in shop.slots):
        reasons.append("no other equipment within reach did better")
    why = f": {'; '.join(reasons)}" if tried else ""
    return [f"Left unspent: {left:,.10g} of {shop.budget:,}{why}."]

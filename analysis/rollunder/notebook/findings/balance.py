"""Findings about balance: who is too strong, the change that would fix it, and fair prices."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rollunder.commands.balance import BalanceResult, changed_in_all
from rollunder.commands.price import PriceResult
from rollunder.commands.worth import WorthResult
from rollunder.errors import RollunderError, quoted
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.solve import compiler_for
from rollunder.game.roster.characters import Roster
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.sampler import Sampling
from rollunder.notebook.findings import apart_from, finding
from rollunder.notebook.ranking import Ranking
from rollunder.search.league import League
from rollunder.search.win_rates import WinRates
from rollunder.studies.claims import Finding, reversals
from rollunder.studies.selection import Selection
from rollunder.words import briefly, listed, percent, points_text

_ROUGH_TRIALS = 20_000
# A fix has gone the wrong way only if it leaves somebody this much further from even.
_WORSE = 0.02
_LEAST_GAIN = 0.0005  # any less is shown as 0.0 points
_MOST_NAMED, _MOST_TIERS = 3, 2


def _compiler(rules: Rules, options: Mapping[str, Any]) -> Compiler:
    """Advice is tried again under the options of the fights that it came from."""
    return compiler_for(rules, Circumstances.read(rules, options))


def of_ranking(selection: Selection, ranking: Ranking) -> Iterator[Finding]:
    strong, weak = ranking.beyond(+1), ranking.beyond(-1)
    low, high = (f"{100 * edge:g}%" for edge in ranking.band)
    if ranking.table.empty:
        yield Finding("No two fighters share a tier, so there is nobody to make level.")
    elif strong.empty and weak.empty:
        clearly = "clearly " * bool(ranking.trials)
        text = f"Nobody's mean win share among peers is {clearly}outside {low} to {high}."
        yield finding(ranking, text, "ranking")
    else:
        yield _uneven(selection, ranking)
    league = ranking.league
    for note in league.cycle_notes()[:1]:
        yield finding(ranking, note, "tournament", 40 * bool(league.cycles[0]))
    for note in league.stalemate_notes():
        yield finding(ranking, note, "tournament", 60)


def _in_tier(ranking: Ranking, tier: str) -> Iterator[str]:
    """A sentence on those who are too strong for one tier, and one on those too weak."""
    peers, first = ranking.table.name[ranking.table.tier == tier], True
    for way, fault in ((+1, "strong"), (-1, "weak")):
        shares = ranking.beyond(way)
        if (shares := shares[shares.index.isin(peers)]).empty:
            continue
        figures = [apart_from(p, ranking.band) for p in shares]
        told = listed(figures) if len(shares) <= _MOST_NAMED else f"{figures[0]} to {figures[-1]}"
        text = (
            f"{listed(shares.index, _MOST_NAMED)} {'is' if len(shares) == 1 else 'are'} too {fault}"
        )
        if first:
            text += f' for the tier "{tier}"' if tier else ""
            measure = "a mean win share" if len(shares) == 1 else "mean win shares"
            yield f"{text}, with {measure} in duels of {told}."
        else:
            yield f"{text} for it, at {told}." if tier else f"{text}, at {told}."
        first = False


def _uneven(selection: Selection, ranking: Ranking) -> Finding:
    roster, tier_of = ranking.roster, ranking.table.set_index("name").tier
    strong, weak = ranking.beyond(+1), ranking.beyond(-1)
    # The tier of whoever is furthest from an even share comes first.
    astray = (pd.concat([strong, weak]) - 0.5).abs().sort_values(ascending=False, kind="stable")
    tiers = list(dict.fromkeys(tier_of[astray.index]))
    sentences = [text for tier in tiers[:_MOST_TIERS] for text in _in_tier(ranking, tier)]
    if others := tiers[_MOST_TIERS:]:
        sentences.append(f"Also uneven: {listed(map(quoted, others), _MOST_NAMED)}.")
    furthest = {name: way for way in (+1, -1) for name in ranking.beyond(way).index[:1]}

    def opposite(rules: Rules) -> str:
        for name, way in furthest.items():
            who = roster[name]
            [peers] = (peers for peers in roster.tiers.values() if who in peers)
            with Sampling(seed=selection.study.seed).start() as sampler:
                duels = [([who], [foe]) for foe in peers if foe is not who]
                win_rates = WinRates(_compiler(rules, ranking.options), sampler)
                share = win_rates.rough(duels, _ROUGH_TRIALS).p.mean()
            if way * (share - ranking.band[way < 0]) < 0:
                fault = "weak" if way > 0 else "strong"
                return f"{name} is then too {fault}, at about {percent(share, 0)}."
        return ""

    warnings = reversals(opposite, roster.rules, ranking.basis.used)
    return replace(finding(ranking, " ".join(sentences), "ranking", 85), warnings=warnings)


def _furthest_from_even(roster: Roster, compiler: Compiler, seed: int) -> float:
    with Sampling(seed=seed).start() as sampler:
        win_rates = WinRates(compiler, sampler)
        tiers = (peers for peers in roster.tiers.values() if len(peers) > 1)
        means = np.concatenate([League.of(peers, win_rates, rough=True).means for peers in tiers])
    return float(np.abs(means - 0.5).max())


def of_balance(selection: Selection, balanced: BalanceResult) -> Iterator[Finding]:
    table, after = balanced.table, balanced.after.p
    span = f"between {percent(after.min(), 0)} and {percent(after.max(), 0)}"
    if not balanced.ok:
        text = f"Small changes cannot level the roster: the best found leave win shares {span}."
        advice = "Give those who are not meant to be equals different tiers."
        remedy = balanced.causes[:1] if any(balanced.roster.tiers) else [advice]
        yield finding(balanced, " ".join([text, *remedy]), "balance", 80)
    elif len(table):
        changes = [f"{r.name}'s {r.stat} from {r.before} to {r.after}" for r in table.itertuples()]
        text = f"Changing {changed_in_all(table)} would put every mean win share {span}"
        text += f": {listed(changes)}." if len(changes) < 6 else f", in {len(changes)} changes."
        rosters = selection.fighters.only(balanced.roster.names), balanced.roster

        def opposite(rules: Rules) -> str:
            compiler = _compiler(rules, balanced.call.keywords if balanced.call else {})
            seed = selection.study.seed
            was, now = (_furthest_from_even(each, compiler, seed) for each in rosters)
            return (now > was + _WORSE) * (
                f"the changes then take the furthest fighter from about {100 * was:.0f} points off "
                f"an even share to {100 * now:.0f}."
            )

        warnings = reversals(opposite, balanced.roster.rules, balanced.basis.used)
        yield replace(finding(balanced, text, "balance", 80), warnings=warnings)


def of_worth(selection: Selection, result: WorthResult) -> Iterator[Finding]:
    if result.by == "character":
        raise RollunderError("There are no findings about worth by character.")
    table, a, b = result.table, result.a.in_words, result.b.in_words
    if table.low.max() < _LEAST_GAIN:
        text = f"Against {b}, none of these changes clearly helps {a}."
        yield finding(result, text, "worth")
        return
    text = f"Against {b}, {a} {result.a.verb('gains', 'gain')} most from {_greatest_gains(table)}."
    # An attack or a point of armour is a far larger step, and would hide which statistic to raise.
    small = table[~table.stat.isin(["armour", "attacks", "health"]) & (table.step != 0)]
    if table.gain.idxmax() not in small.index and small.low.max() >= _LEAST_GAIN:
        text += f" Among statistics and skills, it is {_greatest_gains(small)}."
    yield finding(result, text, "worth")


def _greatest_gains(table: pd.DataFrame) -> str:
    """The row with the greatest gain, and any that the intervals cannot tell from it."""
    table = table.sort_values("gain", ascending=False, kind="stable")
    best = table.iloc[0]
    first, *alike = (
        getattr(row, "item", "") or f"{row.step:+} {row.stat}"
        for row in table[table.high >= best.low - 1e-9].itertuples()
    )
    text = f"{first}, which adds {100 * best.gain:.1f} points of win share"
    return f"{text} (too close to tell from {listed(alike, 4, 'or')})" if alike else text


def of_prices(selection: Selection, prices: PriceResult) -> Iterator[Finding]:
    table = prices.table.sort_values("points")
    wrong = table[table.verdict != ""] if "verdict" in table else table[:0]
    if len(wrong):
        error = (wrong.fair_cost - wrong.cost).abs() / (wrong.fair_cost + wrong.cost)
        told = [
            f"{row.name} costs {row.cost:g} but is worth about {points_text(row.fair_cost)}"
            for row in wrong.loc[error.nlargest(3).index].itertuples()
        ]
        others = wrong.name.drop(error.nlargest(3).index)
        rest = f" Also mispriced: {briefly(others)}." * bool(len(others))
        yield finding(prices, f"In mixed fights, {'; '.join(told)}.{rest}", "prices", 70)
        return
    least, most = table.iloc[0], table.iloc[-1]
    times = points_text(most.points / least.points)
    text = (
        f"In mixed fights, {most['name']} is worth about {times} times as much as {least['name']}."
    )
    if times == "1" or most.low <= least.high:
        text = "In mixed fights, nobody is clearly worth much more than another."
    yield finding(prices, text + " No cost is clearly wrong." * ("verdict" in table), "prices")

"""Findings about balance: who is too strong, the change that would fix it, and fair prices."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rollunder.commands._peers import across_tiers
from rollunder.commands.balance import BalanceResult
from rollunder.commands.price import PriceResult
from rollunder.commands.tournament import TournamentResult, peer_leagues
from rollunder.commands.worth import WorthResult
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.roster.characters import Roster
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.sampler import Sampling
from rollunder.notebook.findings import finding
from rollunder.search.league import League, cycle_notes
from rollunder.search.win_rates import WinRates
from rollunder.studies.claims import Finding, reversals
from rollunder.studies.selection import Selection
from rollunder.words import listed, percent

_ROUGH_TRIALS = 20_000
# A fix has gone the wrong way only if it leaves somebody this much further from even.
_WORSE = 0.02


def _compiler(rules: Rules, options: Mapping[str, Any]) -> Compiler:
    """Advice is tried again under the options of the fights that it came from."""
    return Compiler(rules, Circumstances.read(rules, options))


def ranked(duels: TournamentResult, band: tuple[float, float]) -> TournamentResult:
    """The same duels as a ranking, which says who is outside `band`. Findings tell its notes."""
    by = "rank" if duels.by == "pair" else duels.by
    call = partial(duels.call, by=by) if duels.call else None
    return replace(duels, table=duels.ranking, by=by, band=band, notes=(), exact=None, call=call)


def of_tournament(selection: Selection, duels: TournamentResult) -> Iterator[Finding]:
    """Who is too strong or too weak, and then any cycle, wrong tier or stalemate."""
    band = duels.band or selection.study.file.band
    ranking, league = ranked(duels, band), duels.league
    if ranking.table.empty:
        yield Finding(f"{ranking.headline}.")
    elif all(ranking.standings.beyond(band, way).empty for way in (+1, -1)):
        yield finding(ranking, f"{ranking.headline}.", "ranking")
    else:
        yield _uneven(selection, ranking, band)
    peers = peer_leagues(league, duels.tiers)
    has_cycle = any(each.cycles[0] for each in peers.values())
    for note in cycle_notes(peers)[:1]:
        yield finding(ranking, note, "tournament", 40 if has_cycle else 0)
    for note in across_tiers(league, duels.tiers):
        yield finding(ranking, note, "tournament", 40)
    for note in league.stalemate_notes():
        yield finding(ranking, note, "tournament", 60)


def _uneven(selection: Selection, ranking: TournamentResult, band: tuple[float, float]) -> Finding:
    """With a warning for each reading of the rules that would turn strong to weak, or back."""
    roster, standings = selection.fighters, ranking.standings
    options = ranking.call.keywords if ranking.call else {}
    sentences = [f"{ranking.headline}.", *standings.other_faults(band)]
    furthest = {name: way for way in (+1, -1) for name in standings.beyond(band, way).index[:1]}
    # A ranking of weapons, or of another roster, has nobody in the study to try again.
    furthest = furthest if all(map(roster.find, ranking.characters)) else {}

    def opposite(rules: Rules) -> str:
        for name, way in furthest.items():
            [peers] = (peers for peers in ranking.tiers.values() if name in peers)
            with Sampling(seed=selection.study.seed).start() as sampler:
                duels = [([roster[name]], [roster[foe]]) for foe in peers if foe != name]
                win_rates = WinRates(_compiler(rules, options), sampler)
                share = win_rates.rough(duels, _ROUGH_TRIALS).p.mean()
            if way * (share - band[way < 0]) < 0:
                fault = "weak" if way > 0 else "strong"
                return f"{name} is then too {fault}, at about {percent(share, 0)}."
        return ""

    warnings = reversals(opposite, roster.rules, ranking.basis.used)
    return replace(finding(ranking, " ".join(sentences), "ranking", 85), warnings=warnings)


def _furthest_from_even(roster: Roster, compiler: Compiler, seed: int) -> float:
    """How far from 50% anybody's mean win share among peers is, roughly."""
    with Sampling(seed=seed).start() as sampler:
        win_rates = WinRates(compiler, sampler)
        tiers = (peers for peers in roster.tiers.values() if len(peers) > 1)
        means = np.concatenate([League.of(peers, win_rates, rough=True).means for peers in tiers])
    return float(np.abs(means - 0.5).max())


def of_balance(selection: Selection, balanced: BalanceResult) -> Iterator[Finding]:
    """The changes that level the roster, or the tiers that it needs. Nothing, if it is level."""
    table = balanced.table
    if not balanced.ok:
        # After a split, the first notes are the headline and who is in each proposed tier.
        told = balanced.notes[:2] if balanced.tiers else [f"{balanced.headline}."]
        yield finding(balanced, " ".join([*told, *balanced.causes[:1]]), "balance", 80)
    elif len(table):
        changes = [f"{r.name}'s {r.stat} from {r.before} to {r.after}" for r in table.itertuples()]
        text = f"Small changes would level the roster. {balanced.headline}"
        text += f": {listed(changes)}." if len(changes) < 6 else f", in {len(changes)} places."
        rosters = selection.fighters.only(balanced.roster.names), balanced.roster

        def opposite(rules: Rules) -> str:
            compiler = _compiler(rules, balanced.call.keywords if balanced.call else {})
            seed = selection.study.seed
            was, now = (_furthest_from_even(each, compiler, seed) for each in rosters)
            if now <= was + _WORSE:
                return ""
            return (
                f"the changes then take the furthest fighter from about {100 * was:.0f} points off "
                f"an even share to {100 * now:.0f}."
            )

        warnings = reversals(opposite, balanced.roster.rules, balanced.basis.used)
        yield replace(finding(balanced, text, "balance", 80), warnings=warnings)


def of_worth(selection: Selection, result: WorthResult) -> Iterator[Finding]:
    """What helps most, and by how much."""
    if result.by == "character":
        raise RollunderError("There are no findings about worth by character.")
    text = f"{result.headline}."
    if tops := [gains[:1] for gains in result.best_changes()]:
        told = (f"{name} adds {100 * gain:.1f}" for name, gain in pd.concat(tops).items())
        text += f" In points of win share, {listed(told)}."
    yield finding(result, text, "worth")


def of_prices(selection: Selection, prices: PriceResult) -> Iterator[Finding]:
    """Which listed costs are wrong, or else how far apart the prices are."""
    if prices.mispriced.empty:
        yield finding(prices, f"{prices.headline}.", "prices")
    else:
        text = f"Not everything is worth its cost in mixed fights. {prices.headline}."
        yield finding(prices, text, "prices", 70)

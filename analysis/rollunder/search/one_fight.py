"""Plays one fight out, and lays out how it ends as tables."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollunder import limits
from rollunder.arrays import Array, Floats
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.combat.endings import FATES, MEASURES, OUTCOMES, UNFINISHED, Endings
from rollunder.game.combat.engine.simulate import foregone
from rollunder.game.combat.replay import Replay
from rollunder.game.rules.combat_references import BUILT_IN_MEASURES
from rollunder.montecarlo.blocks import generator
from rollunder.montecarlo.intervals import Estimate, mean, wilson
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.evaluate import FightEvaluator, Readout

_SIDES = {"side": ["a", "a", "b", "b"], "measure": [*MEASURES] * 2}


@dataclass(frozen=True)
class FightTables:
    table: pd.DataFrame
    length: Estimate  # the mean number of rounds
    losses: pd.DataFrame  # the chance that at least one of a side is lost
    harmless: bool  # whether nobody can hurt anybody


def one_fight(
    compiler: Compiler, a: Side, b: Side, who: dict[str, list[str]], by: str, sampler: Sampler
) -> FightTables:
    """The tables of `fight`, with a row for each of what `by` names.

    `who` has two columns, with each fighter's side and name.
    """
    readout = Readout(
        read=_everything,
        estimate=lambda ends, trials: wilson(_reported(ends, by), trials),
        detailed=by not in ("outcome", "rounds"),
    )
    [(ends, trials)] = FightEvaluator(compiler, sampler).evaluate([(a, b)], readout)

    def estimated(counts: Array) -> Estimate:
        return wilson(counts.ravel(), trials) if trials else Estimate.exact(counts.ravel())

    estimate = estimated(_reported(ends, by))
    if by == "rounds":
        table = _by_rounds(ends, estimate)
    elif by == "outcome":
        table = pd.DataFrame({"outcome": OUTCOMES, **estimate.columns()})
    elif by == "fighter":
        table = pd.DataFrame(who | estimate.columns() | _health_left(ends, trials))
    elif by == "measure":
        table = _by_measure(compiler, who, ends, trials)
    elif by == "fate":
        table = _crossed(who, {"fate": FATES}).assign(**estimate.columns())
    else:
        table = _crossed(_SIDES, {"count": range(len(a) + len(b))}).assign(**estimate.columns())
        table = table[table["count"] <= table.side.map(who["side"].count)].reset_index(drop=True)
    losses = pd.DataFrame(_SIDES | estimated(ends.anyone).columns())
    # An exact duel is not compiled, so that is done only if the answer looks like a stalemate.
    stalled = not trials and ends.outcomes[UNFINISHED] > 0.5
    harmless = stalled and foregone(compiler.fight([(a, b)]))
    return FightTables(table, _length(ends, trials), losses, bool(harmless))


def _everything(ends: Endings) -> Endings:
    return ends


def _crossed(outer: Mapping[str, object], inner: Mapping[str, object]) -> pd.DataFrame:
    return pd.DataFrame(outer).merge(pd.DataFrame(inner), how="cross")


def replayed(
    compiler: Compiler, a: Side, b: Side, names: list[str], sampler: Sampler
) -> pd.DataFrame:
    """One trial, blow by blow. `names` has one for each fighter, side A first."""
    if len(set(names)) < len(names):
        names = [f"{name} ({'A' if n < len(a) else 'B'})" for n, name in enumerate(names)]
    assembly = compiler.assembly([(a, b)], "everything")
    replay = Replay(assembly, names, generator(sampler.effort.seed))
    sampler.trials_run = 1
    return pd.DataFrame(replay.told(), dtype=object)


def _reported(ends: Endings, by: str) -> Array:
    """The counts behind the table's rows."""
    if by == "rounds":
        return np.append(ends.rounds, ends.outcomes[UNFINISHED])
    reported = {"fighter": ends.standing, "fate": ends.fates, "losses": ends.losses}
    return reported.get(by, ends.outcomes).ravel()


def _by_rounds(ends: Endings, estimate: Estimate) -> pd.DataFrame:
    rows = np.arange(np.flatnonzero(ends.rounds > 1e-17).max(initial=-1) + 1)
    if ends.outcomes[UNFINISHED] > 0:
        rows = np.append(rows, limits.ROUNDS)
    rounds, unfinished = np.minimum(rows + 1, limits.ROUNDS), rows == limits.ROUNDS
    return pd.DataFrame({"rounds": rounds, **estimate[rows].columns(), "unfinished": unfinished})


def _by_measure(
    compiler: Compiler, who: Mapping[str, object], ends: Endings, trials: int
) -> pd.DataFrame:
    """Each fighter's mean of each measure. That of a condition is a chance."""
    names = [*BUILT_IN_MEASURES, *compiler.rules.combat.measures]
    is_chance = np.array([name in compiler.rules.measures_of_chance for name in names])
    means = mean(ends.totals[0], ends.totals[1], trials)
    chances = wilson(ends.totals[0] * is_chance, trials)
    columns = {
        key: np.where(is_chance, getattr(chances, part), getattr(means, part)).ravel()
        for key, part in {"mean": "p", "low": "low", "high": "high"}.items()
    }
    return _crossed(who, {"measure": names}).assign(**columns)


def _health_left(ends: Endings, trials: int) -> dict[str, Floats]:
    """The mean health of a fighter who is left standing."""
    health = mean(ends.health, ends.health_squared, ends.standing)
    health = health if trials else Estimate.exact(health.p)
    return {"health": health.p, "health_low": health.low, "health_high": health.high}


def _length(ends: Endings, trials: int) -> Estimate:
    numbers = np.arange(1, limits.ROUNDS + 1)
    length = mean(ends.rounds @ numbers, ends.rounds @ numbers**2, ends.rounds.sum())
    return length if trials else Estimate.exact(length.p)

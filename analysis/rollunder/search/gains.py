"""What each of several changes to side A gains over the fight as it stands."""

from collections.abc import Hashable, Sequence

import pandas as pd

from rollunder.game.combat import solve
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.combat.model import Fight, wins
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.match_up import MatchUp

_VARIANTS_AT_ONCE = 12


def gains(
    match_up: MatchUp, sides: Sequence[Side], sampler: Sampler, sketch: int = 0
) -> pd.DataFrame:
    """Gain, low and high for each: exact where both fights are, or else on the same dice.

    A `sketch` has at most so many trials.
    """
    compiler, insist = match_up.compiler, sampler.method == "exact"
    before = solve.exact(compiler, match_up.a, match_up.b, insist) if sampler.exact() else None
    base = match_up.fight()
    keys: list[Hashable] = []
    known: dict[Hashable, tuple[float, float, float]] = {base.key: (0.0, 0.0, 0.0)}
    rolled: dict[Hashable, Fight] = {}
    for side in sides:
        if before and (after := solve.exact(compiler, side, match_up.b, insist)):
            gain = round(wins(after.outcomes) - wins(before.outcomes), 14) + 0.0
            keys.append(gain)
            known[gain] = gain, gain, gain
            continue
        fight = match_up.fight(side)
        keys.append(fight.key)
        if fight.key not in known:
            rolled[fight.key] = fight
    batches = [
        (base, list(rolled.values())[n : n + _VARIANTS_AT_ONCE])
        for n in range(0, len(rolled), _VARIANTS_AT_ONCE)
    ]
    jobs = (solve.paired_job(*batch) for batch in batches)
    if sketch:
        tallies = sampler.scout(jobs, len(batches), min(sampler.effort.trials, sketch), stream=1)
    else:
        size = sum(solve.WORK * len(fight) for base, fights in batches for fight in (base, *fights))
        tallies = sampler.simulate(jobs, len(batches), size=size)
    for (_, fights), tally in zip(batches, tallies, strict=True):
        found = zip(tally.estimate.p, tally.estimate.low, tally.estimate.high, strict=True)
        known.update(zip((fight.key for fight in fights), found, strict=True))
    return pd.DataFrame([known[key] for key in keys], columns=["gain", "low", "high"])

"""What each of several changes to side A gains over the fight as it stands."""

from collections.abc import Hashable, Sequence

import pandas as pd

from rollunder.game.combat import solve
from rollunder.game.combat.compile.compiler import AnyFight, Side
from rollunder.game.combat.fast.model import TableFight
from rollunder.game.combat.model import wins
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.match_up import MatchUp

_VARIANTS_AT_ONCE = 12


def gains(
    match_up: MatchUp, sides: Sequence[Side], sampler: Sampler, sketch: int = 0
) -> pd.DataFrame:
    """Gain, low and high for each: exact where both fights are, or else on the same dice.

    A `sketch` has at most so many trials.
    """
    base = match_up.fight()
    general = match_up.compiler.assembly
    keys: list[Hashable] = []
    known: dict[Hashable, tuple[float, float, float]] = {}
    bases = {type(base): base}
    rolled: dict[type, dict[Hashable, AnyFight]] = {}
    exact = sampler.exact(solve.is_quick(base))
    before = wins(solve.exact(base).outcomes) if exact else 0
    for side in sides:
        fight = match_up.fight(side)
        if type(fight) is not type(base):
            # The same dice need the same engine, and only the general one knows both fights.
            fight = general(side, match_up.b).fight()
            if type(fight) not in bases:
                bases[type(fight)] = general(match_up.a, match_up.b).fight()
        keys.append(key := fight.key)
        if key in known:
            continue
        if key == bases[type(fight)].key:
            known[key] = 0.0, 0.0, 0.0
        elif exact and sampler.exact(isinstance(fight, TableFight) or solve.is_quick(fight)):
            gain = round(wins(solve.exact(fight).outcomes) - before, 14) + 0.0
            known[key] = gain, gain, gain
        else:
            rolled.setdefault(type(fight), {})[key] = fight
    batches = [
        (bases[engine], list(fights.values())[n : n + _VARIANTS_AT_ONCE])
        for engine, fights in rolled.items()
        for n in range(0, len(fights), _VARIANTS_AT_ONCE)
    ]
    jobs = (solve.paired_job(*batch) for batch in batches)
    if sketch:
        tallies = sampler.scout(jobs, len(batches), min(sampler.effort.trials, sketch), stream=1)
    else:
        size = sum(solve.size_of(fight) for base, fights in batches for fight in (base, *fights))
        tallies = sampler.simulate(jobs, len(batches), size=size)
    for (_, fights), tally in zip(batches, tallies, strict=True):
        found = zip(tally.estimate.p, tally.estimate.low, tally.estimate.high, strict=True)
        known.update(zip((fight.key for fight in fights), found, strict=True))
    return pd.DataFrame([known[key] for key in keys], columns=["gain", "low", "high"])

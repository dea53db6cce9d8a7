"""What each of several changes to side A gains over the fight as it stands."""

from collections.abc import Sequence

import pandas as pd

from rollunder.game.combat.compile.compiler import Side
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.evaluate import Evaluator, Scouting
from rollunder.search.match_up import MatchUp


def gains(
    match_up: MatchUp, sides: Sequence[Side], sampler: Sampler, sketch: int = 0
) -> pd.DataFrame:
    """Gain, low and high for each: exact where both fights are, or else on the same dice.

    A `sketch` has at most so many trials.
    """
    scouting = Scouting(min(sampler.effort.trials, sketch)) if sketch else None
    variants = [(side, match_up.b) for side in sides]
    evaluator = Evaluator(match_up.compiler, sampler)
    found = evaluator.gains((match_up.a, match_up.b), variants, scouting)
    return pd.DataFrame({"gain": found.p, "low": found.low, "high": found.high})

"""Side A's gain as each lever moves up and down. A point of a curve is a lever and an amount."""

import numpy as np
import pandas as pd

from rollunder.arrays import Floats
from rollunder.game.combat.exact.attacks import has_exact_answers
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.breakpoints import breakpoint_between
from rollunder.search.gains import gains
from rollunder.search.match_up import MatchUp

# The curve beside the table has many points, so each gets fewer trials than were asked for.
CURVE_TRIALS = 20_000
# A point of these is so large that their curves are short.
SHORT = {"armour": 5, "attacks": 2}


def curve_points(match_up: MatchUp, keys: list[str], reach: int) -> list[tuple[str, int]]:
    points = []
    for key in keys:
        values = (match_up.levers.value(character, key) for character in match_up.distinct_on_a)
        held = min((value for value in values if value is not None), default=0)
        most = min(reach, SHORT.get(key, reach))
        amounts = range(-min(most, max(held - (key == "attacks"), 0)), most + 1)
        points += [(key, n) for n in amounts if match_up.can_fight(match_up.raised(key, n))]
    return points


def gain_curve(
    match_up: MatchUp, points: list[tuple[str, int]], in_full: bool, sampler: Sampler
) -> pd.DataFrame:
    steps_made = dict(zip(points, _breakpoints(match_up, points), strict=True))
    if not in_full and not has_exact_answers(match_up.roster.rules):
        points = _telling(steps_made)
    sides = [match_up.raised(*point) for point in points]
    found = gains(match_up, sides, sampler, 0 if in_full else CURVE_TRIALS)
    curve = pd.DataFrame(points, columns=["stat", "step"]).join(found)
    return curve.assign(breakpoint=[steps_made[point] for point in points])


def _breakpoints(match_up: MatchUp, points: list[tuple[str, int]]) -> list[str]:
    read = {name for each in match_up.distinct_on_a for name in match_up.compiler.names_read(each)}

    def reaching(key: str, amount: int) -> str:
        before, after = (match_up.raised(key, n) for n in (amount - 1, amount))
        return breakpoint_between(match_up.compiler, before, after, match_up.b, read)

    # Every point of health or attacks is a step, so none is worth naming.
    named = {(key, n + 1) for key, n in points if key not in ("health", "attacks")}
    return [reaching(*point) if point in named else "" for point in points]


def _telling(steps_made: dict[tuple[str, int], str]) -> list[tuple[str, int]]:
    """The points that show a curve's shape: its ends, every fifth, and both sides of a step."""
    return [
        (key, n)
        for (key, n), made in steps_made.items()
        if made
        or key in SHORT
        or n % 5 == 0
        or steps_made.get((key, n + 1)) != ""
        or (key, n - 1) not in steps_made
    ]


def in_units(gains: Floats, curve: pd.DataFrame) -> Floats:
    """Points of the unit for the same gain, read off its curve with the steps smoothed out."""
    levels = curve.groupby(curve.gain.cummax()).step.agg(lambda steps: min(steps, key=abs))
    points = np.interp(gains, levels.index, levels, left=np.nan, right=np.nan)
    return np.where(gains == 0, 0, points)

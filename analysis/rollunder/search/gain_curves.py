"""What changes to side A gain it, and the curve of that gain as a lever moves up and down."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from rollunder.arrays import Floats
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.combat.exact.attacks import has_exact_answers
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.breakpoints import breakpoint_between
from rollunder.search.evaluate import FightEvaluator, Scouting
from rollunder.search.levers.base import NumberLever
from rollunder.search.match_up import MatchUp

CurvePoint: TypeAlias = tuple[NumberLever, int]  # a lever, and the amount added to it

# The curve beside the table has many points, so each gets fewer trials than were asked for.
CURVE_TRIALS = 20_000


def gains(
    match_up: MatchUp, sides: Sequence[Side], sampler: Sampler, sketch: bool = False
) -> pd.DataFrame:
    """The gain in the measure, with its low and high, of each of `sides` in place of side A.

    A `sketch` has at most CURVE_TRIALS.
    """
    scouting = Scouting(min(sampler.effort.trials, CURVE_TRIALS)) if sketch else None
    variants = [(side, match_up.b) for side in sides]
    evaluator = FightEvaluator(match_up.compiler, sampler)
    found = evaluator.gains((match_up.a, match_up.b), variants, match_up.measure, scouting)
    return pd.DataFrame({"gain": found.p, "low": found.low, "high": found.high})


def gain_curves(
    match_up: MatchUp, levers: Iterable[NumberLever], span: int, in_full: bool, sampler: Sampler
) -> pd.DataFrame:
    """Each lever's curve, up to `span` either way, as stat, step, gain, low, high and breakpoint.

    Unless it is wanted `in_full`, a simulated curve is only sketched, at some of its points.
    """
    sides = {
        (lever, amount): side
        for lever in levers
        for amount in lever.amounts_on_curve(match_up.a, span)
        if match_up.can_fight(side := lever.side_raised(match_up.a, amount))
    }
    points, breakpoints = [*sides], _breakpoints(match_up, sides)
    if not in_full and not has_exact_answers(match_up.roster.rules):
        points = _for_a_sketch(breakpoints)
    curve = pd.DataFrame([(lever.key, n) for lever, n in points], columns=["stat", "step"])
    curve = curve.join(gains(match_up, [sides[each] for each in points], sampler, not in_full))
    return curve.assign(breakpoint=[breakpoints[point] for point in points])


def _breakpoints(match_up: MatchUp, sides: dict[CurvePoint, Side]) -> dict[CurvePoint, str]:
    """For each point, in words, what a rule gives there that it did not a point lower."""
    read = match_up.compiler.names_read(match_up.a)
    match_up.compiler.weigh([(side, match_up.b) for side in sides.values()])
    found = dict.fromkeys(sides, "")
    for (lever, amount), after in sides.items():
        if lever.has_breakpoints and (lever, amount - 1) in found:
            before = sides[lever, amount - 1]
            # That the lever itself has changed is no news.
            others = read - {lever.key}
            words = breakpoint_between(match_up.compiler, before, after, match_up.b, others)
            found[lever, amount] = words
    return found


def _for_a_sketch(breakpoints: dict[CurvePoint, str]) -> list[CurvePoint]:
    """The points that show a curve's shape. A short curve keeps them all."""

    def is_needed(lever: NumberLever, amount: int) -> bool:
        below, above = (lever, amount - 1), (lever, amount + 1)
        at_an_end = below not in breakpoints or above not in breakpoints
        by_a_breakpoint = bool(breakpoints[lever, amount] or breakpoints.get(above))
        return at_an_end or by_a_breakpoint or amount % 5 == 0 or lever.curve_reach is not None

    return [point for point in breakpoints if is_needed(*point)]


def in_units(gains: Floats, curve: pd.DataFrame) -> Floats:
    """For each gain, the points of one lever that gain as much. NaN if that is off its `curve`.

    The curve is made monotonic and then inverted by linear interpolation, which smooths its steps.
    """
    levels = curve.groupby(curve.gain.cummax()).step.agg(lambda steps: min(steps, key=abs))
    points = np.interp(gains, levels.index, levels, left=np.nan, right=np.nan)
    return np.where(gains == 0, 0, points)

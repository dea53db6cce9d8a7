"""The values that rolled statistics give a character: the exact form and the simulator."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Ints
from rollunder.game.dice.distribution import Distribution, distribution_of
from rollunder.game.dice.notation import Dice
from rollunder.game.dice.sums import TooIntricateError
from rollunder.game.dice.throw import throw
from rollunder.game.rules.derivation import derive
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.histogram import Histograms

_MOST_COMBINATIONS = 4_000_000


def _with_derived(
    rules: Rules, values: Mapping[str, Ints | int], stats: list[str]
) -> dict[str, Ints | int]:
    """`values`, and those of `stats` that are derived from them."""
    wanted = [stat for stat in stats if stat in rules.settings.derived]
    derived = derive(rules, wanted, values.__getitem__, lambda _, rule, scope: rule.whole(scope))
    return {**values, **derived}


def exact_values(
    rules: Rules, fixed: Mapping[str, int], rolled: Mapping[str, Dice], stat: str
) -> Distribution:
    """The distribution of `stat`, for a character whose values are `fixed` or `rolled`.

    It goes through every combination of only those dice that `stat` rests on.
    """
    derived = stat in rules.settings.derived
    keys = [key for key in (rules.inputs([stat]) if derived else [stat]) if key in rolled]
    each = [distribution_of(rolled[key], rules.settings.rounding) for key in keys]
    if len(keys) > 20 or math.prod(len(one.totals) for one in each) > _MOST_COMBINATIONS:
        raise TooIntricateError(f"{stat} rests on too many dice to work out exactly.")
    # An axis for each of `keys`, along which its totals run.
    grid = dict(zip(keys, np.ix_(*(one.totals for one in each)), strict=True))
    chances = np.asarray(math.prod(np.ix_(*(one.chances for one in each))), float)
    values = _with_derived(rules, {**fixed, **grid}, [stat])
    return Distribution.gather(np.broadcast_to(values[stat], chances.shape), chances)


def count_values(
    rules: Rules,
    fixed: Mapping[str, int],
    rolled: Mapping[str, Dice],
    stats: list[str],
    rng: Generator,
    trials: int,
) -> Histograms:
    """Roll `trials` characters, and return a histogram for each of `stats`.

    `stats` must include any derived value that another of them is worked out from.
    """
    rounding = rules.settings.rounding
    thrown = {key: throw(dice, rounding, rng, trials) for key, dice in rolled.items()}
    values = _with_derived(rules, {**fixed, **thrown}, stats)
    return Histograms.of([np.broadcast_to(values[stat], trials) for stat in stats])

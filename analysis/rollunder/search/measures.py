"""What advice judges a fight by: side A's win share, or another number from each fight's end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rollunder.arrays import Array, Floats, Ints
from rollunder.errors import RollunderError, choose
from rollunder.game.combat.compile.compiler import Compiler, LineUp
from rollunder.game.combat.compile.setup import Asking
from rollunder.game.combat.endings import DOWN, DYING, EMPTY, Endings, wins
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.randomness import CommonRandomNumbers
from rollunder.game.combat.engine.simulate import play_each
from rollunder.game.combat.model import MEASURE
from rollunder.game.rules.combat_references import BUILT_IN_MEASURES
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.blocks import generator
from rollunder.montecarlo.intervals import Estimate, mean, wilson
from rollunder.words import percent, spaced

_WAYS = {"most": 1, "least": -1}  # before a measure's name, as in least:felled
_TRIALS_TO_GAUGE = 4_000
_CLEAR = 4  # standard errors of a correlation


@dataclass(frozen=True)
class Measure:
    """One number about side A from each fight, whose mean is what counts."""

    name: str
    words: str  # with no article, as "win share"
    sign: int  # 1 if more is better for side A, -1 if less is, and 0 if that is not known
    asking: Asking
    is_chance: bool = True
    place: int = 0  # among the fight's own measures, if it is one of them
    # What a share such as a precision or a threshold is a share of: 1 for a chance, and otherwise
    # the measure's size in the fight as it stands.
    scale: float = 1
    assumed: tuple[str, ...] = ()

    def in_trials(self, batch: Batch, trials: Ints) -> Array:
        """Its value in some of a batch's trials, which have ended."""
        if self.asking == "wins":
            a, b = (batch.standing.take(trials, 1) > 0).view(np.int8)
            return np.asarray((a - b + 1) / 2)
        side = batch.fight.side(0)
        fates = batch.fate[side].take(trials, 1)
        if self.asking == "measures":
            of_each = batch.state[MEASURE + self.name][0, side].take(trials, 1)
            total = np.where(fates == EMPTY, 0, of_each).sum(axis=0)
            return np.asarray(total > 0 if self.is_chance else total)
        if self.name == "all_out":
            return np.asarray(((fates >= DOWN) | (fates == EMPTY)).all(axis=0))
        return np.asarray(fates.max(axis=0) >= (DOWN if self.name == "any_out" else DYING))

    def sums(self, ends: Endings) -> tuple[float, float]:
        """Its sum over some fights, and the sum of its squares, which only a mean needs."""
        if self.asking == "measures":
            total, squares, fights = ends.totals_of_a[:, self.place]
            return fights if self.is_chance else total, squares
        any_out, any_dead = ends.anyone[0]
        counts = {"any_out": any_out, "any_dead": any_dead, "all_out": ends.all_out[0]}
        return counts.get(self.name, wins(ends.outcomes)), 0

    @property
    def is_detailed(self) -> bool:
        """Whether `sums` reads what the engine counts only on request."""
        return self.asking == "measures" or self.name == "all_out"

    def estimate(self, total: Floats, squares: Floats, trials: int) -> Estimate:
        return wilson(total, trials) if self.is_chance else mean(total, squares, trials)

    def scaled(self, estimate: Estimate) -> Estimate:
        """As a share of its `scale`, to which a precision applies."""
        return Estimate(*(end / self.scale for end in vars(estimate).values()))

    def benefits(self, table: pd.DataFrame, column: str = "gain") -> pd.DataFrame:
        """A table of changes in it, with low and high, turned so that more is better for side A."""
        if self.sign >= 0:
            return table
        return table.assign(**{column: -table[column]}, low=-table.high, high=-table.low)

    def text(self, value: float, digits: int = 1) -> str:
        """One of its values, for a sentence."""
        return percent(value, digits) if self.is_chance else f"{value:,.1f}".removesuffix(".0")

    def gauged(self, compiler: Compiler, line_ups: Sequence[LineUp]) -> "Measure":
        """With its scale and its sign, where those have to be found from a few of these fights.

        More of a measure is taken to be better if it correlates with side A's winning.
        """
        if self.asking != "measures":
            return self
        fight, trials = compiler.fight(line_ups), np.full(len(line_ups), _TRIALS_TO_GAUGE)
        values, won = (
            play_each(fight, trials, CommonRandomNumbers(generator(0), trials), each.in_trials)
            for each in (self, WIN_SHARE)
        )
        gauged = self if self.is_chance else replace(self, scale=float(abs(values).mean()) or 1)
        values, won = (each - each.mean(axis=1, keepdims=True) for each in (values, won))
        covariance, spread = (values * won).mean(), values.std() * won.std()
        if self.sign or abs(covariance) <= _CLEAR * spread / np.sqrt(values.size):
            return gauged
        more, fights, other = (
            ("More", "wins", "least") if covariance > 0 else ("Less", "loses", "most")
        )
        assumed = (
            f"{more} of {self.name} is better, since side A has more of it in the fights that it "
            f"{fights}. --measure {other}:{self.name} says otherwise."
        )
        return replace(gauged, sign=int(np.sign(covariance)), assumed=(assumed,))

    def insist_on_a_sign(self) -> None:
        if not self.sign:
            raise RollunderError(
                f"This fight does not show whether more of {self.name} is better or worse. "
                f"Give --measure most:{self.name} or least:{self.name}."
            )


WIN_SHARE = Measure("win_share", "win share", 1, "wins")
_OF_ANY_GAME = (
    WIN_SHARE,
    Measure("any_out", "chance that somebody is out", -1, "fates"),
    Measure("any_dead", "chance that somebody is dying or dead", -1, "fates"),
    Measure("all_out", "chance that all are out", -1, "fates"),
)


def measures_of(rules: Rules) -> list[str]:
    """All that --measure can name."""
    return [*(each.name for each in _OF_ANY_GAME), *BUILT_IN_MEASURES, *rules.combat.measures]


def measure_named(typed: str, rules: Rules) -> Measure:
    """What --measure names. One of the fight's own has yet to be `gauged`."""
    way, _, name = str(typed).rpartition(":")
    known = {measure.name: measure for measure in _OF_ANY_GAME}
    for place, own in enumerate([*BUILT_IN_MEASURES, *rules.combat.measures]):
        is_chance = own in rules.measures_of_chance
        words = f'chance that somebody is "{spaced(own)}"' if is_chance else f"total {spaced(own)}"
        if own in BUILT_IN_MEASURES:
            words = f"health {own}"
        sign = {"dealt": 1, "taken": -1}.get(own, 0)
        known.setdefault(own, Measure(own, words, sign, "measures", is_chance, place))
    measure = known[choose("measure", "_".join(name.replace("-", " ").split()), known)]
    if measure.name == "any_dead" and not rules.combat.kills:
        raise RollunderError(
            "These rules do not say who dies: whoever is beaten counts as down. "
            "Give --measure any_out."
        )
    return replace(measure, sign=_WAYS[choose("way", way, _WAYS)]) if way else measure

"""How fights end: for the sides, and for each fighter."""

from dataclasses import dataclass

import numpy as np

from rollunder import limits
from rollunder.arrays import Array, Ints

OUTCOMES = ("a_wins", "b_wins", "draw", "unfinished")
A_WINS, B_WINS, DRAW, UNFINISHED = range(4)
FATES = ("standing", "fled", "down", "dying", "dead")
STANDING, FLED, DOWN, DYING, DEAD = range(5)
EMPTY = -1  # in place of a fate, where a line-up has nobody
# Each way to count a side's losses, and the mildest fate that it includes.
MEASURES = {"out": DOWN, "dead": DYING}


@dataclass(frozen=True)
class Endings:
    """How fights ended: counts from the engine, or chances from the exact duel."""

    outcomes: Array  # [outcome]
    rounds: Array  # [round], from 1 and without the unfinished
    anyone: Array  # [side, measure]: the fights in which the side lost at least one
    # The rest are counted only on request.
    fates: Array  # [fighter, fate]
    losses: Array  # [side, measure, how many]
    all_out: Array  # [side]
    health: Array  # [fighter]: summed over the fights in which it was left standing
    health_squared: Array
    totals: Array  # [sum or sum of squares, fighter, measure]: of the fight's own `measures`
    # The same for side A's total, and then the fights in which any of side A had some.
    totals_of_a: Array  # [sum, sum of squares or fights, measure]

    @staticmethod
    def none(fighters: int, measures: int = 0) -> "Endings":
        shapes = (
            (len(OUTCOMES),),
            (limits.ROUNDS,),
            (2, 2),
            (fighters, len(FATES)),
            (2, 2, fighters),
            (2,),
        )
        of_each = (fighters,), (fighters,), (2, fighters, measures), (3, measures)
        return Endings(*(np.zeros(shape) for shape in (*shapes, *of_each)))

    @staticmethod
    def foregone(size_a: int, fates: Ints, health: Ints) -> "Endings":
        """The chances for a fight that ends just as it begins. Both arrays are [fighter]."""
        ends = Endings.none(len(fates))
        a, b = (bool((own == STANDING).any()) for own in (fates[:size_a], fates[size_a:]))
        ends.outcomes[:] = a and not b, b and not a, not (a or b), a and b
        ends.rounds[0] = not (a and b)
        ends.count(size_a, fates[:, None], health[:, None])
        ends.anyone[:] = 1 - ends.losses[..., 0]
        return ends

    @property
    def standing(self) -> Array:
        return self.fates[:, STANDING]

    def count(self, size_a: int, fates: Ints, health: Ints) -> None:
        """Add the details of some ended fights. Both arrays are [fighter, trial]."""
        self.fates[:] += np.transpose(
            [np.count_nonzero(fates == n, axis=1) for n in range(len(FATES))]
        )
        for side, own in enumerate((fates[:size_a], fates[size_a:])):
            self.all_out[side] += np.count_nonzero(own.min(axis=0) >= DOWN)
            for measure, mildest in enumerate(MEASURES.values()):
                lost = (own >= mildest).sum(axis=0, dtype=np.uint8)
                self.losses[side, measure] += np.bincount(lost, minlength=len(fates))
        left = (health * (fates == STANDING)).astype(float)
        self.health[:] += left.sum(axis=1)
        self.health_squared[:] += np.einsum("ij,ij->i", left, left)

    def __add__(self, other: "Endings") -> "Endings":
        return Endings(*(mine + getattr(other, name) for name, mine in vars(self).items()))

    def __mul__(self, weight: float) -> "Endings":
        return Endings(*(part * weight for part in vars(self).values()))


def wins(outcomes: Array) -> float:
    """Side A's wins, plus half of the draws and unfinished fights."""
    return float(outcomes[A_WINS] + (outcomes[DRAW] + outcomes[UNFINISHED]) / 2)

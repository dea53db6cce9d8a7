"""The exact duel.

Until one falls, the harm that each fighter takes does not depend on the other's. So a duel is a
race between two independent countdowns, and only the last round's order matters.
"""

from functools import lru_cache

import numpy as np

from rollunder.arrays import Floats
from rollunder.errors import RollunderError
from rollunder.game.combat.exact.zones import zoned_duel
from rollunder.game.combat.fast.model import NO_ATTACK, Phase, TableFight
from rollunder.game.combat.model import A_WINS, B_WINS, DOWN, DRAW, Endings
from rollunder.game.dice.attrition import wear_down
from rollunder.game.dice.distribution import Distribution

_NOTHING = Distribution(np.zeros(1, int), np.ones(1))
_QUICK, _POSSIBLE = 3e8, 3e10


def _work(fight: TableFight) -> float:
    """Roughly how many sums the exact answer takes."""
    most = max(fight.health)
    if most < 100 and not fight.zones:
        return 0
    means = [float(np.minimum(loss.totals, most) @ loss.chances) for loss in fight.melee.losses]
    steps = len(fight.opening) + min(
        1000 * fight.melee.attacks, 40 * (1 + most / max(min(means), 1e-9))
    )
    if fight.zones:
        return steps * most**3 / 2
    return steps * (most + 1000) * max(len(loss.totals) for loss in fight.melee.losses)


def is_quick(fight: TableFight) -> bool:
    foregone = fight.harmless or not all(fight.sides_standing)
    return foregone or (len(fight) == 2 and _work(fight) < _QUICK)


def exact(fight: TableFight) -> Endings:
    a, b = fight.sides_standing
    if fight.harmless or not (a and b):
        ends = Endings.none(len(fight))
        ends.outcomes[:] = a > b, b > a, not (a or b), a and b
        ends.rounds[0] = not (a and b)
        health = np.array(fight.health)[:, None]
        ends.count(fight.size_a, fight.fates(health), health)
        ends.anyone[:] = 1 - ends.losses[..., 0]
        return ends
    if len(fight) > 2:
        raise RollunderError("Only a duel has an exact answer. Use --method simulate, or auto.")
    if _work(fight) > _POSSIBLE:
        raise RollunderError(
            "This duel has too much health to work out exactly. Use --method simulate."
        )
    mine, theirs = fight.line.by_score
    level = float(mine @ theirs)
    first = float(mine[1:] @ theirs.cumsum()[:-1])
    second = float(theirs[1:] @ mine.cumsum()[:-1])
    orders = (
        (first, second, level)
        if fight.line.together
        else (first + level / 2, second + level / 2, 0.0)
    )
    ends = zoned_duel(fight, orders) if fight.zones else _race(fight, orders)
    down = ends.outcomes[[B_WINS, A_WINS]] + ends.outcomes[DRAW]
    ends.fates[:, DOWN] = ends.anyone[:, 0] = ends.losses[:, 0, 1] = down
    ends.losses[:, 0, 0], ends.losses[:, 1, 0] = ends.standing, 1
    return ends


@lru_cache(maxsize=1024)
def _countdown(
    health: int, opening: tuple[Distribution, ...], loss: Distribution, steps: int
) -> Floats:
    return wear_down(health, opening, loss, steps)


def _loss(phase: Phase, attacker: int) -> Distribution:
    row = phase.table[attacker][1 - attacker]
    return _NOTHING if row == NO_ATTACK else phase.losses[row]


def _endurance(fight: TableFight, victim: int) -> Floats:
    """The victim's countdown, with every step of the fight padded to the same number of attacks."""
    attacker, each = 1 - victim, fight.melee.attacks

    def countdown(surprised: bool) -> Floats:
        opening = tuple(
            _loss(step.phase, attacker)
            if n < step.phase.attacks and not (surprised and step.surprise)
            else _NOTHING
            for step in fight.opening
            for n in range(each)
        )
        return _countdown(
            fight.health[victim],
            opening,
            _loss(fight.melee, attacker),
            each * len(fight.plain_rounds),
        )

    if fight.alert is None:
        return countdown(False)
    ready = countdown(False)
    surprised = countdown(True)
    alert = fight.alert[attacker].mean()
    size = max(len(ready), len(surprised))
    return np.asarray(alert * _padded(ready, size) + (1 - alert) * _padded(surprised, size))


def _padded(curve: Floats, size: int) -> Floats:
    return (
        curve[:size]
        if len(curve) >= size
        else np.concatenate([curve, np.zeros((size - len(curve), 2))])
    )


def _race(fight: TableFight, orders: tuple[float, float, float]) -> Endings:
    each = fight.melee.attacks
    whole = len(fight.opening) + len(fight.plain_rounds)
    curves = _endurance(fight, 0), _endurance(fight, 1)
    steps = min(whole, -(-min(map(len, curves)) // each))
    both = np.stack([_padded(curve, steps * each + 1) for curve in curves])
    # `falls` is [fighter, step, attack]. `after` adds an axis: the chance to stand, and health.
    falls = np.maximum(both[:, :-1, 0] - both[:, 1:, 0], 0).reshape(2, steps, each)
    after = both[:, 1:].reshape(2, steps, each, 2)
    before = both[:, :-1:each, None]
    leads = np.array(orders[:2])[:, None, None, None]
    unhurt = leads * before + leads[::-1] * after[:, :, -1:] + orders[2] * after
    wins = np.einsum("fsa,fsak->fsk", falls[::-1], unhurt)
    draws = orders[2] * (falls[0] * falls[1]).sum(axis=1)
    ends = Endings.none(2)
    left = both[:, -1] * both[::-1, -1, :1] * (steps == whole)
    ends.standing[:], ends.health[:] = (wins.sum(axis=1) + left).T
    ends.outcomes[:] = *wins[..., 0].sum(axis=1), draws.sum(), left[0, 0]
    numbers = np.concatenate(
        [
            np.array([step.round for step in fight.opening], int),
            fight.first_plain_round + np.arange(steps),
        ]
    )
    np.add.at(ends.rounds, numbers[:steps] - 1, wins[..., 0].sum(axis=0) + draws)
    return ends

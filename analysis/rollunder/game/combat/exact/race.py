"""The exact duel, as a race between two independent countdowns.

Until one falls, the harm that each fighter takes does not depend on the other's. So it is enough to
know when each would fall if the other never did, and only the last round's order matters.
"""

from functools import lru_cache

import numpy as np

from rollunder.arrays import Floats
from rollunder.game.combat.endings import Endings
from rollunder.game.combat.exact.model import Duel
from rollunder.game.dice.attrition import wear_down
from rollunder.game.dice.distribution import Distribution

_NO_LOSS = Distribution(np.zeros(1, int), np.ones(1))
_STANDS = 0  # a countdown's first column. Its second is the health left times that chance.


def race(duel: Duel) -> Endings:
    """Fills in the outcomes, the rounds, and each fighter's chance to stand and health."""
    attacks = duel.melee.attacks
    a_first, b_first, together = duel.orders

    # Cut both countdowns to the stretches in which both might still stand.
    countdowns = _countdown(duel, 0), _countdown(duel, 1)
    whole = len(duel.opening) + len(duel.plain_rounds)
    length = min(whole, -(-min(map(len, countdowns)) // attacks))
    both = np.stack([_resized(countdown, length * attacks + 1) for countdown in countdowns])

    # [fighter, stretch, attack]: the chance that this very attack brings the fighter down.
    falls = np.maximum(both[:, :-1, _STANDS] - both[:, 1:, _STANDS], 0).reshape(2, length, attacks)

    # [fighter, stretch, attack, column]: how a fighter is when it makes that attack. If it goes
    # first it has taken none of the stretch's attacks, if second all, and if together as many.
    after = both[:, 1:].reshape(2, length, attacks, 2)
    before = both[:, :-1:attacks, None]
    first = np.array([a_first, b_first])[:, None, None, None]
    striking = first * before + first[::-1] * after[:, :, -1:] + together * after

    # A fighter wins if it stands as its foe falls. Both fall at once only if they act together.
    wins = np.einsum("fsa,fsak->fsk", falls[::-1], striking)  # [fighter, stretch, column]
    draws = together * (falls[0] * falls[1]).sum(axis=1)  # [stretch]
    unfinished = np.zeros((2, 2))  # [fighter, column]
    if length == whole:
        unfinished = both[:, -1] * both[::-1, -1, _STANDS, None]

    ends = Endings.none(2)
    ends.standing[:], ends.health[:] = (wins.sum(axis=1) + unfinished).T
    ends.outcomes[:] = *wins[..., _STANDS].sum(axis=1), draws.sum(), unfinished[0, _STANDS]
    opening = np.array([number for number, _ in duel.opening], int)
    rounds = np.concatenate([opening, duel.first_plain_round + np.arange(length)])[:length]
    np.add.at(ends.rounds, rounds - 1, wins[..., _STANDS].sum(axis=0) + draws)
    return ends


def _countdown(duel: Duel, victim: int) -> Floats:
    """[attacks taken so far, column]. Each stretch is padded to the same number of attacks."""
    attacker, attacks = 1 - victim, duel.melee.attacks

    def countdown(surprised: bool) -> Floats:
        opening = []
        for _, stretch in duel.opening:
            made = 0 if surprised and stretch.surprise else stretch.attacks
            loss = stretch.losses[attacker] or _NO_LOSS
            opening += [loss if n < made else _NO_LOSS for n in range(attacks)]
        plain = duel.melee.losses[attacker] or _NO_LOSS
        steps = attacks * len(duel.plain_rounds)
        return _worn_down(duel.health[victim], tuple(opening), plain, steps)

    alert = duel.alert[attacker]
    if alert == 1:
        return countdown(surprised=False)
    ready, late = countdown(surprised=False), countdown(surprised=True)
    size = max(len(ready), len(late))
    return np.asarray(alert * _resized(ready, size) + (1 - alert) * _resized(late, size))


_worn_down = lru_cache(maxsize=1024)(wear_down)


def _resized(countdown: Floats, size: int) -> Floats:
    """A countdown ends once nobody is left, so it goes on with zeros."""
    if len(countdown) >= size:
        return countdown[:size]
    return np.concatenate([countdown, np.zeros((size - len(countdown), 2))])

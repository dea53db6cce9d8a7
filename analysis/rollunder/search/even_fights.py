"""Finds, for each of several foes, how many of it make a near-even fight for a party."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rollunder import limits
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.roster.characters import Character
from rollunder.search.win_rates import WinRates

_TRIALS = 1_500  # enough to tell a win share to about 2.5 points
_MOST_TO_ONE = 8  # foes for each of the party
# How far a win share can be from 50%: before a weaker foe makes up the difference, and at all.
_NEAR, LOPSIDED = 0.12, 0.3


class SizedFoes(NamedTuple):
    side: Side
    off: float  # how far the party's win share is from 50%, or 1 in a stalemate
    most_beaten: int  # the most of this foe that the party beats at least half of the time


def even_fights(party: Side, foes: Sequence[Character], win_rates: WinRates) -> list[SizedFoes]:
    """A side for each foe, as near even as whole numbers allow.

    Where one more of a foe takes the fight from easy to hopeless, some of the weakest join instead.
    """
    sized = _nearest(party, [([], foe) for foe in foes], win_rates)
    weakest = int(np.argmax([each.most_beaten for each in sized]))
    between = [
        n
        for n, each in enumerate(sized)
        if each.off > _NEAR and 0 < each.most_beaten < sized[weakest].most_beaten
    ]
    mixes = [([foes[n]] * sized[n].most_beaten, foes[weakest]) for n in between]
    for n, mixed in zip(between, _nearest(party, mixes, win_rates), strict=True):
        if mixed.off < sized[n].off:
            sized[n] = mixed._replace(most_beaten=sized[n].most_beaten)
    return sized


def _nearest(
    party: Side, mixes: Sequence[tuple[Side, Character]], win_rates: WinRates
) -> list[SizedFoes]:
    """For each side and foe, how many of that foe to add. It bisects for all of them at once."""
    room = limits.COMBATANTS - len(party)
    # The party beats `beaten` of each, and loses to `too_many`, unless that is past the most.
    beaten = [0] * len(mixes)
    too_many = [max(min(_MOST_TO_ONE * len(party), room - len(side)), 1) + 1 for side, _ in mixes]
    tried: list[list[tuple[float, Side]]] = [[] for _ in mixes]
    while open_ := [n for n in range(len(mixes)) if too_many[n] - beaten[n] > 1]:
        # Large fights are slow, so a number is at most doubled.
        counts = [min((beaten[n] + too_many[n]) // 2, 2 * beaten[n] or len(party)) for n in open_]
        sides = [[*mixes[n][0], *[mixes[n][1]] * k] for n, k in zip(open_, counts, strict=True)]
        shares = win_rates.rough([(party, side) for side in sides], _TRIALS)
        offs = np.where(shares.stalled, 1, abs(shares.p - 0.5)).tolist()
        for n, count, side, share, off in zip(open_, counts, sides, shares.p, offs, strict=True):
            tried[n].append((off, side))
            (beaten if share > 0.5 else too_many)[n] = count
    best = (min(own, key=lambda each: each[0]) for own in tried)
    return [SizedFoes(side, off, most) for (off, side), most in zip(best, beaten, strict=True)]

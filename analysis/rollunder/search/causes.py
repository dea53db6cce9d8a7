"""Says why a character cannot be brought level with its peers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rollunder.game.combat.equipment import armoured
from rollunder.game.roster.characters import Character
from rollunder.search.league import League
from rollunder.search.win_rates import WinRates
from rollunder.words import listed, percent

_MOST_EXPLAINED = 4
_BOTH = "weapon and armour"


def causes(
    peers: Sequence[Character], league: League, astray: Sequence[int], win_rates: WinRates
) -> Iterator[str]:
    """A sentence for each of those who are furthest outside the band.

    `astray` has their places among `peers`, whose duels are `league`.
    """
    distances = np.abs(league.means - 0.5)
    furthest = sorted(astray, key=lambda who: -distances[who])
    # One who is far out pushes the others a little way out on the other side.
    furthest = [
        who
        for who in furthest
        if 2 * distances[who] > distances[furthest[0]] or distances[who] > 0.15
    ]
    for who in furthest[: 1 if len(peers) == 2 else _MOST_EXPLAINED]:
        yield _cause(peers, league, who, win_rates)


def _cause(peers: Sequence[Character], league: League, who: int, win_rates: WinRates) -> str:
    """Lend one character the weapon and armour of the most middling peer, to see what changes."""
    own, now = peers[who], league.means[who]
    others = sorted(
        {*range(len(peers))} - {who},
        key=lambda n: (round(abs(float(league.means[n]) - 0.5), 9), n),
    )
    peer = peers[others[0]]
    worn = {key: n for key, n in peer.numbers.items() if key.startswith("armour")}
    dressed = armoured(own, 0).changed(worn)
    lent = {
        "weapon": replace(own, weapons=peer.weapons),
        "armour": dressed,
        _BOTH: replace(dressed, weapons=peer.weapons),
    }
    lent = {what: each for what, each in lent.items() if not win_rates.compiler.faults(each)}
    duels = win_rates.rough([([each], [peers[n]]) for each in lent.values() for n in others])
    shares = dict(zip(lent, duels.p.reshape(-1, len(others)).mean(axis=1).tolist(), strict=True))

    # A cause accounts for at least half of the way to an even share.
    gaps = {what: np.sign(now - 0.5) * (share - 0.5) for what, share in shares.items()}
    found = [what for what, gap in gaps.items() if gap <= abs(now - 0.5) / 2]
    if not found:
        rest = listed((peers[n].name for n in sorted(others)), 3)
        return f"{own.name} is no peer of {rest}, whatever the weapons and armour."
    # One thing is a better explanation than two.
    cause = min(found, key=lambda what: (what == _BOTH, gaps[what]))
    return (
        f"The cause for {own.name} is the {cause}: with {peer.name}'s, its share would "
        f"be about {percent(shares[cause], 0)}, not {percent(now, 0)}."
    )

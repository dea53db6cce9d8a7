"""Says why `balance` cannot bring a character level, by lending it its peers' equipment."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rollunder.game.combat.equipment import armoured
from rollunder.game.roster.characters import Character
from rollunder.search.league import League
from rollunder.search.win_rates import WinRates
from rollunder.words import listed, percent

_MOST_EXPLAINED, _MOST_LENDERS = 4, 3
# A share this far from even is the character's own doing, whoever else is further out.
_FAR_OUT = 0.15
_BOTH = "weapon and armour"


def causes(
    peers: Sequence[Character], league: League, astray: Sequence[int], win_rates: WinRates
) -> Iterator[str]:
    """A sentence for each of those who are furthest outside the band.

    `astray` has their places among `peers`, whose duels are `league`.
    """
    distances = np.abs(league.means - 0.5)  # [peer]
    furthest = sorted(astray, key=lambda who: -distances[who])
    # One who is far out pushes the others a little way out on the other side.
    furthest = [
        who
        for who in furthest
        if 2 * distances[who] > distances[furthest[0]] or distances[who] > _FAR_OUT
    ]
    for who in furthest[: 1 if len(peers) == 2 else _MOST_EXPLAINED]:
        yield _cause(peers, league, who, win_rates)


def _cause(peers: Sequence[Character], league: League, who: int, win_rates: WinRates) -> str:
    """The first loan of equipment that brings a character at least halfway to an even share."""
    own, now = peers[who], league.means[who]
    most_middling_first = sorted(
        {*range(len(peers))} - {who},
        key=lambda n: (round(abs(float(league.means[n]) - 0.5), 9), n),
    )
    others = [peers[n] for n in most_middling_first]
    for lender in _lenders(own, others):
        shares = _shares_with_loans(own, lender, others, win_rates)
        # How far from even each loan leaves it. One that overshoots is below 0, and so counts.
        gaps = {what: np.sign(now - 0.5) * (share - 0.5) for what, share in shares.items()}
        if found := [what for what, gap in gaps.items() if gap <= abs(now - 0.5) / 2]:
            # One thing is a better explanation than two.
            cause = min(found, key=lambda what: (what == _BOTH, gaps[what]))
            return (
                f"The cause for {own.name} is the {cause}: with {lender.name}'s, its share would "
                f"be about {percent(shares[cause], 0)}, not {percent(now, 0)}."
            )
    rest = listed((peer.name for peer in peers if peer is not own), 3)
    return f"{own.name} is no peer of {rest}, whatever the weapons and armour."


def _lenders(own: Character, others: Sequence[Character]) -> list[Character]:
    """The first few of `others` whose equipment is neither its own nor an earlier lender's."""
    seen, lenders = [(own.weapons, _armour_of(own))], []
    for other in others:
        if (equipment := (other.weapons, _armour_of(other))) not in seen:
            seen.append(equipment)
            lenders.append(other)
    return lenders[:_MOST_LENDERS]


def _armour_of(character: Character) -> dict[str, int]:
    return {key: n for key, n in character.numbers.items() if key.startswith("armour")}


def _shares_with_loans(
    own: Character, lender: Character, others: Sequence[Character], win_rates: WinRates
) -> dict[str, float]:
    """Its mean win share against `others` with the lender's weapon, its armour, and both."""
    dressed = armoured(own, 0).changed(_armour_of(lender))
    lent = {
        "weapon": replace(own, weapons=lender.weapons),
        "armour": dressed,
        _BOTH: replace(dressed, weapons=lender.weapons),
    }
    # It may have no skill for the lender's weapon.
    lent = {what: each for what, each in lent.items() if not win_rates.compiler.faults([each])}
    duels = win_rates.rough([([each], [other]) for each in lent.values() for other in others])
    shares = duels.p.reshape(-1, len(others))  # [loan, other]
    return dict(zip(lent, shares.mean(axis=1).tolist(), strict=True))

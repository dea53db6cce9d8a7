"""Says how well prices predict fresh fights, and names what no price can make fair."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.compile.exchange import exchanges, harm_of
from rollunder.game.combat.compile.splitting import in_parts
from rollunder.game.combat.engine.randomness import StratifiedDice
from rollunder.game.combat.equipment import armoured
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.progress import Advance
from rollunder.search.one_attack import AttackerAndFoe
from rollunder.search.pricing import LARGEST_SIDE, Pricing
from rollunder.search.win_rates import MOST_UNFINISHED
from rollunder.words import counted, listed, percent

# Prices that do worse than either of these on fresh fights are only a rough guide.
_LEAST_FAVOURITE, _MOST_MISS = 0.95, 0.2
_ATTACKS, _PAIRS_TO_A_BATCH = 2_400, 100
_SLIGHT = 0.03  # of a foe's health, in an average attack
_THROUGH = 0.15  # of the harm that it would do with no armour in the way
_ALL_PAIRS = 10  # in a larger roster, attacks are tried only on the likeliest few
_MOST_NOTES = 5


def accuracy(fresh: pd.DataFrame) -> tuple[float | None, float | None]:
    """Two measures of the prices, from the line-ups of `Pricing.fresh`. None where there are none.

    The first is how often a side with 25% more points won more than half of its fights. The
    second is the mean distance from 50% of the win shares of sides with equal points.
    """
    equal, more = fresh[fresh.gap == "equal"], fresh[fresh.gap != "equal"]
    favourite = float(((more.p - 0.5) * (more.ratio - 1) > 0).mean()) if len(more) else None
    miss = float((equal.p - 0.5).abs().mean()) if len(equal) else None
    return favourite, miss


def accuracy_notes(fresh: pd.DataFrame) -> Iterator[str]:
    favourite, miss = accuracy(fresh)
    equal = int((fresh.gap == "equal").sum())
    if favourite is None:
        yield "No line-up was found with a quarter more points on one side, so that is untested."
    else:
        tried = counted(len(fresh) - equal, "fresh line-up")
        yield f"A quarter more points was the favourite in {percent(favourite, 0)} of {tried}."
    if miss is None:
        yield "No two different sides of equal points were found, so that is untested."
    else:
        tried = counted(equal, "fresh line-up")
        yield f"Equal points missed a 50% win share by {100 * miss:.0f} on average, in {tried}."
    if (favourite is not None and favourite < _LEAST_FAVOURITE) or (miss or 0) > _MOST_MISS:
        yield "So these prices are only a rough guide: who meets whom matters too much here."


def fight_notes(pricing: Pricing) -> Iterator[str]:
    """Stalemates, and those whom the line-ups could not match."""
    data, names = pricing.data, np.array([each.name for each in pricing.entrants])
    present = data.counts > 0  # [line-up, side, entrant]
    seen = present.any(axis=1)  # [line-up, entrant]
    stalled = 1 - data.finished > MOST_UNFINISHED  # [line-up]
    if stalled.any():
        rates = stalled @ seen.astype(float) / np.maximum(seen.sum(axis=0), 1)
        worst = [n for n in np.argsort(-rates, kind="stable") if rates[n] >= 0.75 * rates.max()]
        yield (
            f"Stalemates: fights went unfinished in {stalled.sum():,} of "
            f"{counted(len(stalled), 'line-up')}, most often with {listed(names[worst], 3)}. "
            "Only finished fights set prices."
        )
    # Only where it is on one side alone can a line-up say how good it is. `lead` is
    # [line-up, entrant]: the line-up's weight, positive for side A and negative for side B.
    lead = (present[:, 0].astype(float) - present[:, 1]) * data.finished[:, None]
    weight = np.abs(lead).sum(axis=0)
    record = (data.won - 0.5) @ lead / np.maximum(weight, 1e-12) + 0.5
    if (unbeaten := (record > 0.97) & (weight >= 5)).any():
        yield (
            f"{listed(names[unbeaten])} won nearly every fight, against sides of up to "
            f"{LARGEST_SIDE}. A fair price may be far higher, or there may be none."
        )
    if (unseen := data.finished @ seen < 1).any():
        yield f"Too few fights finished to price {listed(names[unseen])}."


def harm_notes(pricing: Pricing, advance: Advance) -> list[str]:
    """Who cannot hurt whom. Such a pair's fights turn on who else is there, not on points."""
    compiler, cast = pricing.compiler, pricing.entrants[: pricing.regulars]
    targets = _targets(compiler, cast, pricing.points.tolist())
    pairs = [(one, foe) for one in pricing.entrants for foe in targets if foe is not one]
    harms = _harms(compiler, pairs)
    # One who hurts none of those may yet hurt another.
    hurts = {attacker for (attacker, _), harm in harms.items() if harm}
    others = [(one, foe) for one in pricing.entrants if one not in hurts for foe in cast]
    others = [(one, foe) for one, foe in others if foe is not one]
    hurts |= {attacker for (attacker, _), harm in _harms(compiler, others).items() if harm}
    harmless = [each.name for each in pricing.entrants if each not in hurts]

    slight = [pair for pair in pairs if harms[pair] < _SLIGHT and pair[0] in hurts]
    bare = {foe: armoured(foe, 0) for foe in targets}
    unarmoured = _harms(compiler, [(attacker, bare[foe]) for attacker, foe in slight])
    stopped = defaultdict[tuple[str, str], list[str]](list)
    for attacker, foe in slight:
        if (harm := harms[attacker, foe]) < _THROUGH * unarmoured[attacker, bare[foe]]:
            how = "can barely" if harm else "cannot"
            stopped[f"{how} get through the armour of", foe.name].append(attacker.name)
        elif not harm:
            stopped["cannot hurt", foe.name].append(attacker.name)
    advance(len(pricing.entrants))
    notes = [f"{listed(who, 4)} {how} {foe}." for (how, foe), who in stopped.items()]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"That leaves out {counted(len(notes) - _MOST_NOTES, 'such case')}."]
    if notes:
        notes = [f"Prices fail where these meet: {' '.join(notes)}"]
    if harmless:
        notes.append(
            f"{listed(harmless)} can hurt nobody in close combat. Such a price holds only beside "
            "allies who can, since drawing blows wins nothing alone."
        )
    return notes


def _targets(
    compiler: Compiler, cast: Sequence[Character], points: Sequence[float]
) -> Sequence[Character]:
    """Those who might be too hard to hurt: in a large roster, the best armoured and the dearest."""
    if len(cast) <= _ALL_PAIRS:
        return cast
    by_armour = sorted(cast, key=lambda each: -sum(compiler.fighter(each).armour))
    return list(dict.fromkeys([*by_armour[:2], cast[int(np.argmax(points[: len(cast)]))]]))


def _harms(compiler: Compiler, pairs: Sequence[AttackerAndFoe]) -> dict[AttackerAndFoe, float]:
    """For each pair, the share of the foe's health that an average attack takes."""

    def shares(part: Sequence[AttackerAndFoe]) -> list[float]:
        kinds = [[compiler.fighter(each).usual for each in pair] for pair in part]
        matchings = [matching for x, y in kinds for matching in ((x, (y,)), (y, (x,)))]
        stances = compiler.tactics.favourites(matchings)
        met = [*zip(stances[::2], stances[1::2], strict=True)]
        fight, trials = (
            exchanges(met, Circumstances(volleys=0), compiler.procedure),
            np.full(len(met), _ATTACKS),
        )
        harm = harm_of(fight, StratifiedDice(trials), trials)
        lost = harm.lost[1] / harm.full[1].clip(1)
        return [*lost.reshape(-1, _ATTACKS).mean(axis=1).tolist()]

    found: dict[AttackerAndFoe, float] = {}
    for start in range(0, len(pairs), _PAIRS_TO_A_BATCH):
        for part, own in in_parts(pairs[start : start + _PAIRS_TO_A_BATCH], shares):
            found.update(zip(part, own, strict=True))
    return found

"""Plays trials of a compiled fight to their end, and counts how they ended."""

from collections.abc import Iterator

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Floats, Ints
from rollunder.game.combat.endings import MEASURES, OUTCOMES, STANDING, Endings
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.randomness import CommonRandomNumbers, RandomSource
from rollunder.game.combat.engine.rounds import play_round
from rollunder.game.combat.model import Fight

# The work of one fighter in one trial, as `Sampler.simulate` counts it.
WORK = 3
# Ended trials are harmless to carry, so they are dropped only once this share of them has ended.
_WORTH_DROPPING = 0.3
# About how many bytes a trial takes: in its frames, and for each fighter's place in the order.
_FOR_FRAMES, _FOR_A_PLACE = 120, 24
_MOST_BYTES, _MOST_TRIALS = 2**28, 2**20


def batch_for(fighters: int, numbers: int) -> int:
    """As many trials as fit, to outweigh Python's own time. Each fighter has so many `numbers`."""
    fitting = _MOST_BYTES // (_FOR_FRAMES + fighters * (_FOR_A_PLACE + 2 * numbers))
    return min(1 << max(fitting.bit_length() - 1, 10), _MOST_TRIALS)


def played(batch: Batch) -> Iterator[Flags]:
    """Play a batch to the end.

    Just before it drops some trials, it yields which those are, as [trial], so that the caller can
    count them. The last time that is all of them.
    """
    fight = batch.fight
    last_opening_round = fight.volleys + 1 if "charge" in fight.phases else fight.volleys
    undecided = np.diff(batch.edges)  # [line-up], among the trials that are still carried
    for number in range(1, limits.ROUNDS + 1):
        play_round(batch, number)
        going = batch.going
        before, undecided = undecided, batch.count(going)
        batch.decided.append(before - undecided)
        # A stalemate is unfinished, and is known to be one as soon as only close combat is left.
        if fight.stalemates and number >= last_opening_round:
            going &= _can_go_on(batch)
        if not (left := np.count_nonzero(going)):
            break
        if left < batch.trials * (1 - _WORTH_DROPPING):
            yield ~going
            batch.keep(np.flatnonzero(going))
            undecided = np.diff(batch.edges)
    yield np.ones(batch.trials, bool)


def _can_go_on(batch: Batch) -> Flags:
    """[trial]: whether anyone standing could hurt a foe whom the targeting might choose."""
    candidates = np.concatenate([targets.candidates(batch) for targets in batch.targets])
    stands, found = batch.fate == STANDING, np.ones(batch.trials, bool)
    health = batch.state["health"] != batch.spread(batch.fight.starts["health"])
    someone_hurt = (health.any(axis=0) & stands).any(axis=0)

    def has_a_victim(can_hurt: Flags, own: slice) -> Flags:
        victims = can_hurt @ candidates[:, own].astype(np.float32)
        return np.asarray(((victims > 0) & stands[:, own]).any(axis=0))

    for line_up, stalemate in batch.fight.stalemates.items():
        own = slice(*batch.edges[line_up : line_up + 2])
        if own.stop > own.start:
            found[own] = has_a_victim(stalemate.while_unhurt, own)
            found[own] |= has_a_victim(stalemate.can_hurt, own) & someone_hurt[own]
    return found


def play(fight: Fight, trials: Ints, random: RandomSource, detailed: bool) -> list[Endings]:
    """Count how each line-up's `trials` end. Fates and health count only if `detailed`."""
    batch, fighters = Batch(fight, trials, random), [*map(fight.fighters, range(fight.line_ups))]
    endings = [Endings.none(len(own)) for own, _ in fighters]
    outcomes = np.zeros((len(OUTCOMES), fight.line_ups))
    anyone = np.zeros((2, len(MEASURES), fight.line_ups))
    for over in played(batch):
        a, b = batch.standing > 0
        ways = a & ~b, b & ~a, ~(a | b), a & b & over  # as in OUTCOMES
        outcomes += [*map(batch.count, ways)]
        for side in (0, 1):
            worst = batch.fate[fight.side(side)].max(axis=0)
            anyone[side] += [batch.count((worst >= fate) & over) for fate in MEASURES.values()]
        if detailed:
            ended = np.flatnonzero(over)
            cuts = ended.searchsorted(batch.edges[1:-1])
            fates, health = (
                np.split(x.take(ended, 1), cuts, 1) for x in (batch.fate, batch.health)
            )
            for n, (own, size_a) in enumerate(fighters):
                endings[n].count(size_a, fates[n][own], health[n][own])
    decided = np.array(batch.decided)
    for n, ends in enumerate(endings):
        ends.outcomes[:], ends.anyone[:] = outcomes[:, n], anyone[..., n]
        ends.rounds[: len(decided)] = decided[:, n]
    return endings


def play_paired(fight: Fight, trials: Ints, random: CommonRandomNumbers) -> Floats:
    """Compare each line-up with the first, trial by trial. None may have more trials than that.

    Returns [later line-up, sum or sum of squares], of each trial's gain in side A's win share.
    """
    leads = np.zeros((fight.line_ups, trials[0]), np.int8)  # 1 where side A wins, -1 where B does
    batch = Batch(fight, trials, random)
    for over in played(batch):
        ended = np.flatnonzero(over)
        a, b = (batch.standing.take(ended, 1) > 0).view(np.int8)
        leads[batch.line_up.take(ended), random.nth.take(ended)] = a - b
    gains = (leads[1:] - leads[0]) * (np.arange(trials[0]) < trials[1:, None])
    return np.transpose([gains.sum(axis=1) / 2, (gains * gains).sum(axis=1) / 4])

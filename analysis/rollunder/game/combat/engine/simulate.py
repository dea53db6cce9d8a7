"""Plays trials of a compiled fight to their end, and counts how they ended."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from rollunder import limits
from rollunder.arrays import Flags, Floats
from rollunder.game.combat.endings import MEASURES, STANDING, Endings
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.randomness import CommonRandomNumbers, RandomSource
from rollunder.game.combat.engine.rounds import play_round
from rollunder.game.combat.model import Fight

# The work of one fighter in one trial, as `Sampler.simulate` counts it.
WORK = 3
# Ended trials are harmless to carry, so they are dropped only once this share of them has ended.
_WORTH_DROPPING = 0.3
# For fights with at most so many numbers in a trial's state, the log2 of a batch's trials.
_BATCHES = (4, 20), (24, 19), (100, 18), (300, 17), (800, 16), (2000, 15)


def batch_for(fight: Fight) -> int:
    """Enough trials to outweigh Python's own time, with the state in about 100 MB at most."""
    cells = sum(start.size for start in fight.starts.values())
    return next((2**bits for most, bits in _BATCHES if cells <= most), 2**13)


def played(batch: Batch, rounds: Floats) -> Iterator[Flags]:
    """Play a batch to the end, and add to `rounds` how many trials were decided in each.

    Just before it drops some trials, it yields which those are, as [trial], so that the caller can
    count them. The last time that is all of them.
    """
    fight = batch.fight
    last_opening_round = fight.volleys + 1 if "charge" in fight.phases else fight.volleys
    decided = 0  # among the trials that are still carried
    for number in range(1, limits.ROUNDS + 1):
        play_round(batch, number)
        going = batch.going
        now = batch.trials - int(np.count_nonzero(going))
        rounds[number - 1] += now - decided
        decided = now
        # A stalemate is unfinished, and is known to be one as soon as only close combat is left.
        if fight.can_hurt is not None and number >= last_opening_round:
            going &= _can_go_on(batch, fight.can_hurt)
        if not (left := np.count_nonzero(going)):
            break
        if left < batch.trials * (1 - _WORTH_DROPPING):
            yield ~going
            batch.keep(np.flatnonzero(going))
            decided = 0
    yield np.ones(batch.trials, bool)


def _can_go_on(batch: Batch, can_hurt: Flags) -> Flags:
    """[trial]: whether anyone standing could hurt a foe whom the targeting might choose."""
    candidates = np.concatenate([targets.candidates(batch) for targets in batch.targets])
    has_a_victim = can_hurt @ candidates.astype(np.float32) > 0
    return np.asarray((has_a_victim & (batch.fate == STANDING)).any(axis=0))


def play(fight: Fight, detailed: bool, rng: Generator, trials: int) -> Endings:
    """Count how so many trials end. Each fighter's fate and health count only if `detailed`."""
    ends, size = Endings.none(len(fight)), batch_for(fight)
    for start in range(0, trials, size):
        batch = Batch(fight, min(size, trials - start), RandomSource(rng))
        for over in played(batch, ends.rounds):
            _tally(batch, over, ends)
            if detailed:
                fates, health = batch.fate.compress(over, 1), batch.health.compress(over, 1)
                ends.count(fight.sizes[0], fates, health)
    return ends


def _tally(batch: Batch, over: Flags, ends: Endings) -> None:
    a, b = batch.standing > 0
    ways = a & ~b, b & ~a, ~(a | b), a & b & over  # as in OUTCOMES
    ends.outcomes[:] += [np.count_nonzero(way) for way in ways]
    for side in (0, 1):
        worst = batch.fate[batch.fight.side(side)].max(axis=0)
        ends.anyone[side] += [np.count_nonzero((worst >= f) & over) for f in MEASURES.values()]


def play_paired(fights: Sequence[Fight], rng: Generator, trials: int) -> Floats:
    """Play variants of a fight on common random numbers, and compare each with the first.

    Returns [sum or sum of squares, later variant], of each trial's gain in side A's win share.
    """
    seed = int(rng.integers(2**63))
    leads = np.zeros((len(fights), trials), np.int8)  # 1 where side A wins, and -1 where B does
    for fight, lead in zip(fights, leads, strict=True):
        random = CommonRandomNumbers(seed, trials)
        batch = Batch(fight, trials, random)
        for _ in played(batch, np.zeros(limits.ROUNDS)):
            a, b = (batch.standing > 0).view(np.int8)
            lead[random.playing] = a - b
    gains = (leads[1:] - leads[0]) / 2
    return np.array([gains.sum(axis=1), (gains**2).sum(axis=1)])

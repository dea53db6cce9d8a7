"""Plays trials of a compiled fight to their end, and counts how they ended."""

from collections.abc import Callable, Iterator

import numpy as np

from rollunder import limits
from rollunder.arrays import Array, Flags, Floats, Ints
from rollunder.game.combat.endings import MEASURES, OUTCOMES, Endings
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.randomness import CommonRandomNumbers, RandomSource
from rollunder.game.combat.engine.rounds import finish, play_round
from rollunder.game.combat.engine.stalemate import stalled
from rollunder.game.combat.model import MEASURE, Fight
from rollunder.montecarlo.blocks import generator

# The work of one fighter in one trial, as `Sampler.simulate` counts it.
WORK = 3
# Ended trials are harmless to carry, so they are dropped only once this share of them has ended.
_WORTH_DROPPING = 0.3
_FIRST_LOOK = 8  # for stalemates. The rounds after it that are powers of two follow.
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
    undecided = np.diff(batch.edges)  # [line-up], among the trials that are still carried
    stuck = np.zeros(batch.trials, bool)  # those that are known never to end
    health: Ints | None = None  # at the last look for such trials
    for number in range(1, limits.ROUNDS + 1):
        play_round(batch, number)
        going = batch.going
        before, undecided = undecided, batch.count(going)
        batch.decided.append(before - undecided)
        if batch.observer:
            stuck = going & stalled(batch, np.arange(batch.trials)) if going.any() else stuck
        elif number >= _FIRST_LOOK and number.bit_count() == 1:
            # The proof costs more than a round, so it is tried only where all has long been quiet.
            earlier, health = health, batch.health.copy()
            quiet = (
                going & ~stuck & (health == earlier).all(axis=0) if earlier is not None else False
            )
            if (trials := np.flatnonzero(quiet)).size:
                stuck[trials] = stalled(batch, trials)
        going &= ~stuck
        if not (left := np.count_nonzero(going)):
            break
        if left < batch.trials * (1 - _WORTH_DROPPING):
            finish(batch, over := ~going)
            yield over
            batch.keep(kept := np.flatnonzero(going))
            undecided, stuck = np.diff(batch.edges), np.zeros(batch.trials, bool)
            health = None if health is None else health.take(kept, axis=1)
    finish(batch, over := np.ones(batch.trials, bool))
    yield over


def foregone(fight: Fight) -> dict[int, Endings]:
    """By line-up, the endings that need no dice: nothing can happen, or a side is dead already."""
    if fight.measures or any(troop.programs["after"] for troop in fight.phases["melee"]):
        return {}  # What follows the fight still has to be played.
    line_ups = np.arange(fight.line_ups)
    batch = Batch(fight, np.ones_like(line_ups), RandomSource(generator(0)))
    batch.round, found = 0, {}
    for n in np.flatnonzero(~batch.going | stalled(batch, line_ups)).tolist():
        own, size_a = fight.fighters(n)
        found[n] = Endings.foregone(size_a, batch.fate[own, n], batch.health[own, n])
    return found


def play(fight: Fight, trials: Ints, random: RandomSource, detailed: bool) -> list[Endings]:
    """Count how each line-up's `trials` end. Fates and health count only if `detailed`."""
    batch, fighters = Batch(fight, trials, random), [*map(fight.fighters, range(fight.line_ups))]
    endings = [Endings.none(len(own), len(fight.measures)) for own, _ in fighters]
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
            for place, name in enumerate(fight.measures):
                parts = np.split(
                    batch.state[MEASURE + name][0].take(ended, 1).astype(float), cuts, 1
                )
                for ends, part, (own, size_a) in zip(endings, parts, fighters, strict=True):
                    ends.totals[..., place] += part[own].sum(axis=1), (part[own] ** 2).sum(axis=1)
                    of_a = part[:size_a].sum(axis=0)
                    ends.totals_of_a[:, place] += of_a.sum(), of_a @ of_a, np.count_nonzero(of_a)
    decided = np.array(batch.decided)
    for n, ends in enumerate(endings):
        ends.outcomes[:], ends.anyone[:] = outcomes[:, n], anyone[..., n]
        skipped = 0 if fight.shoots is None or fight.shoots[n] else fight.volleys
        own_rounds = decided[skipped:, n]
        ends.rounds[: len(own_rounds)] = own_rounds
        ends.rounds[0] += decided[:skipped, n].sum()  # those that the `start` steps decided
    return endings


def play_each(
    fight: Fight, trials: Ints, random: CommonRandomNumbers, read: Callable[[Batch, Ints], Array]
) -> Floats:
    """A number from the end of each trial, as [line-up, trial], to compare line-ups trial by trial.

    `read` gives it for some of a batch's trials. Past a line-up's own `trials`, it is 0.
    """
    numbers = np.zeros((fight.line_ups, trials.max()))
    batch = Batch(fight, trials, random)
    for over in played(batch):
        ended = np.flatnonzero(over)
        numbers[batch.line_up.take(ended), random.nth.take(ended)] = read(batch, ended)
    return numbers

"""Runs many trials of an adventure at once, and counts how they went.

A stage is one of the adventure's steps, compiled. A moment, here, is the start or the end of one
repeat of a stage. `model.py` has both, with the shapes of the counts.
"""

from collections.abc import Container

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Flags, Floats, Ints
from rollunder.errors import RollunderError
from rollunder.game.adventure.model import (
    ENDS,
    FAILED,
    NOT_REACHED,
    OUTCOMES,
    PASSED,
    SKIPPED,
    AdventurePlan,
    Counts,
    PartyFight,
    Stage,
)
from rollunder.game.adventure.party import Party
from rollunder.game.adventure.turns import Turns
from rollunder.game.adventure.values import LOST
from rollunder.game.adventure.watcher import Watcher
from rollunder.game.combat.endings import DOWN, FATES, MEASURES
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.engine.simulate import WORK, batch_for
from rollunder.game.combat.model import Fight
from rollunder.montecarlo.histogram import Histograms

_BLOCK = 2**18


def _fights(plan: AdventurePlan) -> list[tuple[Fight, int]]:
    """Each with its repeats."""
    return [(s.event.fight, s.repeat) for s in plan.stages if isinstance(s.event, PartyFight)]


def block_for(plan: AdventurePlan) -> int:
    """As many trials as its largest fight takes at once, and fewer for a large party."""
    numbers_per_trial = len(plan.followed) + len(plan.sheets.names)
    batches = (batch_for(len(f), sum(map(len, f.starts.values()))) for f, _ in _fights(plan))
    return min([_BLOCK if numbers_per_trial <= 40 else _BLOCK // 16, *batches])


def size_of(plan: AdventurePlan) -> int:
    """The work in one trial, as `Sampler.simulate` counts it. Outside a fight there is little."""
    turns = sum(stage.repeat * len(stage.takers.members) for stage in plan.stages)
    return sum(repeat * WORK * len(fight) for fight, repeat in _fights(plan)) + turns // 4


def play(
    plan: AdventurePlan,
    rng: Generator,
    trials: int,
    watcher: Watcher | None = None,
    shared: bool = False,
) -> Counts:
    """Play one block of trials with dice from `rng`, and tally them.

    With `shared`, most of a trial's dice do not depend on what went before. So another adventure
    with the same steps and `rng` meets the same dice.
    """
    seed = int(rng.integers(2**63)) if shared else None
    return _Playthrough(plan, RandomSource(rng), trials, watcher or Watcher(), seed).counts()


class _Playthrough:
    """One block of trials, taken through the stages together.

    Flags, such as `going`, are masks of shape [trial] over the whole block. A replay's watcher
    follows a block of one trial, which is why it is told of `[0]`.
    """

    def __init__(
        self,
        plan: AdventurePlan,
        random: RandomSource,
        trials: int,
        watcher: Watcher,
        shared_seed: int | None,
    ) -> None:
        self.plan, self.random, self.watcher, self.shared_seed = plan, random, watcher, shared_seed
        self.party = Party(plan.sheets, watcher.batch(plan.sheets.scene, trials, random))
        self.everyone, self.going = np.arange(trials), np.ones(trials, bool)
        self.wiped_out = np.zeros(trials, bool)
        # Only the outcomes that a later stage asks about are kept, so that memory stays flat.
        self.asked = {earlier for stage in plan.stages for earlier, _ in stage.only_if}
        self.outcomes: dict[int, Ints] = {}
        # At each: how many have ended, as [end], and [sum or sum of squares, followed value].
        self.moments: list[tuple[list[int], Floats]] = []

    def counts(self) -> Counts:
        """Play every stage in order, and tally the block."""
        plan, party, outcomes = self.plan, self.party, []
        self._note_moment({key for key, _ in plan.followed})
        for number, stage in enumerate(plan.stages):
            try:
                outcome = self._stage(stage)
            except RollunderError as error:
                raise RollunderError(f"{stage.place}: {error}") from None
            if number in self.asked:
                self.outcomes[number] = outcome
            outcomes.append([np.count_nonzero(outcome == n) for n in range(len(OUTCOMES))])
        self.watcher.ended("through" if self.going[0] else ENDS[int(self.wiped_out[0])], party)
        ended, sums = zip(*self.moments, strict=True)
        by_fate = [np.count_nonzero(party.fate == n, axis=1) for n in range(len(FATES))]
        lost = [(party.fate >= mildest).sum(axis=0) for mildest in MEASURES.values()]
        return Counts(
            outcomes=np.array(outcomes, float),
            ended=np.array(ended, float),
            fates=np.array(by_fate, float).T,
            losses=np.array([np.bincount(each, minlength=party.size + 1) for each in lost], float),
            sums=np.stack(sums, axis=1),
            values=Histograms.of([party.value(*each, self.everyone) for each in plan.followed]),
        )

    def _note_moment(self, touched: Container[str]) -> None:
        """Record each followed value's sum and sum of squares, for its mean and standard error.

        Only those that are `touched` are summed again.
        """
        followed = self.plan.followed
        sums = self.moments[-1][1].copy() if self.moments else np.zeros((2, len(followed)))
        for n, (key, member) in enumerate(followed):
            if key in touched:
                values = self.party.value(key, member, self.everyone).astype(float)
                sums[:, n] = values.sum(), np.einsum("i,i", values, values)
        over, wiped_out = (int(np.count_nonzero(each)) for each in (~self.going, self.wiped_out))
        self.moments.append(([over - wiped_out, wiped_out], sums))

    def _stage(self, stage: Stage) -> Ints:
        """Play a stage with all its repeats. Gives [trial]: an index into `OUTCOMES`."""
        party, reached = self.party, self.going.copy()
        # A trial can take it if it is still going, and meets each `if_passed` or `if_failed`.
        allowed, (taken, failed) = reached.copy(), np.zeros((2, len(reached)), bool)
        for earlier, outcome in stage.only_if:
            allowed &= self.outcomes[earlier] == outcome
        watched = [(key, member) for key, member in self.plan.lost if key in stage.touches]
        most_lost = np.zeros((len(watched), len(reached)), np.int64)
        for nth in range(stage.repeat):
            if self.going[0] and (allowed[0] or not nth):
                self.watcher.began(stage, nth)
            self._regroup()
            if not (playing := allowed & self.going).any():
                if self.going[0] and not nth:
                    self.watcher.skipped()
                self._note_moment(())
                continue
            before = [party.value(*each, self.everyone) for each in watched]
            took, failing = self._once(stage, playing)
            taken, failed = taken | took, failed | failing
            for most, was, each in zip(most_lost, before, watched, strict=True):
                np.maximum(most, was - party.value(*each, self.everyone), out=most)
            self._note_moment(stage.touches)
        for (key, member), most in zip(watched, most_lost, strict=True):
            party.state[LOST + key][0, member] = most
        found = np.full(len(reached), NOT_REACHED, np.int8)
        for where, outcome in ((reached, SKIPPED), (taken, PASSED), (failed, FAILED)):
            # As found[where] = outcome, but without a branch for each trial.
            found += where * (outcome - found)
        return found

    def _regroup(self) -> None:
        """Those who fled come back, and those who are down but have health stand again."""
        party = self.party
        party.regroup(self.going)
        for member in range(party.size):
            if party.rouse(member, np.flatnonzero(self.going & (party.fate[member] == DOWN))).size:
                self.watcher.became(party, member)

    def _once(self, stage: Stage, playing: Flags) -> tuple[Flags, Flags]:
        """Play one repeat. Gives, as [trial], where it was taken, and where it then failed."""
        seed = None if self.shared_seed is None else (self.shared_seed, len(self.moments))
        took, passed = Turns(self.party, stage, self.watcher, self.random, seed).play(playing)
        failing = took & ~passed
        if took[0]:
            self.watcher.finished(stage, bool(passed[0]))
        else:
            self.watcher.skipped()
        # The adventure ends once every member is out, or a required stage fails.
        self.wiped_out |= self.going & (self.party.fate.min(axis=0) >= DOWN)
        self.going &= ~(self.wiped_out | (failing & stage.required))
        return took, failing

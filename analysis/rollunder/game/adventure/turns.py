"""Plays one repeat of one stage, in many trials: who takes it, and each one's turn."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

import numpy as np

from rollunder.arrays import Flags, Ints
from rollunder.game.adventure.model import (
    HOLDS,
    Change,
    ChangeSet,
    PartyFight,
    PartyTest,
    Rest,
    Stage,
)
from rollunder.game.adventure.party import Party
from rollunder.game.adventure.rolling import Rolls
from rollunder.game.adventure.values import HEALTH, OF_THE_ROLL
from rollunder.game.adventure.watcher import Watcher
from rollunder.game.combat.endings import DOWN, DYING, FATES, STANDING
from rollunder.game.combat.engine.randomness import DiceByFighter, RandomSource
from rollunder.game.combat.engine.simulate import played
from rollunder.game.combat.model import CHANGE, TO_HIT, Fight
from rollunder.game.combat.program.instructions import readers
from rollunder.game.rolls.tables import FACES
from rollunder.montecarlo import draws
from rollunder.montecarlo.blocks import generator

_Rolled: TypeAlias = Mapping[str, Ints]  # a test's results, by name
_Amounts: TypeAlias = list[tuple[Change, Ints]]


class Turns:
    """One repeat of a stage.

    Flags, such as `playing`, are masks of shape [trial] over the whole block. An array called
    `trials` holds the indices of some of them. With a `shared_seed`, which is this repeat's own, a
    trial's dice do not depend on what went before, or on the other trials.
    """

    def __init__(
        self,
        party: Party,
        stage: Stage,
        watcher: Watcher,
        random: RandomSource,
        shared_seed: tuple[int, int] | None,
    ) -> None:
        self.party, self.stage, self.watcher, self.event = party, stage, watcher, stage.event
        self.random, self.shared_seed, self.size = random, shared_seed, party.batch.trials
        # Each is [trial]: the turns that were taken, and those of them that passed a test.
        self.turns, self.passes = np.zeros((2, self.size), np.int16)
        self._before = self.turns  # the turns before those of the present member
        self.left_dying = np.zeros(self.size, bool)  # by a wound

    def play(self, playing: Flags) -> tuple[Flags, Flags]:
        """Gives, as [trial], where it was taken and not skipped, and where it then passed."""
        party, event, takers = self.party, self.event, self.stage.takers
        party.roll_with(self._dice("scene", party.batch.fight.sizes, np.arange(self.size)))
        taking, won, fates_before = self._takers(playing), playing, party.fate.copy()
        if isinstance(event, PartyFight):
            won = self._fight(event, taking)
        for member in takers.members:
            party.begin_turn(member)
            # An earlier turn, or the fight, may have taken it out.
            if (trials := np.flatnonzero(taking[member] & self._is_able(member, after=True))).size:
                self._take_turn(member, trials, won.take(trials))
        if self.left_dying.any():
            party.give_aid(self.left_dying, fates_before)
            for member in range(party.size):
                self._rouse(member, np.flatnonzero(self.left_dying))
        if not isinstance(event, PartyTest):
            return self.turns > 0 if takers.pick else np.asarray(taking.any(axis=0)), won
        if event.needs is None:
            return self.turns > 0, playing
        shares: dict[str, Ints | int] = {"all": self.turns, "any": 1, "most": self.turns // 2 + 1}
        least = shares[event.needs] if isinstance(event.needs, str) else event.needs
        passed = np.asarray((self.passes >= least) & (self.passes > 0))
        # If those who are named for it are all out, then it is not skipped: nobody can pass it.
        is_chosen = takers.chosen or takers.when or takers.pick or not takers.members
        return self.turns > 0 if is_chosen else playing, passed

    def _dice(self, use: str, sizes: tuple[int, int], trials: Ints) -> RandomSource:
        if self.shared_seed is None:
            return self.random
        sides = {0: [*map(range, sizes)]}
        return DiceByFighter(self.random.rng, (*self.shared_seed, use), sizes, sides, [trials])

    # Who takes it.

    def _is_able(self, member: int, after: bool = False) -> Flags:
        """[trial]: whether its fate lets it take the stage, or get the changes `after` a fight."""
        fate, event = self.party.fate[member], self.event
        only_standing = isinstance(event, PartyTest) or (
            isinstance(event, PartyFight) and not after
        )
        return np.asarray(
            fate == STANDING if only_standing else (fate == STANDING) | (fate == DOWN)
        )

    def _takers(self, playing: Flags) -> Flags:
        """[member, trial]"""
        party, takers, trials = self.party, self.stage.takers, np.flatnonzero(playing)
        taking = np.zeros(party.fate.shape, bool)
        for member in takers.members:
            taking[member] = playing & self._is_able(member)
        if takers.chosen:
            picks = [*party.worked_out(takers.chosen, takers.members[0], trials).values()]
            for member in takers.members:
                taking[member, trials] &= (np.array(picks) == member).any(axis=0)
        if not takers.when:
            return taking
        holds = np.zeros_like(taking)
        for member in takers.members if takers.when_is_personal else takers.members[:1]:
            party.begin_turn("when", member)
            if (own := np.flatnonzero(taking[member]) if takers.when_is_personal else trials).size:
                holds[member, own] = party.worked_out(takers.when, member, own)[HOLDS] > 0
        for_all = isinstance(self.event, PartyFight | Rest) or not takers.when_is_personal
        return np.asarray(taking & (holds.any(axis=0) if for_all else holds))

    def _picks(self, member: int, trials: Ints) -> Iterator[tuple[int | None, Ints]]:
        """Each whom a member picks, with the places among `trials` where it does."""
        takers = self.stage.takers
        if not takers.pick:
            yield None, np.arange(len(trials))
            return
        for picked in self.party.worked_out(takers.pick, member, trials).values():
            able = self._is_able(member).take(trials)
            for other in takers.others:
                if (places := np.flatnonzero(able & (picked == other))).size:
                    self.watcher.picked(self.party, member, other)
                    yield other, places

    # One member's turn.

    def _take_turn(self, member: int, its_trials: Ints, won: Flags) -> None:
        party, stage, event = self.party, self.stage, self.event
        self._before = self.turns.copy()
        for other, places in self._picks(member, its_trials):
            trials, results = its_trials.take(places), {"passed": won.take(places).astype(np.int32)}
            if isinstance(event, PartyTest):
                results = self._test(event, member, trials, other)
            elif isinstance(event, Rest):
                rates = party.worked_out(event.rates, member, trials)
                party.rest(member, trials, {k: event.days * r.clip(0) for k, r in rates.items()})
                self.watcher.rested(party, member)
                self._rouse(member, trials)
            self.turns[trials] += 1
            self.passes[trials] += results["passed"].astype(np.int16)
            for on_a_pass, changes in stage.changes.items():
                own = (
                    np.flatnonzero(results["passed"] == on_a_pass)
                    if changes.changes
                    else places[:0]
                )
                rolled = {name: numbers.take(own) for name, numbers in results.items()}
                self._change(changes, member, trials.take(own), other, rolled)
            self._give_fates(member, trials, other, results)

    def _test(
        self, test: PartyTest, member: int, trials: Ints, other: int | None
    ) -> dict[str, Ints]:
        """Roll it, with any second chance, and give the roll's names that are read."""
        party, watcher, rng = self.party, self.watcher, self.random.rng
        given = party.worked_out(test.program, member, trials, other)
        rolls = Rolls(party.rules, test, given, self._names_read(test) | watcher.reads)
        rolls.roll(np.arange(len(trials)), rng, self._shared_faces(member, trials))
        watcher.tested(party, member, test, rolls.results, bool(rolls.stopped[0]))
        waiting = np.flatnonzero(rolls.may_try_again) if test.retries else trials[:0]
        for retry in test.retries:
            if not waiting.size:
                break
            holds = party.worked_out(retry.when, member, trials[waiting], other, rolls.of(waiting))
            if not (picks := waiting[holds[HOLDS] > 0]).size:
                continue
            price = self._amounts(retry.price, member, trials[picks], other, rolls.of(picks))
            if retry.passes:
                paid = self._can_pay(price, member, trials[picks], other)
                picks, price = picks[paid], [(change, amount[paid]) for change, amount in price]
            waiting = np.setdiff1d(waiting, picks, assume_unique=True)
            if not picks.size:
                continue
            watcher.retried(party, member, retry)
            self._apply(price, member, trials[picks], other)
            if retry.passes:
                rolls.make_passes(picks, rng)
                if test.against:
                    watcher.tested(party, member, test, rolls.results, False)
                continue
            rolls.roll(picks, rng)
            watcher.tested(party, member, test, rolls.results, False)
            failed = picks[~rolls.passed[picks]]
            self._change(retry.on_fail, member, trials[failed], other, rolls.of(failed))
        return rolls.results

    def _names_read(self, test: PartyTest) -> set[str]:
        sets = [*self.stage.changes.values(), self.stage.becomes]
        sets += [each for retry in test.retries for each in (retry.price, retry.on_fail)]
        programs = [*(each.program for each in sets), *(retry.when for retry in test.retries)]
        read = {node.op for program in programs for node in readers(program)}
        return {op.removeprefix(OF_THE_ROLL) for op in read if op.startswith(OF_THE_ROLL)}

    def _shared_faces(self, member: int, trials: Ints) -> Ints | None:
        if self.shared_seed is None:
            return None
        # A member who picks several rolls for each, and those rolls must differ.
        seed, moment = self.shared_seed
        faces, done = (
            np.zeros(len(trials), np.uint8),
            self.turns.take(trials) - self._before[trials],
        )
        for nth in np.unique(done).tolist():
            every = draws.faces(generator(seed, (moment, member, nth)), FACES, self.size)
            faces[done == nth] = every.take(trials[done == nth])
        return faces

    def _change(
        self, changes: ChangeSet, member: int, trials: Ints, other: int | None, rolled: _Rolled
    ) -> None:
        """All are worked out first, so that none sees the effect of another."""
        self._apply(self._amounts(changes, member, trials, other, rolled), member, trials, other)

    def _amounts(
        self, changes: ChangeSet, member: int, trials: Ints, other: int | None, rolled: _Rolled
    ) -> _Amounts:
        if not (changes.changes and trials.size):
            return []
        amounts = self.party.worked_out(changes.program, member, trials, other, rolled).values()
        return [*zip(changes.changes, amounts, strict=True)]

    def _can_pay(self, price: _Amounts, member: int, trials: Ints, other: int | None) -> Flags:
        """[trial]: whether no value would go below 0."""
        can_pay = np.ones(len(trials), bool)
        for change, amount in price:
            can_pay &= self.party.value(change.key, change.whom(member, other), trials) >= -amount
        return can_pay

    def _apply(self, amounts: _Amounts, member: int, trials: Ints, other: int | None) -> None:
        party = self.party
        for change, amount in amounts:
            whom = change.whom(member, other)
            if change.key == HEALTH and HEALTH in party.sheets.carried:
                party.heal(whom, trials[amount > 0], amount[amount > 0])
                self.watcher.changed(party, whom, change, amount)
                was_dying = party.fate[whom].take(trials) == DYING
                party.wound(whom, trials[amount < 0], -amount[amount < 0])
                self.left_dying[trials] |= (party.fate[whom].take(trials) == DYING) & ~was_dying
            else:
                party.add(change.key, whom, trials, amount)
                self.watcher.changed(party, whom, change, amount)
            self._rouse(whom, trials)

    def _give_fates(self, member: int, trials: Ints, other: int | None, rolled: _Rolled) -> None:
        """Of each of the two characters' fates, the first whose condition holds."""
        party, becomes = self.party, self.stage.becomes
        if not becomes.changes:
            return
        conditions = party.worked_out(becomes.program, member, trials, other, rolled).values()
        undecided = np.ones((2, len(trials)), bool)  # [whether it is the other's, trial]
        for fate, holds in zip(becomes.changes, conditions, strict=True):
            whom = fate.whom(member, other)
            open_ = undecided[int(fate.of_the_other)]
            if (own := trials[open_ & (holds > 0)]).size:
                party.give_fate(whom, own, FATES.index(fate.key))
                self.watcher.became(party, whom)
                self._rouse(whom, own)
            open_ &= holds <= 0

    def _rouse(self, member: int, trials: Ints) -> None:
        """After a fight, those who are down get up only when the next step begins."""
        if not isinstance(self.event, PartyFight) and self.party.rouse(member, trials).size:
            self.watcher.became(self.party, member)

    def _fight(self, event: PartyFight, taking: Flags) -> Flags:
        """Hand the party to the engine, and take it back. Gives [trial]: whether it won."""
        won, fighting = np.zeros(self.size, bool), np.asarray(taking.any(axis=0))
        if event.without_volleys:
            can_shoot = taking[[*event.shooters]].any(axis=0)
            self._fight_in(event, event.without_volleys, fighting & ~can_shoot, won)
            fighting &= can_shoot
        self._fight_in(event, event.fight, fighting, won)
        return won

    def _fight_in(self, event: PartyFight, fight: Fight, among: Flags, won: Flags) -> None:
        """Play it in some of the trials, and write how they went into `won`."""
        party = self.party
        if not (trials := np.flatnonzero(among)).size:
            return
        batch = self.watcher.batch(fight, len(trials), self._dice("fight", fight.sizes, trials))
        party.enter(batch, trials)
        if event.modifier and CHANGE + TO_HIT in batch.state:
            for member in range(party.size):
                party.begin_turn("modifier", member)
                modifier = party.worked_out(event.modifier, member, trials)["modifier"]
                batch.state[CHANGE + TO_HIT][0, member] = modifier
        with self.watcher.fighting():
            # The batch drops trials as they end, and `trials` follows it.
            for over in played(batch):
                ended = np.flatnonzero(over)
                ended_in_block, trials = trials.take(ended), trials[~over]
                party.leave(batch, ended, ended_in_block)
                party_stands, foes_stand = batch.standing.take(ended, 1) > 0
                won[ended_in_block] = party_stands & ~foes_stand

"""A party's state in many trials at once."""

from collections.abc import Hashable, Mapping

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints
from rollunder.errors import RollunderError
from rollunder.game.adventure.model import Sheets
from rollunder.game.adventure.values import HEALTH, OF_THE_ROLL
from rollunder.game.combat.endings import DEAD, DOWN, EMPTY, FLED, STANDING
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.engine.rounds import finish
from rollunder.game.combat.model import CHANGE, REROLLS, SHOTS_FIRED, USES
from rollunder.game.combat.program.instructions import Program
from rollunder.game.combat.program.nodes import ACTOR, OPPONENT


class Party:
    """The members' fates and values, in every trial of a block. They are side A of a `batch`.

    Most methods take one `member`, by its place in the party, and `trials`, the indices of the
    trials to look at. Amounts and results then have one entry for each of those trials.
    """

    def __init__(self, sheets: Sheets, batch: Batch) -> None:
        self.sheets, self.rules, self.size = sheets, sheets.rules, len(sheets.names)
        self.batch, self.state = batch, batch.state
        self.fate = batch.fate[: self.size]  # [member, trial]
        # There is no fight to win, so the engine need keep no count of those who stand.
        batch.is_over = True
        self._turn: tuple[Hashable, ...] = ()
        self._programs_run = 0

    # Running programs.

    def roll_with(self, random: RandomSource) -> None:
        self.batch.random = random
        self.begin_turn("party")

    def begin_turn(self, *whose: Hashable) -> None:
        """Common random numbers go by a turn, and by how many programs have run within it."""
        self._turn, self._programs_run = whose, 0

    def _frame(self, member: int, trials: Ints, other: int | None) -> Frame:
        self._programs_run += 1
        self.batch.random.moment = (*self._turn, self._programs_run)
        roles = {ACTOR: member} if other is None else {ACTOR: member, OPPONENT: other}
        return self.batch.frame(trials, roles)

    def worked_out(
        self,
        program: Program,
        member: int,
        trials: Ints,
        other: int | None = None,
        rolled: Mapping[str, Ints] = {},
    ) -> dict[str, Ints]:
        """What a program gives. `other` is the one who is picked, and `rolled` a test's results."""
        frame = self._frame(member, trials, other)
        frame.values |= {OF_THE_ROLL + name: each.astype(np.int32) for name, each in rolled.items()}
        return {
            name: each.astype(np.int64) for name, each in self.batch.results(program, frame).items()
        }

    def value(self, key: str, member: int, trials: Ints) -> Ints:
        """A value that is changed or followed, as it now is."""
        frame = self.batch.frame(trials, {ACTOR: member})
        return self.batch.results(self.sheets.values[key], frame)["value"].astype(np.int64)

    def full(self, state: str, member: int, trials: Ints) -> Ints:
        """[location, trial]: what a carried state would start at now, such as full health."""
        start = self.sheets.scene.starts[state][:, member]
        if program := self.sheets.moving_starts.get(state):
            frame = self.batch.frame(trials, {ACTOR: member})
            start = np.array([*self.batch.results(program, frame).values()])
        return np.broadcast_to(start, (len(self.state[state]), len(trials))).astype(np.int64)

    # Fates.

    def give_fate(self, member: int, trials: Ints, fate: int) -> None:
        self.fate[member, trials] = fate
        self._count()

    def _count(self) -> None:
        """Bring `allies` up to date."""
        self.batch.head_counts[0] = (self.fate == STANDING).sum(axis=0, dtype=np.uint8)

    def regroup(self, among: Flags) -> None:
        """Those who fled come back."""
        if (fled := (self.fate == FLED) & among).any():
            self.fate[fled] = STANDING
            self._count()

    def rouse(self, member: int, trials: Ints) -> Ints:
        """One who is down stands again, if it has health on every location. Gives those trials."""
        down: Ints = trials[self.fate[member].take(trials) == DOWN]
        if HEALTH not in self.sheets.carried:
            return down[:0]
        risen: Ints = down[(self.state[HEALTH][:, member, down] > 0).all(axis=0)]
        if risen.size:
            self.give_fate(member, risen, STANDING)
        return risen

    # Changes.

    def add(self, key: str, member: int, trials: Ints, amounts: Ints) -> None:
        """Change any value but health: not to below 0, nor past the full value of a pool."""
        change, moving = self.state[CHANGE + key][0, member], self.sheets.moving_starts
        fulls = {state: self.full(state, member, trials) for state in moving}
        before = self.value(key, member, trials)
        if key in self.rules.settings.derived:
            # What it rests on may have taken it to its floor, so the old change says too little.
            change[trials] = 0
        moved = change.take(trials) + np.maximum(before + amounts, np.minimum(before, 0))
        moved -= self.value(key, member, trials) if key in self.rules.settings.derived else before
        if key in self.sheets.pools:
            moved = np.minimum(moved, 0)
        if np.abs(moved).max() > limits.VALUE:
            raise RollunderError(f"{key} changes by more than the limit of {limits.VALUE:,}.")
        change[trials] = moved
        for state, full in fulls.items():
            self._follow(state, member, trials, full)
        statistic = self.rules.settings.statistics.get(key)
        if statistic and "life" in statistic.stops:
            self.give_fate(member, trials[self.value(key, member, trials) <= 0], DEAD)

    def _follow(self, state: str, member: int, trials: Ints, was: Ints) -> None:
        """A state rises as much as its start has, and falls only so as not to be above it."""
        old, full = self.state[state][:, member, trials], self.full(state, member, trials)
        new = np.where(
            full < was, np.minimum(old, np.maximum(full, full + old - was)), old + full - was
        )
        if state == HEALTH:
            new = np.where(full > was, self._to_heal(member, trials) + full - was, new)
        self.state[state][:, member, trials] = new.clip(-limits.VALUE, limits.VALUE)
        if state == HEALTH:
            emptied = ((new <= 0) & (old > 0)).any(axis=0) & (self.fate[member].take(trials) < DOWN)
            self.give_fate(member, trials[emptied], DOWN)

    def _to_heal(self, member: int, trials: Ints) -> Ints:
        """[location, trial]: the health that healing starts from."""
        health = self.state[HEALTH][:, member, trials].astype(np.int64)
        return np.where(self.fate[member].take(trials) == DOWN, np.maximum(health, 0), health)

    def heal(self, member: int, trials: Ints, amounts: Ints) -> None:
        """The worst hurt location gains. The dying and the dead gain nothing."""
        able = self.fate[member].take(trials) <= DOWN
        trials, amounts = trials[able], amounts[able]
        health, full = self._to_heal(member, trials), self.full(HEALTH, member, trials)
        worst = (full - health).argmax(axis=0), np.arange(len(trials))
        health[worst] = np.minimum(health[worst] + amounts, full[worst])
        self.state[HEALTH][:, member, trials] = health

    def wound(self, member: int, trials: Ints, amounts: Ints) -> None:
        """Take `amounts` of health from one who is not out, by the game's own wound steps."""
        # The engine wounds only those who stand, and one who has fled this step is out of reach.
        able = self.fate[member].take(trials) == STANDING
        if not (trials := trials[able]).size:
            return
        # The opponent is a stand-in, who comes just after the party.
        frame = self._frame(member, trials, self.size)
        frame.values["amount"] = np.minimum(amounts[able], 2 * limits.VALUE).astype(np.int16)
        # Each location is listed once for each roll that hits it, so it is drawn as often.
        places = [n for n, at in enumerate(self.rules.combat.locations.values()) for _ in at.on]
        if places:
            drawn = self.batch.random.rng.choice(np.array(places, np.int8), len(trials))
            frame.values["location"] = drawn
        self.batch.run(self.sheets.scene.phases["melee"][member].programs["accident"], frame)
        self._count()

    def give_aid(self, among: Flags, fates_before: Ints) -> None:
        """Run the game's steps for after a fight, such as first aid.

        As in a fight, those who were out before and still are take no part.
        """
        absent = (fates_before >= DOWN) & (self.fate == fates_before)
        self.fate[absent] = EMPTY
        finish(self.batch, among)
        self.fate[absent] = fates_before[absent]
        self.batch.is_over = True
        self._count()

    def rest(self, member: int, trials: Ints, gains: Mapping[str, Ints]) -> None:
        """Restore these amounts, each to a value or a carried state."""
        for key, gain in gains.items():
            if key in (HEALTH, REROLLS):
                now = (
                    self._to_heal(member, trials)
                    if key == HEALTH
                    else self.state[key][:, member, trials]
                )
                restored = np.minimum(now + gain, np.maximum(self.full(key, member, trials), now))
                self.state[key][:, member, trials] = restored
            elif key.startswith((USES, SHOTS_FIRED)):
                spent = self.state[key][0, member]
                spent[trials] = np.maximum(spent.take(trials) - gain, 0)
            else:
                self.add(key, member, trials, gain)
        # Lasting states, such as injuries, end in the trials where the member is whole again.
        lasting = (
            self.sheets.carried & self.rules.combat.state.keys() if self.sheets.carried else ()
        )
        if lasting and HEALTH in self.sheets.carried:
            health = self.state[HEALTH][:, member, trials]
            whole = trials[(health >= self.full(HEALTH, member, trials)).all(axis=0)]
            for name in lasting:
                self.state[name][:, member, whole] = self.full(name, member, whole)

    # Fights.

    def enter(self, fight: Batch, trials: Ints) -> None:
        """Put the party, as it is, on side A of a batch with one trial for each of `trials`."""
        for name in self.state.keys() & fight.state.keys():
            if name in self.sheets.carried or name.startswith(CHANGE):
                fight.state[name][:, : self.size] = self.state[name][:, : self.size].take(trials, 2)
        for member, fates in enumerate(self.fate.take(trials, 1)):
            # Those who are out leave their places empty.
            absent = np.flatnonzero((fates != STANDING) & (fight.fate[member] == STANDING))
            if absent.size:
                fight.take_out(
                    fight.frame(absent, {ACTOR: member}), ACTOR, np.full(absent.size, EMPTY)
                )

    def leave(self, fight: Batch, ended: Ints, trials: Ints) -> None:
        """Take the party back from those of a batch's trials that `ended`, into `trials`."""
        for member in range(self.size):
            fates = fight.fate[member].take(ended)
            self.fate[member, trials] = np.where(
                fates == EMPTY, self.fate[member].take(trials), fates
            )
            for name in fight.state.keys() & self.sheets.carried:
                if member in self.sheets.lasting_shots.get(name, [member]):
                    for place, own in enumerate(self.state[name][:, member]):
                        own[trials] = fight.state[name][place, member].take(ended)
        self._count()

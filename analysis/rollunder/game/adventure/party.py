"""A party's state in many trials at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.names import CHANGE
from rollunder.game.combat.endings import DEAD, FLED, STANDING
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.model import REROLLS
from rollunder.game.combat.program.nodes import ACTOR
from rollunder.game.formulas.formula import Formula
from rollunder.game.rules.derivation import derive
from rollunder.game.rules.rules import Rules

HEALTH, FULL_HEALTH = "health", "full_health"


@dataclass(frozen=True)
class Sheets:
    """The party as it sets out."""

    rules: Rules
    names: Sequence[str]
    numbers: Sequence[Mapping[str, int]]  # [member]: statistics, skills and columns
    fates: Ints  # [member]
    # What a fight hands on: health, rerolls and lasting states. Each is [location, member].
    carried: Mapping[str, Ints]
    changing: Sequence[str]  # the other values that some step changes
    recovery: Mapping[str, Formula]  # what a day of rest restores


class Party:
    """The members' fates and values, in every trial of a block.

    Most methods take one `member`, by its place in the party, and `trials`, the indices of the
    trials to look at. Amounts and results then have one entry for each of those trials. A result
    that is the same in all of them may have a single entry, which broadcasts.
    """

    def __init__(self, sheets: Sheets, trials: int) -> None:
        self.sheets, self.rules, self.size = sheets, sheets.rules, len(sheets.names)
        self.fate = np.repeat(sheets.fates[:, None], trials, 1)  # [member, trial]
        # [location, member, trial]
        self.carried = {
            name: np.repeat(start[..., None], trials, 2) for name, start in sheets.carried.items()
        }
        # [member, trial]: how far each is from its sheet, or from what its formula now gives.
        self.changes = {key: np.zeros((self.size, trials), np.int16) for key in sheets.changing}

    def standing(self, member: int, among: Flags) -> Ints:
        """The indices of the trials in which a member stands, of those true in `among`: [trial]."""
        return np.flatnonzero(among & (self.fate[member] == STANDING))

    def value(self, key: str, member: int, trials: Ints) -> Ints:
        """A value as it now is. If nothing can change it, there is one entry for all trials."""
        if key == FULL_HEALTH:
            return np.asarray(self.sheets.carried[HEALTH][:, member].sum(keepdims=True))
        if key == HEALTH and key in self.carried:
            return self.health(member).take(trials)
        return self._changed(self._unchanged(key, member, trials), key, member, trials)

    def _changed(self, value: Ints, key: str, member: int, trials: Ints) -> Ints:
        """`value`, plus what the steps so far have added to `key`."""
        if key not in self.changes:
            return value
        # A derived value can fall after it was lowered, and still stops at 0.
        changed: Ints = value + self.changes[key][member].take(trials)
        return np.asarray(np.maximum(changed, np.minimum(value, 0)))

    def _unchanged(self, key: str, member: int, trials: Ints) -> Ints:
        """What the sheet gives, or for a derived value what its formula now does."""
        sheet = self.sheets.numbers[member]
        if key not in self.rules.settings.derived:
            return np.atleast_1d(sheet[key])

        def given(name: str) -> Ints:
            return self._changed(np.atleast_1d(sheet[name]), name, member, trials)

        def evaluate(name: str, formula: Formula, scope: Mapping[str, Ints]) -> Ints:
            value = np.atleast_1d(formula.whole(scope))
            return value if name == key else self._changed(value, name, member, trials)

        return derive(self.rules, [key], given, evaluate)[key]

    def health(self, member: int) -> Ints:
        """[trial], over all locations."""
        own = self.carried[HEALTH][:, member]
        return np.asarray(own[0] if len(own) == 1 else own.sum(axis=0, dtype=np.int32))

    def work_out(self, formula: Formula, member: int, trials: Ints) -> Ints:
        """A rule file's formula, read with the member's values as they now are."""
        meant = self.rules.character_names
        return formula.whole({n: self.value(meant[n], member, trials) for n in formula.names})

    def add(self, key: str, member: int, trials: Ints, amounts: Ints) -> None:
        """Change any value but health: not to below 0, nor past the full value of a pool."""
        base, change = self._unchanged(key, member, trials), self.changes[key][member]
        before = self._changed(base, key, member, trials)
        moved = np.maximum(before + amounts, np.minimum(before, 0)) - base
        if key in self.sheets.recovery:
            moved = np.minimum(moved, 0)
        if np.abs(moved).max() > limits.VALUE:
            raise RollunderError(f"{key} changes by more than the limit of {limits.VALUE:,}.")
        change[trials] = moved
        statistic = self.rules.settings.statistics.get(key)
        if statistic and "life" in statistic.stops:
            self.fate[member, trials[self.value(key, member, trials) <= 0]] = DEAD

    def at_zero(self, member: int, trials: Ints, stopping: set[str]) -> Flags:
        """Whether a statistic at zero stops any of these things."""
        found = np.zeros(1, bool)
        for key, statistic in self.rules.settings.statistics.items():
            if stopping & {*statistic.stops} and key in self.sheets.numbers[member]:
                found = found | (self.value(key, member, trials) <= 0)
        return found

    def heal(self, member: int, trials: Ints, amounts: Ints) -> None:
        """The worst hurt location gains."""
        health, full = self.carried[HEALTH][:, member], self.sheets.carried[HEALTH][:, member]
        place = (full[:, None] - health.take(trials, 1)).argmax(axis=0)
        health[place, trials] = np.minimum(health[place, trials] + amounts, full[place])

    def rest(self, member: int, trials: Ints, days: int) -> None:
        """Restore what so many days restore. At full health, lasting states end too."""
        rates = {key: self.work_out(f, member, trials) for key, f in self.sheets.recovery.items()}
        for key, rate in rates.items():
            gain = days * np.maximum(rate, 0)
            if key in self.carried:
                for now, full in self._places(key, member):
                    short = np.flatnonzero(now.take(trials) < full)
                    hurt, own = trials.take(short), gain.take(short, mode="clip")
                    now[hurt] = np.minimum(now.take(hurt) + own, full)
            elif key in self.changes:
                self.add(key, member, trials, gain)
        # Lasting states, such as injuries, end in the trials where the member is whole again.
        if HEALTH in self.carried:
            whole = self.value(HEALTH, member, trials) >= self.value(FULL_HEALTH, member, trials)
            for name in self.carried.keys() - {HEALTH, REROLLS}:
                for now, start in self._places(name, member):
                    now[trials[whole & (now.take(trials) != start)]] = start

    def _places(self, name: str, member: int) -> Iterator[tuple[Ints, int]]:
        """A carried state at each location: [trial], and what it was at the start."""
        starts = self.sheets.carried[name][:, member].tolist()
        return zip(self.carried[name][:, member], starts, strict=True)

    def regroup(self, among: Flags) -> None:
        """Those who fled come back."""
        self.fate[(self.fate == FLED) & among] = STANDING

    def enter(self, batch: Batch, trials: Ints) -> None:
        """Put the party, as it is, on side A of a batch with one trial for each of `trials`."""
        states = self.carried | {CHANGE + key: each[None] for key, each in self.changes.items()}
        for name in states.keys() & batch.state.keys():
            batch.state[name][:, : self.size] = states[name].take(trials, 2)
        for member, fates in enumerate(self.fate.take(trials, 1)):
            if (lost := np.flatnonzero(fates != batch.fate[member])).size:
                batch.take_out(batch.frame(lost, {ACTOR: member}), ACTOR, fates.take(lost))

    def leave(self, batch: Batch, ended: Ints, trials: Ints) -> None:
        """Take the party back from those of a batch's trials that `ended`, into `trials`."""
        for member in range(self.size):
            self.fate[member][trials] = batch.fate[member].take(ended)
            for name, state in self.carried.items():
                for place, own in enumerate(state[:, member]):
                    own[trials] = batch.state[name][place, member].take(ended)

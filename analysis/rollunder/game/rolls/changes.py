"""Ways to change a roll: bonus dice, then the flip, then advantage, then the reroll."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Flags, Floats, Ints, by_kind
from rollunder.game.rolls.tables import FACES, RollTable, rolls_of, swapped
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo import draws


@dataclass(frozen=True)
class RollChanges:
    bonus_dice: int = 0  # more tens dice, keeping the lowest; if negative, the highest
    advantage: int = 0  # more whole rolls, keeping the best; if negative, the worst
    flip: bool = False  # the digits are swapped if that gives a better outcome
    reroll: bool = False  # a fail is rolled again, once

    def __bool__(self) -> bool:
        return bool(self.bonus_dice or self.advantage or self.flip or self.reroll)

    def __str__(self) -> str:
        parts = [
            f"bonus dice {self.bonus_dice:+}" if self.bonus_dice else "",
            f"advantage {self.advantage:+}" if self.advantage else "",
            "a flip" if self.flip else "",
            "a reroll" if self.reroll else "",
        ]
        return ", ".join(filter(None, parts))

    @property
    def block(self) -> int:
        """Trials to a block, fewer when each takes many dice."""
        return max(2**10, 2**19 // ((1 + abs(self.bonus_dice)) * (1 + abs(self.advantage))))


def _by_digits(rolls: Ints) -> Ints:
    """The face for each units digit (row) and tens digit (column). 00 is whatever the die says."""
    face_of = np.empty(FACES, np.uint8)
    face_of[rolls % 100] = np.arange(FACES)
    return face_of.reshape(10, 10).T


def _flipped(rolls: Ints, table: RollTable) -> Ints:
    """[test, face]: the face that stands once its digits are swapped, wherever that is better."""
    turned = swapped(rolls) - rolls[0]
    return np.where(table.level[:, turned] > table.level, turned, np.arange(FACES))


def _preference(table: RollTable, advantage: int) -> Ints:
    """[test, face]: a rank by outcome and then margin. Disadvantage reverses it."""
    direction = 1 if advantage > 0 else -1
    return table.ranks(direction * table.level, direction * table.margin)


def may_be_rerolled(rules: Rules, table: RollTable) -> Flags:
    """[test, face]: whether it is a fail that may be rolled again."""
    allowed = rules.settings.test.reroll
    return ~table.passed & (allowed.holds(table.scope) if allowed else True)


def face_weights(rules: Rules, table: RollTable, changes: RollChanges) -> Floats:
    """[test, face]: the chance that it is kept, in hundredths so that a plain die is whole."""
    rolls, weights = rolls_of(rules), np.ones(table.passed.shape)
    if changes.bonus_dice:
        # The least of n tens dice is at least t with chance ((10 - t) / 10) ** n.
        at_least = (np.arange(10, -1, -1) / 10) ** (1 + abs(changes.bonus_dice))
        lowest = -10 * np.diff(at_least)
        by_tens = lowest if changes.bonus_dice > 0 else lowest[::-1]
        weights[:, np.sort(_by_digits(rolls), axis=1)] = by_tens
    if changes.flip:
        weights = by_kind(_flipped(rolls, table), weights, FACES)
    if changes.advantage:
        # The best of n rolls has one roll's cumulative distribution, to the power of n.
        # Faces of equal preference share their rank's chance in proportion to their weights.
        preference = _preference(table, changes.advantage)
        equal = by_kind(preference, weights, FACES)
        at_most = np.minimum(equal.cumsum(axis=1) / FACES, 1) ** (1 + abs(changes.advantage))
        kept = FACES * np.diff(at_most, axis=1, prepend=0) / np.where(equal > 0, equal, 1)
        weights = weights * np.take_along_axis(kept, preference, axis=1)
    if changes.reroll:
        again = may_be_rerolled(rules, table)
        reroll_chance = (weights * again).sum(axis=1, keepdims=True) / FACES
        # A face is kept if it comes up first and stands, or comes up on the reroll.
        weights = weights * (~again + reroll_chance)
    return weights


@dataclass(frozen=True)
class Roller:
    """Makes one test many times, drawing every die that the changes call for."""

    changes: RollChanges
    by_digits: Ints  # [units, tens]: the face
    flipped: Ints  # [face]: the face that stands after a flip
    preference: Ints  # [face]: advantage keeps the highest
    rerolled: Flags  # [face]

    @staticmethod
    def for_rows(rules: Rules, table: RollTable, changes: RollChanges) -> "list[Roller]":
        """A roller for each test in `table`."""
        rolls = rolls_of(rules)
        flipped = _flipped(rolls, table).astype(np.uint8)
        preference = _preference(table, changes.advantage).astype(np.uint8)
        rows = zip(flipped, preference, may_be_rerolled(rules, table), strict=True)
        return [Roller(changes, _by_digits(rolls), *row) for row in rows]

    def __call__(self, rng: Generator, trials: int) -> Ints:
        """The face kept in each trial."""
        kept = self._best_roll(rng, trials)
        if self.changes.reroll:
            failed = np.flatnonzero(self.rerolled.take(kept))
            kept[failed] = self._best_roll(rng, failed.size)
        return kept

    def _best_roll(self, rng: Generator, trials: int) -> Ints:
        kept = self._one_roll(rng, trials)
        for _ in range(abs(self.changes.advantage)):
            other = self._one_roll(rng, trials)
            is_better = self.preference.take(other) > self.preference.take(kept)
            kept += (other - kept) * is_better  # np.where(is_better, other, kept), with no branch
        return kept

    def _one_roll(self, rng: Generator, trials: int) -> Ints:
        if self.changes.bonus_dice:
            units = 10 * draws.faces(rng, 10, trials)
            keep = np.minimum if self.changes.bonus_dice > 0 else np.maximum
            face = self.by_digits.take(units + draws.faces(rng, 10, trials))
            for _ in range(abs(self.changes.bonus_dice)):
                face = keep(face, self.by_digits.take(units + draws.faces(rng, 10, trials)))
        else:
            face = draws.faces(rng, FACES, trials)
        return np.asarray(self.flipped.take(face) if self.changes.flip else face)

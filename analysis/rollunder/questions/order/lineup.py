"""Combatants' initiative as a table of scores, and rolling it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from rollunder import limits
from rollunder.arrays import Floats, Ints, dense_ranks
from rollunder.errors import RollunderError, choose, unknown
from rollunder.questions.rolling import by_kind
from rollunder.roster.derived import Profile
from rollunder.rulebook.formula import Formula, ranked
from rollunder.rulebook.rules import Rules
from rollunder.rulebook.schema import Order
from rollunder.rulebook.spread import spread_of
from rollunder.rulebook.tables import FACES, Targets, keys_for_target, roll_table, rolls_of
from rollunder.sampling import draws

_MOST_TOTALS = 1_000


@dataclass(frozen=True, eq=False)
class LineUp:
    scores: Ints  # for each combatant (row) and each roll (column); the highest acts first
    rolls: Ints  # what each column is on the dice; none when initiative is not rolled
    chances: Floats
    together: bool  # equal scores act at once, rather than rolling off

    def __len__(self) -> int:
        return len(self.scores)

    def only(self, members: Sequence[int]) -> "LineUp":
        return LineUp(
            _narrow(dense_ranks([self.scores[list(members)].astype(int)])),
            self.rolls,
            self.chances,
            self.together,
        )

    @cached_property
    def by_score(self) -> Floats:
        """Each combatant's chance of each score."""
        return by_kind(self.scores, self.chances, int(self.scores.max()) + 1)

    @cached_property
    def _added(self) -> bool:
        """Whether each score is a base plus the roll, which needs no look-up."""
        return bool((np.diff(self.scores.astype(int), axis=1) == 1).all())

    @cached_property
    def _loaded_die(self) -> draws.Lookup | None:
        fair = np.allclose(self.chances, self.chances[0], rtol=1e-12, atol=0)
        return (
            None if fair else draws.Lookup([(np.arange(len(self.chances)), self.chances)], np.int16)
        )

    def throw(self, rng: Generator, trials: int) -> Ints:
        """The column that each combatant (row) rolls in each trial."""
        shape, sides = (len(self), trials), len(self.chances)
        if sides == 1:
            return np.zeros(shape, np.uint8)
        if self._loaded_die:
            return (
                self._loaded_die.read(draws.words(rng, len(self) * trials), rng)
                .view(np.uint16)
                .reshape(shape)
            )
        return draws.faces(rng, sides, len(self) * trials).reshape(shape)

    def scored(self, thrown: Ints) -> Ints:
        if self._added:
            return np.asarray(thrown + self.scores[:, :1])
        return np.stack(
            [
                row.take(columns, mode="wrap")
                for row, columns in zip(self.scores, thrown, strict=True)
            ]
        )

    def places(self, scores: Ints, rng: Generator) -> Ints:
        """How many act before each combatant. Those who act together get the same number."""
        if self.together:
            return _higher(scores)
        # The roll-off: random low bits, drawn again wherever two are still level.
        size, shift = len(self), int(self.scores.max()).bit_length()
        kind: Any = np.uint16 if size**2 << shift <= 2**11 else np.uint32
        high = scores.astype(kind) << (8 * np.dtype(kind).itemsize - shift if shift else 0)

        def roll_off(high: Ints) -> Ints:
            return _higher(high | (draws.words(rng, high.size, kind).reshape(high.shape) >> shift))

        ahead, untied = roll_off(high), size * (size - 1) // 2
        while (tied := np.flatnonzero(ahead.sum(axis=0, dtype=np.uint16) < untied)).size:
            ahead[:, tied] = roll_off(high[:, tied])
        return ahead


def _higher(scores: Ints) -> Ints:
    # For the numbers that share a table, comparing every pair is quicker than sorting.
    return _matches(np.greater, scores)


def acting_with(ahead: Ints) -> Ints:
    """How many act at the same time as each combatant, that one included."""
    return _matches(np.equal, ahead)


def _matches(compare: np.ufunc, rows: Ints) -> Ints:
    counts, found = np.zeros(rows.shape, np.uint8), np.empty(rows.shape, np.uint8)
    for row in rows:
        compare(row, rows, out=found.view(bool))
        counts += found
    return counts


def _narrow(scores: Ints) -> Ints:
    return scores.astype(np.min_scalar_type(scores.max()))


class Procedure:
    """A rule set's way of ordering combatants, with any variant applied."""

    def __init__(self, rules: Rules, variant: str | None = None) -> None:
        self.rules, base = rules, rules.settings.initiative
        name = choose("initiative variant", variant, base.variants) if variant else base.variant
        chosen = base.variants.get(name, Order())
        self.roll, self.dice = chosen.roll or base.roll, chosen.dice or base.dice
        self.rank, self.ties = chosen.rank or base.rank or [], chosen.ties or base.ties
        self.keys = [
            f"initiative.variants.{name}.{key}" if getattr(chosen, key) else f"initiative.{key}"
            for key in Order.model_fields
        ]
        if self.roll == "test":
            self.keys += keys_for_target(rules, tested_as=None)

    @property
    def formulas(self) -> list[Formula]:
        """What gives a character's Initiative, and then what settles a tie before any roll-off."""
        settings = self.rules.settings.initiative
        if settings.value is None:
            raise RollunderError(
                f"{self.rules.source_of('initiative')}, initiative.value: give the formula for a "
                "character's Initiative."
            )
        return [settings.value, *settings.tiebreak]

    def values_of(self, profile: Profile) -> tuple[int, ...]:
        return tuple(formula.number(profile) for formula in self.formulas)

    def line_up(self, targets: Targets, tiebreaks: Any = ()) -> LineUp:
        scope: dict[str, Any]
        if self.roll == "test":
            scope, rolls = roll_table(self.rules, targets).scope, rolls_of(self.rules)
            chances = np.full(FACES, 1 / FACES)
        else:
            rolls, chances = self._dice() if self.roll == "dice" else (np.zeros(0, int), np.ones(1))
            scope = {
                name: getattr(targets, name)[:, None] for name in ("value", "modified", "target")
            }
            scope["roll"] = rolls if rolls.size else 0
        for formula in self.rank:
            for name in formula.names - scope.keys():
                raise RollunderError(
                    f'{formula.place}: without roll = "test": {unknown("name", name, scope)}'
                )
        shape = (len(targets), len(chances))
        keys = [ranked(self.rank, [(scope, shape)])]
        keys += [np.broadcast_to(column[:, None], shape) for column in np.transpose(tiebreaks)]
        return LineUp(_narrow(dense_ranks(keys)), rolls, chances, self.ties == "together")

    def _dice(self) -> tuple[Ints, Floats]:
        if self.dice is None:
            raise RollunderError(
                f"{self.rules.source_of('initiative')}, initiative.dice: give the dice, such as "
                "D10."
            )
        spread = spread_of(self.dice, self.rules.settings.rounding)
        limits.at_most(len(spread.totals), _MOST_TOTALS, "totals on the initiative dice")
        return spread.totals, spread.chances

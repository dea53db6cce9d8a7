"""Turns a rule set's initiative settings into a table of scores."""

import numpy as np
from numpy.typing import ArrayLike

from rollunder import limits
from rollunder.arrays import Floats, Ints, dense_ranks
from rollunder.errors import RollunderError, choose, notice, unknown
from rollunder.game.dice.distribution import distribution_of
from rollunder.game.formulas.formula import Formula, ranked
from rollunder.game.initiative.scores import ScoreTable, narrow
from rollunder.game.rolls.tables import FACES, Targets, keys_for_target, roll_table, rolls_of
from rollunder.game.roster.characters import Character
from rollunder.game.roster.derived import Profile, missing
from rollunder.game.rules.rules import Rules
from rollunder.game.rules.schema import InitiativeOrder

_MOST_TOTALS = 1_000
_GIVEN = Formula("initiative")  # a roster's own column replaces the rules' formula


class Procedure:
    """A rule set's way of ordering combatants, with any variant applied."""

    def __init__(self, rules: Rules, variant: str | None = None) -> None:
        self.rules, base = rules, rules.settings.initiative
        name = choose("initiative variant", variant, base.variants) if variant else base.variant
        chosen = base.variants.get(name, InitiativeOrder())
        self.roll, self.dice = chosen.roll or base.roll, chosen.dice or base.dice
        self.rank, self.ties = chosen.rank or base.rank or [], chosen.ties or base.ties
        self.keys = [
            f"initiative.variants.{name}.{key}" if getattr(chosen, key) else f"initiative.{key}"
            for key in InitiativeOrder.model_fields
        ]
        if self.roll == "test":
            self.keys += keys_for_target(rules, tested_as=None)

    def formulas(self, character: Character) -> list[Formula]:
        """What gives a character's Initiative, and then what settles a tie before any roll-off."""
        settings = self.rules.settings.initiative
        if "initiative" in character.numbers and "initiative" not in self.rules.character_names:
            return [_GIVEN, *settings.tiebreak]
        if settings.value is None:
            raise RollunderError(
                f"{self.rules.source_of('initiative')}, initiative.value: give the formula for a "
                "character's Initiative."
            )
        return [settings.value, *settings.tiebreak]

    def faults(self, character: Character) -> list[str]:
        """The cells that keep a character's Initiative from being worked out."""
        if "initiative" in character.unusable:
            return [character.lacks("initiative")]
        read = [name for formula in self.formulas(character) for name in formula.names]
        return missing([character], self.rules, read)

    def notice_replaced(self) -> None:
        """A house rule that changes only [initiative]'s formulas misses a game's own order."""
        if self.rules.settings.combat is None or not self.rules.combat.order:
            return
        changed = {key for key, _, status in self.rules.marked() if status == "house"}
        for key in ("initiative.value", "initiative.tiebreak"):
            if key in changed and "combat.order" not in changed:
                notice(f"{key} does not order these characters, since combat.order replaces it.")

    def values_of(self, profile: Profile) -> tuple[int, ...]:
        """A character's Initiative, followed by each of its tiebreaks."""
        return tuple(formula.number(profile) for formula in self.formulas(profile.character))

    def score_table(self, targets: Targets, tiebreaks: ArrayLike = ()) -> ScoreTable:
        """Score every roll that each combatant could make.

        `targets` has each combatant's Initiative. `tiebreaks` is [combatant, formula], and settles
        what the rules' `rank` leaves level.
        """
        if self.roll == "test":
            scope = roll_table(self.rules, targets).scope
            rolls = rolls_of(self.rules)
            chances = np.full(FACES, 1 / FACES)
        else:
            # With no roll at all, there is one result, and it is certain.
            rolls, chances = self._dice() if self.roll == "dice" else (np.zeros(0, int), np.ones(1))
            scope = {**targets.scope(), "roll": rolls if rolls.size else 0}
        for formula in self.rank:
            for name in formula.names - scope.keys():
                raise RollunderError(
                    f'{formula.place}: without roll = "test": {unknown("name", name, scope)}'
                )
        shape = (len(targets), len(chances))
        keys = [ranked(self.rank, [(scope, shape)])]
        keys += [np.broadcast_to(column[:, None], shape) for column in np.transpose(tiebreaks)]
        return ScoreTable(narrow(dense_ranks(keys)), rolls, chances, self.ties == "together")

    def _dice(self) -> tuple[Ints, Floats]:
        """The totals that the initiative dice can show, and their chances."""
        if self.dice is None:
            raise RollunderError(
                f"{self.rules.source_of('initiative')}, initiative.dice: give the dice, such as "
                "D10."
            )
        distribution = distribution_of(self.dice, self.rules.settings.rounding)
        limits.at_most(len(distribution.totals), _MOST_TOTALS, "totals on the initiative dice")
        return distribution.totals, distribution.chances

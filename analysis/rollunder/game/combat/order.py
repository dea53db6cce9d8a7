"""A roster's Initiative outside any one fight, worked out just as a fight would."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rollunder.arrays import Ints
from rollunder.errors import RollunderError, notice
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.formulas.formula import Formula
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.roster.characters import Character
from rollunder.game.roster.derived import Profile
from rollunder.game.rules.rules import Rules
from rollunder.words import listed


def order_for(rules: Rules, variant: str | None = None) -> "PlainOrder":
    """By `combat.order` where the rules have it, and otherwise by `initiative.value`."""
    if rules.settings.combat is None or not rules.combat.order:
        return PlainOrder(rules, variant)
    try:
        rules.check_combat()
    except RollunderError:
        # A house rule has taken away something that the preset's fights read, so there are none.
        return PlainOrder(rules, variant)
    return CombatOrder(rules, variant)


class PlainOrder:
    """By the [initiative] section alone."""

    def __init__(self, rules: Rules, variant: str | None) -> None:
        self.rules, self.procedure = rules, Procedure(rules, variant)
        self.formula = rules.settings.initiative.value  # of Initiative, if the rules have one

    def faults(self, character: Character) -> list[str]:
        """The cells that keep a character's Initiative from being worked out."""
        return self.procedure.faults(character)

    def values(self, characters: Sequence[Character]) -> Ints:
        """[character, part]: Initiative, and then what settles a tie."""
        return np.array([self.procedure.values_of(Profile(c, self.rules)) for c in characters])

    def names_read(self, characters: Sequence[Character]) -> list[str]:
        return [name for c in characters for f in self.procedure.formulas(c) for name in f.names]

    def keys(self, characters: Sequence[Character]) -> list[str]:
        """The settings that the values rest on."""
        return ["initiative.value", *self.rules.keys_behind(self.names_read(characters))]


class CombatOrder(PlainOrder):
    """By `combat.order`, which can also read weapons, armour and skills."""

    def __init__(self, rules: Rules, variant: str | None) -> None:
        super().__init__(rules, variant)
        self.compiler = Compiler(rules, Circumstances(variant=variant))
        self.formulas = rules.combat.order
        self.formula = self.formulas[0]

    def faults(self, character: Character) -> list[str]:
        if "initiative" in character.unusable:
            return [character.lacks("initiative")]
        try:
            self._part(0, character, [])
        except RollunderError as error:
            return [str(error)]
        return []

    def names_read(self, characters: Sequence[Character]) -> list[str]:
        return [*self.rules.combat.behind(name for f in self.formulas for name in f.names)]

    def values(self, characters: Sequence[Character]) -> Ints:
        self.procedure.notice_replaced()
        values = np.zeros((len(characters), len(self.formulas)), int)
        for part, formula in enumerate(self.formulas):
            lacking = np.zeros(len(characters), bool)
            for n, character in enumerate(characters):
                try:
                    values[n, part] = self._part(part, character, characters)
                except RollunderError:
                    if not part:
                        raise
                    lacking[n] = True
            if lacking.any():
                self._leave_tied(values, part, lacking, formula, characters)
        return values

    def keys(self, characters: Sequence[Character]) -> list[str]:
        return ["combat.order", *self.rules.keys_behind(self.names_read(characters))]

    def _leave_tied(
        self,
        values: Ints,
        part: int,
        lacking: Ints,
        formula: Formula,
        characters: Sequence[Character],
    ) -> None:
        """A tie-break that one of the tied lacks cannot settle that tie, so it counts for none."""
        could_tie = np.ones((len(values),) * 2, bool)  # [character, another]
        if self.procedure.roll == "none":
            could_tie = (values[:, None, :part] == values[:, :part]).all(axis=2)
        values[could_tie[lacking].any(axis=0), part] = 0
        if unsettled := np.flatnonzero(lacking & (could_tie.sum(axis=1) > 1)).tolist():
            names = listed(characters[n].name for n in unsettled)
            notice(f"Some ties are not settled by {formula.text}: it is unknown for {names}.")

    def _part(self, part: int, character: Character, everyone: Sequence[Character]) -> int:
        """One of the formulas, with the attack that the character would use on the others."""
        compiler = self.compiler
        read = self.rules.combat.behind(self.formulas[part].names)
        if read <= self.rules.character_names.keys():
            # A weapon cell that cannot be read then stops nothing.
            character = replace(character, weapons={}, origin=replace(character.origin, doubts={}))
        fighter = compiler.fighter(character)
        by_stance = {
            stance: int(compiler.alone(character, stance).order_by(part)[0, 0])
            for stance in fighter.every_stance
            if not (fighter.last_resort and stance.attack is fighter.last_resort.attack)
        }
        foes = [c for c in everyone if c is not character] if len({*by_stance.values()}) > 1 else []
        if foes := [c for c in foes if not compiler.faults([c])]:
            kinds = tuple(compiler.fighter(foe).usual for foe in foes)
            return by_stance[compiler.tactics.favourites([(fighter.usual, kinds)])[0]]
        return next(iter(by_stance.values()))

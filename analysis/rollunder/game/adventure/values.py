"""What the names in an adventure's steps mean.

A step's formula is a combat formula. But its writer may spell a value in any way that a roster
can, and a few names mean more outside a fight, as `health` does. So each such name is first put
into one spelling, which `scene.py` then compiles.
"""

import ast
import re
from collections.abc import Container, Mapping
from functools import cached_property
from typing import NamedTuple

from rollunder.errors import RollunderError, quoted, unknown
from rollunder.game.formulas.formula import Formula
from rollunder.game.formulas.syntax import OF_A_SIDE, TABLE, TRUTHS, function_of
from rollunder.game.rolls.tables import outcome_names
from rollunder.game.roster.characters import Character, Roster
from rollunder.game.roster.derived import missing
from rollunder.game.rules.combat_references import names_of_a_fighter
from rollunder.game.rules.combat_schema import FOE, ITS
from rollunder.game.rules.names import FATE, OF_TACTICS, ROLLED
from rollunder.game.rules.references import bad_name
from rollunder.game.rules.spellings import names_in
from rollunder.words import plain

HEALTH, FULL_HEALTH = "health", "full_health"
# Each of these starts a name in its one spelling. No name that can be typed has a space.
VALUE, LOST, OF_THE_ROLL = "value ", "lost ", "roll "
_ONLY_IN_A_FIGHT = ("foes", "ambushed", "engaged", "fleeing", "parry")
# As in a combat step named "test". It is needed where a character has a value such as `level`.
_OF_THE_TEST = "test_"
_OF_THE_PARTY = ("allies",)
_FATES = [name for name in OF_TACTICS if name.startswith(FATE)]
_BUILT_IN_VALUES = ("armour", "attacks", "initiative", "flees_at")


class StepFormula(NamedTuple):
    """A formula in the one spelling, and the keys of the values that it reads."""

    formula: Formula
    own: set[str]  # of the character who takes the step
    others: set[str]  # of one who is picked, or of a pick's candidates
    is_personal: bool  # whether it reads anything at all of that character


class Values:
    """The values that an adventure's steps can test, read and change.

    `keys` maps each name that a file may use, such as an alias, to the value's one key. `own` has
    the values that the file itself declares, with what they start at.
    """

    def __init__(self, roster: Roster, own: Mapping[str, int]) -> None:
        self.rules, self.fights, self.own = roster.rules, roster.rules.can_fight, own
        rules, settings = self.rules, roster.rules.settings
        held = [key for each in roster for key in each.numbers if key not in ("rerolls", "tier")]
        self.keys = {key: key for key in (*held, *roster.skills)} | rules.character_names
        self.keys |= {own.name: key for key, own in settings.statistics.items() if own.name}
        # By key, the combat's column that a value is, as Dodge is dodge.
        self.columns: dict[str, str] = {}
        self._of_a_fighter: list[str] = []
        if self.fights:
            # In Tempestas, physical_health is the very health that a fight wears down.
            same = {HEALTH, *{rules.combat.health.text} & settings.recovery.keys()}
            self.keys |= dict.fromkeys(same, HEALTH)
            self.keys |= {name: HEALTH for name, key in self.keys.items() if key in same}
            skills = {column: key for each in roster for column, key in each.origin.skills.items()}
            for column, declared in rules.combat.columns.items():
                if not declared.one_of:
                    key = self.keys.setdefault(column, skills.get(column, column))
                    self.columns[key] = column
            for name in (*_BUILT_IN_VALUES, *(f"armour_{place}" for place in rules.locations)):
                self.keys.setdefault(name, name)
            self._of_a_fighter = names_of_a_fighter(rules.combat, rules.talents, settings)
        taken = {*self.keys, *self._of_a_fighter, *ROLLED, *TRUTHS, *outcome_names(rules)}
        for name in own:
            for key, fault in bad_name(f"values.{name}", name, taken):
                raise RollunderError(f"{key}: {fault}")
        self.keys |= {name: name for name in own}
        self._plain_keys = {plain(name): key for name, key in self.keys.items()}

    def find(self, name: str) -> str | None:
        """The value that a name means, however it is spelt."""
        return self.keys.get(name) or self._plain_keys.get(plain(name))

    def key(self, name: str) -> str:
        if (found := self.find(name)) is None:
            if name in self._of_a_fighter:
                raise RollunderError(f"The game works {name} out. A step can only read it.")
            raise RollunderError(unknown("value", name, self.keys))
        return found

    def changed(self, name: str) -> tuple[bool, str]:
        """For the name in a change: whether it is of the one who is picked, and its key."""
        if name.startswith(ITS) and not self.find(name):
            return True, self.key(name.removeprefix(ITS))
        if not self.find(name) and name not in self._of_a_fighter:
            known = sorted(self.keys, key=lambda key: key != HEALTH)
            raise RollunderError(
                f"{unknown('value', name, known)} For one of your own, write "
                f"values = {{ {name} = 0 }} above the first step."
            )
        return False, self.key(name)

    def lost_in(self, text: str) -> set[str]:
        """The keys of the values whose loss some text may read, as SAN_lost does."""
        return {*filter(None, map(self.find, re.findall(r"(?:its_)?(\w+)_lost\b", text)))}

    def formula(
        self, text: str, place: str, rolled: Container[str] = (), other: str = ""
    ) -> StepFormula:
        """Parse a step's formula, which may read these of a roll's names.

        `other` is "picked" if its_ means the one who is picked, "candidate" if it means each who
        might be, and "anyone" if plain names do too.
        """
        formula = Formula(text, place, self.rules.settings.rounding, dice=True)
        reads_an_outcome = formula.names & {*outcome_names(self.rules)}
        if (
            "level" in self.keys
            and reads_an_outcome
            and formula.names & {"level", "test_level"} == {"level"}
        ):
            raise RollunderError(f"{place}: level is the character's. The roll's is test_level.")
        own, others, is_personal = set[str](), set[str](), False
        waiting: list[tuple[ast.AST, bool]] = [(formula.tree, False)]
        while waiting:
            node, in_a_survey = waiting.pop()
            if isinstance(node, ast.Call):
                surveys = function_of(node) in OF_A_SIDE
                if surveys and vars(node.args[0])["id"] != "allies":
                    raise RollunderError(f"{place}: there are no foes outside a fight.")
                waiting += [(arg, in_a_survey or surveys) for arg in node.args[surveys:]]
            elif not isinstance(node, ast.Name):
                waiting += [(child, in_a_survey) for child in ast.iter_child_nodes(node)]
            elif node.id not in TRUTHS:
                try:
                    prefix, name = self._spelt(
                        node.id, rolled, "candidate" if in_a_survey else other
                    )
                except RollunderError as error:
                    raise RollunderError(f"{place}: {error}") from None
                of_anyone = name in (*_OF_THE_PARTY, *outcome_names(self.rules))
                if other == "anyone" and not of_anyone:
                    prefix = ITS
                node.id, is_personal = prefix + name, is_personal or not (prefix or of_anyone)
                if name.startswith((VALUE, LOST)) and not (prefix and in_a_survey):
                    (others if prefix else own).add(name.partition(" ")[2])
        tables = {name for name in formula.names if name.endswith(TABLE)}
        formula.names = names_in(formula.tree) | tables
        return StepFormula(formula, own, others, is_personal)

    def _spelt(self, name: str, rolled: Container[str], other: str) -> tuple[str, str]:
        """Any prefix for the other character, and the rest of a name in its one spelling."""
        if found := self._of_a_character(name):
            return "", found
        if name in outcome_names(self.rules):
            return "", name
        if (of_the_roll := name.removeprefix(_OF_THE_TEST)) in ROLLED:
            if of_the_roll not in rolled:
                raise RollunderError(f"Only what follows a test's roll can read {name}.")
            return "", OF_THE_ROLL + of_the_roll
        bare = name.removeprefix(ITS)
        found = "self" if name == f"{ITS}self" else self._of_a_character(bare)
        if not found:
            usable = (each for each in self._of_a_fighter if not self._is_only_in_a_fight(each))
            raise RollunderError(unknown("name", bare, [*self.keys, *usable]))
        if not other:
            raise RollunderError(f"{quoted(name)} is read of one who is picked, and nobody is.")
        return FOE if other == "picked" else ITS, found

    def _of_a_character(self, name: str) -> str | None:
        if name in self.keys:
            return VALUE + self.keys[name]
        if name == FULL_HEALTH and self.fights:
            return VALUE + FULL_HEALTH
        if self._is_only_in_a_fight(name):
            raise RollunderError(f"{name} has a meaning only in a fight.")
        if name in (*self._of_a_fighter, *_OF_THE_PARTY) or name in _FATES:
            return name
        if name in (*ROLLED, *outcome_names(self.rules)):
            return None
        if key := self.find(name):
            return VALUE + key
        key = self.find(name.removesuffix("_lost"))
        return key and LOST + key

    def _is_only_in_a_fight(self, name: str) -> bool:
        states = self.rules.combat.state if self.fights else {}
        return name in _ONLY_IN_A_FIGHT or (name in states and not states[name].lasts)

    def faults(self, character: Character, keys: set[str]) -> list[str]:
        """A message for each of `keys` that this character has no number for."""
        by_the_rules = (
            {HEALTH, FULL_HEALTH, *self.columns, *_BUILT_IN_VALUES} if self.fights else set()
        )
        cells = keys - by_the_rules - self.own.keys() - {k for k in keys if k.startswith("armour_")}
        others = sorted(cells - self.rules.character_names.keys() - character.numbers.keys())
        return [*missing([character], self.rules, cells), *map(character.lacks, others)]

    @cached_property
    def recovery(self) -> dict[str, Formula]:
        """The rule file's `[recovery]`, by the key of the value that each formula restores."""
        stated = self.rules.settings.recovery
        return {self.keys.get(name, name): formula for name, formula in stated.items()}

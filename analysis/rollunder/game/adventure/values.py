"""What the names in an adventure's changes mean."""

from functools import cached_property

from rollunder.errors import RollunderError, unknown
from rollunder.game.adventure.party import FULL_HEALTH, HEALTH
from rollunder.game.combat.model import REROLLS
from rollunder.game.formulas.formula import Formula
from rollunder.game.rolls.tables import outcome_names
from rollunder.game.roster.characters import Character, Roster
from rollunder.game.roster.derived import Profile, missing
from rollunder.game.rules.names import ROLLED
from rollunder.words import plain


class Values:
    """The values that an adventure's steps can test, read and change.

    `keys` maps each name that a file may use, such as an alias, to the value's one key.
    """

    def __init__(self, roster: Roster) -> None:
        self.rules, self.fights = roster.rules, roster.rules.can_fight
        rules, settings = self.rules, roster.rules.settings
        held = [key for each in roster for key in each.numbers if key not in ("rerolls", "tier")]
        self.keys = {key: key for key in (*held, *roster.skills)} | rules.character_names
        self.keys |= {own.name: key for key, own in settings.statistics.items() if own.name}
        if self.fights:
            # In Tempestas, physical_health is the very health that a fight wears down.
            same = {HEALTH, *{rules.combat.health.text} & settings.recovery.keys()}
            self.keys |= dict.fromkeys(same, HEALTH)
            self.keys |= {name: HEALTH for name, key in self.keys.items() if key in same}

    def key(self, name: str) -> str:
        """The value that a name means, however it is spelt."""
        found = self.keys.get(name) or {plain(n): k for n, k in self.keys.items()}.get(plain(name))
        if found is None:
            raise RollunderError(unknown("value", name, self.keys))
        return found

    def meant(self, name: str, rolled: bool) -> str | int:
        """What a name in a formula reads, or an outcome's level. `rolled` is after a test."""
        outcomes = outcome_names(self.rules)[::-1]
        if name in (*ROLLED, *outcomes) and name not in self.keys:
            if not rolled:
                raise RollunderError(f"Only a test's changes can read {name}.")
            return name if name in ROLLED else outcomes.index(name)
        return name if name == FULL_HEALTH and self.fights else self.key(name)

    def faults(self, character: Character, keys: set[str]) -> list[str]:
        """A message for each of `keys` that this character has no number for."""
        own = keys & {*self.keys.values()} - ({HEALTH} if self.fights else set())
        others = sorted(own - self.rules.character_names.keys() - character.numbers.keys())
        return [*missing([character], self.rules, own), *map(character.lacks, others)]

    def numbers(self, character: Character) -> dict[str, int]:
        """A character's numbers by key, with the defaults that stand in for empty cells."""
        profile, columns = Profile(character, self.rules), self.rules.settings.columns
        keys = [*columns, *self.rules.settings.statistics]
        given = {key: profile[key] for key in keys if not missing([character], self.rules, [key])}
        return {**character.numbers, **given}

    @cached_property
    def _stated(self) -> dict[str, Formula]:
        """The rule file's `[recovery]`, by the key of the value that each formula restores."""
        names = self.keys | {"rerolls": REROLLS}
        return {names.get(key, key): each for key, each in self.rules.settings.recovery.items()}

    @property
    def states_recovery(self) -> bool:
        """Whether the rule file says how fast health comes back."""
        return HEALTH in self._stated

    @property
    def recovery(self) -> dict[str, Formula]:
        """What a day of rest restores to each value."""
        return ({HEALTH: Formula("1")} if self.fights else {}) | self._stated

"""A character as a fight sees it, and the ways in which it can fight."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from rollunder.errors import RollunderError
from rollunder.game.dice.notation import Dice
from rollunder.game.roster.characters import Character
from rollunder.game.roster.derived import Profile
from rollunder.game.roster.zeros import stopped
from rollunder.game.rules.combat_schema import OWN_COLUMNS
from rollunder.game.rules.rules import Rules
from rollunder.game.rules.weapons import Attack
from rollunder.words import plain

AttackKind: TypeAlias = Literal["melee", "ranged", "thrown"]
# The roster column for each kind of attack.
SLOTS: dict[AttackKind, str] = {"melee": "weapon", "ranged": "ranged", "thrown": "thrown"}


class Fighter:
    """A character with its attacks and armour read, and with what a statistic at zero stops."""

    def __init__(self, character: Character, rules: Rules) -> None:
        self.character, self.name, self.rules = character, character.name, rules
        self.profile = Profile(character, rules)
        self.attacks = {kind: character.attacks(slot, rules) for kind, slot in SLOTS.items()}
        self.attacks["melee"] = self.attacks["melee"] or rules.attacks_in(rules.unarmed)
        self.printed_attacks = self._printed_attacks()
        general = character.numbers.get("armour", 0)
        by_location = (
            character.numbers.get(f"armour_{place}", general) for place in rules.locations
        )
        self.armour = tuple(by_location) or (general,)
        self.dead = stopped(character, rules, "life")
        self.helpless = stopped(character, rules, "attacks")
        self._stances: dict[AttackKind, tuple[Stance, ...]] = {}

    def _printed_attacks(self) -> int | None:
        """The 2 of `2 Claws`, unless the roster has a cell for the number of attacks."""
        character, times = self.character, {attack.times or 1 for attack in self.attacks["melee"]}
        if times == {1} or "attacks" in (*character.numbers, *character.dice):
            return None
        if len(times) > 1:
            has_cell = "weapon" in character.origin.columns
            raise RollunderError(
                f"{character.origin.place('weapon') if has_cell else self.name}: it is unclear how "
                "many attacks are made in a turn. Give the number in a column headed attacks."
            )
        return times.pop()

    @property
    def presumed_melee(self) -> list[str]:
        """The names of its attacks in hand that nothing tells from a gun's."""
        return [attack.called for attack in self.attacks["melee"] if attack.presumed_melee]

    @cached_property
    def strikes_plainly(self) -> bool:
        """Whether its attack is no more than a [fight] section's: one weapon, and one roll."""
        attacks = [attack for own in self.attacks.values() for attack in own]
        printed = any(attack.chance is not None or attack.weapon.bonus for attack in attacks)
        return not (printed or max(map(len, self.attacks.values())) > 1 or self.cell("rerolls"))

    @property
    def volley(self) -> AttackKind | None:
        """How this fighter attacks before the sides meet."""
        return "ranged" if self.attacks["ranged"] else "thrown" if self.attacks["thrown"] else None

    def column(self, name: str) -> str:
        """The roster's own spelling of a column, which may also be one of its skills."""
        return self.character.origin.skills.get(name, name)

    def cell(self, name: str) -> int | Dice | None:
        """What the roster gives for a column that fights read, if anything."""
        character, key = self.character, self.column(name)
        if (
            name in OWN_COLUMNS
            and name in self.rules.character_names
            and not self.rules.settings.combat
        ):
            return None  # a [fight] section has its own use for the name
        if key in character.origin.faults and key not in character.numbers:
            raise RollunderError(character.lacks(key))
        if name == "attacks" and self.printed_attacks:
            return self.printed_attacks
        return character.numbers.get(key, character.dice.get(key))

    def chance(self, attack: Attack, ranged: bool) -> int | Dice | None:
        """An attack's own chance, or else that of the skill that it uses."""
        skill = self.skill_for(attack, ranged)
        return self.cell(skill) if skill else attack.chance

    def skill_for(self, attack: Attack, ranged: bool) -> str | None:
        """The skill column, or else the roster's skill that suits the weapon."""
        if attack.chance is not None:
            return None
        if self.cell("skill") is not None:
            return "skill"
        usual = self.rules.combat.attack_skills.get("ranged" if ranged else "melee", [])
        skills = [
            key for key in self.character.origin.columns if key not in self.rules.character_names
        ]
        # Sword and Fighting (Sword) are both named after the weapon.
        by_name = {plain(part): key for key in skills for part in (key.rpartition("(")[2], key)}
        suited = (
            by_name.get(plain(name)) for name in (*attack.weapon.skill, attack.called, *usual)
        )
        return next((key for key in suited if key and self.cell(key) is not None), None)

    def number(self, name: str) -> int | None:
        """The same, for a column that cannot be dice."""
        if isinstance(cell := self.cell(name), Dice):
            raise RollunderError(self.character.lacks(self.column(name)))
        return cell

    def stances(self, kind: AttackKind) -> tuple["Stance", ...]:
        """Each attack that it has of this kind, with each tactic that its roster leaves open."""
        if kind not in self._stances:
            self._stances[kind] = tuple(self._new_stances(kind))
        return self._stances[kind]

    @property
    def usual(self) -> "Stance":
        """Its first stance in close combat, which stands for it until it has chosen."""
        return self.stances("melee")[0]

    def _new_stances(self, kind: AttackKind) -> Iterator["Stance"]:
        columns = {n: c.one_of for n, c in self.rules.combat_columns.items() if c.one_of}
        for name in columns:
            self.cell(name)
        given = self.character.choices
        open_choices = [[given[name]] if name in given else columns[name] for name in columns]
        for attack, chosen in itertools.product(
            self.attacks[kind], itertools.product(*open_choices)
        ):
            yield Stance(self, kind, attack, tuple(zip(columns, chosen, strict=True)))


@dataclass(frozen=True, eq=False)
class Stance:
    """A fighter with one attack in hand, and one choice in each column such as defence."""

    fighter: Fighter
    kind: AttackKind
    attack: Attack
    choices: tuple[tuple[str, str], ...]

    @property
    def ranged(self) -> bool:
        return self.attack.weapon.ranged or self.kind == "ranged"

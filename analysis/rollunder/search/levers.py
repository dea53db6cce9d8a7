"""What advice can change about a character, and what a point of each costs."""

from collections.abc import Iterable
from dataclasses import replace

from rollunder import parsing
from rollunder.errors import choose, notice
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.equipment import armed, armoured
from rollunder.game.combat.fighter import SLOTS, Kind
from rollunder.game.roster.characters import Character, Roster
from rollunder.game.rules.rules import ORDINARY_SKILL

KINDS = ("statistics", "skills", "equipment")
# The levers whose values are names: another weapon, or another of the rules' armours.
WEAPON, WORN = "weapon", "worn"


def kinds_in(change: parsing.Names) -> list[str]:
    """The choices of `--change`."""
    return [choose("kind of change", name, KINDS) for name in parsing.entries(change) or KINDS[:2]]


class Levers:
    """A lever is a statistic, a skill that fights test, health, attacks or armour."""

    def __init__(self, roster: Roster, compiler: Compiler) -> None:
        self.roster, self.rules, self.compiler = roster, roster.rules, compiler
        rules = roster.rules
        tested = [key for key in rules.combat_columns if key in rules.combat.skills]
        own = ["skill"] if rules.settings.fight and rules.fight.uses_skill else []
        self.skills = list(dict.fromkeys([*own, *tested]))

    def step(self, character: Character, key: str) -> int:
        """A change that is small but tells: a tenth of an ordinary value, and at least 1."""
        if key in self.rules.settings.statistics:
            whole = self.rules.settings.characters.ordinary
        elif key == "health":
            whole = self.compiler.health(character)
        else:
            whole = ORDINARY_SKILL * (key in self.skills)
        return max((whole + 5) // 10, 1)

    def value(self, character: Character, key: str) -> int | None:
        """What fights use, whether or not the roster gives it. None if that is no one number."""
        fighter = self.compiler.fighter(character)
        if key == "skill" and (printed := fighter.attacks["melee"][0].chance) is not None:
            return printed
        if fighter.column(key) in character.numbers and key != "armour":
            return character.numbers[fighter.column(key)]
        if key == "health":
            return self.compiler.health(character)
        if key == "armour":
            return min(fighter.armour)
        if key.startswith("armour_"):
            return character.numbers.get("armour", 0)
        if key.startswith("health_") and key[7:] in self.rules.locations:
            healths = self.compiler.alone(character).fight().starts["health"][:, 0]
            apart = dict(zip(self.rules.locations, healths.tolist(), strict=False))
            return int(apart[key[7:]]) if len(healths) > 1 else None
        return self.compiler.value(character, key)

    def cells(self, character: Character, key: str) -> list[str]:
        """The roster's own numbers that stand for a lever, such as each location's armour."""
        fighter = self.compiler.fighter(character)
        if key == "skill":
            used = (
                fighter.skill_for(attack, attack.weapon.ranged or kind == "ranged")
                for kind in self._attack_kinds(character)
                for attack in fighter.attacks[kind]
            )
            keys = [name for name in dict.fromkeys(used) if name]
        elif key in ("armour", "health"):
            keys = [key, *(f"{key}_{place}" for place in self.rules.locations)]
        else:
            keys = [fighter.column(key)]
        return [name for name in keys if name in character.numbers]

    def raised(self, character: Character, key: str, amount: int) -> Character:
        """With `amount` more: on every location, or with every attack. Armour stops at 0."""
        if not amount or (now := self.value(character, key)) is None:
            return character
        numbers = {name: character.numbers[name] + amount for name in self.cells(character, key)}
        if key == "armour":
            numbers.setdefault(key, amount)
            numbers = {name: max(number, 0) for name, number in numbers.items()}
        elif key == "skill" and self._has_chances(character):
            for kind in self._attack_kinds(character):
                if text := character.weapons.get(SLOTS[kind]):
                    moved = self.rules.weapon_reader.with_chances_moved(text, amount)
                    character = armed(character, moved, kind)
        elif key == "health" or not numbers:
            numbers.setdefault(self.compiler.fighter(character).column(key), now + amount)
        return character.changed(numbers)

    def _attack_kinds(self, character: Character) -> list[Kind]:
        volley = self.compiler.fighter(character).volley
        return ["melee", volley] if volley and self.compiler.volleys else ["melee"]

    def _has_chances(self, character: Character) -> bool:
        attacks = self.compiler.fighter(character).attacks
        kinds = self._attack_kinds(character)
        return any(each.chance is not None for kind in kinds for each in attacks[kind])

    def given(self, character: Character, key: str) -> bool:
        """Whether the roster has this number, where a rule would otherwise work it out."""
        return bool(self.cells(character, key)) or (key == "skill" and self._has_chances(character))

    def of(self, character: Character, kinds: Iterable[str]) -> list[str]:
        """The numbers that a search may change. A rule's default, such as health, is left to
        follow its statistics, and armour is equipment, unless the rules give them a cost.
        """
        costs = self.rules.settings.costs
        by_kind = {
            "statistics": [*self.compiler.statistics_used([character]), "health", "attacks"],
            "skills": self.skills,
            "equipment": ["armour"] * self.compiler.reads([character], "armour"),
        }
        by_kind["statistics"] += by_kind["equipment"] * ("armour" in costs)
        keys = dict.fromkeys(key for kind in KINDS if kind in kinds for key in by_kind[kind])
        costed = [*costs, "armour", *(self.skills if "skills" in costs else ())]
        offered = [key for key in keys if self.given(character, key) or key in costed]
        return [key for key in offered if self.value(character, key) is not None]

    def equipment(self, character: Character, key: str) -> dict[str, Character]:
        """The character with each other WEAPON or WORN armour: the rules', or else the roster's."""
        settings = self.rules.settings
        if key == WORN:
            others = (name for name in settings.armours if name != self.item(character, WORN))
            return {name: self._wearing(character, name) for name in others}
        if self._has_chances(character):
            return {}  # a creature's claws are not equipment
        fighter = self.compiler.fighter(character)
        held = (each.weapons.get(WEAPON, "") for each in self.roster if not self._has_chances(each))
        ranged = fighter.attacks["melee"][0].weapon.ranged
        # A sword is not traded for a gun, which would make another character of it.
        return {
            name: armed(character, name)
            for name in dict.fromkeys(settings.weapons or filter(None, held))
            if self.rules.weapon_name(name) != self.item(character, WEAPON)
            if self.rules.attacks_in(name)[0].weapon.ranged == ranged
            if not self.compiler.faults(armed(character, name))
        }

    def item(self, character: Character, key: str) -> str:
        """Its WEAPON or WORN armour, by name. Armour given as a number has none."""
        if key == WORN:
            return character.choices.get(WORN, "")
        return self.rules.weapon_name(character.weapons.get(WEAPON) or self.rules.unarmed)

    def price(self, key: str, name: str) -> float | None:
        """The listed price of a WEAPON or WORN armour."""
        if key == WORN:
            armour = self.rules.settings.armours.get(name)
            return armour.get("price") if isinstance(armour, dict) else None
        prices = [attack.weapon.price for attack in self.rules.attacks_in(name)]
        return None if None in prices else sum(filter(None, prices))

    def _wearing(self, character: Character, name: str) -> Character:
        worn = self.rules.armour_columns(name)
        bare = armoured(character, 0).changed(worn)
        return replace(bare, choices={**character.choices, WORN: name})

    def cost(self, character: Character, key: str) -> tuple[float, bool]:
        """What a point costs, and whether the rules say so.

        Where they do not, a point of a statistic costs 1, and the same share of anything else
        costs what it would of an ordinary statistic.
        """
        settings = self.rules.settings
        kind = "skills" if key in self.skills else "statistics" * (key in settings.statistics)
        if (stated := settings.costs.get(key, settings.costs.get(kind))) is not None:
            return stated, True
        if kind == "statistics":
            return 1, not settings.costs  # with no costs at all, that is what a point means
        whole = {"skills": ORDINARY_SKILL}.get(kind) or (
            10 if key == "armour" else self.value(character, key)
        )
        of_a_statistic = settings.characters.ordinary * settings.costs.get("statistics", 1)
        return round(of_a_statistic / max(whole or 1, 1), 1), False

    def unlocked(
        self, characters: Iterable[Character], kinds: Iterable[str], lock: parsing.Names
    ) -> list[tuple[Character, str]]:
        """Each character's levers. `lock` takes `T` (for everyone), `Ogryn` and `Ogryn:T`."""
        roster, pairs = self.roster, set[tuple[str | None, str | None]]()
        others = [*self.skills, "health", "attacks", "armour", WEAPON, *roster.names]
        for text in parsing.names(lock):
            one_name = roster.find(text.rpartition(":")[0] or text)
            for entry in [text] if one_name else parsing.entries(text):
                name, _, stat = entry.rpartition(":")
                if roster.find(entry) and not roster.layout.headings.meanings(entry):
                    pairs.add((roster[entry].name, None))
                else:
                    pairs.add((roster[name].name if name else None, roster.column(stat, *others)))
        named = [WEAPON, *[WORN] * bool(self.rules.settings.armours)] * ("equipment" in kinds)
        locks = {
            (c, key): pairs & {(None, word), (c.name, None), (c.name, word)}
            for c in characters
            for key in (*self.of(c, kinds), *named)
            # Where the rules name their armours, those are the only ones to be had.
            if not (key == "armour" and WORN in named)
            for word in ["armour" if key == WORN else key]
        }
        for pair in sorted(pairs.difference(*locks.values()), key=str):
            notice(
                f"--lock {':'.join(filter(None, pair))} does nothing: that would not be changed."
            )
        return [slot for slot, held in locks.items() if not held]

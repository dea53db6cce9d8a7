"""Sets fights up from characters, under one rule set and one set of options."""

import pickle
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import TypeAlias

from rollunder import limits
from rollunder.errors import RollunderError, notice, notice_ignored, refuse_all
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile import notices, tactics
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.compile.keys import Watch
from rollunder.game.combat.compile.line_ups import AsGiven, Chooser, Kinds, LineUps
from rollunder.game.combat.compile.names import FightNames
from rollunder.game.combat.compile.setup import Asking
from rollunder.game.combat.compile.splitting import in_parts
from rollunder.game.combat.compile.tests import as_a_skill
from rollunder.game.combat.fighter import SLOTS, AttackKind, Fighter, Stance
from rollunder.game.combat.model import Fight, Phase
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.rolls.tables import keys_for_target
from rollunder.game.roster.characters import Character
from rollunder.game.roster.derived import missing
from rollunder.game.roster.notices import tell
from rollunder.game.roster.zeros import keys_for_zeros, notice_zeros
from rollunder.game.rules.combat_schema import OWN_COLUMNS
from rollunder.game.rules.names import formulas
from rollunder.game.rules.rules import Rules
from rollunder.game.rules.shorthand import keys_in_play
from rollunder.words import listed

Side: TypeAlias = Sequence[Character]
LineUp: TypeAlias = tuple[Side, Side]  # side A and side B
_MOST_KEPT = 20_000
_ENGAGED = (
    "A fighter is engaged if it has been the target of a melee attack in this round or the last."
)
_BORROWED = "One with no skill for fighting unarmed uses the chance of its first attack."


class Compiler:
    """The way into this folder. It turns characters into a `Fight`, and says what that rests on.

    One compiler serves a whole question, since it remembers fighters and their choices.
    """

    def __init__(
        self, rules: Rules, circumstances: Circumstances | None = None, asking: Asking = "wins"
    ) -> None:
        self.rules, self.asking = rules, asking
        self.circumstances = given = circumstances or Circumstances()
        self.charge, self.ambush = given.charge, given.ambush
        for option, how in self.lacking().items():
            if getattr(given, option):
                raise RollunderError(
                    f"The rule set {rules.name} has no rule for --{option}. "
                    f"A rule file can give one {how}."
                )
        self.procedure = Procedure(rules, given.variant)
        self.tactics = tactics.Tactics(self.procedure)
        self._fighters: dict[Character, Fighter] = {}
        self._read: dict[frozenset[Character], dict[Phase, set[str]]] = {}
        self._health: dict[Character, int] = {}
        self._faults: dict[Character, list[str]] = {}

    def lacking(self) -> dict[str, str]:
        """The options that these rules have no rule for, and how one is given."""
        self.rules.check_combat()
        combat = self.rules.combat
        ambush = any("ambushed" in name for _, f in formulas(combat) for name in f.names)
        ways = {"charge": "as combat.charge", "ambush": "with a step that reads ambushed"}
        if self.rules.settings.combat is None:
            ways = {option: f"as fight.{option}" for option in ways}
        has = {"charge": bool(combat.charge), "ambush": ambush}
        return {option: way for option, way in ways.items() if not has[option]}

    def __reduce__(self) -> tuple[object, ...]:
        """A worker is sent only the rules and the options, not all that is remembered."""
        return _arrived, (pickle.dumps((self.rules, self.circumstances, self.asking)),)

    @property
    def symmetric(self) -> bool:
        """Whether A against B is the mirror of B against A."""
        given = self.circumstances
        alike = all(a == b for a, b in (given.edges, given.targeting, given.retreat))
        return alike and not (self.charge or self.ambush)

    def volleys(self, characters: Side) -> int:
        """How many open a fight among these characters."""
        given, shooting = self.circumstances.volleys, self.rules.settings.shooting
        if given is not None or not shooting:
            return given or 0
        return shooting.volleys if self._shooters(characters) else 0

    def _shooters(self, characters: Side) -> list[Fighter]:
        return [each for each in map(self.fighter, characters) if each.slots(volley=True)]

    def attack_kinds(self, character: Character) -> list[AttackKind]:
        """The kinds of attack that it makes in these fights."""
        fighter = self.fighter(character)
        slots = (*fighter.slots(False), *fighter.slots(bool(self.volleys([character]))))
        return [*dict.fromkeys(["melee", *(slot[0].kind for slot in slots)])]

    def fighter(self, character: Character) -> Fighter:
        """The same object each time, which is how two fighters are known to be of one kind."""
        if character not in self._fighters:
            self._fighters[character] = Fighter(character, self.rules)
        return self._fighters[character]

    def forget(self) -> None:
        self._fighters.clear()
        self._read.clear()
        self._health.clear()
        self._faults.clear()
        self.tactics.forget()

    @property
    def numbers_per_fighter(self) -> int:
        """How many a trial's state has for each fighter, by the rules."""
        combat = self.rules.combat
        located = [combat.health_by_location, *(state.per for state in combat.state.values())]
        pending = 2 if self.procedure.ties == "together" else 0  # a wound and a fate
        return pending + sum(len(combat.locations) if each else 1 for each in located)

    def assembly(self, line_ups: Sequence[LineUp], watch: Watch = "nothing") -> Assembly:
        """A fight that is set up, but not yet compiled."""
        limits.at_most(max(len(a) + len(b) for a, b in line_ups), limits.COMBATANTS, "combatants")
        self.rules.check_combat()
        if len(self._fighters) > _MOST_KEPT:
            self.forget()
        sides = [(self._kinds(a), self._kinds(b)) for a, b in line_ups]
        return self._assembly(sides, self.tactics, watch)

    def _kinds(self, side: Side) -> Kinds:
        return tuple(self.fighter(character).usual for character in side)

    def _assembly(
        self, sides: Sequence[tuple[Kinds, Kinds]], chooser: Chooser, watch: Watch = "nothing"
    ) -> Assembly:
        line_ups = LineUps(sides, chooser)
        return Assembly(self.circumstances, self.procedure, line_ups, watch, asking=self.asking)

    def fight(self, line_ups: Sequence[LineUp]) -> Fight:
        return self.assembly(line_ups).fight()

    def weigh(self, line_ups: Sequence[LineUp]) -> None:
        """Make their choices now and all together, which is far quicker than one at a time."""
        sides = [(self._kinds(a), self._kinds(b)) for a, b in line_ups]
        facing = [(kind, foes) for a, b in sides for own, foes in ((a, b), (b, a)) for kind in own]
        self.tactics.favourites(facing)

    def alike(self, line_ups: Sequence[LineUp]) -> list[int]:
        """For each line-up, the index of the first that plays out just as it does.

        So a change that does nothing is known exactly, with no dice.
        """
        firsts, found = dict[Hashable, int](), list[int]()
        parts = in_parts(line_ups, lambda part: self.assembly(part).fingerprints())
        for number, (_, fingerprints) in enumerate(parts):
            for fingerprint in fingerprints:
                found.append(firsts.setdefault((number, fingerprint), len(found)))
        return found

    def alone(self, character: Character, stance: Stance | None = None) -> Assembly:
        """The character against its twin, which shows all that its own sheet decides."""
        return self._against_twins([stance or self.fighter(character).usual])

    def sheet_of(self, character: Character) -> FightNames:
        """What formulas mean for it, in a fight against its twin."""
        return self.alone(character).names_in_the_fight([0])

    def _against_twins(self, stances: Sequence[Stance]) -> Assembly:
        return self._assembly([((stance,), (stance,)) for stance in stances], AsGiven())

    def health(self, character: Character) -> int:
        """Full health, or with locations the value that each is worked out from."""
        if character not in self._health:
            self._learn_health([character])
        return self._health[character]

    def _learn_health(self, characters: Side) -> None:
        self._health |= {each: 0 for each in characters if self.fighter(each).dead}
        if living := [each for each in characters if not self.fighter(each).dead]:
            twins = self._against_twins(self._kinds(living))
            base = twins.beforehand(lambda names: names.named("base_health"), "Health")
            self._health.update(zip(living, base[0].tolist(), strict=True))

    def value(self, character: Character, column: str) -> int | None:
        """A column's value for this character, whether given or by default.

        None if that is not one number: it is dice, or it changes in the course of a fight.
        """
        declared = self.rules.combat.columns.get(column)
        if declared is None and column != "attacks":
            return None
        names = self.sheet_of(character)
        node = names.named(column)
        default = declared.default if declared and column in self.rules.combat.skills else None
        if default and names.given(self.fighter(character).usual, column) is None:
            node = as_a_skill(names, default)
        return node.low if node.constant else None

    def names_read(self, characters: Side) -> set[str]:
        """The names that any of these characters' fights need, in any of its stances."""
        return set().union(*self._read_by(characters).values())

    def _read_by(self, characters: Side) -> dict[Phase, set[str]]:
        """The same by phase, found by compiling each one's fight against its twin."""

        def compiled(stances: Sequence[Stance]) -> Assembly:
            twins = self._against_twins(stances)
            twins.fight()
            return twins

        if (key := frozenset(characters)) not in self._read:
            fighters = map(self.fighter, dict.fromkeys(characters))
            stances = [stance for fighter in fighters for stance in fighter.every_stance]
            parts = [twins for _, twins in in_parts(stances, compiled)] if stances else []
            self._read[key] = {"melee": set().union(*(twins.read for twins in parts))}
            if self.volleys(characters):
                self._read[key]["volley"] = set().union(*(twins.read_in_volleys for twins in parts))
        return self._read[key]

    def reads(self, characters: Side, name: str) -> bool:
        """Whether these characters' fights depend on this column, such as armour or skill."""
        return name in self.names_read(characters)

    def columns_read(self, characters: Side) -> set[str]:
        """The roster's columns that these characters' fights may read, and the values from them."""
        read = {*SLOTS.values(), "armour", "health", *OWN_COLUMNS, *self.names_read(characters)}
        read |= {*self.rules.tactical_columns}
        read |= {f"armour_{place}" for place in self.rules.locations}
        return read | {key for character in characters for key in character.origin.skills.values()}

    def statistics_used(self, characters: Side) -> list[str]:
        read = self.rules.inputs(self.names_read(characters))
        return [key for key in read if key in self.rules.settings.statistics]

    def faults(self, characters: Side) -> list[str]:
        """Why any of these cannot fight: empty cells, an unknown weapon, or no health."""
        return [fault for own in self.faults_of_each(characters).values() for fault in own]

    def faults_of_each(self, characters: Side) -> dict[Character, list[str]]:
        self._examine([each for each in dict.fromkeys(characters) if each not in self._faults])
        return {character: self._faults[character] for character in characters}

    def _examine(self, characters: Side) -> None:
        """All at once, and then by halves those who seem to have a fault: it may be another's."""
        try:
            found = self._apparent_faults(characters) if characters else {}
        except RollunderError as error:
            found = {character: [str(error)] for character in characters}
        self._faults |= found
        suspects = [character for character in characters if found[character]]
        if suspects and len(characters) > 1:
            half = len(suspects) // 2
            self._examine(suspects[:half])
            self._examine(suspects[half:])

    def _apparent_faults(self, characters: Side) -> dict[Character, list[str]]:
        for kind in {kind for character in characters for kind in self.attack_kinds(character)}:
            self.check_kind(kind)
        needed = ("armour", "health", "skill", "initiative", *OWN_COLUMNS[1:])
        read, found = self.names_read(characters), {}
        self._learn_health(characters)
        for character in characters:
            faults = [character.lacks(key) for key in character.unusable if key.startswith(needed)]
            faults += missing([character], self.rules, read)
            health = self.health(character)
            if not faults and health <= 0 and not self.fighter(character).dead:
                faults = [f"{character.name} has no health ({health}), and so cannot fight."]
            found[character] = faults
        return found

    def check_kind(self, kind: AttackKind) -> None:
        """A [fight] section has a part for each kind of attack, and may leave some out."""
        settings = self.rules.settings
        if settings.combat is None and getattr(settings.fight, kind) is None:
            raise RollunderError(f"The rule set {self.rules.name} has no [fight.{kind}] section.")

    def admit(self, characters: Side) -> None:
        """Refuse, all in one go, those who cannot fight, and say what the rules will ignore."""
        characters = list(dict.fromkeys(characters))
        refuse_all(self.faults(characters))
        tell(characters, self.rules, self.columns_read(characters))
        notice_zeros(characters, self.rules)
        fighters = [*map(self.fighter, characters)]
        self.notice_equipment(characters)
        volleys = self.volleys(characters)
        if not (volleys or self.rules.settings.shooting) and any(each.volley for each in fighters):
            notice("Ranged and thrown weapons are used only with --volleys.")
        if volleys and not self._shooters(characters):
            notice("Nobody has a ranged or thrown weapon, so nothing happens in the volleys.")
        notices.notice_situations(self.rules, self.circumstances)
        self.procedure.notice_replaced()
        notices.notice_idle_rules(self.rules)
        held = dict.fromkeys(name for character in characters for name in character.talents)
        notices.notice_mistaken_talents(self.rules, held)

    def notice_equipment(self, characters: Side) -> None:
        """Say what the steps will not read of these characters, and what they only presume."""
        fighters = [*map(self.fighter, characters)]
        notices.notice_unread(self.rules, fighters, self._read_by(characters))
        # Where no step tells a shot from a blow, it changes nothing to take one for the other.
        if self.names_read(characters) & {"ranged", "weapon_ranged"}:
            notices.notice_presumed(fighters)

    def notice_duels(self) -> None:
        given = self.circumstances
        chosen = given.targeting != Circumstances().targeting
        notice_ignored(
            "in a duel", targeting=chosen, retreat_a=given.retreat[0], retreat_b=given.retreat[1]
        )

    def keys(self, characters: Side) -> list[str]:
        """The settings that these characters' fights rest on."""
        read = self.names_read(characters)
        situations = [name for edge in self.circumstances.edges for name in edge.situations]
        return [
            *self._fight_keys(characters),
            *self.procedure.keys,
            *keys_for_zeros(characters, self.rules),
            *keys_for_target(self.rules),
            *(f"situations.{name}" for name in situations),
            *self.rules.keys_behind(read),
        ]

    def _fight_keys(self, characters: Side) -> list[str]:
        order = [] if self.rules.combat.order else ["initiative.value"]
        kinds = {kind for character in characters for kind in self.attack_kinds(character)}
        options = [option for option in ("charge", "ambush") if getattr(self, option)]
        in_play = ["melee", *sorted(kinds - {"melee"}), *options]
        keys = [*keys_in_play(self.rules.settings, in_play), *order]
        keys += [f"talents.{name}" for character in characters for name in character.talents]
        if self.rules.settings.shooting and (shooters := self._shooters(characters)):
            keys += ["shooting.if_engaged", "shooting.last_resort"]
            keys += ["shooting.volleys"] if self.circumstances.volleys is None else []
            keys += [f"weapons.{s.attack.name}" for each in shooters for (s,) in each.slots(True)]
        return keys

    def assumed(self, characters: Side) -> list[str]:
        """What these fights rest on, or leave out, that is not a setting."""
        fighters = [*map(self.fighter, characters)]
        assumed = [tactics.HOW] if any(map(_has_a_choice, fighters)) else []
        if self.rules.settings.shooting and self._shooters(characters):
            assumed.append(_ENGAGED)
        if any(each.borrows_its_chance for each in fighters):
            assumed.append(_BORROWED)
        if any(self.circumstances.retreat):
            assumed.append("Nobody pursues a side that retreats.")
        if left_out := self.rules.combat.left_out:
            assumed.append(f"Left out: {left_out}.")
        return assumed

    def choices(self, a: Side, b: Side) -> list[str]:
        """What each fighter chose, where it had a choice."""
        sides = [self._kinds([*dict.fromkeys(side)]) for side in (a, b)]
        facing = [(kind, foes) for own, foes in (sides, sides[::-1]) for kind in own]
        pairs = [(kind, (foe,)) for kind, foes in facing for foe in foes]
        stances, told = iter(self.tactics.favourites(pairs)), []
        for kind, foes in facing:
            by_choice: dict[str, list[str]] = {}
            for foe, stance in zip(foes, stances, strict=False):
                if chosen := _in_words(stance):
                    by_choice.setdefault(chosen, []).append(foe.fighter.name)
            for chosen, names in by_choice.items():
                against = f" against {listed(names, 4)}" if len(by_choice) > 1 else ""
                told.append(f"{kind.fighter.name} chooses {chosen}{against}.")
        return list(dict.fromkeys(told))


def _in_words(stance: Stance) -> str:
    """What there was to choose in it."""
    fighter = stance.fighter
    attack = [stance.attack.name] if sum(map(len, fighter.slots(volley=False))) > 1 else []
    left_open = [(c, value) for c, value in stance.choices if c not in fighter.character.choices]
    return listed([*attack, *(f'the {column} "{value}"' for column, value in left_open)])


def _has_a_choice(fighter: Fighter) -> bool:
    attacks = sum(map(len, fighter.slots(volley=False)))
    return attacks > 1 or len(fighter.with_each_defence(fighter.usual)) > 1


@lru_cache(maxsize=1)
def _unpickled(sent: bytes) -> Compiler:
    return Compiler(*pickle.loads(sent))


def _arrived(sent: bytes) -> Compiler:
    """A worker keeps its rules and their tables. Each piece of work brings new characters."""
    compiler = _unpickled(sent)
    compiler.forget()
    return compiler

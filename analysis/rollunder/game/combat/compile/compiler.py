"""Sets fights up from characters, under one rule set and one set of options."""

import pickle
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from rollunder import limits
from rollunder.errors import RollunderError, notice, notice_ignored, refuse_all
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile import notices, tactics
from rollunder.game.combat.compile.assembly import Assembly, ProgramCache
from rollunder.game.combat.compile.steps import Watch
from rollunder.game.combat.compile.tests import as_a_skill
from rollunder.game.combat.fighter import SLOTS, AttackKind, Fighter, Stance
from rollunder.game.combat.model import Fight, Phase
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.initiative.scores import ScoreTable
from rollunder.game.rolls.tables import keys_for_target
from rollunder.game.roster.characters import Character
from rollunder.game.roster.derived import missing
from rollunder.game.roster.notices import tell
from rollunder.game.roster.zeros import keys_for_zeros, notice_zeros
from rollunder.game.rules.combat_references import idle_steps
from rollunder.game.rules.combat_schema import OWN_COLUMNS
from rollunder.game.rules.names import formulas
from rollunder.game.rules.rules import Rules
from rollunder.game.rules.shorthand import keys_in_play
from rollunder.words import listed

Side: TypeAlias = Sequence[Character]
_MOST_KEPT = 20_000


class Compiler:
    """The way into this folder. It turns characters into a `Fight`, and says what that rests on.

    One compiler serves a whole question, since it remembers fighters, their choices and programs.
    """

    def __init__(self, rules: Rules, circumstances: Circumstances | None = None) -> None:
        self.rules = rules
        self.circumstances = given = circumstances or Circumstances()
        self.charge, self.ambush, self.volleys = given.charge, given.ambush, given.volleys
        for option, how in self.lacking().items():
            if getattr(given, option):
                raise RollunderError(
                    f"The rule set {rules.name} has no rule for --{option}. "
                    f"A rule file can give one {how}."
                )
        self.procedure = Procedure(rules, given.variant)
        self.tactics = tactics.Tactics(self.procedure)
        self._fighters: dict[Character, Fighter] = {}
        self._read: dict[Character, dict[Phase, set[str]]] = {}
        self._health: dict[Character, int] = {}
        self._programs: ProgramCache = {}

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
        return _arrived, (pickle.dumps((self.rules, self.circumstances)),)

    @property
    def symmetric(self) -> bool:
        """Whether A against B is the mirror of B against A."""
        a, b = self.circumstances.edges
        return not (self.charge or self.ambush) and a == b

    def fighter(self, character: Character) -> Fighter:
        """The same object each time, which is how two fighters are known to be of one kind."""
        if character not in self._fighters:
            if len(self._fighters) > _MOST_KEPT:
                self.forget()
            self._fighters[character] = Fighter(character, self.rules)
        return self._fighters[character]

    def forget(self) -> None:
        self._fighters.clear()
        self._read.clear()
        self._health.clear()
        self._programs.clear()

    def assembly(self, a: Side, b: Side, watch: Watch = "nothing") -> Assembly:
        """A fight that is set up, but not yet compiled."""
        limits.at_most(len(a) + len(b), limits.COMBATANTS, "combatants")
        self.rules.check_combat()
        sides = [*map(self.fighter, a)], [*map(self.fighter, b)]
        given = self.rules, self.circumstances, self.procedure
        return Assembly(*given, sides, self.tactics.choose, watch, cache=self._programs)

    def fight(self, a: Side, b: Side) -> Fight:
        return self.assembly(a, b).fight()

    def line_up(self, a: Side, b: Side) -> ScoreTable:
        """Everyone's initiative scores, side A's first."""
        return self.assembly(a, b).line

    def alone(self, character: Character, stance: Stance | None = None) -> Assembly:
        """The character against its twin, which shows all that its own sheet decides."""
        fighter = self.fighter(character)
        usual = self.tactics.stances(fighter, False)[0]

        def choose(_: Fighter, foes: Sequence[Fighter], volley: bool) -> Stance | None:
            if volley:
                return next(iter(self.tactics.stances(fighter, True)), None)
            return stance or usual

        return Assembly(
            self.rules, self.circumstances, self.procedure, ([fighter], [fighter]), choose
        )

    def unopposed(self, side: Side, watch: Watch) -> Assembly:
        """A side against a stand-in. Nobody has a choice to weigh, so nobody needs an attack."""
        fighters = [*map(self.fighter, side)]

        def choose(fighter: Fighter, foes: Sequence[Fighter], volley: bool) -> Stance:
            return self.tactics.stances(fighter, False)[0]

        sides = fighters, fighters[:1]
        return Assembly(self.rules, self.circumstances, self.procedure, sides, choose, watch)

    def health(self, character: Character) -> int:
        """Full health, or with locations the value that each is worked out from."""
        if self.fighter(character).dead:
            return 0
        if character not in self._health:
            alone = self.alone(character)
            base = alone.beforehand(lambda names: names.named("base_health"), "Health")
            self._health[character] = int(base[0])
        return self._health[character]

    def value(self, character: Character, column: str) -> int | None:
        """A column's value for this character, whether given or by default.

        None if that is not one number: it is dice, or it changes in the course of a fight.
        """
        declared = self.rules.combat.columns.get(column)
        if declared is None and column != "attacks":
            return None
        names = self.alone(character).names_in_the_fight([0])
        node = names.named(column)
        default = declared.default if declared and column in self.rules.combat.skills else None
        if default and names.given(names.grid[0][0][0], column) is None:
            node = as_a_skill(names, default)
        return node.low if node.constant else None

    def names_read(self, character: Character) -> set[str]:
        """The names that this character's fights need, in any of its stances."""
        return set().union(*self._read_by(character).values())

    def _read_by(self, character: Character) -> dict[Phase, set[str]]:
        """The same by phase, found by compiling its fight against its twin."""
        if character not in self._read:
            read: dict[Phase, set[str]] = {}
            for stance in self.tactics.stances(self.fighter(character), False):
                assembly = self.alone(character, stance)
                assembly.fight()
                read.setdefault("melee", set()).update(assembly.read)
                if self.volleys:
                    read.setdefault("volley", set()).update(assembly.read_in_volleys)
            self._read[character] = read
        return self._read[character]

    def reads(self, characters: Side, name: str) -> bool:
        """Whether these characters' fights depend on this column, such as armour or skill."""
        return any(name in self.names_read(character) for character in characters)

    def columns_read(self, characters: Side) -> set[str]:
        """The roster's columns that these characters' fights may read, and the values from them."""
        read = {*SLOTS.values(), "armour", "health", *OWN_COLUMNS}
        read |= {f"armour_{place}" for place in self.rules.locations}
        for character in characters:
            read |= self.names_read(character)
            read |= {*character.origin.skills.values()}
        return read

    def statistics_used(self, characters: Side) -> list[str]:
        read = self.rules.inputs(name for c in characters for name in self.names_read(c))
        return [key for key in read if key in self.rules.settings.statistics]

    def faults(self, character: Character) -> list[str]:
        """Why a character cannot fight: empty cells, an unknown weapon, or no health."""
        try:
            fighter = self.fighter(character)
            if self.volleys and fighter.volley:
                self.check_kind(fighter.volley)
            needed = ("armour", "health", "skill", "initiative", *OWN_COLUMNS[1:])
            faults = [character.lacks(key) for key in character.unusable if key.startswith(needed)]
            faults += missing([character], self.rules, self.names_read(character))
            if not faults and (health := self.health(character)) <= 0 and not fighter.dead:
                return [f"{character.name} has no health ({health}), and so cannot fight."]
            return faults
        except RollunderError as error:
            return [str(error)]

    def check_kind(self, kind: AttackKind) -> None:
        """A [fight] section has a part for each kind of attack, and may leave some out."""
        settings = self.rules.settings
        if settings.combat is None and getattr(settings.fight, kind) is None:
            raise RollunderError(f"The rule set {self.rules.name} has no [fight.{kind}] section.")

    def admit(self, characters: Side) -> None:
        """Refuse, all in one go, those who cannot fight, and say what the rules will ignore."""
        characters = list(dict.fromkeys(characters))
        refuse_all([fault for character in characters for fault in self.faults(character)])
        tell(characters, self.rules, self.columns_read(characters))
        notice_zeros(characters, self.rules)
        fighters = [*map(self.fighter, characters)]
        self.notice_equipment(characters)
        if not self.volleys and any(fighter.volley for fighter in fighters):
            notice("Ranged and thrown weapons are used only with --volleys.")
        if self.volleys and not any(self.tactics.stances(fighter, True) for fighter in fighters):
            notice("Nobody has a ranged or thrown weapon, so nothing happens in the volleys.")
        notices.notice_situations(self.rules, self.circumstances)
        self.procedure.notice_replaced()
        for step in idle_steps(self.rules.combat) if self.rules.settings.combat else ():
            notice(f"The step {step} changes nothing. Should it go `before` another?")

    def notice_equipment(self, characters: Side) -> None:
        """Say what the steps will not read of these characters, and what they only presume."""
        notices.notice_unread(self.rules, {self.fighter(c): self._read_by(c) for c in characters})
        # Where no step tells a shot from a blow, it changes nothing to take one for the other.
        matters = [c for c in characters if self.names_read(c) & {"ranged", "weapon_ranged"}]
        notices.notice_presumed([*map(self.fighter, matters)])

    def notice_duels(self) -> None:
        notice_ignored("in a duel", targeting=self.circumstances.targeting)

    def keys(self, characters: Side) -> list[str]:
        """The settings that these characters' fights rest on."""
        read = {name for character in characters for name in self.names_read(character)}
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
        kinds = {self.fighter(c).volley for c in characters if self.volleys}
        options = [option for option in ("charge", "ambush") if getattr(self, option)]
        in_play = ["melee", *sorted(filter(None, kinds)), *options]
        return [*keys_in_play(self.rules.settings, in_play), *order]

    def assumed(self, characters: Side) -> list[str]:
        """What these fights rest on, or leave out, that is not a setting."""
        fighters = map(self.fighter, characters)
        chooses = any(len(self.tactics.stances(fighter, False)) > 1 for fighter in fighters)
        assumed = [tactics.HOW] if chooses else []
        if left_out := self.rules.combat.left_out:
            assumed.append(f"Left out: {left_out}.")
        return assumed

    def choices(self, a: Side, b: Side) -> list[str]:
        """What each fighter chose, where it had a choice."""
        told = []
        for own, others in ((a, b), (b, a)):
            for fighter in map(self.fighter, dict.fromkeys(own)):
                by_choice: dict[str, list[str]] = {}
                for foe in map(self.fighter, dict.fromkeys(others)):
                    if chosen := self._chosen(fighter, foe):
                        by_choice.setdefault(chosen, []).append(foe.name)
                for chosen, foes in by_choice.items():
                    against = f" against {listed(foes, 4)}" if len(by_choice) > 1 else ""
                    told.append(f"{fighter.name} chooses {chosen}{against}.")
        return list(dict.fromkeys(told))

    def _chosen(self, fighter: Fighter, foe: Fighter) -> str:
        stance = self.tactics.choose(fighter, [foe], False)
        assert stance is not None
        attack = [stance.attack.name] if len(fighter.attacks["melee"]) > 1 else []
        left_open = [
            (c, value) for c, value in stance.choices if c not in fighter.character.choices
        ]
        return listed([*attack, *(f'the {column} "{value}"' for column, value in left_open)])


@lru_cache(maxsize=1)
def _unpickled(sent: bytes) -> Compiler:
    return Compiler(*pickle.loads(sent))


def _arrived(sent: bytes) -> Compiler:
    """A worker keeps the attacks that it has weighed. Each piece of work brings new characters."""
    compiler = _unpickled(sent)
    compiler.forget()
    return compiler

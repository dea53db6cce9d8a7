"""The [combat] section of a rule file. docs/reference/combat.md describes it."""

# ruff: noqa: RUF012 (pydantic copies each default)

from collections.abc import Iterable
from typing import Annotated, Literal, TypeAlias

from pydantic import ConfigDict, Field, PlainValidator, StrictBool

from rollunder.game.formulas.formula import Formula
from rollunder.game.rules.schema import Faces, Named, Number, Section, Throw, formula_text

Fate: TypeAlias = Literal["fled", "down", "dying", "dead"]
FoeFate: TypeAlias = Literal["foe_fled", "foe_down", "foe_dying", "foe_dead"]
# A formula that may hold dice.
Roll = Annotated[Formula, PlainValidator(lambda text: Formula(formula_text(text), dice=True))]

# A way that a stat block prints something, such as "Pen {penetration}".
Form = Annotated[str, Field(max_length=60)]

FOE = "foe_"
# When the engine runs a rule file's steps.
MOMENTS = ("start", "turn", "attack", "wound", "end_of_round")
# Roster columns that every fight reads, beside health and armour.
OWN_COLUMNS = ("attacks", "flees_at", "rerolls")


class CombatColumn(Section):
    """A roster column that only fights read: a number, or one of a few words."""

    default: Roll | None = None
    one_of: Annotated[list[str], Field(max_length=8)] = []
    headings: list[str] = []
    bracket: str = ""  # the statistic whose cell can give it, as 8 in 50 (8)


class State(Section):
    """A value that each fighter has during a fight, and that steps can set."""

    starts: Roll
    least: Roll | None = None
    most: Roll | None = None
    resets: Literal["each round", "each turn"] | None = None
    per: Literal["location"] | None = None
    lasts: StrictBool = False  # from one fight of an adventure to the next

    @property
    def is_truth(self) -> bool:
        return self.starts.text in ("true", "false")


class Location(Section):
    """A hit location: the rolls that strike it, and any health of its own."""

    on: Faces
    health: Roll | None = None


class Bonus(Section):
    """The damage bonus, which a printed attack may name, halve or leave out."""

    value: Roll
    when: Roll | None = None
    printed: list[str] = []


class WeaponKind(Section):
    """Words that tell an unlisted weapon's kind by its name, and what that kind has."""

    # Any other key is one of `combat.qualities`.
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, StrictBool | Number]

    words: Annotated[list[Form], Field(max_length=100)]
    ranged: StrictBool = False
    bonus: Literal["full", "half", "none"] | None = None
    skill: list[str] = []

    @property
    def entry(self) -> dict[str, object]:
        """What it has, under the keys of a weapon's entry."""
        return {"ranged": self.ranged} | self.model_dump(exclude={"words"}, exclude_unset=True)


class Step(Section):
    """One step of a moment: when it runs, what it tests, and what it then changes."""

    before: str = ""
    when: Roll | None = None
    times: Roll | None = None
    test: Roll | None = None
    modifier: Roll | None = None
    bonus_dice: Roll | None = None
    to_hit: StrictBool | None = None
    let: Named[Roll] = {}
    locate: Roll | None = None
    set: Named[Roll] = {}
    hurt: dict[Literal["foe", "self"], Roll] = {}
    out: dict[Literal[Fate, FoeFate], Roll] = {}
    stop: Roll | None = None


Steps = Annotated[dict[str, Step], Field(max_length=50)]


class Combat(Section):
    health: Roll
    unarmed: str
    attacks: Roll
    order: Annotated[list[Roll], Field(max_length=20)] = []
    initiative: Literal["every round", "once"] = "every round"
    turns_while: Roll | None = None
    charge: str = ""
    left_out: str = ""
    bonus: Bonus | None = None
    columns: Named[CombatColumn] = {}
    qualities: Named[StrictBool | Number] = {}
    printed: Annotated[dict[Form, Named[StrictBool | Number]], Field(max_length=100)] = {}
    traits: Annotated[dict[Form, Named[Number]], Field(max_length=100)] = {}
    weapon_kinds: Annotated[dict[str, WeaponKind], Field(max_length=20)] = {}
    not_damage: Annotated[list[Form], Field(max_length=100)] = []
    damage_with: Named[Throw] = {}
    attack_skills: dict[Literal["melee", "ranged"], list[str]] = {}
    values: Named[Roll] = {}
    state: Annotated[dict[str, State], Field(max_length=30)] = {}
    locations: Annotated[dict[str, Location], Field(max_length=20)] = {}
    start: Steps = {}
    turn: Steps = {}
    attack: Steps = {}
    wound: Steps = {}
    end_of_round: Steps = {}

    def steps(self, moment: str) -> dict[str, Step]:
        """A moment's steps in the order that they run."""
        steps: dict[str, Step] = getattr(self, moment)
        names = list(steps)
        for name, step in steps.items():
            if step.before in steps and step.before != name:
                names.remove(name)
                names.insert(names.index(step.before), name)
        return {name: steps[name] for name in names}

    def behind(self, names: Iterable[str]) -> set[str]:
        """These names, and those that their values read. The foe's foe is the fighter."""
        found, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                if formula := self.values.get(name.removeprefix(FOE)):
                    whose = FOE if name.startswith(FOE) else ""
                    waiting += [(whose + read).removeprefix(FOE + FOE) for read in formula.names]
        return found

    @property
    def kills(self) -> bool:
        """Whether any step can leave a fighter dying or dead."""
        fates = (fate for m in MOMENTS for step in self.steps(m).values() for fate in step.out)
        return any(fate.endswith(("dying", "dead")) for fate in fates)

    @property
    def skills(self) -> set[str]:
        """The columns that a step tests, itself or through a value."""
        tests = (step.test for moment in MOMENTS for step in self.steps(moment).values())
        read = self.behind(name for test in tests if test for name in test.names)
        names = {name.removeprefix(FOE) for name in read}
        return {name for name in names & self.columns.keys() if not self.columns[name].one_of}

    @property
    def health_by_location(self) -> bool:
        return any(location.health for location in self.locations.values())

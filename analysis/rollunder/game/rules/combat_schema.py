"""The [combat] section of a rule file. docs/reference/combat.md describes it."""

# ruff: noqa: RUF012 (pydantic copies each default)

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator, StrictBool, model_validator

from rollunder import limits, parsing
from rollunder.errors import RollunderError, quoted
from rollunder.game.formulas.formula import Formula
from rollunder.game.formulas.syntax import TABLE
from rollunder.game.rules.schema import Faces, Named, Number, Price, Section, Throw, formula_text

Fate: TypeAlias = Literal["fled", "down", "dying", "dead"]
FoeFate: TypeAlias = Literal["foe_fled", "foe_down", "foe_dying", "foe_dead"]
ItsFate: TypeAlias = Literal["its_fled", "its_down", "its_dying", "its_dead"]
Standing: TypeAlias = Literal["standing", "foe_standing", "its_standing"]
# A formula that may hold dice.
Roll = Annotated[Formula, PlainValidator(lambda text: Formula(formula_text(text), dice=True))]

# A way that a stat block prints something, such as "Pen {penetration}".
Form = Annotated[str, Field(max_length=60)]

# Before a name, either means the other fighter's. `spellings.py` says where they differ.
FOE, ITS = "foe_", "its_"
# When the engine runs a rule file's steps.
MOMENTS = ("start", "turn", "actions", "attack", "wound", "end_of_round", "after")
ROUTINE = "routines."  # starts the key of steps that run only when another step does them
# The qualities that [shooting] gives every weapon.
OF_SHOOTING = {"shots": 0, "reload": 0, "pistol": False, "shots_last": False}
WAYS_OF_TARGETING = ("random", "first", "weakest")
ROWS = ("front", "back")
# Roster columns that every fight reads, beside health and armour.
OWN_COLUMNS = ("attacks", "flees_at", "rerolls")


class TableRow(NamedTuple):
    """A row of a look-up table. An end is None where the row has no limit."""

    low: int | None
    high: int | None
    result: Formula


def _table(setting: object) -> list[TableRow]:
    """From keys as rulebooks print them: "up to 64", "65-84", "85" and "86+"."""
    if not (isinstance(setting, dict) and setting):
        raise RollunderError('A table needs rows, such as "1-3" = "D6".')
    limits.at_most(len(setting), 101, "rows in a table")
    number = r"(-?\d{1,9})"
    dash = r" ?(?:-|\N{EN DASH}|\.\.|to) ?"
    forms = rf"up to {number}|{number} or less|{number}(?:{dash}{number}|( ?\+| or more))?"
    rows = []
    for key, result in setting.items():
        if not (found := re.fullmatch(forms, key.strip().lower())):
            raise RollunderError(f'{quoted(key)} is no row. Write "up to 4", "5-8", "9" or "10+".')
        up_to, or_less, first, last, or_more = found.groups()
        last = None if or_more else up_to or or_less or last or first
        # Rulebooks print 91-00 for 91 to 100.
        low, high = (int("100" if end == "00" else end) if end else None for end in (first, last))
        if low is not None and high is not None and low > high:
            raise RollunderError(f"The row {quoted(key)} runs backwards.")
        rows.append(TableRow(low, high, Formula(formula_text(result), dice=True)))
    rows.sort(key=lambda row: (row.low is not None, row.low))
    for row, following in itertools.pairwise(rows):
        if row.high is None or following.low is None or following.low <= row.high:
            raise RollunderError("Two of its rows share a number.")
        if following.low > row.high + 1:
            raise RollunderError(f"It has no row for {row.high + 1}.")
    return rows


Table = Annotated[list[TableRow], PlainValidator(_table)]
Words = Annotated[list[str], Field(min_length=1, max_length=20)]  # the first is the default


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
    remembers: Literal["foe", "ally"] | None = None  # a fighter, until either of the two is out

    @model_validator(mode="before")
    @classmethod
    def _nobody_at_first(cls, keys: object) -> object:
        if not (isinstance(keys, dict) and "remembers" in keys):
            return keys
        if others := sorted(keys.keys() - {"remembers", "resets"}):
            raise RollunderError(f"A state that remembers a fighter cannot have {others[0]}.")
        return {"starts": 0, **keys}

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
    __pydantic_extra__: dict[str, StrictBool | Number | str]

    words: Annotated[list[Form], Field(max_length=100)]
    ranged: StrictBool = False
    bonus: Literal["full", "half", "none"] | None = None
    skill: list[str] = []

    @property
    def entry(self) -> dict[str, object]:
        """What it has, under the keys of a weapon's entry."""
        return {"ranged": self.ranged} | self.model_dump(exclude={"words"}, exclude_unset=True)


class Preference(Section):
    """Whom to choose among several. Those who are level are chosen among at random."""

    where: Roll | None = None
    least: Roll | None = None
    most: Roll | None = None


class Pick(Preference):
    among: str = Field(alias="from")  # allies, foes, or a state that remembers a fighter
    count: Roll | None = None


class Step(Section):
    """One step of a moment: when it runs, what it tests, and what it then changes."""

    before: str = ""
    when: Roll | None = None
    uses: Roll | None = None
    lasts: StrictBool = False  # whether spent uses carry over, from one fight of an adventure
    pick: Pick | None = None
    redirect: StrictBool = False
    times: Roll | None = None
    test: Roll | None = None
    modifier: Roll | None = None
    bonus_dice: Roll | None = None
    to_hit: StrictBool | None = None
    let: Named[Roll] = {}
    locate: Roll | None = None
    set: Named[Roll] = {}
    hurt: dict[Literal["foe", "it", "self"], Roll] = {}
    out: dict[Literal[Fate, FoeFate, ItsFate], Roll] = {}
    becomes: dict[Literal[Standing, Fate, FoeFate, ItsFate], Roll] = {}
    do: str = ""
    swap: StrictBool = False
    until: Roll | None = None
    stop: Roll | None = None

    @property
    def acts(self) -> bool:
        """Whether it changes anything but the names that later steps can read."""
        changes = self.set or self.hurt or self.out or self.becomes
        return bool(changes or self.locate or self.do or self.redirect)

    @property
    def shares_its_names(self) -> bool:
        """Whether later steps can read its test and its `let`. Not if it can run several times."""
        return not (self.times or self.pick)


Steps = Annotated[dict[str, Step], Field(max_length=50)]


class Parts(Section):
    """What both a [combat] section and a talent can hold."""

    values: Named[Roll] = {}
    state: Annotated[dict[str, State], Field(max_length=30)] = {}
    tables: Annotated[dict[str, Table], Field(max_length=50)] = {}
    routines: Annotated[dict[str, Steps], Field(max_length=50)] = {}
    start: Steps = {}
    turn: Steps = {}
    actions: Steps = {}
    attack: Steps = {}
    wound: Steps = {}
    end_of_round: Steps = {}
    after: Steps = {}


def _requirement(setting: object) -> Formula:
    """A condition, or a list of those that must all hold."""
    if isinstance(setting, list):
        return Formula(" and ".join(f"({formula_text(each)})" for each in setting) or "true")
    return Formula(formula_text(setting))


class Talent(Parts):
    says: str = ""
    cost: Price | None = None
    adds: Named[Number] = {}  # to statistics, columns, health, armour and attacks
    # Who may take it. These bind advice, but not a fight, in which a sheet is played as it is.
    requires: Annotated[Formula, PlainValidator(_requirement)] | None = None
    excludes: Annotated[list[str], BeforeValidator(parsing.names), Field(max_length=200)] = []


class Combat(Parts):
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
    qualities: Named[StrictBool | Number | Words] = {}
    printed: Annotated[dict[Form, Named[StrictBool | Number | str]], Field(max_length=100)] = {}
    traits: Annotated[dict[Form, Named[Number]], Field(max_length=100)] = {}
    weapon_kinds: Annotated[dict[str, WeaponKind], Field(max_length=20)] = {}
    not_damage: Annotated[list[Form], Field(max_length=100)] = []
    damage_with: Named[Throw] = {}
    attack_skills: dict[Literal["melee", "ranged"], list[str]] = {}
    locations: Annotated[dict[str, Location], Field(max_length=20)] = {}
    targeting: Annotated[dict[str, Preference], Field(max_length=20)] = {}
    measures: Annotated[dict[str, Roll], Field(max_length=20)] = {}

    @property
    def lists_of_steps(self) -> list[str]:
        """The key of each moment and each routine."""
        return [*MOMENTS, *(ROUTINE + name for name in self.routines)]

    def every_step(self) -> Iterator[Step]:
        return (step for key in self.lists_of_steps for step in self.steps(key).values())

    def steps(self, key: str) -> dict[str, Step]:
        """A moment's or a routine's steps, in the order that they run."""
        name = key.removeprefix(ROUTINE)
        steps: dict[str, Step] = getattr(self, key) if name == key else self.routines[name]
        names = list(steps)
        for name, step in steps.items():
            if step.before in steps and step.before != name:
                names.remove(name)
                names.insert(names.index(step.before), name)
        return {name: steps[name] for name in names}

    def behind(self, names: Iterable[str]) -> set[str]:
        """These names, and what their values and tables read. The foe's foe is the fighter."""
        found, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                whose = next((each for each in (FOE, ITS) if name.startswith(each)), "")
                for formula in self._formulas_of(
                    name if name in self.values else name[len(whose) :]
                ):
                    waiting += [(whose + read).removeprefix(FOE + FOE) for read in formula.names]
        return found

    def _formulas_of(self, name: str) -> list[Formula]:
        if name.endswith(TABLE):
            return [row.result for row in self.tables.get(name.removesuffix(TABLE), ())]
        return [self.values[name]] if name in self.values else []

    @property
    def words(self) -> dict[str, list[str]]:
        """The qualities that are one of a few words."""
        return {name: each for name, each in self.qualities.items() if isinstance(each, list)}

    @property
    def kills(self) -> bool:
        """Whether any step can leave a fighter dying or dead."""
        fates = (fate for step in self.every_step() for fate in (*step.out, *step.becomes))
        return any(fate.endswith(("dying", "dead")) for fate in fates)

    @property
    def takes_out_in_attacks(self) -> bool:
        """Whether an attack can give a fate without a wound."""
        routines = (step for steps in self.routines.values() for step in steps.values())
        return any(step.out for step in (*self.attack.values(), *routines))

    @property
    def skills(self) -> set[str]:
        """The columns that a step tests, itself or through a value."""
        tests = (step.test for step in self.every_step())
        read = self.behind(name for test in tests if test for name in test.names)
        names = {name.removeprefix(FOE) for name in read}
        return {name for name in names & self.columns.keys() if not self.columns[name].one_of}

    @property
    def health_by_location(self) -> bool:
        return any(location.health for location in self.locations.values())

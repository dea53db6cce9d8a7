"""What each name in a combat formula means, in each cell of a program."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from rollunder import limits
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.arithmetic import Arithmetic, Quotient, first_die
from rollunder.game.combat.compile.cast import Cells
from rollunder.game.combat.fighter import Stance
from rollunder.game.combat.model import CHANGE
from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.nodes import ACTOR, Node
from rollunder.game.dice.notation import Dice
from rollunder.game.formulas.formula import Formula
from rollunder.game.roster.derived import way_to
from rollunder.game.roster.zeros import stopping
from rollunder.game.rules.combat_schema import FOE, ITS
from rollunder.game.rules.derivation import derive
from rollunder.game.rules.names import choice_name
from rollunder.game.rules.rules import Rules

MOST_ATTACKS = 20

_OF_THE_WEAPON: dict[str, Callable[[Stance], Dice | int]] = {
    "weapon": lambda stance: stance.attack.weapon.damage,
    "weapon_die": lambda stance: first_die(stance.attack.weapon.damage)[0],
    "weapon_rest": lambda stance: first_die(stance.attack.weapon.damage)[1],
    "weapon_modifier": lambda stance: stance.attack.weapon.modifier,
    "weapon_minimum": lambda stance: stance.attack.weapon.minimum,
    "weapon_parry": lambda stance: stance.attack.weapon.parry,
    "weapon_ranged": lambda stance: stance.ranged,
    "ranged": lambda stance: stance.ranged,
    "thrown": lambda stance: stance.kind == "thrown",
}


def _own_attacks(stance: Stance) -> Dice | int | None:
    count = stance.fighter.cell("attacks")
    if isinstance(count, int) and count > MOST_ATTACKS:
        raise RollunderError(
            f"{stance.fighter.name} has {count} attacks, and a turn has at most {MOST_ATTACKS}."
        )
    return count


class FightContext(NamedTuple):
    """What a program knows of the fight that it is in."""

    sides: tuple[int, int] = (0, 1)  # by role: 0 for A, 1 for B
    sizes: tuple[int, int] = (1, 1)
    volley: bool = False
    ambushed: int | None = None
    changed: frozenset[str] = frozenset()  # side A's values that differ from trial to trial
    before_the_fight: bool = False  # no weapon is in use yet, so a quality may come from any


class FightNames(Arithmetic):
    """Gives each name its node, as it stands at one point of one program.

    A name is read for `role` and at `location`. It is looked for among the steps' own names
    (`locals`), then those that the rule file declares, then the built-in ones, and last the sheet.
    """

    def __init__(self, rules: Rules, cells: Cells, context: FightContext, build: Builder) -> None:
        super().__init__(build, rules.settings.rounding)
        self.rules, self.combat, self.cells, self.context = rules, rules.combat, cells, context
        self.places = list(self.combat.locations)
        self.role = ACTOR
        self.location: Node | None = None
        self.locals: dict[str, Node] = {}  # from tests and `let`, and such as `wound`
        self.read: set[str] = set()  # the names of the rule file and the roster that were needed
        # Each state's value as last read or set, by name, role and location.
        self.latest: dict[tuple[str, int, Node | None], Node] = {}
        self.bounds: dict[str, tuple[int, int]] = {}  # the least and most of each state
        self.choices = {
            choice_name(name, choice): (name, choice)
            for name, column in self.combat.columns.items()
            for choice in column.one_of
        }
        self.words = {
            choice_name(name, word): (name, word)
            for name, words in self.combat.words.items()
            for word in words
        }

    @contextmanager
    def of(self, role: int) -> Iterator[None]:
        """Read the names of the fighter in this role."""
        outer, self.role = self.role, role
        try:
            yield
        finally:
            self.role = outer

    @contextmanager
    def at(self, location: Node | None) -> Iterator[None]:
        """Read armour and states at this location."""
        outer, self.location = self.location, location
        try:
            yield
        finally:
            self.location = outer

    def sheet(self, read: Callable[[Stance], Dice | int | None]) -> Node:
        """Something that each fighter's sheet gives, as a node: dice, a table or a constant."""
        stances, which = self.cells.roles[self.role]

        def of_one(number: int, stance: Stance) -> Dice | int:
            try:
                return read(stance) or 0
            except RollunderError:
                # A fault counts only where the guards let it be read.
                if self.live[which == number].any():
                    raise
                return 0

        found = [of_one(*each) for each in enumerate(stances)]
        if any(isinstance(each, Dice) for each in found):
            return self.thrown(found, which)
        return self.build.sheet(np.array(found, np.int64)[which])

    def either(
        self, given: Callable[[Stance], Dice | int | None], default: Callable[[], Node]
    ) -> Node:
        """What the roster gives, and otherwise the rules' default."""
        has = self.sheet(lambda stance: given(stance) is not None)
        if has.low:
            return self.sheet(given)
        with self.only_if(self.build.negated(has)):
            return self.build.op("if", has, self.sheet(given), default())

    def named(self, name: str) -> Node:
        if name in self.locals:
            return self.locals[name]
        if name.startswith(FOE) or (name.startswith(ITS) and name not in self.rules.own_names):
            with self.of(1 - self.role):
                return self.named(name.partition("_")[2])
        return self.memoized((name, self.role, self.location), lambda: self._meaning(name))

    def _meaning(self, name: str) -> Node:
        self.read.add(name.removeprefix("sheet_"))
        found = self._declared(name) or self._built_in(name) or self._of_the_fight(name)
        if found:
            return found
        key = name if name in self.rules.character_names else name.removeprefix("sheet_")
        if key in self.rules.character_names:
            return self.of_the_sheet(self.rules.character_names[key])
        if found := self.tactical(name):
            return found
        state, location = self.located(name)
        if state == name:
            # One of an attack's names, in a wound that no attack caused.
            return self.zero
        with self.at(location):
            return self.named(state)

    def tactical(self, name: str) -> Node | None:
        """The names that need a whole fight around the fighter. Outside one, they are false."""
        return self.one if name == "fate_standing" else None

    def function(self, name: str, trees: list[ast.expr]) -> Node:
        """The row of one of the rules' tables that a number falls in."""
        if name not in self.combat.tables:
            return super().function(name, trees)
        op, constant, rows = self.build.op, self.build.constant, self.combat.tables[name]
        number = self.build.settled(self.rounded(self.exact(trees[0]), self.rounding))
        what = f"A number for the table {name}"
        if rows[0].low is not None:
            number = self.at_least(number, rows[0].low, what)
        if rows[-1].high is not None:
            number = self.at_most(number, rows[-1].high, what)
        found: Node | None = None
        for row in reversed(rows):
            from_here = self.one if row.low is None else op("<=", constant(row.low), number)
            up_to_here = self.one if row.high is None else op("<=", number, constant(row.high))
            if self.build.possible(here := op("and", from_here, up_to_here)).high:
                with self.only_if(here), self.build.under(row.low):
                    result = self.whole(row.result)
                found = op("if", up_to_here, result, found) if found else result
        return found or self.zero

    @property
    def reads_changes(self) -> bool:
        return bool(self.context.changed)

    @property
    def _changed(self) -> frozenset[str]:
        """Those of the fighter whose names are being read."""
        return frozenset() if self.context.sides[self.role] else self.context.changed

    def of_the_sheet(self, key: str) -> Node:
        """A value of the roster, with whatever an adventure's earlier steps have changed."""
        changed = self._changed

        def rests_on_a_change(name: str) -> bool:
            return bool(changed and changed & {*way_to(self.rules, name)[:-1]})

        def given(name: str) -> Node:
            value = self.sheet(lambda stance: stance.fighter.profile[name])
            return self.build.op("+", value, self.change(name))

        def evaluate(name: str, formula: Formula, scope: dict[str, Node]) -> Node:
            if not rests_on_a_change(name):
                return given(name)
            value = self.whole(formula, scope)
            total = self.build.op("+", value, self.change(name))
            if name not in changed:
                return total
            # A derived value can fall after it was lowered, and still stops at 0.
            return self.build.op("max", total, self.build.op("min", value, self.zero))

        if rests_on_a_change(key):
            return derive(self.rules, [key], given, evaluate)[key]
        return given(key)

    def change(self, key: str) -> Node:
        """How far an adventure has moved a value. It is a state, since it differs by trial."""
        return self.state(CHANGE + key) if key in self._changed else self.zero

    def stopped(self, what: str) -> Node:
        """Whether a statistic at zero stops actions, attacks, or the tests of the value `what`."""
        op, found = self.build.op, self.zero
        for key in stopping(self.rules, what):
            printed = self.sheet(lambda s: s.fighter.character.numbers.get(key, 1))  # noqa: B023
            found = op("or", found, op("<=", op("+", printed, self.change(key)), self.zero))
        return found

    def with_change(self, value: Node, column: str) -> Node:
        """A column's value, and any change to the roster's cell that each fighter takes it from."""

        def cell(stance: Stance) -> str | None:
            fighter = stance.fighter
            name = fighter.skill_for(stance.attack, stance.ranged) if column == "skill" else column
            return name and fighter.column(name)

        for key in sorted(self._changed):
            if (uses := self.sheet(lambda stance: key in (column, cell(stance)))).high:  # noqa: B023
                value = self.build.op("+", value, self.build.op("*", uses, self.change(key)))
        return value

    def located(self, name: str) -> tuple[str, Node | None]:
        """A name without its location, as in health_head, and the location that is meant."""
        for number, place in sorted(enumerate(self.places), key=lambda pair: -len(pair[1])):
            if name.endswith(f"_{place}") and name not in self.combat.state:
                return name.removesuffix(f"_{place}"), self.build.constant(number)
        return name, self.location

    def _declared(self, name: str) -> Node | None:
        combat = self.combat
        if name in combat.values:
            return self.whole(combat.values[name])
        if name in combat.state and combat.state[name].remembers:
            # Only whether it does, since a fighter's number would tell the sides apart.
            return self.build.truth(self.state(name))
        if name in combat.state or name == "health":
            return self.state(name)
        if name in self.rules.talents:
            return self.sheet(lambda stance: name in stance.fighter.character.talents)
        if name in self.words:
            quality, word = self.words[name]
            self.read.add(quality)
            return self.sheet(lambda stance: self._quality(stance, quality) == word)
        if name in combat.qualities:
            return self.sheet(lambda stance: int(self._quality(stance, name)))
        if (
            (column := name.removesuffix("_given")) in combat.columns
            and name not in self.choices
            and name != column
            and name not in self.rules.own_names
        ):
            return self.sheet(lambda stance: stance.fighter.gives(column))
        if name in self.choices:
            return self.sheet(lambda stance: self.choices[name] in stance.choices)
        return (
            self.with_talents(self.column(name, self.whole), name)
            if name in combat.columns
            else None
        )

    def with_talents(self, value: Node, key: str) -> Node:
        """A column's value, and what each fighter's talents add to it."""
        if not self.rules.talents:
            return value
        added = self.sheet(lambda stance: stance.fighter.character.added(key, self.rules))
        return self.build.op("+", value, added)

    def _quality(self, stance: Stance, name: str) -> int | str:
        """Of the weapon in hand. Before the fight, failing that, of one that will be."""
        attacks = [stance.attack]
        if self.context.before_the_fight:
            attacks += stance.fighter.attacks["melee"]
        for attack in attacks:
            if name in (qualities := attack.weapon.model_extra or {}):
                found: int | str = qualities[name]
                return found
        default = self.combat.qualities[name]
        return default[0] if isinstance(default, list) else default

    def column(self, name: str, default: Callable[[Formula], Node]) -> Node:
        """The roster's cell, or else the column's default."""
        formula = self.combat.columns[name].default

        def lacking(stance: Stance) -> int:
            lacks = stance.fighter.character.lacks(stance.fighter.column(name))
            usual = self.combat.attack_skills.get("ranged" if stance.ranged else "melee", [])
            if name == "skill" and (others := [*stance.attack.weapon.skill, *usual]):
                lacks += f" {stance.fighter.name}'s attack could also use {others[0]}."
            raise RollunderError(lacks)

        value = self.either(
            lambda stance: self.given(stance, name),
            lambda: default(formula) if formula else self.sheet(lacking),
        )
        return self.with_change(value, name)

    @staticmethod
    def given(stance: Stance, name: str) -> Dice | int | None:
        """What the roster gives for a column. `skill` is that of the attack in hand."""
        fighter = stance.fighter
        return (
            fighter.chance(stance.attack, stance.ranged) if name == "skill" else fighter.cell(name)
        )

    def _built_in(self, name: str) -> Node | None:
        if name in _OF_THE_WEAPON:
            return self.sheet(_OF_THE_WEAPON[name])
        match name:
            case "base_health":
                health = self.either(
                    lambda s: s.fighter.number("health"), lambda: self.whole(self.combat.health)
                )
                return self.with_talents(health, "health")
            case "full_health" if self.combat.health_by_location:
                return self.by_location(name, lambda n: self._full_health(self.places[n]))
            case "full_health":
                return self.named("base_health")
            case "armour" if self.location is not None:
                return self.by_location(name, self._armour)
            case "armour":
                general = self.with_talents(self.sheet(lambda s: s.fighter.number(name)), name)
                return self._worn(general, name)
            case "most_armour":
                everywhere = map(self._armour, range(len(self.places) or 1))
                return reduce(partial(self.build.op, "max"), everywhere)
            case "attacks":
                count = self.either(_own_attacks, lambda: self.whole(self.combat.attacks))
                count = self.build.op("+", self.with_talents(count, name), self.change(name))
                with self.inside(self.combat.attacks):
                    return self.within(count, 0, MOST_ATTACKS, "The attacks in a turn")
            case "bonus":
                return self._bonus()
            case "parry":
                return self.named("foe_weapon_parry")
        return None

    def _full_health(self, place: str) -> Node:
        own = self.combat.locations[place].health
        health = self.either(
            lambda stance: stance.fighter.number(f"health_{place}"),
            lambda: self.whole(own) if own else self.named("base_health"),
        )
        return self.build.op("+", health, self.change(f"health_{place}"))

    def _armour(self, location: int) -> Node:
        printed = self.sheet(lambda stance: stance.fighter.armour[location])
        return self._worn(printed, "armour", *(f"armour_{p}" for p in self.places[location:][:1]))

    def _worn(self, printed: Node, *keys: str) -> Node:
        """Armour with the changes to these values, which cannot take it below 0."""
        op = self.build.op
        total = reduce(partial(op, "+"), map(self.change, keys), printed)
        return printed if total is printed else op("max", total, op("min", printed, self.zero))

    def _bonus(self) -> Node:
        """The damage bonus. A weapon takes none, half or all of it, so it is counted in halves."""
        if (bonus := self.combat.bonus) is None:
            return self.zero
        op, two = self.build.op, self.build.constant(2)
        halves = self.either(
            lambda stance: {"none": 0, "half": 1, "full": 2, None: None}[
                stance.attack.weapon.bonus
            ],
            lambda: op("*", self.holds(bonus.when), two) if bonus.when else two,
        )
        if not halves.high:
            return self.zero
        with self.only_if(self.build.truth(halves)):
            value = self.whole(bonus.value)
        return value if halves is two else self.rounded(Quotient(op("*", value, halves), two), "up")

    def _of_the_fight(self, name: str) -> Node | None:
        """The names that are about the fight or the game, and not about a sheet."""
        build, context = self.build, self.context
        side = context.sides[self.role]
        outcomes = [outcome.name for outcome in self.rules.settings.test.outcomes]
        if name in ("allies", "foes"):
            side ^= name == "foes"
            return build.given("standing", 0, context.sizes[side], role=side)
        if name == "round_number":
            return self.round_number()
        if name in ("volley", "ambushed"):
            return build.constant(
                int(context.volley if name == "volley" else context.ambushed == side)
            )
        if name in ("nth", "nth_attack"):
            return self.one
        if name in self.rules.character_names:
            return None
        if name in outcomes:
            return build.constant(len(outcomes) - 1 - outcomes.index(name))
        if name in self.places:
            return build.constant(self.combat.locations[name].on[0])
        if name.startswith("at_") and name[3:] in self.places:
            return self.by_location(name, lambda n: build.constant(int(self.places[n] == name[3:])))
        return None

    def round_number(self) -> Node:
        return self.build.given("round", 1, limits.ROUNDS)

    def by_location(self, name: str, value_at: Callable[[int], Node]) -> Node:
        """The value for the present location, from that for each location's number."""
        location = self._location_for(name)
        if location.constant:
            return value_at(location.low)
        values = [*map(value_at, range(len(self.places)))]
        if all(value.constant for value in values):
            return self.build.lookup(np.array([value.low for value in values]), location)
        found = values[-1]
        for number, value in enumerate(values[:-1]):
            here = self.build.op("==", location, self.build.constant(number))
            found = found if value is values[-1] else self.build.op("if", here, value, found)
        return found

    def _location_for(self, name: str) -> Node:
        if self.location is None:
            raise RollunderError(
                f"{self.build.place}: {name} needs a location. Locate the blow in an earlier step, "
                f"or name one, as in {name}_{self.places[0]}."
            )
        return self.location

    def is_located(self, state: str) -> bool:
        if state == "health":
            return self.combat.health_by_location
        return state in self.combat.state and self.combat.state[state].per is not None

    def each_location(self, state: str) -> Iterator[None]:
        """Go to each location on which a state has a value of its own.

        With one value for all, health is read at the first location, and any other state at none.
        """
        once = self.zero if state == "health" else None
        every = map(self.build.constant, range(len(self.places)))
        for location in every if self.is_located(state) else [once]:
            with self.at(location):
                yield

    def where(self, state: str) -> Node | None:
        """The present location, if this state is kept by location."""
        return self._location_for(state) if self.is_located(state) else None

    def state(self, name: str) -> Node:
        """A state as it is at this point of the program."""
        if name not in self.bounds:
            raise RollunderError(
                f"{self.build.place}: {name} is not known before the fight begins."
            )
        location = self.where(name)
        if (key := (name, self.role, location)) not in self.latest:
            args = () if location is None else (self.build.runnable(location),)
            node = Node("state", args, *self.bounds[name], label=name, role=self.role)
            self.latest[key] = self.build.new(node)
        return self.latest[key]

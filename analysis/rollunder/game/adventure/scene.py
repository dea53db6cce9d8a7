"""Compiles what a party does outside its fights, with the combat compiler.

A scene is a fight with no turns: the party is side A, and side B is one stand-in. So a step's
formulas, picks and wounds are compiled and run just as those of a combat are.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import ClassVar, cast

import numpy as np

from rollunder import limits
from rollunder.arrays import Ints
from rollunder.errors import RollunderError
from rollunder.game.adventure.values import FULL_HEALTH, HEALTH, LOST, OF_THE_ROLL, VALUE, Values
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.compile.cast import Cast
from rollunder.game.combat.compile.initiative import order_part
from rollunder.game.combat.compile.keys import Watch
from rollunder.game.combat.compile.line_ups import AsGiven, LineUps
from rollunder.game.combat.compile.sides import SideNames
from rollunder.game.combat.endings import DOWN
from rollunder.game.combat.fighter import Fighter, Stance
from rollunder.game.combat.model import CHANGE, REROLLS, SHOTS_FIRED, USES, Fight, Troop
from rollunder.game.combat.program.instructions import Program
from rollunder.game.combat.program.nodes import NOBODY, OPPONENT, Node
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.roster.characters import Character
from rollunder.game.rules.combat_schema import FOE, Pick
from rollunder.game.rules.layers import Layer
from rollunder.game.rules.names import ROLLED
from rollunder.game.rules.rules import Rules

# A game with no fights has no combat to compile under, so it borrows the least that there can be.
_NO_COMBAT = {"combat": {"health": "1", "unarmed": "1", "attack": {"attack": {"test": "0"}}}}
_MOST_OF_A_ROLL = 100 * limits.VALUE


class SceneNames(SideNames):
    """A combat's names, and those that `Values.formula` has put into one spelling."""

    @property
    def scene(self) -> "Scene":
        return cast(Scene, self.setup)

    def named(self, name: str) -> Node:
        if name.startswith(FOE) and self.cast.others is None and not self.scene.in_a_wound:
            raise RollunderError(f"{self.build.place}: this reads a foe, and there is none here.")
        return super().named(name)

    def _meaning(self, name: str) -> Node:
        if name.startswith(LOST):
            return self.state(name)
        return (
            self.value(name.removeprefix(VALUE))
            if name.startswith(VALUE)
            else super()._meaning(name)
        )

    def state(self, name: str) -> Node:
        self.scene.insist_on(name)
        return super().state(name)

    def value(self, key: str) -> Node:
        """One of `Values.keys`, as it now is."""
        op, values = self.build.op, self.scene.values
        if key in values.own:
            return op("+", self.build.constant(values.own[key]), self.change(key))
        if values.fights and key in (HEALTH, FULL_HEALTH):
            self.scene.insist_on(HEALTH)
            total = reduce(partial(op, "+"), self.on_each_location(key))
            is_out = op("<=", self.build.constant(DOWN), self.fate())
            return op("if", is_out, op("max", total, self.zero), total) if key == HEALTH else total
        if key in self.rules.character_names:
            return self.of_the_sheet(key)
        if values.fights and key == "initiative":
            return order_part(0, self)
        if values.fights and key == "armour":
            # Where only locations have any, the best stands for them.
            is_given = self.sheet(lambda stance: stance.fighter.number(key) is not None)
            return op("if", is_given, self.named(key), self.named("most_armour"))
        if values.fights and (
            key in values.columns or key == "attacks" or key.startswith("armour_")
        ):
            return self.named(values.columns.get(key, key))
        return op("+", self.sheet(partial(_cell, key)), self.change(key))

    def on_each_location(self, name: str) -> list[Node]:
        """Health or full health, on each location that has its own."""
        return [self.named(name) for _ in self.each_location(HEALTH)]

    def start_of(self, state: str) -> list[Node]:
        """What a state would start at now, on each location that has its own."""
        if state == HEALTH:
            return self.on_each_location(FULL_HEALTH)
        return [self.whole(self.combat.state[state].starts) for _ in self.each_location(state)]


def _cell(key: str, stance: Stance) -> int:
    character = stance.fighter.character
    if key not in character.numbers and key != "flees_at":
        raise RollunderError(character.lacks(key))
    return character.numbers.get(key, 0)


@dataclass(kw_only=True)
class Scene(Assembly):
    """One party outside its fights. `changed` has every value that any step can change."""

    values: Values
    lost: frozenset[str]  # the values of which some step reads the loss
    # By state, why its start cannot be worked out. That matters only to a step that needs it.
    unknown: dict[str, str] = field(default_factory=dict)
    in_a_wound: bool = False  # while the game's own steps are compiled, which may read the stand-in
    names_class: ClassVar[type[SideNames]] = SceneNames

    @staticmethod
    def of(
        party: Sequence[Character],
        values: Values,
        changed: Iterable[str],
        lost: Iterable[str],
        watch: Watch,
    ) -> "Scene":
        rules = values.rules
        rules = rules if values.fights else rules.with_layer(Layer("", _NO_COMBAT))
        stances = {each: _fighter(each, rules).usual for each in dict.fromkeys(party)}
        kinds = tuple(stances[each] for each in party)
        line_ups = LineUps([(kinds, kinds[:1])], AsGiven())
        return Scene(
            Circumstances(),
            Procedure(rules),
            line_ups,
            watch,
            frozenset(changed),
            values=values,
            lost=frozenset(lost),
        )

    # What the party starts with.

    def insist_on(self, state: str) -> None:
        if state in self.unknown:
            raise RollunderError(self.unknown[state])

    def _if_known(self, state: str, work_out: Callable[[], object]) -> bool:
        try:
            if self.values.fights:
                self.rules.check_combat()
            work_out()
        except RollunderError as error:
            self.unknown[state] = str(error)
        return state not in self.unknown

    @cached_property
    def full_health(self) -> Ints:
        if self._if_known(HEALTH, lambda: super(Scene, self).full_health):
            return super().full_health
        return np.ones((1, sum(self.sizes), 1), int)

    def _start_of(self, name: str) -> tuple[Ints, int, int]:
        own = partial(super()._start_of, name)
        return own() if self._if_known(name, own) else (np.zeros_like(self.full_health[:1]), 0, 0)

    @cached_property
    def starts(self) -> dict[str, Ints]:
        starts = super().starts
        for key in self.lost:
            self.bounds[LOST + key] = 0, limits.WORKED_OUT
            starts[LOST + key] = np.zeros(self.full_health[:1].shape, np.int32)
        for name in self.unknown.keys() - {HEALTH}:
            del self.bounds[name], starts[name]
        return starts

    @cached_property
    def carried(self) -> list[str]:
        """The states that go from one fight to the next."""
        combat = self.combat
        lasting = [name for name, state in combat.state.items() if state.lasts]
        lasting += [
            f"{USES}{key}.{name}"
            for key in combat.lists_of_steps
            for name, step in combat.steps(key).items()
            if step.lasts
        ]
        lasting += [name for name, whose in self.lasting_shots.items() if whose]
        known = self.starts.keys() - self.unknown.keys() if self.values.fights else set()
        return [name for name in (HEALTH, REROLLS, *lasting) if name in known]

    @cached_property
    def lasting_shots(self) -> dict[str, list[int]]:
        """For each state that counts a weapon's shots, the members for whom it lasts."""
        found: dict[str, list[int]] = {n: [] for n in self.starts if n.startswith(SHOTS_FIRED)}
        for member in self.line_ups.members(0):
            fighter = self._fighter_at(member)
            for stance, *_ in fighter.slots(volley=True):
                if (number := fighter.magazine(stance)) is not None and stance.of_shooting(
                    "shots_last"
                ):
                    found[f"{SHOTS_FIRED}{number}"].append(member)
        return found

    def _fighter_at(self, member: int) -> Fighter:
        return self.line_ups.kinds[int(self.line_ups.kind_at[member, 0])].fighter

    # Programs that work formulas out.

    def for_members(
        self, members: Sequence[int], others: Sequence[int] = (), rolled: Container[str] = ()
    ) -> SceneNames:
        """What formulas mean for these members, where any of `others` may be the one picked.

        Whoever runs the program supplies those of a roll's names that are `rolled`.
        """
        self.starts  # noqa: B018 (working these out gives the states their bounds)
        among = self.line_ups.among
        names = cast(
            SceneNames, self.names(Cast(among(members), among(others) if others else None))
        )
        for name in (OF_THE_ROLL + name for name in ROLLED if name in rolled):
            names.locals[name] = names.build.given(name, -_MOST_OF_A_ROLL, _MOST_OF_A_ROLL)
        return names

    def picking(
        self, pick: Pick, pickers: Sequence[int], candidates: Sequence[int], fates: Sequence[int]
    ) -> Program:
        """Gives each member who is picked, or NOBODY. A candidate must have one of the `fates`."""
        names = self.for_members(pickers)
        op, constant = names.build.op, names.build.constant
        allowed = {*map(self._fighter_at, candidates)}

        def key(inner: SideNames) -> Node:
            op, constant = inner.build.op, inner.build.constant
            with inner.of(OPPONENT):
                fits = [op("==", inner.fate(), constant(fate)) for fate in fates]
                counts = inner.sheet(lambda stance: stance.fighter in allowed)
            counts = op("and", counts, reduce(partial(op, "or"), fits))
            with inner.only_if(counts):
                fits_where, score = inner.scores(pick)
            return inner.key(op("and", counts, fits_where), [score])

        count = names.build.settled(names.whole(pick.count)) if pick.count else names.one
        wanted = [op("<", constant(n), count) for n in range(min(count.high, len(candidates)))]
        picked = names.pick("allies", key, wanted) if wanted else None
        nodes = picked.fighters if picked else [constant(NOBODY)]
        return names.giving({str(n): node for n, node in enumerate(nodes)})

    def as_a_fight(self, wounded: Sequence[int]) -> Fight:
        """All that the engine needs to hold the party, with the programs to wound these members."""
        self.in_a_wound, members = True, self.line_ups.members(0)
        self.together = False
        troops = []
        for member in members if wounded else ():
            moments = ["accident", "after"] if member in wounded else []
            programs = {moment: self._program(moment, [member], "melee") for moment in moments}
            troops.append(Troop((member,), 0, programs))
        self.in_a_wound = False
        needed = self._needed(self.starts)
        kept = {
            name: start
            for name, start in self.starts.items()
            if name in needed or name in self.carried or name.startswith((CHANGE, LOST))
        }
        return Fight(
            self.sizes,
            kept,
            {},
            self._fates,
            (),
            {"melee": troops},
            least_health=self.bounds[HEALTH][0],
        )


def _fighter(character: Character, rules: Rules) -> Fighter:
    """A weapon that cannot be read stops only a fight."""
    with suppress(RollunderError):
        return Fighter(character, rules)
    origin = replace(character.origin, doubts={}, faults={})
    return Fighter(replace(character, weapons={}, origin=origin), rules)

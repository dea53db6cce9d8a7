"""Checks that every name in a [combat] section refers to something, where it is used."""

import graphlib
import itertools
import re
from collections.abc import Callable, Iterator

from rollunder.errors import unknown
from rollunder.game.rules.combat_schema import FOE, MOMENTS, Combat, Step
from rollunder.game.rules.names import (
    BUILT_IN,
    OF_FIGHT,
    OF_FIGHTER,
    ROLLED,
    character_names,
    choice_name,
    formulas,
)
from rollunder.game.rules.references import (
    Fault,
    bad_name,
    check_length,
    refuse_faults,
    shared_roll,
)
from rollunder.game.rules.schema import Settings


def check_combat(combat: Combat, settings: Settings, source_of: Callable[[str], str]) -> None:
    """Refuse all the faults at once. `source_of` gives the file that set a dotted key."""
    check_length(combat, source_of)
    names = _NameChecker(combat, settings)
    faults = itertools.chain(names.clashes(), names.in_settings(), names.in_steps(), names.cycles())
    refuse_faults(((f"combat.{key}", fault) for key, fault in faults), source_of)


def idle_steps(combat: Combat) -> Iterator[str]:
    """The keys of steps that change nothing, such as a parry that comes after the damage.

    This is liveness analysis: going backwards, a step matters if it acts, or if a later one that
    matters reads what it gives.
    """
    for moment in MOMENTS:
        # A turn's attacks come after its steps, so there is always something to stop.
        more_to_come, later = moment == "turn", list(combat.wound.values())
        for name, step in reversed(combat.steps(moment).items()):
            read = {each for _, formula in formulas(later) for each in formula.names}
            acts = step.set or step.hurt or step.out or step.locate or (step.stop and more_to_come)
            if acts or read & {*_gives(name, step)}:
                more_to_come, later = True, [*later, step]
            elif name != "attack":
                yield f"combat.{moment}.{name}"


class _NameChecker:
    """The names that each part of a [combat] section can read. Its methods yield faults."""

    def __init__(self, combat: Combat, settings: Settings) -> None:
        self.combat, self.settings = combat, settings
        # What has a value for each hit location, as armour has in armour_head.
        self.located = [name for name, state in combat.state.items() if state.per] + ["armour"]
        if combat.health_by_location:
            self.located += ["health", "full_health"]
        choices = [choice_name(n, c) for n, column in combat.columns.items() for c in column.one_of]
        numbers = [name for name, column in combat.columns.items() if not column.one_of]
        self.declared = [*numbers, *choices, *combat.qualities, *combat.values, *combat.state]
        sheet = list(character_names(settings))
        # What can be read of any fighter.
        self.fighter = [
            *OF_FIGHTER,
            *self.declared,
            *sheet,
            *(f"{name}_{place}" for name in self.located for place in combat.locations),
        ]
        # Allowed, but never suggested: `shorthand.py` writes these.
        self.hidden = {f"{foe}sheet_{name}" for name in sheet for foe in ("", FOE)}
        # What a formula can read when there is no foe, and then when there is one.
        self.alone = [
            *self.fighter,
            *OF_FIGHT,
            *(outcome.name for outcome in settings.test.outcomes),
            *combat.locations,
            *(f"at_{place}" for place in combat.locations),
        ]
        self.facing = [*self.alone, *(FOE + name for name in self.fighter)]

    def unknown_in(self, key: str, node: object, known: list[str]) -> Iterator[Fault]:
        """The names that are not `known`, in any formula under the setting `node` at `key`."""
        for place, formula in formulas(node, (key,)):
            for name in sorted(formula.names - self.hidden - {*known})[:3]:
                step, _, part = name.rpartition("_")
                fault = unknown("name", name, known)
                if part in ROLLED and step and f"{step}_passed" not in known:
                    fault += f" Only an earlier step named {step}, with a test, would give it."
                yield place, fault

    def clashes(self) -> Iterator[Fault]:
        """Names that are declared twice, and settings that name something undeclared."""
        combat = self.combat
        taken = {*BUILT_IN, "true", "false"}
        for section in ("columns", "qualities", "values", "state"):
            for name in getattr(combat, section):
                yield from bad_name(f"{section}.{name}", name, taken)
                taken.add(name)
        yield from shared_roll("locations", (place.on for place in combat.locations.values()))
        known = [*combat.qualities, "modifier", "parry", "minimum", "ranged"]
        for key, what, names in (
            ("printed", "quality", known),
            ("traits", "column", [*combat.columns, "weapon", "ranged", "thrown", "armour"]),
        ):
            for form, sets in getattr(combat, key).items():
                numbers = re.findall(r"\{(\w+)\}", form)
                for name in [*numbers, *sets]:
                    if name not in names or numbers.count(name) > 1:
                        yield f"{key}.{form}", unknown(what, name, names)
        for name, kind in combat.weapon_kinds.items():
            for key in (kind.model_extra or {}).keys() - known:
                yield f"weapon_kinds.{name}.{key}", unknown("quality", key, known)
            if any(re.search(r"\{\w+\}", word) for word in kind.words):
                yield f"weapon_kinds.{name}.words", "A word can hold only {} and {#}."
        for key in combat.damage_with.keys() - known:
            yield f"damage_with.{key}", unknown("quality", key, known)
        for name, column in combat.columns.items():
            if column.bracket and column.bracket not in self.settings.statistics:
                yield (
                    f"columns.{name}.bracket",
                    unknown("statistic", column.bracket, self.settings.statistics),
                )
        if combat.charge and combat.charge not in self.settings.situations:
            yield "charge", unknown("situation", combat.charge, self.settings.situations)
        if "attack" not in combat.attack or not combat.attack["attack"].test:
            yield "attack", "It needs a step named attack, whose test is the roll to hit."
        for name, state in combat.state.items():
            if state.per and not combat.locations:
                yield f"state.{name}.per", "There are no combat.locations."

    def in_settings(self) -> Iterator[Fault]:
        for key, node in self.combat:
            if key not in MOMENTS:
                known = self.facing if key in ("values", "bonus") else self.alone
                yield from self.unknown_in(key, node, known)

    def in_steps(self) -> Iterator[Fault]:
        # A wound sees what the attack named. Those names are 0 for a wound from anything else.
        attack = [n for name, step in self.combat.attack.items() for n in _gives(name, step)]
        for moment in MOMENTS:
            known = list(self.facing if moment == "attack" else self.alone)
            if moment == "wound":
                known += attack
            steps = self.combat.steps(moment)
            for name, step in steps.items():
                yield from self._in_step(moment, name, step, known)
                if step.before and step.before not in steps:
                    yield f"{moment}.{name}.before", unknown("step", step.before, steps)
                if not step.times:
                    known += _gives(name, step)

    def _in_step(self, moment: str, name: str, step: Step, earlier: list[str]) -> Iterator[Fault]:
        """Check a step's parts in the order that they run, since each can read those before it."""
        key, known = f"{moment}.{name}", list(earlier)
        for part in ("when", "times", "test", "modifier", "bonus_dice"):
            yield from self.unknown_in(f"{key}.{part}", getattr(step, part), known)
        if step.test:
            known += [f"{name}_{part}" for part in ROLLED]
        elif step.modifier or step.bonus_dice:
            yield key, "A modifier or bonus dice need a test."
        for let, formula in step.let.items():
            yield from self.unknown_in(f"{key}.let.{let}", formula, known)
            yield from bad_name(f"{key}.let.{let}", let, {*BUILT_IN, *self.declared})
            known.append(let)
        for place, formula in formulas(step, (key,)) if moment != "attack" else ():
            for read in sorted(formula.names & {*known}):
                if any(n == "parry" or n.startswith(FOE) for n in self.combat.behind([read])):
                    yield place, f"{read} reads the foe, and only an attack has one."
        for part in ("locate", "set", "hurt", "out", "stop"):
            yield from self.unknown_in(f"{key}.{part}", getattr(step, part), known)
        states = ["health", *self.combat.state]
        states += [f"{n}_{p}" for n in self.located if n in states for p in self.combat.locations]
        states += [FOE + state for state in states if moment == "attack"]
        for state in step.set:
            if state not in states:
                yield f"{key}.set.{state}", unknown("state", state, states)
        if moment != "attack" and ("foe" in step.hurt or any(FOE in fate for fate in step.out)):
            yield key, "Only an attack has a foe."
        if moment == "wound" and step.hurt:
            yield f"{key}.hurt", "A wound cannot cause another. Use set.health."
        if step.locate and not self.combat.locations:
            yield f"{key}.locate", "There are no combat.locations."
        if step.times and step.stop:
            yield f"{key}.stop", "A step with times cannot stop. Use a step of its own."

    def cycles(self) -> Iterator[Fault]:
        """Values that are defined in terms of one another."""
        combat = self.combat
        defined: dict[str, object] = {**combat.columns, **combat.values, "bonus": combat.bonus}
        defined |= {"base_health": combat.health, "attacks": combat.attacks}
        defined["full_health"] = [combat.health, combat.locations]
        needs = {
            name: {n.removeprefix(FOE) for _, formula in formulas(node) for n in formula.names}
            for name, node in defined.items()
        }
        try:
            graphlib.TopologicalSorter(needs).prepare()
        except graphlib.CycleError as error:
            yield "values", f"These need each other in a cycle: {' -> '.join(error.args[1])}."


def _gives(name: str, step: Step) -> list[str]:
    """The names that a step defines for later ones: its test's results, and its `let`."""
    return [*(f"{name}_{part}" for part in ROLLED if step.test), *step.let]

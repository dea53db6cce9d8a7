"""A test, worked out once for each of the die's 100 faces."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from rollunder.arrays import Flags, Ints, dense_ranks
from rollunder.errors import RollunderError, choose, notice
from rollunder.game.formulas.formula import Formula, Scope, example
from rollunder.game.rules.rules import Rules
from rollunder.words import listed

FACES = 100


@dataclass(frozen=True)
class Targets:
    """What is needed on the die, one entry for each test."""

    value: Ints  # [test], as given
    modified: Ints  # with modifiers, before any situation that scales the chance
    target: Ints  # what the roll is compared with
    no_roll: str | None = None  # "pass" or "fail", if a situation settles it without a roll

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, rows: slice | Ints | Flags) -> "Targets":
        return Targets(self.value[rows], self.modified[rows], self.target[rows], self.no_roll)

    @staticmethod
    def plain(targets: ArrayLike) -> "Targets":
        """Targets that come from no statistic, so that games can be lined up."""
        numbers = np.atleast_1d(np.asarray(targets, np.int64))
        return Targets(numbers, numbers, numbers)

    def scope(self) -> dict[str, Ints]:
        """For formulas, as [test, 1], to broadcast against the rolls."""
        return {name: getattr(self, name)[:, None] for name in ("value", "modified", "target")}

    def moved_to(self, target: Ints) -> "Targets":
        """The same tests with other targets, as if a further modifier had moved them there."""
        return replace(self, target=target, modified=self.modified + target - self.target)


def situations_named(rules: Rules, names: Iterable[str]) -> list[str]:
    """The situations, once each and in the rule file's order, whatever order they came in."""
    known = rules.settings.situations
    wanted = {choose("situation", name, known) for name in names}
    chosen = [name for name in known if name in wanted]
    groups: dict[str, list[str]] = {}
    for name in chosen:
        if group := "no roll" if known[name].no_roll else known[name].group:
            groups.setdefault(group, []).append(name)
    for rivals in groups.values():
        if len(rivals) > 1:
            raise RollunderError(f"Only one of the situations {listed(rivals)} can apply.")
    return chosen


def situations_for(rules: Rules, names: Iterable[str], tested: Iterable[str]) -> tuple[str, ...]:
    """Those that touch a test of these values: a load is on Initiative, not on Weapon Skill."""
    known, meant = rules.settings.situations, rules.character_names
    keys = {meant.get(name, name) for name in tested}
    return tuple(
        name
        for name in situations_named(rules, names)
        if not known[name].statistics or keys & {meant[key] for key in known[name].statistics}
    )


def notice_unused(rules: Rules, names: Iterable[str], used: Iterable[str]) -> None:
    """Give a notice for each situation that was asked for, but touched nothing that was tested."""
    for name in situations_named(rules, names):
        if name not in used and (statistics := rules.settings.situations[name].statistics):
            notice(f"The situation {name} does nothing here: it is for {listed(statistics)}.")


def _kind(rules: Rules, tested_as: str) -> str:
    return rules.settings.test.typed if tested_as == "typed" else tested_as


def targets_for(
    rules: Rules,
    values: ArrayLike,
    modifiers: ArrayLike = 0,
    situations: Iterable[str] = (),
    tested_as: str | None = "typed",
) -> Targets:
    """Turn `values` and `modifiers`, which broadcast together as [test], into targets.

    It scales the value, adds the modifiers, and then scales the chance: always in that order.
    `tested_as` chooses the first scaling: "statistic", "skill", "typed" for whichever the rules
    take a typed number to be, or None for no scaling.
    """
    test = rules.settings.test
    chosen = [rules.settings.situations[name] for name in situations_named(rules, situations)]
    given, added = np.broadcast_arrays(np.atleast_1d(np.asarray(values, np.int64)), modifiers)
    value = given
    for situation in chosen:
        if situation.value:
            value = situation.value.whole({"value": value})
    if tested_as and not any(situation.plain for situation in chosen):
        value = getattr(test, _kind(rules, tested_as)).whole({"value": value})
    total = added + sum(situation.modifier for situation in chosen)
    target = modified = value + test.modifiers.whole({"modifier": total}) + np.zeros_like(given)
    for situation in chosen:
        if situation.target:
            target = situation.target.whole({"value": given, "target": target})
    no_roll = next((situation.no_roll for situation in chosen if situation.no_roll), None)
    return Targets(given, modified, np.broadcast_to(target, given.shape), no_roll)


@dataclass(frozen=True, eq=False)
class RollTable:
    """For each test (row) and each face (column), what that roll means."""

    scope: Scope  # the names that a formula can read
    passed: Flags  # [test, face]
    margin: Ints  # [test, face]
    level: Ints  # [test, face]; 0 is the worst outcome

    def broadcast(self, numbers: ArrayLike) -> Ints:
        """A formula's result for every cell, even if it read neither the row nor the face."""
        return np.broadcast_to(numbers, self.passed.shape)

    def ranks(self, *keys: Ints) -> Ints:
        """Each face's rank within its own test, from 0, by each of `keys` in turn."""
        ranks = dense_ranks([self.broadcast(np.arange(len(self.passed))[:, None]), *keys])
        return np.asarray(ranks - ranks.min(axis=1, keepdims=True))


def telling_names(rules: Rules, others: Iterable[Formula | None]) -> list[str]:
    """The parts of a target that the test's formulas, or `others`, can tell apart."""
    test = rules.settings.test
    formulas = [test.passes, test.margin, test.reroll, *(o.when for o in test.outcomes), *others]
    read = {name for formula in formulas if formula for name in formula.names}
    return ["target", *(name for name in ("modified", "value") if name in read)]


def rolls_of(rules: Rules) -> Ints:
    """The number that each face stands for."""
    return np.arange(FACES) + (rules.settings.test.faces == "1..100")


def swapped(rolls: Ints) -> Ints:
    """Each roll with its digits the other way round. 00 stays what it was."""
    turned = rolls % 10 * 10 + rolls % 100 // 10
    return np.where(turned == 0, rolls, turned)


def roll_table(rules: Rules, targets: Targets) -> RollTable:
    """Work out the rules' test for every face, under each of `targets`."""
    test, shape = rules.settings.test, (len(targets), FACES)
    rolls = rolls_of(rules)
    tens, units = rolls % 100 // 10, rolls % 10
    scope = targets.scope() | {"roll": rolls, "tens": tens, "units": units, "double": tens == units}
    scope["swapped"] = swapped(rolls)
    if targets.no_roll:
        return _certain(rules, scope, shape, passed=targets.no_roll == "pass")
    scope["passed"] = np.broadcast_to(test.passes.holds(scope), shape)
    scope["margin"] = np.broadcast_to(test.margin.whole(scope), shape)
    # The outcomes are listed best first, and a roll gets the first that it fits.
    level = np.full(shape, -1)
    for rank, outcome in enumerate(test.outcomes, 1):
        undecided = level < 0
        level[undecided & outcome.when.holds(scope, undecided)] = len(test.outcomes) - rank
    if (level < 0).any():
        raise RollunderError(
            f"{rules.source_of('test.outcomes')}, test.outcomes: a roll fits no outcome"
            f'{example(scope, [], level < 0)}. End the list with when = "true".'
        )
    scope["level"] = level
    return RollTable(scope, scope["passed"], scope["margin"], level)


def _certain(
    rules: Rules, scope: dict[str, Ints], shape: tuple[int, int], passed: bool
) -> RollTable:
    """No roll gives the plainest result: the least of the passes, or the best of the fails."""
    rolled = roll_table(rules, Targets.plain([25, 50, 75]))
    levels = rolled.level[rolled.passed == passed]
    if not levels.size:
        levels = np.array([len(rules.settings.test.outcomes) - 1 if passed else 0])
    scope |= dict.fromkeys(("roll", "tens", "units", "double", "swapped"), np.array(0))
    scope["passed"] = np.full(shape, passed)
    scope["margin"] = np.full(shape, 0 if passed else -1)
    scope["level"] = np.full(shape, levels.min() if passed else levels.max())
    return RollTable(scope, scope["passed"], scope["margin"], scope["level"])


def outcome_names(rules: Rules) -> list[str]:
    """From best to worst."""
    return [outcome.name for outcome in rules.settings.test.outcomes]


def keys_for_target(
    rules: Rules, situations: Iterable[str] = (), tested_as: str | None = "typed"
) -> list[str]:
    """The settings that decide whether a test passes, for listing its assumptions."""
    keys = ["test.faces", "test.passes", "test.modifiers"]
    if tested_as:
        keys.append(f"test.{_kind(rules, tested_as)}")
    return keys + [f"situations.{name}" for name in situations_named(rules, situations)]

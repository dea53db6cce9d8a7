"""The options that shape one side's test."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rollunder import limits, parsing
from rollunder.arrays import Ints
from rollunder.errors import RollunderError, notice_ignored
from rollunder.game.rolls.changes import RollChanges
from rollunder.game.rolls.tables import Targets, keys_for_target, situations_named, targets_for
from rollunder.game.rules.rules import Rules

# These do nothing where no roll is made.
ROLL_OPTIONS = ("modifier", "difficulty", "bonus_dice", "advantage", "flip", "reroll")


@dataclass(frozen=True)
class Attempt:
    """All about one side's test except the value that is tested."""

    modifier: int = 0
    tested_as: str = "typed"  # "skill", "statistic", or "typed" for the rules' own choice
    situations: tuple[str, ...] = ()
    changes: RollChanges = RollChanges()  # noqa: RUF009 (frozen, so it can be shared)

    @staticmethod
    def read(rules: Rules, options: Mapping[str, Any], side: str = "") -> "Attempt":
        """Make one from a command's keywords.

        With `side` "a", both `modifier` and `modifier_a` apply, and numbers add up.
        """

        def given(name: str) -> list[Any]:
            keys = [name, f"{name}_{side}"] if side else [name]
            return [options[key] for key in keys if options.get(key) is not None]

        def total(name: str, what: str, most: int = limits.VALUE) -> int:
            amount = sum(parsing.whole(number, what, -most, most) for number in given(name))
            return parsing.whole(amount, what, -most, most)

        kinds = [kind for kind in ("skill", "statistic") if any(given(kind))]
        if len(kinds) > 1:
            raise RollunderError(
                "A value is a skill or a statistic. Give only one of those options."
            )
        if kinds == ["statistic"] and not rules.settings.test.tests_statistics:
            raise RollunderError(f"{rules.title} does not test statistics. Leave out --statistic.")
        situations = tuple(name for names in given("situations") for name in parsing.names(names))
        if any(rules.settings.situations[n].no_roll for n in situations_named(rules, situations)):
            notice_ignored("with no roll", **{name: any(given(name)) for name in ROLL_OPTIONS})
        return Attempt(
            total("modifier", "modifier") - total("difficulty", "Difficulty"),
            kinds[0] if kinds else "typed",
            situations,
            RollChanges(
                total("bonus_dice", "number of bonus dice", limits.DICE),
                total("advantage", "advantage", limits.DICE),
                any(given("flip")),
                any(given("reroll")),
            ),
        )

    def targets(self, rules: Rules, values: Ints | int, modifiers: Ints | int = 0) -> Targets:
        """The targets of `values`, as [test], with further `modifiers` for each or for all."""
        net = modifiers + self.modifier
        return targets_for(rules, values, net, self.situations, self.tested_as)

    def keys(self, rules: Rules) -> list[str]:
        """The settings that this attempt rests on, for listing its assumptions."""
        ranked = ["test.margin", "test.outcomes"] if self.changes.advantage else []
        if self.changes.reroll:
            ranked.append("test.reroll")
        return [*keys_for_target(rules, self.situations, self.tested_as), *ranked]

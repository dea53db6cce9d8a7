"""The one place where the formulas of `[derived]` are chained together."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from rollunder.game.formulas.formula import Formula
from rollunder.game.rules.rules import Rules

_Value = TypeVar("_Value")


def derive(
    rules: Rules,
    wanted: Iterable[str],
    given: Callable[[str], _Value],
    evaluate: Callable[[str, Formula, dict[str, _Value]], _Value],
) -> dict[str, _Value]:
    """Work out derived values in topological order: each once, after all that it reads.

    The caller chooses what a value is: one character's number, an array over characters or
    trials, an exact fraction, or a node of a fight's program.

    Parameters
    ----------
    wanted
        The keys of derived values.
    given
        Gives the value of a statistic or column, from its key.
    evaluate
        Gives a derived value, from its key, its formula, and the value of each name in that.

    Returns
    -------
    By key, the values that are `wanted` and all that they rest on.
    """
    wanted = list(wanted)
    values = {key: given(key) for key in rules.inputs(wanted)}
    for goal in wanted:
        for key in rules.steps_to(goal):
            if key not in values:
                formula = rules.settings.derived[key]
                # A formula may call a statistic by one of its aliases.
                scope = {name: values[rules.character_names[name]] for name in formula.names}
                values[key] = evaluate(key, formula, scope)
    return values

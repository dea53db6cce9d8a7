"""Asks a command once for each value of --vary, with one seed, and gathers the answers."""

import difflib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

from rollunder import limits
from rollunder.commands._vary.keys import EVERYONE, VariedKey, options_to_vary, varied_keys
from rollunder.commands._vary.point import VariedPoint
from rollunder.errors import RollunderError, notice, notices_held, quoted, unknown
from rollunder.game.rules.layers import layer_from, leaves
from rollunder.montecarlo.progress import progress
from rollunder.output.curve import Setting
from rollunder.output.result import Result
from rollunder.output.varied import Values, VariedResult, at_values, merged
from rollunder.search.stopping import STOPPED

_ONE_OF_A_KIND = {
    "replay": "A replay is one run, and has no odds to follow",
    "output": "-o writes one roster",
    "report": "--report writes one page",
}
_FLAGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}

# Answers the question with these keywords. The options that it is also given are not conditions.
Ask = Callable[[dict[str, Any], Sequence[str]], Result]


def ask_at_each_value(
    ask: Ask, parameters: Mapping[str, inspect.Parameter], given: Mapping[str, Any]
) -> VariedResult:
    """`given` has all of a call's arguments by name, `vary` among them."""
    keys = varied_keys(given["vary"], parameters)
    _refuse_clashes(keys, parameters, given)
    typed, options = [key.typed for key in keys], options_to_vary(parameters)
    varied_options = [key.name for key in keys if key.kind == "option"]
    every = [*product(*(key.values for key in keys))]
    answers: dict[Values, Result] = {}
    point, seed = VariedPoint({}, options, {}), given.get("seed")
    with _notices_gathered(typed) as notices_at, progress("Varying", len(every)) as advance:
        for values in every:
            point = replace(point, values=dict(zip(keys, values, strict=True)))
            keywords = {**given, **_keywords(point, parameters, given), "vary": point}
            notices_at(values)
            try:
                result = ask(
                    keywords if seed is None else keywords | {"seed": seed}, varied_options
                )
            except RollunderError as error:
                says = str(error) if given.get("set") else str(error).replace("--set", "--vary")
                # At the first value, the fault is as likely to be one that every value would have.
                where = f"At {at_values(typed, values)}: " if answers else ""
                raise RollunderError(where + says) from None
            if not answers:
                _refuse_after_first(keys, point, result, len(every))
            # The first to roll dice chooses the seed, so that one in an adventure's file holds.
            seed = result.seed if seed is None else seed
            answers[values] = result
            # After Ctrl-C a search gives its best so far, and so does the curve.
            if STOPPED in result.notes:
                break
            advance(1)
    whole = VariedResult.of(typed, answers)
    if len(answers) < len(every):
        cut = f"Stopped after {len(answers):,} of {len(every):,} values."
        return replace(whole, notes=[*whole.notes, cut], ok=False)
    idle = [_idle_note(key, whole) for n, key in enumerate(keys) if _is_idle(n, answers)]
    return replace(whole, notes=[*idle, *whole.notes])


def _refuse_clashes(
    keys: Sequence[VariedKey], parameters: Mapping[str, inspect.Parameter], given: Mapping[str, Any]
) -> None:
    for name, why in _ONE_OF_A_KIND.items():
        if given.get(name):
            raise RollunderError(f"{why}, so it cannot go with --vary. Leave one out.")
    fixed = dict(leaves(layer_from(given.get("set")).settings))
    for key in keys:
        if key.kind == "setting" and key.name in fixed:
            raise RollunderError(f"{key.typed} is given to both --set and --vary. Keep one.")
        if key.kind == "option" and given.get(key.name) is not None:
            raise RollunderError(
                f"{key.typed} is both given and varied. Keep one. (A roster's column of that name "
                f"is {EVERYONE}:{key.typed}.)"
            )
    varied = {key.name for key in keys if key.kind == "option"}
    for name, parameter in parameters.items():
        needed = parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL
        if needed and name not in given and name not in varied:
            raise RollunderError(f"Give --{name.replace('_', '-')}, or vary it.")


def _refuse_after_first(
    keys: Sequence[VariedKey], point: VariedPoint, first: Result, count: int
) -> None:
    """What cannot be known until a command has answered once."""
    limits.rows(len(first.table) * count)
    for key in keys:
        if key.kind == "column" and not point.rosters:
            raise RollunderError(
                f"{unknown('key for --vary', key.typed, point.options)} A rule setting has a dot, "
                "as in opposed.tie, and a character's value needs a question with a roster."
            )
        if key.typed in (first.measure, "low", "high", "line"):
            raise RollunderError(
                f"The answer needs its own column {key.typed}. Vary {EVERYONE}:{key.typed}."
            )


def _keywords(
    point: VariedPoint, parameters: Mapping[str, inspect.Parameter], given: Mapping[str, Any]
) -> dict[str, Any]:
    """A point's options and rule settings, as a user would have given them."""
    keywords: dict[str, Any] = {}
    for key, value in point.values.items():
        if key.kind == "option":
            keywords[key.name] = _option(key, value, parameters[key.name])
        elif key.kind == "fights":
            so_far = keywords.get("fights") or layer_from(given.get("fights")).settings
            others = {name: each for name, each in so_far.items() if name != key.name}
            keywords["fights"] = others if value == "none" else {**others, key.name: value}
        elif key.kind == "setting":
            so_far = keywords.get("set") or layer_from(given.get("set")).settings
            truths: dict[Setting, bool] = {"true": True, "false": False}
            keywords["set"] = {**so_far, key.name: truths.get(value, value)}
    return keywords


def _option(key: VariedKey, value: Setting, parameter: inspect.Parameter) -> object:
    if parameter.annotation is bool:
        if str(value).casefold() not in _FLAGS:
            raise RollunderError(
                f"The option {key.typed} is no or yes, and not {quoted(value)}. A roster's column "
                f"of that name is {EVERYONE}:{key.typed}."
            )
        return _FLAGS[str(value).casefold()]
    if value == "none" and parameter.default is not parameter.empty:
        return parameter.default
    return str(value)


def _is_idle(place: int, answers: Mapping[Values, Result]) -> bool:
    """Whether a key leaves every figure as it is. The dice are the same, so that can be seen."""
    firsts: dict[Values, Result] = {}
    for values, result in answers.items():
        first = firsts.setdefault(values[:place] + values[place + 1 :], result)
        if not (
            first.table.equals(result.table)
            and first.key_figures().rows.equals(result.key_figures().rows)
        ):
            return False
    return True


def _idle_note(key: VariedKey, whole: VariedResult) -> str:
    note = f"No value of {key.typed} changes anything in this question."
    if key.kind != "setting":
        return note
    # A slip in the name of a talent or a weapon makes a new one, which nobody has.
    others = [name for name, _, _ in whole.basis.rules.marked() if name != key.name]
    near = difflib.get_close_matches(key.name, others, n=1, cutoff=0.9)
    return f"{note} If it is misspelt, the nearest setting is {near[0]}." if near else note


@contextmanager
def _notices_gathered(typed: Sequence[str]) -> Iterator[Callable[[Values], None]]:
    """Hold back the notices, and then give each once, with its values unless it came at all.

    It gives a function to call as each value begins.
    """
    starts: dict[Values, int] = {}
    try:
        with notices_held() as held:
            yield lambda values: starts.update({values: len(held)})
    finally:
        spans = zip(starts, pairwise([*starts.values(), len(held)]), strict=True)
        said = {values: held[start:end] for values, (start, end) in spans}
        for message in merged(typed, said):
            notice(message)

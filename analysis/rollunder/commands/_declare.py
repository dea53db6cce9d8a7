"""`@command`: makes a function's signature and docstring the one declaration of a command."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, ParamSpec, TypeVar, cast

from rollunder import limits
from rollunder.errors import RollunderError, choose, unknown
from rollunder.interrupts import interruptible
from rollunder.options import without_side
from rollunder.output import conditions
from rollunder.output.result import Result
from rollunder.signatures import choices, describe, spelt_out

_Keywords = ParamSpec("_Keywords")
_Returned = TypeVar("_Returned")


@dataclass(frozen=True)
class Declaration:
    """What the command line needs beyond the signature."""

    arguments: Sequence[str]
    examples: Sequence[str]
    help: dict[str, str]  # for each parameter


def declared(function: object) -> Declaration:
    """What `@command` recorded about a function."""
    declaration: Declaration = vars(function)["declaration"]
    return declaration


def _normalised(value: object, parameter: inspect.Parameter) -> object:
    """A keyword's value, with a choice in its proper spelling and an iterator as a list."""
    if allowed := choices(parameter.annotation):
        if not value:
            return parameter.default
        return choose(f"choice of --{parameter.name}", value, allowed)
    # The command reads it, and then so does the statement of its conditions.
    if isinstance(value, Iterator) and without_side(parameter.name) in conditions.WORDS:
        return list(islice(value, limits.ROWS))
    return value


def _state_conditions(result: Result, call: inspect.BoundArguments, varied: Sequence[str]) -> None:
    """Put the options that changed the odds into words, unless the command has done so itself."""
    said = [*result.said, *varied]
    given = {name: value for name, value in call.arguments.items() if name not in said}
    parameters = call.signature.parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    words = result.conditions or conditions.in_words(given, defaults, result.sides)
    object.__setattr__(result, "conditions", words)


def _varied(
    function: Callable[..., Any], signature: inspect.Signature, given: Mapping[str, Any]
) -> Result:
    """The answers at each value of `vary`, which is among the arguments `given`."""
    from rollunder.commands._vary.asking import ask_at_each_value

    def ask(arguments: dict[str, Any], varied: Sequence[str]) -> Result:
        call = signature.bind_partial()
        call.arguments.update(arguments)
        for name in varied:
            call.arguments[name] = _normalised(arguments[name], signature.parameters[name])
        result: Result = function(*call.args, **call.kwargs)
        _state_conditions(result, call, varied)
        return result

    # Each value reads the arguments again, which would use an iterator up.
    lasting = {
        name: list(islice(value, limits.ROWS)) if isinstance(value, Iterator) else value
        for name, value in given.items()
    }
    return ask_at_each_value(ask, signature.parameters, lasting)


def command(
    *arguments: str, examples: Sequence[str]
) -> Callable[[Callable[_Keywords, _Returned]], Callable[_Keywords, _Returned]]:
    """Declare a command. `arguments` name its first parameters on the command line.

    "VALUE..." takes several, and "[DIR]" is optional. The other parameters become options.
    `examples` are command lines for `--help`, less "rollunder NAME".

    The signature and docstring gain the keywords of the group in `**options`. A call refuses an
    unknown keyword or choice, can be stopped by Ctrl-C, and states its conditions in its result.
    With `vary`, if the group has that, it asks at each value and gives a `VariedResult`.
    """

    def declare(function: Callable[_Keywords, _Returned]) -> Callable[_Keywords, _Returned]:
        signature = spelt_out(inspect.signature(function))
        parameters = signature.parameters

        @functools.wraps(function)
        def checked(*args: _Keywords.args, **keywords: _Keywords.kwargs) -> _Returned:
            for name, value in keywords.items():
                if name not in parameters:
                    raise RollunderError(unknown("option", name, parameters))
                keywords[name] = _normalised(value, parameters[name])
            vary = keywords.pop("vary", None)
            with interruptible():
                if vary:
                    keywords["vary"] = vary
                    given = signature.bind_partial(*args, **keywords).arguments
                    result = cast(_Returned, _varied(function, signature, given))
                else:
                    result = function(*args, **keywords)
                    if isinstance(result, Result):
                        _state_conditions(result, signature.bind(*args, **keywords), ())
            if isinstance(result, Result):
                object.__setattr__(result, "call", functools.partial(checked, *args, **keywords))
            return result

        vars(checked)["__signature__"] = signature
        vars(checked)["declaration"] = Declaration(arguments, examples, describe(checked))
        return checked

    return declare

"""Shows the shared options in a function's signature and docstring, for `help()` and Shift-Tab."""

import inspect
import re
import textwrap
from collections.abc import Callable
from types import NoneType
from typing import Any, Literal, TypeVar, get_args, get_origin

from rollunder.options import SHARED, keywords_of, without_side
from rollunder.parsing import Values

_Function = TypeVar("_Function", bound=Callable[..., object])
# One parameter in a NumPy-style docstring: its name, what it takes, and its indented description.
_ENTRY = re.compile(r"^\*?(\w+) : (.+)\n((?:    .+\n?)+)", re.MULTILINE)
# The docstring's Parameters section or, if it has none, the place for one.
_PARAMETERS = re.compile(r"^Parameters\n-+\n(?:.+\n)+\n|^(?=Returns\n-)", re.MULTILINE)


def spelt_out(signature: inspect.Signature) -> inspect.Signature:
    """The signature with each keyword of its `**options: Unpack[Group]` listed by name."""
    parameters = []
    for parameter in signature.parameters.values():
        if parameter.kind != parameter.VAR_KEYWORD:
            parameters.append(parameter)
            continue
        [group] = get_args(parameter.annotation)
        parameters += [
            inspect.Parameter(name, parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for name, (annotation, default) in keywords_of(group).items()
        ]
    return signature.replace(parameters=parameters)


def choices(annotation: object) -> list[str]:
    """The values of a `Literal`, also of one that is optional. Any other type has none."""
    parts = get_args(annotation)
    if get_origin(annotation) is Literal:
        return list(parts)
    return [choice for part in parts for choice in choices(part)]


def documented(function: _Function) -> _Function:
    """Add the shared options to the docstring of a function that is not a command."""
    describe(function)
    return function


def describe(function: Callable[..., object]) -> dict[str, str]:
    """Complete the docstring's list of parameters, and return each one's description.

    What the docstring says of a parameter outranks the shared option of that name.
    """
    docstring = inspect.getdoc(function) or ""
    own = {name: (takes, text) for name, takes, text in _ENTRY.findall(f"{docstring}\n")}
    lines, descriptions = ["Parameters", "----------"], {}
    for name, parameter in inspect.signature(function).parameters.items():
        takes, text = own.get(name) or _shared_entry(parameter)
        descriptions[name] = " ".join(text.split())
        lines += [f"{name} : {takes}", textwrap.indent(textwrap.dedent(text).strip(), "    ")]
    function.__doc__ = _PARAMETERS.sub(lambda _: "\n".join(lines) + "\n\n", docstring, count=1)
    return descriptions


def _shared_entry(parameter: inspect.Parameter) -> tuple[str, str]:
    """What a shared option takes, and its description."""
    name = without_side(parameter.name)
    option = SHARED[name]
    text = option.help
    if name != parameter.name:
        text = f"{text.removesuffix('.')}, for {parameter.name[-1].upper()} alone."
    return option.takes or _type_in_words(parameter.annotation), text


def _type_in_words(annotation: Any) -> str:
    if allowed := choices(annotation):
        return "{" + ", ".join(f'"{choice}"' for choice in allowed) + "}"
    if annotation == Values:
        return "int, range or str"
    classes = get_args(annotation) or [annotation]
    return " or ".join(each.__name__ for each in classes if each is not NoneType)

"""Reads --vary KEY=RANGE: what each key names, and its values."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from inspect import Parameter
from itertools import islice
from numbers import Integral, Real
from typing import Any, Literal

from rollunder import limits, parsing
from rollunder.errors import RollunderError, quoted
from rollunder.game.rules.schema import Settings
from rollunder.options import FightOptions, Vary, keywords_of
from rollunder.output.curve import Setting

EVERYONE = "everyone"  # as in everyone:armour, where armour alone would be an option
OF_FILES = ("rules", "roster", "file", "combatants")  # the options that can name a file

# These say how a question is read, answered or told, and not what it is.
_FIXED = {"by", "column", "encoding", "fights", "method", "more", "output", "precision", "replay"}
_FIXED |= {"report", "scheduler", "seed", "set", "trials", "vary", "workers"}
# The command line's spellings that are not simply a keyword with dashes.
_KEYWORDS = {"armor": "armour", "character": "name", "weapon": "weapons"}
_KEYWORDS |= {f"situation{side}": f"situations{side}" for side in ("", "_a", "_b")}

_NUMBER = r"[-+]?\d{1,12}(?:\.\d{1,6})?"
_RANGE = re.compile(rf"({_NUMBER})%?\s*\.\.\s*({_NUMBER})(%?)(?:\s*:\s*({_NUMBER})%?)?")
_EXAMPLE = "as level=1..5, Ogryn:T=60..90:10 or targeting=first,weakest"


@dataclass(frozen=True)
class VariedKey:
    """One KEY=RANGE."""

    typed: str
    kind: Literal["option", "fights", "setting", "column"]  # "fights" is an option within --fights
    name: str  # for an option, its keyword
    values: tuple[Setting, ...]


def options_to_vary(parameters: Iterable[str]) -> list[str]:
    """Those of a command's keywords that can be varied, as they are typed."""
    return [name.replace("_", "-") for name in parameters if name not in _FIXED]


def varied_keys(vary: Vary, parameters: Mapping[str, Parameter]) -> list[VariedKey]:
    """The keys in `vary`, for a command with these parameters. Too many values are refused."""
    pairs = [*vary.items()] if isinstance(vary, Mapping) else [*map(_split, parsing.names(vary))]
    limits.at_most(len(pairs), limits.VARIED_KEYS, "keys for --vary")
    keys = [_key(str(typed).strip(), values, parameters) for typed, values in pairs]
    if len({key.name.casefold() for key in keys}) < len(keys):
        raise RollunderError(f"--vary gives {quoted(keys[0].typed)} two ranges. Keep one.")
    count = math.prod(len(key.values) for key in keys)
    limits.at_most(count, limits.VARIED_VALUES, "pairs of values for --vary")
    return keys


def without_varied(
    usual: Mapping[str, Any], vary: object, parameters: Mapping[str, Parameter]
) -> dict[str, Any]:
    """A study's `usual` keywords for a command, less those that it is asked to vary."""
    keys = varied_keys(vary, parameters) if isinstance(vary, Iterable) else []
    varied = {key.name for key in keys if key.kind == "option"}
    return {name: value for name, value in usual.items() if name not in varied}


def _split(text: str) -> tuple[str, object]:
    key, equals, values = text.partition("=")
    if not (equals and key.strip()):
        raise RollunderError(f"--vary {quoted(text)} needs a key and its values, {_EXAMPLE}.")
    return key, values


def _key(typed: str, given: object, parameters: Mapping[str, Parameter]) -> VariedKey:
    values, keyword = _values(typed, given), typed.removeprefix("--").replace("-", "_")
    keyword = keyword if keyword in parameters else _KEYWORDS.get(keyword, keyword)
    if keyword in parameters and keyword in _FIXED:
        raise RollunderError(
            f"--{keyword} cannot be varied, since it is not part of the question. A roster's "
            f"column of that name is {EVERYONE}:{keyword}."
        )
    if keyword in parameters:
        return VariedKey(typed, "option", keyword, values)
    if "fights" in parameters and keyword in keywords_of(FightOptions):
        return VariedKey(typed, "fights", keyword, values)
    if ":" not in typed and ("." in typed or typed in Settings.model_fields):
        return VariedKey(typed, "setting", typed, values)
    return VariedKey(typed, "column", typed, values)


def _values(key: str, given: object) -> tuple[Setting, ...]:
    """From text, or from a list in which each item is one value or one range."""
    if isinstance(given, str):
        # Semicolons part values that have commas in them, such as sides.
        given = [entry for entry in given.split(";" if ";" in given else ",") if entry.strip()]
    items = given if isinstance(given, Iterable) else [given]
    found: list[Setting] = []
    for item in islice(items, limits.VARIED_VALUES + 1):
        found += _expanded(key, item)
        if len(found) > limits.VARIED_VALUES:
            raise RollunderError(
                f"Too many values of {quoted(key)} for --vary. The limit is "
                f"{limits.VARIED_VALUES:,}. A range can take steps, as 0..1000:50."
            )
    if len(values := tuple(dict.fromkeys(found))) < 2:
        raise RollunderError(f"--vary needs two or more values of {quoted(key)}, {_EXAMPLE}.")
    return values


def _expanded(key: str, item: object) -> list[Setting]:
    """One value, or those of a range. A long range is cut short just past the limit."""
    if item is None or isinstance(item, bool):
        return [str(item).lower()]
    if isinstance(item, Real) and math.isfinite(item):
        return [int(item) if isinstance(item, Integral) else float(item)]
    if isinstance(item, list | tuple):
        return [",".join(map(str, item))]
    text = str(item).strip().replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(_NUMBER, text):
        return [_number(Decimal(text))]
    if not (span := _RANGE.fullmatch(text)):
        if ".." in text and not re.search(r"\.\.[/\\]", text):  # which would be a path
            raise RollunderError(
                f"{quoted(text)} is no range for {quoted(key)}. Write it as 1..5 or 60..90:10."
            )
        return [text]
    first, last, step = Decimal(span[1]), Decimal(span[2]), Decimal(span[4] or 1)
    if step <= 0:
        raise RollunderError(f"The step of {quoted(text)} must be above 0, even if it runs down.")
    count = min(int(abs(last - first) / step), limits.VARIED_VALUES) + 1
    numbers = [_number(first + (n * step).copy_sign(last - first)) for n in range(count)]
    return [f"{number}%" if span[3] else number for number in numbers]


def _number(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)

"""Reads a TOML file into a model, with messages that name the file and the key."""

import json
import re
import textwrap
import tomllib
import typing
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic import BaseModel, ValidationError

from rollunder import files, limits
from rollunder.decoding import decode
from rollunder.errors import RollunderError, quoted, unknown
from rollunder.words import listed

FORMAT = 1
_MOST_DOTS = 500
_BACKSLASHES = (
    ' In double quotes a backslash is an escape. Write a path with /, as "game/roster.csv".'
)
_Model = TypeVar("_Model", bound=BaseModel)
_Path: TypeAlias = tuple[int | str, ...]
_Fault: TypeAlias = Mapping[str, Any]

# Pydantic's kinds of fault, in our words.
_LIST, _TABLE = "a list in square brackets", "a table of settings"
_FORMS = {
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "true or false"),
    **dict.fromkeys(["list_type", "tuple_type"], _LIST),
    **dict.fromkeys(["dict_type", "model_type"], _TABLE),
    "string_type": "text in quotes",
}
_BOUNDS = {
    "greater_than": "above",
    "greater_than_equal": "at least",
    "less_than": "below",
    "less_than_equal": "at most",
}
_NAME_OF_A_FORM = re.compile(r"str|int|bool|float|constrained-\w+|.*\[.*\]")


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(decode(files.read_bytes(path, limits.RULE_FILE_BYTES), path), str(path))


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Parse a file's text, then check and remove its `format`. `source` names it in messages."""
    # The parser's work grows with the square of a dotted key's length.
    if any(line.count(".") > _MOST_DOTS for line in text.splitlines()):
        raise RollunderError(f"{source}: a line is past the limit of {_MOST_DOTS} dots.")
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = _BACKSLASHES if "\\" in text else ""
        raise RollunderError(f"{source} is not valid TOML: {error}.{hint}") from None
    # The TOML for a Windows path such as "new\troops.csv" is valid, but holds a tab.
    for key in ("roster", "rules", "extends", "compare", "notebooks", "extra_notebooks"):
        if re.search(r"(?<!\\)\\[tnr]|\\x0[8c]", ascii(document.get(key))):
            raise RollunderError(
                f"{source}, {key}: the path has a control character.{_BACKSLASHES}"
            )
    version = document.pop("format", FORMAT)
    if version != FORMAT:
        raise RollunderError(
            f"{source}: format {quoted(version)} is not known. This version reads format {FORMAT}, "
            "so a newer rollunder may be needed."
        )
    return document


def as_toml(setting: object) -> str:
    """A value as a rule file would write it, on one line."""
    if isinstance(setting, list):
        return f"[{', '.join(map(as_toml, setting))}]"
    if isinstance(setting, dict):
        return f"{{ {', '.join(f'{key} = {as_toml(value)}' for key, value in setting.items())} }}"
    return json.dumps(setting, ensure_ascii=False, default=str)


def validated(
    model: type[_Model], document: Mapping[str, object], source_of: Callable[[str], str]
) -> _Model:
    """Make a pydantic `model` from `document`, or refuse all its faults together, in our words.

    `source_of` gives the file that set a dotted key.
    """
    try:
        return model.model_validate(document)
    except ValidationError as error:
        faults = error.errors()
    # A misspelt key also leaves the right one missing, which is not a second mistake.
    misspelt = {fault["loc"][:-1] for fault in faults if fault["type"] == "extra_forbidden"}
    # A setting that can take several forms has a fault for each, which are told as one.
    by_key = defaultdict[_Path, list[_Fault]](list)
    for fault in faults:
        if fault["type"] != "missing" or fault["loc"][:-1] not in misspelt:
            by_key[_written(fault["loc"], document)].append(fault)
    # A table with a fault inside it did fit one form, so its failing the others is not told.
    enclosing = {path[:n] for path in by_key for n in range(len(path))}
    lines = []
    for path, found in by_key.items():
        if fault_of_value := next((f for f in found if f["type"] not in _FORMS), None):
            told = _explained(model, path, fault_of_value)
        elif path not in enclosing:
            told = _wrong_form(found)
        else:
            continue
        lines.append(f"{source_of(dotted(path))}, {dotted(path)}: {told}")
    raise RollunderError("\n".join(lines[:50]))


def _written(path: _Path, document: Any) -> _Path:
    """A fault's path as the user wrote it, without the steps that name a form pydantic tried."""
    kept = []
    for step in path:
        try:
            document = document[step]
        except (LookupError, TypeError):
            if _NAME_OF_A_FORM.fullmatch(str(step)):
                continue
        kept.append(step)
    return tuple(kept)


def _shown(setting: object) -> str:
    return quoted(setting) if isinstance(setting, str) else textwrap.shorten(as_toml(setting), 80)


def _wrong_form(faults: Sequence[_Fault]) -> str:
    given, forms = faults[0]["input"], dict.fromkeys(_FORMS[fault["type"]] for fault in faults)
    in_quotes = isinstance(given, str) and re.fullmatch(r"[-+]?[\d.]+|true|false", given)
    hint = " without quotes" if in_quotes and not forms.keys() <= {_LIST, _TABLE} else ""
    return f"{_shown(given)} should be {listed(forms, last='or')}{hint}."


def dotted(path: _Path) -> str:
    """A path as messages show it, such as test.outcomes[1].when. Lists count from 1."""
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def _explained(model: type[BaseModel], path: _Path, fault: _Fault) -> str:
    """Our sentence for one of pydantic's faults, other than a value of the wrong type."""
    given, bounds = fault["input"], fault.get("ctx", {})
    match fault["type"]:
        case "extra_forbidden" if path[-1] == "after":
            return "There is no after. Name the step that this one goes `before`."
        case "extra_forbidden":
            extras = ["format", "extends"] if len(path) == 1 else []
            return unknown("key", path[-1], [*_keys_at(model, path[:-1]), *extras])
        case "literal_error":
            return unknown("choice", given, bounds["expected"].split("'")[1::2])
        case "value_error":
            return str(bounds["error"])
        case "missing":
            return "This setting is needed."
        case kind if kind in _BOUNDS:
            [bound] = bounds.values()
            return f"{_shown(given)} is past the limit: it must be {_BOUNDS[kind]} {bound:,.15g}."
        case "too_long" | "string_too_long":
            parts = "letters" if isinstance(given, str) else "entries"
            return f"{len(given):,} {parts} are past the limit of {bounds['max_length']:,}."
        case "too_short":
            least = bounds["min_length"]
            return f"This needs at least {least} {'entry' if least == 1 else 'entries'}."
        case "string_too_short":
            return "This cannot be empty."
    return f"{_shown(given)} cannot be used here."


def _keys_at(model: type[BaseModel], path: _Path) -> list[str]:
    """The keys that the table at `path` may have."""
    kind: Any = model
    for step in path:
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        kind = kind.model_fields[step].annotation if is_model else typing.get_args(kind)[-1]
        # Without its `| None` or its constraints.
        while typing.get_origin(kind) not in (None, dict, list):
            kind = typing.get_args(kind)[0]
    return list(kind.model_fields)

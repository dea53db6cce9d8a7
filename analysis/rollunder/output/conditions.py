"""The options that change a question's odds, in words for its tables, charts and findings."""

from collections.abc import Callable, Mapping
from typing import Any

from rollunder import parsing
from rollunder.options import SHARED, numbers_in_words
from rollunder.output.charts import short
from rollunder.words import counted, listed


def _as_typed(typed: Any) -> str:
    if isinstance(typed, Mapping):
        return listed(f"{name}={number}" for name, number in typed.items())
    if isinstance(typed, range):
        return f"{typed[0]}..{typed[-1]}"
    return listed(parsing.entries(typed))


def _share(typed: parsing.Share) -> str:
    return f"{100 * parsing.share(typed, 'share'):g}%"


# The words for each option, in the order in which they are stated. The shared options bring their
# own. One that ends in _a or _b reads the same, under its side.
WORDS: dict[str, Callable[[Any], str]] = {
    "value": numbers_in_words("value {}"),
    "against": lambda typed: f"against {_as_typed(typed)}",
    "character": lambda name: f"in the hands of {name}",
    "points": lambda typed: f"a budget of {counted(parsing.whole(typed), 'point')}",
    "rebuild": lambda _: "rebuilt from the least",
    "kind": str,
    **{name: option.words for name, option in SHARED.items() if option.words},
    "extra": numbers_in_words("extra {}", "+"),
    "to_half": lambda _: "rounded to the half",
    "band": lambda typed: f"band {' to '.join(map(_share, parsing.band(typed)))}",
    "change": lambda typed: f"changing only {_as_typed(typed)}",
    "most_change": lambda typed: f"changes of at most {_share(typed)}",
    "reshape": lambda _: "even what sets a character apart may change",
    "range": lambda typed: f"range {_as_typed(typed)}",
    "lock": lambda typed: f"{_as_typed(typed)} locked",
    "anchor": lambda typed: f"anchor {_as_typed(typed)}",
    "weight": lambda typed: f"weights {_as_typed(typed)}",
}
_NAME_A_SIDE = [name for name, option in SHARED.items() if option.names_a_side]


def in_words(
    given: Mapping[str, Any], defaults: Mapping[str, Any], sides: Mapping[str, str]
) -> str:
    """The conditions among the options `given`, but for any that only repeat their default.

    >>> in_words({"volleys": 2, "modifier_b": -10, "ambush": "b", "seed": 1}, {}, {"b": "Ogryn"})
    '2 volleys; for Ogryn: surprised, modifier -10'
    """
    stated: dict[str, list[str]] = {"": [], "a": [], "b": []}
    # What a side is doing, such as charging, comes before the changes to its rolls.
    for name in dict.fromkeys([*_NAME_A_SIDE, *WORDS]):
        words = WORDS[name]
        for side in stated:
            keyword = f"{name}_{side}" if side else name
            typed, default = given.get(keyword), defaults.get(keyword)
            if typed is False or not any(parsing.names(typed)):
                continue
            # Compared as words, since "0" from the command line is the default 0.
            has_default = default is not None and not isinstance(default, bool)
            if has_default and words(typed) == words(default):
                continue
            stated[str(typed) if name in _NAME_A_SIDE else side].append(words(typed))
    return "; ".join(
        f"for {short(sides[side])}: {', '.join(parts)}" if side else ", ".join(parts)
        for side, parts in stated.items()
        if parts
    )

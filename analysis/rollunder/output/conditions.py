"""The options that change a question's odds, in words for its tables, charts and findings."""

from collections.abc import Callable, Mapping
from typing import Any

from rollunder import parsing
from rollunder.output.charts import short
from rollunder.words import counted, listed


def _bonus_dice(typed: object) -> str:
    number = parsing.whole(typed)
    kind = "penalty" if number < 0 else "bonus"
    return f"{abs(number)} {kind} {'die' if abs(number) == 1 else 'dice'}"


def _numbers(typed: parsing.Values, style: str = "") -> str:
    return listed(format(number, style) for number in parsing.values(typed))


def _as_typed(typed: Any) -> str:
    if isinstance(typed, Mapping):
        return listed(f"{name}={number}" for name, number in typed.items())
    if isinstance(typed, range):
        return f"{typed[0]}..{typed[-1]}"
    return listed(parsing.entries(typed))


def _share(typed: parsing.Share) -> str:
    return f"{100 * parsing.share(typed, 'share'):g}%"


# In the order in which they are told. One that ends in _a or _b reads the same, under its side.
WORDS: dict[str, Callable[[Any], str]] = {
    "value": lambda typed: f"value {_numbers(typed)}",
    "against": lambda typed: f"against {_as_typed(typed)}",
    "character": lambda name: f"in the hands of {name}",
    "points": lambda typed: f"a budget of {counted(parsing.whole(typed), 'point')}",
    "kind": str,
    "charge": lambda _: "charging",
    "ambush": lambda _: "surprised",
    "skill": lambda _: "as a skill",
    "statistic": lambda _: "as a statistic",
    "situations": lambda typed: ", ".join(dict.fromkeys(parsing.names(typed))),
    "modifier": lambda typed: f"modifier {_numbers(typed, '+')}",
    "difficulty": lambda typed: f"Difficulty {_numbers(typed)}",
    "bonus_dice": _bonus_dice,
    "advantage": lambda typed: f"advantage {_numbers(typed, '+')}",
    "flip": lambda _: "a flip",
    "reroll": lambda _: "a reroll",
    "extra": lambda typed: f"extra {_numbers(typed, '+')}",
    "volleys": lambda typed: counted(parsing.whole(typed), "volley"),
    "targeting": lambda way: f"{way} targeting",
    "variant": lambda name: f"{name} initiative",
    "to_half": lambda _: "rounded to the half",
    "band": lambda typed: f"band {' to '.join(map(_share, parsing.band(typed)))}",
    "change": lambda typed: f"changing only {_as_typed(typed)}",
    "most_change": lambda typed: f"changes of at most {_share(typed)}",
    "range": lambda typed: f"range {_as_typed(typed)}",
    "lock": lambda typed: f"{_as_typed(typed)} locked",
    "anchor": lambda typed: f"anchor {_as_typed(typed)}",
    "weight": lambda typed: f"weights {_as_typed(typed)}",
}
_CHOOSE_A_SIDE = ("charge", "ambush")


def kind_of(option: str) -> str:
    """An option's name without its side."""
    return option.removesuffix("_a").removesuffix("_b")


def in_words(
    given: Mapping[str, Any], defaults: Mapping[str, Any], sides: Mapping[str, str]
) -> str:
    """The conditions among the options `given`, but for any that only repeat their default.

    >>> in_words({"volleys": 2, "modifier_b": -10, "ambush": "b", "seed": 1}, {}, {"b": "Ogryn"})
    '2 volleys; for Ogryn: surprised, modifier -10'
    """
    told: dict[str, list[str]] = {"": [], "a": [], "b": []}
    for kind, words in WORDS.items():
        for side in told:
            option = f"{kind}_{side}" if side else kind
            typed, default = given.get(option), defaults.get(option)
            if typed is False or not any(parsing.names(typed)):
                continue
            if default is None or isinstance(default, bool) or words(typed) != words(default):
                told[str(typed) if kind in _CHOOSE_A_SIDE else side].append(words(typed))
    return "; ".join(
        f"for {short(sides[side])}: {', '.join(parts)}" if side else ", ".join(parts)
        for side, parts in told.items()
        if parts
    )

"""What a statistic at zero does to a character."""

from collections.abc import Iterable

from rollunder.errors import notice
from rollunder.game.roster.characters import Character
from rollunder.game.rules.rules import Rules
from rollunder.words import listed


def at_zero(character: Character, rules: Rules) -> list[str]:
    """The statistics at zero for which the game has a meaning."""
    return [
        key
        for key, statistic in rules.settings.statistics.items()
        if character.numbers.get(key, 1) <= 0 and (statistic.at_zero or statistic.stops)
    ]


def effects(character: Character, rules: Rules) -> dict[str, str]:
    """The game's words for each of those zeros, where it has any."""
    statistics = rules.settings.statistics
    return {key: says for key in at_zero(character, rules) if (says := statistics[key].at_zero)}


def stopped(character: Character, rules: Rules, what: str) -> bool:
    """Whether a zero stops life, actions, attacks, or the tests of the value named `what`."""
    stops = {s for key in at_zero(character, rules) for s in rules.settings.statistics[key].stops}
    return bool(stops & ({"life"} if what == "life" else {"life", "actions", what}))


def notice_zeros(characters: Iterable[Character], rules: Rules) -> None:
    """Give one notice for each statistic that anyone has at zero, saying what that means."""
    names: dict[str, dict[str, None]] = {}
    for character in characters:
        for key in at_zero(character, rules):
            names.setdefault(key, {})[character.name] = None
    for key, who in names.items():
        statistic = rules.settings.statistics[key]
        effect = "" if statistic.stops else f" Give statistics.{key}.stops, or it changes no odds."
        notice(
            f"{key} is at zero for {listed(who)}: {statistic.at_zero or 'see the rules'}.{effect}"
        )


def keys_for_zeros(characters: Iterable[Character], rules: Rules) -> list[str]:
    """The settings that these characters' zeros bring into play, for listing assumptions."""
    return [f"statistics.{key}.stops" for c in characters for key in at_zero(c, rules)]

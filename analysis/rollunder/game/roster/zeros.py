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


def stopping(rules: Rules, what: str) -> list[str]:
    """The statistics whose zero stops life, actions, attacks, or the tests of the value `what`."""
    causes = {"life"} if what == "life" else {"life", "actions", what}
    return [key for key, each in rules.settings.statistics.items() if causes & {*each.stops}]


def stopped(character: Character, rules: Rules, what: str) -> bool:
    """Whether any of those is at zero for this character."""
    return any(character.numbers.get(key, 1) <= 0 for key in stopping(rules, what))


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

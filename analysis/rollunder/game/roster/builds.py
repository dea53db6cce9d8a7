"""Which talents a character may take, by what the rules say that each requires and excludes."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rollunder.game.roster.characters import Character
from rollunder.game.roster.derived import Profile, missing
from rollunder.game.rules.rules import Rules

_MOST_TRIED = 256  # sets of talents, to meet one requirement


def with_talents(character: Character, talents: Iterable[str]) -> Character:
    """The character, under its own name, with just these talents."""
    return replace(character, choices={**character.choices, "talents": ", ".join(talents)})


def barred(character: Character, talent: str, rules: Rules) -> str:
    """Why it may not have this talent beside its others, as "requires cleave". Empty if it may."""
    others = [name for name in character.talents if name != talent]
    for other in others:
        if other in rules.talents[talent].excludes or talent in rules.talents[other].excludes:
            return f"cannot go with {other}"
    if not (requires := rules.talents[talent].requires):
        return ""
    # What a talent adds cannot meet its own requirement.
    without, on_the_sheet = with_talents(character, others), requires.names - rules.talents.keys()
    if not missing([without], rules, on_the_sheet):
        profile = Profile(without, rules)
        scope = {
            name: profile[name] if name in on_the_sheet else int(name in others)
            for name in requires.names
        }
        if requires.holds(scope):
            return ""
    return f"requires {requires.text}"


def newly_barred(before: Character, after: Character, rules: Rules) -> list[str]:
    """The talents that it has after a change, but may not. Any that broke a rule before stay."""
    excused = [talent for talent in before.talents if barred(before, talent, rules)]
    return [t for t in after.talents if t not in excused and barred(after, t, rules)]


def prerequisites(character: Character, wanted: Sequence[str], rules: Rules) -> list[str] | None:
    """The other talents that it must take first, to have those `wanted`. None if none would do.

    It is a depth-first search, which meets each requirement with as few talents as it can.
    """
    has = [*dict.fromkeys([*character.talents, *wanted])]
    built = with_talents(character, has)
    if not (unmet := newly_barred(character, built, rules)):
        return []
    requires = rules.talents[unmet[0]].requires
    named = [name for name in rules.talents if requires and name in requires.names - {*has}]
    sets = (each for n in range(len(named)) for each in itertools.combinations(named, n + 1))
    for more in itertools.islice(sets, _MOST_TRIED):
        if barred(with_talents(character, [*has, *more]), unmet[0], rules):
            continue
        if (rest := prerequisites(character, [*wanted, *more], rules)) is not None:
            return [*more, *rest]
    return None

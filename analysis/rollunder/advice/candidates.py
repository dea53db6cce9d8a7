"""A fight whose side A is about to be changed: what `worth`, `tune` and `spend` start from."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rollunder import typed
from rollunder.questions.fights.arena import Arena, Side
from rollunder.questions.fights.question import side_label
from rollunder.roster.characters import Character, Roster
from rollunder.words import listed


class Bout:
    def __init__(self, cast: Roster, a: typed.Sides, b: typed.Sides, options: Any) -> None:
        self.cast, self.arena = cast, Arena(cast.rules, options)
        self.a, self.b = cast.side(a), cast.side(b)
        self.arena.admit([*self.a, *self.b])
        self.kinds_on_a = list(dict.fromkeys(self.a))
        self.used = self.arena.statistics_used(self.a)
        self.keys = self.arena.keys([*self.a, *self.b])
        self.labels: dict[str, Any] = {"a": side_label(self.a), "b": side_label(self.b)}

    def changed(self, numbers: Callable[[Character], Mapping[str, int]]) -> Side:
        """Side A with new numbers. Side B keeps its own, even in a mirror match."""
        new = {character: character.changed(numbers(character)) for character in self.kinds_on_a}
        return [new[character] for character in self.a]

    def can_fight(self, side: Side) -> bool:
        return all(self.arena.fighter(character).health > 0 for character in side)


def locked(cast: Roster, lock: typed.Names) -> Callable[[Character, str], bool]:
    """Read `T` (for everyone), `Ogryn` (all of one character) and `Ogryn:T`."""
    pairs: set[tuple[str | None, str | None]] = set()
    for text in typed.names(lock):
        for entry in [text] if cast.find(text.rpartition(":")[0] or text) else typed.entries(text):
            name, _, stat = entry.rpartition(":")
            if cast.find(entry) and not cast.layout.headings.meanings(entry):
                pairs.add((cast[entry].name, None))
            else:
                pairs.add((cast[name].name if name else None, cast.column(stat, *cast.names)))
    return lambda character, stat: bool(
        pairs & {(None, stat), (character.name, None), (character.name, stat)}
    )


def left_alone(cast: Roster, used: Iterable[str]) -> list[str]:
    unused = [key for key in cast.rules.settings.statistics if key not in used]
    note = (
        f"These fights do not use {listed(unused, 20)}, so what they are worth elsewhere is not "
        "measured."
    )
    return [note] if unused else []

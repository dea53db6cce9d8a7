"""The fights that `tune` chooses among: one for each value of a lever."""

from rollunder import parsing
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.compiler import LineUp, Side
from rollunder.game.roster.characters import Character
from rollunder.search.levers.base import Lever, Value
from rollunder.search.levers.built_in import HeadCountLever
from rollunder.search.match_up import MatchUp


class Tuning:
    """A lever of all side A or, if it has an `owner`, of that character wherever it fights."""

    def __init__(self, match_up: MatchUp, lever: Lever, owner: Character | None) -> None:
        self.match_up, self.lever = match_up, lever
        self.sides = match_up.a, match_up.b
        # [side]: the places of those who change.
        self._places = [[*range(len(match_up.a))], []]
        if owner:
            self._places = [
                [n for n, each in enumerate(side) if each.is_or_extends(owner)]
                for side in self.sides
            ]
            if not any(self._places):
                raise RollunderError(f"{owner.name} is on neither side of this fight.")
            if all(self._places) and isinstance(lever, HeadCountLever):
                raise RollunderError(
                    f"{owner.name} is on both sides, so it has two head counts. "
                    "--stat count is that of the first named on side A."
                )
        self.changed = [
            side[n] for side, places in zip(self.sides, self._places, strict=True) for n in places
        ]

    def matters(self) -> bool:
        a, b = self.sides
        return self.lever.matters(self.changed, b if self._places[0] else a)

    def fights(self, asked: parsing.Values | None) -> tuple[Value | None, dict[Value, LineUp]]:
        """The value now, and the fight at each value that can be tried, smallest change first."""
        others = [
            character
            for side, places in zip(self.sides, self._places, strict=True)
            for n, character in enumerate(side)
            if n not in places
        ]
        now, tried = self.lever.sides_to_tune(self.changed, others, asked)
        fights = {
            value: self._with(changed)
            for value, changed in tried.items()
            if self.match_up.can_fight(changed)
        }
        if not fights:
            who = "side A" if self.changed == self.sides[0] else self.changed[0].name
            raise RollunderError(
                f"No value of {self.lever.key} in that range leaves {who} any health."
            )
        return now, fights

    def _with(self, changed: Side) -> LineUp:
        """The two sides, with these in the places of those who change."""
        (a, b), (of_a, of_b) = self.sides, self._places
        cut = len(of_a) if of_b else len(changed)
        return _replaced(a, of_a, changed[:cut]), _replaced(b, of_b, changed[cut:])


def _replaced(side: Side, places: list[int], new: Side) -> Side:
    """If there are more or fewer than before, they stand together where the first stood."""
    if len(new) == len(places):
        at = dict(zip(places, new, strict=True))
        return [at.get(n, character) for n, character in enumerate(side)]
    rest = [character for n, character in enumerate(side) if n not in places]
    return [*rest[: places[0]], *new, *rest[places[0] :]]

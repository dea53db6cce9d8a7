"""Who fills each place in each line-up, and in which stances they meet."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from rollunder.arrays import Flags, Ints
from rollunder.game.combat.compile.names import Role
from rollunder.game.combat.fighter import Fighter, Stance
from rollunder.game.combat.program.cells import NO_CELL, CellMap

# A *kind* is all the fighters who are one character. One of its stances stands for it.
Kinds: TypeAlias = tuple[Stance, ...]
Matching: TypeAlias = tuple[Stance, Kinds]  # a kind, and the foes that it chooses against
# The stance that each takes, in a volley or in close combat. None if it has no such attack.
Choose: TypeAlias = Callable[[Sequence[Matching], bool], Sequence[Stance | None]]
Cells: TypeAlias = tuple[CellMap, tuple[Role, Role]]
_NOBODY = -1


class LineUps:
    """Fighters go by the number of their place, side A's first, as in a `Fight`."""

    def __init__(self, sides: Sequence[tuple[Kinds, Kinds]], choose: Choose) -> None:
        self.sides, self.choose = sides, choose
        self.sizes = max(len(a) for a, _ in sides), max(len(b) for _, b in sides)
        numbers: dict[Stance, int] = {}
        # [fighter, line-up]: its place among `kinds`.
        self.kind_at = self._laid_out(lambda kind, _: numbers.setdefault(kind, len(numbers)))
        self.kinds = [*numbers]
        self.filled: Flags = self.kind_at != _NOBODY
        self._against_sides: dict[bool, tuple[Ints, Sequence[Stance]]] = {}
        self._cells: dict[Hashable, Cells] = {}

    def _laid_out(self, number: Callable[[Stance, Kinds], int]) -> Ints:
        """[fighter, line-up]: a number from each fighter's kind and its foes."""
        columns = []
        for a, b in self.sides:
            column: list[int] = []
            for own, foes, size in ((a, b, self.sizes[0]), (b, a, self.sizes[1])):
                found = {kind: number(kind, foes) for kind in dict.fromkeys(own)}
                column += [found[kind] for kind in own] + [_NOBODY] * (size - len(own))
            columns.append(column)
        return np.array(columns).T

    def side_of(self, fighter: int) -> int:
        return int(fighter >= self.sizes[0])

    def members(self, side: int) -> list[int]:
        first = side * self.sizes[0]
        return [*range(first, first + self.sizes[side])]

    def each(self, read: Callable[[Fighter], object]) -> Ints:
        """[fighter, line-up]: something that no stance changes. Empty places get the last's."""
        return np.asarray(np.array([read(kind.fighter) for kind in self.kinds])[self.kind_at])

    def shooters(self) -> set[Fighter]:
        """Those who have an attack for a volley."""
        stances = self.choose([(kind, ()) for kind in self.kinds], True)
        return {stance.fighter for stance in stances if stance}

    def cells(self, members: Sequence[int], volley: bool, opposed: bool) -> Cells:
        """The cells of a program for these fighters of one side, and who is in each.

        In an attack, which is `opposed`, each takes its stance against the other. At any other
        moment a fighter takes its stance against the whole of the other side.
        """
        if (key := (*members, volley, opposed)) not in self._cells:
            find = self._in_pairs if opposed else self._alone
            self._cells[key] = find(members, volley)
        return self._cells[key]

    def _alone(self, members: Sequence[int], volley: bool) -> Cells:
        if volley not in self._against_sides:
            matchings: dict[Matching, int] = {}
            asked = self._laid_out(lambda *each: matchings.setdefault(each, len(matchings)))
            stances, which = Role.of(self._stances([*matchings], volley))
            self._against_sides[volley] = np.where(self.filled, which[asked], _NOBODY), stances
        stance_at, stances = self._against_sides[volley]
        cells, found = _numbered(_of_members(stance_at, members)[..., None])
        role = Role.of([stances[n] for n in found])
        return CellMap(cells, (min(members), 0)), (role, role)

    def _in_pairs(self, members: Sequence[int], volley: bool) -> Cells:
        foes, count = self.members(1 - self.side_of(members[0])), len(self.kinds)
        actors = _of_members(self.kind_at, members)[:, :, None]
        opponents = _of_members(self.kind_at, foes)[:, None, :]
        meet = (actors != _NOBODY) & (opponents != _NOBODY)
        cells, found = _numbered(np.where(meet, actors * count + opponents, _NOBODY))
        pairs = [(self.kinds[n // count], self.kinds[n % count]) for n in found]
        attacking = self._stances([(actor, (foe,)) for actor, foe in pairs], volley)
        defending = self._stances([(foe, (actor,)) for actor, foe in pairs], False)
        return CellMap(cells, (min(members), foes[0])), (Role.of(attacking), Role.of(defending))

    def _stances(self, matchings: Sequence[Matching], volley: bool) -> list[Stance]:
        """One with nothing to shoot in a volley stands as it would in close combat."""
        found = self.choose(matchings, volley)
        unarmed = [each for each, stance in zip(matchings, found, strict=True) if not stance]
        in_melee = iter(self._stances(unarmed, False) if unarmed else ())
        return [stance or next(in_melee) for stance in found]


def _of_members(numbers: Ints, members: Sequence[int]) -> Ints:
    """From [fighter, line-up] to [line-up, fighter], from the first of these to the last."""
    first = min(members)
    own = np.full((max(members) - first + 1, numbers.shape[1]), _NOBODY)
    own[np.subtract(members, first)] = numbers[[*members]]
    return own.T


def _numbered(keys: Ints) -> tuple[Ints, list[int]]:
    """A cell for each different key, in the order that they come, and each cell's key."""
    cells, used = np.full(keys.shape, NO_CELL), keys != _NOBODY
    cells[used], distinct = pd.factorize(keys[used])
    return cells, distinct.tolist()

"""Who fills each place in each line-up, and in which stances they meet."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from rollunder.arrays import Flags, Ints
from rollunder.game.combat.compile.cast import Cast, Cells, Role, places
from rollunder.game.combat.fighter import Fighter, Slot, Stance
from rollunder.game.combat.program.cells import NO_CELL, CellMap

# A *kind* is all the fighters who are one character. One of its stances stands for it.
Kinds: TypeAlias = tuple[Stance, ...]
Matching: TypeAlias = tuple[Stance, Kinds]  # a kind, and the foes that it chooses against
Choice: TypeAlias = tuple[Slot, tuple[Slot, ...]]  # a slot to choose from, and each foe's own
_Key = TypeVar("_Key", bound=Hashable)
_EMPTY = -1


class Chooser(Protocol):
    """Makes many fighters' choices at once."""

    def ranked(self, matchings: Sequence[Matching], phase: str) -> Sequence[Sequence[Slot]]:
        """Each one's slots for a volley, a charge or close combat, the best first."""

    def best(self, choices: Sequence[Choice]) -> Sequence[Stance]:
        """For each, an attack from its slot and a defence."""


class LineUps:
    """Fighters go by the number of their place, side A's first, as in a `Fight`.

    Its arrays are [fighter, line-up]. Most hold places in a list, with _EMPTY for nobody.
    """

    def __init__(self, sides: Sequence[tuple[Kinds, Kinds]], chooser: Chooser) -> None:
        self.chooser = chooser
        self.sizes = max(len(a) for a, _ in sides), max(len(b) for _, b in sides)
        numbers: dict[Stance, int] = {}
        self.kind_at = np.full((sum(self.sizes), len(sides)), _EMPTY)
        for column, (a, b) in zip(self.kind_at.T, sides, strict=True):
            for first, own in ((0, a), (self.sizes[0], b)):
                column[first : first + len(own)] = [
                    numbers.setdefault(k, len(numbers)) for k in own
                ]
        self.kinds = [*numbers]
        self.filled: Flags = self.kind_at != _EMPTY
        self._slots: dict[Slot, int] = {}
        self._ranked: dict[str, list[Ints]] = {}
        self._against_sides: dict[tuple[str, int], tuple[Ints, Sequence[Stance]]] = {}
        self._cells: dict[Hashable, Cells] = {}

    def side_of(self, fighter: int) -> int:
        return int(fighter >= self.sizes[0])

    def members(self, side: int) -> list[int]:
        first = side * self.sizes[0]
        return [*range(first, first + self.sizes[side])]

    def among(self, members: Sequence[int]) -> Flags:
        """Whoever fills these places."""
        flags = np.zeros_like(self.filled)
        flags[[*members]] = self.filled[[*members]]
        return flags

    def each(self, read: Callable[[Fighter], object]) -> Ints:
        """Something that no stance changes. Empty places get the last kind's."""
        return np.asarray(np.array([read(kind.fighter) for kind in self.kinds])[self.kind_at])

    def slots_at(self, phase: str) -> list[Ints]:
        """[rank]: each one's slot of that rank, or _EMPTY where it has fewer."""
        if phase not in self._ranked:
            asked, matchings = self._facing(self.kind_at, self.kind_at, self.kinds)
            found = self.chooser.ranked(matchings, phase)
            table = np.full((max(map(len, found)), len(found) + 1), _EMPTY)
            for n, slots in enumerate(found):
                table[: len(slots), n] = [
                    self._slots.setdefault(s, len(self._slots)) for s in slots
                ]
            self._ranked[phase] = [row[asked] for row in table]
        return self._ranked[phase]

    def ranks(self, cast: Cast) -> int:
        """The most slots that any actor of a cast has."""
        return sum(bool((own[cast.actors] != _EMPTY).any()) for own in self.slots_at(cast.phase))

    def _facing(
        self, own: Ints, theirs: Ints, things: Sequence[_Key]
    ) -> tuple[Ints, list[tuple[_Key, tuple[_Key, ...]]]]:
        """Each different way that one of `own` faces a side of `theirs`, and which each has."""
        ways: dict[tuple[int, tuple[int, ...]], int] = {}
        columns, size = [], self.sizes[0]
        for mine, others in zip(own.T.tolist(), theirs.T.tolist(), strict=True):
            column: list[int] = []
            for side, foes in ((mine[:size], others[size:]), (mine[size:], others[:size])):
                faced = tuple(foe for foe in foes if foe != _EMPTY)
                column += [
                    n if n == _EMPTY else ways.setdefault((n, faced), len(ways)) for n in side
                ]
            columns.append(column)
        return np.array(columns).T, [
            (things[n], tuple(things[f] for f in foes)) for n, foes in ways
        ]

    def _in_hand(self, phase: str, rank: int) -> tuple[Ints, Flags]:
        """Each one's slot, and whether it has one of that rank. If not, it holds its best."""
        best, ranks = self.slots_at("melee")[0], self.slots_at(phase)
        own = ranks[rank] if rank < len(ranks) else np.full_like(best, _EMPTY)
        return np.where(own == _EMPTY, best, own), own != _EMPTY

    def _stances_at(self, phase: str, rank: int) -> tuple[Ints, Sequence[Stance]]:
        """Each one's stance against the whole of the other side."""
        if (phase, rank) not in self._against_sides:
            own, best = self._in_hand(phase, rank)[0], self.slots_at("melee")[0]
            asked, choices = self._facing(own, best, [*self._slots])
            stances, which = Role.of(self.chooser.best(choices))
            self._against_sides[phase, rank] = which[asked], stances
        return self._against_sides[phase, rank]

    def cells(self, cast: Cast, phase: str) -> Cells:
        """The cells of a program, and who is in each, with the actors' slots for `phase`."""
        others = cast.others is not None and cast.others.tobytes()
        if (
            key := (cast.actors.tobytes(), others, phase, cast.rank, cast.opposed)
        ) not in self._cells:
            find = self._in_an_attack if cast.opposed else self._against_the_side
            self._cells[key] = find(cast, phase)
        return self._cells[key]

    def _against_the_side(self, cast: Cast, phase: str) -> Cells:
        own_at, own = self._stances_at(phase, cast.rank)
        theirs_at, theirs = self._stances_at("melee", 0)
        in_hand, armed = self._in_hand(phase, cast.rank)
        is_best = in_hand == self.slots_at("melee")[0]
        # Two flags go in the lowest bits, since they too tell one cell from another.
        cell_map, pairs = _paired(cast, own_at << 2 | armed << 1 | is_best, theirs_at)
        keys = np.array([key for key, _ in pairs])
        actor = Role.of([own[key] for key in keys >> 2])
        other = actor if cast.others is None else Role.of([theirs[n] for _, n in pairs])
        return Cells(cell_map, (actor, other), keys & 2 > 0, keys & 1 > 0)

    def _in_an_attack(self, cast: Cast, phase: str) -> Cells:
        best = self.slots_at("melee")[0]
        own_at, slots = self._in_hand(phase, cast.rank)[0], [*self._slots]
        cell_map, pairs = _paired(cast, own_at, best)
        met = [(slots[own], slots[other]) for own, other in pairs]
        attacking = self.chooser.best([(own, (other,)) for own, other in met])
        defending = self.chooser.best([(other, (threat(own),)) for own, other in met])
        return Cells(cell_map, (Role.of(attacking), Role.of(defending)))


def threat(slot: Slot) -> Slot:
    """What a defence is chosen against. Without [shooting], that is never a volley's weapon."""
    fighter = slot[0].fighter
    return slot if fighter.shooting else fighter.slots(volley=False)[0]


def _paired(cast: Cast, own: Ints, theirs: Ints) -> tuple[CellMap, list[tuple[int, int]]]:
    """A cell for each different pair of numbers that meet in a cast, and each cell's pair."""

    def cropped(numbers: Ints, flags: Flags) -> tuple[Ints, int]:
        """As [line-up, fighter], from the first who is flagged to the last."""
        members = places(flags)
        return np.where(flags, numbers, _EMPTY)[members[0] : members[-1] + 1].T, members[0]

    actors, first = cropped(own, cast.actors)
    others, first_other = np.zeros((len(actors), 1), int), 0
    if cast.others is not None:
        others, first_other = cropped(theirs, cast.others)
    count, actors, others = int(others.max()) + 1, actors[:, :, None], others[:, None, :]
    keys, meet = actors * count + others, (actors != _EMPTY) & (others != _EMPTY)
    cells = np.full(keys.shape, NO_CELL)
    cells[meet], distinct = pd.factorize(keys[meet])
    return CellMap(cells, (first, first_other)), [divmod(key, count) for key in distinct.tolist()]


class AsGiven:
    """A `Chooser` by which each keeps the stance that stands for it. A volley takes its first."""

    def ranked(self, matchings: Sequence[Matching], phase: str) -> list[Sequence[Slot]]:
        def slots(kind: Stance) -> Sequence[Slot]:
            if phase != "volley" or kind.kind != "melee" or (kind.fighter.shooting and kind.ranged):
                return [(kind,)]
            return [slot[:1] for slot in kind.fighter.slots(volley=True)[:1]]

        return [slots(kind) for kind, _ in matchings]

    def best(self, choices: Sequence[Choice]) -> list[Stance]:
        return [slot[0] for slot, _ in choices]

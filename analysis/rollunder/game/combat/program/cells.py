"""Which cell of a program's tables each trial reads.

A *cell* is one way that sheets can meet in a program: an actor in some stance, against an opponent
in some stance. Whatever the sheets decide is a table with an entry for each cell.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rollunder.arrays import Ints

NO_CELL = -1


@dataclass(frozen=True, eq=False)
class CellMap:
    # [line-up, actor, opponent]: the cell, or NO_CELL for those who never meet in this program.
    # A program with no opponent has a last axis of one.
    cells: Ints
    first: tuple[int, int] = (0, 0)  # by role, the number of the fighter at the start of its axis

    @cached_property
    def count(self) -> int:
        return int(self.cells.max()) + 1

    @cached_property
    def simplest(self) -> Ints:
        """The same without NO_CELL, and with any axis that decides nothing cut to one entry."""
        cells = self.cells
        for axis in range(3):
            merged = cells.max(axis=axis, keepdims=True)
            if ((cells == merged) | (cells == NO_CELL)).all():
                cells = merged
        # An entry that is never read repeats the one before it. That often leaves a table so
        # simple that it needs no look-up.
        flat = cells.ravel()
        latest = np.maximum.accumulate(np.where(flat == NO_CELL, 0, np.arange(flat.size)))
        return np.asarray(flat[latest].clip(0).reshape(cells.shape))


ONE_CELL = CellMap(np.zeros((1, 1, 1), int))

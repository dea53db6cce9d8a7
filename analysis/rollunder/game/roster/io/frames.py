"""Turns a DataFrame, or any value from Python, into text as its owner sees it."""

import re

import numpy as np
import pandas as pd

from rollunder import limits
from rollunder.game.roster.io.grids import Sheet, shown


def sheet_of(frame: pd.DataFrame) -> Sheet:
    """A DataFrame as a grid, with a header row for each level of its columns."""
    limits.at_most(frame.size, limits.ROSTER_CELLS, "cells in the DataFrame")
    labels, index = frame.columns, frame.index
    header = [[*map(heading_text, level)] for level in _levels(labels)]
    body = [[cell_text(cell) for cell in row] for row in frame.itertuples(False, None)]
    # An index of plain numbers only counts the rows. Any other may hold the names.
    if index.name is not None or index.dtype.kind not in "iuf":
        header = [[*map(heading_text, index.names), *row] for row in header]
        keys = zip(*_levels(index), strict=True)
        body = [[*map(cell_text, key), *row] for key, row in zip(keys, body, strict=False)]
    return Sheet("The DataFrame", header + body)


def _levels(index: pd.Index) -> list[pd.Index]:
    return [index.get_level_values(level) for level in range(index.nlevels)]


def cell_text(cell: object) -> str:
    """A Python or NumPy value as a cell's text. None and NaN are empty."""
    if pd.isna(cell) is True:
        return ""
    return shown(cell.item() if isinstance(cell, np.number | np.bool_) else cell)


def heading_text(label: object) -> str:
    """pandas gives a blank heading a name, and renames a second WS to WS.1."""
    return re.sub(r"^Unnamed: \d+(_level_\d+)?$|(?<=\D)\.[1-9]$", "", cell_text(label))

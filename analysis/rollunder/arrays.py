"""Names for the arrays that are passed around, and a few operations on them."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# Of any width: the simulators pick the narrowest that holds their numbers.
Ints: TypeAlias = Array
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

_LARGEST_NETWORK = 64  # rows
_COLUMNS_AT_ONCE = 2**9  # so few stay in the processor's cache as they are transposed


def signed_type(largest: int) -> np.dtype[np.signedinteger]:
    """The narrowest signed integer type that holds `-largest` to `largest`."""
    return np.min_scalar_type(-int(largest) - 1)


def as_numbers(flags: Flags) -> Ints:
    """Flags as 0 and 1 without a copy, since arithmetic on booleans pays for a cast."""
    return flags.view(np.int8)


def dense_ranks(keys: list[Ints]) -> Ints:
    """Rank entries by the first key, then the second, and so on. Ties share a rank.

    The keys have one shape, which is the result's. Ranks count from 0, with no gaps.
    """
    ranks = np.zeros(keys[0].size, np.int64)
    for key in keys:
        places = _ranks(key.ravel())
        ranks = _ranks(ranks * (places.max() + 1) + places)
    return ranks.reshape(keys[0].shape)


def _ranks(numbers: Ints) -> Ints:
    """Dense ranks of a flat array: by counting sort, unless the numbers are far apart."""
    shifted = numbers - numbers.min()
    if shifted.max() > 8 * numbers.size:
        return np.unique(shifted, return_inverse=True)[1]
    return np.asarray(np.cumsum(np.bincount(shifted) > 0)[shifted] - 1)


def distinct_rows(table: Ints) -> tuple[Ints, Ints]:
    """A table's different rows, in the order that they first come, and which each row is."""
    if len(table) == 1:
        return table, np.zeros(1, np.intp)
    if len(table) > 10_000 * table.shape[1]:
        import pandas as pd  # only here, so that the engine loads without it

        # A long and narrow table is hashed a column at a time, which needs no sorting.
        which = np.zeros(len(table), np.intp)
        for column in table.T:
            codes, values = pd.factorize(column)
            which = pd.factorize(which * len(values) + codes)[0]
        rows = np.empty((which.max() + 1, table.shape[1]), table.dtype)
        rows[which] = table
        return rows, which
    # As strings of bytes, rows sort many times quicker than `np.unique(axis=0)` sorts them.
    table = np.ascontiguousarray(table)
    strings = table.view(f"V{table[0].nbytes}").ravel()
    _, firsts, which = np.unique(strings, return_index=True, return_inverse=True)
    order = firsts.argsort()
    return table[firsts[order]], order.argsort()[which]


def sorted_rows(table: Ints) -> list[Ints]:
    """The rows of a table once each of its columns is sorted. The table is used up.

    NumPy sorts short columns slowly. A sorting network compares whole rows instead.
    """
    if len(table) > _LARGEST_NETWORK or table.shape[1] < len(table) ** 2:
        for start in range(0, table.shape[1], _COLUMNS_AT_ONCE):
            part = table[:, start : start + _COLUMNS_AT_ONCE]
            part[:] = np.sort(part.T.copy()).T
        return [*table]
    rows, spare = [*table], np.empty_like(table[0])
    for i, j in _merge_exchanges(len(rows)):
        np.minimum(rows[i], rows[j], out=spare)
        np.maximum(rows[i], rows[j], out=rows[j])
        rows[i], spare = spare, rows[i]
    return rows


def _merge_exchanges(size: int) -> Iterator[tuple[int, int]]:
    """The pairs that Batcher's odd-even merge sort compares, in order."""
    for run in (2**n for n in range((size - 1).bit_length())):  # sorted runs are merged in twos
        for gap in (run >> n for n in range(run.bit_length())):
            for start in range(gap % run, size - gap, 2 * gap):
                for i in range(start, min(start + gap, size - gap)):
                    if i // (2 * run) == (i + gap) // (2 * run):
                        yield i, i + gap


def by_kind(kinds: Ints, weights: Floats, count: int) -> Floats:
    """A weighted histogram of each row: from [row, item] to [row, kind].

    `kinds` numbers each item from 0 to `count` - 1, and `weights` broadcasts to its shape.
    """
    cells, size = kinds + count * np.arange(len(kinds))[:, None], len(kinds) * count
    summed = np.bincount(cells.ravel(), np.broadcast_to(weights, kinds.shape).ravel(), size)
    return np.asarray(summed, float).reshape(-1, count)


def flat_indices(rows: Ints | int, columns: Ints, width: int) -> Ints:
    """`rows * width + columns`: where those cells are in a flattened two-dimensional array.

    `rows` is one row for all the `columns`, or an array of their shape.
    """
    if isinstance(rows, int):
        return columns + rows * width if rows else columns
    # Multiplying is much quicker in 32 bits.
    starts = rows.astype(np.uint32)
    starts *= width
    indices = starts.astype(np.intp)
    indices += columns
    return indices

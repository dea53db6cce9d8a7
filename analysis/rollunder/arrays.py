"""Names for the arrays that are passed around, and a few operations on them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# Of any width: the simulators pick the narrowest that holds their numbers.
Ints: TypeAlias = Array
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]


def signed_type(largest: int) -> np.dtype[np.signedinteger]:
    """The narrowest signed integer that holds `-largest` to `largest`."""
    return np.min_scalar_type(-int(largest) - 1)


def as_numbers(flags: Flags) -> Ints:
    """Flags as 0 and 1 without a copy, since arithmetic on booleans pays for a cast."""
    return flags.view(np.int8)


def dense_ranks(keys: list[Ints]) -> Ints:
    """Number the entries from 0 in order of the first key, then the second, and so on."""
    ranks = np.zeros(keys[0].size, np.int64)
    for key in keys:
        places = _ranks(key.ravel())
        ranks = _ranks(ranks * (places.max() + 1) + places)
    return ranks.reshape(keys[0].shape)


def _ranks(numbers: Ints) -> Ints:
    shifted = numbers - numbers.min()
    if shifted.max() > 8 * numbers.size:
        return np.unique(shifted, return_inverse=True)[1]
    return np.asarray(np.cumsum(np.bincount(shifted) > 0)[shifted] - 1)


def by_kind(kinds: Ints, weights: Floats, count: int) -> Floats:
    """Add up each row's weights by kind: from [row, item] to [row, kind], with `count` kinds."""
    cells, size = kinds + count * np.arange(len(kinds))[:, None], len(kinds) * count
    summed = np.bincount(cells.ravel(), np.broadcast_to(weights, kinds.shape).ravel(), size)
    return np.asarray(summed, float).reshape(-1, count)


def flat_indices(rows: Ints | int, columns: Ints, width: int) -> Ints:
    """Where each row and column is in an array of this width, once it is flattened."""
    if isinstance(rows, int):
        return columns + rows * width if rows else columns
    # Multiplying is much quicker in 32 bits.
    starts = rows.astype(np.uint32)
    starts *= width
    indices = starts.astype(np.intp)
    indices += columns
    return indices

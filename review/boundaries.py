"""Close in on the two adjacent floats between which something changes."""

from collections.abc import Callable

import numpy as np


def straddle(
    rows: np.ndarray, moved: np.ndarray, far: np.ndarray, key: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Move one input of each row toward a far value at which `key` differs.

    Gives the rows just before and just after a change. Where `key` is the same at both ends, they
    simply end up at the far value.
    """
    rows, each = rows.copy(), np.arange(len(rows))
    at_start = key(rows)
    near, beyond = _ordinals(rows[each, moved]), _ordinals(far)
    for _ in range(8 * rows.itemsize):
        middle = (near >> 1) + (beyond >> 1) + (near & beyond & 1)
        rows[each, moved] = _floats(middle, rows.dtype)
        unchanged = key(rows) == at_start
        near, beyond = np.where(unchanged, middle, near), np.where(unchanged, beyond, middle)
    after = rows.copy()
    rows[each, moved], after[each, moved] = _floats(near, rows.dtype), _floats(beyond, rows.dtype)
    return rows, after


def crossings(
    pool: np.ndarray,
    most: int,
    random: np.random.Generator,
    key: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Adjacent rows between which `key` changes, made from those of a pool."""
    rows = pool[random.integers(len(pool), size=16 * most)]
    moved = random.integers(pool.shape[1], size=len(rows))
    far = pool[random.integers(len(pool), size=len(rows)), moved]
    ends = rows.copy()
    ends[np.arange(len(rows)), moved] = far
    crossing = np.flatnonzero(key(rows) != key(ends))[:most]
    return straddle(rows[crossing], moved[crossing], far[crossing], key)


def _ordinals(values: np.ndarray) -> np.ndarray:
    """Integers in the order of the floats, adjacent where those are."""
    magnitude = np.abs(values).view(f"i{values.itemsize}")
    return np.where(values < 0, -magnitude, magnitude)


def _floats(ordinals: np.ndarray, dtype: np.dtype) -> np.ndarray:
    magnitude = np.abs(ordinals).view(dtype)
    return np.where(ordinals < 0, -magnitude, magnitude)

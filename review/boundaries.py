"""Close in on the two adjacent floats between which something changes."""

from collections.abc import Callable

import numpy as np

from ..runtime.ordinals import floats_at, ordinals_of


def straddle(
    rows: np.ndarray, moved: np.ndarray, far: np.ndarray, key: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Move one input of each row toward a far value at which `key` differs.

    Gives the rows just before and just after a change. Where `key` is the same at both ends, they
    simply end up at the far value.
    """
    rows, each = rows.copy(), np.arange(len(rows))
    at_start = key(rows)
    near, beyond = ordinals_of(rows[each, moved]), ordinals_of(far)
    for _ in range(8 * rows.itemsize):
        middle = (near >> 1) + (beyond >> 1) + (near & beyond & 1)
        rows[each, moved] = floats_at(middle, rows.dtype)
        unchanged = key(rows) == at_start
        near, beyond = np.where(unchanged, middle, near), np.where(unchanged, beyond, middle)
    after = rows.copy()
    rows[each, moved], after[each, moved] = (
        floats_at(near, rows.dtype),
        floats_at(beyond, rows.dtype),
    )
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

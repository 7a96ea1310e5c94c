"""The rows that stay in memory, each standing for its neighbours of one class on the axis."""

import numpy as np

from ..kernels import kernel
from .axis import AXIS_BITS

MOST_ROWS = 4_000_000
# Prototypes are merged after this many rows, wherever chunks end, so that those change nothing.
_BATCH = 1 << 18
_INDEX_BITS = 24
_TIE_BITS = 63 - AXIS_BITS - _INDEX_BITS
# Doubt is judged from this many neighbours on each side.
_REACH = 8
# The axis shows few of the columns, so no row is taken to be quite beyond doubt.
_LEAST_DOUBT = 0.3
# How many are kept in the end: a share of all rows, and more for each that is in doubt.
_MOST_SHARE, _FEWEST_OF_A_CLASS = 0.25, 100
_EASY_SHARE, _PER_CONTESTED = 0.05, 2
_PLACE, _CLASS, _ROW, _WEIGHT = range(4)


class Prototypes:
    def __init__(self, most: int, random: np.random.Generator, is_frugal: bool = True) -> None:
        """Unless it `is_frugal`, it keeps the most that it may, and not only as many as pay."""
        self._most, self._random, self._is_frugal = most, random, is_frugal
        # Twice as many wait for the last choice, since later rows may show them to be hard.
        self._pool = np.empty((2 * most + max(_BATCH, most), 4), np.int64)
        self._count = 0

    def add(self, places: np.ndarray, classes: np.ndarray, rows: np.ndarray) -> None:
        while len(rows):
            room = self._pool[self._count : self._count + len(rows)]
            ties = (self._random.random(len(room)) * (1 << _TIE_BITS)).astype(np.int64)
            # Or rows in one place would lie class by class if the file does, and all seem easy.
            room[:, _PLACE] = places[: len(room)] << _TIE_BITS | ties
            room[:, _CLASS], room[:, _ROW] = classes[: len(room)], rows[: len(room)]
            room[:, _WEIGHT] = 1
            places, classes, rows = (each[len(room) :] for each in (places, classes, rows))
            self._count += len(room)
            if self._count == len(self._pool):
                self._merge(is_last=False)

    def finish(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The kept rows' rising numbers, their classes, and how many rows each stands for."""
        if self._count:
            self._merge(is_last=True)
        kept = self._pool[: self._count]
        rows, classes, weights = kept[np.argsort(kept[:, _ROW])].T[[_ROW, _CLASS, _WEIGHT]]
        return rows, classes, weights

    def _merge(self, is_last: bool) -> None:
        pool = self._pool[: self._count]
        keys = np.sort(pool[:, _PLACE] << _INDEX_BITS | np.arange(len(pool)))
        pool = pool.take(keys & (1 << _INDEX_BITS) - 1, axis=0)
        classes, weights = pool[:, _CLASS].copy(), pool[:, _WEIGHT].astype(float)
        sizes = np.bincount(classes, weights)
        shares = weights / sizes[classes]
        doubts = _doubts(classes, shares, len(sizes))
        count = self._final_count(sizes, np.sum(weights * doubts)) if is_last else 2 * self._most
        # Each class may round up by one.
        claims = _claims(shares * (_LEAST_DOUBT + doubts), count - int(np.count_nonzero(sizes)))
        self._count = _merged(pool, claims, self._random.random(len(pool)), len(sizes), self._pool)

    def _final_count(self, sizes: np.ndarray, contested: float) -> int:
        rows, least = sizes.sum(), np.minimum(sizes + 1, _FEWEST_OF_A_CLASS).sum()
        paying = min(_EASY_SHARE * rows + _PER_CONTESTED * contested, _MOST_SHARE * rows)
        return int(min(max(paying, least), self._most)) if self._is_frugal else self._most


def _claims(merits: np.ndarray, count: int) -> np.ndarray:
    """In proportion to the merits, but none above 1, and `count` in all."""
    if count >= len(merits):
        return np.ones(len(merits))
    claims, capped = merits * (max(count, 0) / merits.sum()), 0
    while capped < np.count_nonzero(is_capped := claims >= 1) < count:
        capped = np.count_nonzero(is_capped)
        claims = merits * ((count - capped) / np.sum(merits * ~is_capped))
    return np.minimum(claims, 1)


@kernel()
def _doubts(classes: np.ndarray, shares: np.ndarray, class_count: int) -> np.ndarray:
    """The share of other classes around each prototype, where all classes weigh alike."""
    doubts, near, total = np.empty(len(classes)), np.zeros(class_count), 0.0
    for index in range(-_REACH, len(classes)):
        entering, leaving = index + _REACH, index - _REACH - 1
        if entering < len(classes):
            near[classes[entering]] += shares[entering]
            total += shares[entering]
        if leaving >= 0:
            near[classes[leaving]] -= shares[leaving]
            total -= shares[leaving]
        if index >= 0:
            doubts[index] = max(1 - near[classes[index]] / total, 0.0)
    return doubts


@kernel()
def _merged(
    pool: np.ndarray, claims: np.ndarray, luck: np.ndarray, class_count: int, kept: np.ndarray
) -> int:
    """Neighbours of a class join until their claims add up to one prototype. Gives how many remain.

    Each survives with a chance in proportion to its weight, so a weighted sum over the survivors is
    on average that over all rows.
    """
    count, latest, room = 0, np.full(class_count, -1), np.zeros(class_count)
    for index in range(len(pool)):
        kind, weight, claim = pool[index, _CLASS], pool[index, _WEIGHT], claims[index]
        if claim >= 1 or latest[kind] < 0 or room[kind] < claim / 2:
            slot, total = count, weight
            count += 1
            if claim < 1:
                latest[kind] = slot
                room[kind] += 1 - claim
        else:
            slot, total = latest[kind], kept[latest[kind], _WEIGHT] + weight
            room[kind] -= claim
        if luck[index] * total < weight:
            for field in (_PLACE, _CLASS, _ROW):
                kept[slot, field] = pool[index, field]
        kept[slot, _WEIGHT] = total
    return count

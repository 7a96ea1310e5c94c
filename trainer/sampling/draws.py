"""An even random draw from a stream of rows, with an equal share for each class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class _Rows(NamedTuple):
    lots: np.ndarray
    numbers: np.ndarray
    classes: np.ndarray
    readings: np.ndarray
    """One row for each column."""


class Draw:
    """Each row draws a lot and the lowest of each class stay, so chunks make no difference."""

    def __init__(self, most: int, random: np.random.Generator, width: int = 0) -> None:
        """`width` is the number of readings that are kept of each row."""
        self._most, self._random = most, random
        self._bars = np.empty(0)
        """For each class, the lot from which on a row can no longer get in."""
        self._parts = [_Rows(np.empty(0), np.empty(0, int), np.empty(0, int), np.empty((width, 0)))]
        self._waiting = 0

    @property
    def rows(self) -> np.ndarray:
        return self._kept().numbers

    @property
    def classes(self) -> np.ndarray:
        return self._kept().classes

    @property
    def readings(self) -> np.ndarray:
        return self._kept().readings

    def add(
        self,
        rows: np.ndarray,
        classes: np.ndarray | None = None,
        columns: Sequence[np.ndarray] | np.ndarray = (),
    ) -> None:
        """A class of -1 marks a row that is not to be drawn."""
        lots = self._random.random(len(rows))
        classes = np.zeros(len(rows), int) if classes is None else classes
        unmet = max(classes.max(initial=0) + 1 - len(self._bars), 0)
        self._bars = np.append(self._bars, np.full(unmet, float(self._most > 0)))
        new = np.flatnonzero(lots < np.append(self._bars, 0)[classes])
        if not len(new):
            return
        readings = np.array([column[new] for column in columns]).reshape(len(columns), len(new))
        self._parts.append(_Rows(lots[new], rows[new], classes[new], readings))
        self._waiting += len(new)
        # Sorting after every chunk would take longer than reading it.
        if self._waiting > self._most / 2:
            self._kept()

    def _kept(self) -> _Rows:
        if self._waiting:
            met = _Rows(*(np.concatenate(each, axis=-1) for each in zip(*self._parts, strict=True)))
            order, sizes = np.lexsort((met.lots, met.classes)), np.bincount(met.classes)
            ranks = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
            quota = max(self._most // np.count_nonzero(sizes), 1)
            last, kept = order[ranks == quota - 1], np.sort(order[ranks < quota])
            self._bars[met.classes[last]] = met.lots[last]
            self._parts, self._waiting = [_Rows(*(each[..., kept] for each in met))], 0
        return self._parts[0]

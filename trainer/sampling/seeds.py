"""A few rows of each class, drawn at random from a stream, to get to know the table by."""

from collections.abc import Sequence

import numpy as np

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 8_000, 200, 2_000_000


class Seeds:
    """Each row draws a lot and the lowest of each class stay, so chunks make no difference."""

    def __init__(self, width: int, random: np.random.Generator) -> None:
        self._most = int(np.clip(_MOST_CELLS // max(width, 1), _FEWEST_ROWS, _MOST_ROWS))
        self._random, self._lots, self._bars = random, np.empty(0), np.empty(0)
        self.rows, self.classes = np.empty(0, int), np.empty(0, int)
        self.readings = np.empty((width, 0))

    def add(
        self, rows: np.ndarray, classes: np.ndarray, columns: Sequence[np.ndarray] | np.ndarray
    ) -> None:
        """A class of -1 marks a row that is not to be drawn."""
        lots = self._random.random(len(rows))
        count = max(classes.max(initial=0) + 1, len(self._bars))
        bars = np.concatenate([self._bars, np.ones(count - len(self._bars)), [0]])
        new = np.flatnonzero(lots < bars[classes])
        if not len(new):
            return
        lots, classes = np.append(self._lots, lots[new]), np.append(self.classes, classes[new])
        order, sizes = np.lexsort((lots, classes)), np.bincount(classes, minlength=count)
        ranks = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
        quota = max(self._most // np.count_nonzero(sizes), 1)
        self._bars, last = bars[:-1], order[ranks == quota - 1]
        self._bars[classes[last]] = lots[last]
        kept = np.sort(order[ranks < quota])
        self._lots, self.classes = lots[kept], classes[kept]
        self.rows = np.append(self.rows, rows[new])[kept]
        readings = np.array([column[new] for column in columns]).reshape(len(columns), len(new))
        self.readings = np.hstack([self.readings, readings])[:, kept]

"""An even random draw from a stream of row numbers."""

import numpy as np


class Draw:
    """At most so many row numbers, each as likely as another."""

    def __init__(self, most: int, random: np.random.Generator) -> None:
        self._most, self._random, self._bar = most, random, 1.0
        self._lots, self.rows = np.empty(0), np.empty(0, int)

    def add(self, rows: np.ndarray) -> None:
        lots = self._random.random(len(rows))
        self._lots = np.append(self._lots, lots[lots < self._bar])
        self.rows = np.append(self.rows, rows[lots < self._bar])
        if len(self.rows) > self._most:
            self._bar = np.partition(self._lots, self._most)[self._most]
            kept = self._lots < self._bar
            self._lots, self.rows = self._lots[kept], self.rows[kept]

"""A column with gaps leaves rows undecided whatever the rules say, so it must earn its place."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from .cuts import total
from .features import Feature

Result = TypeVar("Result")
_MOST_SUSPECTS = 8


class Attempt(NamedTuple, Generic[Result]):
    result: Result
    used: Sequence[int]
    """The features that it reads."""
    wrong: np.ndarray
    """The rows that it misjudges, if gaps are no matter."""
    price: float = 0.0


class Gaps:
    def __init__(self, features: Sequence[Feature], weights: np.ndarray) -> None:
        self._weights = weights
        self._undecided = [feature.undecided_rows() for feature in features]
        self.tolls = np.array([total(weights, rows) for rows in self._undecided])
        """For each feature, the weight of the rows that using it leaves undecided."""

    def lost(self, used: np.ndarray) -> np.ndarray:
        """For each row of bits, the weight of the rows that those features leave undecided."""
        if not self.tolls.any():
            return np.zeros(len(used))
        return (used[:, self.tolls > 0] @ self._patterns[0] > 0) @ self._patterns[1]

    def added(self, used: Collection[int]) -> np.ndarray:
        """For each feature, the weight of the rows that it would leave undecided beyond these."""
        gappy = self.tolls > 0
        if not gappy[list(used)].any():
            return self.tolls
        lost = np.logical_or.reduce([self._undecided[index] for index in used])
        added = np.zeros(len(gappy))
        added[gappy] = self._gappy @ (self._weights * ~lost).astype(np.float32)
        return added

    @cached_property
    def _gappy(self) -> np.ndarray:
        """For each feature with a toll, 1 in the rows that it leaves undecided."""
        return np.array([self._undecided[i] for i in np.flatnonzero(self.tolls)], np.float32)

    @cached_property
    def _patterns(self) -> tuple[np.ndarray, np.ndarray]:
        """Each way in which gaps fall together in a row, and the weight of those rows."""
        undecided = np.array([self._undecided[index] for index in np.flatnonzero(self.tolls)])
        rows = undecided.any(axis=0)
        patterns, which = np.unique(undecided[:, rows], axis=1, return_inverse=True)
        return patterns.astype(np.float32), np.bincount(which.ravel(), self._weights[rows])

    def best(
        self,
        attempt: Callable[[np.ndarray], Attempt[Result]],
        kept: np.ndarray,
        retries: int,
        negligible: float = 0.0,
        merits: Callable[[], np.ndarray] | None = None,
    ) -> Result:
        """Try again without the worst column in use, and any as bad; keep what is right most.

        The last try has no column with gaps at all. A learner that does not know the tolls gives
        `merits`, and is then also tried without each of its weakest columns with gaps.
        """
        tolls, tried = self.tolls, []
        for retry in range(retries + 1):
            tried.append(latest := attempt(kept))
            worst = tolls[latest.used].max(initial=0)
            below = worst if retry < retries - 1 else 0
            kept = kept[(tolls[kept] < below) | (tolls[kept] <= negligible)]
            if worst <= negligible or not len(kept):
                break
        best = min([tried[0], *(other for other in tried if other.used)], key=self._error)
        suspects = [index for index in best.used if tolls[index] > negligible]
        if merits and suspects:
            for suspect in sorted(suspects, key=merits().__getitem__)[:_MOST_SUSPECTS]:
                others = [index for index in best.used if index != suspect]
                if others and (other := attempt(np.array(others))).used:
                    best = min(best, other, key=self._error)
        return best.result

    def _error(self, attempt: Attempt[Result]) -> float:
        wrong = np.logical_or.reduce([attempt.wrong, *(self._undecided[i] for i in attempt.used)])
        return total(self._weights, wrong) + attempt.price

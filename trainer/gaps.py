"""A column with gaps leaves rows undecided whatever the rules say, so it must earn its place."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from .cuts import total
from .features import Feature

Result = TypeVar("Result")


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
    ) -> Result:
        """Try again without the worst column in use, and any as bad; keep what is right most.

        The last try has no column with gaps at all.
        """
        tolls, tried = self.tolls, []
        for retry in range(retries + 1):
            result, used, wrong, price = attempt(kept)
            wrong = np.logical_or.reduce([wrong, *(self._undecided[index] for index in used)])
            if used or not tried:
                tried.append((total(self._weights, wrong) + price, result))
            worst = tolls[used].max(initial=0)
            below = worst if retry < retries - 1 else 0
            kept = kept[(tolls[kept] < below) | (tolls[kept] <= negligible)]
            if worst <= negligible or not len(kept):
                break
        return min(tried, key=lambda entry: entry[0])[1]

"""Compare candidates fold by fold on the same rows, and drop those that fall behind."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..catalogue import METHODS
from ..settings import Settings

# In standard errors. The favourite is best on most tables, so a narrow lead over it is often luck.
_HANDICAP = 0.5
_BEHIND = 1.5
# Near-equal is within this much error, and within this share of the best one's plus so many rows.
_NEAR, _NEAR_SHARE, _NEAR_ROWS = 0.004, 0.25, 3


@dataclass(eq=False)
class Candidate:
    settings: Settings
    wrong: list[np.ndarray] = field(default_factory=list)
    """For each fold so far, which of its rows were misjudged or undecided."""
    sizes: list[int] = field(default_factory=list)
    outcome: str = ""

    @property
    def effort(self) -> float:
        return METHODS[self.settings.method].effort * (2 + float(np.mean(self.sizes)))


class Race:
    """The first candidate is the favourite."""

    def __init__(self, candidates: list[Candidate], fold_weights: list[np.ndarray]) -> None:
        self._candidates, self._fold_weights = candidates, fold_weights

    @property
    def running(self) -> list[Candidate]:
        return [candidate for candidate in self._candidates if not candidate.outcome]

    def drop_stragglers(self) -> None:
        """The fewer folds are left, the less can be made up. One fold never ends the favourite."""
        errors, done = self._handicapped(), len(self.running[0].wrong)
        leader = min(errors, key=lambda candidate: (errors[candidate], candidate.effort))
        hope = _BEHIND * (1 - done / len(self._fold_weights)) ** 0.5
        for candidate, error in errors.items():
            if candidate is leader or (candidate is self._candidates[0] and done == 1):
                continue
            lag = error - errors[leader] - hope * self._noise(candidate, leader)
            if lag > self._near(leader):
                candidate.outcome = "behind"
            elif lag >= -self._near(leader) and candidate.effort > leader.effort:
                candidate.outcome = (
                    "harder to read" if error <= errors[leader] + self._near(leader) else "behind"
                )

    def finish(self) -> Candidate:
        """The easiest to read among the best and its near-equals."""
        if len(self.running) == 1:
            (winner,) = self.running
            winner.outcome = "chosen"
            return winner
        errors = self._handicapped()
        leader = min(errors, key=errors.__getitem__)
        equals = [c for c, error in errors.items() if error <= errors[leader] + self._near(leader)]
        winner = min(equals, key=lambda candidate: candidate.effort)
        for candidate in errors:
            candidate.outcome = "harder to read" if candidate in equals else "behind"
        winner.outcome = "chosen"
        return winner

    def table(self) -> list[dict[str, Any]]:
        return [
            {
                "method": candidate.settings.method,
                "max_conditions": candidate.settings.max_conditions,
                "conditions": round(np.mean(candidate.sizes)) if candidate.sizes else None,
                "folds": len(candidate.wrong),
                "score": round(1 - self._error(candidate), 4) if candidate.wrong else None,
                "outcome": candidate.outcome,
            }
            for candidate in self._candidates
        ]

    def _handicapped(self) -> dict[Candidate, float]:
        favourite = self._candidates[0]
        favourite = min(self.running, key=self._error) if favourite.outcome else favourite
        return {c: self._error(c) + _HANDICAP * self._noise(c, favourite) for c in self.running}

    def _weights(self, candidate: Candidate) -> np.ndarray:
        weights = np.concatenate(self._fold_weights[: len(candidate.wrong)])
        return weights / weights.sum()

    def _error(self, candidate: Candidate) -> float:
        return float(self._weights(candidate) @ np.concatenate(candidate.wrong))

    def _near(self, leader: Candidate) -> float:
        row = float(np.sum(self._weights(leader) ** 2))
        return min(_NEAR, _NEAR_SHARE * self._error(leader) + _NEAR_ROWS * row)

    def _noise(self, one: Candidate, other: Candidate) -> float:
        """The standard error of the difference, to which only the rows they disagree on add."""
        differs = np.concatenate(one.wrong) != np.concatenate(other.wrong)
        return float(self._weights(one) ** 2 @ differs) ** 0.5

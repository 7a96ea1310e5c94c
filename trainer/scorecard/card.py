"""A scorecard under construction: its rules, and the points that fit them best.

Points are log-odds. Two classes need one score, that of the second; more need one each.
"""

from copy import copy
from dataclasses import replace
from functools import reduce
from typing import Self

import numpy as np

from ..binning import Binned
from ..products import weighted_products
from .clauses import Clause
from .offers import Moments

Clauses = tuple[Clause, ...]
# A row's loss is (1 - p^q) / q for the chance p of its class. It is bounded, unlike -log p, so that
# few conditions are spent on rows that no short model can get right.
_Q = 0.5
_LEAST_CURVATURE = 1e-4
_LONGEST_STEP = 3.0


class Card:
    def __init__(
        self, table: Binned, classes: np.ndarray, weights: np.ndarray, ridge: float
    ) -> None:
        self.table, self.classes, self.ridge = table, classes, ridge
        self.weights = weights.astype(np.float32)
        count = classes.max() + 1
        self._targets = (classes == np.arange(int(count == 2), count)[:, None]).astype(np.float32)
        self._holds: dict[Clause, np.ndarray] = {}
        self._everything = np.ones(len(weights), bool)
        self.rules: list[Clauses] = [()]
        """The first has no clause, and is the start."""
        self.covers = np.ones((1, len(weights)), np.float32)
        self.points = np.zeros((1, len(self._targets)))
        self.fit(3)

    @property
    def cost(self) -> int:
        return sum(map(len, self.rules))

    def copy(self) -> Self:
        twin = copy(self)
        twin.rules, twin.covers = self.rules.copy(), self.covers.copy()
        return twin

    def without(self, feature: int) -> Self:
        """A copy that has no rule on a feature, and is offered none."""
        twin, counts = self.copy(), self.table.counts.copy()
        counts[feature] = 0
        twin.table = replace(self.table, counts=counts)
        for index, rule in reversed(list(enumerate(self.rules))):
            if any(clause.feature == feature for clause in rule):
                twin.remove(index)
        return twin

    def rows(self, clauses: Clauses) -> np.ndarray:
        for clause in clauses:
            if clause not in self._holds:
                self._holds[clause] = clause.rows(self.table)
        return reduce(np.bitwise_and, map(self._holds.__getitem__, clauses), self._everything)

    def add(self, clauses: Clauses) -> None:
        self.rules.append(clauses)
        self.covers = np.concatenate([self.covers, self.rows(clauses)[None]])
        self.points = np.concatenate([self.points, np.zeros_like(self.points[:1])])
        self.fit()

    def change(self, index: int, clauses: Clauses) -> None:
        rows = self.rows(clauses)
        self._set_scores(self.scores + self._award(index, rows - self.covers[index]))
        self.rules[index], self.covers[index] = clauses, rows

    def remove(self, index: int) -> None:
        """The other rules make up for it as far as they can."""
        shares = self._inverses[:, index] / self._inverses[:, index, index, None]
        self.points = np.delete(self.points - shares.T * self.points[index], index, 0)
        self.covers = np.delete(self.covers, index, 0)
        del self.rules[index]
        self.fit()

    def redefine(self, clause: Clause, rows: np.ndarray) -> None:
        """From now on the clause holds for these rows, whatever their bins."""
        self._holds[clause] = rows
        for index, rule in enumerate(self.rules):
            if clause in rule:
                self.change(index, rule)

    def losses(self, scores: np.ndarray) -> np.ndarray:
        return self.weights * self.row_losses(scores)

    def row_losses(self, scores: np.ndarray) -> np.ndarray:
        return (1 - _chances(scores, self._targets)[1] ** _Q) / _Q

    def error(self, scores: np.ndarray | None = None) -> float:
        """The weight of the wrong rows."""
        scores = self.scores if scores is None else scores
        verdicts = scores[0] >= 0 if len(scores) == 1 else scores.argmax(axis=0)
        return float(self.weights @ (verdicts != self.classes))

    def stakes(self, index: int) -> np.ndarray:
        """What each row gains from getting this rule's points."""
        sign = 1 - 2 * self.covers[index]
        if self._losses is None:
            self._losses = self.losses(self.scores)
        return sign * (self._losses - self.losses(self.scores + self._award(index, sign)))

    def _award(self, index: int, times: np.ndarray) -> np.ndarray:
        return self.points[index, :, None].astype(np.float32) * times

    def _set_scores(self, scores: np.ndarray) -> None:
        self.scores, self._losses = scores, None

    def fit(self, steps: int = 1) -> None:
        """Newton steps on all points. Each score finds its own, and they share a length."""
        self._set_scores(self.points.T.astype(np.float32) @ self.covers)
        self._ridges = np.full(len(self.rules), self.ridge)
        self._ridges[0] /= 1000
        chances, heed = self._differentiate()
        hessians = weighted_products(self.covers, self.covers, self._curvatures)
        self._inverses = np.linalg.inv(hessians + np.diag(self._ridges))
        for _ in range(steps):
            slopes = self._point_slopes()
            move = np.einsum("kij,kj->ik", self._inverses, slopes)
            shift = move.T.astype(np.float32) @ self.covers
            spread = (chances * shift**2).sum(axis=0) - (chances * shift).sum(axis=0) ** 2
            curvature = spread @ heed + self._ridges @ (move**2).sum(axis=1)
            length = (move * slopes.T).sum() / max(curvature, 1e-30)
            length = min(length, _LONGEST_STEP / max(abs(move).max(), 1e-30))
            self.points = self.points + length * move
            self._set_scores(self.scores + np.float32(length) * shift)
            chances, heed = self._differentiate()

    def _differentiate(self) -> tuple[np.ndarray, np.ndarray]:
        """Also gives each score's chance, and how much each row is heeded."""
        chances, own = _chances(self.scores, self._targets)
        heed = self.weights * own**_Q
        self._slopes = (self._targets - chances) * heed
        self._curvatures = (chances * (1 - chances) + _LEAST_CURVATURE) * heed
        return chances, heed

    def _point_slopes(self) -> np.ndarray:
        return self._slopes @ self.covers.T - self._ridges * self.points.T

    def moments(self) -> Moments:
        return Moments.of(self._slopes, self._curvatures)

    def worths(self) -> np.ndarray:
        """What the loss would rise by without each rule, once the other points have moved."""
        return (self.points**2 / np.einsum("kii->ik", self._inverses)).sum(axis=1) / 2

    def worths_per_condition(self) -> np.ndarray:
        """Of the rules after the start."""
        return self.worths()[1:] / list(map(len, self.rules[1:]))

    def weakest(self) -> tuple[int, float]:
        worths = self.worths_per_condition()
        return 1 + int(worths.argmin()), float(worths.min())

    def promise(self, candidates: list[Clauses]) -> np.ndarray:
        """What the loss would fall by with each of these rules, once all points have moved."""
        covers = np.array([self.rows(clauses) for clauses in candidates], np.float32)
        shared = weighted_products(covers, self.covers, self._curvatures)
        through = shared @ self._inverses
        curvatures = np.maximum(shared[:, :, 0] - (through * shared).sum(axis=2), 0) + self.ridge
        slopes = self._slopes @ covers.T - np.einsum("kcr,kr->kc", through, self._point_slopes())
        return (slopes**2 / curvatures).sum(axis=0) / 2


def _chances(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of each score's class, and of each row's own."""
    if len(scores) == 1:
        chances = 0.5 + 0.5 * np.tanh(scores / 2)
        return chances, abs(chances[0] + targets[0] - 1)
    # Smaller odds would be subnormal numbers, which are slow.
    odds = np.exp(np.maximum(scores - scores.max(axis=0), -30))
    chances = odds / odds.sum(axis=0)
    return chances, (chances * targets).sum(axis=0)

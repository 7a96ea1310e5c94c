"""A small additive model of the labels, which tells what a further column would add to it."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from ..labels import Labels
from ..products import weighted_products

# In rows' worth of loss. It keeps a wide gap between the classes worth more than a narrow one.
_RIDGE = 0.3
_NEWTON_STEPS = 8
_FARTHEST = 4.0
# Rows that are already judged rightly still count a little, or a few would decide every edge.
_LEAST_CURVATURE = 0.01
_LEAST_VARIANCE = 1e-4


class Target:
    """What is to be explained on a sample of the rows. Weights, and so losses, are in rows."""

    def __init__(self, labels: Labels, weights: np.ndarray) -> None:
        self.weights = weights * weights.sum() / (weights**2).sum()
        self.rows = float(self.weights.sum())
        self.is_number = labels.numbers is not None
        if labels.numbers is not None:
            self.values = self.standard(labels.numbers)[None]
        else:
            kinds = np.unique(labels.classes)
            self.values = (labels.classes == kinds[int(len(kinds) == 2) :, None]) * 1.0

    def spread(self, column: np.ndarray) -> float:
        squares = (column - np.average(column, weights=self.weights)) ** 2
        return float(np.average(squares, weights=self.weights)) ** 0.5 or 1.0

    def standard(self, column: np.ndarray) -> np.ndarray:
        return (column - np.average(column, weights=self.weights)) / self.spread(column)

    def shapes(self, column: np.ndarray) -> list[np.ndarray]:
        """The column, and its distance from the middle, for faults that lie on both sides."""
        standard = self.standard(column).clip(-_FARTHEST, _FARTHEST)
        return [standard, abs(standard)]


class Trend:
    """Least squares for a number, and a logistic model of each class against the others."""

    def __init__(self, target: Target, columns: Sequence[np.ndarray]) -> None:
        shapes = [shape for column in columns for shape in target.shapes(column)]
        self._basis = basis = np.array([np.ones(len(target.weights)), *shapes])
        self._slopes = np.zeros((len(target.values), len(basis)))
        weights, ridges = target.weights, np.append(1e-6, np.full(len(shapes), _RIDGE))
        for steps_left in reversed(range(2 if target.is_number else _NEWTON_STEPS)):
            scores = self._slopes @ basis
            fitted = scores if target.is_number else expit(scores)
            errors = target.values - fitted
            bends = np.ones_like(scores) if target.is_number else fitted * (1 - fitted)
            if steps_left:
                hessians = weighted_products(basis, basis, weights * bends) + np.diag(ridges)
                pulls = (weights * errors) @ basis.T - ridges * self._slopes
                self._slopes += np.linalg.solve(hessians, pulls[..., None])[..., 0]
            elif target.is_number:
                variance = np.average(errors[0] ** 2, weights=weights) + _LEAST_VARIANCE
                self.loss = float(target.rows * np.log(variance) / 2)
                self._pulls, self._heed = weights * errors / variance, weights / variance
            else:
                losses = np.logaddexp(0, scores) - target.values * scores
                self.loss = float(losses.sum(0) @ weights + (self._slopes**2).sum(0) @ ridges / 2)
                self._pulls = weights * errors
                self._heed = weights * (bends.mean(axis=0) + _LEAST_CURVATURE)

    def aim(self, replacing: int | None = None) -> "Aim":
        """For one more column, or for one in the place of another."""
        own = [] if replacing is None else [2 * replacing + 1, 2 * replacing + 2]
        pulls = self._pulls + self._heed * (self._slopes[:, own] @ self._basis[own])
        return Aim(pulls, self._heed, np.delete(self._basis, own, 0))


class Aim:
    """What a column would gain by one Newton step, once the other columns have moved."""

    def __init__(self, pulls: np.ndarray, heed: np.ndarray, others: np.ndarray) -> None:
        self._roots = np.sqrt(heed).astype(np.float32)
        self._others = np.linalg.qr((others * self._roots).T)[0].astype(np.float32)
        self.wanted = (pulls / self._roots).T.astype(np.float32)

    def news(self, columns: np.ndarray) -> np.ndarray:
        """The part of each column that the others do not hold. It is linear in the column."""
        scaled = columns.astype(np.float32, copy=False) * self._roots
        scaled -= (scaled @ self._others) @ self._others.T
        return scaled

    def gains(self, columns: np.ndarray) -> np.ndarray:
        news = self.news(columns)
        return gains_of(news @ self.wanted, np.einsum("cr,cr->c", news, news))


def gains_of(pulls: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """From each column's products with what is wanted, and with itself."""
    return (pulls**2).sum(axis=1) / (2 * np.maximum(squares, 0) + 1e-6)

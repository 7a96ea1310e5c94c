"""Which pairs of readings are worth combining."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations

import numpy as np

from ..features import Feature
from .formulas import Formula, Operand, formulas_of

LEADERS, _HIDDEN_PAIRS = 6, 3


def candidates(
    ranked: Sequence[Feature], rows: np.ndarray, classes: np.ndarray, weights: np.ndarray
) -> Iterator[Formula]:
    """Formulas for the best readings, and for those that say much more together than alone."""
    readings, weights = np.array([f.values[rows] for f in ranked]), weights / weights.sum()
    means = readings @ weights
    readings -= means[:, None]
    spreads = np.sqrt(readings**2 @ weights).clip(1e-30)
    standard = (readings / spreads[:, None]).astype(np.float32)
    kinship = _moments(standard, weights)
    pairs = list(combinations(range(min(len(ranked), LEADERS)), 2))
    for synergy in _synergies(standard, classes, weights, kinship) if pairs[1:] else ():
        best = np.argsort(-np.triu(synergy, 1), axis=None, kind="stable")[:_HIDDEN_PAIRS]
        pairs += [(i, j) for i, j in (divmod(int(at), len(ranked)) for at in best) if i < j]
    operands = {
        k: Operand.of(ranked[k], means.item(k), spreads.item(k)) for k in set(chain(*pairs))
    }
    for i, j in dict.fromkeys(pairs):
        yield from formulas_of(operands[i], operands[j], float(kinship[i, j]))


def _moments(standard: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (standard * weights.astype(np.float32)) @ standard.T / weights.sum()


def _synergies(
    standard: np.ndarray, classes: np.ndarray, weights: np.ndarray, kinship: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far the classes differ in each pair's difference, and in its product."""
    sign, variance = np.sign(kinship), np.maximum(2 - 2 * abs(kinship), 1e-5)
    in_difference, in_product = np.zeros(kinship.shape), np.zeros(kinship.shape)
    for rows in (classes == kind for kind in np.unique(classes)):
        own, share = weights[rows], weights[rows].sum()
        mean, moments = standard[:, rows] @ own / share, _moments(standard[:, rows], own)
        squares = moments.diagonal()
        shift = (mean[:, None] - sign * mean) ** 2 / variance - np.maximum.outer(mean**2, mean**2)
        width = (squares[:, None] + squares - 2 * sign * moments) / variance
        in_difference += share * (shift + (width - 1) ** 2 / 2 * (variance > 1e-5))
        in_product += share * (moments - kinship) ** 2
    return in_difference, in_product

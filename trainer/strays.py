"""Find the readings in a training table that only a broken sensor could have given."""

from dataclasses import replace

import numpy as np

from .features import Feature

_TAIL_SHARE = 0.02
_WIDTHS = 20
_FEWEST_ROWS = 20


def without_strays(feature: Feature, classes: np.ndarray) -> Feature:
    """Mark as unreadable what lies far beyond the bulk of every class, such as -9999 or 9.9e37.

    One such reading would stretch `valid` until it caught nothing. A class that lies far from
    the others is no stray, since it has a bulk of its own.
    """
    finite = np.isfinite(feature.values)
    values = feature.values[finite]
    if feature.categories or len(values) < _FEWEST_ROWS:
        return feature
    if not _beyond(values, *_bulk(values)).any():
        return feature
    labels = classes[finite]
    lows, highs = zip(*(_bulk(values[labels == label]) for label in np.unique(labels)), strict=True)
    strays = _beyond(feature.values, min(lows), max(highs))
    return replace(feature, values=np.where(strays, np.inf, feature.values))


def stray_numbers(numbers: np.ndarray) -> np.ndarray:
    """The same test for what a regression learns, where one such row would outweigh all others."""
    if len(numbers) < _FEWEST_ROWS:
        return np.zeros(len(numbers), bool)
    return _beyond(numbers, *_bulk(numbers))


def _bulk(values: np.ndarray) -> tuple[float, float]:
    tail = max(int(len(values) * _TAIL_SHARE), 1) if len(values) >= _FEWEST_ROWS else 0
    ordered = np.sort(values)
    return ordered[tail], ordered[-1 - tail]


def _beyond(values: np.ndarray, low: float, high: float) -> np.ndarray:
    # A bulk of one value is a flag or a counter at rest, and says nothing about what else is real.
    reach = _WIDTHS * (high - low) or np.inf
    return (values < low - reach) | (values > high + reach)

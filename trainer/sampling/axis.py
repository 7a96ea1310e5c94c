"""Map each row to a place on one axis, so that near rows mostly get near places."""

import math
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from ...rulelang import RulestandError
from ..binning import bin_features
from ..features import Feature
from ..kernels import kernel
from ..screening import best_first, informativeness, screen
from ..weights import row_weights

Ranges: TypeAlias = Mapping[str, tuple[float, float]]

AXIS_BITS = 32
_MOST_BITS, _MOST_GIVEN = 12, 16
_MOST_COLUMNS, _MOST_SCREENED, _LEAST_MERIT = 8, 64, 0.1
_TAIL_SHARE = 0.02


class Axis:
    """A Z-order curve: the bits of the readings, interleaved from the most significant down."""

    def __init__(self, ranges: Ranges) -> None:
        _check(ranges)
        self._lows, highs = np.array(list(ranges.values()), float).reshape(-1, 2).T.copy()
        count = len(ranges)
        bits = min(AXIS_BITS // max(count, 1), _MOST_BITS)
        # Halved, so that no width overflows.
        self._half_widths = highs / 2 - self._lows / 2
        levels = np.arange(1 << bits)
        self._spread = np.sum([(levels >> bit & 1) << bit * count for bit in range(bits)], axis=0)

    def places(self, readings: np.ndarray) -> np.ndarray:
        """`readings` has a row for each range. Gaps and text lie at the ends of theirs."""
        return _interleaved(readings, self._lows, self._half_widths, self._spread)


def informative_ranges(columns: Mapping[str, np.ndarray], classes: np.ndarray) -> Ranges:
    """The bulk of the few columns that say most about the class. Rows are in the table's order."""
    ranges = {name: bulk for name, values in columns.items() if (bulk := _bulk(values))}
    if not ranges:
        return {}
    features = [Feature(name, name, None, columns[name]) for name in ranges]
    weights, count = row_weights(classes, "balanced"), int(classes.max()) + 1
    merits = informativeness(features, classes, weights, count)
    best = best_first(merits, _MOST_SCREENED)
    features = [features[index] for index in best if merits[index] >= _LEAST_MERIT * merits.max()]
    kept = screen(bin_features(features, weights, count), classes, weights, np.zeros(len(features)))
    names = (features[index].column for index in kept[:_MOST_COLUMNS])
    return {name: ranges[name] for name in names}


def _bulk(values: np.ndarray) -> tuple[float, float] | None:
    finite = values[np.isfinite(values)]
    # A counter or a clock would tell the classes of a sorted file apart, and nothing about parts.
    if np.all(finite[1:] >= finite[:-1]):
        return None
    for tail in (_TAIL_SHARE, 0):
        low, high = np.quantile(finite, [tail, 1 - tail], method="nearest").tolist()
        if low < high:
            return low, high
    return None


def _check(ranges: Ranges) -> None:
    if len(ranges) > _MOST_GIVEN:
        raise RulestandError(f"give the ranges of at most {_MOST_GIVEN} columns; 3 to 8 are best")
    for name, ends in ranges.items():
        try:
            low, high = map(float, ends)
        except (TypeError, ValueError):
            low = high = math.nan
        if not -math.inf < low < high < math.inf:
            raise RulestandError(f"the range of {name!r} must be a number and a higher one: {ends}")


@kernel(error_model="numpy")
def _interleaved(
    readings: np.ndarray, lows: np.ndarray, half_widths: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    places, top = np.zeros(readings.shape[1], np.int64), len(spread) - 1
    for column in range(len(readings)):
        low, scale = lows[column] / 2, len(spread) / half_widths[column]
        for row in range(len(places)):
            level = (readings[column, row] / 2 - low) * scale
            places[row] = places[row] << 1 | spread[int(min(level, top)) if level > 0 else 0]
    return places

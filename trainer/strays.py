"""Find the readings in a training table that only a broken sensor could have given."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .features import Feature, listed

_TAIL_SHARE = 0.02
_WIDTHS = 20
_FEWEST_ROWS, _GLANCE = 20, 100_000
# A far value that more rows hold is a state of the part, such as "off", and no error code.
_MOST_CODES = 0.25


def without_strays(feature: Feature, classes: np.ndarray) -> Feature:
    """Mark strays as unreadable. One of them would stretch `valid` until it caught nothing."""
    if feature.categories:
        return feature
    finite = np.isfinite(feature.values)
    strays = np.flatnonzero(finite)[stray_numbers(feature.values[finite], classes[finite])]
    if not len(strays):
        return feature
    values = feature.values.copy()
    values[strays] = np.inf
    return replace(feature, values=values)


def stray_numbers(values: np.ndarray, classes: np.ndarray | None = None) -> np.ndarray:
    """What lies far beyond the bulk of every class, such as -9999 or 9.9e37.

    A class that lies far from the others is no stray, since it has a bulk of its own.
    """
    if len(values) < _FEWEST_ROWS:
        return np.zeros(len(values), bool)
    classes = np.zeros(len(values), int) if classes is None else classes
    codes = _error_codes(values, classes)
    plain, labels = values[~codes], classes[~codes]
    if not _beyond(plain, *_bulk(plain)).any():
        return codes
    return codes | _beyond(values, *_bulk_of_all(plain, labels))


def sound_span(values: np.ndarray, classes: np.ndarray | None = None) -> tuple[float, float]:
    """The limits beyond which a further reading would be a stray among these."""
    finite = np.isfinite(values)
    if finite.sum() < _FEWEST_ROWS:
        return -np.inf, np.inf
    values, classes = (
        values[finite],
        (np.zeros_like(finite) if classes is None else classes)[finite],
    )
    plain = ~_error_codes(values, classes)
    return _limits(*_bulk_of_all(values[plain], classes[plain]))


def stray_lines(lines: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The readings of an array that are strays in their own line, and far beyond all the others.

    The first alone is no sign, since a resonance that wanders into a line lifts it a thousandfold.
    """
    finite, strays = np.isfinite(lines), np.zeros(lines.shape, bool)
    if not finite.any():
        return strays
    some = lines[finite][:: int(finite.sum()) // _GLANCE + 1]
    low, middle = np.quantile(some, [_TAIL_SHARE, 0.5], method="lower")
    high = np.median(np.max(lines, 1, where=finite, initial=middle))
    far = (lines < low - _WIDTHS * (middle - low)) | (lines > high + _WIDTHS**2 * (high - middle))
    for line in np.flatnonzero((far & finite).any(axis=0)):
        rows = finite[:, line]
        strays[rows, line] = stray_numbers(lines[rows, line], classes[rows])
    return strays & far


def broken_sensor_notes(features: Sequence[Feature]) -> Iterator[str]:
    if broken := [feature for feature in features if np.isinf(feature.values).any()]:
        yield f"Text and stray extremes in {listed(broken)} count as a broken sensor."


def _error_codes(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """One far value at either end, which comes too often to be trimmed off as a tail."""
    codes = np.zeros(len(values), bool)
    for end in (values.min(), values.max()):
        rows = values == end
        if _TAIL_SHARE < rows.mean() < _MOST_CODES:
            sizes = np.bincount(classes)
            marks_a_class = (2 * np.bincount(classes, rows) > sizes)[sizes > 0].any()
            rest = values[~rows & ~codes]
            codes |= rows & _beyond(end, *_bulk(rest)) & (not marks_a_class)
    return codes


def _bulk(values: np.ndarray) -> tuple[float, float]:
    tail = max(int(len(values) * _TAIL_SHARE), 1) if len(values) >= _FEWEST_ROWS else 0
    ordered = np.sort(values)
    return ordered[tail], ordered[-1 - tail]


def _bulk_of_all(values: np.ndarray, classes: np.ndarray) -> tuple[float, float]:
    lows, highs = zip(*(_bulk(values[classes == each]) for each in np.unique(classes)), strict=True)
    return min(lows), max(highs)


def _beyond(values: np.ndarray, low: float, high: float) -> np.ndarray:
    floor, ceiling = _limits(low, high)
    return (values < floor) | (values > ceiling)


def _limits(low: float, high: float) -> tuple[float, float]:
    # A bulk of one value is a flag or a counter at rest, and says nothing about what else is real.
    reach = _WIDTHS * (high - low) or np.inf
    return low - reach, high + reach

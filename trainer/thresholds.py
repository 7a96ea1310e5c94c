"""Short numbers for thresholds and valid ranges."""

from collections.abc import Iterator

import numpy as np

from ..rulelang.model import Precision
from ..rulelang.numbers import LARGEST, round_to
from .drafts import Gap


def threshold_in(gap: Gap, precision: Precision) -> float:
    """The number with the fewest digits in the middle half of a gap.

    Once all three are rounded to `precision`, the gap's low end is at most the threshold and its
    high end above it, unless that precision cannot tell the ends apart.
    """
    low, high = gap
    middle, leeway = low / 2 + high / 2, high / 4 - low / 4
    floor, ceiling = round_to(precision, low), round_to(precision, high)
    for candidate in _roundings(middle):
        if abs(candidate - middle) <= leeway and floor <= round_to(precision, candidate) < ceiling:
            return candidate if round_to(precision, candidate) else 0.0
    return next((n for n in _roundings(low) if round_to(precision, n) == floor), floor)


def best_gap(values: np.ndarray, gains_below: np.ndarray, tops: np.ndarray, last_below: int) -> Gap:
    """The best gap that starts within a bin of an edge, between readings with something to gain."""
    rows = np.flatnonzero((gains_below != 0) & np.isfinite(values))
    rows = rows[np.argsort(values[rows])]
    ordered = values[rows]
    starts = np.flatnonzero(ordered[:-1] < ordered[1:])
    lowest = tops[last_below - 1] if last_below else -np.inf
    starts = starts[(ordered[starts + 1] > lowest) & (ordered[starts] <= tops[last_below + 1])]
    if not len(starts):
        return float(tops[last_below]), float(values[values > tops[last_below]].min())
    gains = np.cumsum(gains_below[rows], dtype=float)[starts]
    equals = starts[gains >= gains.max() - 1e-12]
    widest = equals[np.argmax(ordered[equals + 1] / 2 - ordered[equals] / 2)]
    return float(ordered[widest]), float(ordered[widest + 1])


def _roundings(value: float) -> Iterator[float]:
    """The value with ever more digits."""
    yield 0.0
    for digits in range(17):
        yield float(f"{value:.{digits}e}")


def valid_range(values: np.ndarray, precision: Precision, good_only: bool) -> tuple[float, float]:
    """The readings' range, widened on each side by a multiple of its width.

    Good parts alone span less than the defects will, and a defect should be called one, not a
    broken sensor, so their range is widened more.
    """
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    reach = (10 if good_only else 2) * ((high - low) or abs(high) or 1.0)

    def lower_edge(low: float, high: float) -> float:
        gap = (low - 1.5 * reach, low - reach)
        # Where readings keep well clear of zero, so does the range: a dead sensor reads zero.
        if not good_only and low > 0.05 * high and gap[0] < low / 20:
            gap = (low / 20, low / 5)
        if not gap[0] > -LARGEST[precision]:
            return -LARGEST[precision]
        edge = threshold_in(gap, "float64")
        return edge if round_to(precision, edge) else 0.0

    return lower_edge(low, high), 0.0 - lower_edge(-high, -low)

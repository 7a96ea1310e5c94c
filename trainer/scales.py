"""Readings on a common scale, for the learners that follow gradients."""

from typing import NamedTuple, Self

import numpy as np

from ..rulelang.numbers import LARGEST
from .thresholds import threshold_in

# float32 has 24 bits. These leave about ten for the differences between parts.
_FINEST_SPREAD = 2.0**-14
_HEADROOM = 2.0**12


class Scale(NamedTuple):
    centre: float
    spread: float

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """The median, and a spread that is near the standard deviation but ignores far tails."""
        ordered = np.sort(values[np.isfinite(values)])
        if not len(ordered):
            return cls(0.0, 1.0)
        low, centre, high = ordered[(np.array([0.05, 0.5, 0.95]) * len(ordered)).astype(int)]
        spread = (high / 4 - low / 4) or (ordered[-1] / 4 - ordered[0] / 4) or 1.0
        return cls(float(centre), float(spread))

    @classmethod
    def bounded(cls, values: np.ndarray) -> Self:
        """Wide enough that no reading lies more than a hundred spreads out."""
        centre, spread = cls.of(values)
        return cls(centre, max(spread, float(abs(values / 100 - centre / 100).max())))

    def standard(self, values: np.ndarray | float) -> np.ndarray:
        """NaN for a reading that is missing or broken."""
        scaled = np.divide(values, self.spread) - self.centre / self.spread
        return np.where(np.isfinite(values), scaled.clip(-1e12, 1e12), np.nan)

    def reading(self, standard: float) -> float:
        return (standard + self.centre / self.spread) * self.spread

    def needs_float64(self, values: np.ndarray) -> bool:
        largest = abs(values[np.isfinite(values)]).max(initial=0)
        in_range = _HEADROOM / LARGEST["float32"] < self.spread
        in_range &= largest < LARGEST["float32"] / _HEADROOM
        return not in_range or self.spread < _FINEST_SPREAD * abs(self.centre)


def shortest(value: float, leeway: float) -> float:
    """The number with the fewest digits that is no further than `leeway` from the value."""
    gap = (value - 2 * leeway, value + 2 * leeway)
    return threshold_in(gap, "float64") if -np.inf < gap[0] < gap[1] < np.inf else value

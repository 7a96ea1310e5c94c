"""Exact (Clopper-Pearson) confidence bounds on a rate that was counted."""

from typing import Any

import numpy as np
from scipy.special import betaincinv


def upper_bound(count: Any, total: Any, confidence: float = 0.95) -> Any:
    """The highest rate that `count` of `total` leaves plausible, one-sided. Takes arrays too."""
    count = np.asarray(count, float)
    bound = betaincinv(count + 1, np.where(count < total, total - count, 1), confidence)
    return np.where(count < total, bound, 1.0)[()]


def interval(count: int, total: int, confidence: float = 0.95) -> tuple[float, float]:
    """The two-sided bounds."""
    of_others, high = upper_bound([total - count, count], total, (1 + confidence) / 2)
    return float(1 - of_others), float(high)

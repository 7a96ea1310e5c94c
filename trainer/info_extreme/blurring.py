"""Blur a small table, so that its limits keep their distance from the few rows that there are."""

import numpy as np

# In shares of all rows, before it shrinks with their number as in Silverman's rule of thumb.
_BANDWIDTH = 0.1


def blurred(
    values: np.ndarray, shares: np.ndarray, class_size: float, random: np.random.Generator
) -> np.ndarray:
    """Each reading is swapped for one of nearly the same rank.

    The noise must not depend on a row's class, or it would tell the classes apart by itself.
    """
    order = np.argsort(values, kind="stable")
    ranks = np.cumsum(shares[order]) / shares.sum()
    noise = random.normal(0, _BANDWIDTH * class_size**-0.2, len(values))
    swapped = np.empty_like(values)
    swapped[order] = values[order].take(np.searchsorted(ranks, ranks + noise), mode="clip")
    return swapped

"""Weighted products of matrices, with one weighting for each class."""

import numpy as np

# So many numbers are weighted at a time, which the processor's cache can hold.
_AT_ONCE = 1 << 17


def weighted_products(left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row of `weights`, the weighted product of each left row with each right one."""
    step = max(_AT_ONCE // left.size, 1)
    starts = range(0, len(weights), step)
    return np.concatenate([(left * weights[at : at + step, None]) @ right.T for at in starts])

"""Number the floats in their order, so that neighbouring floats have neighbouring numbers."""

import numpy as np


def ordinals_of(values: np.ndarray) -> np.ndarray:
    """Both zeros are 0."""
    sizes = abs(values).view(f"i{values.itemsize}").astype(np.int64)
    return np.where(values < 0, -sizes, sizes)


def floats_at(ordinals: np.ndarray, dtype: np.dtype) -> np.ndarray:
    sizes = abs(ordinals).astype(f"i{dtype.itemsize}").view(dtype)
    return np.where(ordinals < 0, -sizes, sizes)

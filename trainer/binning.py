"""Features as small integers, so that every cut can be scored from one histogram."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .features import Feature
from .kernels import kernel

NUMERIC_BINS = 64
BINS = 256
# For a number, an unreadable cell; for a category, any beyond the heaviest that have bins.
UNLISTED = BINS - 2
MISSING = BINS - 1


@dataclass(frozen=True, eq=False)
class Binned:
    features: Sequence[Feature]
    by_feature: np.ndarray
    counts: np.ndarray
    """How many ordinary bins each feature has."""
    tops: Sequence[np.ndarray]
    """For each bin, its highest reading or its category's index."""
    is_category: np.ndarray
    is_optional: np.ndarray

    @cached_property
    def by_row(self) -> np.ndarray:
        return np.ascontiguousarray(self.by_feature.T)

    def only(self, kept: np.ndarray | list[int]) -> "Binned":
        features = [self.features[index] for index in kept]
        return _assemble(features, self.by_feature[kept], [self.tops[index] for index in kept])

    def joined(self, other: "Binned") -> "Binned":
        codes = np.concatenate([self.by_feature, other.by_feature])
        return _assemble([*self.features, *other.features], codes, [*self.tops, *other.tops])


def bin_features(features: Sequence[Feature], weights: np.ndarray, classes: int = 2) -> Binned:
    """Bins hold equal weight, so they are finest where a rare class lies."""
    bins = min(max(NUMERIC_BINS, 4 * classes), UNLISTED)
    codes = np.empty((len(features), len(weights)), np.uint8)
    tops = [
        _bin_categories(feature, weights, column)
        if feature.categories
        else _bin_numbers(feature.values, np.argsort(feature.values), weights, column, bins)
        for feature, column in zip(features, codes, strict=True)
    ]
    return _assemble(features, codes, tops)


def _assemble(features: Sequence[Feature], codes: np.ndarray, tops: list[np.ndarray]) -> Binned:
    return Binned(
        features,
        codes,
        np.array([len(top) for top in tops], np.int64),
        tops,
        np.array([bool(feature.categories) for feature in features], bool),
        np.array([feature.optional for feature in features], bool),
    )


def _bin_categories(feature: Feature, weights: np.ndarray, codes: np.ndarray) -> np.ndarray:
    indices = np.nan_to_num(feature.values, nan=len(feature.categories)).astype(int)
    sizes = np.bincount(indices, weights, minlength=len(feature.categories) + 1)
    listed = np.sort(np.argsort(-sizes[:-1], kind="stable")[:UNLISTED])
    code_of = np.full(len(sizes), UNLISTED)
    code_of[listed], code_of[-1] = np.arange(len(listed)), MISSING
    codes[:] = code_of[indices]
    return listed


@kernel()
def _bin_numbers(
    values: np.ndarray, order: np.ndarray, weights: np.ndarray, codes: np.ndarray, bins: int
) -> np.ndarray:
    """A reading heavy enough to fill a bin gets one to itself, with an edge on either side."""
    share = 1.0 / bins
    tops = np.empty(UNLISTED)
    current, filled, start = -1, share, 0
    while start < len(order):
        value, end, weight = values[order[start]], start + 1, weights[order[start]]
        while end < len(order) and values[order[end]] == value:
            weight += weights[order[end]]
            end += 1
        code = MISSING if np.isnan(value) else UNLISTED
        if np.isfinite(value):
            if (filled >= share or weight >= share) and current < UNLISTED - 1:
                current, filled = current + 1, 0.0
            filled += weight
            tops[current], code = value, current
        for position in range(start, end):
            codes[order[position]] = code
        start = end
    return tops[: current + 1]

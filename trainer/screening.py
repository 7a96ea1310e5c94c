"""Drop features that say nothing about the class, and all but one of each redundant group."""

import numpy as np

from .binning import BINS, UNLISTED, Binned
from .kernels import kernel

_LEVELS = 16
# The weakest of a few features may still matter in a corner that a whole-table score misses.
_ALWAYS_KEPT = 8
_PARTNERS = 16
# In standard deviations of chi-squared above chance. A pair is tried many times, so needs more.
_ALONE, _IN_A_PAIR = 1.0, 3.0
_REDUNDANT = 0.98


def screen(
    table: Binned, classes: np.ndarray, weights: np.ndarray, tolls: np.ndarray
) -> np.ndarray:
    """The indices of the features to keep. A toll counts against a feature among its equals."""
    levels = _coarse(table)
    codes = classes.astype(np.int32)
    gains = _gains(levels, codes, weights)
    ranked = [int(i) for i in np.argsort(tolls - gains, kind="stable") if _varies(table, i)]
    # Folding many categories into a few levels hides what they say, so those are not judged.
    folded = table.is_category & (table.counts >= _LEVELS)
    ones = np.ones(len(classes))
    partners = [levels[index] >> 2 for index in ranked[:_PARTNERS]]

    def informative(index: int) -> bool:
        if _significance(_joint(levels[index], codes, ones)[None]) > _ALONE:
            return True
        quarters = levels[index] >> 2
        pairs = (_joint(other * 4 + quarters, codes, ones).reshape(4, 4, -1) for other in partners)
        return any(_significance(strata) > _IN_A_PAIR for strata in pairs)

    def redundant(index: int, other: int) -> bool:
        # Features that say the same have the same gain, so only neighbours need comparing.
        if folded[other] or abs(gains[index] - gains[other]) > 0.02 * gains[other]:
            return False
        joint = _joint(levels[index], levels[other].astype(np.int32), weights)
        return min(information_gain(joint), information_gain(joint.T)) > _REDUNDANT

    kept: list[int] = []
    for index in ranked:
        if folded[index] or (
            (len(kept) < _ALWAYS_KEPT or informative(index))
            and not any(redundant(index, other) for other in kept[-4:])
        ):
            kept.append(index)
    return np.array(sorted(kept), int)


def informativeness(table: Binned, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each feature's own information gain."""
    return _gains(_coarse(table), classes.astype(np.int32), weights)


def _gains(levels: list[np.ndarray], classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.array([information_gain(_joint(column, classes, weights)) for column in levels])


def information_gain(joint: np.ndarray) -> float:
    """The share of the columns' entropy that knowing the row removes: 0 is nothing, 1 all."""
    whole = _entropy(joint.sum(axis=0))
    return (whole + _entropy(joint.sum(axis=1)) - _entropy(joint)) / whole if whole else 0.0


def _entropy(weights: np.ndarray) -> float:
    shares = weights[weights > 0] / weights.sum()
    return -float((shares * np.log(shares)).sum())


def _significance(strata: np.ndarray) -> float:
    """How far tables of (stratum, level, class) counts are from chance within their strata."""
    by_level, by_class = strata.sum(axis=2, keepdims=True), strata.sum(axis=1, keepdims=True)
    expected = by_level * by_class / np.maximum(by_level.sum(axis=1, keepdims=True), 1)
    possible = expected > 0
    chi_squared = ((strata - expected)[possible] ** 2 / expected[possible]).sum()
    levels, classes = ((sums > 0).sum(axis=(1, 2)).clip(1) for sums in (by_level, by_class))
    freedom = ((levels - 1) * (classes - 1)).sum()
    return (chi_squared - freedom) / np.sqrt(2 * max(freedom, 1))


def _varies(table: Binned, index: int) -> bool:
    feature = table.features[index]
    has_gaps = feature.optional and np.isnan(feature.values).any()
    return table.counts[index] + has_gaps > 1


def _coarse(table: Binned) -> list[np.ndarray]:
    """Each feature's bins spread over a few levels, of which the last is for gaps."""
    columns = []
    for codes, count in zip(table.by_feature, table.counts, strict=True):
        level_of = np.arange(BINS) * (_LEVELS - 1) // max(count, 1)
        level_of[UNLISTED:] = _LEVELS - 1
        columns.append(level_of.astype(np.uint8).take(codes))
    return columns


@kernel()
def _joint(levels: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    joint = np.zeros((_LEVELS, classes.max() + 1))
    for row in range(len(levels)):
        joint[levels[row], classes[row]] += weights[row]
    return joint

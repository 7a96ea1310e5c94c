"""Drop features that say nothing about the class, and all but one of each redundant group."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from .binning import BINS, UNLISTED, Binned, bin_features
from .features import Feature
from .kernels import kernel

_LEVELS, _AT_ONCE = 16, 16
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
    partners = levels[ranked[:_PARTNERS]] >> 2
    alone = _significances(_joints(levels, codes, ones)[:, None])

    def informative(index: int) -> bool:
        if alone[index] > _ALONE:
            return True
        pairs = _joints(partners * 4 + (levels[index] >> 2), codes, ones)
        return _significances(pairs.reshape(len(pairs), 4, 4, -1)).max() > _IN_A_PAIR

    def redundant(index: int, other: int) -> bool:
        # Features that say the same have the same gain, so only neighbours need comparing.
        if folded[other] or abs(gains[index] - gains[other]) > 0.02 * gains[other]:
            return False
        (joint,) = _joints(levels[[index]], levels[other].astype(np.int32), weights)
        return min(_information_gain(joint), _information_gain(joint.T)) > _REDUNDANT

    kept: list[int] = []
    for index in ranked:
        if folded[index] or (
            (len(kept) < _ALWAYS_KEPT or informative(index))
            and not any(redundant(index, other) for other in kept[-4:])
        ):
            kept.append(index)
    return np.array(sorted(kept), int)


def informativeness(
    features: Iterable[Feature], classes: np.ndarray, weights: np.ndarray, class_count: int
) -> np.ndarray:
    """Each feature's own information gain. They may be made one by one, and are not kept."""
    pending, gains = iter(features), []
    while some := list(islice(pending, _AT_ONCE)):
        gains.extend(gains_in(bin_features(some, weights, class_count), classes, weights))
    return np.array(gains).clip(0)


def gains_in(table: Binned, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The same for features that are binned already."""
    return _gains(_coarse(table), classes.astype(np.int32), weights)


def best_first(merits: np.ndarray, most: int) -> np.ndarray:
    """The indices of the highest. Of equals, the first wins."""
    return np.argsort(-merits, kind="stable")[:most]


def _gains(levels: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.array(list(map(_information_gain, _joints(levels, classes, weights))))


def _information_gain(joint: np.ndarray) -> float:
    """The share of the columns' entropy that knowing the row removes: 0 is nothing, 1 all."""
    whole = _entropy(joint.sum(axis=0))
    return (whole + _entropy(joint.sum(axis=1)) - _entropy(joint)) / whole if whole else 0.0


def _entropy(weights: np.ndarray) -> float:
    shares = weights[weights > 0] / weights.sum()
    return -float((shares * np.log(shares)).sum())


def _significances(tables: np.ndarray) -> np.ndarray:
    """How far each table of (stratum, level, class) counts is from chance within its strata."""
    by_level, by_class = tables.sum(axis=3, keepdims=True), tables.sum(axis=2, keepdims=True)
    expected = by_level * by_class / np.maximum(by_level.sum(axis=2, keepdims=True), 1)
    chi_squared = ((tables - expected) ** 2 / np.where(expected, expected, 1)).sum(axis=(1, 2, 3))
    levels, classes = ((sums > 0).sum(axis=(2, 3)).clip(1) for sums in (by_level, by_class))
    freedom = ((levels - 1) * (classes - 1)).sum(axis=1)
    return (chi_squared - freedom) / np.sqrt(2 * freedom.clip(1))


def _varies(table: Binned, index: int) -> bool:
    feature = table.features[index]
    has_gaps = feature.optional and np.isnan(feature.values).any()
    return table.counts[index] + has_gaps > 1


def _coarse(table: Binned) -> np.ndarray:
    """Each feature's bins spread over a few levels, of which the last is for gaps."""
    levels = np.empty(table.by_feature.shape, np.uint8)
    for own, codes, count in zip(levels, table.by_feature, table.counts, strict=True):
        level_of = np.arange(BINS) * (_LEVELS - 1) // max(count, 1)
        level_of[UNLISTED:] = _LEVELS - 1
        own[:] = level_of.astype(np.uint8).take(codes)
    return levels


@kernel()
def _joints(levels: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each feature, the weight at each level and class."""
    joints = np.zeros((len(levels), _LEVELS, classes.max() + 1))
    for feature in range(len(levels)):
        own, joint = levels[feature], joints[feature]
        for row in range(len(own)):
            joint[own[row], classes[row]] += weights[row]
    return joints

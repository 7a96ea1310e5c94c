"""Negative selection from good parts alone: detectors beyond their range, then inside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..binning import bin_features
from ..drafts import ABOVE, OUTSIDE, Draft, DraftRule, Limit
from ..features import Feature
from ..settings import Settings
from .centring import centre
from .cover import Cover
from .random_shrinking import random_detectors

GOOD, REJECTED = 0, 1
# A column that would leave more of the good parts undecided than this is not watched.
_MOST_UNDECIDED = 0.02
# An inner detector must cover this many times more of the empty space than of the good parts.
_SELF_WEIGHT = 20
_SAMPLE_ROWS = 20_000
# Of a wider table, so many columns stand for all, or the work would grow with the width squared.
_MOST_EXPLAINED = 3000


def learn_one_class(
    features: Sequence[Feature], settings: Settings, random: np.random.Generator
) -> Draft:
    usable = [feature for feature in features if _has_range(feature)]
    shares = [feature.undecided_rows().mean() for feature in usable]
    allowed = max(_MOST_UNDECIDED, min(shares, default=0))
    usable = [feature for feature, share in zip(usable, shares, strict=True) if share <= allowed]
    budget = settings.max_conditions
    numeric = _most_distinct([f for f in usable if not f.categories], max(budget // 2, 1), random)
    categorical = [feature for feature in usable if feature.categories]
    rules = [DraftRule(REJECTED, (_range_limit(feature, budget),)) for feature in numeric]
    left = budget - sum(rule.cost for rule in rules)
    if left > 0 and usable:
        inner = _inner_detectors(
            numeric + categorical, replace(settings, max_conditions=left), random
        )
        rules += inner
    return Draft(rules, GOOD, checked=tuple(categorical))


def _has_range(feature: Feature) -> bool:
    """Whether it has readings, and binary64 has room for a margin beyond them."""
    sizes = abs(feature.values[np.isfinite(feature.values)])
    return len(sizes) > 0 and sizes.max() < 1e300


def _margins(feature: Feature) -> tuple[float, float, float, float]:
    """The lowest and highest reading, and how far beyond each a new good part may well lie.

    The longer a tail, the further apart its last readings: the margin is half the stretch that
    holds the outermost root-of-n of them.
    """
    values = np.sort(feature.values[np.isfinite(feature.values)])
    low, high, tail = values[0], values[-1], min(int(len(values) ** 0.5), len(values) - 1)
    least = 0.05 * ((high - low) or abs(high) or 1)
    return low, high, max(values[tail] - low, least) / 2, max(high - values[-1 - tail], least) / 2


def _range_limit(feature: Feature, budget: int) -> Limit:
    low, high, below, above = _margins(feature)
    upper = (high + 0.75 * above, high + 1.25 * above)
    if budget == 1:
        return Limit(feature, ABOVE, (upper,))
    return Limit(feature, OUTSIDE, ((low - 1.25 * below, low - 0.75 * below), upper))


def _most_distinct(
    features: list[Feature], count: int, random: np.random.Generator
) -> list[Feature]:
    """With no classes to screen by, watch one feature from each group that moves together."""
    if len(features) <= count:
        return features
    rows = random.permutation(len(features[0].values))[:2000]
    ranks = np.array([np.unique(f.values[rows], return_inverse=True)[1] for f in features], float)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    # At random, since even steps could meet only one of the kinds of sensor that take turns.
    is_wide = len(ranks) > _MOST_EXPLAINED
    standing = random.permutation(ranks)[:_MOST_EXPLAINED] if is_wide else ranks
    # Rounded, so that the choice does not hang on how a processor orders its sums.
    likeness = ((ranks @ standing.T) ** 2).round(6)
    explained = np.zeros(likeness.shape[1])
    chosen: list[int] = []
    for _ in range(count):
        totals = np.maximum(likeness, explained).sum(axis=1)
        totals[chosen] = -1
        chosen.append(int(totals.argmax()))
        explained = np.maximum(explained, likeness[chosen[-1]])
    return [features[index] for index in sorted(chosen)]


def _inner_detectors(
    features: list[Feature], settings: Settings, random: np.random.Generator
) -> list[DraftRule]:
    """Empty boxes inside the range: gaps between modes, and combinations that never occur."""
    rows = random.permutation(len(features[0].values))[:_SAMPLE_ROWS]
    if settings.shrink == "random":
        return random_detectors(
            features, np.zeros(len(features[0].values), int), settings, random
        ).rules
    made_up = max(len(rows), 2000)
    mixed = {
        replace(f, values=np.concatenate([f.values[rows], _made_up(f, made_up, random)])): f
        for f in features
    }
    classes = np.repeat([GOOD, REJECTED], [len(rows), made_up])
    weights = np.array([_SELF_WEIGHT / len(rows), 1 / made_up])[classes] / (_SELF_WEIGHT + 1)
    cover = Cover(bin_features(list(mixed), weights), classes, weights, GOOD, random)
    cover.search(settings.max_conditions)
    if not cover.pays():
        return []
    return [
        DraftRule(
            REJECTED, tuple(_backed_off(limit, mixed[limit.feature]) for limit in rule.limits)
        )
        for rule in centre(cover).rules
    ]


def _made_up(feature: Feature, count: int, random: np.random.Generator) -> np.ndarray:
    """Readings that stand in for non-self: drawn from one column with no regard to the others."""
    values = random.choice(feature.values, count)
    if not feature.categories:
        seen = np.unique(feature.values[np.isfinite(feature.values)])
        # Between the steps of a counter or a coarse gauge lies no mode to be found.
        if len(seen) > 20:
            values[: count // 2] = random.uniform(seen[0], seen[-1], count // 2)
    return values


def _backed_off(limit: Limit, feature: Feature) -> Limit:
    """The made-up rows press a bound right against the good parts, so give those some room."""
    gaps = limit.gaps
    if gaps:
        low, high, _, _ = _margins(feature)
        room = (high - low) * 0.5 / len(feature.values) ** 0.5
        (start, end) = gaps[0]
        if end - start < room:
            gaps = ((start, start + 2 * room) if limit.kind == ABOVE else (end - 2 * room, end),)
    return limit._replace(feature=feature, gaps=gaps)

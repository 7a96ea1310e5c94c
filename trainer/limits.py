"""A learner's crisp limits as conditions, and the precision that they need."""

from collections.abc import Iterable

import numpy as np

from ..rulelang.model import Chain, Comparison, Condition, Is, IsMissing, Outside, Precision, join
from ..rulelang.numbers import LARGEST, round_to
from .drafts import ABOVE, AT_MOST, NOT_AMONG, OUTSIDE, PRESENT, Limit
from .thresholds import threshold_in

# Two stray neighbours in a large table are no reason to double every number's size.
_MERGED_SHARE = 0.001


def as_condition(limit: Limit, precision: Precision) -> Condition:
    feature = limit.feature
    thresholds = [threshold_in(gap, precision) for gap in limit.gaps]
    if limit.kind == OUTSIDE:
        return Outside(feature.name, *thresholds)
    if thresholds:
        return Comparison(feature.name, "<=" if limit.kind == AT_MOST else ">", thresholds[0])
    if limit.categories:
        labels = tuple(feature.categories[index] for index in limit.categories)
        return Is(feature.name, labels, negated=limit.kind == NOT_AMONG)
    return IsMissing(feature.name, negated=limit.kind == PRESENT)


def conjunction(limits: Iterable[Limit], precision: Precision) -> Condition:
    """A lower and an upper bound on one feature read as one interval."""
    conditions: list[Condition] = []
    remaining = list(limits)
    while remaining:
        limit = remaining.pop(0)
        name, condition = limit.feature.name, as_condition(limit, precision)
        partner = next((other for other in remaining if _form_interval(limit, other)), None)
        if partner:
            remaining.remove(partner)
            lower, upper = (limit, partner) if limit.kind == ABOVE else (partner, limit)
            low, high = (threshold_in(side.gaps[0], precision) for side in (lower, upper))
            condition = Chain((Comparison(low, "<", name), Comparison(name, "<=", high)))
        conditions.append(
            join("or", [condition, IsMissing(name)]) if limit.or_missing else condition
        )
    return join("and", conditions)


def _form_interval(one: Limit, other: Limit) -> bool:
    alike = one.feature is other.feature and one.or_missing == other.or_missing
    return alike and {one.kind, other.kind} == {AT_MOST, ABOVE}


@np.errstate(all="ignore")
def too_fine_for_float32(limits: Iterable[Limit]) -> list[str]:
    """The columns whose readings float32 would overflow on, or merge across a threshold."""
    columns = []
    for limit in limits:
        values = limit.feature.values
        if (np.isfinite(values) & (abs(values) > LARGEST["float32"])).any():
            columns.append(limit.feature.column)
        for gap in limit.gaps:
            low, high = (round_to("float32", end) for end in gap)
            # A gap beyond all readings is a margin around good parts, which must not vanish.
            is_margin = not np.nanmin(values) <= gap[0] <= np.nanmax(values)
            if np.isinf(low) or (
                low == high and (is_margin or _share_at(values, low) >= _MERGED_SHARE)
            ):
                columns.append(limit.feature.column)
    return list(dict.fromkeys(columns))


def _share_at(values: np.ndarray, rounded: float) -> float:
    return float(np.mean(values.astype(np.float32) == rounded))

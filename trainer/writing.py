"""Write a learner's draft as a rule file."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.model import (
    Chain,
    Comparison,
    Condition,
    Input,
    Is,
    IsMissing,
    Outside,
    Precision,
    Rule,
    join,
)
from ..rulelang.numbers import LARGEST, round_to
from .drafts import ABOVE, AT_MOST, NOT_AMONG, OUTSIDE, PRESENT, Draft, DraftRule, Limit
from .features import Feature, distinct, identifier
from .labels import Labels
from .thresholds import threshold_in, valid_range

# Two stray neighbours in a large table are no reason to double every number's size.
_MERGED_SHARE = 0.001


def write_rules(
    draft: Draft, features: Sequence[Feature], labels: Labels, name: str, precision: Precision
) -> RuleSet:
    used, verdicts = draft.features(), labels.verdicts
    rules = [
        Rule(rule_name, _condition(rule, precision), verdicts[rule.verdict])
        for rule_name, rule in zip(_rule_names(draft, verdicts), draft.rules, strict=True)
    ]
    return RuleSet(
        name=name,
        values=tuple(_input(f, precision, labels.one_class) for f in features if f in used),
        verdicts=tuple(verdicts),
        policy="first",
        rules=tuple(rules),
        otherwise=verdicts[draft.otherwise],
        precision=precision,
    )


@np.errstate(all="ignore")
def too_fine_for_float32(draft: Draft) -> list[str]:
    """The columns whose readings float32 would overflow on, or merge across a threshold."""
    columns = []
    for limit in (limit for rule in draft.rules for limit in rule.limits):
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


def _input(feature: Feature, precision: Precision, good_only: bool) -> Input:
    valid = None if feature.categories else valid_range(feature.values, precision, good_only)
    unit = None if feature.categories else feature.unit
    return Input(feature.name, feature.column, unit, valid, feature.categories, feature.optional)


def _rule_names(draft: Draft, verdicts: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    numbers: Counter[int] = Counter()
    for verdict, limits in draft.rules:
        if limits[0].kind == OUTSIDE:
            name = f"{limits[0].feature.name}_range"
        else:
            numbers[verdict] += 1
            label = verdicts[verdict]
            stem = label if label[0].isalpha() else f"class {label}"
            name = identifier(f"{stem} {numbers[verdict]}")
        names[distinct(name, names)] = None
    return list(names)


def _condition(rule: DraftRule, precision: Precision) -> Condition:
    """A lower and an upper bound on one feature read as one interval."""
    conditions: list[Condition] = []
    remaining = list(rule.limits)
    while remaining:
        limit = remaining.pop(0)
        name, condition = limit.feature.name, _test(limit, precision)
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


def _test(limit: Limit, precision: Precision) -> Condition:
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

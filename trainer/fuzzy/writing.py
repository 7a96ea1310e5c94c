"""Write a learned network as a rule file, in the inputs' own units."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...rulelang import model
from ..drafts import Limit
from ..lessons import Lesson, Proposal
from ..limits import as_condition
from ..names import Names
from ..scales import Scale, shortest
from .network import FAINTEST, Network, Term, Unit, in_order
from .terms import NAMES

# A corner is rounded by at most this share of its flank's width.
_LEEWAY = 0.02


def write_rules(
    network: Network, lesson: Lesson, scales: Sequence[Scale], otherwise: int
) -> Proposal:
    by_name = {feature.name: feature for feature in lesson.features}
    corners = short_corners(network, scales)
    terms, conditions, used = [], {}, {}
    for column, feature in enumerate(lesson.features):
        own = {key: term for key, term in network.terms.items() if term.column == column}
        for shape, choices in NAMES.items():
            keys = [key for key in in_order(own) if own[key].shape == shape]
            for key, label in zip(keys, choices[len(keys) - 1], strict=False):
                terms.append(model.Term(feature.name, label, shape, corners[key]))
                conditions[key], used[key] = model.Is(feature.name, (label,)), feature
    for limit in (key for key in network.terms if isinstance(key, Limit)):
        conditions[limit], used[limit] = as_condition(limit, "float64"), by_name[limit.feature.name]
    too_fine = [
        feature.column
        for feature, scale in zip(lesson.features, scales, strict=True)
        if feature in used.values() and scale.needs_float64(feature.values)
    ]
    verdicts, names, rules = lesson.labels.verdicts, Names(), []
    surest = max(unit.certainty for unit in network.units)
    for unit in sorted(network.units, key=lambda unit: (unit.verdict, -unit.certainty)):
        may_lack = any(used[key].optional for key in unit.terms)
        parts = [conditions[key] for key in unit.terms]
        # Weights matter only in a rule that can lose one condition and keep another.
        condition = model.join("and", with_weights(parts, unit) if may_lack else parts)
        verdict, certainty = verdicts[unit.verdict], short_fraction(unit.certainty / surest)
        rules.append(model.Rule(names.numbered(verdict), condition, verdict, certainty=certainty))
    declared = lesson.declare(set(used.values()), lesson.precision(too_fine))
    written = replace(
        declared,
        policy="strongest",
        terms=tuple(terms),
        rules=tuple(rules),
        otherwise=verdicts[otherwise],
    )
    return Proposal(written, too_fine)


def with_weights(parts: Sequence[model.Condition], unit: Unit) -> Sequence[model.Condition]:
    weights = [short_fraction(weight / max(unit.weights)) for weight in unit.weights]
    return list(map(model.Weighted, parts, weights)) if min(weights) < 1 else parts


def short_fraction(value: float) -> float:
    return round(max(value, FAINTEST), 2)


def short_corners(
    network: Network, scales: Sequence[Scale], earlier: Mapping[Hashable, tuple[float, ...]] = {}
) -> dict[Hashable, tuple[float, ...]]:
    """The corners of the terms that can move, with few digits and still in their order.

    A corner that is still close to an `earlier` one keeps that number.
    """
    numbers = np.zeros(len(network.parameters))
    spans, start = {}, 0
    for key, term in network.terms.items():
        span = slice(start, start := start + len(term.corners))
        if term.reach:
            spans[key], numbers[span] = span, _rounded(term, scales[term.column], earlier.get(key))
    moved = {index for span in spans.values() for index in range(span.start, span.stop)}
    pairs = [pair for pair in network.bounds().pairs.tolist() if moved.issuperset(pair)]
    pairs += [[i, i + 1] for span in spans.values() for i in range(span.start, span.stop - 1)]
    while crossed := [(i, j) for i, j in pairs if numbers[i] > numbers[j]]:
        for first, second in crossed:
            numbers[second] = max(numbers[first], numbers[second])
    return {key: tuple(numbers[span].tolist()) for key, span in spans.items()}


def _rounded(term: Term, scale: Scale, earlier: tuple[float, ...] | None) -> list[float]:
    leeways = [np.inf] * len(term.corners)
    for foot, top in term.flanks().values():
        leeway = _LEEWAY * abs(term.corners[top] - term.corners[foot]) * scale.spread
        leeways[foot], leeways[top] = leeway, min(leeway, leeways[top])
    readings = map(scale.reading, term.corners)
    return [
        old if abs(new - old) <= leeway else shortest(new, leeway)
        for new, old, leeway in zip(readings, earlier or [np.nan] * 4, leeways, strict=False)
    ]

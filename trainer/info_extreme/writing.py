"""Write rings or balls as a rule file, with each tolerance in its feature's own units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...rulelang import RuleSet
from ...rulelang.model import (
    Arithmetic,
    Chain,
    Comparison,
    Condition,
    Count,
    Expression,
    Is,
    Let,
    Outside,
    Precision,
    Rule,
    Term,
)
from ..drafts import ABOVE, AMONG, AT_MOST, NOT_AMONG, OPPOSITES, OUTSIDE, Gap, Limit
from ..lessons import Lesson, Proposal
from ..limits import as_condition, too_fine_for_float32
from ..names import Names, verdict_stem
from ..numeric import Column, declare_with_defaults, default_notes
from .tolerances import Containers, Tolerances


def write_rules(
    lesson: Lesson,
    columns: Sequence[Column],
    tolerances: Tolerances,
    containers: Containers,
    verdicts: Sequence[str],
) -> Proposal:
    place = {feature: index for index, feature in enumerate(lesson.features)}
    active: list[int] = np.flatnonzero(tolerances.costs()).tolist()
    active.sort(key=lambda index: place[columns[index].feature])
    used, centres = [columns[index] for index in active], containers.centres[:, active]
    limits = [
        _outside(columns[index], tolerances.table.tops[index], *tolerances.limits[index])
        for index in active
    ]
    too_fine = too_fine_for_float32(limits)
    declared = declare_with_defaults(lesson, used, lesson.precision(too_fine))
    # Every test is true where a reading differs from the centre of the base class.
    tests = [
        _deviation(limit, holds, declared.precision)
        for limit, holds in zip(limits, centres[0], strict=True)
    ]
    taken = lesson.inputs
    names, radii = Names(item.name for item in taken), _centred_radii(containers)
    if tolerances.rings:
        rules = _rings(declared, names, tests, radii, verdicts)
    else:
        rules = _balls(declared, names, tests, radii, verdicts, used, centres != centres[0])
    return Proposal(rules, too_fine, list(default_notes(used)))


def _outside(column: Column, tops: np.ndarray, low: int, high: int) -> Limit:
    """What is true of a reading outside the tolerance."""
    if column.category is not None:
        return Limit(column.feature, NOT_AMONG if low else AMONG, categories=(column.category,))

    def gap_above(code: int) -> Gap:
        """The readings on either side of a bin's edge."""
        is_above = column.values > tops[code]
        return float(column.values[~is_above].max()), float(column.values[is_above].min())

    gaps = tuple(gap_above(code) for code in (low - 1, high) if 0 <= code < len(tops) - 1)
    return Limit(column.feature, OUTSIDE if len(gaps) == 2 else AT_MOST if low else ABOVE, gaps)


def _deviation(outside: Limit, centre_is_inside: bool, precision: Precision) -> Condition:
    kind = outside.kind if centre_is_inside else OPPOSITES.get(outside.kind, OUTSIDE)
    test = as_condition(outside._replace(kind=kind), precision)
    if isinstance(test, Outside) and not centre_is_inside:
        name = test.subject
        return Chain((Comparison(test.low, "<=", name), Comparison(name, "<=", test.high)))
    return test


def _centred_radii(containers: Containers) -> list[float]:
    """Each radius moves to the middle of the distances beyond it at which no row lies."""
    radii, rings = containers.radii.tolist(), len(containers.within) == 1
    for own, radius in enumerate(radii):
        shares = np.diff(containers.within[0 if rings else own].sum(axis=0))[radius + 1 :]
        if rings and own < len(radii) - 1:
            shares = np.append(shares[: radii[own + 1] - radius - 1], 1)
        radii[own] += int(np.argmax(np.append(shares, 1) > 1e-12)) // 2
    return list(map(float, radii))


def _rings(
    declared: RuleSet,
    names: Names,
    tests: list[Condition],
    radii: list[float],
    verdicts: Sequence[str],
) -> RuleSet:
    """Beyond the last ring no rule fires, so a part unlike any seen is undecided."""
    deviations, rule_names = Let(names.take("deviations"), Count(tuple(tests))), Names()
    rules = tuple(
        Rule(
            rule_names.take(f"{verdict_stem(verdict)} ring"),
            Comparison(deviations.name, "<=", radius),
            verdict,
        )
        for verdict, radius in zip(verdicts, radii, strict=True)
    )
    return replace(declared, values=(*declared.values, deviations), policy="first", rules=rules)


def _balls(
    declared: RuleSet,
    names: Names,
    tests: list[Condition],
    radii: list[float],
    verdicts: Sequence[str],
    used: Sequence[Column],
    deviating: np.ndarray,
) -> RuleSet:
    """A falling term is `1 - distance / radius`, so `decide strongest` picks the deepest ball."""
    bits = [
        Let(names.take(f"{column.feature.name} deviates"), Count((test,)))
        for column, test in zip(used, tests, strict=True)
    ]
    distances, terms, rules, rule_names = [], [], [], Names()
    for verdict, radius, expected in zip(verdicts, radii, deviating, strict=True):
        name, stem = names.take(f"from {verdict}"), verdict_stem(verdict)
        distances.append(Let(name, _distance([bit.name for bit in bits], expected)))
        # Distances are whole, so half a step more takes in the rows on the ball's surface.
        terms.append(Term(name, "near", "falling", (0.0, radius + 0.5)))
        rules.append(Rule(rule_names.take(f"{stem} ball"), Is(name, ("near",)), verdict))
    values = (*declared.values, *bits, *distances)
    return replace(
        declared, values=values, terms=tuple(terms), policy="strongest", rules=tuple(rules)
    )


def _distance(bits: list[str], expected: np.ndarray) -> Expression:
    first, *rest = (
        Arithmetic(1.0, (("-", bit),)) if is_set else bit
        for bit, is_set in zip(bits, expected, strict=True)
    )
    return Arithmetic(first, tuple(("+", part) for part in rest)) if rest else first

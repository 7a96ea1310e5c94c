"""Take out of finished rules what can have no effect, and would only puzzle a reviewer.

A strict operating point moves limits out of their valid range, a last ring may take in every part,
and tuning can leave a fuzzy rule weaker than another everywhere.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.analysis import may_be_missing, names_in, single_tests
from ..rulelang.model import (
    Arithmetic,
    Band,
    Chain,
    Comparison,
    Condition,
    Count,
    Expression,
    Input,
    Is,
    IsMissing,
    Junction,
    Outside,
    Rule,
    join,
    spelled_out,
)
from ..rulelang.numbers import round_to
from ..runtime import Model
from ..runtime.evaluator import OPERATORS, input_range
from ..runtime.samples import random_rows
from ..runtime.stretches import Stretches

_MADE_UP_ROWS, _MADE_UP_CELLS = 200_000, 4_000_000
_ANYWHERE = -math.inf, math.inf


def without_idle_limits(rules: RuleSet) -> RuleSet:
    """Every part keeps its verdict."""
    if rules.policy not in ("first", "score"):
        return rules
    kept: list[Rule] = []
    start = dict(rules.start)
    for rule in rules.rules:
        condition = _simplified(rules, rule.condition)
        if not isinstance(condition, bool):
            kept.append(replace(rule, condition=condition))
        elif condition and rules.policy == "first":
            return replace(rules, rules=tuple(kept), otherwise=rule.verdict)
        elif condition:
            start |= {verdict: start.get(verdict, 0) + points for verdict, points in rule.points}
    return replace(rules, rules=tuple(kept), start=tuple(start.items()))


def _simplified(rules: RuleSet, condition: Condition) -> Condition | bool:
    match condition:
        case Chain((Comparison(float(low), "<"), Comparison(_, _, float(high)))) if high <= low:
            return False
        case Chain() | Outside() | Junction():
            whole = condition if isinstance(condition, Junction) else spelled_out(condition)
            parts, decisive = [_simplified(rules, p) for p in whole.parts], whole.operator == "or"
            if tuple(parts) == whole.parts:
                return condition
            if decisive in parts:
                return decisive
            left = [part for part in parts if not isinstance(part, bool)]
            return _joined(whole.operator, left) if left else not decisive
        case Comparison(str(name), sign, float(limit)) | Comparison(float(limit), sign, str(name)):
            ends = _reach(rules, name)
            sides = ((end, limit) if condition.left == name else (limit, end) for end in ends)
            truths = {OPERATORS[sign](*(round_to(rules.precision, x) for x in xs)) for xs in sides}
            if sign != "==" and len(truths) == 1:
                is_lacking = name in may_be_missing(rules)
                return truths.pop() and (IsMissing(name, negated=True) if is_lacking else True)
    return condition


def _joined(operator: Literal["and", "or"], parts: list[Condition]) -> Condition | bool:
    """A test of presence may have taken the place of a limit, beside another on the same value."""
    for present in [part for part in parts if isinstance(part, IsMissing) and part.negated]:
        if operator == "or" and IsMissing(present.subject) in parts:
            return True
        limits = (part for part in parts if isinstance(part, Comparison))
        if operator == "and" and any(present.subject in names_in(limit) for limit in limits):
            parts.remove(present)
    return join(operator, dict.fromkeys(parts))


def _reach(rules: RuleSet, expression: Expression) -> tuple[float, float]:
    """Bounds that follow from its form alone."""
    match expression:
        case str(name):
            value = next(value for value in rules.values if value.name == name)
            is_input = isinstance(value, Input)
            return input_range(rules, value) if is_input else _reach(rules, value.expression)
        case Count(conditions):
            return 0, len(conditions)
        case Arithmetic(Band("mean") as mean, (("-", Band("max") as peak),)) if (
            replace(mean, function="max") == peak
        ):
            # A mean exceeds the peak only by what its sum has rounded.
            size = max(map(abs, _reach(rules, mean.subject))) * (mean.stop - mean.start)
            return -math.inf, size * float(np.finfo(rules.precision).eps)
        case Arithmetic(Arithmetic() as first, steps) if all(sign == "+" for sign, _ in steps):
            highs = (_reach(rules, part)[1] for part in (first, *(part for _, part in steps)))
            return -math.inf, 2 * sum(max(high, 0) for high in highs)
    return _ANYWHERE


@np.errstate(all="ignore")
def without_outbid_rules(rules: RuleSet, deciding: Collection[int]) -> RuleSet:
    """Fuzzy rules go that decide neither a training part nor any of many made-up ones.

    Those in `deciding` decide a training part. Made-up spectra would show too little.
    """
    if len(deciding) == len(rules.rules) or rules.arrays:
        return rules
    count = min(_MADE_UP_ROWS, _MADE_UP_CELLS // rules.width)
    rows = Stretches(rules).spread(random_rows(rules, count, np.random.default_rng(0)))
    needed = {*deciding, *np.unique(Model(rules).evaluate(rows).rule).tolist()}
    kept = tuple(rule for index, rule in enumerate(rules.rules) if index in needed)
    tests = {test for rule in kept for test in single_tests(rule.condition)}
    terms = tuple(term for term in rules.terms if Is(term.subject, (term.label,)) in tests)
    return replace(rules, rules=kept, terms=terms)

"""Write a draft as an ordered list of rules."""

from dataclasses import replace

from ...rulelang import RuleSet
from ...rulelang.model import Chain, Comparison, Condition, IsMissing, Precision, Rule, join
from ..drafts import ABOVE, AT_MOST, OUTSIDE, Draft, DraftRule, Limit
from ..limits import as_condition
from ..names import Names
from ..thresholds import threshold_in


def write_rules(draft: Draft, declared: RuleSet) -> RuleSet:
    verdicts, names, rules = declared.verdicts, Names(), []
    for rule in draft.rules:
        first, verdict = rule.limits[0], verdicts[rule.verdict]
        is_range = first.kind == OUTSIDE
        name = names.take(f"{first.feature.name}_range") if is_range else names.numbered(verdict)
        rules.append(Rule(name, _condition(rule, declared.precision), verdict))
    otherwise = verdicts[draft.otherwise]
    return replace(declared, policy="first", rules=tuple(rules), otherwise=otherwise)


def _condition(rule: DraftRule, precision: Precision) -> Condition:
    """A lower and an upper bound on one feature read as one interval."""
    conditions: list[Condition] = []
    remaining = list(rule.limits)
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

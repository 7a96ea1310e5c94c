"""Leave lint nothing to find in learned rules, without changing a verdict.

A limit that cannot be reached is taken out. What is there on purpose gets the comment by which lint
accepts it, so that the reviewer reads the reason too.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from ..rulelang import RuleSet
from ..rulelang.model import (
    Arithmetic,
    Band,
    Comment,
    Comparison,
    Count,
    Expression,
    IsMissing,
    Outside,
    Rule,
)
from ..rulelang.printer import anchor_of, format_label
from ..runtime.evaluator import input_range
from ..runtime.samples import may_be_missing, names_read, term_gaps

FOR_CALLERS = "kept so that calling code stays as it is"
_WATCHED = "a category that no good part had leaves the part undecided"
_NO_RULE = "no rule was found for it"
_NO_PART = "no training part gets it"
_BETWEEN = "a part between the terms is left to the other rules and 'otherwise'"
_REASONS = FOR_CALLERS, _WATCHED, _NO_RULE, _NO_PART, _BETWEEN


def without_idle_limits(rules: RuleSet) -> RuleSet:
    lets = {let.name: let.expression for let in rules.lets}
    kept: list[Rule] = []
    for rule in rules.rules:
        match rule.condition:
            case Comparison(str(name), "<=", float(radius)) if rules.policy == "first":
                count = lets.get(name)
                if isinstance(count, Count) and radius >= len(count.conditions):
                    if name not in may_be_missing(rules):
                        return replace(rules, rules=tuple(kept), otherwise=rule.verdict)
                    return replace(
                        rules, rules=(*kept, replace(rule, condition=IsMissing(name, True)))
                    )
            case Outside(name, float(low), float(high)) if name in lets:
                least, most = _reach(rules, lets[name])
                if low <= least or high >= most:
                    test = Comparison(name, *((">", high) if low <= least else ("<", low)))
                    rule = replace(rule, condition=test)
        kept.append(rule)
    return replace(rules, rules=tuple(kept))


def _reach(rules: RuleSet, expression: Expression) -> tuple[float, float]:
    """Bounds that follow from its form alone, where a one-class margin may overshoot them."""
    match expression:
        case Arithmetic(Band("mean") as mean, (("-", Band("max") as peak),)):
            if replace(mean, function="max") == peak:
                # A mean exceeds the peak only by what its sum has rounded.
                (item,) = (item for item in rules.inputs if item.name == mean.subject)
                size = max(map(abs, input_range(rules, item)))
                return -np.inf, size * (mean.stop - mean.start) * float(
                    np.finfo(rules.precision).eps
                )
        case Arithmetic(first, steps) if all(sign == "+" for sign, _ in steps):
            reaches = [_reach(rules, part) for part in (first, *(part for _, part in steps))]
            return -np.inf, 2 * sum(most for _, most in reaches)
    return -np.inf, np.inf


def with_acceptances(
    rules: RuleSet, why_unread: str | None = None, given: Collection[str] | None = None
) -> RuleSet:
    """`given` are the verdicts that a scorecard gives to the training parts."""
    # Those that came with kept declarations were about other rules.
    others = (comment for comment in rules.comments if not comment.text.endswith(_REASONS))
    return replace(rules, comments=(*others, *_acceptances(rules, why_unread, given)))


def _acceptances(
    rules: RuleSet, why_unread: str | None, given: Collection[str] | None
) -> Iterator[Comment]:
    read = names_read(rules)
    for item in rules.inputs:
        if item.name not in read and (why_unread or item.categories):
            yield Comment(anchor_of(item), f"# accept unused: {why_unread or _WATCHED}")
    named = {rules.otherwise, *(rule.verdict for rule in rules.rules)}
    for verdict in rules.verdicts:
        if verdict not in (named if given is None else given):
            reason = _NO_RULE if given is None else _NO_PART
            yield Comment("verdicts", f"# accept never-given {format_label(verdict)}: {reason}")
    for _, above, _ in term_gaps(rules.terms):
        yield Comment(anchor_of(above), f"# accept gap: {_BETWEEN}")

"""Write a draft as an ordered list of rules."""

from dataclasses import replace

from ...rulelang import RuleSet
from ...rulelang.model import Rule
from ..drafts import OUTSIDE, Draft
from ..limits import conjunction
from ..names import Names


def write_rules(draft: Draft, declared: RuleSet) -> RuleSet:
    verdicts, names, rules = declared.verdicts, Names(), []
    for rule in draft.rules:
        first, verdict = rule.limits[0], verdicts[rule.verdict]
        is_range = first.kind == OUTSIDE
        name = names.take(f"{first.feature.name}_range") if is_range else names.numbered(verdict)
        rules.append(Rule(name, conjunction(rule.limits, declared.precision), verdict))
    otherwise = verdicts[draft.otherwise]
    return replace(declared, policy="first", rules=tuple(rules), otherwise=otherwise)

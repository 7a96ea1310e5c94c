"""Checks of how a model comes to its result: an output, or verdicts under a policy."""

from collections.abc import Collection

from ..errors import Mistake
from ..limits import MAX_POINTS
from ..model import UNDECIDED, Rule, RuleSet
from .literals import check_distinct, check_fraction, check_known, check_labels
from .scope import Scope


def check_regression(rules: RuleSet) -> None:
    outputs = [let.name for let in rules.lets if let.is_output]
    if len(outputs) > 1:
        raise Mistake("a model has one 'output'; make this one a 'let'", outputs[1])
    strays = [*rules.verdicts, rules.policy, rules.otherwise]
    strays += [rule.name for rule in rules.rules] + [verdict for verdict, _ in rules.start]
    for stray in filter(None, strays):
        raise Mistake("a model with an 'output' gives no verdicts; remove this line", stray)


def check_classifier(rules: RuleSet, scope: Scope) -> None:
    if not rules.verdicts:
        message = "the model has no result; add a line such as 'verdicts good, defect'"
        raise Mistake(message, rules.name)
    check_labels("verdict", rules.verdicts)
    if UNDECIDED in rules.verdicts:
        reserved = rules.verdicts[rules.verdicts.index(UNDECIDED)]
        raise Mistake("'undecided' is reserved and needs no listing; remove it", reserved)
    if rules.policy is None:
        message = "no policy is given; add 'decide first', 'decide score' or 'decide strongest'"
        raise Mistake(message, rules.verdicts[0])
    check_distinct("rule", (rule.name for rule in rules.rules))
    outcomes = dict.fromkeys((*rules.verdicts, UNDECIDED))
    for rule in rules.rules:
        scope.check_node(rule.condition, in_let=False)
        _check_outcome(rules, rule, outcomes)
    if rules.policy == "score":
        _check_points(rules)
    elif rules.start:
        raise Mistake("'start' needs 'decide score'; remove it", rules.start[0][0])
    elif rules.otherwise is not None:
        check_known("verdict", rules.otherwise, outcomes)


def _check_outcome(rules: RuleSet, rule: Rule, outcomes: Collection[str]) -> None:
    policy = rules.policy
    if rule.verdict is None:
        if policy != "score":
            message = "points need 'decide score'; give a single verdict here"
            raise Mistake(message, rule.points[0][0])
        return
    if policy == "score":
        example = rules.verdicts[-1]
        message = f"under 'decide score' a rule adds points, as in 'then {example} +3'"
        raise Mistake(message, rule.verdict)
    check_known("verdict", rule.verdict, outcomes)
    if rule.certainty is not None:
        check_fraction(rules, "certainty", rule.certainty, allowed=policy == "strongest")


def _check_points(rules: RuleSet) -> None:
    if rules.otherwise is not None:
        message = "under 'decide score' the highest total always decides; use 'start' points"
        raise Mistake(message, rules.otherwise)
    reach = dict.fromkeys(rules.verdicts, 0)
    for award in (rules.start, *(rule.points for rule in rules.rules)):
        check_distinct("verdict", (verdict for verdict, _ in award))
        for verdict, points in award:
            check_known("verdict", verdict, reach)
            reach[verdict] += abs(points)
            if reach[verdict] > MAX_POINTS:
                message = f"the points of {verdict!r} add up to more than {MAX_POINTS:,}"
                raise Mistake(message + "; scale them down", verdict)

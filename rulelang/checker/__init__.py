"""Refuse a model that parses but has no single meaning."""

from ..errors import Mistake
from ..limits import MAX_NAME
from ..model import Input, RuleSet, terms_by_subject
from ..statements import CONTINUATIONS
from .inputs import check_input
from .literals import check_distinct
from .results import check_classifier, check_regression
from .scope import Scope


def check(rules: RuleSet) -> None:
    """Raise `Mistake` at the first problem."""
    for named in (rules, *rules.values, *rules.rules):
        if len(named.name) > MAX_NAME:
            raise Mistake(f"a name holds at most {MAX_NAME:,} characters; shorten it", named.name)
    scope = Scope(rules)
    _check_values(rules, scope)
    for terms in terms_by_subject(rules.terms).values():
        check_distinct("term", (term.label for term in terms))
    for term in rules.terms:
        scope.check_term(term)
    if rules.output:
        check_regression(rules)
    else:
        check_classifier(rules, scope)


def _check_values(rules: RuleSet, scope: Scope) -> None:
    check_distinct("value", (value.name for value in rules.values))
    for value in rules.values:
        if value.name in CONTINUATIONS:
            raise Mistake(f"{value.name!r} cannot name a value; choose another", value.name)
        if isinstance(value, Input):
            check_input(rules, value)
        else:
            scope.check_node(value.expression, in_let=True)
        scope.defined.add(value.name)
    if not rules.inputs:
        raise Mistake("the model reads nothing; add a line such as 'input torque'", rules.name)
    if rules.run_column is not None and not rules.run_column.strip():
        raise Mistake("name the column that marks a run", rules.run_column)

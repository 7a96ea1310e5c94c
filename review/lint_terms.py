"""Lint of fuzzy terms: those that never hold, and the gaps between them."""

from typing import Any

from ..rulelang.analysis import single_tests
from ..rulelang.gaps import term_gaps
from ..rulelang.model import Chain, Comparison, Is, Term
from ..rulelang.numbers import format_number
from ..rulelang.printer import anchor_of, format_condition
from .findings import Finding, Inspection
from .lint_conditions import all_hold
from .questions import question
from .views import View


def check_terms(inspection: Inspection) -> dict[Term, Finding]:
    """Gives the terms that never hold."""
    rules, dead = inspection.rules, {}
    used = {rules.term_of(test) for rule in rules.rules for test in single_tests(rule.condition)}
    valid = {item.name: item.valid for item in rules.inputs if item.valid}
    for term in rules.terms:
        test, anchor = Is(term.subject, (term.label,)), anchor_of(term)
        text = f"the term '{format_condition(test)}'"
        if term not in used:
            inspection.report("unused", test, anchor, f"no rule reads {text}", is_note=True)
        elif inspection.ask(
            question(_holds_on_a_reading, test), test, f"{text} can hold"
        ).is_impossible:
            ends = " to ".join(map(format_number, valid.get(term.subject, ())))
            reason = f", since {term.subject} is valid from {ends}" if ends else ""
            kind = "limit" if ends else "constant"
            dead[term] = inspection.report(kind, test, anchor, f"{text} never holds{reason}")
    if rules.policy == "strongest":
        for below, above, gap in term_gaps([term for term in rules.terms if term not in dead]):
            _check_gap(inspection, below, above, gap)
    return dead


def _holds_on_a_reading(view: View, test: Is) -> Any:
    return all_hold(view, [test]) & view.is_known(test)


def _falls_through(view: View, gap: Chain) -> Any:
    return all_hold(view, [gap]) & view.no_rule_fires


def _check_gap(inspection: Inspection, below: Term, above: Term, gap: Chain) -> None:
    """A gap does no harm where a rule on other values always steps in."""
    asked, place = question(_falls_through, gap), Is(above.subject, (above.label,))
    low, high = gap.links[0].left, gap.links[1].right
    where = format_condition(Comparison(above.subject, "==", low) if low == high else gap)
    between = f"between the terms {below.label} and {above.label}"
    doubt = f"a part can fall {between} of {above.subject}"
    if inspection.ask(asked, place, doubt, [gap]).exists:
        outcome = inspection.rules.otherwise or "undecided"
        message = f"no term covers '{where}', {between}; a part there may fire no rule and be"
        example = inspection.search.example(asked)
        inspection.report("gap", place, anchor_of(above), f"{message} {outcome}", example)

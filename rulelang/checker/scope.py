"""Checks of whatever reads a value by its name: arithmetic, conditions and terms."""

import math

from ..analysis import children, names_in
from ..errors import Mistake, listing, suggest
from ..formulas import BAND_FUNCTIONS, FUNCTIONS, ONE_ARGUMENT, SHAPES
from ..model import (
    Band,
    Call,
    Comparison,
    Condition,
    Element,
    Excerpt,
    Expression,
    Input,
    Is,
    IsMissing,
    Junction,
    Outside,
    Previous,
    RuleSet,
    Term,
    Weighted,
    terms_by_subject,
)
from ..numbers import round_to
from .literals import check_ascending, check_distinct, check_fraction, check_known, check_number


class Scope:
    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self.defined: set[str] = set()
        """The values above the line that is being checked."""
        self.inputs = {item.name: item for item in rules.inputs}
        # Dictionaries find a word at once, and keep the file's order for a message.
        self.categories = {name: dict.fromkeys(known) for name, known in rules.categories.items()}
        self.terms = {
            subject: dict.fromkeys(term.label for term in terms)
            for subject, terms in terms_by_subject(rules.terms).items()
        }

    def check_term(self, term: Term) -> None:
        self._check_numeric(term.subject)
        check_known("shape", term.shape, SHAPES)
        needed = max(flank.stop for flank in SHAPES[term.shape])
        if len(term.corners) != needed:
            message = f"{term.shape!r} takes {needed} numbers, not {len(term.corners)}"
            raise Mistake(message, term.shape)
        check_ascending(self.rules, term.corners)
        precision = self.rules.precision
        first, *_, last = (round_to(precision, corner) for corner in term.corners)
        if math.isinf(round_to(precision, last - first)):
            raise Mistake(f"this term is too wide for {precision}; narrow it", term.shape)

    def check_node(self, node: Condition | Expression, in_let: bool) -> None:
        fuzzy = self.rules.policy == "strongest" and not in_let
        match node:
            case str():
                return self._check_numeric(node)
            case float():
                return check_number(self.rules, node)
            case Band() | Element() | Previous():
                return self._check_excerpt(node)
            case Is():
                return self._check_labelled(node, fuzzy)
            case IsMissing(subject):
                self._check_single(subject)
                if fuzzy:
                    message = "under 'decide strongest' a condition on a missing value drops out"
                    raise Mistake(message + "; remove this one", subject)
                if in_let:
                    message = "a 'let' that reads a missing value is itself missing"
                    raise Mistake(message + "; test for that in a rule", subject)
                return None
            case Comparison(float() as left, _, float()):
                raise Mistake("this compares two numbers; put a name on one side", left)
            case Outside(_, float() as low, float() as high):
                check_ascending(self.rules, (low, high))
            case Junction("or", parts) if fuzzy:
                message = "under 'decide strongest' only 'and' joins conditions"
                raise Mistake(message + "; make this a rule of its own", names_in(parts[1])[0])
            case Weighted(_, weight):
                check_fraction(self.rules, "weight", weight, allowed=fuzzy)
            case Call("previous" as function):
                raise Mistake("write an input and a count, as in previous(x, 1)", function)
            case Call("sum" | "mean" as function):
                message = f"{function!r} takes one slice of an array, as in {function}(x[0:8])"
                raise Mistake(f"{message}; add single values with '+'", function)
            case Call(function, arguments):
                check_known("function", function, (*FUNCTIONS, "count", "sum", "mean", "previous"))
                if (function in ONE_ARGUMENT) != (len(arguments) == 1):
                    needed = "one value" if function in ONE_ARGUMENT else "two values or more"
                    raise Mistake(f"{function!r} takes {needed}", function)
        for child in children(node):
            self.check_node(child, in_let)
        return None

    def _check_excerpt(self, excerpt: Excerpt) -> None:
        name = excerpt.subject
        self._check_defined(name)
        item = self.inputs.get(name, Input(name, name))
        if isinstance(excerpt, Previous):
            if name not in self.inputs or item.length or item.categories:
                raise Mistake("'previous' takes an input that is a single number", name)
            if excerpt.steps > item.history:
                kept = f"a history of {item.history}" if item.history else "no history"
                raise Mistake(f"{name!r} has {kept}; give it 'history {excerpt.steps}'", name)
            return
        if not item.length:
            raise Mistake(f"{name!r} is no array; declare one as in 'input {name}[64]'", name)
        match excerpt:
            case Element(_, index) if index >= item.length:
                message = f"{name}[{index}] is out of range; its last element is {item.length - 1}"
                raise Mistake(message, name)
            case Band(_, _, start, stop) if max(start + 1, stop) > item.length:
                message = f"the slice [{start}:{stop}] is out of range"
                raise Mistake(f"{message}; the whole of {name!r} is [0:{item.length}]", name)
            case Band(_, _, start, stop) if stop <= start:
                message = f"the slice [{start}:{stop}] is empty"
                raise Mistake(f"{message}; it ends before its second number, so raise that", name)
            case Band(""):
                message = f"a slice stands alone inside one of {listing(BAND_FUNCTIONS)}"
                raise Mistake(message, name)

    def _check_labelled(self, condition: Is, fuzzy: bool) -> None:
        subject, labels = condition.subject, condition.labels
        self._check_single(subject)
        if subject in self.categories:
            check_distinct("category", labels)
            for label in labels:
                check_known("category", label, self.categories[subject])
            return
        terms = self.terms.get(subject)
        if not terms:
            message = f"{subject!r} is a number with no terms; compare it with <, > or =="
            raise Mistake(message + ", or declare its categories with 'one of'", labels[0])
        check_known("term", labels[0], terms)
        if not fuzzy:
            message = "a term belongs in a rule under 'decide strongest'; compare with a number"
            raise Mistake(message, labels[0])
        if condition.negated or len(labels) > 1:
            message = f"a fuzzy condition names one term, as in '{subject} is {labels[0]}'"
            raise Mistake(message, labels[-1])

    def _check_defined(self, name: str) -> None:
        if name in self.defined:
            return
        if any(value.name == name for value in self.rules.values):
            raise Mistake(f"{name!r} is not defined yet; define it above this line", name)
        known = (value.name for value in self.rules.values)
        advice = suggest(name, known, "declare it with 'input' or 'let'")
        raise Mistake(f"unknown name {name!r}; {advice}", name)

    def _check_single(self, name: str) -> None:
        self._check_defined(name)
        if name in self.inputs and (length := self.inputs[name].length):
            example = f"let level = mean({name}[0:{length}])"
            raise Mistake(f"{name!r} is an array; take a number from it, as in {example!r}", name)

    def _check_numeric(self, name: str) -> None:
        self._check_single(name)
        if categories := self.rules.categories.get(name):
            message = f"{name!r} is a category, not a number; test it as in "
            raise Mistake(message + repr(f"{name} is {categories[0]}"), name)

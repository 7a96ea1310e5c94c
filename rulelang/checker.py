"""Refuse a model that parses but has no single meaning."""

import math
from collections.abc import Iterable
from itertools import pairwise

from .analysis import children, names_in
from .errors import Mistake, listing, suggest
from .formulas import BAND_FUNCTIONS, FUNCTIONS, ONE_ARGUMENT, SHAPES
from .model import (
    MAX_READINGS,
    UNDECIDED,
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
    Rule,
    RuleSet,
    Term,
    Weighted,
)
from .numbers import round_to
from .statements import CONTINUATIONS

# Totals stay well inside the 32-bit integers that every artifact adds them in.
MAX_POINTS = 10**9


def check(rules: RuleSet) -> None:
    """Raise `Mistake` at the first problem."""
    _Checker(rules).check()


class _Checker:
    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self.defined: set[str] = set()
        self.inputs = {item.name: item for item in rules.inputs}

    def check(self) -> None:
        rules = self.rules
        _distinct("value", (value.name for value in rules.values))
        for value in rules.values:
            if value.name in CONTINUATIONS:
                raise Mistake(f"{value.name!r} cannot name a value; choose another", value.name)
            if isinstance(value, Input):
                self.check_input(value)
            else:
                self.check_node(value.expression, in_let=True)
            self.defined.add(value.name)
        if not rules.inputs:
            raise Mistake("the model reads nothing; add a line such as 'input torque'", rules.name)
        if rules.run_column is not None and not rules.run_column.strip():
            raise Mistake("name the column that marks a run", rules.run_column)
        for subject in dict.fromkeys(term.subject for term in rules.terms):
            _distinct("term", (term.label for term in rules.terms if term.subject == subject))
        for term in rules.terms:
            self.check_term(term)
        if rules.output:
            self.check_regression()
        else:
            self.check_classifier()

    def check_input(self, item: Input) -> None:
        _check_labels("category", item.categories)
        if item.valid and item.categories:
            raise Mistake("a category has no 'valid' range; remove it", item.valid[0])
        if item.valid:
            self.check_ascending(item.valid)
        for end in item.ends:
            if not item.length:
                raise Mistake(f"'columns' is for an array, such as '{item.name}[64]'", end)
            if not end.startswith(item.column):
                message = f"the array's columns start with {item.column!r}"
                raise Mistake(f"{message}; give their common start with 'from'", end)
        if item.is_window:
            self.check_window(item)
        if item.default is None:
            return
        if item.optional:
            message = "an input with a default is never missing; keep 'default' or 'optional'"
            raise Mistake(message, item.default)
        if isinstance(item.default, str) != bool(item.categories):
            kind = f"one of {listing(item.categories)}" if item.categories else "a number"
            raise Mistake(f"the default of {item.name!r} must be {kind}", item.default)
        if isinstance(item.default, str):
            _known("category", item.default, item.categories)
            return
        self.check_number(item.default)
        if item.valid and not item.valid[0] <= item.default <= item.valid[1]:
            raise Mistake("the default is outside 'valid'; change one of them", item.default)

    def check_window(self, item: Input) -> None:
        kind = "an array" if item.length else "an input with a history"
        if item.length and item.history:
            raise Mistake("an array cannot have a history; remove it", item.name)
        if item.categories:
            raise Mistake(f"{kind} holds numbers, not categories", item.categories[0])
        if item.optional or item.default is not None:
            message = f"a gap in {kind} always leaves the part undecided"
            clause = "optional" if item.optional else "default"
            raise Mistake(f"{message}; remove {clause!r}", item.name)
        if self.rules.span_of(item).stop > MAX_READINGS:
            raise Mistake(f"the inputs hold more than {MAX_READINGS:,} readings in all", item.name)

    def check_excerpt(self, excerpt: Excerpt) -> None:
        name = excerpt.subject
        self.check_defined(name)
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

    def check_term(self, term: Term) -> None:
        self.check_numeric(term.subject)
        _known("shape", term.shape, SHAPES)
        needed = max(flank.stop for flank in SHAPES[term.shape])
        if len(term.corners) != needed:
            message = f"{term.shape!r} takes {needed} numbers, not {len(term.corners)}"
            raise Mistake(message, term.shape)
        self.check_ascending(term.corners)
        precision = self.rules.precision
        first, *_, last = (round_to(precision, corner) for corner in term.corners)
        if math.isinf(round_to(precision, last - first)):
            raise Mistake(f"this term is too wide for {precision}; narrow it", term.shape)

    def check_regression(self) -> None:
        rules = self.rules
        outputs = [let.name for let in rules.lets if let.is_output]
        if len(outputs) > 1:
            raise Mistake("a model has one 'output'; make this one a 'let'", outputs[1])
        strays = [*rules.verdicts, rules.policy, rules.otherwise]
        strays += [rule.name for rule in rules.rules] + [verdict for verdict, _ in rules.start]
        for stray in filter(None, strays):
            raise Mistake("a model with an 'output' gives no verdicts; remove this line", stray)

    def check_classifier(self) -> None:
        rules = self.rules
        if not rules.verdicts:
            message = "the model has no result; add a line such as 'verdicts good, defect'"
            raise Mistake(message, rules.name)
        _check_labels("verdict", rules.verdicts)
        if UNDECIDED in rules.verdicts:
            reserved = rules.verdicts[rules.verdicts.index(UNDECIDED)]
            raise Mistake("'undecided' is reserved and needs no listing; remove it", reserved)
        if rules.policy is None:
            message = "no policy is given; add 'decide first', 'decide score' or 'decide strongest'"
            raise Mistake(message, rules.verdicts[0])
        _distinct("rule", (rule.name for rule in rules.rules))
        for rule in rules.rules:
            self.check_node(rule.condition, in_let=False)
            self.check_outcome(rule)
        if rules.policy == "score":
            self.check_points()
        elif rules.start:
            raise Mistake("'start' needs 'decide score'; remove it", rules.start[0][0])
        elif rules.otherwise is not None:
            _known("verdict", rules.otherwise, (*rules.verdicts, UNDECIDED))

    def check_outcome(self, rule: Rule) -> None:
        policy = self.rules.policy
        if rule.verdict is None:
            if policy != "score":
                message = "points need 'decide score'; give a single verdict here"
                raise Mistake(message, rule.points[0][0])
            return
        if policy == "score":
            example = self.rules.verdicts[-1]
            message = f"under 'decide score' a rule adds points, as in 'then {example} +3'"
            raise Mistake(message, rule.verdict)
        _known("verdict", rule.verdict, (*self.rules.verdicts, UNDECIDED))
        if rule.certainty is not None:
            self.check_fraction("certainty", rule.certainty, allowed=policy == "strongest")

    def check_points(self) -> None:
        rules = self.rules
        if rules.otherwise is not None:
            message = "under 'decide score' the highest total always decides; use 'start' points"
            raise Mistake(message, rules.otherwise)
        reach = dict.fromkeys(rules.verdicts, 0)
        for award in (rules.start, *(rule.points for rule in rules.rules)):
            _distinct("verdict", (verdict for verdict, _ in award))
            for verdict, points in award:
                _known("verdict", verdict, reach)
                reach[verdict] += abs(points)
                if reach[verdict] > MAX_POINTS:
                    message = f"the points of {verdict!r} add up to more than {MAX_POINTS:,}"
                    raise Mistake(message + "; scale them down", verdict)

    def check_node(self, node: Condition | Expression, in_let: bool) -> None:
        fuzzy = self.rules.policy == "strongest" and not in_let
        match node:
            case str():
                return self.check_numeric(node)
            case float():
                return self.check_number(node)
            case Band() | Element() | Previous():
                return self.check_excerpt(node)
            case Is():
                return self.check_labelled(node, fuzzy)
            case IsMissing(subject):
                self.check_single(subject)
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
                self.check_ascending((low, high))
            case Junction("or", parts) if fuzzy:
                message = "under 'decide strongest' only 'and' joins conditions"
                raise Mistake(message + "; make this a rule of its own", names_in(parts[1])[0])
            case Weighted(_, weight):
                self.check_fraction("weight", weight, allowed=fuzzy)
            case Call("previous" as function):
                raise Mistake("write an input and a count, as in previous(x, 1)", function)
            case Call("sum" | "mean" as function):
                message = f"{function!r} takes one slice of an array, as in {function}(x[0:8])"
                raise Mistake(f"{message}; add single values with '+'", function)
            case Call(function, arguments):
                _known("function", function, (*FUNCTIONS, "count", "sum", "mean", "previous"))
                if (function in ONE_ARGUMENT) != (len(arguments) == 1):
                    needed = "one value" if function in ONE_ARGUMENT else "two values or more"
                    raise Mistake(f"{function!r} takes {needed}", function)
        for child in children(node):
            self.check_node(child, in_let)
        return None

    def check_labelled(self, condition: Is, fuzzy: bool) -> None:
        subject, labels = condition.subject, condition.labels
        self.check_single(subject)
        if subject in self.rules.categories:
            _distinct("category", labels)
            for label in labels:
                _known("category", label, self.rules.categories[subject])
            return
        terms = [term.label for term in self.rules.terms if term.subject == subject]
        if not terms:
            message = f"{subject!r} is a number with no terms; compare it with <, > or =="
            raise Mistake(message + ", or declare its categories with 'one of'", labels[0])
        _known("term", labels[0], terms)
        if not fuzzy:
            message = "a term belongs in a rule under 'decide strongest'; compare with a number"
            raise Mistake(message, labels[0])
        if condition.negated or len(labels) > 1:
            message = f"a fuzzy condition names one term, as in '{subject} is {labels[0]}'"
            raise Mistake(message, labels[-1])

    def check_defined(self, name: str) -> None:
        if name in self.defined:
            return
        if any(value.name == name for value in self.rules.values):
            raise Mistake(f"{name!r} is not defined yet; define it above this line", name)
        known = (value.name for value in self.rules.values)
        advice = suggest(name, known, "declare it with 'input' or 'let'")
        raise Mistake(f"unknown name {name!r}; {advice}", name)

    def check_single(self, name: str) -> None:
        self.check_defined(name)
        if name in self.inputs and (length := self.inputs[name].length):
            example = f"let level = mean({name}[0:{length}])"
            raise Mistake(f"{name!r} is an array; take a number from it, as in {example!r}", name)

    def check_numeric(self, name: str) -> None:
        self.check_single(name)
        if categories := self.rules.categories.get(name):
            message = f"{name!r} is a category, not a number; test it as in "
            raise Mistake(message + repr(f"{name} is {categories[0]}"), name)

    def check_number(self, value: float) -> None:
        precision = self.rules.precision
        rounded = round_to(precision, value)
        if math.isinf(rounded) or (rounded == 0 and value != 0):
            size = "small" if rounded == 0 else "large"
            advice = "change the unit" if math.isinf(value) else "add the line 'precision float64'"
            raise Mistake(f"this number is too {size} for {precision}; {advice}", value)

    def check_ascending(self, values: tuple[float, ...]) -> None:
        for value in values:
            self.check_number(value)
        for lower, upper in pairwise(values):
            if upper < lower:
                raise Mistake("these numbers must not decrease; put the smaller first", upper)

    def check_fraction(self, keyword: str, value: float, allowed: bool) -> None:
        if not allowed:
            message = f"{keyword!r} belongs in a rule under 'decide strongest'; remove it"
            raise Mistake(message, value)
        if not 0 < value <= 1:
            raise Mistake(f"a {keyword} must be above 0 and at most 1", value)
        self.check_number(value)


def _known(kind: str, word: str, known: Iterable[str]) -> None:
    if word not in known:
        advice = suggest(word, known, f"choose from {listing(known)}")
        raise Mistake(f"unknown {kind} {word!r}; {advice}", word)


def _distinct(kind: str, words: Iterable[str]) -> None:
    seen: set[str] = set()
    for word in words:
        if word in seen:
            raise Mistake(f"the {kind} {word!r} is given twice; rename or remove one", word)
        seen.add(word)


def _check_labels(kind: str, labels: tuple[str, ...]) -> None:
    _distinct(kind, labels)
    for label in labels:
        # Cells are read without their outer spaces, so such a label could never be matched.
        if not label or label != label.strip():
            raise Mistake(f"a {kind} cannot be empty or have spaces at its ends", label)

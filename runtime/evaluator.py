"""The reference: what a rule file means.

Each part of a model becomes a function of the values computed so far. The functions use only
operators and an algebra, so one row, a block of rows and the solver's symbols share this code.
Every step is computed and checked as the manual states it; all short cuts belong to the
compiler, whose output is compared with this. A missing value is NaN, so `x != x` tests for it.
"""

import operator
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple, Self, TypeAlias

from ..rulelang import formulas
from ..rulelang.analysis import names_in
from ..rulelang.layout import checked_spans, span
from ..rulelang.model import (
    Arithmetic,
    Band,
    Call,
    Chain,
    Comparison,
    Condition,
    Count,
    Element,
    Expression,
    Input,
    Is,
    IsMissing,
    Junction,
    Let,
    Negation,
    Outside,
    Previous,
    Rule,
    RuleSet,
    spelled_out,
    weighted_parts,
)
from ..rulelang.numbers import LARGEST
from .algebra import Choosing

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "and": operator.and_,
    "or": operator.or_,
}


class Values(list[Any]):
    """Every input and `let` so far, in the file's order. An array's place holds only a zero."""

    __slots__ = ("degrees", "readings")

    def __init__(self, values: Iterable[Any] = (), readings: Any = None) -> None:
        super().__init__(values)
        self.readings = readings
        """The whole row, by position."""
        self.degrees: dict[tuple[str, str], Any] = {}
        """In each term that was asked for so far, since many rules share one."""


Function: TypeAlias = Callable[[list[Any]], Any]
# Also takes a list, to which it adds a truth for each step: whether that step failed.
Computation: TypeAlias = Callable[[Values, list[Any]], Any]


class Ending(NamedTuple):
    """One way for an evaluation to end, as indices into the model; -1 is "none"."""

    verdict: int
    rule: int = -1
    fault: int = -1


class Evaluator:
    """Lint, diff, explain and verification use or replace the public stages one by one."""

    functions: Mapping[str, Callable[..., Any]] = formulas.ONE_ARGUMENT

    def __init__(self, rules: RuleSet, algebra: Choosing) -> None:
        self.rules = rules
        self.algebra = algebra
        self.slots = {value.name: slot for slot, value in enumerate(rules.values)}
        self.zero, self.one, self.nan = map(algebra.real, (0, 1, float("nan")))
        self.largest = algebra.real(LARGEST[rules.precision])
        self._checked_spans = checked_spans(rules)
        self._indices = {
            name: {label: index for index, label in enumerate(labels)}
            for name, labels in rules.categories.items()
        }
        self.steps = [
            self._input(value) if isinstance(value, Input) else self.let(value)
            for value in rules.values
        ]
        self._take_up(rules)

    def _take_up(self, rules: RuleSet) -> None:
        self.rules = rules
        self.decide, decisions = {
            "first": self._first,
            "score": self._score,
            "strongest": self._strongest,
            None: self._regression,
        }[rules.policy]()
        faults = [Ending(-1, fault=slot) for slot in range(len(rules.values))]
        self.endings = [*faults, *decisions, Ending(rules.verdict_index(rules.otherwise))]

    def with_only(self, indices: Iterable[int]) -> Self:
        """As if the file had no other rules."""
        fewer = copy(self)
        fewer._take_up(replace(self.rules, rules=tuple(self.rules.rules[at] for at in indices)))
        return fewer

    def __call__(self, readings: Any) -> tuple[Any, list[Any]]:
        """The position in `endings` of the first that applies, and the scores or the output."""
        values, faults = self.values(readings)
        decisions, scores = self.decide(values)
        return self.algebra.first_true(faults + decisions), scores

    def values(self, readings: Any) -> tuple[Values, list[Any]]:
        """Every input and `let` in the file's order, and whether each is at fault."""
        values, faults = Values(readings=readings), []
        for step in self.steps:
            value, fault = step(values)
            values.append(value)
            faults.append(fault)
        return values, faults

    def _input(self, item: Input) -> Callable[[Values], tuple[Any, Any]]:
        algebra, position = self.algebra, self.rules.positions[item.name]
        low, high = map(algebra.real, input_range(self.rules, item))
        default = None if item.default_reading is None else algebra.real(item.default_reading)

        def read_window(values: Values) -> tuple[Any, Any]:
            own = values.readings[position]
            sound = (own == own) | (own != own)
            for checked in self._checked_spans[item.name]:
                lines = values.readings[checked.start : checked.stop]
                least, greatest = algebra.fold("min", lines), algebra.fold("max", lines)
                sound = sound & (least >= low) & (greatest <= high)
            return self.zero if item.length else own, ~sound

        def read(values: Values) -> tuple[Any, Any]:
            value = values.readings[position]
            if default is not None:
                value = algebra.select(value != value, default, value)
            sound = (value >= low) & (value <= high)
            if item.categories:
                sound = sound & algebra.is_whole(value)
            return value, ~(sound | (value != value)) if item.optional else ~sound

        return read_window if item.is_window else read

    def let(self, let: Let) -> Callable[[Values], tuple[Any, Any]]:
        compute = self.expression(let.expression)
        never = self.zero > self.one

        def derive(values: Values) -> tuple[Any, Any]:
            failures = [never]
            return compute(values, failures), reduce(operator.or_, failures)

        return derive

    def expression(self, expression: Expression) -> Computation:
        algebra = self.algebra
        match expression:
            case Arithmetic():
                return self._arithmetic(expression)
            case Negation(operand):
                inner = self.expression(operand)
                return lambda values, failures: -inner(values, failures)
            case Call("min" | "max" as function, arguments):
                pick = algebra.minimum if function == "min" else algebra.maximum
                parts = [self.expression(argument) for argument in arguments]
                return lambda values, failures: reduce(pick, [f(values, failures) for f in parts])
            case Call(function, arguments):
                formula, inner = self.functions[function], self.expression(arguments[0])
                return lambda values, failures: formula(algebra, inner(values, failures))
            case Count(conditions):
                degrees = [self.degree(condition) for condition in conditions]
                known = self.known(expression)
                return lambda values, _: algebra.select(
                    known(values), reduce(operator.add, [f(values) for f in degrees]), self.nan
                )
            case Band():
                return self._band(expression)
            case Element() | Previous():
                (position,) = span(self.rules, expression)
                return lambda values, _: values.readings[position]
            case _:
                read = self._operand(expression)
                return lambda values, _: read(values)

    def _band(self, band: Band) -> Computation:
        read, function = span(self.rules, band), band.function
        count = self.algebra.real(len(read))

        def compute(values: Values, failures: list[Any]) -> Any:
            lines = values.readings[read.start : read.stop]
            result = self.algebra.fold("sum" if function == "mean" else function, lines)
            # A sum that has overflowed never comes back.
            failures.append(~(abs(result) <= self.largest))
            return result / count if function == "mean" else result

        return compute

    def _arithmetic(self, expression: Arithmetic) -> Computation:
        first = self.expression(expression.first)
        steps = [(OPERATORS[sign], self.expression(operand)) for sign, operand in expression.steps]

        def compute(values: Values, failures: list[Any]) -> Any:
            left = first(values, failures)
            for apply, operand in steps:
                right = operand(values, failures)
                result = apply(left, right)
                failures.append((left == left) & (right == right) & ~(abs(result) <= self.largest))
                left = result
            return left

        return compute

    def _operand(self, operand: str | float) -> Function:
        if isinstance(operand, str):
            return operator.itemgetter(self.slots[operand])
        constant = self.algebra.real(operand)
        return lambda _: constant

    def known(self, node: Condition | Expression) -> Function:
        """Whether none of the values that `node` reads is missing."""
        slots = [self.slots[name] for name in names_in(node)]
        return lambda values: reduce(operator.and_, [values[s] == values[s] for s in slots])

    def truth(self, condition: Condition) -> Function:
        match condition:
            case Junction(word, parts):
                joiner, tests = OPERATORS[word], [self.truth(part) for part in parts]
                return lambda values: reduce(joiner, [test(values) for test in tests])
            case Chain() | Outside() | Is(labels=[_, _, *_]):
                return self.truth(spelled_out(condition))
            case _:
                return self.test(condition)

    def test(self, condition: Condition) -> Function:
        """One comparison, category or test for absence."""
        match condition:
            case Comparison(left, sign, right):
                compare, one, other = OPERATORS[sign], self._operand(left), self._operand(right)
                return lambda values: compare(one(values), other(values))
            case Is(subject, (label,), negated):
                slot = self.slots[subject]
                index = self.algebra.real(self._indices[subject][label])
                if negated:
                    return lambda values: (values[slot] < index) | (values[slot] > index)
                return lambda values: values[slot] == index
            case IsMissing(_, negated):
                known = self.known(condition)
                return known if negated else lambda values: ~known(values)
        raise TypeError(f"not a single test: {condition!r}")

    def membership(self, condition: Is) -> Function:
        slot, name = self.slots[condition.subject], (condition.subject, condition.labels[0])
        term = self.rules.term_by_name[name]

        def degree(values: list[Any]) -> Any:
            degrees = values.degrees if isinstance(values, Values) else {}
            if name not in degrees:
                degrees[name] = formulas.membership(self.algebra, term, values[slot])
            return degrees[name]

        return degree

    def degree(self, condition: Condition) -> Function:
        """A term's membership, or 1 and 0 for a crisp condition."""
        if isinstance(condition, Is) and condition.subject not in self.rules.categories:
            return self.membership(condition)
        truth = self.truth(condition)
        return lambda values: self.algebra.select(truth(values), self.one, self.zero)

    def firing(self, rule: Rule) -> Function:
        """Whether a rule fires, and how strongly. Unless it is fuzzy, that is 1."""
        if self.rules.policy == "strongest":
            return self.strength(rule)
        truth = self.truth(rule.condition)
        return lambda values: (truth(values), self.one)

    # Each policy gives a function from values to (decisions, scores), and each decision's ending.

    def _first(self) -> tuple[Function, list[Ending]]:
        truths = [self.truth(rule.condition) for rule in self.rules.rules]
        endings = [self._ending(index) for index in range(len(truths))]
        return lambda values: ([truth(values) for truth in truths], []), endings

    def _score(self) -> tuple[Function, list[Ending]]:
        rules, whole = self.rules, self.algebra.whole
        start = list(map(whole, (dict.fromkeys(rules.verdicts, 0) | dict(rules.start)).values()))
        truths = [self.truth(rule.condition) for rule in rules.rules]
        awards = [
            [(rules.verdict_index(verdict), whole(points)) for verdict, points in rule.points]
            for rule in rules.rules
        ]

        def decide(values: list[Any]) -> tuple[list[Any], list[Any]]:
            totals = start.copy()
            for truth, award in zip(truths, awards, strict=True):
                fires = truth(values)
                for verdict, points in award:
                    totals[verdict] = totals[verdict] + points * fires
            best = reduce(self.algebra.maximum, totals)
            return [total == best for total in reversed(totals)], totals

        return decide, [Ending(verdict) for verdict in reversed(range(len(rules.verdicts)))]

    def _strongest(self) -> tuple[Function, list[Ending]]:
        rules, maximum = self.rules, self.algebra.maximum
        rule_strengths = [self.strength(rule) for rule in rules.rules]
        order = rules.tie_order()
        endings = [self._ending(index) for index in order]

        def decide(values: list[Any]) -> tuple[list[Any], list[Any]]:
            results = [rule_strengths[index](values) for index in order]
            scores = [self.zero] * (len(rules.verdicts) + 1)  # The last is for "undecided".
            for ending, (_, strength) in zip(endings, results, strict=True):
                scores[ending.verdict] = maximum(scores[ending.verdict], strength)
            best = reduce(maximum, scores)
            return [fires & (strength == best) for fires, strength in results], scores[:-1]

        return decide, endings

    def strength(self, rule: Rule) -> Function:
        """Whether a fuzzy rule fires, and its C = (R * T) * certainty."""
        algebra, select = self.algebra, self.algebra.select
        parts = [
            (self.known(part), self.degree(part), algebra.real(weight))
            for part, weight in weighted_parts(rule.condition)
        ]
        all_weights = reduce(operator.add, [weight for _, _, weight in parts])
        certainty = algebra.real(1 if rule.certainty is None else rule.certainty)

        def compute(values: list[Any]) -> tuple[Any, Any]:
            least, known_weights = self.one, self.zero
            for known, degree, weight in parts:
                is_known = known(values)
                least = algebra.minimum(least, select(is_known, degree(values), self.one))
                known_weights = known_weights + select(is_known, weight, self.zero)
            fires = (least > self.zero) & (known_weights > self.zero)
            return fires, least * (known_weights / all_weights) * certainty

        return compute

    def _regression(self) -> tuple[Function, list[Ending]]:
        assert self.rules.output
        output = self._operand(self.rules.output.name)
        return lambda values: ([], [output(values)]), []

    def _ending(self, rule_index: int) -> Ending:
        return Ending(self.rules.verdict_index(self.rules.rules[rule_index].verdict), rule_index)


def input_range(rules: RuleSet, item: Input) -> tuple[float, float]:
    """The lowest and highest reading that is no fault."""
    if item.categories:
        return 0.0, len(item.categories) - 1.0
    return item.valid or (-LARGEST[rules.precision], LARGEST[rules.precision])
